"""The wire formats of the other providers, written from their SDKs' types and their documentation.

Each dialect reads a request into the Messages API's shape, so that one script serves all, and raises `Refused` where
the real server would. It writes a `Turn` as the events of a stream, with `HALFWAY` in the middle of what is written.
"""

import base64
import json
import re

from google.genai import types as gemini
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import ValidationError

HALFWAY = object()

_BAD_JSON = '{"path": ]}'
_GEMINI_KEYWORDS = {
    *("$id", "$defs", "$ref", "$anchor", "type", "format", "title", "description", "enum", "default", "nullable"),
    *("items", "prefixItems", "minItems", "maxItems", "minimum", "maximum", "minLength", "maxLength", "pattern"),
    *("anyOf", "oneOf", "properties", "additionalProperties", "required", "propertyOrdering"),
}


class Refused(Exception):
    pass


class Chat:
    """Chat Completions. `extras` are the parameters that a server takes beyond OpenAI's."""

    extras = ()

    def read(self, body):
        _known(body, {*CompletionCreateParamsStreaming.__annotations__, *self.extras})
        if body["model"].startswith("gpt-"):
            _need(not {"max_tokens", "temperature"} & body.keys(), "a reasoning model takes no such parameter")
        messages, system = [], ""
        for message in body["messages"]:
            role, content = message["role"], _words(message.get("content"))
            if role in ("system", "developer"):
                system += content
            elif role == "assistant":
                calls = [
                    (it["id"], *map(it["function"].get, ("name", "arguments"))) for it in message.get("tool_calls", ())
                ]
                _need(content or calls, "an assistant message needs content or tool_calls")
                self.check_reply(message)
                _add(messages, role, _text(content), *(_call(id, name, _parsed(given)) for id, name, given in calls))
            else:
                _add(messages, "user", _result(message["tool_call_id"], content) if role == "tool" else _text(content))
        tools = [_function(**tool["function"]) for tool in body.get("tools", ()) if tool["type"] == "function"]
        return {"model": body["model"], "system": system, "tools": tools, "messages": messages}

    def check_reply(self, message):
        pass

    def write(self, turn, usage, body):
        def chunk(finish=None, **delta):
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            return {
                "id": "c",
                "object": "chat.completion.chunk",
                "created": 1,
                "model": body["model"],
                "choices": [choice],
            }

        yield chunk(role="assistant", **self.thought(turn))
        for block in turn.blocks:
            first, rest = _halves(block, turn)
            if block["type"] == "text":
                yield from (chunk(content=first), HALFWAY, chunk(content=rest))
            else:
                at = {"one_index": {"index": 0}, "no_index": {}}.get(turn.quirk, {"index": _calls(turn).index(block)})
                begun = {"id": block["id"], "type": "function", "function": {"name": block["name"], "arguments": first}}
                yield from (chunk(tool_calls=[at | begun]), HALFWAY)
                yield chunk(tool_calls=[at | {"function": {"arguments": rest}}])
        if turn.fault == "overload":
            yield self.error(503, "Overloaded")
        elif turn.fault not in ("cut", "drop"):
            stops = {"tool_use": "tool_calls", "end_turn": "stop", "max_tokens": "length", "refusal": "content_filter"}
            if turn.quirk != "no_finish_reason":
                yield chunk(stops[turn.stop_reason])
            sent, cached, written = usage
            counts = {"prompt_tokens": sent, "completion_tokens": written, "total_tokens": sent + written}
            if body.get("stream_options", {}).get("include_usage"):
                yield chunk() | {"choices": [], "usage": counts | {"prompt_tokens_details": {"cached_tokens": cached}}}
            yield "[DONE]"

    def thought(self, turn):
        return {}

    def error(self, status, message):
        code = "insufficient_quota" if "quota" in message else None
        return {
            "error": {"message": message, "type": code or ("server_error" if status >= 500 else "error"), "code": code}
        }


class OpenRouter(Chat):
    extras = ("reasoning", "usage", "plugins", "provider", "cache_control")

    def check_reply(self, message):
        for call in message.get("tool_calls", ())[:1]:
            signatures = [detail.get("signature") for detail in message.get("reasoning_details", ())]
            _need(signatures == [_signature(call["id"])], "reasoning_details must come back unchanged")

    def thought(self, turn):
        detail = {"type": "reasoning.text", "text": "Hm.", "format": "anthropic-claude-v1", "index": 0}
        return {"reasoning_details": [detail | {"signature": _signature(it["id"])} for it in _calls(turn)[:1]]}

    def error(self, status, message):
        return {"error": {"code": status, "message": message}}


class Responses(Chat):
    def read(self, body):
        _known(body, ResponseCreateParamsStreaming.__annotations__)
        _need("temperature" not in body, "a reasoning model takes no temperature")
        _need(body.get("max_output_tokens", 16) >= 16, "max_output_tokens is at least 16")
        messages, sealed, system = [], None, body.get("instructions", "")
        for item in body["input"]:
            match item.get("type", "message"):
                case "reasoning":
                    sealed = item.get("encrypted_content")
                case "function_call":
                    opens = not any(block["type"] == "tool_use" for block in messages[-1]["content"])
                    # A call that comes without its item's id is taken for one that the client made up.
                    tied = "id" in item or "reasoning.encrypted_content" in body.get("include", ())
                    _need(
                        not (opens and tied) or sealed == _signature(item["call_id"]),
                        "a call came without its reasoning item",
                    )
                    _add(messages, "assistant", _call(item["call_id"], item["name"], _parsed(item["arguments"])))
                case "function_call_output":
                    _add(messages, "user", _result(item["call_id"], item["output"]))
                case "message" if item["role"] in ("system", "developer"):
                    system += _words(item["content"])
                case "message":
                    _add(messages, item["role"], _text(_words(item["content"])))
        # Here a function is strict unless it says otherwise.
        tools = [_function(**{"strict": True} | it) if "name" in it else {"name": it["type"]} for it in body["tools"]]
        return {"model": body["model"], "system": system, "tools": tools, "messages": messages}

    def write(self, turn, usage, body):
        response = {"id": "resp", "object": "response", "created_at": 1, "model": body["model"], "output": []}
        yield {"type": "response.created", "response": response | {"status": "in_progress"}}
        sealed = [{"type": "thinking", "id": call["id"]} for call in _calls(turn)[:1]]
        for at, block in enumerate([*sealed, *turn.blocks]):
            item, begun, delta = self._item(block, turn, f"{id(turn)}_{at}", body)
            yield {"type": "response.output_item.added", "output_index": at, "item": item | begun}
            for half in _halves(block, turn) if delta else ():
                place = {"item_id": item["id"], "output_index": at, "content_index": 0, "logprobs": []}
                yield from ({"type": f"response.{delta}.delta", "delta": half, **place}, HALFWAY)
            yield {"type": "response.output_item.done", "output_index": at, "item": item}
            response = response | {"output": [*response["output"], item]}
        sent, cached, written = usage
        response["usage"] = {"input_tokens": sent, "output_tokens": written, "total_tokens": sent + written} | {
            "input_tokens_details": {"cached_tokens": cached},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
        if turn.fault == "overload":
            failed = {"status": "failed", "error": {"code": "server_error", "message": "Overloaded"}}
            yield {"type": "response.failed", "response": response | failed}
        elif reason := {"max_tokens": "max_output_tokens", "refusal": "content_filter"}.get(turn.stop_reason):
            cut = {"status": "incomplete", "incomplete_details": {"reason": reason}}
            yield {"type": "response.incomplete", "response": response | cut}
        elif turn.fault not in ("cut", "drop"):
            yield {"type": "response.completed", "response": response | {"status": "completed"}}

    def _item(self, block, turn, id, body):
        """The whole item, what differs while it is being written, and the name of its deltas."""
        match block["type"]:
            case "thinking":
                asked = "reasoning.encrypted_content" in body.get("include", ())
                sealed = {"encrypted_content": _signature(block["id"]) if asked else None}
                return {"type": "reasoning", "id": f"rs_{id}", "summary": []} | sealed, {}, None
            case "pages":
                action = {
                    "type": "search",
                    "query": "q",
                    "sources": [{"type": "url", "url": it} for it in block["urls"]],
                }
                return {"type": "web_search_call", "id": f"ws_{id}", "status": "completed", "action": action}, {}, None
            case "text":
                content = [{"type": "output_text", "text": block["text"], "annotations": []}]
                item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "status": "completed"}
                return item | {"content": content}, {"content": []}, "output_text"
        item = {"type": "function_call", "id": f"fc_{id}", "call_id": block["id"], "name": block["name"]}
        return item | {"arguments": "".join(_halves(block, turn))}, {"arguments": ""}, "function_call_arguments"


class Gemini:
    def read(self, body):
        _known(body, ("model", "contents", "systemInstruction", "tools", "toolConfig", "generationConfig"))
        try:
            gemini.GenerationConfig.model_validate(body.get("generationConfig", {}))
            offered = [gemini.Tool.model_validate(tool) for tool in body["tools"]]
            contents = [gemini.Content.model_validate_json(json.dumps(content)) for content in body["contents"]]
        except ValidationError as error:
            raise Refused(str(error)) from None
        messages = []
        for content in contents:
            role = {"user": "user", "model": "assistant"}[content.role]
            _need(content.parts, "contents.parts must not be empty")
            for part in [part for part in content.parts if part.function_call][:1]:
                _need(
                    part.thought_signature == part.function_call.id.encode(), "a call is missing its thought_signature"
                )
            _add(messages, role, *map(self._block, content.parts))
        functions = [function for tool in offered for function in tool.function_declarations or ()]
        for function in functions:
            _known(_keywords(function.parameters_json_schema), _GEMINI_KEYWORDS)
        config = gemini.ToolConfig.model_validate(body.get("toolConfig", {}))
        if functions and any(tool.google_search for tool in offered):
            _need(config.include_server_side_tool_invocations, "built-in tools with functions need context circulation")
            _need(config.function_calling_config.mode != "AUTO", "AUTO mode is not supported with built-in tools")
        tools = [{"name": it.name} for it in functions] + [{"name": "web_search"} for it in offered if it.google_search]
        system = _words(body["systemInstruction"]["parts"])
        return {"model": body["model"], "system": system, "tools": tools, "messages": messages}

    def _block(self, part):
        if call := part.function_call:
            return _call(call.id, call.name, call.args)
        if result := part.function_response:
            return _result(result.id, "\n".join(map(str, result.response.values())))
        return _text(part.text)

    def write(self, turn, usage, body):
        sent, cached, written = usage
        counts = {"promptTokenCount": sent, "cachedContentTokenCount": cached, "candidatesTokenCount": written}

        def chunk(*parts, **more):
            candidate = {"content": {"role": "model", "parts": parts}, **more}
            return {
                "candidates": [candidate],
                "usageMetadata": counts,
                "modelVersion": body["model"],
                "responseId": "r",
            }

        ending = {}
        for block in turn.blocks if turn.fault != "bad_json" else ():
            if block["type"] == "text":
                first, rest = _halves(block, turn)
                yield from (chunk({"text": first}), HALFWAY, chunk({"text": rest}))
            elif block["type"] == "pages":
                pages = [{"web": {"uri": url, "title": "A page"}} for url in block["urls"]]
                ending = {"groundingMetadata": {"webSearchQueries": ["q"], "groundingChunks": pages}}
            else:
                signed = {"thoughtSignature": _signature(block["id"])} if block == _calls(turn)[0] else {}
                yield chunk(
                    {"functionCall": {"id": block["id"], "name": block["name"], "args": block["input"]}} | signed
                )
                yield HALFWAY
        stops = {"max_tokens": "MAX_TOKENS", "refusal": "SAFETY"}
        if turn.fault == "overload":
            yield self.error(503, "Overloaded")
        elif turn.fault not in ("cut", "drop"):
            reason = "MALFORMED_FUNCTION_CALL" if turn.fault == "bad_json" else stops.get(turn.stop_reason, "STOP")
            yield chunk({"text": ""}, finishReason=reason, **ending)

    def error(self, status, message):
        names = {400: "INVALID_ARGUMENT", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        return {"error": {"code": status, "message": message, "status": names.get(status, "UNAVAILABLE")}}


def check_answered(messages):
    for message, following in zip(messages, [*messages[1:], {"content": []}], strict=True):
        calls = [block["id"] for block in message["content"] if block["type"] == "tool_use"]
        results = [block.get("tool_use_id", "") for block in following["content"]]
        _need(sorted(calls) == sorted(results[: len(calls)]), "each call needs one result, straight after it")
        _need(not any(results[len(calls) :]), "a result answers no call")
    _need(messages[-1]["role"] == "user", "the last message must be the user's")


def _need(condition, reason):
    if not condition:
        raise Refused(reason)


def _known(given, known):
    _need(set(given) <= set(known), f"not supported: {sorted(set(given) - set(known))}")


def _function(name, parameters, strict=False, **_):
    _need(re.fullmatch(r"[\w-]{1,64}", name), f"{name} is no function name")
    _need(parameters.get("type") == "object", "parameters must be an object")
    _need(not {"oneOf", "anyOf", "allOf", "enum", "not"} & parameters.keys(), "not allowed at the top of a schema")
    whole = parameters.get("additionalProperties") is False and {*parameters.get("required", ())} == {
        *parameters["properties"]
    }
    _need(whole or not strict, "a strict schema must require every property, and allow no other")
    return {"name": name}


def _keywords(schema):
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    return set(schema).union(*map(_keywords, [*inner, *filter(None, [schema.get("items")])]))


def _parsed(arguments):
    try:
        return json.loads(arguments)
    except ValueError:
        raise Refused("the arguments of a call are not JSON") from None


def _add(messages, role, *blocks):
    if not messages or messages[-1]["role"] != role:
        messages.append({"role": role, "content": []})
    messages[-1]["content"] += [block for block in blocks if block["type"] != "text" or block["text"]]


def _words(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or ())


def _text(words):
    return {"type": "text", "text": words}


def _call(id, name, arguments):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def _result(id, content):
    return {"type": "tool_result", "tool_use_id": id, "content": content}


def _calls(turn):
    return [block for block in turn.blocks if block["type"] == "tool_use"]


def _halves(block, turn):
    whole = block["text"] if "text" in block else _BAD_JSON if turn.fault == "bad_json" else json.dumps(block["input"])
    return whole[: len(whole) // 2], whole[len(whole) // 2 :]


def _signature(id):
    return base64.b64encode(id.encode()).decode()
