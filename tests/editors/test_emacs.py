"""The Emacs package in a real Emacs, with the real server and the scripted API."""

import json
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from tests.support.api import Failure, Turn, call, hang, reviewer, submit
from tests.support.editors import PATIENCE, find_editor, unavailable
from tests.support.proofs import REPRODUCTION, needs_sandbox, proving, slow_project
from tests.support.pulls import on_github
from tests.support.terminal import (
    FIXED,
    QUOTE,
    SHOP,
    TILL,
    TITLE,
    Terminal,
    holds_new_files,
    shop_answer,
    shop_edits,
    shop_finding,
)

PACKAGE = Path(__file__).parents[2] / "editors" / "emacs"
INIT = f"""
    (add-to-list 'load-path {json.dumps(str(PACKAGE))})
    (require 'sidecar)
    (global-sidecar-mode)
    (keymap-global-set "C-c s" 'sidecar-map)

    (setq inhibit-startup-screen t native-comp-jit-compilation nil python-indent-guess-indent-offset nil)
    (global-display-line-numbers-mode)
    (dolist (face '(flymake-error flymake-warning eglot-diagnostic-tag-unnecessary-face))
      (face-spec-set face '((t :underline t))))
"""
EGLOT = """
    (require 'eglot)
    (add-to-list 'eglot-server-programs '(python-mode "ruff" "server"))
"""

pytestmark = pytest.mark.timeout(8 * PATIENCE)


@pytest.fixture
def emacs():
    program = find_editor("emacs", "emacs")
    version = re.search(r"\d+", subprocess.check_output([program, "--version"], text=True))[0]
    if int(version) < 29:
        unavailable(f"{program} is version {version}, and the package needs 29")
    return program


@pytest.fixture
def start(emacs, project, home, api):
    project.write(SHOP)
    started = []

    def start(*arguments, also=""):
        (home / ".emacs").write_text(INIT + also)
        started.append(Terminal([emacs, "-nw", "--no-site-file", "shop/cart.py", *arguments], project.root, 170))
        started[-1].see("def total")
        return started[-1]

    yield start
    for terminal in started:
        terminal.close()


def test_a_finding_is_drawn_moved_dismissed_and_fixed_beside_eglot(start, project, api):
    project.commit()
    api.script(reviewer(shop_finding(project)))
    # The command runs as Emacs starts, so it has to wait for the server.
    editor = start("-f", "sidecar-review", also=EGLOT)

    editor.see("review done: 1 finding", "shop/cart.py:5 · error", TITLE)
    editor.see_squiggle(QUOTE, r"^\W*5 +label")
    # Eglot replaces the buffer's Flymake backends as it starts.
    run(editor, "eglot")
    editor.see_squiggle("os", "import os")
    editor.see_squiggle(QUOTE)

    # Replacing the whole text leaves nothing for Emacs to move by itself.
    whole = "(delete-and-extract-region 1 (point-max))"
    evaluate(editor, rf'(insert "#\n" (string-replace "caf" "\U0001F9FE caf" {whole}))')
    editor.see_squiggle(QUOTE, r"^\W*6 +label.*🧾")

    editor.press("M-g", "g", "6", "Enter", "C-c", "s", "d")
    editor.see_no_squiggle("label, due = .*🧾")
    run(editor, "sidecar-restore")
    editor.see(f"shop/cart.py: {TITLE}")
    editor.press("Enter")
    editor.see_squiggle(QUOTE)

    api.script(submit("It raises the total."), submit("Only this one."))
    editor.press("C-c", "s", "y")
    editor.see("It raises the total.")
    editor.press("C-c", "s", "u")
    editor.enter("any others?")
    editor.see("Only this one.")
    assert "It raises the total." in api.requests[-1].everything

    editor.press("C-c", "s", "f")
    editor.see(f'🧾 café", {FIXED}')
    editor.see_no_squiggle("label, due = .*🧾")
    editor.see_squiggle("os", "import os")
    assert QUOTE in project.read("shop/cart.py")

    editor.press("C-c", "s", "i")
    editor.see("review done: nothing to review")


@needs_sandbox
def test_a_run_shows_progress_is_cancelled_and_gives_a_proof_that_becomes_a_test(start, project, api):
    api.script(proving(slow_project(project), REPRODUCTION))
    editor = start()
    evaluate(editor, '(progn (find-file "../cart.py") (search-forward "-="))')
    editor.press("C-c", "s", "R")
    editor.see("running the slow check")
    editor.press("C-c", "s", "k")
    editor.see_no("running the slow check")

    (project.root / "slow").unlink()
    editor.press("C-c", "s", "R")
    editor.see("review done: 1 finding", "AssertionError: -3")
    editor.see_squiggle("result -= price")
    editor.press("C-c", "s", "P")
    editor.see_no("Reviewed the uncommitted")
    editor.see("passes on the base")
    editor.press("C-c", "s", "T")
    editor.see("Added the test")
    evaluate(editor, "(save-some-buffers t)")
    test = project.root / "check_cart.py"
    editor.wait(lambda: test.exists() and test.read_text() == REPRODUCTION["content"])


def test_the_callers_of_the_name_at_point(start, project):
    project.commit(TILL)
    editor = start()
    evaluate(editor, '(progn (find-file "till.py") (search-forward ", tot"))')
    editor.press("C-c", "s", "g")
    editor.enter("callers")
    editor.see("Callers", "shop/till.py:3 in ring_up")


def test_a_branch_is_reviewed_as_it_stands_with_what_flymake_shows(start, project, api):
    project.commit()
    api.script(reviewer())
    editor = start(also=EGLOT)
    evaluate(editor, r'(progn (goto-char (point-max)) (insert "due = unk" "nown\n"))')
    run(editor, "eglot")
    editor.see_squiggle("unknown")
    editor.press("C-c", "s", "B")
    editor.enter("main")
    editor.see("review done")
    [request] = api.requests
    assert "+|due = unknown" in request.brief
    assert re.search(">shop/cart.py:7 Flymake error: .*Undefined name `unknown`", request.brief)


@on_github
def test_a_pull_request_is_reported_and_then_drawn_once_checked_out(forge, start, project, api):
    api.script(reviewer(forge.fork.marks[2].finding(title="Keeps the trailing space")))
    editor = start()
    run(editor, "sidecar-review-pull-request")
    editor.enter("7")
    editor.see("review done: 1 finding", "Keeps the trailing space")
    project.git("checkout", "-q", forge.head)
    evaluate(editor, '(find-file "../cart.py")')
    editor.see_squiggle("name.lstrip()")


def test_an_answer_jumps_a_cancel_stops_and_a_failure_is_shown(start, project, api):
    project.commit()
    api.script(*shop_answer(project, "Tax is added in one place, not at shop/cart.py:4."))
    editor = start(also="""(setq sidecar-settings '(:subagents (:explore (:systemPrompt "Be brief."))))""")

    editor.press("C-c", "s", "e")
    editor.enter("where is 20% tax added?")
    editor.see("Tax is added in one place", "shop/my tâx.py:8 applies the rate", "explore done: 1 reference")
    assert "where is 20% tax added?" in api.requests[0].brief
    assert "Be brief." in api.requests[0].system
    assert "file://" not in editor.screen()
    assert "import os" in editor.cursor_line()

    for key, line in [("n", "4 def total"), ("n", "8 def with_tax"), ("p", "4 def total")]:
        editor.press("M-g", key)
        editor.wait(lambda line=line: editor.cursor_line().lstrip().startswith(line))
        editor.see("Tax is added in one place")

    evaluate(editor, r'(save-excursion (goto-char 1) (insert "# one\n# two\n"))')
    editor.see("not at shop/cart.py:6")
    for key, line in [("n", "8 def with_tax"), ("p", "6 def total")]:
        editor.press("M-g", key)
        editor.wait(lambda line=line: editor.cursor_line().lstrip().startswith(line))

    api.script(hang())
    editor.press("C-c", "s", "u")
    editor.enter("and then?")
    request = api.wait_for_request(3)
    assert "Tax is added in one place" in request.everything
    editor.see("Sidecar[explore 1/")
    editor.press("C-c", "s", "k")
    assert request.dropped.wait(PATIENCE)
    editor.see("explore cancelled")
    editor.see_no("Sidecar[")

    api.script(Failure(401))
    editor.press("C-c", "s", "r")
    editor.see("Sidecar: review failed", "ANTHROPIC_API_KEY")

    editor.press("C-c", "s", "t")
    editor.see("failed review")
    editor.enter("completed\t")
    editor.see("Tax is added in one place")

    api.script(hang())
    editor.press("C-c", "s", "p")
    editor.enter("a crash")
    editor.see("Sidecar[plan 1/")
    [server] = editor.servers()
    server.kill()
    editor.see("Sidecar: the server stopped")
    editor.see_no("Sidecar[")
    editor.press("C-c", "s", "s")
    editor.enter("net")
    editor.see("shop/my tâx.py:4")


def test_outside_a_repository_a_command_starts_the_server_on_unsaved_text(start, project, api):
    project.write_bytes("shop/cart.py", project.read("shop/cart.py").replace("\n", "\r\n").encode())
    # Neither a raw byte nor narrowing may change what the server is told.
    unsaved = r'(goto-char (pos-bol 4)) (insert "# unsaved " #x3fffff "\n") (narrow-to-region (pos-bol 0) (point-max))'
    editor = start("--eval", f"(progn {unsaved})")
    assert not editor.servers()

    api.script(reviewer(shop_finding(project) | {"path": "cart.py"}))
    editor.press("C-x", "h", "C-c", "s", "r")
    editor.see_squiggle(QUOTE)
    assert "# unsaved \ufffd" in api.requests[0].everything

    api.script(submit("It is sound."))
    editor.press("C-c", "s", "u")
    editor.enter("why?")
    editor.see("It is sound.", "explore done")

    evaluate(editor, "(progn (goto-char (point-min)) (delete-line) (widen))")
    api.script(*shop_edits("cart.py"))
    editor.press("C-c", "s", "x")
    editor.see("Agent:")
    editor.enter("gen\t")
    editor.enter("mend it")
    editor.see("3 files to change with M-x sidecar-apply")
    run(editor, "sidecar-apply")
    editor.see("applied")
    assert QUOTE in project.read("shop/cart.py")
    editor.press("C-u", "C-x", "s")
    editor.wait(lambda: f"{FIXED}\r\n" in project.read("shop/cart.py") and holds_new_files(project.root / "shop"))

    api.script(call("delete_file", path="my tâx.py"), submit("Unused."))
    evaluate(editor, '(sidecar-run "general" "tidy up")')
    editor.see("1 file to change")
    run(editor, "sidecar-apply")
    editor.see("applied, and deleted my tâx.py")
    assert not (project.root / "shop/my tâx.py").exists()


def test_a_save_before_the_server_is_up_is_checked(start, project, home):
    project.write_bytes("shop/till.py", b"from shop.cart import total\n")
    project.commit()
    late = "until test -e ~/go; do sleep 0.1; done; exec sidecar lsp"
    editor = start(also=f"""(setq sidecar-command '("sh" "-c" "{late}"))""")
    evaluate(editor, '(progn (search-forward "total") (replace-match "sum_up") (save-buffer))')
    editor.wait(lambda: "def sum_up" in project.read("shop/cart.py"))
    (home / "go").touch()
    evaluate(editor, '(find-file "till.py")')
    editor.see_squiggle("total", "from shop")


def test_mistakes_and_a_missing_server_are_explained(start, project):
    project.commit()
    editor = start(also="""(setq sidecar-command '("no-such-sidecar" "lsp"))""")

    for key, words in [("k", "nothing is running"), ("f", "No Sidecar finding on this line"), ("r", "no-such-sidecar")]:
        editor.press("C-c", "s", key)
        editor.see(words)


def test_only_a_file_of_the_project_is_a_hidden_link(emacs, project):
    project.write(SHOP)
    markdown = (
        f"[`a[0].py:1`]({project.uri('shop/cart.py')}#L1) [b](file:///etc/hosts) [c](https://example.invalid/) \\<d\\"
    )
    program = f"""(progn (setq sidecar--answer-root {json.dumps(str(project.root))}) (insert {json.dumps(markdown)})
        (sidecar--render) (princ (buffer-string)) (goto-char 1)
        (cl-loop for b = (next-button 1 t) then (next-button b) while b do (princ (concat "|" (button-label b)))))"""
    command = [emacs, "-Q", "--batch", "-L", PACKAGE, "-l", "sidecar", "--eval", program]

    assert subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True).split("|") == [
        "a[0].py:1 b (file:///etc/hosts) c (https://example.invalid/) <d",
        "a[0].py:1",
        "c (https://example.invalid/)",
    ]


def test_the_package_compiles_without_a_warning(emacs, tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "package")
    # One Emacs a file, or an earlier file's `require` would hide a missing one.
    for file in copy.glob("*.el"):
        command = [emacs, "-Q", "--batch", "-L", PACKAGE, "-f", "batch-byte-compile", file]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
    assert (copy / "sidecar.elc").exists()


def run(editor, command):
    editor.press("M-x")
    editor.enter(command)


def evaluate(editor, form):
    editor.press("M-:")
    editor.enter(form)


def test_an_answer_is_shown_as_plain_text_while_it_is_written(start, project, api):
    project.commit()
    halfway = threading.Event()
    *_, answer = shop_answer(project, "See [this](https://example.com/x).\n\n" + "Tax is added once. " * 20)
    api.script(Turn([answer], halfway=threading.Event()), Turn([answer], halfway=halfway))
    editor = start("--eval", '(sidecar-explore "where is tax added?")')
    editor.see("Not yet checked", "See [this](https://example.com/x).")
    editor.press("C-c", "s", "k")
    editor.see_no("Not yet checked")

    editor.press("C-c", "s", "e")
    editor.enter("where is tax added?")
    editor.see("Not yet checked", "Tax is added once.")
    halfway.set()
    editor.see("applies the rate")
    editor.see_no("Not yet checked")
