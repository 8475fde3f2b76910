"""Reviewing again pays only for what changed."""

import pytest

from bench import second_review
from sidecar.engine.engine import Engine
from sidecar.request import Request
from tests.support.api import call, reviewer, submit, verdict
from tests.support.review import modules, review, reviewed_paths

FILES = """
    #- tax.py
    def rate():
        return 1

    def unused():
        return 2
    #- cart.py
    from tax import rate
    def total(price):
        return «price * rate()»
    #- pay.py
    from cart import total
    def pay():
        return total(3)
"""


@pytest.fixture
async def first(engine, project, api):
    project.commit()
    api.script(reviewer(project.write(FILES).marks[0].finding()))
    report = await review(engine)
    api.requests.clear()
    return report


async def test_no_change_means_no_model_call_even_after_a_restart(project, api, first):
    async with Engine(project.root) as engine:
        preview = await engine.preview(Request(agent="review"))
        again = await review(engine)
    assert (api.requests, again.cached, again.usage.cost_usd) == ([], True, 0)
    assert again.findings == first.findings != ()
    assert (preview.shards, preview.cached, preview.estimated_cost_usd) == ((), ("cart.py", "pay.py", "tax.py"), 0)


@pytest.mark.parametrize(
    ("old", "new", "again"),
    [
        ("return 2", "return 20", ["tax.py"]),
        ("    def rate", "    # Shifted.\n\n    def rate", ["tax.py"]),
        ("return 1", "return 10", ["cart.py", "tax.py"]),
        # The finding in cart.py may rest on what its caller passes.
        ("total(3)", "total(30)", ["cart.py", "pay.py"]),
    ],
)
async def test_an_edit_costs_its_file_and_those_that_depend_on_it(engine, project, api, first, old, new, again):
    project.write(FILES.replace(old, new))
    report = await review(engine)
    assert reviewed_paths(api) == again
    assert (report.findings, report.cached) == (first.findings, False)


@pytest.mark.parametrize("change", ["fresh", "task", "model", "thoroughness", "prompt", "rules"])
async def test_another_reviewer_is_asked_anew(engine, project, api, first, user_settings, change):
    fields = {"fresh": True, "task": "security", "model": "opus", "thoroughness": "quick"}
    if change == "prompt":
        user_settings(subagents={"review": {"systemPrompt": "Be strict."}})
    if change == "rules":
        project.write("#- REVIEW.md\nBe strict.\n")
    await review(engine, **{name: value for name, value in fields.items() if name == change})
    assert {"cart.py", "pay.py", "tax.py"} <= set(reviewed_paths(api))


@pytest.mark.parametrize(("old", "again"), [("'empty'", ["box.py"]), ("'made'", ["box.py", "shop.py"])])
async def test_a_class_s_users_depend_on_its_constructor_and_not_on_every_method(engine, project, api, old, again):
    box = "#- box.py\nclass Box:\n    def __init__(self):\n        'made'\n    def clear(self):\n        'empty'\n"
    project.commit()
    project.write(box + "#- shop.py\nfrom box import Box\nBox()\n")
    api.script(reviewer())
    await review(engine)
    api.requests.clear()
    project.write(box.replace(old, "'edited'"))
    await review(engine)
    assert reviewed_paths(api) == again


def test_one_edit_in_twenty_files_sends_under_a_fifth(project, capsys):
    project.commit(modules(20, lines=20))
    second_review.main([f"{project.root}@{project.commit(modules(20, lines=20, value=2))}", "--limit", "2"])
    _, files, _, edits, over, *_ = capsys.readouterr().out.splitlines()[-2].strip("| ").split(" | ")
    assert (files, edits, over) == ("20", "2", "0")


CONFIGURED = "#- app.toml\nretries = 3\n#- notes.txt\nNothing.\n#- other.py\ndef other(): pass\n"


@pytest.mark.parametrize("reader", ["finder", "verifier"])
@pytest.mark.parametrize(
    ("look", "change"),
    [
        (call("file_read", path="app.toml"), "#- app.toml\nretries = 0\n"),
        (call("file_read", path="local.toml"), "#- local.toml\nretries = 0\n"),
        (call("grep_search", pattern="retries"), "#- notes.txt\nNo retries.\n"),
        (call("glob_files", pattern="*.toml"), "#- local.toml\n"),
        (call("find_symbol", name="other"), "#- other.py\ndef other(): return 1\n"),
    ],
)
async def test_a_clean_result_stands_only_while_its_tools_would_show_the_same(
    engine, project, api, look, change, reader
):
    project.commit(CONFIGURED)
    [claim] = project.write("#- job.py\n«tries = 1»\n").marks

    def answer(request):
        verifying = "submit_verdict" in request.tools
        if request.turn == 1 and verifying == (reader == "verifier"):
            return look
        return verdict("refuted", "It is set elsewhere.") if verifying else submit(findings=[claim.finding()])

    api.script(answer)
    assert not (await review(engine, paths=["job.py"])).findings
    project.write("#- unrelated.md\nWords.\n")
    assert (await review(engine, paths=["job.py"])).cached
    project.write(change)
    assert not (await review(engine, paths=["job.py"])).cached


@pytest.mark.parametrize(("old", "new", "cached"), [("total(3)", "total(None)", False), ("#-", "#-", True)])
async def test_a_clean_result_rests_on_the_callers_that_it_was_shown(engine, project, api, old, new, cached):
    project.commit(FILES)
    api.script(reviewer())
    await review(engine, paths=["cart.py"])
    project.write(FILES.replace(old, new) + "\n    def unrelated(): pass\n")
    assert (await review(engine, paths=["cart.py"])).cached == cached


async def test_a_review_that_was_told_of_a_dismissal_is_made_again_once_that_is_restored(engine, api, first):
    [finding] = first.findings
    engine.board.dismiss(finding.id)
    api.script(reviewer())
    await review(engine, fresh=True)
    assert (await review(engine)).cached
    engine.board.restore(finding.id)
    api.requests.clear()
    await review(engine)
    assert reviewed_paths(api) == ["cart.py"]
