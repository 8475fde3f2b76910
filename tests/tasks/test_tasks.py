import asyncio
import subprocess
import sys
import threading

import pytest

from sidecar import Engine, Request
from sidecar.engine import start
from sidecar.errors import UsageError
from sidecar.tasks import history
from tests.support.api import Turn, call, hang, submit
from tests.support.runs import AUTH, run, spawn, until


@pytest.fixture(autouse=True)
def workspace(project):
    project.write(AUTH)


async def test_tasks_past_the_cap_queue_and_past_the_queue_are_refused(engine, api, user_settings):
    user_settings(limits={"concurrency": 2, "maxQueued": 2})
    gate = threading.Event()
    api.script(lambda _: Turn([submit()], gate=gate))
    tasks = [await spawn(engine, task=f"task {n}", label=f"label {n}") for n in range(4)]
    with pytest.raises(UsageError, match="maxQueued"):
        await spawn(engine)
    await until(lambda: len(api.requests) == 2)
    assert [task.state for task in await engine.tasks.wait(timeout=0.01)] == ["running", "running", "queued", "queued"]
    assert (await engine.tasks.cancel(tasks[2].task_id)).state == "cancelled"
    gate.set()
    ended = await engine.tasks.wait()
    assert {task.label: task.state for task in ended} == {
        f"label {n}": "cancelled" if n == 2 else "completed" for n in range(4)
    }
    assert len(api.requests) == 3


async def test_check_shows_the_turn_the_calls_and_the_cost_so_far(engine, api):
    api.script(call("file_read", path="app.py"), hang())
    task = await spawn(engine)
    await until(lambda: len(api.requests) == 2)
    now = await engine.tasks.check(task.task_id)
    assert (now.state, now.progress.turn, now.usage.tool_calls, now.report) == ("running", 2, 1, None)
    assert now.usage.cost_usd > 0


async def test_a_cancelled_wait_leaves_the_task_running(engine, api):
    api.script(hang())
    task = await spawn(engine)
    waiting = asyncio.create_task(engine.tasks.wait([task.task_id]))
    await until(lambda: api.requests)
    waiting.cancel()
    await asyncio.wait([waiting])
    assert (await engine.tasks.check(task.task_id)).state == "running"


async def test_buffers_are_frozen_when_a_task_is_spawned(engine, api):
    api.script(call("file_read", path="app.py"), submit())
    engine.buffers["app.py"] = "first = 1\n"
    await spawn(engine)
    engine.buffers["app.py"] = "second = 2\n"
    await engine.tasks.wait()
    assert "first = 1" in api.requests[1].last


async def test_another_engine_sees_waits_for_and_cancels_a_task(engine, api, project):
    api.script(hang())
    task = await spawn(engine)
    await until(lambda: api.requests)
    async with Engine(project.root) as other:
        assert [each.state for each in await other.tasks.wait(timeout=0.01)] == ["running"]
        assert (await other.tasks.cancel(task.task_id)).state == "cancelled"


async def test_a_task_whose_process_died_has_failed_with_what_it_spent(engine, api, project):
    api.script(call("file_read", path="app.py"), hang())
    command = [sys.executable, "-m", "sidecar", "explore", "x", "--root", project.root]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while not any(task.progress.turn == 2 for task in await engine.tasks.list()):
            await asyncio.sleep(0.05)
        process.kill()
    [task] = await engine.tasks.list()
    assert (task.state, task.report.stop_reason, task.report.usage.turns) == ("failed", "process_died", 1)


async def test_a_bug_fails_its_own_task_and_nothing_else(engine, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(start, "answer_without_model", lambda *_: 1 / 0)
        report = await run(engine)
    assert (report.status, report.stop_reason) == ("failed", "internal_error")
    assert (await run(engine)).status == "completed"


async def test_history_is_bounded(engine, project, monkeypatch):
    monkeypatch.setattr(history, "KEPT", 2)
    for task in "abc":
        await run(engine, task=task)
    async with Engine(project.root) as later:
        assert [task.label for task in await later.tasks.list()] == ["b", "c"]


async def test_the_start_of_an_id_must_fit_one_task_unless_it_is_a_whole_id(engine):
    for task_id in ("ab", "ab12", "ab34"):
        await engine.spawn(Request(agent="explore", task="login"), task_id)
    assert [task.task_id for task in await engine.tasks.wait(["ab", "ab1"])] == ["ab", "ab12"]
    with pytest.raises(UsageError, match="3 ids start with 'a': ab, ab12, ab34"):
        await engine.tasks.cancel("a")
