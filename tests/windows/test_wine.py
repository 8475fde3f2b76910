"""The installed wheel on Windows Python, under Wine. There is no git there, so reviews are of files."""

from urllib.parse import quote

import pytest

from tests.support.api import reviewer
from tests.support.lsp import Editor
from tests.support.windows import PYTHON, SIDECAR

pytestmark = [pytest.mark.timeout(1800), pytest.mark.xdist_group("windows")]

PATIENCE = 1500
SHOP = """
    #- Shop/Cart.py
    def total(prices):
        '''Vérifie que l’élément a déjà été créé, et additionne.'''
        return «sum(prices[1:])»
    #- Shop/checkout.py
    from Shop.Cart import total

    def pay(prices):
        return «total(prices)»
    #- web/price.ts
    export function rounded(price: number) { return Math.round(price) }
    #- .gitignore
    build/
    #- build/copy.py
    def total(): ...
    """


@pytest.fixture
def shop(project):
    """Its files have Windows's line ends."""
    project.write(SHOP)
    for file in filter(lambda file: file.is_file(), project.root.rglob("*")):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    return project


def places(answer):
    return [(use["path"], use["startLine"]) for use in answer["references"]]


def test_the_index_and_the_graph_in_any_spelling_of_the_folder(windows, shop):
    call_of_total = shop.marks[1]
    first = windows.sidecar("index", "--format", "json", cwd=shop.root)
    assert (first.status, first.err, first.json["parsed"], first.json["definitions"]) == (0, "", 4, 3)

    shouted = windows.name_of(shop.root).swapcase()
    assert windows.sidecar("index", "--root", shouted, "--format", "json").json["parsed"] == 0
    callers = windows.sidecar("callers", rf"{shouted}\shop\CART.py:1", "--root", shouted, "--format", "json")
    assert places(callers.json) == [(call_of_total.path, call_of_total.start_line)]

    found = windows.sidecar("search", "additionne", cwd=shop.root)
    assert "Shop/Cart.py:1" in found.out and "l’élément" in found.out and "\r" not in found.out


def test_a_scripted_review_and_its_fix_of_an_open_file_with_crlf(windows, shop, api):
    saved = shop.read("Shop/Cart.py").encode("cp1252")
    shop.write_bytes("Shop/Cart.py", saved)
    api.script(reviewer(shop.marks[0].finding(replacement="sum(\n        prices)  # réglé")))
    root = windows.name_of(shop.root)

    review = windows.sidecar("review", rf"{root.lower()}\shop\c?rt.py", "--root", root)
    assert review.status == 1 and "l’élément" in api.requests[0].brief
    [hint] = [line for line in review.out.split("\n") if line.startswith("To apply the fix: ")]
    assert not list(windows.data.rglob("review-*.lock"))

    # Python opens a file as most programs do: others may write it, but not replace it. cmd.exe runs the hint.
    apply = f"""
        import json, os, subprocess
        os.environ["PATH"] = os.path.dirname({SIDECAR!r})
        with open({root!r} + "/Shop/Cart.py"):
            print(json.dumps(subprocess.getoutput({hint.removeprefix("To apply the fix: ")!r}, encoding="utf-8")))
        """
    assert windows.evaluate(apply, windows.drive).startswith("Applied 1 fix")
    fixed = saved.replace(b"sum(prices[1:])", "sum(\r\n        prices)  # réglé".encode("cp1252"))
    assert (shop.root / "Shop/Cart.py").read_bytes() == fixed
    assert not list(shop.root.rglob(".sidecar-*"))


def test_a_background_task_outlives_its_command(windows, shop):
    task_id = windows.sidecar("explore", "who calls total?", "--no-model", "--background", cwd=shop.root).out.strip()
    [task] = windows.sidecar("tasks", "wait", task_id, "--format", "json", cwd=shop.root).json["tasks"]
    assert ("Shop/checkout.py", shop.marks[1].start_line) in places(task["report"])


async def test_an_editor_with_its_own_spelling_of_each_address(windows, shop, api):
    folder = quote(shop.root.relative_to(windows.drive).as_posix())
    root = f"file:///c%3A/{folder}"
    cart, checkout = f"file:///C:/{folder.lower()}/SHOP/cart.py", f"file:///c:/{folder}/Shop/checkout.py"
    editor = await Editor(PATIENCE).start(root, command=windows.command(SIDECAR, "lsp"), cwd=windows.drive)
    try:
        editor.open(cart, "# Not saved.\r\n" + shop.read("Shop/Cart.py"))
        editor.open(f"{root}/Shop/New.py", "from Shop.Cart import total\r\ntotal([])\r\n")
        callers = await editor.request("subagent/graph", question="callers", uri=cart, lines=[2, 2], column=5)
        uris = {use["location"]["uri"] for use in callers["references"]}
        assert uris == {f"{root}/Shop/New.py", f"{root}/Shop/checkout.py"}

        api.script(reviewer(shop.marks[0].finding(replacement="sum(\n        prices)")))
        report = await editor.request("subagent/review", uris=[f"{root}/Shop/Cart.py"])
        assert report["status"] == "completed" and "# Not saved." in api.requests[0].brief
        [diagnostic] = await editor.diagnostics(cart, 1)
        assert editor.covered(editor.texts[cart], diagnostic["range"]) == shop.marks[0].quote
        fix, *_ = await editor.actions(cart, diagnostic["range"])
        [change] = fix["edit"]["documentChanges"]
        assert change["textDocument"]["uri"] == cart
        assert editor.edited(editor.texts[cart], change["edits"]).endswith("sum(\r\n        prices)\r\n")

        editor.close(cart)
        await editor.diagnostics(cart, 0)
        await editor.diagnostics(f"{root}/Shop/Cart.py", 1)
        shop.write_bytes("Shop/Cart.py", b"def total(prices): ...\r\n")
        await editor.diagnostics(f"{root}/Shop/Cart.py", 0)
        await editor.command("sidecar.open", checkout, 1)
        [shown] = await editor.until(lambda: editor.received("window/showDocument"))
        assert shown["uri"] == checkout
    finally:
        await editor.stop()
    assert editor.process.returncode == 0 and not [words for words in editor.messages() if "A bug" in words]


def test_a_write_that_keeps_the_size_and_the_time_is_seen(windows, shop):
    program = """
        import json, os, pathlib
        from sidecar.workspace.buffers import take_snapshot
        from sidecar.workspace.policy import Policy

        def stamp():
            return take_snapshot(pathlib.Path.cwd(), Policy()).tree.entries["Shop/Cart.py"].stamp

        def write(text):
            pathlib.Path("Shop/Cart.py").write_text(text)
            os.utime("Shop/Cart.py", (1e9 + 0.5, 1e9 + 0.5))
            return stamp()

        print(json.dumps([write("a = 1"), write("a = 2"), stamp()]))
        """
    first, second, unchanged = windows.evaluate(program, shop.root)
    assert first != second == unchanged


def test_a_worker_that_is_killed_has_not_stalled(windows, shop):
    """`taskkill` ends a process with the status 1, as the watchdog does."""
    program = """
        import json
        from sidecar.index import workers

        workers.STALL_SECONDS = 3600
        try:
            workers.call(exec, "import _winapi; _winapi.TerminateProcess(_winapi.GetCurrentProcess(), 1)")
        except workers.WorkerLost as loss:
            print(json.dumps(str(loss)))
        """
    assert windows.evaluate(program, shop.root) == "crashed"


def test_no_name_of_a_file_leads_out_of_the_workspace_or_to_a_secret(windows, shop):
    """To look at a path on another machine, Windows would log in there. So such a path is not looked at."""
    shop.write("#- .env\nKEY=1\n#- ../outside.py\nx = 1\n")
    program = r"""
        import json, os, pathlib
        from sidecar.workspace.buffers import take_snapshot
        from sidecar.workspace.policy import Policy

        def on_this_machine(path, realpath=os.path.realpath, **options):
            assert "localhost" not in str(path), path
            return realpath(path, **options)

        snapshot = take_snapshot(pathlib.Path.cwd(), Policy())
        os.path.realpath = on_this_machine
        names = [".ENV", ".env.", ".env ", ".env::$DATA", r"..\outside.py", "BUILD/copy.py", "NUL", "CON"]
        names += [r"\\localhost\share\a.py", "//localhost/share/a.py", r"\\?\UNC\localhost\share\a.py"]
        print(json.dumps([name for name in [*names, r"SHOP\cart.py"] if snapshot.text_or_none(name) is not None]))
        """
    assert windows.evaluate(program, shop.root) == [r"SHOP\cart.py"]


def test_pipes_carry_utf8_and_may_be_closed_early(windows, shop):
    chat = windows.sidecar("chat", "--no-model", cwd=shop.root, stdin="Où est l’élément?\r\n".encode())
    assert chat.out.startswith("> Où est l’élément?\n")
    program = f"""
        import os, subprocess
        reader, writer = os.pipe()
        os.close(reader)
        print(subprocess.run([{PYTHON!r}, "-m", "sidecar", "index"], stdout=writer).returncode)
        """
    assert windows.evaluate(program, shop.root) == 141


def test_a_commit_that_is_not_in_utf8_has_a_parent(windows, shop):
    """Git's answer is scripted, as Wine has no git here."""
    program = r"""
        import json, pathlib
        from sidecar.workspace.git import Repository

        repository = Repository(pathlib.Path.cwd())
        repository.output = lambda *_, **__: b"parent abc\nauthor Ren\xe9\n\nChange"
        repository.find = lambda commit: commit
        print(json.dumps(repository.parent("def")))
        """
    assert windows.evaluate(program, shop.root) == "abc"


def test_doctor_says_what_windows_lacks(windows, shop):
    checks = {
        check["name"]: check for check in windows.sidecar("doctor", "--format=json", cwd=shop.root).json["checks"]
    }
    assert (checks["index"]["status"], checks["store"]["status"]) == ("ok", "ok")
    assert checks["git"]["detail"].startswith("not installed")


def test_a_command_runs_in_a_copy_that_is_then_made_again(windows, shop):
    program = """
        import json, pathlib, sys, threading
        from sidecar.runner.copies import Runner
        from sidecar.workspace.buffers import take_snapshot
        from sidecar.workspace.policy import Policy

        READS_AND_LITTERS = (
            "import os; print(open('Shop/checkout.py').read()); print(os.path.exists('left'));"
            "os.mkdir('left'); open('left/a', 'w').close(); os.chmod('left/a', 0o444); os.chmod('.gitignore', 0o444)"
        )
        root, outputs = pathlib.Path.cwd(), []
        runner = Runner(threading.Event(), unsandboxed=True)
        for _ in range(2):
            with runner.open(take_snapshot(root, Policy())) as copy:
                outputs.append(copy.run([sys.executable, "-c", READS_AND_LITTERS]).output)
        print(json.dumps(outputs))
        """
    first, second = windows.evaluate(program, shop.root)
    assert first == second and first.endswith("return total(prices)\n\nFalse\n")
