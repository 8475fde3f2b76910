"""Work that events ask for faster than it can be done."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Generic, NamedTuple, TypeVar

from sidecar.errors import SettingsError
from sidecar.lsp.protocol.connection import Connection

T = TypeVar("T")


class _Round(NamedTuple, Generic[T]):
    items: set[T]
    over: asyncio.Event


class BatchedWork(Generic[T]):
    """Runs `work` one round at a time. What is added during a round is done together in the next."""

    def __init__(self, connection: Connection, work: Callable[[set[T]], Awaitable[None]]) -> None:
        self._connection = connection
        self._work = work
        self._next: _Round[T] | None = None
        self._job: asyncio.Task[None] | None = None

    def add(self, items: Iterable[T] = ()) -> asyncio.Event:
        """Returns an event that is set when the round with these items is over, even if it failed."""
        self._next = self._next or _Round(set(), asyncio.Event())
        self._next.items.update(items)
        if not self._job or self._job.done():
            self._job = self._connection.start(self._drain())
        return self._next.over

    def stop(self) -> None:
        if self._job:
            self._job.cancel()
        if self._next:
            self._next.over.set()
        self._next = None

    async def _drain(self) -> None:
        while self._next:
            (items, over), self._next = self._next, None
            try:
                await self._work(items)
            except SettingsError:
                pass  # A bad settings file has its own diagnostic, and may be mended by now.
            except Exception as error:
                self._connection.show_once(self._connection.describe(error))
            finally:
                over.set()
