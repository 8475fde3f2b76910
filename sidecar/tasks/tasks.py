"""The tasks of one workspace: those that run here, and through the store those of other processes."""

import asyncio
import builtins
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from cachetools import FIFOCache

from sidecar.errors import UsageError
from sidecar.ids import full_id
from sidecar.report import Task
from sidecar.store import Store
from sidecar.tasks.history import KEPT, TaskHistory
from sidecar.tasks.job import Job, Work
from sidecar.tasks.slots import Slots

POLL_SECONDS = 0.2
FOREIGN_CANCEL_SECONDS = 10

log = logging.getLogger(__name__)


class Tasks:
    """Starts, lists, awaits and cancels tasks. Wherever it takes an id, the first characters of one are enough."""

    def __init__(self, store: Store, root: str) -> None:
        self.slots = Slots(1)
        self._store = store
        self._history = TaskHistory(store, root)
        self._jobs: dict[str, Job] = {}
        self._recent: FIFOCache[str, Task] = FIFOCache(KEPT)
        self._listeners: builtins.list[Callable[[Task], None]] = []
        self._background: set[asyncio.Task[None]] = set()
        self._polling: asyncio.Task[None] | None = None

    def start(self, task: Task, work: Work, parent: Job | None = None) -> Job:
        job = self._jobs[task.task_id] = Job(task, work, self.slots, self._changed)
        if parent:
            parent.children.append(job)
        self._changed(task)
        finishing = asyncio.create_task(self._finish(job))
        self._background.add(finishing)
        finishing.add_done_callback(self._background.discard)
        if not self._polling or self._polling.done():
            self._polling = asyncio.create_task(self._poll_for_cancels())
        return job

    def subscribe(self, listener: Callable[[Task], None]) -> Callable[[], None]:
        """Calls the listener at each change of this process's tasks, until the function that it returns is called."""
        self._listeners.append(listener)
        return partial(self._listeners.remove, listener)

    async def list(self) -> builtins.list[Task]:
        stored = await self._store.in_turn(self._history.all) or []
        tasks = {task.task_id: task for task in stored} | self._own()
        return sorted(tasks.values(), key=lambda task: task.times.created)

    async def check(self, task_id: str) -> Task:
        """The task as it stands now. Raises `UsageError` if there is none."""
        job = self._jobs.get(task_id)
        task = job.task if job else self._recent.get(task_id)
        if task := task or await self._store.in_turn(partial(self._history.get, task_id)):
            return task
        known = {task.task_id: task for task in await self.list()}
        if found := full_id(task_id, known, "taskId"):
            return known[found]
        raise UsageError(f"There is no task {task_id} in this workspace.", "taskId")

    async def cancel(self, task_id: str) -> Task:
        """Cancels a task, and returns it once it has ended. Another process gets a few seconds to end its own."""
        task_id = await self._full_id(task_id)
        if job := self._jobs.get(task_id):
            job.cancel()
        elif not (await self.check(task_id)).ended:
            await self._store.in_turn(partial(self._history.ask_to_cancel, task_id))
        [task] = await self.wait([task_id], None if job else FOREIGN_CANCEL_SECONDS)
        return task

    async def wait(self, ids: Sequence[str] | None = None, timeout: float | None = None) -> builtins.list[Task]:
        """The tasks once all have ended, or as they stand at the time-out. Waiting never cancels one.

        With no ids, it waits for this process's tasks and for those that are running elsewhere.
        """
        if ids is None:
            elsewhere = await self._store.in_turn(self._history.live) or []
            ids = [*self._own() | {task.task_id: task for task in elsewhere}]
        ids = [await self._full_id(task_id) for task_id in ids]
        jobs = {task_id: self._jobs[task_id] for task_id in ids if task_id in self._jobs}
        others = {task_id: await self.check(task_id) for task_id in ids if task_id not in jobs}
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                for job in jobs.values():
                    await job.done.wait()
                for task_id in others:
                    while not others[task_id].ended:
                        await asyncio.sleep(POLL_SECONDS)
                        others[task_id] = await self.check(task_id)
        others |= {task_id: await self.check(task_id) for task_id, task in others.items() if not task.ended}
        return [jobs[task_id].task if task_id in jobs else others[task_id] for task_id in ids]

    async def close(self) -> None:
        for job in self._jobs.values():
            job.cancel()
        await asyncio.gather(*self._background)
        if self._polling:
            self._polling.cancel()
            await asyncio.wait([self._polling])

    async def _full_id(self, task_id: str) -> str:
        return task_id if task_id in self._jobs else (await self.check(task_id)).task_id

    def _own(self) -> dict[str, Task]:
        return dict(self._recent) | {task_id: job.task for task_id, job in self._jobs.items()}

    async def _finish(self, job: Job) -> None:
        """Waits for a job's end, and stores it before anyone is told of it."""
        task = await job.finish()
        await self._store.in_turn(partial(self._history.save, task))
        job.task = self._recent[task.task_id] = task
        del self._jobs[task.task_id]
        self._announce(task)
        job.done.set()

    async def _poll_for_cancels(self) -> None:
        while self._jobs:
            await asyncio.sleep(POLL_SECONDS)
            for task_id in await self._store.in_turn(self._history.asked_to_cancel) or ():
                if job := self._jobs.get(task_id):
                    job.cancel()

    def _changed(self, task: Task) -> None:
        self._store.in_turn(partial(self._history.save, task))
        self._announce(task)

    def _announce(self, task: Task) -> None:
        for listener in tuple(self._listeners):
            try:
                listener(task)
            except Exception:
                log.exception("A listener to task %s hit a bug", task.task_id)
