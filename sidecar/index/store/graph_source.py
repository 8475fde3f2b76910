"""What the graph reads and writes in the store, for one snapshot."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sidecar.index.catalog import family_of
from sidecar.index.facts.interface import Summary, stamp_of
from sidecar.index.facts.unit import Unit
from sidecar.index.store import graph_tables
from sidecar.index.store.corpus import ALL_FILES, Among, Corpus, ReadCorpus, Unsaved
from sidecar.index.store.graph_tables import LinkRow
from sidecar.index.store.packed_facts import Role
from sidecar.index.store.storage import Storage, StoredDigest
from sidecar.index.store.units import RowKey, Units
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip

_EXCERPT_CHARS = 400

# Code that says how a project is laid out, and whose text a language's rules may read.
_CONFIGURES = re.compile(r"(?:^|/)setup\.py$|\.config\.[cm]?[jt]s$|\.kts$|\.sbt$|\.gemspec$|(?:^|/)Gemfile$")


class GraphSource:
    """The graph's one way to the store. `files` are those of the snapshot's corpus, to which `read` puts questions."""

    def __init__(
        self,
        snapshot: Snapshot,
        files: Mapping[str, StoredDigest | Unsaved],
        read: ReadCorpus,
        storage: Storage,
        units: Units,
    ) -> None:
        self.snapshot = snapshot
        self._files = files
        self._read = read
        self._storage = storage
        self._units = units

    @cached_property
    def indexed(self) -> Snapshot:
        """The snapshot with the texts that were indexed, even if the disk has changed since."""
        snapshot = self.snapshot
        return _Indexed(snapshot.root, snapshot.tree, snapshot.policy, snapshot.overlay, source=self)

    @cached_property
    def unsaved(self) -> list[str]:
        """The files of which nothing may be written to the cache."""
        return [path for path, file in self._files.items() if isinstance(file, Unsaved)]

    def key(self, path: str) -> bytes | None:
        """What stands for a file's content."""
        file = self._files.get(path)
        return file.key if file else None

    def text(self, path: str) -> str | None:
        return self._read(lambda corpus: corpus.text(path) if path in corpus.files else None)

    def excerpts(self, path: str, lines: Sequence[int]) -> Mapping[int, str]:
        """Gives at least these lines of a file, by number. A long one is cut, and one that the file lacks is empty."""
        known = self._units.excerpts_of(self.key(path))
        if missing := [line for line in lines if line not in known]:
            first_lines = (self.text(path) or "").split("\n", max(missing))
            known |= {line: clip("".join(first_lines[line - 1 : line]), _EXCERPT_CHARS) for line in missing}
        return known

    def summaries(self) -> dict[str, Summary | None]:
        """The summary of each file of code, which is None until the file is parsed."""
        return {path: summary for path, summary in self._read(Corpus.summaries).items() if family_of(path)}

    def parse(self, paths: Sequence[str]) -> None:
        """Has those of these files parsed that are not yet, on all cores."""
        self._read(lambda corpus: corpus.require(paths))

    def unit(self, path: str) -> Unit:
        return self._units.unit(self._read, path, self._files[path].key)

    def interface(self, path: str) -> dict[str, int]:
        return self._units.interface(self._read, path, self._files[path].key)

    def state(self, summaries: Mapping[str, Summary | None]) -> int:
        """A stamp of all that one file's links can depend on in others: paths, interfaces and manifests."""
        entries, overlay = self.snapshot.tree.entries, self.snapshot.overlay
        # The files are in the order of their paths.
        stamps = [
            summary.stamp if (summary := summaries.get(path)) and not _configures(path) else file.key
            for path, file in self._files.items()
        ]
        unindexed = sorted({*entries, *overlay}.difference(self._files))
        deleted = sorted(path for path, text in overlay.items() if text is None)
        return stamp_of((list(self._files), stamps, unindexed, deleted))

    def with_symbol(self, role: Role, name: str, among: Among = ALL_FILES) -> list[str]:
        return self._read(lambda corpus: corpus.with_symbol(role, name, among))

    def has_symbol(self, roles: Sequence[Role], name: str, among: Among) -> bool:
        return self._read(lambda corpus: corpus.has_symbol(roles, name, among))

    def link_rows(self, name: str, paths: Iterable[str]) -> dict[str, LinkRow | None]:
        """The stored rows of a name in these files. None is for a file that is known to have no links of that name."""

        def stored(corpus: Corpus) -> dict[str, LinkRow | None]:
            saved = {path: file for path in paths if isinstance(file := corpus.files.get(path), StoredDigest)}
            return graph_tables.link_rows(self._storage, name, saved)

        return self._read(stored)

    def unsaved_rows(self, name: str, paths: Iterable[str]) -> dict[str, LinkRow]:
        """The rows that `keep_unsaved` was given, in this snapshot or another."""
        kept = self._units.unsaved_rows
        return {path: row for path in paths if (row := kept.get(RowKey(self.key(path), path, name)))}

    def keep_unsaved(self, rows: Mapping[str, LinkRow]) -> None:
        """Keeps rows that rest on a buffer, which stay in memory."""
        self._units.unsaved_rows.update({RowKey(self.key(path), path, row.name): row for path, row in rows.items()})

    def unlinked(self, paths: Iterable[str]) -> list[str]:
        """Those of the files that are saved and not wholly linked."""

        def stored(corpus: Corpus) -> list[str]:
            saved = {path: file for path in paths if isinstance(file := corpus.files.get(path), StoredDigest)}
            return [path for path, file in saved.items() if not graph_tables.is_linked(self._storage, path, file)]

        return self._read(stored)

    def store(self, rows: Mapping[str, list[LinkRow]], *, whole: bool = False) -> None:
        """Stores rows by path. With `whole`, these are all the links of their files."""

        def write() -> None:
            for path in rows:
                graph_tables.add_links(self._storage, path, self._files[path].key, rows[path], whole=whole)

        if rows:
            self._storage.write_if_possible(write)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Indexed(Snapshot):
    """A snapshot that reads the texts which were indexed."""

    source: GraphSource

    @cached_property
    def paths(self) -> list[str]:
        return self.source.snapshot.paths

    def read(self, name: str) -> str:
        text = self.source.text(name)
        return super().read(name) if text is None else text


@lru_cache(maxsize=50_000)
def _configures(path: str) -> bool:
    return bool(_CONFIGURES.search(path))
