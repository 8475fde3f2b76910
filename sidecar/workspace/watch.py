"""Tells which files change on disk, so that background work can start. No answer depends on it: see listing.py."""

import asyncio
import logging
import os
import sys
import threading
import time
from collections.abc import AsyncIterator, Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from sidecar.errors import UsageError
from sidecar.workspace.disk import Disk, list_disk

# Events are lost on network drives, and none come past the system's limit on watches. So the disk is also listed.
RECHECK_SECONDS = 60.0

# Windows cannot rename a folder that has a watched one inside it, and macOS silently fails past 4,096 watches. Both
# watch a whole tree at no more cost. On Linux that would take a watch for each ignored folder, and follow links.
RECURSIVE = sys.platform in ("win32", "darwin")

_TICK_SECONDS = 0.25
_RETRY_SECONDS = 1.0
_DEBOUNCE_MILLISECONDS = 400  # A burst of events, as of a checkout, is gathered for up to this long.

log = logging.getLogger(__name__)


class _Event(NamedTuple):
    """A change to a path, which is relative to the root. Unless it was `only_modified`, it was added or deleted."""

    path: str
    only_modified: bool


_ANYTHING = _Event(".", only_modified=False)


async def changes(root: Path, max_files: int) -> AsyncIterator[set[str]]:
    """Yields the relative paths that were added, changed or deleted, until it is cancelled.

    Ignored files and links are left out. It ends, with a warning, for a folder that is not one project.
    """
    loop = asyncio.get_running_loop()
    batches: asyncio.Queue[set[str] | None] = asyncio.Queue()
    stopped = threading.Event()

    def send(batch: set[str] | None) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(batches.put_nowait, batch)

    def watch() -> None:
        try:
            for batch in _batches(root, max_files, stopped):
                send(batch)
        except (UsageError, OSError) as error:
            log.warning("%s is not watched: %s", root, error)
        finally:
            send(None)

    # The thread is no daemon, since the interpreter may abort if it exits while a thread is inside watchfiles.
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
        watched, waited = _folders_to_watch(disk), RECHECK_SECONDS
        with closing(_ticks(root, watched)) as ticks:
            for events in ticks:
                if stopped.is_set() or not threading.main_thread().is_alive():
                    return
                waited += _TICK_SECONDS
                if waited >= RECHECK_SECONDS or any(_may_matter(event, disk) for event in events):
                    before, disk, waited = disk, list_disk(root, max_files), 0
                    if changed := disk.differences(before):
                        yield changed
                    if _folders_to_watch(disk) != watched:
                        break


def _folders_to_watch(disk: Disk) -> frozenset[str]:
    return frozenset({"."}) if RECURSIVE else disk.folders


def _may_matter(event: _Event, disk: Disk) -> bool:
    """An ignored log that is written all day, or a build in an ignored folder, must not cause a listing each time."""
    if event.only_modified:
        return event.path in disk.entries
    return str(PurePosixPath(event.path).parent) in disk.folders


def _ticks(root: Path, folders: frozenset[str]) -> Generator[list[_Event], None, None]:
    """Yields the latest events several times a second. It ends when the watches have to be set again."""
    import watchfiles

    begun = False
    try:
        # `ignore_permission_denied` would also hide that the limit on watches is reached.
        for batch in watchfiles.watch(
            *(root / folder for folder in folders if os.access(root / folder, os.R_OK)),
            recursive=RECURSIVE,
            watch_filter=None,
            debounce=_DEBOUNCE_MILLISECONDS,
            rust_timeout=int(_TICK_SECONDS * 1000),
            yield_on_timeout=True,
            ignore_permission_denied=False,
        ):
            begun = True
            events = [_event(root, Path(name), only_modified=change.name == "modified") for change, name in batch]
            yield events
            # A watch goes with its folder, even if another takes the name, as in a branch switch.
            if any(not event.only_modified and event.path in folders for event in events):
                return
    except (OSError, RuntimeError) as error:
        # A name that is not Unicode, or a folder that has just gone, ends only this round of watching.
        if begun or isinstance(error, FileNotFoundError):
            time.sleep(_RETRY_SECONDS)
            yield [_ANYTHING]
            return
        log.warning("Could not watch %s (%s), so it is checked every %d seconds.", root, error, RECHECK_SECONDS)
        while True:
            time.sleep(_TICK_SECONDS)
            yield []


def _event(root: Path, file: Path, only_modified: bool) -> _Event:
    """macOS names a file as the disk spells it, which may differ in case from the root as the user gave it."""
    return _Event(PurePosixPath(*file.parts[len(root.parts) :]).as_posix(), only_modified)
