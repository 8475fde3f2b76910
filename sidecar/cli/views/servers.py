"""An MCP server in words, for `agents` and `doctor`."""

from typing import Any

from sidecar.workspace.text import counted


def server_status(server: dict[str, Any]) -> str:
    if server["disabled"]:
        return "disabled"
    trust = "trusted with code" if server["trustedWithCode"] else "counts as the web and as execution"
    return f"{trust}; used by {', '.join(server['agents']) or 'no agent'}"


def server_tools(server: dict[str, Any]) -> str:
    """A server's error, or its tools without the start that all their names share."""
    if server["error"] or server["disabled"]:
        return server["error"] or ""
    start = f"mcp__{server['name']}__"
    names = ", ".join(name.removeprefix(start) for name in server["tools"])
    return f"{counted(len(server['tools']), 'tool')} ({start}…): {names}" if names else "no tools"
