"""Laravel: the files of routes with their groups and resources, Artisan commands, and queued jobs."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.index.graph.routes.framework import (
    ResourceAction,
    RouteFramework,
    alias_given_to,
    declared,
    singular,
    trimmed,
)
from sidecar.index.graph.routes.interpreter import Interpreter
from sidecar.index.graph.routes.project import shared_steps
from sidecar.index.graph.routes.syntax import Node
from sidecar.index.graph.routes.values import ANY, METHODS, Entry, computed
from sidecar.index.graph.values import Ref

_VERBS = {method.lower(): method for method in METHODS}
_VERBS |= {"any": ANY, "view": "GET", "redirect": ANY, "permanentRedirect": ANY}
_WITHOUT_HANDLER = ("view", "redirect", "permanentRedirect")
_ACTIONS = {
    "index": ResourceAction(("GET",)),
    "create": ResourceAction(("GET",), last_step="create"),
    "store": ResourceAction(("POST",)),
    "show": ResourceAction(("GET",), is_of_one_record=True),
    "edit": ResourceAction(("GET",), is_of_one_record=True, last_step="edit"),
    "update": ResourceAction(("PUT", "PATCH"), is_of_one_record=True),
    "destroy": ResourceAction(("DELETE",), is_of_one_record=True),
}
_ROUTES_FILE = r"routes/[\w/.-]+\.php"


class _Group(NamedTuple):
    """What the groups around a route have set. `files` are those that loaded one another to get there."""

    files: tuple[str, ...]
    prefix: str = ""
    alias: str = ""
    namespace: str = ""
    controller: str = ""

    @property
    def file(self) -> str:
        """The file that is being read."""
        return self.files[-1]


class _LaravelRoutes:
    def __init__(self, interpreter: Interpreter, root: str) -> None:
        self._program = interpreter
        self._project = interpreter.project
        self._root = root

    def within(self, node: Node, group: _Group) -> Iterator[Entry]:
        for part in node.parts:
            chain = _chain(part)
            if part.kind == "block" and part.text.startswith(("require", "include")):
                yield from self._load(part, group)
            elif routing := chain.get("withRouting"):
                prefix = self._text(group, routing.option("apiPrefix")) or "api"
                yield from self._load(routing.option("web"), group)
                yield from self._load(routing.option("api"), group._replace(prefix=prefix))
                yield from self.within(routing, group)
            elif chain and re.match(r"\\?(?:\w+\\)*Route::|\$router->", self._project.source(group.file, part)):
                yield from self._statement(chain, self._narrowed(chain, group))
            elif part.kind == "call" and self._project.source(group.file, part).startswith("Auth::routes"):
                path = trimmed(group.prefix, computed("Auth::routes"))
                yield declared("route", path, None, group.file, part, ANY)._replace(spelled="Auth::routes")
            else:
                yield from self.within(part, group)

    def _load(self, node: Node | None, group: _Group) -> Iterator[Entry]:
        """The routes of the files that an expression names, from the root or from the file's own folder."""
        here = group.file
        for name in re.findall(r"[\w/.-]+\.php", self._project.source(here, node) if node else ""):
            candidates = (posixpath.normpath(f"{posixpath.dirname(here)}/{name}"), self._root + name.lstrip("/"))
            file = next(filter(self._project.files.snapshot.exists, candidates), None)
            if file and file not in group.files:
                yield from self.within(self._project.tree(file), group._replace(files=(*group.files, file)))

    def _narrowed(self, chain: dict[str, Node], group: _Group) -> _Group:
        """The group with what a chain of calls adds to it."""

        def given(*names: str) -> Node | None:
            arguments = (node for name in names if name in chain for node in chain[name].arguments)
            return next(arguments, None) or (chain["group"].option(*names) if "group" in chain else None)

        controller, namespace = given("controller"), given("namespace")
        if namespace and namespace.kind == "text":
            inner_namespace = f"{group.namespace}\\{namespace.text}"
        else:
            inner_namespace = group.namespace
        return group._replace(
            prefix=trimmed(group.prefix, self._text(group, given("prefix"))),
            alias=group.alias + self._text(group, given("name", "as")),
            namespace=inner_namespace,
            controller=self._class_name(group, controller) if controller else group.controller,
        )

    def _statement(self, chain: dict[str, Node], group: _Group) -> Iterator[Entry]:
        """The routes that one chain of calls on `Route` declares."""
        for name, call in chain.items():
            match name, call.arguments:
                case "group", [*_, body]:
                    yield from self.within(body, group) if body.kind == "function" else self._load(body, group)
                case "resource" | "apiResource", [resource, controller, *_]:
                    yield from self._resource(chain, call, resource, controller, group)
                case "resources" | "apiResources", [controllers, *_]:
                    for pair in controllers.own("pair"):
                        yield from self._resource(chain, call, pair.key, pair.value, group)
                case "match", [listed, path, action, *_]:
                    for method in listed.items():
                        yield self._route(chain, call, method.text.upper(), path, action, group)
                case _, [path, action, *_] if name in _VERBS:
                    yield self._route(chain, call, _VERBS[name], path, action, group)

    def _route(self, chain: dict[str, Node], call: Node, method: str, path: Node, action: Node, group: _Group) -> Entry:
        handler = None if call.name in _WITHOUT_HANDLER else self._handler(group, action)
        entry = declared("route", trimmed(group.prefix, self._text(group, path)), handler, group.file, call, method)
        alias = group.alias if "name" in chain else ""
        return entry._replace(spelled=self._project.source(group.file, action), alias=alias)

    def _resource(self, chain: dict[str, Node], call: Node, name: Node, owner: Node, group: _Group) -> Iterator[Entry]:
        def listed(key: str) -> list[str]:
            nodes = chain[key].arguments if key in chain else filter(None, [call.option(key)])
            return [item.text for node in nodes for item in node.items()]

        folder, _, dotted = self._text(group, name).rpartition("/")
        *parents, last = dotted.split(".")
        nested = trimmed(group.prefix, folder, *(f"{parent}/{_parameter(parent)}" for parent in parents), last)
        member = trimmed(trimmed(group.prefix, folder, last) if "shallow" in chain else nested, _parameter(last))
        unwanted = [*listed("except"), *(["create", "edit"] if call.name.startswith("api") else [])]
        controller = self._class_name(group, owner)
        for action, (methods, is_member, step) in _ACTIONS.items():
            for method in methods if action in (listed("only") or _ACTIONS) and action not in unwanted else ():
                path, handler = trimmed(member if is_member else nested, step), self._method(controller, action)
                entry = declared("route", path, handler, group.file, call, method)
                yield entry._replace(spelled=f"{controller}@{action}", alias=f"{group.alias}{dotted}.{action}")

    def _handler(self, group: _Group, action: Node) -> Ref | None:
        action = (action.option("uses") if action.kind == "map" else None) or action
        if action.kind == "function":
            return self._project.defined(group.file, action)
        if action.kind == "list" and len(action.parts) == 2:
            controller, method = action.parts
            return self._method(self._class_name(group, controller), method.text)
        if action.kind == "text" and group.controller and "@" not in action.text:
            return self._method(group.controller, action.text)
        _, _, name = action.text.partition("@")
        return self._method(self._class_name(group, action), name or "__invoke")

    def _class_name(self, group: _Group, node: Node) -> str:
        """A controller's name, with as much of its namespace as the file says."""
        if not node.receiver:
            return f"{group.namespace}\\{node.text.partition('@')[0]}"
        first, slash, rest = node.receiver.text.partition("\\")
        name = re.escape(first)
        pattern = rf"^use +(?:(?P<aliased>[\w\\]+) as {name}|(?P<plain>(?:[\w\\]+\\)?{name}));"
        imported = re.search(pattern, self._project.text(group.file), re.MULTILINE) if first else None
        return (imported["aliased"] or imported["plain"] if imported else first) + slash + rest

    def _method(self, owner: str, name: str) -> Ref | None:
        """A method of the class whose file's path ends most like its name, or else that class."""
        steps = owner.strip("\\").split("\\")
        files = self._project.files

        def likeness(path: str) -> tuple[int, int]:
            return shared_steps(path.removesuffix(".php").split("/")[::-1], steps[::-1]), -len(path)

        for path in sorted(files.defining(steps[-1], "php"), key=likeness, reverse=True)[:1]:
            for number in files[path].unit.by_name.get(steps[-1], ()):
                return self._project.member(Ref(path, number), name) or Ref(path, number)
        return None

    def _text(self, group: _Group, node: Node | None) -> str:
        return self._program.text_of(group.file, node)


def _chain(node: Node | None) -> dict[str, Node]:
    """The calls of `Route::prefix("a")->group(...)`, by name."""
    return _chain(node.receiver) | {node.name: node} if node and node.kind == "call" else {}


def _parameter(resource: str) -> str:
    return "{" + singular(resource).replace("-", "_") + "}"


def _read(interpreter: Interpreter, path: str) -> Iterator[Entry]:
    """The entry points of a file. A file of routes is read from whatever loads it, since that knows its prefix."""
    project, tree = interpreter.project, interpreter.project.tree(path)
    root = re.split(r"(?:^|(?<=/))(?:app|routes|bootstrap)/", path)[0]
    if not re.search(f"{_ROUTES_FILE}$", path):
        yield from _LaravelRoutes(interpreter, root).within(tree, _Group((path,)))
    elif not any(posixpath.basename(path) in project.text(other) for other in project.marked if other.endswith(".php")):
        prefix = "" if path.endswith("routes/web.php") else computed("prefix")
        yield from _LaravelRoutes(interpreter, root).within(tree, _Group((path,), prefix))
    for owner in tree.all("class"):
        view = project.defined(path, owner)
        handler = view and (project.member(view, "handle") or view)
        for target, value in (node.parts for node in owner.own("assign")):
            if target.text == "$signature" and value.text.split():
                yield declared("command", value.text.split()[0], handler, path, target)._replace(view=view)
        if any(base.text.endswith("ShouldQueue") for base in owner.parameters) and handler != view:
            yield declared("job", owner.text, handler, path, owner)._replace(view=view)


FRAMEWORK = RouteFramework(
    "Laravel",
    ("php",),
    signs="Illuminate Route",
    marker=r"\bRoute::|->withRouting\(|\$signature *=|implements .*ShouldQueue",
    read=_read,
    asks_by_name=alias_given_to("route|to_route|redirect|url"),
)
