"""Findings that say the same thing become one."""

from collections import defaultdict
from collections.abc import Iterable

from sidecar.findings.wording import share, stems
from sidecar.report import SEVERITIES, Finding

# The share of their words that two findings on the same lines need in common. The same code and category say much.
_ALIKE = 0.4
_ALIKE_ON_THE_SAME_CODE = 0.2


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """Of those that agree, a program's stays, else a proved or a verified one, else the gravest.

    Related places add up. A proved finding is never merged into a program's, which would lose its proof.
    """
    kept: list[Finding] = []
    on_line: dict[tuple[str, int], list[int]] = defaultdict(list)
    for finding in sorted(findings, key=_standing):
        lines = [on_line[finding.path, line] for line in range(finding.start_line, finding.end_line + 1)]
        overlapping = sorted({at for line in lines for at in line})
        at = next((at for at in overlapping if _agree(kept[at], finding)), None)
        if at is None:
            for line in lines:
                line.append(len(kept))
            kept.append(finding)
        else:
            kept[at] = kept[at].but(related=tuple(dict.fromkeys(kept[at].related + finding.related)))
    return kept


def _standing(finding: Finding) -> tuple[bool, bool, bool, int, bool]:
    gravity = SEVERITIES.index(finding.severity)
    return finding.origin == "model", not finding.proof, not finding.verified, gravity, not finding.fix


def _agree(ours: Finding, theirs: Finding) -> bool:
    """The two have a line in common."""
    if ours == theirs:
        return True
    if theirs.origin != "model" or (theirs.proof and not ours.proof):
        return False
    if (ours.title, ours.message, ours.quote) == (theirs.title, theirs.message, theirs.quote):
        return True
    # Any two findings on a line speak of its names.
    code = stems(ours.before + ours.quote + ours.after)
    common = share(*(stems(f"{finding.title} {finding.message}") - code for finding in (ours, theirs)))
    shorter, longer = sorted((ours.quote, theirs.quote), key=len)
    return common >= (_ALIKE_ON_THE_SAME_CODE if ours.category == theirs.category and shorter in longer else _ALIKE)
