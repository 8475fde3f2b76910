"""Finding a quote in a text, without regard to white space."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from sidecar.workspace.text import Span

# What a model copies along with the code: the line numbers of a tool's output, and the signs of a diff.
_GUTTER = re.compile(r"^ *[+-]? *(?:\d*(?:\t|: |\| ?)[+-]?)?", re.MULTILINE)
_MAX_PLACES = 20_000


class QuoteMatch(NamedTuple):
    span: Span
    start_line: int
    end_line: int

    def distance(self, first: int, last: int) -> int:
        return max(0, first - self.end_line, self.start_line - last)


def squeeze(text: str) -> str:
    return "".join(text.split())


def without_gutter(quote: str) -> str:
    return _GUTTER.sub("", quote)


def locate(text: str, quote: str, first: int, last: int) -> QuoteMatch | None:
    """The place of the quote that is nearest to those lines. A whole word wins over a part of one."""

    def rank(place: QuoteMatch) -> tuple[int, bool, int]:
        cuts_a_word = any(
            re.fullmatch(r"\w\w", text[max(at - 1, 0) : at + 1]) for at in (place.span.start, place.span.end)
        )
        return place.distance(first, last), cuts_a_word, abs(place.start_line - first)

    for wanted in (quote, without_gutter(quote)):
        if best := min(islice(matches(text, wanted), _MAX_PLACES), key=rank, default=None):
            return best
    return None


def matches(text: str, quote: str) -> Iterator[QuoteMatch]:
    """Each place of the quote, at most a few on any one line."""
    wanted = squeeze(quote)
    lines = text.split("\n")
    squeezed = [squeeze(line) for line in lines]
    whole = "".join(squeezed)
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    squeezed_starts = list(accumulate(map(len, squeezed), initial=0))

    def find(at: int) -> tuple[int, int]:
        """The line and offset of the character that is number `at` among those that are not white space."""
        row = bisect_right(squeezed_starts, at) - 1
        left = at - squeezed_starts[row]
        for word in re.finditer(r"\S+", lines[row]):
            if left < len(word[0]):
                break
            left -= len(word[0])
        return row + 1, starts[row] + word.start() + left

    at, previous, on_line = whole.find(wanted) if wanted else -1, 0, 0
    while at >= 0:
        (start_line, start), (end_line, end) = find(at), find(at + len(wanted) - 1)
        yield QuoteMatch(Span(start, end + 1), start_line, end_line)
        previous, on_line = start_line, on_line + 1 if start_line == previous else 1
        at = whole.find(wanted, at + 1 if on_line < 8 else squeezed_starts[start_line])
