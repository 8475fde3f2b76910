"""The files on disk that git tracks, or that no ignore rule leaves out."""

import logging
import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath

import rignore

from sidecar.errors import GitError, Outdated, Unreadable, UsageError
from sidecar.workspace.git import Repository
from sidecar.workspace.policy import ALWAYS_IGNORED
from sidecar.workspace.roots import enclosing_repository, holds_home
from sidecar.workspace.snapshot import Entry

_OVERRIDES = [f"!{name}" for name in ALWAYS_IGNORED]

# A file's times move in steps of up to this, so two writes within one step may leave the same stamp.
_CLOCK_STEP_NS = 20_000_000
_SECOND_NS = 1_000_000_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Disk:
    """`outdated` collects the files that were asked for after they had changed."""

    root: Path
    entries: dict[str, Entry]
    folders: frozenset[str]
    outdated: set[str] = field(default_factory=set, compare=False)

    def data(self, path: str) -> bytes:
        """Raises `Outdated` rather than give other bytes than those that were listed."""
        file = str(self.root / path)
        try:
            data = _read_regular(file)
            if data is None:
                raise Unreadable(path, "no longer a regular file")
            is_as_listed = path not in self.entries or self.entries[path].stamp.startswith(_writing(os.lstat(file)))
        except FileNotFoundError:
            data, is_as_listed = b"", False
        except OSError as error:
            raise Unreadable(path, str(error.strerror)) from error
        if not is_as_listed:
            self.outdated.add(path)
            raise Outdated(path, data)
        return data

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
    if holds_home(root):
        raise UsageError(f"{root} holds your home folder, not a project. Open a project's folder, or pass --root.")
    if not root.is_dir():
        raise UsageError(f"{root} is no longer a folder.")
    entries: dict[str, Entry] = {}
    folders = {"."}
    prefix, latest = len(str(root / "_")) - 1, 0
    for name, status in _walk(root):
        path = name[prefix:].replace(os.sep, "/") or "."
        if stat.S_ISDIR(status.st_mode):
            folders.add(path)
        elif stat.S_ISREG(status.st_mode):
            stamp = f"{_writing(status)}{status.st_ino:x}"
            written, now = max(status.st_mtime_ns, status.st_ctime_ns), time.time_ns()
            if written % _SECOND_NS == 0 and 0 <= now - written < 2 * _SECOND_NS:
                # This file system counts in seconds, which is too long to wait: no later listing has this stamp.
                stamp += f":{now:x}"
            if latest < written <= now:
                latest = written
            entries[path] = Entry(status.st_size, stamp)
            if path.endswith((".gitignore", ".ignore")):
                _check_rules(name, stamp)
        if len(entries) > max_files:
            raise UsageError(
                f"{root} holds more than {max_files:,} files. "
                "Ignore some in .gitignore or .ignore, open a smaller folder, or raise limits.maxFiles."
            )
    # Once the step has passed, whatever is read is at least as new as its stamp, and any later write changes that.
    time.sleep(max(0, latest + _CLOCK_STEP_NS - time.time_ns()) / _SECOND_NS)
    return Disk(root, entries, frozenset(folders))


def _writing(status: os.stat_result) -> str:
    """The start of a file's stamp, which any write changes."""
    return f"{status.st_mtime_ns:x}:{status.st_ctime_ns:x}:{status.st_size:x}:"


def _read_regular(file: str) -> bytes | None:
    """A link or a pipe may have taken the file's place since it was listed."""
    if os.path.realpath(file) != file:
        return None
    with open(file, "rb", opener=_open_without_waiting) as stream:
        return stream.read() if stat.S_ISREG(os.fstat(stream.fileno()).st_mode) else None


def _walk(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    # As in git, no rule from above the repository counts: a home folder's .gitignore often says `*`.
    versioned = bool(enclosing_repository(root))
    walker = rignore.walk(
        root, ignore_hidden=False, require_git=versioned, read_parents_ignores=versioned, overrides=_OVERRIDES
    )
    while True:
        try:
            name = str(next(walker))
            yield name, os.lstat(name)
        except StopIteration:
            break
        except ValueError:
            _warn_once(f"A file in {root} is left out, since its name is not valid UTF-8.")
        except OSError:  # it has gone, or may not be read
            continue
    if versioned:
        yield from _tracked_though_ignored(root)


def _tracked_though_ignored(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    """The files and the folders above them."""
    paths: set[str] = set()
    with suppress(GitError):
        paths = Repository(root).tracked_though_ignored()
    for place in sorted({place for path in map(Path, paths) for place in (path, *path.parents)}):
        with suppress(OSError):
            if os.path.realpath(name := str(root / place)) == name:
                yield name, os.lstat(name)


@lru_cache(maxsize=4096)
def _check_rules(name: str, stamp: str) -> None:
    try:
        with suppress(OSError):
            Path(name).read_text("utf-8")
    except UnicodeDecodeError:
        _warn_once(f"Some rules in {name} are not obeyed, since it is not valid UTF-8. Save it as UTF-8.")


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def _open_without_waiting(name: str, flags: int) -> int:
    return os.open(name, flags | getattr(os, "O_NONBLOCK", 0))
