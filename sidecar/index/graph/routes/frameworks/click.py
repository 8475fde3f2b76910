"""The commands of Click and Typer, which Flask's are too."""

from collections.abc import Iterator

from sidecar.index.graph.routes.framework import PYTHON, RouteFramework, declared
from sidecar.index.graph.routes.interpreter import Interpreter
from sidecar.index.graph.routes.values import Entry


def _read(interpreter: Interpreter, path: str) -> Iterator[Entry]:
    for function in interpreter.project.tree(path).all("function"):
        for decorator in function.decorated_by("command"):
            given = decorator.option("name") or next(iter(decorator.arguments), None)
            name = interpreter.text_of(path, given) or function.text.lower().replace("_", "-")
            yield declared("command", name, interpreter.project.defined(path, function), path, decorator)


FRAMEWORK = RouteFramework(
    "Click", PYTHON, signs="click typer flask", marker=r"@[\w.]+\.command\b", read=_read, has_routes=False
)
