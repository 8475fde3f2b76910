"""The search command."""

import click

from sidecar.cli.arguments import joined_words
from sidecar.cli.console.streams import tell, write, write_json
from sidecar.cli.console.terminal import paragraphs, show
from sidecar.cli.invocation import shared_options, with_engine
from sidecar.cli.runs.index_progress import index_progress
from sidecar.cli.runs.results import links
from sidecar.cli.views.report import reference_views
from sidecar.engine.engine import Engine
from sidecar.markdown_documents import references_markdown

_EXCERPT_LINES = 3


@click.command()
@click.argument("query", metavar="QUERY", nargs=-1, required=True, callback=joined_words)
@click.option("--limit", type=click.IntRange(1, 1000), metavar="N", default=10, help="Default: 10.")
@shared_options()
@with_engine
async def search(engine: Engine, format: str, query: str, limit: int) -> None:
    """Search the code by words or names, best first. No model is used."""
    with index_progress() as progress:
        await engine.refresh(progress)
    references = await engine.search(query, limit)
    if format == "json":
        write_json({"references": [reference.to_json() for reference in references]})
    elif not references:
        tell("Nothing matches.")
    elif format == "markdown":
        write(references_markdown(references, links(engine.root)))
    else:
        show(paragraphs(*reference_views(references, str(engine.root), _EXCERPT_LINES)))
