"""What a server has acknowledged outlives it, and processes share one workspace.

SIDECAR_TEST_KILLS=100 makes the long run.
"""

import asyncio
import os
import random
from contextlib import suppress
from itertools import count

import psutil
import pytest

from sidecar import Engine
from tests.support.api import call, submit
from tests.support.lsp import Editor
from tests.support.runs import until

KILLS = int(os.environ.get("SIDECAR_TEST_KILLS", "3"))
LINES = 5_000


class Witness:
    """Has notes written, tasks run and findings dismissed, and remembers each that was acknowledged."""

    def __init__(self, project, api, user_settings):
        self.project = project
        self.notes, self.tasks, self.dismissals = set(), [], set()
        self._numbers = count()
        user_settings(subagents={"keeper": {"systemPrompt": "Keep notes.", "memory": True}})
        project.write_bytes("values.txt", "".join(f"value_{n} = 0\n" for n in range(LINES)).encode())
        api.script(self._answer)

    def _answer(self, request):
        number = request.brief.rpartition("Task: ")[2]
        if request.turn == 1:
            return call("memory_write", name=number, text="seen")
        if not request.results[0].get("is_error"):
            self.notes.add(number)
        place = {"path": "values.txt", "start_line": int(number) + 1, "quote": f"value_{number} = 0"}
        return submit(findings=[place | {"severity": "error", "category": "bug", "title": "Zero", "message": "Zero."}])

    async def work(self, editor):
        report = await editor.request("subagent/run", agent="keeper", task=str(next(self._numbers)))
        assert report["status"] == "completed", report
        self.tasks.append(report["taskId"])
        dismissal = await editor.request("subagent/dismiss", findingId=report["findings"][0]["id"])
        self.dismissals.add(dismissal["id"])

    async def finds_all_kept(self, editor):
        states = {task["taskId"]: task["state"] for task in (await editor.request("subagent/list"))["tasks"]}
        assert {states.get(task) for task in self.tasks[-50:]} <= {"completed"}
        assert set(states.values()) <= {"completed", "failed"}
        assert self.dismissals <= {each["id"] for each in (await editor.request("subagent/dismissals"))["dismissals"]}
        async with Engine(self.project.root) as engine:
            assert self.notes <= engine.notes("keeper").read().keys()
            assert engine.store.problems == []
            engine.clear_notes()
        self.notes.clear()


@pytest.fixture
def witness(project, api, user_settings):
    return Witness(project, api, user_settings)


def rewrite_code(project, version):
    for file in range(100):
        functions = (f"def version{version}_file{file}_part{n}(x):\n    return x + {n}\n" for n in range(60))
        project.write_bytes(f"code/{file}.py", "\n".join(functions).encode())


async def finds_version(editor, version):
    name = f"version{version}_file99_part59"
    [best] = (await editor.request("subagent/search", query=name, limit=1))["references"]
    assert name in best["excerpt"]


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


async def kill_at_random(editor, witness, chance):
    """The moment is counted in messages, so that it falls in the work on a machine of any speed."""

    async def keep_working():
        while True:
            await witness.work(editor)

    workers = [asyncio.create_task(keep_working()) for _ in range(2)]
    last = len(editor.log) + int(2 ** chance.uniform(1, 7.5))
    await editor.until(lambda: len(editor.log) >= last or any(worker.done() for worker in workers))
    await asyncio.sleep(chance.uniform(0, 0.1))
    assert not [worker.exception() for worker in workers if worker.done()]
    children = psutil.Process(editor.process.pid).children(recursive=True)
    editor.process.kill()
    await asyncio.gather(*workers, return_exceptions=True)
    await editor.client.stop()
    await until(lambda: all(map(is_gone, children)))


@pytest.mark.timeout(100 * KILLS)
async def test_a_killed_server_restarts_with_all_that_it_acknowledged(project, witness):
    chance = random.Random(7)
    for version in range(KILLS + 1):
        rewrite_code(project, version)
        editor = await Editor().start(project.uri())
        await witness.finds_all_kept(editor)
        if version % 2:
            await finds_version(editor, version)
            await witness.work(editor)
        if version < KILLS:
            await kill_at_random(editor, witness, chance)
    await finds_version(editor, KILLS)
    await editor.stop()
    print(f"{KILLS} kills, {len(witness.tasks)} tasks and {len(witness.dismissals)} dismissals acknowledged")


async def test_four_processes_share_one_workspace(project, witness):
    rewrite_code(project, 0)
    editors = await asyncio.gather(*(Editor().start(project.uri()) for _ in range(4)))
    for version in (0, 1):
        rewrite_code(project, version)
        await asyncio.gather(*(witness.work(editor) for editor in editors * 3))
        await asyncio.gather(*(finds_version(editor, version) for editor in editors))
    assert (len(witness.notes), len(witness.dismissals)) == (24, 24)
    assert (await editors[0].request("subagent/usage"))["total"]["turns"] == 48
    for editor in editors:
        await witness.finds_all_kept(editor)
    await asyncio.gather(*(editor.stop() for editor in editors))
