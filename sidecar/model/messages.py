"""What passes between the loop and a model, in no provider's shape."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sidecar.report import Source, Usage

# Estimates count a token for this many characters, which is on the safe side for code.
CHARS_A_TOKEN = 3

Json = dict[str, Any]
Stop = Literal["done", "cut_off", "looping", "paused", "refused", "context_full"]


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class ToolCall:
    """A model's call of a tool. It is not `whole` if its arguments were cut off, or are no JSON object."""

    id: str
    name: str
    arguments: Mapping[str, Any]
    whole: bool = True


@dataclass(frozen=True)
class ToolResult:
    call: ToolCall
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Opaque:
    """A reply as its provider wants it back, with its thinking and signatures. Only that adapter reads it."""

    data: Any


@dataclass(frozen=True)
class Message:
    """What the model is told. Results come before text."""

    parts: tuple[Text | ToolResult, ...]


@dataclass(frozen=True)
class Reply:
    """One turn of the model. `pages` are what the provider's own web tools returned.

    While one of those tools is `unanswered`, the next message may hold nothing but results.
    """

    parts: tuple[Text | ToolCall | Opaque, ...]
    stop: Stop
    usage: Usage
    pages: tuple[Source, ...] = ()
    unanswered: bool = False

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Text)).strip()

    @property
    def opaque(self) -> Any:
        return next(part.data for part in self.parts if isinstance(part, Opaque))


@dataclass(frozen=True)
class Offer:
    """A tool as a model is shown it. A web tool has no schema, since the provider runs it.

    The arguments of one that is `streamed` are shown to the user while they are written.
    """

    name: str
    description: str = ""
    schema: Json | None = None
    streamed: bool = False


@dataclass(frozen=True)
class Prompt:
    """All that one call sends. The last two fields are wishes, which an adapter follows if it can.

    `must_call` is the tool that the reply must call. `stop_loops` ends a reply that says the same over and over.
    """

    model: str
    system: str
    tools: tuple[Offer, ...]
    history: tuple[Message | Reply, ...]
    max_tokens: int
    effort: str | None = None
    must_call: Offer | None = None
    stop_loops: bool = False


def size_of(offers: Sequence[Offer]) -> int:
    """How many characters these tools add to a prompt."""
    return len(json.dumps([[offer.name, offer.description, offer.schema] for offer in offers]))


def estimated_usage(prompt: Prompt, written: Iterable[Text | ToolCall | Opaque]) -> Usage:
    """Estimates the tokens of a call whose provider does not count them, so that the caps still hold."""
    sent = len(prompt.system) + size_of(prompt.tools) + sum(_chars(message.parts) for message in prompt.history)
    return Usage(turns=1, input_tokens=sent // CHARS_A_TOKEN, output_tokens=_chars(written) // CHARS_A_TOKEN)


def _chars(parts: Iterable[Text | ToolCall | ToolResult | Opaque]) -> int:
    shown = (part for part in parts if not isinstance(part, Opaque))
    return sum(len(str(part.arguments) if isinstance(part, ToolCall) else part.text) for part in shown)
