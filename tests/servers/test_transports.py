"""Servers made with the MCP SDK: over HTTP in both its forms, and Sidecar's own on standard streams."""

import asyncio
import socket
import sys
from contextlib import asynccontextmanager, closing
from types import SimpleNamespace

import pytest
import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.responses import HTMLResponse

from tests.support.api import call, submit
from tests.support.proxy import Proxy
from tests.support.runs import AUTH, result_of, run, spawn, until

TOKEN = {"Authorization": "Bearer ${WIKI_TOKEN}"}
PAGE = call("mcp__wiki__page", title="Salt")


@asynccontextmanager
async def wiki(port=0, sse=False):
    seen = SimpleNamespace(waiting=False, cancelled=False)
    server = MCPServer("wiki", log_level=None)

    @server.tool()
    async def page(title: str) -> str:
        try:
            seen.waiting = True
            await asyncio.sleep(0 if title else 300)
        except asyncio.CancelledError:
            seen.cancelled = True
            raise
        return f"All about {title}."

    inner = server.sse_app(sse_path="/mcp") if sse else server.streamable_http_app()

    async def app(scope, receive, send):
        if scope.get("path") == "/home":
            return await HTMLResponse("<h1>Sign in</h1>")(scope, receive, send)
        if scope["type"] == "http" and (b"authorization", b"Bearer open-sesame") not in scope["headers"]:
            return await HTMLResponse("Who are you?", 401)(scope, receive, send)
        return await inner(scope, receive, send)

    with socket.create_server(("127.0.0.1", port)) as listener:
        seen.port = listener.getsockname()[1]
        seen.url = f"http://127.0.0.1:{seen.port}/mcp"
        web = uvicorn.Server(uvicorn.Config(app, log_config=None, log_level="critical", timeout_graceful_shutdown=0.1))
        serving = asyncio.create_task(web.serve([listener]))
        await until(lambda: web.started)
        try:
            yield seen
        finally:
            web.should_exit = True
            await serving


@pytest.fixture
def grant(project, user_settings, monkeypatch):
    project.write(AUTH)
    monkeypatch.setenv("WIKI_TOKEN", "open-sesame\n")
    # The SSE library would otherwise end every later stream of this process, once one server has shut down.
    monkeypatch.setattr("sse_starlette.sse.AppStatus.enable_automatic_graceful_drain", False)

    def write(**entry):
        servers = {"wiki": entry | {"trustedWithCode": True}}
        user_settings(mcpServers=servers, subagents={"explore": {"extraTools": "mcp__wiki"}})

    return write


@pytest.mark.parametrize("kind", ["http", "sse"])
async def test_a_server_at_an_address_serves_again_after_its_restart(engine, api, grant, kind):
    port = 0
    for _ in range(2):
        async with wiki(port, sse=kind == "sse") as server:
            grant(url=server.url, headers=TOKEN, type=kind)
            api.script(PAGE, submit("Done."))
            assert (await run(engine)).summary == "Done."
            assert result_of(api.requests[-1]) == "All about Salt."
            port = server.port


@pytest.mark.parametrize(
    ("path", "entry", "words"),
    [
        ("mcp", {}, "answered with HTTP status 401. Check its headers."),
        ("mcp", {"type": "sse"}, "answered with HTTP status 401. Check its headers."),
        ("other", {"headers": TOKEN}, "answered with HTTP status 404. Check its url."),
        ("home", {}, "failed: Unexpected content type: text/html"),
    ],
)
async def test_a_wrong_token_or_address_is_told_apart(engine, api, grant, path, entry, words):
    async with wiki() as server:
        grant(url=server.url.replace("/mcp", f"/{path}"), **entry)
        api.script(submit())
        assert f"The MCP server wiki {words}" in (await run(engine)).summary


async def test_a_server_that_has_gone(engine, api, grant):
    async with wiki() as server:
        grant(url=server.url, headers=TOKEN)
        api.script(PAGE, submit(), submit())
        await run(engine)
    assert "The MCP server wiki cannot be reached" in (await run(engine)).summary


async def test_cancelling_a_task_stops_the_tool(engine, api, grant):
    async with wiki() as server:
        grant(url=server.url, headers=TOKEN)
        api.script(call("mcp__wiki__page", title=""))
        task = await spawn(engine)
        await until(lambda: server.waiting)
        await engine.tasks.cancel(task.task_id)
        await until(lambda: server.cancelled)


async def test_sidecar_can_be_its_own_server(engine, api, grant):
    grant(command=sys.executable, args=["-m", "sidecar", "mcp", "--root", "${workspaceFolder}"])
    outline = call("tool_call", name="mcp__wiki__file_outline", arguments={"path": "auth.py"})
    api.script(call("tool_search", query="outline of a file"), outline, submit("Done."))
    assert (await run(engine)).summary == "Done."
    assert result_of(api.requests[1]).split("\n\n")[1].startswith("mcp__wiki__file_outline")
    assert "hash_password" in result_of(api.requests[2])


@pytest.mark.parametrize("kind", ["http", "sse"])
async def test_a_server_on_this_machine_is_reached_without_the_proxy(engine, api, grant, monkeypatch, kind):
    with closing(Proxy()) as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://{proxy.address}")
        async with wiki(sse=kind == "sse") as seen:
            grant(type=kind, url=seen.url, headers=TOKEN)
            api.script(PAGE, submit())
            await run(engine)
    assert (result_of(api.requests[1]), proxy.asked) == ("All about Salt.", [])
