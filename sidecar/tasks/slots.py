"""The cap on tasks at work, with a queue in front of it."""

import asyncio
from collections import OrderedDict


class Slots:
    """Like a semaphore, but its size may change with the settings, and giving back what is not held is harmless."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._holders: set[str] = set()
        self._queue: OrderedDict[str, asyncio.Event] = OrderedDict()

    @property
    def waiting(self) -> int:
        return len(self._queue)

    def request(self, holder: str, *, first: bool = False) -> asyncio.Event:
        """Queues for a slot, at the front if `first`. The event is set once the slot is held."""
        granted = self._queue.setdefault(holder, asyncio.Event())
        self._queue.move_to_end(holder, last=not first)
        self._grant()
        return granted

    def give_back(self, holder: str) -> None:
        self._holders.discard(holder)
        if abandoned := self._queue.pop(holder, None):
            abandoned.set()
        self._grant()

    def _grant(self) -> None:
        while self._queue and len(self._holders) < self.size:
            holder, granted = self._queue.popitem(last=False)
            self._holders.add(holder)
            granted.set()
