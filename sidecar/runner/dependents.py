"""Which projects of a monorepo a change can break. Their manifests say, and in doubt a project counts."""

import posixpath
import re
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from sidecar.runner.projects import MANIFESTS, Project, owner, text_of
from sidecar.workspace.snapshot import Snapshot

# The first name in a manifest is the project's own: package.json, pyproject.toml, Cargo.toml, setup.py and go.mod.
_OWN_NAME = re.compile(r"""^\s*(?:\{?\s*"?name"?\s*[:=]\s*["']|module\s+)(?P<name>[^\s"',]+)""", re.MULTILINE)
_ALSO_NAME_OTHERS = ("tsconfig.json", "requirements.txt", "mypy.ini", "pyrightconfig.json")
_SHARED_SETTINGS = re.compile(r"(?:^|/)(?:tsconfig[\w.-]*\.json|go\.work|[\w-]*[.-]lock(?:\.\w+)?)$")


def affected(snapshot: Snapshot, projects: Sequence[Project], changed: Sequence[str]) -> list[Project]:
    """Of projects of one kind, those that hold a changed file or depend on one that does. Dependencies come first."""
    if not projects or not changed:
        return []
    reached = {project for path in changed if (project := owner(projects, path, projects[0].kind))}
    for path in filter(_SHARED_SETTINGS.search, changed):
        around = Project(posixpath.dirname(path) or ".", projects[0].kind)
        reached.update(project for project in projects if around.holds(project.folder))
    manifests = {project: _manifests(snapshot, project) for project in projects}
    needs: dict[Project, set[Project]] = {project: set() for project in sorted(reached)}
    waiting = list(needs)
    while waiting:
        dependency = waiting.pop()
        for project in _dependents(snapshot, dependency, manifests):
            if project not in needs:
                waiting.append(project)
            needs.setdefault(project, set()).add(dependency)
    try:
        return list(TopologicalSorter({project: sorted(needed) for project, needed in needs.items()}).static_order())
    except CycleError:
        return list(needs)


def _dependents(snapshot: Snapshot, dependency: Project, manifests: dict[Project, str]) -> list[Project]:
    """The projects whose manifests spell another's name or path. If the root's tsconfig gives it an alias, all do."""
    own_name = _OWN_NAME.search(manifests[dependency])
    aliases = "".join(text_of(snapshot, name) for name in ("tsconfig.json", "tsconfig.base.json"))
    paths = re.search(r'"paths"\s*:\s*\{[^}]*', aliases) if dependency.kind == "node" else None
    has_alias = paths is not None and f"{dependency.folder}/" in paths[0]
    dependents = []
    for project, text in manifests.items():
        spellings = [own_name["name"]] if own_name else []
        if not dependency.holds(project.folder):
            spellings.append(project.relative(dependency.folder))
        patterns = (re.sub(r"\\-|_", "[-_]", re.escape(spelling)) for spelling in spellings)
        is_named = any(re.search(rf"(?<![\w-]){pattern}(?![\w-])", text) for pattern in patterns)
        if project != dependency and (has_alias or is_named):
            dependents.append(project)
    return dependents


def _manifests(snapshot: Snapshot, project: Project) -> str:
    return "\n".join(text_of(snapshot, project.path(name)) for name in (*MANIFESTS[project.kind], *_ALSO_NAME_OTHERS))
