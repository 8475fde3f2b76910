"""A server that is missing, hangs, dies or talks nonsense, and what is left when it or Sidecar ends."""

import asyncio
import signal
import sys

import pytest

from sidecar import Engine
from sidecar.grounding.citations import citations
from tests.support import cli
from tests.support.api import call, reviewer, submit
from tests.support.editors import wait_until
from tests.support.runs import result_of, run, spawn, until

TICKET = call("mcp__tracker__get_ticket", id=7)


def act(how):
    return call("mcp__tracker__act", how=how)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"command": "no-such-program"}, "has stopped. Its last output: no-such-program: No such file or directory"),
        (
            {"command": "npx it"},
            "has stopped. Its last output: npx it: No such file or directory. Put only the program",
        ),
        ({"mode": "broken"}, "has stopped. Its last output: Error: no tracker is configured"),
        ({"mode": "mute", "timeoutSeconds": 1}, "gave no answer within 1 s (timeoutSeconds)."),
        ({"mode": "endless"}, "did not list its tools: there are more than"),
        ({"env": {"TOKEN": "${ABSENT}"}}, "needs the environment variable ABSENT, which is not set."),
        ({"cwd": "nowhere"}, "failed: [Errno 2] No such file or directory"),
    ],
)
async def test_one_that_does_not_start_is_an_error_for_the_agent_and_a_message(engine, api, tracker, entry, words):
    tracker.grant(**entry)
    api.script([call("tool_search", query="ticket"), TICKET], submit("No ticket."))
    report = await run(engine)
    message = f"The MCP server tracker {words}"
    results = [(it["is_error"], it["content"][: len(message)]) for it in api.requests[1].results]
    assert results == [(True, message)] * 2
    assert report.status == "completed" and report.summary.startswith("No ticket.\n\n")
    assert message in report.summary.replace("\\", "")
    assert len(tracker.got("start")) <= 1 and not list(citations(report.summary))
    await until(lambda: not tracker.alive)


@pytest.mark.parametrize(
    ("how", "words", "starts"),
    [
        ("die", "has stopped. Its last output: out of tickets", 2),
        ("flood", "has stopped. Its last output: A message was longer than 16 MiB.", 2),
        ("ignore", "gave no answer within 5 s (timeoutSeconds).", 1),
        ("babble", "gave no answer within 5 s (timeoutSeconds). It wrote something that is not MCP.", 1),
        ("misfit", "sent an answer that does not fit the protocol.", 1),
    ],
)
async def test_one_that_fails_in_a_call_serves_the_next(engine, api, tracker, caplog, how, words, starts):
    tracker.grant(timeoutSeconds=5 if how in ("ignore", "babble") else 60)
    api.script(act(how), TICKET, submit())
    report = await run(engine)
    assert api.requests[1].results[0]["is_error"]
    assert result_of(api.requests[1]) == f"The MCP server tracker {words}"
    assert f"The MCP server tracker {words}" in report.summary.replace("\\", "")
    assert result_of(api.requests[2]).startswith("get_ticket 7")
    assert (len(tracker.got("start")), len(tracker.alive), caplog.records) == (starts, 1, [])


async def test_a_tools_own_error_is_only_the_agents_and_holds_no_token(engine, api, tracker):
    tracker.grant(env={"TOKEN": "open-sesame"})
    api.script([act("refuse"), act("fail")], submit("Done."))
    assert (await run(engine)).summary == "Done."
    results = [(it["is_error"], it["content"]) for it in api.requests[1].results]
    assert results == [(True, "no such ticket"), (True, "… has expired")]


@pytest.mark.parametrize("frozen", [False, True])
async def test_one_that_died_or_froze_since_the_last_task_is_replaced(engine, api, tracker, frozen):
    tracker.grant(timeoutSeconds=5)
    api.script(act("freeze") if frozen else TICKET, submit(), TICKET, submit("Done."))
    await run(engine)
    if not frozen:
        tracker.alive[0].kill()
    assert (await run(engine)).summary == "Done."
    assert result_of(api.requests[3]).startswith("get_ticket 7")
    assert (len(tracker.got("start")), len(tracker.alive)) == (2, 1)


async def test_a_review_says_that_its_server_failed_and_is_not_cached(engine, api, tracker):
    tracker.grant("broken", agent="review")
    api.script(reviewer())
    for runs in (1, 2):
        report = await run(engine, "review", "", scope="files", paths=("auth.py",), thoroughness="very_thorough")
        assert report.summary.count("The MCP server tracker has stopped") == 1
        assert (report.cached, len(tracker.got("start"))) == (False, runs)


async def test_the_deadline_holds_while_a_server_starts(engine, api, tracker):
    tracker.grant("mute")
    engine.editor_settings = {"limits": {"deadlineSeconds": 3}}
    report = await run(engine)
    assert (report.status, report.stop_reason, api.requests) == ("failed", "timeout", [])
    assert "An MCP server was still starting." in report.summary


async def test_an_answer_that_lacked_its_server_is_not_cached(engine, api, tracker):
    tracker.grant("broken")
    api.script(submit(), submit())
    assert [(await run(engine)).cached for _ in range(2)] == [False, False]


async def test_without_the_extra_the_message_names_it(engine, api, tracker, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    monkeypatch.delitem(sys.modules, "sidecar.tools.servers.client", raising=False)
    tracker.grant()
    api.script(submit())
    assert '".[mcp]"' in (await run(engine)).summary


async def test_cancelling_a_task_cancels_its_call_and_leaves_the_server_to_others(engine, api, tracker):
    tracker.grant()
    api.script(act("ignore"), TICKET, submit())
    task = await spawn(engine)
    await until(lambda: tracker.called)
    assert (await engine.tasks.cancel(task.task_id)).state == "cancelled"
    await until(lambda: tracker.got("notifications/cancelled"))
    assert tracker.got("notifications/cancelled")[0]["params"]["requestId"] == tracker.got("tools/call")[0]["id"]
    await run(engine)
    assert (tracker.called, len(tracker.got("start"))) == (["act", "get_ticket"], 1)


@pytest.mark.parametrize("mode", ["mute", "parent", "stubborn"])
async def test_closing_the_engine_leaves_no_process(project, api, tracker, mode):
    tracker.grant(mode)
    api.script(act("ignore"))
    async with Engine(project.root) as engine:
        await spawn(engine)
        await until(lambda: tracker.got("initialize" if mode == "mute" else "tools/call"))
        assert len(tracker.alive) == (1 if mode == "mute" else 2)
    await until(lambda: not tracker.alive, timeout=10)
    assert asyncio.all_tasks() == {asyncio.current_task()}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nor_does_a_signal(project, api, tracker, number):
    tracker.grant("stubborn")
    api.script(act("freeze"))
    with cli.start("explore", "What does the ticket say?", "--root", project.root) as process:
        wait_until(lambda: tracker.called)
        assert len(tracker.alive) == 2
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
    wait_until(lambda: not tracker.alive)
