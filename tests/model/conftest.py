import pytest

from sidecar.agents import dialogue
from tests.support.providers import OtherApi


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(dialogue, "RETRY_SECONDS", (0, 0, 0))


@pytest.fixture
def serve(home, monkeypatch):
    """Starts a provider's scripted API, and puts its address and key in the environment."""
    started = []

    def start(provider):
        started.append(api := OtherApi(provider))
        for name, value in api.env.items():
            monkeypatch.setenv(name, value)
        return api

    yield start
    for api in started:
        api.close()
        assert not api.refusals
