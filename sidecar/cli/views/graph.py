"""An answer of the graph: each line as a place, what is there, and its code."""

from collections.abc import Iterable

from rich.console import Group, RenderableType
from rich.text import Text

from sidecar.cli.console.streams import one_line
from sidecar.cli.console.terminal import Hanging, paragraphs
from sidecar.cli.views import code
from sidecar.report import EntryPoint, GraphAnswer, Reference
from sidecar.workspace.text import clip


def graph_view(answer: GraphAnswer, root: str, rest: str) -> Group:
    """A whole answer. `rest` says how to get what was cut."""
    symbols = [
        Text.assemble((one_line(symbol.note), "bold"), "  ", code.place(root, symbol.path, symbol.start_line))
        for symbol in answer.symbols
    ]
    groups = [
        _group(heading, (_row(use, f"{use.kind}  {use.note}", root) for use in references))
        for heading, references in answer.groups()
    ]
    if answer.entry_points:
        heading, entry_points = answer.entry_points_shown()
        groups.insert(0, _group(heading, (entry_row(entry, root) for entry in entry_points)))
    if answer.mentions:
        heading, mentions = answer.mentions_shown()
        groups.append(_group(heading, (_row(mention, mention.note, root) for mention in mentions)))
    if answer.unread:
        heading, unread = answer.unread_shown()
        rows = (Text.assemble(code.place(root, file.path), one_line(f": {file.reason}")) for file in unread)
        groups.append(_group(heading, map(Hanging, rows)))
    ending = Group(*(Text(one_line(words), "dim") for words in (answer.tally(rest), *answer.notes)))
    return paragraphs(*([Group(*symbols)] if symbols else []), *groups, ending)


def entry_row(entry: EntryPoint, root: str, width: int = 0) -> Hanging:
    """One route, command or job, with its title filled up to `width`."""
    place = code.place(root, entry.place.path, entry.place.start_line)
    title = (
        f"{one_line(entry.method):6} {one_line(entry.path)}" if entry.method and entry.path else one_line(entry.title)
    )
    return Hanging(Text.assemble((f"{title:{width}}", "bold"), f"  {one_line(entry.handler)}  ", place))


def _group(heading: str, rows: Iterable[RenderableType]) -> Group:
    return Group(*([Text(one_line(heading), "bold")] if heading else []), *rows)


def _row(line: Reference, note: str, root: str) -> Group:
    place = Text.assemble(code.place(root, line.path, line.start_line), (f"  {one_line(note)}".rstrip(), "dim"))
    return Group(Hanging(place), Hanging(Text(one_line(clip(line.excerpt.strip(), 200))), "    "))
