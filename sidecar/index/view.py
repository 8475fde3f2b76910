"""The index as one snapshot sees it."""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from copy import copy
from functools import cached_property, partial
from itertools import count
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from sidecar.errors import SidecarError
from sidecar.index import workers
from sidecar.index.catalog import language_of
from sidecar.index.facts import Definition, Facts
from sidecar.index.graphs import Graphs
from sidecar.index.meaning.vectors import Embeddings
from sidecar.index.search import overview, symbols
from sidecar.index.search.symbols import Hit, Site
from sidecar.index.store.build import Builder, Progress
from sidecar.index.store.corpus import Corpus, Unparsed
from sidecar.index.store.graph_source import GraphSource
from sidecar.index.store.parsing import Parser
from sidecar.index.store.storage import Storage
from sidecar.index.store.units import Units
from sidecar.workspace.snapshot import Snapshot

# A short command needs the graph or ranked search, and seldom both. So each is imported where it is used.
if TYPE_CHECKING:
    from sidecar.index.graph.facade import Graph
    from sidecar.index.search.history import CommitMessages
    from sidecar.index.search.query import Query

T = TypeVar("T")

# Files with up to this many terms in all are parsed at once, which delays a search by about a second at most.
_FEW_TERMS = 70_000


class Stats(NamedTuple):
    """`parsed` counts the saved files whose facts were not in the cache, and `languages` the files of each.

    `definitions` are those of the files that are parsed so far.
    """

    files: int
    parsed: int
    definitions: int
    languages: dict[str, int]


class View:
    """Answers questions about one snapshot. Its methods block and are thread-safe.

    After a long build, a file is parsed when a question first needs it.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        storage: Storage,
        builder: Builder,
        units: Units,
        graphs: Graphs,
        meaning: Embeddings,
        progress: Progress | None,
    ) -> None:
        self._storage = storage
        self._builder = builder
        self._units = units
        self._graphs = graphs
        self._meaning = meaning
        self._owners: tuple[str, dict[int, Definition]] = "", {}
        self._parser = Parser(storage, builder.closed)
        self._corpus, self._new_paths = storage.recovering(lambda: builder.build(snapshot, progress))
        # It is a copy, so that the view does not keep alive the key under which it is memoised.
        self.snapshot = copy(snapshot)
        # These are the files that are indexed as plain text only, with the reason. Each parse adds to them.
        self.set_aside: dict[str, str] = {}
        self._new_paths.update(self._read(Corpus.unparsed))
        self._read(_require_all_if_few)
        self.set_aside |= self._read(Corpus.set_aside)

    @property
    def stats(self) -> Stats:
        self._read(_require_all_if_few)  # The cache may have been rebuilt.
        summaries = self._read(Corpus.summaries)
        languages = Counter(language.name for language in map(language_of, summaries) if language)
        definitions = sum(summary.definitions for summary in summaries.values() if summary)
        return Stats(len(summaries), len(self._new_paths), definitions, dict(languages.most_common()))

    def parse_all(self, progress: Progress | None = None, cores: int = workers.CORES) -> None:
        """Parses the files that no question has needed yet."""
        paths, done = list(self._read(Corpus.unparsed)), count(1)
        self._parse(paths, lambda: progress(next(done), len(paths)) if progress else None, cores)

    def search(self, query: str, limit: int = 10) -> list[Hit]:
        """Ranks passages, best first. A stretch outside every definition has the kind "text", and no name."""
        from sidecar.index.search import ranking
        from sidecar.index.search.query import read_query

        asked, history = read_query(query), self._history
        likeness = self._meaning.likeness(self._read, asked.text)
        hits = self._read(lambda corpus: ranking.search(corpus, asked, limit, history, likeness))
        return ranking.put_first(self._handlers(asked.route), hits, limit) if self._names_route(asked) else hits

    def embed(self, progress: Progress | None = None) -> None:
        """Makes the vectors for search by meaning, if its model is installed."""
        self._meaning.embed(self._read, progress)

    def definitions(self, name: str) -> list[Hit]:
        """Finds where a name is defined. It is plain, or has a class or module before it."""
        return self._read(lambda corpus: symbols.definitions(corpus, name))

    def uses(self, name: str) -> list[Site]:
        """Every line of code that holds a name, whatever it refers to there."""
        with self.graph() as graph:
            resolved = {
                (edge.path, edge.line) for ref in graph.named(name) for edge in graph.references(ref) if edge.sure
            }
        return self._read(lambda corpus: symbols.uses(corpus, name, resolved))

    def mentioning(self, word: str) -> list[str]:
        """The files that import a name, then those that use it."""
        paths = self._read(lambda corpus: corpus.with_symbol("i", word) + corpus.with_symbol("u", word))
        return list(dict.fromkeys(paths))

    def facts(self, path: str) -> Facts | None:
        """A file's record, or None if the file is not indexed, is in no known language, or was set aside."""
        if not language_of(path):
            return None
        return self._read(lambda corpus: corpus.facts(path) if path in corpus.files else None)

    def enclosing(self, path: str, line: int) -> Definition | None:
        """The innermost definition around a line."""
        # The last file's lines are kept, as one file may have thousands of findings.
        known_path, owners = self._owners
        if known_path != path:
            facts = self.facts(path)
            owners = symbols.owners_of_lines(facts.definitions if facts else [])
            self._owners = path, owners
        return owners.get(line)

    def repo_map(self, max_chars: int) -> str:
        return self._read(lambda corpus: overview.repo_map(corpus, max_chars))

    def graph(self, stopped: threading.Event | None = None) -> AbstractContextManager["Graph"]:
        """Lends the graph, to one thread at a time. Once `stopped` is set, its methods raise.

        A search waits for it only if the query names a route.
        """

        def check() -> None:
            if self._builder.closed.is_set() or (stopped and stopped.is_set()):
                raise SidecarError("The question was cancelled.")

        version = self.snapshot.policy, self._corpus.generation, self._corpus.files, self.snapshot.paths
        return self._graphs.of(version, self._source(check), check)

    def link(self, progress: Progress | None, in_background: bool) -> None:
        """Parses and links every file, as `Index.link` says. The snapshot must be the disk alone."""
        from sidecar.index.linking import WORTH_A_WORKER, link_all

        closed = self._builder.closed
        # In the background, half of the cores are left to the questions.
        cores = max(1, workers.CORES // 2) if in_background else workers.CORES
        self.parse_all(cores=cores)
        least = WORTH_A_WORKER if in_background else 1
        self._storage.recovering(lambda: link_all(self._source(), self._corpus, closed, progress, cores, least))

    def _names_route(self, query: "Query") -> bool:
        """Whether a query asks for a route. Without a method, a path that ends like a file's means that file."""
        if not query.route:
            return False
        has_method = " " in query.route
        places = (*query.mentions, *query.frames)
        return has_method or not any(self._corpus.layout.resolve(place.path) for place in places)

    def _handlers(self, route: str) -> list[Hit]:
        from sidecar.index.handlers import handler_hits

        with self.graph() as graph:
            return handler_hits(graph, route, self.enclosing)

    def _source(self, check: Callable[[], None] = lambda: None) -> GraphSource:
        return GraphSource(
            self.snapshot, self._corpus.files, partial(self._read, check=check), self._storage, self._units
        )

    @cached_property
    def _history(self) -> "CommitMessages":
        from sidecar.index.search.history import history_of

        return history_of(self.snapshot)

    def _parse(self, paths: list[str], advance: Callable[[], None], cores: int = workers.CORES) -> None:
        self._parser.parse(self._read, paths, advance, cores)
        self.set_aside |= self._read(Corpus.set_aside)

    def _read(self, question: Callable[[Corpus], T], check: Callable[[], None] = lambda: None) -> T:
        """Answers a question, parsing the files that it needs. `check` is called for each, and raises to stop."""

        def ask() -> T:
            while True:
                with self._storage.transaction() as generation:
                    if generation == self._corpus.generation:
                        return question(self._corpus)
                self._corpus = self._builder.build(self.snapshot).corpus

        while True:
            try:
                return self._storage.recovering(ask)
            except Unparsed as unparsed:
                paths = unparsed.paths
            self._parse(paths, check)


def _require_all_if_few(corpus: Corpus) -> None:
    unparsed = corpus.unparsed()
    if sum(record.length for record in unparsed.values()) <= _FEW_TERMS:
        corpus.require(unparsed)
