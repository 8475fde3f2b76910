"""The dry run: what a review would send, and roughly what that would cost."""

import threading

from sidecar.agents.context_window import REPLY_TOKENS
from sidecar.agents.spec import AgentSpec
from sidecar.agents.tool_runner import ToolRunner
from sidecar.model.messages import CHARS_A_TOKEN, size_of
from sidecar.model.prices import cost_of
from sidecar.report import Omission, Usage
from sidecar.review.job import Preview, ReviewJob, ShardPreview
from sidecar.review.planning.plan import Plan, make_plan
from sidecar.review.running import step
from sidecar.review.running.sketch import with_problems
from sidecar.review.scoping.scope import find_scope
from sidecar.tools.tool import ToolContext
from sidecar.workspace.git import Repository

# These are assumed, not measured: a finder reads this much in each of so many turns of tool calls.
# Each shard is also taken to have one finding to verify.
_TOKENS_READ_A_TURN = 3_000
_TOOL_TURNS = {"quick": 1, "medium": 2, "very_thorough": 4}


def preview(job: ReviewJob) -> Preview:
    """What a review of this job would do. It blocks, calls no model, and raises as `review` does."""
    with Repository(job.snapshot.root) as repository:
        scope = find_scope(job, repository)
        plan = Plan(job, scope) if job.request.no_model else make_plan(job, scope)
        session = step.open_session(job, scope, repository, threading.Event())
        commands = with_problems(step.planned(session), session.runner.programs(scope.new.root))
    fixed_chars = _prompt_and_tool_chars(plan) if plan.shards else 0
    shards, costs = [], []
    for shard in plan.shards:
        brief_tokens = [(fixed_chars + len(brief)) // CHARS_A_TOKEN for brief in plan.briefs(shard)]
        paths = tuple(dict.fromkeys(piece.path for piece in shard))
        shards.append(ShardPreview(paths=paths, input_tokens=brief_tokens[0]))
        for tokens in brief_tokens:
            costs += _costs_of_run(plan, plan.finder, tokens, _TOOL_TURNS[plan.thoroughness])
        if plan.verifier:
            costs += _costs_of_run(plan, plan.verifier, min(brief_tokens[0], fixed_chars), tool_turns=1)
    sent = {path for shard in shards for path in shard.paths}
    left_out = [Omission(path=path, reason=reason) for path, reason in scope.left_out.items()]
    return Preview(
        scope=scope.words,
        shards=tuple(shards),
        cached=tuple(sorted({piece.path for piece in plan.cached} - sent)),
        skipped=tuple(sorted(left_out + plan.skipped + plan.too_large, key=lambda omission: omission.path)),
        estimated_cost_usd=None if None in costs else sum(filter(None, costs), 0.0),
        max_cost_usd=job.load_config(None).settings.limits.max_cost_usd,
        commands=tuple(commands),
        runs=job.request.run,
        cannot_run=(step.refusal_of(session) or "") if commands else "",
    )


def _prompt_and_tool_chars(plan: Plan) -> int:
    runner = ToolRunner(plan.finder, ToolContext(plan.scope.new, plan.job.index), lambda *_: None)
    return len(plan.finder.prompt) + size_of(runner.offer())


def _costs_of_run(plan: Plan, agent: AgentSpec, first_tokens: int, tool_turns: int) -> list[float | None]:
    """The price of each call. Each reads the history so far from the prompt cache, and writes what is new to it."""
    growth = _TOKENS_READ_A_TURN + REPLY_TOKENS
    calls = [Usage(cache_write_tokens=first_tokens, output_tokens=REPLY_TOKENS)]
    calls += [
        Usage(cache_read_tokens=first_tokens + turn * growth, cache_write_tokens=growth, output_tokens=REPLY_TOKENS)
        for turn in range(tool_turns)
    ]
    return [cost_of(agent.model, call, plan.scope.config.settings.prices) for call in calls]
