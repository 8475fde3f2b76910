"""What the last release's docs show still works, and a store of each format opens whole. `record.py` made both."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from sidecar.folders import state_folder
from sidecar.store import FORMAT_VERSION, Store
from tests.released.contract import broken, facts
from tests.released.record import AFTER, BEFORE, HERE, LISTS, ROOT, STORES, move_store
from tests.support.api import submit
from tests.support.cli import run


@pytest.fixture
def shop(project, monkeypatch):
    project.commit(BEFORE)
    monkeypatch.chdir(project.root)
    return project.write(AFTER)


@pytest.fixture(params=range(1, FORMAT_VERSION + 1), ids="format-{}".format)
def listed(shop, request):
    """Puts the released store in place, and gives what the release listed of it."""
    state_folder().mkdir(parents=True)
    store = STORES / f"format-{request.param}.sqlite"
    move_store(shutil.copy(store, state_folder() / "store.sqlite"), ROOT, str(shop.root))
    return json.loads(store.with_suffix(".json").read_text().replace(ROOT, str(shop.root)))


def within(old, new):
    """`new`, without the keys that have been added since `old`."""
    if isinstance(old, dict):
        return {key: within(old[key], new[key]) for key in old}
    return [within(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new


def task_of(listed, agent):
    return next(task["taskId"] for task in listed["tasks"]["tasks"] if task["agent"] == agent)


def test_all_that_was_released_is_still_offered(shop):
    assert broken(set((HERE / "contract.txt").read_text().splitlines()), facts()) == []


def test_a_loss_or_a_new_demand_is_a_break_and_an_addition_is_not():
    released = {"f", "f a", "f a required", "f b"}
    assert broken(released, {"f", "f a", "f b", "f c", "g", "g a", "g a required"}) == []
    assert broken(released, {"f", "f a", "f c", "f c required"}) == ["gone: f b", "new: f c required"]


@pytest.mark.parametrize("name", LISTS)
def test_a_released_store_lists_what_it_did(listed, name):
    ran = run(name, "--format", "json")
    shown = ran.json
    if name == "tasks":
        assert shown["tasks"].pop()["report"]["stopReason"] == "process_died"
    assert listed[name][name]
    assert (within(listed[name], shown), ran.err) == (listed[name], "")


def test_every_released_record_is_read_by_its_table(listed, api, monkeypatch):
    shapes, table = {}, Store.table
    monkeypatch.setattr(Store, "table", lambda *given: shapes.update({given[1]: given[2]}) or table(*given))
    with closing(sqlite3.connect(state_folder() / "store.sqlite")) as db:
        records = db.execute("SELECT kind, value FROM records").fetchall()
    api.script(lambda request: submit())
    run("review", "--fresh")
    kinds = {"answer", "dismissal", "findings", "live-task", "note", "review", "spending", "task"}
    assert {kind for kind, _ in records} == kinds
    for kind, value in records:
        assert within(stored := json.loads(value), shapes[kind].model_validate_json(value).to_json()) == stored


def test_released_proposals_can_be_applied(shop, listed):
    assert [run("tasks", "apply", task_of(listed, agent)).status for agent in ("review", "keeper")] == [0, 0]
    assert "return sum(prices)  # 🛒 é" in shop.read("shop/cart.py")
    assert shop.read("NOTES") == "é\n"


def test_a_released_answer_can_be_followed_up(listed, api):
    api.script(submit())
    assert run("explore", "and why?", "--follow-up", task_of(listed, "explore")).status == 0
    assert "In shop/cart.py:2." in api.requests[0].brief


def test_a_released_dismissal_holds_until_it_is_restored(listed):
    [dismissal] = listed["dismissals"]["dismissals"]
    assert dismissal["title"] not in run("findings").out
    run("restore", dismissal["id"])
    assert dismissal["title"] in run("findings").out
