"""The graph's units: each is read by a worker when it is first asked for, and stored beside its file's digest."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from sidecar.errors import Unreadable
from sidecar.index import workers
from sidecar.index.catalog import language_of
from sidecar.index.store.build import content_key
from sidecar.index.store.corpus import Corpus
from sidecar.index.store.digest import Digest, is_minified
from sidecar.index.store.jobs import JobQueue
from sidecar.index.store.storage import Record, Storage
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot

UNREADABLE = b""

_UNSAVED_KEPT = 200
_AHEAD_BYTES = 1_000_000
_COMMIT_FILES = 50


class Units:
    def __init__(self, storage: Storage, closed: threading.Event) -> None:
        self._storage = storage
        self._closed = closed
        self._lock = threading.Lock()
        self._unsaved: OrderedDict[bytes, bytes] = OrderedDict()

    def unsaved(self, snapshot: Snapshot, path: str) -> bytes:
        """Of a file that is never written to the cache."""
        if (text := snapshot.text_or_none(path)) is None:
            return UNREADABLE
        key = content_key(path, text.encode(errors="replace"))
        with self._lock:
            unit = self._unsaved.pop(key, None)
        unit = _read(key, path, text, snapshot.policy)[1] if unit is None else unit
        with self._lock:
            self._unsaved[key] = unit
            if len(self._unsaved) > _UNSAVED_KEPT:
                self._unsaved.popitem(last=False)
        return unit

    def store(self, snapshot: Snapshot, paths: Iterable[str], check: Callable[[], None]) -> bytes:
        """Returns the unit that was read last. `check` raises to stop."""
        batch: list[tuple[bytes, bytes]] = []
        with JobQueue[tuple[bytes, bytes]](workers.CORES, self._closed) as jobs:
            for path in paths:
                try:
                    data = snapshot.tree.data(path)
                except Unreadable:
                    continue
                jobs.add(partial(_read, content_key(path, data), path, data, snapshot.policy), len(data) + 1)
                batch += jobs.results(leaving=_AHEAD_BYTES)
                if len(batch) > _COMMIT_FILES:
                    self._commit(batch[:-1])
                    del batch[:-1]
                    check()
            batch += jobs.results(leaving=0)
        self._commit(batch)
        return batch[-1][1] if batch else UNREADABLE

    def _commit(self, batch: list[tuple[bytes, bytes]]) -> None:
        def write() -> None:
            with self._storage.transaction(write=True):
                for key, unit in batch:
                    self._storage.add_unit(key, unit)

        self._storage.recovering(write)


class UnitSource:
    """The units and the names of one snapshot. `read` asks its corpus a question."""

    def __init__(self, snapshot: Snapshot, units: Units, read: Callable[[Callable[[Corpus], Any]], Any]) -> None:
        self.snapshot = snapshot
        self._units = units
        self._read = read

    def unit(self, path: str) -> bytes | None:
        def stored(corpus: Corpus) -> tuple[object, bytes | None]:
            file = corpus.files.get(path)
            return file, corpus.storage.unit(file) if isinstance(file, Record) else None

        file, unit = self._read(stored)
        if isinstance(file, Digest):
            unit = self._units.unsaved(self.snapshot, path)
        elif file and unit is None:
            unit = self._units.store(self.snapshot, [path], lambda: None)
        return unit or None

    def prepare(self, paths: Iterable[str], check: Callable[[], None]) -> None:
        def missing(corpus: Corpus) -> list[str]:
            files = ((path, corpus.files.get(path)) for path in paths)
            return [path for path, file in files if isinstance(file, Record) and not corpus.storage.has_unit(file)]

        if wanted := self._read(missing):
            self._units.store(self.snapshot, wanted, check)

    def with_symbol(self, role: str, name: str) -> list[str]:
        return list(self._read(lambda corpus: corpus.with_symbol(role, name)))


def read_unit(path: str, content: bytes | str, policy: Policy) -> bytes:
    """In a worker."""
    from sidecar.index.facts.parse import parse_unit

    try:
        text, language = policy.admit(path, content), language_of(path)
    except Unreadable:
        return UNREADABLE
    try:
        return parse_unit(language.name, text) if language and not is_minified(text) else UNREADABLE
    except Exception:  # code that is nested too deeply, or a tree that a reader did not expect: no check will cover it
        return UNREADABLE


def _read(key: bytes, path: str, content: bytes | str, policy: Policy) -> tuple[bytes, bytes]:
    try:
        return key, workers.call(read_unit, path, content, policy)
    except workers.WorkerLost:
        return key, UNREADABLE
