"""Every provider, through the engine and its real SDK, against a strict server that also fails in each known way."""

import asyncio
import logging
import threading

import pytest

from sidecar import AgentSpec, Engine, Request
from sidecar.folders import state_folder
from sidecar.model.other_providers import clients
from sidecar.tools import names
from sidecar.tools.catalog import TOOLS
from tests.support.api import Failure, Turn, call, hang, reviewer, submit, text
from tests.support.providers import KEY, pages
from tests.support.review import BROKEN_CART, CART, review
from tests.support.runs import AUTH, result_of, run, until

READ = call("file_read", path="app.py")
CLEAN = submit("No problems.", findings=[])
WIRES = ["anthropic", "openai", "responses", "gemini", "azure", "azure-dated", "openrouter", "ollama", "own"]


@pytest.fixture(params=WIRES)
def wire(request, serve, project, monkeypatch, user_settings):
    """ "responses" is OpenAI with no OPENAI_BASE_URL, and "own" an endpoint in the user's settings."""
    name, settings = request.param, {}
    project.write(AUTH)
    if name == "anthropic":
        api = request.getfixturevalue("api")
    else:
        api = serve("openai" if name in ("responses", "own") else name)
    if name == "responses":
        monkeypatch.setattr(clients, "OPENAI_URL", f"{api.url}/v1")
        monkeypatch.delenv("OPENAI_BASE_URL")
    elif name == "ollama":
        settings = {"model": "ollama:qwen3:8b"}
    elif name == "own":
        own = {"baseUrl": f"{api.url}/v1", "apiKeyVariable": "OPENAI_API_KEY", "model": "coder"}
        settings = {"provider": "work", "providers": {"work": own}}
    user_settings(**settings)
    api.name, api.limit = name, lambda **limits: user_settings(**settings, limits=limits)
    return api


def only(*wires):
    return pytest.mark.parametrize("wire", wires, indirect=True)


async def test_a_run_of_several_turns_ends_in_a_grounded_answer_with_its_cost(engine, wire, project):
    counts = {"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": 2000}
    claims = [project.marks[0].claim(), project.marks[0].claim() | {"quote": "md5(password)"}]
    turns = [[text("Looking."), READ, call("file_read", path="gone.py")], [], [call("grep_search", pattern="sha")]]
    wire.script(*(Turn(blocks, usage=counts) for blocks in [*turns, [submit("SHA-256.", references=claims)]]))
    report = await run(engine)
    assert report.status == "completed", report.summary
    assert ([it.path for it in report.references], len(report.rejected)) == (["auth.py"], 1)
    assert "def handle" in result_of(wire.requests[1]) and "gone.py" in result_of(wire.requests[1], 1)
    assert len({request.system for request in wire.requests}) == 1 and "repository" in wire.requests[0].system
    usage = report.usage
    assert (usage.turns, usage.input_tokens, usage.cache_read_tokens, usage.output_tokens) == (4, 4000, 8000, 400)
    assert usage.cost_usd is None if wire.name in ("ollama", "own") else usage.cost_usd > 0


async def test_a_review_finds_and_verifies(engine, wire, project):
    project.commit(CART)
    project.write(BROKEN_CART)
    wire.script(reviewer(project.marks[-1].finding()))
    report = await review(engine)
    assert (report.status, [finding.verified for finding in report.findings]) == ("completed", [True])


@pytest.mark.parametrize("output", ["findings", "steps"])
async def test_the_schema_of_every_tool_is_taken(wire, project, output, monkeypatch, user_settings):
    everything = AgentSpec("all", tools=tuple(name for name in TOOLS if name not in names.WEB), output=output)
    wire.script(submit())
    async with Engine(project.root, [everything]) as engine:
        report = await run(engine, "all", model="ollama:qwen3" if wire.name == "ollama" else None)
    assert (report.status, report.statement) == ("completed", "Done.")
    assert {"file_read", "edit_file", "spawn"} < set(wire.requests[0].tools)


FAULTS = {
    **{str(status): Failure(status) for status in (400, 401, 403, 404, 429, 500, 529)},
    **{kind: Turn([CLEAN], fault=kind) for kind in ("overload", "drop", "cut", "bad_json")},
    "cut-off report": Turn([CLEAN], "max_tokens"),
    "refusal": Turn([text("No.")], "refusal"),
    "prose": text("No problems found in cart.py:4."),
    "no reply": Turn([]),
    "malformed report": call("submit_report", findings="none"),
    "unknown tool": call("no_such_tool"),
}


async def test_no_failure_looks_like_a_clean_review(engine, wire, project):
    project.commit(CART)
    project.write(BROKEN_CART)
    for name, fault in FAULTS.items():
        wire.script(lambda _, fault=fault: fault)
        report = await review(engine, thoroughness="quick")
        assert report.status in ("failed", "partial"), name
        assert report.stop_reason != "internal_error" and "no findings" not in report.summary, name
        assert (report.stop_reason == "refusal") == (name == "refusal"), name


async def test_a_passing_fault_is_ridden_out(engine, wire):
    for name in ("429", "500", "529", "overload", "drop", "cut", "bad_json", "cut-off report"):
        wire.script(FAULTS[name], FAULTS[name], submit("Whole."))
        report = await run(engine, fresh=True)
        assert (report.status, report.summary) == ("completed", "Whole."), name


async def test_an_error_keeps_the_providers_words_and_never_the_key(engine, wire, caplog):
    caplog.set_level(logging.DEBUG, "sidecar")
    for status, calls in [(401, 1), (403, 1), (404, 1), (400, 1), (500, 4)]:
        wire.requests.clear()
        wire.script(lambda _, status=status: Failure(status, f"Not in your region, {KEY}."))
        report = await run(engine)
        assert "Not in your region" in report.summary and str(status) in report.summary
        assert (len(wire.requests), "refused the API key" in report.summary) == (calls, status == 401)
    await engine.close()
    stored = b"".join(file.read_bytes() for file in state_folder().iterdir() if file.is_file())
    assert b"Not in your region" in stored
    assert wire.name == "ollama" or (KEY.encode() not in stored and KEY not in caplog.text)


async def test_a_wait_is_as_long_as_asked_is_shown_and_can_be_cancelled(engine, wire):
    wire.script(Failure(429, retry_after=45))
    seen = []
    running = asyncio.create_task(engine.run(Request(agent="explore", task="x"), seen.append))
    await until(lambda: running.done() or (seen and "busy" in seen[-1].progress.message))
    assert seen[-1].progress.message == "the model is busy, trying again in 45 s"
    running.cancel()
    await asyncio.wait([running])
    assert (seen[-1].state, len(wire.requests)) == ("cancelled", 1)


async def test_a_silent_stream_times_out(engine, wire):
    wire.limit(idleSeconds=0.1)
    wire.script(lambda _: hang())
    report = await run(engine)
    assert (report.status, report.stop_reason) == ("failed", "timeout")


async def test_the_answer_is_heard_while_it_is_written_and_cancelling_drops_the_call(engine, wire):
    wire.script(Turn([submit("Passwords are hashed with SHA-256, and have no salt.")], halfway=threading.Event()))
    seen = []
    running = asyncio.create_task(engine.run(Request(agent="explore", task="x"), seen.append))
    await until(lambda: seen and seen[-1].progress.draft)
    assert seen[-1].progress.draft.startswith("Passwords are hashed")
    running.cancel()
    await until(wire.requests[0].dropped.is_set)
    await asyncio.wait([running])
    assert (seen[-1].state, seen[-1].progress.draft) == ("cancelled", "")
    assert seen[-1].usage.input_tokens


async def test_the_caps_hold(engine, wire):
    wire.limit(maxCostUsd=0.2, maxTokens=150_000)
    wire.script(lambda it: Turn([call("grep_search", pattern=f"w{it.turn}")], usage={"input_tokens": 40_000}))
    report = await run(engine, "general", thoroughness="very_thorough")
    assert report.stop_reason == "max_cost"
    assert report.usage.tokens <= 150_000 if report.usage.cost_usd is None else report.usage.cost_usd <= 0.2


@only("responses", "openai")
async def test_spent_credit_is_not_waited_for(engine, wire):
    wire.script(Failure(429, "You exceeded your current quota."))
    report = await run(engine)
    assert (report.status, len(wire.requests), "credit is spent" in report.summary) == ("failed", 1, True)


@only("openai", "azure-dated")
async def test_a_model_that_takes_tools_only_in_responses_is_called_there(engine, wire):
    said = "Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses."
    wire.script(Failure(400, said), READ, submit())
    assert (await run(engine)).status == "completed"
    assert ["input" in request.body for request in wire.requests] == [False, True, True]


@only("responses", "azure")
async def test_openai_is_asked_to_keep_nothing(engine, wire):
    wire.script(submit())
    await run(engine)
    assert wire.requests[0].body["store"] is False


@only("azure")
async def test_a_deployment_may_have_any_name(engine, wire):
    wire.script(READ, submit())
    report = await run(engine, model="azure:team-chat")
    assert (report.status, wire.requests[1].body["model"]) == ("completed", "team-chat"), report.summary


@only("openai", "gemini", "ollama")
async def test_whole_calls_run_whatever_the_stop_is_called(engine, wire):
    wire.script(Turn([READ], "end_turn"), Turn([submit()], "end_turn"))
    report = await run(engine)
    assert (report.status, report.usage.tool_calls) == ("completed", 1)


@only("responses", "gemini")
async def test_research_cites_only_what_the_providers_search_found(engine, wire):
    sources = [{"url": "https://example.com/found"}, {"url": "https://example.com/invented"}]
    wire.script([pages("https://example.com/found"), text("Found."), submit(sources=sources)])
    report = await run(engine, "research")
    assert [source.url for source in report.sources] == ["https://example.com/found"]
    assert "web_search" in wire.requests[0].tools


@only("ollama", "azure")
async def test_research_says_when_a_provider_has_no_search(engine, wire):
    report = await run(engine, "research")
    assert (report.status, wire.requests, "no web search" in report.summary) == ("failed", [], True)


@only("openai", "azure-dated", "openrouter", "ollama", "own")
@pytest.mark.parametrize("quirk", ["no_finish_reason", "one_index", "no_index"])
async def test_streams_that_differ_from_openais_are_read(engine, wire, quirk):
    counts = {"input_tokens": 1000, "output_tokens": 100}
    calls = [READ, call("file_read", path="auth.py")]
    wire.script(Turn(calls, usage=counts, quirk=quirk), Turn([submit()], usage=counts, quirk=quirk))
    report = await run(engine)
    assert (report.status, report.usage.tool_calls, report.usage.tokens) == ("completed", 2, 2200), report.summary
    assert "def handle" in result_of(wire.requests[1]) and "def login" in result_of(wire.requests[1], 1)


@only("anthropic", "openai")
@pytest.mark.parametrize(("status", "advice"), [(500, "name another model"), (429, "lower limits.concurrency")])
async def test_a_fault_that_outlasts_the_retries_says_what_to_do(engine, wire, status, advice):
    wire.script(lambda _: Failure(status))
    summary = (await run(engine)).summary
    assert "Try again in a few minutes" in summary and advice in summary


@only("azure")
@pytest.mark.parametrize(
    ("given", "called"),
    [
        ("/openai/deployments/team/chat/completions?api-version=2024-10-21", None),
        ("/openai/responses?api-version=2025-04-01-preview", "/openai/v1/responses"),
        ("/openai/v1/chat/completions", "/openai/v1/responses"),
        ("/models/chat/completions?api-version=2024-05-01-preview", "/openai/v1/responses"),
        ("/openai/", "/openai/v1/responses"),
    ],
)
async def test_azures_endpoint_may_be_the_whole_address_of_a_request(engine, wire, monkeypatch, given, called):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", wire.url + given)
    wire.script(submit())
    assert (await run(engine)).status == "completed"
    assert wire.requests[0].path == (called or given)
