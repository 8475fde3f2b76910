"""Finds the files and folders that git tracks, or that no ignore rule leaves out.

Most of a walk's time goes to matching names against rules. While no folder and no file of rules has changed, a walk
would find the names that the last one did, so only their statuses are read again. Git's untracked cache does the same.
Unlike a watcher, this is never behind the disk.
"""

import logging
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import rignore

from sidecar.errors import GitError
from sidecar.workspace.git import Repository
from sidecar.workspace.policy import ALWAYS_IGNORED
from sidecar.workspace.roots import enclosing_repository

# A file's times move in steps of up to this, so two writes within one step may leave the same stamp.
CLOCK_STEP_NS = 20_000_000
SECOND_NS = 1_000_000_000
RULE_FILES = (".gitignore", ".ignore")

_OVERRIDES = [f"!{name}" for name in ALWAYS_IGNORED]
# A mount may not keep the times of its folders as it should, so no walk is trusted for longer than this.
_TRUSTED_SECONDS = 90
_ROOTS_KEPT = 8

log = logging.getLogger(__name__)


class _Stamp(NamedTuple):
    """What tells one version of a folder or a file from another. The times are in nanoseconds."""

    modified: int
    changed: int
    inode: int


class Walk(NamedTuple):
    """The absolute `names` that a walk found, and the `folders` among them.

    `guards` has the stamp of each folder and each file that decided those names, or None if that did not exist.
    """

    names: list[str]
    folders: list[str]
    guards: dict[str, _Stamp | None]
    repository: Path | None
    expires: float


# A command lists its root once, so the first walk of a root is not worth keeping. It leaves None here.
_latest: dict[Path, Walk | None] = {}


def walk(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Yields the absolute name and the status of each file and folder. No link is followed."""
    if last := reusable_walk(root):
        yield from _statuses(last.names)
        return
    repository = enclosing_repository(root)
    started, names, folders = time.time_ns(), [], []
    for name, status in _walk_afresh(root, bool(repository)):
        names.append(name)
        if stat.S_ISDIR(status.st_mode):
            folders.append(name)
        yield name, status
    # Windows has no time of a folder's last change that a program cannot set.
    guards = _guards(root, repository, folders, started) if root in _latest and sys.platform != "win32" else None
    if len(_latest) >= _ROOTS_KEPT:
        _latest.clear()
    _latest[root] = Walk(names, folders, guards, repository, time.monotonic() + _TRUSTED_SECONDS) if guards else None


def reusable_walk(root: Path) -> Walk | None:
    """The last walk of a root, if a new one would find the same names."""
    last = _latest.get(root)
    if not last or last.repository != enclosing_repository(root) or time.monotonic() >= last.expires:
        return None
    return last if all(_stamp(name) == stamp for name, stamp in last.guards.items()) else None


@cache
def warn_once(message: str) -> None:
    log.warning("%s", message)


def _statuses(names: list[str]) -> Iterator[tuple[str, os.stat_result]]:
    for name in names:
        try:
            status = os.lstat(name)
        except OSError:  # It has gone, or may not be read.
            continue
        yield name, status


def _walk_afresh(root: Path, versioned: bool) -> Iterator[tuple[str, os.stat_result]]:
    # As in git, no rule from above the repository counts: a home folder's .gitignore often says `*`.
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
            warn_once(f"A file in {root} is left out, since its name is not valid UTF-8.")
        except OSError:  # It has gone, or may not be read.
            continue
    if versioned:
        yield from _statuses(_tracked_though_ignored(root))


def _tracked_though_ignored(root: Path) -> list[str]:
    """The absolute names of the files that git tracks though a rule ignores them, and of the folders above them."""
    paths: set[str] = set()
    with suppress(GitError):
        paths = Repository(root).tracked_though_ignored()
    places = sorted({place for path in map(Path, paths) for place in (path, *path.parents)})
    return [name for place in places if os.path.realpath(name := str(root / place)) == name]


def _guards(root: Path, repository: Path | None, folders: list[str], started: int) -> dict[str, _Stamp | None] | None:
    """The stamps of all that decided a walk, or None if they cannot vouch for it.

    They cannot if one of them may have changed during the walk. Nor can they on a file system that counts in seconds,
    such as FAT, which may not note a change to a folder at all.
    """
    # A file of rules that is added to a folder changes that folder.
    inside = (f"{folder}/{name}" for folder in folders for name in (*RULE_FILES, ".git/info/exclude"))
    try:
        outside = _rules_outside(root) if repository else []
    except GitError:
        return None
    guards = {name: _stamp(name) for name in (*folders, *filter(os.path.lexists, inside), *map(str, outside))}
    top = guards.get(str(root))
    is_precise = top is not None and top.changed % SECOND_NS != 0
    return guards if is_precise and all(_is_settled(stamp, started) for stamp in guards.values()) else None


def _is_settled(stamp: _Stamp | None, moment: int) -> bool:
    """Whether any change since that moment would have left another stamp."""
    if not stamp:
        return True
    step = CLOCK_STEP_NS if stamp.changed % SECOND_NS else 2 * SECOND_NS
    return stamp.changed < moment - step


def _rules_outside(root: Path) -> list[Path]:
    """Git's index, which says what is tracked, and every file that may hold rules or name a file that does."""
    git, home = Repository(root), Path.home()
    own = git.run("rev-parse", "--git-path", "index", "--git-path", "info/exclude").splitlines()
    # Each setting is its origin, and then its name and its value on two lines.
    fields = git.run("config", "--list", "--show-origin", "-z").split("\0")
    origins = {origin.removeprefix("file:") for origin in fields[::2] if origin.startswith("file:")}
    settings = (setting.partition("\n") for setting in fields[1::2])
    named = [os.path.expanduser(value) for name, _, value in settings if name == "core.excludesfile"]  # noqa: PTH111
    user = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "git")
    top = enclosing_repository(root) or root
    files = [*(root / name for name in own), *(top / name for name in (*origins, *named))]
    above = (folder / name for folder in root.parents for name in RULE_FILES)
    return [*files, *above, home / ".gitconfig", user / "config", user / "ignore"]


def _stamp(name: str) -> _Stamp | None:
    try:
        status = os.stat(name)  # noqa: PTH116 (making a `Path` would take longer than the call)
    except OSError:
        return None
    return _Stamp(status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
