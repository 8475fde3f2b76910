"""A test reaches a web application's handler through its address, so the tests of a route are those that spell it."""

import re
from dataclasses import dataclass

from sidecar.index import role_of
from sidecar.review.running.regressions.code import CodeReader, CodeSymbol, Line

# An address in `path(...)` has no leading slash. Elsewhere the slash tells a route from `settings.get("key")`.
_REGISTRATION = re.compile(
    r"""(?:\b(?:re_)?path\(\s*r?["']|"""
    r"""(?:\.(?i:route|add_url_rule|api_route|get|post|put|patch|delete|handle|handlefunc)|Mapping)\(\s*["'`](?=/))"""
    r"""(?P<address>[^"'`]*)["'`]"""
)
_ROUTE_NAME = re.compile(r"""\b(?:name|endpoint)\s*=\s*["']([^"']+)["']""")
_LITERAL_STEP = re.compile(r"[\w.-]+")
_FOLLOWS_REDIRECTS = r"\bfollow(?:_redirects)? ?= ?True|\.redirects\("
_MAX_CALL_LINES = 6


@dataclass(frozen=True)
class Route:
    """An address, of which `step` is the last fixed part. Code may also ask for it by one of its `names`."""

    step: str
    names: tuple[str, ...]


def route_at(code: CodeReader, line: Line, handler: CodeSymbol) -> Route | None:
    """The route that a use of a handler registers, as in `path("orders/", views.orders)`."""
    lines = code.lines(line.path)
    for first in range(line.number, max(0, line.number - _MAX_CALL_LINES), -1):
        before = "\n".join(lines[first - 1 : line.number]).rpartition(handler.name)[0]
        if (found := _REGISTRATION.search(before)) and before.count("(") > before.count(")"):
            last = line.number if first == line.number else line.number + _MAX_CALL_LINES
            call = "\n".join(lines[first - 1 : last])
            return _route(found["address"], call, handler)
    return None


def routes_of(code: CodeReader, handler: CodeSymbol) -> list[Route | None]:
    """The routes that a function's decorators give it. None stands for one with no fixed part."""
    decorators = "\n".join(code.lines(handler.path)[handler.lines.start - 1 : handler.line - 1])
    return [_route(found["address"], decorators, handler) for found in _REGISTRATION.finditer(decorators)]


def visits(code: CodeReader, route: Route) -> list[Line]:
    """The lines of tests that spell a route.

    If code redirects to it, those that follow redirects count too. If no test spells it, that code stands for them.
    """
    names = "|".join(map(re.escape, route.names))
    pattern = rf"""/{re.escape(route.step)}\b|["'`]{re.escape(route.step)}/|["'.:](?:{names})["']"""
    in_tests = code.matching(pattern, _is_test)
    redirects = code.matching(rf"(?i:redirect).*(?:{pattern})", lambda path: not role_of(path))
    if not in_tests:
        return redirects
    return in_tests + (code.matching(_FOLLOWS_REDIRECTS, _is_test) if redirects else [])


def _is_test(path: str) -> bool:
    return role_of(path) == "test"


def _route(address: str, registration: str, handler: CodeSymbol) -> Route | None:
    steps = [step for step in address.strip("^$").split("/") if _LITERAL_STEP.fullmatch(step)]
    return Route(steps[-1], (handler.name, *_ROUTE_NAME.findall(registration)[:1])) if steps else None
