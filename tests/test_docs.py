"""The manual matches the tree, and its examples run. Pages that belong to one package are tested with it."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from sidecar.tools import names
from tests.support.api import submit
from tests.support.cli import run
from tests.support.runs import AUTH

ROOT = Path(__file__).parents[1]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_links_lead_somewhere(file):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page(file), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = file.parent / path if path else file
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", page(target), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", words).lower().replace(" ", "-") for words in headings], path


def test_the_readme_lists_every_page():
    assert [file.name for file in MANUAL if f"](docs/{file.name}) |" not in page("README.md")] == []


def test_the_source_names_only_pages_that_exist():
    sources = ["sidecar", "editors", "bench", "scripts", "action.yml", ".ci"]
    named = subprocess.check_output(["git", "grep", "-ohE", r"docs/[a-z-]+\.md", "--", *sources], cwd=ROOT, text=True)
    assert [name for name in named.split() if not (ROOT / name).exists()] == []


def test_the_extensions_page_stands_alone_and_has_its_commands_and_settings():
    text = page("editors/vscode/README.md")
    offered = json.loads(page("editors/vscode/package.json"))["contributes"]
    hidden = {entry["command"] for entry in offered["menus"]["commandPalette"] if entry["when"] == "false"}
    commands = {entry["command"] for entry in offered["commands"]} - hidden
    words = [
        *(command.removeprefix("sidecar.editor.") for command in commands),
        *offered["configuration"]["properties"],
    ]
    assert [name for name in words if f"`{name}`" not in text] == []
    assert not re.search(r"\]\((?!https:)", text)


def test_the_map_is_the_tree():
    rows = re.findall(r"^\| `(\w+)(?:/|\.py)` \|.*\|(.*)\|$", page("docs/architecture.md"), re.MULTILINE)
    package = ROOT / "sidecar"
    parts = [*package.glob("[!_]*.py"), *(file.parent for file in package.glob("*/__init__.py"))]
    assert {name for name, _ in rows} == {part.stem for part in parts}
    assert all((package / start).exists() for _, starts in rows for start in re.findall("`(.*?)`", starts))


def test_the_walk_through_names_functions_that_exist():
    steps = re.findall(r"`([\w/]+\.py):(\w+)`", page("docs/architecture.md"))
    assert len(steps) > 10
    assert [(file, name) for file, name in steps if f"def {name}(" not in page(f"sidecar/{file}")] == []


async def test_the_agents_and_tools_are_those_listed(engine):
    manual = page("docs/agents.md")
    assert [name for name in names.ALL if f"`{name}`" not in manual] == []
    for agent in (await engine.agents())["agents"]:
        turns = ", ".join(map(str, agent["maxIterations"].values()))
        row = f"| `{agent['name']}` | {agent['model'].split('-')[1]} | {turns} |"
        assert agent["name"] == "verify" or row in manual


def test_the_first_command_answers_from_this_repository_with_no_key(monkeypatch):
    monkeypatch.chdir(ROOT)
    ran = run(*shlex.split(blocks("README.md", "sh")[0].rpartition("bin/sidecar ")[2]))
    assert ran.status == 0
    assert "chain of calls from `ground` to `locate`:" in ran.out
    assert "`locate` at `sidecar/grounding/quotes.py:" in ran.out


@pytest.mark.parametrize("name", ["README.md", "docs/agents.md"])
def test_the_commands_run(name, project, api, monkeypatch):
    project.commit(AUTH)
    monkeypatch.chdir(project.root)
    api.script(lambda _: submit())
    commands = [line for block in blocks(name, "sh") for line in block.splitlines() if line.startswith("sidecar ")]
    assert {line: run(*shlex.split(line, comments=True)[1:]).status for line in commands} == dict.fromkeys(commands, 0)
    assert api.requests


def test_the_python_example_runs_as_a_script(project, api, tmp_path):
    [place] = project.write(AUTH).marks
    api.script(lambda _: submit("In auth.", references=[place.claim()]))
    (script := tmp_path / "example.py").write_text(blocks("docs/agents.md", "python")[0])
    done = subprocess.run([sys.executable, script], cwd=project.root, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"completed In auth.\nauth.py:{place.start_line}\ncompleted\n", "")
