"""The work of a reviewer's task: give the pipeline its job, and record the findings on the board."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from sidecar.agents.runtime import Runtime
from sidecar.engine.notes import AgentNotes
from sidecar.engine.run import MAX_RETAKES, Run
from sidecar.errors import Outdated, StoreError
from sidecar.report import Progress, Report
from sidecar.review.job import Reviewed, ReviewJob
from sidecar.review.pipeline import review
from sidecar.threads import in_thread


async def run_review(
    run: Run, runtime: Runtime | None, progress: Callable[[Progress], None] = lambda _: None
) -> Report:
    """Reviews, and records the findings. With no `runtime`, no model is called."""
    if runtime:
        run = await _within_models_context(run, runtime)
    reviewed = await _review_one_version(run, runtime, progress)
    with suppress(StoreError):
        found = reviewed.report.findings
        await in_thread(run.workspace.board.record, found, reviewed.snapshot, reviewed.coverage, run.request.head)
    return reviewed.report


async def _review_one_version(run: Run, runtime: Runtime | None, progress: Callable[[Progress], None]) -> Reviewed:
    """Starts again if a file is saved meanwhile. One that never stops changing is in the end named as unread."""
    for _ in range(MAX_RETAKES):
        with suppress(Outdated):
            return await review(replace(await in_thread(review_job, run, runtime, progress), may_restart=True))
    return await review(await in_thread(review_job, run, runtime, progress))


async def _within_models_context(run: Run, runtime: Runtime) -> Run:
    """Lowers the context budget, so that the review is cut into parts that the reviewer and the verifier can hold."""
    specs = [run.spec, *(spec for spec in run.config.agents.values() if spec.role == "verifier")]
    tokens = min([await runtime.context_tokens(run.request.model or spec.model) for spec in specs])
    load = run.load_config
    return replace(run, load_config=lambda snapshot: load(snapshot).within_context(tokens))


def review_job(run: Run, runtime: Runtime | None, progress: Callable[[Progress], None] = lambda _: None) -> ReviewJob:
    """Gathers all that the review pipeline needs. It takes the snapshot, and so blocks."""
    workspace = run.workspace
    return ReviewJob(
        request=run.request,
        snapshot=run.take_snapshot(),
        index=workspace.index,
        store=workspace.store,
        load_config=run.load_config,
        # At the greatest depth an agent has no delegating tools, which a review's agents could not use.
        prepare=lambda spec: run.prepare(spec, depth=run.config.settings.limits.max_depth),
        runtime=runtime,
        dismissed=workspace.board.dismissals(),
        progress=progress,
        on_save=run.on_save,
        deadline=run.deadline,
        guest=run.guest,
        notes=AgentNotes(workspace.notes, run.spec.name),
    )
