"""The tasks of one workspace in the store, which is how processes see and cancel each other's. All of it blocks."""

import os
from collections.abc import Collection
from functools import cache

import psutil

from sidecar.report import Record, Report, Task
from sidecar.store import Store
from sidecar.tasks.job import ended_with

KEPT = 200


class Owner(Record):
    """A process. Its start time tells it from a later one that was given the same id."""

    pid: int
    started: float

    def is_alive(self) -> bool:
        try:
            process = psutil.Process(self.pid)
            return abs(process.create_time() - self.started) < 5 and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False


class LiveTask(Record):
    """A task that has not ended, and the process that runs it."""

    task: Task
    owner: Owner


class TaskHistory:
    """Stores the running tasks, the latest that ended, and the requests to cancel one."""

    def __init__(self, store: Store, root: str) -> None:
        self._store = store
        self._live = store.table("live-task", LiveTask, root)
        self._ended = store.table("task", Task, root)
        self._cancels = store.table("cancel", Owner, root)

    def save(self, task: Task) -> None:
        if task.ended:
            self._store.atomically(lambda: self._end(task))
        else:
            self._live.put(task.task_id, LiveTask(task=task, owner=_this_process()))

    def get(self, task_id: str) -> Task | None:
        live = self._live.get(task_id)
        return self._unless_orphaned(live) if live else self._ended.get(task_id)

    def live(self) -> list[Task]:
        return [self._unless_orphaned(live) for live in self._live.items().values()]

    def all(self) -> list[Task]:
        return [*self.live(), *self._ended.items().values()]

    def ask_to_cancel(self, task_id: str) -> None:
        self._cancels.put(task_id, _this_process())
        self._cancels.trim(KEPT)

    def asked_to_cancel(self) -> Collection[str]:
        return self._cancels.items()

    def _unless_orphaned(self, live: LiveTask) -> Task:
        """The task as it was stored or, if its process has died, as a failed one."""
        task = live.task
        if live.owner.is_alive():
            return task
        if ended := self._ended.get(task.task_id):  # It ended, and its process left, after `live` was read.
            return ended
        summary = "The process that ran this task ended before the task did."
        task = ended_with(task, Report(summary=summary, status="failed", stop_reason="process_died"))
        self.save(task)
        return task

    def _end(self, task: Task) -> None:
        self._ended.put(task.task_id, task)
        self._ended.trim(KEPT)
        self._live.delete(task.task_id)
        self._cancels.delete(task.task_id)


@cache
def _this_process() -> Owner:
    return Owner(pid=os.getpid(), started=psutil.Process().create_time())
