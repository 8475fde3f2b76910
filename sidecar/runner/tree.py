"""A snapshot as a folder of real files.

Commands get a copy, not the workspace with its secrets covered: a copy cannot show a file that appears later, it can be
written to, and it can hold unsaved buffers, proposed edits or a version from git.

The folder is kept between runs, and only the files that differ are written again. To a build cache it is therefore one
checkout that somebody edits: a file's modification time moves when its content does, and only forwards. The workspace's
own times would not do, since a compiler takes an older version of a file for one that it has built already.
"""

import hashlib
import json
import os
import posixpath
import shutil
import stat
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sidecar.errors import Outdated, RunError, SidecarError, Unreadable
from sidecar.runner.survey import Survey, folders_of
from sidecar.version import VERSION
from sidecar.workspace.change_time import changed_ns
from sidecar.workspace.disk import Disk
from sidecar.workspace.git import GitTree
from sidecar.workspace.policy import SECRET
from sidecar.workspace.secrets import is_masked, unmask
from sidecar.workspace.snapshot import Snapshot, Tree, TreeEntry
from sidecar.workspace.text import decode, encoding_to_write, line_end_of

MAX_BYTES = 2_000_000_000

# The folders in which builds keep their work, each with the files that it must stand beside to be one.
_BUILD_FOLDERS = {
    "target": ("pom.xml",),
    "build": ("build.gradle", "build.gradle.kts"),
    ".gradle": ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
}


class _Source(NamedTuple):
    """Where a file's content comes from. An overlaid text has no tree, and no stamp."""

    tree: Tree | None
    entry: TreeEntry


class _Written(NamedTuple):
    """A file in the folder. `blob` is the id that git gives its true content, and `state` shows any later write."""

    source_stamp: str
    blob: str
    executable: bool
    holds_secret: bool
    state: str


class FileTree:
    """The folder `files`, and beside it, where no command can write, the record of what it holds."""

    def __init__(self, place: Path, snapshot: Snapshot, masked: bool) -> None:
        self.files = place / "files"
        self._place = place
        self._snapshot = snapshot
        self._masked = masked
        self._rules = f"{VERSION} {snapshot.policy.max_file_bytes} {snapshot.policy.expose_secrets}"
        self._written: dict[str, _Written] = {}
        self._clock = 0

    @property
    def with_secrets(self) -> list[Path]:
        """The files in which a secret stands unmasked."""
        return [self.files / path for path, written in self._written.items() if written.holds_secret]

    def update(self, survey: Survey, cancelled: threading.Event) -> None:
        """Makes the folder hold the snapshot, and undoes what commands did to it. Raises `RunError` or `OSError`."""
        sources = dict(self._sources(survey))
        if sum(source.entry.size for source in sources.values()) > MAX_BYTES:
            raise RunError(f"The workspace is too large for the sandbox, which holds {MAX_BYTES:,} bytes.")
        self._load()
        before = dict(self._written)
        self._written = dict(self._sweep(".", sources, folders_of(list(sources))))
        # Python and mypy compare times in whole seconds, so no two versions may share one.
        self._clock, last_clock = max(int(time.time()), self._clock + 1), self._clock
        try:
            for path, source in sources.items():
                if cancelled.is_set():
                    raise RunError("The run has ended.")
                self._refresh(path, source)
        finally:
            if self._written != before:
                self._save(self._clock if self._has_new_files(before) else last_clock)
        self._link(survey)

    def _has_new_files(self, before: dict[str, _Written]) -> bool:
        return any(path not in before or before[path].state != now.state for path, now in self._written.items())

    def _sources(self, survey: Survey) -> Iterator[tuple[str, _Source]]:
        snapshot = self._snapshot
        disk = Disk(snapshot.root, {}, frozenset())
        sources = {path: _Source(snapshot.tree, entry) for path, entry in snapshot.tree.entries.items()}
        for path in survey.extra_files:
            with suppress(OSError):
                file = snapshot.root / path
                sources[path] = _Source(disk, TreeEntry(file.lstat().st_size, _state(file)))
        for path, text in snapshot.overlay.items():
            sources.pop(path, None)
            if text is not None and _is_inside(path):
                sources[path] = _Source(None, TreeEntry(len(text), ""))
        # An environment that no rule ignores is mounted all the same.
        inside = [place for place in survey.dependencies if place.is_relative_to(snapshot.root)]
        mounted = tuple(f"{place.relative_to(snapshot.root).as_posix()}/" for place in inside)
        for path, source in sources.items():
            if not snapshot.policy.is_secret(path) and not path.startswith(mounted):
                yield path, source

    def _sweep(self, folder: str, sources: dict[str, _Source], folders: set[str]) -> Iterator[tuple[str, _Written]]:
        """Deletes all but the builds' folders and the files that are wanted and untouched, which it yields."""
        (self.files / folder).chmod(0o755)
        for child in list(os.scandir(self.files / folder)):
            path = child.name if folder == "." else f"{folder}/{child.name}"
            if not child.is_dir(follow_symlinks=False):
                written = self._written.get(path)
                if written and path in sources and written.state == _state(child.path):
                    yield path, written
                else:
                    _remove_file(Path(child.path))
            elif path in folders:
                yield from self._sweep(path, sources, folders)
            elif not any(_beside(path, name) in sources for name in _BUILD_FOLDERS.get(child.name, ())):
                remove_folder(Path(child.path))

    def _refresh(self, path: str, source: _Source) -> None:
        old = self._written.get(path)
        if old and source.tree and source.entry.stamp in (old.source_stamp, old.blob):
            # On disk, a change of mode changes the stamp too.
            same_mode = not isinstance(source.tree, GitTree) or old.executable == self._is_executable(path)
            if same_mode:
                return
        file = self.files / path
        try:
            data = self._saved(source.tree, path) if source.tree else self._overlaid(path)
            blob = hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
            executable = self._is_executable(path)
            if old and (old.blob, old.executable) == (blob, executable):
                self._written[path] = old._replace(source_stamp=source.entry.stamp)
                return
            data, holds_secret = self._admitted(path, data)
        except Unreadable:
            if self._written.pop(path, None):
                file.unlink()
            return
        self._make_folder(file.parent)
        file.unlink(missing_ok=True)
        file.write_bytes(data)
        file.chmod(0o755 if executable else 0o644)
        moment = max(time.time(), self._clock)
        os.utime(file, (moment, moment))
        self._clock = int(moment)
        self._written[path] = _Written(source.entry.stamp, blob, executable, holds_secret, _state(file))

    def _make_folder(self, folder: Path) -> None:
        """Makes a folder, unless a link stands in its place, as one can where the file system ignores case."""
        if os.path.realpath(folder) != str(folder):
            raise RunError(f"The copy cannot be made, as a link stands in place of {folder.relative_to(self.files)}.")
        folder.mkdir(parents=True, exist_ok=True)

    def _is_executable(self, path: str) -> bool:
        tree = self._snapshot.tree
        if isinstance(tree, GitTree) and path in tree.entries:
            return path in tree.executables
        return os.access(self._snapshot.root / path, os.X_OK)

    def _saved(self, tree: Tree, path: str) -> bytes:
        """A file's bytes. If it has changed on disk since the snapshot, the snapshot may still know its text."""
        try:
            return tree.data(path)
        except Outdated as error:
            text = self._snapshot.text_or_none(path) if tree is self._snapshot.tree else None
            if text is None:
                raise RunError(f"The copy cannot be made, as {path} changed on disk meanwhile. Try again.") from error
            return self._as_saved(path, text, error.data)

    def _overlaid(self, path: str) -> bytes:
        tree = self._snapshot.tree
        try:
            saved = tree.data(path) if path in tree.entries else b""
        except Outdated as error:
            saved = error.data
        return self._as_saved(path, self._snapshot.overlay[path] or "", saved)

    def _as_saved(self, path: str, text: str, saved: bytes) -> bytes:
        """A text as it would be saved over a file: with the file's own encoding, line ends and secrets."""
        if (saved_text := decode(saved) or "") == text and saved:
            return saved
        # An edit could leave a secret where it is no longer recognised, so a masked copy never gets one back.
        with suppress(SidecarError):
            text = text if self._masked else unmask(text, saved_text, path)
        encoding = encoding_to_write(saved)
        line_end = line_end_of(saved.decode(encoding, errors="replace"))
        return text.replace("\n", line_end).encode(encoding, errors="replace")

    def _admitted(self, path: str, data: bytes) -> tuple[bytes, bool]:
        """What is written for a file, and whether a secret stands in it. Raises `Unreadable` if nothing may be."""
        policy = self._snapshot.policy
        try:
            text = policy.admit(path, data)
        except Unreadable as refusal:
            is_unscanned_text = len(data) > policy.max_file_bytes and b"\0" not in data
            if refusal.reason.startswith(SECRET) or (self._masked and is_unscanned_text):
                raise
            return data, False
        if self._masked and is_masked(text):
            return text.encode(errors="replace"), False
        return data, is_masked(text)

    def _link(self, survey: Survey) -> None:
        """Makes the snapshot's links. They come last, so that nothing is written through one."""
        for path, target in survey.links.items():
            link = self.files / path
            is_taken = os.path.lexists(link) or self._snapshot.root / path in survey.dependencies
            if _is_inside(path) and not is_taken and os.path.realpath(link.parent) == str(link.parent):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)

    def _load(self) -> None:
        self.files.mkdir(exist_ok=True)
        with suppress(OSError, ValueError, LookupError, TypeError):
            record = json.loads((self._place / "files.json").read_bytes())
            self._clock = record["clock"]
            if record["rules"] == self._rules:
                self._written = {path: _Written(*fields) for path, fields in record["files"].items()}

    def _save(self, clock: int) -> None:
        record = {"rules": self._rules, "clock": clock, "files": self._written}
        (self._place / "files.json").write_text(json.dumps(record))


def remove_folder(folder: Path) -> None:
    """Removes a folder, even one in which a command has taken away the right to write."""
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    folder.chmod(stat.S_IRWXU)
    for parent, subfolders, files in os.walk(folder):
        for name in files:
            with suppress(OSError):
                _remove_file(Path(parent, name))
        for subfolder in (Path(parent, name) for name in subfolders):
            if not subfolder.is_symlink():
                subfolder.chmod(stat.S_IRWXU)
    shutil.rmtree(folder)


def _remove_file(file: Path) -> None:
    """Windows does not delete a file that is read-only."""
    if sys.platform == "win32" and not file.is_symlink():
        file.chmod(stat.S_IWRITE)
    file.unlink()


def _state(file: Path | str) -> str:
    status = os.lstat(file)
    return f"{status.st_mtime_ns:x}:{changed_ns(file, status):x}:{status.st_ino:x}:{status.st_size:x}"


def _is_inside(path: str) -> bool:
    return not Path(path).is_absolute() and ".." not in Path(path).parts


def _beside(path: str, name: str) -> str:
    return posixpath.join(posixpath.dirname(path), name)
