"""Tells the failures that a change has caused from old ones, flaky ones and those of the sandbox."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from sidecar.review.running.regressions.runs import SuiteResult, files_of
from sidecar.runner.output import ENDS_THE_RUN, NO_DOWNLOAD, NO_NETWORK, NO_SERVER, NO_VARIABLE, missing_package
from sidecar.runner.suites import Case

_SAMPLE_FILES = 3  # So many of the base's test files are run to see whether any test can pass here.


@dataclass
class SortedFailures:
    """`broken` tests passed on the base, and `new` ones were not there. Both have failed twice.

    `unjudged` holds the failures that say nothing about the change, under the reason.
    """

    broken: list[Case] = field(default_factory=list)
    new: list[Case] = field(default_factory=list)
    old: list[Case] = field(default_factory=list)
    flaky: list[Case] = field(default_factory=list)
    unjudged: dict[str, list[Case]] = field(default_factory=dict)

    def set_aside(self, reason: str, cases: Sequence[Case]) -> None:
        if cases:
            self.unjudged.setdefault(reason, []).extend(cases)


@dataclass(frozen=True)
class Trial:
    """The means to judge one suite's failures.

    `old_paths` maps a changed file to its path in the base, or to None if it is new. `declared` is the text that the
    change adds to manifests. `old_files` are the suite's files that the base has, and `some_passed` says whether any
    test passed on the change. The two functions run test files, on the base and on the change.
    """

    chosen: Sequence[str]
    old_paths: Mapping[str, str | None]
    declared: str
    old_files: Sequence[str]
    some_passed: bool
    run_base: Callable[[Sequence[str]], SuiteResult]
    run_again: Callable[[Sequence[str]], SuiteResult]


def judge(failures: Sequence[Case], trial: Trial) -> SortedFailures:
    """Sorts the failures, by running their files on the base and then on the change again."""
    verdicts, suspects = SortedFailures(), list[Case]()
    for case in failures:
        if NO_DOWNLOAD.search(case.output) or _lacks_declared_package(case, trial.declared):
            verdicts.set_aside("a dependency is not installed", [case])
        else:
            suspects.append(case)
    if suspects:
        old_files = [trial.old_paths.get(path, path) for path in files_of(suspects, trial.chosen)]
        base = trial.run_base(list(filter(None, old_files)))
        _compare_with_base(suspects, base, trial, verdicts)
        if verdicts.new and not _can_tests_pass(base, trial):
            verdicts.set_aside("no test passes on the base either", verdicts.new)
            verdicts.new = []
    if verdicts.broken or verdicts.new:
        _try_again(trial, verdicts)
    return verdicts


def _compare_with_base(failures: Sequence[Case], base: SuiteResult, trial: Trial, verdicts: SortedFailures) -> None:
    for case in failures:
        old_path = trial.old_paths.get(case.path, case.path) if case.path else None
        is_new_file = bool(case.path and not old_path)
        earlier = None if is_new_file else base.case(old_path, case.name)
        failed_before = earlier is not None and earlier.outcome == "failed"
        has_loaded = not is_new_file and base.has_loaded(old_path)
        # A test may start a server of its own, so a refusal to connect is the change's doing if the test passed before.
        if NO_NETWORK.search(case.output):
            verdicts.set_aside("the sandbox has no network", [case])
        elif not is_new_file and base.has_passed(old_path, case.name):
            verdicts.broken.append(case)
        elif NO_SERVER.search(case.output):
            verdicts.set_aside("the sandbox has no database or other server", [case])
        elif failed_before and NO_VARIABLE.search(case.output):
            verdicts.set_aside("the sandbox has none of your environment variables", [case])
        elif failed_before and ENDS_THE_RUN.search(case.output):
            verdicts.set_aside("it panics on the base too, which keeps the tests after it from running", [case])
        elif failed_before:
            verdicts.old.append(case)
        elif (is_new_file or has_loaded) and missing_package(case.output):
            verdicts.set_aside("a dependency is not installed", [case])
        elif is_new_file or has_loaded:
            verdicts.new.append(case)
        elif base.trouble:
            verdicts.set_aside(f"the base gave no verdict ({base.trouble})", [case])
        else:
            verdicts.set_aside("the tests do not load on the base", [case])


def _can_tests_pass(base: SuiteResult, trial: Trial) -> bool:
    """Whether any test passes here. All may fail for want of a setting, and then a new one proves nothing."""
    if trial.some_passed or base.count("passed") or not trial.old_files:
        return True
    return bool(trial.run_base(trial.old_files[:_SAMPLE_FILES]).count("passed"))


def _try_again(trial: Trial, verdicts: SortedFailures) -> None:
    suspects = verdicts.broken + verdicts.new
    again = trial.run_again(files_of(suspects, trial.chosen))
    still_failing = {(case.path, case.name) for case in again.failures}
    verdicts.broken = [case for case in verdicts.broken if (case.path, case.name) in still_failing]
    verdicts.new = [case for case in verdicts.new if (case.path, case.name) in still_failing]
    for case in suspects:
        if again.has_passed(case.path, case.name):
            verdicts.flaky.append(case)
        elif (case.path, case.name) not in still_failing:
            verdicts.set_aside(f"a second try gave no verdict ({again.trouble or 'it did not get that far'})", [case])


def _lacks_declared_package(case: Case, declared: str) -> bool:
    """Whether a test misses a package that the change adds to a manifest, and that nobody has installed yet."""
    if not (package := missing_package(case.output)):
        return False
    return package.lower().replace("_", "-") in declared.lower().replace("_", "-")
