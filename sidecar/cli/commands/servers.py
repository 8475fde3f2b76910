"""The commands that serve another program over standard input and output."""

import asyncio
import importlib.util
import os
import stat
import sys
from pathlib import Path

import click

from sidecar.cli.exit_status import Exit
from sidecar.cli.invocation import Invocation, open_engine, shared_options, verbose_option
from sidecar.errors import UsageError, needs_extra


@click.command()
@click.option("--stdio", is_flag=True, expose_value=False, help="Accepted because editors add it.")
@click.option("--clientProcessId", "client", type=int, metavar="PID", help="Exit when this process does.")
@verbose_option
def lsp(client: int | None) -> int:
    """Serve an editor over the Language Server Protocol."""
    from sidecar.lsp.server import serve

    return serve(client)


@click.command()
@click.option("--text-only", is_flag=True, help="Send no structured content, so that a model gets only the Markdown.")
@shared_options(formats=())
@click.pass_obj
def mcp(invocation: Invocation, text_only: bool) -> None:
    """Serve a coding agent over the Model Context Protocol."""
    if not importlib.util.find_spec("mcp"):
        raise UsageError(f"The MCP server {needs_extra('mcp')}")
    asyncio.run(_serve_mcp(invocation.root, text_only))


@click.command()
@verbose_option
def acp() -> None:
    """Serve an editor's chat over the Agent Client Protocol."""
    if not importlib.util.find_spec("acp"):
        raise UsageError(f"The ACP server {needs_extra('acp')}")
    if any(stat.S_ISREG(os.fstat(stream.fileno()).st_mode) for stream in (sys.stdin, sys.stdout)):
        raise UsageError("The ACP server talks to an editor through pipes, so its input and output cannot be files.")
    from sidecar.acp.agent import serve

    asyncio.run(serve())


async def _serve_mcp(root: Path, text_only: bool) -> None:
    from sidecar.mcp_server.server import make_server

    try:
        async with open_engine(root) as engine:
            await asyncio.shield(make_server(engine, text_only).run_stdio_async())
    except asyncio.CancelledError:
        # The tasks have ended. The SDK would now wait for its thread, which waits for a line of input.
        os._exit(Exit.INTERRUPTED)
