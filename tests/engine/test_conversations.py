"""Turns that know the earlier ones, and what "this" and "it" mean."""

import pytest

from sidecar import Engine, Request
from sidecar.engine import conversation_text
from sidecar.errors import UsageError
from sidecar.tasks import conversations, history
from tests.support.api import call, submit

SHOP = """
    #- shop/cart.py
    from shop.tax import add_tax
    def total(prices):
        subtotal = sum(prices)
        return add_tax(subtotal)
    def checkout(prices):
        return total(prices)
    #- shop/tax.py
    def add_tax(amount):
        return amount * 1.2
    #- tests/test_cart.py
    from shop.cart import checkout
    def test_checkout():
        checkout([1])
"""


@pytest.fixture(autouse=True)
def shop(project):
    project.commit(SHOP)


async def ask(engine, task, **fields):
    return await engine.run(Request(**{"agent": "explore", "task": task} | fields))


async def look_up(engine, task, **fields):
    return await ask(engine, task, no_model=True, **fields)


def places(report):
    return [f"{place.path}:{place.start_line}" for place in report.references]


async def questions(engine):
    held = engine.conversations
    return [[turn.question for turn in await held.turns(conversation)] for conversation in await held.all()]


async def test_the_third_turn_knows_the_whole_first_one_after_a_restart(engine, api, project):
    long_question = "Why is it so? " * 40 + "Think of the rounding."
    api.script(submit("First answer."), submit("Second answer."), submit("Third answer."))
    first = await ask(engine, long_question)
    second = await ask(engine, "And the tax?", follow_up=first.task_id)
    await engine.close()
    async with Engine(project.root) as later:
        await ask(later, "Sum that up.", follow_up=second.task_id[:6])
        assert await questions(later) == [[long_question, "And the tax?", "Sum that up."]]
    brief = api.requests[-1].brief
    told = [brief.index(text) for text in (long_question, "First answer.", "And the tax?", "Second answer.")]
    assert told == sorted(told)


async def test_a_long_conversation_stays_within_its_budget_and_keeps_its_opening(engine, api):
    for number in range(60):
        await look_up(engine, f"Question {number}. {'word ' * 900}", conversation_id="long")
    api.script(submit("Done."))
    await ask(engine, "And now?", conversation_id="long")
    brief = api.requests[-1].brief
    assert "Question 0." in brief and "Question 59." in brief and "turns left out" in brief
    assert len(brief) < conversation_text.RECENT_CHARS + conversation_text.OLDER_CHARS + 5_000


async def test_a_conversation_outlasts_the_limit_on_tasks(engine, project, monkeypatch):
    monkeypatch.setattr(history, "KEPT", 2)
    first = await look_up(engine, "who calls total?")
    for _ in range(3):
        await engine.run(Request(agent="review", no_model=True))
    await engine.close()
    async with Engine(project.root) as later:
        assert places(await look_up(later, "what does it call?", follow_up=first.task_id)) == ["shop/cart.py:4"]


async def test_the_oldest_conversations_go_but_not_a_turn_that_another_shares(engine, monkeypatch):
    monkeypatch.setattr(conversations, "KEPT", 2)
    first = await look_up(engine, "one")
    await look_up(engine, "two", follow_up=first.task_id)
    await look_up(engine, "branch", follow_up=first.task_id)
    assert await questions(engine) == [["one", "two"], ["one", "branch"]]
    await look_up(engine, "other")
    assert await questions(engine) == [["one", "branch"], ["other"]]


async def test_a_failed_turn_does_not_split_the_conversation(engine):
    first = await look_up(engine, "who calls total?")
    assert (await look_up(engine, "plan it", agent="plan", follow_up=first.task_id)).status == "failed"
    assert places(await look_up(engine, "what does it call?", follow_up=first.task_id)) == ["shop/cart.py:4"]
    assert await questions(engine) == [["who calls total?", "plan it", "what does it call?"]]


async def test_a_refused_request_loses_nothing(engine):
    await look_up(engine, "one", conversation_id="kept")
    for wrong in ({"task": " "}, {"task": "x", "finding_id": "nope"}, {"task": "x", "follow_up": "also"}):
        with pytest.raises(UsageError):
            await look_up(engine, conversation_id="kept", **wrong)
    assert await questions(engine) == [["one"]]


async def test_the_web_is_closed_to_a_conversation_in_which_any_turn_saw_code(engine, api, user_settings):
    api.script(submit("Code."), submit("Web."))
    await ask(engine, "what is here?", conversation_id="mixed")
    user_settings(allowWebWithWorkspace=True)
    await ask(engine, "and outside?", agent="research", conversation_id="mixed")
    user_settings(allowWebWithWorkspace=False)
    with pytest.raises(UsageError, match="uses the web"):
        await ask(engine, "more?", agent="research", conversation_id="mixed")


@pytest.mark.parametrize(
    ("lines", "columns", "callers"),
    [
        ((2, 4), None, ["shop/cart.py:6"]),  # the whole of `total` is selected
        ((3, 3), (5, 5), ["shop/cart.py:6"]),  # the cursor is on a local variable inside it
        ((4, 4), (14, 14), ["shop/cart.py:4"]),  # the cursor is on `add_tax`
        ((4, 4), (12, 29), ["shop/cart.py:4"]),  # the call `add_tax(subtotal)` is selected
    ],
)
async def test_this_is_the_selection_or_the_cursor(engine, lines, columns, callers):
    report = await look_up(engine, "who calls this?", paths=("shop/cart.py",), lines=lines, columns=columns)
    assert places(report) == callers


async def test_it_is_the_last_symbol_wherever_the_cursor_has_gone(engine):
    elsewhere = {"conversation_id": "talk", "paths": ("tests/test_cart.py",), "lines": (3, 3)}
    await look_up(engine, "who calls add_tax?", conversation_id="talk")
    assert places(await look_up(engine, "which tests cover it?", **elsewhere)) == ["tests/test_cart.py:3"]
    assert places(await look_up(engine, "and who calls it?", **elsewhere)) == ["shop/cart.py:4"]
    explained = await look_up(engine, "is it safe?", **elsewhere)
    assert "`add_tax`, and answering it needs a model" in explained.summary
    assert places(explained) == ["shop/tax.py:1"]


async def test_a_pronoun_with_nothing_to_stand_for_asks_for_a_name(engine):
    report = await look_up(engine, "who calls this?")
    assert 'It is not clear what "this" stands for' in report.summary and not report.references


async def test_an_it_that_stands_for_nothing_in_particular_is_still_searched(engine):
    await look_up(engine, "who calls checkout?", conversation_id="talk")
    report = await look_up(engine, "is it possible to add tax to an amount?", conversation_id="talk")
    assert "shop/tax.py:1" in places(report)


async def test_the_model_is_told_the_callers_of_this(engine, api):
    api.script(submit("Only checkout."))
    report = await ask(engine, "who calls this?", paths=("shop/cart.py",), lines=(2, 2))
    assert "Found 1 call site for `total`" in api.requests[-1].brief
    assert report.subject.name == "total"


async def test_a_finding_is_discussed_where_it_stands_now(engine, api, project):
    project.write("#- shop/tax.py\ndef add_tax(amount, rate):\n    return amount * rate\n")
    [finding] = (await engine.run(Request(agent="review", no_model=True))).findings
    cart = project.root / "shop/cart.py"
    cart.write_text("# A new first line.\n" + cart.read_text())

    without = await look_up(engine, "", finding_id=finding.id[:6])
    assert "Explaining a finding needs a model" in without.summary and places(without)[0] == "shop/cart.py:5"

    api.script(submit("It holds."), submit("Pass a rate."))
    explained = await ask(engine, "", finding_id=finding.id)
    assert f"A review flagged shop/cart.py:5: {finding.title}" in api.requests[-1].brief
    await ask(engine, "How do I mend it?", follow_up=explained.task_id)
    assert finding.title in api.requests[-1].brief and "It holds." in api.requests[-1].brief


async def test_a_chain_of_calls_comes_as_a_flow(engine):
    flow = (await look_up(engine, "how does checkout reach add_tax?")).flow
    assert [(step.name, step.caller, step.call and step.call.start_line) for step in flow] == [
        ("checkout", None, None),
        ("total", 0, 6),
        ("add_tax", 1, 4),
    ]


async def test_progress_names_each_tool_call_and_how_it_ended(engine, api):
    api.script([call("file_read", path="shop/tax.py", start_line=2), call("file_read", path="no.py")], submit("Read."))
    heard = []
    await engine.run(Request(agent="explore", task="Read."), lambda task: heard.append(task.progress.tools))
    began, ended = dict.fromkeys(filter(None, heard))
    assert [(use.state, use.path, use.line) for use in began] == [
        ("running", "shop/tax.py", 2),
        ("running", None, None),
    ]
    assert [(use.id, use.state) for use in ended] == [(began[0].id, "completed"), (began[1].id, "failed")]
