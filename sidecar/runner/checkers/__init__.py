"""The compilers, type checkers and linters that Sidecar knows, and which of them a change calls for."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from sidecar.runner.checkers import compiled, node, python
from sidecar.runner.checkers.checker import Checker, Target, ToolCommand
from sidecar.runner.dependents import affected
from sidecar.runner.programs import Programs
from sidecar.runner.projects import Project
from sidecar.workspace.snapshot import Snapshot

CHECKERS = [*python.CHECKERS, *node.CHECKERS, *compiled.CHECKERS]


def checks_for(
    snapshot: Snapshot,
    projects: Sequence[Project],
    changed: Collection[str],
    programs: Programs,
    is_sketch: bool = False,
) -> Iterator[ToolCommand]:
    """The tools' commands that a change calls for. A project comes before those that depend on it."""
    for checker in CHECKERS:
        inputs = sorted(filter(checker.inputs.search, changed))
        of_kind = [project for project in projects if project.kind == checker.kind]
        reached = affected(snapshot, of_kind, inputs)
        users = (_user(checker, Target(project, snapshot, of_kind, inputs, programs, is_sketch)) for project in reached)
        for target in {target.project: target for target in users if target}.values():
            yield from checker.checks(target)


def _user(checker: Checker, target: Target) -> Target | None:
    """The project itself if it uses the tool, or else the nearest one around it that does."""
    around = [project for project in target.projects if project.holds(target.project.folder)]
    around.sort(key=lambda project: (project.folder != ".", len(project.folder)), reverse=True)
    return next(filter(checker.is_used, (replace(target, project=project) for project in around)), None)
