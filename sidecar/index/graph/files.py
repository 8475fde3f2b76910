"""The units of one snapshot's files, read when they are first needed."""

import re
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from sidecar.index.catalog import family_of
from sidecar.index.facts.interface import HEADER, NO_INTERFACE, Summary, name_key
from sidecar.index.facts.unit import EMPTY, FILE, WHOLE, Symbol, Unit, Use
from sidecar.index.graph.memo import Results
from sidecar.index.graph.values import Ref, SymbolId
from sidecar.index.layout import role_of
from sidecar.index.store.packed_facts import Role
from sidecar.index.store.source import Source
from sidecar.workspace.snapshot import Snapshot

_KEPT_BYTES = 4_000_000  # as stored; they take ten times that in memory


class NoSuchSymbol(Exception):
    """An id that was stored names a symbol that has since gone."""


class File:
    """One that is missing, or that could not be parsed, is empty and not `readable`. `problem` then says why, after the
    file's name.
    """

    def __init__(self, path: str, unit: Unit, problem: str) -> None:
        self.path = path
        self.family = family_of(path)
        self._tests = role_of(path) == "test"
        self.problem = problem
        self.readable = not problem
        self.unit = unit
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
    """Use it within `reading`. `disk_reads` counts the times that a rule looked past the snapshot, at the disk."""

    def __init__(self, kept_bytes: int = _KEPT_BYTES) -> None:
        self.disk_reads = 0
        self._kept_bytes = kept_bytes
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
        if summary := self._summary(path):
            file = File(path, self.source.unit(path), summary.problem)
        else:
            file = File(path, Unit(EMPTY), "is not indexed as code")
        self._kept[path] = file
        self._bytes += file.unit.size
        while self._bytes > self._kept_bytes and len(self._kept) > 1:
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
        self._prepare(wanted)
        return map(self.__getitem__, wanted)

    def problem(self, path: str) -> str:
        """Why a file of code that is indexed could not be read, if so. It follows the file's name in a sentence."""
        summary = self._summary(path)
        return summary.problem if summary else ""

    def has_syntax_errors(self, path: str) -> bool:
        summary = self._summary(path)
        return bool(summary and summary.syntax_errors)

    def looks_generated(self, path: str) -> bool:
        summary = self._summary(path)
        return bool(summary and summary.looks_generated)

    def may_quote(self, path: str, name: str) -> bool:
        """Whether a name may stand between quotation marks in a file. This does not read the file."""
        summary = self._summaries.get(path)
        return not summary or summary.may_quote(name)

    def not_quoting(self, names: Sequence[str]) -> set[str]:
        """Files that were read without a fault, and in which none of the names stands between quotation marks."""
        sound = ((path, summary) for path, summary in self._summaries.items() if summary and not summary.problem)
        return {path for path, summary in sound if not (summary.syntax_errors or any(map(summary.may_quote, names)))}

    @cached_property
    def state(self) -> int:
        """A stamp of all that one file's links can depend on in others."""
        return self.source.state(self._summaries)

    def stamp(self, path: str, name: str) -> int:
        """Of a file's symbols of one name, or of their absence."""
        stamps = self.source.interface(path) if self._summary(path) else NO_INTERFACE
        return stamps.get(name) or stamps[HEADER]

    def declaring(self, name: str, paths: Sequence[str]) -> list[str]:
        """Those that define or extend something of that name, in any letter case."""
        self._prepare(paths)
        key, summaries = name_key(name), self._summaries
        return [path for path in paths if (summary := summaries.get(path)) and key in summary.names]

    def defining(self, name: str, family: str) -> list[str]:
        """The files in whose outline the name is. Fields and variables may be missing from an outline."""
        return self._with("d", name, family)

    def mentioning(self, name: str, family: str) -> list[str]:
        return sorted({*self._with("u", name, family), *self._with("d", name, family)})

    def matching(self, name: str, family: str, before: str = "", after: str = "") -> list[str]:
        """The files that may declare or extend a name between two patterns. A search is far quicker than a parse."""
        pattern = re.compile(rf"{before}\b{re.escape(name)}\b{after}")
        key, summaries = name_key(name), self._summaries
        paths = self.mentioning(name, family)
        paths = [path for path in paths if not (summary := summaries.get(path)) or key in summary.names]
        return [path for path in paths if pattern.search(self.source.text(path) or "")]

    def holding(self, name: str) -> list[str]:
        """The files of code, in any language, that define or use a name."""
        return sorted(filter(family_of, {*self.source.with_symbol("d", name), *self.source.with_symbol("u", name)}))

    def importing(self, word: str, family: str) -> list[str]:
        return self._with("i", word, family)

    def near(self, name: str, near: str, family: str) -> list[str]:
        """`near` is a name that the files mention, or after a slash a module that they import, if not this name."""
        return self.importing(near[1:], family) if near[:1] == "/" else self.mentioning(near or name, family)

    @cached_property
    def _summaries(self) -> dict[str, Summary | None]:
        return self.source.summaries()

    def _summary(self, path: str) -> Summary | None:
        """None for what is not code."""
        if summary := self._summaries.get(path):
            return summary
        self._prepare([path])
        return self._summaries.get(path)

    def _prepare(self, paths: Sequence[str]) -> None:
        summaries = self._summaries
        if any(path in summaries and not summaries[path] for path in paths):
            self.source.parse([path for path in paths if path in summaries])
            summaries |= self.source.summaries()

    def _with(self, role: Role, name: str, family: str) -> list[str]:
        if (paths := self._holders.get(key := (role, name, family))) is None:
            paths = [path for path in self.source.with_symbol(role, name) if family_of(path) == family]
            self._holders[key] = paths
        return paths


def _marks_tests(symbol: Symbol) -> bool:
    return "@test" in symbol.marks or (symbol.name, symbol.kind) == ("tests", "module")
