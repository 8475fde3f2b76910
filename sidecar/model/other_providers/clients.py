"""Opens pydantic-ai's client for each provider. Each is given its key and address, and sends no other provider's."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.profiles.openai import OpenAIModelProfile

from sidecar.errors import ModelError
from sidecar.model.addresses import azure_address
from sidecar.model.endpoints import PROVIDERS, Endpoint
from sidecar.model.keys import key_setting

OPENAI_URL = "https://api.openai.com/v1"

_PLAIN_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent")
# OpenAI would keep each reply, and the code in it, for a month. Reasoning comes back encrypted instead.
_RESPONSES_SETTINGS = {"openai_store": False, "openai_include_web_search_sources": True, "max_retries": 0}
_CHAT_SETTINGS = {"max_retries": 0}


@dataclass(frozen=True)
class ProviderClient:
    """One provider's API. `model` makes the library's model of a name, and `address` says where the user sets the URL.

    - An endpoint that `serves_any_model` may be a laptop's, with a weak model and a short context.
    - Gemini is `strict_beside_search`: with its search on it takes calls only in the mode VALIDATED, and not in AUTO.
    - `responses` is the Responses API at the same address, for a model that takes no tools in Chat Completions.
    """

    model: Callable[[str], Model]
    host: str
    address: str
    settings: dict[str, Any] = field(default_factory=dict)
    serves_any_model: bool = False
    searches_the_web: bool = False
    strict_beside_search: bool = False
    responses: "ProviderClient | None" = None


def open_client(endpoint: Endpoint, key: str | None, http: httpx2.AsyncClient) -> ProviderClient:
    """Opens the provider's client, and blocks while it imports the SDK."""
    keyless = endpoint.provider == "ollama" or (endpoint.provider == "openai" and endpoint.base_url)
    if not key and endpoint.key_variable and not keyless:
        raise ModelError(
            f"{endpoint.provider} has no API key. Set {endpoint.key_variable}, or {key_setting(endpoint)}."
        )
    if endpoint.provider not in ("openai", "gemini"):
        _send_only(http, {"api-key" if endpoint.provider == "azure" else "authorization": key} if key else {})
    opener = _OPENERS[endpoint.provider] if endpoint.provider in PROVIDERS else _compatible
    return opener(endpoint, key or "none", http)


def ollama_root(endpoint: Endpoint) -> str:
    return str(endpoint.base_url).rstrip("/").removesuffix("/v1")


def _send_only(http: httpx2.AsyncClient, keys: dict[str, str]) -> None:
    """Strips all other credentials. OpenAI's SDK adds those of the OPENAI_* variables to a request to any host."""

    async def strip(request: httpx2.Request) -> None:
        for name in set(request.headers) - set(_PLAIN_HEADERS):
            del request.headers[name]
        request.headers.update(
            {name: f"Bearer {key}" if name == "authorization" else key for name, key in keys.items()}
        )

    http.event_hooks["request"].append(strip)


def _openai(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> ProviderClient:
    """OpenAI itself is called through the Responses API, and any other address through Chat Completions."""
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(endpoint.base_url or OPENAI_URL, key, http_client=http)
    host, address = provider.client.base_url.netloc.decode(), "OPENAI_BASE_URL"
    responses = ProviderClient(partial(OpenAIResponsesModel, provider=provider), host, address, _RESPONSES_SETTINGS)
    if not endpoint.base_url:
        return replace(responses, searches_the_web=True)
    # A gateway may well serve what OpenAI itself refuses here, so the server is left to say.
    profile = OpenAIModelProfile(openai_chat_function_tools_require_reasoning_off=False)
    chat = partial(OpenAIChatModel, provider=provider, profile=profile)
    return ProviderClient(chat, host, address, _CHAT_SETTINGS, serves_any_model=True, responses=responses)


def _azure(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> ProviderClient:
    """The dated API has Chat Completions everywhere. The v1 API lets a model reason between its calls."""
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.azure import AzureProvider

    address = "AZURE_OPENAI_ENDPOINT"
    if not endpoint.base_url:
        raise ModelError(f"azure has no address. Set {address}, or `providers.azure.baseUrl` in your settings.")
    given = azure_address(endpoint.base_url)
    root = given.root
    provider = AzureProvider(azure_endpoint=f"{root}/openai/v1", api_key=key, http_client=http)
    responses = ProviderClient(
        partial(OpenAIResponsesModel, provider=provider), endpoint.host, address, _RESPONSES_SETTINGS
    )
    version = given.api_version or os.environ.get("OPENAI_API_VERSION") or os.environ.get("AZURE_OPENAI_API_VERSION")
    if version and not given.is_v1:
        dated = AzureProvider(azure_endpoint=root, api_version=version, api_key=key, http_client=http)
        return ProviderClient(
            partial(OpenAIChatModel, provider=dated), endpoint.host, address, _CHAT_SETTINGS, responses=responses
        )
    return responses


def _gemini(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> ProviderClient:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=key, base_url=endpoint.base_url, http_client=http)
    host = endpoint.host or "generativelanguage.googleapis.com"
    model = partial(GoogleModel, provider=provider)
    return ProviderClient(model, host, "GOOGLE_GEMINI_BASE_URL", searches_the_web=True, strict_beside_search=True)


def _openrouter(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> ProviderClient:
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    provider = OpenRouterProvider(api_key=key, base_url=endpoint.base_url, http_client=http)
    model = partial(OpenRouterModel, provider=provider)
    return ProviderClient(
        model, endpoint.host, "OPENROUTER_BASE_URL", _CHAT_SETTINGS | {"cache": True}, searches_the_web=True
    )


def _ollama(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> ProviderClient:
    from pydantic_ai.models.ollama import OllamaModel
    from pydantic_ai.providers.ollama import OllamaProvider

    provider = OllamaProvider(f"{ollama_root(endpoint)}/v1", key, http_client=http)
    return ProviderClient(
        partial(OllamaModel, provider=provider), endpoint.host, "OLLAMA_HOST", _CHAT_SETTINGS, serves_any_model=True
    )


def _compatible(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> ProviderClient:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    provider = OpenAICompatibleProvider(
        endpoint.provider, base_url=str(endpoint.base_url), api_key=key, http_client=http
    )
    address = f"`providers.{endpoint.provider}.baseUrl`"
    return ProviderClient(
        partial(OpenAIChatModel, provider=provider), endpoint.host, address, _CHAT_SETTINGS, serves_any_model=True
    )


_OPENERS = {"openai": _openai, "azure": _azure, "gemini": _gemini, "openrouter": _openrouter, "ollama": _ollama}
