"""The lines in which two texts differ, in time that stays close to linear."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

# difflib is cubic at worst, so it sees only the small gaps between lines that occur once on each side.
_MAX_GAP_PAIRS = 2_500
_MAX_DEPTH = 6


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


def hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    return list(_differences(old, new, 1, 1, _MAX_DEPTH))


def rows(old: Sequence[str], new: Sequence[str]) -> list[Row]:
    """Every line of `new`, with the lines that were removed where they stood."""
    found: list[Row] = []
    at = 1
    for hunk in hunks(old, new):
        found += [Row(line, " ", new[line - 1]) for line in range(at, hunk.new.start)]
        found += [Row(hunk.new.start, "-", old[line - 1]) for line in hunk.old]
        found += [Row(line, "+", new[line - 1]) for line in hunk.new]
        at = hunk.new.stop
    return found + [Row(line, " ", new[line - 1]) for line in range(at, len(new) + 1)]


def listing(shown: Sequence[Row]) -> str:
    """The rows as text, with a mark wherever lines are left out."""
    lines = []
    for previous, row in zip([None, *shown], shown, strict=False):
        if previous and row.line > previous.line + (previous.mark != "-"):
            lines.append("   ...")
        lines.append(str(row))
    return "\n".join(lines)


def _differences(old: Sequence[str], new: Sequence[str], old_at: int, new_at: int, depth: int) -> Iterator[Hunk]:
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old, new, old_at, new_at = old[head : len(old) - tail], new[head : len(new) - tail], old_at + head, new_at + head
    if not old and not new:
        return
    if depth and (anchors := _anchors(old, new)):
        for (i, j), (next_i, next_j) in zip([(-1, -1), *anchors], [*anchors, (len(old), len(new))], strict=True):
            if next_i > i + 1 or next_j > j + 1:
                gaps = old[i + 1 : next_i], new[j + 1 : next_j]
                yield from _differences(*gaps, old_at + i + 1, new_at + j + 1, depth - 1)
    elif 0 < len(old) * len(new) <= _MAX_GAP_PAIRS:
        for kind, i, end_i, j, end_j in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if kind != "equal":
                yield Hunk(range(old_at + i, old_at + end_i), range(new_at + j, new_at + end_j))
    else:
        yield Hunk(range(old_at, old_at + len(old)), range(new_at, new_at + len(new)))


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    unlike = (at for at, (ours, theirs) in enumerate(zip(old, new, strict=False)) if ours != theirs)
    return next(unlike, min(len(old), len(new)))


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest run, in order on both sides, of lines that each side has once (patience diff)."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if in_new[line] == 1 and in_old[line] == 1 and line.strip()}
    piles: list[tuple[int, int]] = []
    below: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((i, places[line]) for i, line in enumerate(old) if line in places):
        pile = bisect_left(piles, pair[1], key=lambda top: top[1])
        below[pair] = piles[pile - 1] if pile else None
        piles[pile : pile + 1] = [pair]
    run = piles[-1:]
    while run and (earlier := below[run[-1]]):
        run.append(earlier)
    return run[::-1]
