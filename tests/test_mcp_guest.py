"""A coding agent is the reviewer, through the SDK's own client."""

import pytest
from mcp import Client

from sidecar.mcp_server.server import make_server
from tests.support.proofs import REPRODUCTION, needs_sandbox
from tests.support.review import BROKEN_CART, CART


@pytest.fixture
def bug(project):
    project.commit(CART)
    return project.write(BROKEN_CART).marks[0]


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content


async def test_claims_are_grounded_and_stand_as_findings_with_no_model_call(engine, project, api, bug):
    invented = bug.finding() | {"quote": "launch(rockets)", "title": "Invented"}
    async with Client(make_server(engine)) as client:
        [message] = (await client.get_prompt("review", {"focus": "sums"})).messages
        assert 'start_review tool with {"scope": "changes", "task": "sums"}' in message.content.text
        handout = await call(client, "start_review", task="sums")
        [brief] = handout["briefs"]
        assert bug.finding()["quote"] in brief["text"] and "submit_findings" in handout["instructions"]
        claims = [bug.finding(message='It leaks DB_PASSWORD = "Zq8v!T3m#K9x".'), invented]
        report = await call(client, "submit_findings", id=handout["id"], findings=claims, summary="Read it all.")
    [finding] = engine.board.current(bug.path, project.read(bug.path))
    assert (report["status"], finding.start_line, finding.flag) == ("completed", bug.start_line, "unverified")
    assert "no second agent checked" in report["summary"] and "Read it all." in report["summary"]
    assert len(report["rejected"]) == 1 and "Zq8v" not in str(report) and not api.requests


async def test_a_brief_that_is_not_answered_leaves_the_review_partial(engine, project, user_settings):
    user_settings(limits={"contextTokens": 20_000})
    project.commit("#- README.md\nA shop.\n")
    for name in "ab":
        (project.root / f"{name}.py").write_text("".join(f"{name}_value_{n} = {n} + 1000\n" for n in range(500)))
    async with Client(make_server(engine)) as client:
        handout = await call(client, "start_review")
        first, *rest = (brief["number"] for brief in handout["briefs"])
        assert rest
        assert (await call(client, "submit_findings", id=handout["id"], findings=[]))["status"] == "partial"
        report = await call(client, "submit_findings", id=handout["id"], findings=[], answered=[first])
        assert (report["status"], "b.py" in str(report["skipped"])) == ("partial", True)

        for wrong in ({"id": "nope"}, {"answered": [99]}, {"findings": [{"path": "a.py"}]}):
            assert (await client.call_tool("submit_findings", {"id": handout["id"], "findings": []} | wrong)).is_error

        report = await call(client, "submit_findings", id=handout["id"], findings=[], answered=rest)
        assert (report["status"], report["skipped"]) == ("completed", [])


async def test_code_that_changed_after_the_brief_is_not_counted_as_reviewed(engine, project, bug):
    async with Client(make_server(engine)) as client:
        handout = await call(client, "start_review")
        (project.root / bug.path).write_text(project.read(bug.path).replace("-=", "*="))
        report = await call(client, "submit_findings", id=handout["id"], findings=[])
    assert (report["status"], [file["path"] for file in report["skipped"]]) == ("partial", [bug.path])


@needs_sandbox
@pytest.mark.parametrize("allowed", [False, True])
async def test_a_reproduction_runs_only_where_that_is_allowed(engine, user_settings, bug, allowed):
    user_settings(allowExecution=allowed)
    async with Client(make_server(engine)) as client:
        handout = await call(client, "start_review")
        claim = bug.finding() | {"reproduction": REPRODUCTION}
        report = await call(client, "submit_findings", id=handout["id"], findings=[claim])
    [finding] = [finding for finding in report["findings"] if finding["origin"] == "model"]
    assert ("proof" in finding, bool(report["ran"])) == (allowed, allowed)
    assert allowed or "allowExecution" in finding["doubt"]
