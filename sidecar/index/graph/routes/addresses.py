"""Which routes answer a path. A route keeps its framework's own spelling of parameters, and all are understood here."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import re2

from sidecar.index.graph.routes.values import ANY, METHODS, Entry

SOMETHING = "\ufffc"  # stands for a part of an address that the code fills in

_COMPUTED = r"\$\{[^}]*\}"
_REST = r"<path:\w+>|\{\*+\w*\}|\{\w+(?:\.\.\.|:path)\}|\[\[?\.\.\.\w+\]\]?|\*+\w*"
_OPTIONAL = r"/:\w+\?|/\{[\w:]+\?\}|\([/.][^()]*\)"
_NUMBER = r"<int:\w+>|\{\w+:(?:int|long)\b[^}]*\}"
_PARAMETER = r"<[^>]+>|\{(?:[^{}]|\{[^{}]*\})*\}|\[\w+\]|:[A-Za-z_]\w*(?:\([^()/]*\))?"
_PIECES = (
    f"(?P<computed>/?{_COMPUTED})|(?P<rest>/?(?:{_REST}))|(?P<optional>{_OPTIONAL})|(?P<number>{_NUMBER})"
    f"|(?P<parameter>{_PARAMETER})"
)
_FITS = {
    "computed": ".*",
    "rest": ".*",
    "optional": "(?:[/.].*)?",
    "number": f"[0-9{SOMETHING}]+",
    "parameter": "[^/]+",
}
_FILLED_IN = rf"[$#]?\{{[^{{}}]*\}}|%(?:\(\w+\))?[sdvi]|\$\w+(?:->\w+)*|{_REST}|{_PARAMETER}"
_ASKED = rf"(?i)(?:({'|'.join((*METHODS, ANY, 'WEBSOCKET'))}) +)?((?:https?://[^/\s]+)?/.*)"


class Address(NamedTuple):
    """A path that is asked for, with the method if that is known."""

    method: str
    path: str

    def __str__(self) -> str:
        return f"{self.method} {self.path}".lstrip()


def address_in(symbol: str) -> Address | None:
    """Of "POST /orders", "/orders" or a whole URL."""
    found = re.fullmatch(_ASKED, symbol.strip().strip("`")) if "/" in symbol else None
    return Address((found[1] or "").upper(), re.sub(r"^https?://[^/]+", "", found[2])) if found else None


def filled(path: str) -> str:
    """A path as code or a person writes it, with `SOMETHING` for each placeholder, and without its query."""
    return re.split(r"[?#]", re.sub(_FILLED_IN, SOMETHING, path.replace("?}", "}")))[0]


def fixed_parts(path: str) -> list[str]:
    """The stretches of a route's path between its parameters."""
    return re.sub(_PIECES, SOMETHING, path).split(SOMETHING)


def at_path(routes: Iterable[Entry], path: str) -> list[list[Entry]]:
    """The routes that fit a path, in groups that fit equally well. Those that spell most of it come first."""
    groups: dict[tuple[bool, int, bool], list[Entry]] = {}
    wanted = filled(path)
    bare = wanted.rstrip("/")
    for route in routes:
        pattern = _pattern(route.name)
        if route.name == path or (pattern.longest in bare and pattern.regex.fullmatch(bare)):
            ends_alike = route.name.endswith("/") == wanted.endswith("/")
            groups.setdefault((route.name == path, pattern.spelled, ends_alike), []).append(route)
    return [groups[rank] for rank in sorted(groups, reverse=True)]


def answering(routes: Iterable[Entry], address: Address) -> list[Entry]:
    """The routes that fit best and take the method. One that names the method goes before one that takes any."""
    for group in at_path(routes, address.path):
        if address.method in ("", ANY):
            return group
        for method in (address.method, ANY, "GET" if address.method == "HEAD" else ANY):
            if taking := [route for route in group if route.method == method]:
                return taking
    return []


class _Pattern(NamedTuple):
    """`spelled` counts the path's fixed letters, and `longest` is its longest fixed stretch."""

    regex: Any
    spelled: int
    longest: str


@lru_cache(20_000)
def _pattern(path: str) -> _Pattern:
    path = path.rstrip("/").replace(SOMETHING, "")
    fits = [_FITS[piece.lastgroup or ""] for piece in re.finditer(_PIECES, path)]
    fixed = fixed_parts(path)
    if not "".join(fixed).strip("/"):  # The root under a computed prefix does not answer every path.
        fits = [
            "" if piece.lastgroup == "computed" else fit
            for piece, fit in zip(re.finditer(_PIECES, path), fits, strict=True)
        ]
    regex = "".join(re2.escape(text) + fit for text, fit in zip(fixed, [*fits, ""], strict=True))
    return _Pattern(re2.compile(regex), len("".join(fixed)), max(fixed, key=len))
