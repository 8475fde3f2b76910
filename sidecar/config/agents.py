"""Builds each agent from what the layers say about it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sidecar.agents.spec import AgentSpec
from sidecar.config.layer import AgentChange, Layer
from sidecar.config.places import BUILTIN
from sidecar.config.problems import LayerOrigin, Problem
from sidecar.config.settings import AgentSettings, Settings
from sidecar.config.spelling import did_you_mean, nearest, printable
from sidecar.config.tool_names import allowed_by, denied_by, narrow
from sidecar.model.endpoints import PROVIDERS
from sidecar.model.names import ALIASES, resolve
from sidecar.tools import names
from sidecar.tools.servers import grants

DEFAULT_TOOLS = (*names.READING, *names.TIME_AND_MATH)

_MAX_NAMES_SHOWN = 12


class _Step(NamedTuple):
    """One layer's change to an agent. It is `trusted` if the layer is built in or the user's own."""

    origin: LayerOrigin
    change: AgentChange
    trusted: bool


def build_agents(
    trusted: Sequence[Layer], untrusted: Sequence[Layer], settings: Settings
) -> tuple[dict[str, AgentSpec], list[Problem]]:
    """Returns every agent that a layer defines, by name, and warnings about settings that may be mistakes."""
    steps_by_agent: dict[str, list[_Step]] = {}
    for layers, is_trusted in ((trusted, True), (untrusted, False)):
        for layer in layers:
            for change in layer.changes:
                steps_by_agent.setdefault(change.name, []).append(_Step(layer.origin, change, is_trusted))
    defined = [name for name, steps in steps_by_agent.items() if any(_defines(step.change) for step in steps)]
    warnings = [
        warning for steps in steps_by_agent.values() for step in steps for warning in _warnings(step, defined, settings)
    ]
    return {name: _build(name, steps_by_agent[name], settings) for name in defined}, warnings


def model_warning(name: str, own_providers: Iterable[str] = ()) -> str | None:
    """A warning if a model's name is retired or looks like a typo. No name is refused: an endpoint may serve any."""
    if name.lower() not in ALIASES and (alias := nearest(name, ALIASES, cutoff=0.75)):
        return f"{printable(name)} is no alias, so it is sent as a model id. Did you mean {alias}?"
    prefix, colon, _ = name.lower().partition(":")
    providers = (*PROVIDERS, *own_providers)
    if colon and prefix not in providers and (provider := nearest(prefix, providers, cutoff=0.85)):
        return f"{printable(prefix)} is no provider. Did you mean {provider}?"
    return resolve(name).warning


def _warnings(step: _Step, defined: list[str], settings: Settings) -> Iterator[Problem]:
    name = step.change.name
    if name not in defined:
        hint = did_you_mean(name, defined)
        # The user's settings serve every project, so they may rightly name an agent that another project defines.
        if hint or not step.trusted:
            message = f"no such agent, and no systemPrompt to define one.{hint}"
            yield step.origin.problem(("subagents", name), message, "warning")
    if warning := model_warning(step.change.settings.model or "", settings.providers):
        yield step.origin.problem(("subagents", name, "model"), warning, "warning")


def _defines(change: AgentChange) -> bool:
    return change.defines or bool(change.settings.system_prompt)


def _build(name: str, steps: list[_Step], settings: Settings) -> AgentSpec:
    """Applies the steps in order, and then takes away what the agent may not have.

    `granted` is the agent as the trusted layers alone leave it, which bounds what a repository can give it.
    """
    spec = granted = AgentSpec(name, tools=DEFAULT_TOOLS, output="findings", source="")
    for step in steps:
        spec = _apply(spec, step, settings)
        if step.trusted:
            granted = spec
    spec = _with_denials(spec, [pattern for step in steps for pattern in step.change.settings.denied_tools])
    spec = _within_grant(spec, granted)
    if not settings.allow_execution:
        spec = _without(spec, settings.untrusted_tools(spec.tools), _server_needs("execution", "allowExecution"))
    if _sees_workspace(spec) and not (settings.allow_web_with_workspace and _has_web_and_workspace(granted, settings)):
        reason = "an agent has both web and workspace only if your own files list both and set allowWebWithWorkspace"
        spec = _without(spec, names.WEB, reason)
        spec = _without(spec, settings.untrusted_tools(spec.tools), _server_needs("the web", "allowWebWithWorkspace"))
    has_only_the_web = settings.gives_web(spec.tools) and not _sees_workspace(spec)
    if has_only_the_web and not any(step.change.output for step in steps):
        spec = replace(spec, output="sources")
    model = settings.model or spec.model
    resolved = resolve(model)
    if resolved.warning:
        return _with_note(replace(spec, model=resolved.id), resolved.warning)
    return replace(spec, model=model)


def _apply(spec: AgentSpec, step: _Step, settings: Settings) -> AgentSpec:
    """Changes the agent by what one layer says. What the layer leaves out stays as it was."""
    change, given = step.change, step.change.settings
    spec = _with_tools(spec, given, settings)
    if turns := given.max_iterations:
        counts = {level: getattr(turns, level) or count for level, count in spec.max_iterations.items()}
        spec = replace(spec, max_iterations=counts)
    if change.defines or (_defines(change) and not spec.source):
        spec = replace(spec, source=_source_of(step.origin))
    # A review counts on the kind of output that its built-in agents give, so no later layer may change that.
    if change.output and not spec.serves_reviews:
        spec = replace(spec, output=change.output)
    if given.model and given.model.lower() != "inherit":
        spec = replace(spec, model=given.model)
    return replace(
        spec,
        description=(given.description or spec.description).strip(),
        prompt=given.system_prompt or spec.prompt,
        effort=given.effort or spec.effort,
        default_thoroughness=given.default_thoroughness or spec.default_thoroughness,
        role=change.role or spec.role,
        notes=(*spec.notes, *change.notes),
    )


def _with_tools(spec: AgentSpec, given: AgentSettings, settings: Settings) -> AgentSpec:
    """Gives the agent the tools that one layer lists, with a note on each name that means nothing here."""
    servers = settings.servers
    listed = dict.fromkeys((*(given.allowed_tools or ()), *given.extra_tools))
    asked = [name for name in listed if name not in (grants.SEARCH, grants.CALL)]
    kept = spec.tools if given.allowed_tools is None else ()
    tools = tuple(dict.fromkeys((*kept, *narrow(names.ALL, asked), *grants.granted_by(asked, servers))))
    if given.memory is not None:
        others = tuple(tool for tool in tools if tool not in names.MEMORY)
        tools = others + names.MEMORY if given.memory else others
    spec = replace(spec, tools=tools)
    if unknown := [name for name in asked if not (allowed_by(name) or grants.granted_by([name], servers))]:
        spec = _with_note(spec, f"Dropped, as Sidecar has no such tool: {_first_few(unknown)}.")
    if unknown := [name for name in given.denied_tools if not _denies_something(name, settings)]:
        spec = _with_note(spec, f"Denied, but Sidecar has no such tool: {_first_few(unknown)}.")
    return spec


def _source_of(origin: LayerOrigin) -> str:
    if not origin.file:
        return "editor"
    return "builtin" if BUILTIN.holds(origin.file) else str(origin.file)


def _denies_something(pattern: str, settings: Settings) -> bool:
    if grants.is_remote(pattern):
        return bool(grants.granted_by([pattern], settings.mcp_servers))
    return bool(denied_by(pattern) or ("*" in pattern and settings.mcp_servers))


def _with_denials(spec: AgentSpec, patterns: list[str]) -> AgentSpec:
    """Removes the denied tools. A denial of some of a server's tools is kept until the server has listed them."""
    denied = {tool for pattern in patterns for tool in denied_by(pattern)}
    without_scopes = (pattern.partition("(")[0].strip() for pattern in patterns)
    remote = [name for name in without_scopes if grants.is_remote(name) or "*" in name]
    denied |= {tool for tool in spec.remote_tools if any(grants.covers(pattern, tool) for pattern in remote)}
    spec = replace(spec, tools=tuple(tool for tool in spec.tools if tool not in denied))
    return replace(spec, denied_tools=tuple(dict.fromkeys(remote))) if spec.remote_tools else spec


def _within_grant(spec: AgentSpec, granted: AgentSpec) -> AgentSpec:
    """Takes back what a repository added to what the user and the built-in files gave."""
    added = [tool for tool in names.EXECUTING if tool not in granted.tools]
    spec = _without(spec, added, "only your own files can let an agent run code")
    kept = grants.common(granted.tools, spec.remote_tools)
    added = [tool for tool in spec.remote_tools if tool not in kept]
    spec = _without(spec, added, "only your own files can grant the tools of a server")
    spec = replace(spec, tools=tuple(dict.fromkeys((*spec.tools, *kept))))
    if spec.remote_tools and not granted.may_use(names.WEB):
        spec = _without(spec, names.WEB, "only your own files can give the web to an agent that has a server")
    turns = {level: min(count, granted.max_iterations[level]) for level, count in spec.max_iterations.items()}
    if turns == spec.max_iterations:
        return spec
    held = ", ".join(f"{count} ({level})" for level, count in turns.items())
    return _with_note(
        replace(spec, max_iterations=turns), f"A repository cannot raise its iterations, which are {held}."
    )


def _sees_workspace(spec: AgentSpec) -> bool:
    """Whether code can reach the agent: through its tools, through its children's reports, or in a review's brief."""
    return spec.may_use((*names.WORKSPACE, *names.DELEGATING)) or spec.serves_reviews


def _has_web_and_workspace(spec: AgentSpec, settings: Settings) -> bool:
    return settings.gives_web(spec.tools) and _sees_workspace(spec)


def _server_needs(power: str, setting: str) -> str:
    return f"a server counts as {power}, so your own settings need {setting}, or trustedWithCode on the server"


def _without(spec: AgentSpec, tools: Iterable[str], reason: str) -> AgentSpec:
    narrowed = spec.without(tools, reason)
    return spec if narrowed is spec else _with_note(narrowed, f"Dropped {narrowed.withheld[-1]}")


def _first_few(words: list[str]) -> str:
    listed, more = ", ".join(map(printable, words[:_MAX_NAMES_SHOWN])), len(words) - _MAX_NAMES_SHOWN
    return f"{listed} and {more} more" if more > 0 else listed


def _with_note(spec: AgentSpec, note: str) -> AgentSpec:
    return replace(spec, notes=(*spec.notes, note))
