"""Whether the packages that are installed are those that a version of the project asks for.

Go, Cargo, Maven and Gradle find that out themselves. Python and Node run with whatever is there.
"""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sidecar.errors import Unreadable
from sidecar.runner.programs import Programs
from sidecar.runner.projects import Kind, Project, text_of
from sidecar.workspace.libraries import packages_of
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import decode

# The endings of the files that are run with such packages, or that ask for them.
ENDINGS: dict[Kind, tuple[str, ...]] = {
    "python": (".py", ".pyi", "pyproject.toml", "requirements.txt", "uv.lock", "poetry.lock", "pdm.lock"),
    "node": (
        ".js",
        ".jsx",
        ".mjs",
        ".cjs",
        ".ts",
        ".tsx",
        ".vue",
        "package.json",
        "lock.json",
        "lock.yaml",
        "yarn.lock",
    ),
}

_PYTHON_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")
_NODE_LOCKS = ("package-lock.json", "pnpm-lock.yaml", "yarn.lock")
# An environment brings these along, whatever the project says.
_INSTALLERS = ("pip", "setuptools", "wheel")
_REQUIREMENT = re.compile(
    r"(?P<name>[A-Za-z0-9][\w.-]*)(?:\[[^\]]*\])?\s*(?:==\s*(?P<version>[\w.!+]+)|[<>~!=][^;#]*)?\s*(?:[#\\].*)?"
)
_BAD_MANIFEST = (ValueError, LookupError, TypeError, AttributeError, OSError)


class Requirement(NamedTuple):
    """A package that the file `path` asks for, with its `version` if that is pinned."""

    path: str
    name: str
    version: str | None


def mismatches(snapshot: Snapshot, project: Project, programs: Programs) -> list[str]:
    """A clause for each package that is missing, or is installed in another version."""
    with suppress(*_BAD_MANIFEST):
        if project.kind == "node":
            return list(_node_mismatches(snapshot, project))
        if project.kind == "python" and (environment := programs.python_environment(project.folder)):
            return list(dict.fromkeys(_python_mismatches(snapshot, project, _python_packages(environment))))
    return []


def are_lacking(snapshot: Snapshot, project: Project, programs: Programs) -> bool:
    """Whether the project asks for packages that are not installed as it wants them."""
    if project.kind == "python" and not programs.python_environment(project.folder):
        return bool(python_requirements(snapshot, project))
    return bool(mismatches(snapshot, project, programs))


def python_requirements(snapshot: Snapshot, project: Project) -> list[Requirement]:
    """The packages that a project asks for. One with a condition or an address is left out."""
    pyproject, requirements = project.path("pyproject.toml"), project.path("requirements.txt")
    lists = {requirements: text_of(snapshot, requirements).split("\n")}
    with suppress(*_BAD_MANIFEST):
        lists[pyproject] = list(map(str, tomllib.loads(text_of(snapshot, pyproject))["project"]["dependencies"]))
    found = ((path, _REQUIREMENT.fullmatch(line.strip())) for path, lines in lists.items() for line in lines)
    return [Requirement(path, _normal(required["name"]), required["version"]) for path, required in found if required]


def stamp(root: Path, project: Project, programs: Programs) -> list[int]:
    """A value that changes when a package is installed or removed."""
    folders = [root / folder / "node_modules" for folder in _upwards(project)]
    folders += [folder / name for folder in folders for name in (".package-lock.json", ".modules.yaml")]
    if environment := programs.python_environment(project.folder):
        folders += packages_of(environment)
    return [folder.stat().st_mtime_ns for folder in folders if folder.exists()]


def _python_mismatches(snapshot: Snapshot, project: Project, installed: dict[str, str]) -> Iterator[str]:
    lock_path, lock = _nearest(snapshot, project, _PYTHON_LOCKS)
    locked: dict[str, list[str]] = {}
    # Parsing a large lock file as TOML takes longer than many tools run.
    for name, version, source in re.findall(r'^name = "(.+)"\nversion = "(.+)"\n(.*)', lock, re.MULTILINE):
        if not re.search("editable|virtual|directory", source):
            locked.setdefault(_normal(name), []).append(version)
    for name, versions in locked.items():
        if name in installed and name not in _INSTALLERS and not _is_among(installed[name], versions):
            yield f"{lock_path} asks for {name} {versions[-1]}, but {installed[name]} is installed"
    for path, name, version in python_requirements(snapshot, project):
        if name not in installed:
            yield f"{path} asks for {name}, which is not installed"
        elif version and name not in (*_INSTALLERS, *locked) and not _is_among(installed[name], [version]):
            yield f"{path} asks for {name} {version}, but {installed[name]} is installed"


def _python_packages(environment: Path) -> dict[str, str]:
    """The version of each installed package. An environment may take in the packages of another."""
    folders = packages_of(environment)
    for listing in [listing for folder in folders for listing in folder.glob("*.pth")]:
        folders += map(Path, re.findall(r"/[^\s'\"]+/site-packages\b", listing.read_text("utf-8", errors="replace")))
    records = (record.stem.split("-") for folder in reversed(folders) for record in folder.glob("*-*.*-info"))
    return {_normal(name): version for name, version, *_ in records}


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _is_among(installed: str, versions: list[str]) -> bool:
    """Whether a version is one of several. 1.0 equals 1.0.0, and a local label such as +cpu does not count."""
    plain = [re.sub(r"(?:\.0)*(?:\+.*)?$", "", version, count=1) for version in (installed, *versions)]
    return plain[0] in plain[1:]


def _node_mismatches(snapshot: Snapshot, project: Project) -> Iterator[str]:
    manifest_path = project.path("package.json")
    manifest = json.loads(text_of(snapshot, manifest_path))
    lock_path, lock = _nearest(snapshot, project, _NODE_LOCKS)
    is_locked = _node_lock(lock_path, lock)
    for name, wanted in (manifest.get("dependencies", {}) | manifest.get("devDependencies", {})).items():
        places = [snapshot.root / folder / "node_modules" / name for folder in _upwards(project)]
        places += [folder / "node_modules" / name for folder in snapshot.root.parents]
        place = next((place for place in places if place.is_symlink() or place.exists()), None)
        if not place:
            yield f"{manifest_path} asks for {name}, which is not installed"
        elif lock and ":" not in wanted and "node_modules" in place.resolve().parts:
            version = json.loads((place / "package.json").read_bytes())["version"]
            if not is_locked(name, version):
                yield f"{name} {version} is installed, which {lock_path} does not ask for"


def _node_lock(path: str, text: str) -> Callable[[str, str], bool]:
    """A test for whether the lock file has a version of a package."""
    if path.endswith("package-lock.json") and (packages := json.loads(text).get("packages")):
        locked = {(place.split("node_modules/")[-1], entry.get("version")) for place, entry in packages.items()}
        return lambda name, version: (name, version) in locked
    if path.endswith("pnpm-lock.yaml"):
        return lambda name, version: f"{name}@{version}" in text or f"/{name}/{version}" in text
    if path.endswith("yarn.lock"):
        locked = set(re.findall(r'^"?(@?[^@\s]+)@.*\n\s+version:? "?([^"\s]+)', text, re.MULTILINE))
        return lambda name, version: (name, version) in locked
    return lambda name, version: True


def _nearest(snapshot: Snapshot, project: Project, names: tuple[str, ...]) -> tuple[str, str]:
    """The path and the text of a lock file, or two empty strings."""
    paths = (Project(folder, project.kind).path(name) for folder in _upwards(project) for name in names)
    for path in filter(snapshot.exists, paths):
        with suppress(Unreadable):
            # Only names and versions are taken from it, and masking so large a file would take long.
            text = snapshot.overlay[path] if path in snapshot.overlay else decode(snapshot.tree.data(path))
            return path, text or ""
    return "", ""


def _upwards(project: Project) -> list[str]:
    return [folder.as_posix() for folder in Path(project.folder, "_").parents]
