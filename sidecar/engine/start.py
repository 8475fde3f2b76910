"""Makes a task of a run: its deadline, its model and its spending, whichever agent does the work."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from sidecar.agents.limits import OUT_OF_TIME, Limits
from sidecar.agents.runtime import Runtime
from sidecar.agents.spec import AgentSpec
from sidecar.engine.agent_task import answer_with_model, answer_without_model, tool_context
from sidecar.engine.children import ChildTasks
from sidecar.engine.permissions import can_know_code
from sidecar.engine.review_task import run_review
from sidecar.engine.run import Run
from sidecar.engine.tool_servers import Toolboxes
from sidecar.errors import UsageError
from sidecar.model.meter import Meter
from sidecar.report import Progress, Report, Task, Times, Usage
from sidecar.tasks.conversations import Turn
from sidecar.tasks.job import Job, new_task_id
from sidecar.threads import in_thread
from sidecar.workspace.text import clip, whole_characters

# The loop keeps the deadline itself, so that what was found is not lost. This ends work that is stuck outside it.
GRACE_SECONDS = 30


def start_task(run: Run, task_id: str | None = None, parent: Job | None = None) -> Job:
    """Queues the run as a task, and adds it to its conversation. Raises `UsageError` if the queue is full."""
    tasks, limits = run.workspace.tasks, run.config.settings.limits
    tasks.slots.size = limits.concurrency
    if tasks.slots.waiting >= limits.max_queued:
        raise UsageError(f"{limits.max_queued} tasks are queued (limits.maxQueued). Wait for some, or cancel some.")
    task_id = task_id or new_task_id()
    run = replace(run, task_id=task_id)
    # A review by itself opens no conversation, or those made on each save would crowd out the real ones.
    is_lone_review = run.spec.role == "reviewer" and not (run.earlier.conversation_id or run.earlier.turns)
    is_turn = not parent and not is_lone_review
    task = Task(
        task_id=task_id,
        conversation_id=(run.earlier.conversation_id or task_id) if is_turn else None,
        agent=run.spec.name,
        label=_label(run),
        root=str(run.workspace.root),
        parent_id=parent.task.task_id if parent else None,
        times=Times(created=datetime.now(UTC)),
    )
    job = tasks.start(task, partial(_work_on_pull if run.request.pull_request else _work, run), parent)
    if task.conversation_id:
        run.workspace.conversations.add(task.conversation_id, run.earlier.turns, _as_turn(run, task))
    return job


def _as_turn(run: Run, task: Task) -> Turn:
    """The turn that records this task. It names no file if its agent is kept from the workspace."""
    request = run.request
    knows_code = run.knows_code or can_know_code(run.spec, run.config.settings)
    paths = tuple(whole_characters(path).removeprefix(f"{run.workspace.root}/") for path in request.paths[:1])
    return Turn(
        question=whole_characters(request.task) or task.label,
        task=task,
        paths=paths if knows_code else (),
        lines=request.lines,
        finding=run.finding,
        knows_code=knows_code,
    )


def _label(run: Run) -> str:
    """One short line that says what the task is, for lists and progress."""
    request = run.request
    candidates = (
        request.label,
        request.pull_request and f"pull request {request.pull_request}",
        request.task,
        run.finding and run.finding.title,
        ", ".join(request.paths[:5]),
        request.scope,
    )
    label = next((str(candidate) for candidate in candidates if candidate), "changes")
    label = whole_characters(label[:1000]).replace(f"{run.workspace.root}/", "")
    return clip(" ".join(label.split()), 200)


async def _work_on_pull(run: Run, job: Job) -> Report:
    """Reviews a pull request. Posting lies outside the deadline, so a review that ran out of time can say so there."""
    from sidecar.forge.pulls import review_pull  # Other runs need not wait for an HTTP client to be imported.

    return await review_pull(
        run.workspace.root,
        run.request,
        review=lambda request: _work(replace(run, request=request), job),
        tell=lambda words: job.update(progress=Progress(message=words)),
        posting=run.workspace.posting,
    )


async def _work(run: Run, job: Job) -> Report:
    """Does the task's work within its deadline, which starts now that it has left the queue."""
    run = replace(run, deadline=min(run.deadline, time.monotonic() + run.config.settings.limits.deadline_seconds))
    _record_spending(run, job, Usage(), tasks=1)
    toolboxes = Toolboxes(run.workspace.servers, run.config.settings)
    try:
        async with asyncio.timeout(run.deadline + GRACE_SECONDS - time.monotonic()):
            return toolboxes.with_problems(await _run_agent(run, job, toolboxes))
    except TimeoutError:
        return Report(summary=OUT_OF_TIME.message, status="failed", stop_reason="timeout", model=job.model)


async def _run_agent(run: Run, job: Job, toolboxes: Toolboxes) -> Report:
    spec = await in_thread(run.prepare, run.spec, run.depth)
    progress, runtime = _progress_reporter(job), await _runtime(run, job, spec, toolboxes)
    job.model = spec.model if runtime else None
    if spec.role == "reviewer":
        return await run_review(run, runtime, progress)
    if not runtime:
        return await answer_without_model(run, spec, progress)
    context = await in_thread(tool_context, run, spec, progress)
    context.children = children = ChildTasks(run, spec, job, context, partial(start_task, parent=job))
    return children.with_childrens_results(await answer_with_model(run, spec, context, runtime))


async def _runtime(run: Run, job: Job, spec: AgentSpec, toolboxes: Toolboxes) -> Runtime | None:
    """The model, the meter and the limits of a task. It is None if no model is to be used, or if there is none."""
    models, providers = run.workspace.models, run.config.providers
    if run.request.no_model or not await models.available(providers, spec.model):
        return None
    limits = run.config.settings.limits
    agent_limits = Limits(run.deadline, limits.idle_seconds, limits.context_tokens, limits.max_output_tokens)
    meter = Meter(run.budget, partial(_record_spending, run, job))
    return Runtime(partial(models.open, providers), meter, agent_limits, _progress_reporter(job), toolboxes.open)


def _record_spending(run: Run, job: Job, usage: Usage, tasks: int = 0) -> None:
    run.workspace.store.in_turn(partial(run.workspace.ledger.add, run.spec.name, run.depth > 0, usage, tasks))
    job.update(usage=job.task.usage + usage)


def _progress_reporter(job: Job) -> Callable[[Progress], None]:
    """Returns a function that updates the task's progress, and that any thread may call."""
    loop = asyncio.get_running_loop()

    def tell(progress: Progress) -> None:
        with suppress(RuntimeError):  # A thread may outlive the loop.
            loop.call_soon_threadsafe(partial(job.update, progress=progress))

    return tell
