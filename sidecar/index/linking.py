"""Links whole files ahead of any question, in the workers. Each worker reads the cache itself, and keeps its graph."""

import pickle
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

from sidecar.index import workers
from sidecar.index.graph.files import Files
from sidecar.index.graph.links import Linker
from sidecar.index.graph.resolver import Resolver
from sidecar.index.graph.stored import StoredLinks
from sidecar.index.store.build import Progress
from sidecar.index.store.corpus import Corpus
from sidecar.index.store.graph_source import GraphSource
from sidecar.index.store.graph_tables import LinkRow
from sidecar.index.store.jobs import JobQueue
from sidecar.index.store.storage import Storage, StoredDigest
from sidecar.index.store.units import Units
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot, Tree

T = TypeVar("T")
Rows = dict[str, list[LinkRow]]

# A question links fewer files than this sooner than a worker has read what they use.
WORTH_A_WORKER = 50

_JOB_BYTES = 300_000
_WORKER_UNIT_BYTES = 12_000_000  # A worker ends when it is idle, so it may keep more units than a server does.


class _StoreChanged(Exception):
    """The cache was pruned or rebuilt since the work began."""


@dataclass(frozen=True)
class _Project:
    """What a worker needs to see the snapshot as its parent does."""

    root: Path
    cache: Path
    tree: Tree
    policy: Policy
    generation: int
    files: dict[str, StoredDigest]


def link_all(
    source: GraphSource, corpus: Corpus, closed: threading.Event, progress: Progress | None, cores: int, least: int
) -> None:
    """Links the files of code, unless fewer than `least` need it. The snapshot is the disk alone, and wholly parsed.

    A file that this leaves out is linked by the questions that need it.
    """
    unlinked = source.unlinked(source.summaries())
    # No other process can read a cache that is kept in memory.
    if len(unlinked) < least or corpus.storage.in_memory:
        return
    snapshot = source.snapshot
    files = {path: file for path, file in corpus.files.items() if isinstance(file, StoredDigest)}
    project = _Project(snapshot.root, corpus.storage.cache, snapshot.tree, snapshot.policy, corpus.generation, files)
    packed = pickle.dumps(project)
    done = 0
    with JobQueue[Rows](cores, closed) as jobs, suppress(_StoreChanged):
        for batch in _batches(unlinked, snapshot):
            jobs.add(partial(_link_in_worker, packed, batch), weight=1)
        for rows in jobs.results(leaving=0):
            source.store(rows, whole=True)
            done += len(rows)
            if progress:
                progress(done, len(unlinked))


def _batches(paths: list[str], snapshot: Snapshot) -> Iterator[list[str]]:
    """Cuts the paths into jobs. Neighbours go together, since they use the same files."""
    batch: list[str] = []
    size = 0
    for path in paths:
        batch.append(path)
        size += snapshot.tree.entries[path].size
        if size >= _JOB_BYTES or path == paths[-1]:
            yield batch
            batch, size = [], 0


def _link_in_worker(project: bytes, paths: list[str]) -> Rows:
    try:
        return workers.call(_link, project, paths)
    except workers.WorkerLost:
        return {}


def _link(project: bytes, paths: list[str]) -> Rows:
    """Runs in a worker."""
    return _linker(project)(paths)


@lru_cache(maxsize=1)
def _linker(packed: bytes) -> Callable[[list[str]], Rows]:
    """Makes the function that links a project's files. It is kept, so that one job's results serve the next."""
    project: _Project = pickle.loads(packed)
    storage = Storage(project.root, project.cache)
    corpus = Corpus(storage, project.generation, dict(project.files))

    def read(question: Callable[[Corpus], T]) -> T:
        with storage.transaction() as generation:
            if generation != project.generation:
                raise _StoreChanged
            return question(corpus)

    snapshot = Snapshot(project.root, project.tree, project.policy)
    source = GraphSource(snapshot, corpus.files, read, storage, Units())
    files = Files(_WORKER_UNIT_BYTES)
    resolver = Resolver(files)
    links = StoredLinks(resolver, Linker(resolver))

    def link(paths: list[str]) -> Rows:
        rows = {}
        with closing(storage), files.reading(source, lambda: None):
            for path in paths:
                try:
                    rows[path] = links.rows(files[path])
                except (_StoreChanged, sqlite3.Error, zlib.error):
                    raise
                except Exception:  # A bug in a language's rules then fails only the questions that meet it.
                    continue
        return rows

    return link
