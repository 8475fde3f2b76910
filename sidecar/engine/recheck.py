"""Takes away the stored findings whose cause has gone, by whatever route. It finds nothing new, and spends nothing."""

from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from dataclasses import replace

from sidecar.engine.review_task import review_job
from sidecar.engine.run import Run
from sidecar.errors import UsageError
from sidecar.findings.board import Board
from sidecar.report import Finding
from sidecar.request import Request
from sidecar.review.pipeline import review
from sidecar.threads import in_thread
from sidecar.workspace.snapshot import Snapshot


async def recheck(board: Board, admit: Callable[[Request], Awaitable[Run]]) -> bool:
    """Runs the checks again where they have findings, drops those that no longer hold, and says whether any went."""
    await in_thread(board.admit)
    if not await in_thread(board.paths):
        return False
    run = await admit(Request(agent="review", no_model=True))
    snapshot = await in_thread(run.take_snapshot)
    await in_thread(board.judge_causes, snapshot)
    standing = await in_thread(_made_by_checks, board, snapshot)
    # A finding on a secret file has no code to follow, so it stands even when its file is deleted or ignored.
    mended = [finding for finding in standing if not snapshot.exists(finding.path)]
    if present := [finding for finding in standing if snapshot.exists(finding.path)]:
        with suppress(UsageError):  # The files are more than one review takes, or one was deleted just now.
            mended += await _not_found_again(present, replace(run, take_snapshot=lambda: snapshot))
    if snapshot.outdated:  # Whatever changed the disk meanwhile asks for another round.
        return False
    await in_thread(board.forget, mended)
    return bool(mended)


async def _not_found_again(findings: list[Finding], run: Run) -> list[Finding]:
    request = run.request.but(scope="files", paths=tuple(sorted({finding.path for finding in findings})))
    reviewed = await review(await in_thread(review_job, replace(run, request=request), None))
    checked = {lines.path for lines in reviewed.coverage if lines.origin == "check"}
    found_again = {_identity(finding) for finding in reviewed.report.findings}
    return [finding for finding in findings if finding.path in checked and _identity(finding) not in found_again]


def _made_by_checks(board: Board, snapshot: Snapshot) -> list[Finding]:
    standing = (finding for path in board.paths() for finding in board.current(path, snapshot.text_or_none(path) or ""))
    return [finding for finding in standing if finding.origin == "check"]


def _identity(finding: Finding) -> Hashable:
    """What makes two findings of a check the same. One that quotes nothing is about its whole file, at any line."""
    return finding.path, finding.start_line if finding.quote else None, finding.title
