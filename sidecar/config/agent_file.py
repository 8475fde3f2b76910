"""Reads an agent file: a built-in one, a user's, or one written for Claude Code."""

import re
import textwrap
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import ValidationError

from sidecar.agents.spec import Output
from sidecar.config.fields import CHOICE, AgentName
from sidecar.config.frontmatter import MAX_CHARS, MAX_LINES, HeaderField, parse_front_matter
from sidecar.config.layer import AgentChange, Layer
from sidecar.config.places import BUILTIN
from sidecar.config.problems import MAX_PROBLEMS, Key, LayerOrigin, Malformed, Problem
from sidecar.config.settings import AgentSettings
from sidecar.config.spelling import agent_name, did_you_mean, fold, nearest, printable
from sidecar.tools import names


class FrontMatter(AgentSettings):
    """The keys that an agent file may have."""

    name: AgentName
    output: Annotated[Output, CHOICE] | None = None


_SYNONYMS = {"tools": "allowedTools", "disallowedTools": "deniedTools", "maxTurns": "maxIterations"}
_SPELLINGS = {key: key for key in FrontMatter.spellings() if key != "systemPrompt"} | _SYNONYMS
_KEYS = {fold(spelling): key for spelling, key in _SPELLINGS.items()}
# A typo in one of these would leave an agent with more tools than its file meant it to have.
_GUARDED_KEYS = ("name", "tools", "allowedTools", "deniedTools", "disallowedTools")
_NEVER_RUN = ("hooks", "mcpservers")
_CLAUDE_ONLY = (*_NEVER_RUN, "permissionmode", "color", "skills", "background", "isolation", "initialprompt")
# Claude Code's `memory` names where the notes are kept. Here any of these only turns them on.
_CLAUDE_MEMORY_SCOPES = ("user", "project", "local")

_STARTS_WITH_KEY = re.compile(r"[\s—–-]*+\w++:")
_ROUGH_FIELD = re.compile(r"""^["']?(\w++)["']? *+:[^\w\n]*+([\w .-]*)""", re.MULTILINE)


def read_agent(file: Path, text: str, *, ours: bool) -> Layer:
    """Reads one file into a layer, which is empty if the file is no agent.

    In a folder that is `ours`, the name defaults to the file's, and an unknown key gets a warning.
    """
    try:
        parsed = parse_front_matter(text, _is_key)
    except Malformed as error:
        if not (ours or _rough_fields(text)):  # Documentation may start with a horizontal rule.
            return Layer(LayerOrigin(file))
        return broken_agent(file, [Problem(file, error.line, str(error))], text)
    if parsed is None:
        return _without_front_matter(file, text, ours)
    fields, body = parsed
    role = None
    if BUILTIN.holds(file):
        role = next((field.value for field in fields if field.key == "role"), None)
        fields = [field for field in fields if field.key != "role"]
    known, problems = _known_fields(file, fields, ours)
    if not (ours or "name" in known or problems):
        return Layer(LayerOrigin(file))

    origin = LayerOrigin(file, partial(_locate, known))
    try:
        matter = FrontMatter.model_validate({"name": file.stem, "systemPrompt": body or None} | _values(known, ours))
    except ValidationError as error:
        return broken_agent(file, [*problems, *dict.fromkeys(origin.explain(error))], text)
    if any(problem.severity == "error" for problem in problems):
        return broken_agent(file, problems, text)
    if any(map(_is_plan_mode, fields)):
        matter = matter.but(denied_tools=(*matter.denied_tools, *names.EDITING, *names.EXECUTING))
    notes = tuple(f"Its {printable(field.key)} are never run." for field in fields if fold(field.key) in _NEVER_RUN)
    change = AgentChange(matter.name, matter, defines=True, output=matter.output, role=role, notes=notes)
    return Layer(origin, changes=(change,), problems=tuple(problems))


def broken_agent(file: Path, problems: list[Problem], text: str = "") -> Layer:
    """The layer of a bad file. It turns its agent off, since the file may have been there to take tools from it."""
    named = [agent_name(value) for key, value in _rough_fields(text) if _guarded_key_like(key) == "name" and value]
    disables = tuple(named) or (agent_name(file.stem),)
    return Layer(LayerOrigin(file), problems=tuple(problems[:MAX_PROBLEMS]), disables=disables)


def _without_front_matter(file: Path, text: str, ours: bool) -> Layer:
    message = "Not read as an agent: it does not start with front matter, between two lines of `---`."
    keys = {fold(key) for key, _ in _rough_fields(text)}
    if _STARTS_WITH_KEY.match(text) and keys & {"name", "tools"}:
        return broken_agent(file, [Problem(file, 1, message)], text)
    if ours and file.stem.lower() != "readme":
        return Layer(LayerOrigin(file), problems=(Problem(file, 1, message, "warning"),))
    return Layer(LayerOrigin(file))


def _rough_fields(text: str) -> list[tuple[str, str]]:
    """Reads a header that cannot be parsed, as each key with the first words of its value."""
    header = text[:MAX_CHARS].lstrip().partition("\n---")[0]
    return _ROUGH_FIELD.findall(textwrap.dedent(header.lstrip("-")))[:MAX_LINES]


def _known_fields(file: Path, fields: list[HeaderField], ours: bool) -> tuple[dict[str, HeaderField], list[Problem]]:
    """Returns the fields that we know, by our own keys, and the problems with the others."""
    known: dict[str, HeaderField] = {}
    problems = []
    for field in fields:
        key, label = _KEYS.get(fold(field.key)), printable(field.key)
        if key:
            first = known.setdefault(key, field)
            if field.value != first.value:
                problems.append(Problem(file, field.line, f"{label}: is also given on line {first.line}."))
        elif guess := _guarded_key_like(field.key):
            problems.append(Problem(file, field.line, f"{label}: no such key. Did you mean {guess}?"))
        elif ours and fold(field.key) not in _CLAUDE_ONLY:
            message = f"{label}: no such key, so it is ignored.{did_you_mean(field.key, _SPELLINGS)}"
            problems.append(Problem(file, field.line, message, "warning"))
    return known, problems


def _locate(known: dict[str, HeaderField], key: Key) -> tuple[int, Key]:
    """The line of a key and its spelling in the file. The key may come as settings have it, under subagents.NAME."""
    if key[:1] == ("subagents",):
        key = key[2:]
    field = known.get(key[0] if key else "name")
    if not field:
        return 1, key
    inner_keys = key[1:] if isinstance(field.value, dict) else ()
    return field.line, (field.key, *inner_keys)


def _is_key(key: str) -> bool:
    return fold(key) in (*_KEYS, *_CLAUDE_ONLY) or bool(_guarded_key_like(key))


def _is_plan_mode(field: HeaderField) -> bool:
    """In Claude Code, `permissionMode: plan` keeps an agent from changing or running anything."""
    return fold(field.key) == "permissionmode" and str(field.value).lower() == "plan"


def _guarded_key_like(key: str) -> str | None:
    """The guarded key that this one is, or is a typo of. In a short key, swapped letters need a test of their own."""
    letters = sorted(fold(key))
    swapped = (name for name in _GUARDED_KEYS if sorted(fold(name)) == letters and name[0] == key[0].lower())
    return nearest(key, _GUARDED_KEYS, cutoff=0.8) or next(swapped, None)


def _values(known: dict[str, HeaderField], ours: bool) -> dict[str, Any]:
    values = {key: field.value for key, field in known.items() if field.value not in ("", "null", "~")}
    if "allowedTools" in known:
        values.setdefault("allowedTools", [])  # An empty list of tools gives none, and not the default ones.
    if str(values.get("memory")).lower() in _CLAUDE_MEMORY_SCOPES:
        values["memory"] = True
    if not ours:
        values.pop("output", None)
    return values
