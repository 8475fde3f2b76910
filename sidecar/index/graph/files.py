"""The units of one snapshot's files, read when they are first needed."""

import re
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Protocol

from sidecar.index.catalog import family_of
from sidecar.index.facts.unit import EMPTY, FILE, WHOLE, Symbol, Unit, Use
from sidecar.index.graph.memo import Results
from sidecar.index.graph.values import Ref, SymbolId
from sidecar.index.layout import role_of
from sidecar.workspace.snapshot import Snapshot

_KEPT_BYTES = 4_000_000  # as stored; they take ten times that in memory


class NoSuchSymbol(Exception):
    """An id that was stored names a symbol that has since gone."""


class Source(Protocol):
    snapshot: Snapshot

    def unit(self, path: str) -> bytes | None: ...
    def prepare(self, paths: Iterable[str], check: Callable[[], None]) -> None: ...
    def with_symbol(self, role: str, name: str) -> list[str]: ...


class File:
    """One that is missing, or that could not be parsed, is empty and not `readable`."""

    def __init__(self, path: str, packed: bytes | None) -> None:
        self.path = path
        self.family = family_of(path)
        self._tests = role_of(path) == "test"
        self.readable = packed is not None
        self.unit = Unit(packed or EMPTY)
        self.results: Results = {}
        self._surroundings: dict[int, tuple[int, str, bool]] = {}

    def surroundings(self, number: int) -> tuple[int, str, bool]:
        """The nearest symbol with a name, from this one outwards; its qualified name; and whether it is a test's."""
        if number not in self._surroundings:
            symbols = self.unit.symbols
            named = (at for at in self.unit.around(number) if symbols[at].name and symbols[at].kind != "namespace")
            within = next(named, FILE)
            self._surroundings[number] = within, self.unit.qualified_name(within), self.is_test(within)
        return self._surroundings[number]

    @cached_property
    def aliases(self) -> dict[str, list[Symbol]]:
        """The imports and exports that give another name to something, by the name that it had."""
        aliases: dict[str, list[Symbol]] = {}
        for symbol in self.unit.symbols:
            if symbol.kind == "import" and (name := self._former_name(symbol.type)) != symbol.name:
                aliases.setdefault(name, []).append(symbol)
        return aliases

    def _former_name(self, term: int) -> str:
        match self.unit.terms[term]:
            case ("symbol", int(number)):
                return self.unit.symbols[number].name
            case ("module", _):
                return WHOLE
        return self.unit.last_name(term)

    def is_test(self, number: int) -> bool:
        """Rust keeps tests in the files that they test."""
        around = (self.unit.symbols[at] for at in self.unit.around(number))
        return self._tests or any(map(_marks_tests, around))

    def place(self, number: int) -> tuple[str, ...]:
        """The names of a symbol and of those around it, which outlast an edit."""
        symbols = (self.unit.symbols[at] for at in self.unit.around(number))
        return tuple(symbol.name or symbol.kind for symbol in symbols if symbol.kind != "namespace")

    @cached_property
    def places(self) -> dict[tuple[str, ...], list[int]]:
        places: dict[tuple[str, ...], list[int]] = {}
        for number, symbol in enumerate(self.unit.symbols):
            if symbol.kind != "namespace":
                places.setdefault(self.place(number), []).append(number)
        return places

    def calls_in(self, number: int) -> list[tuple[str, Use]]:
        symbol = self.unit.symbols[number]
        if "unpacked" in symbol.marks:
            return []
        return [(name, use) for name, use in self._calls if symbol.start_line <= use.line <= symbol.end_line]

    @cached_property
    def _calls(self) -> list[tuple[str, Use]]:
        return [(name, use) for name, use in self.unit.all_uses() if use.kind == "call"]


class Files:
    """Use it within `reading`."""

    def __init__(self) -> None:
        self._readers: list[tuple[Source, Callable[[], None]]] = []
        self._kept: OrderedDict[str, File] = OrderedDict()
        self._bytes = 0
        self._holders: dict[tuple[str, str, str], list[str]] = {}

    @contextmanager
    def reading(self, source: Source, check: Callable[[], None]) -> Iterator[None]:
        """Any source that has the same files will do. `check` raises to end a walk."""
        self._readers.append((source, check))
        try:
            yield
        finally:
            self._readers.pop()

    @property
    def source(self) -> Source:
        return self._readers[-1][0]

    @property
    def snapshot(self) -> Snapshot:
        return self.source.snapshot

    def check(self) -> None:
        self._readers[-1][1]()

    def __getitem__(self, path: str) -> File:
        if file := self._kept.get(path):
            self._kept.move_to_end(path)
            return file
        self.check()
        file = self._kept[path] = File(path, self.source.unit(path))
        self._bytes += file.unit.size
        while self._bytes > _KEPT_BYTES and len(self._kept) > 1:
            self._bytes -= self._kept.popitem(last=False)[1].unit.size
        return file

    def symbol(self, ref: Ref) -> Symbol:
        return self[ref.path].unit.symbols[ref.number]

    def parent(self, ref: Ref) -> Ref:
        return Ref(ref.path, self.symbol(ref).parent)

    def id_of(self, ref: Ref) -> SymbolId:
        return ref.path, self[ref.path].unit.ids[ref.number] if ref.number != FILE else ""

    def ref_of(self, symbol: SymbolId) -> Ref:
        """Raises `NoSuchSymbol`."""
        path, name = symbol
        try:
            return Ref(path, self[path].unit.ids.index(name) if name else FILE)
        except ValueError:
            raise NoSuchSymbol(symbol) from None

    def each(self, paths: Iterable[str]) -> Iterable[File]:
        """Those that were never read are read on all cores first."""
        wanted = list(dict.fromkeys(paths))
        if len(missing := [path for path in wanted if path not in self._kept]) > 1:
            self.source.prepare(missing, self.check)
        return map(self.__getitem__, wanted)

    def defining(self, name: str, family: str) -> list[str]:
        """The files in whose outline the name is. Fields and variables may be missing from an outline."""
        return self._with("d", name, family)

    def mentioning(self, name: str, family: str) -> list[str]:
        return sorted({*self._with("u", name, family), *self._with("d", name, family)})

    def matching(self, name: str, family: str, before: str = "", after: str = "") -> list[str]:
        """The files that have a name between two patterns. It is far quicker to search them than to parse them."""
        pattern = re.compile(rf"{before}\b{re.escape(name)}\b{after}")
        return [
            path for path in self.mentioning(name, family) if pattern.search(self.snapshot.text_or_none(path) or "")
        ]

    def holding(self, name: str) -> list[str]:
        """The files of code, in any language, that define or use a name."""
        return sorted(filter(family_of, {*self.source.with_symbol("d", name), *self.source.with_symbol("u", name)}))

    def importing(self, word: str, family: str) -> list[str]:
        return self._with("i", word, family)

    def near(self, name: str, near: str, family: str) -> list[str]:
        """`near` is a name that the files mention, or after a slash a module that they import, if not this name."""
        return self.importing(near[1:], family) if near[:1] == "/" else self.mentioning(near or name, family)

    def _with(self, role: str, name: str, family: str) -> list[str]:
        if (paths := self._holders.get(key := (role, name, family))) is None:
            paths = [path for path in self.source.with_symbol(role, name) if family_of(path) == family]
            self._holders[key] = paths
        return paths


def _marks_tests(symbol: Symbol) -> bool:
    return "@test" in symbol.marks or (symbol.name, symbol.kind) == ("tests", "module")
