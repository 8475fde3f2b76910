"""Moves findings from the text that they were made against to a later version of it.

Nothing here remembers the edits in between, so undoing one brings its finding back.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from sidecar.report import Finding
from sidecar.workspace.diff import Hunk, LineMap
from sidecar.workspace.text import Span, line_range, span_of_lines, text_of_lines, whole_lines

# In a long stretch of rewritten lines, a quote is sought only this many lines around its own.
_REACH = 40


def follow(findings: Iterable[Finding], base: str, current: str) -> list[Finding]:
    """Those of the findings in `base` whose code still stands, at their places in `current`."""
    if base == current:
        return list(findings)
    versions = _Versions(base, current)
    return [moved for finding in findings if (moved := versions.move(finding))]


class _Versions:
    """The places that its methods give are offsets in the new text, at which a finding's quote starts."""

    def __init__(self, base: str, current: str) -> None:
        self.old, self.new = base, current
        self._lines = LineMap(*([line.strip() for line in text.split("\n")] for text in (base, current)))

    def move(self, finding: Finding) -> Finding | None:
        was = _line_start(self.old, finding.start_line) + len(finding.before)
        start = self._locate(finding, was)
        if start is None or (_fixed(finding, self.new, start) and not _fixed(finding, self.old, was)):
            return None
        text, span = self.new, Span(start, start + len(finding.quote))
        (first, last), lines = line_range(text, span), whole_lines(text, span)
        before = text[lines.start : start]
        # A replacement's later lines carry the indentation that its code had.
        misfit = finding.fix and "\n" in finding.fix.replacement and _indent(before) != _indent(finding.before)
        after, fix = text[span.end : lines.end], None if misfit else finding.fix
        return finding.but(start_line=first, end_line=last, before=before, after=after, fix=fix)

    def _locate(self, finding: Finding, was: int) -> int | None:
        first, last = self._lines.hunk_of(finding.start_line), self._lines.hunk_of(finding.end_line)
        changed = Hunk(range(first.old.start, last.old.stop), range(first.new.start, last.new.stop))
        if (line := self._lines.kept(finding.start_line)) and self._lines.kept(finding.end_line):
            return self._on_line(finding, line)
        # Of identical lines, it may have been another that was removed.
        line = self._lines.kept_from_end(finding.start_line)
        start = self._on_line(finding, line) if line else None
        if start is not None and self._same_lines(finding, start):
            return start
        return self._rewritten(finding, was, changed) if changed.new else self._pasted(finding)

    def _on_line(self, finding: Finding, line: int) -> int | None:
        """The line is as it was, but for its indentation."""
        now = text_of_lines(self.new, line, line)
        column = len(finding.before) + len(_indent(now)) - len(_indent(finding.before + finding.quote))
        start = _line_start(self.new, line) + column
        return start if column >= 0 and self.new.startswith(finding.quote, start) else None

    def _same_lines(self, finding: Finding, start: int) -> bool:
        lines = whole_lines(self.new, Span(start, start + len(finding.quote)))
        return self.new[lines.start : lines.end] == finding.before + finding.quote + finding.after

    def _rewritten(self, finding: Finding, was: int, changed: Hunk) -> int | None:
        pattern, height = _pattern(finding), finding.end_line - finding.start_line
        before = _occurrences(pattern, self.old, _within_reach(changed.old, finding.start_line, height))
        line = self._lines.nearest(finding.start_line)
        now = _occurrences(pattern, self.new, _within_reach(changed.new, line, height))
        if was in before and len(before) == len(now):
            return now[before.index(was)]
        # The quote gained or lost a twin. It is the one that alone has kept a neighbour.
        alike = [start for start in now if _beside(finding, self.new, start)]
        twins = [start for start in before if _beside(finding, self.old, start)]
        return alike[0] if len(alike) == len(twins) == 1 else None

    def _pasted(self, finding: Finding) -> int | None:
        """Lines that were cut out, and put back in one other place, have moved."""
        candidates = self._added.get(text_of_lines(self.old, finding.start_line, finding.start_line), [])
        if len(candidates) > _REACH:
            return None
        starts = (self._on_line(finding, line) for line in candidates)
        places = [start for start in starts if start is not None and self._same_lines(finding, start)]
        return places[0] if len(places) == 1 else None

    @cached_property
    def _added(self) -> dict[str, list[int]]:
        """The numbers of the new lines, by their text."""
        added = defaultdict(list)
        for hunk in self._lines.hunks:
            for line in hunk.new:
                added[text_of_lines(self.new, line, line)].append(line)
        return added


def _line_start(text: str, line: int) -> int:
    return span_of_lines(text, line, line).start


def _within_reach(lines: range, line: int, height: int) -> range:
    return range(max(lines.start, line - _REACH), min(lines.stop, line + height + _REACH + 1))


def _occurrences(pattern: re.Pattern[str], text: str, lines: range) -> list[int]:
    span = span_of_lines(text, lines.start, lines.stop - 1)
    return [found.start() for found in pattern.finditer(text, span.start, span.end + 1)]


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
