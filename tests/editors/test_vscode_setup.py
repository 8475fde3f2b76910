"""The released extension, for a user who has no server. The dependencies are lent, so nothing is downloaded."""

import json
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata

import pytest
from playwright.sync_api import expect

from scripts.release import EXTENSION
from tests.support.editors import unavailable, wait_until
from tests.support.vscode import SIDECAR, open_vscode

pytestmark = [pytest.mark.timeout(900), pytest.mark.xdist_group("vscode")]


def test_it_sets_up_its_own_server_or_finds_one_on_path(tmp_path, project):
    project.commit("#- cart.py\ndef total(): ...\n#- pay.py\nfrom cart import total\n")
    project.write("#- cart.py\ndef amount(): ...\n#- venv.py\nraise SystemExit('The repository was imported.')\n")
    home, programs = tmp_path / "home", tmp_path / "programs"
    storage = home / "code-server/User/globalStorage/sidecar.sidecar/servers"
    programs.mkdir()
    for name in ("git", "sh", "bash", "env"):
        (programs / name).symlink_to(shutil.which(name))
    home.mkdir()
    (home / ".profile").write_text(f"PATH='{programs}'\n")  # VS Code takes its PATH from a login shell
    (pip := tmp_path / "pip.conf").write_text("[global]\nno-index = yes\n")
    lent = {"PATH": str(programs), "PIP_CONFIG_FILE": str(pip), "PYTHONPATH": sysconfig.get_path("purelib")}

    def servers():
        return sorted(storage.glob("*"))

    def running():
        commands = (child.cmdline() for child in window.process.children(recursive=True) if child.status() != "zombie")
        return [command[-2] for command in commands if command[-1:] == ["lsp"]]

    with open_vscode(home, project.root, {}, **lent) as window:
        window.trust()
        window.press("Sidecar needs its server", "Set Up")
        window.told("needs Python 3.11 or later, and none is on PATH")

        (programs / "sidecar").symlink_to(SIDECAR)
        window.command("Sidecar: Restart Server")
        expect(window.status.locator(".codicon-hubot")).to_be_visible()
        assert running() == [str(programs / "sidecar")]

        (programs / "python3").symlink_to(sys.executable)
        window.press("none is on PATH", "Try Again")
        window.told("could not be set up: No matching distribution found for")
        assert servers() == []

        window.command("Sidecar: Set Up Server")
        window.press("Setting up Sidecar's server", "Cancel")
        window.command("Notifications: Clear All Notifications")
        wait_until(lambda: not servers(), servers)

        pip.write_text("[global]\nno-index = yes\nno-deps = yes\n")
        outdated = storage / "of-an-earlier-release"
        outdated.mkdir()
        window.command("Sidecar: Set Up Server")
        window.press("Sidecar is ready", "Review Changes")
        expect(window.problems.filter(has_text="total")).to_be_visible()
        [own] = servers()
        assert running() == [str(own / "bin" / "sidecar")]


def test_on_windows_the_longest_path_stays_well_under_260_characters(tmp_path):
    if not (esbuild := EXTENSION / "node_modules/.bin/esbuild").exists():
        unavailable("the extension's build tools are missing: run `npm --prefix editors/vscode install`")
    module = tmp_path / "folders.cjs"
    subprocess.run([esbuild, EXTENSION / "src/folders.ts", "--format=cjs", f"--outfile={module}"], check=True)
    user = "C:\\Users\\" + "n" * 20  # No account has a longer name.

    def environment_of(editor):
        storage = rf"{user}\AppData\Roaming\{editor}\User\globalStorage\sidecar.sidecar"
        system = {"platform": "win32", "env": {"LOCALAPPDATA": rf"{user}\AppData\Local"}}
        script = f"""const {{ serversFolder, prefixOf }} = require({json.dumps(str(module))});
            console.log(serversFolder({json.dumps(storage)}, {json.dumps(system)}), prefixOf(new Uint8Array()))"""
        folder, prefix = subprocess.check_output(["node", "-e", script], text=True).split()
        return rf"{folder}\{prefix}random"

    files = (str(file) for package in metadata.distributions() for file in package.files or ())
    longest = max((file for file in files if not file.endswith(".pyc")), key=len)
    assert len(rf"{environment_of('Code - Insiders')}\Lib\site-packages\{longest}") <= 235
    assert environment_of("Code") != environment_of("Code - Insiders")
