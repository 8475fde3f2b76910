"""Brings the storage up to date with a snapshot, parsing only content that it has not seen."""

import random
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from sidecar.errors import Unreadable
from sidecar.index import workers
from sidecar.index.catalog import language_of
from sidecar.index.store import graph_tables
from sidecar.index.store.corpus import Corpus
from sidecar.index.store.digest import Digest, content_key, digest_file, unread_unit
from sidecar.index.store.jobs import JobQueue
from sidecar.index.store.storage import Record, Storage, Version
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot

Progress = Callable[[int, int], None]

_COMMIT_SECONDS = 1.0
_COMMIT_FILES = 500
_FILES_PER_WORKER = 16
_LARGE_BYTES = 200_000
_AHEAD_BYTES = 1_000_000
_LEAST_WEIGHT = 5_000
_UNSAVED_KEPT = 500
_SAMPLED_FILES = 24
# Up to this much, making the units in the same parse delays a search by well under a second.
_SMALL_BUILD_BYTES = 500_000


class _Done(NamedTuple):
    """`digest` is None if the content is stored already, and `key` too if the policy refuses it."""

    version: Version
    key: bytes | None
    digest: Digest | None = None


class Builder:
    """What a corpus needs is not pruned while it is alive. `backlog` counts the files that a build has yet to do."""

    def __init__(self, storage: Storage) -> None:
        self.closed = threading.Event()
        self.backlog = 0
        self._storage = storage
        self._alive: WeakKeyDictionary[Corpus, dict[Version, int]] = WeakKeyDictionary()
        self._lock = threading.Lock()
        self._generation: int | None = None
        self._known: dict[Version, Record | None] = {}
        self._largest: dict[Version, int] = {}
        self._unsaved: OrderedDict[str, tuple[str, Digest | None]] = OrderedDict()

    def build(self, snapshot: Snapshot, progress: Progress | None = None, whole: bool = False) -> tuple[Corpus, int]:
        """Also returns how many files had to be parsed. A long build leaves out the graph's units, unless `whole`."""
        versions = _versions_of(snapshot)
        tried: set[Version] = set()
        parsed = 0

        def report(done: int, total: int) -> None:
            self.backlog = total - done
            if progress:
                progress(done, total)

        with self._lock:
            self._catch_up()
            if not self._known:
                self._storage.copy_alike(_sample_keys(snapshot, versions), sum(versions.values()))
            while True:
                generation = self._catch_up()
                if not (missing := sorted(versions.keys() - self._known.keys() - tried)):
                    break
                try:
                    is_small = sum(versions[version] for version in missing) <= _SMALL_BUILD_BYTES
                    count, unread = self._store(snapshot, missing, report, whole or is_small)
                finally:
                    self.backlog = 0
                parsed += count
                tried |= unread
                self._prune(versions)
            stored = {version[0]: self._known.get(version) for version in versions}
            corpus = Corpus(self._storage, generation, {})
            self._alive[corpus] = versions
        self._fill(corpus, snapshot, stored)
        return corpus, parsed

    def build_first(self, snapshot: Snapshot, paths: Collection[str]) -> Corpus:
        """Runs beside a build that is under way. The corpus has these files, and whichever others are done."""
        versions, generation = _versions_of(snapshot), self._generation
        assert generation is not None
        missing = [version for version in versions if version[0] in paths and version not in self._known]
        self._store(snapshot, missing, lambda *_: None, with_units=False)
        corpus = Corpus(self._storage, generation, {})
        self._fill(corpus, snapshot, {version[0]: self._known.get(version) for version in versions})
        return corpus

    def _fill(self, corpus: Corpus, snapshot: Snapshot, stored: dict[str, Record | None]) -> None:
        """What is not saved, and the secrets that the user exposes, are never written to the cache."""
        for path in snapshot.paths:
            file: Record | Digest | None = stored.get(path)
            if not file and (path in snapshot.overlay or snapshot.policy.exposes(path)):
                file = self._in_memory(snapshot, path)
            if file:
                corpus.files[path] = file

    def _in_memory(self, snapshot: Snapshot, path: str) -> Record | Digest | None:
        """An editor holds a buffer for each open file, and most are as they were saved."""
        if (text := snapshot.text_or_none(path)) is None:
            return None
        saved = snapshot.tree.entries.get(path)
        record = self._known.get((path, saved.stamp)) if saved else None
        if record and record.key == content_key(path, text):
            return record
        kept = self._unsaved.pop(path, None)
        if not kept or kept[0] != text:
            kept = (text, _digest(path, text, snapshot.policy, with_unit=True))
        self._unsaved[path] = kept
        if len(self._unsaved) > _UNSAVED_KEPT:
            self._unsaved.popitem(last=False)
        return kept[1]

    def _catch_up(self) -> int:
        with self._storage.transaction() as generation:
            if generation != self._generation:
                self._known, self._generation = self._storage.versions(), generation
        return generation

    def _store(
        self, snapshot: Snapshot, missing: list[Version], progress: Progress, with_units: bool
    ) -> tuple[int, set[Version]]:
        """Returns how many files were parsed, and those that could not be read."""
        unread, batch, parsed, committed = set(missing), [], 0, time.monotonic()
        progress(0, len(missing))
        for number, done in enumerate(self._digest_all(snapshot, missing, with_units), 1):
            if done:
                batch.append(done)
                unread.discard(done.version)
                parsed += bool(done.digest)
            if number == len(missing) or len(batch) >= _COMMIT_FILES or time.monotonic() > committed + _COMMIT_SECONDS:
                self._commit(snapshot, batch)
                batch, committed = [], time.monotonic()
            progress(number, len(missing))
        return parsed, unread

    def _digest_all(self, snapshot: Snapshot, missing: list[Version], with_units: bool) -> Iterator[_Done | None]:
        """Reads ahead of the workers, so that they have work while a batch is committed."""
        entries, policy = snapshot.tree.entries, replace(snapshot.policy, expose_secrets=())
        # Processes that build at once go in different orders, so each finds the others' work done.
        # Large files come first, so that no core is left alone with one at the end.
        shuffled = random.Random().sample(missing, len(missing))
        with JobQueue[_Done](min(workers.CORES, 1 + len(missing) // _FILES_PER_WORKER), self.closed) as jobs:
            for version in sorted(shuffled, key=lambda version: entries[version[0]].size < _LARGE_BYTES):
                path = version[0]
                try:
                    data = snapshot.tree.data(path)
                except Unreadable:
                    yield None
                    continue
                key = content_key(path, data)
                with self._storage.transaction():
                    stored = self._storage.find(key)
                if policy.is_secret(path):
                    yield _Done(version, None)
                elif stored:
                    yield _Done(version, key)
                else:
                    jobs.add(partial(_parse, version, data, policy, with_units), weight=max(len(data), _LEAST_WEIGHT))
                yield from jobs.results(leaving=_AHEAD_BYTES * workers.CORES)
            yield from jobs.results(leaving=0)

    def _commit(self, snapshot: Snapshot, batch: list[_Done]) -> None:
        added: dict[Version, Record | None] = {}
        with self._storage.transaction(write=True):
            for version, key, digest in batch:
                record = (self._storage.add(digest) if digest else self._storage.find(key)) if key else None
                if digest and digest.unit:
                    graph_tables.add_unit(self._storage, digest.key, digest.unit)
                if record or not key:  # or it was pruned meanwhile, and the next round parses it
                    self._storage.add_version(version, snapshot.tree.entries[version[0]].size, record)
                    added[version] = record
        self._known |= added

    def _prune(self, versions: dict[Version, int]) -> None:
        # A review's base may be far smaller than the workspace, and must not set the budget.
        self._largest = max(versions, self._largest, key=len)
        with self._storage.transaction(write=True):
            self._storage.prune(self._largest, lambda: set(versions).union(*self._alive.values()))


def _versions_of(snapshot: Snapshot) -> dict[Version, int]:
    """The saved files of a snapshot, with their sizes."""
    entries, overlay = snapshot.tree.entries, snapshot.overlay
    return {(path, entries[path].stamp): entries[path].size for path in snapshot.paths if path not in overlay}


def _sample_keys(snapshot: Snapshot, versions: dict[Version, int]) -> list[bytes]:
    """Empty files are left out: they are alike in every project."""
    paths, keys = [path for (path, _), size in versions.items() if size], []
    for path in paths[:: 1 + len(paths) // _SAMPLED_FILES]:
        with suppress(Unreadable):
            keys.append(content_key(path, snapshot.tree.data(path)))
    return keys


def _parse(version: Version, data: bytes, policy: Policy, with_unit: bool) -> _Done:
    digest = _digest(version[0], data, policy, with_unit)
    return _Done(version, digest and digest.key, digest)


def _digest(path: str, content: bytes | str, policy: Policy, with_unit: bool) -> Digest | None:
    language = language_of(path)
    name = language and language.name
    try:
        return workers.call(digest_file, path, content, policy, name, with_unit)
    except workers.WorkerLost as lost:
        problem = f"{lost} the parser"
    if not with_unit:
        # With a problem, nothing runs that could take this process down.
        return digest_file(path, content, policy, name, problem=problem)
    # If only the unit was at fault, the file keeps its outline.
    digest = _digest(path, content, policy, with_unit=False)
    return digest and digest._replace(unit=unread_unit(problem))
