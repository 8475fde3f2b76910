"""Tasks as the editor sees them: progress while they run, then diagnostics, and only then the result."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

from sidecar.errors import UsageError
from sidecar.lsp.protocol.capabilities import DID_UPDATE_TASK
from sidecar.lsp.protocol.connection import Connection
from sidecar.lsp.publishing.diagnostics import Diagnostics
from sidecar.lsp.publishing.locations import located
from sidecar.lsp.publishing.progress import ProgressBar, ProgressBars, Token
from sidecar.lsp.state.documents import Documents
from sidecar.lsp.state.roots import Root
from sidecar.report import Progress, Report, Task
from sidecar.request import Request
from sidecar.tasks.job import new_task_id
from sidecar.workspace.text import clip, counted

DRAFT_TAIL_CHARS = 60
_CAUSE_CHARS = 400

OnEnd = Callable[[Root, Task], Awaitable[None]]


def outcome(task: Task) -> str:
    """How a task ended, in one line. One that did not complete never reads as if it had found nothing."""
    name = f'{task.agent} "{clip(task.label, 60)}"' if task.label and task.label != task.agent else task.agent
    report = task.report
    found = [counted(len(report.findings), "finding")] if report and report.findings else []
    if report is None or task.state == "cancelled":
        return f"{name} was {task.state}."
    if task.state == "completed" and task.agent == "review":
        return f"{name} completed. {report.statement}"
    if task.state == "completed":
        if report.model is None:
            found.append("no model was used")
        return f"{name} completed: {', '.join(found)}." if found else f"{name} completed."
    ending = "failed" if task.state == "failed" else "is incomplete"
    cause = re.sub(r"\*\*(Failed|Partial)\.\*\* ?", "", report.summary)
    # The line may be cut, and the first paragraph of a failed review has no cause.
    if task.agent == "review" and task.state == "failed":
        _, _, later_paragraphs = cause.partition("\n\n")
        cause = later_paragraphs or cause
    room = _CAUSE_CHARS + (len(report.statement) if task.agent == "review" else 0)
    return f"{name} {', with '.join([ending, *found])}. {clip(' '.join(cause.split()), room)}"


def _progress_line(progress: Progress, with_draft: bool) -> str:
    """Progress in one line, which is all that an editor with no plugin has to show the answer being written."""
    words = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", progress.draft).split())
    if not (with_draft and words):
        return str(progress)
    return f"{progress}: {words if len(words) <= DRAFT_TAIL_CHARS else '…' + words[-DRAFT_TAIL_CHARS:]}"


class TaskRuns:
    def __init__(
        self, connection: Connection, documents: Documents, diagnostics: Diagnostics, bars: ProgressBars
    ) -> None:
        self._connection = connection
        self._documents = documents
        self._diagnostics = diagnostics
        self._bars = bars
        self._shown: dict[str, ProgressBar] = {}
        self._endings: dict[str, asyncio.Task[None]] = {}

    async def run(self, agent: str, asked: Awaitable[tuple[Root, Request]], token: Token | None) -> tuple[Root, Report]:
        """Runs a task to its end. Cancelling the caller or the token cancels it, even before it has come to exist."""
        id, stop = new_task_id(), asyncio.Event()
        with self._progress(id, agent, token, stop):
            root, request = await asked
            try:
                await root.engine.spawn(request, id)
                task = await self._ended(root, id, stop)
            except asyncio.CancelledError:
                self._connection.start(self._cancel(root, id))
                raise
        assert task.report
        return root, task.report

    async def start(self, root: Root, request: Request, on_end: OnEnd) -> Task:
        """Starts a task, and returns as soon as it exists. `on_end` gets it when it has ended."""
        task, stop = await root.engine.spawn(request), asyncio.Event()

        async def attend() -> None:
            with self._progress(task.task_id, task.agent, None, stop):
                ended = await self._ended(root, task.task_id, stop)
            await on_end(root, ended)

        self._connection.start(attend())
        return task

    async def settled(self, tasks: list[Task]) -> None:
        """Returns once the editor has been told of the end of those that have ended, and has their diagnostics."""
        if endings := [self._endings[task.task_id] for task in tasks if task.task_id in self._endings]:
            await asyncio.wait(endings)

    def updated(self, root: Root, task: Task) -> None:
        if bar := self._shown.get(task.task_id):
            bar.outcome = task.state if task.ended else "cancelled"
            bar.report("" if task.ended else _progress_line(task.progress, with_draft=not bar.asked_for))
        if task.ended:
            ending = self._endings[task.task_id] = self._connection.start(self._tell_end(root, task))
            ending.add_done_callback(lambda _: self._endings.pop(task.task_id, None))
        else:
            token = {"workDoneToken": bar.token} if bar and bar.asked_for else {}
            self._connection.protocol.notify(DID_UPDATE_TASK, task.to_json() | token)

    async def _tell_end(self, root: Root, task: Task) -> None:
        if not task.parent_id:
            await self._diagnostics.refresh([root]).wait()
        [told] = await located([task], root, self._documents)
        self._connection.protocol.notify(DID_UPDATE_TASK, told)

    async def _ended(self, root: Root, id: str, stop: asyncio.Event) -> Task:
        async def cancel_when_asked() -> None:
            await stop.wait()
            await self._cancel(root, id)

        listening = self._connection.start(cancel_when_asked())
        try:
            [task] = await root.engine.tasks.wait([id], None)
        finally:
            listening.cancel()
        await self.settled([task])
        return task

    async def _cancel(self, root: Root, id: str) -> None:
        # The request may have been cancelled before its task came to exist.
        with suppress(UsageError):
            await root.engine.tasks.cancel(id)

    @contextmanager
    def _progress(self, id: str, agent: str, token: Token | None, stop: asyncio.Event) -> Iterator[None]:
        with self._bars.show(f"Sidecar {agent}", token, stop.set) as self._shown[id]:
            try:
                yield
            finally:
                del self._shown[id]
