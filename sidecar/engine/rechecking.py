"""Takes away the stored findings whose cause has gone, by whatever route. It finds nothing new, and spends nothing."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from sidecar.engine.reviewing import review_job
from sidecar.engine.run import Run
from sidecar.findings.board import Board
from sidecar.report import Finding
from sidecar.request import Request
from sidecar.review import review
from sidecar.threads import in_thread
from sidecar.workspace.snapshot import Snapshot


async def recheck(board: Board, admit: Callable[[Request], Awaitable[Run]]) -> bool:
    """Says whether any finding of the checks went."""
    await in_thread(board.admit)
    if not await in_thread(board.paths):
        return False
    run = await admit(Request(agent="review", no_model=True))
    snapshot = await in_thread(run.take_snapshot)
    await in_thread(board.judge_causes, snapshot)
    standing = await in_thread(_made_by_checks, board, snapshot)
    if not standing:
        return False
    request = run.request.but(scope="files", paths=tuple(sorted({finding.path for finding in standing})))
    run = replace(run, request=request, take_snapshot=lambda: snapshot)
    reviewed = await review(await in_thread(review_job, run, None))
    if snapshot.outdated:  # Whatever changed the disk meanwhile asks for another round.
        return False
    checked = {lines.path for lines in reviewed.coverage if lines.origin == "check"}
    true = {_gist(finding) for finding in reviewed.report.findings}
    mended = [finding for finding in standing if finding.path in checked and _gist(finding) not in true]
    await in_thread(board.forget, mended)
    return bool(mended)


def _made_by_checks(board: Board, snapshot: Snapshot) -> list[Finding]:
    texts = {path: snapshot.text_or_none(path) for path in board.paths()}
    standing = (finding for path, text in texts.items() if text for finding in board.current(path, text))
    return [finding for finding in standing if finding.origin == "check"]


def _gist(finding: Finding) -> tuple[str, int, str]:
    return finding.path, finding.start_line, finding.title
