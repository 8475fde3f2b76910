"""The model's passes over the shards: find, merge, then try to refute each finding."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from sidecar.agents.context_window import REPLY_TOKENS
from sidecar.agents.loop import run_agent
from sidecar.agents.runtime import Outcome, Runtime
from sidecar.agents.spec import AgentSpec
from sidecar.grounding.ground import ground
from sidecar.grounding.shown import check_prose
from sidecar.model.messages import CHARS_A_TOKEN
from sidecar.report import Finding, Omission, Progress, Reference, Reproduction, Usage
from sidecar.review.examining.bounds import Bounds, rejection
from sidecar.review.planning.briefs import verifier_brief
from sidecar.review.planning.plan import Plan
from sidecar.review.planning.shards import Piece, Shard
from sidecar.threads import in_thread
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import clip

# When a shard is weighed against the cost cap, a finder and its verifiers are expected to make this many calls.
_CALLS_A_FINDER = 4
_FAILURES_TO_GIVE_UP = 3
_MAX_SUMMARY_CHARS = 600
_MAX_REASON_CHARS = 400


@dataclass
class Examined:
    """What came of one shard. `prose` and `read` are what a finder left behind if it handed in no report.

    `summaries` are what the finders that did report say of their work.
    """

    shard: Shard
    finders: list[Outcome] = field(default_factory=list)
    verifiers: list[Outcome] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    rejected: list[Omission] = field(default_factory=list)
    summaries: list[str] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)
    read: list[Reference] = field(default_factory=list)

    @property
    def troubles(self) -> list[Outcome]:
        return [outcome for outcome in (*self.finders, *self.verifiers) if outcome.status != "completed"]

    @property
    def may_be_cached(self) -> bool:
        """Every run must have ended well, and have asked no server, whose answers cannot be checked again."""
        outcomes = *self.finders, *self.verifiers
        is_unsound = any(outcome.rests_on_server or outcome.stop_reason == "repeated_calls" for outcome in outcomes)
        return not self.troubles and not is_unsound


class _Judged(NamedTuple):
    """A finding after its verifier, or None if it was refuted. `read` are the files that the verifier looked at."""

    finding: Finding | None
    piece: Piece
    read: Sequence[str] = ()


async def examine(plan: Plan, runtime: Runtime) -> list[Examined]:
    """Runs the passes over each shard of a plan.

    A shard waits while the cap might not cover those that are running, so that the money finishes whole shards.
    """
    passes = _Passes(plan, runtime)
    results = [Examined(shard) for shard in plan.shards]
    running: set[asyncio.Task[None]] = set()
    async with asyncio.TaskGroup() as group:
        for number, result in enumerate(results, 1):
            briefs = plan.briefs(result.shard)
            while running and not await passes.has_room(len(running), briefs):
                _, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            if len(passes.failures) >= _FAILURES_TO_GIVE_UP:
                result.finders.append(passes.failures[-1])
            else:
                label = f"part {number} of {len(results)}" if len(results) > 1 else ""
                running.add(group.create_task(passes.run(result, briefs, label)))
    return results


def in_one_line(summary: str) -> str:
    return clip(" ".join(summary.split()), _MAX_SUMMARY_CHARS)


class _Passes:
    """Runs the finders and verifiers. `failures` holds the runs that have failed since one last ended otherwise."""

    def __init__(self, plan: Plan, runtime: Runtime) -> None:
        self.plan, self.scope, self.runtime = plan, plan.scope, runtime
        self.width = plan.scope.config.settings.limits.concurrency
        self.failures: list[Outcome] = []
        self._slots = asyncio.Semaphore(self.width)
        self._bounds = Bounds(plan)

    async def has_room(self, running: int, briefs: list[str]) -> bool:
        """Whether the limits on concurrency and on cost allow one more shard beside those that are running."""
        if running * len(briefs) >= self.width:
            return False
        finder = self.plan.finder
        call = Usage(input_tokens=len(finder.prompt + briefs[0]) // CHARS_A_TOKEN, output_tokens=REPLY_TOKENS)
        calls = (running + 1) * len(briefs) * _CALLS_A_FINDER
        return not await self.runtime.meter.cap_in_reach(finder.model, call, calls=calls)

    async def run(self, result: Examined, briefs: list[str], label: str) -> None:
        found = await asyncio.gather(*(self._find(result, brief, label) for brief in briefs))
        owned, outside = await in_thread(self._bounds.sort_out, list(chain.from_iterable(found)), result.shard)
        result.rejected += outside
        silenced = self.plan.silenced([finding for finding, _ in owned])
        judged = await asyncio.gather(
            *(self._verify(result, *pair, skip=bool(skip)) for pair, skip in zip(owned, silenced, strict=True))
        )
        result.findings = [judgement.finding for judgement in judged if judgement.finding]
        if result.may_be_cached:
            await in_thread(self._remember, result, judged)

    async def _find(self, result: Examined, brief: str, label: str) -> list[Finding]:
        outcome, context = await self._run(self.plan.finder, brief, label)
        result.finders.append(outcome)
        # A finder may have been given tools that edit its own copy. What it says is about the version under review.
        context.snapshot = self.scope.new
        if not outcome.submission:
            result.read += context.read
            if outcome.text:
                result.prose.append(await in_thread(check_prose, outcome.text, context))
            return []
        grounded = await in_thread(ground, outcome.submission, context, self._bounds.base)
        result.rejected += grounded.rejected
        result.summaries += filter(None, [in_one_line(grounded.summary)])
        return grounded.findings

    async def _verify(self, result: Examined, finding: Finding, piece: Piece, *, skip: bool) -> _Judged:
        if skip or not self.plan.verifier:
            return _Judged(finding, piece)
        brief = await in_thread(lambda: verifier_brief(self.scope, finding, piece, self.plan.neighbours))
        outcome, context = await self._run(self.plan.verifier, brief, f"verifying {finding.path}:{finding.start_line}")
        # A verdict is a whole answer, even if a limit hurried it.
        result.verifiers.append(replace(outcome, status="completed") if outcome.verdict else outcome)
        if verdict := outcome.verdict:
            reason = await in_thread(check_prose, verdict.reason, replace(context, snapshot=self.scope.new))
            reason = clip(" ".join(reason.split()), _MAX_REASON_CHARS)
            if verdict.verdict == "refuted":
                result.rejected.append(rejection(finding, f"was refuted: {reason}"))
                return _Judged(None, piece)
            doubt = (reason or "The verifier was unsure.") if verdict.verdict == "unsure" else ""
            finding = finding.but(verified=verdict.verdict == "confirmed", doubt=doubt)
            if verdict.reproduction and self.plan.verifier.reproduces:
                finding = finding.but(reproduction=Reproduction(**verdict.reproduction.model_dump()))
        return _Judged(finding, piece, [place.path for place in context.read])

    async def _run(self, spec: AgentSpec, brief: str, label: str) -> tuple[Outcome, ToolContext]:
        def announce(progress: Progress) -> None:
            self.runtime.progress(progress.but(message=", ".join(filter(None, [label, progress.message]))))

        context = ToolContext(self.scope.new, self.plan.job.index, self.plan.job.notes, shown=[brief])
        if spec.reproduces and self.plan.session:
            context.runner = self.plan.session.runner
        turns = spec.max_iterations[self.plan.thoroughness]
        async with self._slots:
            outcome = await run_agent(spec, brief, turns, context, replace(self.runtime, progress=announce))
        self.failures = [*self.failures, outcome] if outcome.stop_reason == "model_error" else []
        return outcome, context

    def _remember(self, result: Examined, judged: Sequence[_Judged]) -> None:
        """Caches the review of each piece. What concerns no piece of the shard is kept with its first."""
        first = result.shard[0]
        by_path = {piece.path: piece for piece in result.shard}
        calls = [call for outcome in (*result.finders, *result.verifiers) for call in outcome.calls]

        def home_of(judgement: _Judged) -> Piece:
            return judgement.piece if judgement.piece in result.shard else first

        for piece in result.shard:
            own = [judgement for judgement in judged if home_of(judgement) is piece]
            findings = [judgement.finding for judgement in own if judgement.finding]
            rejected = [omission for omission in result.rejected if by_path.get(omission.path, first) is piece]
            read = [path for judgement in own for path in judgement.read]
            self.plan.cache.put(piece, findings, rejected, read, result.summaries, calls)
