"""The Action and the GitLab job, step by step as a runner takes them. Only the dependencies are not installed anew."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest
import yaml

from tests.support.api import reviewer
from tests.support.editors import find_editor
from tests.support.files import Project
from tests.support.forge import TOKEN
from tests.support.pulls import on_github, on_gitlab
from tests.test_docs import ROOT, blocks, page

ACTION = yaml.safe_load(page("action.yml"))
WORKFLOW, PIPELINE = map(yaml.safe_load, blocks("docs/pull-requests.md", "yaml"))
OFFLINE = {
    **dict.fromkeys(("PIP_NO_INDEX", "PIP_NO_DEPS", "PIP_IGNORE_INSTALLED"), "1"),
    **dict.fromkeys(("PIP_NO_BUILD_ISOLATION", "PIP_NO_COMPILE"), "0"),  # pip reads these the wrong way round
    "PYTHONPATH": sysconfig.get_path("purelib"),
}


@pytest.fixture
def source(tmp_path):
    source = Project(tmp_path / "source")
    shutil.copytree(ROOT / "sidecar", source.root / "sidecar", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source.root)
    source.commit()
    return source


def shell(script, env):
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, env=os.environ | OFFLINE | env, capture_output=True, text=True)


def run_step(step, runner, given):
    def expand(text):
        return re.sub(r"\$\{\{ (?:fromJSON\()?(.*?)\)? \}\}", lambda found: known[found[1]], text)

    known = {"github.event.pull_request.number": "7", "github.token": TOKEN}
    known["github.event.pull_request.number || inputs.number"] = "7"
    known["steps.python.outputs.python-path"] = sys.executable
    known |= {f"inputs.{name}": expand(given.get(name, it["default"])) for name, it in ACTION["inputs"].items()}
    assert (step["shell"], "${{" in step["run"], given.keys() <= ACTION["inputs"].keys()) == ("bash", False, True)
    return shell(step["run"], runner | {name: expand(value) for name, value in step["env"].items()})


@on_github
def test_the_action(forge, api, project, source, tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    forge.me, forge.private = forge.bot, True
    project.write("#- venv.py\nraise SystemExit('the checkout was run')\n")
    api.script(reviewer(forge.fork.marks[0].finding(message="Look.\n\n::add-mask::a")))
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_ACTION_PATH": str(source.root), "GITHUB_REPOSITORY": forge.project}
    _, install, _, review = ACTION["runs"]["steps"]
    assert (done := run_step(install, runner, {})).returncode == 0, done.stderr

    quiet = {"post": "false", "fail-on": "never", "options": "--task=the $(sums)\n--fresh\n"}
    done = run_step(review, runner, quiet)
    assert (done.returncode, forge.writes, "the $(sums)" in done.stdout) == (0, [], True), done.stdout

    _, with_secrets, for_a_fork = WORKFLOW["jobs"]["review"]["steps"]
    calls, forge.may_write = len(api.requests), False
    done = run_step(review, runner, for_a_fork["with"])
    assert (done.returncode, forge.writes, len(api.requests), "env" in for_a_fork) == (0, [], calls, False), done.stdout

    done = run_step(review, runner, quiet | {"run": "true", "options": "--no-model\n--format=json"})
    assert '"stopReason": "could_not_run"' in done.stdout, done.stdout

    forge.may_write = True
    done = run_step(review, runner, with_secrets["with"])
    assert (done.returncode, len(forge.comments), forge.head in forge.summary) == (1, 1, True), done.stdout
    assert re.fullmatch(r"::stop-commands::(\w{32})\n.*::add-mask::a.*\n::\1::\n", done.stdout, re.DOTALL)


def test_the_workflow_is_valid_and_has_no_trigger_that_github_blocks():
    assert WORKFLOW[True].keys() == {"pull_request", "workflow_dispatch"}  # YAML reads the key `on` as true.
    workflow, _ = blocks("docs/pull-requests.md", "yaml")
    actionlint = find_editor("actionlint", "actionlint")
    done = subprocess.run([actionlint, "-"], input=workflow, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_manual_lists_the_actions_inputs():
    assert re.findall(r"^\| `([\w-]+)` \|", page("docs/pull-requests.md"), re.MULTILINE) == [*ACTION["inputs"]]


@on_gitlab
def test_the_gitlab_job(forge, api, source, tmp_path):
    api.script(reviewer(forge.fork.marks[0].finding()))
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "image"], check=True)
    variables = {"CI_PROJECT_ID": "42", "CI_MERGE_REQUEST_IID": "7", "SIDECAR_REPOSITORY": source.uri()}
    variables["PATH"] = f"{tmp_path}/image/bin{os.pathsep}{os.environ['PATH']}"
    done = shell("\n".join(PIPELINE["sidecar"]["script"]), variables)
    assert (done.returncode, len(forge.comments)) == (1, 1), done.stderr
    assert forge.head in forge.summary
