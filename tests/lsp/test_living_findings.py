"""Findings as diagnostics: where they stand, how they move, and what can be done with them."""

import random

import pytest

from sidecar import Engine
from tests.support.api import call, reviewer, submit


async def reviewed(shop, api, launch, **options):
    """An editor in which cart.py has one finding, with a fix, and is not open."""
    related = [shop.marks[1].claim(note="the caller")]
    api.script(reviewer(shop.marks[0].finding(replacement="sum(\n        prices)", related=related)))
    editor = await launch(shop.uri(), **options)
    report = await editor.request("subagent/review", uris=[shop.uri("shop/cart.py")])
    assert report["status"] == "completed", report
    return editor, shop.uri("shop/cart.py")


async def test_a_finding_follows_edits_goes_with_its_code_and_returns_on_undo(shop, api, launch):
    editor, cart = await reviewed(shop, api, launch)
    text, quote = shop.read("shop/cart.py"), shop.marks[0].quote

    [diagnostic] = editor.published(cart)["diagnostics"]
    assert editor.covered(text, diagnostic["range"]) == quote
    assert (diagnostic["source"], diagnostic["code"], diagnostic["severity"]) == ("sidecar", "bug", 1)
    assert diagnostic["message"] == "Wrong result\nIt gives a wrong result."
    [related] = diagnostic["relatedInformation"]
    assert (related["location"]["uri"], related["message"]) == (shop.uri("shop/checkout.py"), "the caller")

    asked = len(api.requests)
    editor.open(cart, text)
    editor.replace(cart, "label =", "# \x0c\u2028\n    😀 =")
    [moved] = await editor.diagnostics(cart, 1)
    assert editor.covered(editor.texts[cart], moved["range"]) == quote and moved["data"] == diagnostic["data"]
    editor.replace(cart, "[1:]", "[0:]")
    await editor.diagnostics(cart, 0)
    editor.replace(cart, "[0:]", "[1:]")
    assert await editor.diagnostics(cart, 1) == [moved]

    editor.close(cart)
    await editor.until(lambda: editor.published(cart)["diagnostics"] == [diagnostic])
    shop.write_bytes("shop/cart.py", b"# On disk.\n" + text.encode())
    await editor.until(lambda: editor.published(cart)["diagnostics"][0]["range"]["start"]["line"] == 2)
    (shop.root / "shop/cart.py").unlink()
    await editor.diagnostics(cart, 0)
    assert len(api.requests) == asked


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_after_any_edits_each_diagnostic_covers_its_quote_and_the_buffers_agree(shop, api, launch, encoding):
    editor, cart = await reviewed(shop, api, launch, encoding=encoding)
    assert editor.capabilities["positionEncoding"] == encoding
    original, chance = "\ufeff" + shop.read("shop/cart.py"), random.Random(encoding)
    intact = survived = 0
    editor.open(cart, original)

    for step in range(150):
        text = editor.texts[cart]
        start = chance.randrange(1, len(text))
        start, end = (at + (text[at - 1 : at + 1] == "\r\n") for at in (start, start + chance.randrange(3)))
        new = "".join(chance.choices(["😀", "é", "€", " ", "\n", "\r\n", "\x0c", "\u2028", "("], k=chance.randrange(3)))
        editor.splice(cart, *((start, end, new) if step % 15 else (0, len(text), original)))
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": 999, "character": 0}}
        standing = [each["diagnostics"][0] for each in await editor.actions(cart, whole, only=["quickfix"])][:1]
        assert await editor.diagnostics(cart, len(standing)) == standing
        for diagnostic in standing:
            assert editor.covered(editor.texts[cart], diagnostic["range"]) == shop.marks[0].quote
            survived += 1
        intact += shop.marks[0].quote in editor.texts[cart]
    # A quote that is intact may still have grown into another word.
    assert survived > 0.75 * intact > 20

    api.script(lambda request: call("delete_file", path="shop/cart.py") if request.turn == 1 else submit())
    [edit] = (await editor.request("subagent/run", agent="general", task="Delete it."))["edits"]
    assert edit["oldText"] == editor.texts[cart].removeprefix("\ufeff").replace("\r\n", "\n")


@pytest.mark.parametrize(
    ("codec", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")], ids=lambda each: repr(each)
)
async def test_files_as_they_are_saved_give_the_editors_columns_and_line_ends(project, api, launch, codec, line_end):
    text = "prix = 'déjà payé, à côté' + wrong(1)\n# Le café est très généreux.\n".replace("\n", line_end)
    project.write_bytes("a.py", text.encode(codec))
    place = {"path": "a.py", "start_line": 1, "end_line": 1, "quote": "wrong(1)", "replacement": "abs(\n1)"}
    api.script(reviewer(place | {"severity": "warning", "category": "bug", "title": "Wrong", "message": "It is."}))
    editor, uri = await launch(project.uri(), encoding="utf-8"), project.uri("a.py")
    await editor.request("subagent/review", uris=[uri], thoroughness="quick")

    [diagnostic] = editor.published(uri)["diagnostics"]
    assert editor.covered(text, diagnostic["range"]) == "wrong(1)"
    editor.open(uri, text)
    [change] = (await editor.actions(uri, diagnostic["range"]))[0]["edit"]["documentChanges"]
    assert editor.edited(text, change["edits"]) == text.replace("wrong(1)", f"abs({line_end}1)")


async def test_code_actions_fix_explain_and_dismiss(shop, api, launch):
    editor, cart = await reviewed(shop, api, launch)
    editor.open(cart, shop.read("shop/cart.py"))
    editor.replace(cart, "def total", "import os\ndef total")
    [diagnostic] = await editor.diagnostics(cart, 1)
    asked, start = len(api.requests), diagnostic["range"]["start"]
    cursor, clean = {"start": start, "end": start}, {"start": start | {"line": 0}, "end": start | {"line": 0}}

    fix, explain, dismiss, review = await editor.actions(cart, cursor)
    assert [each["title"] for each in (fix, explain, dismiss, review)] == [
        *("Fix: Wrong result", "Explain: Wrong result", "Dismiss: Wrong result", "Review this file with Sidecar"),
    ]
    [change] = fix["edit"]["documentChanges"]
    assert change["textDocument"] == {"uri": cart, "version": 2} and "command" not in fix
    assert "return sum(\n        prices)\n" in editor.edited(editor.texts[cart], change["edits"])
    assert await editor.actions(cart, clean, triggerKind=2) == []
    [selection] = await editor.actions(cart, diagnostic["range"], only=["source"])
    assert selection["command"]["arguments"] == [{"uri": cart, "range": diagnostic["range"]}]
    assert len(api.requests) == asked

    api.script(submit("It skips the first price."))
    await editor.request("workspace/executeCommand", explain["command"])
    assert "It skips the first price." in await editor.page()
    assert "It gives a wrong result." in api.requests[-1].brief

    await editor.request("workspace/executeCommand", dismiss["command"])
    assert editor.published(cart)["diagnostics"] == []
    await editor.command("sidecar.restore")
    assert editor.published(cart)["diagnostics"] == [diagnostic]
    await editor.request("subagent/clear", uris=[shop.uri("shop/checkout.py")])
    assert editor.published(cart)["diagnostics"] == [diagnostic]
    await editor.command("sidecar.clear", "shop")
    assert editor.published(cart)["diagnostics"] == []


async def test_an_editor_with_no_capabilities_still_gets_the_fix(shop, api, launch):
    editor, cart = await reviewed(shop, api, launch, capabilities={})
    editor.open(cart, shop.read("shop/cart.py"))
    [diagnostic] = await editor.diagnostics(cart, 1)

    fix, *_ = await editor.actions(cart, diagnostic["range"])
    await editor.request("workspace/executeCommand", fix)

    [asked] = await editor.until(lambda: editor.received("workspace/applyEdit"))
    assert [edit["range"] for edit in asked["edit"]["changes"][cart]] == [diagnostic["range"]]
    assert not editor.received("window/workDoneProgress/create") + editor.received("workspace/configuration")


async def test_findings_and_dismissals_survive_a_kill(shop, api, launch):
    first, cart = await reviewed(shop, api, launch)
    [diagnostic] = first.published(cart)["diagnostics"]
    await first.request("subagent/dismiss", diagnostic["data"])
    first.process.kill()
    await first.process.wait()

    second = await launch(shop.uri())
    [dismissal] = (await second.request("subagent/dismissals"))["dismissals"]
    assert dismissal["id"] == diagnostic["data"]["findingId"]
    assert (await second.request("subagent/review", uris=[cart]))["findings"] == []
    await second.request("subagent/restore", diagnostic["data"])
    assert second.published(cart)["diagnostics"] == [diagnostic]

    third = await launch(shop.uri())
    assert await third.diagnostics(cart, 1) == [diagnostic]


async def test_diagnostics_go_out_under_the_editors_spelling(shop, tmp_path, api, launch):
    (link := tmp_path / "a link").symlink_to(shop.root)
    api.script(reviewer(shop.marks[0].finding()))
    editor = await launch(link.as_uri())
    plain = link.as_uri() + "/shop/cart.py"
    odd = plain.replace("cart", "%63art")
    await editor.request("subagent/review", uris=[shop.uri("shop/cart.py")], thoroughness="quick")
    assert len(editor.published(plain)["diagnostics"]) == 1

    editor.open(odd, shop.read("shop/cart.py"))
    await editor.diagnostics(odd, 1)
    assert editor.published(plain)["diagnostics"] == []

    editor.texts[plain], editor.versions[plain] = editor.texts[odd], 1
    editor.replace(plain, "def total", "\ndef total")
    await editor.until(lambda: editor.published(odd)["diagnostics"][0]["range"]["start"]["line"] == 2)
    assert {each["uri"] for each in editor.received("textDocument/publishDiagnostics")} == {plain, odd}

    removed = {"added": [], "removed": [{"uri": link.as_uri(), "name": "project"}]}
    editor.close(odd)
    del editor.texts[plain]
    await editor.diagnostics(plain, 1)
    editor.notify("workspace/didChangeWorkspaceFolders", event=removed)
    await editor.diagnostics(plain, 0)


async def test_a_range_that_ends_where_a_findings_line_starts_does_not_hold_it(shop, api, launch):
    editor, cart = await reviewed(shop, api, launch)
    editor.open(cart, shop.read("shop/cart.py"))
    above, start = {"line": 0, "character": 0}, {"line": 1, "character": 0}

    assert await editor.actions(cart, {"start": above, "end": start}, only=["quickfix"]) == []
    assert len(await editor.actions(cart, {"start": start, "end": start}, only=["quickfix"])) == 3


async def test_related_places_go_only_to_an_editor_that_accepts_them(shop, api, launch):
    editor, cart = await reviewed(shop, api, launch, capabilities={})

    [diagnostic] = editor.published(cart)["diagnostics"]
    assert "relatedInformation" not in diagnostic


async def test_what_a_terminal_or_another_window_dismisses_goes_from_every_editor(shop, api, launch):
    editor, cart = await reviewed(shop, api, launch)
    id = editor.published(cart)["diagnostics"][0]["data"]["findingId"]
    other = await launch(shop.uri())
    await other.diagnostics(cart, 1)

    await other.request("subagent/dismiss", findingId=id)
    await editor.diagnostics(cart, 0)
    async with Engine(shop.root) as terminal:
        terminal.board.restore(id)
    await editor.diagnostics(cart, 1)
    await other.diagnostics(cart, 1)
