"""What a review covered, and which of a file's older findings it therefore replaces."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sidecar.findings.follow import follow
from sidecar.findings.versions import Version
from sidecar.report import Finding, Origin

# A version is dormant once none of its findings stands. A few are kept, as an undo or a checkout may bring one back.
MAX_DORMANT_VERSIONS = 5


@dataclass(frozen=True)
class Covered:
    """Lines that a review finished reviewing. With no lines, the whole file.

    A check compared them with the commit `base`. Its older findings stay as they are if their ids are in `upheld`.
    If the file is part of the change under review, `was` is the fingerprint of its text before that.
    """

    origin: Origin
    path: str
    start_line: int | None = None
    end_line: int | None = None
    base: str | None = None
    upheld: frozenset[str] = frozenset()
    was: str | None = None


def after_review(
    older: Sequence[Version], newest: Version, covered: list[Covered], dismissed: Collection[str]
) -> list[Version]:
    """The versions of one file that are to be kept, oldest first."""
    upheld = {(lines.origin, id) for lines in covered for id in lines.upheld}
    found = tuple(finding for finding in newest.findings if key_of(finding) not in upheld)
    renewed = set(map(key_of, found))

    def survives(finding: Finding, moved: Finding | None) -> bool:
        if key_of(finding) in renewed:
            return False
        # A review leaves out what was dismissed, so that stays here for the day that it is restored.
        return key_of(finding) in upheld or finding.id in dismissed or not _covers(covered, finding.origin, moved)

    standing, dormant = [], []
    for version in older:
        followed = follow(version.findings, version.text, newest.text)
        moved = {key_of(finding): finding for finding in followed}
        kept = tuple(finding for finding in version.findings if survives(finding, moved.get(key_of(finding))))
        if any(key_of(finding) in moved for finding in kept):
            standing.append(version.but(findings=kept))
        elif kept:
            dormant.append(version.but(findings=kept))
    return [*dormant[-MAX_DORMANT_VERSIONS:], *standing, newest.but(findings=found)]


def key_of(finding: Finding) -> tuple[Origin, str]:
    """What tells stored findings apart. In stores of format 1, findings of two origins on one line may share an id."""
    return finding.origin, finding.id


def _covers(coverage: list[Covered], origin: Origin, finding: Finding | None) -> bool:
    """Whether a review of this origin covered a finding. Only the whole file covers one whose code is gone."""
    ranges = [(lines.start_line, lines.end_line) for lines in coverage if lines.origin == origin]
    if any(first is None or last is None for first, last in ranges):
        return True
    return finding is not None and all(
        any(first <= line <= last for first, last in ranges if first and last)
        for line in range(finding.start_line, finding.end_line + 1)
    )
