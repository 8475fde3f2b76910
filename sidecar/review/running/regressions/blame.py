"""Finds the changed line that most likely broke a test.

The edits are ranked by what the failure's output and the graph say. If there are several, the likeliest are undone one
at a time: the one without which the test passes is to blame.
"""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sidecar.index import role_of
from sidecar.review.running.regressions.edits import EditedLines
from sidecar.review.running.regressions.runs import SuiteResult
from sidecar.runner.languages import habits_of
from sidecar.runner.suites import Case

_MAX_TRIALS = 4  # Each trial runs tests again.
# Places are written `path:12`, `File "path", line 12`, or `path:[12,5]`.
_PLACE = re.compile(r"""([^\s"'`()\[\]<>:]+\.\w+)(?::\[?|", line )(\d+)""")
_WORD = re.compile(r"[A-Za-z_]\w{2,}|\d+")
_FAR = 1_000  # This many steps stand for an edit from which no walk reached the test.


@dataclass(frozen=True)
class Blame:
    """The edit and the line that broke a test. It is `confirmed` if the test passes with the edit undone."""

    edit: EditedLines
    line: int
    confirmed: bool = False


class _Likelihood(NamedTuple):
    """The signs that an edit broke a test, from the strongest to the weakest.

    The output of a failure always names the test's own line, so that says less than a line of the code.
    """

    is_code_in_output: bool
    is_in_output: bool
    is_code_that_test_reaches: bool
    shared_words: float
    nearness: int


def blame(
    failures: Sequence[Case],
    distances: Mapping[EditedLines, Mapping[str, int]],
    run_without: Callable[[EditedLines, Sequence[Case]], SuiteResult],
    *,
    is_whole_change: bool,
) -> dict[Case, Blame]:
    """Blames each failure on one of the edits in `distances`. If they are not the whole change, even one is tried."""
    edits = [edit for edit in distances if not edit.is_cosmetic] or list(distances)
    if not edits:
        return {}
    rankings = {case: _ranked(case, edits, distances) for case in failures}
    blamed = {case: Blame(ranked[0], _line(case, ranked[0])) for case, ranked in rankings.items()}
    open_cases = list(failures) if len(edits) > 1 or not is_whole_change else []
    for _ in range(_MAX_TRIALS):
        open_cases = [case for case in open_cases if rankings[case] and not blamed[case].confirmed]
        if not open_cases:
            break
        edit = rankings[open_cases[0]][0]
        tried = [case for case in open_cases if edit in rankings[case]]
        run = run_without(edit, tried)
        if run.trouble:
            break
        for case in tried:
            rankings[case].remove(edit)
            if run.has_passed(case.path, case.name):
                blamed[case] = Blame(edit, _line(case, edit), confirmed=True)
    return blamed


def places_in(output: str, path: str) -> list[int]:
    """The lines of a file that an output names, innermost first. Some runners give only the end of a path."""
    if posixpath.basename(path) not in output:
        return []
    places = ((posixpath.normpath(name), int(number)) for name, number in _PLACE.findall(output))
    lines = [number for name, number in places if f"/{path}".endswith(f"/{name}") or name.endswith(f"/{path}")]
    return lines[::-1] if habits_of(path).traces_inwards else lines


def _ranked(
    case: Case, edits: Sequence[EditedLines], distances: Mapping[EditedLines, Mapping[str, int]]
) -> list[EditedLines]:
    words = set(_WORD.findall(f"{case.name} {case.output}"))
    places = {path: places_in(case.output, path) for path in {edit.path for edit in edits}}

    def likelihood(edit: EditedLines) -> _Likelihood:
        in_test = edit.path == case.path or role_of(edit.path) == "test"
        is_named = any(line in edit.lines for line in places[edit.path])
        steps = distances[edit].get(case.path or "", _FAR)
        edited = set(_WORD.findall("".join(edit.added + edit.removed)))
        shared_words = len(words & edited) / (len(edited) + 2)
        return _Likelihood(is_named and not in_test, is_named, steps < _FAR and not in_test, shared_words, -steps)

    return sorted(edits, key=likelihood, reverse=True)


def _line(case: Case, edit: EditedLines) -> int:
    named = [line for line in places_in(case.output, edit.path) if line in edit.lines]
    return next(iter([*named, *edit.code_lines]), edit.lines.start)
