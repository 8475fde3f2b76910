"""A layer holds the settings and the agents that one file, or the editor, gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sidecar.agents.spec import Output, Role
from sidecar.config.problems import LayerOrigin, Problem
from sidecar.config.settings import AgentSettings


@dataclass(frozen=True)
class AgentChange:
    """What a layer says about one agent.

    An agent file `defines` its agent, and may give its `output`. Only a built-in file gives a `role`.
    """

    name: str
    settings: AgentSettings
    defines: bool = False
    output: Output | None = None
    role: Role | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layer:
    """What was read from one origin. `changes` are its settings for agents, and `values` all others, as JSON.

    A layer with an error gives nothing. If it is an agent file's, it `disables` the agents that it may have been for.
    """

    origin: LayerOrigin
    values: Mapping[str, Any] = field(default_factory=dict)
    changes: tuple[AgentChange, ...] = ()
    problems: tuple[Problem, ...] = ()
    disables: tuple[str, ...] = ()

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]
