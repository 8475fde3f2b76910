"""The dry run: what a review would send, and roughly what that would cost."""

import threading

from sidecar.agents.calls import ToolRunner
from sidecar.agents.loop import REPLY_TOKENS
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

# Assumed, not measured: a finder reads this much in each turn of tool calls, and each shard has one finding to verify.
_TOKENS_READ_A_TURN = 3_000
_TOOL_TURNS = {"quick": 1, "medium": 2, "very_thorough": 4}


def preview(job: ReviewJob) -> Preview:
    """Blocks, and calls no model. Raises as `review` does."""
    with Repository(job.snapshot.root) as repository:
        scope = find_scope(job, repository)
        plan = Plan(job, scope) if job.request.no_model else make_plan(job, scope)
        session = step.open_session(job, scope, repository, threading.Event())
        commands = with_problems(step.planned(session), session.runner.programs(scope.new.root))
    shards, costs = [], []
    fixed = _fixed_chars(plan) if plan.shards else 0
    for shard in plan.shards:
        firsts = [(fixed + len(brief)) // CHARS_A_TOKEN for brief in plan.briefs(shard)]
        shards.append(ShardPreview(paths=tuple(dict.fromkeys(piece.path for piece in shard)), input_tokens=firsts[0]))
        runs = [(plan.finder, tokens, _TOOL_TURNS[plan.thoroughness]) for tokens in firsts]
        runs += [(plan.verifier, min(firsts[0], fixed), 1)] if plan.verifier else []
        for spec, tokens, turns in runs:
            costs += [cost_of(spec.model, call, scope.config.settings.prices) for call in _calls(tokens, turns)]
    left_out = [Omission(path=path, reason=reason) for path, reason in scope.left_out.items()]
    return Preview(
        scope=scope.words,
        shards=tuple(shards),
        cached=tuple(sorted({piece.path for piece in plan.cached} - {path for each in shards for path in each.paths})),
        skipped=tuple(sorted(left_out + plan.skipped + plan.too_large, key=lambda omission: omission.path)),
        estimated_cost_usd=None if None in costs else sum(filter(None, costs), 0.0),
        max_cost_usd=job.load_config(None).settings.limits.max_cost_usd,
        commands=tuple(commands),
        runs=job.request.run,
        cannot_run=(step.refusal_of(session) or "") if commands else "",
    )


def _fixed_chars(plan: Plan) -> int:
    runner = ToolRunner(plan.finder, ToolContext(plan.scope.new, plan.job.index), lambda *_: None)
    return len(plan.finder.prompt) + size_of(runner.offer())


def _calls(first: int, turns: int) -> list[Usage]:
    """Each call reads the history so far from the prompt cache, and writes what is new to it."""
    growth = _TOKENS_READ_A_TURN + REPLY_TOKENS
    later = [
        Usage(cache_read_tokens=first + turn * growth, cache_write_tokens=growth, output_tokens=REPLY_TOKENS)
        for turn in range(turns)
    ]
    return [Usage(cache_write_tokens=first, output_tokens=REPLY_TOKENS), *later]
