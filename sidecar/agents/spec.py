"""An agent is data: a prompt, a model, the tools that it may call, and how long it may go on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from sidecar.request import Thoroughness
from sidecar.tools import names
from sidecar.tools.servers.grants import is_remote

Effort = Literal["low", "medium", "high", "xhigh", "max"]
Output = Literal["answer", "findings", "steps", "sources", "verdict"]
# The engine does more for an agent that has a role:
# - an explorer answers from the index when there is no model, and its answers are cached;
# - a reviewer runs as the review pipeline, which calls it once for each shard;
# - a verifier is called only by that pipeline, once for each finding.
Role = Literal["explorer", "reviewer", "verifier"]

DEFAULT_ITERATIONS: Mapping[Thoroughness, int] = {"quick": 2, "medium": 5, "very_thorough": 10}


@dataclass(frozen=True)
class AgentSpec:
    """The definition of an agent. `tools` is all that it may call, besides the tool that hands in its `output`.

    - `source` is "builtin", "editor", "python" or the file that defined it.
    - `notes` tell the user what was dropped or changed in loading.
    - The tools of MCP servers stand in `tools` as patterns, from which `denied_tools` takes some back.
    - `withheld` says, in sentences, which of the tools that it lists were kept from it, and why.
    - A verifier that `reproduces` is asked for a reproduction, which the review will run.
    - `role` comes from a built-in file, and passes to whatever changes or replaces that agent.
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
    role: Role | None = None

    @property
    def serves_reviews(self) -> bool:
        """Whether the review pipeline runs it. Its brief is then full of code, whatever its tools are."""
        return self.role in ("reviewer", "verifier")

    @property
    def remote_tools(self) -> tuple[str, ...]:
        return tuple(filter(is_remote, self.tools))

    @property
    def drafts(self) -> bool:
        """Whether its words are shown as they are written. A reviewer's could pass for a verdict on the change."""
        return self.output != "verdict" and self.role != "reviewer"

    def without(self, tools: Iterable[str], reason: str) -> "AgentSpec":
        """The agent with these tools withheld, for a reason that the user will read."""
        dropped = [tool for tool in dict.fromkeys(tools) if tool in self.tools]
        if not dropped:
            return self
        kept = tuple(tool for tool in self.tools if tool not in dropped)
        return replace(self, tools=kept, withheld=(*self.withheld, f"{' and '.join(dropped)}: {reason}."))

    def may_use(self, group: tuple[str, ...]) -> bool:
        return any(tool in group for tool in self.tools)
