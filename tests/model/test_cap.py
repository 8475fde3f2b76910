"""The spending caps hold when calls run side by side, and each reply is as long as its request allows."""

import asyncio
import threading
import time

import pytest

from sidecar import AgentSpec, Engine
from sidecar.engine.daily_cap import StoredReservation
from tests.support.api import Turn, call, submit, text
from tests.support.review import finders, modules, review
from tests.support.runs import run, until


def dearest(request, block=None, **fields):
    """The whole prompt is written to the cache, and the reply fills its room. It is slow, so that calls overlap."""
    time.sleep(0.1)
    usage = {
        "input_tokens": 0,
        "cache_creation_input_tokens": len(request.everything) // 3,
        "output_tokens": request.body["max_tokens"],
    }
    return Turn([block or submit()], usage=usage, **fields)


@pytest.mark.parametrize(("model", "limits"), [("sonnet", {"maxCostUsd": 0.5}), ("home-made", {"maxTokens": 90_000})])
async def test_a_review_of_many_files_with_long_replies(engine, project, api, user_settings, model, limits):
    user_settings(limits=limits)
    project.write(modules(80))
    api.script(dearest)
    report = await review(engine, paths=["."], model=model)
    assert report.stop_reason == "max_cost"
    assert 0.4 < report.usage.cost_usd <= 0.5 if model == "sonnet" else 70_000 < report.usage.tokens <= 90_000


async def test_an_ordinary_review_runs_side_by_side_with_full_room(engine, project, api):
    project.write(modules(80))
    gate = threading.Event()
    api.script(lambda _: Turn([submit()], gate=gate))
    reviewing = asyncio.create_task(review(engine, paths=["."]))
    await until(lambda: len(api.requests) == 8)
    gate.set()
    assert (await reviewing).status == "completed"
    assert {request.body["max_tokens"] for request in finders(api)} == {16_000}


async def test_a_low_cap_makes_calls_wait_and_neither_shortens_nor_drops_them(engine, project, api, user_settings):
    user_settings(limits={"maxCostUsd": 0.5})
    project.write(modules(30))
    api.script(lambda _: submit())
    assert (await review(engine, paths=["."])).status == "completed"
    assert {request.body["max_tokens"] for request in finders(api)} == {16_000}


async def test_child_tasks_side_by_side(engine, api, user_settings):
    user_settings(limits={"maxCostUsd": 0.5})
    children = [call("subagent_delegate", type="general", task=f"child {number}") for number in range(6)]
    api.script(children, dearest)
    report = await run(engine, "ask", "top")
    assert len(api.requests) > 2
    assert 0.4 < report.usage.cost_usd <= 0.5


async def test_a_stream_that_breaks_off_is_charged_before_it_is_tried_again(engine, api, user_settings):
    user_settings(limits={"maxCostUsd": 0.25})
    api.script(lambda request: Turn([text("abc" * request.body["max_tokens"])], fault="cut"))
    report = await run(engine, model="sonnet")
    assert (report.stop_reason, len(api.requests)) == ("max_cost", 2)
    assert 0.2 < report.usage.cost_usd <= 0.25


async def test_the_daily_cap_holds_for_engines_that_run_at_once(engine, project, api, user_settings):
    user_settings(limits={"dailyCostUsd": 0.5})
    api.script(dearest)
    async with Engine(project.root) as other:
        runs = (run(runner, task=f"task {number}", model="sonnet") for number, runner in enumerate([engine, other] * 3))
        reports = await asyncio.gather(*runs)
    assert 0.4 < sum(report.usage.cost_usd for report in reports) <= 0.5


async def test_a_reservation_lapses_with_its_process(engine, api, user_settings):
    user_settings(limits={"dailyCostUsd": 1})
    reservation = StoredReservation(dollars=1, process=2**22 + 1, until=time.time() + 600)
    engine.store.table("reserved", StoredReservation).put("left behind", reservation)
    api.script(submit())
    assert (await run(engine)).status == "completed"


@pytest.mark.parametrize(("limits", "room"), [({}, 64_000), ({"maxOutputTokens": 20_000}, 20_000)])
async def test_high_effort_has_room_to_think(project, api, user_settings, limits, room):
    user_settings(limits=limits)
    api.script(submit())
    async with Engine(project.root, [AgentSpec("deep", model="sonnet", effort="high")]) as engine:
        await run(engine, "deep")
    assert api.requests[0].body["max_tokens"] == room


async def test_a_turn_that_fills_the_usual_room_is_asked_for_again_with_more(engine, api):
    api.script(lambda request: dearest(request, text("Hm."), stop_reason="max_tokens"), submit("Whole."))
    assert (await run(engine, model="sonnet")).summary == "Whole."
    assert [(request.body["max_tokens"], request.turn) for request in api.requests] == [(16_000, 1), (64_000, 1)]
