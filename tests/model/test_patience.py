"""How long a failing provider is waited for, and what the cache costs."""

import itertools

import pytest

from sidecar.agents.dialogue import RETRY_SECONDS
from sidecar.config.settings import Settings
from sidecar.errors import ModelError
from sidecar.model.failures import Busy
from sidecar.model.prices import cost_of
from sidecar.model.retries import Retries
from sidecar.report import Usage
from tests.support.api import Failure
from tests.support.runs import run


def waits(error):
    retries = Retries(RETRY_SECONDS)
    return list(itertools.takewhile(lambda wait: wait is not None, iter(lambda: retries.wait_after(error), ...)))


def test_an_overload_is_waited_for_over_a_minute_and_other_faults_briefly():
    assert 60 < sum(waits(Busy("overloaded"))) < 120
    assert set(waits(Busy("limited", retry_after=7))) == {7} and 60 < sum(waits(Busy("limited", retry_after=7))) < 120
    assert 0 < sum(waits(ModelError("broke off", transient=True))) < 10
    assert waits(ModelError("no such model")) == []


async def test_a_wait_past_the_deadline_is_not_begun(engine, api):
    api.script(Failure(429, "Slow down.", retry_after=86_400))
    report = await run(engine)
    assert (report.status, report.stop_reason, "Slow down." in report.summary) == ("partial", "timeout", True)


def test_a_users_price_keeps_the_listed_ratio_of_the_cache():
    prices = Settings.model_validate({"prices": {"openai:gpt-4o": {"input": 10, "output": 20}}}).prices
    assert cost_of("openai:gpt-4o", Usage(cache_read_tokens=1_000_000), prices) == pytest.approx(5)
