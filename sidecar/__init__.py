"""Sub-agents that explore and review code, with every citation checked."""

from importlib import import_module
from typing import TYPE_CHECKING

from sidecar.version import VERSION

if TYPE_CHECKING:
    from sidecar.agents.spec import AgentSpec
    from sidecar.config.factories import explore_subagent, general_subagent
    from sidecar.engine.engine import Engine
    from sidecar.errors import SidecarError
    from sidecar.report import Report, Task
    from sidecar.request import Request

__all__ = ["AgentSpec", "Engine", "Report", "Request", "SidecarError", "Task", "explore_subagent", "general_subagent"]
__version__ = VERSION

_HOMES = {
    "AgentSpec": "agents.spec",
    "Engine": "engine.engine",
    "Report": "report",
    "Request": "request",
    "SidecarError": "errors",
    "Task": "report",
    "explore_subagent": "config.factories",
    "general_subagent": "config.factories",
}


def __getattr__(name: str) -> object:
    """Imports on first use, since the language server and the parse workers must start without the engine."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"sidecar.{_HOMES[name]}"), name)
