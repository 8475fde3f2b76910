"""Two identical reviews that are asked at once run once."""

import asyncio
import threading

import pytest

from sidecar.engine.engine import Engine
from sidecar.folders import state_folder
from sidecar.request import Request
from tests.support.api import Turn, hang, reviewer, submit
from tests.support.review import BROKEN_CART, CART, finders, review


@pytest.fixture
def finding(project):
    project.commit(CART)
    return project.write(BROKEN_CART).marks[0].finding()


async def waiting_twin(engine, **fields):
    waits = asyncio.Event()

    def hear(task):
        if "waiting for the same review" in task.progress.message:
            waits.set()

    twin = asyncio.create_task(engine.run(Request(agent="review", **fields), hear))
    await asyncio.wait_for(waits.wait(), 60)
    return twin


@pytest.mark.parametrize("fresh", [False, True])
async def test_the_second_waits_and_gets_the_first_one_s_findings_for_nothing(engine, project, api, finding, fresh):
    gate = threading.Event()
    api.script(Turn([submit(findings=[finding])], gate=gate), reviewer())
    first = asyncio.create_task(review(engine, fresh=fresh))
    await asyncio.to_thread(api.wait_for_request)
    async with Engine(project.root) as other:
        twin = await waiting_twin(other, fresh=fresh)
        gate.set()
        first, twin = await asyncio.gather(first, twin)
    assert twin.findings == first.findings != ()
    assert (len(api.requests), twin.usage.cost_usd, twin.status) == (2, 0, "completed")
    assert not list(state_folder().glob("review-*"))


async def test_when_the_first_is_cancelled_the_second_does_the_work(engine, api, finding):
    api.script(hang(), reviewer(finding))
    first = await engine.spawn(Request(agent="review"))
    await asyncio.to_thread(api.wait_for_request)
    twin = await waiting_twin(engine)
    await engine.tasks.cancel(first.task_id)
    assert len((await twin).findings) == 1


async def test_another_review_does_not_wait(engine, api, finding):
    api.script(hang(), reviewer(finding))
    await engine.spawn(Request(agent="review"))
    await asyncio.to_thread(api.wait_for_request)
    assert (await review(engine, task="security")).status == "completed"
    assert len(finders(api)) == 2
