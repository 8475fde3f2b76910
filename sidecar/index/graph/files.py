"""The units of one snapshot's files, read when they are first needed."""

import re
from bisect import bisect
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from typing import NamedTuple

from sidecar.index.catalog import family_of
from sidecar.index.facts.interface import HEADER, NO_INTERFACE, Summary, name_key, paths_that_may_quote
from sidecar.index.facts.unit import EMPTY, FILE, WHOLE, Symbol, Unit, Use
from sidecar.index.graph.memo import Results
from sidecar.index.graph.values import Ref, SymbolId
from sidecar.index.layout import role_of
from sidecar.index.store.corpus import Among
from sidecar.index.store.graph_source import GraphSource
from sidecar.index.store.packed_facts import Role
from sidecar.workspace.snapshot import Snapshot

_KEPT_BYTES = 4_000_000  # This counts units as they are stored. They take ten times that in memory.


class NoSuchSymbol(Exception):
    """An id that was stored names a symbol that has since gone."""


class Enclosure(NamedTuple):
    """Where some code lies: the number of the named symbol around it, and that symbol's qualified name."""

    within: int
    inside: str
    in_test: bool


class _Reader(NamedTuple):
    """The question that has the graph. `check` raises once that is cancelled."""

    source: GraphSource
    check: Callable[[], None]


class File:
    """A file's unit, with what the resolver has worked out about it.

    A file that is missing, or that could not be parsed, is empty and not `readable`. `problem` then says why, in words
    that follow the file's name.
    """

    def __init__(self, path: str, unit: Unit, problem: str) -> None:
        self.path = path
        self.family = family_of(path)
        self._holds_tests = role_of(path) == "test"
        self.problem = problem
        self.readable = not problem
        self.unit = unit
        self.results: Results = {}
        self._surroundings: dict[int, Enclosure] = {}

    def surroundings(self, number: int) -> Enclosure:
        """The nearest symbol with a name, from this one outwards, or else the variable whose value holds it."""
        if number not in self._surroundings:
            symbols = self.unit.symbols
            named = (at for at in self.unit.around(number) if symbols[at].name and symbols[at].kind != "namespace")
            within = next(named, None) or self._variable_holding(number)
            self._surroundings[number] = Enclosure(within, self.unit.qualified_name(within), self.is_test(within))
        return self._surroundings[number]

    def _variable_holding(self, number: int) -> int:
        """The file's variable in whose value a symbol lies, as in `const login = wrap(() => ...)`, or else `FILE`."""
        symbol = self.unit.symbols[number]
        if not (count_before := bisect(self._variables, (symbol.line, symbol.column))):
            return FILE
        *_, nearest = self._variables[count_before - 1]
        return nearest if symbol.end_line <= self.unit.symbols[nearest].end_line else FILE

    @cached_property
    def _variables(self) -> list[tuple[int, int, int]]:
        """The line, column and number of each of the file's own variables that is given a whole value, in order."""
        return sorted(
            (symbol.line, symbol.column, number)
            for number, symbol in enumerate(self.unit.symbols)
            if symbol.kind == "variable" and symbol.parent == FILE and "unpacked" not in symbol.marks
        )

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
        """Whether a symbol lies in a file of tests, or in a test. Rust keeps tests in the files that they test."""
        around = (self.unit.symbols[at] for at in self.unit.around(number))
        return self._holds_tests or any(map(_marks_tests, around))

    def place(self, number: int) -> tuple[str, ...]:
        """The names of a symbol and of those around it, which outlast an edit."""
        symbols = (self.unit.symbols[at] for at in self.unit.around(number))
        return tuple(symbol.name or symbol.kind for symbol in symbols if symbol.kind != "namespace")

    @cached_property
    def places(self) -> dict[tuple[str, ...], list[int]]:
        """The numbers of the symbols that have each `place`."""
        places: dict[tuple[str, ...], list[int]] = {}
        for number, symbol in enumerate(self.unit.symbols):
            if symbol.kind != "namespace":
                places.setdefault(self.place(number), []).append(number)
        return places

    def calls_in(self, number: int) -> list[tuple[str, Use]]:
        """The calls on a symbol's lines, each with the name that is called."""
        symbol = self.unit.symbols[number]
        if "unpacked" in symbol.marks:
            return []
        return [(name, use) for name, use in self._calls if symbol.start_line <= use.line <= symbol.end_line]

    @cached_property
    def _calls(self) -> list[tuple[str, Use]]:
        return [(name, use) for name, use in self.unit.all_uses() if use.kind == "call"]


class Files:
    """Gives each `File` by its path, and finds files by the names in them. Use it within `reading`.

    `disk_reads` counts the times that a rule looked past the snapshot, at the disk.
    """

    def __init__(self, kept_bytes: int = _KEPT_BYTES) -> None:
        self.disk_reads = 0
        self._kept_bytes = kept_bytes
        self._readers: list[_Reader] = []
        # The resolver asks for a file millions of times, which a cache written in Python would make far slower.
        self._kept: OrderedDict[str, File] = OrderedDict()
        self._bytes = 0
        self._with = cache(self._find_with)

    @contextmanager
    def reading(self, source: GraphSource, check: Callable[[], None]) -> Iterator[None]:
        """Reads from a source, which may be any that has the same files. `check` raises to end a question."""
        self._readers.append(_Reader(source, check))
        try:
            yield
        finally:
            self._readers.pop()

    @property
    def source(self) -> GraphSource:
        return self._readers[-1].source

    @property
    def snapshot(self) -> Snapshot:
        return self.source.snapshot

    def check(self) -> None:
        """Raises if the question has been cancelled."""
        self._readers[-1].check()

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
            _, oldest = self._kept.popitem(last=False)
            self._bytes -= oldest.unit.size
        return file

    def symbol(self, ref: Ref) -> Symbol:
        return self[ref.path].unit.symbols[ref.number]

    def parent(self, ref: Ref) -> Ref:
        return Ref(ref.path, self.symbol(ref).parent)

    def id_of(self, ref: Ref) -> SymbolId:
        return ref.path, self[ref.path].unit.ids[ref.number] if ref.number != FILE else ""

    def ref_of(self, symbol: SymbolId) -> Ref:
        """The symbol that has an id in this snapshot. Raises `NoSuchSymbol`."""
        path, name = symbol
        try:
            return Ref(path, self[path].unit.ids.index(name) if name else FILE)
        except ValueError:
            raise NoSuchSymbol(symbol) from None

    def each(self, paths: Iterable[str]) -> Iterable[File]:
        """The files at these paths, each once. Those that were never parsed are parsed on all cores first."""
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
        sound = {
            path: summary
            for path, summary in self._summaries.items()
            if summary and not summary.problem and not summary.syntax_errors
        }
        for name in names:
            for path in paths_that_may_quote(name, sound):
                del sound[path]
        return set(sound)

    @cached_property
    def state(self) -> int:
        """A stamp of all that one file's links can depend on in others."""
        return self.source.state(self._summaries)

    def stamp(self, path: str, name: str) -> int:
        """The stamp of a file's symbols of one name, or of their absence."""
        stamps = self.source.interface(path) if self._summary(path) else NO_INTERFACE
        return stamps.get(name) or stamps[HEADER]

    def declaring(self, name: str, paths: Sequence[str]) -> list[str]:
        """Those of the files that define or extend something of that name, in any letter case."""
        self._prepare(paths)
        key, summaries = name_key(name), self._summaries
        return [path for path in paths if (summary := summaries.get(path)) and key in summary.names]

    def defining(self, name: str, family: str, pattern: str = "") -> list[str]:
        """The files in whose outline the name is. Fields and variables may be missing from an outline.

        Files whose text lacks the `pattern` may be left out, which spares parsing them.
        """
        return self._with("d", name, Among(family, pattern))

    def mentioning(self, name: str, family: str, pattern: str = "") -> list[str]:
        """The files that define or use a name. The `pattern` is as for `defining`."""
        among = Among(family, pattern)
        return sorted({*self._with("u", name, among), *self._with("d", name, among)})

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
        """The files that have a word in an import."""
        return self._with("i", word, Among(family))

    def near(self, name: str, near: str, family: str) -> list[str]:
        """The files in which to seek a name.

        They mention `near`, or the name itself if that is empty. After a slash, `near` is a module that they import.
        """
        return self.importing(near[1:], family) if near[:1] == "/" else self.mentioning(near or name, family)

    @cached_property
    def _summaries(self) -> dict[str, Summary | None]:
        return self.source.summaries()

    def _summary(self, path: str) -> Summary | None:
        """A file's summary, for which it is parsed if need be. What is not code has none."""
        if summary := self._summaries.get(path):
            return summary
        self._prepare([path])
        return self._summaries.get(path)

    def _prepare(self, paths: Sequence[str]) -> None:
        summaries = self._summaries
        if any(path in summaries and not summaries[path] for path in paths):
            self.source.parse([path for path in paths if path in summaries])
            summaries |= self.source.summaries()

    def _find_with(self, role: Role, name: str, among: Among) -> list[str]:
        return self.source.with_symbol(role, name, among)


def _marks_tests(symbol: Symbol) -> bool:
    return "@test" in symbol.marks or (symbol.name, symbol.kind) == ("tests", "module")
