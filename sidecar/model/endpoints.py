"""The providers that are known by name, and where each one's calls go."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sidecar.model.addresses import azure_address, ollama_address

ANTHROPIC, EDITOR = "anthropic", "editor"
CLOUDS = ("bedrock", "vertex")
# Each alias stands for one of the fields of `ModelSizes`.
SIZES = {"haiku": "small", "sonnet": "middle", "opus": "large", "fable": "large"}


class ModelSizes(NamedTuple):
    """The models of one provider that serve the aliases."""

    small: str | None = None
    middle: str | None = None
    large: str | None = None


_NO_MODELS = ModelSizes()
_GPT = ModelSizes("gpt-6-luna", "gpt-6.2-sol", "gpt-6.3-astra")
_ANTHROPIC_CREDENTIALS = ("API_KEY", "AUTH_TOKEN", "PROFILE", "CONFIG_DIR", "IDENTITY_TOKEN", "IDENTITY_TOKEN_FILE")


@dataclass(frozen=True)
class Endpoint:
    """How one provider is reached. `cloud` is set where one of `CLOUDS` serves Anthropic's models."""

    provider: str
    base_url: str | None = None
    key_variable: str | None = None
    key_command: str | Sequence[str] | None = None
    models: ModelSizes = _NO_MODELS
    context_tokens: int | None = None
    cloud: str | None = None

    @property
    def has_key(self) -> bool:
        """Whether a key is there to be read. Nothing is run, and no SDK is imported."""
        if self.key_command or self.cloud:
            return True
        if self.provider != ANTHROPIC:
            return bool(self.key_variable and _variable(self.key_variable))
        profiles = [Path.home() / ".config" / "anthropic", Path(os.environ.get("APPDATA", Path.home())) / "Anthropic"]
        return any(_variable(f"ANTHROPIC_{name}") for name in _ANTHROPIC_CREDENTIALS) or any(map(Path.exists, profiles))

    @property
    def host(self) -> str:
        """The host and port. An address may hold a password or a token, so no more of it is ever shown."""
        _, _, after_login = (self.base_url or "").rpartition("@")
        _, _, after_scheme = after_login.rpartition("//")
        return re.split("[/?#]", after_scheme)[0]


def known_endpoints() -> Mapping[str, Endpoint]:
    """The built-in providers, as the environment sets them up. With no address, a provider's SDK uses its own."""
    azure = _variable("AZURE_OPENAI_ENDPOINT")
    ollama = _variable("OLLAMA_BASE_URL") or _variable("OLLAMA_HOST") or ""
    endpoints = [
        Endpoint(ANTHROPIC, _variable("ANTHROPIC_BASE_URL"), "ANTHROPIC_API_KEY"),
        Endpoint(EDITOR, models=ModelSizes("small", "middle", "large")),
        Endpoint("openai", _variable("OPENAI_BASE_URL"), "OPENAI_API_KEY", models=_GPT),
        Endpoint(
            "gemini",
            _variable("GOOGLE_GEMINI_BASE_URL"),
            "GEMINI_API_KEY",
            models=ModelSizes("gemini-3.5-flash-lite", "gemini-3.8-flash", "gemini-4-argon"),
        ),
        Endpoint("azure", azure, "AZURE_OPENAI_API_KEY", models=azure_models(azure)),
        Endpoint(
            "openrouter",
            _variable("OPENROUTER_BASE_URL") or "https://openrouter.ai/api/v1",
            "OPENROUTER_API_KEY",
            models=ModelSizes("anthropic/claude-haiku-5.5", "anthropic/claude-sonnet-5.6", "anthropic/claude-opus-5.6"),
        ),
        Endpoint("ollama", ollama_address(ollama), "OLLAMA_API_KEY"),
    ]
    return {endpoint.provider: endpoint for endpoint in endpoints}


def azure_models(address: str | None) -> ModelSizes:
    """The deployment that the variable or the address names, or else deployments with OpenAI's names."""
    deployment = _variable("AZURE_OPENAI_DEPLOYMENT")
    with suppress(ValueError):  # The first call says that this is no address.
        deployment = deployment or azure_address(address or "").deployment
    return ModelSizes(deployment, deployment, deployment) if deployment else _GPT


def _variable(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


PROVIDERS = tuple(known_endpoints())
