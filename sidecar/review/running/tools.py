"""Runs the project's compilers, type checkers and linters, and keeps what the change newly breaks.

The change is run first. The base is run only for the tools that found something, and its verdict is remembered.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from sidecar.config.settings import RunSettings
from sidecar.errors import StoreError
from sidecar.request import Diagnostic
from sidecar.review.running.new_results import ResultMatcher
from sidecar.review.running.session import CommandFindings, RunSession
from sidecar.review.running.tool_findings import EarlierToolFindings, findings_of
from sidecar.review.running.tool_verdicts import ToolVerdict, ask
from sidecar.runner import installs
from sidecar.runner.checkers import checks_for
from sidecar.runner.checkers.checker import ToolCommand
from sidecar.runner.checkers.codes import FROM_A_MISSING_PACKAGE, MISSING_IMPORT
from sidecar.runner.checkers.custom import custom_check
from sidecar.runner.output import why_tool_failed
from sidecar.runner.projects import lies_in
from sidecar.runner.results.lines import diagnostic_at
from sidecar.tools.replay import digest
from sidecar.version import VERSION
from sidecar.workspace.git import GitTree
from sidecar.workspace.globs import matcher

_REMEMBERED_VERDICTS = 100


def planned_checks(session: RunSession, changed: Collection[str]) -> list[ToolCommand]:
    """The tools that a change to these paths calls for. Nothing is run."""
    snapshot = session.scope.new
    found = checks_for(snapshot, session.projects, changed, session.runner.programs(snapshot.root))
    return as_settings_say(found, session.scope.config.settings.run, changed)


def as_settings_say(found: Iterable[ToolCommand], settings: RunSettings, changed: Collection[str]) -> list[ToolCommand]:
    """Adds the commands that the settings name for these paths, and leaves out those that they skip."""
    checks = list(found)
    for own in settings.commands:
        is_input = matcher(own.paths) if own.paths else partial(lies_in, folder=own.folder)
        if any(map(is_input, changed)):
            checks.append(custom_check(own.command, own.name, own.folder))
    return [check for check in checks if not settings.skips(check.name, check.folder)]


def run_tools(session: RunSession) -> CommandFindings:
    """Runs the tools that the change calls for, and gives what they newly find. Raises `RunError`."""
    earlier = EarlierToolFindings(session)
    checks = planned_checks(session, session.changed | earlier.paths)
    if not checks:
        return CommandFindings()
    with session.runner.open(session.scope.new) as copy:
        verdicts = [ask(session, copy, check, "change", list(check.files)) for check in checks]
    judge = _Judge(session)
    judge.ask_base([check for check, now in zip(checks, verdicts, strict=True) if now.diagnostics or now.failure])
    new = [judge.new_results(check, verdict) for check, verdict in zip(checks, verdicts, strict=True)]
    findings, notes = findings_of(session, [diagnostic for results in new for diagnostic in results])
    coverage = earlier.coverage(list(zip(checks, verdicts, strict=True)), findings)
    return CommandFindings(findings, coverage, notes)


class _Judge:
    """Holds what the tools say of the change against what they say of the base."""

    def __init__(self, session: RunSession) -> None:
        self._session = session
        self._scope = session.scope
        self._programs = session.runner.programs(session.scope.new.root)
        self._matcher = ResultMatcher(session.scope)
        self._remembered = session.job.store.table("base verdict", ToolVerdict, str(session.scope.new.root))
        self._before: dict[int, ToolVerdict] = {}

    def ask_base(self, checks: Sequence[ToolCommand]) -> None:
        unknown = []
        for check in checks:
            if verdict := self._known(check):
                self._before[id(check)] = verdict
            else:
                unknown.append(check)
        if not unknown or not self._scope.old:
            return
        with self._session.runner.open(self._scope.old) as copy:
            for check in unknown:
                self._before[id(check)] = verdict = ask(self._session, copy, check, "base", self._old_files(check))
                if (key := self._key(check)) and not verdict.obstacle and not verdict.failure:
                    with suppress(StoreError):
                        self._remembered.put(key, verdict)
                        self._remembered.trim(_REMEMBERED_VERDICTS)

    def new_results(self, check: ToolCommand, now: ToolVerdict) -> list[Diagnostic]:
        """A tool's results that the base lacks. Whatever keeps it from vouching for the rest becomes a gap."""
        gap, before = self._session.gap, self._before.get(id(check), ToolVerdict())
        if now.obstacle:
            gap(f"{check.label} gave no verdict: {now.obstacle}.{_advice(check, now.obstacle)}")
            return []
        if now.failure:
            worked_before = self._was_there(check) and not (before.obstacle or before.failure)
            if not worked_before or self._lacks_packages(check):
                self._session.disregard(check.name, check.folder, why_tool_failed(now.failure))
                gap(f"{check.label} gave no verdict: it failed with “{why_tool_failed(now.failure)}”.")
                return []
            message = f"{check.label} fails with this change\n{now.failure}"
            return [diagnostic_at("", 1, 0, message, None).but(source=check.name)]
        new = self._matcher.new_ones(now.diagnostics, before.diagnostics)
        if not self._scope.old:
            new = [diagnostic for diagnostic in new if diagnostic.path in self._session.changed]
        if now.gave_up and not any(diagnostic.severity == "error" for diagnostic in new):
            gap(f"{check.label} stops at errors that the base has too, so it has not checked all of the change.")
        base_is_unchecked = before.obstacle or before.failure or (before.gave_up and not now.gave_up)
        if new and base_is_unchecked:
            certain = list(filter(self._matcher.is_on_changed_line, new))
            if len(certain) < len(new):
                why = before.obstacle or why_tool_failed(before.failure) or "it stops at errors there"
                gap(f"{check.label} gave no verdict on the base ({why}), so only its results on changed lines count.")
            new = certain
        misses_import = any(diagnostic.code in MISSING_IMPORT for diagnostic in now.diagnostics)
        if misses_import and self._lacks_packages(check):
            gap(f"{check.label} could not follow some imports, as the project's dependencies are not all installed.")
            new = [diagnostic for diagnostic in new if diagnostic.code not in FROM_A_MISSING_PACKAGE]
        return new

    def _known(self, check: ToolCommand) -> ToolVerdict | None:
        if not self._was_there(check):
            return ToolVerdict()
        with suppress(StoreError):
            if not self._session.job.request.fresh and (key := self._key(check)):
                return self._remembered.get(key)
        return None

    def _was_there(self, check: ToolCommand) -> bool:
        """Whether the base has the code that a tool checks."""
        old = self._scope.old
        return bool(old and old.under(check.folder) and (not check.files or self._old_files(check)))

    def _old_files(self, check: ToolCommand) -> list[str]:
        paths = (self._scope.moves.get(path, path) for path in check.files)
        return [path for path in paths if path and self._scope.old and self._scope.old.exists(path)]

    def _key(self, check: ToolCommand) -> str | None:
        """The key of a remembered verdict. A command of the settings has none, as nothing says what it depends on."""
        tree = self._scope.old.tree if self._scope.old else None
        if not isinstance(tree, GitTree) or not tree.commit or not check.project or self._session.runner.foreign:
            return None
        program = self._programs.find(check.command[0], check.folder) or Path()
        installed = installs.stamp(self._scope.new.root, check.project, self._programs)
        tool = str(program), program.stat().st_mtime_ns, installed
        return digest(VERSION, tree.commit, check.folder, check.command, self._old_files(check), tool)

    def _lacks_packages(self, check: ToolCommand) -> bool:
        return check.project is not None and installs.are_lacking(self._scope.new, check.project, self._programs)


def _advice(check: ToolCommand, obstacle: str) -> str:
    if obstacle.endswith("is not installed"):
        return f" Install it, or add `{check.label}` to run.skip."
    if obstacle.startswith("it needs the network"):
        return f" Run it once yourself, so that its downloads are there, or add `{check.label}` to run.skip."
    if obstacle.startswith("it ran for more than"):
        return " To wait longer, raise run.timeoutSeconds and limits.deadlineSeconds."
    return ""
