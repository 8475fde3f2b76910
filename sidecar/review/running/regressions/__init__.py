"""Runs the tests that a change reaches, and makes a finding of each edit that breaks some.

For each suite: `choice` picks the files, `runs` runs them on the change, `failures` compares the failures with the
base and tries them again, `blame` finds the edit at fault, and `wording` says so.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sidecar.config.settings import RunSettings
from sidecar.errors import Unreadable
from sidecar.index import family_of, role_of
from sidecar.report import Finding
from sidecar.review.job import Planned
from sidecar.review.running.regressions import wording
from sidecar.review.running.regressions.blame import blame, places_in
from sidecar.review.running.regressions.choice import Choice, choose
from sidecar.review.running.regressions.code import CodeReader
from sidecar.review.running.regressions.earlier_findings import EarlierTestFindings
from sidecar.review.running.regressions.edits import EditedLines, edits_of
from sidecar.review.running.regressions.failures import SortedFailures, Trial, judge
from sidecar.review.running.regressions.runs import SuiteResult, files_of, run_files, run_on_base
from sidecar.review.running.session import CommandFindings, RunSession
from sidecar.review.scoping.changes import Change
from sidecar.review.scoping.scope import Scope
from sidecar.runner.languages import lists_packages
from sidecar.runner.suites import Case, Suite, find_suites
from sidecar.workspace.snapshot import Snapshot

__all__ = ["may_have_tests", "planned_tests", "run_tests"]

# Undoing an edit is tried on no more files than this.
_MAX_FILES_A_TRIAL = 3


def may_have_tests(session: RunSession) -> bool:
    """Whether there are tests in a language that the change touches. It is quick, as it reads no file."""
    families = set(map(family_of, session.changed)) - {""}
    return any(family_of(path) in families and role_of(path) == "test" for path in session.scope.new.paths)


def wanted_suites(snapshot: Snapshot, settings: RunSettings) -> list[Suite]:
    """The workspace's suites that the settings do not skip."""

    def is_skipped(suite: Suite) -> bool:
        return any(settings.skips(name, suite.project.folder) for name in ("tests", suite.framework.name))

    return [suite for suite in find_suites(snapshot) if not is_skipped(suite)]


def planned_tests(session: RunSession) -> list[Planned]:
    """The commands that would run the tests which the change reaches. Nothing is run."""
    return [wording.plan(suite, files) for suite, files in _choice(session, _suites(session.scope)).files]


def run_tests(session: RunSession, of_tools: Sequence[Finding] = ()) -> CommandFindings:
    """Runs the tests that the change reaches. Raises `RunError`.

    A build that fails at a line that one of the findings `of_tools` stands on is not reported a second time.
    """
    suites, earlier = _suites(session.scope), EarlierTestFindings(session)
    choice = _choice(session, suites, earlier.paths)
    found, failures, gaps_before = CommandFindings(), list[Case](), len(session.gaps)
    for suite, files in choice.files:
        failures += _SuiteRun(session, suite, files, choice).report(found, of_tools)
    if not choice.files and any(map(family_of, session.changed)):
        found.notes.append(_why_no_test_ran(session, suites))
    found.notes += wording.unreached(choice)
    found.coverage = earlier.coverage(found.findings, failures, is_complete=len(session.gaps) == gaps_before)
    return found


@dataclass(frozen=True)
class _SuiteRun:
    """The chosen `files` of one suite."""

    session: RunSession
    suite: Suite
    files: list[str]
    choice: Choice

    def report(self, found: CommandFindings, of_tools: Sequence[Finding]) -> list[Case]:
        """Adds to `found` and to the session's gaps, and returns every test that failed, for whatever reason."""
        session, suite = self.session, self.suite
        run = self._run_change(self.files)
        if run.trouble:
            session.gap(wording.no_verdict(suite, run.trouble))
            return []
        explained = [case for case in run.failures if _is_explained(case, of_tools)]
        if explained:
            found.notes.append(wording.not_built(suite, explained))
        verdicts = self._judge(run, [case for case in run.failures if case not in explained])
        found.notes += wording.tally(suite, self.files, run, verdicts)
        found.findings += self._findings(verdicts)
        for sentence in wording.unjudged(suite, run, verdicts):
            session.gap(sentence)
        if not (run.count("passed") or verdicts.broken or verdicts.new or verdicts.flaky):
            session.disregard(suite.framework.name, suite.project.folder, "no test passed or newly failed")
        return run.failures

    def _judge(self, run: SuiteResult, failures: list[Case]) -> SortedFailures:
        scope = self.session.scope
        manifests = [edit for edit in self.choice.distances if lists_packages(edit.path)]
        declared = "".join(line for edit in manifests for line in edit.added)
        new_files = {path: None for path in self.files if scope.old and not scope.old.exists(path)}
        old_paths = new_files | scope.moves if scope.old else {}
        old_files = [path for path in self.suite.files if scope.old and scope.old.exists(path)]
        some_passed = bool(run.count("passed"))
        trial = Trial(self.files, old_paths, declared, old_files, some_passed, self._run_base, self._run_change)
        return judge(failures, trial)

    def _findings(self, verdicts: SortedFailures) -> list[Finding]:
        scope, failures = self.session.scope, verdicts.broken + verdicts.new
        blamed = blame(failures, self.choice.distances, self._run_without, is_whole_change=not scope.elsewhere)
        findings, unplaced = wording.findings_of(scope.new, self.session.job.index, blamed, verdicts.new)
        unplaced += [case for case in failures if case not in blamed]
        if unplaced:
            self.session.gap(f"This change makes {wording.names(unplaced)} fail, and no line of it can be blamed.")
        return findings

    def _run_change(self, paths: Sequence[str]) -> SuiteResult:
        return run_files(self.session, self.suite, paths, self.session.scope.new, "change")

    def _run_base(self, paths: Sequence[str]) -> SuiteResult:
        base = self.session.scope.old
        return run_on_base(self.session, self.suite, paths, base) if base else SuiteResult(trouble="there is none")

    def _run_without(self, edit: EditedLines, cases: Sequence[Case]) -> SuiteResult:
        scope = self.session.scope
        is_located = all(case.path in self.files for case in cases)
        paths = files_of(cases, self.files)[: _MAX_FILES_A_TRIAL if is_located else None]
        with suppress(Unreadable):
            if scope.old and not edit.is_opaque:
                return run_files(self.session, self.suite, paths, edit.undone(scope.old, scope.new), "undone")
        return SuiteResult()


def _suites(scope: Scope) -> list[Suite]:
    return wanted_suites(scope.new, scope.config.settings.run)


def _choice(session: RunSession, suites: list[Suite], again: Collection[str] = ()) -> Choice:
    scope, index = session.scope, session.job.index
    if not suites:
        return Choice()
    changes = _changes(scope)
    compared = {path for change in changes for path in (change.path, change.old_path)}
    # A binary file, or one that is kept out of the review, has no text to compare.
    changes += [Change(path, path, "", None) for path in sorted(session.changed - compared)]
    with index.view(scope.new).graph(session.runner.cancelled) as graph:
        return choose(CodeReader(scope.new, index, graph), scope.old, list(edits_of(changes)), suites, again)


def _why_no_test_ran(session: RunSession, suites: list[Suite]) -> str:
    if suites:
        return "No test was run, as the change reaches none."
    if find_suites(session.scope.new):
        return "The tests were left out by run.skip."
    if may_have_tests(session):
        return "No test was run, as no known test runner was found. Name the project's in run.commands."
    return "No tests were found."


def _is_explained(case: Case, of_tools: Sequence[Finding]) -> bool:
    lines = (finding.start_line in places_in(case.output, finding.path) for finding in of_tools)
    return case.outcome == "unloadable" and any(lines)


def _changes(scope: Scope) -> list[Change]:
    """What differs from the base, and so can have broken a test. A review of whole files has each as new."""
    if not scope.whole or not scope.old:
        return list(scope.changes)
    old, new = scope.old, scope.new
    return [
        Change(path, old_path, (old_path and old.text_or_none(old_path)) or "", new.text_or_none(path))
        for path, old_path in scope.moves.items()
    ]
