"""Where settings and agent files lie, and which of them may be read."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sidecar.config.agent_file import broken_agent, read_agent
from sidecar.config.layer import Layer
from sidecar.config.problems import Origin, Problem
from sidecar.config.settings_file import BIKE4MIND, CLAUDE, SIDECAR, Format, read_settings
from sidecar.errors import Unreadable
from sidecar.folders import config_folder
from sidecar.report import Severity
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot

MAX_FILE_BYTES = 500_000
MAX_AGENT_FILES = 2_000

_POLICY = Policy(max_file_bytes=MAX_FILE_BYTES)


@dataclass(frozen=True)
class Place:
    """A settings file in some `format` or, with none, a folder of agent files."""

    path: Path
    format: Format | None = None
    ours: bool = True

    def holds(self, file: Path) -> bool:
        return file == self.path if self.format else file.is_relative_to(self.path) and file.suffix.lower() == ".md"


BUILTIN = Place(Path(__file__).parent.parent / "agents" / "builtin")


def user_places() -> list[Place]:
    """Later places win, here and in `project_places`."""
    return [
        Place(Path.home() / ".claude" / "agents", ours=False),
        Place(Path.home() / ".bike4mind" / "config.json", BIKE4MIND),
        Place(config_folder() / "agents"),
        Place(config_folder() / "config.json", SIDECAR),
    ]


def project_places(root: Path) -> list[Place]:
    return [
        Place(root / ".claude" / "agents", ours=False),
        Place(root / ".claude" / "config.json", CLAUDE),
        Place(root / ".bike4mind" / "config.json", BIKE4MIND),
        Place(root / ".sidecar" / "agents"),
        Place(root / ".sidecar" / "config.json", SIDECAR),
    ]


def read_place(place: Place, root: Path | None = None) -> list[Layer]:
    """The layers on disk. Given a `root`, the files are a repository's, and no link may lead out of it."""
    try:
        files = [place.path] * os.path.lexists(place.path) if place.format else _agent_files(place.path, root)
    except Unreadable as error:
        return [Layer(Origin(place.path), problems=(_not_read(place.path, error, "warning"),))]
    layers = []
    for file in files:
        try:
            layers.append(_layer(place, file, _data(file, root)))
        except Unreadable as error:
            layers.append(_unreadable(place, file, error))
    return layers


def read_version(place: Place, project: Snapshot) -> list[Layer]:
    """The layers in a version of the project that is not the disk's."""
    version = Snapshot(project.root, project.tree, _POLICY, project.overlay)
    prefix = place.path.relative_to(project.root).as_posix()
    paths = {path for path in (*version.tree.entries, *version.overlay) if path.startswith(prefix)}
    layers = []
    for path in sorted(paths)[:MAX_AGENT_FILES]:
        if place.holds(file := project.root / path) and version.exists(path):
            try:
                layers.append(_layer(place, file, version.read(path)))
            except Unreadable as error:
                layers.append(_unreadable(place, file, error))
    return layers


@lru_cache(maxsize=2 * MAX_AGENT_FILES)
def _layer(place: Place, file: Path, content: bytes | str) -> Layer:
    text = _POLICY.admit(file.name, content) if content else ""
    return read_settings(file, text, place.format) if place.format else read_agent(file, text, ours=place.ours)


def _unreadable(place: Place, file: Path, error: Unreadable) -> Layer:
    problem = _not_read(file, error)
    return Layer(Origin(file), problems=(problem,)) if place.format else broken_agent(file, [problem])


def _not_read(file: Path, error: Unreadable, severity: Severity = "error") -> Problem:
    return Problem(file, 1, f"Not read: {error.reason.removesuffix(' (limits.maxFileBytes)')}.", severity)


def _agent_files(folder: Path, root: Path | None) -> list[Path]:
    files = []
    for file in _walk(folder, root, set()) if folder.is_dir() else ():
        files.append(file)
        if len(files) > MAX_AGENT_FILES:
            raise Unreadable(str(folder), f"more than {MAX_AGENT_FILES:,} agent files")
    return files


def _walk(folder: Path, root: Path | None, seen: set[Path]) -> Iterator[Path]:
    """Follows links to folders, as that is how people share a collection of agents."""
    real = _resolve(folder, root)
    if real in seen:
        return
    seen.add(real)
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise Unreadable(str(folder), str(error.strerror)) from error
    for entry in entries:
        if entry.name.startswith(".") or entry.name == "node_modules":
            continue
        if entry.is_dir():
            yield from _walk(entry, root, seen)
        elif entry.suffix.lower() == ".md":
            yield entry


def _data(file: Path, root: Path | None) -> bytes:
    real = _resolve(file, root)
    try:
        if not real.is_file():
            raise Unreadable(str(file), "not a regular file" if real.exists() else "a link that leads nowhere")
        with real.open("rb") as stream:
            return stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Unreadable(str(file), str(error.strerror)) from error


def _resolve(file: Path, root: Path | None) -> Path:
    real = Path(os.path.realpath(file))
    if root and not real.is_relative_to(root):
        raise Unreadable(str(file), "a link that leads out of the workspace")
    if root and (_POLICY.is_secret((path := real.relative_to(root)).as_posix()) or ".git" in path.parts):
        raise Unreadable(str(file), "a link to a secret file")
    return real
