"""Puts a model's findings to the test: `fixes` tries each fix, and `proofs` runs each reproduction.

Both happen in every review, also for findings from the cache, since any file or installed package may sway them.
"""

from collections.abc import Sequence

from sidecar.report import Finding, Progress
from sidecar.review.planning.plan import Plan
from sidecar.review.proving.fixes import FixTrials
from sidecar.review.proving.proofs import prove
from sidecar.review.running.session import RunSession
from sidecar.workspace.text import clip

_MAX_REASON_CHARS = 300


def put_to_the_test(plan: Plan, session: RunSession, findings: Sequence[Finding]) -> list[Finding]:
    """The findings with their proofs, and without the fixes that fail, on which the plan gets a note. It blocks."""
    trials = FixTrials(session, [finding for finding in findings if finding.origin in ("tool", "test")])
    tested: dict[Finding, Finding] = {}
    for finding, silenced in zip(findings, plan.silenced(findings), strict=True):
        if finding in tested:
            continue
        if finding.origin != "model" or silenced or session.runner.cancelled.is_set():
            tested[finding] = finding.but(reproduction=None)
        else:
            tested[finding] = _tested(plan, session, trials, finding)
    return [tested[finding] for finding in findings]


def _tested(plan: Plan, session: RunSession, trials: FixTrials, finding: Finding) -> Finding:
    def without_fix(reason: str) -> Finding:
        place = f"{finding.path}:{finding.start_line}"
        plan.notes.append(f"The fix for {place} is not offered, as {clip(reason, _MAX_REASON_CHARS).rstrip('.')}.")
        return finding.but(fix=None)

    if finding.fix:
        plan.job.progress(Progress(message=f"trying the fix for {finding.path}:{finding.start_line}"))
        if objection := trials.objection(finding):
            finding = without_fix(objection)
    if finding.reproduction:
        finding = prove(session, finding, finding.reproduction)
    if finding.fix and finding.proof and "fix" not in finding.proof.passes_on:
        finding = without_fix("the reproduction does not pass with it")
    return finding
