"""Laravel: the files of routes with their groups and resources, Artisan commands, and queued jobs."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.index.graph.routes.framework import Framework, declared, trimmed
from sidecar.index.graph.routes.program import Program
from sidecar.index.graph.routes.project import shared_steps
from sidecar.index.graph.routes.syntax import Node
from sidecar.index.graph.routes.values import ANY, METHODS, Entry, computed
from sidecar.index.graph.values import Ref

_VERBS = {method.lower(): method for method in METHODS}
_VERBS |= {"any": ANY, "view": "GET", "redirect": ANY, "permanentRedirect": ANY, "match": ""}
# The actions of a resource: the methods, whether the path names one record, and the last step.
_ACTIONS = {
    "index": (["GET"], False, ""),
    "create": (["GET"], False, "create"),
    "store": (["POST"], False, ""),
    "show": (["GET"], True, ""),
    "edit": (["GET"], True, "edit"),
    "update": (["PUT", "PATCH"], True, ""),
    "destroy": (["DELETE"], True, ""),
}
_ROUTES_FILE = r"routes/[\w/.-]+\.php"


class _Group(NamedTuple):
    """`files` are those that loaded one another to get here. The last is being read."""

    files: tuple[str, ...]
    prefix: str = ""
    alias: str = ""
    namespace: str = ""
    controller: str = ""


class _Routes:
    def __init__(self, program: Program, root: str) -> None:
        self._program = program
        self._project = program.project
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
            elif chain and re.match(r"\\?(?:\w+\\)*Route::|\$router->", self._project.source(group.files[-1], part)):
                yield from self._statement(chain, self._narrowed(chain, group))
            elif part.kind == "call" and self._project.source(group.files[-1], part).startswith("Auth::routes"):
                path = trimmed(group.prefix, computed("Auth::routes"))
                yield declared("route", path, None, group.files[-1], part, ANY)._replace(spelled="Auth::routes")
            else:
                yield from self.within(part, group)

    def _load(self, node: Node | None, group: _Group) -> Iterator[Entry]:
        """The routes of the files that an expression names, from the root or from the file's own folder."""
        here = group.files[-1]
        for name in re.findall(r"[\w/.-]+\.php", self._project.source(here, node) if node else ""):
            candidates = (posixpath.normpath(f"{posixpath.dirname(here)}/{name}"), self._root + name.lstrip("/"))
            file = next(filter(self._project.files.snapshot.exists, candidates), None)
            if file and file not in group.files:
                yield from self.within(self._project.tree(file), group._replace(files=(*group.files, file)))

    def _narrowed(self, chain: dict[str, Node], group: _Group) -> _Group:
        def given(*names: str) -> Node | None:
            arguments = (node for name in names if name in chain for node in chain[name].arguments)
            return next(arguments, None) or (chain["group"].option(*names) if "group" in chain else None)

        controller, namespace = given("controller"), given("namespace")
        return group._replace(
            prefix=trimmed(group.prefix, self._text(group, given("prefix"))),
            alias=group.alias + self._text(group, given("name", "as")),
            namespace=f"{group.namespace}\\{namespace.text}"
            if namespace and namespace.kind == "text"
            else group.namespace,
            controller=self._class_name(group, controller) if controller else group.controller,
        )

    def _statement(self, chain: dict[str, Node], group: _Group) -> Iterator[Entry]:
        for name, call in chain.items():
            given = call.arguments
            if name == "group" and given:
                yield from (self.within if given[-1].kind == "function" else self._load)(given[-1], group)
            elif name in ("resource", "apiResource") and len(given) > 1:
                yield from self._resource(chain, call, given[0], given[1], group)
            elif name in ("resources", "apiResources") and given:
                for pair in given[0].own("pair"):
                    yield from self._resource(chain, call, pair.parts[0], pair.parts[1], group)
            elif name in _VERBS and len(given) > 1 + (name == "match"):
                methods = [_VERBS[name]] if _VERBS[name] else [node.text.upper() for node in given.pop(0).items()]
                path = trimmed(group.prefix, self._text(group, given[0]))
                handler = self._handler(group, given[1]) if name.upper() in (*METHODS, ANY, "MATCH") else None
                spelled = self._project.source(group.files[-1], given[1])
                for method in methods:
                    entry = declared("route", path, handler, group.files[-1], call, method)
                    yield entry._replace(spelled=spelled, alias=group.alias if "name" in chain else "")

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
                entry = declared("route", path, handler, group.files[-1], call, method)
                yield entry._replace(spelled=f"{controller}@{action}", alias=f"{group.alias}{dotted}.{action}")

    def _handler(self, group: _Group, action: Node) -> Ref | None:
        action = (action.option("uses") if action.kind == "map" else None) or action
        if action.kind == "function":
            return self._project.defined(group.files[-1], action)
        if action.kind == "list" and len(action.parts) == 2:
            return self._method(self._class_name(group, action.parts[0]), action.parts[1].text)
        if action.kind == "text" and group.controller and "@" not in action.text:
            return self._method(group.controller, action.text)
        return self._method(self._class_name(group, action), action.text.partition("@")[2] or "__invoke")

    def _class_name(self, group: _Group, node: Node) -> str:
        """With as much of its namespace as the file says."""
        if not node.receiver:
            return f"{group.namespace}\\{node.text.partition('@')[0]}"
        first, slash, rest = node.receiver.text.partition("\\")
        name = re.escape(first)
        pattern = rf"^use +(?:([\w\\]+) as {name}|((?:[\w\\]+\\)?{name}));"
        imported = re.search(pattern, self._project.text(group.files[-1]), re.MULTILINE) if first else None
        return (imported[1] or imported[2] if imported else first) + slash + rest

    def _method(self, owner: str, name: str) -> Ref | None:
        """Of the class whose file's path ends most like its name."""
        steps = owner.strip("\\").split("\\")
        files = self._project.files

        def likeness(path: str) -> tuple[int, int]:
            return shared_steps(path.removesuffix(".php").split("/")[::-1], steps[::-1]), -len(path)

        for path in sorted(files.defining(steps[-1], "php"), key=likeness, reverse=True)[:1]:
            for number in files[path].unit.by_name.get(steps[-1], ()):
                return self._project.member(Ref(path, number), name) or Ref(path, number)
        return None

    def _text(self, group: _Group, node: Node | None) -> str:
        return self._program.text_of(group.files[-1], node)


def _chain(node: Node | None) -> dict[str, Node]:
    """The calls of `Route::prefix("a")->group(...)`, by name."""
    return _chain(node.receiver) | {node.name: node} if node and node.kind == "call" else {}


def _parameter(resource: str) -> str:
    singular = re.sub(r"(?<=ss|ch|sh|us)es$|(?<=x)es$|s$", "", re.sub("ies$", "y", resource))
    return "{" + singular.replace("-", "_") + "}"


def _read(program: Program, path: str) -> Iterator[Entry]:
    """A file of routes is read from what loads it, which knows its prefix."""
    project, tree = program.project, program.project.tree(path)
    root = re.split(r"(?:^|(?<=/))(?:app|routes|bootstrap)/", path)[0]
    if not re.search(f"{_ROUTES_FILE}$", path):
        yield from _Routes(program, root).within(tree, _Group((path,)))
    elif not any(posixpath.basename(path) in project.text(other) for other in project.marked if other.endswith(".php")):
        prefix = "" if path.endswith("routes/web.php") else computed("prefix")
        yield from _Routes(program, root).within(tree, _Group((path,), prefix))
    for owner in tree.all("class"):
        view = project.defined(path, owner)
        handler = view and (project.member(view, "handle") or view)
        for target, value in (node.parts for node in owner.own("assign")):
            if target.text == "$signature" and value.text.split():
                yield declared("command", value.text.split()[0], handler, path, target)._replace(view=view)
        if any(base.text.endswith("ShouldQueue") for base in owner.parameters) and handler != view:
            yield declared("job", owner.text, handler, path, owner)._replace(view=view)


FRAMEWORK = Framework(
    "Laravel",
    ("php",),
    signs="Illuminate Route",
    marker=r"\bRoute::|->withRouting\(|\$signature *=|implements .*ShouldQueue",
    read=_read,
)
