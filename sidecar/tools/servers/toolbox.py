"""The servers' tools that one agent was granted: which are offered, how the others are found, and the calls."""

import asyncio
import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sidecar.errors import ServerError, ToolError
from sidecar.index import count_terms
from sidecar.threads import in_thread
from sidecar.tools.servers.grants import CALL, SEARCH, covers, is_remote, server_of
from sidecar.tools.servers.pool import ServerPool
from sidecar.tools.servers.portability import is_portable
from sidecar.tools.servers.server import RemoteTool, Server
from sidecar.workspace.secrets import mask
from sidecar.workspace.text import clip, counted, whole_characters

MAX_OFFERED = 8
MAX_OFFERED_CHARS = 6_000
MAX_FOUND = 5
MAX_NAMED = 40
MAX_DESCRIPTION_CHARS = 2_000
# More than any result keeps, so that no secret is cut in two before it is masked.
_MASKED_CHARS = 100_000

_SEARCH_SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
_CALL_SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}, "arguments": {"type": "object"}}}


class ToolDescription(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]


class Toolbox:
    """One agent's access to its servers. The offer never changes in a run, so a found tool is called by `tool_call`.

    `problems` holds each failure of a server, in words for the user. `tools` holds nothing that was not granted.
    """

    def __init__(self, pool: ServerPool, servers: Sequence[Server], granted: Sequence[str], denied: Sequence[str]):
        self.tools: dict[str, RemoteTool] = {}
        self.problems: list[str] = []
        self._pool = pool
        self._servers = {server.name: server for server in servers}
        self._granted, self._denied = granted, denied
        self._down: dict[str, str] = {}

    async def open(self) -> "Toolbox":
        """Lists the tools. A server that fails stays out for the whole task, so its time-out is waited for once."""
        for tools in await asyncio.gather(*map(self._tools_of, self._servers.values())):
            self.tools |= {tool.name: tool for tool in tools if self._allows(tool.name)}
        return self

    @property
    def is_whole(self) -> bool:
        """Whether every server listed its tools."""
        return not self._down

    def offer(self) -> list[ToolDescription]:
        """The tools themselves if they are few and any provider would take them, and otherwise a way to find them."""
        tools = self.tools.values()
        few = len(tools) <= MAX_OFFERED and sum(len(_with_schema(tool)) for tool in tools) <= MAX_OFFERED_CHARS
        if few and self.is_whole and all(is_portable(tool.name, tool.schema) for tool in tools):
            return [ToolDescription(tool.name, _description(tool), tool.schema) for tool in tools]
        return [
            ToolDescription(SEARCH, f"Find tools of {clip(', '.join(self._servers), 200)}.", _SEARCH_SCHEMA),
            ToolDescription(CALL, "Call a found tool.", _CALL_SCHEMA),
        ]

    def takes(self, name: str) -> bool:
        return name in (SEARCH, CALL) or is_remote(name)

    async def run(self, name: str, arguments: Mapping[str, Any]) -> str:
        """Runs a search or a server's tool, and returns the result with its secrets masked. Raises `ToolError`."""
        if name == SEARCH:
            return await in_thread(self._search, arguments.get("query"))
        if name == CALL:
            name, arguments = _unwrapped(arguments)
        if not (tool := self.tools.get(name)):
            down = is_remote(name) and self._down.get(server_of(name))
            raise ToolError(down or f"You have no tool {clip(name, 200)}. {SEARCH} finds those that you have.")
        try:
            text, failed = await self._pool.call(self._servers[server_of(name)], tool.own_name, arguments)
        except ServerError as error:
            self.problems.append(str(error))
            raise
        text = await in_thread(mask, whole_characters(text[:_MASKED_CHARS])) + text[_MASKED_CHARS:]
        if failed:
            raise ToolError(text or "The tool failed, and gave no reason.")
        return text

    async def _tools_of(self, server: Server) -> list[RemoteTool]:
        try:
            return await self._pool.tools(server)
        except ServerError as error:
            self._down[server.name] = str(error)
            self.problems.append(str(error))
            return []

    def _allows(self, name: str) -> bool:
        is_granted = any(covers(pattern, name) for pattern in self._granted)
        return is_granted and not any(covers(pattern, name) for pattern in self._denied)

    def _search(self, query: object) -> str:
        """Shows the best few tools with their schemas, and the others by name."""
        if not isinstance(query, str):
            raise ToolError("Bad arguments. query: give words for what the tool should do, or its name.")
        if self._down and not self.tools:
            raise ToolError(" ".join(self._down.values()))
        ranked = _ranked(query[:2_000], list(self.tools.values()))
        found = ranked[:MAX_FOUND]
        others = ranked[MAX_FOUND:] if ranked else list(self.tools.values())
        heading = f"Call these with {CALL}(name, arguments)." if found else "No tool fits those words."
        names = ", ".join(tool.name for tool in others[:MAX_NAMED]) + (", …" if len(others) > MAX_NAMED else "")
        rest = f"{counted(len(others), 'other')}, each shown by a search for its name: {names}" if others else ""
        return "\n\n".join(filter(None, [heading, *self._down.values(), *map(_with_schema, found), rest]))


def _ranked(query: str, tools: Sequence[RemoteTool]) -> list[RemoteTool]:
    """Tools that the query names come first. Then rare words count most, and three times as much in a name."""
    identifiers = set(re.findall(r"[\w.-]*[_.-][\w.-]*|^\w+$", query.strip().lower()))
    in_name = {tool.name: count_terms(tool.name) for tool in tools}
    in_text = {tool.name: count_terms(_description(tool)) for tool in tools}
    weights = {}
    for term in count_terms(query):
        if holders := sum(term in in_name[tool.name] or term in in_text[tool.name] for tool in tools):
            weights[term] = math.log(1 + len(tools) / holders)

    def is_named(tool: RemoteTool) -> bool:
        return tool.name.lower() in identifiers or tool.own_name.lower() in identifiers

    def score(tool: RemoteTool) -> float:
        name, text = in_name[tool.name], in_text[tool.name]
        return sum(weight * (3 * (term in name) + (term in text)) for term, weight in weights.items())

    matching = (tool for tool in tools if is_named(tool) or score(tool))
    return sorted(matching, key=lambda tool: (is_named(tool), score(tool), -len(tool.name)), reverse=True)


def _unwrapped(call: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """The name and arguments in a `tool_call`. Some models write those as a string, or put them beside the name."""
    name = call.get("name")
    arguments = call.get("arguments") or {key: call[key] for key in call if key not in ("name", "arguments")}
    try:
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        arguments = None
    if not isinstance(name, str) or not isinstance(arguments, dict):
        raise ToolError("Bad arguments. Give the tool's `name`, and its `arguments` as an object.")
    return name, arguments


def _description(tool: RemoteTool) -> str:
    return clip(tool.description.strip(), MAX_DESCRIPTION_CHARS)


def _with_schema(tool: RemoteTool) -> str:
    schema = {key: value for key, value in tool.schema.items() if key != "$schema"}
    return f"{tool.name}: {_description(tool)}\n{json.dumps(schema, ensure_ascii=False, separators=(',', ':'))}"
