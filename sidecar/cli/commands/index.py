"""The index command. With nothing changed it has to be quick, so it does without styled output."""

import time

import click

from sidecar.cli.indexing import refresh
from sidecar.cli.invocation import shared_options, with_engine
from sidecar.cli.streams import tell, write, write_json
from sidecar.engine import Engine
from sidecar.workspace.text import counted


@click.command()
@shared_options()
@with_engine
async def index(engine: Engine, format: str) -> None:
    """Build or refresh the index."""
    start = time.monotonic()
    stats = await refresh(engine)
    seconds = time.monotonic() - start
    for problem in engine.index.problems():
        tell(problem, "warning")
    if format == "json":
        write_json(stats._asdict() | {"durationMs": round(seconds * 1000)})
    else:
        size = f"{counted(stats.files, 'file')}, {counted(stats.definitions, 'definition')}"
        write(f"Indexed {size} · {stats.parsed:,} parsed · {seconds:.1f}s")
