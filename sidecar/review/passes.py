"""The model's passes over the shards: find, merge, then try to refute each finding."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sidecar.agents.grounding import ground
from sidecar.agents.loop import REPLY_TOKENS, Outcome, Runtime, run_agent
from sidecar.agents.shown import check_prose
from sidecar.agents.spec import AgentSpec
from sidecar.model.messages import CHARS_A_TOKEN
from sidecar.report import Finding, Omission, Progress, Reference, Reproduction, Usage
from sidecar.review.briefs import verifier_brief
from sidecar.review.excerpts import WORD
from sidecar.review.merging import merge
from sidecar.review.plan import Plan
from sidecar.review.shards import Piece, Shard
from sidecar.threads import in_thread
from sidecar.tools.tool import ToolContext
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip, split_lines

# The calls that a finder and its verifiers are expected to make, when a shard is weighed against the cost cap.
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


async def examine(plan: Plan, runtime: Runtime) -> list[Examined]:
    """A shard waits while the cap might not cover those that are running, so that the money finishes whole shards."""
    passes = _Passes(plan, runtime)
    results = [Examined(shard) for shard in plan.shards]
    running: set[asyncio.Task[None]] = set()
    async with asyncio.TaskGroup() as group:
        for number, result in enumerate(results, 1):
            briefs = plan.briefs(result.shard)
            call = Usage(input_tokens=len(plan.finder.prompt + briefs[0]) // CHARS_A_TOKEN, output_tokens=REPLY_TOKENS)
            while running and (
                len(running) * len(briefs) >= passes.width
                or await runtime.meter.cap_in_reach(
                    plan.finder.model, call, calls=(len(running) + 1) * len(briefs) * _CALLS_A_FINDER
                )
            ):
                _, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            if len(passes.failures) >= _FAILURES_TO_GIVE_UP:
                result.finders.append(passes.failures[-1])
            else:
                label = f"part {number} of {len(results)}" if len(results) > 1 else ""
                running.add(group.create_task(passes.run(result, briefs, label)))
    return results


class _Passes:
    """`failures` holds the runs that have failed since one last ended otherwise."""

    def __init__(self, plan: Plan, runtime: Runtime) -> None:
        self.plan, self.scope, self.runtime = plan, plan.scope, runtime
        self.width = plan.scope.config.settings.limits.concurrency
        self.failures: list[Outcome] = []
        self._slots = asyncio.Semaphore(self.width)
        self._pieces = plan.pieces
        self._base = self._before_the_change()

    async def run(self, result: Examined, briefs: list[str], label: str) -> None:
        found = await asyncio.gather(*(self._find(result, brief, label) for brief in briefs))
        owned = await in_thread(self._in_scope, result, [finding for each in found for finding in each])
        silenced = self.plan.silenced([finding for finding, _ in owned])
        judged = await asyncio.gather(
            *(self._verify(result, *pair, skip=bool(skip)) for pair, skip in zip(owned, silenced, strict=True))
        )
        result.findings = [finding for finding, _, _ in judged if finding]
        outcomes = *result.finders, *result.verifiers
        if not result.troubles and not any(it.rests_on_server or it.stop_reason == "repeated_calls" for it in outcomes):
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
        grounded = await in_thread(ground, outcome.submission, context, self._base)
        result.rejected += grounded.rejected
        result.summaries += filter(None, [clip(" ".join(grounded.summary.split()), _MAX_SUMMARY_CHARS)])
        return grounded.findings

    async def _verify(
        self, result: Examined, finding: Finding, piece: Piece, *, skip: bool
    ) -> tuple[Finding | None, Piece, list[str]]:
        """The finding unless it is refuted, its piece, and the files that the verifier read."""
        if skip or not self.plan.verifier:
            return finding, piece, []
        brief = await in_thread(lambda: verifier_brief(self.scope, finding, piece, self.plan.neighbours))
        outcome, context = await self._run(self.plan.verifier, brief, f"verifying {finding.path}:{finding.start_line}")
        # A verdict is a whole answer, even if a limit hurried it.
        result.verifiers.append(replace(outcome, status="completed") if outcome.verdict else outcome)
        if verdict := outcome.verdict:
            reason = await in_thread(check_prose, verdict.reason, replace(context, snapshot=self.scope.new))
            reason = clip(" ".join(reason.split()), _MAX_REASON_CHARS)
            if verdict.verdict == "refuted":
                result.rejected.append(_rejection(finding, f"was refuted: {reason}"))
                return None, piece, []
            doubt = (reason or "The verifier was unsure.") if verdict.verdict == "unsure" else ""
            finding = finding.but(verified=verdict.verdict == "confirmed", doubt=doubt)
            if verdict.reproduction and self.plan.verifier.reproduces:
                finding = finding.but(reproduction=Reproduction(**verdict.reproduction.model_dump()))
        return finding, piece, [place.path for place in context.read]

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

    def _in_scope(self, result: Examined, findings: list[Finding]) -> list[tuple[Finding, Piece]]:
        owned = []
        for finding in merge(findings):
            if piece := self._piece_of(finding, result.shard):
                owned.append((finding, piece))
            else:
                where = "the code under review" if self.scope.whole else "the change, and nothing ties it to the change"
                result.rejected.append(_rejection(finding, f"lies outside {where}"))
        return owned

    def _piece_of(self, finding: Finding, shard: Shard) -> Piece | None:
        """The piece that holds a finding. Outside a change, one that it cites, or whose changed names its code uses."""
        for piece in (*shard, *self._pieces):
            if _holds(piece, finding):
                return piece
        if self.scope.whole or self.scope.new.in_library(finding.path):
            return None
        if any(file.displaced and file.path == finding.path for file in self.scope.files):
            own = [each for each in shard if each.path == finding.path]
            if homes := own or [each for each in shard if each.excerpt.displaced]:
                return homes[0]
        owner = self.plan.job.index.view(self.scope.new).enclosing(finding.path, finding.start_line)
        first, last = (owner.start_line, owner.end_line) if owner else (finding.start_line, finding.end_line)
        lines = split_lines(self.scope.new.read(finding.path))[first - 1 : max(last, finding.end_line)]
        words = set(WORD.findall("\n".join(lines))) - {owner and owner.name}
        cited = (piece for piece in shard if any(_holds(piece, place) for place in finding.related))
        return next(cited, None) or next((piece for piece in shard if words & piece.excerpt.names), None)

    def _remember(self, result: Examined, judged: Sequence[tuple[Finding | None, Piece, list[str]]]) -> None:
        """What concerns no piece of the shard is kept with its first."""
        first = result.shard[0]
        homes = {piece.path: piece for piece in result.shard}
        for piece in result.shard:
            own = [each for each in judged if (each[1] if each[1] in result.shard else first) is piece]
            rejected = [omission for omission in result.rejected if homes.get(omission.path, first) is piece]
            findings = [finding for finding, _, _ in own if finding]
            calls = [call for outcome in (*result.finders, *result.verifiers) for call in outcome.calls]
            paths = (path for _, _, read in own for path in read)
            self.plan.cache.put(piece, findings, rejected, paths, result.summaries, calls)

    def _before_the_change(self) -> Snapshot | None:
        """With each renamed file's old text under its new name, where grounding looks for removed lines."""
        scope = self.scope
        renamed = {each.path: each.old_text for each in scope.changes if each.old_path not in (None, each.path)}
        return scope.old.with_texts(renamed) if scope.old and not scope.whole else None


def _holds(piece: Piece, place: Finding | Reference) -> bool:
    under_review = piece.excerpt.lines.union(piece.excerpt.stand_ins.values())
    return piece.path == place.path and not under_review.isdisjoint(range(place.start_line, place.end_line + 1))


def _rejection(finding: Finding, why: str) -> Omission:
    return Omission(path=finding.path, reason=f'"{finding.title}" (line {finding.start_line}) {why}')
