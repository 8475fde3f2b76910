"""The threads that keep the workers busy during one build."""

import queue
import random
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Generic, Self, TypeVar

from sidecar.errors import SidecarError

T = TypeVar("T")

_TICK_SECONDS = 0.1  # A wait notices this soon that the index is closed.


def work_order(sizes: Mapping[T, int], large: int) -> list[T]:
    """Puts the files that are at least `large` first, so that no core is left alone with one at the end.

    The order is otherwise random, so that processes which work at once each find the others' work done.
    """
    return sorted(random.Random().sample([*sizes], len(sizes)), key=lambda file: sizes[file] < large)


class JobQueue(Generic[T]):
    """Runs jobs on `size` threads. Each job has a weight, by which the caller limits how far it reads ahead.

    It is not an executor, since the interpreter waits for those threads, and a stalled parse must not hold up an exit.
    """

    def __init__(self, size: int, closed: threading.Event) -> None:
        self._size = size
        self._closed = closed
        self._jobs: queue.SimpleQueue[tuple[Callable[[], T], int] | None] = queue.SimpleQueue()
        self._outcomes: queue.SimpleQueue[tuple[T | Exception, int]] = queue.SimpleQueue()
        self._pending = 0
        self._weight = 0
        self._over = False

    def __enter__(self) -> Self:
        for _ in range(self._size):
            threading.Thread(target=self._work, name="sidecar-index", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over = True
        for _thread in range(self._size):
            self._jobs.put(None)

    def add(self, job: Callable[[], T], weight: int) -> None:
        self._pending += 1
        self._weight += weight
        self._jobs.put((job, weight))

    def results(self, leaving: int) -> Iterator[T]:
        """Yields the results that are ready, and more until the jobs left weigh at most `leaving`, or none is queued.

        With nothing to be left, it waits for all. Raises what a job raised.
        """
        while not self._closed.is_set():
            room = self._weight <= leaving or (leaving and self._pending <= self._size)
            if room and self._outcomes.empty():
                return
            with suppress(queue.Empty):
                outcome, weight = self._outcomes.get(timeout=_TICK_SECONDS)
                self._pending -= 1
                self._weight -= weight
                if isinstance(outcome, Exception):
                    raise outcome
                yield outcome
        raise SidecarError("The index was closed.")

    def _work(self) -> None:
        while (taken := self._jobs.get()) and not self._over:
            job, weight = taken
            try:
                self._outcomes.put((job(), weight))
            except Exception as error:
                self._outcomes.put((error, weight))
