"""What the loop needs of a model. Messages and blocks have the shapes of the Messages API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from sidecar.report import Usage

Json = dict[str, Any]


@dataclass(frozen=True)
class Endpoint:
    """Where calls go. What is left out comes from the SDK's own environment variables and profiles."""

    provider: Literal["anthropic", "bedrock", "vertex"] = "anthropic"
    base_url: str | None = None
    api_key_command: str | Sequence[str] | None = None


@dataclass(frozen=True)
class Prompt:
    model: str
    system: str
    tools: Sequence[Json]
    messages: Sequence[Json]
    max_tokens: int
    effort: str | None = None


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Reply:
    """`content` goes back into the history unchanged."""

    content: list[Json]
    stop_reason: str
    usage: Usage

    @property
    def calls(self) -> list[ToolCall]:
        return [ToolCall(b["id"], b["name"], b["input"]) for b in self.content if b["type"] == "tool_use"]

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.content if block["type"] == "text").strip()


class Listener(Protocol):
    def __call__(self, usage: Usage, /) -> None:
        """Hears, once a call, the tokens that it used, even if the call then fails or is cancelled."""


class Model(Protocol):
    @property
    def credentials(self) -> str:
        """Where the credentials come from, in words."""

    @property
    def refused(self) -> bool:
        """Whether the endpoint has turned the credentials down, so that they should be looked up again."""

    async def reply(self, prompt: Prompt, idle_seconds: float, used: Listener) -> Reply:
        """One whole turn. Raises `ModelError`."""

    async def close(self) -> None: ...
