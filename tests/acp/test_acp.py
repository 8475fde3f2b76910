"""`sidecar acp`, as the protocol's own TypeScript client sees it."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from sidecar.index.catalog import LANGUAGES
from tests.support.api import call, hang, submit
from tests.support.cli import COMMAND, SHOP, start
from tests.support.editors import unavailable

FILES = {"fs": {"readTextFile": True, "writeTextFile": True}}
TEMPLATE = Path(__file__).parents[2] / "editors/jetbrains/template.json"


class Client:
    """`events` holds what came before the latest response."""

    def __init__(self, process, root):
        self.process, self.root, self.events, self.session = process, root, [], None

    def send(self, **message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def next(self):
        self.events.append(json.loads(self.process.stdout.readline()))
        return self.events[-1]

    def response(self):
        while not {"result", "error"} & (event := self.next()).keys():
            pass
        return event.get("result", event.get("error"))

    def request(self, method, **params):
        self.events = []
        self.send(request=method, params=params)
        return self.response()

    def open(self):
        self.session = self.request("session/new", cwd=str(self.root), mcpServers=[])["sessionId"]
        return [command["name"] for command in self.next()["update"]["availableCommands"]]

    def prompt(self, text, *attached):
        return self.request(
            "session/prompt", sessionId=self.session, prompt=[{"type": "text", "text": text}, *attached]
        )

    def of_kind(self, kind):
        return [event[kind] for event in self.events if kind in event]

    def updates(self, kind):
        return [update for update in self.of_kind("update") if update["sessionUpdate"] == kind]

    def text(self, kind="agent_message_chunk"):
        return "".join(update["content"]["text"] for update in self.updates(kind))


@contextlib.contextmanager
def connected(project, capabilities=None):
    modules = Path(os.environ.get("SIDECAR_TEST_EDITORS", ""), "acp", "node_modules").absolute()
    if not modules.is_dir():
        unavailable("there is no $SIDECAR_TEST_EDITORS/acp/node_modules")
    command = ["node", Path(__file__).with_name("client.mjs"), modules, *COMMAND, "acp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        client = Client(process, project.root)
        answer = client.request("initialize", protocolVersion=1, clientCapabilities=capabilities or {})
        assert answer["agentCapabilities"]["loadSession"]
        yield client
    assert process.returncode == 0


@pytest.fixture(autouse=True)
def shop(project):
    project.commit(SHOP)


def embedded(uri, text):
    return {"type": "resource", "resource": {"uri": uri, "text": text}}


def test_with_no_key_it_answers_reviews_refuses_clearly_and_remembers(project):
    cart = project.root / "shop/cart.py"
    with connected(project) as client:
        assert {"explore", "review", "plan", "explain", "apply"} <= set(client.open())
        selection = embedded(f"{cart.as_uri()}#L1:3", cart.read_text())
        assert client.prompt("who calls this?", selection) == {"stopReason": "end_turn"}
        assert f"({(project.root / 'shop/checkout.py').as_uri()}#L4)" in client.text()

        for wrong, words in [
            (("/nope",), "There is no command /nope"),
            (("/plan",), "needs a task"),
            (("x" * 200_001,), "longer than"),
            (("look", {"type": "image", "data": "", "mimeType": "image/png"}), "text only"),
            (("look", embedded((project.root / ".env").as_uri(), "A=b")), "secret file"),
            (("look", {"type": "resource_link", "name": "x", "uri": (project.root.parent / "x").as_uri()}), "outside"),
        ]:
            assert words in client.prompt(*wrong)["message"]

        cart.write_text(cart.read_text().replace("total(prices)", "total(prices, tax)"))
        client.prompt("/review")
        assert "shop/checkout.py:4" in client.text()
        assert client.updates("tool_call_update")[-1]["locations"] == [
            {"path": str(project.root / "shop/checkout.py"), "line": 4}
        ]

    with connected(project) as later:
        [listed] = later.request("session/list", cwd=str(project.root))["sessions"]
        assert (listed["sessionId"], listed["title"]) == (client.session, "who calls this?")
        assert (
            "no conversation"
            in later.request("session/load", sessionId="x", cwd=str(project.root), mcpServers=[])["message"]
        )
        later.request("session/load", sessionId=client.session, cwd=str(project.root), mcpServers=[])
        assert later.text("user_message_chunk").startswith("who calls this?/review")
        assert "Found 1 call site" in later.text()


def test_a_model_streams_reads_attachments_and_is_cancelled(project, api):
    cart = project.root / "shop/cart.py"
    summary = "It skips one, at shop/cart.py:3 and not at ![x](http://127.0.0.1:1/a.png) or shop/none.py:9."
    api.script(call("file_read", path="shop/checkout.py", start_line=3), submit(summary), hang(), submit("Again."))
    with connected(project) as client:
        client.open()
        unsaved = embedded(cart.as_uri(), cart.read_text() + "def typed_just_now(): ...\n")
        pasted = embedded("untitled:1", 'DB_PASSWORD = "Zq8v!T3m#K9x"')
        client.prompt("what does typed_just_now do?", unsaved, pasted)
        brief = api.requests[0].brief
        assert "def typed_just_now" in brief and "DB_PASSWORD" in brief and "Zq8v" not in brief
        read = client.updates("tool_call")[-1]
        assert (read["kind"], read["locations"]) == (
            "read",
            [{"path": str(project.root / "shop/checkout.py"), "line": 3}],
        )
        assert (read["toolCallId"], "completed") in [
            (update["toolCallId"], update.get("status")) for update in client.updates("tool_call_update")
        ]
        assert "It skips one" in client.text("agent_thought_chunk")
        assert "![x](" not in client.text("agent_thought_chunk") + client.text()
        assert f"({cart.as_uri()}#L3)" in client.text() and "none.py#L9" not in client.text()

        asked = {"sessionId": client.session, "prompt": [{"type": "text", "text": "and why?"}]}
        client.send(request="session/prompt", params=asked)
        api.wait_for_request(3)
        assert "still being answered" in client.prompt("meanwhile")["message"]
        client.send(notify="session/cancel", params={"sessionId": client.session})
        assert client.response() == {"stopReason": "cancelled"}
        client.prompt("once more")
        assert "Again." in client.text() and "It skips one" in api.requests[-1].brief


@pytest.mark.parametrize("capabilities", [None, FILES])
def test_edits_wait_for_permission(project, api, capabilities):
    cart = project.root / "shop/cart.py"
    before = cart.read_text()
    after = before.replace("[1:]", "")
    api.script(call("edit_file", path="shop/cart.py", old_text="prices[1:]", new_text="prices"), submit("Mended."))
    with connected(project, capabilities) as client:
        client.open()
        client.prompt("/general mend the total")
        [asked] = client.of_kind("permission")
        assert asked["toolCall"]["content"] == [
            {"type": "diff", "path": str(cart), "oldText": before, "newText": after}
        ]
        assert (cart.read_text(), client.of_kind("written")) == (before, [])

        cart.write_text("# Changed.\n")
        client.send(permit="allow", buffers={str(cart): "# Changed.\n"})
        client.prompt("/apply")
        assert "could not be applied" in client.text() and not client.of_kind("written")

        cart.write_text(before)
        client.send(buffers={str(cart): before.replace("\n", "\r\n")})
        client.prompt("/apply")
        written = [file["content"] for file in client.of_kind("written")]
        assert (cart.read_text(), written) == ((before, [after.replace("\n", "\r\n")]) if capabilities else (after, []))


def test_the_template_for_jetbrains_has_every_language():
    [mapping] = json.loads(TEMPLATE.read_text())["fileTypeMappings"]
    endings = {file for language in LANGUAGES.values() for file in language.files.split() if file.startswith(".")}
    assert {f"*{ending}" for ending in endings} <= set(mapping["fileType"]["patterns"])


@pytest.mark.parametrize("stream", ["stdin", "stdout"])
def test_a_file_in_place_of_a_pipe_is_refused_in_words(tmp_path, stream):
    with (tmp_path / "file").open("w+") as file, start("acp", **{stream: file}) as server:
        assert "cannot be files" in server.stderr.read()
    assert server.returncode == 2
