"""Text to facts, with tree-sitter. A grammar can crash the process, so only a worker calls this."""

from functools import cache
from pkgutil import resolve_name

import tree_sitter

from sidecar.index.captures import definitions_in, imports_in, uses_in
from sidecar.index.documents import parse_document
from sidecar.index.facts import BrokenLanguage, Facts
from sidecar.index.languages import LANGUAGES
from sidecar.index.source import Source


def parse(language: str, text: str) -> Facts:
    """Source with syntax errors gives what can be had. Raises `BrokenLanguage`."""
    if not LANGUAGES[language].code:
        return parse_document(language, text)
    loaded = _load(language)
    if isinstance(loaded, str):
        raise BrokenLanguage(loaded)
    grammar, query = loaded
    # Several grammars call a last line without its line feed an error.
    data = text.encode(errors="replace") + b"\n"
    root = tree_sitter.Parser(grammar).parse(data).root_node
    nodes = tree_sitter.QueryCursor(query).captures(root)
    captures = {label: sorted({node.byte_range for node in found}) for label, found in nodes.items()}
    source = Source(data, captures)
    uses = uses_in(source, LANGUAGES[language].letters)
    return Facts(definitions_in(source), uses, imports_in(source), _errors(root))


@cache
def _load(name: str) -> tuple[tree_sitter.Language, tree_sitter.Query] | str:
    """A failure is returned, not raised, so that it is cached too."""
    language = LANGUAGES[name]
    try:
        grammar = tree_sitter.Language(resolve_name(language.grammar)())
        return grammar, tree_sitter.Query(grammar, language.query())
    except (ImportError, AttributeError, OSError, ValueError) as error:
        return f"{name} cannot be parsed: {error}"


def _errors(root: tree_sitter.Node) -> int:
    count = 0
    faulty = [root] if root.has_error else []
    while faulty:
        node = faulty.pop()
        within = [child for child in node.children if child.has_error]
        count += node.is_error or not within
        faulty += within
    return count
