"""The findings that the user has put away. A dismissal belongs to one fault at one place."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from sidecar.errors import Outdated, StoreError
from sidecar.findings.identity import plain_ids
from sidecar.findings.sameness import SameLines, is_same_fault
from sidecar.findings.versions import FileFindings, Version
from sidecar.findings.wording import share, stems
from sidecar.report import Category, Finding, Record
from sidecar.store import Store
from sidecar.workspace.secrets import is_masked
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import text_of_lines

# Sixteen bits tell a new secret from the old one, and are too few to find either by guessing.
_SEAL_DIGITS = 4
# With no anchor, two titles of a model name the same fault if they share this much of their words.
_ALIKE_TITLES = 0.5


class Dismissal(Record):
    """A finding that the user does not want to see again."""

    id: str
    path: str
    category: Category
    title: str
    quote: str


class Dismissals:
    """The dismissals of one workspace.

    Beside each lies its anchor, which is the whole finding in the text that it was made against. A store of format 1
    may hold a dismissal with no anchor, which gets one when a review meets its finding again.
    """

    def __init__(self, store: Store, root: Path) -> None:
        self._store = store
        self._listed = store.table("dismissal", Dismissal, str(root))
        self._anchors = store.table("dismissal anchors", FileFindings, str(root))

    def all(self) -> dict[str, Dismissal]:
        """The dismissals by their ids, oldest first."""
        return self._listed.items()

    def stamp(self) -> object:
        return self._listed.stamp()

    def add(self, made: Version) -> Dismissal:
        """Dismisses the one finding of a version."""
        [finding] = made.findings
        dismissal = Dismissal.model_validate(finding, from_attributes=True)

        def store_both() -> None:
            self._listed.put(dismissal.id, dismissal)
            self._set_anchor(dismissal, made)

        self._store.atomically(store_both)
        return dismissal

    def remove(self, dismissal: Dismissal) -> None:
        def store_both() -> None:
            self._listed.delete(dismissal.id)
            self._set_anchor(dismissal, None)

        self._store.atomically(store_both)

    def recognise(self, findings: Sequence[Finding], snapshot: Snapshot, stored: Sequence[Version]) -> dict[int, str]:
        """For those new findings of one file that were dismissed, the dismissal's id by the finding's index.

        `stored` are the versions of the file that have findings from earlier reviews.
        """
        path = findings[0].path
        dismissed = {id: dismissal for id, dismissal in self.all().items() if dismissal.path == path}
        if not dismissed:
            return {}
        text = snapshot.text_or_none(path) or ""
        anchors = _by_id(stored) | _by_id(self._anchored(path))
        on_line = defaultdict(list)
        for index, finding in enumerate(findings):
            on_line[finding.start_line].append(index)
        recognised: dict[int, str] = {}
        for id, dismissal in dismissed.items():
            anchor = anchors.get(id)
            if anchor and anchor.text:
                line = _same_lines(anchor.text, text).line_of(anchor.findings[0])
                fitting = [index for index in on_line.get(line or 0, []) if _fits(anchor, findings[index], snapshot)]
            else:
                fitting = [index for index, finding in enumerate(findings) if _fits_by_id(dismissal, finding)]
            fitting = [index for index in fitting if index not in recognised]
            if not fitting:
                continue
            best = max(fitting, key=lambda index: share(stems(findings[index].title), stems(dismissal.title)))
            recognised[best] = id
            if not anchor or anchor.seals is None:
                self._adopt(dismissal, findings[best].but(id=id), snapshot)
        return recognised

    def _adopt(self, dismissal: Dismissal, finding: Finding, snapshot: Snapshot) -> None:
        """Gives a dismissal that lacks a full anchor the finding in which it was recognised."""
        text, seals = snapshot.text_or_none(finding.path) or "", {finding.id: seal_of(finding, snapshot)}
        anchor = Version(text=text, findings=(finding,), seals=seals)
        with suppress(StoreError):  # The next review tries again.
            self._store.atomically(lambda: self._set_anchor(dismissal, anchor))

    def _anchored(self, path: str) -> tuple[Version, ...]:
        return (self._anchors.get(path) or FileFindings()).versions

    def _set_anchor(self, dismissal: Dismissal, anchor: Version | None) -> None:
        """Replaces or removes a dismissal's anchor. Anchors that were made against one text share a copy of it."""
        anchors = _by_id(self._anchored(dismissal.path))
        anchors.pop(dismissal.id, None)
        versions: dict[tuple[str, bool], Version] = {}
        for version in [*anchors.values(), *filter(None, [anchor])]:
            key = version.text, version.seals is None
            if earlier := versions.get(key):
                seals = None if version.seals is None else (earlier.seals or {}) | version.seals
                version = version.but(findings=earlier.findings + version.findings, seals=seals)
            versions[key] = version
        if versions:
            self._anchors.put(dismissal.path, FileFindings(versions=tuple(versions.values())))
        else:
            self._anchors.delete(dismissal.path)


def seal_of(finding: Finding, snapshot: Snapshot) -> str:
    """Tells apart the secrets that one mask may stand for on a finding's lines. It is empty if they hold no mask."""
    if not is_masked(finding.before + finding.quote + finding.after) or not snapshot.text_or_none(finding.path):
        return ""
    try:
        lines = text_of_lines(snapshot.unmasked(finding.path), finding.start_line, finding.end_line)
    except Outdated:
        return "unseen"
    return hashlib.sha256("".join(lines.split()).encode()).hexdigest()[:_SEAL_DIGITS]


def _by_id(versions: Sequence[Version]) -> dict[str, Version]:
    return {finding.id: version.only(finding) for version in versions for finding in version.findings}


@lru_cache(maxsize=8)
def _same_lines(old: str, new: str) -> SameLines:
    """The comparison is kept, as the dismissals of a file often share one old text."""
    return SameLines(old, new)


def _fits(anchor: Version, finding: Finding, snapshot: Snapshot) -> bool:
    """Whether a finding on the anchor's line is the same fault, and hides the same secret if it hides one."""
    [dismissed] = anchor.findings
    if not is_same_fault(dismissed, finding):
        return False
    if anchor.seals is None:
        return True
    # The two may quote different numbers of lines, and the seal is of those that were dismissed.
    last = finding.start_line + dismissed.end_line - dismissed.start_line
    lines = dismissed.but(start_line=finding.start_line, end_line=last)
    return anchor.seals.get(dismissed.id, "") == seal_of(lines, snapshot)


def _fits_by_id(dismissal: Dismissal, finding: Finding) -> bool:
    """Whether a finding is the dismissed one. With no text to go by, the id tells the place and the title the fault."""
    if dismissal.id not in plain_ids(finding):
        return False
    if finding.origin == "model":
        return share(stems(dismissal.title), stems(finding.title)) >= _ALIKE_TITLES
    return dismissal.title == finding.title
