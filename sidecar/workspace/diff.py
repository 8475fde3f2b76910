"""The one diff of lines, in time that stays close to linear, and where it puts a line of the older text."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from patiencediff import PatienceSequenceMatcher

# difflib is cubic at worst, so it sees only the small gaps that the patience diff leaves.
_MAX_GAP_PAIRS = 2_500
_CONTEXT_LINES = 3


class Hunk(NamedTuple):
    """The lines `old` became the lines `new`. Both count from 1, and either may be empty."""

    old: range
    new: range


class Row(NamedTuple):
    """A line of a diff, marked `+`, `-` or with a space. A removed line has the number of the line that follows it."""

    line: int
    mark: str
    text: str

    def __str__(self) -> str:
        return f"{'' if self.mark == '-' else self.line:>4}{self.mark}|{self.text}"


class LineMap:
    """Where the lines of one text stand in a later one. They count from 1."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        self._old, self._new = old, new
        self.hunks = hunks(old, new)
        self._starts = [hunk.old.start for hunk in self.hunks]

    def kept(self, line: int) -> int | None:
        """The new number of a line, or None if it was changed or removed."""
        hunk = self._hunk_up_to(line)
        return None if line in hunk.old else line + hunk.new.stop - hunk.old.stop

    def kept_from_end(self, line: int) -> int | None:
        """As `kept`, when the texts are matched from their ends.

        The two differ where the texts cannot tell which of several identical lines was added or removed.
        """
        from_end = self._reversed.kept(len(self._old) + 1 - line)
        return None if from_end is None else len(self._new) + 1 - from_end

    def nearest(self, line: int) -> int:
        """The new number of any line. A rewritten one stays among its successors, and a removed one gives the next."""
        hunk = self.hunk_of(line)
        return hunk.new.start + min(line - hunk.old.start, max(len(hunk.new) - 1, 0))

    def hunk_of(self, line: int) -> Hunk:
        """The hunk that changed a line. For a line that was kept, it is that line in each text."""
        if (now := self.kept(line)) is None:
            return self._hunk_up_to(line)
        return Hunk(range(line, line + 1), range(now, now + 1))

    def _hunk_up_to(self, line: int) -> Hunk:
        count = bisect_right(self._starts, line)
        return self.hunks[count - 1] if count else Hunk(range(1, 1), range(1, 1))

    @cached_property
    def _reversed(self) -> "LineMap":
        return LineMap(self._old[::-1], self._new[::-1])


def hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    """The stretches that differ. A patience diff matches the unique lines, and the others are matched in its gaps."""
    found: list[Hunk] = []
    for gap in _unmatched(PatienceSequenceMatcher(None, list(old), list(new)), 1, 1):
        was, now = lines_in(old, gap.old), lines_in(new, gap.new)
        if set(was).isdisjoint(now):
            found.append(gap)
        elif len(was) * len(now) <= _MAX_GAP_PAIRS:
            found += _unmatched(SequenceMatcher(None, was, now, autojunk=False), gap.old.start, gap.new.start)
        else:
            matcher = PatienceSequenceMatcher(None, _made_unique(was), _made_unique(now))
            found += _unmatched(matcher, gap.old.start, gap.new.start)
    return found


def lines_in(lines: Sequence[str], numbers: range) -> Sequence[str]:
    """The lines on one side of a hunk."""
    return lines[numbers.start - 1 : numbers.stop - 1]


def unified(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """A unified diff without the names of the files. The lines that go in and come out have their ends."""
    groups: list[list[Hunk]] = []
    for hunk in hunks(old, new):
        if groups and hunk.old.start - groups[-1][-1].old.stop <= 2 * _CONTEXT_LINES:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    for group in groups:
        first, last = group[0], group[-1]
        above, below = min(_CONTEXT_LINES, first.old.start - 1), min(_CONTEXT_LINES, len(old) + 1 - last.old.stop)
        was = range(first.old.start - above, last.old.stop + below)
        now = range(first.new.start - above, last.new.stop + below)
        yield f"@@ -{_extent(was)} +{_extent(now)} @@\n"
        next_line = was.start
        for hunk in group:
            yield from (" " + line for line in lines_in(old, range(next_line, hunk.old.start)))
            yield from ("-" + line for line in lines_in(old, hunk.old))
            yield from ("+" + line for line in lines_in(new, hunk.new))
            next_line = hunk.old.stop
        yield from (" " + line for line in lines_in(old, range(next_line, was.stop)))


def rows(old: Sequence[str], new: Sequence[str]) -> list[Row]:
    """Every line of `new`, with the lines that were removed where they stood."""
    found: list[Row] = []
    next_line = 1
    for hunk in hunks(old, new):
        found += [Row(line, " ", new[line - 1]) for line in range(next_line, hunk.new.start)]
        found += [Row(hunk.new.start, "-", old[line - 1]) for line in hunk.old]
        found += [Row(line, "+", new[line - 1]) for line in hunk.new]
        next_line = hunk.new.stop
    return found + [Row(line, " ", new[line - 1]) for line in range(next_line, len(new) + 1)]


def listing(shown: Sequence[Row]) -> str:
    """The rows as text, with a mark wherever lines are left out."""
    lines = []
    for previous, row in zip([None, *shown], shown, strict=False):
        if previous and row.line > previous.line + (previous.mark != "-"):
            lines.append("   ...")
        lines.append(str(row))
    return "\n".join(lines)


def _unmatched(matcher: "SequenceMatcher[str]", old_at: int, new_at: int) -> Iterator[Hunk]:
    for kind, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        if kind != "equal":
            yield Hunk(range(old_at + old_start, old_at + old_stop), range(new_at + new_start, new_at + new_stop))


def _made_unique(lines: Sequence[str]) -> list[str]:
    """Each line with the count of its occurrences so far, so that the third of a kind matches the third."""
    seen = Counter[str]()
    unique = []
    for line in lines:
        seen[line] += 1
        unique.append(f"{seen[line]} {line}")
    return unique


def _extent(lines: range) -> str:
    """One side of a hunk's header, where an empty range is named after the line before it."""
    if len(lines) == 1:
        return str(lines.start)
    return f"{lines.start if lines else lines.start - 1},{len(lines)}"
