"""A review that runs commands: what counts as new, what never reads as a pass, and how each face shows it."""

import asyncio
import json
import uuid

import psutil
import pytest
from mcp import Client

from sidecar.errors import UsageError
from sidecar.mcp_server.server import make_server
from sidecar.request import Request
from sidecar.runner import sandbox
from tests.support import cli
from tests.support.api import reviewer
from tests.support.review import finders, review
from tests.support.toolchains import install, need_sandbox

# A linter that objects to every line with the word "bad".
LINT = {"name": "lint", "command": "! grep -rn --include='*.py' -o bad . | sed 's/:bad/: a bad word/' | grep ."}


@pytest.fixture
def commands(project, user_settings):
    """Names the commands in the user's settings, for a project with one uncommitted change."""
    need_sandbox()
    project.commit("#- app.py\nfirst = 1\nold = 'bad'\nlast = 1\n")
    project.write("#- app.py\nfirst = 1\nold = 'bad'\nlast = 2\n")

    def name(*commands, settings=None, **run):
        user_settings(run={"commands": commands, **run}, **settings or {})

    return name


@pytest.fixture
def no_sandbox(monkeypatch):
    monkeypatch.setattr(sandbox, "unavailable", lambda: "the sandbox needs Linux")


async def run(engine, **fields):
    return await review(engine, **{"run": True, "no_model": True} | fields)


def places(report):
    return [(finding.path, finding.start_line) for finding in report.findings]


def terminal(project, *words):
    return cli.run(*words, "--root", project.root)


@pytest.mark.parametrize(
    ("files", "new"),
    [
        ("#- app.py\nadded = 1\nfirst = 1\nold = 'bad'\nlast = 1\n", []),
        ("#- app.py\nfirst = 1\nrenamed = 'bad'\nlast = 1\n", []),
        ("#- app.py\nfirst = 1\nlast = 1\n#- other.py\nold = 'bad'\n", []),
        ("#- app.py\nnew = 'bad'\nfirst = 1\nold = 'bad'\nlast = 1\n", [("app.py", 1)]),
        ("#- app.py\nfirst = 1\nold = 'bad'\nlast = 1\nold = 'bad'\n", [("app.py", 4)]),
        ("#- app.py\nfirst = 1\nold = 'good'\nlast = 1\nnew = 'bad'\n", [("app.py", 4)]),
    ],
    ids=["pushed down", "rewritten", "moved to another file", "added", "copied", "one mended and one added"],
)
async def test_results_are_matched_through_the_diff(project, engine, commands, files, new):
    commands(LINT)
    project.write(files)
    report = await run(engine)
    assert (report.status, places(report)) == ("completed", new)


async def test_buffers_a_commit_and_a_pull_request_are_run_as_they_are(project, engine, commands):
    commands(LINT)
    base = project.commit()
    project.git("switch", "-qc", "topic")
    head = project.commit("#- other.py\nx = 'bad'\n")
    project.git("switch", "-q", "main")
    assert places(await run(engine, scope="commit", ref=head)) == [("other.py", 1)]
    assert places(await run(engine, ref=base, head=head)) == [("other.py", 1)]
    engine.buffers["unsaved.py"] = "\ny = 'bad'\n"
    assert places(await run(engine)) == [("unsaved.py", 2)]


async def test_with_no_repository_all_results_in_the_named_files_count(project, engine, user_settings):
    need_sandbox()
    user_settings(run={"commands": [LINT]})
    project.write("#- app.py\nx = 'bad'\n#- other.py\ny = 'bad'\n")
    assert places(await run(engine, paths=("app.py",))) == [("app.py", 1)]


async def test_named_files_that_have_not_changed_are_said_not_to_be_run(project, engine, commands):
    commands(LINT)
    project.commit()
    assert "Nothing was run, as nothing here differs from the last commit." in (await run(engine, paths=(".",))).summary


async def test_a_command_that_newly_fails_with_no_line_stands_at_the_change(engine, commands):
    commands({"name": "check", "command": "grep -q 'last = 1' app.py || { echo 'the end is wrong'; exit 1; }"})
    [finding] = (await run(engine)).findings
    assert (finding.start_line, finding.severity, finding.title) == (3, "error", "check fails with this change")
    assert "the end is wrong" in finding.message


async def test_a_command_may_write_sarif_and_runs_only_for_its_paths(project, engine, commands):
    place = {"artifactLocation": {"uri": "app.py"}, "region": {"startLine": 3}}
    result = {"message": {"text": "Too high"}, "locations": [{"physicalLocation": place}]}
    project.write_bytes("said.sarif", json.dumps({"runs": [{"results": [result]}]}).encode())
    commands("cat said.sarif || true", {"command": "exit 1", "paths": ["*.sh"]})
    report = await run(engine)
    assert ([finding.title for finding in report.findings], report.status) == (["Too high"], "completed")
    assert {ran.command for ran in report.ran} == {"cat said.sarif || true"}


@pytest.mark.parametrize(
    ("command", "limits", "words"),
    [
        ("no-such-linter .", {}, "a program is missing"),
        ("sleep 600", {"timeoutSeconds": 1}, "it ran for more than 1 second. To wait longer"),
        ("yes", {}, "it printed more than"),
        ("echo 'connect: Network is unreachable'; exit 1", {}, "it needs the network"),
        ("echo 'error: bad settings'; exit 2", {}, "it failed with “error: bad settings”"),
    ],
)
async def test_no_verdict_never_reads_as_a_pass(engine, commands, command, limits, words):
    commands(command, **limits)
    report = await run(engine)
    assert (report.status, report.stop_reason, report.findings) == ("partial", "could_not_run", ())
    assert words in report.statement
    assert report.statement.startswith("The check of the uncommitted changes (1 file) is incomplete")
    assert "Ran " not in report.statement


async def test_the_deadline_ends_a_hang_and_what_was_found_is_kept(project, engine, commands):
    commands(LINT, "sleep 600", "true", settings={"limits": {"deadlineSeconds": 8}})
    project.write("#- other.py\nx = 'bad'\n")
    report = await run(engine)
    assert (report.stop_reason, places(report)) == ("could_not_run", [("other.py", 1)])
    assert "no time was left for it (limits.deadlineSeconds)" in report.statement


async def test_code_with_nothing_to_run_is_not_a_pass(engine, commands):
    report = await run(engine)
    assert (report.status, "No tool or test was found" in report.statement) == ("partial", True)


async def test_packages_that_do_not_match_the_project_are_not_a_pass(project, engine, commands, monkeypatch):
    commands("true")
    install("python", project, monkeypatch)
    project.write("#- requirements.txt\npytest==0.1\n")
    report = await run(engine)
    assert (report.status, "requirements.txt asks for pytest 0.1" in report.statement) == ("partial", True)


async def test_a_finding_goes_when_it_is_mended_or_its_change_is_undone(project, engine, commands):
    commands(LINT)
    for undo in (lambda: project.write("#- app.py\nx = 'good'\n"), lambda: project.git("checkout", ".")):
        project.write("#- app.py\nfirst = 'bad'\nx = 1\nold = 'bad'\n")
        await run(engine)
        assert len(terminal_findings(await asyncio.to_thread(terminal, project, "findings", "--format", "json"))) == 1
        undo()
        await run(engine)
        assert terminal_findings(await asyncio.to_thread(terminal, project, "findings", "--format", "json")) == []


def terminal_findings(ran):
    return ran.json["findings"]


async def test_the_reviewer_is_told_what_broke(project, engine, commands, api):
    commands(LINT)
    project.write("#- other.py\nx = 'bad'\n")
    api.script(reviewer())
    report = await run(engine, no_model=False)
    assert (report.status, places(report)) == ("completed", [("other.py", 1)])
    assert ">Ran lint. No tests were found.\n>other.py:1 " in finders(api)[0].brief


@pytest.mark.parametrize("sandboxed", [True, False])
async def test_cancelling_ends_the_command(project, engine, commands, request, sandboxed):
    tag = uuid.uuid4().hex
    commands(f"exec -a {tag} sleep 600")
    if not sandboxed:
        request.getfixturevalue("no_sandbox")
        await asyncio.to_thread(terminal, project, "trust")

    async def until(is_running):
        while is_running != any(found.info["cmdline"] == [tag, "600"] for found in psutil.process_iter(["cmdline"])):
            await asyncio.sleep(0.05)

    task = asyncio.create_task(run(engine))
    await until(is_running=True)
    task.cancel()
    await until(is_running=False)


def test_a_repository_names_commands_but_cannot_start_them(project, commands):
    project.write_bytes(".sidecar/config.json", json.dumps({"run": {"commands": [LINT]}}).encode())
    report = terminal(project, "review", "--no-model", "--format", "json").json
    assert (report["status"], report["ran"]) == ("completed", [])
    assert "Not run: lint. A review with --run" in report["summary"]


def test_a_missing_tool_is_named_by_the_review_the_dry_run_and_the_doctor(project, commands):
    commands(LINT)
    project.write("#- web/package.json\n{}\n#- web/eslint.config.js\nexport default [];\n#- web/app.js\nlet a;\n")
    reviewed = terminal(project, "review", "--run", "--no-model")
    assert reviewed.status == 3
    assert "Ran lint. eslint in web gave no verdict: eslint is not installed. Install it, or add" in reviewed.out
    planned = terminal(project, "review", "--run", "--dry-run", "--format", "json").json["commands"]
    assert [(command["name"], command["problem"]) for command in planned] == [
        ("eslint", "eslint is not installed"),
        ("lint", ""),
    ]
    checks = terminal(project, "doctor", "--format", "json").json["checks"]
    assert [(check["status"], check["detail"]) for check in checks if check["name"] == "review --run"] == [
        ("ok", "found lint"),
        ("warning", "eslint in web: eslint is not installed"),
    ]
    for entry, status in {"eslint": 0, "eslint in web": 0, "web/": 0, "we": 3}.items():
        commands(LINT, skip=[entry])
        assert terminal(project, "review", "--run", "--no-model").status == status


def test_the_doctor_names_the_test_runners_that_are_not_skipped(project, commands):
    commands(skip=["old"])
    for folder in ("new", "old"):
        project.write(f"#- {folder}/pytest.ini\n#- {folder}/test_app.py\ndef test_it(): pass\n")
    assert "found pytest in new\n" in terminal(project, "doctor").out


def test_with_no_sandbox_only_a_trusted_workspaces_own_changes_run(project, commands, no_sandbox, monkeypatch):
    monkeypatch.setenv("PRIVATE_VALUE", "1")
    commands(LINT, 'touch left-behind; test -z "$PRIVATE_VALUE"')
    project.git("switch", "-qc", "stranger")
    foreign = project.commit()
    project.git("switch", "-q", "main")
    project.write("#- other.py\nx = 'bad'\n")

    def reviewed(*scope):
        return terminal(project, "review", "--run", "--no-model", *scope)

    assert (reviewed().status, "Nothing was run: the sandbox needs Linux." in reviewed().out) == (3, True)
    terminal(project, "trust")
    assert (reviewed().status, "There is no sandbox here" in reviewed().out) == (1, True)
    assert sorted(file.name for file in project.root.iterdir()) == [".git", "app.py", "other.py"]
    assert "runs only in the sandbox" in reviewed("--commit", foreign).out
    terminal(project, "trust", "--undo")
    assert reviewed().status == 3


async def test_an_mcp_caller_needs_the_users_leave(project, engine, commands):
    commands(LINT)
    project.write_bytes(".sidecar/config.json", b'{"allowExecution": true}')
    async with Client(make_server(engine)) as client:
        refused = await client.call_tool("review", {"run": True, "no_model": True})
        assert (refused.is_error, "allowExecution" in refused.content[0].text) == (True, True)
        (project.root / ".sidecar/config.json").unlink()
        commands(LINT, settings={"allowExecution": True})
        allowed = await client.call_tool("review", {"run": True, "no_model": True})
    assert "Ran lint." in allowed.content[0].text


async def test_a_read_only_review_runs_nothing(engine, commands):
    with pytest.raises(UsageError, match="read-only"):
        await engine.run(Request(agent="review", run=True, read_only=True))
