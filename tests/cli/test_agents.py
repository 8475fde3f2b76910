"""explore, plan, research, ask and run, with the options that they share."""

import pytest

from sidecar.request import MAX_TASK_CHARS
from tests.support.api import Failure, call, submit
from tests.support.cli import run

EDIT = call("edit_file", path="shop/cart.py", old_text="prices[1:]", new_text="prices")


def test_an_answer_has_its_references_with_their_code_and_a_last_line(shop, api):
    api.script(
        call("file_read", path="shop/cart.py"),
        submit("It is summed at shop/cart.py:3.", references=[shop.marks[0].claim(note="the sum")]),
    )
    ran = run("explore", "where", "is", "the", "total?")
    assert ran.status == 0
    assert "where is the total?" in api.requests[0].brief
    assert ran.out.startswith(
        "It is summed at shop/cart.py:3.\n\nshop/cart.py:3  the sum\n  3 │ return sum(prices[1:])\n"
    )
    last = ran.out.splitlines()[-1]
    assert last.startswith("✓ explore completed") and "2 turns" in last and " tokens · $0.0" in last
    assert "explore: turn 1 of 5: reading" in ran.err
    assert "\x1b" not in ran.out + ran.err


def test_with_no_credentials_the_index_answers(shop):
    report = run("explore", "add up prices", "--format", "json").json
    assert (report["status"], report["stopReason"], report["model"]) == ("completed", "no_model", None)
    assert report["references"][0]["path"] == "shop/cart.py"
    assert "`shop/cart.py:1`\n   Add up the prices in a cart.\n" in run("explore", "add up prices").out


def test_paths_are_given_and_shown_from_a_subfolder(shop, api, monkeypatch):
    shop.write("#- docs/index.md\nHello\n")
    monkeypatch.chdir(shop.root / "docs")
    api.script(submit("See shop/cart.py:3 and shop/cart.py:900.", references=[shop.marks[0].claim(note="")]))
    ran = run("explore", "what is this?", "--file", "../shop/checkout.py:4")
    assert "return total(prices)" in api.requests[0].brief
    assert ran.out.startswith("See ../shop/cart.py:3 and shop/cart.py:900 (unverified).\n\n../shop/cart.py:3\n")


def test_on_a_terminal_only_checked_citations_are_links(shop, api):
    shop.write("#- shop/__init__.py\nx = 1\n")
    summary = "**See** shop/__init__.py:1, `shop/cart.py:3`, shop/cart.py:900, List<T> and [this](http://a.invalid)."
    api.script(submit(summary))
    ran = run("explore", "what?", terminal=True)
    assert ran.links == {shop.uri("shop/__init__.py") + "#1", shop.uri("shop/cart.py") + "#3"}
    assert " ".join(ran.screen.split()).startswith(
        "See shop/__init__.py:1, shop/cart.py:3, shop/cart.py:900 (unverified), List<T> and [this](http://a.invalid)."
    )


def test_on_a_terminal_long_lines_fold_under_their_start(shop, api):
    words = "so many words " * 10
    api.script(submit(f"# Steps\n1. {words}\n2. Short", references=[shop.marks[0].claim(note=words)]))
    lines = run("explore", "what?", terminal=True).screen.splitlines()
    assert max(map(len, lines)) <= 100
    starts = ["Steps", "", "1. so many", "   ", "2. Short", "", "shop/cart.py:3", "  so many", "  ", "  3 │ return"]
    assert [line[: len(start)] for line, start in zip(lines, starts, strict=False)] == starts


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dash_reads_standard_input(shop, api, encoding):
    api.script(submit())
    assert run("explore", "-", stdin="Où est le café?\r\nDis-moi.\r\n".encode(encoding)).status == 0
    assert "Où est le café?\nDis-moi." in api.requests[0].brief


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["explore"], b"", "QUESTION"),
        (["explore", " "], b"", "QUESTION is empty"),
        (["explore", "-"], b"", "QUESTION is empty"),
        (["explore", "-"], bytes(range(256)) * 8, "not text"),
        (["explore", "-"], b"x" * (MAX_TASK_CHARS + 1), "longer than 200,000"),
        (["explore", "-"], b"x" * (MAX_TASK_CHARS * 5), "longer than 200,000"),
        (["explore", "x", "--thoroughness", "deep"], b"", "very_thorough"),
        (["explore", "x", "--format", "sarif"], b"", "markdown"),
        (["explore", "x", "--root", "nowhere"], b"", "does not exist"),
        (["explore", "x", "--file", "shop/cart.py:9-2"], b"", "the first comes before the last"),
        (["explore", "x", "--file", "shop/nothing.py"], b"", "no such file"),
        (["explore", "x", "--follow-up", "nothing"], b"", "nothing"),
        (["run", "nobody", "x"], b"", "explore"),
        (["run", "general", "x", "--apply", "--read-only"], b"", "contradict"),
        (["run", "general", "x", "--apply", "--background"], b"", "tasks apply"),
        (["explor", "x"], b"", "explore"),
        (["--root", ".", "explore", "x"], b"", "Options follow the command"),
        ([], b"", "Usage"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_bad_usage_exits_2_and_spends_nothing(shop, api, arguments, stdin, message):
    ran = run(*arguments, stdin=stdin)
    assert (ran.status, ran.out, api.requests) == (2, "", [])
    assert message in ran.err


def test_bad_settings_exit_2_and_name_the_file(shop):
    shop.write('#- .sidecar/config.json\n{"limits": 3}\n')
    ran = run("explore", "x")
    assert ran.status == 2
    assert "config.json:1" in ran.err


def test_a_failure_exits_3_and_says_so_in_every_format(shop, api):
    api.script(lambda request: Failure(401))
    as_text, as_json = run("explore", "x"), run("explore", "x", "--format", "json")
    assert (as_text.status, as_json.status, as_json.json["status"]) == (3, 3, "failed")
    assert "✗ explore failed (model error)" in as_text.out
    assert "✗ explore failed (model error)" in as_json.err


def test_a_bug_does_not_exit_as_findings_do(shop, monkeypatch):
    monkeypatch.setattr("sidecar.engine.engine.Engine.search", None)
    ran = run("search", "x")
    assert ran.status == 3
    assert "This is a bug" in ran.err


def test_options_reach_the_model(shop, api):
    api.script(submit("First."), submit("Second."))
    first = run("explore", "one", "--model", "opus", "--thoroughness", "Very-Thorough", "--label", "mine")
    assert "opus" in api.requests[0].body["model"]
    assert "of 10" in first.err
    [task] = run("tasks", "--format", "json").json["tasks"]
    assert task["label"] == "mine"
    assert run("explore", "two", "--follow-up", task["taskId"]).status == 0
    assert "First." in api.requests[1].brief


def test_a_repeat_is_cached_unless_fresh(shop, api):
    api.script(lambda request: submit("Here.", references=[shop.marks[0].claim(note="")]))
    run("explore", "total")
    assert " · cached · " in run("explore", "total").out
    assert "cached" not in run("explore", "total", "--fresh").out
    assert len(api.requests) == 2


def test_verbose_logs_each_call(shop, api, monkeypatch):
    api.script(lambda request: call("find_symbol", name="pay") if request.turn == 1 else submit())
    assert "find_symbol" not in run("explore", "a").err
    assert "find_symbol" in run("explore", "b", "--verbose").err
    monkeypatch.setenv("SIDECAR_VERBOSE", "1")
    assert "find_symbol" in run("explore", "c").err


def test_a_plan_shows_its_steps(shop, api):
    steps = [
        {
            "title": "Mend the sum",
            "detail": "Drop the slice.",
            "size": "small",
            "references": [shop.marks[0].claim(note="here")],
        },
        {"title": "Test it", "size": "medium", "depends_on": [1]},
    ]
    api.script(submit("Two steps.", steps=steps))
    shown = run("plan", "mend it").out
    assert (
        "1. Mend the sum  small\n   Drop the slice.\n   shop/cart.py:3  here\n\n2. Test it  medium, after 1\n" in shown
    )


def test_edits_are_a_diff_until_they_are_applied(shop, api):
    api.script(EDIT, submit("Mended."))
    shown = run("run", "general", "mend it").out
    assert "-    return sum(prices[1:])\n+    return sum(prices)\n" in shown
    assert shop.git("status", "--short") == ""
    command = shown.partition("To apply these edits: sidecar ")[2].splitlines()[0].split()
    assert run(*command).out == "Applied the edits to shop/cart.py.\n"
    assert "sum(prices)" in shop.read("shop/cart.py")
    again = run(*command)
    assert (again.status, again.out) == (0, "The edits are already applied.\n")


def test_apply_applies_at_once(shop, api):
    api.script(EDIT, submit("Mended."))
    assert run("run", "general", "mend it", "--apply").status == 0
    assert "sum(prices)" in shop.read("shop/cart.py")


def test_apply_leaves_the_edits_of_an_unfinished_run_as_a_proposal(shop, api):
    api.script(EDIT, Failure(401))
    ran = run("run", "general", "mend it", "--apply")
    assert ran.status == 3
    assert "not applied" in ran.out
    assert shop.git("status", "--short") == ""


def test_read_only_takes_the_editing_tools_away(shop, api):
    api.script(submit())
    run("run", "general", "look", "--read-only")
    assert "file_read" in api.requests[0].tools
    assert "edit_file" not in api.requests[0].tools
