"""Playwright's MCP server and Chromium, both real, as the manual sets them up. The model is scripted."""

import json
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from sidecar.workspace.jsonc import parse_jsonc
from tests.support import cli
from tests.support.api import call, submit
from tests.support.editors import find_editor, wait_until
from tests.support.runs import result_of
from tests.support.vscode import OFFLINE

MANUAL = Path(__file__).parents[2] / "docs" / "mcp.md"
PAGE = "<title>Releases</title><h1 id=x>Loading</h1><script>x.textContent = 'Version ' + 6 * 7 + ' is out'</script>"


@pytest.fixture
def url(tmp_path):
    (tmp_path / "releases.html").write_text(PAGE)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}/releases.html"
        site.shutdown()


@pytest.fixture(autouse=True)
def browser(tmp_path, user_settings):
    """The manual's settings, with programs that are installed already, and a browser that reaches no other host."""
    settings = parse_jsonc(re.search(r"## A browser.*?```jsonc\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1])
    launch = {"executablePath": str(find_editor("chromium", "chromium")), "args": OFFLINE}
    (tmp_path / "browser.json").write_text(json.dumps({"browser": {"launchOptions": launch}}))
    entry = settings["mcpServers"]["browser"]
    entry["command"] = str(find_editor("playwright-mcp", "playwright-mcp"))
    entry["args"] = [*(it for it in entry["args"] if it.startswith("--")), "--no-sandbox"]
    entry["args"] += ["--config", str(tmp_path / "browser.json")]
    user_settings(**settings)


def use(tool, **arguments):
    return call("tool_call", name=f"mcp__browser__browser_{tool}", arguments=arguments)


def running(processes):
    try:
        return [it for it in processes if it.is_running() and it.status() != psutil.STATUS_ZOMBIE]
    except psutil.NoSuchProcess:
        return running(processes)


@pytest.mark.parametrize("killed", [False, True])
def test_a_page_that_javascript_draws_is_reported_and_no_browser_is_left(project, api, url, killed):
    started = []

    def report(request):
        started.extend(psutil.Process(process.pid).children(recursive=True))
        if killed:
            process.kill()
        return submit(re.search(r'heading "(.*?)"', result_of(request, 1))[1], sources=[{"url": url}])

    api.script(call("tool_search", query="navigate to a URL"), [use("navigate", url=url), use("snapshot")], report)
    with cli.start("research", "Which version is out?", "--root", project.root, "--format", "json") as process:
        shown = process.communicate()[0]
    assert "mcp__browser__browser_navigate: " in result_of(api.requests[1])
    assert "_unsafe" not in result_of(api.requests[1]) and len(started) > 4
    wait_until(lambda: not running(started), lambda: running(started))
    assert not any(project.root.iterdir())
    if not killed:
        answer = json.loads(shown)
        assert (answer["summary"], [it["url"] for it in answer["sources"]]) == ("Version 42 is out", [url])
