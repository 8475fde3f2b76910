"""Applying a report's edits and fixes. Nothing else on the command line writes in the workspace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sidecar.cli.paths import command_line, shown_path
from sidecar.engine.engine import Engine
from sidecar.findings.board import Board
from sidecar.report import Edit, Finding, Report
from sidecar.workspace.edits import apply_edits, edits_for_fixes, fitting_fixes, is_applied, replacements
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import counted


@dataclass(frozen=True)
class Applied:
    """The outcome, with `words` for the user. `paths` were written now, and `earlier` held their change already."""

    words: str
    paths: list[str] = field(default_factory=list)
    earlier: list[str] = field(default_factory=list)
    fixed: list[Finding] = field(default_factory=list)


def how_to_apply(report: Report) -> list[str]:
    """A line on how to apply what the report proposes, if it proposes anything."""
    fixes = sum(finding.fix is not None for finding in report.findings)
    what = "these edits" if report.edits else "the fix" if fixes == 1 else f"the {fixes} fixes"
    command = command_line(report.root, "tasks", "apply", report.task_id)
    return [f"To apply {what}: {command}"] if report.edits or fixes else []


async def apply_proposals(engine: Engine, report: Report) -> Applied:
    if report.edits:
        return _apply_edits(engine, report.edits, await engine.snapshot())
    if offered := [finding for finding in report.findings if finding.fix]:
        return _apply_fixes(engine, offered, await engine.snapshot())
    return Applied("Nothing was proposed, so nothing was changed.")


def _apply_edits(engine: Engine, edits: Sequence[Edit], snapshot: Snapshot) -> Applied:
    """Applies all of the edits or none. After a kill that left some of the files written, this writes the others."""
    earlier = [
        edit.path
        for edit in edits
        if is_applied(edit, snapshot.text_or_none(edit.path), (engine.root / edit.path).exists())
    ]
    pending = [edit for edit in edits if edit.path not in earlier]
    if not pending:
        return Applied("The edits are already applied.", earlier=earlier)
    apply_edits(engine.root, pending)
    paths = [edit.path for edit in pending]
    words = f"Applied the edits to {_listed(engine, paths)}."
    if earlier:
        words += f" Those to {_listed(engine, earlier)} were already applied."
    return Applied(words, paths, earlier)


def _apply_fixes(engine: Engine, offered: list[Finding], snapshot: Snapshot) -> Applied:
    """Applies each fix on its own: one that cannot be applied is left out, and counted."""
    standing = _standing(engine.board, offered, snapshot)
    gone = (finding for finding in offered if finding.id not in standing)
    made = [finding for finding in gone if _is_made(engine.board, finding, offered, snapshot)]
    earlier = sorted({finding.path for finding in made})
    pending = [finding for finding in offered if finding not in made]
    if not pending:
        return Applied(f"{'The fix is' if len(made) == 1 else 'The fixes are'} already applied.", earlier=earlier)
    fixable = _fixable(engine.board, standing, pending, snapshot)
    edits = edits_for_fixes(fixable.values(), snapshot)
    fixed = [finding for finding in pending if finding.id in fixable]
    apply_edits(engine.root, edits)
    paths = [edit.path for edit in edits]
    what = counted(len(fixed), "fix") if fixed == offered else f"{len(fixed)} of {counted(len(offered), 'fix')}"
    words = [f"Applied {what} to {_listed(engine, paths)}." if paths else f"Applied {what}."]
    if made:
        words.append(f"{len(made)} {'was' if len(made) == 1 else 'were'} already applied.")
    if fixed != pending:
        words.append("A fix is left out if its code has changed, it overlaps another, or it was dismissed.")
    return Applied(" ".join(words), paths, earlier, fixed)


def _fixable(
    board: Board, standing: Mapping[str, Finding], findings: list[Finding], snapshot: Snapshot
) -> dict[str, Finding]:
    """The findings, by id and at their present places, whose fixes can be applied together."""
    dismissed = {dismissal.id for dismissal in board.dismissals()}
    moved = (standing.get(finding.id, finding) for finding in findings if finding.id not in dismissed)
    return {
        finding.id: finding
        for path, fitting in fitting_fixes(moved, snapshot).items()
        for place, finding in replacements(fitting, snapshot.read(path)).items()
        if place.text != place.quote
    }


def _is_made(board: Board, finding: Finding, offered: list[Finding], snapshot: Snapshot) -> bool:
    """Whether the file has gained the finding's lines as its fix leaves them."""
    assert finding.fix
    # A fix that only adds to its quote leaves the quote standing.
    untouched = finding.quote not in finding.fix.replacement and edits_for_fixes([finding], snapshot)
    if untouched:
        return False
    was, now = (f"\n{text or ''}\n" for text in (board.text_of(finding), snapshot.text_or_none(finding.path)))
    return any(now.count(lines) > was.count(lines) for lines in _fixed_lines(finding, offered, snapshot))


def _fixed_lines(finding: Finding, offered: list[Finding], snapshot: Snapshot) -> list[str]:
    """The finding's lines after its fix, and after all the fixes that start on the same line."""
    lines = finding.before + finding.quote + finding.after
    together = [other for other in offered if (other.path, other.start_line) == (finding.path, finding.start_line)]
    alone = snapshot.with_texts({finding.path: lines})
    choices = ([member.but(start_line=1, end_line=1) for member in chosen] for chosen in ([finding], together))
    return [f"\n{edit.new_text}\n" for chosen in choices for edit in edits_for_fixes(chosen, alone)]


def _standing(board: Board, findings: list[Finding], snapshot: Snapshot) -> dict[str, Finding]:
    """The findings whose code still stands, by id and at their present places."""
    paths = {finding.path for finding in findings}
    now = {found.id: found for path in paths for found in board.current(path, snapshot.text_or_none(path) or "")}
    return {finding.id: now[finding.id].but(fix=finding.fix) for finding in findings if finding.id in now}


def _listed(engine: Engine, paths: list[str]) -> str:
    return ", ".join(shown_path(engine.root, path) for path in paths)
