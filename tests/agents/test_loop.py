"""The loop, through the engine and the real SDK, against a model that misbehaves in each known way."""

import asyncio
import itertools
import logging

import pytest

from sidecar.agents import dialogue
from sidecar.tools import files
from sidecar.tools.catalog import TOOLS
from tests.support.api import Failure, Turn, call, hang, submit, text
from tests.support.runs import AUTH, result_of, run, until

READ = call("file_read", path="app.py")


@pytest.fixture(autouse=True)
def workspace(project, monkeypatch):
    project.write(AUTH)
    monkeypatch.setattr(dialogue, "RETRY_SECONDS", (0, 0, 0))


def endless(usage=None):
    numbers = itertools.count()
    return lambda _: Turn([call("grep_search", pattern=f"word{next(numbers)}")], usage=usage or {})


async def test_a_run_reads_then_reports_with_its_usage(engine, api, project):
    counts = {"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": 2000}
    api.script(
        Turn([READ], usage=counts), Turn([submit("SHA-256.", references=[project.marks[0].claim()])], usage=counts)
    )
    report = await run(engine)
    assert (report.status, report.stop_reason, report.summary) == ("completed", "submitted", "SHA-256.")
    assert (report.agent, report.model, report.root) == ("explore", "claude-haiku-5-5", str(project.root))
    assert [(place.path, place.start_line) for place in report.references] == [("auth.py", project.marks[0].start_line)]
    assert (report.usage.turns, report.usage.tool_calls, report.usage.cache_read_tokens) == (2, 1, 4000)
    assert report.usage.cost_usd == pytest.approx(2 * (1000 * 0.10 + 100 * 0.50 + 2000 * 0.01) / 1e6)
    assert api.requests[0].body["cache_control"] == {"type": "ephemeral"}
    assert api.requests[0].body["stream"]


async def test_the_brief_holds_a_map_the_best_hits_and_what_the_user_sees(engine, api):
    api.script(submit())
    await run(engine, paths=("app.py",), lines=(4, 5))
    brief = api.requests[0].brief
    assert "app.py" in brief.partition("</repository_map>")[0]
    assert "hashlib.sha256" in brief.partition("<search_hits>")[2].partition("</search_hits>")[0]
    assert "return login(request.user" in brief.partition("<user_is_looking_at>")[2]


async def test_progress_tells_the_turn_and_the_file(engine, api):
    from sidecar import Request

    api.script(READ, submit())
    seen = []
    await engine.run(Request(agent="explore", task="x"), lambda task: seen.append(str(task.progress)))
    assert "turn 1 of 5: reading app.py" in seen
    assert "turn 2 of 5: thinking" in seen


@pytest.mark.parametrize(("thoroughness", "turns"), [("quick", 2), ("medium", 5), ("very_thorough", 10)])
async def test_a_model_that_never_stops_gets_two_closing_turns(engine, api, thoroughness, turns):
    api.script(endless())
    report = await run(engine, thoroughness=thoroughness)
    assert (report.status, report.stop_reason) == ("partial", "max_iterations")
    assert (len(api.requests), report.usage.tool_calls) == (turns + 2, turns)
    assert "Call submit_report now" in api.requests[turns].last
    assert report.references


@pytest.mark.parametrize(("wasted", "status"), [(0, "completed"), (1, "partial")])
async def test_only_the_first_closing_turn_completes(engine, api, wasted, status):
    api.script(*[call("glob_files", pattern=f"*{n}") for n in range(2 + wasted)], submit("So far."))
    report = await run(engine, thoroughness="quick")
    assert (report.status, report.stop_reason) == (status, "max_iterations")
    assert "So far." in report.summary


async def test_a_repeated_call_is_told_so_and_not_run(engine, api):
    api.script(lambda _: READ)
    report = await run(engine, thoroughness="quick")
    assert "already made this call" in result_of(api.requests[2])
    assert (report.status, report.usage.tool_calls, report.references[0].path) == ("partial", 1, "app.py")


async def test_prose_gets_one_reminder_and_is_then_partial(engine, api):
    api.script(READ, text("I think so."), text("It is in nowhere.py:3."))
    report = await run(engine)
    assert "submit_report" in api.requests[2].last
    assert (report.status, report.stop_reason, len(api.requests)) == ("partial", "no_report", 3)
    assert "nowhere.py:3 (unverified)" in report.summary
    assert report.references[0].path == "app.py"


async def test_an_empty_reply_and_blank_text_do_not_break_the_history(engine, api):
    api.script(Turn([]), [text(" "), READ], submit())
    assert (await run(engine)).status == "completed"


async def test_thinking_blocks_go_back_unchanged(engine, api):
    thought = {"type": "thinking", "thinking": "", "signature": "abc"}
    api.script([thought, READ], submit())
    await run(engine)
    assert api.requests[1].messages[1]["content"][0] == thought


async def test_each_call_gets_one_result_whatever_goes_wrong(engine, api, monkeypatch):
    monkeypatch.setattr(files, "matcher", lambda _: 1 / 0)
    bad = [call("file_read", file=3), call("glob_files", pattern="*"), call("create_file", path="x", content="")]
    api.script([READ, *bad, call("submit_report", references="none")], submit())
    assert (await run(engine)).status == "completed"
    results = api.requests[1].results
    assert [result.get("is_error", False) for result in results] == [False, True, True, True, True]
    assert "path: Field required" in results[1]["content"]
    assert "You have no tool create_file" in results[3]["content"]


async def test_the_calls_of_a_turn_run_side_by_side(engine, api, monkeypatch):
    import dataclasses
    import threading

    # The cache of answers repeats each call afterwards, by itself.
    both, waits = threading.Barrier(2, timeout=30), [True, True]
    meeting = dataclasses.replace(TOOLS["glob_files"], run=lambda *_: f"met as {waits and waits.pop() and both.wait()}")
    monkeypatch.setitem(TOOLS, "glob_files", meeting)
    api.script([call("glob_files", pattern="a"), call("glob_files", pattern="b")], submit())
    await run(engine)
    assert {result["content"] for result in api.requests[1].results} == {"met as 0", "met as 1"}


async def test_a_call_that_was_cut_off_is_not_run(engine, api):
    api.script(Turn([submit("Half a")], stop_reason="max_tokens"), submit("Whole."))
    assert (await run(engine)).summary == "Whole."
    assert "cut off" in result_of(api.requests[1])


@pytest.mark.parametrize(
    "fault",
    [
        Failure(429),
        Failure(529),
        Failure(500),
        *(Turn([READ], fault=f) for f in ("overload", "drop", "cut", "bad_json")),
    ],
    ids=lambda fault: str(getattr(fault, "status", None) or fault.fault),
)
async def test_a_passing_fault_is_tried_again(engine, api, fault):
    api.script(fault, fault, fault, submit())
    report = await run(engine)
    assert (report.status, report.usage.tool_calls) == ("completed", 0)


async def test_a_fault_that_lasts_fails_but_keeps_the_hits_and_the_cost(engine, api):
    api.script(lambda _: Turn(fault="overload"))
    report = await run(engine)
    assert (report.status, report.stop_reason) == ("failed", "model_error")
    assert report.summary.startswith("**Failed.**")
    assert "auth.py" in {place.path for place in report.references}
    assert report.usage.cost_usd > 0


async def test_a_silent_stream_times_out(engine, api, user_settings):
    user_settings(limits={"idleSeconds": 0.2})
    api.script(lambda _: hang())
    report = await run(engine)
    assert (report.status, report.stop_reason) == ("failed", "timeout")
    assert "limits.idleSeconds" in report.summary


async def test_the_deadline_cuts_a_long_retry_after_short(engine, api, user_settings):
    user_settings(limits={"deadlineSeconds": 1})
    api.script(lambda _: Failure(429, retry_after=3600))
    report = await run(engine)
    assert (report.status, report.stop_reason) == ("partial", "timeout")


@pytest.mark.parametrize(("status", "words"), [(401, "ANTHROPIC_API_KEY"), (404, "claude-haiku-5-5"), (404, "model`")])
async def test_a_refused_key_or_unknown_model_names_what_to_change(engine, api, status, words):
    api.script(Failure(status))
    report = await run(engine)
    assert (report.status, len(api.requests)) == ("failed", 1)
    assert words in report.summary


async def test_a_key_with_a_stray_character_is_never_shown(engine, api, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "hidden\nkey")
    report = await run(engine)
    assert "stray character" in report.summary
    assert "hidden" not in report.summary


async def test_a_key_pasted_with_a_line_end_works(engine, api, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", " pasted-key\r\n")
    api.script(submit())
    assert (await run(engine)).status == "completed"
    assert any(value.endswith("pasted-key") for value in api.requests[0].headers.values())


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        (Turn([], stop_reason="refusal"), ("failed", "refusal")),
        (Turn([text("a")], stop_reason="model_context_window_exceeded"), ("partial", "max_context")),
        (Failure(400, "prompt is too long: 300000 tokens"), ("partial", "max_context")),
    ],
)
async def test_stop_reasons(engine, api, reply, ending):
    api.script(reply)
    report = await run(engine)
    assert (report.status, report.stop_reason) == ending


async def test_the_cost_cap_leaves_room_to_sum_up(engine, api, user_settings):
    user_settings(limits={"contextTokens": 1_000_000})
    dear = {"input_tokens": 400_000}
    api.script(Turn([READ], usage=dear), Turn([submit("So far.")], usage=dear))
    report = await run(engine, model="sonnet")
    assert "Call submit_report now" in api.requests[1].last
    assert (report.status, report.stop_reason) == ("partial", "max_cost")
    assert "So far." in report.summary
    assert report.usage.cost_usd <= 2


async def test_no_call_is_made_past_the_cost_cap(engine, api):
    api.script(endless({"input_tokens": 900_000}))
    report = await run(engine, model="sonnet")
    assert (report.stop_reason, len(api.requests)) == ("max_cost", 1)


async def test_a_model_of_unknown_price_is_capped_in_tokens(engine, api, user_settings):
    user_settings(limits={"maxTokens": 25_000})
    api.script(endless({"input_tokens": 10_000}))
    report = await run(engine, model="home-made", thoroughness="very_thorough")
    assert (report.stop_reason, report.usage.cost_usd) == ("max_cost", None)
    assert report.usage.tokens <= 25_000
    assert "limits.maxTokens" in report.summary


async def test_a_price_in_the_settings_is_used(engine, api, user_settings):
    user_settings(prices={"home-made": {"input": 1, "output": 3}})
    api.script(Turn([submit()], usage={"input_tokens": 1000, "output_tokens": 1000}))
    assert (await run(engine, model="home-made")).usage.cost_usd == pytest.approx(0.004)


async def test_a_full_context_makes_the_run_sum_up(engine, api):
    api.script(Turn([READ], usage={"input_tokens": 149_000}), submit())
    assert (await run(engine)).stop_reason == "max_context"


async def test_cancelling_drops_the_model_call(engine, api):
    api.script(hang())
    running = asyncio.create_task(run(engine))
    await until(lambda: api.requests)
    running.cancel()
    await until(api.requests[0].dropped.is_set)
    await asyncio.wait([running])
    assert [task.state for task in await engine.tasks.list()] == ["cancelled"]


async def test_each_turn_and_call_is_logged(engine, api, caplog):
    caplog.set_level(logging.INFO, "sidecar")
    api.script(READ, submit())
    await run(engine)
    assert "turn 2 on claude-haiku-5-5" in caplog.text
    assert 'file_read {"path": "app.py"}' in caplog.text


@pytest.mark.parametrize(("model", "most"), [("sonnet", 5_000), ("home-made", 9_000)])
async def test_no_reply_may_be_longer_than_the_cap_covers(engine, api, user_settings, model, most):
    user_settings(limits={"maxCostUsd": 0.05, "maxTokens": 9_000})
    api.script(submit())
    await run(engine, model=model)
    assert 1_000 < api.requests[0].body["max_tokens"] < most
