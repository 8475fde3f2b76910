"""The process from outside: its lifecycle, malformed messages, and how it ends."""

import asyncio
import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from sidecar.lsp.protocol.framing import MAX_MESSAGE_BYTES, read_frames
from tests.support.api import hang
from tests.support.lsp import COMMAND, PATIENCE, survivors


class Wire:
    """A client that can send anything."""

    def __init__(self, command=COMMAND):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.frames = read_frames(self.process.stdout)

    def send(self, message):
        body = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.process.stdin.write(b"content-length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def ask(self, message):
        """The id of the next response, and its error code or else its result."""
        self.send(message)
        response = next(each for each in map(json.loads, self.frames) if "method" not in each)
        assert "Traceback" not in json.dumps(response) and "traceback" not in response.get("error", {}).get("data", {})
        return response["id"], response["error"]["code"] if "error" in response else response["result"]

    def initialize(self, root, **params):
        params = {"processId": None, "rootUri": root, "capabilities": {}} | params
        return self.ask({"id": 0, "method": "initialize", "params": params})[1]


@pytest.fixture
def wire(home):
    wires = []
    yield lambda *command: wires.append(Wire(*command)) or wires[-1]
    for each in wires:
        each.process.kill()
        each.process.communicate()


def test_every_request_gets_one_response_whatever_its_shape(shop, wire):
    server = wire()
    assert server.ask({"id": 1, "method": "subagent/list"}) == (1, -32002)
    assert server.ask({"id": 2, "method": "initialize", "params": {}}) == (2, -32602)
    offered = {"general": {"positionEncodings": ["utf-8", "utf-16"]}}
    assert server.initialize(shop.uri(), capabilities=offered)["capabilities"]["positionEncoding"] == "utf-16"
    assert server.initialize(shop.uri()) == -32600

    no_tasks = {"tasks": []}
    for message, expected in [
        ({"id": 3, "method": "subagent/list"}, (3, no_tasks)),
        ({"id": "", "method": "subagent/list", "params": []}, ("", no_tasks)),
        ({"id": 4, "method": "subagent/list", "params": {"from": {"jsonrpc": "2.0"}}, "error": 1}, (4, no_tasks)),
        ({"id": 5, "method": "subagent/explore"}, (5, -32602)),
        ({"id": 6, "method": "subagent/explore", "params": 0}, (6, -32602)),
        ({"id": 7, "method": "textDocument/codeAction"}, (7, -32602)),
        ({"id": 8, "method": "textDocument/codeAction", "params": {"range": 1}}, (8, -32602)),
        ({"id": 9, "method": "textDocument/hover", "params": {}}, (9, -32601)),
        ({"id": 10, "method": "$/cancelRequest", "params": {"id": 1}}, (10, -32601)),
        ({"id": 11, "method": "exit"}, (11, -32601)),
        ({"id": 12, "method": ["x"]}, (12, -32600)),
        ({"id": 13, "method": "subagent/list", "jsonrpc": "1.0"}, (13, -32600)),
        ({"id": 14}, (14, -32600)),
        ({"id": [15], "method": "subagent/list"}, (None, -32600)),
        ({"id": 16, "method": "subagent/list", "params": {"x": "x" * MAX_MESSAGE_BYTES}}, (16, -32600)),
        (b"[]", (None, -32600)),
        (b"", (None, -32700)),
        (b'{"id": 17, ', (None, -32700)),
        (b"\xff\xfe", (None, -32700)),
        (b"[" * 100_000, (None, -32700)),
    ]:
        assert server.ask(message) == expected

    for unanswered in [
        {"method": "textDocument/didChange", "params": {"textDocument": 5}},
        {"method": "textDocument/didClose", "params": {"textDocument": {"uri": "file:///never/opened"}}},
        {"method": "$/cancelRequest"},
        {"method": "$/cancelRequest", "params": {"id": [1]}},
        {"method": "$/cancelRequest", "params": {"id": {}}},
        {"method": "window/workDoneProgress/cancel", "params": {"token": {}}},
        {"method": "subagent/list"},
        {"id": "never asked", "result": None},
        {"id": [1], "error": 5},
    ]:
        server.send(unanswered)
    assert server.ask({"id": 18, "method": "shutdown", "params": {}}) == (18, None)
    assert server.ask({"id": 19, "method": "subagent/list"}) == (19, -32600)
    server.send({"method": "exit"})
    assert server.process.wait(PATIENCE) == 0 and list(server.frames) == []


def test_values_from_a_newer_protocol_and_empty_lua_tables_are_passed_over(shop, wire):
    server, uri = wire(), shop.uri("shop/cart.py")
    capabilities = {
        "general": {"positionEncodings": ["utf-7", "utf-32"]},
        "window": [],
        "workspace": {"workspaceEdit": {"resourceOperations": ["create", "copy"], "failureHandling": "shrug"}},
        "textDocument": {"documentSymbol": {"symbolKind": {"valueSet": [1, 99]}}, "hover": {"contentFormat": ["html"]}},
    }
    started = server.initialize(None, rootPath=str(shop.root), capabilities=capabilities, trace="all", processId=-1)
    assert started["capabilities"]["positionEncoding"] == "utf-32"

    item = {"uri": uri, "languageId": "unheard-of", "version": 1, "text": "x\n"}
    server.send({"method": "textDocument/didOpen", "params": {"textDocument": item}})
    place = {end: {"line": 0, "character": 0} for end in ("start", "end")}
    foreign = {"range": place, "message": "Another server's.", "severity": 0, "tags": [7]}
    params = {"textDocument": {"uri": uri}, "range": place, "context": {"diagnostics": [foreign], "triggerKind": 9}}
    _, [action] = server.ask({"id": 1, "method": "textDocument/codeAction", "params": params})
    assert action["command"] == "sidecar.reviewFile"
    _, found = server.ask({"id": 2, "method": "subagent/search", "params": {"query": "pay"}})
    assert found["references"][0]["path"] == "shop/checkout.py"


def test_initialize_is_answered_before_the_engine_is_imported(shop, wire):
    blocked = "import sys; sys.modules.update(dict.fromkeys(['pydantic', 'sidecar.engine', 'anthropic', 'click']))"
    server = wire([sys.executable, "-c", f"{blocked}; from sidecar.cli import main; main()", "lsp", "--stdio"])
    assert server.initialize(shop.uri())["serverInfo"]["name"] == "sidecar"
    server.send({"method": "exit"})
    assert server.process.wait(PATIENCE) == 1


def test_a_print_or_a_child_process_cannot_touch_the_stream(shop, wire):
    program = """if True:
        import os, subprocess, sys
        from sidecar.lsp.server import serve
        from sidecar.lsp import server
        def noisy(client, real=server.capabilities_for):
            print("Content-Length: 1000\\r\\n\\r", flush=True)
            subprocess.run([sys.executable, "-c", "import sys; print(sys.stdin.read())"])
            return real(client)
        server.capabilities_for = noisy
        serve()
    """
    assert "capabilities" in wire([sys.executable, "-c", program]).initialize(shop.uri())


@pytest.mark.parametrize("ending", ["input closed", "editor killed", "editor named on the command line", "interrupt"])
def test_the_server_and_its_workers_end_and_the_model_call_is_dropped(shop, api, wire, ending):
    api.script(hang())
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editor:
        on_command_line = "command line" in ending
        server = wire([*COMMAND, *[f"--clientProcessId={editor.pid}"] * on_command_line])
        server.initialize(shop.uri(), processId=None if on_command_line else editor.pid)
        server.send({"id": 1, "method": "subagent/explore", "params": {"task": "Where is the total?"}})
        request = api.wait_for_request()
        family = psutil.Process(server.process.pid).children(recursive=True)

        if ending == "input closed":
            server.process.stdin.close()
            server.process.stdin = None
        elif ending == "interrupt":
            os.kill(server.process.pid, signal.SIGINT)
        else:
            editor.kill()

        assert server.process.wait(PATIENCE) == 1
        editor.kill()
    assert request.dropped.wait(PATIENCE)
    assert not survivors(family)


async def test_shutdown_answers_the_requests_that_are_still_open(shop, api, launch):
    api.script(hang())
    editor = await launch(shop.uri())
    ids = [editor.send("subagent/explore", task="x", workDoneToken="run")]
    await asyncio.to_thread(api.wait_for_request)
    ids.append(editor.send("subagent/wait"))

    await editor.stop()

    assert editor.process.returncode == 0 and editor.progress("run")[-1]["kind"] == "end"
    for id in ids:
        response = await editor.response(id)
        assert "cancelled" in json.dumps(response) or response["error"]["code"] == -32800


async def test_a_cancel_is_served_while_a_search_is_still_waiting(project, launch):
    body = "".join(f"def function_{n}(a):\n    return other_{n}(a)\n" for n in range(300))
    project.write("".join(f"#- m{n}.py\n# {n}\n{body}" for n in range(300)))
    editor = await launch(project.uri())
    await editor.until(lambda: editor.received("window/workDoneProgress/create"))

    id = editor.send("subagent/search", query="function")
    editor.notify("$/cancelRequest", id=id)

    assert (await editor.response(id))["error"]["code"] == -32800


def test_the_user_is_told_when_the_editor_does_not_show_a_file(shop, wire):
    server = wire()
    server.initialize(shop.uri())
    params = {"command": "sidecar.open", "arguments": ["shop/cart.py", 2]}
    server.send({"id": 1, "method": "workspace/executeCommand", "params": params})

    def heard(method):
        return next(each for each in map(json.loads, server.frames) if each.get("method") == method)

    server.send({"id": heard("window/showDocument")["id"], "result": {"success": False}})
    assert heard("window/showMessage")["params"]["message"].endswith("cart.py:2")
