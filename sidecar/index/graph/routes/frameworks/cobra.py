"""The commands of Cobra."""

from collections.abc import Iterator

from sidecar.index.graph.routes.framework import GO, Framework, declared
from sidecar.index.graph.routes.program import Program
from sidecar.index.graph.routes.values import Entry


def _read(program: Program, path: str) -> Iterator[Entry]:
    for command in program.project.tree(path).all("call"):
        usage, run = command.option("Use"), command.option("Run", "RunE")
        if command.name == "Command" and usage and run:
            name = program.text_of(path, usage).partition(" ")[0]
            yield declared("command", name, program.handler(program.value(path, run)), path, usage)


FRAMEWORK = Framework("Cobra", GO, signs="cobra", marker=r"cobra\.Command\{", read=_read, has_routes=False)
