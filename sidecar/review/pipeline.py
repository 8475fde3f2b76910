"""A review from start to end: scope, structural checks, commands, plan, the model's passes, proofs, and the Report."""

import threading
from dataclasses import replace

from sidecar.report import Progress
from sidecar.review.checks.leaks import leaks, secret_files_covered
from sidecar.review.checks.step import check
from sidecar.review.examining.guest import examine_answers, plan_for_guest
from sidecar.review.examining.passes import examine
from sidecar.review.job import Reviewed, ReviewJob
from sidecar.review.planning.plan import Plan, make_plan
from sidecar.review.proving import put_to_the_test
from sidecar.review.reporting.remarks import remarks
from sidecar.review.reporting.report import Tally, write_report
from sidecar.review.review_lock import review_lock
from sidecar.review.running import step
from sidecar.review.scoping.scope import find_scope, with_reach
from sidecar.threads import in_thread
from sidecar.workspace.git import Repository


async def review(job: ReviewJob) -> Reviewed:
    """Runs a review. A bad scope raises `UsageError` or `GitError`, and bad settings at its base `SettingsError`."""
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
    tally = await in_thread(check, job, scope, repository, stopped)
    tally.findings += await in_thread(leaks, scope, job.index)
    tally.coverage += secret_files_covered(scope)
    if not job.on_save:
        scope = await in_thread(with_reach, job, scope, stopped)
    session = await in_thread(step.open_session, job, scope, repository, stopped)
    if job.request.run:
        found = await in_thread(step.run_for_review, session, tally.findings)
        tally.findings += found.findings
        tally.coverage += found.coverage
        scope = step.with_evidence(session, found)
    tally.coverage += await in_thread(step.undone, session)
    plan = Plan(job, scope, session=session)
    if job.guest is not None:
        plan = await in_thread(plan_for_guest, job, scope)
        plan.session = session
        for examined in await in_thread(examine_answers, plan, job.guest):
            tally.add(examined)
    elif job.runtime and not job.request.no_model:
        async with review_lock(plan, job.runtime.limits.deadline) as waited:
            # What the same review has just found is fresh.
            job = replace(job, request=job.request.but(fresh=False)) if waited else job
            job.progress(Progress(message="gathering context"))
            plan = await in_thread(make_plan, job, scope, stopped)
            plan.session = session
            await _by_model(plan, tally)
    if job.has_reviewer:
        tally.findings = await in_thread(put_to_the_test, plan, session, tally.findings)
    await in_thread(session.runner.close)
    return Reviewed(await in_thread(write_report, plan, tally), scope.new, tally.coverage)


async def _by_model(plan: Plan, tally: Tally) -> None:
    assert plan.job.runtime
    if plan.job.request.fresh:
        await in_thread(plan.cache.forget, plan.pieces)
    for piece, result in plan.cached.items():
        tally.add_cached(piece, result)
    shards = await examine(plan, plan.job.runtime)
    for examined in shards:
        tally.add(examined)
    plan.notes += remarks(shards, plan.cached.values())
    await in_thread(plan.cache.trim)
