"""Decides which model and which of its tools an agent gets for one request, and whether it can know any code."""

from dataclasses import replace

from sidecar.agents.spec import AgentSpec
from sidecar.config.load import Config
from sidecar.config.settings import Settings
from sidecar.config.tool_names import narrow
from sidecar.errors import UsageError
from sidecar.request import Request
from sidecar.runner import sandbox
from sidecar.tools import names
from sidecar.tools.servers.grants import CALL, SEARCH, granted_by, is_remote


def prepare(spec: AgentSpec, request: Request, config: Config, depth: int = 0) -> AgentSpec:
    """The agent as this request may run it, which never has more tools. It blocks when it first tries the sandbox."""
    if unknown := [name for name in spec.tools if name not in (*names.ALL, SEARCH, CALL) and not is_remote(name)]:
        raise UsageError(f"The agent {spec.name} lists tools that do not exist: {', '.join(unknown)}.", "tools")
    settings = config.settings
    own = [name for name in spec.tools if name in names.ALL]
    spec = replace(spec, tools=(*own, *granted_by(spec.tools, settings.servers)))
    # Losing its shell below does not open the web to an agent that was meant to see code.
    sees_workspace = sees_code(spec)
    if request.read_only:
        changing = [*names.EDITING, *names.EXECUTING, *settings.untrusted_tools(spec.tools)]
        spec = spec.without(changing, "this run is read-only")
    if not settings.allow_execution:
        running = [*names.EXECUTING, *settings.untrusted_tools(spec.tools)]
        spec = spec.without(running, "your own settings need allowExecution")
    if spec.may_use(names.EXECUTING) and (obstacle := sandbox.unavailable()):
        spec = spec.without(names.EXECUTING, obstacle)
    if sees_workspace and not settings.allow_web_with_workspace:
        reaching_out = [*names.WEB, *settings.untrusted_tools(spec.tools)]
        spec = spec.without(reaching_out, "an agent that sees code needs allowWebWithWorkspace")
    if depth >= settings.limits.max_depth:
        spec = spec.without(names.DELEGATING, "tasks may not be nested deeper (limits.maxDepth)")
    tools = tuple(dict.fromkeys(spec.tools))
    model = config.model_id(request.model or spec.model)
    return replace(spec, model=model, tools=tools if request.tools is None else narrow(tools, request.tools))


def sees_code(spec: AgentSpec) -> bool:
    """Whether the agent is shown code, by its own tools or in the brief of a review."""
    return spec.serves_reviews or spec.may_use(names.WORKSPACE)


def is_on_the_web(spec: AgentSpec, settings: Settings) -> bool:
    """Whether the agent has the web and is kept from the workspace."""
    return settings.gives_web(spec.tools) and not sees_code(spec)


def can_read_code(spec: AgentSpec, settings: Settings) -> bool:
    """Whether the agent sees code, or has a server that is trusted with code and so may give some back."""
    return sees_code(spec) or granted_by(spec.tools, settings.servers) != settings.untrusted_tools(spec.tools)


def can_know_code(spec: AgentSpec, settings: Settings) -> bool:
    """Whether what this agent reports may hold content of the workspace."""
    return can_read_code(spec, settings) or spec.may_use(names.DELEGATING)
