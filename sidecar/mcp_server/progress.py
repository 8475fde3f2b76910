"""Tells an MCP client what the tasks that it waits for are doing."""

import asyncio
import itertools
from contextlib import suppress

from mcp.server.mcpserver import Context

from sidecar.report import Task
from sidecar.tasks.tasks import Tasks

# Clients give up on a call that is silent for long, and a model may think for minutes.
HEARTBEAT_SECONDS = 10


async def wait_with_progress(tasks: Tasks, context: Context, ids: list[str], timeout: float | None) -> list[Task]:
    """Waits for the tasks, and meanwhile reports what they and their children do."""
    followed, news = set(ids), asyncio.Queue[str]()

    def on_change(task: Task) -> None:
        if task.task_id in followed or task.parent_id in followed:
            followed.add(task.task_id)
            doing = "" if task.ended else str(task.progress)
            news.put_nowait(f"{task.agent}: {doing or task.state}")

    unsubscribe = tasks.subscribe(on_change)
    relaying = asyncio.create_task(_relay(news, context))
    try:
        return await tasks.wait(ids, timeout)
    finally:
        unsubscribe()
        relaying.cancel()


async def _relay(news: asyncio.Queue[str], context: Context) -> None:
    """Sends each message that differs from the last, and the last one again whenever nothing is new for a while."""
    message = "waiting"
    for step in itertools.count(1):
        with suppress(TimeoutError):
            async with asyncio.timeout(HEARTBEAT_SECONDS):
                while (latest := await news.get()) == message:
                    pass
            message = latest
        await context.report_progress(step, message=message)
