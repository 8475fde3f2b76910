"""Links from the store where they still hold, and from the linker where they do not.

A row holds the links of one name in one version of one file. It is never told of an edit, but proves itself: it has its
look-ups in other files with the sum of their answers, and holds in any snapshot that gives the same answers. So buffers
and git trees use the rows of the disk, and no kill or second process can leave a wrong one.

A row also has the stamp of the project's state. While that is the same, as after an edit inside a body, nothing is
asked again.
"""

import marshal
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from sidecar.index.facts.unit import CONVERSIONS, MODULES, WHOLE
from sidecar.index.graph.calls import Call
from sidecar.index.graph.files import File, NoSuchSymbol
from sidecar.index.graph.links import Edge, Guess, Linker, Links, Spelling
from sidecar.index.graph.memo import EVERYTHING, Lookup
from sidecar.index.graph.resolver import Resolver
from sidecar.index.store.graph_tables import LinkRow

_NO_STATE = 0  # A row with this state is checked in every snapshot.
_SUMS = 1 << 63  # A sum is kept below this, so that SQLite can hold it.
_COMMIT_FILES = 200


class StoredLinks:
    def __init__(self, resolver: Resolver, linker: Linker) -> None:
        self._linker = linker
        self._files, self._lookups, self._memo = resolver.files, resolver.lookups, resolver.memo

    def of(self, name: str, paths: list[str]) -> Iterator[Links]:
        """The links of a name in these files, in their order. Those that had to be made are stored."""
        source = self._files.source
        rows = {path: row for path, row in source.link_rows(name, paths).items() if not row or self._holds(row)}
        unsaved = source.unsaved_rows(name, [path for path in paths if path not in rows])
        rows |= {path: row for path, row in unsaved.items() if self._holds(row)}
        stale = [path for path in paths if path not in rows]
        for start in range(0, len(stale), _COMMIT_FILES):
            made = {file.path: self._row(file, name) for file in self._files.each(stale[start:][:_COMMIT_FILES])}
            saved = {path: [row] for path, row in made.items() if self._may_store(path, row)}
            source.store(saved)
            source.keep_unsaved({path: row for path, row in made.items() if path not in saved})
            rows |= made
        return (_unpacked(path, row.links) for path in paths if (row := rows[path]))

    def rows(self, file: File) -> list[LinkRow]:
        """All of a file's rows, but for those that say nothing."""
        names = {*file.unit.used_names, WHOLE} - {MODULES, CONVERSIONS}
        rows = (self._row(file, name) for name in sorted(names))
        return [row for row in rows if row.links or row.lookups]

    def _holds(self, row: LinkRow) -> bool:
        """Whether linking the name again would give the same."""
        if row.state == self._files.state or not row.lookups:
            return True
        self._files.check()
        try:
            return self._sum(_lookups_of(row)) == row.answers
        except NoSuchSymbol:
            return False

    def _row(self, file: File, name: str) -> LinkRow:
        self._files.check()
        links, noted = self._memo.traced(partial(self._linker.link, file, name))
        # A row is for one version of its file, so what it looked up there cannot change.
        lookups = [lookup for lookup in noted if not _is_declared_in(file, lookup)]
        if EVERYTHING in noted:
            lookups = [EVERYTHING]
        answers = self._sum(lookups)
        state = _NO_STATE if self._lookups.rest_on_disk(lookups) else self._files.state
        packed_lookups = zlib.compress(marshal.dumps(lookups), 1) if lookups else b""
        return LinkRow(name, state, answers, _packed(links), packed_lookups)

    def _sum(self, lookups: Iterable[Lookup]) -> int:
        return sum(map(self._lookups.answer, lookups)) % _SUMS

    def _may_store(self, path: str, row: LinkRow) -> bool:
        """Nothing of a buffer or of an exposed secret is written to the cache, not even a name."""
        if not (unsaved := self._files.source.unsaved):
            return True
        lookups = _lookups_of(row) if row.lookups else []
        words = f"{lookups}{marshal.loads(row.links) if row.links else ''}"
        return path not in unsaved and EVERYTHING not in lookups and not any(repr(other) in words for other in unsaved)


def _is_declared_in(file: File, lookup: Lookup) -> bool:
    match lookup:
        case ("declared", path, _):
            return bool(path == file.path)
    return False


def _lookups_of(row: LinkRow) -> list[Lookup]:
    lookups: list[Lookup] = marshal.loads(zlib.decompress(row.lookups))
    return lookups


def _packed(links: Links) -> bytes:
    """Packs links as plain tuples. An edge loses its first field, which is its path, and a call keeps its shape."""
    if not any(links):
        return b""
    known = {key: [edge[1:] for edge in edges] for key, edges in links.known.items()}
    guesses = [
        (edge[1:], call and (len(call.arguments), call.keywords, call.spread), as_member)
        for edge, call, as_member in links.guesses
    ]
    renamed = {key: [*map(tuple, spellings)] for key, spellings in links.renamed.items()}
    return marshal.dumps((known, guesses, renamed))


def _unpacked(path: str, data: bytes) -> Links:
    if not data:
        return Links({}, [], {})
    known, guesses, renamed = marshal.loads(data)
    links = Links({}, [_unpacked_guess(path, *guess) for guess in guesses], {})
    for symbol, edges in known.items():
        links.known[symbol] = [Edge(path, *edge) for edge in edges]
    for symbol, spellings in renamed.items():
        links.renamed[symbol] = [Spelling(*spelling) for spelling in spellings]
    return links


def _unpacked_guess(path: str, edge: tuple[Any, ...], shape: tuple[Any, ...] | None, as_member: bool) -> Guess:
    return Guess(Edge(path, *edge), Call.of_shape(*shape) if shape else None, as_member)
