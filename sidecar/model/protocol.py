"""What the loop needs of a model."""

from dataclasses import dataclass
from typing import Protocol

from sidecar.model.messages import Prompt, Reply
from sidecar.report import Usage


@dataclass(frozen=True)
class Traits:
    """What the loop must know of a model. `window` is its context in tokens, if that is known.

    One that `may_be_weak` may not manage to call a tool. One that `thinks` spends output tokens before it answers, and
    can write at least 64,000 of them.
    """

    window: int | None = None
    may_be_weak: bool = False
    thinks: bool = False


class Listener(Protocol):
    """What an adapter tells while one call is under way."""

    def used(self, usage: Usage) -> None:
        """Takes the tokens that the call used. It is called once, even if the call fails or is cancelled."""

    def writing(self, tool: str | None, so_far: str) -> None:
        """Takes the reply as far as it has come: its prose, or the JSON of its call to a tool."""


class Model(Protocol):
    """One provider's client. It takes models by that provider's own names."""

    @property
    def credentials(self) -> str:
        """Where the credentials come from, in words."""

    @property
    def refused(self) -> bool:
        """Whether the endpoint has turned the credentials down, so that they should be looked up again."""

    async def traits(self, name: str) -> Traits: ...

    async def reply(self, prompt: Prompt, idle_seconds: float, listener: Listener) -> Reply:
        """Asks for one whole turn, with no retry. Raises `ModelError`."""

    async def close(self) -> None: ...


@dataclass(frozen=True)
class OpenedModel:
    """A model that is ready to be called. `name` is its provider's own."""

    client: Model
    name: str
    traits: Traits
