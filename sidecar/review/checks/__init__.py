"""Structural checks: faults that a change makes for certain, found with no model."""

from collections.abc import Iterator, Mapping
from itertools import groupby, islice
from typing import NamedTuple

from sidecar.agents.grounding import finding_at, reference_at
from sidecar.index import Index
from sidecar.report import Finding, Reference
from sidecar.review.checks.broken import Breakage, Comparison
from sidecar.review.checks.conflicts import conflicts
from sidecar.review.checks.modules import Use
from sidecar.review.checks.program import Program
from sidecar.review.checks.suspects import suspects
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import Span, span_of_lines

CONFLICT = "Unresolved merge conflict"
MAX_CONFLICTS_A_FILE = 100


class Checked(NamedTuple):
    """`paths` are the files that were checked in full: they have no other findings of these checks."""

    findings: list[Finding]
    paths: list[str]


def run_checks(old: Snapshot | None, new: Snapshot, changed: Mapping[str, str | None], index: Index) -> Checked:
    """Checks the changed files, and those that rely on them. Blocking.

    `changed` maps each new or deleted path to its old path, or to None if it was added.
    """
    findings: list[Finding] = []
    for path, old_path in changed.items():
        if text := new.exists(path) and new.text_or_none(path):
            old_text = old.text_or_none(old_path) if old and old_path else None
            findings += _conflicts(new, path, text, old_text or "", index)
    paths = set(changed)
    if old:
        before, after = Program(old, index), Program(new, index)
        comparison = Comparison(before, after, changed, index)
        for path, uses in suspects(before, after, changed, index).items():
            paths.add(path)
            if text := new.exists(path) and new.text_or_none(path):
                findings += _broken_uses(new, path, text, list(comparison.breakages(path, uses)), index)
    return Checked(sorted(findings, key=lambda finding: (finding.path, finding.start_line)), sorted(paths))


def _conflicts(new: Snapshot, path: str, text: str, old_text: str, index: Index) -> Iterator[Finding]:
    message = "A merge left this marker. Keep the right lines, and delete the markers around them."
    for span in islice(conflicts(path, text, old_text, index), MAX_CONFLICTS_A_FILE):
        yield _finding(new, path, span, CONFLICT, message, (), index)


def _broken_uses(new: Snapshot, path: str, text: str, breakages: list[Breakage], index: Index) -> Iterator[Finding]:
    """One finding a line, since a finding's id rests on its line."""
    breakages.sort(key=lambda breakage: (breakage.use.line, breakage.use.column))
    for _, same_line in groupby(breakages, key=lambda breakage: breakage.use.line):
        first, *others = same_line
        message = " ".join(dict.fromkeys(breakage.message for breakage in (first, *others)))
        related: tuple[Reference, ...] = ()
        if first.definition:
            home, line = first.definition
            related = (reference_at(home, new.read(home), line, line, "The parameters as they are now"),)
        yield _finding(new, path, _span_of(first.use, text), first.title, message, related, index)


def _span_of(use: Use, text: str) -> Span:
    line = span_of_lines(text, use.line, use.line)
    before = text[line.start : line.end].encode(errors="replace")[: use.column].decode(errors="ignore")
    start = text.find(use.word, line.start + len(before), line.end)
    return Span(start, start + len(use.word)) if start >= 0 else line


def _finding(
    new: Snapshot, path: str, span: Span, title: str, message: str, related: tuple[Reference, ...], index: Index
) -> Finding:
    words = {"title": title, "message": message, "related": related}
    certain = {"severity": "error", "origin": "check", "verified": True}
    return finding_at(index.view(new), path, new.read(path), span, category="bug", **words, **certain)
