"""The findings that tests gave in earlier reviews, and which of them are mended."""

from collections.abc import Sequence
from contextlib import suppress

from sidecar.errors import StoreError
from sidecar.findings.board import Board
from sidecar.findings.coverage import Covered
from sidecar.report import Finding
from sidecar.review.running.regressions.wording import names
from sidecar.review.running.session import RunSession, base_commit
from sidecar.runner.suites import Case


class EarlierTestFindings:
    """The tests' stored findings. The files in `paths` run again whatever the change is, as they may pass by now."""

    def __init__(self, session: RunSession) -> None:
        self._session = session
        scope = session.scope
        self._findings: dict[str, list[Finding]] = {}
        with suppress(StoreError):
            board = Board(session.job.store, scope.new.root)
            for path in board.paths():
                current = board.current(path, scope.new.text_or_none(path) or "")
                self._findings[path] = [finding for finding in current if finding.origin == "test"]
        if scope.new is not session.job.snapshot or session.job.request.paths:
            self._findings = {path: self._findings[path] for path in session.changed & self._findings.keys()}
        findings = [finding for findings in self._findings.values() for finding in findings]
        self.paths = {finding.path for finding in findings}
        self.paths |= {test.path for finding in findings for test in finding.related}

    def coverage(self, found: Sequence[Finding], failures: Sequence[Case], *, is_complete: bool) -> list[Covered]:
        """What this run replaces. A finding stays while one of its tests still fails, or may not have run."""
        renewed = {(finding.path, finding.start_line) for finding in found}
        failing = [names([case]) for case in failures]
        coverage = []
        for path in sorted({*self._findings, *(finding.path for finding in found)}):
            upheld = frozenset(
                finding.id
                for finding in self._findings.get(path, ())
                if (path, finding.start_line) not in renewed
                and (not is_complete or any(name in finding.message for name in failing))
            )
            coverage.append(Covered("test", path, base=base_commit(self._session.scope), upheld=upheld))
        return coverage
