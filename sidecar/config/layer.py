"""What one file, or the editor, has to say."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sidecar.agents.spec import Output
from sidecar.config.problems import Origin, Problem
from sidecar.config.settings import AgentSettings


@dataclass(frozen=True)
class Change:
    """What a layer says about one agent. An agent file `defines` its agent, and may give its `output`."""

    name: str
    settings: AgentSettings
    defines: bool = False
    output: Output | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layer:
    """`values` holds the valid settings that it gives, as JSON, but for those of agents, which are `changes`.

    A layer with an error gives nothing. In an agent file's, `disables` names the agents that it may have been for.
    """

    origin: Origin
    values: Mapping[str, Any] = field(default_factory=dict)
    changes: tuple[Change, ...] = ()
    problems: tuple[Problem, ...] = ()
    disables: tuple[str, ...] = ()

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]
