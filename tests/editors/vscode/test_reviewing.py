"""Findings, edits and tasks in VS Code."""

import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.api import Turn, call, hang, reviewer, submit, verdict
from tests.support.editors import PATIENCE, wait_until
from tests.support.proofs import REPRODUCTION, needs_sandbox, proving, slow_project
from tests.support.vscode import KEY

# The first test also packages the extension and starts the editor.
pytestmark = [pytest.mark.timeout(900), pytest.mark.xdist_group("vscode")]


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
    window.save_until(lambda: texts() == ["limit = 1\n", None, "old = 1\n"], texts)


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
    window.save_until(lambda: project.read("check_cart.py") == REPRODUCTION["content"])
