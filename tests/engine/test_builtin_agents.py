"""Plan, research and general."""

import pytest
from anthropic import types

from sidecar import AgentSpec, Engine, Request, explore_subagent
from sidecar.errors import UsageError
from sidecar.runner import sandbox
from tests.support.api import Failure, Turn, call, submit
from tests.support.runs import AUTH, result_of, run

PAGE = "https://example.org/spec"


@pytest.fixture(autouse=True)
def workspace(project):
    project.write(AUTH)


def blocks(*typed):
    return [block.to_dict() for block in typed]


SEARCHING = blocks(
    types.ServerToolUseBlock(type="server_tool_use", id="srv_1", name="web_search", input={"query": "x"})
)
FOUND = blocks(
    types.WebSearchToolResultBlock(
        type="web_search_tool_result",
        tool_use_id="srv_1",
        content=[types.WebSearchResultBlock(type="web_search_result", url=PAGE, title="Spec", encrypted_content="e")],
    )
)
FETCH_FAILED = blocks(
    types.ServerToolUseBlock(type="server_tool_use", id="srv_2", name="web_fetch", input={"url": "https://gone.test"}),
    types.WebFetchToolResultBlock(
        type="web_fetch_tool_result",
        tool_use_id="srv_2",
        content=types.WebFetchToolResultErrorBlock(type="web_fetch_tool_result_error", error_code="url_not_accessible"),
    ),
)


async def test_a_plan_has_ordered_steps_with_grounded_references(engine, api, project):
    [mark] = project.marks
    steps = [
        {
            "title": "Salt it",
            "references": [mark.claim(), mark.claim(quote="made up")],
            "size": "small",
            "depends_on": [2],
        },
        {"title": "Migrate", "depends_on": [1, 1, 9]},
    ]
    api.script(submit(steps=steps))
    report = await run(engine, "plan")
    assert [(step.title, step.depends_on, len(step.references), step.size) for step in report.steps] == [
        ("Salt it", (), 1, "small"),
        ("Migrate", (1,), 0, "medium"),
    ]
    assert (len(report.rejected), report.model) == (1, "claude-haiku-5-5")


async def test_research_survives_a_pause_and_keeps_only_pages_that_it_was_given(engine, api):
    searched = {"input_tokens": 0, "output_tokens": 1, "server_tool_use": {"web_search_requests": 2}}
    claimed = [{"url": PAGE + "#part"}, {"url": "https://gone.test"}]
    api.script(Turn(SEARCHING, "pause_turn"), Turn([*FOUND, *FETCH_FAILED, submit(sources=claimed)], usage=searched))
    report = await run(engine, "research", paths=("auth.py",), lines=(1, 5))
    assert api.requests[1].messages[-1] == {"role": "assistant", "content": SEARCHING}
    assert [(source.url, source.title) for source in report.sources] == [(PAGE, "Spec")]
    assert [claim.path for claim in report.rejected] == ["https://gone.test"]
    assert report.usage.cost_usd > 0.02
    assert api.requests[0].tools == ["web_search", "web_fetch", "submit_report"]
    assert "auth" not in api.requests[0].everything.replace("author", "")


@pytest.mark.parametrize(
    "reply", [Failure(400, "tools.0: unknown type web_search_20260318"), call("web_search", query="x")]
)
async def test_an_endpoint_without_server_tools_is_named(engine, api, reply):
    api.script(reply)
    report = await run(engine, "research")
    assert report.status == "failed"
    assert "web search and fetch server tools" in report.summary


async def test_research_may_follow_up_only_research(engine, api, user_settings):
    api.script(lambda _: submit())
    explored, researched = await run(engine), await run(engine, "research")
    assert "No web page backs" in researched.summary
    assert (await run(engine, "research", follow_up=researched.task_id)).status == "completed"
    with pytest.raises(UsageError, match="saw your code"):
        await run(engine, "research", follow_up=explored.task_id)
    user_settings(allowWebWithWorkspace=True)
    assert (await run(engine, "research", follow_up=explored.task_id)).status == "completed"


async def test_general_edits_an_overlay_that_its_later_calls_see(engine, api, project):
    before = project.read("auth.py")
    look = call("grep_search", pattern="sha512")
    edits = [
        call("edit_file", path="auth.py", old_text="sha256", new_text="sha512"),
        call("create_file", path="new/salt.py", content="def salt():\n    pass\n"),
        call("delete_file", path="app.py"),
    ]
    api.script(look, edits, [look, call("find_symbol", name="salt"), call("file_read", path="app.py")], submit())
    report = await run(engine, "general")
    assert [result_of(api.requests[3], at).split("\n")[0] for at in range(3)] == [
        "auth.py",
        "new/salt.py:1-2 function salt",
        "app.py: no such file",
    ]
    assert [(edit.path, edit.old_text is None, edit.new_text is None) for edit in report.edits] == [
        ("app.py", False, True),
        ("auth.py", False, False),
        ("new/salt.py", True, False),
    ]
    assert (project.read("auth.py"), (project.root / "new").exists()) == (before, False)


async def test_a_follow_up_builds_on_edits_that_were_not_applied(engine, api):
    change = lambda old, new: call("edit_file", path="auth.py", old_text=old, new_text=new)  # noqa: E731
    api.script(change("sha256", "sha512"), submit(), change("sha512", "sha3_512"), submit())
    report = await run(engine, "general", follow_up=(await run(engine, "general")).task_id)
    [edit] = report.edits
    assert ("sha256" in edit.old_text, "sha3_512" in edit.new_text) == (True, True)


@pytest.mark.parametrize("path", ["../out.py", ".git/hooks/pre-commit", ".env", "auth.py/x", "node_modules/a.js", "."])
async def test_a_file_that_may_not_be_read_may_not_be_written(engine, api, path):
    api.script([call("create_file", path=path, content="x"), submit("Did it.")], submit("Could not."))
    report = await run(engine, "general")
    assert (report.edits, report.summary) == ((), "Could not.")


@pytest.mark.parametrize(("allowed", "works"), [(False, True), (True, False), (True, True)])
async def test_execution_needs_the_users_leave_and_a_sandbox(engine, api, user_settings, monkeypatch, allowed, works):
    user_settings(allowExecution=allowed)
    monkeypatch.setattr(sandbox, "unavailable", lambda: None if works else "no bubblewrap")
    api.script(submit())
    await run(engine, "general")
    assert ({"bash_execute", "python_execute"} <= set(api.requests[0].tools)) == (allowed and works)


async def test_the_summary_names_the_tools_that_were_withheld(engine, api, user_settings):
    user_settings(subagents={"timer": {"systemPrompt": "Time it.", "allowedTools": ["bash_execute"]}})
    api.script(lambda _: submit("It takes a second."))
    summary = (await engine.run(Request(agent="timer", task="Time the build"))).summary
    assert "ran without bash_execute: your own settings need allowExecution. That left it no tool" in summary
    assert (await engine.run(Request(agent="explore", task="How long?"))).summary == "It takes a second."


async def test_a_role_stays_with_the_agent_that_a_file_replaces_and_no_file_can_claim_one(engine, project):
    project.write("#- .sidecar/agents/explore.md\n---\ndescription: Mine\n---\nLook.\n")
    project.write("#- .sidecar/agents/scout.md\n---\nrole: explorer\n---\nLook.\n")
    assert [(await run(engine, name, no_model=True)).status for name in ("explore", "scout")] == ["completed", "failed"]
    assert [problem.message for problem in engine.config().problems] == ["role: no such key, so it is ignored."]


async def test_a_programs_agent_has_the_role_of_the_one_that_it_replaces(project):
    async with Engine(project.root, [AgentSpec("explore", prompt="Look."), explore_subagent("scout")]) as engine:
        statuses = [(await run(engine, name, no_model=True)).status for name in ("explore", "scout")]
    assert statuses == ["completed", "failed"]
