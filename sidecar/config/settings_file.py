"""Reads settings: our own file, the editor's section, and other products' files."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from json import JSONDecodeError
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sidecar.config.key_lines import find_key_lines
from sidecar.config.layer import AgentChange, Layer
from sidecar.config.problems import MAX_PROBLEMS, Key, LayerOrigin, Problem
from sidecar.config.settings import AgentSettings, Settings
from sidecar.config.spelling import fold, nearest, printable
from sidecar.workspace.jsonc import parse_jsonc

VARIABLE = "SIDECAR_SETTINGS"


@dataclass(frozen=True)
class SettingsFormat:
    """How one product writes its settings.

    `translate` gives a file's object in our shape, and `spelling` the file's name for a key of ours. If there is a
    `section`, nothing outside it is read.
    """

    translate: Callable[[dict[str, Any]], dict[str, Any]]
    spelling: Callable[[Key], Key] = lambda key: key
    section: str | None = None


def read_settings(file: Path, text: str, shape: SettingsFormat) -> Layer:
    """Reads one file into a layer. If anything in it is wrong, the layer holds only the problems."""
    try:
        value = parse_jsonc(text)
    except JSONDecodeError as error:
        if error.msg == "The document is empty":  # A file of nothing but comments sets nothing.
            return Layer(LayerOrigin(file))
        problem = Problem(file, error.lineno, f"Not valid JSON: {error.msg} (column {error.colno}).")
        return Layer(LayerOrigin(file), problems=(problem,))
    lines = find_key_lines(text)

    def locate(key: Key) -> tuple[int, Key]:
        spelled = shape.spelling(key)
        return lines.line_of(spelled), spelled

    origin = LayerOrigin(file, locate)
    if not isinstance(value, dict):
        return Layer(origin, problems=(origin.problem((), "The settings should be an object, in braces."),))
    # The second of two keys would silently undo the first, which may be a list of denied tools.
    if repeated := [key for key in lines.repeated if shape.section in (None, key.path[0])]:
        problems = (
            Problem(file, key.line, f"{printable(key.name)}: is given twice.") for key in repeated[:MAX_PROBLEMS]
        )
        return Layer(origin, problems=tuple(problems))
    return _validated(origin, shape.translate(value))


def read_editor(section: Mapping[str, Any]) -> Layer:
    """Reads the editor's section. Plugins keep options there too, so an unknown key counts only if it is a typo."""
    origin = LayerOrigin(None)
    if not isinstance(section, Mapping):
        return Layer(origin, problems=(origin.problem((), "The section `sidecar` should be an object."),))
    ours = {key: value for key, value in section.items() if _meant_for_us(key)}
    return _validated(origin, _without_blanks(ours))


def read_variable() -> Layer:
    """Reads the settings that a program gives the Sidecar that it starts. They count as the user's own."""
    layer = read_settings(Path(VARIABLE), os.environ.get(VARIABLE, "").strip() or "{}", SIDECAR)
    return replace(layer, origin=LayerOrigin(None))


def _validated(origin: LayerOrigin, given: dict[str, Any]) -> Layer:
    try:
        settings = Settings.model_validate(given)
    except ValidationError as error:
        return Layer(origin, problems=tuple(origin.explain(error)))
    values = settings.model_dump(mode="json", exclude_unset=True, exclude={"subagents"})
    return Layer(origin, values, tuple(AgentChange(name, agent) for name, agent in settings.subagents.items()))


def _meant_for_us(key: str) -> bool:
    return bool(nearest(key.partition(".")[0], Settings.spellings(), cutoff=0.8) or Settings.section_of(key))


def _without_blanks(section: Mapping[str, Any], depth: int = 4) -> dict[str, Any]:
    """Drops what is not set. Editors send "" for that, and Lua cannot tell an empty object from an empty list."""
    kept = {}
    for key, value in section.items():
        means_nothing = value == [] and fold(key) not in ("allowedtools", "exclude")
        if value in ("", None) or means_nothing:
            continue
        kept[key] = _without_blanks(value, depth - 1) if depth and isinstance(value, Mapping) else value
    return kept


def _value_by_folded_key(given: Mapping[str, Any], key: str) -> Any:
    return next((value for name, value in given.items() if fold(name) == key), None)


def _as_subagents(given: Any, translate: Callable[[dict[str, Any]], dict[str, Any]]) -> dict[str, Any]:
    if isinstance(given, dict):
        given = {name: translate(agent) if isinstance(agent, dict) else agent for name, agent in given.items()}
    return {"subagents": given}


def _our_keys(agent: dict[str, Any]) -> dict[str, Any]:
    """Drops the keys that only another product has. One that looks like a typo of ours stays, to be reported."""
    return {key: value for key, value in agent.items() if nearest(key, AgentSettings.spellings(), cutoff=0.85)}


def _claude_agent(agent: dict[str, Any]) -> dict[str, Any]:
    """Turns `tools: {allowed, denied}`, or a plain list of tools, into `allowedTools` and `deniedTools`."""
    tools = next((value for key, value in agent.items() if nearest(key, ["tools"], cutoff=0.8)), None)
    if tools is None:
        return _our_keys(agent)
    lists = tools if isinstance(tools, dict) else {"allowed": tools}
    return _our_keys(agent) | {f"{key}Tools": value for key, value in lists.items()}


def _claude_spelling(key: Key) -> Key:
    match key:
        case (_, agent, setting, *_) if setting.endswith("Tools"):
            return ("agents", agent, "tools", setting.removesuffix("Tools"))
        case (_, *inner):
            return ("agents", *inner)
    return key


SIDECAR = SettingsFormat(lambda given: {key: value for key, value in given.items() if key != "$schema"})
BIKE4MIND = SettingsFormat(
    lambda given: _as_subagents(_value_by_folded_key(given, "subagents"), _our_keys), section="subagents"
)
CLAUDE = SettingsFormat(
    lambda given: _as_subagents(_value_by_folded_key(given, "agents"), _claude_agent),
    _claude_spelling,
    section="agents",
)
FORMATS = {"sidecar": SIDECAR, "bike4mind": BIKE4MIND, "claude": CLAUDE}
