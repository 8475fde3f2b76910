"""Reads the files of a place, from the disk or from a version in git, as far as they may be read."""

import os
import posixpath
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from sidecar.config.agent_file import broken_agent, read_agent
from sidecar.config.layer import Layer
from sidecar.config.places import Place
from sidecar.config.problems import Origin, Problem
from sidecar.config.settings_file import FORMATS, read_settings
from sidecar.errors import GitError, Unreadable
from sidecar.report import Severity
from sidecar.workspace.git import LINK, GitTree, Repository
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import decode

MAX_FILE_BYTES = 500_000
MAX_ENTRIES = 5_000

_MAX_LINKS = 20
_POLICY = Policy(max_file_bytes=MAX_FILE_BYTES)
_LEADS_OUT = "a link that leads out of the workspace"
_TOO_MANY = f"it holds more than {MAX_ENTRIES:,} files and folders"


def read_place(place: Place, root: Path | None = None) -> list[Layer]:
    """The layers on disk. Given a `root`, the files are a repository's, and no link may lead out of it."""
    if place.format:
        files, refused = [place.path] if os.path.lexists(place.path) else [], list[Layer]()
    else:
        files, refused = _walk(place.path, root)
    return refused + _layers(place, files, lambda file: _data(file, root))


def read_version(place: Place, project: Snapshot) -> list[Layer]:
    """The layers in a version of the project, then those that git ignores: no change can have brought these in."""
    version = Snapshot(project.root, project.tree, _POLICY, project.overlay)
    path = place.path.relative_to(project.root).as_posix()
    try:
        real = _follow(path, version)
    except Unreadable as error:
        return [_refused(place.path, error.reason, "warning")]
    links = version.tree.others if isinstance(version.tree, GitTree) else {}
    held = (name for name in {*version.tree.entries, *links} if f"{name}/".startswith(f"{real}/"))
    files = sorted(filter(place.holds, (project.root / (path + name.removeprefix(real)) for name in held)))
    if len(files) > MAX_ENTRIES:
        return [_refused(place.path, _TOO_MANY)]

    def text(file: Path) -> str:
        name = _follow(file.relative_to(project.root).as_posix(), version)
        if not version.exists(name):
            raise Unreadable(name, "a link that leads nowhere")
        return version.read(name)

    return _layers(place, files, text) + _ignored_layers(place, project.root, files)


def _layers(place: Place, files: Iterable[Path], read: Callable[[Path], bytes | str]) -> list[Layer]:
    layers = []
    first_with: dict[str, Path] = {}
    for file in files:
        try:
            layer = _layer(place, file, read(file))
        except Unreadable as error:
            layer = _unreadable(place, file, error)
        for change in layer.changes:
            if (first := first_with.setdefault(change.name, file)) != file:
                message = f"is also the name in {first.relative_to(place.path)}. Where they differ, this file wins."
                layer = replace(layer, problems=(*layer.problems, layer.origin.problem(("name",), message, "warning")))
        layers.append(layer)
    return layers


@lru_cache(maxsize=MAX_ENTRIES)
def _layer(place: Place, file: Path, content: bytes | str) -> Layer:
    """Settings are loaded afresh for each request, so only a file that has changed is parsed again."""
    try:
        text = _POLICY.unmasked("", content) if content else ""
    except Unreadable as error:
        return _unreadable(place, file, error, decode(content) if isinstance(content, bytes) else content)
    if place.format:
        return read_settings(file, text, FORMATS[place.format])
    return read_agent(file, text, ours=place.ours)


def _unreadable(place: Place, file: Path, error: Unreadable, text: str | None = None) -> Layer:
    refused = _refused(file, error.reason.removesuffix(" (limits.maxFileBytes)"))
    return refused if place.format else broken_agent(file, refused.errors, text or "")


def _refused(file: Path, reason: str, severity: Severity = "error") -> Layer:
    return Layer(Origin(file), problems=(Problem(file, 1, f"Not read: {reason}.", severity),))


def _walk(top: Path, root: Path | None) -> tuple[list[Path], list[Layer]]:
    """The agent files and the refused folders. It follows links, as that is how people share a set of agents."""
    files, refused, seen = [], [], set()
    entries = [top] if os.path.isdir(top) else []  # noqa: PTH112 (Path.is_dir raises where access is denied)
    for entry in entries:
        if len(entries) > MAX_ENTRIES:
            return [], [_refused(top, _TOO_MANY)]
        try:
            if not entry.is_dir():
                files += [entry] if entry.suffix.lower() == ".md" else []
            elif (real := _resolve(entry, root)) not in seen:
                seen.add(real)
                entries += (inner for inner in entry.iterdir() if not inner.name.startswith((".", "node_modules")))
        except Unreadable as error:
            refused.append(_refused(entry, error.reason, "warning"))
        except OSError as error:
            refused.append(_refused(entry, str(error.strerror)))
    return sorted(files), refused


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
        raise Unreadable(str(file), _LEADS_OUT)
    if root and (_POLICY.is_secret((path := real.relative_to(root)).as_posix()) or ".git" in path.parts):
        raise Unreadable(str(file), "a link to a secret file")
    return real


def _follow(path: str, version: Snapshot) -> str:
    """Follows the version's own links. Those on disk belong to the change under review."""
    tree = version.tree
    if not isinstance(tree, GitTree):
        return path
    for _ in range(_MAX_LINKS):
        parts = path.split("/")
        if parts[0] in ("", ".."):
            raise Unreadable(path, _LEADS_OUT)
        for end in range(1, len(parts) + 1):
            kind, blob = tree.others.get("/".join(parts[:end]), ("", ""))
            if kind == LINK:
                target = os.fsdecode(tree.repository.blob(blob) or b"")
                path = posixpath.normpath(posixpath.join(*parts[: end - 1], target, *parts[end:]))
                break
        else:
            return path
    raise Unreadable(path, "a link that leads nowhere")


def _ignored_layers(place: Place, root: Path, read: list[Path]) -> list[Layer]:
    local = [layer for layer in read_place(place, root) if layer.origin.file not in read]
    if not local:
        return []
    options = ("-z", "--others", "--ignored", "--exclude-standard")
    try:
        listed = Repository(root).run("ls-files", *options, "--", place.path.relative_to(root).as_posix())
    except GitError:
        return []
    ignored = {root / path for path in listed.split("\0")}
    return [layer for layer in local if layer.origin.file in ignored]
