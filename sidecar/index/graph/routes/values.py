"""An entry point, a router, and the other values that code which declares routes works with."""

from collections import ChainMap
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from sidecar.index.graph.routes.syntax import Node
from sidecar.index.graph.values import Ref
from sidecar.report import EntryKind

ANY = "ANY"
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")

_COMPUTED_CHARS = 40


class Entry(NamedTuple):
    """An entry point, which `lines` of `file` declare. `name` is a route's path, or else what it is called.

    `spelled` is the handler as the code writes it, for one that the project does not define. The framework also calls
    the other members of the class `view`. Code may ask for a route's path by its `alias`.
    """

    kind: EntryKind
    name: str
    handler: Ref | None
    file: str
    lines: range
    method: str = ""
    spelled: str = ""
    view: Ref | None = None
    alias: str = ""
    framework: str = ""


@dataclass(eq=False)
class Router:
    """A group of routes and of other routers. An application `is_root`.

    Any other router has an unknown prefix until it is mounted.
    Its own `prefix` comes before all its paths. The `default_prefix` does so only if it is mounted with none.
    The paths that it makes up itself have the `ending`. The routes of one that `is_one_path` give only a method.
    Code may pass the router on as its member `list_member`.
    """

    framework: str
    is_root: bool = False
    prefix: str = ""
    default_prefix: str = ""
    ending: str = ""
    list_member: str = ""
    is_one_path: bool = False
    is_mounted: bool = False
    routes: list[Entry] = field(default_factory=list)
    mounts: list[tuple[str, "Router"]] = field(default_factory=list)

    def mount(self, prefix: str, router: "Router") -> "Router":
        self.mounts.append((prefix, router))
        router.is_mounted = True
        return router


@dataclass(eq=False)
class Expression:
    """A function, or an expression whose value is not known yet. Of a call, `callee` and `given` are worked out."""

    path: str
    node: Node
    scope: "Scope"
    callee: "Value | None" = None
    given: list["Value"] = field(default_factory=list)
    keywords: dict[str, "Value"] = field(default_factory=dict)
    resolved: "Value | None" = None


class Module(NamedTuple):
    path: str


Value: TypeAlias = str | list["Value"] | dict[str, "Value"] | Router | Expression | Module
Scope: TypeAlias = ChainMap[str, Value]


def computed(source: str) -> str:
    """What stands in a path for a part that only the running program knows."""
    plain = "".join(letter for letter in " ".join(source.split()) if letter not in "{}/")
    return "${" + (plain if len(plain) <= _COMPUTED_CHARS else plain[: _COMPUTED_CHARS - 3] + "...") + "}"


def is_computed(path: str) -> bool:
    return "${" in path


def method_in(text: str) -> str:
    """The method that a text is, or that a library's constant such as `http.MethodPost` is named after."""
    return next((method for method in METHODS if text.upper().rstrip("}").endswith(method)), text)
