"""The only way from a model's words to a Reference or a Finding: the quote must be in the file."""

import hashlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from sidecar.errors import Unreadable
from sidecar.grounding.citations import find_file
from sidecar.grounding.claims import FindingClaim, PlaceClaim, ReferenceClaim, Submission
from sidecar.grounding.quotes import QuoteMatch, locate, matches, squeeze
from sidecar.grounding.removals import where_removed
from sidecar.grounding.shown import check_prose, known_files
from sidecar.index import View, language_of
from sidecar.report import Category, Finding, Fix, Omission, Reference, Step
from sidecar.tools.tool import MAX_LINE_CHARS, ToolContext
from sidecar.workspace.secrets import is_masked, mask
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import Span, clip, line_range, split_lines, text_of_lines, whole_lines

EXCERPT_LINES = 8


@dataclass
class Grounded:
    summary: str
    references: list[Reference] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    rejected: list[Omission] = field(default_factory=list)


def ground(submission: Submission, context: ToolContext, base: Snapshot | None = None) -> Grounded:
    """Blocks. With `base`, the version before a change, a quote of removed lines anchors where they were."""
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
    shown = text_of_lines(text, first, min(last, first + EXCERPT_LINES - 1)).split("\n")
    excerpt = "\n".join(clip(line, MAX_LINE_CHARS) for line in shown)
    return Reference(path=path, start_line=first, end_line=last, note=note, excerpt=excerpt)


def finding_at(view: View, path: str, text: str, span: Span, *, category: Category, **fields: Any) -> Finding:
    """Its id rests on the code of its first line and the definition around it, so it survives shifts and rewording."""
    first, last = line_range(text, span)
    around = whole_lines(text, span)
    code = squeeze(text_of_lines(text, first, first))
    owner = view.enclosing(path, first)
    twins = _lines_by_code(text)[code]
    twins_above = bisect_left(twins, first) - bisect_left(twins, owner.start_line if owner else 1)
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


@lru_cache(maxsize=8)
def _lines_by_code(text: str) -> dict[str, list[int]]:
    """The numbers of the lines that hold each piece of code. They are kept, as one text may have many findings."""
    numbers = defaultdict(list)
    for number, line in enumerate(text.split("\n"), 1):
        numbers[squeeze(line)].append(number)
    return dict(numbers)


@dataclass(frozen=True)
class _Anchor:
    path: str
    text: str
    place: QuoteMatch
    removed: bool


@dataclass(frozen=True)
class _Grounder:
    context: ToolContext
    base: Snapshot | None
    rejected: list[Omission]
    quoted: list[tuple[str, range]] = field(default_factory=list)

    def prose(self, words: str) -> str:
        """It may name the places that have been quoted truly so far."""
        return check_prose(words, self.context, self.quoted)

    def references(self, claims: Iterable[ReferenceClaim]) -> list[Reference]:
        found: dict[tuple[str, int, int], Reference] = {}
        for claim in claims:
            if anchor := self._anchor(claim):
                first, last = anchor.place.start_line, anchor.place.end_line
                if 1 <= claim.start_line <= first and last <= claim.end_line:
                    first, last = claim.start_line, max(last, min(claim.end_line, len(split_lines(anchor.text))))
                note = self.prose(claim.note)
                found.setdefault((anchor.path, first, last), reference_at(anchor.path, anchor.text, first, last, note))
        return list(found.values())

    def finding(self, claim: FindingClaim) -> Finding | None:
        if not (anchor := self._anchor(claim)):
            return None
        span, fix = self._fix(claim, anchor)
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
        snapshot = self.context.snapshot

        def holding_the_quote(paths: list[str]) -> list[str]:
            return [path for path in paths if any(matches(snapshot.text_or_none(path) or "", claim.quote))]

        narrowings = [holding_the_quote, *known_files(self.context, self.quoted)]
        path = find_file(snapshot, claim.path, narrowings) or claim.path
        try:
            text = snapshot.read(path)
        except Unreadable as error:
            self.rejected.append(Omission(path=clip(claim.path, 300), reason=error.reason))
            return None
        lines = claim.start_line, max(claim.start_line, claim.end_line)
        standing = locate(text, claim.quote, *lines)
        anchors = [_Anchor(path, text, standing, removed=False)] if standing else []
        if self.base and (not standing or standing.distance(*lines)):
            gone = where_removed(self.base.text_or_none(path) or "", text, claim.quote)
            anchors += [_Anchor(path, text, place, removed=True) for place in gone]
        if not anchors:
            reason = f"the quote is not in the file: {clip(' '.join(claim.quote.split()), 80)}"
            self.rejected.append(Omission(path=path, reason=reason if claim.quote.strip() else "no quote was given"))
            return None
        nearest = min(anchors, key=lambda anchor: anchor.place.distance(*lines))
        self.quoted.append((path, range(nearest.place.start_line, nearest.place.end_line + 1)))
        return nearest

    def _fix(self, claim: FindingClaim, anchor: _Anchor) -> tuple[Span, Fix | None]:
        """The span leaves out the white space around the quote, so the replacement must lose it too."""
        text, span = anchor.text, anchor.place.span
        if self.context.snapshot.in_library(anchor.path):
            return span, None
        if claim.replacement is None or anchor.removed or squeeze(claim.quote) != squeeze(text[span.start : span.end]):
            return span, None
        lead = claim.quote[: len(claim.quote) - len(claim.quote.lstrip())]
        indent = text[whole_lines(text, span).start : span.start]
        replacement = claim.replacement.replace("\r\n", "\n").removesuffix(claim.quote[len(claim.quote.rstrip()) :])
        replaced = span
        if lead and lead == indent and replacement[:1].isspace() and not replacement.startswith(lead):
            replaced = Span(span.start - len(indent), span.end)  # the fix is a dedent
        elif not lead and indent.isspace():
            replacement = replacement.removeprefix(indent)
        else:
            replacement = replacement.removeprefix(lead)
        patched = text[: replaced.start] + replacement + text[replaced.end :]
        # A forge applies a fix by writing whole lines, so none of them may hold a mask.
        lines = whole_lines(patched, Span(replaced.start, replaced.start + len(replacement) + 1))
        if patched == text or is_masked(mask(patched[lines.start : lines.end], anchor.path)):
            return span, None
        if self._parses_worse(anchor.path, text, patched):
            return span, None
        return replaced, Fix(replacement=replacement)

    def _parses_worse(self, path: str, text: str, patched: str) -> bool:
        if not language_of(path):
            return _unbalanced(patched) > _unbalanced(text)
        before, after = (self.context.index.syntax_errors(path, version) for version in (text, patched))
        return before is None or after is None or after > before


def _unbalanced(text: str) -> int:
    return sum(abs(text.count(opening) - text.count(closing)) for opening, closing in ("()", "[]", "{}"))
