"""Which of a tool's results are new. They are matched through the diff, since a change moves lines and files."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cache

from sidecar.request import Diagnostic
from sidecar.review.scoping.scope import Scope
from sidecar.runner.projects import text_of
from sidecar.workspace.diff import LineMap
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

# A message may name another line, as in "already defined on line 12".
_LINE_NUMBER = re.compile(r"(?<=line )\d+|(?<=:)\d+")

Key = Callable[[Diagnostic], Hashable]


class ResultMatcher:
    """Compares the two versions of one review."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._new_paths = {old: new for new, old in scope.moves.items() if old}
        self.lines_of = cache(self._map_lines)
        self._text = cache(_lines_in)

    def new_ones(self, now: Sequence[Diagnostic], before: Sequence[Diagnostic]) -> list[Diagnostic]:
        """The present results that no old one accounts for. The surest ways to match them are tried first."""
        ways: list[tuple[Key, Key]] = [
            (lambda old: (self._place_now(old), _words(old)), lambda new: (self._place(new), _words(new))),
            # The line has moved, perhaps to another file.
            (lambda old: self._code(self._scope.old, old), lambda new: self._code(self._scope.new, new)),
            # The line is the same, and a name in the message has changed.
            (lambda old: (self._kept(old), old.code), lambda new: new.code and ((new.path, new.start_line), new.code)),
        ]
        left_before, left_now = list(before), list(now)
        for old_key, new_key in ways:
            shared = Counter(map(old_key, left_before)) & Counter(map(new_key, left_now))
            left_before, left_now = _without(left_before, old_key, shared), _without(left_now, new_key, shared)
        return left_now

    def is_on_changed_line(self, diagnostic: Diagnostic) -> bool:
        return any(diagnostic.start_line in hunk.new for hunk in self.lines_of(diagnostic.path).hunks)

    def _map_lines(self, path: str) -> LineMap:
        """Maps the lines of a file's old version, under whatever name it had, to those of the one at `path`."""
        old_path = self._scope.moves.get(path, path) or ""
        return LineMap(self._text(self._scope.old, old_path), self._text(self._scope.new, path))

    def _place(self, new: Diagnostic) -> tuple[str, int]:
        """Where a result stands. All the lines that one hunk has written count as one place."""
        starts = (hunk.new.start for hunk in self.lines_of(new.path).hunks if new.start_line in hunk.new)
        return new.path, next(starts, new.start_line)

    def _place_now(self, old: Diagnostic) -> tuple[str, int] | None:
        path = self._new_paths.get(old.path, old.path)
        written = self.lines_of(path).hunk_of(old.start_line).new
        return (path, written.start) if written else None

    def _kept(self, old: Diagnostic) -> tuple[str, int | None]:
        path = self._new_paths.get(old.path, old.path)
        return path, self.lines_of(path).kept(old.start_line)

    def _code(self, snapshot: Snapshot | None, diagnostic: Diagnostic) -> tuple[str, str]:
        line = self._text(snapshot, diagnostic.path)[diagnostic.start_line - 1 : diagnostic.start_line]
        return "".join("".join(line).split()), _words(diagnostic)


def _lines_in(snapshot: Snapshot | None, path: str) -> list[str]:
    return split_lines(text_of(snapshot, path)) if snapshot else []


def _words(diagnostic: Diagnostic) -> str:
    return f"{diagnostic.code} {_LINE_NUMBER.sub('', diagnostic.message)}"


def _without(diagnostics: list[Diagnostic], key: Key, matched: Counter[Hashable]) -> list[Diagnostic]:
    to_drop, left = matched.copy(), []
    for diagnostic in diagnostics:
        if to_drop[key(diagnostic)] > 0:
            to_drop[key(diagnostic)] -= 1
        else:
            left.append(diagnostic)
    return left
