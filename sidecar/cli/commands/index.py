"""The index command. With nothing changed, imports are most of its time, so it does without the engine and styles."""

import time
from contextlib import closing

import click

from sidecar.cli.console.streams import tell, write, write_json
from sidecar.cli.invocation import Invocation, shared_options
from sidecar.cli.runs.index_progress import index_progress
from sidecar.config.policy import policy_for
from sidecar.folders import cache_folder
from sidecar.index import Index
from sidecar.workspace.buffers import take_snapshot
from sidecar.workspace.text import counted


@click.command()
@click.option(
    "--meaning/--no-meaning",
    default=None,
    help="Turn search by meaning on, which downloads a model of 24 MB, or off. It stays so in every workspace.",
)
@shared_options()
@click.pass_obj
def index(invocation: Invocation, meaning: bool | None) -> None:
    """Build or refresh the index."""
    start, root = time.monotonic(), invocation.root
    policy = policy_for(root)
    with closing(Index(root, cache_folder())) as index:
        if meaning is not None:
            index.search_by_meaning(meaning)
        with index_progress() as progress:
            snapshot = take_snapshot(root, policy)
            view = index.view(snapshot, progress)
        with index_progress("parsing") as progress:
            view.parse_all(progress)
        with index_progress("linking") as progress:
            index.link(snapshot, progress)
        with index_progress("embedding") as progress:
            view.embed(progress)
        stats = view.stats
    seconds = time.monotonic() - start
    for problem in index.problems():
        tell(problem, "warning")
    if invocation.format == "json":
        write_json(stats._asdict() | {"durationMs": round(seconds * 1000)})
    else:
        size = f"{counted(stats.files, 'file')}, {counted(stats.definitions, 'definition')}"
        write(f"Indexed {size} · {stats.parsed:,} parsed · {seconds:.1f}s")
