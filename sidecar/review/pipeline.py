"""A review from start to end: scope, structural checks, plan, the model's passes, and the Report."""

import threading
from contextlib import suppress
from dataclasses import replace
from functools import cache

from sidecar.errors import GitError, StoreError
from sidecar.findings.board import Board, Covered
from sidecar.report import Finding, Progress
from sidecar.review.checks import Checked, run_checks
from sidecar.review.checks.broken import Comparison
from sidecar.review.checks.program import Program
from sidecar.review.job import Reviewed, ReviewJob
from sidecar.review.passes import examine
from sidecar.review.plan import Plan, make_plan
from sidecar.review.reporting import Tally, write_report
from sidecar.review.scope import Scope, find_scope
from sidecar.threads import in_thread
from sidecar.workspace.git import GitTree, Repository
from sidecar.workspace.snapshot import Snapshot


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
    tally = Tally(*await in_thread(_check, job, scope, repository))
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


def _check(job: ReviewJob, scope: Scope, repository: Repository) -> tuple[list[Finding], list[Covered]]:
    # A file that is named is checked even if it is unchanged: it may hold a committed conflict marker.
    changed = {change.path: change.path for change in scope.changes} | scope.moves
    if not changed:
        return [], []
    checked = run_checks(scope.old, scope.new, changed, job.index)
    base = scope.old.tree.commit if scope.old and isinstance(scope.old.tree, GitTree) else None
    upheld = _still_broken(job, scope.new, checked, repository)
    coverage = [Covered("check", path, base=base, upheld=frozenset(upheld[path])) for path in checked.paths]
    if not (lines := scope.selection):
        return list(checked.findings), coverage
    inside = [f for f in checked.findings if f.path in changed and f.start_line <= lines[-1] and lines[0] <= f.end_line]
    return inside, [replace(each, start_line=lines[0], end_line=lines[-1]) for each in coverage if each.path in changed]


def _still_broken(
    job: ReviewJob, new: Snapshot, checked: Checked, repository: Repository
) -> dict[str, set[tuple[int, str]]]:
    """By file, the line and title of each break that this change did not make, judged as earlier checks judged it.

    Such a break is committed, or lies in a file out of scope, so finding nothing now does not mean that it is mended.
    """
    board, after = Board(job.store, new.root), Program(new, job.index)

    @cache
    def since(base: str) -> Comparison:
        old = Snapshot(new.root, repository.tree(base).within(job.snapshot.tree), new.policy)
        return Comparison(Program(old, job.index), after, {}, job.index)

    broken: dict[str, set[tuple[int, str]]] = {path: set() for path in checked.paths}
    found = {(finding.path, finding.start_line) for finding in checked.findings}
    with suppress(StoreError):
        for path in filter(new.exists, checked.paths):
            for base in board.bases(path):
                with suppress(GitError):  # Git may have pruned the commit.
                    breakages = since(base).breakages(path, list(after.module(path, with_uses=True).uses))
                    broken[path] |= {(b.use.line, b.title) for b in breakages if (path, b.use.line) not in found}
    return broken
