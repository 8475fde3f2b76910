"""Makes agents for Python programs, from the built-in ones."""

from dataclasses import replace

from sidecar.agents.spec import AgentSpec
from sidecar.config.load import builtin_agents
from sidecar.errors import UsageError
from sidecar.tools import names


def explore_subagent(
    name: str = "explore", model: str | None = None, max_steps: int | None = None, memory: bool = False
) -> AgentSpec:
    """A read-only agent that answers questions. `max_steps` is its turns at every thoroughness."""
    return _copy_of("explore", name, model, max_steps, memory)


def general_subagent(
    name: str = "general", model: str | None = None, max_steps: int | None = None, memory: bool = False
) -> AgentSpec:
    """An agent that works in several steps and proposes edits. With `memory`, it keeps notes in each workspace."""
    return _copy_of("general", name, model, max_steps, memory)


def with_builtin_role(spec: AgentSpec) -> AgentSpec:
    """A program's agent that replaces a built-in one takes over its role, as a user's agent file does."""
    replaced = builtin_agents().get(spec.name)
    return replace(spec, role=replaced.role if replaced else None)


def _copy_of(builtin: str, name: str, model: str | None, max_steps: int | None, memory: bool) -> AgentSpec:
    if max_steps is not None and max_steps < 1:
        raise UsageError("max_steps must be at least 1.", "max_steps")
    spec = builtin_agents()[builtin]
    return replace(
        spec,
        name=name,
        model=model or spec.model,
        max_iterations=dict.fromkeys(spec.max_iterations, max_steps) if max_steps else spec.max_iterations,
        tools=(*spec.tools, *names.MEMORY) if memory else spec.tools,
        source="python",
        copies_builtin=True,
    )
