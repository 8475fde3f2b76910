"""The commands that call no model: index, search, the graph, agents, notes and doctor."""

import subprocess
import sys

import pytest

from sidecar.cli.views import figures
from tests.support.api import call, submit
from tests.support.cli import run

SCRIBE = "#- .sidecar/agents/scribe.md\n---\nname: scribe\ndescription: Keeps notes\nmemory: true\n---\nTake notes.\n"


def test_index_parses_only_what_changed(shop):
    assert run("index").out.startswith("Indexed 2 files, 2 definitions · 2 parsed")
    assert run("index", "--format", "json").json["parsed"] == 0


def test_search_gives_the_best_first(shop):
    assert run("search", "add", "up", "prices").out.startswith("shop/cart.py:1")
    [best] = run("search", "pay", "--limit", "1", "--format", "json").json["references"]
    assert best["path"] == "shop/checkout.py"
    assert "(shop/checkout.py#L3)" in run("search", "pay", "--format", "markdown").out
    nothing = run("search", "zzzyx")
    assert (nothing.status, nothing.out, nothing.err) == (0, "", "Nothing matches.\n")


def test_a_root_elsewhere_gives_paths_that_open_from_here(shop, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert run("search", "pay", "--root", shop.root).out.startswith(f"{shop.root.as_posix()}/shop/checkout.py:3")


def test_a_repository_of_dotfiles_is_not_the_root(home, monkeypatch):
    (home / ".git").mkdir()
    (home / "notes").mkdir()
    monkeypatch.chdir(home / "notes")
    assert run("index").status == 0
    monkeypatch.chdir(home)
    assert run("index").status == 2


def test_agents_lists_the_users_own_with_their_source(shop):
    shop.write(SCRIBE)
    assert ".sidecar/agents/scribe.md\n  Keeps notes\n" in run("agents").out
    listed = {agent["name"]: agent for agent in run("agents", "--format", "json").json["agents"]}
    assert {"name", "description", "model", "tools", "source"} <= listed["explore"].keys()
    assert "| scribe |" in run("agents", "--format", "markdown").out


def test_notes_are_listed_and_cleared(shop, api):
    shop.write(SCRIBE)
    api.script(call("memory_write", name="layout", text="Carts are in shop."), submit())
    run("run", "scribe", "remember")
    assert run("notes").out == "scribe: layout\n  Carts are in shop.\n"
    assert run("notes", "explore", "--clear").out == "Cleared 0 notes.\n"
    assert run("notes", "scribe", "--clear").out == "Cleared 1 note.\n"
    assert run("notes", "--format", "json").json == {"notes": {}}
    assert run("notes", "nobody").status == 2


def test_doctor_says_what_is_missing(shop):
    ran = run("doctor", "--format", "json")
    checks = {check["name"]: check for check in ran.json["checks"]}
    assert ran.status == 0
    assert [checks[name]["status"] for name in ("credentials", "git", "execution")] == ["warning", "ok", "off"]
    assert "python" in checks["languages"]["detail"].lower()


def test_doctor_shows_no_secret_and_calls_no_model(shop, api, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url.replace("//", "//user:hunter2@") + "/hunter3?key=hunter4")
    ran = run("doctor", "--verbose")
    assert "✓ credentials" in ran.out and api.url.removeprefix("http://") in ran.out
    assert "scripted-key" not in ran.out + ran.err and "hunter" not in ran.out + ran.err
    assert not api.requests


def test_doctor_exits_2_for_bad_settings(shop):
    shop.write("#- .sidecar/config.json\n{oops\n")
    ran = run("doctor")
    assert ran.status == 2
    assert "✗ settings" in ran.out and "config.json:1" in ran.out


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("sidecar.cli", ["click", "pydantic", "asyncio"]),
        ("sidecar.cli.commands.index", ["rich", "anthropic", "pygls", "mcp", "asyncio", "sidecar.engine"]),
        ("sidecar.cli.commands.graph", ["rich", "asyncio", "sidecar.workspace.secrets", "sidecar.index.search.query"]),
    ],
)
def test_what_is_timed_imports_nothing_heavy(module, heavy):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True)
    assert not set(heavy) & set(loaded.split())


def test_figures():
    assert list(map(figures.money, [0, 0.00001, 0.0123, 1234.5, None])) == [
        "$0.00",
        "<$0.0001",
        "$0.0123",
        "$1234.50",
        "cost unknown",
    ]
    assert list(map(figures.amount, [999, 1000, 999_999])) == ["999", "1.0k", "1.0M"]
    assert list(map(figures.duration, [0.04, 59.99, 3725])) == ["0.0s", "1m 00s", "1h 02m"]


def test_the_graph_answers_in_each_format(shop, monkeypatch):
    found = run("references", "total", "--format", "json").json
    rows = [(one["path"], one["kind"], one["certainty"]) for one in found["references"]]
    assert rows == [("shop/checkout.py", "import", "resolved"), ("shop/checkout.py", "call", "resolved")]
    assert found["total"] == 2
    assert "1 more of 2 not shown. --limit 2 lists them all." in run("references", "total", "--limit", "1").out
    assert "(shop/checkout.py#L4)" in run("callers", "total", "--format", "markdown").out
    assert "None found." in run("implementations", "total").out
    assert "Nothing has changed." in (shop.commit() and run("impact").out)
    monkeypatch.chdir(shop.root / "shop")
    assert "calls total" in run("callees", "checkout.py:3").out
    unknown = run("callers", "nowhere")
    assert (unknown.status, unknown.out) == (2, "")
    assert "has no definition of nowhere" in unknown.err
