"""NestJS: controllers under the global prefix, and scheduled or queued jobs."""

from collections.abc import Iterator
from itertools import product

from sidecar.index.graph.routes.framework import SCRIPT, RouteFramework, declared, trimmed
from sidecar.index.graph.routes.interpreter import Interpreter
from sidecar.index.graph.routes.project import shared_steps
from sidecar.index.graph.routes.syntax import Node
from sidecar.index.graph.routes.values import ANY, METHODS, Entry, computed

_VERBS = {method.capitalize(): method for method in METHODS} | {"All": ANY, "Sse": "GET"}
_JOBS = ("Cron", "Interval", "Timeout", "Process", "MessagePattern", "EventPattern")


def _read(interpreter: Interpreter, path: str) -> Iterator[Entry]:
    project = interpreter.project
    for owner in project.tree(path).own("class"):
        for function in owner.own("function"):
            handler = project.defined(path, function)
            for decorator in function.decorated_by(*_JOBS):
                yield declared("job", f"{owner.text}.{function.text}", handler, path, decorator)
            for controller, decorator in product(owner.decorated_by("Controller"), function.decorated_by(*_VERBS)):
                prefix = _prefix(interpreter, path, owner, function)
                for pieces in product(_paths(interpreter, path, controller), _paths(interpreter, path, decorator)):
                    yield declared("route", trimmed(prefix, *pieces), handler, path, decorator, _VERBS[decorator.name])


def _paths(interpreter: Interpreter, path: str, decorator: Node) -> list[str]:
    given = decorator.option("path") or next((node for node in decorator.arguments if node.kind != "map"), None)
    return [interpreter.text_of(path, node) for node in given.items()] if given else [""]


def _prefix(interpreter: Interpreter, path: str, owner: Node, function: Node) -> str:
    """The global prefix and the version in the path. Of several applications, the nearest to the controller counts."""
    project = interpreter.project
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
            local = (node.value for node in project.tree(setup).all("assign") if node.key.text == given.text)
            prefix = interpreter.text_of(setup, next(local, given) if given.kind == "name" else given)
        elif call.name == "enableVersioning" and (not (kind := call.option("type")) or kind.text == "URI"):
            own = [node.arguments[0] for node in function.decorated_by("Version") if node.arguments]
            own += filter(None, (node.option("version") for node in owner.decorated_by("Controller")))
            number = (
                interpreter.text_of(path, own[0]) if own else interpreter.text_of(setup, call.option("defaultVersion"))
            )
            version = "" if number in ("", computed("VERSION_NEUTRAL")) else f"v{number}"
    return trimmed(prefix, version)


FRAMEWORK = RouteFramework(
    "NestJS",
    SCRIPT,
    signs="nestjs",
    marker=rf"@(?:Controller|{'|'.join(_JOBS)})\(|\.(?:setGlobalPrefix|enableVersioning)\(",
    read=_read,
)
