"""The definitions and identifiers of a checkout, read from syntax trees with none of the code that is measured."""

import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath
from pkgutil import resolve_name
from typing import NamedTuple

import tree_sitter

GRAMMARS = {
    "python": {".py": "tree_sitter_python:language"},
    "typescript": {".ts": "tree_sitter_typescript:language_typescript", ".tsx": "tree_sitter_typescript:language_tsx"},
    "go": {".go": "tree_sitter_go:language"},
    "rust": {".rs": "tree_sitter_rust:language"},
    "java": {".java": "tree_sitter_java:language"},
    "c": dict.fromkeys((".c", ".h"), "tree_sitter_c:language"),
    "cpp": dict.fromkeys((".cc", ".cpp", ".h", ".hpp"), "tree_sitter_cpp:language"),
    "csharp": {".cs": "tree_sitter_c_sharp:language"},
    "php": {".php": "tree_sitter_php:language_php"},
    "kotlin": {".kt": "tree_sitter_kotlin:language"},
}

# Node types, of all the grammars. A function is a method if it lies in a type.
FUNCTIONS = {
    *("function_definition", "function_declaration", "generator_function_declaration", "function_signature"),
    *("function_item", "function_signature_item", "method_definition", "method_signature", "method_declaration"),
    *("abstract_method_signature", "method_elem"),
}
TYPES = {
    *("class_definition", "class_declaration", "abstract_class_declaration", "interface_declaration"),
    *("type_alias_declaration", "enum_declaration", "record_declaration", "type_spec"),
    *("struct_item", "enum_item", "trait_item", "type_item", "struct_declaration"),
    *("struct_specifier", "class_specifier", "enum_specifier", "type_definition"),
    *("trait_declaration", "object_declaration"),
}
FIELDS = {"public_field_definition", "property_signature", "field_declaration", "property_declaration"}
LAMBDAS = {"arrow_function", "function_expression"}
IMPORTS = {"import_statement", "import_from_statement", "import_declaration", "use_declaration", "export_clause"}
IMPORTS |= {"using_directive", "using_declaration", "preproc_include", "namespace_use_declaration", "import"}
LOCAL = {*FUNCTIONS, *LAMBDAS, "func_literal", "constructor_declaration", "object", "object_creation_expression"}
LOCAL |= {"object_literal"}

SIDE = re.compile(
    r"(^|/)_*(tests?|test_\w+|conftest|specs?|examples?|benches|benchmarks?|docs|testdata)_*[/.]"
    r"|[._](test|spec|Tests)[./]"
)
# These are called without being named.
IMPLICIT = re.compile(r"__\w+__|__(construct|destruct|get|set|call|invoke|toString)|constructor|main|init|_")


class Place(NamedTuple):
    """`line` counts from 1, and `column` from 0, in UTF-16 units."""

    path: str
    line: int
    column: int


@dataclass(frozen=True)
class Definition:
    """`kind` is function, method, field or type. `word` is the node of its name."""

    kind: str
    owner: str
    place: Place
    node: tree_sitter.Node
    word: tree_sitter.Node

    @property
    def name(self):
        return self.word.text.decode()

    @property
    def title(self):
        return f"{self.owner}.{self.name}".lstrip(".")


class Outline:
    """`words` gives the identifiers by name, but for those in imports and the names of functions and types."""

    def __init__(self, root, language, within=()):
        self.language, self.sources, self.definitions = language, {}, []
        self.words, self.imports, self.headers = defaultdict(list), defaultdict(set), set()
        grammars = GRAMMARS[language]
        for path in git(root, "ls-files", "-z", "--", *within).split("\0"):
            if grammar := grammars.get(PurePosixPath(path).suffix):
                self.sources[path] = (root / path).read_bytes()
                parser = tree_sitter.Parser(tree_sitter.Language(resolve_name(grammar)()))
                self._read(path, parser.parse(self.sources[path]).root_node)

    def candidates(self, *kinds):
        """The definitions outside tests, examples and function bodies."""
        found = (one for one in self.definitions if one.kind in kinds and not SIDE.search(one.place.path))
        return [one for one in found if not IMPLICIT.fullmatch(one.name)]

    def variants(self, definition):
        """In Python and TypeScript, the overloads of a name, or its getter and setter, are one definition."""
        if self.language not in ("python", "typescript"):
            return [definition]
        key = definition.place.path, definition.title
        return [one for one in self.definitions if one.place.path == key[0] and one.title == key[1]]

    def _read(self, path, root):
        lines, stack = self.sources[path].split(b"\n"), [(root, "", False)]

        def place(node):
            row, column = node.start_point
            return Place(
                path, row + 1, len(lines[row][:column].decode("utf-8-sig", "replace").encode("utf-16-le")) // 2
            )

        while stack:
            node, owner, local = stack.pop()
            if node.type in IMPORTS:
                self.imports[path].update(range(node.start_point[0] + 1, node.end_point[0] + 2))
                continue
            if _is_word(node) and not node.child_count and place(node) not in self.headers:
                self.words[node.text.decode()].append(place(node))
            if node.type == "preproc_arg":  # The body of a macro, which the grammar leaves as text.
                for row, line in enumerate(node.text.decode().split("\n"), node.start_point[0] + 1):
                    for word in re.findall(r"\w+", line):
                        self.words[word].append(Place(path, row, -1))
            if node.type == "function_declarator":
                self.headers.add(place(_declared(node)))
            kind, word = _defined(node, owner, local)
            if word and _is_word(word):
                if kind != "field":
                    self.headers.add(place(word))
                if not local or (kind == "field" and _is_own_attribute(node)):
                    self.definitions.append(Definition(kind, _receiver(node) or owner, place(word), node, word))
            if (kind == "type" and word) or node.type == "impl_item":
                owner = _type_name(word or node.child_by_field_name("type"))
            local = local or node.type in LOCAL or _is_test_module(node)
            stack += [(child, owner, local) for child in reversed(node.named_children)]


def git(root, *arguments):
    return subprocess.run(["git", "-C", root, *arguments], check=True, capture_output=True, text=True).stdout


def checkout_of(clones, record):
    """The checkout that a file of truth was made from."""
    root = clones.resolve() / record["repository"]
    if git(root, "rev-parse", "HEAD").strip() != record["commit"] or git(root, "status", "--porcelain", "-uno"):
        raise SystemExit(f"Check out {record['commit']} in {root}, with no changes.")
    return root


def _defined(node, owner, local):
    name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
    if node.type.endswith("_specifier") and not node.child_by_field_name("body"):
        return None, None
    if node.type in ("function_definition", "field_declaration", "type_definition") and not name:
        return _defined_by_declarator(node, owner)
    holds_function = node.type in {"variable_declarator", *FIELDS} and value and value.type in LAMBDAS
    if node.type in FUNCTIONS or holds_function:
        return "method" if owner or _receiver(node) else "function", name
    if node.type in TYPES:
        return "type", name
    if node.type in FIELDS and owner:
        return "field", name
    if node.type == "assignment" and owner:
        left = node.child_by_field_name("left")
        if not local or _is_own_attribute(node):
            return "field", left.child_by_field_name("attribute") or left
    return None, None


def _defined_by_declarator(node, owner):
    """As in C and its heirs. A method that is only declared counts if it is pure, and a constructor never."""
    word = _declared(node)
    if node.type == "type_definition":
        return "type", word
    if node.type == "function_definition":
        is_method = owner or word.parent.type == "qualified_identifier"
        return "method" if is_method else "function", word if node.child_by_field_name("type") else None
    if word.parent.type == "function_declarator":
        return "method", word if node.child_by_field_name("default_value") else None
    return "field", word if owner else None


def _declared(node):
    """The name at the heart of a declaration."""
    while True:
        wrapped = (one for one in node.named_children if one.type.endswith(("_declarator", "variable_declaration")))
        inner = node.child_by_field_name("declarator") or node.child_by_field_name("name") or next(wrapped, None)
        if not inner:
            return node
        node = inner


def _is_word(node):
    """In PHP, the name of a variable is never that of a function."""
    return node.type.endswith("identifier") or (node.type == "name" and node.parent.type != "variable_name")


def _is_own_attribute(node):
    return node.type == "assignment" and re.fullmatch(rb"self\.\w+", node.child_by_field_name("left").text)


def _is_test_module(node):
    return node.type == "mod_item" and node.child_by_field_name("name").text in (b"test", b"tests")


def _receiver(node):
    receiver = node.child_by_field_name("receiver")
    return _type_name(receiver.named_children[0].child_by_field_name("type")) if receiver else ""


def _type_name(node):
    return ["", *re.findall(r"\w+", re.split(r"(?<=\w)[<\[]", node.text.decode())[0])][-1]
