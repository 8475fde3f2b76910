"""Tells which files change on disk. Answers never depend on it: each snapshot checks the disk itself."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path

from sidecar.errors import UsageError
from sidecar.workspace.disk import Disk, list_disk

# Changes are lost silently once the system's limit on watches is reached, so the disk is also listed this often.
RECHECK_SECONDS = 60.0

_TICK_SECONDS = 0.25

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
    """Yields several times a second, and says whether a file that is not ignored may have changed."""
    import watchfiles

    def matters(change: watchfiles.Change, name: str) -> bool:
        # An ignored log that is written all day must not cause a listing each time.
        path = Path(name).relative_to(disk.root).as_posix()
        return change != watchfiles.Change.modified or path in disk.entries

    try:
        # A recursive watch would enter ignored folders, and follow links out of the root.
        for events in watchfiles.watch(
            *(disk.root / folder for folder in disk.folders),
            recursive=False,
            watch_filter=None,
            debounce=400,
            rust_timeout=int(_TICK_SECONDS * 1000),
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            yield any(matters(*event) for event in events)
    except FileNotFoundError:  # a folder has gone since it was listed
        time.sleep(_TICK_SECONDS)
        yield True
    except (OSError, RuntimeError) as error:
        log.warning("Could not watch %s (%s), so it is checked every %d seconds.", disk.root, error, RECHECK_SECONDS)
        while True:
            time.sleep(_TICK_SECONDS)
            yield False
