"""Reads an agent file: a built-in one, a user's, or one written for Claude Code."""

import re
import textwrap
from pathlib import Path
from typing import Annotated, Any

from pydantic import ValidationError

from sidecar.agents.spec import Output
from sidecar.config.fields import CHOICE, AgentName
from sidecar.config.frontmatter import MAX_CHARS, MAX_LINES, Field, parse_front_matter
from sidecar.config.layer import Change, Layer
from sidecar.config.problems import Key, Malformed, Origin, Problem
from sidecar.config.settings import AgentSettings
from sidecar.config.spelling import agent_name, did_you_mean, fold, nearest, shown
from sidecar.tools import names


class FrontMatter(AgentSettings):
    name: AgentName
    output: Annotated[Output, CHOICE] | None = None


_SYNONYMS = {"tools": "allowedTools", "disallowedTools": "deniedTools", "maxTurns": "maxIterations"}
_SPELLINGS = {key: key for key in FrontMatter.spellings() if key != "systemPrompt"} | _SYNONYMS
_KEYS = {fold(spelling): key for spelling, key in _SPELLINGS.items()}
# A slip in one of these would leave an agent with more tools than its file meant it to have.
_GUARDED = ("name", "tools", "allowedTools", "deniedTools", "disallowedTools")
_NEVER_RUN = ("hooks", "mcpservers")
_CLAUDE_ONLY = (*_NEVER_RUN, "permissionmode", "color", "skills", "background", "isolation", "initialprompt")

_UNFENCED = re.compile(r"[\s—–-]*+\w++:")
_ROUGH_FIELD = re.compile(r"""^["']?(\w++)["']? *+:[^\w\n]*+([\w .-]*)""", re.MULTILINE)


def read_agent(file: Path, text: str, *, ours: bool) -> Layer:
    """In a folder of `ours` the name defaults to the file's, and an unknown key gets a warning."""
    try:
        parsed = parse_front_matter(text, lambda key: fold(key) in (*_KEYS, *_CLAUDE_ONLY) or bool(_slip(key)))
    except Malformed as error:
        if not (ours or _header_lines(text)):  # Documentation may start with a rule.
            return Layer(Origin(file))
        return broken_agent(file, [Problem(file, error.line, str(error))], text)
    if parsed is None:
        return _without_front_matter(file, text, ours)
    fields, body = parsed
    known, problems = _sort_out(file, fields, ours)
    if not (ours or "name" in known or problems):
        return Layer(Origin(file))

    def locate(key: Key) -> tuple[int, Key]:
        key = key[2:] if key[:1] == ("subagents",) else key
        field = known.get(key[0] if key else "name")
        if not field:
            return 1, key
        return field.line, (field.key, *key[1:]) if isinstance(field.value, dict) else (field.key,)

    origin = Origin(file, locate)
    try:
        matter = FrontMatter.model_validate({"name": file.stem, "systemPrompt": body or None} | _values(known, ours))
    except ValidationError as error:
        return broken_agent(file, [*problems, *dict.fromkeys(origin.explain(error))], text)
    if any(problem.severity == "error" for problem in problems):
        return broken_agent(file, problems, text)
    if any(fold(field.key) == "permissionmode" and str(field.value).lower() == "plan" for field in fields):
        matter = matter.but(denied_tools=(*matter.denied_tools, *names.EDITING, *names.EXECUTING))
    notes = tuple(f"Its {shown(field.key)} are never run." for field in fields if fold(field.key) in _NEVER_RUN)
    return Layer(origin, changes=(Change(matter.name, matter, True, matter.output, notes),), problems=tuple(problems))


def broken_agent(file: Path, problems: list[Problem], text: str = "") -> Layer:
    """The agent that a bad file was meant for is turned off, as the file may have been there to take tools from it."""
    named = [agent_name(name) for key, name in _header_lines(text) if _slip(key) == "name" and name]
    return Layer(Origin(file), problems=tuple(problems[:20]), disables=tuple(named) or (agent_name(file.stem),))


def _without_front_matter(file: Path, text: str, ours: bool) -> Layer:
    message = "Not read as an agent: it does not start with front matter, between two lines of `---`."
    if _UNFENCED.match(text) and {"name", "tools"} & {fold(key) for key, _ in _header_lines(text)}:
        return broken_agent(file, [Problem(file, 1, message)], text)
    if ours and file.stem.lower() != "readme":
        return Layer(Origin(file), problems=(Problem(file, 1, message, "warning"),))
    return Layer(Origin(file))


def _header_lines(text: str) -> list[tuple[str, str]]:
    """A rough reading of what cannot be parsed: each key, with the first words of its value."""
    header = text[:MAX_CHARS].lstrip().partition("\n---")[0]
    return _ROUGH_FIELD.findall(textwrap.dedent(header.lstrip("-")))[:MAX_LINES]


def _sort_out(file: Path, fields: list[Field], ours: bool) -> tuple[dict[str, Field], list[Problem]]:
    known: dict[str, Field] = {}
    problems = []
    for field in fields:
        key, label = _KEYS.get(fold(field.key)), shown(field.key)
        if key and key not in known:
            known[key] = field
        elif key:
            if field.value != known[key].value:
                problems.append(Problem(file, field.line, f"{label}: is also given on line {known[key].line}."))
        elif guess := _slip(field.key):
            problems.append(Problem(file, field.line, f"{label}: no such key. Did you mean {guess}?"))
        elif ours and fold(field.key) not in _CLAUDE_ONLY:
            message = f"{label}: no such key, so it is ignored.{did_you_mean(field.key, _SPELLINGS)}"
            problems.append(Problem(file, field.line, message, "warning"))
    return known, problems


def _slip(key: str) -> str | None:
    transposed = (name for name in _GUARDED if sorted(fold(name)) == sorted(fold(key)) and name[0] == key[0].lower())
    return nearest(key, _GUARDED, cutoff=0.8) or next(transposed, None)


def _values(known: dict[str, Field], ours: bool) -> dict[str, Any]:
    values = {key: field.value for key, field in known.items() if field.value not in ("", "null", "~")}
    if "allowedTools" in known:
        values.setdefault("allowedTools", [])
    if str(values.get("memory")).lower() in ("user", "project", "local"):
        values["memory"] = True
    if not ours:
        values.pop("output", None)
    return values
