"""Spring, in Java and Kotlin: controllers, with the mappings of their interfaces; scheduled methods and listeners."""

import re
from collections.abc import Iterator
from itertools import product

from sidecar.index.graph.routes.framework import JVM, Framework, declared, slashed
from sidecar.index.graph.routes.program import Program
from sidecar.index.graph.routes.project import Project
from sidecar.index.graph.routes.syntax import Node
from sidecar.index.graph.routes.values import ANY, Entry

_MAPPINGS = {f"{verb}Mapping": verb.upper() for verb in ("Get", "Post", "Put", "Patch", "Delete")}
_JOBS = ("Scheduled", "KafkaListener", "RabbitListener", "JmsListener")


def _read(program: Program, path: str) -> Iterator[Entry]:
    project = program.project
    for owner in project.tree(path).all("class"):
        for function in owner.own("function"):
            for annotation in function.decorated_by(*_JOBS):
                yield declared(
                    "job", f"{owner.text}.{function.text}", project.defined(path, function), path, annotation
                )
        if owner.decorated_by("Controller", "RestController") and (controller := project.defined(path, owner)):
            lineage = [(path, owner), *project.lineage(controller)[1:]]
            shared = [(file, mapping) for file, node in lineage for mapping in node.decorated_by("RequestMapping")]
            prefixes = _paths(program, *shared[0]) if shared else [""]
            context = _context_path(project, path)
            for file, node in lineage:
                for function in node.own("function"):
                    overriding = project.member(controller, function.text) if node is not owner else None
                    handler = overriding or project.defined(file, function)
                    for mapping in function.decorated_by("RequestMapping", *_MAPPINGS):
                        for method, *pieces in product(_methods(mapping), prefixes, _paths(program, file, mapping)):
                            yield declared("route", slashed([context, *pieces]), handler, file, mapping, method)


def _paths(program: Program, path: str, mapping: Node) -> list[str]:
    given = [mapping.option("value", "path"), *mapping.arguments]
    return [program.text_of(path, node) for listed in filter(None, given) for node in listed.items()] or [""]


def _methods(mapping: Node) -> list[str]:
    listed = mapping.option("method")
    return [node.text for node in listed.items()] if listed else [_MAPPINGS.get(mapping.name, ANY)]


def _context_path(project: Project, path: str) -> str:
    resources = f"{path.partition('src/main/')[0]}src/main/resources/application"
    settings = "\n".join(project.text(f"{resources}.{ending}") for ending in ("properties", "yml", "yaml"))
    found = re.search(r"""^(?: +|server\.servlet\.)context-path *[:=] *["']?([^\s"']+)""", settings, re.MULTILINE)
    return found[1] if found else ""


FRAMEWORK = Framework(
    "Spring",
    JVM,
    signs="Controller RestController Scheduled",
    marker=rf"@(?:Controller|RestController|{'|'.join(_JOBS)})\b",
    read=_read,
)
