"""Builds the MCP server: its instructions, its tools and its one prompt."""

import functools
import inspect
import json
from collections.abc import Awaitable, Callable
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from sidecar.engine.engine import Engine
from sidecar.errors import SidecarError
from sidecar.mcp_server.tools import McpTools
from sidecar.version import VERSION

INSTRUCTIONS = """\
Sidecar's agents read this workspace in contexts of their own and return a short report whose citations were checked
against the code. Use explore for a question that would take you several searches, and review before you finish a
change. They call a model, which costs money. To be the reviewer yourself, with no other model, call start_review.
code_search, find_symbol, find_references and file_outline answer from
an index, at once and for free. Nothing here changes a file. Paths are relative to the workspace's root."""

_Tool = Callable[..., Awaitable[Any]]


def make_server(engine: Engine, text_only: bool = False) -> MCPServer:
    """Makes the server. With `text_only`, a result's JSON is in its `_meta`, which no client shows to a model."""
    server = MCPServer("sidecar", instructions=INSTRUCTIONS, version=VERSION, log_level=None)
    tools = McpTools(engine, text_only)
    # The tools that run an agent send text to a model's provider. The others stay on this machine.
    agents: list[_Tool] = [tools.explore, tools.review, tools.plan, tools.research, tools.run_agent]
    local: list[_Tool] = [tools.code_search, tools.find_symbol, tools.find_references, tools.file_outline]
    local += [tools.start_review, tools.submit_findings, tools.list_agents, tools.wait_for_tasks, tools.cancel_task]
    for tool in agents + local:
        hints = ToolAnnotations(read_only_hint=tool != tools.cancel_task, open_world_hint=tool in agents)
        server.add_tool(
            _with_visible_errors(tool), description=inspect.getdoc(tool), annotations=hints, structured_output=False
        )
    server.prompt("review")(_review_prompt)
    return server


def _review_prompt(scope: str = "changes", focus: str = "") -> str:
    """Review the code yourself, and have Sidecar check your findings and show them in the editor."""
    arguments = json.dumps({"scope": scope or "changes"} | ({"task": focus} if focus else {}))
    return (
        f"Call Sidecar's start_review tool with {arguments}, follow the instructions that it returns, and hand in "
        "what you find with submit_findings. Then tell me what its report says, including what was not reviewed."
    )


def _with_visible_errors(tool: _Tool) -> _Tool:
    """Wraps a tool so that it raises our errors as the SDK's own, since that hides the message of any other."""

    @functools.wraps(tool)
    async def call(**arguments: object) -> Any:
        try:
            return await tool(**arguments)
        except SidecarError as error:
            raise ToolError(str(error)) from error

    return call
