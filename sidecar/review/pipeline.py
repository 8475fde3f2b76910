"""A review from start to end: scope, structural checks, plan, the model's passes, and the Report."""

import threading

from sidecar.findings.board import Covered
from sidecar.report import Finding, Progress
from sidecar.review.checks import run_checks
from sidecar.review.job import Reviewed, ReviewJob
from sidecar.review.passes import examine
from sidecar.review.plan import Plan, make_plan
from sidecar.review.reporting import Tally, write_report
from sidecar.review.scope import Scope, find_scope
from sidecar.threads import in_thread
from sidecar.workspace.git import Repository


async def review(job: ReviewJob) -> Reviewed:
    """Raises `UsageError` or `GitError` for a bad scope, and `SettingsError` for bad settings at its base."""
    stopped = threading.Event()
    with Repository(job.snapshot.root) as repository:
        try:
            return await _review(job, repository, stopped)
        finally:
            stopped.set()


async def _review(job: ReviewJob, repository: Repository, stopped: threading.Event) -> Reviewed:
    job.progress(Progress(message="finding what to review"))
    scope = await in_thread(find_scope, job, repository)
    job.progress(Progress(message="running the structural checks"))
    tally = Tally(*await in_thread(_check, job, scope))
    plan = Plan(job, scope)
    if job.runtime and not job.request.no_model:
        job.progress(Progress(message="gathering context"))
        plan = await in_thread(make_plan, job, scope, stopped)
        if job.request.fresh:
            await in_thread(plan.cache.forget, plan.pieces)
        for piece, result in plan.cached.items():
            tally.add_cached(piece, result)
        for examined in await examine(plan, job.runtime):
            tally.add(examined)
        await in_thread(plan.cache.trim)
    return Reviewed(await in_thread(write_report, plan, tally), scope.new, tally.coverage)


def _check(job: ReviewJob, scope: Scope) -> tuple[list[Finding], list[Covered]]:
    # A file that is named is checked even if it is unchanged: it may hold a committed conflict marker.
    changed = {change.path: change.path for change in scope.changes} | scope.moves
    if not changed:
        return [], []
    checked = run_checks(scope.old, scope.new, changed, job.index)
    if not (lines := scope.selection):
        return list(checked.findings), [Covered("check", path) for path in checked.paths]
    inside = [f for f in checked.findings if f.path in changed and f.start_line <= lines[-1] and lines[0] <= f.end_line]
    return inside, [Covered("check", path, lines[0], lines[-1]) for path in changed if path in checked.paths]
