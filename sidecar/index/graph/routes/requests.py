"""The lines that ask for a route: a test or a client that spells its path, or code that asks for the path by name."""

import re
from collections.abc import Iterator
from functools import cache

from sidecar.index.catalog import family_of
from sidecar.index.facts.unit import FILE
from sidecar.index.graph.links import Edge
from sidecar.index.graph.routes.addresses import SOMETHING, Address, answering, filled, fixed_parts
from sidecar.index.graph.routes.framework import ALIAS
from sidecar.index.graph.routes.table import EntryTable, framework_named
from sidecar.index.graph.routes.values import METHODS, Entry, is_computed
from sidecar.index.graph.values import Ref
from sidecar.index.layout import role_of
from sidecar.index.search.grep import Match

REQUEST = "request"  # the kind of such a use

_LINES_AROUND = 3
# Every question on the graph imports this module, so its patterns are compiled only when they are used.
_TEMPLATES = (".html", ".htm", ".jinja", ".jinja2", ".j2", ".erb", ".haml", ".slim", ".hbs", ".ejs", ".tmpl", ".cshtml")
_VERBS = "|".join(METHODS)
_STRING = r"""(?P<quote>["'`])(?P<text>(?:\$?\{[^{}]*\}|(?!(?P=quote)).)*+)(?P=quote)"""
# A value that is added to the end of a string, or between two, as in `"/orders/" + key + "/pay"`.
_ADDED_VALUE = r"""(?P<quote>["'`]) *(?:\+|\. ) *[\w$][\w$.()\[\]>-]*(?P<reopened> *(?:\+|\. ) *(?P=quote))?"""
# The method stands before a path in the name of a function, as in `client.post(`, or as an earlier argument.
_VERB_BEFORE = (
    rf"""(?i:(?<![a-z])(?P<function>{_VERBS})(?:_?(?:As|From)?Json)?(?:Async|ForObject|ForEntity)?)"""
    r"(?:<[^()]*>)?[( ]\s*(?:\w+\(\s*)?(?:[\w.]+ *\+ *)?[f$]?$"
    rf"""|(?:["']|Method\.?)(?P<argument>(?i:{_VERBS}))["']?,\s*(?:[\w.]+\(\s*)?(?:[\w.]+ *\+ *)?[f$]?$"""
)
_VERB_AFTER = rf"""(?i)method\W{{1,4}}(?P<option>{_VERBS})\b"""
_FOLLOWED_AS_LINK = r"(?i)(?:redirect\w*|href|visit|goto)\W{1,4}$"
_CLIENT = r"(?i)(?:fetch|axios|request|url|action)\W{1,4}$"
_DECLARING = r"(?i)(?:^\s*[@\[]|\b(?:app|router|Route)(?:\.|::)\w+\(\s*$)"
# Only so many characters before a path are searched for a word, or for a call that gives the method.
_WORD_CHARS = 40
_CALL_CHARS = 120
_MAX_STEPS_IN_BASE = 3


class RouteRequests:
    """`to` gives the requests for a handler's routes."""

    def __init__(self, table: EntryTable) -> None:
        self._table = table
        self._project = table.project
        self.to = cache(self._find)

    def _find(self, handler: Ref) -> list[Edge]:
        """The lines that ask for one of a handler's routes. Each is resolved if no other handler could answer it."""
        routes = self._table.routes_in_language_of(handler.path)
        own = [route for route in routes if handler in (route.handler, route.view)]
        if not own:
            return []
        declaring = {(route.file, line) for route in routes for line in route.lines}
        edges = []
        for match in self._project.grep("|".join(dict.fromkeys(map(_search_for, own))), _may_ask):
            if (match.path, match.line) not in declaring:
                for column, answers in self._asked_on(match, own, routes):
                    if not set(answers).isdisjoint(own):
                        is_sure = all(handler in (route.handler, route.view) for route in answers)
                        edges.append(self._edge(match, column, is_sure))
        return edges

    def _asked_on(self, match: Match, own: list[Entry], routes: list[Entry]) -> Iterator[tuple[int, list[Entry]]]:
        """For each place in a line that asks for a route, the routes that may answer."""
        lines = self._project.lines(match.path)
        above = "\n".join(lines[max(match.line - 1 - _LINES_AROUND, 0) : match.line - 1]) + "\n"
        below = "\n".join(lines[match.line : match.line + _LINES_AROUND])
        is_test = role_of(match.path) == "test"
        for alias, pattern in {route.alias: _by_alias(route) for route in own if route.alias}.items():
            if alias_use := re.search(pattern, match.text):
                method = _method(above + match.text[: alias_use.start()], "")
                named = [route for route in routes if route.alias == alias]
                yield alias_use.start(), [route for route in named if route.method == method] or named
        text = re.sub(_ADDED_VALUE, lambda added: SOMETHING + ("" if added["reopened"] else added["quote"]), match.text)
        for string in re.finditer(_STRING, text):
            before, path = above + text[: string.start()], _path_in(string["text"])
            method = _method(before, f"{text[string.end() :]}\n{below}")
            is_request = method or re.search(_CLIENT, before[-_WORD_CHARS:]) or (is_test and len(path) > 1)
            declares_a_route = not is_test and re.search(_DECLARING, text[: string.start()])
            if path and is_request and not declares_a_route:
                has_base = not string["text"].startswith(("/", "http")) or before.rstrip().endswith("+")
                yield string.start(), _answers(routes, Address(method, path), has_base)

    def _edge(self, match: Match, column: int, is_sure: bool) -> Edge:
        file = self._project.files[match.path]
        around = self._project.naming.around(match.path, [match.line])
        within, inside, in_test = file.surroundings(around[0].number if around else FILE)
        return Edge(match.path, match.line, column, 0, REQUEST, is_sure, within, inside, in_test)


def _answers(routes: list[Entry], address: Address, has_base: bool) -> list[Entry]:
    """The routes that may answer. A base that the code fills in may hold the first steps of a route's path."""
    found = [route for route in answering(routes, address) if _is_telling(route) or route.name == address.path]
    if found or not has_base or address.path == "/":
        return found
    for skipped in range(1, _MAX_STEPS_IN_BASE + 1):
        ends = {route._replace(name="/" + "/".join(route.name.split("/")[skipped + 1 :])): route for route in routes}
        if found := [ends[end] for end in answering(ends, address) if _is_telling(end)]:
            return found
    return []


def _is_telling(route: Entry) -> bool:
    """Whether a route is the project's own and spells some of its path, so that it does not fit just any string."""
    is_library = is_computed(route.name) and not route.handler
    return not is_library and any(part.strip("/") for part in fixed_parts(route.name))


def _path_in(text: str) -> str:
    """The path in a string. It is empty if that is no path of this application, such as another host's address."""
    path = filled(re.sub(r"^https?://(?:localhost|127\.0\.0\.1|testserver|[$#{%][^/:]*)(?::[^/]*)?", "", text))
    path = path if text.startswith(":") else path.lstrip(SOMETHING)
    return path if path.startswith("/") and " " not in path else ""


def _method(before: str, after: str) -> str:
    """The method of a request, from the text around its path. It is empty if that does not say."""
    if verb := re.search(_VERB_BEFORE, before[-_CALL_CHARS:]):
        return (verb["function"] or verb["argument"]).upper()
    is_plain_fetch = before.rstrip().endswith("fetch(") and after.lstrip().startswith(")")
    if is_plain_fetch or re.search(_FOLLOWED_AS_LINK, before[-_WORD_CHARS:]):
        return "GET"
    rest_of_call = re.split(r"\)\s*[;\n]|>", after)[0]
    verb = re.search(_VERB_AFTER, rest_of_call)
    return verb["option"].upper() if verb else ""


def _search_for(route: Entry) -> str:
    """A pattern for every line that may ask for it. A client's base may hold all but the last fixed step."""
    steps = [step for part in fixed_parts(route.name) for step in part.split("/") if step]
    by_path = rf"/[^\s/]*{re.escape(steps[-1])}" if steps else r"""["'`]/["'`?]"""
    return f"{by_path}|{_by_alias(route)}" if route.alias else by_path


def _by_alias(route: Entry) -> str:
    """A pattern for the code that asks for a route by its alias."""
    return framework_named(route.framework).asks_by_name.replace(ALIAS, re.escape(route.alias))


def _may_ask(path: str) -> bool:
    return bool(family_of(path) or path.endswith(_TEMPLATES)) and role_of(path) != "vendor"
