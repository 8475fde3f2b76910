"""The commands of Click and Typer, which Flask's are too."""

from collections.abc import Iterator

from sidecar.index.graph.routes.framework import PYTHON, Framework, declared
from sidecar.index.graph.routes.program import Program
from sidecar.index.graph.routes.values import Entry


def _read(program: Program, path: str) -> Iterator[Entry]:
    for function in program.project.tree(path).all("function"):
        for decorator in function.decorated_by("command"):
            given = decorator.option("name") or next(iter(decorator.arguments), None)
            name = program.text_of(path, given) or function.text.lower().replace("_", "-")
            yield declared("command", name, program.project.defined(path, function), path, decorator)


FRAMEWORK = Framework(
    "Click", PYTHON, signs="click typer flask", marker=r"@[\w.]+\.command\b", read=_read, has_routes=False
)
