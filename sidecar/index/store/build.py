"""Brings the storage up to date with a snapshot, by digesting the content that it has not seen."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from sidecar.errors import Unreadable
from sidecar.index import workers
from sidecar.index.store.blobs import read_checksummed
from sidecar.index.store.corpus import Corpus, Unsaved
from sidecar.index.store.digest import Digest, content_key, digest_file
from sidecar.index.store.jobs import JobQueue, work_order
from sidecar.index.store.parsing import facts_from_worker
from sidecar.index.store.storage import Storage, StoredDigest, Version
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot

T = TypeVar("T")
Progress = Callable[[int, int], None]

_COMMIT_SECONDS = 1.0
_COMMIT_FILES = 500
_FILES_PER_WORKER = 16  # Fewer files than this are done before another worker has started.
_JOB_BYTES = 200_000  # Small files go to a worker together, since passing on a job costs as much as one of them.
_AHEAD_BYTES = 1_000_000
_LEAST_WEIGHT = 5_000  # A file takes as long as this many bytes do, however short it is.
_UNSAVED_KEPT = 500
_SAMPLED_FILES = 24


class _Done(NamedTuple):
    """`digest` is None if the content is stored already, and `key` too if the policy refuses it."""

    version: Version
    key: bytes | None
    digest: Digest | None = None


class Build(NamedTuple):
    """`new_paths` are the saved files whose content was not in the cache."""

    corpus: Corpus
    new_paths: set[str]


class _Saved(NamedTuple):
    """The saved files of a snapshot. `records` has all its paths in order, with None for those that are not stored."""

    snapshot_key: object
    generation: int
    versions: dict[Version, int]
    records: dict[str, StoredDigest | None]


class Builder:
    """Makes the corpus of each snapshot. What a corpus needs is not pruned while it is alive."""

    def __init__(self, storage: Storage) -> None:
        self.closed = threading.Event()
        self._storage = storage
        self._alive: WeakKeyDictionary[Corpus, dict[Version, int]] = WeakKeyDictionary()
        self._lock = threading.Lock()
        self._generation: int | None = None
        self._known: dict[Version, StoredDigest | None] = {}
        self._largest: dict[Version, int] = {}
        self._latest: _Saved | None = None
        self._unsaved: LRUCache[str, tuple[str, Unsaved | None]] = LRUCache(_UNSAVED_KEPT)
        self._unsaved_lock = threading.Lock()

    def build(self, snapshot: Snapshot, progress: Progress | None = None) -> Build:
        """Makes every file findable by its words. Only those that are not saved are parsed."""
        new_paths: set[str] = set()
        with self._lock:
            saved = self._saved(snapshot, progress, new_paths)
            corpus = Corpus(self._storage, saved.generation, {})
            self._alive[corpus] = saved.versions
        # What is not saved, and the secrets that the user exposes, are never written to the cache.
        for path, record in saved.records.items():
            file: StoredDigest | Unsaved | None = record
            if not file and (path in snapshot.overlay or snapshot.policy.exposes(path)):
                file = self._in_memory(snapshot, path)
            if file:
                corpus.files[path] = file
        return Build(corpus, new_paths)

    def _saved(self, snapshot: Snapshot, progress: Progress | None, new_paths: set[str]) -> _Saved:
        """Stores the saved files, and adds to `new_paths`. An edit of a buffer leaves them as they were last time."""
        key = snapshot.tree.entries, snapshot.paths, set(snapshot.overlay)
        generation = self._catch_up()
        if self._latest and (self._latest.snapshot_key, self._latest.generation) == (key, generation):
            return self._latest
        versions, unreadable = _versions_of(snapshot), set[Version]()
        if not self._known:
            self._storage.copy_alike(_sample_keys(snapshot, versions), sum(versions.values()))
        while True:
            generation = self._catch_up()
            if not (missing := versions.keys() - self._known.keys() - unreadable):
                break
            digested = self._store(snapshot, {version: versions[version] for version in missing}, progress)
            unreadable |= missing - digested.keys()
            new_paths |= {path for (path, _), is_new in digested.items() if is_new}
            self._prune(versions)
        records: dict[str, StoredDigest | None] = dict.fromkeys(snapshot.paths)
        records |= {path: self._known.get((path, stamp)) for path, stamp in versions}
        saved = _Saved(key, generation, versions, records)
        self._latest = None if unreadable else saved
        return saved

    def _in_memory(self, snapshot: Snapshot, path: str) -> StoredDigest | Unsaved | None:
        """Digests and parses an unsaved file. Most of an editor's buffers are as they were saved, and need neither."""
        if (text := snapshot.text_or_none(path)) is None:
            return None
        saved = snapshot.tree.entries.get(path)
        record = self._known.get((path, saved.stamp)) if saved else None
        if record and record.key == content_key(path, text):
            return record
        with self._unsaved_lock:
            last_text, file = self._unsaved.get(path, (None, None))
        if last_text != text:
            digest = _in_worker(digest_file, path, text, snapshot.policy)
            file = digest and Unsaved(digest, facts_from_worker(path, read_checksummed(digest.text).decode()))
            with self._unsaved_lock:
                self._unsaved[path] = text, file
        return file

    def _catch_up(self) -> int:
        """Reads the stored versions again if the generation has changed, and returns it."""
        with self._storage.transaction() as generation:
            if generation != self._generation:
                self._known, self._generation = self._storage.versions(), generation
        return generation

    def _store(self, snapshot: Snapshot, sizes: dict[Version, int], progress: Progress | None) -> dict[Version, bool]:
        """Returns the versions that could be read, each with whether its content was new."""
        is_new: dict[Version, bool] = {}
        batch: list[_Done] = []
        commit_at = time.monotonic() + _COMMIT_SECONDS
        report = progress or (lambda done, total: None)
        report(0, len(sizes))
        for number, done in enumerate(self._digest_all(snapshot, sizes), 1):
            if done:
                batch.append(done)
                is_new[done.version] = bool(done.digest)
            if number == len(sizes) or len(batch) >= _COMMIT_FILES or time.monotonic() > commit_at:
                self._commit(batch, sizes)
                batch, commit_at = [], time.monotonic() + _COMMIT_SECONDS
            report(number, len(sizes))
        return is_new

    def _digest_all(self, snapshot: Snapshot, sizes: dict[Version, int]) -> Iterator[_Done | None]:
        """Yields None for a file that cannot be read. It reads ahead, so that the workers are busy during a commit."""
        policy = replace(snapshot.policy, expose_secrets=())
        files: dict[Version, bytes] = {}
        weight = 0
        with JobQueue[list[_Done]](min(workers.CORES, 1 + len(sizes) // _FILES_PER_WORKER), self.closed) as jobs:
            for number, version in enumerate(work_order(sizes, large=_JOB_BYTES), 1):
                data = self._data_if_new(snapshot, version, policy)
                if isinstance(data, bytes):
                    files[version] = data
                    weight += max(len(data), _LEAST_WEIGHT)
                else:
                    yield data
                if files and (weight >= _JOB_BYTES or number == len(sizes)):
                    jobs.add(partial(_in_worker, _digest_versions, files, policy), weight)
                    files, weight = {}, 0
                yield from chain.from_iterable(jobs.results(leaving=_AHEAD_BYTES * workers.CORES))
            yield from chain.from_iterable(jobs.results(leaving=0))

    def _data_if_new(self, snapshot: Snapshot, version: Version, policy: Policy) -> bytes | _Done | None:
        """Gives a file's bytes if it needs a digest, what to store if it needs none, or None if it cannot be read."""
        path, _ = version
        try:
            data = snapshot.tree.data(path)
        except Unreadable:
            return None
        if policy.is_secret(path):
            return _Done(version, None)
        with self._storage.transaction():
            stored = self._storage.find(content_key(path, data))
        return _Done(version, stored.key) if stored else data

    def _commit(self, batch: list[_Done], sizes: dict[Version, int]) -> None:
        added: dict[Version, StoredDigest | None] = {}
        with self._storage.transaction(write=True):
            for version, key, digest in batch:
                record = (self._storage.add(digest) if digest else self._storage.find(key)) if key else None
                if record or not key:  # Else it was pruned meanwhile, and the next round digests it.
                    self._storage.add_version(version, sizes[version], record)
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
    """The keys of a few files, by which another clone is known. Empty files are alike in every project."""
    paths, keys = [path for (path, _), size in versions.items() if size], []
    for path in paths[:: 1 + len(paths) // _SAMPLED_FILES]:
        with suppress(Unreadable):
            keys.append(content_key(path, snapshot.tree.data(path)))
    return keys


def _digest_versions(files: dict[Version, bytes], policy: Policy) -> list[_Done]:
    digests = {(path, stamp): digest_file(path, data, policy) for (path, stamp), data in files.items()}
    return [_Done(version, digest and digest.key, digest) for version, digest in digests.items()]


def _in_worker(function: Callable[..., T], *arguments: object) -> T:
    try:
        return workers.call(function, *arguments)
    except workers.WorkerLost:
        # No grammar runs for a digest, so it cannot take this process down.
        return function(*arguments)
