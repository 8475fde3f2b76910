"""Running the project within a review: whether it may run, what runs, and what the Report says of it."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sidecar.errors import RunError, StoreError
from sidecar.findings.board import Board
from sidecar.findings.coverage import Covered
from sidecar.index import family_of
from sidecar.report import Finding, Origin, Progress
from sidecar.request import Diagnostic
from sidecar.review.job import Planned, ReviewJob
from sidecar.review.running.regressions import may_have_tests, planned_tests, run_tests
from sidecar.review.running.session import CommandFindings, RunSession, base_commit, shown_command
from sidecar.review.running.sketch import sketch
from sidecar.review.running.tool_verdicts import command_of
from sidecar.review.running.tools import planned_checks, run_tools
from sidecar.review.running.trust import is_trusted
from sidecar.review.scoping.scope import Scope
from sidecar.runner import installs, sandbox
from sidecar.runner.copies import Runner
from sidecar.runner.projects import owner
from sidecar.workspace.git import GitTree, Repository
from sidecar.workspace.text import counted

# With a model, the commands leave it the rest of the task's time.
_SHARE_BEFORE_A_MODEL = 0.6
_MAX_NAMED = 6
_ORIGINS: tuple[Origin, ...] = ("tool", "test")


def open_session(job: ReviewJob, scope: Scope, repository: Repository, cancelled: threading.Event) -> RunSession:
    """Makes a session, whose runner must be closed. A commit that is not checked out counts as a stranger's."""
    commit = scope.new.tree.commit if isinstance(scope.new.tree, GitTree) else None
    foreign = bool(job.request.head or (commit and not repository.has_checked_out(commit)))
    runner = Runner(cancelled, foreign=foreign, unsandboxed=is_trusted(job.store, scope.new.root))
    return RunSession(job, scope, runner, job.deadline)


def run_project(session: RunSession) -> CommandFindings:
    """Runs the tools and the tests. What could not run is in the session's gaps."""
    found = CommandFindings()
    try:
        found = run_tools(session)
        of_tests = run_tests(session, found.findings)
    except RunError as error:
        session.gap(str(error))
        return found
    return CommandFindings(
        found.findings + of_tests.findings, found.coverage + of_tests.coverage, found.notes + of_tests.notes
    )


def run_for_review(session: RunSession, checked: Sequence[Finding]) -> CommandFindings:
    """Runs the project if it may be run. The findings of the structural checks, in `checked`, are not repeated."""
    job, scope = session.job, session.scope
    if refusal := refusal_of(session):
        for command in planned(session):
            session.could_not_start(command.command, command.folder, "there is no sandbox")
        session.gap(f"Nothing was run: {refusal}")
        return CommandFindings()
    job.progress(Progress(message="making a copy to run the project in"))
    deadline = session.deadline
    if job.has_reviewer:
        session.deadline -= (deadline - time.monotonic()) * (1 - _SHARE_BEFORE_A_MODEL)
    found = run_project(session)
    session.deadline = deadline
    session.notes += found.notes
    _check_installs(session)
    if not session.ran and not session.gaps and any(map(family_of, session.changed)):
        session.gap("No tool or test was found for the changed code. Name a command in run.commands.")
    found.findings = [finding for finding in found.findings if _is_wanted(finding, scope, checked)]
    return found


def with_evidence(session: RunSession, found: CommandFindings) -> Scope:
    """The scope with which the reviewer is told what the commands have shown."""
    said = [
        Diagnostic(
            path=finding.path,
            start_line=finding.start_line,
            end_line=finding.end_line,
            message=finding.message if finding.origin == "tool" else f"{finding.title}: {finding.message}",
            severity=finding.severity,
            source=f"the project's {finding.origin}s",
        )
        for finding in found.findings
    ]
    evidence = session.scope.evidence.with_run(statement(session), said)
    return replace(session.scope, evidence=evidence)


def statement(session: RunSession) -> str:
    """What ran and what gave no verdict, or what a review that runs nothing could have run."""
    if not session.job.request.run:
        return _invitation(session)
    names = session.heard
    opening = f"Ran {_some(names)}." if names else _why_nothing_ran(session)
    if names and sandbox.unavailable():
        opening += " There is no sandbox here, so that was in a plain copy of this trusted workspace."
    return " ".join(filter(None, [opening, *session.gaps, *session.notes]))


def planned(session: RunSession) -> list[Planned]:
    """The commands that the change calls for. It runs nothing."""
    commands = []
    for check in planned_checks(session, session.changed):
        command = command_of(check, list(check.files))
        words, program = (command, "") if isinstance(command, str) else (shown_command(command), command[0])
        commands.append(Planned(name=check.name, folder=check.folder, command=words, program=program))
    return commands + planned_tests(session)


def refusal_of(session: RunSession) -> str | None:
    """Why nothing may run, and what the user can do about it."""
    if not (reason := session.runner.refusal()):
        return None
    if session.runner.foreign:
        return f"{reason}. A pull request, or a commit that is not checked out, runs only in the sandbox."
    return f"{reason}. If this workspace is your own, `sidecar trust` lets its commands run with no sandbox."


def undone(session: RunSession) -> list[Covered]:
    """Covers the commands' findings that are mended, as the workspace is back at the commit they were made against."""
    scope = session.scope
    if scope.new is not session.job.snapshot or session.job.request.paths or session.changed:
        return []
    with suppress(StoreError):
        board = Board(session.job.store, scope.new.root)
        mended = ((origin, path) for origin in _ORIGINS for path in board.paths())
        return [Covered(origin, path) for origin, path in mended if board.bases(path, origin) == {base_commit(scope)}]
    return []


def _invitation(session: RunSession) -> str:
    if session.job.request.unattended or not session.changed:
        return ""
    snapshot, settings = session.scope.new, session.scope.config.settings.run
    commands = sketch(snapshot, settings, session.runner.programs(snapshot.root), session.changed)
    names = [command.name for command in commands] + (["the tests"] if may_have_tests(session) else [])
    return f"Not run: {_some(names)}. A review with --run runs the project's own checks." if names else ""


def _why_nothing_ran(session: RunSession) -> str:
    if session.gaps:
        return ""
    if not session.changed:
        return "Nothing was run, as nothing here differs from the last commit."
    return "Nothing was run, as the change calls for no tool or test."


def _check_installs(session: RunSession) -> None:
    """Adds a gap if other packages are installed than the change asks for, since a pass then says little."""
    snapshot = session.scope.new
    owners = {
        owner(session.projects, path, kind)
        for kind, endings in installs.ENDINGS.items()
        for path in session.changed
        if path.endswith(endings)
    }
    programs = session.runner.programs(snapshot.root)
    for project in sorted(filter(None, owners)) if session.ran else ():
        if mismatches := installs.mismatches(snapshot, project, programs):
            more = f" (and so for {counted(len(mismatches) - 1, 'more package')})" if len(mismatches) > 1 else ""
            advice = "Install the dependencies again: until then a pass proves little."
            session.gap(f"What is installed does not match the project: {mismatches[0]}{more}. {advice}")


def _is_wanted(finding: Finding, scope: Scope, checked: Sequence[Finding]) -> bool:
    if scope.selection and (finding.path != scope.changes[0].path or finding.start_line not in scope.selection):
        return False
    faults = (other for other in checked if other.path == finding.path and other.category == "bug")
    same_line = (other for other in faults if other.start_line <= finding.start_line <= other.end_line)
    return finding.origin != "tool" or not any(other.severity == "error" for other in same_line)


def _some(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    if len(distinct) > _MAX_NAMED:
        distinct[_MAX_NAMED - 1 :] = [f"{len(distinct) - _MAX_NAMED + 1} more"]
    *first, last = distinct
    return f"{', '.join(first)} and {last}" if first else last
