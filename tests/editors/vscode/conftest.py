"""The packaged extension in code-server, with the real server and the scripted API. A module shares one window."""

import os
from unittest import mock

import pytest
from playwright.sync_api import expect

from tests.support.api import ScriptedApi
from tests.support.editors import wait_until
from tests.support.files import Project
from tests.support.vscode import KEY, SIDECAR, open_vscode, write_json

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
