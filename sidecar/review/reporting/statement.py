"""The statement that opens a review's summary, and that every face shows: what was checked, and what was not."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sidecar.agents.outcome_report import HURRIED
from sidecar.index import family_of
from sidecar.report import SEVERITIES, Finding, Omission, Report
from sidecar.review.planning.plan import Plan
from sidecar.review.planning.shards import Piece
from sidecar.review.running import step
from sidecar.workspace.text import clip, counted

_MAX_NAMED_FILES = 5
_MAX_NAMED_REMOVALS = 5
_MAX_FOCUS_CHARS = 80
_ASSURANCES = {
    "proved": "proved by a reproduction",
    "not proved": "came with a reproduction that proves nothing",
    "could not be checked": "could not be checked",
    "not verified": "could not be verified",
}


def statement(
    plan: Plan, report: Report, reviewed: Sequence[Piece], missed: Sequence[Omission], silenced: Sequence[str]
) -> str:
    """One paragraph of plain text, with the verdict first.

    The model has finished the `reviewed` pieces. The `missed` files should have been reviewed, and were not.
    `silenced` holds the reason for each finding that is not shown.
    """
    has_model = plan.job.has_reviewer
    verdict = _verdict(plan, report, reviewed, missed) if has_model else _verdict_of_checks(plan, report, missed)
    running = step.statement(plan.session) if plan.session else ""
    sentences = [verdict, running, *_how_it_was_reviewed(plan, report), *_left_out(plan, report, silenced)]
    return " ".join(" ".join(sentences).split())


def _verdict_of_checks(plan: Plan, report: Report, missed: Sequence[Omission]) -> str:
    scope = plan.scope
    gap = f" The review is incomplete: {counted(len(missed), 'file')} could not be read." if missed else ""
    if not (scope.changes or scope.moves or report.findings or report.ran):
        return f"There was nothing to check in {scope.words}.{gap}"
    extent, found = f"{scope.words} ({counted(len(scope.changes), 'file')})", _found(report.findings)
    checked = f"Checked {extent}: {found}."
    if report.stop_reason == "could_not_run":
        checked = f"The check of {extent} is incomplete, with {found} so far."
    return f"{checked} No model was used, so the logic was not reviewed.{gap}"


def _verdict(plan: Plan, report: Report, reviewed: Sequence[Piece], missed: Sequence[Omission]) -> str:
    scope, found = plan.scope, _found(report.findings)
    of_the_checks = f" The checks gave {found}." if report.findings else ""
    unfinished = {omission.path for omission in missed}
    done = len({piece.path for piece in reviewed if not piece.excerpt.displaced} - unfinished)
    if report.status == "failed":
        return f"The review of {scope.words} failed.{of_the_checks}"
    if report.stop_reason == "could_not_run" and not missed:
        return f"The review of {scope.words} ({counted(done, 'file')}) is incomplete, with {found} so far."
    if report.status == "partial":
        extent = f"{done:,} of {counted(done + len(unfinished), 'file')} reviewed"
        return f"The review of {scope.words} is incomplete, with {extent}" + (f": {found}." if report.findings else ".")
    if not done and reviewed:
        displaced = counted(sum(file.displaced for file in scope.files), "file")
        return f"Reviewed {scope.words} ({displaced} renamed, deleted or changed in mode): {found}."
    if not done:
        return f"There was nothing for the model to review in {scope.words}.{of_the_checks}"
    return f"Reviewed {scope.words} ({counted(done, 'file')}): {found}."


def _how_it_was_reviewed(plan: Plan, report: Report) -> Iterator[str]:
    if not plan.pieces:
        return
    if focus := clip(" ".join(plan.job.request.task.split()), _MAX_FOCUS_CHARS):
        yield f"Focus: {focus.rstrip('.')}."
    if report.status == "completed" and report.stop_reason in HURRIED:
        yield HURRIED[report.stop_reason]
    if plan.job.guest is not None:
        proved = sum(bool(finding.proof) for finding in report.findings)
        yield "Your coding agent was the reviewer, and no second agent checked its findings."
        yield f"{counted(proved, 'finding')} {_ASSURANCES['proved']}." if proved else ""
    elif not plan.verifier:
        yield "A quick review skips verification."
    else:
        assurances = Counter(finding.assurance for finding in report.findings)
        for assurance, words in _ASSURANCES.items():
            if assurances[assurance]:
                yield f"{counted(assurances[assurance], 'finding')} {words}."
    if given := len(plan.scope.evidence) - len(plan.scope.evidence.broken):
        yield f"Took account of {counted(given, 'diagnostic')}."
    sent = {piece.path for shard in plan.shards for piece in shard}
    if cached := {piece.path for piece in plan.cached} - sent:
        yield f"{counted(len(cached), 'file')} came from the cache."


def _left_out(plan: Plan, report: Report, silenced: Sequence[str]) -> Iterator[str]:
    if report.rejected:
        yield f"{counted(len(report.rejected), 'claim')} rejected."
    if skipped := sorted({omission.path for omission in report.skipped}):
        yield f"{counted(len(skipped), 'file')} skipped: {_some(skipped)}."
    if silenced:
        yield f"Not shown: {', '.join(f'{number} {why}' for why, number in Counter(silenced).items())}."
    if report.unchecked:
        code_first = sorted(report.unchecked, key=lambda omission: not family_of(omission.path))
        yield f"The structural checks did not cover {_some([f'{file.path} ({file.reason})' for file in code_first])}."
    if report.unjudged:
        named = "; ".join(removal.reason for removal in report.unjudged[:_MAX_NAMED_REMOVALS])
        rest = len(report.unjudged) - _MAX_NAMED_REMOVALS
        more = f"; and {rest:,} more, which the full report names" if rest > 0 else ""
        yield f"The checks could not judge {counted(len(report.unjudged), 'removal')}: {named}{more}."
    if absent := plan.scope.absent:
        yield f"This clone or checkout lacks {counted(len(absent), 'other file')}, where no use could be checked."


def _found(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    nouns = {"error": "error", "warning": "warning", "info": "note"}
    amounts = [counted(counts[severity], nouns[severity]) for severity in SEVERITIES if counts[severity]]
    return ", ".join(amounts) or "no findings"


def _some(files: Sequence[str]) -> str:
    named, rest = ", ".join(files[:_MAX_NAMED_FILES]), len(files) - _MAX_NAMED_FILES
    return f"{named} and {counted(rest, 'more file')}" if rest > 0 else named
