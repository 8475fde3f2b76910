"""Which routes answer a path. A route keeps its framework's own spelling of parameters, and all are understood here."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import re2

from sidecar.index.graph.routes.values import ANY, METHODS, Entry

SOMETHING = "\ufffc"  # stands for a part of an address that the code fills in

# The pieces of a route's path that are not fixed, in the spellings of all frameworks.
_COMPUTED = r"\$\{[^}]*\}"
_REST = r"<path:\w+>|\{\*+\w*\}|\{\w+(?:\.\.\.|:path)\}|\[\[?\.\.\.\w+\]\]?|\*+\w*"
_OPTIONAL = r"/:\w+\?|/\{[\w:]+\?\}|\([/.][^()]*\)"
_NUMBER = r"<int:\w+>|\{\w+:(?:int|long)\b[^}]*\}"
_PARAMETER = r"<[^>]+>|\{(?:[^{}]|\{[^{}]*\})*\}|\[\w+\]|:[A-Za-z_]\w*(?:\([^()/]*\))?"
_PIECES = (
    f"(?P<computed>/?{_COMPUTED})|(?P<rest>/?(?:{_REST}))|(?P<optional>{_OPTIONAL})|(?P<number>{_NUMBER})"
    f"|(?P<parameter>{_PARAMETER})"
)
# What each kind of piece matches in a path that is asked for.
_FITS = {
    "computed": ".*",
    "rest": ".*",
    "optional": "(?:[/.].*)?",
    "number": f"[0-9{SOMETHING}]+",
    "parameter": "[^/]+",
}
_FILLED_IN = rf"[$#]?\{{[^{{}}]*\}}|%(?:\(\w+\))?[sdvi]|\$\w+(?:->\w+)*|{_REST}|{_PARAMETER}"
_ASKED = rf"(?i)(?:(?P<method>{'|'.join((*METHODS, ANY, 'WEBSOCKET'))}) +)?(?:https?://[^/\s]+)?(?P<path>/.*)"


class Address(NamedTuple):
    """A path that is asked for, with the method if that is known."""

    method: str
    path: str

    def __str__(self) -> str:
        return f"{self.method} {self.path}".lstrip()


def address_in(symbol: str) -> Address | None:
    """The address that a text spells, as "POST /orders", "/orders" or a whole URL."""
    match = re.fullmatch(_ASKED, symbol.strip().strip("`")) if "/" in symbol else None
    return Address((match["method"] or "").upper(), match["path"]) if match else None


def filled(path: str) -> str:
    """A path as code or a person writes it, with `SOMETHING` for each placeholder, and without its query."""
    return re.split(r"[?#]", re.sub(_FILLED_IN, SOMETHING, path.replace("?}", "}")))[0]


def fixed_parts(path: str) -> list[str]:
    """The stretches of a route's path between its parameters."""
    return re.sub(_PIECES, SOMETHING, path).split(SOMETHING)


def at_path(routes: Iterable[Entry], path: str) -> list[list[Entry]]:
    """The routes that fit a path, in groups that fit equally well. Those that spell most of it come first."""
    groups: dict[_Closeness, list[Entry]] = {}
    wanted = filled(path)
    bare = wanted.rstrip("/")
    for route in routes:
        pattern = _pattern(route.name)
        if route.name == path or (pattern.longest_part in bare and pattern.regex.fullmatch(bare)):
            ends_alike = route.name.endswith("/") == wanted.endswith("/")
            groups.setdefault(_Closeness(route.name == path, pattern.fixed_letters, ends_alike), []).append(route)
    return [groups[rank] for rank in sorted(groups, reverse=True)]


def answering(routes: Iterable[Entry], address: Address) -> list[Entry]:
    """The routes that fit best and take the method. One that names the method goes before one that takes any."""
    for group in at_path(routes, address.path):
        if address.method in ("", ANY):
            return group
        for method in ("HEAD", ANY, "GET") if address.method == "HEAD" else (address.method, ANY):
            if taking := [route for route in group if route.method == method]:
                return taking
    return []


class _Closeness(NamedTuple):
    """How well a route fits a path. A greater one is better."""

    is_the_same: bool
    fixed_letters: int
    ends_alike: bool


class _Pattern(NamedTuple):
    """A route's path as a regular expression. Its longest fixed part rules most paths out without running that."""

    regex: Any
    fixed_letters: int
    longest_part: str


@lru_cache(20_000)
def _pattern(path: str) -> _Pattern:
    path = path.rstrip("/").replace(SOMETHING, "")
    fixed = fixed_parts(path)
    is_root = not "".join(fixed).strip("/")
    kinds = (piece.lastgroup or "" for piece in re.finditer(_PIECES, path))
    # The root under a computed prefix does not answer every path.
    fits = ["" if is_root and kind == "computed" else _FITS[kind] for kind in kinds]
    regex = "".join(re2.escape(text) + fit for text, fit in zip(fixed, [*fits, ""], strict=True))
    return _Pattern(re2.compile(regex), len("".join(fixed)), max(fixed, key=len))
