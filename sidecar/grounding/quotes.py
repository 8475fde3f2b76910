"""Finding a quote in a text, without regard to white space."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from sidecar.workspace.text import Span

# A model may copy the gutter along with the code: the line numbers of a tool's output, and the signs of a diff.
_GUTTER = re.compile(r"^ *[+-]? *(?:\d*(?:\t|: |\| ?)[+-]?)?", re.MULTILINE)
# A quote of one letter in a minified file would otherwise take long to place.
_MAX_MATCHES = 20_000
_MAX_MATCHES_ON_A_LINE = 8


class QuoteMatch(NamedTuple):
    """A stretch of a text that a quote matches."""

    span: Span
    start_line: int
    end_line: int

    def distance(self, first: int, last: int) -> int:
        """How many lines lie from here to that range. It is 0 if the two overlap."""
        return max(0, first - self.end_line, self.start_line - last)


def squeeze(text: str) -> str:
    """The text without any white space."""
    return "".join(text.split())


def without_gutter(quote: str) -> str:
    return _GUTTER.sub("", quote)


def locate(text: str, quote: str, first: int, last: int) -> QuoteMatch | None:
    """The match of the quote that is nearest to those lines. A whole word wins over a part of one."""

    def is_inside_a_word(offset: int) -> bool:
        return bool(re.fullmatch(r"\w\w", text[max(offset - 1, 0) : offset + 1]))

    def remoteness(match: QuoteMatch) -> tuple[int, ...]:
        cuts_a_word = is_inside_a_word(match.span.start) or is_inside_a_word(match.span.end)
        return match.distance(first, last), cuts_a_word, abs(match.start_line - first)

    for wanted in (quote, without_gutter(quote)):
        if nearest := min(islice(matches(text, wanted), _MAX_MATCHES), key=remoteness, default=None):
            return nearest
    return None


def matches(text: str, quote: str) -> Iterator[QuoteMatch]:
    """Each match of the quote, at most a few on any one line. It is sought in the text without its white space."""
    wanted = squeeze(quote)
    if not wanted:
        return
    lines = text.split("\n")
    squeezed_lines = [squeeze(line) for line in lines]
    squeezed_text = "".join(squeezed_lines)
    line_starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    squeezed_starts = list(accumulate(map(len, squeezed_lines), initial=0))

    def line_and_offset(squeezed_offset: int) -> tuple[int, int]:
        """Where a character of the squeezed text stands in the real one."""
        row = bisect_right(squeezed_starts, squeezed_offset) - 1
        to_skip = squeezed_offset - squeezed_starts[row]
        for word in re.finditer(r"\S+", lines[row]):
            if to_skip < len(word.group()):
                break
            to_skip -= len(word.group())
        return row + 1, line_starts[row] + word.start() + to_skip

    matches_on_line = Counter[int]()
    found_at = squeezed_text.find(wanted)
    while found_at >= 0:
        start_line, start = line_and_offset(found_at)
        end_line, last_character = line_and_offset(found_at + len(wanted) - 1)
        yield QuoteMatch(Span(start, last_character + 1), start_line, end_line)
        matches_on_line[start_line] += 1
        has_enough = matches_on_line[start_line] >= _MAX_MATCHES_ON_A_LINE
        next_line_start = squeezed_starts[start_line]
        found_at = squeezed_text.find(wanted, next_line_start if has_enough else found_at + 1)
