"""The Helix settings in a real Helix, with the real server and the scripted API."""

import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.support.api import Failure, hang, reviewer, submit
from tests.support.editors import PATIENCE, find_editor
from tests.support.proofs import REPRODUCTION, needs_sandbox, proving, slow_project
from tests.support.terminal import FIXED, QUOTE, RUFF_SAYS, SHOP, TILL, TITLE, Terminal, shop_answer, shop_finding

SETTINGS = Path(__file__).parents[2] / "editors" / "helix"

pytestmark = pytest.mark.timeout(8 * PATIENCE)


@pytest.fixture
def editor(project, home, api):
    """Helix with the settings as they are shipped. Its own list for Python starts `ruff server` too.

    It starts below the root, so the names that it gives its buffers are not relative to the root.
    """
    helix = find_editor("helix", "hx")
    project.commit(SHOP)
    shutil.copytree(SETTINGS, home / ".config" / "helix")
    terminal = Terminal(["COLORTERM=truecolor", helix, "cart.py"], project.root / "shop")
    try:
        wait_for_server(terminal, "def total")
        yield terminal
    finally:
        terminal.close()


def wait_for_server(editor, text):
    """Helix drops a command for a server that is not up, so this asks until completion knows one of ours."""
    editor.see(text)
    editor.type(":lsp-workspace-command sidecar.usag")
    editor.wait(lambda: "sidecar.usage" in editor.screen() or editor.press("BSpace", "g"))
    editor.press("C-c")
    editor.see_no("lsp-workspace-command")


def test_a_finding_is_drawn_moved_and_fixed_beside_ruff(editor, project, api):
    api.script(reviewer(shop_finding(project)))

    editor.type(" vr")
    editor.see_squiggle(QUOTE, r" 5 +label")
    editor.see_squiggle("os", "import os")
    editor.type(" d")
    editor.see(TITLE, RUFF_SAYS)
    editor.press("C-c")

    # The finding's own line is cut and put back, which leaves nothing for Helix to move by itself.
    editor.type("5ggxd")
    editor.see_no(QUOTE)
    editor.type("Pgg[ ")
    editor.see_squiggle(QUOTE, r" 6 +label")

    editor.type("6gg a")
    choose(editor, f"Fix: {TITLE}")
    editor.see(f'café", {FIXED}')
    editor.see_no_squiggle("label")
    editor.see_squiggle("os", "import os")
    assert QUOTE in project.read("shop/cart.py")


@needs_sandbox
def test_a_run_shows_progress_is_cancelled_and_gives_a_proof_that_becomes_a_test(editor, project, api):
    api.script(proving(slow_project(project), REPRODUCTION))
    editor.enter(":open ../cart.py")
    editor.see("result -= price")
    editor.type(" vx")
    editor.see("running the slow check")
    editor.type(" vk")
    editor.see("cancelled")

    (project.root / "slow").unlink()
    editor.type(" vx")
    editor.see_squiggle("result -= price")
    editor.type("4gg a")
    choose(editor, "Add as a test: Subtracts")
    editor.see("Added the test")
    editor.enter(":write-all")
    editor.wait(lambda: project.read("check_cart.py") == REPRODUCTION["content"])
    editor.type(" a")
    choose(editor, "Show proof: Subtracts")
    editor.see("# Proof", "AssertionError: -3")


def test_the_callers_of_the_name_under_the_cursor(editor, project):
    project.write(TILL)
    editor.enter(":open till.py")
    editor.see("def ring_up")
    editor.type("3ggf,ll vgc")
    editor.see("# Callers", "till.py:3")


def test_an_answer_jumps_a_cancel_stops_and_a_failure_is_shown(editor, project, api):
    api.script(*shop_answer(project))

    editor.type("4gg vh")
    editor.enter(r"where is the 20%% \"tax\" added?")
    # The status line may have the summary before the page is open to take the next keys.
    editor.see("Tax is added in one place.", "## References", "def total")
    assert all(words in api.requests[0].brief for words in ('where is the 20% "tax" added?', "def total"))

    editor.enter("/tâx.py:8")
    editor.type(" a")
    choose(editor, "Go to shop/my tâx.py:8")
    editor.see("RATE = 0.2")
    editor.wait(lambda: " 8:1" in editor.screen())

    api.script(hang())
    editor.type(" vf")
    editor.enter("and then?")
    request = api.wait_for_request(3)
    assert "Tax is added in one place." in request.everything
    editor.see("turn 1 of")
    editor.type(" vk")
    assert request.dropped.wait(PATIENCE)
    editor.see("cancelled")

    api.script(Failure(401))
    editor.type("x vl")
    editor.see("failed", "ANTHROPIC_API_KEY")
    assert "def with_tax" in api.requests[3].brief


def test_the_other_keys_reach_their_commands(editor, api):
    api.script(lambda _: submit("Scripted words."))

    for keys, words in [("c", 'review "changes" completed'), ("s", 'review "staged" completed'), ("b", '"branch"')]:
        editor.type(f" v{keys}")
        editor.see(words)
    for key, title in [("e", "Explore"), ("p", "Plan"), ("a", "Ask"), ("/", "Search")]:
        editor.type(f" v{key}")
        editor.enter("net")
        editor.see(f"# {title}: net")
        editor.enter(":quit")
    editor.type(" vt")
    editor.see("# Tasks")


def test_the_keys_work_in_the_project_of_the_buffer(editor, api, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    subprocess.run(["git", "init", "--quiet", other], check=True)
    (other / "barn.py").write_text("def feed_goats():\n    pass\n")
    api.script(reviewer())
    editor.enter(f":open {other / 'barn.py'}")
    wait_for_server(editor, "def feed_goats")

    editor.type(" vc")
    editor.see('review "changes" completed')
    assert "feed_goats" in api.requests[0].brief
    editor.type(" v/")
    editor.enter("goats")
    editor.see("# Search: goats", "barn.py:1")


def test_the_settings_keep_each_languages_own_servers():
    helix = find_editor("helix", "hx")
    for language in tomllib.loads((SETTINGS / "languages.toml").read_text())["language"]:
        health = subprocess.check_output([helix, "--health", language["name"]], stdin=subprocess.DEVNULL, text=True)
        servers = re.sub(r"\x1b\[[\d;]*m", "", health).partition("Configured debug adapter")[0]
        assert language["language-servers"] == [*re.findall(r"^ +\S ([\w-]+):", servers, re.MULTILINE), "sidecar"]


def choose(editor, action):
    """Picks a code action of Sidecar. Ruff's may stand above it, and so may the one that shows a proof."""
    editor.see(action)
    editor.press(*["Down"] * len(re.findall("Ruff[: ]|Show proof:", editor.screen().partition(action)[0])), "Enter")
