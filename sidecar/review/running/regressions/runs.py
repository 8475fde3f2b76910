"""Runs some files of a suite on one version of the code, and says what each test did or why none could."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from sidecar.errors import StoreError
from sidecar.report import Record
from sidecar.review.running.session import RunSession, Version, base_commit
from sidecar.runner import installs
from sidecar.runner.output import missing_runner
from sidecar.runner.suites import Case, Outcome, Suite, read_cases
from sidecar.tools.replay import digest
from sidecar.version import VERSION
from sidecar.workspace.snapshot import Snapshot

_REMEMBERED_RUNS = 50


class _Remembered(Record):
    cases: tuple[Case, ...]


@dataclass(frozen=True)
class SuiteResult:
    """What each test did in one run. If the run gave no verdict, `trouble` says why, as a clause."""

    cases: list[Case] = field(default_factory=list)
    trouble: str | None = None

    @property
    def failures(self) -> list[Case]:
        return [case for case in self.cases if case.failed]

    def count(self, outcome: Outcome) -> int:
        return sum(case.outcome == outcome for case in self.cases)

    def case(self, path: str | None, name: str) -> Case | None:
        return self._by_name.get((path, name))

    def has_passed(self, path: str | None, name: str) -> bool:
        """Whether a test passed or, with no name, whether the file's tests have run."""
        if case := self.case(path, name):
            return case.outcome == "passed"
        return not name and self.has_loaded(path) and bool(self.cases)

    def has_loaded(self, path: str | None) -> bool:
        """Whether the tests of a file, or with None those of the whole run, got as far as running."""
        return not self.trouble and self._unloadable.isdisjoint([path, None])

    @cached_property
    def _by_name(self) -> dict[tuple[str | None, str], Case]:
        return {(case.path, case.name): case for case in self.cases}

    @cached_property
    def _unloadable(self) -> set[str | None]:
        return {case.path for case in self.cases if case.outcome == "unloadable"}


def run_files(
    session: RunSession, suite: Suite, files: Sequence[str], snapshot: Snapshot, version: Version
) -> SuiteResult:
    """Runs those of the files that the snapshot has. Raises `RunError` if no copy can be made."""
    files = [path for path in files if snapshot.exists(path)]
    if not files:
        return SuiteResult()
    known = tuple(dict.fromkeys([*filter(snapshot.exists, suite.files), *files]))
    suite = replace(suite, snapshot=snapshot, files=known)
    folder = suite.project.folder
    with session.runner.open(snapshot) as copy:
        command = suite.framework.command(suite, files, copy)
        program = command.words[0]
        if not copy.find(program, folder):
            session.could_not_start(command.words, folder, f"{program} is not installed")
            return SuiteResult(trouble=f"{program} is not installed")
        result = session.run(copy, command.words, folder, version, command.environment, suite.framework.name)
        if result.stopped:
            return SuiteResult(trouble=result.stopped)
        cases = read_cases(suite, result, copy)
    has_run = any(case.outcome in ("passed", "failed") for case in cases)
    if not has_run and (missing := missing_runner(result.stderr)):
        trouble = f"{missing} is not installed"
    elif not has_run and not any(case.failed for case in cases):
        trouble = "every test was skipped" if cases else "no test was collected"
    else:
        # A build tool is told to go on after a failure, and then ends as if there had been none.
        session.ran[-1] = session.ran[-1].but(outcome="failed" if any(case.failed for case in cases) else "passed")
        return SuiteResult(cases)
    session.gave_no_verdict(trouble)
    return SuiteResult(trouble=trouble)


def run_on_base(session: RunSession, suite: Suite, files: Sequence[str], base: Snapshot) -> SuiteResult:
    """Runs files on the base, and remembers the result, since the next review of the same work will ask again.

    A run in which some file did not load is not remembered, since the user may mend that outside the tree.
    """
    commit = base_commit(session.scope)
    if not commit or session.runner.foreign:
        return run_files(session, suite, files, base, "base")
    table = session.job.store.table("base tests", _Remembered, str(base.root))
    installed = installs.stamp(base.root, suite.project, session.runner.programs(base.root))
    key = digest(VERSION, commit, suite.label, sorted(files), installed)
    with suppress(StoreError):
        if not session.job.request.fresh and (remembered := table.get(key)):
            return SuiteResult(list(remembered.cases))
    run = run_files(session, suite, files, base, "base")
    if run.cases and all(case.outcome != "unloadable" for case in run.cases):
        with suppress(StoreError):
            table.put(key, _Remembered(cases=tuple(replace(case, output="") for case in run.cases)))
            table.trim(_REMEMBERED_RUNS)
    return run


def files_of(cases: Sequence[Case], chosen: Sequence[str]) -> list[str]:
    """The files that hold some cases. If the runner did not tell them, that is all that were chosen."""
    paths = {case.path for case in cases}
    return [path for path in chosen if path in paths] if paths <= set(chosen) else list(chosen)
