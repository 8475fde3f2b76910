"""The only way from a model's words to a Reference or a Finding: the quote must be in the file."""

import hashlib
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from sidecar.errors import Unreadable
from sidecar.grounding.citations import find_file
from sidecar.grounding.claims import FindingClaim, PlaceClaim, ReferenceClaim, Submission
from sidecar.grounding.fixes import fit_fix
from sidecar.grounding.quotes import QuoteMatch, locate, matches, squeeze
from sidecar.grounding.removals import where_removed
from sidecar.grounding.shown import check_prose, known_files
from sidecar.index import View
from sidecar.report import Category, Finding, Fix, Omission, Reference, Step
from sidecar.tools.tool import MAX_LINE_CHARS, ToolContext
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import Span, clip, line_range, span_of_lines, split_lines, text_of_lines, whole_lines

EXCERPT_LINES = 8

_MAX_PATH_CHARS = 300
_MAX_QUOTE_CHARS = 80


@dataclass
class Grounded:
    """What is left of a submission once it has been checked, and the claims that were rejected."""

    summary: str
    references: list[Reference] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    rejected: list[Omission] = field(default_factory=list)


def ground(submission: Submission, context: ToolContext, base: Snapshot | None = None) -> Grounded:
    """Checks each claim of a submission against the snapshot. It blocks.

    With `base`, the version before a change, a quote of removed lines is placed where they were.
    """
    result = Grounded("")
    grounder = _Grounder(context, base, result.rejected)
    result.references = grounder.references(submission.references)
    result.findings = [finding for claim in submission.findings if (finding := grounder.finding(claim))]
    result.steps = [
        Step(
            references=tuple(grounder.references(step.references)),
            title=grounder.prose(step.title),
            detail=grounder.prose(step.detail),
            depends_on=tuple(sorted({other for other in step.depends_on if 1 <= other < number})),
            size=step.size,
        )
        for number, step in enumerate(submission.steps, 1)
    ]
    result.summary = grounder.prose(submission.summary)
    return result


def reference_at(path: str, text: str, first: int, last: int, note: str = "") -> Reference:
    """A reference to these lines of a text, with the first few as its excerpt."""
    shown = text_of_lines(text, first, min(last, first + EXCERPT_LINES - 1)).split("\n")
    excerpt = "\n".join(clip(line, MAX_LINE_CHARS) for line in shown)
    return Reference(path=path, start_line=first, end_line=last, note=note, excerpt=excerpt)


def finding_at(view: View, path: str, text: str, span: Span, *, category: Category, **fields: Any) -> Finding:
    """A finding on a span of a text.

    Its id rests on the code of its first line and the definition around it, so it survives shifts and rewording.
    """
    first, last = line_range(text, span)
    around = whole_lines(text, span)
    code = squeeze(text_of_lines(text, first, first))
    owner = view.enclosing(path, first)
    twins_above = _twins_above(text, first, owner.start_line if owner else 1)
    identity = repr((path, category, owner and owner.qualified_name, code, twins_above))
    return Finding(
        id=hashlib.sha256(identity.encode()).hexdigest()[:12],
        path=path,
        start_line=first,
        end_line=last,
        before=text[around.start : span.start],
        quote=text[span.start : span.end],
        after=text[span.end : around.end],
        category=category,
        **fields,
    )


def _twins_above(text: str, line: int, since: int) -> int:
    """How many lines, from line `since` on, stand above a line and hold the same code."""
    written = text_of_lines(text, line, line)
    longest_word = max(re.findall(r"\w+", written), key=len, default="")
    above = span_of_lines(text, since, line - 1)
    # Most lines have no twin, and one search shows that far sooner than comparing every line of the text.
    if text.find(longest_word, above.start, above.end) < 0:
        return 0
    twins = _lines_by_code(text)[squeeze(written)]
    return bisect_left(twins, line) - bisect_left(twins, since)


@lru_cache(maxsize=8)
def _lines_by_code(text: str) -> dict[str, list[int]]:
    """The numbers of the lines that hold each piece of code. They are kept, as one text may have many findings."""
    numbers = defaultdict(list)
    for number, line in enumerate(text.split("\n"), 1):
        numbers[squeeze(line)].append(number)
    return dict(numbers)


@dataclass(frozen=True)
class _Anchor:
    """Where a quote was found. If it is `removed`, the place is that of the line which stands in for it."""

    path: str
    text: str
    place: QuoteMatch
    removed: bool


@dataclass(frozen=True)
class _Grounder:
    """Grounds the claims of one submission. It adds to `rejected` and `quoted` as it goes."""

    context: ToolContext
    base: Snapshot | None
    rejected: list[Omission]
    quoted: list[tuple[str, range]] = field(default_factory=list)

    def prose(self, words: str) -> str:
        """The words with their mentions checked. They may name the places that have been quoted truly so far."""
        return check_prose(words, self.context, self.quoted)

    def references(self, claims: Iterable[ReferenceClaim]) -> list[Reference]:
        """The references whose quotes are true. Of several to the same lines, the first is kept."""
        by_lines: dict[tuple[str, range], Reference] = {}
        for claim in claims:
            if not (anchor := self._anchor(claim)):
                continue
            first, last = anchor.place.start_line, anchor.place.end_line
            claimed_lines_hold_the_quote = 1 <= claim.start_line <= first and last <= claim.end_line
            if claimed_lines_hold_the_quote:
                first, last = claim.start_line, max(last, min(claim.end_line, len(split_lines(anchor.text))))
            reference = reference_at(anchor.path, anchor.text, first, last, self.prose(claim.note))
            by_lines.setdefault((anchor.path, range(first, last + 1)), reference)
        return list(by_lines.values())

    def finding(self, claim: FindingClaim) -> Finding | None:
        if not (anchor := self._anchor(claim)):
            return None
        span, fix = anchor.place.span, None
        if not anchor.removed and (fitted := fit_fix(claim, anchor.path, anchor.text, span, self.context)):
            span, fix = fitted.span, Fix(replacement=fitted.text)
        return finding_at(
            self.context.view,
            anchor.path,
            anchor.text,
            span,
            related=tuple(self.references(claim.related)),
            category=claim.category,
            severity=claim.severity,
            title=self.prose(" ".join(claim.title.split())),
            message=self.prose(claim.message),
            origin="model",
            fix=fix,
        )

    def _anchor(self, claim: PlaceClaim) -> _Anchor | None:
        """Where the claim's quote stands. If it stands nowhere, the claim is rejected."""
        snapshot = self.context.snapshot

        def holding_the_quote(paths: list[str]) -> list[str]:
            return [path for path in paths if any(matches(snapshot.text_or_none(path) or "", claim.quote))]

        narrowings = [holding_the_quote, *known_files(self.context, self.quoted)]
        path = find_file(snapshot, claim.path, narrowings) or claim.path
        try:
            text = snapshot.read(path)
        except Unreadable as error:
            self.rejected.append(Omission(path=clip(claim.path, _MAX_PATH_CHARS), reason=error.reason))
            return None
        lines = claim.start_line, max(claim.start_line, claim.end_line)
        standing = locate(text, claim.quote, *lines)
        anchors = [_Anchor(path, text, standing, removed=False)] if standing else []
        if self.base and (not standing or standing.distance(*lines)):
            gone = where_removed(self.base.text_or_none(path) or "", text, claim.quote)
            anchors += [_Anchor(path, text, place, removed=True) for place in gone]
        if not anchors:
            quote = clip(" ".join(claim.quote.split()), _MAX_QUOTE_CHARS)
            reason = f"the quote is not in the file: {quote}" if quote else "no quote was given"
            self.rejected.append(Omission(path=path, reason=reason))
            return None
        nearest = min(anchors, key=lambda anchor: anchor.place.distance(*lines))
        self.quoted.append((path, range(nearest.place.start_line, nearest.place.end_line + 1)))
        return nearest
