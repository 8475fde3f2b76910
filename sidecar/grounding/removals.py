"""Removed lines have no place in the new text, so a line that is still there stands in for them."""

from collections.abc import Sequence

from sidecar.grounding.quotes import QuoteMatch, matches, without_gutter
from sidecar.workspace.diff import Hunk, hunks
from sidecar.workspace.text import Span, span_of_lines, split_lines


def stand_ins(old: Sequence[str], new: Sequence[str]) -> dict[Hunk, int]:
    """For each hunk that removes lines, the line of `new` at which a finding about them is shown."""
    return {hunk: _stand_in(hunk, old, new) for hunk in hunks(old, new) if hunk.old}


def where_removed(old: str, new: str, quote: str) -> list[QuoteMatch]:
    """The stand-in of each place at which the quote touches lines that are gone."""
    quoted = list(matches(old, quote)) or list(matches(old, without_gutter(quote)))
    if not quoted:
        return []
    return [
        _code_on(new, line)
        for hunk, line in stand_ins(split_lines(old), split_lines(new)).items()
        if any(place.distance(hunk.old[0], hunk.old[-1]) == 0 for place in quoted)
    ]


def _stand_in(hunk: Hunk, old: Sequence[str], new: Sequence[str]) -> int:
    """The line that took the place of a hunk's removed lines, or that follows them.

    If they ended a block, it is the line that now ends that block.
    """
    above = _first_with_code(new, range(hunk.new.start - 1, 0, -1))
    below = _first_with_code(new, range(hunk.new.start, len(new) + 1))
    if not (above and below):
        return above or below or 1
    removed = _first_with_code(old, hunk.old)
    ended_a_block = removed and below not in hunk.new and _indent(old[removed - 1]) > _indent(new[below - 1])
    return above if ended_a_block else below


def _first_with_code(lines: Sequence[str], numbers: range) -> int | None:
    return next((number for number in numbers if lines[number - 1].strip()), None)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _code_on(text: str, line: int) -> QuoteMatch:
    """The code of one line, without the white space around it."""
    whole = span_of_lines(text, line, line)
    code = text[whole.start : whole.end]
    start = whole.end - len(code.lstrip())
    return QuoteMatch(Span(start, start + len(code.strip())), line, line)
