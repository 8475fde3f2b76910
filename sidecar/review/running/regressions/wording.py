"""What a run of tests has shown, as findings and as sentences of the summary."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from sidecar.grounding.ground import finding_at, reference_at
from sidecar.index import Index
from sidecar.report import Finding, Reference
from sidecar.review.job import Planned
from sidecar.review.running.regressions.blame import Blame, places_in
from sidecar.review.running.regressions.choice import Choice
from sidecar.review.running.regressions.code import CodeSymbol
from sidecar.review.running.regressions.failures import SortedFailures
from sidecar.review.running.regressions.runs import SuiteResult
from sidecar.runner.output import is_noise, why_test_failed
from sidecar.runner.suites import Case, Suite
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import Span, clip, counted, span_of_lines, split_lines

_MAX_NAMED = 5
_MAX_NAMED_FUNCTIONS = 12
_NAME_CHARS = 120
_OUTPUT_LINES = 24
_LINE_CHARS = 200


def findings_of(
    new: Snapshot, index: Index, blamed: Mapping[Case, Blame], added: Collection[Case]
) -> tuple[list[Finding], list[Case]]:
    """One finding for all the tests that one edit broke, and the tests whose finding has no line to stand on.

    `added` are the tests that the base does not have.
    """
    by_edit = defaultdict(list)
    for case, blame in blamed.items():
        by_edit[blame.edit].append(case)
    findings, unplaced = [], []
    for cases in by_edit.values():
        cases.sort(key=lambda case: (case in added, not case.name, case.label))
        if place := _place(new, cases, blamed[cases[0]]):
            path, line = place
            words = {"title": _title(cases, added), "message": _message(cases, added, blamed[cases[0]], path)}
            related = tuple(filter(None, (_reference(new, case) for case in cases[:_MAX_NAMED])))
            fields = {"severity": "error", "origin": "test", "verified": True, "related": related, **words}
            text = new.read(path)
            findings.append(finding_at(index.view(new), path, text, _span(text, line), category="bug", **fields))
        else:
            unplaced += cases
    return findings, unplaced


def plan(suite: Suite, files: Sequence[str]) -> Planned:
    """The command as a user would type it, with the chosen files in a comment."""
    command = suite.framework.usual
    if _is_partial(suite, files):
        command += f"  # {_listed(files, _MAX_NAMED)}"
    program = suite.framework.program
    return Planned(name=suite.framework.name, folder=suite.project.folder, command=command, program=program)


def no_verdict(suite: Suite, trouble: str) -> str:
    advice = ""
    if trouble.endswith("is not installed"):
        advice = f" Install it, or add `{suite.framework.name}` to run.skip."
    elif trouble.startswith("it ran for more than"):
        advice = " A test may hang. To wait longer, raise run.timeoutSeconds and limits.deadlineSeconds."
    return f"{suite.label} gave no verdict: {trouble}.{advice}"


def not_built(suite: Suite, cases: Sequence[Case]) -> str:
    return f"{suite.label} could not build {names(cases)}, for an error that is among the findings."


def tally(suite: Suite, files: Sequence[str], run: SuiteResult, verdicts: SortedFailures) -> Iterator[str]:
    passed, skipped = run.count("passed"), [case for case in run.cases if case.outcome == "skipped"]
    if ran := passed + run.count("failed"):
        extent = f" in {len(files):,} of {counted(len(suite.files), 'file')}" if _is_partial(suite, files) else ""
        yield f"{suite.label} ran {counted(ran, 'test')}{extent}, and {passed:,} passed."
    if skipped:
        yield f"It skipped {counted(len(skipped), 'test')}: {names(skipped, most=2)}."
    if verdicts.old:
        yield f"{counted(len(verdicts.old), 'test')} failed before the change too: {names(verdicts.old)}."
    if verdicts.flaky:
        flaky = counted(len(verdicts.flaky), "test")
        yield f"{flaky} failed once and then passed, and may be flaky: {names(verdicts.flaky)}."


def unjudged(suite: Suite, run: SuiteResult, verdicts: SortedFailures) -> Iterator[str]:
    for reason, cases in verdicts.unjudged.items():
        yield f"{suite.label} gave no verdict on {names(cases)}, as {reason}.{_cause(cases[0])}"
    if verdicts.old and len(verdicts.old) == len(run.failures) and not run.count("passed"):
        yield f"{suite.label} gave no verdict: its tests fail with and without the change.{_cause(verdicts.old[0])}"


def unreached(choice: Choice) -> Iterator[str]:
    if choice.untested:
        yield f"No test reaches {_functions(choice.untested)}."
    if choice.untraced:
        yield f"No test is known to reach {_functions(choice.untraced)}."


def names(cases: Sequence[Case], most: int = _MAX_NAMED) -> str:
    return _listed([clip(case.label, 2 * _NAME_CHARS) for case in cases], most)


def _title(cases: Sequence[Case], added: Collection[Case]) -> str:
    first = cases[0]
    others = f" and {counted(len(cases) - 1, 'other test')}" if len(cases) > 1 else ""
    if not first.name:
        return f"Keeps {first.label}{others} from running"
    name = clip(first.name, _NAME_CHARS)
    return f"The new test {name}{others} fail{'' if others else 's'}" if first in added else f"Breaks {name}{others}"


def _message(cases: Sequence[Case], added: Collection[Case], blame: Blame, path: str) -> str:
    broken, fresh = [case for case in cases if case not in added], [case for case in cases if case in added]
    sentences = []
    if broken:
        sentences.append(f"Passed before this change, and failed twice with it: {names(broken)}.")
    if fresh:
        sentences.append(f"New in this change, and failed twice: {names(fresh)}.")
    if path != blame.edit.path:
        sentences.append(f"The likeliest cause is the change to {blame.edit.path}.")
    elif blame.edit.removes_code and not blame.edit.added:
        sentences.append("Lines were removed here.")
    if blame.confirmed:
        sentences.append("The failure goes away when this edit is undone.")
    # A message is read as Markdown, in which an indented block is code.
    return f"{' '.join(sentences)}\n\n{textwrap.indent(_excerpt(cases[0].output), '    ')}".strip()


def _place(new: Snapshot, cases: Sequence[Case], blame: Blame) -> tuple[str, int] | None:
    """The file and line of a finding. That of a file which is gone, empty or binary stands at a test."""
    if new.text_or_none(blame.edit.path):
        return blame.edit.path, blame.line
    reference = next(filter(None, (_reference(new, case) for case in cases)), None)
    return (reference.path, reference.start_line) if reference else None


def _reference(new: Snapshot, case: Case) -> Reference | None:
    """The line at which a test failed, or else the one that names it."""
    paths = [case.path] if case.path else [path for path in new.paths if places_in(case.output, path)][-1:]
    text = new.text_or_none(paths[0]) if paths else None
    if not text:
        return None
    lines = split_lines(text)
    without_parameters = re.split(r"[\[(/]", case.name)[0]
    name = re.split(r"[.>:]+ ?", without_parameters)[-1].strip()
    named = (number for number, line in enumerate(lines, 1) if name and name in line)
    failed_at = [number for number in places_in(case.output, paths[0]) if 0 < number <= len(lines)]
    line = failed_at[-1] if failed_at else next(named, 1)
    return reference_at(paths[0], text, line, line, clip(f"{case.name or 'loading'} fails here", _NAME_CHARS))


def _span(text: str, line: int) -> Span:
    """The code of a line, or of the nearest one above it that has any."""
    lines = split_lines(text)
    line = next((number for number in range(min(line, len(lines)), 0, -1) if lines[number - 1].strip()), 1)
    span = span_of_lines(text, line, line)
    return Span(span.end - len(lines[line - 1].lstrip()), span.end)


def _excerpt(output: str) -> str:
    lines = [clip(line.rstrip(), _LINE_CHARS) for line in output.split("\n") if line.strip() and not is_noise(line)]
    if len(lines) > _OUTPUT_LINES:
        lines[_OUTPUT_LINES // 2 : -_OUTPUT_LINES // 2] = ["…"]
    return "\n".join(lines)


def _cause(case: Case) -> str:
    """A sentence that quotes why a test could not run."""
    line = why_test_failed(case.output)
    return f" It said “{clip(line, _LINE_CHARS).rstrip('.')}”." if line else ""


def _is_partial(suite: Suite, files: Sequence[str]) -> bool:
    return not suite.framework.inline and not suite.is_whole(files)


def _functions(symbols: Sequence[CodeSymbol]) -> str:
    return _listed([f"{symbol.label} ({symbol.path}:{symbol.line})" for symbol in symbols], _MAX_NAMED_FUNCTIONS)


def _listed(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
