"""The questions about entry points: all of them, those at an address, and those from which some code can run."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from sidecar.errors import UsageError
from sidecar.index.graph.routes.addresses import Address, answering, at_path, filled, fixed_parts
from sidecar.index.graph.routes.reach import REACH_SYMBOLS, EntrySearch, Users
from sidecar.index.graph.routes.table import EntryTable
from sidecar.index.graph.routes.values import Entry, is_computed
from sidecar.index.graph.values import Ref
from sidecar.report import EntryPoint, EntryPoints, Reference
from sidecar.workspace.text import clip

_SIMILAR_SHOWN = 5
_LINE_CHARS = 400
_SPELLED_CHARS = 80


class _Likeness(NamedTuple):
    """How much a route is like an address that it does not fit. A greater one is more alike."""

    shared_steps: int
    has_the_method: bool
    shortness: int


class Routes:
    def __init__(self, table: EntryTable, users: Users) -> None:
        self.table = table
        self._project = table.project
        self._users = users

    @cached_property
    def all(self) -> EntryPoints:
        found = tuple(map(self.describe, self.table.entries))
        return EntryPoints(entry_points=found, notes=tuple(self.table.notes))

    def at(self, address: Address) -> list[Entry]:
        """The routes that answer an address. With none it raises `UsageError`, which says what there is instead."""
        routes = [entry for entry in self.table.entries if entry.kind == "route"]
        answers, closest = answering(routes, address), next(iter(at_path(routes, address.path)), [])
        # A route that takes any path, or a library's, is no answer while the project spells this path out.
        if answers and (answers[0] in closest or answers[0].handler):
            return answers
        if closest:
            methods = ", ".join(dict.fromkeys(route.method for route in closest))
            raise UsageError(f"{closest[0].name} has no {address.method} route. It takes {methods}.", "symbol")
        if not routes:
            raise UsageError("No routes were found in this project.", "symbol")
        alike = ", ".join(dict.fromkeys(f"{route.method} {route.name}" for route in self._similar(routes, address)))
        advice = f"These are like it: {alike}." if alike else "`sidecar routes` lists them."
        raise UsageError(f"No route that was found fits {address.path}. {advice}", "symbol")

    def handlers(self, address: Address) -> list[Ref]:
        """The handlers of the routes that answer an address. It raises `UsageError` if the project has none."""
        routes = self.at(address)
        if handlers := [route.handler for route in routes if route.handler]:
            return list(dict.fromkeys(handlers))
        route = self.describe(routes[0])
        raise UsageError(
            f"{route.name} is declared at {route.declared.path}:{route.declared.start_line}. Its handler,"
            f" {route.handler}, was not found in the project's code.",
            "symbol",
        )

    def reaching(self, lines: Mapping[str, Iterable[int]]) -> EntryPoints:
        """The entry points that can run these lines of each file, nearest first."""
        search = EntrySearch(self.table, self._users)
        entries = search.run(lines)
        cut = f"More entry points may reach it: the search for them ends after {REACH_SYMBOLS} symbols."
        return EntryPoints(entry_points=tuple(map(self.describe, entries)), notes=(cut,) if search.is_cut else ())

    def describe(self, entry: Entry) -> EntryPoint:
        """The entry point as a report shows it, with the lines of its declaration and its handler."""
        is_route = entry.kind == "route"
        name, definition = clip(" ".join(entry.spelled.split()), _SPELLED_CHARS), None
        if entry.handler:
            symbol = self._project.symbol(entry.handler)
            name = self._project.naming.label(entry.handler) if symbol.name else "(inline)"
            definition = self._line(entry.handler.path, symbol.line, f"{symbol.kind} {name}")
        title = " ".join([*entry.method.split(), entry.name]) if is_route else entry.name
        return EntryPoint(
            kind=entry.kind,
            name=title,
            method=entry.method if is_route else None,
            path=entry.name if is_route else None,
            handler=name,
            definition=definition,
            declared=self._line(entry.file, entry.lines.start, f"declares {title}"),
            framework=entry.framework,
            computed=is_computed(entry.name),
        )

    def _line(self, path: str, line: int, note: str) -> Reference:
        excerpt = clip("".join(self._project.lines(path)[line - 1 : line]), _LINE_CHARS)
        return Reference(path=path, start_line=line, end_line=line, note=note, excerpt=excerpt)

    def _similar(self, routes: list[Entry], address: Address) -> list[Entry]:
        """The few routes that share most steps with a path."""
        steps = set(filter(None, filled(address.path).split("/")))

        def likeness(route: Entry) -> _Likeness:
            shared = steps.intersection("/".join(fixed_parts(route.name)).split("/"))
            return _Likeness(len(shared), route.method == address.method, -len(route.name))

        nearest = sorted(routes, key=likeness, reverse=True)[:_SIMILAR_SHOWN]
        return [route for route in nearest if likeness(route).shared_steps]
