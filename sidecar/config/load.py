"""Merges the layers, built-in < user < project < editor, into the settings and agents of one workspace."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sidecar.agents.spec import AgentSpec
from sidecar.config.agents import build_agents, model_warning
from sidecar.config.layer import Layer
from sidecar.config.layer_files import read_from_disk, read_from_version
from sidecar.config.places import BUILTIN, project_places, user_places
from sidecar.config.problems import Problem
from sidecar.config.providers import find_providers, provider_problems, within_providers
from sidecar.config.settings import Settings
from sidecar.config.settings_file import read_editor, read_variable
from sidecar.config.spelling import agent_name, did_you_mean, printable
from sidecar.config.trust import permitted
from sidecar.errors import SettingsError, UsageError
from sidecar.model.providers import Providers, Situation
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot


@dataclass(frozen=True)
class Config:
    """The settings and agents of one workspace. What the layers say under `subagents` is in `agents`.

    `errors` are those of the `problems` that stop all agents. `disabled` holds the agents that a bad file turned off.
    """

    settings: Settings
    agents: Mapping[str, AgentSpec]
    policy: Policy
    problems: list[Problem]
    files: list[Path]
    errors: list[Problem]
    disabled: Mapping[str, list[Problem]]
    providers: Providers

    def check(self) -> None:
        """Raises `SettingsError` if a settings file is bad: without it, limits and tools could be wider than meant."""
        if self.errors:
            raise SettingsError("\n".join(map(str, self.errors)))

    def agent(self, name: str) -> AgentSpec:
        """The agent of this name. Raises `UsageError` if there is none, and `SettingsError` if its file is bad."""
        name = agent_name(name)
        if problems := self.disabled.get(name):
            heading = f"The agent {printable(name)} is off until its file is mended."
            raise SettingsError("\n".join([heading, *map(str, problems)]))
        if name not in self.agents:
            known = f"The agents are {', '.join(sorted(self.agents))}."
            raise UsageError(f"No agent is named {printable(name)}.{did_you_mean(name, self.agents)} {known}", "agent")
        return self.agents[name]

    def model_id(self, name: str) -> str:
        """The id to call for a model's alias or id."""
        return self.providers.model_id(name)

    def within_context(self, tokens: int) -> "Config":
        """The same configuration, with `limits.contextTokens` lowered to at most this many."""
        limits = self.settings.limits
        fitted = limits.but(context_tokens=min(limits.context_tokens, tokens))
        return replace(self, settings=self.settings.but(limits=fitted))


def load_config(
    root: Path,
    editor: Mapping[str, Any] | None = None,
    project: Snapshot | None = None,
    situation: Situation | None = None,
) -> Config:
    """Reads every layer. It never raises: what is wrong is in `problems`.

    `editor` is the editor's section of settings. Given a `project`, the repository's files are read from that version.
    """
    root = project.root if project else Path(os.path.realpath(root))
    own = [BUILTIN, *user_places()]
    trusted = [*(layer for place in own for layer in read_from_disk(place)), read_variable()]
    untrusted: list[Layer] = []
    for place in project_places(root):
        if place not in own:  # The workspace may be the home folder.
            untrusted += read_from_version(place, project) if project else read_from_disk(place, root)
    if editor:
        untrusted.append(read_editor(editor))
    providers = find_providers(trusted, _merge(layer.values for layer in trusted), situation or Situation())
    trusted = [replace(layer, problems=(*layer.problems, *provider_problems(layer, providers))) for layer in trusted]
    untrusted = [within_providers(layer, providers) for layer in untrusted]
    layers = [*trusted, *untrusted]

    settings, refusals = _merge_with_trust(trusted, untrusted)
    agents, warnings = build_agents(trusted, untrusted, settings)
    disabled = {name: layer.errors for layer in layers for name in layer.disables}
    return Config(
        settings=settings,
        agents={name: spec for name, spec in agents.items() if name not in disabled},
        policy=_policy_of(settings),
        problems=[*(problem for layer in layers for problem in layer.problems), *refusals, *warnings],
        files=[file for layer in layers if (file := layer.origin.file) and not BUILTIN.holds(file)],
        errors=[error for layer in layers if not layer.disables for error in layer.errors],
        disabled=disabled,
        providers=providers,
    )


def load_policy(root: Path) -> Policy:
    """Reads the file policy without any agent file, which would take most of the time. Raises `SettingsError`."""
    root, own = Path(os.path.realpath(root)), user_places()
    trusted = [*(layer for place in own if place.format for layer in read_from_disk(place)), read_variable()]
    theirs = (place for place in project_places(root) if place.format and place not in own)
    untrusted = [layer for place in theirs for layer in read_from_disk(place, root)]
    if errors := [error for layer in (*trusted, *untrusted) for error in layer.errors]:
        raise SettingsError("\n".join(map(str, errors)))
    return _policy_of(_merge_with_trust(trusted, untrusted)[0])


def builtin_agents() -> dict[str, AgentSpec]:
    """The agents as they ship, by name, whatever any settings say."""
    agents, _ = build_agents(read_from_disk(BUILTIN), [], Settings())
    return agents


def _merge_with_trust(trusted: list[Layer], untrusted: list[Layer]) -> tuple[Settings, list[Problem]]:
    """Merges the layers, with only what a repository may set from the untrusted ones, and warns of the rest."""
    values = [layer.values for layer in trusted]
    user = _merge(values)
    problems = []
    for layer in untrusted:
        if layer.values:
            allowed, refusals = permitted(layer, user)
            values.append(allowed)
            problems += refusals
    for layer in (*trusted, *untrusted):
        if warning := model_warning(layer.values.get("model", ""), user.providers):
            problems.append(layer.origin.problem(("model",), warning, "warning"))
    return _merge(values), problems


def _merge(layers: Iterable[Mapping[str, Any]]) -> Settings:
    """A later layer's value wins. Objects, such as `limits`, are merged key by key, one level deep."""
    merged: dict[str, Any] = {}
    for values in layers:
        for key, value in values.items():
            merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
    return Settings.model_validate(merged)


def _policy_of(settings: Settings) -> Policy:
    # A relative folder is not taken from the root, where a repository could put a link to anywhere in its place.
    folders = (os.path.realpath(Path.home() / os.path.expanduser(folder)) for folder in settings.library_folders)  # noqa: PTH111
    limits = settings.limits
    return Policy(limits.max_file_bytes, limits.max_files, settings.expose_secrets, tuple(map(Path, folders)))
