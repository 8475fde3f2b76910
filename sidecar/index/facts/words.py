"""The unit of a language whose names are only matched: its outline, and each word of its code as a use."""

import re

from sidecar.index.facts import Facts
from sidecar.index.facts.unit import FILE, Symbol, Term, Unit, Use
from sidecar.workspace.text import split_lines

_INHERITS = re.compile(
    r"\b(?:extends|implements|with|include)\b|^\s*(?:\w+ )*(?:class|struct|object|extension)\b.*[:<]"
)


def unit_of_words(facts: Facts, text: str) -> bytes:
    lines = split_lines(text)
    symbols = [Symbol("", "module", FILE, 1, 0, 1, len(lines) + 1)]
    within = [FILE] * (len(lines) + 2)
    for one in facts.definitions:
        span = range(one.start_line, min(one.end_line, len(lines)) + 1)
        line = next((at for at in span if one.name in lines[at - 1]), one.start_line)
        symbols.append(Symbol(one.name, one.kind, within[one.start_line], line, 0, one.start_line, one.end_line))
        within[span.start : span.stop] = [len(symbols) - 1] * len(span)
    imports = {one.line for one in facts.imports}
    terms: list[Term] = [("unknown",)]
    uses: dict[str, list[Use]] = {}
    for word, numbers in facts.words.items():
        pattern = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)(\s*[({{]|\s*[-+*/|]?=(?![=>~]))?")
        terms.append(("word", word))
        for number in numbers:
            line_text = "".join(lines[number - 1 : number])
            if found := pattern.search(line_text):
                before = line_text[: found.start()]
                kind = "read" if not found[1] else "write" if found[1].endswith("=") else "call"
                kind = (
                    "import"
                    if number in imports
                    else "implements"
                    if _INHERITS.search(before) and "(" not in before
                    else kind
                )
                use = Use(number, len(before.encode()), len(word.encode()), kind, len(terms) - 1, within[number])
                uses.setdefault(word, []).append(use)
    return Unit.pack(symbols, terms, uses, FILE, facts.errors)
