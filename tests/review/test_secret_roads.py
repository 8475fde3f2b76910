"""One test for each road by which text reaches a model, the store or a forge, where no other test would see a leak."""

import sys

import pytest
from mcp import Client

from sidecar.forge import comment_text
from sidecar.mcp_server.server import make_server
from sidecar.runner.redaction import Redactor
from sidecar.workspace.secrets import MARK
from tests.review.test_secrets import TOKEN, stored
from tests.support.api import reviewer
from tests.support.proofs import REPRODUCTION, needs_sandbox, proving
from tests.support.review import BROKEN_CART, CART, review
from tests.support.toolchains import install


def assert_masked(text):
    """The mark shows that the text did come by this road."""
    assert MARK in text and TOKEN[4:].lower() not in text.lower()


@pytest.fixture
def bug(project):
    project.commit(CART)
    return project.write(BROKEN_CART).marks[0]


@pytest.mark.parametrize("action", ["log", "show", "blame"])
async def test_a_commit_message(engine, project, action):
    project.commit("#- a.py\nx = 1\n", f"Use {TOKEN}")
    assert_masked(await engine.call_tool("git_history", {"action": action, "path": "a.py"}))


@pytest.mark.parametrize("field", ["summary", "title", "note"])
async def test_the_words_of_a_guest_reviewer(engine, bug, home, field):
    words = {"summary": "Read it.", "title": "Subtracts", "note": "Here."} | {field: f"It has {TOKEN} in it"}
    claim = bug.finding(title=words["title"], related=[bug.claim(note=words["note"])])
    async with Client(make_server(engine)) as client:
        handout = (await client.call_tool("start_review", {})).structured_content
        answer = {"id": handout["id"], "findings": [claim], "summary": words["summary"]}
        report = (await client.call_tool("submit_findings", answer)).structured_content
    assert_masked(str(report) + stored(home))


@needs_sandbox
async def test_a_reproduction(engine, api, bug):
    content = f"# {TOKEN}\n{REPRODUCTION['content']}"
    api.script(proving(bug.finding(), REPRODUCTION | {"content": content}))
    assert_masked(str(await review(engine, run=True)))


@needs_sandbox
async def test_the_name_of_a_failing_test(engine, project, monkeypatch):
    project.commit(f"#- keys.py\nKEYS = ['{TOKEN}']\n#- pytest.ini\n[pytest]\naddopts = --disable-plugin-autoload\n")
    install("python", project, monkeypatch)
    project.write("""
        #- test_keys.py
        import pytest
        from keys import KEYS

        def test_nothing(): ...

        @pytest.mark.parametrize("key", KEYS)
        def test_key(key):
            assert False
    """)
    [finding] = [found for found in (await review(engine, run=True, no_model=True)).findings if found.origin == "test"]
    assert_masked(finding.title)


def test_a_token_that_a_command_prints_and_no_file_holds():
    assert_masked(Redactor([])(f"Logged in with {TOKEN}"))


async def test_the_last_words_of_an_mcp_server(engine, user_settings, tmp_path):
    (tmp_path / "server.py").write_text(f"raise SystemExit('Refused: {TOKEN}')")
    user_settings(mcpServers={"broken": {"command": sys.executable, "args": [str(tmp_path / "server.py")]}})
    [server] = await engine.servers()
    assert_masked(server["error"])


async def test_a_title_in_a_comment_on_a_pull_request(engine, api, bug):
    api.script(reviewer(bug.finding(title=f"It has {TOKEN} in it")))
    [finding] = (await review(engine)).findings
    assert_masked(comment_text.comment(finding, lambda path, line: path, None))
