"""Converts our messages into pydantic-ai's, and its replies into ours."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic_ai import messages as theirs
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.native_tools import WebSearchTool
from pydantic_ai.tools import ToolDefinition

from sidecar.model.arguments import arguments_in
from sidecar.model.messages import Message, Opaque, Prompt, Reply, Stop, Text, ToolCall, ToolResult, estimated_usage
from sidecar.report import Source, Usage
from sidecar.workspace.text import whole_characters

_STOPS: dict[str | None, Stop] = {"length": "cut_off", "content_filter": "refused"}


def history_of(prompt: Prompt) -> list[theirs.ModelMessage]:
    return [
        message.opaque if isinstance(message, Reply) else _request(message, prompt.system) for message in prompt.history
    ]


def tools_of(prompt: Prompt, strict_beside_search: bool) -> ModelRequestParameters:
    """The tools to offer. They are strict only where they must be, since OpenAI's strict mode requires every field."""
    web = any(offer.schema is None for offer in prompt.tools)
    strict = web and strict_beside_search
    own = [
        ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=tool.schema, strict=strict)
        for tool in prompt.tools
        if tool.schema is not None
    ]
    return ModelRequestParameters(function_tools=own, native_tools=[WebSearchTool()] if web else [])


def reply_of(response: theirs.ModelResponse, prompt: Prompt, stop: Stop | None = None) -> Reply:
    """Makes our `Reply` of the library's response, which travels in it to be sent back with the history."""
    stop = stop or _STOPS.get(response.finish_reason, "done")
    parts = [*_parts(response, cut_off=stop in ("cut_off", "looping"))]
    # Some servers refuse to take back what they sent: arguments that are not JSON, or a reply with nothing in it.
    broken = {part.id for part in parts if isinstance(part, ToolCall) and not part.arguments}
    kept = [
        replace(part, args="{}") if isinstance(part, theirs.ToolCallPart) and part.tool_call_id in broken else part
        for part in response.parts
    ]
    if not any(isinstance(part, ToolCall) or part.text.strip() for part in parts):
        kept.append(theirs.TextPart("…"))
    opaque = Opaque(replace(response, parts=kept))
    return Reply((*parts, opaque), stop, usage_of(response, prompt), tuple(_pages(response)))


def usage_of(response: theirs.ModelResponse, prompt: Prompt) -> Usage:
    """The tokens of a call. They are estimated for a stream that was cut, and for a server that counts nothing."""
    used = response.usage
    if not used.input_tokens:
        return estimated_usage(prompt, _parts(response, cut_off=False))
    return Usage(
        turns=1,
        # The library counts cached tokens as input.
        input_tokens=max(0, used.input_tokens - used.cache_read_tokens - used.cache_write_tokens),
        output_tokens=used.output_tokens,
        cache_read_tokens=used.cache_read_tokens,
        cache_write_tokens=used.cache_write_tokens,
        web_searches=getattr(used, "web_searches", 0) or 0,
    )


def _request(message: Message, system: str) -> theirs.ModelRequest:
    return theirs.ModelRequest([_request_part(part) for part in message.parts], instructions=system)


def _request_part(part: Text | ToolResult) -> theirs.ModelRequestPart:
    if isinstance(part, Text):
        return theirs.UserPromptPart(part.text)
    return theirs.ToolReturnPart(
        part.call.name, part.text, part.call.id, outcome="failed" if part.failed else "success"
    )


def _parts(response: theirs.ModelResponse, cut_off: bool) -> Iterator[Text | ToolCall]:
    for part in response.parts:
        if isinstance(part, theirs.TextPart):
            yield Text(whole_characters(part.content))
        elif isinstance(part, theirs.ToolCallPart):
            arguments = arguments_in(part.args)
            yield ToolCall(part.tool_call_id, part.tool_name, arguments or {}, arguments is not None and not cut_off)


def _pages(response: theirs.ModelResponse) -> Iterator[Source]:
    """What the provider says that its search returned. An address in the model's own words is not among them."""
    for part in response.parts:
        if isinstance(part, theirs.NativeToolReturnPart):
            found: Any = part.content.get("sources") if isinstance(part.content, dict) else part.content
            for page in found if isinstance(found, list) else ():
                if isinstance(page, dict) and (url := page.get("url") or page.get("uri")):
                    yield Source(url=url, title=page.get("title") or "")
        elif isinstance(part, theirs.TextPart):
            cited = (source for citation in part.citations or () for source in citation.sources)
            yield from (Source(url=source.url, title=source.title or "") for source in cited if source.kind == "web")
