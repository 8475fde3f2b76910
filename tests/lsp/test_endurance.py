"""The benchmarks of faults and load, at a small size."""

import pytest

from bench import editing, faults


async def test_every_promise_holds_while_a_third_of_the_model_calls_fail(project, api):
    broken, counts = await faults.run(project, api, tasks=40, seed=1)
    assert broken == []
    assert counts["states"]["completed"] and counts["failed calls"] > counts["model calls"] / 5


def update(state, **fields):
    report = {"agent": "review", "status": state, "stopReason": "submitted", "findings": [], "references": []}
    task = {"taskId": "1", "label": "job", "parentId": None, "state": state, "report": report | fields}
    return {"method": "subagent/didUpdateTask", "params": task}


RESPONSE = {"id": 1, "result": None}


@pytest.mark.parametrize(
    ("log", "complaint"),
    [
        ([update("failed")], "got 0 responses"),
        ([update("failed"), RESPONSE, RESPONSE], "got 2 responses"),
        ([RESPONSE], "made 0 tasks"),
        ([update("running"), RESPONSE], "went ['running']"),
        ([update("failed"), update("cancelled"), RESPONSE], "went ['failed', 'cancelled']"),
        ([update("completed"), RESPONSE], "reads as a clean review"),
        ([update("failed", stopReason="internal_error"), RESPONSE], "hit a bug"),
        (
            [update("failed"), RESPONSE, {"method": "$/progress", "params": {"token": 1, "value": {"kind": "begin"}}}],
            "progress 1",
        ),
    ],
)
def test_a_broken_promise_is_noticed(log, complaint):
    [noticed] = faults.broken_promises(log, 1, {"job": True})
    assert complaint in noticed


async def test_fifty_tasks_run_at_once_while_the_user_types(project, api):
    typist = await editing.reviewed(project, api)
    try:
        await editing.load(typist, project, api, edits=100)
    finally:
        await typist.editor.stop()
    assert not typist.editor.messages()
