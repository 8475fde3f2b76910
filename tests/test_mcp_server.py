"""The MCP face, through the SDK's own client: in this process, and once over the real command's streams."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from sidecar.mcp_server.server import make_server
from sidecar.request import MAX_TASK_CHARS
from tests.support.api import Failure, Turn, call, hang, reviewer, submit
from tests.support.cli import COMMAND, SHOP, run, start


@pytest.fixture
def server(project, engine):
    project.commit(SHOP)
    return make_server(engine)


def text_of(result):
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_command_explores_with_progress(project, api, mode):
    project.commit(SHOP)
    gate, steps, messages = threading.Event(), [], []
    answer = submit("At shop/cart.py:3.", references=[project.marks[0].claim(note="the sum")])
    api.script(call("file_read", path="shop/cart.py"), Turn([answer], gate=gate))

    async def progress(step, total, message):
        steps.append(step)
        messages.append(message)
        if "turn 2" in message:
            gate.set()

    command = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp"], cwd=project.root, env=dict(os.environ)
    )
    async with Client(command, mode=mode) as client:
        result = await client.call_tool("explore", {"task": "where is the sum?"}, progress_callback=progress)
    assert not result.is_error
    assert "`shop/cart.py:3` the sum" in text_of(result)
    assert result.structured_content["references"][0]["startLine"] == 3
    assert any("reading" in message for message in messages)
    assert steps == sorted(set(steps))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("interrupted", "status"), [(False, 0), (True, 130)], ids=["input closed", "ctrl-c"])
def test_the_command_ends_with_its_client_and_drops_the_model_call(project, api, interrupted, status):
    project.commit(SHOP)
    api.script(hang())
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "explore", "arguments": {"task": "x"}}},
    ]
    with start("mcp", "--root", project.root, stdin=subprocess.PIPE) as process:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=process.stdin, flush=True)
        request = api.wait_for_request()
        if interrupted:
            process.send_signal(signal.SIGINT)
        else:
            process.stdin.close()
        assert (process.wait(60), process.stderr.read()) == (status, "")
    assert request.dropped.wait(60)
    assert run("tasks", "--root", project.root, "--format", "json").json["tasks"][0]["state"] == "cancelled"


async def test_the_index_answers_with_no_model(server):
    async with Client(server) as client:
        for tool, arguments, expected in [
            ("code_search", {"query": "add up prices"}, "shop/cart.py"),
            ("find_symbol", {"name": "pay"}, "shop/checkout.py"),
            ("find_references", {"name": "total"}, "return total(prices)"),
            ("file_outline", {"path": "shop/cart.py"}, "total(prices)"),
            ("list_agents", {}, "- general: "),
        ]:
            assert expected in text_of(await client.call_tool(tool, arguments))


async def test_a_review_gives_findings(server, project, api):
    api.script(reviewer(project.marks[0].finding()))
    async with Client(server) as client:
        result = await client.call_tool("review", {"paths": ["shop/cart.py"]})
    assert "Wrong result" in text_of(result)
    assert result.structured_content["findings"][0]["verified"]


async def test_edits_come_back_as_a_diff_and_are_not_applied(server, project, api):
    api.script(call("create_file", path="new.txt", content="hello\n"), submit())
    async with Client(server) as client:
        assert "+hello" in text_of(await client.call_tool("run_agent", {"agent": "general", "task": "add a file"}))
    assert project.git("status", "--short") == ""


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("run_agent", {"agent": "nobody", "task": "x"}, "explore"),
        ("explore", {"task": "x" * (MAX_TASK_CHARS + 1)}, "at most 200000"),
        ("review", {"scope": "commit", "ref": "nowhere"}, "nowhere"),
        ("file_outline", {"path": "../elsewhere"}, "outside the workspace"),
        ("wait_for_tasks", {"task_ids": ["nothing"]}, "nothing"),
        ("plan", {"task": "x"}, "Failed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_failure_is_an_error_that_says_why(server, api, tool, arguments, message):
    api.script(Failure(401))
    async with Client(server) as client:
        result = await client.call_tool(tool, arguments)
    assert result.is_error
    assert message in text_of(result)


async def test_background_tasks_are_waited_for_and_cancelled(server, api):
    api.script(lambda request: hang() if "forever" in request.brief else submit("Soon."))
    async with Client(server) as client:
        started = [
            await client.call_tool("explore", {"task": task, "background": True}) for task in ("soon", "forever")
        ]
        soon, forever = (result.structured_content["taskId"] for result in started)
        assert "Soon." in text_of(await client.call_tool("wait_for_tasks", {"task_ids": [soon]}))
        assert "Still running" in text_of(
            await client.call_tool("wait_for_tasks", {"task_ids": [forever], "timeout": 0})
        )
        assert "cancelled" in text_of(await client.call_tool("cancel_task", {"task_id": forever}))


async def test_a_silent_model_still_gives_progress_and_a_cancelled_call_drops_it(server, api, monkeypatch):
    monkeypatch.setattr("sidecar.mcp_server.progress.HEARTBEAT_SECONDS", 0.01)
    api.script(hang())
    beats = asyncio.Queue()

    async def progress(step, total, message):
        beats.put_nowait(message)

    async with Client(server) as client:
        calling = asyncio.create_task(client.call_tool("explore", {"task": "x"}, progress_callback=progress))
        request = await asyncio.to_thread(api.wait_for_request)
        while await beats.get() != await beats.get():
            pass
        calling.cancel()
        assert await asyncio.to_thread(request.dropped.wait, 60)


async def test_the_page_lists_each_tool_with_its_arguments(server):
    page = (Path(__file__).parents[1] / "docs/mcp.md").read_text(encoding="utf-8")
    rows = [re.findall(r"^\| (`.*?) \| (.*?) \|", line) for line in page.splitlines()]
    documented = {
        name: set(re.findall(r"`(\w+)\??`", arguments))
        for [(names, arguments)] in filter(None, rows)
        for name in re.findall(r"`(\w+)`", names)
    }
    async with Client(server) as client:
        tools = (await client.list_tools()).tools
    assert documented == {tool.name: set(tool.input_schema["properties"]) for tool in tools}


@pytest.mark.parametrize("text_only", [False, True])
async def test_the_markdown_reaches_a_model_whose_client_prefers_structured_content(project, engine, text_only):
    project.commit(SHOP)
    async with Client(make_server(engine, text_only)) as client:
        result = await client.call_tool("explore", {"task": "total"})
        data = result.meta["sidecar/json"] if text_only else result.structured_content
        waited = await client.call_tool("wait_for_tasks", {"task_ids": [data["taskId"][:4]]})
    assert data["references"][0]["path"] == "shop/cart.py"
    assert data["taskId"] in text_of(waited)
    for each in (result, waited):
        assert each.structured_content is None if text_only else each.structured_content["markdown"] == text_of(each)
