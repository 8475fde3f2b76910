"""Questions and their answers in VS Code, and the choice of a model."""

import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.api import Failure, Turn, call, hang, reviewer, submit
from tests.support.editors import PATIENCE, wait_until
from tests.support.providers import OtherApi
from tests.support.vscode import KEY

# The first test also packages the extension and starts the editor.
pytestmark = [pytest.mark.timeout(900), pytest.mark.xdist_group("vscode")]

_BLOCKED_BY_THE_POLICY = """(article, address) => new Promise(resolve => {
    const blocked = new Set();
    document.addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
        if (blocked.add(effectiveDirective).size === 3) resolve([...blocked]);
    });
    setTimeout(() => resolve([...blocked]), 60000);
    const parts = `<img src="${address}" onerror="document.title = 'ran'"><script>document.title = "ran"</script>`;
    article.append(document.createRange().createContextualFragment(parts));
})"""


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
