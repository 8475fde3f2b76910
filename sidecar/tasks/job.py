"""One task of this process, from the queue to its one end."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Collection
from datetime import UTC, datetime

from sidecar.errors import SidecarError
from sidecar.report import Report, Task
from sidecar.tasks.slots import Slots

log = logging.getLogger(__name__)

Work = Callable[["Job"], Awaitable[Report]]


def new_task_id() -> str:
    return secrets.token_hex(4)


def ended_with(task: Task, report: Report, children: Collection[Task] = ()) -> Task:
    """The task's last state. Its report gets the task's identity, and the usage of its descendants too."""
    now = datetime.now(UTC)
    duration = int((now - (task.times.started or now)).total_seconds() * 1000)
    total = sum((child.report.usage for child in children if child.report), task.usage)
    identity = {"task_id": task.task_id, "agent": task.agent, "root": task.root}
    return task.but(
        state=report.status,
        times=task.times.but(ended=now),
        progress=task.progress.but(draft=""),
        usage=task.usage.but(duration_ms=duration),
        report=report.but(**identity, usage=total.but(duration_ms=duration)),
    )


class Job:
    """Runs a task's work once it has a slot. The work sets `model`, so that a report made without it can name that."""

    def __init__(self, task: Task, work: Work, slots: Slots, changed: Callable[[Task], None]) -> None:
        self.task = task
        self.model: str | None = None
        self.children: list[Job] = []
        self.done = asyncio.Event()
        self._slots = slots
        self._changed = changed
        self._waits = 0
        self._working = asyncio.create_task(self._work(work, slots.request(task.task_id)))

    def update(self, **changes: object) -> None:
        if not self._working.done() and (task := self.task.but(**changes)) != self.task:
            self.task = task
            self._changed(task)

    def cancel(self) -> None:
        if not self._working.cancelling():
            self._working.cancel()

    async def wait_for(self, children: Collection["Job"], timeout: float | None) -> None:
        """Waits for children. A parent gives up its slot meanwhile, or its children might never get one."""
        if timeout == 0 or all(child.done.is_set() for child in children):
            return
        self._waits += 1
        self._slots.give_back(self.task.task_id)
        try:
            async with asyncio.timeout(timeout):
                for child in children:
                    await child.done.wait()
        except TimeoutError:
            pass
        finally:
            self._waits -= 1
        if not self._waits:
            await self._slots.request(self.task.task_id, first=True).wait()

    async def finish(self) -> Task:
        """Waits for the work and for the children, which do not outlive it, and gives the task's last state."""
        await asyncio.wait([self._working])
        for child in self.children:
            child.cancel()
        self._slots.give_back(self.task.task_id)
        for child in self.children:
            await child.done.wait()
        if self._working.cancelled():
            report = Report(summary="Cancelled.", status="cancelled", stop_reason="cancelled", model=self.model)
        else:
            report = self._working.result()
        return ended_with(self.task, report, [child.task for child in self.children])

    async def _work(self, work: Work, granted: asyncio.Event) -> Report:
        await granted.wait()
        self.update(state="running", times=self.task.times.but(started=datetime.now(UTC)))
        try:
            return await work(self)
        except SidecarError as error:
            return Report(summary=str(error), status="failed", stop_reason=error.stop_reason)
        except Exception as error:
            log.exception("Task %s hit a bug", self.task.task_id)
            summary = f"Sidecar hit a bug ({type(error).__name__}), and this task failed. Its log has the traceback."
            return Report(summary=summary, status="failed", stop_reason="internal_error", model=self.model)
