"""The files on disk that git tracks, or that no ignore rule leaves out."""

import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath

from sidecar.errors import Outdated, Unreadable, UsageError
from sidecar.workspace.change_time import changed_ns
from sidecar.workspace.policy import ALWAYS_IGNORED
from sidecar.workspace.roots import holds_home
from sidecar.workspace.snapshot import TreeEntry
from sidecar.workspace.walks import CLOCK_STEP_NS, RULE_FILES, SECOND_NS, walk, warn_once


@dataclass(frozen=True)
class Disk:
    """One listing of a root. The files that are `hard_linked` have a second name, perhaps outside the root.

    `outdated` collects the files that were asked for after they had changed.
    """

    root: Path
    entries: dict[str, TreeEntry]
    folders: frozenset[str]
    hard_linked: frozenset[str] = frozenset()
    outdated: set[str] = field(default_factory=set, compare=False)

    def data(self, path: str) -> bytes:
        """The bytes of a file. It raises `Outdated` rather than give other bytes than those that were listed."""
        file = str(self.root / path)
        try:
            data = _read_regular(file)
            if data is None:
                raise Unreadable(path, "no longer a regular file")
        except FileNotFoundError:
            self.outdated.add(path)
            raise Outdated(path, b"") from None
        except OSError as error:
            raise Unreadable(path, str(error.strerror)) from error
        if not self.is_as_listed([path]):
            raise Outdated(path, data)
        return data

    def is_as_listed(self, paths: Iterable[str]) -> bool:
        """Whether those of the files that were listed still have their stamps. The others become `outdated`."""
        changed = [path for path in paths if path in self.entries and not self._has_its_stamp(path)]
        self.outdated.update(changed)
        return not changed

    def ignores(self, path: str) -> bool:
        """Whether a path is left out, going by the nearest file or folder on its way that exists."""
        place = PurePosixPath(path)
        if ALWAYS_IGNORED.intersection(part.lower() for part in place.parts):
            return True
        nearest = next(str(part) for part in (place, *place.parents) if os.path.lexists(self.root / part))
        return nearest not in self.entries and nearest not in self.folders

    def differences(self, other: "Disk") -> set[str]:
        """The paths that only one listing has, or that changed between the two."""
        return {path for path, _ in self.entries.items() ^ other.entries.items()}

    def _has_its_stamp(self, path: str) -> bool:
        try:
            status = os.lstat(file := f"{self.root}/{path}")
            return self.entries[path].stamp.startswith(_writing(status, changed_ns(file, status)))
        except OSError:
            return False


def list_disk(root: Path, max_files: int) -> Disk:
    """Walks `root`, which has no links in it. Raises `UsageError` for a folder that is not one project."""
    if holds_home(root):
        raise UsageError(f"{root} holds your home folder, not a project. Open a project's folder, or pass --root.")
    if not root.is_dir():
        raise UsageError(f"{root} is no longer a folder.")
    entries: dict[str, TreeEntry] = {}
    folders, hard_linked = {"."}, set()
    prefix = len(str(root).removesuffix(os.sep) + os.sep)
    last_written = 0
    for name, status in walk(root):
        path = name[prefix:].replace(os.sep, "/") or "."
        if stat.S_ISDIR(status.st_mode):
            folders.add(path)
        elif stat.S_ISREG(status.st_mode):
            changed = changed_ns(name, status)
            stamp = f"{_writing(status, changed)}{status.st_ino:x}"
            written, now = max(status.st_mtime_ns, changed), time.time_ns()
            if written % SECOND_NS == 0 and 0 <= now - written < 2 * SECOND_NS:
                # This file system counts in seconds, which is too long to wait: no later listing has this stamp.
                stamp += f":{now:x}"
            if last_written < written <= now:
                last_written = written
            entries[path] = TreeEntry(status.st_size, stamp)
            if status.st_nlink > 1:
                hard_linked.add(path)
            if path.endswith(RULE_FILES):
                _check_rules(name, stamp)
        if len(entries) > max_files:
            raise UsageError(
                f"{root} holds more than {max_files:,} files. "
                "Ignore some in .gitignore or .ignore, open a smaller folder, or raise limits.maxFiles."
            )
    # Once the step has passed, whatever is read is at least as new as its stamp, and any later write changes that.
    time.sleep(max(0, last_written + CLOCK_STEP_NS - time.time_ns()) / SECOND_NS)
    return Disk(root, entries, frozenset(folders), frozenset(hard_linked))


def _writing(status: os.stat_result, changed: int) -> str:
    """The start of a file's stamp, which any write changes."""
    return f"{status.st_mtime_ns:x}:{changed:x}:{status.st_size:x}:"


def _read_regular(file: str) -> bytes | None:
    """A file's bytes, or None if a link or a pipe has taken its place since it was listed."""
    if os.path.realpath(file) != file:
        return None
    with open(file, "rb", opener=_open_without_waiting) as stream:
        return stream.read() if stat.S_ISREG(os.fstat(stream.fileno()).st_mode) else None


@lru_cache(maxsize=4096)
def _check_rules(name: str, stamp: str) -> None:
    """Warns of a file of ignore rules that the walk cannot read. Its stamp makes the cache read it after a change."""
    try:
        with suppress(OSError):
            Path(name).read_text("utf-8")
    except UnicodeDecodeError:
        warn_once(f"Some rules in {name} are not obeyed, since it is not valid UTF-8. Save it as UTF-8.")


def _open_without_waiting(name: str, flags: int) -> int:
    return os.open(name, flags | getattr(os, "O_NONBLOCK", 0))
