"""The one adapter for all the providers that are reached through pydantic-ai."""

import json
import re
import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any, cast

import httpx2
from pydantic_ai import exceptions, messages
from pydantic_ai.direct import model_request_stream
from pydantic_ai.settings import ModelSettings

from sidecar.errors import ModelError
from sidecar.model.endpoints import Endpoint
from sidecar.model.failures import Failures, broke_off, garbled, retry_after_in
from sidecar.model.keys import read_key
from sidecar.model.messages import Prompt, Reply
from sidecar.model.other_providers.chat_streams import mend_chat_stream
from sidecar.model.other_providers.clients import ProviderClient, open_client
from sidecar.model.other_providers.context_length import served_window
from sidecar.model.other_providers.conversion import history_of, reply_of, tools_of, usage_of
from sidecar.model.prices import listed_window
from sidecar.model.protocol import Listener, Traits
from sidecar.model.repetition import is_looping
from sidecar.network import http_client
from sidecar.threads import in_thread

# The library leaves out each setting that a model does not take, which is what we use it for, but it warns of each.
warnings.filterwarnings("ignore", module=r"pydantic_ai|google\.genai|sidecar\.model\.other_providers")

# Each of these families can write 64,000 tokens. Other models may refuse a request that allows so many.
_THINKING_MODELS = re.compile(r"(?:^|/)(?:gpt-[5-9](?!.*chat)|o[1-9]\b|gemini-(?:2\.5|[3-9])|claude-[a-z]+-[5-9])")


class PydanticAiModel:
    """The `Model` for one endpoint that is neither Anthropic's nor the editor."""

    def __init__(self, endpoint: Endpoint) -> None:
        """Reads the key and imports the SDK, which blocks. Raises `ModelError` if there is no key or no address."""
        self._key, self.credentials = read_key(endpoint)
        self.refused = False
        self._endpoint = endpoint
        # It follows no redirect, which could carry the key and the code to another host.
        self._http = http_client(timeout=httpx2.Timeout(600, connect=10), event_hooks={"response": [mend_chat_stream]})
        try:
            self._client = client = open_client(endpoint, self._key, self._http)
        except (exceptions.UserError, ValueError, httpx2.InvalidURL) as error:
            raise ModelError(f"The {endpoint.provider} client could not be set up. Check its address.") from error
        self._needs_responses: set[str] = set()
        self._model = cache(lambda make, name: make(name))
        self._failures = Failures(client.host, self.credentials, client.address, self._key)

    async def traits(self, name: str) -> Traits:
        endpoint, any_model = self._endpoint, self._client.serves_any_model
        window = None
        if any_model and not endpoint.context_tokens:
            window = await served_window(endpoint, name, self._key, self._http)
        window = window or listed_window(f"{endpoint.provider}:{name}")
        return Traits(window, may_be_weak=any_model, thinks=bool(_THINKING_MODELS.search(name)))

    async def reply(self, prompt: Prompt, idle_seconds: float, listener: Listener) -> Reply:
        """A model whose error asks for the Responses API is called there, now and from then on."""
        responses = self._client.responses
        if responses and prompt.model in self._needs_responses:
            return await self._reply(responses, prompt, idle_seconds, listener)
        try:
            return await self._reply(self._client, prompt, idle_seconds, listener)
        except ModelError as error:
            if not responses or "/v1/responses" not in str(error):
                raise
        self._needs_responses.add(prompt.model)
        return await self._reply(responses, prompt, idle_seconds, listener)

    async def close(self) -> None:
        await self._http.aclose()

    async def _reply(self, client: ProviderClient, prompt: Prompt, idle_seconds: float, listener: Listener) -> Reply:
        """Streams one turn. What it used goes to the listener, however it ends."""
        tools, stream = tools_of(prompt, client.strict_beside_search), None
        if tools.native_tools and not client.searches_the_web:
            raise ModelError(
                f"{self._endpoint.provider} has no web search. Give this agent a model of anthropic, openai, gemini "
                "or openrouter."
            )
        try:
            model = await in_thread(self._model, client.model, prompt.model)
            settings = _settings(client, prompt, idle_seconds)
            asked = model_request_stream(
                model, history_of(prompt), model_settings=settings, model_request_parameters=tools, instrument=False
            )
            async with asked as stream:
                async for _ in stream:
                    if written := [*_written(stream.get())]:
                        listener.writing(*written[-1])
                        if prompt.stop_loops and is_looping("".join(words for _, words in written)):
                            return reply_of(stream.get(), prompt, "looping")
        except Exception as error:  # Each SDK under the library raises some errors of its own.
            raise self._explain(error, prompt, idle_seconds) from error
        finally:
            if stream:
                listener.used(usage_of(stream.get(), prompt))
        response = stream.get()
        # The library takes a stream that merely ends for one that finished.
        reason = (response.provider_details or {}).get("finish_reason")
        if response.finish_reason == "error":
            raise ModelError(f"The model's reply failed ({self._failures.quote(reason)}).", transient=True)
        if not reason and response.finish_reason != "content_filter":
            raise broke_off()
        return reply_of(response, prompt)

    def _explain(self, error: Exception, prompt: Prompt, idle_seconds: float) -> ModelError:
        """Turns an error of the library into one of ours, which says what to do."""
        failures = self._failures
        match error:
            case exceptions.ModelQuotaExceededError():
                return failures.out_of_quota(_error_text(error.body) or error.message)
            case exceptions.ModelHTTPError():
                status = error.status_code
                # Gemini answers a bad key with 400.
                if isinstance(error, exceptions.ModelAuthenticationError) and status != 403:
                    status = 401
                self.refused |= status in (401, 403)
                wait = retry_after_in(error.headers or {}) or error.retry_after
                return failures.answered(status, _error_text(error.body), prompt.model, wait)
            case exceptions.ModelTimeoutError() | httpx2.TimeoutException() | TimeoutError():
                return failures.silent(idle_seconds)
            case exceptions.ModelConnectionError() | httpx2.HTTPError():
                return failures.unreachable(error)
            case exceptions.ContentFilterError():
                return ModelError(
                    f"The model declined to answer: {failures.quote(error.message)}", stop_reason="refusal"
                )
            case exceptions.UnexpectedModelBehavior() | ValueError():
                return garbled()
            case exceptions.ModelRequestRejectedError():
                return failures.answered(400, _error_text(error.body) or error.message, prompt.model)
            case exceptions.ModelAPIError():
                return failures.answered(200, _error_text(error.body) or error.message, prompt.model, error.retry_after)
            case _:
                return failures.unexpected(error)


def _settings(client: ProviderClient, prompt: Prompt, idle_seconds: float) -> ModelSettings:
    settings = client.settings | {"max_tokens": prompt.max_tokens, "timeout": idle_seconds}
    if prompt.effort:
        settings["thinking"] = prompt.effort
    if prompt.must_call and client.serves_any_model:
        # Local servers hold a model to a schema by a grammar, where several ignore a forced choice of tool.
        schema = {"name": prompt.must_call.name, "schema": prompt.must_call.schema}
        settings["extra_body"] = {"response_format": {"type": "json_schema", "json_schema": schema}}
    return cast(ModelSettings, settings)


def _written(response: messages.ModelResponse) -> Iterator[tuple[str | None, str]]:
    """Each part of the reply so far, as a tool's name and its arguments, or as None and prose."""
    for part in response.parts:
        match part:
            case messages.TextPart(content=words):
                yield None, words
            case messages.ToolCallPart() as call:
                yield call.tool_name, call.args if isinstance(call.args, str) else json.dumps(call.args)


def _error_text(body: Any) -> str:
    """The words in an error's body, which each provider nests in its own way."""
    if isinstance(body, dict):
        for key in ("error", "message", "detail"):
            if body.get(key):
                return _error_text(body[key])
    return str(body or "")
