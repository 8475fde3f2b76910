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
from tests.support.providers import OtherApi
from tests.support.vscode import SIDECAR, open_vscode, write_json

KEY = "key-typed-by-the-user"
FILES = """
#- coupons.ts
export const CURRENCY = "EUR";

/** How much a coupon takes off. */
export function couponDiscount(cents: number, percent: number): number {
  «return Math.round((cents * percent) / 100);»
}
#- tax.py
def add_tax(amount):
    return amount * 1.2
#- shop.py
from tax import add_tax

def gross(price):
    return add_tax(price)

def shipping():
    return add_tax(5)

def checkout(price):
    return gross(price)
#- .vscode/settings.json
{
  "sidecar.serverPath": "the-repository-chose-this",
  "sidecar.endpoint": "the-repository-chose-this",
  "sidecar.subagents": {"plan": {"model": "opus"}}
}
"""

_BLOCKED_BY_THE_POLICY = """(article, address) => new Promise(resolve => {
    const blocked = new Set();
    document.addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
        if (blocked.add(effectiveDirective).size === 3) resolve([...blocked]);
    });
    setTimeout(() => resolve([...blocked]), 60000);
    const parts = `<img src="${address}" onerror="document.title = 'ran'"><script>document.title = "ran"</script>`;
    article.append(document.createRange().createContextualFragment(parts));
})"""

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
        expect(window.answer).to_contain_text("No model was used")
        expect(window.answer).not_to_contain_text("API_KEY")
        window.command("Sidecar: Plan…")
        window.told("Plan needs a model")
        expect(window.input).to_be_hidden()
        window.command("Sidecar: Review Changes")
        assert "Choose a Provider" in window.told("There was nothing to check in the uncommitted changes")
        project.write("#- README.md\nCoupons.\n")
        window.command("Sidecar: Review Changes")
        told = window.told("the logic was not reviewed")
        assert "did not cover README.md" in told and "Choose a Provider" not in told
        window.command("Notifications: Clear All Notifications")
        _take_the_walkthrough(window, project)
        window.view.get_by_role("button", name="Choose a provider").click()
        window.choose("Anthropic")
        window.type_in("Anthropic API Key", KEY)
        window.told("API key is saved")
        expect(window.view.get_by_role("button", name="claude-")).to_be_visible()
        assert not api.requests
        window.status.click()
        yield window


def _take_the_walkthrough(window, project):
    """With no key, its buttons lead to an answer and to a finding."""
    window.open("tax.py")
    window.editor.get_by_text("add_tax").first.click()
    window.command("Sidecar: Get Started")
    steps = window.page.locator(".getting-started-step")
    steps.filter(has_text="Ask a first question").click()
    steps.get_by_role("button", name="Who Calls This?").click()
    expect(window.answer.locator(".excerpt")).to_have_count(2)
    expect(window.answer.get_by_text("add_tax(price)")).to_have_count(1)
    expect(window.answer.locator(".file", has_text="shop.py").locator(".hljs-keyword").first).to_have_text("return")

    before = project.read("tax.py")
    (project.root / "tax.py").write_text(before.replace("add_tax", "with_tax"))
    wait_until(lambda: "with_tax" in window.code(), window.code)
    steps.filter(has_text="Catch a first break").click()
    steps.get_by_role("button", name="Review Changes").click()
    expect(window.findings.filter(has_text="add_tax").first).to_contain_text("structural check")
    (project.root / "tax.py").write_text(before)
    wait_until(lambda: "add_tax" in window.code(), window.code)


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
    window.command("Sidecar: Review All Unmerged Work…")
    window.type_in("Review All Unmerged Work", "main")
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
    type_through("34", window.answer.get_by_role("button", name="Apply Edits"))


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
    api.script(Turn([answer], gate=gate))
    window.ask("Explore", "How is a coupon's discount rounded?")
    expect(window.answer).to_contain_text("From the index")
    expect(window.answer).to_contain_text("couponDiscount")
    expect(window.status).to_contain_text("1 running")

    gate.set()
    expect(window.answer.locator("strong", has_text="rounded")).to_be_visible()
    window.answer.get_by_role("link", name="The rounding").click()
    expect(window.position).to_contain_text(f"Ln {mark.start_line},")
    expect(window.page.locator(".editor-group-container.active .tab.active")).to_contain_text("coupons.ts")
    row = re.compile(r"Explore: answered.*\d:\d\d.* · \$0\.00\d*[1-9]")
    expect(window.tasks.filter(has_text="How is a coupon")).to_contain_text(row)


def test_a_conversation_outlasts_bad_input_and_a_later_failure(window, api):
    api.script(submit("First answer."), submit("Second answer."), Failure(400, "Broken"), submit("Third answer."))
    window.command("Sidecar: New Conversation")
    window.say("The opening question")
    expect(window.answer).to_contain_text("First answer.")
    window.say("/nope with words worth keeping")
    expect(window.view.get_by_role("alert")).to_contain_text("There is no command /nope")
    expect(window.box).to_have_value("/nope with words worth keeping")
    window.say("And then?")
    expect(window.turns).to_contain_text(["First answer.", "Second answer."])

    window.ask("Explore", "A question that fails")
    expect(window.turns).to_contain_text(["Broken"])
    window.command("Sidecar: Earlier Conversations…")
    window.choose("The opening question")
    expect(window.answer).to_contain_text("Second answer.")
    window.ask("Follow Up", "And last?")
    expect(window.turns).to_contain_text(["First answer.", "Second answer.", "Third answer."])
    assert "The opening question" in api.requests[-1].brief and "that fails" not in api.requests[-1].brief


def test_a_flow_is_a_diagram_whose_steps_open_their_lines(window, api):
    api.script(submit("Through gross."))
    window.ask("Explore", "How does checkout reach add_tax?")
    steps = window.answer.locator(".flow .step")
    expect(steps).to_contain_text(["checkout", "gross", "add_tax"])
    steps.last.click()
    expect(window.editor.locator(".tab.active")).to_contain_text("tax.py")
    window.answer.get_by_role("link", name="calls at shop.py:4").click()
    expect(window.position).to_contain_text("Ln 4,")


def test_this_is_the_selection_and_a_typed_title_runs_its_own_command(window, api):
    def enter(title):
        window.page.keyboard.press("F1")
        window.input.fill(f">{title}")
        expect(window.choices.first).to_have_accessible_name(re.compile(f"^{title}(…|,|$)"))
        window.input.press("Enter")

    api.script(submit("Two do."), reviewer())
    window.open("tax.py")
    window.editor.get_by_text("add_tax").first.dblclick()
    enter("Sidecar: Explore")
    window.type_in("Explore", "who calls this?")
    expect(window.answer).to_contain_text("Two do.")
    assert "2 call sites for `add_tax`" in api.requests[0].brief
    enter("Sidecar: Review Changes")
    window.told("uncommitted changes")


def test_a_reference_follows_an_edit_and_a_move_and_shows_its_whole_range(window, project, api):
    project.write("#- range.txt\ntitle\n«first\nsecond\nthird»\nlast\n")
    mark = project.marks[-1]
    api.script(submit("See range.txt:2-4.", references=[mark.claim()]))
    window.open("range.txt")
    window.ask("Explore", "Which lines?")
    expect(window.answer.get_by_role("link", name="range.txt:2-4")).to_be_visible()
    window.editor.locator(".view-line", has_text="title").click()
    window.command("Insert Line Above")
    window.answer.get_by_role("link", name="range.txt:3-5").click()
    expect(window.position).to_contain_text(f"Ln 3, Col 1 ({len(mark.quote)} selected)")

    window.command("File: Save All Files")
    expect(window.page.locator(".tab.dirty")).to_have_count(0)
    window.command("View: Close All Editor Groups")
    (project.root / "range.txt").rename(project.root / "moved.txt")
    window.answer.get_by_role("link", name="moved.txt:3-5").click()
    expect(window.editor.locator(".tab.active")).to_contain_text("moved.txt")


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

    window.command("Sidecar: Set Provider and API Key…")
    window.choose("Forget My Choice and Key")
    window.told("API key are removed")
    window.command("Sign In or Out of Scripted Models")
    window.told("Signed in")
    yield window
    window.command("Sign In or Out of Scripted Models")
    window.told("Signed out")
    _use_anthropic(window)


def test_any_provider_is_chosen_with_one_command_and_gets_only_its_own_key(window, api):
    other = OtherApi()
    other.script(submit("From the gateway."))
    window.command("Sidecar: Set Provider and API Key…")
    window.choose("Another Endpoint")
    window.type_in("Another Endpoint Address", f"{other.url}/v1")
    window.type_in("Another Endpoint Model", "coder")
    window.type_in("Another Endpoint API Key", "gateway-key")
    window.told("now uses Another Endpoint")
    window.show("Sidecar")
    expect(window.view.get_by_role("button", name="custom:coder")).to_be_visible()
    window.ask("Explore", "Who answers?")
    expect(window.answer).to_contain_text("From the gateway.")
    assert other.requests[0].headers["authorization"] == "Bearer gateway-key" and not api.requests
    other.close()
    _use_anthropic(window)


def _use_anthropic(window):
    window.command("Sidecar: Set Provider and API Key…")
    window.choose("Anthropic")
    window.type_in("Anthropic API Key", KEY)
    expect(window.view.get_by_role("button", name="claude-")).to_be_visible()


def test_with_no_key_the_editors_model_answers_fails_in_plain_words_and_is_cancelled(lent, api):
    lent.ask("Explore", "How is a discount rounded")
    lent.told("Using editor")
    expect(lent.answer).to_contain_text("The lent model has read it.")
    expect(lent.answer.get_by_title("coupons.ts:5").first).to_be_visible()
    lent.ask("Explore", "Refuse consent")
    expect(lent.answer).to_contain_text("was not allowed to use the editor's model")
    lent.ask("Explore", "Spend the quota")
    expect(lent.answer).to_contain_text(re.compile("The quota of the editor's model is spent.*renews in May", re.S))
    lent.ask("Explore", "Wait while blocked")
    expect(lent.tasks.filter(has_text="Wait while blocked")).to_have_accessible_name(re.compile("completed"))
    lent.ask("Explore", "Answer slowly")
    expect(lent.answer.locator(".draft")).to_have_text("Let me think.")
    lent.command("Sidecar: Cancel")
    expect(lent.tasks.filter(has_text="Answer slowly")).to_have_accessible_name(re.compile("cancelled"))
    assert not api.requests


def test_cancel_drops_the_model_call(window, api):
    api.script(hang(), hang())
    window.ask("Explore", "Stopped from its box")
    request = api.wait_for_request(1, PATIENCE)
    window.box.fill("The next question")
    window.box.press("Enter")
    window.view.get_by_role("button", name="Stop").click()
    expect(window.answer).to_contain_text("Cancelled.")
    expect(window.box).to_have_value("The next question")
    wait_until(request.dropped.is_set)
    expect(window.tasks.filter(has_text="from its box")).to_have_accessible_name(re.compile("cancelled"))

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
    expect(window.answer.get_by_role("button", name="Choose a Provider")).to_be_visible()


def test_a_run_that_the_provider_failed_is_tried_again_with_one_press(window, project, api):
    api.script(lambda _: Failure(500))
    window.ask("Explore", "Asked only once")
    expect(window.answer).to_contain_text("name another model")
    api.script(submit("Here at last."))
    window.answer.get_by_role("button", name="Try Again").click()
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


def test_the_words_of_a_model_and_a_repository_stay_text_and_the_page_runs_no_other_script(window, project, api):
    name = "<img src=x onerror=alert(1)>.py"
    (project.root / name).write_text("def begin():\n    return finish('<i>', \"</code><img>\")\ndef finish(*_): ...\n")
    words = f"![a]({api.url}/a.png) <img src={api.url}/b.png> [run](command:workbench.action.showCommands) The end."
    cited = {"path": name, "start_line": 2, "end_line": 2, "quote": "return finish", "note": "<i>note</i>"}
    api.script(submit(words, references=[cited]))
    window.ask("Explore", "How does begin reach finish?")
    expect(window.answer.locator(".flow")).to_contain_text(name)
    expect(window.answer).to_contain_text(words)
    api.script(submit("Here.", references=[cited]))
    window.say("<i>What</i> else?")
    expect(window.answer.locator(".excerpt")).to_contain_text("</code><img>")
    assert window.turns.locator("img, i, a:not([href='#'])").count() == 0

    blocked = window.answer.evaluate(_BLOCKED_BY_THE_POLICY, f"{api.url}/c.png")
    assert sorted(blocked) == ["img-src", "script-src-attr", "script-src-elem"]
    (project.root / name).unlink()


def test_progress_holds_no_command_link(window, api):
    link = "[a](command:undo)"
    api.script([call("subagent_delegate", task="Fail", type=link), call("subagent_delegate", task="Hang")], hang())
    window.ask("Ask", "Name an odd agent")
    expect(window.answer).to_contain_text("command:undo")
    assert window.answer.locator("a").count() == 0
    window.view.get_by_role("button", name="Stop").click()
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
    expect(window.answer.get_by_title("till.ts:2")).to_be_visible()
    window.command("Insert Line Above")
    expect(window.answer.get_by_title("till.ts:3")).to_be_visible()
    window.command("Sidecar: Show Callers")
    window.told("Put the cursor on the name")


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
        expect(window.answer).to_contain_text(f"Raised to {number}.")
        window.answer.get_by_role("button", name="Preview Edits").click()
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


def test_a_double_click_applies_the_edits_once_and_undo_takes_them_back(window, project, api):
    project.write("#- kept.py\nlimit = 1\n#- gone.py\nold = 1\n")
    edits = [
        call("edit_file", path="kept.py", old_text="= 1", new_text="= 2"),
        call("create_file", path="made.py", content="new = 1\n"),
        call("delete_file", path="gone.py"),
    ]
    api.script(*edits, submit("Done."))
    window.command("Sidecar: New Conversation")
    window.say("/general Change three files")
    window.answer.get_by_role("button", name="Apply Edits").dblclick()
    assert "gone.py, kept.py, and made.py" in window.told("The edits were applied to")

    def texts():
        return [project.read(name) if (project.root / name).exists() else None for name in names]

    names = ("kept.py", "made.py", "gone.py")
    wait_until(lambda: texts() == ["limit = 2\n", "new = 1\n", None], texts)
    window.press("The edits were applied to", "Undo")
    window.told("were undone")
    window.command("File: Save All Files")
    wait_until(lambda: texts() == ["limit = 1\n", None, "old = 1\n"], texts)


def test_a_finding_from_the_explorers_menu_is_explained_dismissed_and_restored(window, project, api):
    project.write("#- age.txt\nAdults are «81» or older.\n")
    api.script(reviewer(project.marks[-1].finding(title="Swapped digits")))
    window.show("Explorer")
    window.menu(window.files.filter(has_text="age.txt"), "Review with Sidecar")
    window.told("Reviewed age.txt")
    finding = window.problems.filter(has_text="Swapped digits")

    api.script(submit("It should be eighteen."))
    window.quick_fix(finding, "Explain: Swapped digits")
    expect(window.answer).to_contain_text("It should be eighteen.")

    api.script(submit("By law."))
    row = window.findings.filter(has_text="Swapped digits")
    row.hover()
    row.get_by_role("button", name="Discuss").click()
    expect(window.view.get_by_role("button", name="Explain This Finding")).to_be_visible()
    window.say("Why?")
    expect(window.answer).to_contain_text("By law.")
    assert "Swapped digits" in api.requests[-1].brief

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
    expect(window.findings.filter(has_text="Fails on the change")).to_be_visible()
    window.quick_fix(finding, "Add as a test: Subtracts")
    window.told("Added the test")
    window.command("File: Save All")
    wait_until(lambda: project.read("check_cart.py") == REPRODUCTION["content"])
