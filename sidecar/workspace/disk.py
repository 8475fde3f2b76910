"""The files on disk that no ignore rule leaves out."""

import os
import stat
import time
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import rignore

from sidecar.errors import Unreadable, UsageError
from sidecar.workspace.snapshot import Entry

# Never a project's own code, with or without a .gitignore that says so.
ALWAYS_IGNORED = frozenset(
    {".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__", ".venv", ".tox", ".mypy_cache", ".ruff_cache"}
)

# A file's times move in steps of up to this, so two writes within one step may leave the same stamp.
_CLOCK_STEP_NS = 20_000_000


@dataclass(frozen=True)
class Disk:
    root: Path
    entries: dict[str, Entry]
    folders: frozenset[str]

    def data(self, path: str) -> bytes:
        file = self.root / path
        # A link may have taken the file's place since it was listed.
        if Path(os.path.realpath(file)) != file:
            raise Unreadable(path, "no longer a regular file")
        try:
            return file.read_bytes()
        except OSError as error:
            raise Unreadable(path, str(error.strerror)) from error

    def ignores(self, path: str) -> bool:
        place = PurePosixPath(path)
        if ALWAYS_IGNORED.intersection(part.lower() for part in place.parts):
            return True
        nearest = next(str(part) for part in (place, *place.parents) if os.path.lexists(self.root / part))
        return nearest not in self.entries and nearest not in self.folders

    def differences(self, other: "Disk") -> set[str]:
        """The paths that only one listing has, or that changed between the two."""
        return {path for path, _ in self.entries.items() ^ other.entries.items()}


def list_disk(root: Path, max_files: int) -> Disk:
    """Walks `root`, which has no links in it. Raises `UsageError` for a folder that is not one project."""
    if Path.home().resolve().is_relative_to(root):
        raise UsageError(f"{root} holds your home folder, not a project. Open a project's folder, or pass --root.")
    entries: dict[str, Entry] = {}
    folders = {"."}
    prefix, latest = len(str(root / "_")) - 1, 0
    for file in rignore.walk(root, ignore_hidden=False, require_git=False, should_exclude_entry=_is_always_ignored):
        name = str(file)
        try:
            status = os.lstat(name)
        except OSError:
            continue
        path = name[prefix:].replace(os.sep, "/") or "."
        if stat.S_ISDIR(status.st_mode):
            folders.add(path)
        elif stat.S_ISREG(status.st_mode):
            entries[path] = Entry(status.st_size, f"{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_size}")
            if (written := max(status.st_mtime_ns, status.st_ctime_ns)) > latest and written <= time.time_ns():
                latest = written
        if len(entries) > max_files:
            raise UsageError(
                f"{root} holds more than {max_files:,} files. "
                "Ignore some in .gitignore or .ignore, open a smaller folder, or raise limits.maxFiles."
            )
    # Once the step has passed, whatever is read is at least as new as its stamp, and any later write changes that.
    time.sleep(max(0, latest + _CLOCK_STEP_NS - time.time_ns()) / 1e9)
    return Disk(root, entries, frozenset(folders))


def _is_always_ignored(file: Path) -> bool:
    return file.name.lower() in ALWAYS_IGNORED
