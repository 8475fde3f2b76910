"""The questions that the graph answers."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sidecar.index.catalog import is_resolved
from sidecar.index.facts.unit import FILE, FUNCTIONS, TYPES
from sidecar.index.graph.edges import Edges
from sidecar.index.graph.hierarchy import Hierarchy
from sidecar.index.graph.links import Edge, edge_at, is_unknown
from sidecar.index.graph.naming import Naming
from sidecar.index.graph.resolver import Resolver
from sidecar.index.graph.routes.requests import REQUEST, RouteRequests
from sidecar.index.graph.values import Found, Ref

IMPACT_DEPTH = 4
IMPACT_SYMBOLS = 200

# A chain of calls is sought this deep and through this many symbols, so that a large project still answers at once.
_CHAIN_DEPTH = 8
_CHAIN_SYMBOLS = 600
_TEST_MARKS = frozenset({"@test", "@Test", "@ParameterizedTest", "@Fact", "@Theory", "@TestMethod"})


class Link(NamedTuple):
    """An edge, and the symbol that it leads to. `through` is an override of it, or what it overrides."""

    edge: Edge
    target: Ref
    through: Ref | None = None
    depth: int = 1


class Questions:
    def __init__(
        self, resolver: Resolver, edges: Edges, naming: Naming, hierarchy: Hierarchy, requests: RouteRequests
    ) -> None:
        self._requests = requests
        self._resolver = resolver
        self._edges = edges
        self._naming = naming
        self._hierarchy = hierarchy
        self._files = resolver.files

    def uses(self, target: Ref) -> list[Link]:
        return self._by_name(target) + self.requests(target)

    def requests(self, handler: Ref) -> list[Link]:
        """The lines that ask for one of its routes."""
        return [Link(edge, handler) for edge in self._requests.to(handler)]

    def callers(self, target: Ref) -> list[Link]:
        """The calls of a function. Reading or writing a property calls it too."""
        kinds = ("read", "write", "call") if self._files.symbol(target).kind == "property" else ("call",)
        return [link for link in self.reaching(target) if link.edge.kind in kinds] + self.requests(target)

    def callees(self, source: Ref) -> list[Link]:
        """The calls in a symbol, in order. A call with an unknown receiver leads to each member that has its name."""
        file, links = self._files[source.path], list[Link]()
        for name, use in file.calls_in(source.number):
            outcome = self._resolver.resolve(file, use)
            if isinstance(outcome, Found):
                refs = self._naming.targets(outcome)
                constructors = [ref for ref in refs if self._files.symbol(ref).kind == "constructor"]
                links += [Link(edge_at(file, use, outcome.sure), ref) for ref in constructors or refs]
            elif is_unknown(file, use, outcome):
                guesses = (
                    self._naming.namesakes(name, file.family) if is_resolved(file.path) else self._naming.named(name)
                )
                links += [Link(edge_at(file, use, False), ref) for ref in self._naming.distinct(guesses)]
        return sorted(links, key=lambda link: (link.edge.line, link.edge.column))

    def implementations(self, target: Ref) -> list[Link]:
        """The subtypes of a type, or the overriders of a member."""
        is_type = self._files.symbol(target).kind in TYPES
        found = self._hierarchy.subtypes(target) if is_type else self._hierarchy.overriders(target)
        return [Link(self.place(ref, "implements"), target) for ref in found]

    def impact(self, targets: Sequence[Ref]) -> tuple[list[Link], int]:
        """The uses, their uses and so on, and how many symbols were left unfollowed. A guess is not followed."""
        links: list[Link] = []
        seen, queue = set(targets), deque((target, 1) for target in targets)
        for _ in range(IMPACT_SYMBOLS + len(targets)):
            if not queue:
                break
            target, depth = queue.popleft()
            if depth > IMPACT_DEPTH:
                return links, 1 + len(queue)
            for link in self._affected(target, is_asked_about=depth == 1):
                user = Ref(link.edge.path, link.edge.within)
                if user in seen and depth > 1 and user.number != FILE:
                    continue
                links.append(link._replace(depth=depth))
                # A page or a redirect that leads to a route does not run its handler, but a test does.
                runs_it = link.edge.sure and (link.edge.in_test or link.edge.kind != REQUEST)
                if runs_it and user not in seen and user.number != FILE:
                    seen.add(user)
                    if not self.is_test_case(user):
                        queue.append((user, depth + 1))
        return links, len(queue)

    def chain(self, sources: Iterable[Ref], goals: Iterable[Ref]) -> list[Link]:
        """The shortest chain of calls from one of the sources to one of the goals."""
        wanted = set(goals)
        return next((chain for ref, chain in self.reached(sources) if chain and ref in wanted), [])

    def reached(self, sources: Iterable[Ref], most: int = _CHAIN_SYMBOLS) -> Iterator[tuple[Ref, list[Link]]]:
        """What resolved calls lead to, nearest first, each with its chain. They do not pass through tests."""
        chains: dict[Ref, list[Link]] = {source: [] for source in sources}
        queue = deque(chains)
        for _ in range(most):
            if not queue:
                return
            source = queue.popleft()
            for link in self._steps(source) if len(chains[source]) < _CHAIN_DEPTH else ():
                if link.target not in chains and not self.is_test(link.target):
                    chains[link.target] = [*chains[source], link]
                    queue.append(link.target)
                    yield link.target, chains[link.target]

    def place(self, ref: Ref, kind: str) -> Edge:
        """A definition, as if it were a use."""
        file, symbol = self._files[ref.path], self._files.symbol(ref)
        where = ref.path, symbol.line, symbol.column, len(symbol.name)
        return Edge(*where, kind, is_resolved(ref.path), *file.surroundings(ref.number))

    def is_test(self, ref: Ref) -> bool:
        return self._files[ref.path].is_test(ref.number)

    def is_test_case(self, ref: Ref) -> bool:
        symbol = self._files.symbol(ref)
        is_marked = not _TEST_MARKS.isdisjoint(symbol.marks)
        return self.is_test(ref) and (is_marked or symbol.name.lower().startswith("test"))

    def reaching(self, target: Ref) -> list[Link]:
        """A symbol's uses, with the resolved ones of what it overrides or, if it is abstract, of what implements it."""
        related = self._hierarchy.overridden(target)
        if "abstract" in self._files.symbol(target).marks:
            related += self._hierarchy.overriders(target)
        links = [Link(edge, target, other) for other in related for edge in self._edges.references(other) if edge.sure]
        return self._by_name(target) + links

    def _affected(self, target: Ref, *, is_asked_about: bool) -> list[Link]:
        """One step of an impact. Guesses, implementations and requests outside tests count only in the first."""
        uses = [link for link in self.reaching(target) if link.edge.kind != "import"]
        if is_asked_about:
            return uses + self.implementations(target) + self.requests(target)
        return [link for link in uses if link.edge.sure] + [link for link in self.requests(target) if link.edge.in_test]

    def _by_name(self, target: Ref) -> list[Link]:
        """The uses of a symbol's name. A handler that is written in place has none."""
        edges = self._edges.references(target) if self._files.symbol(target).name else []
        return [Link(edge, target) for edge in edges]

    def _steps(self, source: Ref) -> Iterator[Link]:
        """The calls that running a symbol makes itself. Making an object, or defining a function, runs no method."""
        if self._files.symbol(source).kind in TYPES:
            return
        for link in self.callees(source):
            if link.edge.sure and link.edge.within == source.number:
                yield link
                if self._files.symbol(link.target).kind in FUNCTIONS:
                    yield from (
                        Link(link.edge, lower, link.target) for lower in self._hierarchy.overriders(link.target)
                    )
