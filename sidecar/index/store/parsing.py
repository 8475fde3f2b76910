"""Parses stored texts in the workers, and stores their facts. Each content is parsed once, when it is first needed."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from sidecar.index import workers
from sidecar.index.store.corpus import Corpus, ReadCorpus
from sidecar.index.store.jobs import JobQueue, work_order
from sidecar.index.store.packed_facts import PackedFacts, parse_and_pack, set_aside
from sidecar.index.store.storage import Storage

_AHEAD_CHARS = 200_000
_COMMIT_SECONDS = 0.5
_LARGE_TERMS = 5_000
_TERMS_PER_WORKER = 2_000  # A worker takes about as long to start as a file of this length takes to parse.


class _Text(NamedTuple):
    path: str
    key: bytes
    text: str


class _Parsed(NamedTuple):
    key: bytes
    facts: PackedFacts


class Parser:
    """Several threads and processes may parse at once. Each skips the files whose facts another has stored."""

    def __init__(self, storage: Storage, closed: threading.Event) -> None:
        self._storage = storage
        self._closed = closed

    def parse(
        self, read: ReadCorpus, paths: Iterable[str], advance: Callable[[], None], cores: int = workers.CORES
    ) -> None:
        """Parses these files. `advance` is called for each, and raises to stop. What is done by then is kept."""
        batch: list[_Parsed] = []
        commit_at = time.monotonic() + _COMMIT_SECONDS
        try:
            for parsed in self._parse_all(read, list(paths), cores):
                if parsed:
                    batch.append(parsed)
                if time.monotonic() > commit_at:
                    self._commit(batch)
                    batch, commit_at = [], time.monotonic() + _COMMIT_SECONDS
                advance()
        finally:
            self._commit(batch)

    def _parse_all(self, read: ReadCorpus, paths: list[str], cores: int) -> Iterator[_Parsed | None]:
        """Yields None for a file that turns out to need no parse."""
        lengths = read(lambda corpus: {path: corpus.files[path].length for path in paths if path in corpus.files})
        begun: set[bytes] = set()
        with JobQueue[_Parsed](min(cores, 1 + sum(lengths.values()) // _TERMS_PER_WORKER), self._closed) as jobs:
            for path in work_order(lengths, large=_LARGE_TERMS):
                file = read(partial(_text_if_unparsed, path))
                if file and file.key not in begun:
                    begun.add(file.key)
                    jobs.add(partial(_parse, file), weight=len(file.text) + 1)
                else:
                    yield None
                yield from jobs.results(leaving=_AHEAD_CHARS * cores)
            yield from jobs.results(leaving=0)

    def _commit(self, batch: list[_Parsed]) -> None:
        def write() -> None:
            with self._storage.transaction(write=True):
                for key, facts in batch:
                    self._storage.add_facts(key, facts)

        if batch and not self._closed.is_set():
            self._storage.recovering(write)


def facts_from_worker(path: str, text: str) -> PackedFacts:
    """A file that crashes or stalls its worker is set aside, unless only the graph's reader was at fault."""
    try:
        return workers.call(parse_and_pack, path, text)
    except workers.WorkerLost as lost:
        problem = f"{lost} the parser"
    try:
        return workers.call(parse_and_pack, path, text, problem)
    except workers.WorkerLost as lost:
        return set_aside(path, text, f"{lost} the parser")


def _text_if_unparsed(path: str, corpus: Corpus) -> _Text | None:
    return _Text(path, corpus.files[path].key, corpus.text(path)) if path in corpus.unparsed() else None


def _parse(file: _Text) -> _Parsed:
    return _Parsed(file.key, facts_from_worker(file.path, file.text))
