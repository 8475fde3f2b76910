"""NestJS: controllers under the global prefix, and scheduled or queued jobs."""

from collections.abc import Iterator
from itertools import product

from sidecar.index.graph.routes.framework import SCRIPT, Framework, declared, trimmed
from sidecar.index.graph.routes.program import Program
from sidecar.index.graph.routes.project import shared_steps
from sidecar.index.graph.routes.syntax import Node
from sidecar.index.graph.routes.values import ANY, METHODS, Entry, computed

_VERBS = {method.capitalize(): method for method in METHODS} | {"All": ANY, "Sse": "GET"}
_JOBS = ("Cron", "Interval", "Timeout", "Process", "MessagePattern", "EventPattern")


def _read(program: Program, path: str) -> Iterator[Entry]:
    project = program.project
    for owner in project.tree(path).own("class"):
        for function in owner.own("function"):
            handler = project.defined(path, function)
            for decorator in function.decorated_by(*_JOBS):
                yield declared("job", f"{owner.text}.{function.text}", handler, path, decorator)
            for controller, decorator in product(owner.decorated_by("Controller"), function.decorated_by(*_VERBS)):
                prefix = _prefix(program, path, owner, function)
                for pieces in product(_paths(program, path, controller), _paths(program, path, decorator)):
                    yield declared("route", trimmed(prefix, *pieces), handler, path, decorator, _VERBS[decorator.name])


def _paths(program: Program, path: str, decorator: Node) -> list[str]:
    given = decorator.option("path") or next((node for node in decorator.arguments if node.kind != "map"), None)
    return [program.text_of(path, node) for node in given.items()] if given else [""]


def _prefix(program: Program, path: str, owner: Node, function: Node) -> str:
    """The global prefix and the version in the path. Of several applications, the nearest to the controller counts."""
    project = program.project
    setups = {
        file for name in ("setGlobalPrefix", "enableVersioning") for file in project.files.mentioning(name, "script")
    }
    setups &= project.marked.keys()
    if not setups:
        return ""
    setup = max(sorted(setups), key=lambda file: shared_steps(file.split("/"), path.split("/")))
    prefix = version = ""
    for call in project.tree(setup).all("call"):
        if call.name == "setGlobalPrefix" and call.arguments:
            given = call.arguments[0]
            local = (node.parts[1] for node in project.tree(setup).all("assign") if node.parts[0].text == given.text)
            prefix = program.text_of(setup, next(local, given) if given.kind == "name" else given)
        elif call.name == "enableVersioning" and (not (kind := call.option("type")) or kind.text == "URI"):
            own = [node.arguments[0] for node in function.decorated_by("Version") if node.arguments]
            own += filter(None, (node.option("version") for node in owner.decorated_by("Controller")))
            number = program.text_of(path, own[0]) if own else program.text_of(setup, call.option("defaultVersion"))
            version = "" if number in ("", computed("VERSION_NEUTRAL")) else f"v{number}"
    return trimmed(prefix, version)


FRAMEWORK = Framework(
    "NestJS",
    SCRIPT,
    signs="nestjs",
    marker=rf"@(?:Controller|{'|'.join(_JOBS)})\(|\.(?:setGlobalPrefix|enableVersioning)\(",
    read=_read,
)
