"""Asks a server that may be a laptop's how long its context is. Ollama cuts a longer prompt without a word."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx2

from sidecar.model.addresses import OLLAMA_CLOUD
from sidecar.model.endpoints import Endpoint
from sidecar.model.other_providers.clients import ollama_root

OLLAMA_DEFAULT_TOKENS = 4_096
LOADING_SECONDS = 90
OLLAMA_LOADING_SECONDS = 300

_NO_ANSWER = (httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError, TypeError, AttributeError)


async def served_window(endpoint: Endpoint, name: str, key: str | None, http: httpx2.AsyncClient) -> int | None:
    """The model's context in tokens, from Ollama's own API, or from the model list of llama.cpp, vLLM and others."""
    headers = {"authorization": f"Bearer {key}"} if key else {}
    if endpoint.provider == "ollama":
        ollama = _Ollama(http, ollama_root(endpoint), headers, name)
        in_the_cloud = name.endswith("cloud") or endpoint.host.partition(":")[0] == OLLAMA_CLOUD
        return await (ollama.trained_window() if in_the_cloud else ollama.running_window())
    with suppress(*_NO_ANSWER):
        answer = await _once_loaded(http, f"{str(endpoint.base_url).rstrip('/')}/models", headers)
        models = answer.raise_for_status().json()["data"]
        named = [model for model in models if model.get("id", model.get("name")) in (name, f"{name}:latest")]
        # A server with one model answers to any name.
        [model] = named or models
        return _window_of(model)
    return None


@dataclass(frozen=True)
class _Ollama:
    """Asks Ollama's own API about one model."""

    http: httpx2.AsyncClient
    root: str
    headers: dict[str, str]
    model: str

    async def running_window(self) -> int | None:
        """Ollama settles on a context when it loads a model, which a request with no prompt makes it do."""
        with suppress(*_NO_ANSWER):
            if window := await self._loaded_window():
                return window
            loading = await self._post("generate", OLLAMA_LOADING_SECONDS)
            if loading.status_code == 404:
                return None  # The first call says that there is no such model.
            if window := await self._loaded_window():
                return window
        given = os.environ.get("OLLAMA_CONTEXT_LENGTH", "").strip()
        return int(given) if given.isdecimal() and int(given) else OLLAMA_DEFAULT_TOKENS

    async def trained_window(self) -> int | None:
        """A model in Ollama's cloud runs with its whole context."""
        with suppress(*_NO_ANSWER):
            facts = (await self._post("show", 10)).raise_for_status().json()["model_info"]
            return int(facts[f"{facts['general.architecture']}.context_length"])
        return None

    async def _loaded_window(self) -> int | None:
        answer = await self.http.get(f"{self.root}/api/ps", headers=self.headers, timeout=5)
        names = (self.model.lower(), f"{self.model.lower()}:latest")
        loaded = [model for model in answer.raise_for_status().json()["models"] if model["name"].lower() in names]
        return _window_of(loaded[0]) if loaded else None

    async def _post(self, route: str, seconds: float) -> httpx2.Response:
        url, timeout = f"{self.root}/api/{route}", httpx2.Timeout(seconds, connect=5)
        return await self.http.post(url, json={"model": self.model}, headers=self.headers, timeout=timeout)


async def _once_loaded(http: httpx2.AsyncClient, url: str, headers: dict[str, str]) -> httpx2.Response:
    """Asks until llama.cpp has loaded its model. Before that it lists nothing, and so tells no context."""
    for _ in range(LOADING_SECONDS):
        answer = await http.get(url, headers=headers, timeout=5)
        if answer.status_code != 503 or "Loading model" not in answer.text:
            break
        await asyncio.sleep(1)
    return answer


def _window_of(model: dict[str, Any]) -> int | None:
    meta = model.get("meta") or {}
    found = (model.get("context_length"), model.get("max_model_len"), meta.get("n_ctx"), meta.get("n_ctx_train"))
    return next((size for size in found if isinstance(size, int) and size > 0), None)
