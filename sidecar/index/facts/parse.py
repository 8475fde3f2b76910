"""Text to facts, with tree-sitter. A grammar can crash the process, so only a worker calls this."""

import ast
import re
import sys
from functools import cache, cached_property, partial
from pkgutil import resolve_name

import tree_sitter

from sidecar.index.catalog import LANGUAGES, READERS, name_in_folder
from sidecar.index.facts import BrokenLanguage, Facts, Uses
from sidecar.index.facts.captures import definitions_in, imports_in, uses_in
from sidecar.index.facts.documents import parse_document
from sidecar.index.facts.notebook import Notebook
from sidecar.index.facts.source import Source
from sidecar.index.facts.words import unit_of_words

Node = tree_sitter.Node

_DEEPEST_WALK = 6000


class Parsed:
    """One text. Its facts and its unit come from the same syntax tree. Both raise `BrokenLanguage`."""

    def __init__(self, language: str, text: str) -> None:
        self._language = language
        self._text = text

    @cached_property
    def facts(self) -> Facts:
        """Source with syntax errors gives what can be had."""
        language, text = self._language, self._text
        if language == "notebook":
            try:
                return Notebook(text).facts(parse)
            except ValueError:
                return Facts([], Uses(), [], 1)
        if not LANGUAGES[language].code:
            return parse_document(language, text)
        root, query = self._root, _query(language)
        if isinstance(query, str):
            raise BrokenLanguage(query)
        nodes = tree_sitter.QueryCursor(query).captures(root)
        captures = {label: sorted({node.byte_range for node in found}) for label, found in nodes.items()}
        source = Source(_encoded(text), captures)
        uses = uses_in(source, LANGUAGES[language].letters)
        return Facts(definitions_in(source), uses, imports_in(source), _errors(root))

    def unit(self) -> bytes:
        """A packed `Unit`. Raises `RecursionError` for code that is nested thousands deep."""
        language = self._language
        if language not in READERS:
            return unit_of_words(self.facts, self._text)
        sys.setrecursionlimit(_DEEPEST_WALK)
        reader = resolve_name(name_in_folder(READERS[language], "reader:READER"))(language, partial(_tree, language))
        packed: bytes = reader.read(self._root, self._text, _errors(self._root))
        return packed

    @cached_property
    def _root(self) -> Node:
        return syntax_tree(self._language, self._text)


def parse(language: str, text: str) -> Facts:
    """Raises `BrokenLanguage`."""
    return Parsed(language, text).facts


def syntax_tree(language: str, text: str) -> Node:
    """Raises `BrokenLanguage`."""
    return _tree(language, _encoded(text))


def count_errors(language: str, text: str) -> int:
    """Stricter and slower than `Facts.errors`: the grammar of Python forgives bad indentation, and YAML has none."""
    import yaml

    errors = parse(language, text).errors
    try:
        if language == "python":
            ast.parse(text)
        elif language == "yaml":
            list(yaml.parse(text, yaml.SafeLoader))
    except (SyntaxError, ValueError, RecursionError, MemoryError, yaml.YAMLError):
        return errors + 1
    return errors


def _tree(language: str, data: bytes) -> Node:
    if noise := LANGUAGES[language].noise:
        data = re.sub(noise.encode(), lambda found: re.sub(rb"[^\n]", b" ", found[0]), data, flags=re.MULTILINE)
    parser = tree_sitter.Parser(_grammar(language))
    root = parser.parse(data).root_node
    if root.has_error and LANGUAGES[language].grammar.endswith("language_typescript"):
        repair = resolve_name(name_in_folder("script", "repair:repair"))
        return parser.parse(repair(data)).root_node
    if root.has_error and language == "kotlin":
        repair = resolve_name(name_in_folder("kotlin", "repair:repair"))
        return min(root, parser.parse(repair(data)).root_node, key=_errors)
    return root


def _encoded(text: str) -> bytes:
    # Several grammars call a last line without its line feed an error.
    return text.encode(errors="replace") + b"\n"


@cache
def _grammar(language: str) -> tree_sitter.Language:
    try:
        return tree_sitter.Language(resolve_name(LANGUAGES[language].grammar)())
    except (ImportError, AttributeError, ValueError) as error:
        raise BrokenLanguage(f"{language} cannot be parsed: {error}") from error


@cache
def _query(language: str) -> tree_sitter.Query | str:
    """A failure is returned, not raised, so that it is cached too."""
    try:
        return tree_sitter.Query(_grammar(language), LANGUAGES[language].query())
    except (OSError, ValueError) as error:
        return f"{language} cannot be parsed: {error}"


def _errors(root: tree_sitter.Node) -> int:
    count = 0
    faulty = [root] if root.has_error else []
    while faulty:
        node = faulty.pop()
        within = [child for child in node.children if child.has_error]
        count += node.is_error or not within
        faulty += within
    return count
