"""An agent is data: a prompt, a model, the tools that it may call, and how long it may go on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from sidecar.request import Thoroughness
from sidecar.tools import names
from sidecar.tools.servers.grants import is_remote

Effort = Literal["low", "medium", "high", "xhigh", "max"]
Output = Literal["answer", "findings", "steps", "sources", "verdict"]

DEFAULT_ITERATIONS: Mapping[Thoroughness, int] = {"quick": 2, "medium": 5, "very_thorough": 10}


@dataclass(frozen=True)
class AgentSpec:
    """`tools` is all that the agent may call, besides the tool that ends its run, which `output` shapes.

    `source` is "builtin" or the file that defined it. `notes` tells the user what was dropped or changed in loading.
    The tools of MCP servers stand in `tools` as patterns, from which `denied_tools` takes some back.
    `withheld` says, in sentences, which of the tools that it lists were kept from it, and why.
    A verifier that `reproduces` is asked for a reproduction, which the review will run.
    """

    name: str
    description: str = ""
    prompt: str = ""
    model: str = "sonnet"
    tools: tuple[str, ...] = names.READING
    max_iterations: Mapping[Thoroughness, int] = field(default_factory=lambda: DEFAULT_ITERATIONS)
    default_thoroughness: Thoroughness = "medium"
    effort: Effort | None = None
    output: Output = "answer"
    source: str = "python"
    notes: tuple[str, ...] = ()
    denied_tools: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()
    copies_builtin: bool = False
    reproduces: bool = False

    @property
    def remote_tools(self) -> tuple[str, ...]:
        return tuple(filter(is_remote, self.tools))

    @property
    def drafts(self) -> bool:
        """Whether its words are shown as they are written. A reviewer's could pass for a verdict on the change."""
        return self.output != "verdict" and self.name != "review"

    def without(self, tools: Iterable[str], reason: str) -> "AgentSpec":
        """The agent with these tools withheld, for a reason that the user will read."""
        dropped = [tool for tool in dict.fromkeys(tools) if tool in self.tools]
        if not dropped:
            return self
        kept = tuple(tool for tool in self.tools if tool not in dropped)
        return replace(self, tools=kept, withheld=(*self.withheld, f"{' and '.join(dropped)}: {reason}."))

    def may_use(self, group: tuple[str, ...]) -> bool:
        return any(tool in group for tool in self.tools)
