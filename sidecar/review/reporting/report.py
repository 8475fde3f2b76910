"""The Report of a review, which says what was reviewed and, just as plainly, what was not."""

from dataclasses import dataclass, field

from sidecar.agents.outcome_report import HURRIED
from sidecar.agents.runtime import Outcome
from sidecar.findings.coverage import Covered
from sidecar.report import Finding, Omission, Reference, Report, Status
from sidecar.review.examining.merging import merge
from sidecar.review.examining.passes import Examined
from sidecar.review.planning.cache import CachedReview
from sidecar.review.planning.plan import Plan
from sidecar.review.planning.shards import Piece
from sidecar.review.reporting.statement import statement
from sidecar.review.scoping.excerpts import consecutive
from sidecar.workspace.text import clip

_MAX_PROSE_CHARS = 2_000
_MAX_PROSE_PARAGRAPHS = 3


@dataclass
class Tally:
    """All that the checks, the cache and the shards have given."""

    findings: list[Finding]
    coverage: list[Covered]
    unchecked: list[Omission] = field(default_factory=list)
    unjudged: list[Omission] = field(default_factory=list)
    rejected: list[Omission] = field(default_factory=list)
    unfinished: list[Omission] = field(default_factory=list)
    reviewed: list[Piece] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)
    read: list[Reference] = field(default_factory=list)

    def add_cached(self, piece: Piece, result: CachedReview) -> None:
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
    shown = [finding for finding, why in zip(plan.identified(merged), reasons, strict=True) if not why]
    shown.sort(key=lambda finding: (finding.path, finding.start_line, len(finding.before), finding.id))
    left_out = [Omission(path=path, reason=reason) for path, reason in plan.scope.left_out.items()]
    missed = [omission for omission in left_out if plan.scope.missed(omission.path)] + plan.too_large + tally.unfinished
    without_past = [
        Omission(path=path, reason=f"its earlier version is {reason}")
        for path, reason in plan.scope.unread_before.items()
    ]
    status, stop_reason = _ending(plan, tally, missed)
    report = Report(
        model=plan.finder.model if plan.pieces and plan.job.guest is None else None,
        summary="",
        status=status,
        stop_reason=stop_reason,
        references=tuple(dict.fromkeys(tally.read)),
        findings=tuple(shown),
        rejected=tuple(dict.fromkeys(tally.rejected)),
        skipped=tuple(
            sorted({*left_out, *plan.skipped, *missed}, key=lambda omission: (omission.path, omission.reason))
        ),
        unchecked=tuple({omission.path: omission for omission in (*tally.unchecked, *without_past)}.values()),
        unjudged=tuple(tally.unjudged),
        ran=tuple(plan.session.ran) if plan.session else (),
        cached=bool(plan.cached) and not plan.shards,
    )
    lacks_model = not plan.job.runtime and not plan.job.request.no_model
    unverified = tally.prose[:_MAX_PROSE_PARAGRAPHS]
    paragraphs = [
        statement(plan, report, tally.reviewed, missed, list(filter(None, reasons))),
        *([plan.scope.config.providers.advice] if lacks_model else []),
        *dict.fromkeys(outcome.error for outcome in tally.outcomes if outcome.status != "completed"),
        *plan.scope.reach.sentences(),
        *plan.notes,
        *(f"The reviewer's own words, not verified: {clip(words, _MAX_PROSE_CHARS)}" for words in unverified),
    ]
    return report.but(summary="\n\n".join(paragraphs))


def _ending(plan: Plan, tally: Tally, missed: list[Omission]) -> tuple[Status, str]:
    """The status of the review and its stop reason. The gravest gap decides."""
    if troubles := [outcome for outcome in tally.outcomes if outcome.status != "completed"]:
        all_failed = not plan.cached and all(outcome.status == "failed" for outcome in tally.outcomes)
        return "failed" if all_failed else "partial", troubles[0].stop_reason
    if plan.session and plan.session.gaps:
        return "partial", "could_not_run"
    if not plan.job.runtime and not plan.job.request.no_model:
        return "partial", "no_model"
    if missed:
        return "partial", "too_large" if plan.too_large else "unreadable"
    if not plan.job.has_reviewer:
        return "completed", "no_model"
    if not plan.pieces:
        return "completed", "nothing_to_review"
    hurried = (
        outcome.stop_reason for outcome in tally.outcomes if outcome.stop_reason in HURRIED and outcome.submission
    )
    return "completed", next(hurried, "submitted")


def _unfinished(piece: Piece, stop: Outcome) -> Omission:
    rows = piece.excerpt.rows
    lines = f"lines {rows[0].line}-{rows[-1].line} " if piece.excerpt.partial else ""
    extent = "not fully reviewed" if stop.submission else "not reviewed"
    return Omission(path=piece.path, reason=f"{lines}{extent}: {stop.error}")


def _covered(piece: Piece) -> list[Covered]:
    excerpt = piece.excerpt
    if excerpt.entire and not excerpt.cut:
        return [Covered("model", piece.path)]
    return [Covered("model", piece.path, lines[0], lines[-1]) for lines in consecutive(excerpt.lines - excerpt.cut)]
