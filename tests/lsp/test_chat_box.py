"""What a client needs to draw a conversation itself."""

import json

from tests.support.api import reviewer, submit


async def test_a_slash_command_chooses_the_agent_and_a_wrong_one_is_refused(shop, launch):
    shop.commit()
    shop.write("#- shop/cart.py\ndef amount(prices): ...\n")
    editor = await launch(shop.uri())
    typed = {"agent": "explore", "slash": True, "uri": shop.uri("shop/checkout.py"), "lines": [1, 1]}

    review = await editor.request("subagent/run", typed | {"task": "/review"})
    assert (review["agent"], {finding["path"] for finding in review["findings"]}) == ("review", {"shop/checkout.py"})
    assert (await editor.request("subagent/run", typed | {"task": "pay"}))["agent"] == "explore"
    assert "There is no command /nope" in (await editor.error("subagent/run", typed | {"task": "/nope"}))["message"]
    names = {command["name"] for command in (await editor.request("subagent/slashCommands"))["commands"]}
    assert {"plan", "review"} <= names and not {"apply", "verify"} & names


async def test_findings_and_references_are_given_where_they_stand_now(shop, api, launch):
    mark, cart = shop.marks[0], shop.uri("shop/cart.py")
    api.script(reviewer(mark.finding()))
    editor = await launch(shop.uri())
    await editor.request("subagent/review", uris=[cart])
    editor.open(cart, "\n\n" + shop.read("shop/cart.py"))

    [finding] = (await editor.request("subagent/findings"))["findings"]
    assert (finding["root"], finding["startLine"]) == (shop.uri(), mark.start_line + 2)
    place = {"path": "shop/cart.py", "startLine": 1, "endLine": 1, "excerpt": "def total(prices):"}
    assert (await editor.request("subagent/locate", place))["location"]["range"]["start"]["line"] == 2
    assert (await editor.error("subagent/locate", place | {"path": "../outside.py"}))["code"] == -32602


async def test_a_report_lists_only_the_citations_that_passed(shop, api, launch):
    api.script(submit("See shop/cart.py:1-2, and not shop/cart.py:99.", references=[shop.marks[0].claim()]))
    report = await (await launch(shop.uri())).request("subagent/explore", task="Where is the total?")
    [citation] = report["citations"]
    assert (citation["text"], citation["location"]["uri"]) == ("shop/cart.py:1-2", shop.uri("shop/cart.py"))


async def test_the_program_that_starts_the_server_can_name_the_provider(shop, launch, monkeypatch):
    assert await (await launch(shop.uri())).request("subagent/model", agent="plan") == {"model": None}

    custom = {"baseUrl": "http://127.0.0.1/never-called", "model": "coder"}
    monkeypatch.setenv("SIDECAR_SETTINGS", json.dumps({"provider": "custom", "providers": {"custom": custom}}))
    assert await (await launch(shop.uri())).request("subagent/model", agent="plan") == {"model": "custom:coder"}
