"""Builds each agent from what the layers say about it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from sidecar.agents.spec import AgentSpec
from sidecar.config.layer import Change, Layer
from sidecar.config.places import BUILTIN
from sidecar.config.problems import Origin, Problem
from sidecar.config.settings import Settings
from sidecar.config.spelling import did_you_mean, nearest, shown
from sidecar.config.tools import allowed_by, denied_by, narrow
from sidecar.model.endpoints import PROVIDERS
from sidecar.model.names import ALIASES, resolve
from sidecar.tools import names
from sidecar.tools.servers import grants

DEFAULT_TOOLS = (*names.READING, *names.TIME_AND_MATH)

_REVIEWERS = ("review", "verify")


class _Step(NamedTuple):
    origin: Origin
    change: Change
    trusted: bool


def build_agents(
    trusted: Sequence[Layer], untrusted: Sequence[Layer], settings: Settings
) -> tuple[dict[str, AgentSpec], list[Problem]]:
    steps: dict[str, list[_Step]] = {}
    for layers, trust in ((trusted, True), (untrusted, False)):
        for layer in layers:
            for change in layer.changes:
                steps.setdefault(change.name, []).append(_Step(layer.origin, change, trust))
    defined = [name for name, own in steps.items() if any(_defines(step.change) for step in own)]
    problems = []
    for name, own in steps.items():
        for origin, change, trust in own:
            # The user's settings serve every project, and the agent may be another one's.
            if name not in defined and ((hint := did_you_mean(name, defined)) or not trust):
                message = f"no such agent, and no systemPrompt to define one.{hint}"
                problems.append(origin.problem(("subagents", name), message, "warning"))
            if warning := model_warning(change.settings.model or "", settings.providers):
                problems.append(origin.problem(("subagents", name, "model"), warning, "warning"))
    return {name: _build(name, steps[name], settings) for name in defined}, problems


def model_warning(name: str, own_providers: Iterable[str] = ()) -> str | None:
    """Any id is passed on, as an endpoint may serve models that we do not know."""
    if name.lower() not in ALIASES and (alias := nearest(name, ALIASES, cutoff=0.75)):
        return f"{shown(name)} is no alias, so it is sent as a model id. Did you mean {alias}?"
    prefix, colon, _ = name.lower().partition(":")
    providers = (*PROVIDERS, *own_providers)
    if colon and prefix not in providers and (provider := nearest(prefix, providers, cutoff=0.85)):
        return f"{shown(prefix)} is no provider. Did you mean {provider}?"
    return resolve(name)[1]


def _defines(change: Change) -> bool:
    return change.defines or bool(change.settings.system_prompt)


def _build(name: str, steps: list[_Step], settings: Settings) -> AgentSpec:
    spec = granted = AgentSpec(name, tools=DEFAULT_TOOLS, output="findings", source="")
    for step in steps:
        spec = _apply(spec, step, settings)
        if step.trusted:
            granted = spec
    spec = _with_denials(spec, [pattern for step in steps for pattern in step.change.settings.denied_tools])
    spec = _within_grant(spec, granted)
    if not settings.allow_execution:
        spec = _without(spec, settings.untrusted(spec.tools), _needs("execution", "allowExecution"))
    if _sees_workspace(spec) and not (settings.allow_web_with_workspace and _has_both(granted, settings)):
        reason = "an agent has both web and workspace only if your own files list both and set allowWebWithWorkspace"
        spec = _without(spec, names.WEB, reason)
        spec = _without(spec, settings.untrusted(spec.tools), _needs("the web", "allowWebWithWorkspace"))
    if settings.gives_web(spec.tools) and not _sees_workspace(spec) and not any(step.change.output for step in steps):
        spec = replace(spec, output="sources")
    model = settings.model or spec.model
    current, retired = resolve(model)
    return _noted(replace(spec, model=current), retired) if retired else replace(spec, model=model)


def _apply(spec: AgentSpec, step: _Step, settings: Settings) -> AgentSpec:
    change, given = step.change, step.change.settings
    if given.allowed_tools is not None:
        spec = replace(spec, tools=())
    listed, servers = dict.fromkeys((*(given.allowed_tools or ()), *given.extra_tools)), settings.servers
    asked = [it for it in listed if it not in (grants.SEARCH, grants.CALL)]
    tools = (*spec.tools, *narrow(names.ALL, asked), *grants.granted_by(asked, servers))
    spec = replace(spec, tools=tuple(dict.fromkeys(tools)))
    if lacking := [shown(it) for it in asked if not (allowed_by(it) or grants.granted_by([it], servers))]:
        spec = _noted(spec, f"Dropped, as Sidecar has no such tool: {_some(lacking)}.")
    if given.memory is not None:
        others = tuple(tool for tool in spec.tools if tool not in names.MEMORY)
        spec = replace(spec, tools=others + names.MEMORY if given.memory else others)
    if idle := [shown(it) for it in given.denied_tools if not _may_deny(it, settings)]:
        spec = _noted(spec, f"Denied, but Sidecar has no such tool: {_some(idle)}.")
    if turns := given.max_iterations:
        counts = {level: getattr(turns, level) or count for level, count in spec.max_iterations.items()}
        spec = replace(spec, max_iterations=counts)
    if change.defines or (_defines(change) and not spec.source):
        file = step.origin.file
        spec = replace(spec, source="editor" if not file else "builtin" if BUILTIN.holds(file) else str(file))
    return replace(
        spec,
        description=(given.description or spec.description).strip(),
        prompt=given.system_prompt or spec.prompt,
        model=given.model if given.model and given.model.lower() != "inherit" else spec.model,
        effort=given.effort or spec.effort,
        default_thoroughness=given.default_thoroughness or spec.default_thoroughness,
        # The reviewer and the verifier are called for their own kind of output.
        output=spec.output if spec.name in _REVIEWERS and spec.prompt else change.output or spec.output,
        notes=(*spec.notes, *change.notes),
    )


def _may_deny(pattern: str, settings: Settings) -> bool:
    if grants.is_remote(pattern):
        return bool(grants.granted_by([pattern], settings.mcp_servers))
    return bool(denied_by(pattern) or ("*" in pattern and settings.mcp_servers))


def _with_denials(spec: AgentSpec, patterns: list[str]) -> AgentSpec:
    """A denial may name only some of a server's tools, so it is kept until the server has listed them."""
    denied = {tool for pattern in patterns for tool in denied_by(pattern)}
    remote = [name for it in patterns if grants.is_remote(name := it.partition("(")[0].strip()) or "*" in name]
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
    return _noted(replace(spec, max_iterations=turns), f"A repository cannot raise its iterations, which are {held}.")


def _sees_workspace(spec: AgentSpec) -> bool:
    """Children's reports and a review's brief carry code too."""
    return spec.may_use((*names.WORKSPACE, *names.DELEGATING)) or spec.name in _REVIEWERS


def _has_both(spec: AgentSpec, settings: Settings) -> bool:
    return settings.gives_web(spec.tools) and _sees_workspace(spec)


def _needs(power: str, setting: str) -> str:
    return f"a server counts as {power}, so your own settings need {setting}, or trustedWithCode on the server"


def _without(spec: AgentSpec, tools: Iterable[str], reason: str) -> AgentSpec:
    narrowed = spec.without(tools, reason)
    return spec if narrowed is spec else _noted(narrowed, f"Dropped {narrowed.withheld[-1]}")


def _some(words: list[str]) -> str:
    return ", ".join(words[:12]) + (f" and {len(words) - 12} more" if len(words) > 12 else "")


def _noted(spec: AgentSpec, note: str) -> AgentSpec:
    return replace(spec, notes=(*spec.notes, note))
