"""The projects of a workspace: the folders in which a language's tools are run. A monorepo has several."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sidecar.workspace.snapshot import Snapshot

Kind = Literal["python", "node", "go", "cargo", "maven", "gradle"]

MANIFESTS: dict[Kind, tuple[str, ...]] = {
    "python": ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "manage.py", "tox.ini", "pytest.ini"),
    "node": ("package.json",),
    "go": ("go.mod",),
    "cargo": ("Cargo.toml",),
    "maven": ("pom.xml",),
    "gradle": ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"),
}

_KIND_OF = {name: kind for kind, names in MANIFESTS.items() for name in names}
# A manifest in such a folder belongs to a dependency or to a test's data.
_NOT_OWN = frozenset({"vendor", "testdata", "fixtures", "__fixtures__", "third_party"})


@dataclass(frozen=True, order=True)
class Project:
    """A folder with a manifest, or the root, which is `.`. One with manifests of two kinds is two projects."""

    folder: str
    kind: Kind

    def holds(self, path: str) -> bool:
        return lies_in(path, self.folder)

    def path(self, name: str) -> str:
        """The workspace's path of a file that is named from the project's folder."""
        return posixpath.normpath(posixpath.join(self.folder, name))

    def relative(self, path: str) -> str:
        """A path of the workspace, as it is named from the project's folder."""
        return posixpath.relpath(f"/{path}", f"/{self.folder}")


def lies_in(path: str, folder: str) -> bool:
    """Whether a path is a folder of the workspace, or lies below it. The root is `.`."""
    return folder in (".", path) or path.startswith(folder + "/")


def find_projects(snapshot: Snapshot) -> list[Project]:
    """A project for each manifest. Python needs none: its files that lie in no project make one at the root."""
    projects = set()
    for path in snapshot.paths:
        folder, name = posixpath.split(path)
        if name in _KIND_OF and _NOT_OWN.isdisjoint(folder.split("/")):
            projects.add(Project(folder or ".", _KIND_OF[name]))
    if any(path.endswith(".py") and not owner(projects, path, "python") for path in snapshot.paths):
        projects.add(Project(".", "python"))
    return sorted(projects)


def owner(projects: Iterable[Project], path: str, kind: Kind) -> Project | None:
    """The innermost project of a kind that holds a path."""
    holders = [project for project in projects if project.kind == kind and project.holds(path)]
    return max(holders, key=lambda project: (project.folder != ".", len(project.folder)), default=None)


def text_of(snapshot: Snapshot, path: str) -> str:
    """The text of a manifest, or nothing if there is none."""
    return (snapshot.exists(path) and snapshot.text_or_none(path)) or ""
