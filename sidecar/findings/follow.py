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
    follower = _Follower(base, current)
    return [moved for finding in findings if (moved := follower.move(finding))]


class _Follower:
    """Moves findings from an old text to a new one.

    Its private methods each give the offset in the new text at which a finding's quote starts, or None.
    """

    def __init__(self, base: str, current: str) -> None:
        self.old, self.new = base, current
        self._lines = LineMap(*([line.strip() for line in text.split("\n")] for text in (base, current)))

    def move(self, finding: Finding) -> Finding | None:
        """The finding at its new place. None means that its code is gone, or that its fix has been applied."""
        old_start = _line_start(self.old, finding.start_line) + len(finding.before)
        start = self._locate(finding, old_start)
        if start is None:
            return None
        if _is_fixed(finding, self.new, start) and not _is_fixed(finding, self.old, old_start):
            return None
        span = Span(start, start + len(finding.quote))
        first, last = line_range(self.new, span)
        lines = whole_lines(self.new, span)
        before, after = self.new[lines.start : span.start], self.new[span.end : lines.end]
        fix = finding.fix
        # A replacement's later lines carry the indentation that its code had.
        if fix and "\n" in fix.replacement and _indent(before) != _indent(finding.before):
            fix = None
        return finding.but(start_line=first, end_line=last, before=before, after=after, fix=fix)

    def _locate(self, finding: Finding, old_start: int) -> int | None:
        first, last = self._lines.hunk_of(finding.start_line), self._lines.hunk_of(finding.end_line)
        changed = Hunk(range(first.old.start, last.old.stop), range(first.new.start, last.new.stop))
        if (line := self._lines.kept(finding.start_line)) and self._lines.kept(finding.end_line):
            return self._on_line(finding, line)
        # Of identical lines, it may have been another that was removed.
        line = self._lines.kept_from_end(finding.start_line)
        start = self._on_line(finding, line) if line else None
        if start is not None and self._same_lines(finding, start):
            return start
        return self._rewritten(finding, old_start, changed) if changed.new else self._pasted(finding)

    def _on_line(self, finding: Finding, line: int) -> int | None:
        """Finds the quote on a line that is as it was, but for its indentation."""
        now = text_of_lines(self.new, line, line)
        column = len(finding.before) + len(_indent(now)) - len(_indent(finding.before + finding.quote))
        start = _line_start(self.new, line) + column
        return start if column >= 0 and self.new.startswith(finding.quote, start) else None

    def _same_lines(self, finding: Finding, start: int) -> bool:
        lines = whole_lines(self.new, Span(start, start + len(finding.quote)))
        return self.new[lines.start : lines.end] == finding.before + finding.quote + finding.after

    def _rewritten(self, finding: Finding, old_start: int, changed: Hunk) -> int | None:
        """Finds the quote among the lines that took the place of its own."""
        pattern, height = _pattern(finding), finding.end_line - finding.start_line
        line = self._lines.nearest(finding.start_line)
        old_starts = _occurrences(pattern, self.old, _within_reach(changed.old, finding.start_line, height))
        new_starts = _occurrences(pattern, self.new, _within_reach(changed.new, line, height))
        if old_start in old_starts and len(old_starts) == len(new_starts):
            return new_starts[old_starts.index(old_start)]
        # A copy of the quote came or went. The finding then moves only if the code beside it tells which is its own.
        old_starts = [start for start in old_starts if _has_same_neighbour(finding, self.old, start)]
        new_starts = [start for start in new_starts if _has_same_neighbour(finding, self.new, start)]
        return new_starts[0] if len(old_starts) == len(new_starts) == 1 else None

    def _pasted(self, finding: Finding) -> int | None:
        """Finds the quote in lines that were cut out, and put back in exactly one other place."""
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
    """Matches the quote, but not as part of a longer word unless it was one: `total` is gone once it reads `totals`."""
    opens = r"(?<!\w)" if _is_word(finding.quote[:1]) and not _is_word(finding.before[-1:]) else ""
    closes = r"(?!\w)" if _is_word(finding.quote[-1:]) and not _is_word(finding.after[:1]) else ""
    return re.compile(f"(?={opens}{re.escape(finding.quote)}{closes})")


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"


def _has_same_neighbour(finding: Finding, text: str, start: int) -> bool:
    """Whether the quote at `start` has the finding's code before it or after it, or stands alone as that did."""
    span = Span(start, start + len(finding.quote))
    lines = whole_lines(text, span)
    before, after = text[lines.start : span.start].strip(), text[span.end : lines.end].strip()
    same_before, same_after = before == finding.before.strip(), after == finding.after.strip()
    if same_before and same_after:
        return True
    return (same_before and before != "") or (same_after and after != "")


def _is_fixed(finding: Finding, text: str, start: int) -> bool:
    """Whether the quote at `start` is part of its own replacement, as after a fix that only adds to it."""
    replacement = finding.fix.replacement if finding.fix else ""
    offsets = [found.start() for found in re.finditer(re.escape(finding.quote), replacement)] if replacement else []
    return any(offset <= start and text.startswith(replacement, start - offset) for offset in offsets)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
