"""The Neovim plugin in a real Neovim, with the real server and the scripted API."""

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
    RUFF_SAYS,
    SHOP,
    TILL,
    TITLE,
    Terminal,
    holds_new_files,
    shop_answer,
    shop_edits,
    shop_finding,
)

PLUGIN = Path(__file__).parents[2] / "editors" / "nvim"
RUFF = """
    vim.lsp.config("ruff", { cmd = { "ruff", "server" }, filetypes = { "python" } })
    vim.lsp.enable("ruff")
    vim.api.nvim_set_hl(0, "DiagnosticUnnecessary", { underline = true })
"""

pytestmark = pytest.mark.timeout(8 * PATIENCE)


@pytest.fixture
def nvim():
    program = find_editor("nvim", "nvim")
    version = re.search(r"v(\d+)\.(\d+)", subprocess.check_output([program, "--version"], text=True))
    if (int(version[1]), int(version[2])) < (0, 11):
        unavailable(f"{program} is {version[0]}, and the plugin needs 0.11")
    return program


@pytest.fixture
def start(nvim, project, home, api):
    project.write(SHOP)
    started = []

    def start(*arguments, options="{}", also=""):
        init = home / "init.lua"
        init.write_text(f'vim.opt.rtp:append([[{PLUGIN}]])\nrequire("sidecar").setup({options})\n{also}\n')
        started.append(Terminal([nvim, "-n", "-u", init, "shop/cart.py", *arguments], project.root))
        started[-1].see("def total")
        return started[-1]

    yield start
    for terminal in started:
        terminal.close()


def test_a_finding_is_drawn_moved_dismissed_and_fixed_beside_ruff(start, project, api):
    project.commit()
    api.script(reviewer(shop_finding(project)))
    # The command runs as Neovim starts, so it has to wait for the server.
    editor = start("+set number", "+Sidecar review", also=RUFF)

    editor.see("review done: 1 finding", "shop/cart.py|5 col", TITLE)
    editor.see_squiggle(QUOTE, r" 5 +label")
    editor.see_squiggle("os", "import os")
    editor.enter(":lua vim.diagnostic.config({ virtual_text = true })")
    editor.see(RUFF_SAYS)

    # Replacing every line leaves nothing for Neovim to move by itself.
    editor.enter(r""":call setline(1, ["# 🧾"] + map(getline(1, "$"), {_, l -> substitute(l, "🛒", "🛒🛒", "")}))""")
    editor.see_squiggle(QUOTE, r" 6 +label.*🛒🛒")

    editor.type("6Ggra")
    choose(editor, f"Dismiss: {TITLE}")
    editor.see_no_squiggle("label")
    editor.see_no("shop/cart.py|")
    editor.enter(":Sidecar restore")
    choose(editor, f"shop/cart.py: {TITLE}")
    editor.see_squiggle(QUOTE)
    editor.see("shop/cart.py|")

    api.script(submit("It raises the total."), submit("Only this one."))
    editor.type("gra")
    choose(editor, f"Explain: {TITLE}")
    editor.see("It raises the total.")
    editor.enter(":Sidecar followup any others?")
    editor.see("Only this one.")
    assert "It raises the total." in api.requests[-1].everything

    editor.type("gra")
    choose(editor, f"Fix: {TITLE}")
    editor.see(f'"🛒🛒 café", {FIXED}')
    editor.see_no_squiggle("label")
    editor.see_no("shop/cart.py|")
    editor.see_squiggle("os", "import os")
    assert QUOTE in project.read("shop/cart.py")

    editor.enter(":Sidecar review staged")
    editor.see("review done: nothing to review")
    editor.see_no("Quickfix List")


@needs_sandbox
def test_a_run_shows_progress_is_cancelled_and_gives_a_proof_that_becomes_a_test(start, project, api):
    api.script(proving(slow_project(project), REPRODUCTION))
    editor = start()
    editor.enter(":edit cart.py | 4")
    editor.enter(":Sidecar review --run")
    editor.see("running the slow check")
    editor.enter(":Sidecar cancel")
    editor.see_no("running the slow check")

    (project.root / "slow").unlink()
    editor.enter(":Sidecar review --run")
    editor.see("review done: 1 finding")
    editor.type("gra")
    choose(editor, "Show proof: Subtracts")
    editor.see("passes on the base", "AssertionError: -3")
    editor.type("gra")
    choose(editor, "Add as a test: Subtracts")
    editor.see("Added the test")
    editor.enter(":wall")
    editor.wait(lambda: project.read("check_cart.py") == REPRODUCTION["content"])


def test_the_callers_of_the_name_under_the_cursor(start, project):
    project.commit(TILL)
    editor = start()
    editor.enter(f":edit {project.root}/shop/till.py | 3 | call search('total')")
    editor.enter(":Sidecar callers")
    editor.see("shop/till.py|3 col", "in ring_up")


def test_a_branch_is_reviewed_as_it_stands_with_what_ruff_says(start, project, api):
    project.commit()
    api.script(reviewer())
    editor = start(also=RUFF)
    editor.enter(":call append('$', 'due = unknown')")
    editor.see_squiggle("unknown")
    editor.enter(":Sidecar review branch --uncommitted main")
    editor.see("review done")
    [request] = api.requests
    assert "+|due = unknown" in request.brief
    assert ">shop/cart.py:7 Ruff F821 error: Undefined name `unknown`" in request.brief


@on_github
def test_a_pull_request_is_reported_and_then_drawn_once_checked_out(forge, start, project, api):
    api.script(reviewer(forge.fork.marks[2].finding(title="Keeps the trailing space")))
    editor = start()
    editor.enter(":Sidecar review pr 7")
    editor.see("review done: 1 finding", "Keeps the trailing space")
    editor.see_no("Quickfix List")
    project.git("checkout", "-q", forge.head)
    editor.enter(":edit cart.py")
    editor.see_squiggle("name.lstrip()")


def test_an_answer_jumps_a_cancel_stops_and_a_failure_is_shown(start, project, api):
    project.commit()
    search, report = shop_answer(project)
    answering = threading.Event()
    api.script(search, Turn([report], gate=answering))
    editor = start(options='{ settings = { subagents = { explore = { systemPrompt = "Be brief." } } } }')

    editor.enter(":Sidecar explore")
    editor.see("Explore:")
    editor.enter("where is 20% | tax added?")
    # The answer comes while no split can be made.
    editor.type("q:")
    editor.see("[Command Line]")
    answering.set()
    editor.see("explore done: 1 reference")
    editor.enter(":quit")
    editor.see("Tax is added in one place.", "shop/my tâx.py:8 applies the rate")
    assert "where is 20% | tax added?" in api.requests[0].brief
    assert "Be brief." in api.requests[0].system
    assert "file://" not in editor.screen()
    assert "import os" in editor.cursor_line()

    editor.enter(":cfirst")
    editor.wait(lambda: editor.cursor_line().startswith("def with_tax"))
    editor.enter(":call append(0, ['# one', '# two'])")
    editor.see("shop/my tâx.py:10 applies the rate")
    editor.enter(":buffer cart | wincmd w | call search('applies')")
    editor.see("def total")
    editor.press("Enter")
    editor.wait(lambda: editor.cursor_line().startswith("def with_tax"))

    api.script(hang())
    editor.enter(":Sidecar followup and then?")
    request = api.wait_for_request(3)
    assert "Tax is added in one place." in request.everything
    editor.see("explore · turn 1 of")
    editor.enter(":Sidecar cancel")
    assert request.dropped.wait(PATIENCE)
    editor.see("cancelled")
    editor.see_no("explore · ")

    api.script(Failure(401))
    editor.enter(":Sidecar review")
    editor.see("Sidecar: review failed", "ANTHROPIC_API_KEY")

    editor.enter(":Sidecar tasks")
    editor.see("failed", "cancelled")
    choose(editor, "completed  explore")
    editor.see("Tax is added in one place.")

    api.script(hang())
    editor.enter(":Sidecar plan a crash")
    editor.see("plan · turn 1 of")
    [server] = editor.servers()
    server.kill()
    editor.see_no("plan · ")
    editor.see("See :checkhealth sidecar")
    editor.enter(":Sidecar search net")
    editor.see("shop/my tâx.py|6 col")  # with the two unsaved lines


def test_outside_a_repository_a_command_starts_the_server_on_unsaved_text(start, project, api):
    editor = start("+call append(4, '    # unsaved')", "+checkhealth sidecar", "+tabprevious")
    editor.type("gt")
    editor.see("No server is running")
    editor.type("gt")

    api.script(reviewer())
    editor.enter(":5,6Sidecar review --quick file the sum")
    editor.see("review done: no findings")
    assert all(words in api.requests[0].everything for words in ("# unsaved", "the sum"))
    api.script(submit("It is sound."))
    editor.enter(":Sidecar followup why not?")
    editor.see("It is sound.", "explore done")

    api.script(*shop_edits("shop/cart.py"))
    editor.type(":Sidecar ru\t gen\t")
    editor.see(":Sidecar run general")
    editor.enter(" mend it")
    editor.see("3 files to change with :Sidecar apply")
    editor.enter(""":execute 'Sidecar apply' | execute 'Sidecar apply'""")
    editor.see("applied")
    assert QUOTE in project.read("shop/cart.py")
    editor.enter(":wall")
    editor.wait(lambda: FIXED in project.read("shop/cart.py") and holds_new_files(project.root))

    api.script(call("delete_file", path="shop/my tâx.py"), submit("Unused."))
    editor.enter(":Sidecar run general tidy up")
    editor.see("1 file to change")
    editor.enter(":Sidecar apply")
    editor.see("applied, and deleted shop/my tâx.py")
    assert not (project.root / "shop/my tâx.py").exists()

    editor.enter(":checkhealth sidecar")
    editor.see("is running for", "It has credentials")


def test_a_save_before_the_server_is_up_is_checked(start, project, home):
    project.write_bytes("shop/till.py", b"from shop.cart import total\n")
    project.commit()
    late = "until test -e ~/go; do sleep 0.1; done; exec sidecar lsp"
    editor = start(options=f'{{ cmd = {{ "sh", "-c", "{late}" }} }}')
    editor.enter(":%s/total/sum_up/ | write")
    editor.wait(lambda: "def sum_up" in project.read("shop/cart.py"))
    (home / "go").touch()
    editor.enter(":edit shop/till.py")
    editor.see_squiggle("total", "from shop")


def test_mistakes_and_a_missing_server_are_explained(start, project):
    project.commit()
    editor = start(options='{ cmd = { "no-such-sidecar", "lsp" } }')

    for command, words in [
        ("Sidecar explode", "no command `explode`"),
        ("Sidecar review everything", "review takes one of: file, changes"),
        ("1,2Sidecar review staged", "a range goes only with `review file`"),
        ("Sidecar apply", "there is no answer yet"),
        ("Sidecar cancel", "nothing is running"),
        ("Sidecar explore why?", "cannot run `no-such-sidecar`"),
        ("enew | Sidecar review", "this buffer is not a file"),
        ("checkhealth sidecar", "is not a program on PATH"),
        ("echo getcompletion(':Sidecar-ex', 'help')", ":Sidecar-explore"),
    ]:
        editor.enter(f":{command}")
        editor.see(words)


def test_only_a_file_of_the_project_is_a_hidden_link(nvim, project):
    place = f"[`a[0].py:1`]({project.uri('a.py')}#L1)"
    kept = ["[`b`](file:///etc/hosts) [c](https://example.invalid/) `\\<`", "````md", "```", f"{place} \\<", "````"]
    project.write_bytes("page.md", "\n".join([*kept, f"🛒 {place} \\<d\\"]).encode())
    program = """lua require("sidecar.answer").show(vim.fn.getcwd(), vim.fn.readblob("page.md")) vim.cmd.wincmd("w")
        local lines = vim.fn.getline(1, "$")
        for _, link in ipairs(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })) do
          table.insert(lines, lines[link[2] + 1]:sub(link[3] + 1, link[4].end_col))
        end
        io.write(table.concat(lines, "\\n"))"""
    command = [nvim, "--clean", "--headless", "--cmd", f"set rtp+={PLUGIN}", f"+{' '.join(program.split())}", "+qall"]
    shown = subprocess.check_output(command, cwd=project.root, stdin=subprocess.DEVNULL, encoding="utf-8")

    assert shown.split("\n") == [*kept, "🛒 a[0].py:1 <d", "](https://example.invalid/)", "a[0].py:1"]


def test_the_help_page_has_current_tags_and_every_subcommand(nvim, tmp_path):
    doc = shutil.copytree(PLUGIN / "doc", tmp_path / "doc")
    names = 'lua io.write(table.concat(require("sidecar.commands").complete("", "Sidecar "), " "))'
    command = [nvim, "--clean", "--headless", "--cmd", f"set rtp+={PLUGIN}", f"+helptags {doc}", f"+{names}", "+quit"]
    subcommands = subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True).split()

    tags = (doc / "tags").read_text()
    assert tags == (PLUGIN / "doc" / "tags").read_text()
    assert re.findall(r"^:Sidecar-(\w+)", tags, re.MULTILINE) == subcommands


def choose(editor, item):
    """Answers Neovim's own numbered list."""
    editor.enter(editor.wait(lambda: re.search(rf"(\d+): {re.escape(item)}", editor.screen()))[1])


def test_an_answer_is_shown_as_plain_text_while_it_is_written(start, project, api):
    project.commit()
    halfway = threading.Event()
    *_, answer = shop_answer(project, "See [this](https://example.com/x).\n\n" + "Tax is added once. " * 20)
    api.script(Turn([answer], halfway=threading.Event()), Turn([answer], halfway=halfway))
    editor = start("+Sidecar explore where is tax added?")
    editor.see("Not yet checked", "See [this](https://example.com/x).")
    editor.enter(":Sidecar cancel")
    editor.see_no("Not yet checked")

    editor.enter(":Sidecar explore where is tax added?")
    editor.see("Not yet checked", "Tax is added once.")
    assert not any("example.com" in row for _, row in editor.underlined())
    halfway.set()
    editor.see("applies the rate")
    editor.see_no("Not yet checked")
