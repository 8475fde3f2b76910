"""Text to facts, with tree-sitter. A grammar can crash the process, so only a worker calls this."""

from collections import defaultdict
from contextlib import suppress
from functools import cache
from pkgutil import resolve_name

import tree_sitter

from sidecar.index.captures import KINDS, Capture, definitions_in, imports_in
from sidecar.index.documents import parse_document
from sidecar.index.facts import BrokenLanguage, Facts
from sidecar.index.languages import LANGUAGES


def parse(language: str, text: str) -> Facts:
    """Source with syntax errors gives what can be had. Raises `BrokenLanguage`."""
    if not LANGUAGES[language].code:
        return parse_document(language, text)
    loaded = _load(language)
    if isinstance(loaded, str):
        raise BrokenLanguage(loaded)
    grammar, query = loaded
    # Several grammars call a last line without its line feed an error.
    source = text.encode(errors="replace") + b"\n"
    root = tree_sitter.Parser(grammar).parse(source).root_node
    nodes = tree_sitter.QueryCursor(query).captures(root)
    uses = _uses(nodes)
    captures = {label: sorted(set(map(_capture, found))) for label, found in nodes.items() if label != "use"}
    return Facts(definitions_in(captures, source), uses, imports_in(captures, source), _errors(root))


@cache
def _load(name: str) -> tuple[tree_sitter.Language, tree_sitter.Query] | str:
    """A failure is returned, not raised, so that it is cached too."""
    language = LANGUAGES[name]
    try:
        grammar = tree_sitter.Language(resolve_name(language.grammar)())
        return grammar, tree_sitter.Query(grammar, language.query())
    except (ImportError, AttributeError, OSError, ValueError) as error:
        return f"{name} cannot be parsed: {error}"


def _capture(node: tree_sitter.Node) -> Capture:
    end_row, end_column = node.end_point
    return Capture(node.start_byte, node.end_byte, node.start_point[0] + 1, end_row + bool(end_column))


def _uses(nodes: dict[str, list[tree_sitter.Node]]) -> dict[str, list[int]]:
    # This loop runs for every name in the workspace.
    lines: defaultdict[bytes | None, list[int]] = defaultdict(list)
    for node in nodes.get("use", ()):
        lines[node.text].append(node.start_point[0] + 1)
    for node in {node for kind in KINDS for node in nodes.get(kind, ())}:
        with suppress(ValueError):
            lines[node.text].remove(node.start_point[0] + 1)
    return {name.decode(errors="replace"): sorted(set(found)) for name, found in lines.items() if name and found}


def _errors(root: tree_sitter.Node) -> int:
    count = 0
    faulty = [root] if root.has_error else []
    while faulty:
        node = faulty.pop()
        within = [child for child in node.children if child.has_error]
        count += node.is_error or not within
        faulty += within
    return count
