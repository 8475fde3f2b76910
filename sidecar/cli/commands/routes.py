"""The list of an application's entry points."""

from collections import Counter
from contextlib import closing

import click
from rich.console import Group
from rich.text import Text

from sidecar.cli.console.streams import one_line, write, write_json
from sidecar.cli.console.terminal import paragraphs, show
from sidecar.cli.invocation import Invocation, shared_options
from sidecar.cli.runs.index_progress import index_progress
from sidecar.cli.runs.results import links
from sidecar.cli.views.graph import entry_row
from sidecar.config.policy import policy_for
from sidecar.folders import cache_folder
from sidecar.index import Index
from sidecar.markdown_documents import entry_points_markdown
from sidecar.report import EntryPoints
from sidecar.workspace.buffers import take_snapshot
from sidecar.workspace.text import counted

_WIDEST_TITLE = 48


@click.command()
@shared_options()
@click.pass_obj
def routes(invocation: Invocation) -> None:
    """List the routes with their handlers, and the commands and jobs.

    They are read from the source. Nothing is run, and no model is used.
    """
    root = invocation.root
    with closing(Index(root, cache_folder())) as index:
        with index_progress() as progress:
            view = index.view(take_snapshot(root, policy_for(root)), progress)
        with view.graph() as graph:
            found = graph.entry_points()
    if invocation.format == "json":
        write_json(found.to_json())
    elif invocation.format == "markdown":
        write(entry_points_markdown(found, links(root), _ending(found)))
    else:
        width = min(max((len(entry.title) + 3 for entry in found.entry_points), default=0), _WIDEST_TITLE)
        rows = [entry_row(entry, str(root), width) for entry in found.entry_points]
        ending = Group(*(Text(one_line(sentence), "dim") for sentence in _ending(found)))
        show(paragraphs(Group(*rows), ending) if rows else ending)


def _ending(found: EntryPoints) -> list[str]:
    kinds = Counter(entry.kind for entry in found.entry_points)
    sentences = [f"{', '.join(counted(count, kind) for kind, count in kinds.items())}."] if kinds else []
    if "route" not in kinds:
        sentences.append("No routes of a framework that Sidecar knows were found.")
    if any(entry.computed for entry in found.entry_points):
        sentences.append("${...} stands for what only the running program knows, such as a setting.")
    return [*sentences, *found.notes]
