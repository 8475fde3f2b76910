"""Rails: config/routes.rb with the files that it draws, jobs, and Rake tasks."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.index.graph.routes.framework import ALIAS, ResourceAction, RouteFramework, declared, singular, trimmed
from sidecar.index.graph.routes.interpreter import Interpreter
from sidecar.index.graph.routes.syntax import Node
from sidecar.index.graph.routes.values import ANY, Entry, computed
from sidecar.index.graph.values import Ref

_VERBS = ("get", "post", "put", "patch", "delete", "options", "match")
_ACTIONS = {
    "index": ResourceAction(("GET",)),
    "create": ResourceAction(("POST",)),
    "new": ResourceAction(("GET",), last_step="new"),
    "edit": ResourceAction(("GET",), is_of_one_record=True, last_step="edit"),
    "show": ResourceAction(("GET",), is_of_one_record=True),
    "update": ResourceAction(("PATCH", "PUT"), is_of_one_record=True),
    "destroy": ResourceAction(("DELETE",), is_of_one_record=True),
}


class _Nesting(NamedTuple):
    """What the blocks around a line of routes have set.

    `collection` and `member` are the paths of the resource around. `alias` begins the names of path helpers.
    """

    file: str
    path: str = ""
    module: str = ""
    controller: str = ""
    collection: str = ""
    member: str = ""
    alias: str = ""
    shallow_path: str = ""
    is_shallow: bool = False


class _RailsRoutes:
    def __init__(self, interpreter: Interpreter, path: str) -> None:
        self._program = interpreter
        self._project = interpreter.project
        self._root = path.rpartition("config/")[0]
        self._concerns: dict[str, Node] = {}
        self._being_read: list[str] = []

    def within(self, block: Node | None, scope: _Nesting) -> Iterator[Entry]:
        for call in block.own("call") if block else ():
            inner = next((node for node in call.arguments if node.kind == "function"), None)
            names = self._texts(scope, *(node for node in call.arguments if node.kind not in ("function", "map")))
            if call.receiver:
                yield from self.within(inner, scope)
            elif call.name in _VERBS or call.name == "root":
                yield from self._route(call, names, scope)
            elif call.name in ("resources", "resource"):
                for name in names:
                    yield from self._resource(call, name, inner, scope)
            elif call.name == "concern" and inner:
                self._concerns |= dict.fromkeys(names, inner)
            elif call.name in ("concerns", "draw"):
                yield from self._elsewhere(names, scope, is_file=call.name == "draw")
            elif call.name in ("mount", "devise_for", "use_doorkeeper"):
                yield self._mounted(call, scope)
            else:
                yield from self.within(inner, self._narrowed(call, "".join(names[:1]), scope))

    def _narrowed(self, call: Node, name: str, scope: _Nesting) -> _Nesting:
        """The scope inside the block of a call such as `namespace` or `member`."""
        if call.name in ("member", "collection"):
            return scope._replace(path=scope.member if call.name == "member" else scope.collection)
        if call.name in ("controller", "shallow"):
            return scope._replace(controller=name) if name else scope._replace(is_shallow=True)
        if call.name not in ("namespace", "scope"):
            return scope
        default = name if call.name == "namespace" else ""
        step, alias = self._option(call, "path", scope, name), self._option(call, "as", scope, default)
        return scope._replace(
            path=trimmed(scope.path, step),
            shallow_path=trimmed(scope.shallow_path, step),
            module=posixpath.join(scope.module, self._option(call, "module", scope, default)),
            controller=self._option(call, "controller", scope, scope.controller),
            alias=scope.alias + (alias and f"{alias}_"),
        )

    def _route(self, call: Node, names: list[str], scope: _Nesting) -> Iterator[Entry]:
        target = call.option("to")
        if call.name == "root":
            names, target = [""], target or next(iter(call.arguments), None)
        elif not names and (pair := call.first_given) and pair.kind == "pair":  # get "path" => "controller#action"
            names, target = self._texts(scope, pair.key), pair.value
        methods = self._texts(scope, call.option("via")) if call.name in ("match", "root") else []
        methods = methods or ["get" if call.name == "root" else call.name]
        base = {"member": scope.member, "collection": scope.collection}.get(self._option(call, "on", scope), scope.path)
        for name in names:
            controller, _, action = self._program.text_of(scope.file, target).rpartition("#")
            if not target:
                controller, _, action = name.strip("/").replace("-", "_").rpartition("/")
                controller = "" if scope.controller else controller
            controller = self._option(call, "controller", scope, controller or scope.controller)
            path = trimmed(base, self._option(call, "path", scope, name)).removesuffix("(.:format)")
            path = re.sub(r"(?<=.)/\(/?", "(/", path)  # An optional step takes its slash with it.
            alias = self._option(call, "as", scope, call.name if call.name == "root" else name.strip("/"))
            for method in methods:
                method = ANY if method in ("all", "match") else method.upper()
                entry = self._entry(call, scope, method, path, controller, self._option(call, "action", scope, action))
                if target and target.kind != "text":
                    entry = entry._replace(handler=None, view=None, spelled=self._project.source(scope.file, target))
                yield entry._replace(alias=scope.alias + alias if alias.isidentifier() else "")

    def _resource(self, call: Node, name: str, block: Node | None, scope: _Nesting) -> Iterator[Entry]:
        is_plural = call.name == "resources"
        alias = self._option(call, "as", scope, name)
        record = singular(alias) if is_plural else alias
        step, key = self._option(call, "path", scope, name), self._option(call, "param", scope, "id")
        is_shallow = scope.is_shallow or self._option(call, "shallow", scope) == computed("true")
        collection = trimmed(scope.path, step)
        base = trimmed(scope.shallow_path, step) if is_shallow and is_plural else collection
        inner = scope._replace(
            path=trimmed(base, f":{record}_{key}") if is_plural else base,
            module=posixpath.join(scope.module, self._option(call, "module", scope)),
            controller=self._option(call, "controller", scope, name if is_plural else _plural(name)),
            collection=collection,
            member=trimmed(base, f":{key}") if is_plural else base,
            alias=f"{scope.alias}{record}_",
            is_shallow=is_shallow,
        )
        wanted = self._texts(scope, call.option("only")) if call.option("only") else list(_ACTIONS)
        unwanted = [*self._texts(scope, call.option("except")), *([] if is_plural else ["index"])]
        for action, (methods, is_member, last) in _ACTIONS.items():
            path = trimmed(inner.member if is_member else collection, last)
            helper = (last and f"{last}_") + scope.alias + (record if is_member or last else alias)
            for method in methods if action in wanted and action not in unwanted else ():
                yield self._entry(call, inner, method, path, inner.controller, action)._replace(alias=helper)
        yield from self._elsewhere(self._texts(scope, call.option("concerns")), inner, is_file=False)
        yield from self.within(block, inner)

    def _elsewhere(self, names: list[str], scope: _Nesting, *, is_file: bool) -> Iterator[Entry]:
        """The routes of concerns, or of files that are drawn. One that leads back to itself is read once."""
        for name in (name for name in names if name not in self._being_read):
            file = f"{self._root}config/routes/{name}.rb" if is_file else scope.file
            self._being_read.append(name)
            block = self._project.tree(file) if is_file else self._concerns.get(name)
            yield from self.within(block, scope._replace(file=file))
            self._being_read.pop()

    def _mounted(self, call: Node, scope: _Nesting) -> Entry:
        """One entry point that stands for all the routes of a library."""
        first = call.first_given or call
        library, place = first.parts if first.kind == "pair" else (first, call.option("at", "path"))
        spelled = self._project.source(scope.file, library) if call.name == "mount" else call.name
        step = self._program.text_of(scope.file, place or (library if library.kind == "text" else None))
        entry = declared("route", trimmed(scope.path, step, computed(spelled)), None, scope.file, call.parts[0], ANY)
        return entry._replace(spelled=spelled)

    def _entry(self, call: Node, scope: _Nesting, method: str, path: str, controller: str, action: str) -> Entry:
        """The route to an action. The class stands for an action that a library brings, or that is only a template."""
        controller = posixpath.join(scope.module, controller).strip("/")
        file = f"{self._root}app/controllers/{controller}_controller.rb"
        symbols = self._project.files[file].unit.symbols
        classes = [number for number, symbol in enumerate(symbols) if symbol.name.endswith("Controller")]
        view = Ref(file, classes[0]) if classes else None
        handler = view and (self._project.member(view, action) or view)
        entry = declared("route", path, handler, scope.file, call.parts[0], method)
        return entry._replace(spelled=f"{controller}#{action}", view=view)

    def _texts(self, scope: _Nesting, *nodes: Node | None) -> list[str]:
        return [self._program.text_of(scope.file, item) for node in nodes if node for item in node.items()]

    def _option(self, call: Node, key: str, scope: _Nesting, default: str = "") -> str:
        if not (node := call.option(key)):
            return default
        return "" if node.kind == "name" and node.text == "nil" else self._program.text_of(scope.file, node)


def _plural(word: str) -> str:
    if re.search("(?:ss|us|ch|sh|x)$", word):
        return f"{word}es"
    return word if word.endswith("s") else re.sub("(?<=[^aeiou])y$", "ie", word) + "s"


def _tasks(path: str, block: Node, prefix: str) -> Iterator[Entry]:
    """The Rake tasks in a block, each with the names of its namespaces before its own."""
    for call in block.own("call"):
        if not (first := call.first_given):
            continue
        name = prefix + (first.key if first.kind == "pair" else first).text
        if call.name == "namespace":
            yield from _tasks(path, call.parts[-1], f"{name}:")
        elif call.name == "task":
            yield declared("command", name, None, path, call)._replace(spelled="task")


def _read(interpreter: Interpreter, path: str) -> Iterator[Entry]:
    project, tree = interpreter.project, interpreter.project.tree(path)
    if path.endswith(".rake"):
        yield from _tasks(path, tree, "")
    elif "config/" in path:
        yield from _RailsRoutes(interpreter, path).within(tree, _Nesting(path))
    for owner in tree.all("class") if re.search(r"app/(?:jobs|workers|sidekiq)/", path) else ():
        for function in (function for function in owner.own("function") if function.text == "perform"):
            yield declared("job", owner.text, project.defined(path, function), path, owner)


FRAMEWORK = RouteFramework(
    "Rails",
    ("ruby",),
    signs="Rails",
    marker=r"\.routes\.draw\b|\bdef perform\b|^\s*task[ (]",
    read=_read,
    asks_by_name=rf"\b{ALIAS}_(?:path|url)\b",
)
