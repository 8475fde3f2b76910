"""Opens the user's MCP servers for one task, and describes them for a listing."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Any

from sidecar.agents.spec import AgentSpec
from sidecar.config.settings import Settings
from sidecar.errors import ServerError
from sidecar.grounding.citations import check_summary
from sidecar.report import Report
from sidecar.tools.servers.grants import covers, is_remote, server_of
from sidecar.tools.servers.pool import ServerPool
from sidecar.tools.servers.toolbox import Toolbox


class Toolboxes:
    """The toolboxes of one task, one for each agent. All the runs of a review's agent share one."""

    def __init__(self, pool: ServerPool, settings: Settings) -> None:
        self._pool = pool
        self._servers = settings.servers
        self._opened: dict[str, Toolbox] = {}
        self._opening = asyncio.Lock()

    async def open(self, spec: AgentSpec) -> Toolbox:
        async with self._opening:
            if spec.name not in self._opened:
                servers = [self._servers[name] for name in dict.fromkeys(map(server_of, spec.remote_tools))]
                self._opened[spec.name] = await Toolbox(self._pool, servers, spec.tools, spec.denied_tools).open()
            return self._opened[spec.name]

    def with_problems(self, report: Report) -> Report:
        """Adds the servers' failures to the summary. A place in a server's traceback must not pass for a citation."""
        problems = dict.fromkeys(
            check_summary(problem, None) for toolbox in self._opened.values() for problem in toolbox.problems
        )
        return report.but(summary="\n\n".join(filter(None, [report.summary, *problems])))


async def describe_servers(pool: ServerPool, settings: Settings, agents: Sequence[AgentSpec]) -> list[dict[str, Any]]:
    """Describes each server as JSON. It starts those that are not disabled, to ask for their tools."""
    return list(await asyncio.gather(*(_describe(name, pool, settings, agents) for name in settings.mcp_servers)))


async def _describe(name: str, pool: ServerPool, settings: Settings, agents: Sequence[AgentSpec]) -> dict[str, Any]:
    given = settings.mcp_servers[name]
    users = [spec for spec in agents if name in map(server_of, spec.remote_tools)]
    tools, error, notes = list[str](), None, list[str]()
    try:
        if not given.disabled:
            tools = [tool.name for tool in await pool.tools(settings.servers[name])]
    except ServerError as failure:
        error = str(failure)
    else:
        notes = [note for spec in users for note in _unmatched_patterns(spec, name, tools)]
    return {
        "name": name,
        "disabled": given.disabled,
        "trustedWithCode": given.trusted_with_code,
        "agents": [spec.name for spec in users],
        "tools": tools,
        "error": error,
        "notes": notes,
    }


def _unmatched_patterns(spec: AgentSpec, server: str, tools: Sequence[str]) -> Iterable[str]:
    """A note for each pattern that fits none of the server's tools. A typo in a denied name leaves it allowed."""
    for pattern in (*spec.tools, *spec.denied_tools):
        is_for_this_server = is_remote(pattern) and server_of(pattern) == server
        if is_for_this_server and not any(covers(pattern, tool) for tool in tools):
            yield f"{spec.name} names {pattern}, but the server has no such tool."
