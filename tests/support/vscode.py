"""VS Code as a user has it: code-server with the packaged extension, driven in Chromium."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sysconfig
import zipfile
from pathlib import Path

import psutil
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect, sync_playwright

from scripts.release import EXTENSION, build_extension, build_wheel
from tests.support.editors import PATIENCE, find_editor, unavailable, wait_until

KEY = "key-typed-by-the-user"
SIDECAR = shutil.which("sidecar", path=sysconfig.get_path("scripts"))

QUIET = {
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "workbench.enableExperiments": False,
    "json.schemaDownload.enable": False,
    "npm.fetchOnlinePackageInfo": False,
    "typescript.disableAutomaticTypeAcquisition": True,
    "chat.disableAIFeatures": True,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.reduceMotion": "on",
    "security.workspace.trust.startupPrompt": "never",
    "workbench.quickOpen.closeOnFocusLost": False,
    "files.autoSave": "off",
    "git.autorefresh": False,
    "remote.autoForwardPorts": False,
    "editor.minimap.enabled": False,
}
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
]


@contextlib.contextmanager
def open_vscode(folder, root, machine, **variables):
    """A window on `root`, in Restricted Mode. `folder` becomes its home, and `machine` its settings."""
    wrapper = find_editor("code-server", "code-server")
    chromium = find_editor("chromium", "chromium")
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8", "EXTENSIONS_GALLERY": "{}"}
    env |= variables
    data = folder / "code-server"
    write_json(data / "User" / "settings.json", QUIET)
    write_json(data / "Machine" / "settings.json", machine)
    command = [*_launcher(wrapper), "--user-data-dir", data, "--extensions-dir", folder / "extensions"]
    packages = _package(folder / "build"), _scripted_models(folder)
    _run([*command, *(f"--install-extension={package}" for package in packages)], env)
    with _serve(command, folder / "code-server.log", env) as (process, url), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE, env=env)
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(PATIENCE * 1000)
        expect.set_options(timeout=PATIENCE * 1000)
        page.goto(f"{url}?folder={root}")
        yield Window(page, process, data / "Machine" / "settings.json")
        browser.close()


def write_json(file, value):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(value))


class Window:
    """What a user sees and does. The properties are Playwright locators, which wait."""

    def __init__(self, page, process, machine_settings):
        self.page = page
        self.process = process
        self.machine_settings = machine_settings
        self.status = page.locator(".statusbar-item[id='sidecar.sidecar.sidecar']")
        self.input = page.locator(".quick-input-box input")
        self.choices = page.locator(".quick-input-list .monaco-list-row")
        self.problems = page.locator(".markers-panel .monaco-list-row")
        self.files = page.locator(".explorer-item")
        self.preview = page.locator(".multiDiffEditor")
        self.tasks = page.get_by_role("tree", name="Tasks").get_by_role("treeitem")
        self.findings = page.get_by_role("tree", name="Findings").get_by_role("treeitem")
        self.editor = page.locator(".editor-group-container").first
        self.position = page.locator(".statusbar-item[id='status.editor.selection']")
        self.view = page.frame_locator("iframe.webview[src*='purpose=webviewView']").frame_locator("#active-frame")
        self.turns = self.view.locator("article")
        self.answer = self.turns.last
        self.box = self.view.get_by_role("textbox", name="Message")

    def command(self, title):
        self.page.locator(".part.statusbar").focus()
        self.page.keyboard.press("F1")
        self.input.fill(f">{title}")
        self.choose(title)

    def choose(self, label):
        """One event, since a click is lost if the list is redrawn between its press and its release."""
        row = self.choices.filter(has=self.page.get_by_text(label, exact=True), visible=True)
        row.first.dispatch_event("click")

    def type_in(self, title, text):
        """Fills the input box that has this title."""
        expect(self.page.locator(".quick-input-title")).to_have_text(title)
        self.input.fill(text)
        self.input.press("Enter")

    def ask(self, title, question):
        self.command(f"Sidecar: {title}…")
        self.type_in(title, question)

    def say(self, message):
        """In the Conversation view's box, once that takes a message."""
        expect(self.view.get_by_role("button", name="Send")).to_be_visible()
        self.box.fill(message)
        self.box.press("Enter")

    def show(self, name):
        """A view container of the activity bar. A click on the one that is open would close it."""
        tab = self.page.locator(".activitybar").get_by_role("tab", name=re.compile(f"^{name}"))
        if tab.get_attribute("aria-selected") != "true":
            tab.click()
        expect(tab).to_have_attribute("aria-selected", "true")

    def trust(self):
        """Leaves Restricted Mode, the way that the extension's message offers."""
        expect(self.status).to_be_visible()
        self.command("Sidecar: Explore…")
        self.press("Sidecar is off in Restricted Mode", "Manage Workspace Trust")
        self.page.get_by_role("button", name="Trust", exact=True).click()

    def open(self, name):
        """From the Explorer, since Go to File keeps a list that may lack a new file."""
        self.show("Explorer")
        active = self.editor.locator(".tab.active", has_text=name)

        def opens():
            # The Explorer is refreshed as it comes into view, and a row may move from under the pointer.
            self.files.filter(has_text=name).dblclick()
            with contextlib.suppress(AssertionError):
                expect(active).to_be_visible(timeout=5000)
            return active.is_visible()

        wait_until(opens)
        expect(self.editor.locator(".view-line").first).to_be_visible()

    @contextlib.contextmanager
    def message(self, text):
        """The newest notification with this text. A toast fades by the clock, so it is read in the centre."""
        centre = self.page.locator(".notifications-center")
        row = centre.locator(".monaco-list-row").filter(has_text=text).first

        def show(wanted):
            # In one step, because the centre closes by itself when its last notification goes.
            self.page.evaluate(_SHOW_CENTRE, wanted)

        def is_listed():
            # The centre is opened afresh, because one that stays open keeps a new row scrolled out of sight.
            show(False)
            show(True)
            return row.is_visible()

        wait_until(is_listed, centre.all_inner_texts)
        yield row
        show(False)

    def told(self, text):
        """Waits for a notification, and returns its words and buttons."""
        with self.message(text) as message:
            return message.inner_text()

    def press(self, text, button):
        with self.message(text) as message:
            message.get_by_role("button", name=button, exact=True).click()

    def menu(self, target, *titles):
        """Right-clicks, and follows the titles. A menu ignores clicks for its first moments, but not keys."""
        target.click(button="right")
        for title in titles:
            item = self.page.get_by_role("menuitem", name=title)
            item.hover()
            expect(item).to_be_focused()
            self.page.keyboard.press("Enter")

    def quick_fix(self, problem, title):
        """In the editor, which asks for the fixes afresh. The menu in Problems may open before they have come."""
        row = self.page.locator(".action-widget .monaco-list-row", has_text=title)

        def is_offered():
            """The editor closes the menu if the focus or the diagnostics change, so it may take another try."""
            self.page.keyboard.press("Escape")
            problem.dblclick()
            expect(self.position).to_contain_text("selected")
            self.command("Quick Fix...")
            with contextlib.suppress(PlaywrightTimeout):
                row.dispatch_event("click", timeout=15_000)
                return True
            return False

        wait_until(is_offered, self.page.locator("body").inner_text)

    def save_until(self, is_saved, explain=lambda: ""):
        """A file that an edit changed gets its tab a moment later, and Save All passes it over until then."""

        def saves():
            self.command("File: Save All Files")
            return is_saved()

        wait_until(saves, explain)

    def server(self):
        """The process of `sidecar lsp`."""
        return next(child for child in self.process.children(recursive=True) if SIDECAR in child.cmdline())

    def reset(self):
        self.page.keyboard.press("Escape")
        self.command("Sidecar: Clear Findings")
        self.command("File: Save All Files")
        expect(self.page.locator(".tab.dirty")).to_have_count(0)
        self.command("View: Close All Editor Groups")
        expect(self.page.locator(".editor-group-container .tab")).to_have_count(0)
        self.command("Notifications: Clear All Notifications")

    def code(self):
        lines = self.editor.locator(".view-lines").first.evaluate(_LINES)
        return "\n".join(lines).replace("\xa0", " ")

    def squiggled(self, severity):
        """The texts that are drawn with a squiggle under them, found by where the squiggles lie on the screen."""
        return [text.replace("\xa0", " ") for text in self.editor.evaluate(_SQUIGGLED, severity)]


_SHOW_CENTRE = """wanted => {
    if (wanted !== Boolean(document.querySelector(".notifications-center.visible"))) {
        document.querySelector("[id='status.notifications'] a").click();
    }
}"""

_LINES = """lines => [...lines.children].sort((a, b) => a.offsetTop - b.offsetTop).map(line => line.textContent)"""

_SQUIGGLED = """(editor, severity) => [...editor.querySelectorAll(`.squiggly-${severity}`)].map(squiggle => {
    const box = squiggle.getBoundingClientRect();
    const nodes = document.createTreeWalker(editor.querySelector(".view-lines"), NodeFilter.SHOW_TEXT);
    let text = "";
    while (nodes.nextNode()) {
        for (let at = 0; at < nodes.currentNode.length; at++) {
            const letter = new Range();
            letter.setStart(nodes.currentNode, at);
            letter.setEnd(nodes.currentNode, at + 1);
            const { left, right, top, bottom } = letter.getBoundingClientRect();
            const [x, y] = [(left + right) / 2, (top + bottom) / 2];
            if (box.left < x && x < box.right && box.top < y && y < box.bottom) text += letter.toString();
        }
    }
    return text;
})"""


def _launcher(wrapper):
    """conda-forge's wrapper script would take the Node on PATH, which code-server's modules were not built for."""
    entry = wrapper.parents[1] / "share" / "code-server" / "out" / "node" / "entry.js"
    return [wrapper.with_name("node"), entry] if entry.exists() else [wrapper]


def _package(folder):
    """As a release is made, but with the build tools that are installed."""
    if not (EXTENSION / "node_modules").is_dir():
        unavailable("the extension's build tools are missing: run `npm --prefix editors/vscode install`")
    return build_extension(build_wheel(folder, "--no-build-isolation", "--no-index"), folder)


def _scripted_models(folder):
    with zipfile.ZipFile(package := folder / "scripted-models.vsix", "w") as archive:
        for file in Path(__file__).with_name("model_extension").iterdir():
            archive.write(file, f"extension/{file.name}")
    return package


def _run(command, env):
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@contextlib.contextmanager
def _serve(command, log, env):
    options = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check"]
    with log.open("w") as output:
        server = psutil.Popen(
            [*command, *options, "--disable-proxy"], env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        yield server, wait_until(lambda: re.search(r"listening on (http://\S+/)", log.read_text()), log.read_text)[1]
    finally:
        # Its extension host waits hours for the browser to come back.
        for process in [server, *server.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()
