"""The record that each framework's file defines, and the call that its rules are given."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from sidecar.index.graph.routes.interpreter import Interpreter
from sidecar.index.graph.routes.syntax import Node
from sidecar.index.graph.routes.values import Entry, Expression, Router, Value
from sidecar.index.graph.values import Ref
from sidecar.report import EntryKind

PYTHON = ("python",)
SCRIPT = ("javascript", "typescript", "tsx")
GO = ("go",)
JVM = ("java", "kotlin")
ALIAS = "<alias>"


def alias_given_to(functions: str) -> str:
    """The `asks_by_name` of a framework whose functions or tags take the alias as a string, after any namespace."""
    return rf"""\b(?:{functions})[( ]\s*["'](?:[\w-]*[:.])*{ALIAS}["']"""


def singular(word: str) -> str:
    """The singular of a resource's name, by the regular rules of English."""
    return re.sub(r"(?<=ss|ch|sh|us)es$|(?<=x)es$|s$", "", re.sub("ies$", "y", word))


def concatenated(pieces: Sequence[str]) -> str:
    """A path whose pieces bring their own slashes."""
    return "/" + "".join(pieces).removeprefix("/")


def slashed(pieces: Sequence[str]) -> str:
    """A path with one slash between its pieces. It ends in one if its last piece does."""
    return re.sub("/+", "/", "/" + "/".join(filter(None, pieces)))


def trimmed(*pieces: str) -> str:
    """A path with one slash between its pieces, and none at its end."""
    return slashed(pieces).rstrip("/") or "/"


class RouteFramework(NamedTuple):
    """The rules of one framework. It is looked for only if some file imports or uses a name in `signs`.

    `marker` is a regular expression for the lines that declare something, and only their files are read. `calls` are
    the rules for calls, by the name that is called. `read` is given each such file, once all calls have been followed.
    `join` makes a path of the prefixes of routers. `holds` chooses the files, where their paths tell.
    `asks_by_name` is a regular expression for code that asks for a route by its alias, which stands at `ALIAS`.
    """

    name: str
    languages: tuple[str, ...]
    signs: str
    marker: str
    calls: Mapping[str, Callable[["SetupCall"], Value | None]] = {}
    read: Callable[[Interpreter, str], Iterable[Entry]] | None = None
    join: Callable[[Sequence[str]], str] = lambda pieces: trimmed(*pieces)
    holds: Callable[[str], bool] | None = None
    asks_by_name: str = ""
    has_routes: bool = True


class ResourceAction(NamedTuple):
    """One of the routes that a resource has by convention. Its path ends in `last_step`, after any record's key."""

    methods: tuple[str, ...]
    is_of_one_record: bool = False
    last_step: str = ""


class SetupCall:
    """A call that has a rule's name. The rule returns its value, or None if it is not the framework's."""

    def __init__(
        self,
        framework: str,
        interpreter: Interpreter,
        code: Expression,
        receiver: Value | None,
        decorated: Expression | None,
    ) -> None:
        self.interpreter = interpreter
        self.code = code
        self.name = code.node.name
        self.given = code.given
        self.receiver = receiver
        self.decorated = decorated
        self._framework = framework

    @property
    def owner(self) -> str:
        """The last name before the dot."""
        return self.code.node.receiver.name if self.code.node.receiver else ""

    def file_spells(self, word: str) -> bool:
        return word in self.interpreter.project.text(self.code.path)

    def argument(self, position: int | None, *keywords: str) -> Value | None:
        """The argument at a position, or else the one with any of these keywords."""
        if position is not None and -len(self.given) <= position < len(self.given):
            return self.given[position]
        return next((self.code.keywords[keyword] for keyword in keywords if keyword in self.code.keywords), None)

    def text(self, position: int | None, *keywords: str) -> str:
        """An argument as a text, which is empty if it is not given."""
        value = self.argument(position, *keywords)
        is_none = isinstance(value, Expression) and value.node.text == "None"
        return "" if value is None or is_none else self.interpreter.text(value)

    def texts(self, position: int | None, *keywords: str) -> list[str]:
        """The texts of an argument that is one text or a list of them."""
        value = self.argument(position, *keywords)
        if value is None:
            return []
        if not isinstance(self.interpreter.resolve(value), list):
            return [self.interpreter.text(value)]
        return list(map(self.interpreter.text, self.interpreter.items(value)))

    def new_router(self, prefix: str = "", *, is_root: bool = False) -> Router:
        self.interpreter.routers.append(router := Router(self._framework, is_root, prefix))
        return router

    def as_router(self, value: Value | None) -> Router | None:
        """The router of this framework that a value is known to be, if any."""
        known = None if value is None else self.interpreter.resolve(value)
        return known if isinstance(known, Router) and known.framework == self._framework else None

    def router(self, root: str = "", group: str = "") -> Router | None:
        """The receiver, if it is one of the framework's.

        One that comes from nowhere that can be seen is taken for an application if its name or its declaration fits the
        pattern `root`, and for a router with an unknown prefix if it fits `group`.
        """
        if (router := self.as_router(self.receiver)) or self.receiver is None:
            return router
        unknown = self.interpreter.resolve(self.receiver)
        if not (isinstance(unknown, Expression) and unknown.node.kind in ("name", "member", "parameter")):
            return None
        project, node = self.interpreter.project, unknown.node
        declarations = [node.text, project.source(unknown.path, node)]
        for ref in project.meant(unknown.path, node) if node.kind != "parameter" else ():
            declarations += project.lines(ref.path)[project.symbol(ref).line - 1 :][:1]
        is_root = bool(root) and any(re.search(root, text) for text in declarations)
        is_group = bool(group) and any(re.search(group, text) for text in declarations)
        if not (is_root or is_group):
            return None
        router = unknown.resolved = self.new_router(is_root=is_root)
        if isinstance(self.receiver, Expression):
            self.receiver.resolved = router
        if node.kind == "member":
            self.interpreter.keep(unknown, router)
        return router

    def group(self, parent: Router, prefix: str) -> Router:
        """Makes a router that is mounted on another under a prefix."""
        return parent.mount(prefix, self.new_router())

    def route(self, method: str, path: str, handler: Value | None, alias: str = "") -> Entry:
        """Makes the route that this call declares, without adding it to a router."""
        ref = None if handler is None else self.interpreter.handler(handler)
        spelled = ""
        if not ref and isinstance(handler, Expression):
            spelled = self.interpreter.project.source(handler.path, handler.node)
        lines = lines_of(self.code.node)
        return Entry("route", path, ref, self.code.path, lines, method.upper(), spelled, alias=alias)

    def add(self, router: Router, methods: Iterable[str], path: str, handler: Value | None, alias: str = "") -> Router:
        """Adds a route for each method, and returns the router."""
        router.routes += [self.route(method, path, handler, alias) for method in methods]
        return router


def lines_of(node: Node) -> range:
    return range(node.line, max(node.line, node.end_line) + 1)


def declared(kind: EntryKind, name: str, handler: Ref | None, path: str, node: Node, method: str = "") -> Entry:
    """An entry point that a decorator, a call or a definition in the file at `path` declares."""
    lines = range(node.line, node.line + 1) if node.kind in ("class", "function") else lines_of(node)
    return Entry(kind, name, handler, path, lines, method)
