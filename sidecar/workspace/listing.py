"""Keeps the listing of a disk for as long as no file can have changed, so that a server need not list it again.

Three things vouch for a listing. The stamps of its folders and ignore rules show that no file was added, deleted or
renamed (walks.py). Linux's inotify shows that none was written: it queues an event before the write returns, so the
queue is never behind the disk. And a file with a second name, whose writes may be reported elsewhere, has its own stamp
checked. Wherever one of these cannot be had, the disk is listed each time.

The library of watch.py cannot serve here, since it delivers events late and does not say when it has lost some.
"""

import logging
import sys
import threading
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from sidecar.workspace.disk import Disk, list_disk
from sidecar.workspace.walks import Walk, reusable_walk

# Only this machine's kernel writes to these. A network drive or a virtual machine's share changes with no event.
_LOCAL_FILE_SYSTEMS = frozenset({"bcachefs", "btrfs", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"})

log = logging.getLogger(__name__)


class KeptListing:
    """The files of one root, as they now are. It is thread-safe, and watches nothing until it has listed twice."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._walk: Walk | None = None
        self._writes: _WriteWatcher | None = None
        self._disk: Disk | None = None

    def current(self, max_files: int) -> Disk:
        """Gives what `list_disk` would, and raises as it does."""
        with self._lock:
            if (walk := reusable_walk(self._root)) is not self._walk:
                self._disk, self._walk = None, walk
                if walk:
                    self._watch(walk)
            # Reading the events uses them up, so the listing is forgotten until it has passed or been made again.
            disk, self._disk = self._disk, None
            written = self._writes.written() if self._writes else None
            if not (disk and written is not None and _is_current(disk, written, max_files)):
                disk = list_disk(self._root, max_files)
            self._disk = disk if walk and self._writes else None
            return disk

    def confirms(self, paths: Iterable[str]) -> bool:
        """Checks the stamps of some files of the kept listing. If one has changed, the next listing is a new one."""
        disk = self._disk
        return not disk or disk.is_as_listed(paths)

    def close(self) -> None:
        with self._lock:
            self._stop_watching()

    def _watch(self, walk: Walk) -> None:
        if sys.platform != "linux" or not _is_on_one_local_disk(self._root, walk.names):
            self._stop_watching()
            return
        try:
            self._writes = self._writes or _WriteWatcher(self._root)
            self._writes.watch(walk.folders)
        except OSError as error:
            log.info("Could not watch %s (%s), so it is listed for each question.", self._root, error)
            self._stop_watching()

    def _stop_watching(self) -> None:
        if self._writes:
            self._writes.close()
        self._writes = self._disk = None


class _WriteWatcher:
    """Tells which files were written in some folders. It raises `OSError` past the system's limits on watches."""

    def __init__(self, root: Path) -> None:
        from inotify_simple import INotify, flags  # It can be imported only on Linux.

        self._root = root
        self._inotify = INotify()
        # A write through a memory map is reported only when the file is closed.
        self._mask = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.ONLYDIR
        self._folders: dict[int, PurePosixPath] = {}

    def watch(self, folders: Iterable[str]) -> None:
        """Watches these absolute folders, and no others."""
        before = self._folders
        self._folders = {
            self._inotify.add_watch(folder, self._mask): PurePosixPath(folder).relative_to(self._root)
            for folder in folders
        }
        for watch in before.keys() - self._folders.keys():
            with suppress(OSError):  # The watch has gone with its folder.
                self._inotify.rm_watch(watch)

    def written(self) -> set[str] | None:
        """The relative paths written since the last call. None means that any file may have been."""
        events = self._inotify.read(timeout=0)
        # An event with no name is about the watching itself, as when the queue overflows.
        if not all(event.name and event.wd in self._folders for event in events):
            return None
        return {str(self._folders[event.wd] / event.name) for event in events}

    def close(self) -> None:
        self._inotify.close()


def _is_current(disk: Disk, written: Collection[str], max_files: int) -> bool:
    if disk.outdated or len(disk.entries) > max_files:
        return False
    return disk.entries.keys().isdisjoint(written) and disk.is_as_listed(disk.hard_linked)


def _is_on_one_local_disk(root: Path, names: Iterable[str]) -> bool:
    """Whether the root lies on a local file system, with no other mounted on one of the names in it."""
    import psutil

    kinds = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
    nearest = next((str(folder) for folder in (root, *root.parents) if str(folder) in kinds), "")
    return kinds.get(nearest) in _LOCAL_FILE_SYSTEMS and (kinds.keys() - {nearest}).isdisjoint(names)
