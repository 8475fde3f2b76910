"""The adapter for the Messages API, through Anthropic's SDK."""

import json
import re
from collections.abc import Iterator
from typing import Any

import anthropic
import httpx2

from sidecar.errors import ModelError
from sidecar.model.endpoints import Endpoint
from sidecar.model.failures import Failures, broke_off, garbled, retry_after_in
from sidecar.model.keys import read_key, sendable
from sidecar.model.messages import (
    CHARS_A_TOKEN,
    Json,
    Message,
    Offer,
    Opaque,
    Prompt,
    Reply,
    Stop,
    Text,
    ToolCall,
    ToolResult,
)
from sidecar.model.protocol import Listener, Traits
from sidecar.network import http_client
from sidecar.report import Source, Usage
from sidecar.workspace.text import whole_characters

SdkClient = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrockMantle | anthropic.AsyncAnthropicVertex

_WITHOUT_EFFORT = re.compile(r"claude-(?:haiku|sonnet)-4-5")
_ABOUT_TOOLS = re.compile(r"tool|web.?(?:search|fetch)", re.IGNORECASE)
_DELTA_KEYS = ("text", "partial_json", "thinking")
_STOPS: dict[str, Stop] = {
    "max_tokens": "cut_off",
    "schema_enforcement_failed": "cut_off",
    "pause_turn": "paused",
    "refusal": "refused",
    "model_context_window_exceeded": "context_full",
}
# Called directly, the API's own tools need no code container.
_WEB_TOOLS: dict[str, Json] = {
    name: {"type": f"{name}_20260318", "name": name, "allowed_callers": ["direct"], "max_uses": 8, **more}
    for name, more in {"web_search": {}, "web_fetch": {"max_content_tokens": 20_000}}.items()
}
# Vertex has only the first version of the search, and Bedrock has neither tool.
_WEB_TOOLS_ON: dict[str | None, dict[str, Json]] = {
    None: _WEB_TOOLS,
    "vertex": {"web_search": {"type": "web_search_20250305", "name": "web_search", "max_uses": 8}},
    "bedrock": {},
}


def open_model(endpoint: Endpoint) -> "AnthropicModel | None":
    """Opens the client, or returns None if there are no credentials. The SDK finds keys and profiles by itself."""
    key, source = read_key(endpoint) if endpoint.key_command else (None, "")
    http = http_client(anthropic.DefaultAsyncHttpxClient)
    # The loop does the retrying, where the user can see it.
    options: Json = {"base_url": endpoint.base_url, "max_retries": 0, "http_client": http}
    try:
        if endpoint.cloud == "bedrock":
            bedrock = anthropic.AsyncAnthropicBedrockMantle(api_key=key, **options)
            return AnthropicModel(bedrock, source or "your AWS credentials", key, cloud="bedrock")
        if endpoint.cloud == "vertex":
            vertex = anthropic.AsyncAnthropicVertex(access_token=key, **options)
            return AnthropicModel(vertex, source or "your Google Cloud credentials", key, cloud="vertex")
        client = anthropic.AsyncAnthropic(api_key=key, **options)
    except (anthropic.AnthropicError, ValueError, httpx2.InvalidURL) as error:
        raise ModelError(f"The {endpoint.cloud or endpoint.provider} client could not be set up: {error}") from error
    client.api_key, client.auth_token = sendable(client.api_key), sendable(client.auth_token)
    sources = {
        source: key,
        "ANTHROPIC_API_KEY": client.api_key,
        "ANTHROPIC_AUTH_TOKEN": client.auth_token,
        "your Anthropic profile": client.credentials,
    }
    found = next((words for words, present in sources.items() if present), None)
    return AnthropicModel(client, found, client.api_key or client.auth_token) if found else None


class AnthropicModel:
    """The `Model` for Anthropic's own API, or for Bedrock or Vertex if there is a `cloud`."""

    def __init__(self, client: SdkClient, credentials: str, key: str | None, cloud: str | None = None) -> None:
        self.credentials = credentials
        self.refused = False
        self._client = client
        self._messages = client.messages  # The SDK imports much at first use, which must not stall the event loop.
        self._cloud = cloud
        self._id_prefix = "anthropic." if cloud == "bedrock" else ""
        self._failures = Failures(client.base_url.netloc.decode(), credentials, "ANTHROPIC_BASE_URL or `baseUrl`", key)

    async def traits(self, name: str) -> Traits:
        return Traits(thinks="claude-" in name)

    async def reply(self, prompt: Prompt, idle_seconds: float, listener: Listener) -> Reply:
        """Streams one turn. What it used goes to the listener, however it ends."""
        body = self._body(prompt)
        message, tool, so_far, streamed_chars = None, None, "", 0
        try:
            async with self._messages.stream(**body, timeout=idle_seconds) as stream:
                async for event in stream:
                    if event.type == "message_start":
                        message = stream.current_message_snapshot
                    elif event.type == "content_block_start":
                        tool, so_far = getattr(event.content_block, "name", None), ""
                    elif event.type == "content_block_delta":
                        streamed_chars += sum(len(getattr(event.delta, key, "")) for key in _DELTA_KEYS)
                    elif event.type == "text":
                        listener.writing(None, event.snapshot)
                    elif event.type == "input_json":
                        so_far += event.partial_json
                        listener.writing(tool, so_far)
                if message:
                    message = stream.current_message_snapshot
        except Exception as error:  # The clouds' credential libraries raise errors of their own.
            raise self._explain(error, prompt, idle_seconds) from error
        finally:
            if message:
                usage = _usage_of(message.usage)
                # Output is counted only at the end of a stream, yet one that breaks off is paid for.
                written = usage.output_tokens if message.stop_reason else streamed_chars // CHARS_A_TOKEN
                listener.used(usage.but(output_tokens=max(written, usage.output_tokens)))
        if not message or not message.stop_reason:
            raise broke_off()
        content = json.dumps([block.to_dict() for block in message.content], ensure_ascii=False, default=str)
        blocks = json.loads(whole_characters(content))
        return _reply_of(blocks, _STOPS.get(message.stop_reason, "done"), _usage_of(message.usage))

    async def close(self) -> None:
        await self._client.close()

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        body: Json = {
            "model": self._id_prefix + prompt.model if prompt.model.startswith("claude") else prompt.model,
            "max_tokens": prompt.max_tokens,
            "system": prompt.system,
            "tools": self._tools(prompt),
            "messages": [_message_json(message) for message in prompt.history],
            "cache_control": {"type": "ephemeral"},
        }
        if prompt.effort and not _WITHOUT_EFFORT.search(prompt.model):
            body["output_config"] = {"effort": prompt.effort}
        return body

    def _tools(self, prompt: Prompt) -> list[Json]:
        """The tools to offer, without any web tool that the cloud lacks. Raises `ModelError` if it lacks them all."""
        available = _WEB_TOOLS_ON[self._cloud]
        wanted = [offer.name for offer in prompt.tools if offer.schema is None]
        if wanted and not available.keys() & wanted:
            raise ModelError(
                f"{self._cloud} does not offer {' or '.join(wanted)}. Give this agent a model of openai, gemini or "
                "openrouter, or use Anthropic's own API."
            )
        offered = (offer for offer in prompt.tools if offer.schema is not None or offer.name in available)
        return [available[offer.name] if offer.schema is None else _tool_json(offer) for offer in offered]

    def _explain(self, error: Exception, prompt: Prompt, idle_seconds: float) -> ModelError:
        """Turns an error of the SDK into one of ours, which says what to do."""
        match error:
            case anthropic.APITimeoutError() | httpx2.TimeoutException():
                return self._failures.silent(idle_seconds)
            case anthropic.APIStatusError():
                return self._explain_status(error, prompt)
            case anthropic.APIConnectionError() | httpx2.HTTPError():
                return self._failures.unreachable(error)
            case ValueError():
                return garbled()
            case _:
                return self._failures.unexpected(error)

    def _explain_status(self, error: anthropic.APIStatusError, prompt: Prompt) -> ModelError:
        detail = error.body.get("error") if isinstance(error.body, dict) else None
        said = self._failures.quote(detail.get("message", "") if isinstance(detail, dict) else error.message)
        status = error.status_code
        self.refused |= status in (401, 403)
        if isinstance(detail, dict) and "enforced_spend_limit_reached" in str(detail.get("details")):
            return self._failures.out_of_quota(said)
        offers_the_web = any(not offer.schema for offer in prompt.tools)
        if status in (400, 422, 501) and offers_the_web and _ABOUT_TOOLS.search(said):
            host = self._failures.host
            return ModelError(f"{host} does not offer the web search and fetch server tools. It said: {said}")
        return self._failures.answered(status, said, prompt.model, retry_after_in(error.response.headers))


def _tool_json(offer: Offer) -> Json:
    tool: Json = {"name": offer.name, "description": offer.description, "input_schema": offer.schema}
    return tool | {"eager_input_streaming": True} if offer.streamed else tool


def _message_json(message: Message | Reply) -> Json:
    if isinstance(message, Reply):
        return {"role": "assistant", "content": message.opaque}
    return {"role": "user", "content": [_block_json(part) for part in message.parts]}


def _block_json(part: Text | ToolResult) -> Json:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    result: Json = {"type": "tool_result", "tool_use_id": part.call.id, "content": part.text}
    return result | {"is_error": True} if part.failed else result


def _reply_of(blocks: list[Json], stop: Stop, usage: Usage) -> Reply:
    texts = [Text(block["text"]) for block in blocks if block["type"] == "text"]
    # Arguments that were cut off can still look whole.
    uses = [block for block in blocks if block["type"] == "tool_use"]
    calls = [ToolCall(use["id"], use["name"], use["input"], whole=stop != "cut_off") for use in uses]
    # The API sends blank text and empty replies, but refuses to take them back.
    kept = [block for block in blocks if block["type"] != "text" or block["text"].strip()] or [_block_json(Text("…"))]
    answered = {block.get("tool_use_id") for block in blocks}
    unanswered = any(block["type"] == "server_tool_use" and block["id"] not in answered for block in blocks)
    return Reply((*texts, *calls, Opaque(kept)), stop, usage, tuple(_pages(blocks)), unanswered)


def _pages(blocks: list[Json]) -> Iterator[Source]:
    for block in blocks:
        content = block.get("content")
        if block["type"] == "web_search_tool_result" and isinstance(content, list):
            yield from (Source(url=hit["url"], title=hit.get("title") or "") for hit in content)
        elif block["type"] == "web_fetch_tool_result" and isinstance(content, dict) and "url" in content:
            yield Source(url=content["url"], title=content.get("content", {}).get("title") or "")


def _usage_of(usage: anthropic.types.Usage | None) -> Usage:
    if not usage:
        return Usage(turns=1)
    web_searches = usage.server_tool_use.web_search_requests if usage.server_tool_use else 0
    return Usage(
        turns=1,
        input_tokens=usage.input_tokens or 0,
        output_tokens=usage.output_tokens or 0,
        cache_read_tokens=usage.cache_read_input_tokens or 0,
        cache_write_tokens=usage.cache_creation_input_tokens or 0,
        web_searches=web_searches or 0,
    )
