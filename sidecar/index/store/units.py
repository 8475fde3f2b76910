"""The graph's units. One that was not made with its digest is made from the stored text when it is first needed."""

import threading
from collections.abc import Callable, Iterable
from functools import partial
from weakref import WeakValueDictionary

from sidecar.index import workers
from sidecar.index.catalog import family_of, language_of
from sidecar.index.facts.interface import StoredUnit, Summary, read_interface
from sidecar.index.facts.unit import Unit
from sidecar.index.store import graph_tables
from sidecar.index.store.corpus import Corpus, Read
from sidecar.index.store.digest import Digest, unit_of, unread_unit
from sidecar.index.store.jobs import JobQueue
from sidecar.index.store.storage import Record, Storage

_AHEAD_BYTES = 1_000_000
_COMMIT_FILES = 50
_SPARE_SUMMARIES = 1000
_INTERFACES_KEPT = 1000
_EXCERPTED_FILES_KEPT = 1000


class Units:
    """What it holds in memory is keyed by content, so every snapshot shares it."""

    def __init__(self, storage: Storage, closed: threading.Event) -> None:
        self.unsaved_rows: dict[tuple[bytes | None, str, str], graph_tables.LinkRow] = {}
        self._storage = storage
        self._closed = closed
        self._summaries: dict[bytes, Summary] = {}
        self._interfaces: dict[bytes, dict[str, int]] = {}
        self._excerpts: dict[bytes | None, dict[int, str]] = {}
        self._loaded: WeakValueDictionary[bytes, Unit] = WeakValueDictionary()

    def summaries(self, corpus: Corpus) -> dict[str, Summary | None]:
        """For each file of code. None says that its unit is not made yet."""
        code, known = {path: file for path, file in corpus.files.items() if family_of(path)}, self._summaries
        if len(known) > len(code) + _SPARE_SUMMARIES:
            known = self._summaries = {}
        if missing := [file for file in code.values() if isinstance(file, Record) and file.key not in known]:
            stored = graph_tables.summaries(self._storage, min(record.id for record in missing))
            known.update({record.key: stored[record.id] for record in missing if record.id in stored})
        return {
            path: known.get(file.key) if isinstance(file, Record) else file.unit and file.unit.summary
            for path, file in code.items()
        }

    def unit(self, read: Read, path: str, key: bytes) -> Unit:
        if (unit := self._loaded.get(key)) is None:
            unit = read(partial(self._stored, path, "data", Unit)) or Unit(self._make_one(read, path).data)
            self._loaded[key] = unit
        return unit

    def interface(self, read: Read, path: str, key: bytes) -> dict[str, int]:
        if (stamps := self._interfaces.get(key)) is None:
            if len(self._interfaces) >= _INTERFACES_KEPT:
                self._interfaces.clear()
            stored = read(partial(self._stored, path, "interface", read_interface))
            stamps = self._interfaces[key] = stored or read_interface(self._make_one(read, path).interface)
        return stamps

    def excerpts_of(self, key: bytes | None) -> dict[int, str]:
        """The lines of a content that answers have cited, for the caller to add to. The next answer is often alike."""
        if len(self._excerpts) >= _EXCERPTED_FILES_KEPT:
            self._excerpts.clear()
        return self._excerpts.setdefault(key, {})

    def make(self, read: Read, paths: Iterable[str], check: Callable[[], None], cores: int) -> dict[str, Summary]:
        """`check` is called for each file, and raises to stop. What is done by then is kept."""
        summaries: dict[str, Summary] = {}
        batch: list[tuple[bytes, StoredUnit]] = []

        def take(results: Iterable[tuple[str, bytes, StoredUnit]]) -> None:
            for path, key, unit in results:
                summaries[path] = unit.summary
                batch.append((key, unit))
                if len(batch) >= _COMMIT_FILES:
                    self._commit(batch)
                    batch.clear()
                check()

        with JobQueue[tuple[str, bytes, StoredUnit]](cores, self._closed) as jobs:
            for path in paths:
                key, text, problem = read(partial(_material, path))
                jobs.add(partial(_made, path, key, text, problem), len(text) + 1)
                take(jobs.results(leaving=_AHEAD_BYTES))
            take(jobs.results(leaving=0))
        self._commit(batch)
        return summaries

    def _make_one(self, read: Read, path: str) -> StoredUnit:
        _, key, unit = _made(path, *read(partial(_material, path)))
        self._commit([(key, unit)])
        return unit

    def _stored(self, path: str, part: str, decode: Callable[[bytes], object], corpus: Corpus) -> object:
        """It is decoded in the transaction, where damage leads to a rebuild."""
        file = corpus.files.get(path)
        if isinstance(file, Record):
            data = graph_tables.unit_part(self._storage, file, part)
        else:
            data = getattr(file.unit, part) if isinstance(file, Digest) and file.unit else None
        return decode(data) if data else None

    def _commit(self, batch: list[tuple[bytes, StoredUnit]]) -> None:
        def write() -> None:
            with self._storage.transaction(write=True):
                for key, unit in batch:
                    graph_tables.add_unit(self._storage, key, unit)

        if batch:
            self._storage.recovering(write)


def _material(path: str, corpus: Corpus) -> tuple[bytes, str, str]:
    """A file's key and text, and the problem that its digest had. A rebuild may have found the file gone."""
    file = corpus.files.get(path)
    return (file.key, corpus.text(path), file.problem) if file else (b"", "", "is gone")


def _made(path: str, key: bytes, text: str, problem: str) -> tuple[str, bytes, StoredUnit]:
    language = language_of(path)
    if problem or not language:
        return path, key, unread_unit(problem)
    try:
        return path, key, workers.call(unit_of, language.name, text)
    except workers.WorkerLost as lost:
        return path, key, unread_unit(f"{lost} the parser")
