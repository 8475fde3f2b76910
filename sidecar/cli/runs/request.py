"""Running one request from the command line: here or detached, then applying what it proposes if the user asked."""

import asyncio
import os
import sys

from sidecar.cli.console.streams import tell, write, write_json
from sidecar.cli.exit_status import Exit
from sidecar.cli.invocation import Invocation, open_engine
from sidecar.cli.paths import command_line
from sidecar.cli.runs.background import detach
from sidecar.cli.runs.progress import task_progress
from sidecar.cli.runs.proposals import apply_proposals, how_to_apply
from sidecar.cli.runs.results import show_report, status_of
from sidecar.cli.views.report import last_line
from sidecar.engine.engine import Engine
from sidecar.errors import SidecarError, UsageError
from sidecar.report import Report
from sidecar.request import Request

# Git and pre-commit set these for a hook, whose run nobody attends.
_SET_FOR_HOOKS = ("GIT_PREFIX", "GIT_INDEX_FILE", "PRE_COMMIT")


def run_request(
    invocation: Invocation, request: Request, background: bool, apply: bool, fail_on: str = "error"
) -> Exit:
    request = request.but(unattended=any(name in os.environ for name in _SET_FOR_HOOKS))
    if not background:
        return asyncio.run(_run_here(invocation, request, apply, fail_on))
    if apply:
        raise UsageError("A run in the background changes no file. When it has ended, use `sidecar tasks apply ID`.")
    task_id = detach(invocation.root, request)
    if invocation.format == "json":
        write_json({"taskId": task_id})
    else:
        write(task_id)
    if sys.stdout.isatty():
        command = command_line(invocation.root, "tasks", "show", task_id, "--follow")
        tell(f"Running in the background. To follow it: {command}")
    return Exit.COMPLETED


async def _run_here(invocation: Invocation, request: Request, apply: bool, fail_on: str) -> Exit:
    async with open_engine(invocation.root) as engine:
        report = await run_with_progress(engine, request)
        if report.stop_reason == "bad_request":
            raise UsageError(report.summary)
        hints = how_to_apply(report)
        # Half of a change is worse than none.
        if apply and report.edits and report.status != "completed":
            apply, hints = False, ["The run did not complete, so its edits were not applied.", *hints]
        if not apply:
            show_report(report, invocation.format, hints)
            return status_of(report, fail_on)
        try:
            applied = await apply_proposals(engine, report)
        except SidecarError:
            show_report(report, invocation.format)
            raise
        on_disk = request.scope in (None, "changes", "files") or request.uncommitted
        hints = [applied.words]
        if applied.fixed and not on_disk:
            hints.append("That changed only the disk. What is staged or committed still has the fault.")
        show_report(report, invocation.format, hints, applied.fixed)
        mended = applied.fixed if on_disk else ()
        return status_of(
            report.but(findings=[finding for finding in report.findings if finding not in mended]), fail_on
        )


async def run_with_progress(engine: Engine, request: Request) -> Report:
    engine.models.tell = tell
    task = await engine.spawn(request)
    for problem in engine.config().problems:
        tell(str(problem), "warning")
    try:
        with task_progress() as update:
            update(task)
            unsubscribe = engine.tasks.subscribe(update)
            try:
                [task] = await engine.tasks.wait([task.task_id], None)
            finally:
                unsubscribe()
    except asyncio.CancelledError:
        if report := (await engine.tasks.cancel(task.task_id)).report:
            tell(last_line(report).line.plain)
        raise
    assert task.report
    return task.report
