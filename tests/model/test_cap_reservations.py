"""What a call reserves under the caps, and what the daily cap counts."""

import asyncio
from contextlib import closing

import pytest

from sidecar.config.settings import PriceSettings
from sidecar.engine.daily_cap import StoredDailyCap
from sidecar.engine.ledger import Ledger
from sidecar.errors import StoreError
from sidecar.model.meter import Budget, Meter, PlannedCall
from sidecar.report import Usage
from sidecar.store import Store
from tests.support.api import submit
from tests.support.runs import run, until

# A token costs a dollar, or two if it is written to the cache.
PRICES = {"priced": PriceSettings(input=1e6, output=1e6, cache_read=0, cache_write=2e6)}
SHORT = Usage(input_tokens=10, output_tokens=1)


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "store.sqlite")) as store:
        yield store


def meter_with(dollars, daily=None):
    return Meter(Budget(dollars, tokens=0, prices=PRICES, daily=daily), lambda _: None)


def may_not_wait():
    raise AssertionError("The call had to wait for another.")


async def test_a_reply_gets_what_is_left_once_all_the_input_is_written_to_the_cache():
    call = PlannedCall("priced", SHORT, SHORT.but(output_tokens=1_000))
    async with meter_with(100.5).reserved(call, may_not_wait) as reply_tokens:
        assert reply_tokens == 80


async def test_what_the_providers_own_tools_may_use_is_reserved_too():
    meter, waits, began = meter_with(100), [], []
    call = PlannedCall("priced", SHORT, SHORT, on_provider=Usage(input_tokens=30))

    async def second_call():
        async with meter.reserved(call, lambda: waits.append(True)):
            began.append(True)

    async with meter.reserved(call, may_not_wait):
        second = asyncio.create_task(second_call())
        await until(lambda: waits or began)
        assert not began
    await second
    assert began


async def test_text_that_may_take_many_tokens_leaves_less_room_for_the_reply(engine, api, user_settings):
    """Both tasks have as many characters, but those of the second take three bytes each."""
    user_settings(limits={"maxTokens": 15_000})
    api.script(lambda _: submit())
    for letter in "a字":
        await run(engine, "plan", letter * 3_000, model="home-made")
    for_ascii, for_cjk = (request.body["max_tokens"] for request in api.requests)
    assert for_ascii - for_cjk == pytest.approx(3_000, abs=50)


async def test_a_call_that_has_ended_holds_nothing_of_the_days_cap(store):
    meter = meter_with(100, StoredDailyCap(store, dollars=30, longest_call_seconds=600))
    for _ in range(2):
        async with meter.reserved(PlannedCall("priced", SHORT, SHORT), may_not_wait) as reply_tokens:
            assert reply_tokens == 1


async def test_the_day_counts_children_and_is_not_blinded_by_a_model_of_unknown_price(store):
    ledger = Ledger(store)
    ledger.add("explore", False, SHORT.but(cost_usd=1.0))
    ledger.add("explore", False, SHORT.but(cost_usd=None))
    ledger.add("explore", True, SHORT.but(cost_usd=2.0))
    assert await StoredDailyCap(store, dollars=10, longest_call_seconds=600).left() == 7


async def test_no_call_is_made_if_the_days_spending_cannot_be_read(engine, api, user_settings, monkeypatch):
    def fail(_):
        raise StoreError("The disk failed.")

    user_settings(limits={"dailyCostUsd": 100})
    monkeypatch.setattr(Ledger, "dollars_today", fail)
    api.script(submit())
    report = await run(engine)
    assert (report.stop_reason, api.requests) == ("max_cost", [])
