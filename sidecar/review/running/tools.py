"""Runs the project's compilers, type checkers and linters, and keeps what the change newly breaks.

The change is run first. The base is run only for the tools that found something, and its verdict is remembered.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from sidecar.config.settings import RunSettings
from sidecar.errors import StoreError
from sidecar.request import Diagnostic
from sidecar.review.running.novelty import Novelty
from sidecar.review.running.session import Found, Session
from sidecar.review.running.tool_findings import Standing, findings_of
from sidecar.review.running.verdicts import Verdict, ask, telling_line
from sidecar.runner import Project, installs
from sidecar.runner.checkers import checks_for
from sidecar.runner.checkers.checker import Check
from sidecar.runner.checkers.custom import custom_check
from sidecar.runner.results.lines import diagnostic_at
from sidecar.tools.replay import digest
from sidecar.version import VERSION
from sidecar.workspace.git import GitTree
from sidecar.workspace.globs import matcher

_REMEMBERED_VERDICTS = 100
_MISSING_IMPORT = {
    *("import-not-found", "reportMissingImports", "unresolved-import"),
    *("TS2307", "TS2688", "import/no-unresolved"),
}
# What a missing package causes, directly or because its types are unknown.
_FROM_A_MISSING_PACKAGE = _MISSING_IMPORT | {
    *("import-untyped", "no-any-return", "no-any-unimported", "untyped-decorator", "unused-ignore", "misc"),
    *("TS7006", "TS7016", "TS7026", "TS7031", "TS2875"),
}


def planned_checks(session: Session, changed: Collection[str]) -> list[Check]:
    """It runs nothing."""
    snapshot = session.scope.new
    found = checks_for(snapshot, session.projects, changed, session.runner.programs(snapshot.root))
    return as_settings_say(found, session.scope.config.settings.run, changed)


def as_settings_say(found: Iterable[Check], settings: RunSettings, changed: Collection[str]) -> list[Check]:
    """Adds the commands that the settings name for these paths, and leaves out those that they skip."""
    checks = list(found)
    for own in settings.commands:
        is_input = matcher(own.paths) if own.paths else Project(own.folder, "python").holds
        if any(map(is_input, changed)):
            checks.append(custom_check(own.command, own.name, own.folder))
    return [check for check in checks if not settings.skips(check.name, check.folder)]


def run_tools(session: Session) -> Found:
    """Raises `RunError`."""
    standing = Standing(session)
    checks = planned_checks(session, session.changed | standing.paths)
    if not checks:
        return Found()
    with session.runner.open(session.scope.new) as copy:
        verdicts = [ask(session, copy, check, "change", list(check.files)) for check in checks]
    judge = _Judge(session)
    judge.ask_base([check for check, now in zip(checks, verdicts, strict=True) if now.diagnostics or now.failure])
    new = [judge.new_results(check, verdict) for check, verdict in zip(checks, verdicts, strict=True)]
    findings, notes = findings_of(session, [diagnostic for results in new for diagnostic in results])
    coverage = standing.coverage(list(zip(checks, verdicts, strict=True)), findings)
    return Found(findings, coverage, notes)


class _Judge:
    """Holds what the tools say of the change against what they say of the base."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._scope = session.scope
        self._programs = session.runner.programs(session.scope.new.root)
        self._novelty = Novelty(session.scope)
        self._remembered = session.job.store.table("base verdict", Verdict, str(session.scope.new.root))
        self._before: dict[int, Verdict] = {}

    def ask_base(self, checks: Sequence[Check]) -> None:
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

    def new_results(self, check: Check, now: Verdict) -> list[Diagnostic]:
        """Whatever keeps the tool from vouching for the rest becomes a gap."""
        gap, before = self._session.gap, self._before.get(id(check), Verdict())
        if now.obstacle:
            gap(f"{check.label} gave no verdict: {now.obstacle}.{_advice(check, now.obstacle)}")
            return []
        if now.failure:
            if before.obstacle or before.failure or self._lacks_packages(check) or not self._was_there(check):
                self._session.disregard(check.name, check.folder, telling_line(now.failure))
                gap(f"{check.label} gave no verdict: it failed with “{telling_line(now.failure)}”.")
                return []
            message = f"{check.label} fails with this change\n{now.failure}"
            return [diagnostic_at("", 1, 0, message, None).but(source=check.name)]
        new = self._novelty.new_ones(now.diagnostics, before.diagnostics)
        if not self._scope.old:
            new = [diagnostic for diagnostic in new if diagnostic.path in self._session.changed]
        if now.gave_up and not any(diagnostic.severity == "error" for diagnostic in new):
            gap(f"{check.label} stops at errors that the base has too, so it has not checked all of the change.")
        if new and (before.obstacle or before.failure or (before.gave_up and not now.gave_up)):
            certain = list(filter(self._novelty.is_on_changed_line, new))
            if len(certain) < len(new):
                why = before.obstacle or telling_line(before.failure) or "it stops at errors there"
                gap(f"{check.label} gave no verdict on the base ({why}), so only its results on changed lines count.")
            new = certain
        misses_import = any(diagnostic.code in _MISSING_IMPORT for diagnostic in now.diagnostics)
        if misses_import and self._lacks_packages(check):
            gap(f"{check.label} could not follow some imports, as the project's dependencies are not all installed.")
            new = [diagnostic for diagnostic in new if diagnostic.code not in _FROM_A_MISSING_PACKAGE]
        return new

    def _known(self, check: Check) -> Verdict | None:
        if not self._was_there(check):
            return Verdict()
        with suppress(StoreError):
            if not self._session.job.request.fresh and (key := self._key(check)):
                return self._remembered.get(key)
        return None

    def _was_there(self, check: Check) -> bool:
        """Whether the base has the code that a tool checks."""
        old = self._scope.old
        return bool(old and old.under(check.folder) and (not check.files or self._old_files(check)))

    def _old_files(self, check: Check) -> list[str]:
        paths = (self._scope.moves.get(path, path) for path in check.files)
        return [path for path in paths if path and self._scope.old and self._scope.old.exists(path)]

    def _key(self, check: Check) -> str | None:
        """None if the verdict is not to be kept: nothing says what a command of the settings depends on."""
        tree = self._scope.old.tree if self._scope.old else None
        if not isinstance(tree, GitTree) or not tree.commit or not check.project or self._session.runner.foreign:
            return None
        program = self._programs.find(check.command[0], check.folder) or Path()
        installed = installs.stamp(self._scope.new.root, check.project, self._programs)
        tool = str(program), program.stat().st_mtime_ns, installed
        return digest(VERSION, tree.commit, check.folder, check.command, self._old_files(check), tool)

    def _lacks_packages(self, check: Check) -> bool:
        if not check.project:
            return False
        if check.project.kind == "python" and not self._programs.python_environment(check.folder):
            return bool(installs.python_requirements(self._scope.new, check.project))
        return bool(installs.mismatches(self._scope.new, check.project, self._programs))


def _advice(check: Check, obstacle: str) -> str:
    if obstacle.endswith("is not installed"):
        return f" Install it, or add `{check.label}` to run.skip."
    if obstacle.startswith("it needs the network"):
        return f" Run it once yourself, so that its downloads are there, or add `{check.label}` to run.skip."
    if re.fullmatch(r"it ran for more than .*", obstacle):
        return " To wait longer, raise run.timeoutSeconds and limits.deadlineSeconds."
    return ""
