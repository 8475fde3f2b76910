"""The reviews that a guest, the user's own coding agent, has begun in this process."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from cachetools import FIFOCache

from sidecar.engine.review_task import review_job
from sidecar.engine.run import Run
from sidecar.engine.start import start_task
from sidecar.errors import UsageError
from sidecar.report import Record, Task
from sidecar.request import Request
from sidecar.review.examining.guest import GuestBrief, hand_out
from sidecar.review.guest_answers import GuestAnswers, GuestClaim
from sidecar.tasks.job import Job, new_task_id
from sidecar.threads import in_thread

MAX_OPEN_REVIEWS = 20
MAX_CLAIMS = 200


class NumberedBrief(Record):
    number: int
    paths: tuple[str, ...]
    text: str


class Handout(Record):
    """What a guest gets when it begins a review."""

    id: str
    instructions: str
    briefs: tuple[NumberedBrief, ...]


@dataclass
class _OpenReview:
    """What has been handed in so far. `job` is the task that reports on it."""

    request: Request
    briefs: list[GuestBrief]
    answered: set[int] = field(default_factory=set)
    claims: list[GuestClaim] = field(default_factory=list)
    summaries: list[str] = field(default_factory=list)
    job: Job | None = None
    submitting: asyncio.Lock = field(default_factory=asyncio.Lock)


class GuestReviews:
    """Hands out the briefs of a review, and takes in the guest's findings. It calls no model."""

    def __init__(self, admit: Callable[[Request], Awaitable[Run]]) -> None:
        self._admit = admit
        self._open: FIFOCache[str, _OpenReview] = FIFOCache(MAX_OPEN_REVIEWS)

    async def start(self, request: Request) -> Handout:
        run = await self._admit(request)
        may_reproduce = run.config.settings.allow_execution
        instructions, briefs = await in_thread(lambda: hand_out(review_job(run, None), may_reproduce))
        review_id = new_task_id()
        self._open[review_id] = _OpenReview(request, briefs)
        numbered = (
            NumberedBrief(number=number, paths=brief.paths, text=brief.text) for number, brief in enumerate(briefs, 1)
        )
        return Handout(id=review_id, instructions=instructions, briefs=tuple(numbered))

    async def submit(
        self, review_id: str, claims: Sequence[GuestClaim], answered: Sequence[int] | None, summary: str
    ) -> Task:
        """Starts a task that reports on all that has been submitted to the review. Raises `UsageError`."""
        if not (review := self._open.get(review_id)):
            raise UsageError(f"No review with the id {review_id!r} was started here. Call start_review.", "id")
        numbers = _numbers_answered(review.briefs, claims, answered)
        async with review.submitting:
            if review.job:
                await review.job.done.wait()
            new_claims = [claim for claim in claims if claim not in review.claims]
            if len(review.claims) + len(new_claims) > MAX_CLAIMS:
                raise UsageError(f"A review takes at most {MAX_CLAIMS} findings.", "findings")
            run = await self._admit(review.request.but(no_model=True))
            review.answered |= numbers
            review.claims += new_claims
            if summary.strip() and summary not in review.summaries:
                review.summaries.append(summary)
            review.job = start_task(_with_answers(run, review))
            return review.job.task


def _numbers_answered(briefs: list[GuestBrief], claims: Sequence[GuestClaim], said: Sequence[int] | None) -> set[int]:
    """The briefs that the guest answered.

    If it has not `said` which, a lone brief counts as answered, and so does one that alone has a finding's file.
    """
    numbers = set(range(1, len(briefs) + 1))
    if said is not None:
        if unknown := set(said) - numbers:
            raise UsageError(f"This review has no brief {min(unknown)}. It has {len(briefs)}.", "answered")
        return set(said)
    if len(briefs) == 1:
        return numbers
    holders = [[number for number in numbers if claim.path in briefs[number - 1].paths] for claim in claims]
    return {found[0] for found in holders if len(found) == 1}


def _with_answers(run: Run, review: _OpenReview) -> Run:
    pieces = frozenset(key for number in review.answered for key in review.briefs[number - 1].pieces)
    shown = tuple(brief.text for brief in review.briefs)
    answers = GuestAnswers(tuple(review.claims), tuple(review.summaries), pieces, shown)
    wants_to_run = run.request.run or any(claim.reproduction for claim in review.claims)
    request = run.request.but(run=wants_to_run and run.config.settings.allow_execution)
    return replace(run, guest=answers, request=request)
