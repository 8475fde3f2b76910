"""Puts the workspace's installed dependencies into a copy, so that editable installs and workspace links lead to it."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from sidecar.runner import sandbox
from sidecar.runner.sandbox import Mount, hidden
from sidecar.workspace.libraries import packages_of
from sidecar.workspace.policy import Policy

# Tools write here. What they wrote in the workspace may hold values from .env, so each copy has its own.
_NODE_CACHES = (".cache", ".tmp", ".vite", ".vite-temp")


def dependency_mounts(place: Path, real: Path, caches: Path) -> Iterator[Mount]:
    """Shows the folder `real` at `place`, where nothing that is written to it reaches the workspace."""
    if place.name != "node_modules":
        yield Mount("read", place, real)
        secrets = [file for file in real.glob("*") if file.name == "pip.conf" or Policy().is_secret(file.name)]
        files = [file for file in secrets if file.is_file() and not file.is_symlink()]
        yield from (Mount("read", place / file.name, hidden(file).source) for file in files)
        return
    uses_vite = any((real / ".bin").glob("vite*"))
    if sandbox.has_overlays():
        yield Mount("overlay", place, real)
        writable = list(_NODE_CACHES)
    elif uses_vite and not (real / ".vite-temp").is_dir():
        # Vite fails unless it can make that folder, and a read-only mount has no room for one. This way is slower.
        yield from _one_by_one(place, real)
        writable = list(_NODE_CACHES)
    else:
        yield Mount("read", place, real)
        writable = [name for name in _NODE_CACHES if (real / name).is_dir()]
    for name in writable:
        if not (real / name).is_symlink():
            cache = caches / hashlib.sha256(os.fsencode(place / name)).hexdigest()[:16]
            cache.mkdir(parents=True, exist_ok=True)
            yield Mount("write", place / name, cache)


def link_dependencies(place: Path, real: Path) -> None:
    """With no sandbox nothing can be mounted. Each package is linked, and the links between packages are made anew."""
    place.parent.mkdir(parents=True, exist_ok=True)
    if real.name not in ("node_modules", ".bin") and not real.name.startswith("@"):
        place.symlink_to(real, target_is_directory=real.is_dir())
        return
    place.mkdir()
    for child in real.iterdir():
        if child.is_symlink():
            (place / child.name).symlink_to(child.readlink(), target_is_directory=child.is_dir())
        elif child.name not in _NODE_CACHES:
            link_dependencies(place / child.name, child)


def editable_folders(environment: Path, root: Path) -> list[Path]:
    """The folders of the workspace, relative to it, from which a Python environment imports."""
    folders: list[Path] = []
    for packages in packages_of(environment):
        for listing in packages.glob("*.pth"):
            folders += map(Path, listing.read_text("utf-8", errors="replace").splitlines())
        for finder in packages.glob("__editable__*_finder.py"):
            mapping = re.search(r"^MAPPING\b.*", finder.read_text("utf-8", errors="replace"), re.MULTILINE)
            folders += (Path(package).parent for package in re.findall(r": '([^']+)'", mapping[0] if mapping else ""))
    return [folder.relative_to(root) for folder in folders if folder.is_relative_to(root)]


def _one_by_one(place: Path, real: Path) -> Iterator[Mount]:
    yield Mount("empty", place)
    for child in real.iterdir():
        if child.is_symlink():
            yield Mount("link", place / child.name, child.readlink())
        elif child.name not in _NODE_CACHES:
            yield Mount("read", place / child.name, child)
