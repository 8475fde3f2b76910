"""The reviews that a guest, the user's own coding agent, has begun in this process."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from sidecar.engine.reviewing import review_job
from sidecar.engine.run import Run
from sidecar.engine.work import start
from sidecar.errors import UsageError
from sidecar.report import Record, Task
from sidecar.request import Request
from sidecar.review.examining.guest import GuestBrief, hand_out
from sidecar.review.guest_answers import GuestAnswers, GuestClaim
from sidecar.tasks import Job, new_task_id
from sidecar.threads import in_thread

KEPT = 20
MAX_CLAIMS = 200


class Brief(Record):
    number: int
    paths: tuple[str, ...]
    text: str


class Handout(Record):
    id: str
    instructions: str
    briefs: tuple[Brief, ...]


@dataclass
class _Begun:
    """What has been handed in so far. `job` is the task that reports on it."""

    request: Request
    briefs: list[GuestBrief]
    answered: set[int] = field(default_factory=set)
    claims: list[GuestClaim] = field(default_factory=list)
    summaries: list[str] = field(default_factory=list)
    job: Job | None = None
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class Guests:
    """No model is called for a guest, and nothing of its credentials is asked for."""

    def __init__(self, admit: Callable[[Request], Awaitable[Run]]) -> None:
        self._admit = admit
        self._begun: dict[str, _Begun] = {}

    async def start(self, request: Request) -> Handout:
        run = await self._admit(request)
        may_reproduce = run.config.settings.allow_execution
        instructions, briefs = await in_thread(lambda: hand_out(review_job(run, None), may_reproduce))
        self._begun[review_id := new_task_id()] = _Begun(request, briefs)
        if len(self._begun) > KEPT:
            del self._begun[next(iter(self._begun))]
        numbered = (Brief(number=number, paths=brief.paths, text=brief.text) for number, brief in enumerate(briefs, 1))
        return Handout(id=review_id, instructions=instructions, briefs=tuple(numbered))

    async def submit(
        self, review_id: str, claims: Sequence[GuestClaim], answered: Sequence[int] | None, summary: str
    ) -> Task:
        """Starts a task that reports on all that has been submitted to the review. Raises `UsageError`."""
        if not (begun := self._begun.get(review_id)):
            raise UsageError(f"No review with the id {review_id!r} was started here. Call start_review.", "id")
        numbers = _numbers_answered(begun.briefs, claims, answered)
        async with begun.turn:
            if begun.job:
                await begun.job.done.wait()
            new_claims = [claim for claim in claims if claim not in begun.claims]
            if len(begun.claims) + len(new_claims) > MAX_CLAIMS:
                raise UsageError(f"A review takes at most {MAX_CLAIMS} findings.", "findings")
            run = await self._admit(begun.request.but(no_model=True))
            begun.answered |= numbers
            begun.claims += new_claims
            begun.summaries += [summary] if summary.strip() and summary not in begun.summaries else []
            begun.job = start(_with_answers(run, begun))
            return begun.job.task


def _numbers_answered(briefs: list[GuestBrief], claims: Sequence[GuestClaim], said: Sequence[int] | None) -> set[int]:
    """If the guest does not say, a lone brief counts as answered, and so does one that alone has a finding's file."""
    numbers = set(range(1, len(briefs) + 1))
    if said is not None:
        if unknown := set(said) - numbers:
            raise UsageError(f"This review has no brief {min(unknown)}. It has {len(briefs)}.", "answered")
        return set(said)
    if len(briefs) == 1:
        return numbers
    holders = [[number for number in numbers if claim.path in briefs[number - 1].paths] for claim in claims]
    return {found[0] for found in holders if len(found) == 1}


def _with_answers(run: Run, begun: _Begun) -> Run:
    pieces = frozenset(key for number in begun.answered for key in begun.briefs[number - 1].pieces)
    shown = tuple(brief.text for brief in begun.briefs)
    answers = GuestAnswers(tuple(begun.claims), tuple(begun.summaries), pieces, shown)
    wants_to_run = run.request.run or any(claim.reproduction for claim in begun.claims)
    return replace(
        run, guest=answers, request=run.request.but(run=wants_to_run and run.config.settings.allow_execution)
    )
