"""The uses of a symbol: the links of its name, and of each other name that it is given, in every file."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from cachetools import LRUCache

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
        self._kept: LRUCache[tuple[str, Spelling], Links] = LRUCache(_KEPT_EDGES, _size)

    def references(self, target: Ref) -> list[Edge]:
        """The resolved uses of a symbol, and then the guesses. Its definition is a use only if it assigns."""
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
        rules = self._resolver.lookups.rules(file)
        is_checked = has_known_parameters and rules.checks_calls(file.path)
        may_take = cache(partial(_may_take, symbol))
        edges = []
        for edge, call, as_member in self._links(file, Spelling(symbol.name)).guesses:
            is_misfit = is_checked and call and not may_take(call)
            if (is_member or not as_member) and not is_misfit:
                edges.append(edge)
        for name in rules.other_spellings(file.path, symbol):
            for edge, _, _ in self._links(file, Spelling(name)).guesses:
                want = "field" if edge.kind == "read" else edge.kind
                if (symbol.name, symbol.kind) in rules.accessors(edge.path, name, want):
                    edges.append(edge)
        return edges

    def _links(self, home: File, spelling: Spelling) -> Links:
        """The links of a spelling in all the files of the family of `home`. The latest are kept."""
        if (links := self._kept.get((home.family, spelling))) is None:
            links = self._kept[home.family, spelling] = self._gather(home, spelling)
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
    """Even the links of a very common name must be kept, and leave room for its other spellings."""
    return min(1 + len(links.guesses) + sum(map(len, links.known.values())), _KEPT_EDGES // 2)


def _may_take(symbol: Symbol, call: Call) -> bool:
    """Whether a function takes a call, be it made through an instance or through the class."""
    if symbol.parameters is None:
        return True
    return any(accepts(parameters_of(symbol, on_class), call) for on_class in (False, True))
