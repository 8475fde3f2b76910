"""The parts of one snapshot's graph, put together. Each uses only those that are made before it."""

from sidecar.index.graph.answers import GraphAnswers
from sidecar.index.graph.edges import Edges
from sidecar.index.graph.files import Files
from sidecar.index.graph.hierarchy import Hierarchy
from sidecar.index.graph.links import Linker
from sidecar.index.graph.naming import Naming
from sidecar.index.graph.questions import Questions
from sidecar.index.graph.resolver import Resolver
from sidecar.index.graph.routes.answers import Routes
from sidecar.index.graph.routes.project import ProjectFiles
from sidecar.index.graph.routes.reach import Users
from sidecar.index.graph.routes.requests import RouteRequests
from sidecar.index.graph.routes.table import EntryTable
from sidecar.index.graph.wiring.answers import Wiring
from sidecar.index.graph.wiring.reach import WiredReach
from sidecar.index.search.grep import Grep


class Parts:
    """Only code inside the index uses the parts. All other code has the `Graph`."""

    def __init__(self, files: Files, grep: Grep) -> None:
        self.files, self.grep = files, grep
        self.resolver = resolver = Resolver(files)
        self.rules, self.own = resolver.lookups.rules, resolver.lookups.own
        self.scopes, self.members, self.lineages = resolver.scopes, resolver.members, resolver.lineages
        self.overloads, self.inference = resolver.overloads, resolver.inference
        self.linker = Linker(resolver)
        self.edges = Edges(resolver, self.linker)
        self.naming = Naming(resolver, self.linker)
        self.hierarchy = Hierarchy(resolver, self.edges, self.naming)
        table = EntryTable(ProjectFiles(resolver, self.naming, grep))
        self.questions = Questions(resolver, self.edges, self.naming, self.hierarchy, RouteRequests(table))
        self.wiring = Wiring(resolver, self.naming, grep)
        wired = WiredReach(files, self.wiring)
        users = Users(
            of_symbol=lambda ref: [*(link.edge for link in self.questions.reaching(ref)), *wired.to_symbol(ref)],
            of_lines=wired.to_lines,
        )
        self.routes = Routes(table, users)
        self.answers = GraphAnswers(files, self.naming, self.questions, self.routes, self.wiring, grep)
