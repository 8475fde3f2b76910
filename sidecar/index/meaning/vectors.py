"""The vectors of a workspace's definitions. They are made after the index, and no search waits for them."""

import logging
import marshal
import threading
import zlib
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sidecar.errors import SidecarError
from sidecar.index import workers
from sidecar.index.layout import module_of
from sidecar.index.meaning import model
from sidecar.index.meaning.describe import describe
from sidecar.index.meaning.model import Vectors
from sidecar.index.store.build import Progress
from sidecar.index.store.corpus import Corpus, ReadCorpus
from sidecar.index.store.jobs import JobQueue
from sidecar.index.store.storage import Storage, StoredDigest

if TYPE_CHECKING:
    from sidecar.index.search.signals import Likeness

ENOUGH = 0.9  # Meaning joins a search once this share of the source files has its vectors.

_DEFINITION_TOKENS = 64
_QUERY_TOKENS = 128
_QUERY_CHARS = 2000
_AT_ONCE = 200  # texts for each call, which is few enough that no worker seems stalled

log = logging.getLogger(__name__)


class _Key(NamedTuple):
    """Says which vectors a file has. A record lasts one generation of the storage, and the module is embedded too."""

    generation: int
    record: StoredDigest
    module: str


class Embeddings:
    """Makes and keeps a workspace's vectors, if the model is installed.

    If the model fails, `problem` says so, and search goes by words alone.
    """

    def __init__(self, storage: Storage, cache: Path, closed: threading.Event) -> None:
        self.problem = ""
        self._storage, self._closed = storage, closed
        self._folder = model.folder_in(cache)
        self._loaded: dict[_Key, Vectors] = {}
        self._catching_up = threading.Lock()

    def likeness(self, read: ReadCorpus, query: str) -> "Likeness | None":
        """Compares a query with the vectors, or gives None while too few are made. The rest are made meanwhile."""
        if self.problem or not model.is_installed(self._folder):
            return None
        files, missing = read(self._load)
        if missing and self._catching_up.acquire(blocking=False):
            threading.Thread(target=self._catch_up, args=[read], name="sidecar-meaning", daemon=True).start()
        if not files or len(files) < ENOUGH * (len(files) + len(missing)):
            return None
        from sidecar.index.meaning.nearness import Nearness

        try:
            return Nearness(files, *model.encode(self._folder, [query[:_QUERY_CHARS]], _QUERY_TOKENS))
        except SidecarError as error:
            self._give_up(error)
            return None

    def embed(self, read: ReadCorpus, progress: Progress | None = None, cores: int = workers.CORES) -> None:
        """Makes the vectors that are missing. Raises `SidecarError` if the model fails."""
        if not model.is_installed(self._folder):
            return
        _, missing = read(self._load)
        with JobQueue[None](min(cores, len(missing)), self._closed) as jobs:
            for path in missing:
                jobs.add(partial(self._embed_file, read, path), weight=1)
            for done, _ in enumerate(jobs.results(leaving=0), 1):
                if progress:
                    progress(done, len(missing))

    def _load(self, corpus: Corpus) -> tuple[dict[str, Vectors], list[str]]:
        """Gives the vectors of the saved source files that have them, and the paths of those that lack them."""
        files, missing, loaded = {}, [], {}
        for path in corpus.sources_with_definitions():
            if isinstance(file := corpus.files[path], StoredDigest):
                key = _Key(corpus.generation, file, module_of(path))
                if not (vectors := self._loaded.get(key)) and (stored := self._storage.vectors(file, key.module)):
                    vectors = Vectors(**marshal.loads(zlib.decompress(stored)))
                if vectors:
                    files[path] = loaded[key] = vectors
                else:
                    missing.append(path)
        self._loaded = loaded
        return files, missing

    def _embed_file(self, read: ReadCorpus, path: str) -> None:
        def fetch(corpus: Corpus) -> tuple[_Key, dict[int, str]] | None:
            if not isinstance(file := corpus.files.get(path), StoredDigest):
                return None
            key = _Key(corpus.generation, file, module_of(path))
            return key, describe(key.module, corpus.outline(path).passages(), corpus.text(path))

        def store() -> None:
            with self._storage.transaction(write=True) as generation:
                if generation == key.generation:
                    self._storage.add_vectors(key.record, key.module, data)

        if fetched := read(fetch):
            key, described = fetched
            rows = b"".join(self._encode(list(described.values())))
            data = zlib.compress(marshal.dumps(Vectors(list(described), rows)._asdict()), 0)
            if not self._closed.is_set():
                self._storage.recovering(store)

    def _encode(self, texts: list[str]) -> list[bytes]:
        batches = (texts[start : start + _AT_ONCE] for start in range(0, len(texts), _AT_ONCE))
        try:
            return [
                row for batch in batches for row in workers.call(model.encode, self._folder, batch, _DEFINITION_TOKENS)
            ]
        except workers.WorkerLost as lost:
            raise SidecarError(f"The model in {self._folder} {lost} its worker.") from lost

    def _catch_up(self, read: ReadCorpus) -> None:
        try:
            self.embed(read, cores=1)
        except SidecarError as error:
            if not self._closed.is_set():
                self._give_up(error)
        finally:
            self._catching_up.release()

    def _give_up(self, error: SidecarError) -> None:
        self.problem = f"Search goes by words alone. {error} Run `sidecar index --no-meaning`, then with `--meaning`."
        log.warning("%s", self.problem)
