"""Searches the text of a snapshot for a regular expression, in linear time. An index only makes it quicker."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import re2

from sidecar.errors import ToolError, Unreadable
from sidecar.index.search.prefilter import Vocabularies, needs_of
from sidecar.index.store.blobs import read_checksummed
from sidecar.index.store.storage import Storage
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot, TreeEntry

MAX_PATTERN = 10_000
WINDOW = 300

_FILES_AT_ONCE = 16  # Their texts are read in one transaction.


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


class _Indexed(NamedTuple):
    """What the index has of some saved files. It lacks the `missing` ones, and has no words of the refused ones."""

    entries: Mapping[str, TreeEntry]
    policy: Policy
    vocabularies: Vocabularies
    missing: set[str]


class Grep:
    """Keeps the words of the files that are indexed, and scans only those that may match, and those that are not."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._latest: _Indexed | None = None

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
        regex = _compile(pattern)
        indexed = self._storage.recovering(lambda: self._indexed(snapshot, among))
        stored = indexed.vocabularies.meeting(needs_of(pattern)) - snapshot.overlay.keys()
        candidates = stored.union(indexed.missing, snapshot.overlay)
        paths = filter(candidates.__contains__, snapshot.paths if among is None else among)
        matches: list[Match] = []
        for path, text in self._texts(snapshot, filter(accept, paths), stored):
            if stopped and stopped.is_set():
                return Matches(matches, True)
            for match in _scan(regex, path, _unindexed_text(snapshot, path, regex) if text is None else text):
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

    def _indexed(self, snapshot: Snapshot, among: Sequence[str] | None) -> _Indexed:
        """Covers at least those paths. What covers a whole tree is kept, and serves whatever buffers lie over it."""
        entries, policy = snapshot.tree.entries, snapshot.policy
        latest = self._latest if self._latest and self._latest.policy == policy else None
        if latest and latest.entries is entries:
            lacking = latest.missing if among is None else latest.missing.intersection(among)
            if not self._stored_words(snapshot, lacking):
                return latest
        paths = entries.keys() if among is None else entries.keys() & among
        words = _unchanged_words(latest, entries, paths) if latest else {}
        words |= self._stored_words(snapshot, paths - words.keys())
        missing = {path for path in paths - words.keys() if not policy.refusal(path, entries[path].size)}
        indexed = _Indexed(entries, policy, Vocabularies({path: held for path, held in words.items() if held}), missing)
        if among is None:
            self._latest = indexed
        return indexed

    def _stored_words(self, snapshot: Snapshot, paths: Iterable[str]) -> dict[str, bytes]:
        """The words of those files that the index has as they now read. They are empty only for a refused file."""
        words = {}
        with self._storage.transaction():
            for path in paths:
                version = path, snapshot.tree.entries[path].stamp
                if snapshot.policy.exposes(path):  # The index has it masked, or not at all.
                    continue
                if part := self._storage.part_of(version, "words"):
                    words[path] = read_checksummed(part) + b" "
                elif self._storage.is_refused(version):
                    words[path] = b""
        return words

    def _texts(
        self, snapshot: Snapshot, paths: Iterator[str], stored: Collection[str]
    ) -> Iterator[tuple[str, bytes | None]]:
        """Yields each path with its text, if it is one of the `stored` and the index still has it."""

        def read(batch: list[str]) -> dict[str, bytes]:
            versions = {path: (path, snapshot.tree.entries[path].stamp) for path in batch if path in stored}
            with self._storage.transaction():
                parts = {path: self._storage.part_of(version, "text") for path, version in versions.items()}
            return {path: read_checksummed(part) for path, part in parts.items() if part}

        while batch := list(islice(paths, _FILES_AT_ONCE)):
            texts = self._storage.recovering(partial(read, batch))
            yield from ((path, texts.get(path)) for path in batch)


def _unchanged_words(earlier: _Indexed, entries: Mapping[str, TreeEntry], paths: Iterable[str]) -> dict[str, bytes]:
    unchanged = (path for path in paths if earlier.entries.get(path) == entries[path])
    return {path: words for path in unchanged if (words := earlier.vocabularies.of(path))}


def _unindexed_text(snapshot: Snapshot, path: str, regex: Any) -> bytes:
    """A file's masked text as UTF-8. It is empty if the policy refuses the file, and perhaps if nothing matches."""
    if path in snapshot.overlay:
        return (snapshot.text_or_none(path) or "").encode(errors="replace")
    try:
        data = snapshot.tree.data(path)
        # Most files are their own text, and need no decoding and no look for keys unless they match.
        is_its_own_text = data.isascii() and b"\r" not in data and b"\0" not in data
        if is_its_own_text and not regex.search(data):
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
        [message] = error.args
        reason = message.decode(errors="replace").replace("(?m)", "", 1)
        raise ToolError(
            f"Bad pattern: {reason}. The syntax is RE2's: there is no look-around or back-reference, "
            "and a literal bracket needs a backslash."
        ) from error


def _scan(regex: Any, path: str, text: bytes) -> Iterator[Match]:
    """Yields the first match of each line. `start` and `end` are the offsets of the latest line that had one."""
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
