"""Changing several files on disk, so that a failure leaves all as they were and a kill leaves each one whole."""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sidecar.errors import SidecarError


@dataclass(frozen=True)
class FileChange:
    """A file's bytes before and after, where None stands for no file. `name` is for messages."""

    name: str
    file: Path
    old: bytes | None
    new: bytes | None


def write_all(changes: Sequence[FileChange]) -> None:
    """Makes all of the changes, or none.

    Both versions of each file are first written beside it, so neither the change nor its undoing needs room.
    """
    undo: dict[str, Callable[[], None]] = {}
    with ExitStack() as scratch:
        try:
            steps = []
            for change in changes:
                steps.append(
                    (change, _stage(change.file, change.new, scratch), _stage(change.file, change.old, scratch))
                )
            for change, forward, back in steps:
                undo[change.name] = back
                forward()
        except BaseException as error:
            for back in reversed(undo.values()):
                with suppress(OSError):
                    back()
            if not isinstance(error, OSError):
                raise
            stuck = [tried.name for tried in changes if tried.name in undo and not _holds(tried.file, tried.old)]
            outcome = f"{', '.join(stuck)} could not be changed back" if stuck else "Nothing was changed"
            raise SidecarError(f"{outcome}: {change.name} could not be written ({error.strerror}).") from error


def _stage(file: Path, data: bytes | None, scratch: ExitStack) -> Callable[[], None]:
    """Does all that may run out of room, and returns the step that puts the data in place."""
    if data is None:
        return partial(file.unlink, missing_ok=True)
    exists = file.exists()
    if exists and not os.access(file, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    for folder in reversed(file.parents):
        if not folder.exists():
            folder.mkdir()
            scratch.callback(_remove_if_empty, folder)
    copy = file.with_name(f".sidecar-{secrets.token_hex(6)}.tmp")
    copy.touch(0o600 if exists else 0o666, exist_ok=False)
    scratch.callback(copy.unlink, missing_ok=True)
    _overwrite(copy, data)
    if exists and not _can_stand_in(copy, file):
        return partial(_overwrite, file, data)
    return partial(_replace, file, copy, data)


def _replace(file: Path, copy: Path, data: bytes) -> None:
    """Puts the copy in place. Windows does not replace a file that a program has open, but may let it be written."""
    try:
        os.replace(copy, file)  # noqa: PTH105
    except PermissionError:
        if sys.platform != "win32":
            raise
        _overwrite(file, data)


def _can_stand_in(copy: Path, file: Path) -> bool:
    """Gives the copy the file's owner, mode and attributes. No copy can take over a file's hard links."""
    wanted, given = file.stat(), copy.stat()
    try:
        if (wanted.st_uid, wanted.st_gid) != (given.st_uid, given.st_gid):
            os.chown(copy, wanted.st_uid, wanted.st_gid)
        shutil.copystat(file, copy)
    except PermissionError:
        return False
    os.utime(copy)
    return wanted.st_nlink == 1


def _overwrite(file: Path, data: bytes) -> None:
    """Writes in place. The file is cut only after the write, so it keeps the room that its old content needs."""
    with file.open("r+b") as stream:
        stream.write(data)
        stream.truncate()
        os.fsync(stream)


def _holds(file: Path, data: bytes | None) -> bool:
    return (file.read_bytes() if file.is_file() else None) == data


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
