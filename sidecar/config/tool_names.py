"""Translates the names of tools, as users and other products write them, into the names of ours."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from sidecar.config.spelling import fold, nearest, printable
from sidecar.tools import names
from sidecar.tools.servers import grants

_SPELLINGS = {fold(name): name for name in names.ALL} | {
    "read": "file_read",
    "grep": "grep_search",
    "glob": "glob_files",
    "ls": "glob_files",
    "bash": "bash_execute",
    "write": "create_file",
    "edit": "edit_file",
    "delete": "delete_file",
    "task": "subagent_delegate",
    "agent": "subagent_delegate",
}
# Other products have one tool where we have several. To deny their name is to deny all of ours.
_TOOL_GROUPS = {"bash": names.EXECUTING, "task": names.DELEGATING, "agent": names.DELEGATING}

_NAME = re.compile(r"[^\s,;(]+(?: ?\([^)]*\)?)?")


def narrow(tools: Sequence[str], patterns: Sequence[str]) -> tuple[str, ...]:
    """Keeps those of `tools` that one of the patterns names, in their order."""
    named = {tool for pattern in patterns for tool in allowed_by(pattern)}
    return (*(tool for tool in tools if tool in named), *grants.common(tools, patterns))


def allowed_by(pattern: str) -> tuple[str, ...]:
    """The tools that a name or a wildcard allows.

    A name with a scope, such as `Bash(git diff:*)`, allows nothing: the whole tool would be more than it asks.
    """
    pattern = pattern.strip().removesuffix("(*)")
    if "*" in pattern or "?" in pattern:
        return tuple(tool for tool in names.ALL if fnmatchcase(tool, pattern.lower()))
    return (_SPELLINGS[fold(pattern)],) if fold(pattern) in _SPELLINGS else ()


def denied_by(pattern: str) -> tuple[str, ...]:
    """The tools that a name or a wildcard denies. A name with a scope denies the whole tool."""
    name = pattern.partition("(")[0]
    return _TOOL_GROUPS.get(fold(name)) or allowed_by(name)


def split_names(value: object) -> object:
    """Makes a list of names, which may come as a list or in one string with commas or spaces between them."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        return value
    return [name for item in items for found in _NAME.findall(item) if (name := found.strip("'\"`-“”‘’"))]


def check_denied(patterns: tuple[str, ...]) -> tuple[str, ...]:
    """Raises `ValueError` for a denied name that looks like a typo, since that would leave the tool allowed."""
    for pattern in patterns:
        if grants.is_remote(pattern) or denied_by(pattern):
            continue
        if guess := nearest(pattern, [*_SPELLINGS, *names.ALL], cutoff=0.75):
            raise ValueError(f"no tool is named {printable(pattern)}. Did you mean {guess}?")
    return patterns
