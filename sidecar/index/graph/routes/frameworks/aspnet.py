"""ASP.NET Core: minimal APIs, controllers with attributes or the conventional route, and background services."""

import re
from collections.abc import Iterator
from itertools import product

from sidecar.index.graph.routes.framework import Call, Framework, declared, trimmed
from sidecar.index.graph.routes.program import Program
from sidecar.index.graph.routes.syntax import Node
from sidecar.index.graph.routes.values import ANY, METHODS, Entry, Router, computed, method_in

_ATTRIBUTES = {f"Http{method.capitalize()}": method for method in METHODS}
_MAPS = {f"Map{method.capitalize()}": method for method in METHODS}
_GROUP = r"\b(?:IEndpointRouteBuilder|RouteGroupBuilder)\b"
_APPLICATION = r"\bWebApplication\b|^endpoints$"


def _build(call: Call) -> Router | None:
    is_web = call.file_spells("WebApplication.Create") and not call.given
    return call.new_router(is_root=True) if is_web else None


def _group(call: Call) -> Router | None:
    return call.group(router, call.text(0, "prefix")) if (router := call.router(_APPLICATION, _GROUP)) else None


def _map(call: Call) -> Router | None:
    if len(call.given) < 2 or not (router := call.router(_APPLICATION, _GROUP)):
        return None
    methods = [_MAPS[call.name]] if call.name in _MAPS else map(method_in, call.texts(1))
    return call.add(router, methods, call.text(0), call.given[-1])


def _read(program: Program, path: str) -> Iterator[Entry]:
    project = program.project
    for owner in project.tree(path).all("class"):
        if not (ref := project.defined(path, owner)):
            continue
        if any(base.name == "BackgroundService" for base in owner.parameters):
            yield declared("job", owner.text, project.member(ref, "ExecuteAsync") or ref, path, owner)
        is_controller = owner.text.endswith("Controller") or owner.decorated_by("ApiController")
        if is_controller and not _has_modifier(program, path, owner, "abstract"):
            lineage = project.lineage(ref)
            routed = [(file, node) for file, node in lineage if node.decorated_by("Route")]
            prefixes = _templates(program, routed[0][0], routed[0][1].decorated_by("Route")) if routed else []
            for file, node in lineage:
                for action in node.own("function"):
                    yield from _routes(program, file, owner, action, prefixes)


def _routes(program: Program, path: str, owner: Node, action: Node, prefixes: list[str]) -> Iterator[Entry]:
    verbs, routes = action.decorated_by(*_ATTRIBUTES), action.decorated_by("Route")
    is_action = _has_modifier(program, path, action, "public") and not _has_modifier(program, path, action, "override")
    if action.decorated_by("NonAction") or not (verbs or routes or is_action):
        return
    areas = _templates(program, path, owner.decorated_by("Area"))
    tokens = {
        "controller": owner.text.removesuffix("Controller"),
        "action": next(
            iter(_templates(program, path, action.decorated_by("ActionName"))), action.text.removesuffix("Async")
        ),
        "area": next(iter(areas), ""),
    }
    for verb in verbs or [action]:
        templates = _templates(program, path, [verb]) or _templates(program, path, routes)
        for prefix, template in product(prefixes or [""], templates or [""]):
            address = trimmed(template.lstrip("~")) if template.startswith(("/", "~/")) else trimmed(prefix, template)
            if not (prefixes or templates):
                address = _conventional(program)
            address = re.sub(r"[\[{](controller|action|area)(?:=\w+)?[\]}]", lambda token: tokens[token[1]], address)
            method = _ATTRIBUTES.get(verb.name, ANY)
            yield declared("route", address, program.project.defined(path, action), path, verb, method)


def _templates(program: Program, path: str, attributes: list[Node]) -> list[str]:
    return [program.text_of(path, node) for attribute in attributes for node in attribute.arguments[:1]]


def _has_modifier(program: Program, path: str, node: Node, modifier: str) -> bool:
    line = program.project.lines(path)[node.line - 1]
    return modifier in line[: node.column].split()


def _conventional(program: Program) -> str:
    """The pattern of an action that has no route of its own, if the application has just one."""
    project, patterns = program.project, set[str]()
    if project.spells("MapDefaultControllerRoute"):
        patterns.add("{controller}/{action}/{id?}")
    for file in project.files.mentioning("MapControllerRoute", "csharp"):
        patterns.update(re.findall(r'"([^"\n]*\{controller[^"\n]*)"', project.text(file)))
    return trimmed(patterns.pop() if len(patterns) == 1 else computed("convention") + "/{controller}/{action}")


FRAMEWORK = Framework(
    "ASP.NET",
    ("csharp",),
    signs="WebApplication Controller ControllerBase MapGet MapPost BackgroundService",
    marker=r"\.Map(?:Get|Post|Put|Patch|Delete|Methods|Group)\b|WebApplication\.Create"
    r"|class \w+Controller\b|\[ApiController|: BackgroundService",
    calls={"Build": _build, "Create": _build, "MapGroup": _group, **dict.fromkeys((*_MAPS, "MapMethods"), _map)},
    read=_read,
)
