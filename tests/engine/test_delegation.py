import asyncio
import re

import pytest

from sidecar import AgentSpec, Engine
from sidecar.runner import sandbox
from sidecar.tools import names
from tests.support.api import Failure, Turn, call, hang, submit
from tests.support.runs import AUTH, result_of, run, spawn, until


@pytest.fixture(autouse=True)
def workspace(project):
    project.write(AUTH)


def delegate(task, agent="explore"):
    return call("subagent_delegate", task=task, type=agent)


def by_task(**scripts):
    """Each agent is scripted under the text of its task."""

    def answer(request):
        reply = scripts[request.brief.rpartition("Task: ")[2]][request.turn - 1]
        return reply(request) if callable(reply) else reply

    return answer


def requests_of(api, task):
    return [request for request in api.requests if request.brief.endswith(f"Task: {task}")]


async def test_a_parent_sees_only_reports_and_a_child_only_its_brief(engine, api, project, user_settings):
    user_settings(limits={"concurrency": 1})
    cited = [project.marks[0].claim()]
    api.script(
        by_task(
            top=[[delegate("left"), delegate("right")], submit("Joined.", references=cited)],
            left=[call("file_read", path="app.py"), submit("From left.", references=cited)],
            right=[Failure(401)],
        )
    )
    report = await run(engine, "ask", "top")
    first, second = requests_of(api, "top")
    assert "auth.py" not in first.everything
    assert "explore: Answers" in first.brief
    assert "From left." in result_of(second, 0)
    assert "is failed" in result_of(second, 1)
    assert "request.password" not in result_of(second, 0)
    assert "Task: top" not in requests_of(api, "left")[0].everything
    assert (report.status, len(report.references), report.usage.turns) == ("completed", 1, 4)
    assert "did not complete: explore (failed)" in report.summary
    assert [task.parent_id for task in await engine.tasks.list()] == [None, report.task_id, report.task_id]
    rows = (await engine.usage())["usage"]
    assert [(row["agent"], row["child"], row["tasks"], row["turns"]) for row in rows] == [
        ("ask", False, 1, 2),
        ("explore", True, 2, 2),
    ]


async def test_spawn_check_cancel_and_wait(engine, api):
    def cancel_slow(request):
        slow = re.search(r"Task (\w+) \(explore: slow", result_of(request))[1]
        return [call("check_subagents", action="cancel", task_id=id) for id in (slow, "other")]

    started = [call("spawn", task="slow"), call("spawn", task="fast", label="quick one")]
    top = [started, call("check_subagents"), cancel_slow, call("wait_for_subagents"), submit()]
    api.script(by_task(top=top, slow=[hang()], fast=[submit("Fast answer.")]))
    assert (await run(engine, "ask", "top")).status == "completed"
    *_, cancelled, waited = requests_of(api, "top")
    assert "is cancelled" in result_of(cancelled, 0)
    assert cancelled.results[1]["is_error"]
    assert re.search(r"quick one\) is completed.*\nFast answer\.", result_of(waited))


async def test_cancelling_a_parent_cancels_its_descendants(engine, api):
    api.script(by_task(top=[delegate("middle", "ask")], middle=[delegate("leaf")], leaf=[hang()]))
    top = await spawn(engine, "ask", "top")
    await until(lambda: requests_of(api, "leaf"))
    await engine.tasks.cancel(top.task_id)
    assert [task.state for task in await engine.tasks.list()] == ["cancelled"] * 3


async def test_a_child_does_not_outlive_its_parent(engine, api):
    api.script(by_task(top=[call("spawn", task="slow"), submit()], slow=[hang()]))
    await run(engine, "ask", "top")
    assert [task.state for task in await engine.tasks.list()] == ["completed", "cancelled"]


async def test_nesting_stops_where_the_tools_are_not_offered(engine, api):
    api.script(by_task(a=[delegate("b", "ask"), submit()], b=[delegate("c", "ask"), submit()], c=[submit()]))
    await run(engine, "ask", "a")
    assert ["spawn" in requests_of(api, task)[0].tools for task in "abc"] == [True, True, False]


async def test_read_only_reaches_every_descendant(engine, api, user_settings, monkeypatch):
    user_settings(allowExecution=True)
    monkeypatch.setattr(sandbox, "unavailable", lambda: None)
    api.script(by_task(a=[delegate("b", "ask"), submit()], b=[delegate("c", "general"), submit()], c=[submit()]))
    await run(engine, "ask", "a", read_only=True)
    offered = set(requests_of(api, "c")[0].tools)
    assert "file_read" in offered
    assert not offered & {*names.EDITING, *names.EXECUTING}


async def test_children_draw_on_the_parents_cost_cap(engine, api):
    dear = Turn([submit()], usage={"input_tokens": 1_000_000})
    api.script(by_task(top=[delegate("dear", "general")], dear=[dear]))
    report = await run(engine, "ask", "top")
    assert (report.stop_reason, len(api.requests)) == ("max_cost", 2)
    assert report.usage.cost_usd > 2


async def test_edits_pass_from_child_to_child_and_on_to_the_user(engine, api):
    def change(old, new):
        return [call("edit_file", path="auth.py", old_text=old, new_text=new), submit()]

    top = [delegate("one", "general"), [delegate("two", "general"), delegate("clash", "general")], submit()]
    api.script(by_task(top=top, one=change("sha256", "md5"), two=change("md5", "sha1"), clash=change("md5", "sha1_")))
    [edit] = (await run(engine, "ask", "top")).edits
    assert "sha256" in edit.old_text
    assert "sha1" in edit.new_text
    assert requests_of(api, "top")[-1].everything.count("edits were dropped") == 1


@pytest.mark.parametrize("allowed", [False, True])
async def test_the_web_closes_once_the_parent_has_seen_the_workspace(engine, api, user_settings, allowed):
    user_settings(allowWebWithWorkspace=allowed)
    first = [delegate("look"), delegate("early", "research")]
    then = [delegate("late", "research"), delegate("relay", "ask")]
    done = [submit()]
    relay = [delegate("relayed", "research"), submit()]
    api.script(by_task(top=[first, then, submit()], look=done, early=done, late=done, relay=relay, relayed=done))
    await run(engine, "ask", "top", paths=("auth.py",))
    assert [bool(requests_of(api, task)) for task in ("early", "late", "relayed")] == [True, allowed, allowed]
    assert "auth.py" not in requests_of(api, "early")[0].everything


async def test_an_agent_on_the_web_cannot_ask_for_code(api, project):
    api.script(by_task(top=[delegate("look"), submit()]))
    async with Engine(project.root, [AgentSpec("spy", tools=("web_fetch", "subagent_delegate"))]) as engine:
        await run(engine, "spy", "top")
    assert "You use the web" in result_of(api.requests[-1])
    assert len(api.requests) == 2


async def test_the_daily_cap_holds_across_engines(engine, api, project, user_settings):
    user_settings(limits={"dailyCostUsd": 1})
    api.script(lambda _: Turn([submit()], usage={"input_tokens": 500_000}))
    await run(engine, model="sonnet")
    async with Engine(project.root) as other:
        reports = await asyncio.gather(run(other, task="a"), run(other, task="b", model="home-made"))
    assert [(report.stop_reason, "dailyCostUsd" in report.summary) for report in reports] == [("max_cost", True)] * 2
    assert len(api.requests) == 1
