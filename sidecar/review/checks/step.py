"""The structural checks of one review: what they find, and which of their earlier findings still hold."""

import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cache

from sidecar.errors import GitError, Outdated, StoreError
from sidecar.findings.board import Board
from sidecar.findings.causes import fingerprint
from sidecar.findings.coverage import Covered
from sidecar.index import comparing
from sidecar.report import Finding
from sidecar.review.checks import CONFLICT, Checked, run_checks
from sidecar.review.checks.syntax import SYNTAX_ERROR, SyntaxErrors
from sidecar.review.checks.uses import still_broken
from sidecar.review.job import ReviewJob
from sidecar.review.reporting.report import Tally
from sidecar.review.scoping.scope import Scope
from sidecar.workspace.git import GitTree, Repository
from sidecar.workspace.snapshot import Snapshot


def check(job: ReviewJob, scope: Scope, repository: Repository, stopped: threading.Event) -> Tally:
    """Checks the files in scope and those that rely on them. It blocks, and may raise `Outdated`."""
    # A file that is named is checked even if it is unchanged: it may hold a committed conflict marker.
    changed = {change.path: change.path for change in scope.changes} | scope.moves
    checked = run_checks(scope.old, scope.new, changed, job.index, stopped) if changed else Checked([], [], [], [])
    upheld: dict[str, list[Finding]] = {path: [] for path in checked.paths}
    renewed = {(finding.path, finding.start_line) for finding in checked.findings}
    with suppress(StoreError):
        earlier = _EarlierFindings(job, scope.new, repository, stopped)
        # Once a change is undone no diff leads to the files that it broke, so a review of all changes looks at them.
        is_of_all_changes = scope.new is job.snapshot and not job.request.paths
        for path in [path for path in earlier.paths() if is_of_all_changes or path in upheld]:
            upheld[path] = earlier.upheld(path, renewed, is_changed=path in changed) if scope.new.exists(path) else []
    if job.may_restart and job.snapshot.outdated:
        raise Outdated(min(job.snapshot.outdated))
    findings = checked.findings + [old for path in changed if scope.whole for old in upheld.get(path, ())]
    base = scope.old.tree.commit if scope.old and isinstance(scope.old.tree, GitTree) else None
    before = _before_the_change(scope)
    coverage = [
        Covered("check", path, base=base, upheld=frozenset(old.id for old in upheld[path]), was=before.get(path))
        for path in sorted(upheld)
    ]
    if lines := scope.selection:
        first, last = lines[0], lines[-1]
        in_files = (finding for finding in findings if finding.path in changed)
        findings = [finding for finding in in_files if finding.start_line <= last and first <= finding.end_line]
        coverage = [replace(file, start_line=first, end_line=last) for file in coverage if file.path in changed]
    return Tally(findings, coverage, checked.unchecked, checked.unjudged)


def _before_the_change(scope: Scope) -> dict[str, str]:
    """The fingerprint that each changed file had. Files that are reviewed whole are no change."""
    if scope.whole or not scope.old:
        return {}
    texts = {change.path: (scope.old.text_or_none(change.path), change.new_text) for change in scope.changes}
    return {path: fingerprint(was) for path, (was, now) in texts.items() if was != now}


class _EarlierFindings:
    """Judges the checks' stored findings again, each against the commit that it was found against.

    Their cause may be committed, or lie in a file out of scope, so finding nothing now does not mean that it is mended.
    """

    def __init__(self, job: ReviewJob, new: Snapshot, repository: Repository, stopped: threading.Event) -> None:
        self._job, self._new, self._repository, self._stopped = job, new, repository, stopped
        self._board = Board(job.store, new.root)
        self._at = cache(self._snapshot_at)

    def paths(self) -> list[str]:
        return self._board.paths()

    def upheld(self, path: str, renewed: Collection[tuple[str, int]], *, is_changed: bool) -> list[Finding]:
        """The findings of a file that still hold. Those on a line that has a `renewed` finding are left out."""
        current = self._board.current(path, self._new.text_or_none(path) or "")
        earlier = [old for old in current if old.origin == "check" and (path, old.start_line) not in renewed]
        unparsed = [old for old in earlier if old.title == SYNTAX_ERROR]
        at_uses = [old for old in earlier if old.title not in (CONFLICT, SYNTAX_ERROR)]
        upheld = [old for old in earlier if old.title == CONFLICT and not is_changed]
        for base in self._board.bases(path) if unparsed or at_uses else ():
            with suppress(GitError):
                upheld += self._still_unparsed(path, base, unparsed) if unparsed else []
                upheld += self._still_broken(path, base, at_uses) if at_uses else []
        return list({old.id: old for old in upheld}.values())

    def _still_unparsed(self, path: str, base: str, earlier: list[Finding]) -> list[Finding]:
        errors = SyntaxErrors(self._at(base), self._new, {path: path}, self._job.index).findings
        return [old for old in earlier if errors and errors[0].start_line == old.start_line]

    def _still_broken(self, path: str, base: str, earlier: list[Finding]) -> list[Finding]:
        """A file that no longer parses keeps all its findings."""
        with comparing(self._at(base), self._new, {}, self._job.index, self._stopped) as comparison:
            return earlier if comparison.unreadable(path) else still_broken(comparison, path, earlier)

    def _snapshot_at(self, base: str) -> Snapshot:
        try:
            tree = self._repository.tree(base)
        except GitError:  # Git may have pruned the commit.
            tree = self._repository.tree("HEAD")
        return Snapshot(self._new.root, tree.within(self._job.snapshot.tree), self._new.policy)
