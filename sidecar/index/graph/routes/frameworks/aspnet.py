"""ASP.NET Core: minimal APIs, controllers with attributes or the conventional route, and background services."""

import re
from collections.abc import Iterator
from itertools import product

from sidecar.index.graph.routes.framework import RouteFramework, SetupCall, declared, trimmed
from sidecar.index.graph.routes.interpreter import Interpreter
from sidecar.index.graph.routes.syntax import Node
from sidecar.index.graph.routes.values import ANY, METHODS, Entry, Router, computed, method_in

_ATTRIBUTES = {f"Http{method.capitalize()}": method for method in METHODS}
_MAPS = {f"Map{method.capitalize()}": method for method in METHODS}
_TOKEN = r"[\[{](?P<name>controller|action|area)(?:=\w+)?[\]}]"
_GROUP = r"\b(?:IEndpointRouteBuilder|RouteGroupBuilder)\b"
_APPLICATION = r"\bWebApplication\b|^endpoints$"


def _build(call: SetupCall) -> Router | None:
    is_web = call.file_spells("WebApplication.Create") and not call.given
    return call.new_router(is_root=True) if is_web else None


def _group(call: SetupCall) -> Router | None:
    return call.group(router, call.text(0, "prefix")) if (router := call.router(_APPLICATION, _GROUP)) else None


def _map(call: SetupCall) -> Router | None:
    if len(call.given) < 2 or not (router := call.router(_APPLICATION, _GROUP)):
        return None
    methods = [_MAPS[call.name]] if call.name in _MAPS else map(method_in, call.texts(1))
    return call.add(router, methods, call.text(0), call.given[-1])


def _read(interpreter: Interpreter, path: str) -> Iterator[Entry]:
    project = interpreter.project
    for owner in project.tree(path).all("class"):
        if not (ref := project.defined(path, owner)):
            continue
        if any(base.name == "BackgroundService" for base in owner.parameters):
            yield declared("job", owner.text, project.member(ref, "ExecuteAsync") or ref, path, owner)
        is_controller = owner.text.endswith("Controller") or owner.decorated_by("ApiController")
        if is_controller and not _has_modifier(interpreter, path, owner, "abstract"):
            lineage = project.lineage(ref)
            routed = ((file, attributes) for file, node in lineage if (attributes := node.decorated_by("Route")))
            prefixes = _templates(interpreter, *next(routed, (path, [])))
            for file, node in lineage:
                for action in node.own("function"):
                    yield from _routes(interpreter, file, owner, action, prefixes)


def _routes(interpreter: Interpreter, path: str, owner: Node, action: Node, prefixes: list[str]) -> Iterator[Entry]:
    """The routes of one method of a controller, from its attributes or else by convention."""
    verbs, routes = action.decorated_by(*_ATTRIBUTES), action.decorated_by("Route")
    is_action = _has_modifier(interpreter, path, action, "public") and not _has_modifier(
        interpreter, path, action, "override"
    )
    if action.decorated_by("NonAction") or not (verbs or routes or is_action):
        return
    areas = _templates(interpreter, path, owner.decorated_by("Area"))
    names = _templates(interpreter, path, action.decorated_by("ActionName"))
    tokens = {
        "controller": owner.text.removesuffix("Controller"),
        "action": next(iter(names), action.text.removesuffix("Async")),
        "area": next(iter(areas), ""),
    }
    for verb in verbs or [action]:
        templates = _templates(interpreter, path, [verb]) or _templates(interpreter, path, routes)
        for prefix, template in product(prefixes or [""], templates or [""]):
            address = trimmed(template.lstrip("~")) if template.startswith(("/", "~/")) else trimmed(prefix, template)
            if not (prefixes or templates):
                address = _conventional(interpreter)
            address = re.sub(_TOKEN, lambda token: tokens[token["name"]], address)
            method = _ATTRIBUTES.get(verb.name, ANY)
            yield declared("route", address, interpreter.project.defined(path, action), path, verb, method)


def _templates(interpreter: Interpreter, path: str, attributes: list[Node]) -> list[str]:
    return [interpreter.text_of(path, node) for attribute in attributes for node in attribute.arguments[:1]]


def _has_modifier(interpreter: Interpreter, path: str, node: Node, modifier: str) -> bool:
    line = interpreter.project.lines(path)[node.line - 1]
    return modifier in line[: node.column].split()


def _conventional(interpreter: Interpreter) -> str:
    """The pattern of an action that has no route of its own, if the application has just one."""
    project, patterns = interpreter.project, set[str]()
    if project.spells("MapDefaultControllerRoute", "csharp"):
        patterns.add("{controller}/{action}/{id?}")
    for file in project.files.mentioning("MapControllerRoute", "csharp"):
        patterns.update(re.findall(r'"([^"\n]*\{controller[^"\n]*)"', project.text(file)))
    return trimmed(patterns.pop() if len(patterns) == 1 else computed("convention") + "/{controller}/{action}")


FRAMEWORK = RouteFramework(
    "ASP.NET",
    ("csharp",),
    signs="WebApplication Controller ControllerBase MapGet MapPost BackgroundService",
    marker=r"\.Map(?:Get|Post|Put|Patch|Delete|Methods|Group)\b|WebApplication\.Create"
    r"|class \w+Controller\b|\[ApiController|: BackgroundService",
    calls={"Build": _build, "Create": _build, "MapGroup": _group, **dict.fromkeys((*_MAPS, "MapMethods"), _map)},
    read=_read,
)
