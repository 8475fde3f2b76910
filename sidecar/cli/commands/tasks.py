"""The commands for tasks, whichever process runs them."""

import asyncio
import contextlib
import json
import shutil
import sys
from collections.abc import Sequence

import click
from rich.console import RenderableType

from sidecar.cli.arguments import fail_on_option
from sidecar.cli.console.streams import is_live, one_line, tell, write, write_json
from sidecar.cli.console.terminal import live, paragraphs, show
from sidecar.cli.exit_status import Exit
from sidecar.cli.invocation import FORMATS, REVIEW_FORMATS, shared_options, with_engine
from sidecar.cli.runs.progress import task_progress
from sidecar.cli.runs.proposals import apply_proposals, how_to_apply
from sidecar.cli.runs.results import markdown_of, show_listing, show_report, status_of
from sidecar.cli.views.report import report_view
from sidecar.cli.views.tasks import task_table, with_descendants
from sidecar.engine.engine import Engine
from sidecar.errors import UsageError
from sidecar.report import Task

RECENT_TASKS = 20
POLL_SECONDS = 0.25


@click.group(invoke_without_command=True, subcommand_metavar="[COMMAND]")
@click.option("--watch", is_flag=True, help="Keep showing them as they change, until interrupted.")
@click.option("--all", "everything", is_flag=True, help=f"Show all that are kept, not only the last {RECENT_TASKS}.")
@shared_options()
@click.pass_context
def tasks(context: click.Context, watch: bool, everything: bool) -> int | None:
    """List, show, wait for or cancel tasks, an editor's too."""
    if context.invoked_subcommand:
        return None
    return _watch() if watch else _list(everything=everything)


@tasks.command("show")
@click.argument("task_id", metavar="ID")
@click.option("--follow", "--watch", is_flag=True, help="Show its progress until it ends, and exit as it would have.")
@shared_options(REVIEW_FORMATS)
@with_engine
async def show_task(engine: Engine, format: str, task_id: str, follow: bool) -> Exit:
    """Show a task's report, or what it is doing."""
    task = await engine.tasks.check(task_id)
    if follow:
        [task] = await _follow(engine, [task], None)
    if format in FORMATS:
        await _show(engine, format, [task])
    elif task.report:
        show_report(task.report, format)
    else:
        raise UsageError(f"Task {task_id} has not ended. Add --follow to wait for it.")
    return _status([task], "error") if follow else Exit.COMPLETED


@tasks.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--timeout", type=click.FloatRange(0), metavar="SECONDS", help="Give up then, and leave them running.")
@fail_on_option
@shared_options()
@with_engine
async def wait(engine: Engine, format: str, ids: tuple[str, ...], timeout: float | None, fail_on: str) -> Exit:
    """Wait for tasks, by default all that are running."""
    named = [await engine.tasks.check(task_id) for task_id in ids]
    running = [task for task in await engine.tasks.list() if not task.ended and not task.parent_id]
    awaited = await _follow(engine, named or running, timeout)
    await _show(engine, format, awaited)
    if not all(task.ended for task in awaited):
        tell(f"Still running after {timeout:g} seconds.", "warning")
    return _status(awaited, fail_on)


@tasks.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@shared_options()
@with_engine
async def cancel(engine: Engine, format: str, ids: tuple[str, ...]) -> None:
    """Cancel tasks, and all that they started."""
    named = [await engine.tasks.check(task_id) for task_id in ids]
    ended = await asyncio.gather(*(engine.tasks.cancel(task.task_id) for task in named))
    show_listing(task_table(ended), format, _as_json(ended))


@tasks.command()
@click.argument("task_id", metavar="ID")
@shared_options()
@with_engine
async def apply(engine: Engine, format: str, task_id: str) -> Exit:
    """Apply the edits or the fixes that a task proposed."""
    report = (await engine.tasks.check(task_id)).report
    if not report or not how_to_apply(report):
        raise UsageError(f"Task {task_id} {'proposed no edit and no fix' if report else 'has not ended'}.")
    applied = await apply_proposals(engine, report)
    if format == "json":
        write_json({"applied": applied.paths, "alreadyApplied": applied.earlier})
    else:
        write(applied.words)
    return Exit.COMPLETED if applied.paths or applied.earlier else Exit.FAILED


@with_engine
async def _list(engine: Engine, format: str, everything: bool) -> None:
    known = await engine.tasks.list()
    shown = known if everything or format == "json" else _recent(known, RECENT_TASKS)
    show_listing(task_table(shown), format, _as_json(shown))


@with_engine
async def _watch(engine: Engine, format: str) -> None:
    known = await engine.tasks.list()
    if format == "text" and is_live(sys.stdout):
        with live(lambda: task_table(_fitting(known), animated=True), stderr=False):
            while True:
                await asyncio.sleep(POLL_SECONDS)
                known = await engine.tasks.list()
    seen = {task.task_id: task for task in known if task.ended}
    while True:
        for task in known:
            if seen.get(task.task_id) != task:
                seen[task.task_id] = task
                doing = task.label if task.ended else str(task.progress) or task.label
                line = one_line(f"{task.task_id} {task.agent} {task.state}: {doing}")
                write(json.dumps(_as_json([task])) if format == "json" else line)
        await asyncio.sleep(POLL_SECONDS)
        known = await engine.tasks.list()


async def _follow(engine: Engine, awaited: list[Task], timeout: float | None) -> list[Task]:
    ids = [task.task_id for task in awaited]
    with task_progress() as update, contextlib.suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            while not all(task.ended for task in awaited):
                for task in with_descendants(await engine.tasks.list(), ids):
                    update(task)
                awaited = await engine.tasks.wait(ids, POLL_SECONDS)
    return awaited


async def _show(engine: Engine, format: str, shown: list[Task]) -> None:
    """Shows each task's report. Its tree comes first if it started others, or has no report yet."""
    if format == "json":
        write_json(_as_json(shown))
        return
    known = await engine.tasks.list()
    views: list[RenderableType] = []
    pages = []
    for task in shown:
        members = with_descendants(known, [task.task_id])
        if len(members) > 1 or not task.report:
            views.append(task_table(members))
            pages.append(task_table(members).markdown())
        if task.report:
            views.append(report_view(task.report, how_to_apply(task.report)))
            pages.append(markdown_of(task.report))
    if not shown:
        write("No task is running.")
    elif format == "markdown":
        write("\n\n".join(pages))
    else:
        show(paragraphs(*views))


def _status(awaited: Sequence[Task], fail_on: str) -> Exit:
    statuses = (status_of(task.report, fail_on) if task.report else Exit.FAILED for task in awaited)
    return max(statuses, default=Exit.COMPLETED)


def _recent(known: list[Task], count: int) -> list[Task]:
    """The running tasks and the latest others, with their children."""
    first = [task for task in known if not task.parent_id]
    kept = [task for number, task in enumerate(first) if not task.ended or number >= len(first) - count]
    return with_descendants(known, [task.task_id for task in kept])


def _fitting(known: list[Task]) -> list[Task]:
    """As many recent tasks as the window holds."""
    room = shutil.get_terminal_size().lines - 2
    choices = (_recent(known, count) for count in range(RECENT_TASKS, 0, -1))
    return next((choice for choice in choices if len(choice) <= room), None) or _recent(known, 0)


def _as_json(shown: Sequence[Task]) -> dict[str, object]:
    return {"tasks": [task.to_json() for task in shown]}
