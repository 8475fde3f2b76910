"""Findings that say the same thing become one."""

from collections import defaultdict
from collections.abc import Iterable

from sidecar.findings.wording import share, stems
from sidecar.report import SEVERITIES, Finding

# Two findings on the same lines agree if they share this much of their words, or less if their code and category match.
_ALIKE = 0.4
_ALIKE_ON_THE_SAME_CODE = 0.2


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """Keeps one of the findings that agree: a program's, else a proved or a verified one, else the gravest.

    Their related places add up. A proved finding is never merged into a program's, which would lose its proof.
    """
    kept: list[Finding] = []
    on_line: dict[tuple[str, int], list[int]] = defaultdict(list)
    for finding in sorted(findings, key=_precedence):
        lines = [on_line[finding.path, line] for line in range(finding.start_line, finding.end_line + 1)]
        overlapping = sorted({index for line in lines for index in line})
        twin = next((index for index in overlapping if _agree(kept[index], finding)), None)
        if twin is None:
            for line in lines:
                line.append(len(kept))
            kept.append(finding)
        else:
            kept[twin] = kept[twin].but(related=tuple(dict.fromkeys(kept[twin].related + finding.related)))
    return kept


def _precedence(finding: Finding) -> tuple[int, ...]:
    gravity = SEVERITIES.index(finding.severity)
    return finding.origin == "model", not finding.proof, not finding.verified, gravity, not finding.fix


def _agree(ours: Finding, theirs: Finding) -> bool:
    """Whether two findings that have a line in common say the same thing."""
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
    is_same_code = ours.category == theirs.category and shorter in longer
    return common >= (_ALIKE_ON_THE_SAME_CODE if is_same_code else _ALIKE)
