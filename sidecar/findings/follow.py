"""Moves findings from the text that they were made against to a later version of it.

Nothing here remembers the edits in between, so undoing one brings its finding back.
"""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from sidecar.report import Finding
from sidecar.workspace.text import Span, line_range, whole_lines


def follow(findings: Iterable[Finding], base: str, current: str) -> list[Finding]:
    """Those of the findings in `base` whose code still stands, at their places in `current`."""
    if base == current:
        return list(findings)
    versions = _Versions(base, current)
    return [moved for finding in findings if (moved := versions.move(finding))]


class _Block(NamedTuple):
    """Lines of the old text, and those that stand for them in the new."""

    same: bool
    old: range
    new: range


class _Lines:
    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = text.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]

    def occurrences(self, pattern: re.Pattern[str], lines: range) -> list[int]:
        return [
            found.start() for found in pattern.finditer(self.text, self.starts[lines.start], self.starts[lines.stop])
        ]


class _Versions:
    def __init__(self, base: str, current: str) -> None:
        self.old, self.new = _Lines(base), _Lines(current)
        self.head = _common(self.old.lines, self.new.lines)
        self.tail = _common(reversed(self.old.lines[self.head :]), reversed(self.new.lines[self.head :]))

    def move(self, finding: Finding) -> Finding | None:
        was = self.old.starts[finding.start_line - 1] + len(finding.before)
        start = self._locate(finding, was)
        if start is None or (_fixed(finding, self.new.text, start) and not _fixed(finding, self.old.text, was)):
            return None
        text, span = self.new.text, Span(start, start + len(finding.quote))
        (first, last), lines = line_range(text, span), whole_lines(text, span)
        before = text[lines.start : start]
        # A replacement's later lines carry the indentation that its code had.
        misfit = finding.fix and "\n" in finding.fix.replacement and _indent(before) != _indent(finding.before)
        after, fix = text[span.end : lines.end], None if misfit else finding.fix
        return finding.but(start_line=first, end_line=last, before=before, after=after, fix=fix)

    def _locate(self, finding: Finding, was: int) -> int | None:
        lines = range(finding.start_line - 1, finding.end_line)
        blocks = list(self._blocks_over(lines))
        old, new = range(blocks[0].old.start, blocks[-1].old.stop), range(blocks[0].new.start, blocks[-1].new.stop)
        if len(blocks) == 1 and blocks[0].same:
            start = self.new.starts[new.start] + len(finding.before)
            return start if self.new.text.startswith(finding.quote, start) else None
        if not new:
            return self._pasted(finding, lines)
        pattern = _pattern(finding)
        before, now = self.old.occurrences(pattern, old), self.new.occurrences(pattern, new)
        if was in before and len(before) == len(now):
            return now[before.index(was)]
        # The quote gained or lost a twin. It is the one that alone has kept a neighbour.
        alike = [start for start in now if _beside(finding, self.new.text, start)]
        twins = [start for start in before if _beside(finding, self.old.text, start)]
        return alike[0] if len(alike) == len(twins) == 1 else None

    def _blocks_over(self, lines: range) -> Iterator[_Block]:
        """The blocks that hold these old lines. One that is unchanged is cut down to them."""
        if lines.stop <= self.head:
            yield _Block(True, lines, lines)
        elif lines.start >= len(self.old.lines) - self.tail:
            yield _Block(True, lines, _shifted(lines, len(self.new.lines) - len(self.old.lines)))
        else:
            for block in self._blocks:
                if shared := range(max(block.old.start, lines.start), min(block.old.stop, lines.stop)):
                    cut = _Block(True, shared, _shifted(shared, block.new.start - block.old.start))
                    yield cut if block.same else block

    def _pasted(self, finding: Finding, lines: range) -> int | None:
        """Lines that were cut out, and put back in one other place, have moved."""
        cut = self.old.lines[lines.start : lines.stop]
        added = (line for block in self._blocks if not block.same for line in block.new)
        places = [line for line in added if self.new.lines[line : line + len(cut)] == cut]
        if len(places) != 1:
            return None
        start = self.new.starts[places[0]] + len(finding.before)
        return start if self.new.text.startswith(finding.quote, start) else None

    @cached_property
    def _blocks(self) -> list[_Block]:
        head, old_end, new_end = self.head, len(self.old.lines) - self.tail, len(self.new.lines) - self.tail
        matcher = SequenceMatcher(None, self.old.lines[head:old_end], self.new.lines[head:new_end])
        middle = [
            _Block(tag == "equal", range(head + a, head + b), range(head + c, head + d))
            for tag, a, b, c, d in matcher.get_opcodes()
        ]
        tail = _Block(True, range(old_end, len(self.old.lines)), range(new_end, len(self.new.lines)))
        return [_Block(True, range(head), range(head)), *middle, tail]


def _common(ours: Iterable[str], theirs: Iterable[str]) -> int:
    count = 0
    for one, other in zip(ours, theirs, strict=False):
        if one != other:
            break
        count += 1
    return count


def _shifted(lines: range, by: int) -> range:
    return range(lines.start + by, lines.stop + by)


def _pattern(finding: Finding) -> re.Pattern[str]:
    """The quote, but not as part of a longer word unless it was one: `total` is gone once it reads `totals`."""
    opens = r"(?<!\w)" if _is_word(finding.quote[:1]) and not _is_word(finding.before[-1:]) else ""
    closes = r"(?!\w)" if _is_word(finding.quote[-1:]) and not _is_word(finding.after[:1]) else ""
    return re.compile(f"(?={opens}{re.escape(finding.quote)}{closes})")


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"


def _beside(finding: Finding, text: str, start: int) -> bool:
    span = Span(start, start + len(finding.quote))
    lines = whole_lines(text, span)
    sides = [(finding.before, text[lines.start : start]), (finding.after, text[span.end : lines.end])]
    return any(was.strip() and was.strip() == now.strip() for was, now in sides) or all(
        was.strip() == now.strip() for was, now in sides
    )


def _fixed(finding: Finding, text: str, start: int) -> bool:
    """Whether the quote at `start` is part of its own replacement, as after a fix that only adds to it."""
    replacement = finding.fix.replacement if finding.fix else ""
    offsets = [found.start() for found in re.finditer(re.escape(finding.quote), replacement)] if replacement else []
    return any(offset <= start and text.startswith(replacement, start - offset) for offset in offsets)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
