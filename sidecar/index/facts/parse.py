"""Text to facts, with tree-sitter. A grammar can crash the process, so only a worker calls this."""

import ast
import re
import sys
from dataclasses import replace
from functools import cache, partial
from pkgutil import resolve_name

import tree_sitter

from sidecar.index.catalog import LANGUAGES, READERS, name_in_folder
from sidecar.index.facts import BrokenLanguage, Facts
from sidecar.index.facts.captured import ByteRange, CapturedText
from sidecar.index.facts.captures import definitions_in, imports_in, words_in
from sidecar.index.facts.documents import parse_document
from sidecar.index.facts.matched import unit_of_words
from sidecar.index.facts.notebook import Notebook
from sidecar.workspace.text import clip

Node = tree_sitter.Node

_DEEPEST_WALK = 6000  # A reader recurses, and this many frames still fit a worker's stack.


def parse(language: str, text: str, *, with_unit: bool = True) -> Facts:
    """Makes a text's facts from one syntax tree. Source with syntax errors gives what can be had.

    Without the unit, a language that has a reader has no imports either. Raises `BrokenLanguage`.
    """
    if language == "notebook":
        try:
            return Notebook(text).facts(parse)
        except ValueError:
            return Facts(errors=1)
    if not LANGUAGES[language].code:
        return parse_document(language, text)
    root = syntax_tree(language, text)
    source = CapturedText(_encoded(text), _captures(language, root))
    facts = Facts(definitions_in(source), words=words_in(source, LANGUAGES[language].letters), errors=_errors(root))
    if language not in READERS:
        facts = replace(facts, imports=imports_in(source))
        return replace(facts, unit=unit_of_words(facts, text)) if with_unit else facts
    return _with_reading(facts, language, root, text) if with_unit else facts


def syntax_tree(language: str, text: str) -> Node:
    """Parses a text. Raises `BrokenLanguage`."""
    return _tree(language, _encoded(text))


def count_errors(language: str, text: str) -> int:
    """Counts syntax errors, more strictly and slowly than `Facts.errors`.

    The grammar of Python forgives bad indentation, and YAML has no grammar here.
    """
    import yaml

    errors = parse(language, text, with_unit=False).errors
    try:
        if language == "python":
            ast.parse(text)
        elif language == "yaml":
            list(yaml.parse(text, yaml.SafeLoader))
    except (SyntaxError, ValueError, RecursionError, MemoryError, yaml.YAMLError):
        return errors + 1
    return errors


def _captures(language: str, root: Node) -> dict[str, list[ByteRange]]:
    """For each label of the language's query, the ranges of bytes that it captures, in order."""
    if isinstance(query := _query(language), str):
        raise BrokenLanguage(query)
    nodes = tree_sitter.QueryCursor(query).captures(root)
    return {
        label: [*map(ByteRange._make, sorted({node.byte_range for node in found}))] for label, found in nodes.items()
    }


def _with_reading(facts: Facts, language: str, root: Node, text: str) -> Facts:
    """Adds the unit and the imports that the language's reader makes. If it fails, the outline still stands."""
    sys.setrecursionlimit(_DEEPEST_WALK)
    reader = resolve_name(name_in_folder(READERS[language], "reader:READER"))(language, partial(_tree, language))
    try:
        facts = replace(facts, unit=reader.read(root, text, facts.errors))
    except RecursionError:
        facts = replace(facts, problem="is nested too deeply")
    except Exception as error:  # The reader met a tree that it did not expect.
        facts = replace(facts, problem=f"could not be read ({clip(repr(error), 200)})")
    # A reader leaves the bodies of functions for later, and may walk a node twice.
    return replace(facts, imports=sorted(dict.fromkeys(reader.imports), key=lambda entry: entry.line))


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
    """Compiles a language's query. A failure is returned as its message, so that it is cached too."""
    try:
        return tree_sitter.Query(_grammar(language), LANGUAGES[language].query())
    except (OSError, ValueError) as error:
        return f"{language} cannot be parsed: {error}"


def _errors(root: Node) -> int:
    count = 0
    faulty = [root] if root.has_error else []
    while faulty:
        node = faulty.pop()
        within = [child for child in node.children if child.has_error]
        count += node.is_error or not within
        faulty += within
    return count
