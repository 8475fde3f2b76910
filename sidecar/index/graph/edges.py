"""The uses of a symbol: the links of its name, and of each other name that it is given, in every file."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from sidecar.index.facts.unit import CONSTRUCTOR, FUNCTIONS, Symbol
from sidecar.index.graph.calls import Call, accepts, parameters_of
from sidecar.index.graph.files import File
from sidecar.index.graph.links import Edge, Linker, Links, Spelling
from sidecar.index.graph.resolver import Resolver
from sidecar.index.graph.stored import StoredLinks
from sidecar.index.graph.values import Ref

_KEPT_EDGES = 50_000


class Edges:
    def __init__(self, resolver: Resolver, linker: Linker) -> None:
        self._resolver = resolver
        self._linker = linker
        self._files = resolver.files
        self._stored = StoredLinks(resolver, linker)
        self._kept: dict[tuple[str, Spelling], Links] = {}
        self._kept_edges = 0

    def references(self, target: Ref) -> list[Edge]:
        file, symbol, key = self._files[target.path], self._files.symbol(target), self._files.id_of(target)
        spellings = self.spellings(target)
        edges = [edge for spelling in spellings for edge in self._links(file, spelling).known.get(key, ())]
        edges += self._guesses(target)
        definition = target.path, symbol.line, symbol.column
        return [edge for edge in edges if (edge.path, edge.line, edge.column) != definition or edge.kind == "write"]

    def spellings(self, target: Ref) -> Iterator[Spelling]:
        """The names that a symbol goes by."""
        file, symbol, key = self._files[target.path], self._files.symbol(target), self._files.id_of(target)
        spellings = [Spelling(symbol.name)]
        if symbol.kind == "constructor" and (owner := self._resolver.lineages.owner(target)):
            class_name = self._files.symbol(owner).name
            spellings = [*dict.fromkeys([Spelling(class_name), Spelling(CONSTRUCTOR, class_name), *spellings])]
        spellings += map(Spelling, self._resolver.lookups.rules(file).other_spellings(file.path, symbol))
        spellings += self._linker.renamings(file, symbol.name).get(key, ())
        for spelling in spellings:
            yield spelling
            spellings += sorted({*self._links(file, spelling).renamed.get(key, ())} - {*spellings})

    def _guesses(self, target: Ref) -> list[Edge]:
        """The uses that were not resolved, and may mean the symbol."""
        file, symbol = self._files[target.path], self._files.symbol(target)
        holder = file.unit.symbols[symbol.parent].kind
        if holder in FUNCTIONS:
            return []
        is_member = holder == "extension" or "extends" in symbol.marks or bool(self._resolver.lineages.owner(target))
        has_known_parameters = symbol.kind in FUNCTIONS and "opaque" not in symbol.marks
        is_checked = has_known_parameters and self._resolver.lookups.rules(file).checks_calls(file.path)
        may_take = cache(partial(_may_take, symbol))
        edges = [
            edge
            for edge, call, as_member in self._links(file, Spelling(symbol.name)).guesses
            if (is_member or not as_member) and not (is_checked and call and not may_take(call))
        ]
        rules = self._resolver.lookups.rules(file)
        for name in rules.other_spellings(file.path, symbol):
            for edge, _, _ in self._links(file, Spelling(name)).guesses:
                want = {"read": "field"}.get(edge.kind, edge.kind)
                edges += [edge] * ((symbol.name, symbol.kind) in rules.accessors(edge.path, name, want))
        return edges

    def _links(self, home: File, spelling: Spelling) -> Links:
        """Those of all files in the family of `home` together. The latest are kept."""
        if (links := self._kept.pop((home.family, spelling), None)) is None:
            links = self._gather(home, spelling)
            self._kept_edges += _size(links)
        self._kept[home.family, spelling] = links
        while self._kept_edges > _KEPT_EDGES and len(self._kept) > 1:
            self._kept_edges -= _size(self._kept.pop(next(iter(self._kept))))
        return links

    def _gather(self, home: File, spelling: Spelling) -> Links:
        gathered = Links(defaultdict(list), [], defaultdict(list))
        quoting = self._resolver.lookups.rules(home).quoting(spelling.name)
        for links in self._stored.of(spelling.name, sorted({*self._files.near(*spelling, home.family), *quoting})):
            gathered.guesses.extend(links.guesses)
            for key, edges in links.known.items():
                gathered.known[key] += edges
            for key, spellings in links.renamed.items():
                gathered.renamed[key] += spellings
        return gathered


def _size(links: Links) -> int:
    return 1 + len(links.guesses) + sum(map(len, links.known.values()))


def _may_take(symbol: Symbol, call: Call) -> bool:
    return symbol.parameters is None or any(accepts(parameters_of(symbol, side), call) for side in (False, True))
