"""An agent as one request may run it: with which model, and which of its tools."""

from dataclasses import replace

from sidecar.agents.spec import AgentSpec
from sidecar.config.load import Config
from sidecar.config.settings import Settings
from sidecar.config.tools import narrow
from sidecar.errors import UsageError
from sidecar.request import Request
from sidecar.runner import sandbox
from sidecar.tools import names
from sidecar.tools.servers.grants import CALL, SEARCH, granted_by, is_remote


def prepare(spec: AgentSpec, request: Request, config: Config, depth: int = 0) -> AgentSpec:
    """Blocks, the first time that it tries the sandbox. Tools are only ever taken away."""
    if unknown := [name for name in spec.tools if name not in (*names.ALL, SEARCH, CALL) and not is_remote(name)]:
        raise UsageError(f"The agent {spec.name} lists tools that do not exist: {', '.join(unknown)}.", "tools")
    settings = config.settings
    own = [name for name in spec.tools if name in names.ALL]
    spec = replace(spec, tools=(*own, *granted_by(spec.tools, settings.servers)))
    withheld: list[str] = []
    if request.read_only or not settings.allow_execution:
        withheld += settings.untrusted(spec.tools)
    if request.read_only:
        withheld += [*names.EDITING, *names.EXECUTING]
    elif spec.may_use(names.EXECUTING) and (not settings.allow_execution or sandbox.unavailable()):
        withheld += names.EXECUTING
    if sees_code(spec) and not settings.allow_web_with_workspace:
        withheld += [*names.WEB, *settings.untrusted(spec.tools)]
    if depth >= settings.limits.max_depth:
        withheld += names.DELEGATING
    tools = tuple(dict.fromkeys(name for name in spec.tools if name not in withheld))
    model = config.model_id(request.model or spec.model)
    return replace(spec, model=model, tools=tools if request.tools is None else narrow(tools, request.tools))


def sees_code(spec: AgentSpec) -> bool:
    """A reviewer is sent code whatever its tools are."""
    return spec.name in ("review", "verify") or spec.may_use(names.WORKSPACE)


def is_on_the_web(spec: AgentSpec, settings: Settings) -> bool:
    """Whether the agent has the web and is kept from the workspace."""
    return settings.gives_web(spec.tools) and not sees_code(spec)


def can_read_code(spec: AgentSpec, settings: Settings) -> bool:
    """A server that is trusted with code may give some back."""
    return sees_code(spec) or granted_by(spec.tools, settings.servers) != settings.untrusted(spec.tools)


def can_know_code(spec: AgentSpec, settings: Settings) -> bool:
    """Whether what this agent reports may hold content of the workspace."""
    return can_read_code(spec, settings) or spec.may_use(names.DELEGATING)
