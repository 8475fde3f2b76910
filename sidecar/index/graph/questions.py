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
from sidecar.index.graph.routes.requests import REQUEST, Requests
from sidecar.index.graph.values import Found, Ref

IMPACT_DEPTH = 4
IMPACT_SYMBOLS = 200

_CHAIN_DEPTH = 8
_CHAIN_SYMBOLS = 600


class Link(NamedTuple):
    """An edge, and the symbol that it leads to. `through` is an override of it, or what it overrides."""

    edge: Edge
    target: Ref
    through: Ref | None = None
    depth: int = 1


class Questions:
    def __init__(
        self, resolver: Resolver, edges: Edges, naming: Naming, hierarchy: Hierarchy, requests: Requests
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
        kinds = ("read", "write", "call") if self._files.symbol(target).kind == "property" else ("call",)
        return [link for link in self.reaching(target) if link.edge.kind in kinds] + self.requests(target)

    def callees(self, source: Ref) -> list[Link]:
        """In the order of their lines. A call with an unknown receiver leads to each member that has its name."""
        file, links = self._files[source.path], list[Link]()
        for name, use in file.calls_in(source.number):
            outcome = self._resolver.resolve(file, use)
            if isinstance(outcome, Found):
                refs = self._naming.targets(outcome)
                built = [ref for ref in refs if self._files.symbol(ref).kind == "constructor"]
                links += [Link(edge_at(file, use, outcome.sure), ref) for ref in built or refs]
            elif is_unknown(file, use, outcome):
                guesses = (
                    self._naming.namesakes(name, file.family) if is_resolved(file.path) else self._naming.named(name)
                )
                links += [Link(edge_at(file, use, False), ref) for ref in self._naming.distinct(guesses)]
        return sorted(links, key=lambda link: link.edge[:3])

    def implementations(self, target: Ref) -> list[Link]:
        found = (
            self._hierarchy.subtypes(target)
            if self._files.symbol(target).kind in TYPES
            else self._hierarchy.overriders(target)
        )
        return [Link(self.place(ref, "implements"), target) for ref in found]

    def impact(self, targets: Sequence[Ref]) -> tuple[list[Link], int]:
        """The uses, their uses and so on, and how many symbols were left unfollowed. A guess is not followed."""
        links: list[Link] = []
        seen, queue = set(targets), deque((target, 1) for target in targets)
        for _ in range(IMPACT_SYMBOLS + len(targets)):
            if not queue or queue[0][1] > IMPACT_DEPTH:
                break
            target, depth = queue.popleft()
            found = [
                link for link in self.reaching(target) if link.edge.kind != "import" and (link.edge.sure or depth == 1)
            ]
            found += self.implementations(target) if depth == 1 else []
            # A page or a redirect that leads to a route does not run its handler, so only a test is followed further.
            found += [link for link in self.requests(target) if link.edge.in_test or depth == 1]
            for link in found:
                user = Ref(link.edge.path, link.edge.within)
                if user in seen and depth > 1 and user.number != FILE:
                    continue
                links.append(link._replace(depth=depth))
                runs_it = link.edge.sure and (link.edge.in_test or link.edge.kind != REQUEST)
                if runs_it and user not in seen and user.number != FILE:
                    seen.add(user)
                    queue += [] if self.is_test_case(user) else [(user, depth + 1)]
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
        marked = {"@test", "@Test", "@ParameterizedTest", "@Fact", "@Theory", "@TestMethod"} & {*symbol.marks}
        return self.is_test(ref) and bool(marked or symbol.name.lower().startswith("test"))

    def reaching(self, target: Ref) -> list[Link]:
        """With the resolved uses of what it overrides or, if it is abstract, of what implements it."""
        related = self._hierarchy.overridden(target)
        if "abstract" in self._files.symbol(target).marks:
            related += self._hierarchy.overriders(target)
        links = [Link(edge, target, other) for other in related for edge in self._edges.references(other) if edge.sure]
        return self._by_name(target) + links

    def _by_name(self, target: Ref) -> list[Link]:
        """A handler that is written in place has no name."""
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
