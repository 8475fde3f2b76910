"""What goes into the loop besides the agent and its brief, and what comes out of it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from sidecar.agents.limits import Limits
from sidecar.agents.spec import AgentSpec
from sidecar.errors import ModelError
from sidecar.grounding.claims import Submission, Verdict
from sidecar.model.messages import ToolCall
from sidecar.model.meter import Meter
from sidecar.model.protocol import OpenedModel
from sidecar.report import Progress, Source, Status
from sidecar.tools.servers.toolbox import Toolbox


@dataclass(frozen=True)
class Runtime:
    """What a task gives each agent that runs in it. `open_model` raises `ModelError` if the model cannot be called."""

    open_model: Callable[[str], Awaitable[OpenedModel]]
    meter: Meter
    limits: Limits
    progress: Callable[[Progress], None]
    open_toolbox: Callable[[AgentSpec], Awaitable[Toolbox]] | None = None

    async def context_tokens(self, model: str) -> int:
        """The context that an agent has on this model. If it cannot be opened, the agent's run will say why."""
        allowed = self.limits.context_tokens
        with suppress(ModelError):
            opened = await self.open_model(model)
            return min(allowed, opened.traits.window or allowed)
        return allowed


@dataclass(frozen=True)
class Outcome:
    """How an agent's run ended, and what it handed in. Nothing in it has been grounded yet.

    - `text` is the model's last prose, and `error` tells the user why the run is not `completed`.
    - `pages` came from the provider's web tools, and `links` are the addresses in the results of MCP servers.
    - An outcome that `rests_on_server`, or on a server's failure, is not cached.
    """

    status: Status
    stop_reason: str
    submission: Submission | None = None
    verdict: Verdict | None = None
    text: str = ""
    error: str = ""
    calls: tuple[ToolCall, ...] = ()
    pages: tuple[Source, ...] = ()
    links: tuple[Source, ...] = ()
    rests_on_server: bool = False
