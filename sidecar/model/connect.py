"""Opens a provider's client. Its SDK takes a second or two to import, so that happens only here, when it is used."""

from sidecar.errors import ModelError, SettingsError
from sidecar.model.endpoints import ANTHROPIC, Endpoint
from sidecar.model.names import ALIASES
from sidecar.model.prices import listed_window
from sidecar.model.protocol import Model


def connect(endpoint: Endpoint) -> Model | None:
    """Opens the client, which blocks. Without credentials Anthropic gives None, and any other raises `ModelError`."""
    if endpoint.provider == ANTHROPIC and not endpoint.has_key:
        return None
    listed_window(ALIASES["haiku"])  # This loads the price list here, and not later on the event loop.
    try:
        return _open(endpoint)
    except SettingsError as error:
        raise ModelError(str(error)) from error


def _open(endpoint: Endpoint) -> Model | None:
    if endpoint.provider == ANTHROPIC:
        from sidecar.model.anthropic import open_model

        return open_model(endpoint)
    from sidecar.model.other_providers.adapter import PydanticAiModel

    return PydanticAiModel(endpoint)
