"""Questions that name a route, or ask for them all: "what handles POST /orders?"."""

import re
from collections.abc import Sequence
from contextlib import suppress

from sidecar.errors import UsageError
from sidecar.index import Address, Entry, Graph
from sidecar.lookup import asking, subjects
from sidecar.lookup.facts import Facts, code
from sidecar.lookup.flows import COMPUTED, flow_from, handled_by
from sidecar.lookup.subjects import Focus
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import counted

_ROUTE_WORDS = re.compile(
    r"\b(?:handle[srd]*|serve[sd]?|route|endpoint|view|controller|request|url)s?\b", re.IGNORECASE
)
_WANTS_FLOW = re.compile(r"\W*(?:how|what happens|walk|trace|explain|what does)\b", re.IGNORECASE)
_WANTS_ALL = re.compile(
    r"(?:list|show(?: me)?|what|which)(?: are| all| the| its| of)*(?: (?:http|api|rest|web|background|cli))*"
    r" (route|endpoint|url|command|job|entry point)s"
    r"(?: (?:are there|exist|(?:does|do|are|in|of) (?:it|we|this|the)(?: \w+){0,2}))?",
    re.IGNORECASE,
)
_KINDS = {"endpoint": "route", "url": "route", "entry point": ""}


def about_routes(question: str, focus: Focus, context: ToolContext, listed: int) -> Facts | None:
    """Who calls a route, or which tests cover it, is left to the graph's own questions."""
    wants_all = _WANTS_ALL.fullmatch(question.strip("?.! \n"))
    address = asking.address_within(question)
    if not (wants_all or address):
        return None
    with context.view.graph(context.stopped) as graph:
        if not address:
            return _all(graph, _KINDS.get(word := wants_all[1].lower(), word), listed) if wants_all else None
        try:
            routes = graph.routes_at(address)
        except UsageError as error:
            if not (address.method or _ROUTE_WORDS.search(question)):
                return None
            # The path may have other methods, and their handlers are the nearest thing to an answer.
            others = Facts()
            with suppress(UsageError):
                others = _handlers(graph, graph.routes_at(address._replace(method="")))
            return others._replace(text=f"{_plain(str(error))}\n\n{others.text}".rstrip())
        if any(route.handler for route in routes) and any(
            asking.address_within(phrase) for asked in asking.readings(question) for phrase in asked.subjects
        ):
            return None
        if nearer := _nearer_routes(graph, address, routes):
            own, others = _handlers(graph, nearer), _handlers(graph, routes)
            opening = f"{code(nearer[0].name)} has no {address.method} of its own."
            text = f"{opening}\n\n{own.text}\n\nA more general route fits too, if the framework tries it. {others.text}"
            return own._replace(text=text, references=own.references + others.references)
        if _WANTS_FLOW.match(question) and len({route.handler for route in routes}) == 1:
            return flow_from(graph, routes[0], listed)
        return _handlers(graph, routes)


def _nearer_routes(graph: Graph, address: Address, fitting: Sequence[Entry]) -> list[Entry]:
    """The routes of other methods that fit a path better than any that has the method which was asked for."""
    best = graph.routes_at(address._replace(method="")) if address.method else []
    return best if {route.name for route in best}.isdisjoint(route.name for route in fitting) else []


def _handlers(graph: Graph, routes: Sequence[Entry]) -> Facts:
    described = list(map(graph.describe_entry, routes))
    sentences = [*map(handled_by, described), *([COMPUTED] if any(route.computed for route in described) else [])]
    places = [*(route.place for route in described), *(route.declared for route in described)]
    subject = subjects.subject_of([route.handler for route in routes[:1] if route.handler], graph)
    return Facts("\n\n".join(sentences), tuple(dict.fromkeys(places)), bool(routes), subject)


def _all(graph: Graph, kind: str, listed: int) -> Facts | None:
    found = [entry for entry in graph.entry_points().entry_points if kind in ("", entry.kind)]
    if not found:
        return None
    rows = [
        f"- {code(entry.title)}: {code(entry.handler)} at `{entry.place.path}:{entry.place.start_line}`"
        for entry in found[:listed]
    ]
    cut = len(found) - listed
    rest = [f"{cut:,} more are not listed here. `sidecar routes` lists them all."] if cut > 0 else []
    heading = f"Found {counted(len(found), kind or 'entry point')}:"
    return Facts("\n\n".join([heading, "\n".join(rows), *rest]), tuple(entry.place for entry in found), complete=True)


def _plain(sentence: str) -> str:
    """Each path in it as code, since `<id>` and `*` mean something in Markdown."""
    return re.sub(r"(?<!\S)/\S*?(?=[.,]?(?:\s|$))", lambda path: code(path[0]), sentence)
