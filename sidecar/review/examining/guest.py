"""A review by a guest: the briefs that it is given, and its claims held to the same checks as any reviewer's.

Nothing is held open between the two. The review is planned anew when the claims come, and code that has changed
meanwhile counts as not reviewed. No result is cached, since nobody knows what the guest read.
"""

from dataclasses import replace
from importlib.resources import files
from typing import NamedTuple

from sidecar.agents.runtime import Outcome
from sidecar.grounding.claims import Submission
from sidecar.grounding.ground import ground
from sidecar.grounding.shown import check_prose
from sidecar.report import Finding, Reproduction
from sidecar.review.examining.bounds import Bounds
from sidecar.review.examining.passes import Examined, in_one_line
from sidecar.review.guest_answers import GuestAnswers, GuestClaim
from sidecar.review.job import ReviewJob
from sidecar.review.planning.plan import Plan, make_plan
from sidecar.review.planning.shards import Piece
from sidecar.review.scoping.scope import Scope, find_scope
from sidecar.tools.replay import digest
from sidecar.tools.tool import ToolContext
from sidecar.workspace.git import Repository
from sidecar.workspace.secrets import mask

_ANSWERED = Outcome("completed", "submitted")
_UNANSWERED = Outcome("partial", "no_report", error="A brief was not answered, or its code has changed since.")
_NOT_RUN = "Its reproduction was not run, since that needs allowExecution in your own settings."


class GuestBrief(NamedTuple):
    """The brief of one shard. `pieces` holds a key for each stretch of code that it shows."""

    text: str
    paths: tuple[str, ...]
    pieces: frozenset[str]


def hand_out(job: ReviewJob, may_reproduce: bool) -> tuple[str, list[GuestBrief]]:
    """The instructions and the briefs for a guest. It blocks, and raises as `review` does."""
    with Repository(job.snapshot.root) as repository:
        plan = plan_for_guest(job, find_scope(job, repository))
        briefs = [
            GuestBrief(
                text=plan.briefs(shard)[0],
                paths=tuple(dict.fromkeys(piece.path for piece in shard)),
                pieces=frozenset(map(_key, shard)),
            )
            for shard in plan.shards
        ]
    pages = ["guest.md", *(["guest_reproducing.md"] if may_reproduce else [])]
    rules = [files("sidecar.review.examining").joinpath(page).read_text("utf-8").strip() for page in pages]
    return "\n\n".join([plan.finder.prompt.strip().replace("submit_report", "submit_findings"), *rules]), briefs


def plan_for_guest(job: ReviewJob, scope: Scope) -> Plan:
    """The plan of a review that takes nothing from the cache. It blocks."""
    return make_plan(replace(job, request=job.request.but(fresh=True)), scope)


def examine_answers(plan: Plan, answers: GuestAnswers) -> list[Examined]:
    """Grounds a guest's claims, and gives one result for each piece. The first holds all the findings. It blocks."""
    results = [
        Examined((piece,), [_ANSWERED if _key(piece) in answers.answered else _UNANSWERED]) for piece in plan.pieces
    ]
    said = Examined(tuple(plan.pieces))
    context, bounds = ToolContext(plan.scope.new, plan.job.index, shown=list(answers.shown)), Bounds(plan)
    findings = []
    for claim in answers.claims:
        grounded = ground(Submission(summary="", findings=[_masked(claim)]), context, bounds.base)
        said.rejected += grounded.rejected
        findings += [_with_reproduction(finding, claim, plan) for finding in grounded.findings]
    owned, outside = bounds.sort_out(findings, said.shard)
    first = results[0] if results else said
    first.findings, first.rejected = [finding for finding, _ in owned], said.rejected + outside
    plan.notes += [
        f"The reviewer says: {in_one_line(check_prose(mask(words), context))}" for words in answers.summaries
    ]
    return results or [first]


def _key(piece: Piece) -> str:
    return digest(piece.path, piece.excerpt.rows)


def _masked(claim: GuestClaim) -> GuestClaim:
    """The claim with its secrets masked. A guest reads the files itself, so it may repeat one."""
    related = [
        place.model_copy(update={"quote": mask(place.quote, place.path), "note": mask(place.note)})
        for place in claim.related
    ]
    words = {"quote": mask(claim.quote, claim.path), "title": mask(claim.title), "message": mask(claim.message)}
    return claim.model_copy(update=words | {"related": related})


def _with_reproduction(finding: Finding, claim: GuestClaim, plan: Plan) -> Finding:
    if not claim.reproduction:
        return finding
    if not plan.job.request.run:
        return finding.but(doubt=_NOT_RUN)
    return finding.but(reproduction=Reproduction(**claim.reproduction.model_dump()))
