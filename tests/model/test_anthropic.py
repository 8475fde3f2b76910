import sys

import pytest

from tests.support.api import Failure, submit
from tests.support.runs import run

PRINT_KEY = [sys.executable, "-c", "print('cloud-key')"]


@pytest.fixture
def cloud(monkeypatch, home):
    """The clouds' own libraries cannot be imported, so nothing goes looking for credentials."""
    for library in ("google.auth", "boto3", "botocore"):
        monkeypatch.setitem(sys.modules, library, None)
    places = {"AWS_REGION": "us-east-1", "CLOUD_ML_REGION": "global", "ANTHROPIC_VERTEX_PROJECT_ID": "shop"}
    for name, value in places.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(("provider", "model"), [("bedrock", "anthropic.claude-haiku-5-5"), ("vertex", None)])
async def test_a_cloud_provider_is_called_through_its_client(engine, api, user_settings, cloud, provider, model):
    user_settings(provider=provider, baseUrl=api.url, apiKeyCommand=PRINT_KEY)
    api.script(submit())
    report = await run(engine)
    assert (report.status, report.usage.cost_usd > 0) == ("completed", True), report.summary
    assert api.requests[0].body.get("model") == model
    assert any(value.endswith("cloud-key") for value in api.requests[0].headers.values())


async def test_a_missing_extra_is_named(engine, api, user_settings, cloud):
    user_settings(provider="vertex", baseUrl=api.url)
    report = await run(engine)
    assert (report.stop_reason, api.requests) == ("model_error", [])
    assert "[vertex]" in report.summary


@pytest.mark.parametrize(("model", "sent"), [("haiku", {"effort": "low"}), ("claude-haiku-4-5-20251001", None)])
async def test_effort_goes_only_to_a_model_that_takes_it(engine, api, model, sent):
    api.script(submit())
    assert (await run(engine, model=model)).status == "completed"
    assert api.requests[0].body.get("output_config") == sent


async def test_on_vertex_research_uses_the_one_search_that_is_there(engine, api, user_settings, cloud):
    user_settings(provider="vertex", baseUrl=api.url, apiKeyCommand=PRINT_KEY)
    api.script(submit())
    assert (await run(engine, "research")).status == "completed"
    assert "web_search" in api.requests[0].tools


async def test_on_bedrock_research_says_that_there_is_no_search(engine, api, user_settings, cloud):
    user_settings(provider="bedrock", baseUrl=api.url, apiKeyCommand=PRINT_KEY)
    report = await run(engine, "research")
    assert (report.status, api.requests) == ("failed", [])
    assert "bedrock does not offer web_search" in report.summary


@pytest.mark.parametrize("model", ["claude-sonnet-4-5", "claude-sonnet-4-5-20250929"])
async def test_a_retired_model_is_replaced(engine, api, caplog, model):
    api.script(submit())
    assert (await run(engine, model=model)).model == "claude-sonnet-5-6"
    assert f"{model} is retired" in caplog.text


@pytest.mark.parametrize(
    "failure",
    [
        Failure(429, "Access resumes next month.", error_code="enforced_spend_limit_reached"),
        Failure(400, "You have reached your specified workspace API usage limits."),
        Failure(402, "Payment is overdue."),
    ],
)
async def test_a_spending_limit_of_the_account_is_not_waited_for(engine, api, failure):
    api.script(lambda _: failure)
    report = await run(engine)
    assert (report.status, len(api.requests)) == ("failed", 1)
    assert "Raise the limit or add credit" in report.summary and failure.message in report.summary
