"""The packaged extension in code-server, with the real server and the scripted API. The tests share one window."""

import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.api import Failure, ScriptedApi, Turn, call, hang, reviewer, submit
from tests.support.editors import wait_until
from tests.support.files import Project
from tests.support.vscode import SIDECAR, open_vscode, write_json

KEY = "key-typed-by-the-user"


@pytest.fixture(scope="module")
def api():
    api = ScriptedApi()
    yield api
    api.close()
    assert not api.refusals


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    project.commit("""
        #- coupons.ts
        export const CURRENCY = "EUR";

        /** How much a coupon takes off. */
        export function couponDiscount(cents: number, percent: number): number {
          «return Math.round((cents * percent) / 100);»
        }
        #- .vscode/settings.json
        {"sidecar.serverPath": "the-repository-chose-this", "sidecar.subagents": {"plan": {"model": "opus"}}}
    """)
    return project


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, project, api):
    """The window after a new user's way in, on which each message says what to do next."""
    settings = {"sidecar.serverPath": "not-installed", "sidecar.endpoint": api.url}
    with open_vscode(tmp_path_factory.mktemp("vscode"), project.root, settings) as window:
        expect(window.status).to_be_visible()
        window.command("Sidecar: Explore…")
        window.press("Sidecar is off in Restricted Mode", "Manage Workspace Trust")
        window.page.get_by_role("button", name="Trust", exact=True).click()

        expect(window.message('"not-installed" was not found')).to_contain_text("Set the Path")
        window.command("View: Close All Editors")
        write_json(window.machine_settings, settings | {"sidecar.serverPath": SIDECAR})
        expect(window.status.locator(".codicon-hubot")).to_be_visible()

        window.ask("Explore", "coupon discount")
        expect(window.answer).to_contain_text("couponDiscount")
        window.press("Sidecar has no API key", "Set API Key")
        window.type_in("Anthropic API Key", KEY)
        expect(window.message("API key is saved")).to_be_visible()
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
    finding = window.problems.filter(has_text="Subtracts")
    expect(finding).to_contain_text("Ln 2")
    expect(window.problems.filter(has_text="not assignable")).to_contain_text("ts(2322)")
    wait_until(lambda: window.squiggled("warning") == ["a - b"], lambda: window.squiggled("warning"))
    assert api.requests[0].headers["authorization"] == f"Bearer {KEY}"

    window.command("View: Focus First Editor Group")
    window.page.keyboard.press("Control+Home")
    window.page.keyboard.press("Enter")
    expect(finding).to_contain_text("Ln 3")
    wait_until(lambda: window.squiggled("warning") == ["a - b"], lambda: window.squiggled("warning"))

    window.quick_fix(finding, re.compile("^Fix"))
    wait_until(lambda: '["🎉🎉", a + b];' in window.code(), window.code)
    expect(finding).to_have_count(0)
    wait_until(lambda: window.squiggled("error") == ["count"], lambda: window.squiggled("error"))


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


def test_cancel_drops_the_model_call(window, api):
    api.script(hang(), hang())
    window.ask("Explore", "Stopped from its progress")
    request = api.wait_for_request(1)
    window.press("turn 1 of", "Cancel")
    wait_until(request.dropped.is_set)
    expect(window.tasks.filter(has_text="from its progress")).to_have_accessible_name(re.compile("cancelled"))

    window.ask("Plan", "Stopped from the palette")
    request = api.wait_for_request(2)
    window.command("Sidecar: Cancel")
    wait_until(request.dropped.is_set)
    expect(window.status).not_to_contain_text("running")
    assert "opus" in request.body["model"], "the workspace's settings reach the server"


def test_a_failure_is_shown_and_its_words_stay_text(window, project, api):
    project.write("#- failing.ts\nexport const one = 1;\n")
    api.script(lambda _: Failure(400, "Out of order, \\[press\\](command:workbench.action.showCommands)"))
    window.open("failing.ts")
    window.command("Sidecar: Review File")
    message = window.message("Out of order")
    expect(message).to_contain_text("Review failed")
    assert message.get_by_role("link").count() == 0


def test_an_answer_holds_no_image_html_or_command_link(window, api):
    words = f"![a]({api.url}/a.png) <img src={api.url}/b.png> [run](command:workbench.action.showCommands) The end."
    api.script(submit(words))
    window.ask("Explore", "<i>What</i> else?")
    expect(window.answer).to_contain_text("The end.")
    assert window.answer.locator("img, i, a[href^=command]").count() == 0


def test_search_shows_results_as_you_type(window, api):
    window.command("Sidecar: Search Code…")
    expect(window.page.locator(".quick-input-title")).to_have_text("Search Code")
    window.input.press_sequentially("takes off")
    window.choices.filter(has_text="couponDiscount").click()
    expect(window.editor.locator(".tab.active")).to_contain_text("coupons.ts")
    expect(window.position).to_contain_text("Ln 4,")
    assert not api.requests


def test_proposed_edits_are_previewed_and_then_applied(window, project, api):
    project.write("#- limit.ts\nexport const limit = 1;\n")
    api.script(
        call("edit_file", path="limit.ts", old_text="= 1", new_text="= 20"),
        call("create_file", path="floor.ts", content="export const floor = 0;\n"),
        submit("Raised."),
    )
    window.command("Sidecar: Run Agent…")
    window.choose("general")
    window.type_in("General", "Raise the limit")
    expect(window.page.locator(".multiDiffEditor")).to_contain_text(re.compile(r"limit\s=\s20"))
    assert project.read("limit.ts") == "export const limit = 1;\n"

    window.command("Sidecar: Apply Proposed Edits")
    wait_until(lambda: project.read("limit.ts") == "export const limit = 20;\n")
    wait_until(lambda: project.read("floor.ts") == "export const floor = 0;\n")
