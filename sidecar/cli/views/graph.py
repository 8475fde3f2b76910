"""An answer of the graph: each line as a place, what is there, and its code."""

from collections.abc import Iterable

from rich.console import Group, RenderableType
from rich.text import Text

from sidecar.cli.streams import one_line
from sidecar.cli.terminal import Hanging, paragraphs
from sidecar.cli.views import code
from sidecar.report import GraphAnswer, Reference
from sidecar.workspace.text import clip


def graph_view(answer: GraphAnswer, root: str, rest: str) -> Group:
    """`rest` says how to get what was cut."""
    symbols = [
        Text.assemble((one_line(symbol.note), "bold"), "  ", code.place(root, symbol.path, symbol.start_line))
        for symbol in answer.symbols
    ]
    groups = [
        _group(heading, (_row(use, f"{use.kind}  {use.note}", root) for use in references))
        for heading, references in answer.groups()
    ]
    if answer.mentions:
        heading, mentions = answer.mentions_shown()
        groups.append(_group(heading, (_row(mention, mention.note, root) for mention in mentions)))
    if answer.unread:
        heading, unread = answer.unread_shown()
        groups.append(_group(heading, (Hanging(Text(one_line(f"{file.path}: {file.reason}"))) for file in unread)))
    ending = Group(*(Text(one_line(words), "dim") for words in (answer.tally(rest), *answer.notes)))
    return paragraphs(*([Group(*symbols)] if symbols else []), *groups, ending)


def _group(heading: str, rows: Iterable[RenderableType]) -> Group:
    return Group(*([Text(one_line(heading), "bold")] if heading else []), *rows)


def _row(line: Reference, note: str, root: str) -> Group:
    place = Text.assemble(code.place(root, line.path, line.start_line), (f"  {one_line(note)}".rstrip(), "dim"))
    return Group(Hanging(place), Hanging(Text(one_line(clip(line.excerpt.strip(), 200))), "    "))
