"""Patterns for the tools of servers, which are granted before any server has said what tools it has."""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

PREFIX = "mcp__"
# These come with a grant of many tools. To list them is no mistake, and grants nothing.
SEARCH, CALL = "tool_search", "tool_call"


def is_remote(name: str) -> bool:
    return name.lower().startswith(PREFIX)


def server_name(given: str) -> str:
    """The name as it stands in its tools' names, where two underscores end it."""
    return "_".join(re.findall(r"[a-z0-9-]+", given.lower()))


def server_of(tool: str) -> str:
    _, server, *_ = tool.split("__")
    return server.lower()


def covers(pattern: str, tool: str) -> bool:
    """Whether a pattern names a tool or its server. `tool` may be a pattern too, as `*` is the only wildcard."""
    pattern = re.sub(r"[?[]", r"[\g<0>]", pattern.lower())
    return any(fnmatchcase(tool.lower(), variant) for variant in (pattern, f"{pattern}__*"))


def granted_by(patterns: Iterable[str], servers: Collection[str]) -> tuple[str, ...]:
    """Spells the patterns out as one for each of the `servers` that they name. A bare `*` names none."""
    parts = [pattern[len(PREFIX) :].partition("__") for pattern in patterns if is_remote(pattern)]
    found = (f"{PREFIX}{name}__{tool or '*'}" for server, _, tool in parts for name in servers if covers(server, name))
    return tuple(dict.fromkeys(found))


def common(granted: Iterable[str], asked: Collection[str]) -> tuple[str, ...]:
    """The patterns for the servers' tools that both lists name. Two patterns that only overlap give nothing."""
    found: list[str] = []
    for own in filter(is_remote, granted):
        if any(covers(pattern, own) for pattern in asked):
            found.append(own)
        found += [part for part in granted_by(asked, [server_of(own)]) if covers(own, part)]
    return tuple(dict.fromkeys(found))
