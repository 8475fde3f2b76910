"""Where copies and their build caches lie in Sidecar's cache, and who may use which."""

import hashlib
import itertools
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from sidecar.folders import cache_folder
from sidecar.runner.tree import remove_folder

_KEPT_SECONDS = 30 * 24 * 3600


def lasting_folder(root: Path) -> Path:
    """The folder that serves every run in one workspace."""
    folder = _sandbox_folder() / f"workspace-{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}"
    folder.mkdir(exist_ok=True)
    folder.touch()
    return folder


def passing_folder() -> Path:
    """A new folder, which its user removes."""
    return Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=_sandbox_folder()))


@contextmanager
def free_place(folder: Path, kind: str) -> Iterator[Path]:
    """The first place of a kind that no thread or process is using, since that one has the warmest caches."""
    import filelock  # It takes long to import, and most commands never need it.

    for number in itertools.count(1):
        place = folder / f"{kind}-{number}"
        place.mkdir(exist_ok=True)
        lock = filelock.FileLock(place / "lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            continue
        try:
            yield place
        finally:
            lock.release()
        return


def _sandbox_folder() -> Path:
    """The folder of all copies. What a killed process left, or what has long been unused, is cleared from it."""
    parent = cache_folder().resolve() / "sandbox"
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    parent.chmod(0o700)
    for folder in parent.iterdir():
        owner = folder.name.partition("-")[0]
        with suppress(OSError):
            is_orphan = owner.isdigit() and not psutil.pid_exists(int(owner))
            if is_orphan or folder.stat().st_mtime < time.time() - _KEPT_SECONDS:
                remove_folder(folder)
    return parent
