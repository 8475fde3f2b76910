"""A definition in words. The model was trained on prose, so it gets the words of the code and not the code."""

from sidecar.index.facts import Definition
from sidecar.index.search.symbols import LESSER_KINDS
from sidecar.index.terms import plain_words

_KINDS_WITH_BODIES = ("function", "method", "constant")
_BODY_LINES = 60
_BODY_CHARS = 6000
_BODY_WORDS = 50
_KEYWORDS = frozenset(
    plain_words(
        "def self return if else in is not none for the a an of to and or this public private static final void fn pub "
        "let mut const func err nil var new import from as true false null function export str int string param"
    )
)


def describe(module: str, passages: list[Definition], text: str) -> dict[int, str]:
    """Puts each definition into words, by the number of its passage. Fields, variables and loose text are left out."""
    lines = text.split("\n")
    return {
        number: _described(module, passage, lines)
        for number, passage in enumerate(passages)
        if passage.kind not in LESSER_KINDS
    }


def _described(module: str, definition: Definition, lines: list[str]) -> str:
    """Gives the words of the file's name, the definition's name and its doc line, then the new words of its body."""
    head = f"{' '.join(plain_words(module))}: {' '.join(plain_words(definition.qualified_name))}. {definition.doc}"
    first, last = definition.start_line, min(definition.end_line, definition.start_line + _BODY_LINES)
    body = " ".join(lines[first - 1 : last])[:_BODY_CHARS] if definition.kind in _KINDS_WITH_BODIES else ""
    said = _KEYWORDS.union(plain_words(head))
    new = [word for word in dict.fromkeys(plain_words(body)) if word not in said and len(word) > 1]
    return f"{head} {' '.join(new[:_BODY_WORDS])}"
