"""Questions that name a route, or ask for them all: "what handles POST /orders?"."""

import re
from collections.abc import Sequence

from sidecar.errors import UsageError
from sidecar.index import Address, Entry, Graph
from sidecar.lookup.answer import IndexAnswer, bullets, location, paragraphs
from sidecar.lookup.flows import COMPUTED, flow_from, handled_by
from sidecar.lookup.focus import Focus, subject_of
from sidecar.lookup.phrasing import address_within, loose_reading, readings
from sidecar.markdown import code
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import counted

_ROUTE_WORDS = re.compile(
    r"\b(?:handle[srd]*|serve[sd]?|route|endpoint|view|controller|request|url)s?\b", re.IGNORECASE
)
_WANTS_FLOW = re.compile(r"\W*(?:how|what happens|walk|trace|explain|what does)\b", re.IGNORECASE)
_WANTS_ALL = re.compile(
    r"(?:list|show(?: me)?|what|which)(?: are| all| the| its| of)*(?: (?:http|api|rest|web|background|cli))*"
    r" (?P<noun>route|endpoint|url|command|job|entry point)s"
    r"(?: (?:are there|exist|(?:does|do|are|in|of) (?:it|we|this|the)(?: \w+){0,2}))?",
    re.IGNORECASE,
)
# The kind of entry point that a noun asks for, where it is not the noun itself. An empty kind stands for all.
_KINDS = {"endpoint": "route", "url": "route", "entry point": ""}


def about_routes(question: str, focus: Focus, context: ToolContext, max_rows: int) -> IndexAnswer | None:
    if address := address_within(question):
        with context.view.graph(context.stopped) as graph:
            return _about_address(question, address, graph, max_rows)
    if wants_all := _WANTS_ALL.fullmatch(question.strip("?.! \n")):
        noun = wants_all["noun"].lower()
        with context.view.graph(context.stopped) as graph:
            return _all_of_kind(graph, _KINDS.get(noun, noun), max_rows)
    return None


def _about_address(question: str, address: Address, graph: Graph, max_rows: int) -> IndexAnswer | None:
    try:
        routes = graph.routes_at(address)
    except UsageError as error:
        means_a_route = address.method or _ROUTE_WORDS.search(question)
        return _no_such_route(address, error, graph) if means_a_route else None
    if any(route.handler for route in routes) and _asks_about_its_uses(question):
        return None
    if nearer := _nearer_routes(graph, address, routes):
        own, general = _handlers(graph, nearer), _handlers(graph, routes)
        text = paragraphs(
            f"{code(nearer[0].name)} has no {address.method} of its own.",
            own.text,
            f"A more general route fits too, if the framework tries it. {general.text}",
        )
        return own._replace(text=text, references=own.references + general.references)
    if _WANTS_FLOW.match(question) and len({route.handler for route in routes}) == 1:
        return flow_from(graph, routes[0], max_rows)
    return _handlers(graph, routes)


def _asks_about_its_uses(question: str) -> bool:
    """Whether it asks who calls a route, or which tests cover it. That is a question about the handler's symbol."""
    loose = loose_reading(question)
    subjects = [phrase for reading in readings(question) for phrase in reading.subjects]
    return any(map(address_within, subjects)) or bool(loose and loose.kind == "tests")


def _no_such_route(address: Address, error: UsageError, graph: Graph) -> IndexAnswer:
    """Gives the handlers of the path's other methods. If it has none, its route may only have been missed."""
    reason = _with_paths_as_code(str(error))
    try:
        others = _handlers(graph, graph.routes_at(address._replace(method="")))
    except UsageError:
        return IndexAnswer(f"It is not clear what handles {code(str(address))}. {reason}")
    return others._replace(text=paragraphs(reason, others.text))


def _nearer_routes(graph: Graph, address: Address, fitting: Sequence[Entry]) -> list[Entry]:
    """The routes of other methods that fit a path better than any that has the method which was asked for."""
    best = graph.routes_at(address._replace(method="")) if address.method else []
    return best if {route.name for route in best}.isdisjoint(route.name for route in fitting) else []


def _handlers(graph: Graph, routes: Sequence[Entry]) -> IndexAnswer:
    described = list(map(graph.describe_entry, routes))
    text = paragraphs(*map(handled_by, described), COMPUTED if any(route.computed for route in described) else "")
    places = [*(route.place for route in described), *(route.declared for route in described)]
    subject = subject_of([route.handler for route in routes[:1] if route.handler], graph)
    return IndexAnswer(text, tuple(dict.fromkeys(places)), is_complete=bool(routes), subject=subject)


def _all_of_kind(graph: Graph, kind: str, max_rows: int) -> IndexAnswer | None:
    entries = [entry for entry in graph.entry_points().entry_points if kind in ("", entry.kind)]
    if not entries:
        return None
    heading = f"Found {counted(len(entries), kind or 'entry point')}:"
    rows = (f"{code(entry.title)}: {code(entry.handler)} at {location(entry.place)}" for entry in entries[:max_rows])
    left_out = len(entries) - max_rows
    ending = f"{left_out:,} more are not listed here. `sidecar routes` lists them all." if left_out > 0 else ""
    references = tuple(entry.place for entry in entries)
    return IndexAnswer(paragraphs(heading, bullets(rows), ending), references, is_complete=True)


def _with_paths_as_code(sentence: str) -> str:
    """Marks each path in a sentence as code, since `<id>` and `*` mean something in Markdown."""
    return re.sub(r"(?<!\S)/\S*?(?=[.,]?(?:\s|$))", lambda path: code(path[0]), sentence)
