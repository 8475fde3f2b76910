"""review: its scopes, its exit statuses, its formats, and the findings that it leaves."""

import shlex
from pathlib import Path

import pytest
import yaml

from tests.support.api import Failure, reviewer
from tests.support.cli import COMMAND, run

RENAMED = "#- shop/cart.py\ndef amount(prices):\n    return sum(prices)\n"


@pytest.fixture
def faulty(shop, api):
    """One finding, with a fix and a related place, after characters that are wider in some encodings."""
    shop.write("#- shop/ca fé.py\ndef label(n):\n\treturn '😀é' + «str(n + 1)»\n")
    related = [shop.marks[0].claim(note="The same here")]
    words = {"title": "Off by one", "message": "Gives {n} + 1, not items[0].", "replacement": "str(n)"}
    api.script(reviewer(shop.marks[-1].finding(related=related, **words)))
    return shop


def test_a_finding_reads_like_a_compilers_error(faulty):
    ran = run("review")
    [finding] = run("findings", "--format", "json").json["findings"]
    assert ran.status == 1
    assert (
        f"""
error[bug]: Off by one
  ╭─ shop/ca fé.py:2:16
2 │ return '😀é' + str(n + 1)
  │                ^^^^^^^^^^
  │ Gives {{n}} + 1, not items[0].
  ├─ see shop/cart.py:3  The same here
  ├─ fix
2 + return '😀é' + str(n)
  ╰─ verified · id {finding["id"]}
"""
        in f"\n{ran.out}"
    )
    assert ran.out.splitlines()[-1].startswith("✓ review completed · 1 error · ")


@pytest.mark.parametrize(("items", "terminal"), [(200, False), (31, True)])
def test_a_finding_far_along_its_line_shows_in_a_window(shop, api, items, terminal):
    shop.write(f"#- shop/long.py\nx = [{'1, ' * items}«2 / 0», {'3, ' * 200}]\n" + "y = 1\n" * 50)
    api.script(reviewer(shop.marks[-1].finding()))
    lines = run("review", terminal=terminal).screen.splitlines()
    at = next(number for number, line in enumerate(lines) if "2 / 0" in line)
    assert len(lines[at]) < 200
    assert lines[at].index("2 / 0") == lines[at + 1].index("^^^^^")


@pytest.mark.parametrize(
    ("severity", "options", "status"),
    [
        ("warning", [], 0),
        ("warning", ["--fail-on", "Warning"], 1),
        ("error", ["--fail-on", "info"], 1),
        ("error", ["--fail-on", "never"], 0),
    ],
)
def test_fail_on(shop, api, severity, options, status):
    api.script(reviewer(shop.marks[0].finding(severity=severity)))
    assert run("review", "shop/cart.py", *options).status == status


def test_with_no_key_a_review_is_partial_unless_no_model_was_asked_for(shop):
    shop.write(RENAMED)
    assert run("review", "--fail-on", "never").status == 3
    ran = run("review", "--no-model")
    assert ran.status == 1
    assert "╭─ shop/checkout.py:" in ran.out


def test_past_a_few_hundred_findings_of_the_checks_each_gets_one_line(shop):
    shop.commit("#- many.py\nfrom shop import cart\n" + "".join(f"cart.total([{n}])\n" for n in range(250)))
    shop.write(RENAMED)
    out = run("review", "--no-model").out
    assert out.count("╭─") == 200
    assert "many.py:251:6 error: `total` no longer exists · id " in out


def test_the_scope_options_choose_the_version(shop):
    shop.git("switch", "-q", "-c", "topic")
    shop.write(RENAMED)

    def statuses():
        scopes = [[], ["--staged"], ["--commit", "HEAD"], ["--base", "main"], ["--branch"]]
        return [run("review", "--no-model", *scope).status for scope in scopes]

    shop.git("add", "-A")
    assert statuses()[:3] == [1, 1, 0]
    shop.commit()
    assert statuses() == [0, 0, 1, 1, 1]


def test_lines_of_a_file_are_reviewed_from_a_subfolder(shop, api, monkeypatch):
    monkeypatch.chdir(shop.root / "shop")
    api.script(reviewer(shop.marks[0].finding()))
    ran = run("review", "cart.py:2-3", "--task", "arithmetic")
    assert "╭─ cart.py:3:12" in ran.out
    assert "arithmetic" in api.requests[0].brief


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--staged", "--commit", "HEAD"], "Choose one"),
        (["--base", "nowhere"], "nowhere"),
        (["--base", ""], "REF is empty"),
        (["--base", "nowhere", "--dry-run"], "nowhere"),
        (["nothing.py"], "nothing.py"),
        (["shop/cart.py:1", "shop/checkout.py"], "only path"),
        (["--dry-run", "--fix"], "cannot go with"),
    ],
)
def test_a_bad_scope_exits_2(shop, arguments, message):
    ran = run("review", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


def test_sarif_has_what_code_scanning_requires(faulty):
    log = run("review", "--format", "sarif", "--root", "shop").json
    assert log["version"] == "2.1.0" and log["$schema"]
    for rule in log["runs"][0]["tool"]["driver"]["rules"]:
        assert rule["id"] and all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))


def test_sarif_places_count_utf16_from_the_top_of_the_repository(shop, api):
    shop.write("#- shop/ca fé.py\nlabel = '😀é' + «str(1)»\n")
    mark = shop.marks[-1]
    api.script(reviewer(mark.finding(path="ca fé.py", message="{0} [a](1)", replacement="'1'")))
    [sarif] = run("review", "--format", "sarif", "--root", "shop").json["runs"]
    [result] = sarif["results"]
    place = result["locations"][0]["physicalLocation"]
    start = len(mark.before) + 2
    assert place["artifactLocation"]["uri"] == "shop/ca%20f%C3%A9.py"
    assert place["region"] == {"startLine": 1, "startColumn": start, "endLine": 1, "endColumn": start + len(mark.quote)}
    assert result["message"]["text"] == "Wrong result.\n\n{{0}} \\[a\\](1)"
    assert sarif["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "bug"
    assert result["fixes"][0]["artifactChanges"][0]["replacements"][0]["deletedRegion"] == place["region"]
    assert list(result["partialFingerprints"]) == ["sidecarFindingId/v1"]
    assert sarif["invocations"][0]["executionSuccessful"]


def test_a_failed_review_is_not_a_clean_sarif_run(faulty, api):
    api.script(lambda request: Failure(401))
    ran = run("review", "--format", "sarif")
    assert ran.status == 3
    assert not ran.json["runs"][0]["invocations"][0]["executionSuccessful"]


def test_an_earlier_review_is_shown_as_sarif(faulty):
    task_id = run("review", "--format", "json").json["taskId"]
    assert len(run("tasks", "show", task_id, "--format", "sarif").json["runs"][0]["results"]) == 1


def test_a_hint_works_from_where_the_review_was_run(faulty, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    hint = run("review", "--root", faulty.root).out.partition("To apply the fix: sidecar ")[2].splitlines()[0]
    assert run(*shlex.split(hint)).status == 0


def test_rdjson_columns_are_bytes(faulty):
    [diagnostic] = run("review", "--format", "rdjson").json["diagnostics"]
    place = diagnostic["location"]["range"]
    line = Path(diagnostic["location"]["path"]).read_bytes().split(b"\n")[place["start"]["line"] - 1]
    assert line[place["start"]["column"] - 1 : place["end"]["column"] - 1] == b"str(n + 1)"
    assert diagnostic["suggestions"] == [{"range": place, "text": "str(n)"}]
    assert (diagnostic["severity"], diagnostic["code"]) == ("ERROR", {"value": "bug"})


def test_markdown_links_are_relative(faulty):
    assert "(shop/ca%20f%C3%A9.py#L2)" in run("review", "--format", "markdown").out


def test_a_dry_run_spends_nothing(faulty, api):
    ran = run("review", "--dry-run")
    assert (ran.status, api.requests) == (0, [])
    assert "shop/ca fé.py" in ran.out and "about $0." in ran.out
    assert run("review", "--dry-run", "--format", "json").json["shards"][0]["paths"] == ["shop/ca fé.py"]
    assert run("tasks", "--format", "json").json == {"tasks": []}


def test_a_dry_run_says_when_its_estimate_is_above_the_cap(faulty):
    faulty.write('#- .sidecar/config.json\n{"limits": {"maxCostUsd": 0.01}}\n')
    assert "above limits.maxCostUsd ($0.01" in run("review", "--dry-run").out


def test_a_finding_that_was_fixed_no_longer_fails_the_run(faulty):
    ran = run("review", "--fix")
    assert ran.status == 0
    assert "Applied 1 fix to shop/ca fé.py." in ran.out
    assert "dismiss" not in ran.out and "1 fixed, none left" in ran.out
    assert faulty.read("shop/ca fé.py").endswith(" + str(n)\n")


def test_a_fix_on_disk_does_not_pass_what_is_staged(faulty):
    faulty.git("add", "-A")
    assert run("review", "--staged", "--fix").status == 1
    assert faulty.read("shop/ca fé.py").endswith(" + str(n)\n")


def test_a_fix_is_applied_later_where_its_code_has_moved(faulty):
    task_id = run("review", "--format", "json").json["taskId"]
    faulty.write_bytes("shop/ca fé.py", ("import os\n" + faulty.read("shop/ca fé.py")).encode())
    assert run("tasks", "apply", task_id).status == 0
    assert faulty.read("shop/ca fé.py") == "import os\ndef label(n):\n\treturn '😀é' + str(n)\n"
    again = run("tasks", "apply", task_id)
    assert (again.status, again.out) == (0, "The fix is already applied.\n")
    faulty.write("#- shop/ca fé.py\ndef label(n):\n\treturn repr(n)\n")
    changed = run("tasks", "apply", task_id)
    assert changed.status == 3
    assert "Applied 0 of 1 fix." in changed.out


@pytest.mark.parametrize("cleared", [False, True])
def test_fixes_that_share_a_line_or_only_add_are_applied_once(shop, api, cleared):
    shop.write("#- a.py\none = two = three = 0\nx = «one» + «two»\ny = «three»\n")
    fixes = zip(shop.marks[-3:], ["1", "2", "three or 3"], ["Unbound", "Shadowed", "Missing"], strict=True)
    api.script(reviewer(*(mark.finding(replacement=fix, title=words, message=words) for mark, fix, words in fixes)))
    task_id = run("review", "--format", "json").json["taskId"]
    assert run("tasks", "apply", task_id).out == "Applied 3 fixes to a.py.\n"
    if cleared:
        run("findings", "--clear")
    assert run("tasks", "apply", task_id).out == "The fixes are already applied.\n"
    assert shop.read("a.py") == "one = two = three = 0\nx = 1 + 2\ny = three or 3\n"


def test_fix_says_what_it_fixed_and_what_is_left(shop, api):
    shop.write("#- a.py\nx = «one»\ny = «two»\nfrom numbers import *\n")
    one, two = shop.marks[-2:]
    api.script(reviewer(one.finding(title="First", replacement="1"), two.finding(title="Second", severity="warning")))
    out = run("review", "--fix").out
    assert "Fixed\n  a.py:1  First\n\nLeft\n  a.py:2  Second\n" in out
    assert " · 1 fixed, 1 warning left · " in out.splitlines()[-1]
    assert "To dismiss" in out


@pytest.mark.parametrize("columns", [80, 200])
@pytest.mark.parametrize(("files", "count"), [("#- new.py\nx = 1\n", "0 errors"), (RENAMED, "1 error")])
def test_with_no_key_the_last_line_counts_the_errors(shop, files, count, columns):
    shop.write(files)
    ran = run("review", terminal=True, columns=columns)
    assert ran.status == 3
    assert f"partial (no key) · {count} · for scripts: --no-model" in ran.screen.splitlines()[-1]


def test_the_first_characters_of_an_id_are_enough(faulty):
    report = run("review", "--format", "json").json
    task_id, finding_id = report["taskId"], report["findings"][0]["id"]
    for action in ("show", "wait", "cancel"):
        assert task_id in run("tasks", action, task_id[:3]).out
    assert run("dismiss", finding_id[:3]).out.startswith(f"Dismissed {finding_id}")
    assert run("restore", finding_id[:3]).out.startswith(f"Restored {finding_id}")
    assert run("tasks", "apply", task_id[:3]).status == 0
    assert run("tasks", "show", "").status == run("dismiss", "").status == 2


def test_findings_are_listed_dismissed_restored_and_cleared(faulty):
    [finding] = run("review", "--format", "json").json["findings"]
    assert "Off by one" in run("findings").out
    assert run("findings", "shop/cart.py", "--format", "json").json == {"findings": []}
    assert run("dismiss", finding["id"]).out == f"Dismissed {finding['id']}: Off by one\n"
    assert run("review").status == 0
    assert finding["id"] in run("dismissals").out
    assert run("restore", finding["id"]).status == 0
    assert run("dismissals", "--format", "json").json == {"dismissals": []}
    assert "Off by one" in run("findings", "--format", "markdown").out
    assert run("findings", "--clear").out == "Cleared 1 finding.\n"
    assert run("findings").out == "No findings stand from earlier reviews.\n"
    assert run("dismiss", "nothing").status == run("restore", "nothing").status == 2


def test_the_pre_commit_hook_stops_a_broken_commit_without_a_model(shop, api):
    [hook] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    command = shlex.join([*COMMAND, *hook["entry"].split()[1:], *hook["args"]])
    shop.write(f"#- .git/hooks/pre-commit\n#!/bin/sh\nexec {command}\n{RENAMED}")
    (shop.root / ".git/hooks/pre-commit").chmod(0o755)
    shop.git("commit", "--allow-empty", "-m", "The rename is not staged")
    # Here git stages into an index of its own, which it names in the hook's environment.
    with pytest.raises(AssertionError, match=r"shop/checkout\.py:1"):
        shop.git("commit", "--all", "-m", "Rename")
    assert not api.requests


def test_a_branch_that_is_typed_as_a_path_gets_a_hint(shop):
    ran = run("review", "main")
    assert (ran.status, "main: no such file" in ran.err, "--base" in ran.err) == (2, True, True)
