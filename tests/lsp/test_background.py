"""What the server does unasked: indexing, checks on save, and diagnostics for settings."""

import asyncio

import pytest

from sidecar import Engine
from sidecar.folders import cache_folder, config_folder
from tests.support.api import Failure, reviewer


async def test_a_save_runs_the_structural_checks_and_no_model(shop, api, launch):
    shop.commit()
    cart, checkout = shop.uri("shop/cart.py"), shop.uri("shop/checkout.py")
    editor = await launch(shop.uri())
    editor.open(cart, shop.read("shop/cart.py"))

    editor.replace(cart, "def total", "def amount")
    editor.save(shop, "shop/cart.py")
    [first, *_] = await editor.until(lambda: editor.published(checkout)["diagnostics"])
    assert "total" in editor.covered(shop.read("shop/checkout.py"), first["range"])

    editor.replace(cart, "def amount", "def total")
    editor.save(shop, "shop/cart.py")
    await editor.diagnostics(checkout, 0)

    editor.replace(cart, "def total", "def amount")
    editor.save(shop, "shop/cart.py")
    await editor.until(lambda: editor.published(checkout)["diagnostics"])
    editor.close(cart)
    shop.git("checkout", ".")
    await editor.diagnostics(checkout, 0)
    assert not api.requests and not editor.messages() and (await editor.request("subagent/list"))["tasks"] == []


@pytest.mark.parametrize("in_git", [True, False])
async def test_saving_a_file_that_is_never_read_says_nothing(shop, launch, in_git):
    (shop.commit if in_git else shop.write)("#- .gitignore\nbuild/\n")
    editor = await launch(shop.uri())
    unread = {".env": "KEY=1\n", "build/out.py": "x = 1\n", ".git/COMMIT_EDITMSG": "Words\n", "data.bin": "\0\1"}
    conflicted = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"

    for number, (path, text) in enumerate(unread.items()):
        if in_git or not path.startswith(".git/"):
            for each, words in {path: text, f"merged{number}.py": conflicted}.items():
                editor.open(shop.uri(each), words)
                editor.save(shop, each)
            await editor.diagnostics(shop.uri(f"merged{number}.py"), 1)
    assert not editor.messages()


async def test_only_the_user_turns_on_model_review_on_save(shop, api, launch, user_settings):
    shop.commit('#- .sidecar/config.json\n{"review": {"onSave": "model"}}\n')
    api.script(reviewer(shop.marks[0].finding()))
    cart, editor = shop.uri("shop/cart.py"), await launch(shop.uri())
    editor.open(cart, shop.read("shop/cart.py"))
    editor.replace(cart, "def total", "def amount")
    editor.save(shop, "shop/cart.py")
    await editor.until(lambda: editor.published(shop.uri("shop/checkout.py"))["diagnostics"])
    assert not api.requests

    user_settings(review={"onSave": "model"})
    editor.save(shop, "shop/cart.py")
    await editor.diagnostics(cart, 1)

    api.script(lambda _: Failure(401))
    editor.replace(cart, "label", "name")
    editor.save(shop, "shop/cart.py")
    assert (await editor.message("on save"))["type"] == 2
    await editor.diagnostics(cart, 1)


async def test_bad_settings_and_agent_files_are_diagnostics_until_they_are_mended(shop, launch, user_settings):
    shop.write("""
        #- .sidecar/config.json
        {
          "limits": {"concurrency": "many"}
        }
        #- .sidecar/agents/docs.md
        ---
        name: docs
        maxIterations: lots
        ---
        Write docs.
    """)
    editor, settings = await launch(shop.uri()), shop.uri(".sidecar/config.json")

    [problem] = await editor.diagnostics(settings, 1)
    assert (problem["range"]["start"]["line"], problem["severity"]) == (1, 1) and "concurrency" in problem["message"]
    assert await editor.until(lambda: editor.published(shop.uri(".sidecar/agents/docs.md"))["diagnostics"])
    error = await editor.error("subagent/explore", task="pay")
    assert error["code"] == -32803 and "config.json:2" in error["message"]

    shop.write("#- .sidecar/config.json\n{}\n")
    await editor.diagnostics(settings, 0)
    assert (await editor.request("subagent/explore", task="pay"))["status"] == "completed"

    user_settings(limits=5)
    users = config_folder() / "config.json"
    editor.open(users.as_uri(), users.read_text())
    editor.notify("textDocument/didSave", textDocument={"uri": users.as_uri()})
    await editor.diagnostics(users.as_uri(), 1)
    assert not editor.messages()


async def test_the_editors_settings_are_pushed_or_pulled(shop, launch):
    async def explore_model(editor):
        agents = (await editor.request("subagent/agents"))["agents"]
        return next(agent["model"] for agent in agents if agent["name"] == "explore")

    def section(model):
        return {"subagents": {"explore": {"model": model}}}

    on_request = {"workspace": {"configuration": True, "didChangeConfiguration": {"dynamicRegistration": True}}}
    editor = await launch(shop.uri(), capabilities=on_request, initializationOptions={"sidecar": section("first")})
    assert await explore_model(editor) == "first"
    [asked] = editor.received("client/registerCapability")
    assert [each["method"] for each in asked["registrations"]] == ["workspace/didChangeConfiguration"]
    editor.notify("workspace/didChangeConfiguration", settings={"sidecar": section("pushed")})
    assert await explore_model(editor) == "pushed"
    editor.client.set_configuration(section("pulled"), section="sidecar", scope_uri=shop.uri())
    editor.notify("workspace/didChangeConfiguration", settings=None)
    assert await explore_model(editor) == "pulled"

    editor.client.set_configuration({"limits": 5}, section="sidecar", scope_uri=shop.uri())
    editor.notify("workspace/didChangeConfiguration", settings=None)
    await editor.message("The editor's settings: limits")


async def test_the_index_is_built_in_the_background_with_progress(project, launch):
    project.write("".join(f"#- m{n}.py\ndef function_{n}(): pass\n" for n in range(250)))
    editor = await launch(project.uri())

    [created] = await editor.until(lambda: editor.received("window/workDoneProgress/create"))
    await editor.until(lambda: editor.progress(created["token"])[-1:] == [{"kind": "end"}])

    begin = editor.progress(created["token"])[0]
    assert begin["title"] == "Indexing project" and "of 250 files" in begin["message"]
    assert len(editor.progress(created["token"])) <= 102


async def test_a_file_in_no_workspace_folder_works_from_its_repository_or_folder(shop, tmp_path, launch):
    shop.commit()
    stray = type(shop)(tmp_path / "stray").write("#- note.py\ndef lonely(): pass\n")
    editor = await launch()
    editor.open("untitled:Untitled-1", "x")
    editor.open(shop.uri("not/yet/saved.py"), "def unsaved_name(): pass\n")

    report = await editor.request("subagent/explore", task="unsaved_name", uri="untitled:Untitled-1")
    assert (report["root"], report["references"][0]["path"]) == (str(shop.root), "not/yet/saved.py")
    report = await editor.request("subagent/explore", task="lonely", uri=stray.uri("note.py"))
    assert (report["root"], report["references"][0]["path"]) == (str(stray.root), "note.py")


async def test_a_home_folder_is_never_indexed_but_a_project_in_it_works(project, home, launch):
    inner = type(project)(home / "code")
    inner.commit("#- a.py\ndef inner(): pass\n")
    (home / "private.py").write_text("def private(): pass\n")
    editor = await launch(home.as_uri(), cwd=home)
    editor.open((home / "private.py").as_uri(), "def private(): pass\n")
    editor.notify("textDocument/didSave", textDocument={"uri": (home / "private.py").as_uri()})

    assert "home folder" in (await editor.error("subagent/search", query="private"))["message"]
    assert not [file for file in cache_folder().rglob("*") if file.is_file()]
    editor.open(inner.uri("a.py"), inner.read("a.py"))
    assert (await editor.request("subagent/search", query="inner"))["references"][0]["path"] == "a.py"
    assert not editor.messages()


@pytest.mark.parametrize("found_by", ["a commit review", "a save", "a save, then committed"])
@pytest.mark.parametrize("definition", ["def amount(prices)", "def total(prices, tax)"])
async def test_a_broken_use_outlives_saves_until_it_is_mended(shop, launch, found_by, definition):
    shop.commit()
    cart, checkout = shop.uri("shop/cart.py"), shop.uri("shop/checkout.py")
    editor = await launch(shop.uri())
    editor.open(cart, shop.read("shop/cart.py"))
    editor.open(checkout, shop.read("shop/checkout.py"))
    editor.replace(cart, "def total(prices)", definition)
    if found_by == "a commit review":
        shop.write_bytes("shop/cart.py", editor.texts[cart].encode())
        shop.commit()
        await editor.request("subagent/review", scope="commit", noModel=True)
    else:
        editor.save(shop, "shop/cart.py")
    found = await editor.until(lambda: editor.published(checkout)["diagnostics"])
    if found_by == "a save, then committed":
        shop.commit()

    editor.splice(checkout, 0, 0, "# A note.\n")
    for number, path in enumerate(["shop/checkout.py", "shop/cart.py"]):
        editor.save(shop, path)
        # Saves are checked in order, so this one's finding shows that the one before is done.
        editor.open(shop.uri(f"merged{number}.py"), "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")
        editor.save(shop, f"merged{number}.py")
        await editor.diagnostics(shop.uri(f"merged{number}.py"), 1)
        await editor.request("subagent/review", uri=shop.uri(path), noModel=True)
        standing = editor.published(checkout)["diagnostics"]
        assert [each["data"] for each in standing] == [each["data"] for each in found]

    editor.replace(cart, definition, "def total(prices)")
    editor.save(shop, "shop/cart.py")
    await editor.diagnostics(checkout, 0)


async def renamed_and_saved(shop, launch):
    shop.commit()
    editor = await launch(shop.uri())
    editor.open(shop.uri("shop/cart.py"), shop.read("shop/cart.py"))
    editor.replace(shop.uri("shop/cart.py"), "def total", "def amount")
    editor.save(shop, "shop/cart.py")
    await editor.until(lambda: editor.published(shop.uri("shop/checkout.py"))["diagnostics"])
    return editor


@pytest.mark.parametrize("then", ["reloads", "closes"])
async def test_errors_go_when_the_editor_takes_a_stashed_file_s_text_and_return_with_it(shop, launch, then):
    editor, cart, checkout = (
        await renamed_and_saved(shop, launch),
        shop.uri("shop/cart.py"),
        shop.uri("shop/checkout.py"),
    )
    shop.git("stash")
    # The watcher tells of the change while the buffer still holds the new name.
    shop.write("#- .sidecar/config.json\n{\n")
    await editor.diagnostics(shop.uri(".sidecar/config.json"), 1)
    (shop.root / ".sidecar/config.json").unlink()
    await editor.diagnostics(shop.uri(".sidecar/config.json"), 0)
    assert editor.published(checkout)["diagnostics"]

    editor.replace(cart, "def amount", "def total") if then == "reloads" else editor.close(cart)
    await editor.diagnostics(checkout, 0)

    shop.git("stash", "pop")
    if then == "reloads":
        editor.replace(cart, "def total", "def amount")
    await editor.until(lambda: editor.published(checkout)["diagnostics"])
    assert not editor.messages()


async def test_errors_go_whose_cause_went_while_no_server_ran(shop, launch):
    await (await renamed_and_saved(shop, launch)).stop()
    shop.git("checkout", ".")
    editor = await launch(shop.uri())
    async with Engine(shop.root) as engine, asyncio.timeout(editor.patience):
        while engine.board.paths():
            await asyncio.sleep(0.1)
    await editor.until(lambda: not editor.published(shop.uri("shop/checkout.py"))["diagnostics"])


async def test_a_rename_is_fixed_for_one_use_or_for_all(project, launch):
    uses = {"a.py": "from lib import total\nprint('😀', total([]))\n", "b.py": "import lib\nlib.total([])\n"}
    project.commit("#- lib.py\ndef total(prices): ...\n" + "".join(f"#- {path}\n{text}" for path, text in uses.items()))
    lib, first, second = map(project.uri, ["lib.py", *uses])
    editor = await launch(project.uri())
    editor.open(lib, project.read("lib.py"))
    editor.open(first, uses["a.py"])
    editor.replace(lib, "total", "amount")
    editor.save(project, "lib.py")
    [diagnostic] = await editor.diagnostics(first, 1)

    def results(edit):
        changes = {change["textDocument"]["uri"]: change["edits"] for change in edit["documentChanges"]}
        return [editor.edited(text, changes.get(project.uri(path), [])) for path, text in uses.items()]

    fix, fix_all, *_ = await editor.actions(first, diagnostic["range"])
    mended = [text.replace("total", "amount") for text in uses.values()]
    assert results(fix["edit"]) == [mended[0], uses["b.py"]]
    await editor.diagnostics(second, 1)
    await editor.request("workspace/executeCommand", fix_all["command"])
    [asked] = await editor.until(lambda: editor.received("workspace/applyEdit"))
    assert (fix_all["title"], results(asked["edit"])) == ("Fix all uses: `total` no longer exists", mended)


async def test_a_client_that_asks_for_it_hears_once_that_a_save_breaks_other_files(shop, launch):
    shop.commit()
    cart = shop.uri("shop/cart.py")
    editor = await launch(shop.uri(), initializationOptions={"announceBreaks": True})
    editor.open(cart, shop.read("shop/cart.py"))
    editor.replace(cart, "def total", "def amount")
    editor.save(shop, "shop/cart.py")
    await editor.message("This save breaks 1 other file: shop/checkout.py:")
    [first, *_] = await editor.until(lambda: editor.published(shop.uri("shop/checkout.py"))["diagnostics"])
    assert "'total'" in first["message"] and "`" not in first["message"]

    editor.replace(cart, "def count", "<<<<<<< ours\n=======\n>>>>>>> theirs\ndef count")
    editor.save(shop, "shop/cart.py")
    await editor.until(lambda: editor.published(cart)["diagnostics"])
    assert len(editor.messages()) == 1
