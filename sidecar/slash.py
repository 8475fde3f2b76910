"""Reads a message that was typed in a chat: a question, or a slash command that names an agent."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from sidecar.errors import UsageError
from sidecar.request import MAX_TASK_CHARS, Request

_COMMAND = re.compile(r"/(?P<name>[\w-]+)(?:\s+(?P<rest>.*))?", re.DOTALL)
_SCOPES = ("changes", "staged", "branch")


class SlashCommand(NamedTuple):
    """A command as a chat offers it. `hint` says what follows the name."""

    name: str
    description: str
    hint: str = ""


class SplitMessage(NamedTuple):
    """The name of a message's command, which is empty for a plain question, and the rest of it."""

    name: str
    rest: str


APPLY = SlashCommand("apply", "Apply the edits or the fixes of the latest answer that has any.")
_EXPLAIN = SlashCommand("explain", "Discuss a finding.", "the finding's id, and perhaps a question")
_REVIEW_HINT = "staged or branch; run, to run the project's tools and tests; then a focus"


def commands(agents: Mapping[str, str]) -> list[SlashCommand]:
    """The commands that a chat offers. `agents` maps each agent's name to its description."""
    askable = [name for name in agents if name not in ("verify", APPLY.name, _EXPLAIN.name)]
    hints = {"review": _REVIEW_HINT}
    return [*(SlashCommand(name, agents[name], hints.get(name, "a task")) for name in askable), _EXPLAIN, APPLY]


def split_command(message: str) -> SplitMessage:
    if found := _COMMAND.fullmatch(message.strip()):
        return SplitMessage(found["name"], (found["rest"] or "").strip())
    return SplitMessage("", message.strip())


def request_for(message: str, agents: Mapping[str, str]) -> Request:
    """The request that a message makes. A plain question goes to explore. Raises `UsageError`."""
    if len(message) > MAX_TASK_CHARS:
        raise UsageError(f"The message is longer than {MAX_TASK_CHARS:,} characters. Name files instead.", "task")
    name, rest = split_command(message)
    if name == "review":
        return _review(rest)
    if name == _EXPLAIN.name:
        finding_id, _, question = rest.partition(" ")
        if not finding_id:
            raise UsageError("Give the id of the finding, as the review shows it: /explain ID", "findingId")
        return Request(agent="explore", task=question.strip(), finding_id=finding_id)
    if name and name not in agents:
        known = ", ".join(f"/{command.name}" for command in commands(agents))
        raise UsageError(f"There is no command /{name}. There are {known}. To ask about a path, put a word first.")
    return Request(agent=name or "explore", task=rest)


def _review(arguments: str) -> Request:
    request, words = Request(agent="review"), arguments.split()
    while words and (option := words[0].removeprefix("--")) in (*_SCOPES, "run"):
        request = request.but(run=True) if option == "run" else request.but(scope=option)
        words.pop(0)
    return request.but(task=" ".join(words))
