"""What a project needs from the workspace beside a snapshot's files: dependencies, links and generated code."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sidecar.workspace.disk import Disk
from sidecar.workspace.git import LINK, SUBMODULE, GitTree
from sidecar.workspace.policy import ALWAYS_IGNORED
from sidecar.workspace.roots import enclosing_repository
from sidecar.workspace.snapshot import Snapshot

# Ignored files may be private, so only those are taken whose names say that a build wrote them.
_GENERATED_FILE = re.compile(
    r""".*\.(?:so|pyd|dylib|node|d\.ts) | _{0,2}version_{0,2}\.py | .*_pb2(?:_grpc)?\.pyi? | .*(?:\.pb|_templ)\.go
      | .*[._](?:gen|generated)\.\w+ | Cargo\.lock | go\.work(?:\.sum)?""",
    re.VERBOSE,
)
_GENERATED_FOLDER = re.compile(r".*\.egg-info|_{0,2}generated_{0,2}|gen|\.svelte-kit|\.nuxt|\.astro|\.react-router")
# One package of a monorepo imports another through what that one has built.
_PACKAGE_OUTPUT = ("dist", "lib", ".next/types")
_PART_OF_AN_ENVIRONMENT = re.compile(
    r"s?bin|Scripts|[Ll]ib(?:64|exec|rary)?|[Ii]nclude|share|ssl|man|conda-meta|[\w-]+-conda-[\w-]+|pyvenv\.cfg"
)
_NOTE_IN_AN_ENVIRONMENT = (".gitignore", ".lock", "CACHEDIR.TAG", "pip.conf")


@dataclass
class Survey:
    """What a copy needs beside a snapshot's files.

    `dependencies` maps the place of each folder of packages to where it really lies. Other paths are relative to the
    root. `extra_files` are read from the disk whatever the snapshot is: generated code, and the files of submodules.
    """

    dependencies: dict[Path, Path] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    extra_files: list[str] = field(default_factory=list)


def is_python_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")  # noqa: PTH112, PTH113


def take_survey(snapshot: Snapshot) -> Survey:
    root, tree = snapshot.root, snapshot.tree
    survey = Survey()
    folders = folders_of([*tree.entries, *snapshot.overlay])
    if isinstance(tree, Disk):
        folders |= tree.folders
    for folder in sorted(folders):
        if not survey.dependencies.keys().isdisjoint((root / folder / "_").parents):
            continue
        for name in _names_in(root / folder):
            path = name if folder == "." else f"{folder}/{name}"
            if path not in tree.entries:
                _note(survey, snapshot, path, is_listed=path in folders)
    if isinstance(tree, GitTree):
        _note_what_git_holds(survey, tree)
    top = enclosing_repository(root) or root
    for above in (folder for folder in root.parents if folder.is_relative_to(top)):
        for name in _names_in(above):
            if _is_dependency(above / name):
                survey.dependencies |= _dependencies_at(above / name)
    return survey


def folders_of(paths: list[str]) -> set[str]:
    """All the folders above these files, the root among them."""
    folders = {"."}
    for path in paths:
        while (path := posixpath.dirname(path).rstrip("/")) and path not in folders:
            folders.add(path)
    return folders


def _note(survey: Survey, snapshot: Snapshot, path: str, is_listed: bool) -> None:
    place = snapshot.root / path
    if _is_dependency(place) or (place.name == "vendor" and not is_listed and _is_ignored_folder(snapshot, path)):
        survey.dependencies |= _dependencies_at(place)
    elif is_listed or place.name in ALWAYS_IGNORED:
        return
    elif place.is_symlink():
        if not isinstance(snapshot.tree, GitTree):
            survey.links[path] = str(place.readlink())
    elif _GENERATED_FILE.fullmatch(place.name):
        if place.is_file() and snapshot.tree.ignores(path):
            survey.extra_files.append(path)
    elif _GENERATED_FOLDER.fullmatch(place.name):
        if _is_ignored_folder(snapshot, path):
            survey.extra_files += _files_under(snapshot.root, path)
    elif snapshot.exists(posixpath.join(posixpath.dirname(path), "package.json")):
        for output in _PACKAGE_OUTPUT:
            if output.partition("/")[0] == place.name and _is_ignored_folder(snapshot, path):
                survey.extra_files += _files_under(snapshot.root, posixpath.join(posixpath.dirname(path), output))


def _note_what_git_holds(survey: Survey, tree: GitTree) -> None:
    for path, (reason, blob) in tree.others.items():
        if reason == LINK and (target := tree.repository.blob(blob)) and b"\0" not in target:
            survey.links[path] = os.fsdecode(target)
        elif reason == SUBMODULE and tree.workspace:
            survey.extra_files += [name for name in tree.workspace.entries if name.startswith(path + "/")]


def _is_dependency(place: Path) -> bool:
    """Whether a folder holds packages. A link must lead to a folder of the same kind, as it could lead anywhere."""
    if place.name == "node_modules":
        return place.is_dir() and place.resolve().name == "node_modules"
    return is_python_environment(place)


def _dependencies_at(place: Path) -> dict[Path, Path]:
    """What to mount for a folder of packages. An environment may share its folder with files that must stay out."""
    real = place.resolve()
    if is_python_environment(real):
        names = [name for name in _names_in(real) if name not in _NOTE_IN_AN_ENVIRONMENT]
        if (parts := list(filter(_PART_OF_AN_ENVIRONMENT.fullmatch, names))) != names:
            # A link could lead anywhere, but `lib64` leads to `lib`.
            inside = (name for name in parts if (real / name).resolve().parent == real)
            return {place / name: (real / name).resolve() for name in inside if (real / name).resolve().name in parts}
    return {place: real}


def _is_ignored_folder(snapshot: Snapshot, path: str) -> bool:
    place = snapshot.root / path
    return place.is_dir() and not place.is_symlink() and snapshot.tree.ignores(path)


def _names_in(folder: Path) -> list[str]:
    with suppress(OSError):
        if os.path.realpath(folder) == str(folder):
            return os.listdir(folder)  # noqa: PTH208
    return []


def _files_under(root: Path, folder: str) -> Iterator[str]:
    for parent, subfolders, names in os.walk(root / folder):
        subfolders[:] = [name for name in subfolders if name not in ALWAYS_IGNORED]
        # With its record of an earlier build, tsc would take the copy for up to date.
        wanted = (name for name in names if not name.endswith(".tsbuildinfo"))
        yield from (Path(parent, name).relative_to(root).as_posix() for name in wanted)
