"""Reviewing again pays only for what changed."""

import pytest

from sidecar.engine import Engine
from sidecar.request import Request
from tests.support.api import reviewer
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
        ("    def rate", "    # Shifted.\n    def rate", ["tax.py"]),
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


async def test_one_edit_in_twenty_files_sends_under_a_fifth(engine, project, api):
    project.commit(modules(20, lines=20))
    project.write(modules(20, lines=20, value=2))
    api.script(reviewer())
    first = await review(engine)
    project.write(modules(1, lines=20, value=3))
    assert 0 < (await review(engine)).usage.input_tokens <= first.usage.input_tokens / 5
