"""Structural checks: faults that a change makes, found with no model."""

import threading
from collections.abc import Iterator, Mapping
from itertools import filterfalse, islice
from typing import NamedTuple

from sidecar.errors import SidecarError
from sidecar.grounding.ground import finding_at
from sidecar.index import Fault, Index, comparing, is_read_by_rules, is_resolved, is_wired, language_of
from sidecar.report import Finding, Omission
from sidecar.review.checks.conflicts import conflicts
from sidecar.review.checks.syntax import SyntaxErrors
from sidecar.review.checks.uses import findings_for
from sidecar.review.checks.wording import why_declined
from sidecar.workspace.snapshot import Snapshot

CONFLICT = "Unresolved merge conflict"
MAX_CONFLICTS_A_FILE = 100


class Checked(NamedTuple):
    """What the checks found. `paths` were checked in full, so they have no other findings of these checks.

    The `unchecked` files were checked in part or not at all, as each reason says. `unjudged` has the removed
    definitions that may still be used, though the checks cannot tell.
    """

    findings: list[Finding]
    paths: list[str]
    unchecked: list[Omission]
    unjudged: list[Omission]


def run_checks(
    old: Snapshot | None,
    new: Snapshot,
    changed: Mapping[str, str | None],
    index: Index,
    stopped: threading.Event | None = None,
) -> Checked:
    """Checks the changed files, and those that rely on them. It blocks.

    `changed` maps each new or deleted path to its old path, or to None if it was added. Once `stopped` is set, this
    raises `SidecarError`.
    """
    findings: list[Finding] = []
    for path, old_path in changed.items():
        if text := new.exists(path) and new.text_or_none(path):
            old_text = old.text_or_none(old_path) if old and old_path else None
            findings += _conflicts(new, path, text, old_text or "", index)
    syntax = SyntaxErrors(old, new, changed, index, stopped)
    conflicted = {finding.path for finding in findings}
    findings += [finding for finding in syntax.findings if finding.path not in conflicted]
    reasons = {path: syntax.limit(path) or _limit(path, bool(old)) for path in sorted(changed) if new.exists(path)}
    faults: dict[str, list[Fault]] = {}
    unjudged: list[Omission] = []
    touched = [*changed, *filter(None, changed.values())]
    if not old:
        reasons = {path: reason or "there is no earlier version to compare it with" for path, reason in reasons.items()}
    elif any(map(is_resolved, touched)) or is_wired(touched):
        with comparing(old, syntax.undone(), changed, index, stopped) as comparison:
            reasons = {path: reason or comparison.unreadable(path) for path, reason in reasons.items()}
            faults = comparison.faults()
            unjudged = [Omission(path=removal.home, reason=why_declined(removal)) for removal in comparison.declined]
    for path in faults.keys() - syntax.paths:
        for finding in filterfalse(syntax.may_explain, findings_for(faults[path], path, new, index)):
            if stopped and stopped.is_set():
                raise SidecarError("The checks were cancelled.")
            findings.append(finding)
    findings.sort(key=lambda finding: (finding.path, finding.start_line))
    unchecked = [Omission(path=path, reason=reason) for path, reason in reasons.items() if reason]
    return Checked(findings, sorted({*changed, *faults}), unchecked, unjudged)


def _conflicts(new: Snapshot, path: str, text: str, old_text: str, index: Index) -> Iterator[Finding]:
    message = "A merge left this marker. Keep the right lines, and delete the markers around them."
    for span in islice(conflicts(path, text, old_text, index), MAX_CONFLICTS_A_FILE):
        words = {"title": CONFLICT, "message": message, "severity": "error", "origin": "check", "verified": True}
        yield finding_at(index.view(new), path, text, span, category="bug", **words)


def _limit(path: str, is_compared: bool) -> str:
    """Why the names in a file of this kind are not all checked, if so."""
    if is_resolved(path):
        return ""
    if is_read_by_rules(path):
        return "it was checked only for removed or renamed names" if is_compared else ""
    language = language_of(path)
    return f"no check reads {language.name if language else 'this kind of file'}"
