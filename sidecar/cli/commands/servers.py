"""The commands that serve another program over standard input and output."""

import asyncio
import importlib.util

import click

from sidecar.cli.invocation import Invocation, shared_options, verbose_option
from sidecar.errors import UsageError


@click.command()
@click.option("--stdio", is_flag=True, expose_value=False, help="Accepted because editors add it.")
@click.option("--clientProcessId", "client", type=int, metavar="PID", help="Exit when this process does.")
@verbose_option
def lsp(client: int | None) -> int:
    """Serve an editor over the Language Server Protocol."""
    from sidecar.lsp import serve

    return serve(client)


@click.command()
@shared_options(formats=())
@click.pass_obj
def mcp(invocation: Invocation) -> None:
    """Serve a coding agent over the Model Context Protocol."""
    if not importlib.util.find_spec("mcp"):
        raise UsageError("The MCP server needs an extra. Install Sidecar again as `subagent-sidecar[mcp]`.")
    from sidecar.mcp_server import serve

    asyncio.run(serve(invocation.root))
