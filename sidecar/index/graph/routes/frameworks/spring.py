"""Spring, in Java and Kotlin: controllers, with the mappings of their interfaces; scheduled methods and listeners."""

import re
from collections.abc import Iterator
from itertools import product

from sidecar.index.graph.routes.framework import JVM, RouteFramework, declared, slashed
from sidecar.index.graph.routes.interpreter import Interpreter
from sidecar.index.graph.routes.project import ProjectFiles
from sidecar.index.graph.routes.syntax import Node
from sidecar.index.graph.routes.values import ANY, Entry

_MAPPINGS = {f"{verb}Mapping": verb.upper() for verb in ("Get", "Post", "Put", "Patch", "Delete")}
_JOBS = ("Scheduled", "KafkaListener", "RabbitListener", "JmsListener")


def _read(interpreter: Interpreter, path: str) -> Iterator[Entry]:
    project = interpreter.project
    for owner in project.tree(path).all("class"):
        for function in owner.own("function"):
            for annotation in function.decorated_by(*_JOBS):
                yield declared(
                    "job", f"{owner.text}.{function.text}", project.defined(path, function), path, annotation
                )
        if owner.decorated_by("Controller", "RestController"):
            yield from _routes(interpreter, path, owner)


def _routes(interpreter: Interpreter, path: str, owner: Node) -> Iterator[Entry]:
    """The routes of a controller. The nearest type with a mapping of its own gives their prefix."""
    project = interpreter.project
    if not (controller := project.defined(path, owner)):
        return
    lineage = [(path, owner), *project.lineage(controller)[1:]]
    shared = [(file, mapping) for file, node in lineage for mapping in node.decorated_by("RequestMapping")]
    prefixes = _paths(interpreter, *shared[0]) if shared else [""]
    context = _context_path(project, path)
    for file, node in lineage:
        for function in node.own("function"):
            overriding = project.member(controller, function.text) if node is not owner else None
            handler = overriding or project.defined(file, function)
            for mapping in function.decorated_by("RequestMapping", *_MAPPINGS):
                for method, *pieces in product(_methods(mapping), prefixes, _paths(interpreter, file, mapping)):
                    yield declared("route", slashed([context, *pieces]), handler, file, mapping, method)


def _paths(interpreter: Interpreter, path: str, mapping: Node) -> list[str]:
    given = [mapping.option("value", "path"), *mapping.arguments]
    return [interpreter.text_of(path, node) for listed in filter(None, given) for node in listed.items()] or [""]


def _methods(mapping: Node) -> list[str]:
    listed = mapping.option("method")
    return [node.text for node in listed.items()] if listed else [_MAPPINGS.get(mapping.name, ANY)]


def _context_path(project: ProjectFiles, path: str) -> str:
    resources = f"{path.partition('src/main/')[0]}src/main/resources/application"
    settings = "\n".join(project.text(f"{resources}.{ending}") for ending in ("properties", "yml", "yaml"))
    setting = re.search(
        r"""^(?: +|server\.servlet\.)context-path *[:=] *["']?(?P<path>[^\s"']+)""", settings, re.MULTILINE
    )
    return setting["path"] if setting else ""


FRAMEWORK = RouteFramework(
    "Spring",
    JVM,
    signs="Controller RestController Scheduled",
    marker=rf"@(?:Controller|RestController|{'|'.join(_JOBS)})\b",
    read=_read,
)
