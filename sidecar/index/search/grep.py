"""Searches the text of a snapshot for a regular expression, in linear time. An index only makes it quicker."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import filterfalse, islice
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import re2

from sidecar.errors import ToolError, Unreadable
from sidecar.index.search.prefilter import may_match, needs_of
from sidecar.index.store.digest import read_checksummed
from sidecar.index.store.storage import Storage, Version
from sidecar.workspace.snapshot import Snapshot

MAX_PATTERN = 10_000
WINDOW = 300

_FILES_AT_ONCE = 16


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
    """Keeps the words of the files that are indexed, and scans only those that may match, and those that are not."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._words: dict[Version, bytes] = {}
        self._listings: WeakKeyDictionary[Snapshot, dict[str, bytes | None]] = WeakKeyDictionary()

    def search(
        self,
        snapshot: Snapshot,
        pattern: str,
        accept: Callable[[str], bool] | None,
        limit: int,
        stopped: threading.Event | None,
        among: Sequence[str] | None = None,
    ) -> Matches:
        """`among` are the only paths to search. Unlike `accept`, they spare it reading the words of all others."""
        regex, needs = _compile(pattern), needs_of(pattern)
        # A long word rules out more files, and is quicker to look for.
        needs = [sorted(words, key=len, reverse=True) for words in needs]
        if among is not None:
            listing = self._storage.recovering(lambda: self._list(snapshot, among))
        elif snapshot in self._listings:
            listing = self._listings[snapshot]
        else:
            listing = self._listings[snapshot] = self._storage.recovering(lambda: self._list(snapshot, snapshot.paths))
        candidates = (path for path, words in listing.items() if words is None or (words and may_match(needs, words)))
        matches: list[Match] = []
        for path, text in self._texts(snapshot, listing, filter(accept, candidates)):
            if stopped and stopped.is_set():
                return Matches(matches, True)
            for match in _scan(regex, path, _text(snapshot, path, regex) if text is None else text):
                if len(matches) >= limit:
                    return Matches(matches, True)
                matches.append(match)
        return Matches(matches, False)

    def stored_text(self, path: str, stamp: str) -> str | None:
        """The masked text that a file had when it was indexed under this stamp."""

        def read() -> str | None:
            with self._storage.transaction():
                part = self._storage.part_of((path, stamp), "text")
            return read_checksummed(part).decode(errors="replace") if part else None

        return self._storage.recovering(read)

    def _list(self, snapshot: Snapshot, paths: Sequence[str]) -> dict[str, bytes | None]:
        """Each path with its words: none if it is refused, and None if the index does not have it as it now reads."""
        entries, listing, kept = snapshot.tree.entries, dict.fromkeys(paths), {}
        with self._storage.transaction():
            for path in filterfalse(snapshot.policy.exposes, listing.keys() - snapshot.overlay.keys()):
                version = path, entries[path].stamp
                if (words := self._words.get(version)) is None and (part := self._storage.part_of(version, "words")):
                    words = read_checksummed(part) + b" "
                if words is not None:
                    listing[path] = kept[version] = words
                elif self._storage.is_refused(version):
                    listing[path] = kept[version] = b""
        if len(paths) == len(snapshot.paths):
            self._words = kept
        return listing

    def _texts(
        self, snapshot: Snapshot, listing: dict[str, bytes | None], paths: Iterator[str]
    ) -> Iterator[tuple[str, bytes | None]]:
        """Each path with its text, if that is stored."""

        def read(batch: list[str]) -> dict[str, bytes]:
            versions = [(path, snapshot.tree.entries[path].stamp) for path in batch if listing[path]]
            with self._storage.transaction():
                parts = {version[0]: self._storage.part_of(version, "text") for version in versions}
            return {path: read_checksummed(part) for path, part in parts.items() if part}

        while batch := list(islice(paths, _FILES_AT_ONCE)):
            texts = self._storage.recovering(partial(read, batch))
            yield from ((path, texts.get(path)) for path in batch)


def _text(snapshot: Snapshot, path: str, regex: Any) -> bytes:
    """As UTF-8. Empty if the policy refuses it, and perhaps if nothing in it matches."""
    if path in snapshot.overlay:
        return (snapshot.text_or_none(path) or "").encode(errors="replace")
    try:
        data = snapshot.tree.data(path)
        # Most files are their own text, and need no decoding and no look for keys unless they match.
        if data.isascii() and b"\r" not in data and b"\0" not in data and not regex.search(data):
            return b""
        return snapshot.policy.admit(path, data).encode(errors="replace")
    except Unreadable:
        return b""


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
    before, after = "…" if first else "", "…" if first + WINDOW < len(line) else ""
    return before + line[first : first + WINDOW] + after
