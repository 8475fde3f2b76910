"""Applying a report's edits and fixes. Nothing else on the command line writes in the workspace."""

from dataclasses import dataclass

from sidecar.cli.places import command_line, shown_path
from sidecar.engine import Engine
from sidecar.findings.board import Board
from sidecar.report import Finding, Report
from sidecar.workspace.edits import apply_edits, edits_for_fixes
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import counted


@dataclass(frozen=True)
class Applied:
    paths: list[str]
    fixed: list[Finding]
    words: str


def offer(report: Report) -> list[str]:
    """A line on how to apply what the report proposes, if it proposes anything."""
    fixes = sum(finding.fix is not None for finding in report.findings)
    what = "these edits" if report.edits else "the fix" if fixes == 1 else f"the {fixes} fixes"
    command = command_line(report.root, "tasks", "apply", report.task_id)
    return [f"To apply {what}: {command}"] if report.edits or fixes else []


async def apply_proposals(engine: Engine, report: Report) -> Applied:
    """Edits are applied whole or not at all. Fixes stand alone: one whose code has changed is left out, and counted."""
    edits, fixed, what = list(report.edits or ()), [], "the edits"
    offered = [] if edits else [finding for finding in report.findings if finding.fix]
    if offered:
        snapshot = await engine.snapshot()
        fixable = _fixable(engine.board, offered, snapshot)
        edits, fixed = edits_for_fixes(fixable.values(), snapshot), [it for it in offered if it.id in fixable]
        what = counted(len(fixed), "fix") if fixed == offered else f"{len(fixed)} of {counted(len(offered), 'fix')}"
    apply_edits(engine.root, edits)
    paths = [edit.path for edit in edits]
    words = f"Applied {what}" + (f" to {', '.join(shown_path(engine.root, path) for path in paths)}." if paths else ".")
    if fixed != offered:
        words += " A fix is left out if its code has changed, it overlaps another, or it was dismissed."
    return Applied(paths, fixed, words if edits or offered else "Nothing was proposed, so nothing was changed.")


def _fixable(board: Board, findings: list[Finding], snapshot: Snapshot) -> dict[str, Finding]:
    """The findings, by id and at their present places, whose fixes can be applied together."""
    dismissed = {dismissal.id for dismissal in board.dismissals()}
    taken: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda it: (it.start_line, len(it.before)), reverse=True):
        standing = board.current(finding.path, snapshot.text_or_none(finding.path) or "")
        moved = next((it.but(fix=finding.fix) for it in standing if it.id == finding.id), finding)
        others = [it for it in taken.values() if it.path == finding.path]
        if finding.id not in dismissed and edits_for_fixes([*others, moved], snapshot) != edits_for_fixes(
            others, snapshot
        ):
            taken[finding.id] = moved
    return taken
