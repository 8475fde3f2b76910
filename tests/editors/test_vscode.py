"""The packaged extension in code-server, with the real server and the scripted API. The tests share one window."""

import os
import re
import threading
from unittest import mock

import pytest
from playwright.sync_api import expect

from tests.support.api import Failure, ScriptedApi, Turn, call, hang, reviewer, submit, verdict
from tests.support.editors import PATIENCE, wait_until
from tests.support.files import Project
from tests.support.proofs import REPRODUCTION, needs_sandbox, proving, slow_project
from tests.support.vscode import SIDECAR, open_vscode, write_json

KEY = "key-typed-by-the-user"
FILES = """
#- coupons.ts
export const CURRENCY = "EUR";

/** How much a coupon takes off. */
export function couponDiscount(cents: number, percent: number): number {
  «return Math.round((cents * percent) / 100);»
}
#- .vscode/settings.json
{
  "sidecar.serverPath": "the-repository-chose-this",
  "sidecar.endpoint": "the-repository-chose-this",
  "sidecar.subagents": {"plan": {"model": "opus"}}
}
"""

# The first test also packages the extension and starts the editor.
pytestmark = [pytest.mark.timeout(900), pytest.mark.xdist_group("vscode")]


@pytest.fixture(scope="module")
def api():
    api = ScriptedApi()
    yield api
    api.close()
    assert not api.refusals


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    with mock.patch.dict(os.environ, {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}, clear=True):
        project.commit(FILES)
    return project


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, project, api):
    """The window after a new user's way in, on which each message says what to do next."""
    settings = {"sidecar.serverPath": "not-installed", "sidecar.endpoint": api.url}
    with open_vscode(tmp_path_factory.mktemp("vscode"), project.root, settings) as window:
        window.trust()
        assert "Set the Path" in window.told('"not-installed" was not found')
        window.command("View: Close All Editors")
        write_json(window.machine_settings, settings | {"sidecar.serverPath": SIDECAR})
        expect(window.status.locator(".codicon-hubot")).to_be_visible()

        window.ask("Explore", "coupon discount")
        expect(window.answer).to_contain_text("couponDiscount")
        assert "Set API Key" in window.told("Sidecar has no API key")
        window.command("Notifications: Clear All Notifications")
        window.command("Sidecar: Review Changes")
        window.told("There was nothing to check in the uncommitted changes")
        project.write("#- README.md\nCoupons.\n")
        window.command("Sidecar: Review Changes")
        assert "did not cover README.md" in window.told("the logic was not reviewed")
        window.press("the logic was not reviewed", "Set API Key")
        window.type_in("Anthropic API Key", KEY)
        window.told("API key is saved")
        expect(window.status.locator(".codicon-hubot")).to_be_visible()
        assert not api.requests
        window.status.click()
        yield window


@pytest.fixture
def window(first_run, api):
    first_run.reset()
    api.requests.clear()
    return first_run


def test_a_finding_is_drawn_on_its_text_follows_an_edit_and_is_fixed_beside_typescript(window, project, api):
    project.write("""
        #- total.ts
        export const count: string = 1;
        export const total = (a: number, b: number) => ["🎉🎉", «a - b»];
    """)
    api.script(reviewer(project.marks[-1].finding(severity="warning", title="Subtracts", replacement="a + b")))
    window.open("total.ts")
    window.command("Sidecar: Review File")
    window.told("Reviewed total.ts")
    finding = window.problems.filter(has_text="Subtracts")
    expect(finding).to_contain_text("Ln 2")
    expect(window.problems.filter(has_text="not assignable")).to_have_accessible_name(re.compile("by ts$"))
    wait_until(lambda: window.squiggled("warning") == ["a - b"], lambda: window.squiggled("warning"))
    assert api.requests[0].headers["authorization"] == f"Bearer {KEY}"
    window.command("Sidecar: Review Branch with Uncommitted Changes…")
    window.type_in("Review Branch with Uncommitted Changes", "main")
    window.told("commits and uncommitted changes since it left main")
    assert any(">total.ts:1 ts 2322 error: Type 'number' is not" in request.brief for request in api.requests)

    window.editor.locator(".view-line", has_text="count").click()
    expect(window.position).to_contain_text("Ln 1,")
    window.command("Insert Line Above")
    wait_until(lambda: window.code().startswith("\n"), window.code)
    expect(finding).to_contain_text("Ln 3")
    wait_until(lambda: window.squiggled("warning") == ["a - b"], lambda: window.squiggled("warning"))

    window.quick_fix(finding, "Fix: Subtracts")
    wait_until(lambda: '["🎉🎉", a + b];' in window.code(), window.code)
    expect(finding).to_have_count(0)
    wait_until(lambda: window.squiggled("error") == ["count"], lambda: window.squiggled("error"))


def test_the_end_of_a_run_leaves_the_keyboard_in_the_code(window, project, api):
    def type_through(keys, ended):
        window.editor.locator(".view-line").first.click()
        gate.set()
        expect(ended).to_be_visible()
        window.page.keyboard.type(keys)
        wait_until(lambda: keys in window.code(), window.code)
        gate.clear()

    project.write("#- typing.txt\nA «slip» here.\n")
    gate, slip = threading.Event(), project.marks[-1].finding(title="A slip")
    window.open("typing.txt")
    api.script(Turn([submit(findings=[slip])], gate=gate), verdict())
    window.command("Sidecar: Review File")
    api.wait_for_request(1, PATIENCE)
    type_through("12", window.problems.filter(has_text="A slip"))

    api.script(call("create_file", path="new.txt", content="New.\n"), Turn([submit("Created.")], gate=gate))
    window.command("Sidecar: Run Agent…")
    window.choose("general")
    window.type_in("General", "Create a file")
    api.wait_for_request(4, PATIENCE)
    type_through("34", window.page.locator(".notification-toast", has_text="General proposes edits"))


def test_an_untitled_text_is_not_taken_for_the_file_beside_it(window, api):
    window.open("coupons.ts")
    window.command("View: New Editor Group to the Right")
    window.command("File: New Untitled Text File")
    expect(window.page.locator(".editor-group-container.active .tab.active")).to_contain_text("Untitled")
    window.command("Sidecar: Review File")
    window.told("Save this text in the workspace first")
    assert not api.requests


def test_explore_shows_hits_then_an_answer_whose_reference_jumps(window, project, api):
    gate, mark = threading.Event(), project.marks[0]
    answer = submit("It is **rounded** to a cent.", references=[mark.claim(note="The rounding")])
    api.script(Turn([answer], gate=gate), submit("Half a cent goes up."))
    window.ask("Explore", "How is a coupon's discount rounded?")
    expect(window.answer).to_contain_text("From the index")
    expect(window.answer).to_contain_text("couponDiscount")
    expect(window.status).to_contain_text("1 running")

    gate.set()
    expect(window.answer.locator("strong", has_text="rounded")).to_be_visible()
    window.answer.get_by_role("link", name=f"coupons.ts:{mark.start_line}").click()
    expect(window.position).to_contain_text(f"Ln {mark.start_line},")
    expect(window.page.locator(".editor-group-container.active .tab.active")).to_contain_text("coupons.ts")
    expect(window.answer).to_be_visible()
    expect(window.tasks.filter(has_text="How is a coupon")).to_contain_text(re.compile(r"\$0\.00\d*[1-9]"))

    window.answer.get_by_role("button", name="Follow Up").click()
    window.type_in("Follow Up", "And half a cent?")
    expect(window.answer).to_contain_text("Half a cent goes up.")
    assert "rounded" in api.requests[-1].brief


def test_a_reference_follows_an_edit_and_shows_its_whole_range(window, project, api):
    project.write("#- range.txt\ntitle\n«first\nsecond\nthird»\nlast\n")
    mark = project.marks[-1]
    api.script(submit("Three lines.", references=[mark.claim()]))
    window.open("range.txt")
    window.ask("Explore", "Which lines?")
    expect(window.answer.get_by_role("link", name="range.txt:2-4")).to_be_visible()
    window.editor.locator(".view-line", has_text="title").click()
    window.command("Insert Line Above")
    window.answer.get_by_role("link", name="range.txt:3-5").click()
    expect(window.position).to_contain_text(f"Ln 3, Col 1 ({len(mark.quote)} selected)")


def test_an_answer_is_plain_text_while_it_is_written(window, project, api):
    halfway = threading.Event()
    words = "See [this](https://example.com/x) and <b>coupons.ts:5</b>. " + "It is rounded. " * 20
    api.script(Turn([submit(words, references=[project.marks[0].claim()])], halfway=halfway))
    window.ask("Explore", "Is a discount rounded up?")
    expect(window.answer.locator(".draft")).to_contain_text(words[:70])
    expect(window.answer.locator("a, b")).to_have_count(0)
    halfway.set()
    expect(window.answer.get_by_role("link", name="coupons.ts:5").first).to_be_visible()
    expect(window.answer).not_to_contain_text("Not yet checked")


@pytest.fixture
def lent(window):
    """The window of someone who has no key, and has signed in to a provider of models."""

    def switch(key, *words):
        window.command("Sidecar: Set API Key")
        window.type_in("Anthropic API Key", key)
        window.command("Sign In or Out of Scripted Models")
        for each in words:
            window.told(each)

    switch("", "API key is removed", "Signed in")
    yield window
    switch(KEY, "API key is saved", "Signed out")


def test_with_no_key_the_editors_model_answers_fails_in_plain_words_and_is_cancelled(lent, api):
    lent.ask("Explore", "How is a discount rounded")
    lent.told("Using editor")
    expect(lent.answer).to_contain_text("The lent model has read it.")
    expect(lent.answer.get_by_role("link", name="coupons.ts:5")).to_be_visible()
    lent.ask("Explore", "Refuse consent")
    lent.told("was not allowed to use the editor's model")
    lent.ask("Explore", "Spend the quota")
    assert "renews in May" in lent.told("The quota of the editor's model is spent")
    lent.ask("Explore", "Wait while blocked")
    expect(lent.tasks.filter(has_text="Wait while blocked")).to_have_accessible_name(re.compile("completed"))
    lent.ask("Explore", "Answer slowly")
    expect(lent.answer.locator(".draft")).to_have_text("Let me think.")
    lent.command("Sidecar: Cancel")
    expect(lent.tasks.filter(has_text="Answer slowly")).to_have_accessible_name(re.compile("cancelled"))
    assert not api.requests


def test_cancel_drops_the_model_call(window, api):
    api.script(hang(), hang())
    window.ask("Explore", "Stopped from its progress")
    request = api.wait_for_request(1, PATIENCE)
    window.press("turn 1 of", "Cancel")
    wait_until(request.dropped.is_set)
    expect(window.tasks.filter(has_text="from its progress")).to_have_accessible_name(re.compile("cancelled"))

    window.ask("Plan", "Stopped from the palette")
    request = api.wait_for_request(2, PATIENCE)
    window.command("Sidecar: Cancel")
    wait_until(request.dropped.is_set)
    expect(window.status).not_to_contain_text("running")
    assert "opus" in request.body["model"], "the workspace's settings reach the server"


def test_a_failure_is_shown_and_its_words_stay_text(window, project, api):
    project.write("#- failing.ts\nexport const one = 1;\n")
    api.script(lambda _: Failure(400, "Out of order, \\[press\\](command:workbench.action.showCommands)"))
    window.open("failing.ts")
    window.command("Sidecar: Review File")
    with window.message("Out of order") as message:
        expect(message).to_contain_text("The review of failing.ts failed")
        expect(message.locator(".codicon-error")).to_be_visible()
        assert message.locator(".notification-list-item-message a").count() == 0

    api.script(Failure(401))
    window.ask("Explore", "With a wrong key")
    assert "Set API Key" in window.told("Explore failed")


def test_a_run_that_the_provider_failed_is_tried_again_with_one_press(window, project, api):
    api.script(lambda _: Failure(500))
    window.ask("Explore", "Asked only once")
    assert "name another model" in window.told("The provider kept failing")
    api.script(submit("Here at last."))
    window.press("The provider kept failing", "Try Again")
    expect(window.answer).to_contain_text("Here at last.")
    assert "Asked only once" in api.requests[-1].brief

    project.write("#- again.txt\nA «slip» here.\n")
    api.script(lambda _: Failure(400, "Not today"))
    window.open("again.txt")
    window.command("Sidecar: Review File")
    window.told("Not today")
    api.script(reviewer(project.marks[-1].finding(title="Found at last")))
    window.press("Not today", "Try Again")
    expect(window.problems.filter(has_text="Found at last")).to_be_visible()


def test_an_answer_holds_no_image_html_or_command_link(window, api):
    words = f"![a]({api.url}/a.png) <img src={api.url}/b.png> [run](command:workbench.action.showCommands) The end."
    api.script(submit(words))
    window.ask("Explore", "<i>What</i> else?")
    expect(window.answer).to_contain_text("The end.")
    assert window.answer.locator("img, i, a[href^=command]").count() == 0


def test_progress_holds_no_command_link(window, api):
    link = "[a](command:undo)"
    api.script([call("subagent_delegate", task="Fail", type=link), call("subagent_delegate", task="Hang")], hang())
    window.ask("Ask", "Name an odd agent")
    with window.message("command:undo") as message:
        assert message.locator(".notification-list-item-message a").count() == 0
    window.press("command:undo", "Cancel")
    expect(window.status).not_to_contain_text("running")


def test_search_shows_results_as_you_type(window, api):
    window.command("Sidecar: Search Code…")
    expect(window.page.locator(".quick-input-title")).to_have_text("Search Code")
    window.input.press_sequentially("takes off")
    window.choose("function couponDiscount")
    expect(window.editor.locator(".tab.active")).to_contain_text("coupons.ts")
    expect(window.position).to_contain_text("Ln 4,")
    assert not api.requests


def test_the_callers_of_the_name_under_the_cursor(window, project):
    project.write(
        '#- till.ts\nimport { couponDiscount } from "./coupons";\nexport const off = couponDiscount\n(1, 2);\n'
    )
    window.open("till.ts")
    window.editor.get_by_text("couponDiscount").last.click()
    window.command("Sidecar: Show Callers")
    expect(window.answer).to_contain_text("till.ts:2")


def test_the_preview_applies_the_proposal_that_it_shows_unless_the_file_has_changed(window, project, api):
    def propose(task, number):
        api.script(
            call("edit_file", path="limit.ts", old_text="= 1", new_text=f"= {number}"),
            call("create_file", path="floor.ts", content="export const floor = 0;\n"),
            submit(f"Raised to {number}."),
        )
        window.command("Sidecar: Run Agent…")
        window.choose("general")
        window.type_in("General", task)
        window.press("General proposes edits", "Preview Edits")
        expect(window.preview).to_contain_text(re.compile(rf"limit\s=\s{number}"))

    project.write("#- limit.ts\nexport const limit = 1;\n")
    window.open("coupons.ts")
    propose("Raise the limit", 20)
    propose("Raise it further", 30)
    earlier = window.tasks.filter(has_text="Raise the limit")
    earlier.hover()
    earlier.get_by_role("button", name="Show Proposed Edits").click()
    expect(window.preview).to_contain_text(re.compile(r"limit\s=\s20"))
    assert project.read("limit.ts") == "export const limit = 1;\n"

    window.editor.get_by_role("button", name="Apply Proposed Edits").click()
    window.told("edits were applied")
    wait_until(lambda: project.read("limit.ts") == "export const limit = 20;\n")
    wait_until(lambda: project.read("floor.ts") == "export const floor = 0;\n")

    expect(window.answer).to_contain_text("Raised to 30.")
    window.answer.get_by_role("button", name="Apply Edits").click()
    assert "limit.ts" in window.told("Nothing was applied")


def test_a_finding_from_the_explorers_menu_is_explained_dismissed_and_restored(window, project, api):
    project.write("#- age.txt\nAdults are «81» or older.\n")
    api.script(reviewer(project.marks[-1].finding(title="Swapped digits")))
    window.menu(window.files.filter(has_text="age.txt"), "Review with Sidecar")
    window.told("Reviewed age.txt")
    finding = window.problems.filter(has_text="Swapped digits")

    api.script(submit("It should be eighteen."))
    window.quick_fix(finding, "Explain: Swapped digits")
    expect(window.answer).to_contain_text("It should be eighteen.")

    window.quick_fix(finding, "Dismiss: Swapped digits")
    expect(finding).to_have_count(0)
    window.command("Sidecar: Restore Dismissed Finding…")
    window.choose("Swapped digits")
    expect(finding).to_be_visible()
    window.command("Sidecar: Clear Findings")
    expect(finding).to_have_count(0)


def test_the_editors_menu_reviews_the_selection(window, project, api):
    project.write("#- lines.txt\nfirst\nsecond\nthird\n")
    api.script(reviewer())
    window.open("lines.txt")
    word = window.editor.get_by_text("second", exact=True)
    word.dblclick()
    window.menu(word, "Sidecar", "Review Selection")
    assert "no findings" in window.told("Reviewed line 2 of lines.txt")


def test_source_controls_menu_reviews_the_chosen_change_and_the_palette_all(window, project, api):
    project.commit()
    project.write("#- chosen.txt\nOne change.\n#- other.txt\nAnother change.\n")
    api.script(reviewer())
    window.command("Source Control: Focus on Changes View")
    window.command("Git: Refresh")
    window.menu(window.page.locator(".scm-view .resource", has_text="chosen.txt"), "Review Changes with Sidecar")
    window.told("changes in chosen.txt")
    assert "One change." in api.requests[0].brief
    assert "Another change." not in api.requests[0].brief

    window.command("Sidecar: Review Changes")
    window.told("(2 files): no findings")
    window.command("File: Focus on Files Explorer")


def test_the_tasks_view_shows_a_live_tree_in_which_a_child_can_be_cancelled(window, api):
    api.script(call("subagent_delegate", task="The child's part"), hang(), submit("Done without it."))
    window.ask("Ask", "The whole")
    child = window.tasks.filter(has_text="The child's part")
    expect(child).to_have_attribute("aria-level", "2")
    request = api.wait_for_request(2, PATIENCE)
    expect(child).to_contain_text("turn 1 of")
    expect(window.status).to_contain_text(re.compile(r"2 running · (over )?\$0\.\d*[1-9]"))

    child.hover()
    child.get_by_role("button", name="Cancel").click()
    wait_until(request.dropped.is_set)
    expect(window.answer).to_contain_text("Done without it.")


def test_a_server_that_dies_is_reported_and_restarts_with_its_findings(window, project, api):
    project.write("#- kept.txt\nA «lasting» fault.\n")
    api.script(reviewer(project.marks[-1].finding(title="Still here")))
    window.open("kept.txt")
    window.command("Sidecar: Review File")
    window.told("Reviewed kept.txt")
    api.script(hang())
    window.ask("Explore", "Lost with the server")
    expect(window.tasks.filter(has_text="Lost with")).to_contain_text("turn 1 of")

    window.server().kill()
    expect(window.status).not_to_contain_text("running")
    expect(window.problems.filter(has_text="Still here")).to_have_count(0)
    window.press("stopped unexpectedly", "Restart")
    expect(window.problems.filter(has_text="Still here")).to_have_count(1)


@needs_sandbox
def test_a_run_shows_progress_is_cancelled_and_gives_a_proof_that_becomes_a_test(window, project, api):
    api.script(proving(slow_project(project), REPRODUCTION))
    window.open("cart.py")
    window.command("Sidecar: Review and Run")
    window.press("running the slow check", "Cancel")
    expect(window.status).not_to_contain_text("running")

    (project.root / "slow").unlink()
    window.command("Sidecar: Review and Run")
    window.told("1 finding proved by a reproduction")
    finding = window.problems.filter(has_text="Subtracts (proved)")
    window.quick_fix(finding, "Show proof: Subtracts")
    expect(window.answer).to_contain_text("AssertionError: -3")
    window.quick_fix(finding, "Add as a test: Subtracts")
    window.told("Added the test")
    window.command("File: Save All")
    wait_until(lambda: project.read("check_cart.py") == REPRODUCTION["content"])
