"""The Report of a review, which says what was reviewed and, just as plainly, what was not."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby

from sidecar.agents.loop import Outcome
from sidecar.agents.reporting import HURRIED
from sidecar.findings.board import Covered
from sidecar.index import family_of
from sidecar.report import SEVERITIES, Finding, Omission, Reference, Report, Status
from sidecar.review.cache import Result
from sidecar.review.merging import merge
from sidecar.review.passes import Examined
from sidecar.review.plan import Plan
from sidecar.review.shards import Piece
from sidecar.workspace.text import clip, counted

_CHECKS_ONLY = "No model was used, so only the structural checks ran."
_MAX_PROSE_CHARS = 2_000
_MAX_NAMED_FILES = 5


@dataclass
class Tally:
    """All that the checks, the cache and the shards have given."""

    findings: list[Finding]
    coverage: list[Covered]
    unchecked: list[Omission] = field(default_factory=list)
    rejected: list[Omission] = field(default_factory=list)
    unfinished: list[Omission] = field(default_factory=list)
    reviewed: list[Piece] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)
    read: list[Reference] = field(default_factory=list)

    def add_cached(self, piece: Piece, result: Result) -> None:
        self.findings += result.findings
        self.rejected += result.rejected
        self.reviewed.append(piece)
        self.coverage += _covered(piece)

    def add(self, examined: Examined) -> None:
        self.findings += examined.findings
        self.rejected += examined.rejected
        self.outcomes += examined.finders + examined.verifiers
        self.prose += examined.prose
        self.read += examined.read
        if stop := next((outcome for outcome in examined.finders if outcome.status != "completed"), None):
            self.unfinished += [_unfinished(piece, stop) for piece in examined.shard]
        else:
            self.reviewed += examined.shard
        if not examined.troubles:
            self.coverage += [lines for piece in examined.shard for lines in _covered(piece)]


def write_report(plan: Plan, tally: Tally) -> Report:
    merged = merge(tally.findings)
    reasons = plan.silenced(merged)
    shown = [each for each, why in zip(plan.identified(merged), reasons, strict=True) if not why]
    shown.sort(key=lambda finding: (finding.path, finding.start_line, len(finding.before), finding.id))
    left_out = [Omission(path=path, reason=reason) for path, reason in plan.scope.left_out.items()]
    missed = [each for each in left_out if plan.scope.missed(each.path)] + plan.too_large + tally.unfinished
    status, stop_reason = _ending(plan, tally, missed)
    report = Report(
        model=plan.finder.model if plan.pieces else None,
        summary="",
        status=status,
        stop_reason=stop_reason,
        references=tuple(dict.fromkeys(tally.read)),
        findings=tuple(shown),
        rejected=tuple(dict.fromkeys(tally.rejected)),
        skipped=tuple(sorted({*left_out, *plan.skipped, *missed}, key=lambda each: (each.path, each.reason))),
        unchecked=tuple(tally.unchecked),
        cached=bool(plan.cached) and not plan.shards,
    )
    paragraphs = [
        " ".join(filter(None, [_verdict(plan, tally, report, missed), *_caveats(plan, report, reasons)])),
        *dict.fromkeys(outcome.error for outcome in tally.outcomes if outcome.status != "completed"),
        *plan.notes,
        *(f"The reviewer's own words, not verified: {clip(words, _MAX_PROSE_CHARS)}" for words in tally.prose[:3]),
    ]
    return report.but(summary="\n\n".join(paragraphs))


def _ending(plan: Plan, tally: Tally, missed: list[Omission]) -> tuple[Status, str]:
    if troubles := [outcome for outcome in tally.outcomes if outcome.status != "completed"]:
        nothing = not plan.cached and all(outcome.status == "failed" for outcome in tally.outcomes)
        return "failed" if nothing else "partial", troubles[0].stop_reason
    if not plan.job.runtime and not plan.job.request.no_model:
        return "partial", "no_model"
    if missed:
        return "partial", "too_large" if plan.too_large else "unreadable"
    if plan.job.request.no_model:
        return "completed", "no_model"
    if not plan.pieces:
        return "completed", "nothing_to_review"
    hurried = (it.stop_reason for it in tally.outcomes if it.stop_reason in HURRIED and it.submission)
    return "completed", next(hurried, "submitted")


def _verdict(plan: Plan, tally: Tally, report: Report, missed: list[Omission]) -> str:
    scope, found = plan.scope, _found(report.findings)
    if plan.job.request.no_model or not plan.job.runtime:
        opening = _CHECKS_ONLY if plan.job.request.no_model else f"{_CHECKS_ONLY} {scope.config.providers.advice}"
        gap = f" The review is incomplete: {counted(len(missed), 'file')} could not be read." if missed else ""
        if not scope.changes and not scope.moves:
            return f"{opening} There was nothing to check in {scope.words}.{gap}"
        return f"{opening} Checked {scope.words} ({counted(len(scope.changes), 'file')}): {found}.{gap}"
    unfinished = {omission.path for omission in missed}
    done = len({piece.path for piece in tally.reviewed if not piece.excerpt.displaced} - unfinished)
    if report.status == "failed":
        return f"The review of {scope.words} failed." + (f" The checks gave {found}." if report.findings else "")
    if report.status == "partial":
        extent = f"{done:,} of {counted(done + len(unfinished), 'file')} reviewed"
        return f"The review of {scope.words} is incomplete, with {extent}" + (f": {found}." if report.findings else ".")
    if not done and tally.reviewed:
        displaced = counted(sum(file.displaced for file in scope.files), "file")
        return f"Reviewed {scope.words} ({displaced} renamed, deleted or changed in mode): {found}."
    if not done:
        checks = f" The checks gave {found}." if report.findings else ""
        return f"There was nothing for the model to review in {scope.words}.{checks}"
    return f"Reviewed {scope.words} ({counted(done, 'file')}): {found}."


def _found(findings: tuple[Finding, ...]) -> str:
    counts = Counter(finding.severity for finding in findings)
    nouns = {"error": "error", "warning": "warning", "info": "note"}
    return ", ".join(counted(counts[each], nouns[each]) for each in SEVERITIES if counts[each]) or "no findings"


def _caveats(plan: Plan, report: Report, silenced: list[str | None]) -> list[str]:
    unverified = sum(finding.origin == "model" and not finding.verified for finding in report.findings)
    cached = {piece.path for piece in plan.cached} - {piece.path for shard in plan.shards for piece in shard}
    hidden = ", ".join(f"{number} {why}" for why, number in Counter(filter(None, silenced)).items())
    focus = clip(" ".join(plan.job.request.task.split()), 80)
    caveats = {
        f"Focus: {focus.rstrip('.')}.": focus and plan.pieces,
        HURRIED.get(report.stop_reason, ""): report.status == "completed",
        "A quick review skips verification.": plan.pieces and not plan.verifier,
        f"{counted(unverified, 'finding')} could not be verified.": unverified and plan.verifier,
        f"Took account of {counted(len(plan.scope.evidence), 'diagnostic')}.": plan.pieces and plan.scope.evidence,
        f"{counted(len(cached), 'file')} came from the cache.": cached,
        f"{counted(len(report.rejected), 'claim')} rejected.": report.rejected,
        f"{counted(len({each.path for each in report.skipped}), 'file')} skipped.": report.skipped,
        f"Not shown: {hidden}.": hidden,
        f"The structural checks did not cover {_some(report.unchecked)}.": report.unchecked,
    }
    return [words for words, applies in caveats.items() if applies]


def _some(files: tuple[Omission, ...]) -> str:
    """Code comes before other files."""
    first = sorted(files, key=lambda each: not family_of(each.path))[:_MAX_NAMED_FILES]
    named = ", ".join(f"{each.path} ({each.reason})" for each in first)
    return f"{named} and {counted(len(files) - len(first), 'more file')}" if len(files) > len(first) else named


def _unfinished(piece: Piece, stop: Outcome) -> Omission:
    rows = piece.excerpt.rows
    lines = f"lines {rows[0].line}-{rows[-1].line} " if piece.excerpt.partial else ""
    extent = "not fully reviewed" if stop.submission else "not reviewed"
    return Omission(path=piece.path, reason=f"{lines}{extent}: {stop.error}")


def _covered(piece: Piece) -> list[Covered]:
    excerpt = piece.excerpt
    if excerpt.entire and not excerpt.cut:
        return [Covered("model", piece.path)]
    numbered = enumerate(sorted(excerpt.lines - excerpt.cut))
    runs = [[line for _, line in run] for _, run in groupby(numbered, lambda pair: pair[1] - pair[0])]
    return [Covered("model", piece.path, run[0], run[-1]) for run in runs]
