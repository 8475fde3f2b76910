"""Tries a fix with the structural checks and, if the project is run, with its tools and tests.

A fix must break nothing, and must leave nothing broken on its own lines. It need not mend what the change breaks
elsewhere, which is another finding's matter.
"""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from sidecar.report import Finding
from sidecar.review.checks import run_checks
from sidecar.review.proving.sessions import masked_session
from sidecar.review.running.session import RunSession, Version
from sidecar.review.running.step import run_project
from sidecar.review.scoping.changes import Change
from sidecar.review.scoping.inventory import ListedFile
from sidecar.review.scoping.scope import Scope
from sidecar.workspace.edits import edits_for_fixes
from sidecar.workspace.snapshot import Snapshot

# A model may work up to the deadline. The checks are quick, and the task has some grace.
_OVERTIME_SECONDS = 10


def with_fix(snapshot: Snapshot, finding: Finding) -> Snapshot:
    return snapshot.with_texts({edit.path: edit.new_text for edit in edits_for_fixes([finding], snapshot)})


class FixTrials:
    """Tries the fixes of one review, and blocks. `failures` are the findings of the tools and tests on the change."""

    def __init__(self, session: RunSession, failures: Sequence[Finding]) -> None:
        self._session = session
        self._scope = session.scope
        self._failures = failures

    def objection(self, finding: Finding) -> str | None:
        """Why the finding's fix is not to be offered, as a clause."""
        if time.monotonic() > self._session.deadline + _OVERTIME_SECONDS:
            return "no time was left to try it (limits.deadlineSeconds)"
        fixed = with_fix(self._scope.new, finding)
        if objection := self._objection_of_the_checks(finding, fixed):
            return objection
        return self._objection_of_the_project(finding, fixed) if self._session.job.request.run else None

    def _objection_of_the_checks(self, finding: Finding, fixed: Snapshot) -> str | None:
        if broken := self._check(self._scope.new, fixed, {finding.path: finding.path}):
            return f"the structural checks fail with it: {broken[0].title}"
        # Only a comparison with the base shows a use of what the change has removed.
        after = self._against_the_base(fixed, {finding.path: finding.path})
        if after and (left := _on_fixed_lines(finding, after) or _added(after, self._without_a_fix)):
            return f"the structural checks fail with it: {left[0].title}"
        return None

    @cached_property
    def _without_a_fix(self) -> list[Finding]:
        return self._against_the_base(self._scope.new, {})

    def _against_the_base(self, version: Snapshot, fixed: dict[str, str | None]) -> list[Finding]:
        scope = self._scope
        if not (scope.old and scope.moves):
            return []
        return self._check(scope.old, version, fixed | scope.moves)

    def _check(self, old: Snapshot, new: Snapshot, changed: dict[str, str | None]) -> list[Finding]:
        return run_checks(old, new, changed, self._session.job.index, self._session.runner.cancelled).findings

    def _objection_of_the_project(self, finding: Finding, fixed: Snapshot) -> str | None:
        if refusal := self._session.runner.refusal(masked=True):
            return f"a model's code is tried only in the sandbox, and {refusal}"
        lines, gap = (finding.path, finding.start_line, finding.end_line), None
        if any(_touches(failure, *lines) for failure in self._failures):
            remaining, gap = self._run(self._change_with_fix(finding.path, fixed), base_is="base")
            if left := _on_fixed_lines(finding, remaining):
                return f"the project's {left[0].origin}s still fail with it: {left[0].title}"
        if not gap:
            broken, gap = self._run(self._fix_alone(finding.path, fixed), base_is="change")
            if broken:
                return f"it breaks the project's {broken[0].origin}s: {broken[0].title}"
        return gap and f"it could not be tried: {gap}"

    def _run(self, scope: Scope, base_is: Version) -> tuple[list[Finding], str | None]:
        """What the tools and tests find, and why they gave no verdict.

        A tool that gave none on the change either, such as one that is not installed, has been reported already.
        """
        trial = masked_session(self._session, scope)
        findings = run_project(trial).findings
        self._session.ran += [ran.but(version=base_is if ran.version == "base" else "fix") for ran in trial.ran]
        was_stopped = any(ran.outcome == "stopped" for ran in trial.ran)
        return findings, next((gap for gap in trial.gaps if was_stopped or gap not in self._session.gaps), None)

    def _fix_alone(self, path: str, fixed: Snapshot) -> Scope:
        """The fix as a change to the version under review."""
        before = self._scope.new
        return replace(
            self._scope,
            old=before,
            new=fixed,
            changes=[Change(path, path, before.read(path), fixed.read(path))],
            moves={path: path},
            files=[ListedFile(path, "changed", displaced=False, old_path=path)],
            elsewhere=(),
            whole=False,
            selection=None,
        )

    def _change_with_fix(self, path: str, fixed: Snapshot) -> Scope:
        changes = [
            replace(change, new_text=fixed.read(path)) if change.path == path else change
            for change in self._scope.changes
        ]
        return replace(self._scope, new=fixed, changes=changes)


def _on_fixed_lines(finding: Finding, others: Iterable[Finding]) -> list[Finding]:
    assert finding.fix
    last = finding.start_line + finding.fix.replacement.count("\n")
    return [other for other in others if _touches(other, finding.path, finding.start_line, last)]


def _touches(finding: Finding, path: str, first: int, last: int) -> bool:
    return finding.path == path and finding.start_line <= last and first <= finding.end_line


def _added(findings: Sequence[Finding], known: Sequence[Finding]) -> list[Finding]:
    """The findings that are not `known`. They are told apart by their file and title, since a fix shifts lines."""
    now, before = (Counter((finding.path, finding.title) for finding in group) for group in (findings, known))
    more = now - before
    return [finding for finding in findings if (finding.path, finding.title) in more]
