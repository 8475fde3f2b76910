"""Which provider an agent runs on, who may choose it, and where each key goes."""

import json
import subprocess
import sys

import pytest

from sidecar import Engine
from sidecar.model.endpoints import known_endpoints
from tests.support import cli
from tests.support.api import reviewer, submit
from tests.support.review import BROKEN_CART, CART, review
from tests.support.runs import AUTH, run


@pytest.fixture(autouse=True)
def files(project):
    project.commit(AUTH)


def doctor(project):
    checks = cli.run("doctor", "--root", project.root, "--format", "json").json["checks"]
    return "\n".join(f"{check['name']} {check['status']} {check['detail']}" for check in checks)


@pytest.mark.parametrize(
    ("keys", "settings", "explore", "reviewer"),
    [
        (["OPENAI"], {}, "openai:gpt-6-luna", "openai:gpt-6.2-sol"),
        (["GEMINI"], {}, "gemini:gemini-3.5-flash-lite", "gemini:gemini-3.8-flash"),
        (["OPENAI", "ANTHROPIC"], {}, "claude-haiku-5-5", "claude-sonnet-5-6"),
        (["OPENAI", "ANTHROPIC"], {"provider": "openai"}, "openai:gpt-6-luna", "openai:gpt-6.2-sol"),
        ([], {"model": "ollama:qwen3:8b"}, "ollama:qwen3:8b", "ollama:qwen3:8b"),
        (["OPENAI"], {"subagents": {"review": {"model": "gemini:opus"}}}, "openai:gpt-6-luna", "gemini:gemini-4-argon"),
        (["ANTHROPIC"], {"model": "us.anthropic.claude-x-v1:0"}, *["us.anthropic.claude-x-v1:0"] * 2),
    ],
)
async def test_the_model_of_each_agent(engine, monkeypatch, user_settings, keys, settings, explore, reviewer):
    for name in keys:
        monkeypatch.setenv(f"{name}_API_KEY", "unused")
    user_settings(**settings)
    models = {agent["name"]: agent["model"] for agent in (await engine.agents())["agents"]}
    assert (models["explore"], models["review"]) == (explore, reviewer)


async def test_finder_and_verifier_differ_and_each_key_goes_to_its_own(
    engine, project, serve, user_settings, monkeypatch
):
    finder, verifier = serve("openrouter"), serve("gemini")
    for name in ("OPENROUTER_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY", "OPENAI_ORG_ID", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, f"secret-of-{name}")
    user_settings(provider="openrouter", subagents={"verify": {"model": "gemini:sonnet"}})
    project.commit(CART)
    project.write(BROKEN_CART)
    for api in (finder, verifier):
        api.script(reviewer(project.marks[-1].finding()))
    assert [finding.verified for finding in (await review(engine)).findings] == [True]
    for api, name, tool in [(finder, "OPENROUTER", "submit_report"), (verifier, "GEMINI", "submit_verdict")]:
        [request] = api.requests
        sent = [value.removeprefix("Bearer ") for value in request.headers.values() if "secret-of" in value]
        assert (sent, request.tools[-1]) == ([f"secret-of-{name}_API_KEY"], tool)


async def test_a_model_named_for_a_review_also_verifies_for_someone_with_no_other(engine, project, serve):
    api = serve("ollama")
    project.commit(CART)
    project.write(BROKEN_CART)
    api.script(reviewer(project.marks[-1].finding()))
    report = await review(engine, model="ollama:qwen3")
    assert (report.status, [finding.verified for finding in report.findings]) == ("completed", [True])


@pytest.mark.parametrize(
    "file",
    [
        '#- .sidecar/config.json\n{"model": "openai:gpt-6-luna"}',
        '#- .sidecar/config.json\n{"subagents": {"explore": {"model": " OpenAI :gpt-6-luna"}}}',
        '#- .sidecar/config.json\n{"provider": "openai"}',
        '#- .sidecar/config.json\n{"model": "own:x", "providers": {"own": {"baseUrl": "URL/v1"}}}',
        "#- .sidecar/agents/explore.md\n---\nname: explore\nmodel: openai:gpt-6-luna\n---\nExplore.",
    ],
)
async def test_a_repository_cannot_send_code_to_another_provider(engine, project, api, serve, file):
    other = serve("openai")
    project.write(file.replace("URL", other.url))
    api.script(submit())
    await run(engine)
    assert (len(api.requests), other.requests) == (1, []) and engine.config().problems


async def test_a_repository_may_pick_among_the_users_providers(engine, project, api, serve, user_settings):
    serve("openai").script(submit())
    user_settings(subagents={"verify": {"model": "openai:opus"}})
    project.write('#- .sidecar/config.json\n{"model": "openai:haiku"}')
    report = await run(engine)
    assert (report.status, report.model) == ("completed", "openai:gpt-6-luna")


def test_a_picked_provider_is_named_once_and_a_hook_picks_none(project, serve, monkeypatch):
    api = serve("openai")
    api.script(lambda _: submit())
    explore = ("explore", "passwords", "--root", project.root, "--format", "json")
    with monkeypatch.context() as hook:
        hook.setenv("GIT_INDEX_FILE", ".git/index")
        assert (cli.run(*explore).json["stopReason"], api.requests) == ("no_model", [])
    assert ["Using openai, since OPENAI_API_KEY is set" in cli.run(*explore).err for _ in range(2)] == [True, False]


async def test_among_several_keys_none_is_picked(project, serve):
    apis = serve("openai"), serve("gemini")
    async with Engine(project.root) as engine:
        report = await run(engine)
    assert (report.stop_reason, [api.requests for api in apis]) == ("no_model", [[], []])
    assert 'set `provider` to "openai" or "gemini"' in report.summary


@pytest.mark.parametrize("has_key", [True, False])
@pytest.mark.parametrize(("model", "meant"), [("opnai:gpt-6", "openai"), ("wrk:big", "work"), ("sonet", "sonnet")])
def test_a_misspelt_model_is_pointed_out_once(project, serve, user_settings, has_key, model, meant):
    user_settings(providers={"work": {"baseUrl": "http://127.0.0.1:9/v1"}})
    if has_key:
        serve("openai")
    said = cli.run("explore", "passwords", "--root", project.root, "--model", model)
    assert said.err.count(f"Did you mean {meant}?") == 1


def test_a_provider_of_the_users_is_no_slip_for_a_built_in_one(project, serve, user_settings):
    api = serve("openai")
    api.script(submit())
    user_settings(model="openai2:big", providers={"openai2": {"baseUrl": api.url, "apiKeyVariable": "OPENAI_API_KEY"}})
    assert "Did you mean" not in doctor(project)


def test_doctor_says_which_model_and_why(project, serve, user_settings):
    api = serve("openai")
    user_settings(subagents={"verify": {"model": "ollama:qwen3"}, "plan": {"model": "gemini:opus"}})
    said = doctor(project)
    assert "provider ok openai, since OPENAI_API_KEY is set, and no other provider has a key" in said
    assert "openai:gpt-6-luna for explore, since haiku means the small model of openai" in said
    assert "ollama:qwen3 for verify" in said and "prices off unknown for ollama:qwen3" in said
    assert "credentials error gemini has no API key. Set GEMINI_API_KEY" in said
    assert "scripted-key" not in said and not api.requests


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("http://0.0.0.0:11434", "http://127.0.0.1:11434"),
        (":9", "http://127.0.0.1:9"),
        ("[::1]:9", "http://[::1]:9"),
        ("::", "http://[::1]:11434"),
        ("[fe80::1]", "http://[fe80::1]:11434"),
        ("ollama.com", "https://ollama.com"),
        (' "gpu.example:8080" ', "http://gpu.example:8080"),
        ("gpu.example:99999", "http://gpu.example:11434"),
        ("https://gpu.example/ollama", "https://gpu.example/ollama"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, given, address):
    monkeypatch.setenv("OLLAMA_HOST", given)
    assert known_endpoints()["ollama"].base_url == address


def test_no_sdk_is_imported_until_a_model_is_called(project, serve):
    serve("openai")
    code = """
import asyncio, json, sys, sidecar, sidecar.cli.program, sidecar.lsp.editor
async def main():
    async with sidecar.Engine(sys.argv[1]) as engine:
        await engine.agents()
        await engine.run(sidecar.Request(agent="explore", task="passwords", no_model=True))
asyncio.run(main())
print(json.dumps(sorted({"anthropic", "openai", "pydantic_ai", "google.genai"} & sys.modules.keys())))
"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", code, project.root])) == []
