"""Tells which files change on disk. Answers never depend on it: each snapshot checks the disk itself."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import AsyncIterator, Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path

from sidecar.errors import UsageError
from sidecar.workspace.disk import Disk, list_disk

# Events are lost on network drives, and none come past the system's limit on watches. So the disk is also listed.
RECHECK_SECONDS = 60.0

_TICK_SECONDS = 0.25
_RETRY_SECONDS = 1.0

log = logging.getLogger(__name__)


async def changes(root: Path, max_files: int) -> AsyncIterator[set[str]]:
    """Yields the relative paths that were added, changed or deleted, until it is cancelled.

    Ignored folders and links are not watched. It ends, with a warning, for a folder that is not one project.
    """
    loop = asyncio.get_running_loop()
    batches: asyncio.Queue[set[str] | None] = asyncio.Queue()
    stopped = threading.Event()

    def send(batch: set[str] | None) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(batches.put_nowait, batch)

    def watch() -> None:
        try:
            for batch in _batches(root, max_files, stopped):
                send(batch)
        except (UsageError, OSError) as error:
            log.warning("%s is not watched: %s", root, error)
        finally:
            send(None)

    # Not a daemon: the interpreter may abort if it exits while a thread is inside watchfiles.
    threading.Thread(target=watch, name="sidecar-watch").start()
    try:
        while batch := await batches.get():
            yield batch
    finally:
        stopped.set()


def _batches(root: Path, max_files: int, stopped: threading.Event) -> Iterator[set[str]]:
    """Events only say when to look. What changed is the difference of two listings, which obey the ignore rules."""
    disk = list_disk(root, max_files)
    while True:
        # The first look comes when the watches are in place, and finds what happened before that.
        watched, waited = disk.folders, RECHECK_SECONDS
        with closing(_ticks(disk)) as ticks:
            for stirred in ticks:
                if stopped.is_set() or not threading.main_thread().is_alive():
                    return
                waited += _TICK_SECONDS
                if stirred or waited >= RECHECK_SECONDS:
                    before, disk, waited = disk, list_disk(root, max_files), 0
                    if changed := disk.differences(before):
                        yield changed
                    if disk.folders != watched:
                        break


def _ticks(disk: Disk) -> Generator[bool, None, None]:
    """Yields several times a second, and says whether a file that is not ignored may have changed.

    It ends when the watches have to be set again.
    """
    import watchfiles

    begun = False
    try:
        # A recursive watch would enter ignored folders, and follow links out of the root.
        # `ignore_permission_denied` would also hide that the limit on watches is reached.
        for events in watchfiles.watch(
            *(disk.root / folder for folder in disk.folders if os.access(disk.root / folder, os.R_OK)),
            recursive=False,
            watch_filter=None,
            debounce=400,
            rust_timeout=int(_TICK_SECONDS * 1000),
            yield_on_timeout=True,
            ignore_permission_denied=False,
        ):
            begun = True
            paths = [(change.name, Path(name).relative_to(disk.root).as_posix()) for change, name in events]
            # An ignored log that is written all day must not cause a listing each time.
            yield any(change != "modified" or path in disk.entries for change, path in paths)
            # A watch goes with its folder, even if another takes the name, as in a branch switch.
            if any(change != "modified" and path in disk.folders for change, path in paths):
                return
    except (OSError, RuntimeError) as error:
        if begun or isinstance(error, FileNotFoundError):  # a name that is not Unicode, or a folder that has just gone
            time.sleep(_RETRY_SECONDS)
            yield True
            return
        log.warning("Could not watch %s (%s), so it is checked every %d seconds.", disk.root, error, RECHECK_SECONDS)
        while True:
            time.sleep(_TICK_SECONDS)
            yield False
