"""The servers that run for one workspace. Each starts when it is first needed, and again after it has ended."""

import asyncio
import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sidecar.errors import ServerError, needs_extra
from sidecar.threads import in_thread
from sidecar.tools.servers.server import RemoteTool, Server

if TYPE_CHECKING:
    from sidecar.tools.servers.client import ServerConnection


class ServerPool:
    """Keeps one connection to each server. Its methods raise `ServerError`."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._running: dict[str, tuple[Server, ServerConnection]] = {}
        self._changing = asyncio.Lock()

    async def tools(self, server: Server) -> list[RemoteTool]:
        """Lists a server's tools. One that was running may have died or hung since, so it gets a second start."""
        was_running = self._live(server)
        try:
            return await (await self._connection(server)).tools()
        except ServerError:
            if not (was_running and was_running.has_answered):
                raise
        return await (await self._connection(server)).tools()

    async def call(self, server: Server, tool: str, arguments: Mapping[str, Any]) -> tuple[str, bool]:
        """Calls a tool, as `ServerConnection.call` does. A call is never repeated, since it may have had its effect."""
        return await (await self._connection(server)).call(tool, arguments)

    async def close(self) -> None:
        await asyncio.gather(*(connection.close() for _, connection in self._running.values()))

    def _live(self, server: Server) -> "ServerConnection | None":
        started_as, connection = self._running.get(server.name, (None, None))
        return connection if connection and started_as == server and not connection.ended else None

    async def _connection(self, server: Server) -> "ServerConnection":
        """The server's connection, which is made anew if the server has ended or its settings have changed."""
        if connection := self._live(server):
            return connection
        try:
            client = await in_thread(importlib.import_module, "sidecar.tools.servers.client")
        except ModuleNotFoundError as error:
            raise ServerError(server.name, needs_extra("mcp")) from error
        async with self._changing:
            if connection := self._live(server):
                return connection
            if server.name in self._running:
                _, outdated = self._running[server.name]
                await outdated.close()
            started: ServerConnection = client.ServerConnection(server.expanded(self._root))
            self._running[server.name] = (server, started)
            return started
