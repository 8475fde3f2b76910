"""The unit of a language that has no reader: its outline, and each word of its code as a use, matched by name."""

import re

from sidecar.index.facts import Facts
from sidecar.index.facts.unit import FILE, Symbol, Term, Unit, Use
from sidecar.workspace.text import split_lines

_INHERITS = re.compile(
    r"\b(?:extends|implements|with|include)\b|^\s*(?:\w+ )*(?:class|struct|object|extension)\b.*[:<]"
)
_CALL_OR_WRITE = r"(?:(?P<call>\s*[({])|(?P<write>\s*[-+*/|]?=(?![=>~])))?"


def unit_of_words(facts: Facts, text: str) -> bytes:
    lines = split_lines(text)
    symbols = [Symbol("", "module", FILE, 1, 0, 1, len(lines) + 1)]
    symbol_at_line = [FILE] * (len(lines) + 2)
    for name, _, kind, start_line, end_line, *_ in facts.definitions:
        span = range(start_line, min(end_line, len(lines)) + 1)
        name_line = next((number for number in span if name in lines[number - 1]), start_line)
        symbols.append(Symbol(name, kind, symbol_at_line[start_line], name_line, 0, start_line, end_line))
        symbol_at_line[span.start : span.stop] = [len(symbols) - 1] * len(span)
    import_lines = {entry.line for entry in facts.imports}
    terms: list[Term] = [("unknown",)]
    uses: dict[str, list[Use]] = {}
    for word, numbers in facts.words.items():
        pattern = re.compile(rf"(?<!\w){re.escape(word)}(?!\w){_CALL_OR_WRITE}")
        terms.append(("word", word))
        for number in numbers:
            if found := pattern.search("".join(lines[number - 1 : number])):
                kind = "import" if number in import_lines else _kind_of_use(found)
                column = len(found.string[: found.start()].encode())
                use = Use(number, column, len(word.encode()), kind, len(terms) - 1, symbol_at_line[number])
                uses.setdefault(word, []).append(use)
    return Unit.pack(symbols, terms, uses, FILE, facts.errors)


def _kind_of_use(found: re.Match[str]) -> str:
    before = found.string[: found.start()]
    if _INHERITS.search(before) and "(" not in before:
        return "implements"
    return found.lastgroup or "read"
