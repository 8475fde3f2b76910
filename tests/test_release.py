"""Installs as a user makes them, outside the checkout. They download, so they run only with SIDECAR_TEST_INSTALLS=1."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from scripts.release import EXTENSION, ROOT
from sidecar.version import VERSION
from tests.support.api import reviewer, submit
from tests.support.cli import SHOP
from tests.support.files import Project
from tests.support.proofs import needs_sandbox
from tests.test_tutorial import Reader, follow_the_tutorial

# Read before a test gets its clean environment: pip and npm need the user's mirrors, proxies and certificates.
INSTALLER = dict(os.environ)

installs = pytest.mark.skipif(os.environ.get("SIDECAR_TEST_INSTALLS") != "1", reason="SIDECAR_TEST_INSTALLS is not 1")
pytestmark = [pytest.mark.timeout(1800), pytest.mark.xdist_group("release")]


def output(*command, **options):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done.stdout


def install(requirement, folder):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "-q", "--no-compile", requirement], env=INSTALLER, check=True)
    return folder / "bin/sidecar"


def does_the_main_job(sidecar, project, api):
    project.commit(SHOP)
    wrong = project.marks[0]

    def report(*arguments):
        return json.loads(output(sidecar, *arguments, "--format", "json", cwd=project.root))

    assert VERSION in output(sidecar, "--version")
    assert report("explore", "add up the prices", "--no-model")["references"][0]["path"] == "shop/cart.py"
    api.script(submit("In the cart.", references=[wrong.claim()]), reviewer(wrong.finding(title="Skips a price")))
    assert report("explore", "Where is it added up?")["references"][0]["startLine"] == wrong.start_line
    assert [it["title"] for it in report("review", "shop/cart.py")["findings"]] == ["Skips a price"]
    project.write("#- shop/cart.py\ndef amount(prices): ...\n")
    assert "shop/checkout.py" in [it["path"] for it in report("review", "--no-model")["findings"]]


def test_every_part_has_the_same_version():
    assert json.loads((EXTENSION / "package.json").read_text())["version"] == VERSION
    assert re.findall(";; Version: (.*)", (ROOT / "editors/emacs/sidecar.el").read_text()) == [VERSION]


@installs
@needs_sandbox
def test_one_command_makes_a_wheel_that_works_and_an_extension_that_holds_it(tmp_path, project, api):
    made = output(sys.executable, ROOT / "scripts/release.py", "release", cwd=tmp_path, env=INSTALLER)
    extension, wheel = sorted((tmp_path / "release").iterdir())
    assert made.splitlines() == [str(wheel), str(extension)]
    with zipfile.ZipFile(extension) as package, zipfile.ZipFile(wheel) as contents:
        assert package.read(f"extension/dist/{wheel.name}") == wheel.read_bytes()
        sources = output("git", "ls-files", "sidecar", cwd=ROOT).splitlines()
        assert {name for name in sources if (ROOT / name).exists()} <= set(contents.namelist())
    sidecar = install(wheel, tmp_path / "venv")
    does_the_main_job(sidecar, project, api)
    follow_the_tutorial(Reader(tmp_path, programs=sidecar.parent), api)


@installs
def test_it_installs_from_a_git_url(tmp_path, project, api):
    """A repository of the files as they stand, since the checkout may have changes that are not committed."""
    source = Project(tmp_path / "source")
    listed = output("git", "ls-files", "--cached", "--others", "--exclude-standard", "-z", cwd=ROOT).split("\0")
    for name in filter(lambda name: (ROOT / name).is_file(), listed):
        (source.root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, source.root / name)
    source.commit("")
    does_the_main_job(install(f"git+{source.root.as_uri()}", tmp_path / "venv"), project, api)
