"""The search hits for a query that names a route. No other search uses the graph."""

from collections.abc import Callable

from sidecar.index.facts import Definition
from sidecar.index.graph.facade import Graph
from sidecar.index.graph.routes.addresses import address_in, answering, at_path
from sidecar.index.graph.routes.values import Entry
from sidecar.index.search.symbols import Hit

Enclosing = Callable[[str, int], Definition | None]


def handler_hits(graph: Graph, spelling: str, enclosing: Enclosing) -> list[Hit]:
    """Finds the handlers of the routes that fit a path best. If none takes the method, the others stand in."""
    address = address_in(spelling)
    fitting = at_path((entry for entry in graph.entries() if entry.kind == "route"), address.path) if address else []
    if not (address and fitting):
        return []
    answers = answering((route for group in fitting for route in group), address)
    # Where a library takes every path, the project's own route of this path is nearer to what is wanted.
    routes = [route for route in answers if route.handler or route in fitting[0]] or fitting[0]
    return [_hit(graph, route, enclosing) for route in routes]


def _hit(graph: Graph, route: Entry, enclosing: Enclosing) -> Hit:
    """A handler that is no definition is shown under its route's name, and a library's by the route's declaration."""
    path, first, last = route.file, route.lines[0], route.lines[-1]
    if route.handler:
        symbol = graph.symbol(route.handler)
        path, first, last = route.handler.path, symbol.start_line, symbol.end_line
        definition = enclosing(path, symbol.line)
        if definition and definition.name == symbol.name:
            return Hit(path, definition)
    title = f"{route.method} {route.name}"
    return Hit(path, Definition(title, title, "route", first, last, signature="", doc=""))
