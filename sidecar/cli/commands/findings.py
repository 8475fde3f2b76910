"""The commands for findings that stand from earlier reviews, which editors share."""

from collections.abc import Iterator
from pathlib import Path

import click
from rich.text import Text

from sidecar.cli.console.streams import one_line, write, write_json
from sidecar.cli.console.terminal import paragraphs, show
from sidecar.cli.invocation import shared_options, with_engine
from sidecar.cli.paths import command_line, relative_path, shown_path
from sidecar.cli.runs.results import links, show_listing
from sidecar.cli.views.listing import Listing
from sidecar.cli.views.report import finding_view, tally
from sidecar.engine.engine import Engine
from sidecar.errors import UsageError
from sidecar.findings.dismissals import Dismissal
from sidecar.findings.reproductions import edit_for_test
from sidecar.markdown_documents import finding_markdown
from sidecar.workspace.edits import apply_edits
from sidecar.workspace.text import counted

_ids = click.argument("ids", metavar="ID...", nargs=-1, required=True)


@click.command()
@click.argument("typed", metavar="[PATH]...", nargs=-1)
@click.option("--clear", is_flag=True, help="Forget them. A later review may find them again.")
@shared_options()
@with_engine
async def findings(engine: Engine, format: str, typed: tuple[str, ...], clear: bool) -> None:
    """List the findings whose code and cause still stand."""
    snapshot = await engine.snapshot()
    folders = [Path(path).resolve() for path in typed] or [engine.root]
    if missing := [path for path in typed if not Path(path).exists()]:
        raise UsageError(f"{missing[0]}: no such file or folder.")
    await engine.recheck()
    paths = [path for path in engine.board.paths() if any(map((engine.root / path).is_relative_to, folders))]
    standing = [finding for path in paths for finding in engine.board.current(path, snapshot.text_or_none(path) or "")]
    if clear:
        engine.board.clear(paths)
    if format == "json":
        write_json({"cleared" if clear else "findings": [finding.to_json() for finding in standing]})
    elif clear:
        write(f"Cleared {counted(len(standing), 'finding')}.")
    elif not standing:
        write("No findings stand from earlier reviews.")
    elif format == "markdown":
        write("\n\n".join(finding_markdown(finding, links(engine.root)) for finding in standing))
    else:
        ending = tally(standing) + Text(f" · to dismiss one: {command_line(engine.root, 'dismiss', 'ID')}", "dim")
        show(paragraphs(*(finding_view(finding, str(engine.root)) for finding in standing), ending))


@click.command()
@click.argument("id", metavar="ID")
@click.option("--to", metavar="PATH", help="Write it here, not where it was run.")
@shared_options()
@with_engine
async def add_test(engine: Engine, format: str, id: str, to: str | None) -> None:
    """Add a finding's proof to the project as a test."""
    if not (finding := engine.board.find(id)):
        raise UsageError(f"No finding has the id {id!r}.")
    path = relative_path(Path(to).resolve(), engine.root) if to else None
    edit = edit_for_test(finding, await engine.snapshot(), path)
    apply_edits(engine.root, [edit])
    assert finding.proof
    command = finding.proof.reproduction.command.replace(finding.proof.reproduction.path, edit.path)
    if format == "json":
        write_json({"path": edit.path, "command": command})
    else:
        write(f"Added {shown_path(engine.root, edit.path)}. To run it, at the root: {one_line(command)}")


@click.command()
@_ids
@shared_options()
@with_engine
async def dismiss(engine: Engine, format: str, ids: tuple[str, ...]) -> None:
    """Stop showing a finding, here and in editors."""
    _confirm("Dismissed", map(engine.board.dismiss, ids), format)


@click.command()
@shared_options()
@with_engine
async def dismissals(engine: Engine, format: str) -> None:
    """List the dismissed findings."""
    dismissed = engine.board.dismissals()
    rows = [
        [dismissal.id, shown_path(engine.root, dismissal.path), dismissal.category, dismissal.title]
        for dismissal in dismissed
    ]
    listing = Listing(["id", "file", "category", "title"], rows, "No finding is dismissed.")
    show_listing(listing, format, {"dismissals": [dismissal.to_json() for dismissal in dismissed]})


@click.command()
@_ids
@shared_options()
@with_engine
async def restore(engine: Engine, format: str, ids: tuple[str, ...]) -> None:
    """Undo a dismissal."""
    _confirm("Restored", map(engine.board.restore, dict.fromkeys(ids)), format)


def _confirm(verb: str, done: Iterator[Dismissal], format: str) -> None:
    """Says what was done. Each is confirmed at once, since a later id may be unknown."""
    if format == "json":
        write_json({"dismissals": [dismissal.to_json() for dismissal in done]})
    for dismissal in done:
        write(f"{verb} {dismissal.id}: {one_line(dismissal.title)}")
