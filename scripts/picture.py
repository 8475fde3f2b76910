"""Takes the README's picture: the released extension on a clone of this repository, with no key and nothing scripted.

Run it as `python -m scripts.picture`. It needs what the VS Code tests need.
"""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect

from scripts.release import ROOT
from tests.support.vscode import SIDECAR, Window, open_vscode

PICTURE = ROOT / "docs" / "images" / "vscode.png"
# A function gains a parameter, and its callers are forgotten.
FILE, BEFORE, AFTER = "sidecar/ids.py", "field: str)", "field: str, noun: str)"
QUESTION, FOLLOW_UP = "Who calls this?", "How does RequestHandlers.dismiss reach it?"
SETTINGS = {
    "workbench.colorTheme": "Dark Modern",
    "sidecar.serverPath": SIDECAR,
    "git.blame.statusBarItem.enabled": False,
}


def main() -> None:
    with TemporaryDirectory() as folder:
        clone, home = Path(folder, "sidecar"), Path(folder, "home")
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        subprocess.run(["git", "-C", clone, "switch", "--quiet", "-C", "main"], check=True)
        (clone / FILE).write_text((clone / FILE).read_text().replace(BEFORE, AFTER))
        with open_vscode(home, clone, SETTINGS) as window:
            _arrange(window)
            window.page.screenshot(path=PICTURE)
    print(PICTURE)


def _arrange(window: Window) -> None:
    window.page.set_viewport_size({"width": 1480, "height": 900})
    window.trust()
    window.command("View: Close All Editors")
    window.page.keyboard.press("Control+p")
    window.input.fill(FILE)
    window.choose(Path(FILE).name)
    window.editor.get_by_text("noun").click()
    window.page.keyboard.press("Home")
    window.show("Sidecar")
    _widen_side_bar(window, 200)
    window.ask("Explore", QUESTION)
    expect(window.answer).to_contain_text("No model was used")
    window.say(FOLLOW_UP)
    expect(window.answer.locator(".flow")).to_be_visible()
    window.command("Sidecar: Review Changes")
    window.problems.filter(has_text="no longer fits").first.dblclick()
    expect(window.editor.locator(".squiggly-error").first).to_be_visible()
    expect(window.findings.first).to_be_visible()
    window.command("Notifications: Clear All Notifications")
    window.page.mouse.move(0, 0)


def _widen_side_bar(window: Window, pixels: int) -> None:
    box, mouse = window.page.locator(".part.sidebar").bounding_box(), window.page.mouse
    edge, height = box["x"] + box["width"], box["y"] + 10
    mouse.move(edge, height)
    mouse.down()
    mouse.move(edge + pixels, height)
    mouse.up()


if __name__ == "__main__":
    main()
