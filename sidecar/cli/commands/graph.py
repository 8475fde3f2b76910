"""The questions on the code graph. Imports would be most of their time, so each format imports only what it needs."""

import os
import re
from contextlib import closing
from pathlib import Path

import click

from sidecar.cli.console.streams import write
from sidecar.cli.invocation import Invocation, open_engine, shared_options
from sidecar.cli.runs.index_progress import index_progress
from sidecar.config.policy import policy_for
from sidecar.folders import cache_folder
from sidecar.index import Index
from sidecar.report import GraphAnswer, Question
from sidecar.workspace.buffers import take_snapshot

_DEFAULT_LIMIT = 100
_SYMBOL_HELP = "SYMBOL is a name, Type.member, PATH:LINE for the definition there, or 'POST /orders'. No model is used."


def _command(question: Question, help: str) -> click.Command:
    @click.command(question, help=f"{help}\n\n{_SYMBOL_HELP}")
    @click.argument("symbol", required=question != "impact")
    @click.option(
        "--limit", type=click.IntRange(1), metavar="N", help=f"Default: {_DEFAULT_LIMIT}, and no limit for JSON."
    )
    @shared_options()
    @click.pass_obj
    def ask(invocation: Invocation, symbol: str | None, limit: int | None) -> None:
        root, limit = invocation.root, limit or (None if invocation.format == "json" else _DEFAULT_LIMIT)
        answer = _impact_of_change(root, limit) if symbol is None else _answer(root, question, symbol, limit)
        _show(answer, root, invocation.format)

    return ask


def _answer(root: Path, question: Question, symbol: str, limit: int | None) -> GraphAnswer:
    # pydantic would look for plugins in every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    snapshot = take_snapshot(root, policy_for(root))
    with closing(Index(root, cache_folder())) as index:
        with index_progress() as progress:
            view = index.view(snapshot, progress)
        with view.graph() as graph:
            return graph.ask(question, _from_here(symbol), limit)


def _impact_of_change(root: Path, limit: int | None) -> GraphAnswer:
    import asyncio

    async def ask() -> GraphAnswer:
        async with open_engine(root) as engine:
            with index_progress() as progress:
                await engine.refresh(progress)
            return await engine.graph("impact", None, limit)

    return asyncio.run(ask())


def _show(answer: GraphAnswer, root: Path, format: str) -> None:
    rest = f"--limit {answer.total} lists them all."
    if format == "json":
        # With an indent, `json` runs in Python, and would take a tenth of the time. It would also escape DEL.
        write(answer.model_dump_json(indent=2, ensure_ascii=True).replace("\x7f", "\\u007f"))
    elif format == "markdown":
        from sidecar.cli.runs.results import links
        from sidecar.markdown_documents import graph_markdown

        write(graph_markdown(answer, links(root), rest))
    else:
        from sidecar.cli.console.terminal import show
        from sidecar.cli.views.graph import graph_view

        show(graph_view(answer, str(root), rest))


def _from_here(symbol: str) -> str:
    """The symbol with its path made absolute, if that leads to a file from here. Any other is taken from the root."""
    place = re.fullmatch(r"(?P<path>.+?)(?P<numbers>(?::[0-9]+){1,2})", symbol)
    if place and os.path.lexists(place["path"]):
        return f"{Path(place['path']).absolute()}{place['numbers']}"
    return symbol


references = _command("references", "List the uses of a symbol.")
callers = _command("callers", "List the calls of a function, also through what it overrides.")
callees = _command("callees", "List the calls that a function makes to the project's code.")
implementations = _command("implementations", "List what extends a type, or overrides a member.")
impact = _command("impact", "List what a symbol, or the uncommitted change, reaches, and the tests.")
