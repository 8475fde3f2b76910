"""Searches the text of a snapshot for a regular expression, in linear time. It needs no index."""

import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import re2

from sidecar.errors import ToolError, Unreadable
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot

MAX_PATTERN = 10_000
WINDOW = 300
CACHE_BYTES = 300_000_000


class Match(NamedTuple):
    """`column` counts characters from 0. `text` is the line, or a window on a long one with … where it is cut."""

    path: str
    line: int
    column: int
    text: str


class Matches(NamedTuple):
    """One match a line, in the order of paths. `more` says that the search ended early."""

    matches: list[Match]
    more: bool


class Grep:
    """Keeps the latest version of each file in memory, as UTF-8."""

    def __init__(self) -> None:
        self._texts: dict[str, tuple[str, Policy, bytes]] = {}
        self._size = 0
        self._lock = threading.Lock()

    def search(
        self,
        snapshot: Snapshot,
        pattern: str,
        accept: Callable[[str], bool] | None,
        limit: int,
        stopped: threading.Event | None,
    ) -> Matches:
        regex = _compile(pattern)
        self._forget_missing(snapshot)
        matches: list[Match] = []
        for path in filter(accept, snapshot.paths):
            if stopped and stopped.is_set():
                return Matches(matches, True)
            for match in _scan(regex, path, self._text(snapshot, path)):
                if len(matches) >= limit:
                    return Matches(matches, True)
                matches.append(match)
        return Matches(matches, False)

    def _text(self, snapshot: Snapshot, path: str) -> bytes:
        if path in snapshot.overlay:
            return (snapshot.text_or_none(path) or "").encode(errors="replace")
        stamp, policy = snapshot.tree.entries[path].stamp, snapshot.policy
        kept = self._texts.get(path)
        if kept and kept[:2] == (stamp, policy):
            return kept[2]
        try:
            data = snapshot.tree.data(path)
        except Unreadable:
            return b""
        try:
            text = policy.admit(path, data).encode(errors="replace")
        except Unreadable:
            text = b""
        with self._lock:
            if old := self._texts.pop(path, None):
                self._size -= len(old[2])
            if self._size + len(text) <= CACHE_BYTES:
                self._texts[path] = (stamp, policy, text)
                self._size += len(text)
        return text

    def _forget_missing(self, snapshot: Snapshot) -> None:
        with self._lock:
            for path in self._texts.keys() - snapshot.tree.entries.keys():
                self._size -= len(self._texts.pop(path)[2])


def _compile(pattern: str) -> Any:
    if len(pattern) > MAX_PATTERN:
        raise ToolError(f"The pattern is longer than {MAX_PATTERN:,} characters.")
    options = re2.Options()
    options.log_errors = False
    options.never_nl = True
    options.never_capture = True
    try:
        return re2.compile(b"(?m)" + pattern.encode(errors="replace"), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        raise ToolError(
            f"Bad pattern: {reason}. The syntax is RE2's: there is no look-around or back-reference, "
            "and a literal bracket needs a backslash."
        ) from error


def _scan(regex: Any, path: str, text: bytes) -> Iterator[Match]:
    line, start, end = 1, 0, -1
    while end + 1 < len(text) and (found := regex.search(text, end + 1)):
        at = found.start()
        line += text.count(b"\n", start, at)
        start = text.rfind(b"\n", 0, at) + 1
        if start == len(text):
            return
        end = text.find(b"\n", at)
        end = len(text) if end < 0 else end
        column = len(text[start:at].decode(errors="ignore"))
        yield Match(path, line, column, _window(text[start:end].decode(), column))


def _window(line: str, column: int) -> str:
    first = max(0, min(column - WINDOW // 3, len(line) - WINDOW))
    return "…" * (first > 0) + line[first : first + WINDOW] + "…" * (first + WINDOW < len(line))
