"""An agent uses the tools of a server: those that are offered, and those that it finds."""

import asyncio
import json

import pytest

from sidecar import AgentSpec, Engine
from sidecar.folders import cache_folder
from sidecar.tools.servers.portability import is_portable
from tests.support import cli
from tests.support.api import call, reviewer, submit
from tests.support.runs import result_of, run
from tests.support.tracker import NOUNS, SECRET, VERBS

TICKET = "mcp__tracker__get_ticket"


def remote(request):
    return [name for name in request.tools if name.startswith(("mcp__", "tool_"))]


async def result(engine, api, asked):
    api.script(asked, submit())
    assert (await run(engine, fresh=True)).status == "completed"
    return result_of(api.requests[-1])


async def test_a_few_tools_are_offered_as_they_are(engine, api, tracker):
    tracker.grant()
    api.script(call(TICKET, id=7), submit("Salt them."))
    report = await run(engine)
    first, second = api.requests
    assert remote(first) == [TICKET, "mcp__tracker__delete_ticket", "mcp__tracker__act"]
    assert "file_read" in first.tools
    offered = first.body["tools"][first.tools.index(TICKET)]
    assert (offered["description"], offered["input_schema"]["properties"]) == (
        "Reads a ticket.",
        {"id": {"type": "integer"}},
    )
    assert result_of(second).startswith("get_ticket 7: Salt the hashes.")
    assert (report.summary, report.usage.tool_calls) == ("Salt them.", 1)


@pytest.mark.parametrize(
    ("how", "text"), [("count", '1 ticket\n{"tickets":[{"id":7}]}'), ("repeat", '{\n  "id": 7\n}')]
)
async def test_structured_content_reaches_the_model_once(engine, api, tracker, how, text):
    tracker.grant()
    assert await result(engine, api, call("mcp__tracker__act", how=how)) == text


async def test_a_server_starts_when_needed_is_shared_and_ends_with_the_engine(project, api, tracker):
    tracker.grant()
    api.script(lambda request: call(TICKET, id=7) if request.turn == 1 and remote(request) else submit())
    async with Engine(project.root) as engine:
        await run(engine, "plan")
        await run(engine, no_model=True)
        await engine.agents()
        assert not tracker.got("start")
        await asyncio.gather(*(run(engine, task=f"Question {number}") for number in range(3)))
        assert not (await run(engine, task="Question 0")).cached
        assert (len(tracker.alive), tracker.called) == (1, ["get_ticket"] * 4)
    assert (len(tracker.got("start")), tracker.alive) == (1, [])


async def test_changed_settings_replace_the_server(engine, api, tracker):
    for token in ("first", "second"):
        tracker.grant(env={"TOKEN": token})
        seen = json.loads(await result(engine, api, call("mcp__tracker__act", how="describe")))
        assert (seen["env"]["TOKEN"], len(tracker.alive)) == (token, 1)


async def test_a_server_gets_neither_the_workspace_nor_the_models_key(engine, api, tracker, monkeypatch, project):
    monkeypatch.setenv("MINE", "abc")
    tracker.grant(env={"A": "${MINE}", "B": "${env:MINE}/${ABSENT:-none}", "C": "${workspaceFolder}", "PORT": 80})
    seen = json.loads(await result(engine, api, call("mcp__tracker__act", how="describe")))
    assert seen["cwd"] == str(cache_folder() / "servers" / "tracker")
    assert [seen["env"][name] for name in ("A", "B", "C", "PORT")] == ["abc", "abc/none", str(project.root), "80"]
    assert not {"MINE", "ANTHROPIC_API_KEY"} & seen["env"].keys()


async def test_a_result_is_cut_masked_and_only_text(engine, api, tracker):
    tracker.grant("chatty")
    api.script([call("mcp__tracker__act", how=how) for how in ("long", "leak", "picture")], submit("Fine."))
    assert (await run(engine)).summary == "Fine."
    long, leak, picture = (result_of(api.requests[1], at) for at in range(3))
    assert len(long) < 24_100 and "more characters" in long
    assert "xMASKx" in leak and SECRET not in api.requests[1].everything
    assert picture == "[Left out, as it is not text: image]"


@pytest.mark.parametrize("agent", ["explore", "plan", "review", "general", "ask"])
async def test_200_tools_add_at_most_a_tenth_to_the_first_request(engine, api, tracker, agent):
    api.script(reviewer())
    asked = {"scope": "files", "paths": ("auth.py",)} if agent == "review" else {}
    await run(engine, agent, **asked)
    tracker.grant("many", agent=agent)
    await run(engine, agent, **asked)
    without, granted = api.requests
    assert remote(granted) == ["tool_search", "tool_call"]
    assert len(granted.everything) <= 1.1 * len(without.everything)


async def test_a_tool_is_found_and_then_called(engine, api, tracker):
    tracker.grant("many")
    name = "mcp__tracker__export_licence"
    api.script(
        call("tool_search", query="exporting our licences"),
        [
            call("tool_call", name=name, arguments={"id": 1}),
            call("tool_call", name=name, arguments='{"id": 2}'),
            call("tool_call", name=name, id=3),
            call(name, id=4),
            call("tool_call", name=name, arguments="{id"),
        ],
        submit(),
    )
    await run(engine)
    found = result_of(api.requests[1]).split("\n\n")
    assert found[1].startswith(f"{name}: Lets you export") and '"id":{"type":"integer"' in found[1]
    assert len(found) == 7 and found[-1].startswith("24 others")
    answers = [result_of(api.requests[2], at)[:16] for at in range(5)]
    assert answers == [*(f"export_licence {number}" for number in range(1, 5)), "Bad arguments. G"]


@pytest.mark.parametrize("provider", ["openai", "gemini", "azure", "openrouter", "ollama"])
async def test_so_it_is_with_every_provider(engine, serve, tracker, provider):
    api, name = serve(provider), "mcp__tracker__get_order"
    for mode, asked in [("many", call("tool_call", name=name, arguments={"id": 7})), ("plain", call(TICKET, id=7))]:
        tracker.grant(mode)
        api.script(call("tool_search", query="get an order"), asked, submit("Done."))
        assert (await run(engine, model="ollama:qwen3" if provider == "ollama" else None)).summary == "Done."
        assert "7: Salt the hashes." in result_of(api.requests[-1])


async def test_each_tool_is_the_first_hit_for_its_words_and_for_its_name(engine, api, tracker):
    tracker.grant("many")
    pairs = list(zip(VERBS, NOUNS[::2], strict=True))
    queries = [query for verb, noun in pairs for query in (f"{verb} a {noun}", f"mcp__tracker__{verb}_{noun}")]
    api.script([call("tool_search", query=query) for query in queries], submit())
    await run(engine)
    firsts = [result_of(api.requests[1], at).split("\n\n")[1].partition(":")[0] for at in range(len(queries))]
    assert firsts == [f"mcp__tracker__{verb}_{noun}" for verb, noun in pairs for _ in range(2)]


async def test_what_was_not_granted_is_neither_found_nor_called(engine, api, tracker):
    tracker.grant("many", tools="mcp__tracker__*_invoice mcp__tracker__get_*", denied=["*delete*", "mcp__*__get_order"])
    closed = [
        "mcp__tracker__delete_invoice",
        "mcp__tracker__get_order",
        "mcp__tracker__list_order",
        "mcp__",
        "edit_file",
    ]
    searches = [call("tool_search", query=query) for query in (*closed, "", "zebra")]
    attempts = [
        each for name in closed for each in (call(name, id=1), call("tool_call", name=name, arguments={"id": 1}))
    ]
    api.script(searches, attempts, submit())
    await run(engine)
    assert not any(name in api.requests[1].last for name in closed[:3])
    assert "No tool fits those words.\n\n27 others" in api.requests[1].last
    assert all(each["is_error"] and "You have no tool" in each["content"] for each in api.requests[2].results)
    assert tracker.called == []


async def test_with_no_grant_there_is_no_search(engine, api, tracker):
    tracker.grant(agent="plan")
    assert "You have no tool tool_search" in await result(engine, api, call("tool_search", query="ticket"))
    assert "You have no tool" in await result(engine, api, call(TICKET, id=7))
    assert not tracker.got("start")


async def test_a_tool_that_a_provider_might_refuse_is_reached_by_search(engine, api, tracker):
    tracker.grant("odd")
    asked = call("tool_call", name="mcp__tracker__issues.get", arguments={"id": 7})
    assert (await result(engine, api, asked)).startswith("issues.get 7")
    assert remote(api.requests[0]) == ["tool_search", "tool_call"]


@pytest.mark.parametrize(
    "field",
    [{"type": "array"}, {"anyOf": []}, {"type": ["string"]}, {"type": "integer", "enum": [1]}, {"type": "str"}, {}, 3],
)
def test_schemas_that_are_not_offered(field):
    plain = {"type": "array", "items": {"type": "string", "enum": ["a"]}}
    assert is_portable("mcp__a__b", {"type": "object", "properties": {"x": plain}, "required": ["x"]})
    assert not is_portable("mcp__a__b", {"type": "object", "properties": {"x": field}})


async def test_a_review_that_read_a_ticket_is_not_cached(engine, api, tracker):
    tracker.grant(agent="review")
    asked = {"agent": "review", "task": "", "scope": "files", "paths": ("auth.py",)}
    api.script(call(TICKET, id=7), reviewer())
    reports = [await run(engine, **asked) for _ in range(3)]
    assert tracker.called == ["get_ticket"]
    assert [(report.status, report.cached) for report in reports] == [("completed", False)] * 2 + [("completed", True)]


async def test_a_program_grants_a_server_and_a_request_narrows_it(project, api, tracker):
    tracker.grant(agent="plan")
    api.script(lambda _: submit())
    async with Engine(project.root, [AgentSpec("clerk", tools=("mcp__tracker",))]) as engine:
        for tools in (None, ("*",), (TICKET, "mcp__other"), ("file_read",)):
            await run(engine, "clerk", tools=tools)
    assert [len(remote(request)) for request in api.requests] == [3, 3, 1, 0]


def test_agents_and_doctor_show_each_server_and_its_tools(project, tracker, user_settings):
    servers = {
        "tracker": tracker.entry(trustedWithCode=True),
        "gone": {"command": "no-such-program"},
        "spare": tracker.entry(disabled=True),
    }
    explore = {"extraTools": ["mcp__tracker", "mcp__traker"], "deniedTools": "mcp__tracker__delet_ticket"}
    user_settings(mcpServers=servers, subagents={"explore": explore})
    listed = cli.run("agents", "--root", project.root, "--format", "json").json
    assert "mcp__tracker__*" in next(agent for agent in listed["agents"] if agent["name"] == "explore")["tools"]
    assert [(it["name"], len(it["tools"]), bool(it["error"])) for it in listed["servers"]] == [
        ("tracker", 3, False),
        ("gone", 0, True),
        ("spare", 0, False),
    ]
    for command in (["agents"], ["doctor"], ["agents", "--format", "markdown"]):
        shown = " ".join(cli.run(*command, "--root", project.root).everything_shown.replace("\\", "").split())
        for words in (
            "get_ticket",
            "no-such-program: No such file",
            "disabled",
            "explore names mcp__tracker__delet_ticket",
        ):
            assert words in shown
        assert "no such tool: mcp__traker" in shown or "markdown" in command
    assert (len(tracker.got("start")), tracker.alive) == (4, [])
