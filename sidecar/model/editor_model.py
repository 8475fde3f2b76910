"""A model that an editor lends. docs/protocol.md describes what passes between them."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import ValidationError

from sidecar.errors import ModelError
from sidecar.model.arguments import arguments_in
from sidecar.model.endpoints import ModelSizes
from sidecar.model.failures import Busy, Failures
from sidecar.model.messages import Json, Message, Prompt, Reply, Text, ToolCall, ToolResult, estimated_usage
from sidecar.model.protocol import Listener, Traits
from sidecar.report import Record
from sidecar.workspace.text import whole_characters

NO_MODEL = "The editor has no model to lend. In VS Code, sign in to GitHub Copilot; or name another provider."

_FAILURES = Failures("The editor's model", "the editor", "the editor")
_SMALL = re.compile(r"\b(?:mini|nano|lite|haiku|flash|luna)\b")
_MIDDLE = re.compile(r"\b(?:sonnet|sol|terra)\b")
_LARGE = re.compile(r"\b(?:opus|astra)\b")


class EditorModel(Record):
    """One of the models that the editor lists."""

    id: str
    max_input_tokens: int | None = None


class _EditorCall(Record):
    id: str
    name: str
    arguments: object = None


class _EditorFailure(Record):
    kind: Literal["consent", "missing", "quota", "busy", "refusal", "other"]
    message: str = ""


class _EditorAnswer(Record):
    text: str = ""
    calls: tuple[_EditorCall, ...] = ()
    failure: _EditorFailure | None = None


@dataclass(frozen=True)
class LentModel:
    """The `Model` that calls the editor. `ask` sends it one request, and passes each piece of text to a callback."""

    models: Sequence[EditorModel]
    ask: Callable[[Json, Callable[[str], None]], Awaitable[object]]
    credentials: str = "the editor"
    refused: bool = False

    @property
    def sizes(self) -> ModelSizes | None:
        """The models for the aliases, chosen by their names, since an editor does not say how large each is."""
        names = [model.id for model in self.models]
        if not names:
            return None
        not_small = [name for name in names if not _SMALL.search(name)]
        middle = next(filter(_MIDDLE.search, names), (not_small or names)[0])
        small, large = (next(filter(size.search, names), middle) for size in (_SMALL, _LARGE))
        return ModelSizes(small, middle, large)

    async def traits(self, name: str) -> Traits:
        if not self.models:
            raise ModelError(NO_MODEL)
        if not (model := next((model for model in self.models if model.id == name), None)):
            raise ModelError(f"The editor has no model {name}. It has {', '.join(other.id for other in self.models)}.")
        return Traits(model.max_input_tokens, may_be_weak=True)

    async def reply(self, prompt: Prompt, idle_seconds: float, listener: Listener) -> Reply:
        """Asks the editor for one turn. The editor counts no tokens, so they are estimated."""
        if any(offer.schema is None for offer in prompt.tools):
            raise ModelError("The editor's model has no web search. Give this agent another provider's.")
        so_far = ""

        def hear(piece: str) -> None:
            nonlocal so_far
            if not silence.expired():
                silence.reschedule(asyncio.get_running_loop().time() + idle_seconds)
            so_far += whole_characters(piece)
            listener.writing(None, so_far)

        parts: list[Text | ToolCall] = []
        try:
            async with asyncio.timeout(idle_seconds) as silence:
                answer = _EditorAnswer.model_validate(await self.ask(_request(prompt), hear))
            if answer.failure:
                raise _explain(answer.failure)
            parts = [Text(whole_characters(answer.text)), *map(_tool_call, answer.calls)]
        except TimeoutError:
            raise _FAILURES.silent(idle_seconds) from None
        except ValidationError:
            raise ModelError("The editor's answer was not in the form that the protocol gives.") from None
        finally:
            usage = estimated_usage(prompt, parts or [Text(so_far)])
            if parts or so_far:
                listener.used(usage)
        return Reply(tuple(parts), "done", usage)

    async def close(self) -> None:
        """There is nothing to close, since the connection belongs to the face."""


def _request(prompt: Prompt) -> Json:
    return {
        "model": prompt.model,
        "system": prompt.system,
        "tools": [{"name": tool.name, "description": tool.description, "schema": tool.schema} for tool in prompt.tools],
        "messages": [_message(message) for message in prompt.history],
    }


def _message(message: Message | Reply) -> Json:
    if isinstance(message, Reply):
        calls = [{"id": call.id, "name": call.name, "arguments": dict(call.arguments)} for call in message.calls]
        return {"role": "assistant", "text": message.text or ("" if calls else "…"), "calls": calls}
    results = [{"id": part.call.id, "text": part.text} for part in message.parts if isinstance(part, ToolResult)]
    text = "\n\n".join(part.text for part in message.parts if isinstance(part, Text))
    return {"role": "user", "text": text, "results": results}


def _tool_call(call: _EditorCall) -> ToolCall:
    arguments = arguments_in(call.arguments)
    return ToolCall(call.id, call.name, arguments or {}, whole=arguments is not None)


def _explain(failure: _EditorFailure) -> ModelError:
    said = f" It said: {_FAILURES.quote(failure.message)}" if failure.message else ""
    match failure.kind:
        case "consent":
            advice = "Allow it when the editor asks, or under Accounts, Manage Language Model Access."
            return ModelError(f"Sidecar was not allowed to use the editor's model. {advice}")
        case "missing":
            return ModelError(NO_MODEL + said)
        case "quota":
            return ModelError(f"The quota of the editor's model is spent. Wait, or name another provider.{said}")
        case "busy":
            return Busy(f"The editor's model is busy.{said}", rate_limited=True)
        case "refusal":
            return ModelError(f"The editor's model declined to answer.{said}", stop_reason="refusal")
        case "other":
            return ModelError(f"The editor's model failed.{said}", transient=True)
