"""CommandHandlers, as an editor with no plugin sends them."""

import asyncio
import os
import threading

from sidecar.lsp.protocol.capabilities import COMMANDS
from sidecar.lsp.publishing.pages import MAX_KEPT, write_page
from tests.support.api import Failure, Turn, call, hang, reviewer, submit


async def test_a_question_returns_at_once_and_its_answer_is_pushed(shop, api, launch):
    gate = threading.Event()
    answer = submit("In shop/cart.py:2. ![x](https://example.invalid/a.png)", references=[shop.marks[0].claim()])
    api.script(Turn([answer], gate=gate), submit("Nobody else."), Failure(401))
    editor = await launch(shop.uri())

    assert list(await editor.command("sidecar.explore", "Where is the total?", "shop/checkout.py", 4)) == ["taskId"]
    gate.set()
    page = await editor.page()
    assert page.startswith("# Explore: Where is the total?\n") and "![" not in page
    assert "return total(prices)" in api.requests[0].brief

    uri = editor.received("window/showDocument")[0]["uri"]
    editor.open(uri, page)
    cursor = editor.position(page, page.index("In ["))
    [jump] = await editor.actions(uri, {"start": cursor, "end": cursor})
    await editor.request("workspace/executeCommand", jump["command"])
    await editor.page(2)
    shown = editor.received("window/showDocument")[1]
    assert (jump["title"], shown["uri"]) == ("Go to shop/cart.py:2", shop.uri("shop/cart.py"))
    assert shown["selection"]["start"]["line"] == 1

    await editor.command("sidecar.followUp", {"task": "Who else?", "uri": uri})
    assert "Nobody else." in await editor.page(3)
    assert "In shop/cart.py:2." in api.requests[1].brief

    await editor.command("sidecar.run", "plan Add a discount")
    failure = await editor.message('plan "Add a discount" failed')
    assert failure["type"] == 1 and "refused the API key" in failure["message"] and "**" not in failure["message"]


async def test_reviews_take_a_path_the_current_file_or_a_scope(shop, home, api, launch):
    shop.commit()
    cart = shop.uri("shop/cart.py")
    api.script(reviewer(shop.marks[0].finding()))
    editor = await launch(shop.uri())
    editor.open(cart, shop.read("shop/cart.py"))

    async def report(name, *arguments):
        started = await editor.command(name, *arguments)
        return (await editor.request("subagent/wait", taskIds=[started["taskId"]]))["tasks"][0]["report"]

    assert len((await report("sidecar.reviewFile"))["findings"]) == 1
    await editor.message("(1 file): 1 error")
    assert len(editor.published(cart)["diagnostics"]) == 1
    assert (await report("sidecar.reviewFile", {"uri": "shop/cart.py", "lines": [4, 5]}))["findings"] == []
    assert "checkout.py" in (await report("sidecar.review", "shop/checkout.py"))["summary"]
    assert "shop/cart.py" in (await report("sidecar.reviewFile", "cart.py"))["summary"]
    from_home = "~/" + os.path.relpath(shop.root / "shop/checkout.py", home)
    assert "shop/checkout.py" in (await report("sidecar.reviewFile", from_home))["summary"]
    assert "staged" in (await report("sidecar.review", "staged"))["summary"].lower()
    assert "uncommitted" in (await report("sidecar.reviewChanges"))["summary"].lower()
    assert not editor.received("window/showDocument")
    assert (await report("sidecar.reviewBranch", "no-such-branch"))["status"] == "failed"
    await editor.message("no-such-branch")
    assert "no-such-branch" in await editor.page()


async def test_cancel_with_no_argument_stops_everything(shop, api, launch):
    api.script(lambda _: hang())
    editor = await launch(shop.uri())
    for name in ("sidecar.explore", "sidecar.ask"):
        await editor.command(name, "x")
    await asyncio.to_thread(api.wait_for_request, 2)

    assert [task["state"] for task in (await editor.command("sidecar.cancel"))["tasks"]] == ["cancelled"] * 2

    await editor.command("sidecar.tasks")
    assert (await editor.page()).count("cancelled") == 2
    await editor.command("sidecar.usage")
    assert "| Total" in await editor.page(2)


async def test_every_command_with_no_arguments_answers_or_says_what_it_needs(shop, launch):
    editor = await launch(shop.uri())
    assert editor.capabilities["executeCommandProvider"]["commands"] == [f"sidecar.{name}" for name in COMMANDS]

    await editor.command("sidecar.search", "pay")
    assert f"]({shop.uri('shop/checkout.py')}#L3)" in await editor.page(1)
    await editor.command("sidecar.agents")
    assert "- **explore** (" in await editor.page(2)

    for name in COMMANDS:
        response = await editor.response(editor.send("workspace/executeCommand", command=f"sidecar.{name}"))
        if error := response.get("error"):
            assert error["code"] == -32602 and "There is no command" not in error["message"], (name, error)
            assert any(words.removeprefix("Sidecar: ") in error["message"] for words in editor.messages())
    await editor.error("workspace/executeCommand", command="sidecar.search", arguments=["not", "quoted"])
    await editor.message("Put a text in quotes")
    await editor.error("workspace/executeCommand", command="sidecar.open", arguments=["[x](command:quit)"])
    assert "](" not in editor.messages()[-1]


def test_old_pages_are_deleted():
    pages = [write_page("../a: question?", "text") for _ in range(MAX_KEPT + 5)]
    assert len(list(pages[0].parent.iterdir())) == MAX_KEPT
    assert pages[-1].name.startswith("a-question-") and pages[-1].exists()


async def test_a_review_of_nothing_does_not_read_as_a_pass(launch, shop, api):
    shop.commit()
    editor = await launch(shop.uri())
    await editor.command("sidecar.reviewStaged")
    assert "nothing for the model to review" in (await editor.message("completed"))["message"]


async def test_a_double_click_on_apply_sends_the_edit_once(shop, api, launch):
    api.script(call("create_file", path="shop/new.py", content="x = 1\n"), submit())
    editor = await launch(shop.uri())
    await editor.request("subagent/run", agent="general", task="Add it.")
    await asyncio.gather(editor.command("sidecar.apply"), editor.command("sidecar.apply"))
    await editor.until(lambda: editor.received("workspace/applyEdit"))
    await editor.command("sidecar.apply")
    await editor.request("subagent/list")
    assert len(editor.received("workspace/applyEdit")) == 1
