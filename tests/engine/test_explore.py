import re

import pytest

from sidecar import AgentSpec, Engine, Request, explore_subagent, general_subagent
from sidecar.errors import UsageError
from tests.support.api import Failure, call, submit, text
from tests.support.runs import AUTH, result_of, run


@pytest.fixture(autouse=True)
def workspace(project):
    project.write(AUTH + "#- other.txt\nnothing\n")


async def test_with_no_key_the_index_answers_and_says_so_first(engine):
    report = await run(engine, task="where is the password hashed?")
    assert (report.status, report.stop_reason, report.model) == ("completed", "no_model", None)
    assert report.summary.startswith("No model was used.\n") and "Set ANTHROPIC_API_KEY" in report.summary
    assert report.references[0].note == "function hash_password"
    for words in ("def hash_password(password)", "Hashes a password for storage.", "Used by `login` (`auth.py:10`)"):
        assert words in report.summary


async def test_the_index_credits_each_namesake_with_its_own_users(engine, project):
    project.write("""
        #- disk.py
        def fetch(from_disk): pass
        #- net.py
        def fetch(from_net): pass
        def outer():
            def fetch(nested): pass
            return fetch(1)
        #- app.py
        from disk import fetch
        def start():
            fetch(1)
        def unrelated(cursor):
            cursor.fetch()
    """)
    entries = (await run(engine, task="fetch")).summary.split("`def fetch(")[1:]
    users = {entry.partition(")")[0]: re.findall(r"`(\w+)` \(`", entry) for entry in entries}
    assert users == {"from_disk": ["start"], "from_net": [], "nested": ["outer"]}


async def test_a_list_of_users_says_how_to_get_the_rest(engine, project):
    project.write("#- a.py\ndef fetch(): pass\n" + "".join(f"def user{n}(): fetch()\n" for n in range(41)))
    ending = "`user2` (`a.py:4`) and 38 more. Ask who uses `fetch` for them all."
    assert ending in (await run(engine, task="fetch")).summary


async def test_no_model_calls_nothing_even_with_a_key(engine, api):
    report = await run(engine, no_model=True)
    assert (report.model, api.requests) == (None, [])


@pytest.mark.parametrize("agent", ["plan", "research", "general", "ask"])
async def test_an_agent_that_needs_a_model_fails_without_one(engine, agent):
    report = await run(engine, agent)
    assert (report.status, report.stop_reason) == ("failed", "no_model")
    assert (report.references, "total" in report.summary, "needs a model" in report.summary) == ((), False, True)


async def test_rejected_citations_are_counted(engine, api, project):
    api.script(submit(references=[project.marks[0].claim(), project.marks[0].claim(path="gone.py")]))
    report = await run(engine)
    assert (len(report.references), [claim.path for claim in report.rejected]) == (1, ["gone.py"])
    assert "1 citation could not be verified" in report.summary


@pytest.mark.parametrize(
    ("path", "change", "cached"),
    [
        ("other.txt", "unrelated", True),
        ("app.py", "# read", False),
        ("other.txt", "needle", False),
        ("auth.py", "#", False),
    ],
)
async def test_an_answer_is_cached_while_what_it_rests_on_stands(engine, api, project, path, change, cached):
    look = [call("file_read", path="app.py"), call("grep_search", pattern="needle")]
    api.script(lambda request: look if request.turn == 1 else submit("Answer."))
    await run(engine)
    engine.buffers[path] = project.read(path) + change
    again = await run(engine)
    assert (again.cached, again.summary, len(api.requests)) == (cached, "Answer.", 2 if cached else 4)
    assert (again.usage.cost_usd == 0) == cached


async def test_an_answer_rests_on_the_map_of_the_repository_too(engine, api, project):
    api.script(lambda _: submit("Answer."))
    await run(engine)
    project.write("#- billing/invoices.py\ndef invoice(): pass\n")
    assert not (await run(engine)).cached


async def test_fresh_replaces_the_cached_answer_and_failures_are_not_cached(engine, api):
    api.script(Failure(401), submit("Old."), submit("New."))
    summaries = [(await run(engine, fresh=fresh)).summary for fresh in (False, False, True, False)]
    assert summaries[1:] == ["Old.", "New.", "New."]


async def test_a_follow_up_is_told_the_earlier_report_even_after_a_restart(engine, api, project):
    api.script(submit("With SHA-256."), submit())
    first = await run(engine)
    async with Engine(project.root) as later:
        await run(later, task="Is that safe?", follow_up=first.task_id)
    assert "With SHA-256." in api.requests[1].brief
    assert "How are passwords hashed?" in api.requests[1].brief


@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        ({"agent": "explorer"}, "agent", "general, plan"),
        ({"agent": "verify"}, "agent", "within a review"),
        ({"task": " "}, "task", "needs a task"),
        ({"follow_up": "nope"}, "followUp", "no task nope"),
        ({"lines": (3, 1)}, "range", "range"),
    ],
)
async def test_a_bad_request_is_refused_before_it_becomes_a_task(engine, fields, field, words):
    with pytest.raises(UsageError, match=words) as refusal:
        await run(engine, **fields)
    assert (refusal.value.field, await engine.tasks.list()) == (field, [])


async def test_a_home_folder_is_not_indexed(home):
    (home / "private.py").write_text("def hashed(): ...")
    async with Engine(home) as engine:
        report = await run(engine)
    assert (report.status, report.references) == ("failed", ())
    assert "home folder" in report.summary


async def test_tools_in_a_request_can_only_narrow(engine, api):
    api.script(submit())
    await run(engine, tools=("Read", "create_file", "web_search"))
    assert api.requests[0].tools == ["file_read", "submit_report"]


async def test_the_key_command_gives_the_key_and_is_asked_again_once_that_is_refused(engine, api, user_settings, home):
    user_settings(apiKeyCommand=["git", "config", "--file", "keys", "my.key"])
    api.script(Failure(401), submit())
    for key in ("old", "new"):
        (home / "keys").write_text(f"[my]\nkey = {key}\n")
        await run(engine)
    assert [request.headers["authorization"] for request in api.requests] == ["Bearer old", "Bearer new"]


async def test_a_key_command_that_fails_is_named(engine, user_settings):
    user_settings(apiKeyCommand="exit 3")
    report = await run(engine)
    assert (report.status, report.stop_reason) == ("failed", "model_error")
    assert "apiKeyCommand" in report.summary


@pytest.mark.parametrize(("provider", "model"), [("bedrock", "anthropic.claude-haiku-5-5"), ("vertex", None)])
async def test_the_cloud_clients(engine, api, user_settings, monkeypatch, provider, model):
    monkeypatch.setenv("CLOUD_ML_REGION", "global")
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "project")
    user_settings(provider=provider, baseUrl=api.url, apiKeyCommand="echo token")
    api.script(submit())
    report = await run(engine)
    assert (report.status, api.requests[0].body.get("model")) == ("completed", model)
    assert report.usage.cost_usd > 0


async def test_programs_bring_their_own_agents(project, api):
    agents = [
        explore_subagent("scout", model="opus", max_steps=1, memory=True),
        general_subagent("fixer"),
        AgentSpec("both", tools=("file_read", "web_search")),
    ]
    api.script(call("memory_write", name="db", text="Postgres"), submit(), call("memory_read"), submit(), submit())
    async with Engine(project.root, agents) as engine:
        assert (await run(engine, "scout")).stop_reason == "max_iterations"
        assert (await engine.run(Request(agent="scout", task="x"))).model == "claude-opus-5-6"
        assert "Postgres" in result_of(api.requests[3])
        assert engine.all_notes() == {"scout": {"db": "Postgres"}}
        engine.clear_notes("scout")
        assert engine.all_notes() == {}
        await run(engine, "both")
        listed = {agent["name"]: agent for agent in (await engine.agents())["agents"]}
    assert api.requests[4].tools == ["file_read", "submit_report"]
    assert "edit_file" in listed["fixer"]["tools"]


async def test_half_a_surrogate_pair_is_stored_and_sent_as_a_stand_in(engine, api, project):
    engine.buffers["half.py"] = "x = '\ud800'\n"
    api.script(call("file_read", path="half.py"), text("\udc00"), text("a\udc00"))
    report = await run(engine, label="\ud800")
    assert "x = '\ufffd'" in api.requests[1].last
    assert "a\ufffd" in report.summary
    async with Engine(project.root) as other:
        assert (await other.tasks.check(report.task_id)).report == report


async def test_a_first_run_says_that_it_is_indexing(engine):
    heard = []
    await engine.run(Request(agent="explore", task="login"), lambda task: heard.append(str(task.progress)))
    assert "indexing 3 files" in heard
