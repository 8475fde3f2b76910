"""One connection to a server, through the MCP SDK. Each way in which it can fail becomes a `ServerError`."""

import asyncio
import logging
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TextIO, TypeVar, cast

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from pydantic import ValidationError
from pydantic_core import from_json, to_json

from sidecar.errors import ServerError, ToolError
from sidecar.folders import cache_folder
from sidecar.network import http_client, lasting_fault, proxy_hint
from sidecar.tools.servers import supervisor
from sidecar.tools.servers.grants import PREFIX
from sidecar.tools.servers.server import RemoteTool, Server
from sidecar.version import VERSION
from sidecar.workspace.secrets import mask
from sidecar.workspace.text import clip

T = TypeVar("T")

MAX_TOOLS = 2_000
MAX_PAGES = 200
_LAST_OUTPUT_BYTES = 2_000
_NO_HANDSHAKE = (types.METHOD_NOT_FOUND, types.UNSUPPORTED_PROTOCOL_VERSION)

# The SDK would log a traceback for each stray line of a server.
for _logger in ("mcp.client", "mcp.shared.jsonrpc_dispatcher", "client"):
    logging.getLogger(_logger).setLevel(logging.CRITICAL)


class ServerConnection:
    """Connects at once. A task of its own holds the SDK's client, since only the task that entered it may leave it."""

    def __init__(self, server: Server) -> None:
        self.has_answered = False
        self._server = server
        self._client: Client | None = None
        self._started_or_failed = asyncio.Event()
        self._scope = anyio.CancelScope()
        self._fault: BaseException | None = None
        self._stderr = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._final_output = ""
        self._garbled = False
        self._status: int | None = None
        self._holding_task = asyncio.create_task(self._hold())

    @property
    def ended(self) -> bool:
        return self._scope.cancel_called or self._holding_task.done()

    async def close(self) -> None:
        self._scope.cancel()
        await asyncio.wait([self._holding_task])

    async def tools(self) -> list[RemoteTool]:
        """Lists the server's tools. A server that cannot even do that is ended."""
        try:
            listed = await self._ask(_list_all_tools)
        except ToolError as error:
            await self.close()
            if isinstance(error, ServerError):
                raise
            raise ServerError(self._server.name, f"did not list its tools: {error}") from error
        self.has_answered = True
        usable = {tool.name: tool for tool in listed if tool.name.isprintable() and len(tool.name) <= 128}
        return [
            RemoteTool(f"{PREFIX}{self._server.name}__{name}", name, tool.description or "", tool.input_schema)
            for name, tool in usable.items()
        ]

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> tuple[str, bool]:
        """Calls a tool. Returns the result as text, and whether it is the tool's own error."""
        result = await self._ask(lambda client: client.call_tool(tool, dict(arguments)))
        parts = [_text_of(part) for part in result.content]
        structured = result.structured_content
        if structured is not None and not _is_repeated(structured, parts):
            parts.append(to_json(structured).decode())
        text = "\n".join(filter(None, parts))
        return self._server.redacted(text) if result.is_error else text, result.is_error

    async def _ask(self, question: Callable[[Client], Awaitable[T]]) -> T:
        """Waits for the connection, and sends one request within the server's time-out."""
        await self._started_or_failed.wait()
        if not self._client:
            raise self._error(self._fault)
        self._status = None
        try:
            async with asyncio.timeout(self._server.timeout):
                return await question(self._client)
        except (ConnectionClosedError, SessionNotFoundError) as error:
            await self.close()
            raise self._error(self._fault or error) from error
        except ToolError:
            raise
        except Exception as error:  # Whatever a server sends, the fault is not ours.
            if isinstance(error, MCPError) and not self._status:
                raise ToolError(self._safe_line(error.message)) from error
            raise self._error(error) from error

    async def _hold(self) -> None:
        """Keeps the connection open. It tries the handshake first, as the newest protocol kills many servers."""
        try:
            with self._scope:
                self._scope.deadline = anyio.current_time() + self._server.timeout
                with suppress(_NoHandshake):
                    await self._serve("legacy")
                await self._serve("auto")
            self._fault = ConnectionError() if self._started_or_failed.is_set() else TimeoutError()
        except Exception as error:
            self._fault = _first_cause(error)
        finally:
            self._final_output, self._client = self._last_output(), None
            self._stderr.close()
            self._started_or_failed.set()

    async def _serve(self, mode: str) -> None:
        """Connects in one mode of the protocol, and stays connected until it is cancelled."""
        about = types.Implementation(name="sidecar", version=VERSION)
        try:
            async with Client(
                self._transport(), mode=mode, client_info=about, message_handler=self._note_message, cache=None
            ) as self._client:
                self._scope.deadline = float("inf")
                self._started_or_failed.set()
                await anyio.sleep_forever()
        except Exception as error:
            if mode == "legacy" and isinstance(cause := _first_cause(error), MCPError) and cause.code in _NO_HANDSHAKE:
                raise _NoHandshake from error
            raise

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        server = self._server
        async with AsyncExitStack() as stack:
            if server.command:
                transport = stdio_client(_process(server), errlog=cast(TextIO, self._stderr))
            elif server.sse:
                transport = sse_client(server.url, dict(server.headers), server.timeout, httpx_client_factory=_http)
            else:
                hooks = {"response": [self._note_status]}
                http = http_client(headers=server.headers, timeout=server.timeout + 1, event_hooks=hooks)
                transport = streamable_http_client(server.url, http_client=await stack.enter_async_context(http))
            yield await stack.enter_async_context(transport)

    async def _note_message(self, message: object) -> None:
        self._garbled |= isinstance(message, ValidationError)

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK's error leaves out the status, which is what tells a bad token from a bad address."""
        if response.request.method == "POST":
            self._status = None if response.is_success else response.status_code

    def _error(self, fault: BaseException | None) -> ServerError:
        """Words a failure for the user, with the last that the server printed."""
        server = self._server
        status = fault.response.status_code if isinstance(fault, httpx2.HTTPStatusError) else self._status
        if isinstance(fault, TimeoutError | httpx2.TimeoutException):
            words = f"gave no answer within {server.timeout:g} s (timeoutSeconds)."
        elif status:
            words = f"answered with HTTP status {status}. Check its {'headers' if status in (401, 403) else 'url'}."
        elif isinstance(fault, ConnectionError | ConnectionClosedError | SessionNotFoundError):
            words = "has stopped." if server.command else "has closed the connection."
        elif fault and (lasting := lasting_fault(fault, "its host")):
            words = f"cannot be reached. {lasting}"
        elif isinstance(fault, httpx2.ConnectError):
            words = f"cannot be reached: {self._safe_line(str(fault)).rstrip('.')}. Check its url.{proxy_hint()}"
        elif isinstance(fault, ValidationError):
            words = "sent an answer that does not fit the protocol."
        else:
            words = f"failed: {self._safe_line(str(fault) or type(fault).__name__).rstrip('.')}."
        if self._garbled:
            words += " It wrote something that is not MCP."
        if said := self._last_output():
            words += f" Its last output: {said}"
        return ServerError(server.name, words)

    def _last_output(self) -> str:
        if self._stderr.closed:
            return self._final_output
        file = self._stderr
        file.seek(max(0, file.seek(0, os.SEEK_END) - _LAST_OUTPUT_BYTES))
        return self._safe_line("\n".join(file.read().decode(errors="replace").strip().splitlines()[-3:]))

    def _safe_line(self, text: str) -> str:
        return clip(" ".join(mask(self._server.redacted(text[:20_000])).split()), 500)


class _NoHandshake(Exception):
    """The server speaks only a version of the protocol that has no handshake."""


def _http(
    headers: dict[str, str] | None = None, timeout: httpx2.Timeout | None = None, auth: httpx2.Auth | None = None
) -> httpx2.AsyncClient:
    return http_client(headers=headers, timeout=timeout, auth=auth)


def _process(server: Server) -> StdioServerParameters:
    """How to start a server: outside the workspace, where `npx` or `python -m` would run the repository's code."""
    folder = Path.home() / server.cwd if server.cwd else cache_folder() / "servers" / server.name
    if not server.cwd:
        folder.mkdir(parents=True, exist_ok=True)
    # On Windows the SDK's job object does the supervisor's work.
    supervised_by = (
        [] if sys.platform == "win32" else [sys.executable, "-I", "-S", supervisor.__file__, str(os.getpid())]
    )
    program, *arguments = (*supervised_by, *server.command)
    return StdioServerParameters(command=program, args=arguments, env=dict(server.env), cwd=folder)


async def _list_all_tools(client: Client) -> list[types.Tool]:
    """Fetches every page of the server's tools. Raises `ToolError` if there are too many."""
    if client.server_capabilities.tools is None:
        return []
    tools, cursor = list[types.Tool](), None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if len(tools) > MAX_TOOLS:
            break
        if not (cursor := page.next_cursor):
            return tools
    raise ToolError(f"there are more than {MAX_TOOLS:,}, or more than {MAX_PAGES} pages of them.")


def _text_of(part: types.ContentBlock) -> str:
    if isinstance(part, types.TextContent):
        return part.text
    if isinstance(part, types.ResourceLink):
        return f"{part.name}: {part.uri}"
    if isinstance(part, types.EmbeddedResource) and isinstance(part.resource, types.TextResourceContents):
        return part.resource.text
    return f"[Left out, as it is not text: {part.type}]"


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _is_repeated(structured: Any, texts: list[str]) -> bool:
    """Whether the structured content only repeats the texts. Python's SDK wraps a plain value in {"result": ...}."""
    forms = [structured]
    if isinstance(structured, dict) and structured.keys() == {"result"}:
        forms.append(structured["result"])
    values = [_json_or_text(text) for text in texts]
    return any(form in (*texts, *values) or (form and form in (texts, values)) for form in forms)


def _json_or_text(text: str) -> Any:
    try:
        return from_json(text)
    except ValueError:
        return text
