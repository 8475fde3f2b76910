"""Structural checks: faults that a change makes for certain, found with no model."""

from collections.abc import Iterator, Mapping
from itertools import filterfalse, groupby, islice
from typing import NamedTuple

from sidecar.agents.grounding import finding_at, reference_at
from sidecar.index import Index
from sidecar.index.catalog import is_resolved
from sidecar.report import Finding, Omission, Reference
from sidecar.review.checks.broken import Breakage
from sidecar.review.checks.comparison import comparing, unsupported
from sidecar.review.checks.conflicts import conflicts
from sidecar.review.checks.syntax import SyntaxErrors
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import Span, span_of_lines

CONFLICT = "Unresolved merge conflict"
MAX_CONFLICTS_A_FILE = 100


class Checked(NamedTuple):
    """`paths` are the files that were checked in full: they have no other findings of these checks.

    The `unchecked` ones were searched for conflict markers only.
    """

    findings: list[Finding]
    paths: list[str]
    unchecked: list[Omission]


def run_checks(old: Snapshot | None, new: Snapshot, changed: Mapping[str, str | None], index: Index) -> Checked:
    """Checks the changed files, and those that rely on them. Blocking.

    `changed` maps each new or deleted path to its old path, or to None if it was added.
    """
    findings: list[Finding] = []
    for path, old_path in changed.items():
        if text := new.exists(path) and new.text_or_none(path):
            old_text = old.text_or_none(old_path) if old and old_path else None
            findings += _conflicts(new, path, text, old_text or "", index)
    syntax = SyntaxErrors(old, new, changed, index)
    conflicted = {finding.path for finding in findings}
    findings += [finding for finding in syntax.findings if finding.path not in conflicted]
    reasons = {path: syntax.limit(path) or unsupported(path) for path in sorted(changed) if new.exists(path)}
    broken: dict[str, list[Breakage]] = {}
    if not old:
        reasons = {path: reason or "there is no earlier version to compare it with" for path, reason in reasons.items()}
    elif any(map(is_resolved, [*changed, *filter(None, changed.values())])):
        with comparing(old, syntax.undone(), changed, index) as comparison:
            reasons = {path: reason or comparison.unreadable(path) for path, reason in reasons.items()}
            broken = comparison.breakages()
    for path, breakages in broken.items():
        if path not in syntax.paths:
            findings += filterfalse(syntax.may_explain, _broken_uses(new, path, breakages, index))
    findings.sort(key=lambda finding: (finding.path, finding.start_line))
    unchecked = [Omission(path=path, reason=reason) for path, reason in reasons.items() if reason]
    return Checked(findings, sorted({*changed, *broken}), unchecked)


def _conflicts(new: Snapshot, path: str, text: str, old_text: str, index: Index) -> Iterator[Finding]:
    message = "A merge left this marker. Keep the right lines, and delete the markers around them."
    for span in islice(conflicts(path, text, old_text, index), MAX_CONFLICTS_A_FILE):
        yield _finding(new, path, span, CONFLICT, message, (), index)


def _broken_uses(new: Snapshot, path: str, breakages: list[Breakage], index: Index) -> Iterator[Finding]:
    """One finding a line, since a finding's id rests on its line."""
    for _, same_line in groupby(sorted(breakages, key=lambda one: one[:5]), key=lambda one: one.line):
        first, *others = same_line
        message = " ".join(dict.fromkeys(breakage.message for breakage in (first, *others)))
        related: tuple[Reference, ...] = ()
        if first.definition:
            home, line, note = first.definition
            related = (reference_at(home, new.read(home), line, line, note),)
        yield _finding(new, path, _span_of(first, new.read(path)), first.title, message, related, index)


def _span_of(breakage: Breakage, text: str) -> Span:
    line = span_of_lines(text, breakage.line, breakage.line)
    data = text[line.start : line.end].encode(errors="replace")
    ends = breakage.column, breakage.column + breakage.length
    start, end = (line.start + len(data[:at].decode(errors="ignore")) for at in ends)
    if end - start > 2 and text[start] == text[end - 1] in "'\"":
        start, end = start + 1, end - 1
    return Span(start, end) if start < end else line


def _finding(
    new: Snapshot, path: str, span: Span, title: str, message: str, related: tuple[Reference, ...], index: Index
) -> Finding:
    words = {"title": title, "message": message, "related": related}
    certain = {"severity": "error", "origin": "check", "verified": True}
    return finding_at(index.view(new), path, new.read(path), span, category="bug", **words, **certain)
