"""Reads settings files and agent files into layers, from the disk or from a version in git."""

import os
import posixpath
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from sidecar.config.agent_file import broken_agent, read_agent
from sidecar.config.layer import Layer
from sidecar.config.places import ConfigPlace
from sidecar.config.problems import LayerOrigin, Problem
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


def read_from_disk(place: ConfigPlace, root: Path | None = None) -> list[Layer]:
    """Reads the layers of a place. Given a `root`, the files are a repository's, and no link may lead out of it."""
    read = partial(_read_bytes, root=root)
    if place.format:
        return _read_files(place, [place.path], read) if os.path.lexists(place.path) else []
    files, refused = _find_agent_files(place.path, root)
    return refused + _read_files(place, files, read)


def read_from_version(place: ConfigPlace, project: Snapshot) -> list[Layer]:
    """Reads the layers in a version of the project, and then those that git ignores, which no change brought in."""
    version = Snapshot(project.root, project.tree, _POLICY, project.overlay)
    path = place.path.relative_to(project.root).as_posix()
    try:
        real = _follow_links(path, version)
    except Unreadable as error:
        return [_refusal_layer(place.path, error.reason, "warning")]
    links = version.tree.others if isinstance(version.tree, GitTree) else {}
    held = (name for name in {*version.tree.entries, *links} if f"{name}/".startswith(f"{real}/"))
    files = sorted(filter(place.holds, (project.root / (path + name.removeprefix(real)) for name in held)))
    if len(files) > MAX_ENTRIES:
        return [_refusal_layer(place.path, _TOO_MANY)]

    def text(file: Path) -> str:
        name = _follow_links(file.relative_to(project.root).as_posix(), version)
        if not version.exists(name):
            raise Unreadable(name, "a link that leads nowhere")
        return version.read(name)

    return _read_files(place, files, text) + _ignored_layers(place, project.root, files)


def _read_files(place: ConfigPlace, files: Iterable[Path], read: Callable[[Path], bytes | str]) -> list[Layer]:
    """Makes a layer of each file, with a warning where two files name the same agent."""
    layers = []
    first_with: dict[str, Path] = {}
    for file in files:
        try:
            layer = _parse_file(place, file, read(file))
        except Unreadable as error:
            layer = _unreadable_layer(place, file, error)
        for change in layer.changes:
            if (first := first_with.setdefault(change.name, file)) != file:
                message = f"is also the name in {first.relative_to(place.path)}. Where they differ, this file wins."
                layer = replace(layer, problems=(*layer.problems, layer.origin.problem(("name",), message, "warning")))
        layers.append(layer)
    return layers


@lru_cache(maxsize=MAX_ENTRIES)
def _parse_file(place: ConfigPlace, file: Path, content: bytes | str) -> Layer:
    """Settings are loaded afresh for each request, so only a file that has changed is parsed again."""
    try:
        text = _POLICY.unmasked("", content) if content else ""
    except Unreadable as error:
        return _unreadable_layer(place, file, error, decode(content) if isinstance(content, bytes) else content)
    if place.format:
        return read_settings(file, text, FORMATS[place.format])
    return read_agent(file, text, ours=place.ours)


def _unreadable_layer(place: ConfigPlace, file: Path, error: Unreadable, text: str | None = None) -> Layer:
    refused = _refusal_layer(file, error.reason.removesuffix(" (limits.maxFileBytes)"))
    return refused if place.format else broken_agent(file, refused.errors, text or "")


def _refusal_layer(file: Path, reason: str, severity: Severity = "error") -> Layer:
    return Layer(LayerOrigin(file), problems=(Problem(file, 1, f"Not read: {reason}.", severity),))


def _find_agent_files(top: Path, root: Path | None) -> tuple[list[Path], list[Layer]]:
    """Returns the agent files, and a layer for each refused folder. It follows links, by which people share agents."""
    files, refused, seen = [], [], set()
    entries = [top] if os.path.isdir(top) else []  # noqa: PTH112 (Path.is_dir raises where access is denied)
    for entry in entries:
        if len(entries) > MAX_ENTRIES:
            return [], [_refusal_layer(top, _TOO_MANY)]
        try:
            if not entry.is_dir():
                files += [entry] if entry.suffix.lower() == ".md" else []
            elif (real := _permitted_real_path(entry, root)) not in seen:
                seen.add(real)
                entries += (inner for inner in entry.iterdir() if not inner.name.startswith((".", "node_modules")))
        except Unreadable as error:
            refused.append(_refusal_layer(entry, error.reason, "warning"))
        except OSError as error:
            refused.append(_refusal_layer(entry, str(error.strerror)))
    return sorted(files), refused


def _read_bytes(file: Path, root: Path | None) -> bytes:
    real = _permitted_real_path(file, root)
    try:
        if not real.is_file():
            raise Unreadable(str(file), "not a regular file" if real.exists() else "a link that leads nowhere")
        with real.open("rb") as stream:
            return stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Unreadable(str(file), str(error.strerror)) from error


def _permitted_real_path(file: Path, root: Path | None) -> Path:
    real = Path(os.path.realpath(file))
    if not root:
        return real
    if not real.is_relative_to(root):
        raise Unreadable(str(file), _LEADS_OUT)
    path = real.relative_to(root)
    if _POLICY.is_secret(path.as_posix()) or ".git" in path.parts:
        raise Unreadable(str(file), "a link to a secret file")
    return real


def _follow_links(path: str, version: Snapshot) -> str:
    """Resolves a path through the version's own links, since those on disk belong to the change under review."""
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


def _ignored_layers(place: ConfigPlace, root: Path, read: list[Path]) -> list[Layer]:
    """The layers of the files on disk that git ignores, other than those that have been `read`."""
    local = [layer for layer in read_from_disk(place, root) if layer.origin.file not in read]
    if not local:
        return []
    options = ("-z", "--others", "--ignored", "--exclude-standard")
    try:
        listed = Repository(root).run("ls-files", *options, "--", place.path.relative_to(root).as_posix())
    except GitError:
        return []
    ignored = {root / path for path in listed.split("\0")}
    return [layer for layer in local if layer.origin.file in ignored]
