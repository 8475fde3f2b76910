"""The commands of Cobra."""

from collections.abc import Iterator

from sidecar.index.graph.routes.framework import GO, RouteFramework, declared
from sidecar.index.graph.routes.interpreter import Interpreter
from sidecar.index.graph.routes.values import Entry


def _read(interpreter: Interpreter, path: str) -> Iterator[Entry]:
    for command in interpreter.project.tree(path).all("call"):
        usage, run = command.option("Use"), command.option("Run", "RunE")
        if command.name == "Command" and usage and run:
            name = interpreter.text_of(path, usage).partition(" ")[0]
            yield declared("command", name, interpreter.handler(interpreter.value(path, run)), path, usage)


FRAMEWORK = RouteFramework("Cobra", GO, signs="cobra", marker=r"cobra\.Command\{", read=_read, has_routes=False)
