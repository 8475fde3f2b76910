"""Brings the storage up to date with a snapshot, parsing only content that it has not seen."""

import hashlib
import random
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from sidecar.errors import SidecarError, Unreadable
from sidecar.index import workers
from sidecar.index.corpus import Corpus
from sidecar.index.digest import Digest, digest_file
from sidecar.index.languages import language_of
from sidecar.index.storage import Record, Storage, Version
from sidecar.workspace.globs import matcher
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot

Progress = Callable[[int, int], None]

_COMMIT_SECONDS = 1.0
_COMMIT_FILES = 500
_FILES_PER_WORKER = 16
_UNSAVED_KEPT = 500


class _Done(NamedTuple):
    """`digest` is None if the content is stored already, and `key` too if the policy refuses it."""

    version: Version
    key: bytes | None
    digest: Digest | None = None


class Builder:
    """What a corpus needs is not pruned while it is alive."""

    def __init__(self, storage: Storage) -> None:
        self.closed = False
        self._storage = storage
        self._alive: WeakKeyDictionary[Corpus, dict[Version, int]] = WeakKeyDictionary()
        self._lock = threading.Lock()
        self._generation: int | None = None
        self._known: dict[Version, Record | None] = {}
        self._largest: dict[Version, int] = {}
        self._unsaved: OrderedDict[str, tuple[str, Digest | None]] = OrderedDict()

    def build(self, snapshot: Snapshot, progress: Progress | None = None) -> tuple[Corpus, int]:
        """Also returns how many files had to be parsed."""
        versions = _versions_of(snapshot)
        tried: set[Version] = set()
        parsed = 0
        with self._lock:
            while True:
                generation = self._catch_up()
                if not (missing := [one for one in versions if one not in self._known and one not in tried]):
                    break
                count, unread = self._store(snapshot, missing, progress)
                parsed += count
                tried |= unread
                self._prune(versions)
            stored = {version[0]: self._known.get(version) for version in versions}
            files: dict[str, Record | Digest] = {}
            corpus = Corpus(self._storage, generation, files)
            self._alive[corpus] = versions
        # What is not saved, and the secrets that the user exposes, are never written to the cache.
        exposed = matcher(patterns) if (patterns := snapshot.policy.expose_secrets) else lambda _: False
        for path in snapshot.paths:
            if record := stored.get(path):
                files[path] = record
            elif (path in snapshot.overlay or exposed(path)) and (digest := self._in_memory(snapshot, path)):
                files[path] = digest
        return corpus, parsed

    def _in_memory(self, snapshot: Snapshot, path: str) -> Digest | None:
        if (text := snapshot.text_or_none(path)) is None:
            return None
        kept = self._unsaved.pop(path, None)
        if not kept or kept[0] != text:
            kept = (text, _digest(path, text, snapshot.policy))
        self._unsaved[path] = kept
        if len(self._unsaved) > _UNSAVED_KEPT:
            self._unsaved.popitem(last=False)
        return kept[1]

    def _catch_up(self) -> int:
        with self._storage.transaction() as generation:
            if generation != self._generation:
                self._known, self._generation = self._storage.versions(), generation
        return generation

    def _store(self, snapshot: Snapshot, missing: list[Version], progress: Progress | None) -> tuple[int, set[Version]]:
        unread, batch, parsed, committed = set(missing), [], 0, time.monotonic()
        if progress:
            progress(0, len(missing))
        for number, done in enumerate(self._digest_all(snapshot, missing), 1):
            if done:
                batch.append(done)
                unread.discard(done.version)
                parsed += bool(done.digest)
            if number == len(missing) or len(batch) >= _COMMIT_FILES or time.monotonic() > committed + _COMMIT_SECONDS:
                self._commit(snapshot, batch)
                batch, committed = [], time.monotonic()
            if progress:
                progress(number, len(missing))
        return parsed, unread

    def _digest_all(self, snapshot: Snapshot, missing: list[Version]) -> Iterator[_Done | None]:
        # Processes that build at once go in different orders, so each finds the others' work done.
        waiting = iter(random.Random().sample(missing, len(missing)))
        threads = min(workers.CORES, 1 + len(missing) // _FILES_PER_WORKER)
        running: set[Future[_Done | None]] = set()
        pool = ThreadPoolExecutor(threads, "sidecar-index")
        try:
            while True:
                room = _COMMIT_FILES // 2 - len(running)
                running |= {pool.submit(self._digest_one, snapshot, version) for version in islice(waiting, room)}
                if not running:
                    return
                finished, running = wait(running, timeout=0.1)
                if self.closed:
                    raise SidecarError("The index was closed.")
                yield from (future.result() for future in finished)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _digest_one(self, snapshot: Snapshot, version: Version) -> _Done | None:
        path = version[0]
        if self.closed:
            return None
        try:
            data = snapshot.tree.data(path)
        except Unreadable:
            return None
        language = language_of(path)
        key = hashlib.sha256(f"{language and language.name}\0".encode() + data).digest()[:16]
        with self._storage.transaction():
            stored = self._storage.find(key)
        policy = replace(snapshot.policy, expose_secrets=())
        if stored and not policy.is_secret(path):
            return _Done(version, key)
        digest = _digest(path, data, policy)
        return _Done(version, digest and key, digest)

    def _commit(self, snapshot: Snapshot, batch: list[_Done]) -> None:
        added: dict[Version, Record | None] = {}
        with self._storage.transaction(write=True):
            for version, key, digest in batch:
                record = (self._storage.add(key, digest) if digest else self._storage.find(key)) if key else None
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


def _digest(path: str, content: bytes | str, policy: Policy) -> Digest | None:
    language = language_of(path)
    try:
        return workers.call(digest_file, path, content, policy, language and language.name)
    except workers.WorkerLost as lost:
        # With no language, nothing runs that could take this process down.
        return digest_file(path, content, policy, None, f"{lost} the parser")
