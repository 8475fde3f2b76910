"""The structural checks of one review: what they find, and which of their earlier findings still hold. It blocks."""

import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import groupby
from operator import attrgetter

from sidecar.errors import GitError, Outdated, StoreError
from sidecar.findings.board import Board
from sidecar.findings.causes import fingerprint
from sidecar.findings.coverage import Covered
from sidecar.index import comparing
from sidecar.report import Finding
from sidecar.review.checks import CONFLICT, Checked, run_checks
from sidecar.review.checks.syntax import SYNTAX_ERROR, SyntaxErrors
from sidecar.review.checks.uses import titles_at
from sidecar.review.job import ReviewJob
from sidecar.review.reporting.report import Tally
from sidecar.review.scoping.scope import Scope
from sidecar.workspace.git import GitTree, Repository
from sidecar.workspace.snapshot import Snapshot


def check(job: ReviewJob, scope: Scope, repository: Repository, stopped: threading.Event) -> Tally:
    # A file that is named is checked even if it is unchanged: it may hold a committed conflict marker.
    changed = {change.path: change.path for change in scope.changes} | scope.moves
    checked = run_checks(scope.old, scope.new, changed, job.index, stopped) if changed else Checked([], [], [], [])
    paths, upheld = set(checked.paths), list[Finding]()
    fresh = {(finding.path, finding.start_line) for finding in checked.findings}
    with suppress(StoreError):
        board = Board(job.store, scope.new.root)
        # Once a change is undone no diff leads to the files that it broke, so a review of all changes looks at them.
        paths.update(board.paths() if scope.new is job.snapshot and not job.request.paths else ())
        upheld = _still_true(job, scope.new, repository, board, paths, changed, fresh, stopped)
    if job.may_restart and job.snapshot.outdated:
        raise Outdated(min(job.snapshot.outdated))
    findings = checked.findings + [finding for finding in upheld if scope.whole and finding.path in changed]
    base = scope.old.tree.commit if scope.old and isinstance(scope.old.tree, GitTree) else None
    ids = {path: frozenset(finding.id for finding in found) for path, found in groupby(upheld, attrgetter("path"))}
    before = _before_the_change(scope)
    coverage = [
        Covered("check", path, base=base, upheld=ids.get(path, frozenset()), was=before.get(path))
        for path in sorted(paths)
    ]
    if not (lines := scope.selection):
        return Tally(findings, coverage, checked.unchecked, checked.unjudged)
    inside = [f for f in findings if f.path in changed and f.start_line <= lines[-1] and lines[0] <= f.end_line]
    coverage = [replace(each, start_line=lines[0], end_line=lines[-1]) for each in coverage if each.path in changed]
    return Tally(inside, coverage, checked.unchecked, checked.unjudged)


def _before_the_change(scope: Scope) -> dict[str, str]:
    """The fingerprint that each changed file had. Files that are reviewed whole are no change."""
    if scope.whole or not scope.old:
        return {}
    texts = {change.path: (scope.old.text_or_none(change.path), change.new_text) for change in scope.changes}
    return {path: fingerprint(was) for path, (was, now) in texts.items() if was != now}


def _still_true(
    job: ReviewJob,
    new: Snapshot,
    repository: Repository,
    board: Board,
    paths: set[str],
    changed: Collection[str],
    fresh: Collection[tuple[str, int]],
    stopped: threading.Event,
) -> list[Finding]:
    """Earlier findings, each judged against the commit that it was found against, but for those on the `fresh` lines.

    Their cause may be committed, or lie in a file out of scope, so finding nothing now does not mean that it is mended.
    A file that no longer parses keeps them all.
    """

    @cache
    def at(base: str) -> Snapshot:
        try:
            tree = repository.tree(base)
        except GitError:  # Git may have pruned it.
            tree = repository.tree("HEAD")
        return Snapshot(new.root, tree.within(job.snapshot.tree), new.policy)

    true = []
    for path in filter(new.exists, paths.intersection(board.paths())):
        earlier = [old for old in board.current(path, new.text_or_none(path) or "") if old.origin == "check"]
        earlier = [old for old in earlier if (path, old.start_line) not in fresh]
        true += [old for old in earlier if old.title == CONFLICT and path not in changed]
        if unparsed := [old for old in earlier if old.title == SYNTAX_ERROR]:
            for base in board.bases(path):
                with suppress(GitError):
                    now = SyntaxErrors(at(base), new, {path: path}, job.index).findings
                    true += [old for old in unparsed if now and now[0].start_line == old.start_line]
        earlier = [old for old in earlier if old.title not in (CONFLICT, SYNTAX_ERROR)]
        for base in board.bases(path) if earlier else ():
            with suppress(GitError), comparing(at(base), new, {}, job.index, stopped) as comparison:
                broken = titles_at(comparison, path, {old.start_line for old in earlier})
                unreadable = comparison.unreadable(path)
                true += [old for old in earlier if unreadable or (old.start_line, old.title) in broken]
    return list({old.id: old for old in true}.values())
