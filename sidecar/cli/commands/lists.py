"""The commands that list agents, what they have spent, and the notes that they keep."""

from typing import Any

import click
from rich.console import Group, RenderableType
from rich.text import Text

from sidecar.cli.console.streams import one_line, tell, write, write_json
from sidecar.cli.console.terminal import Hanging, paragraphs, show
from sidecar.cli.invocation import shared_options, with_engine
from sidecar.cli.paths import shown_path
from sidecar.cli.runs.results import show_listing
from sidecar.cli.views import figures
from sidecar.cli.views.listing import Listing
from sidecar.cli.views.servers import server_status, server_tools
from sidecar.engine.engine import Engine
from sidecar.markdown import fenced, plain
from sidecar.workspace.text import clip, counted

_TOKENS = {
    "input": "inputTokens",
    "output": "outputTokens",
    "cache read": "cacheReadTokens",
    "cache write": "cacheWriteTokens",
}


@click.command()
@shared_options()
@with_engine
async def agents(engine: Engine, format: str) -> None:
    """List the agents, with their models and tools."""
    config = engine.config()
    config.check()
    listed = await engine.agents() | {"servers": await engine.servers()}
    for problem in config.problems:
        tell(str(problem), "warning")
    if format == "text":
        show(paragraphs(*(_agent(agent, engine) for agent in listed["agents"]), *map(_server, listed["servers"])))
        return
    rows = [[agent["name"], agent["model"], agent["description"], _tools(agent)] for agent in listed["agents"]]
    rows += [
        [server["name"], "MCP server", " ".join([f"{server_status(server)}.", *server["notes"]]), server_tools(server)]
        for server in listed["servers"]
    ]
    show_listing(Listing(["name", "model", "description", "tools"], rows, "No agents."), format, listed)


@click.command()
@shared_options()
@with_engine
async def usage(engine: Engine, format: str) -> None:
    """Total the tokens and cost, by day and agent."""
    totals = await engine.usage()
    rows = [
        [row["day"], row["agent"] + (" (child)" if row["child"] else ""), *_figures(row)] for row in totals["usage"]
    ]
    if rows:
        rows.append([Text(cell, "bold") for cell in ["total", "", *_figures(totals["total"])]])
    numeric = ["tasks", "turns", *_TOKENS, "cost"]
    listing = Listing(["day", "agent", *numeric], rows, "Nothing has been spent.", numeric, ["tasks", "turns"])
    show_listing(listing, format, totals)


@click.command()
@click.argument("agent", required=False)
@click.option("--clear", is_flag=True, help="Delete them.")
@shared_options()
@with_engine
async def notes(engine: Engine, format: str, agent: str | None, clear: bool) -> None:
    """List or clear the notes that agents keep here."""
    kept = engine.all_notes()
    if agent is not None:
        name = agent if agent in kept else engine.config().agent(agent).name
        kept = {name: kept.get(name, {})}
    entries = [(owner, name, text) for owner, written in kept.items() for name, text in written.items()]
    if clear:
        for owner in kept:
            engine.clear_notes(owner)
    if format == "json":
        write_json({"cleared" if clear else "notes": kept})
    elif clear or not entries:
        write(f"Cleared {counted(len(entries), 'note')}." if clear else "No notes are kept here.")
    elif format == "markdown":
        write("\n\n".join(f"## {plain(owner)}: {plain(name)}\n\n{fenced(text)}" for owner, name, text in entries))
    else:
        views = (
            Group(Text(one_line(f"{owner}: {name}"), "bold"), Hanging(text, "  ")) for owner, name, text in entries
        )
        show(paragraphs(*views))


def _agent(agent: dict[str, Any], engine: Engine) -> Group:
    source = "" if agent["source"] == "builtin" else f"  {shown_path(engine.root, agent['source'])}"
    lines: list[RenderableType] = [
        Text.assemble((one_line(agent["name"]), "bold"), (f"  {agent['model']}", "dim"), (source, "place")),
        *([Hanging(clip(one_line(agent["description"]), 300), "  ")] if agent["description"] else []),
        Hanging(Text(_tools(agent) or "none", "dim"), Text("  tools: ", "dim")),
        *(Hanging(note, Text("  note: ", "warning")) for note in agent.get("notes", ())),
    ]
    return Group(*lines)


def _tools(agent: dict[str, Any]) -> str:
    denied = f"; but not {', '.join(agent['deniedTools'])}" if agent["deniedTools"] else ""
    return ", ".join(agent["tools"]) + denied


def _server(server: dict[str, Any]) -> Group:
    return Group(
        Text.assemble((server["name"], "bold"), (f"  MCP server, {server_status(server)}", "dim")),
        *(
            Hanging(Text(words, "error" if server["error"] else "dim"), "  ")
            for words in [server_tools(server)]
            if words
        ),
        *(Hanging(note, Text("  note: ", "warning")) for note in server["notes"]),
    )


def _figures(row: dict[str, Any]) -> list[str]:
    tokens = [figures.amount(row[key]) for key in _TOKENS.values()]
    return [f"{row['tasks']:,}", f"{row['turns']:,}", *tokens, figures.money(row["costUsd"]).removeprefix("cost ")]
