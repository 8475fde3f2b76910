"""The tool that asks the graph."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from pydantic import BaseModel, Field

from sidecar.errors import ToolError, UsageError
from sidecar.index import address_in
from sidecar.report import GraphAnswer, Question, Reference
from sidecar.tools.tool import AnyTool, Tool, ToolContext
from sidecar.workspace.text import clip, split_lines

MAX_USES = 60


class ReferencesArguments(BaseModel):
    name: str = Field(min_length=1, max_length=500, description="Plain, Class.method, path:line, or GET /path")
    question: Question = "references"
    offset: int = Field(default=0, ge=0)


def find_references(call: ReferencesArguments, context: ToolContext) -> str:
    try:
        with context.view.graph(context.stopped) as graph:
            answer = graph.ask(call.question, call.name, MAX_USES, call.offset)
    except UsageError as error:
        is_plain_name = not call.name[-1].isdigit() and not address_in(call.name)
        if is_plain_name and call.question in ("references", "callers"):
            return _lines_with_name(call, context)
        raise ToolError(str(error)) from error
    rows = [row for heading, group in answer.groups() for row in _rows(heading, group)]
    empty = f"No {call.question} of {call.name} found. grep_search also finds it in strings and comments."
    gaps = () if call.offset else _further_rows(answer)
    return "\n".join([*(rows or [empty]), *_note_on_rest(answer.total, call), *gaps, *answer.notes])


def _further_rows(answer: GraphAnswer) -> Iterator[str]:
    """The entry points, the mentions outside code and the unread files, which only the first page shows."""
    if answer.entry_points:
        heading, entry_points = answer.entry_points_shown()
        yield heading
        yield from (f"{entry.title}  [{entry.place.path}:{entry.place.start_line}]" for entry in entry_points)
    if answer.mentions:
        yield from _rows(*answer.mentions_shown())
    if answer.unread:
        heading, unread = answer.unread_shown()
        yield from (heading, *(f"{file.path}: {file.reason}" for file in unread))


def _rows(heading: str, references: Iterable[Reference]) -> Iterator[str]:
    yield from filter(None, [heading])
    for path, group in groupby(references, key=lambda reference: reference.path):
        yield path
        for reference in group:
            note = f"  [{reference.note}]" if reference.note else ""
            yield f"{reference.start_line}\t{clip(reference.excerpt.strip(), 160)}{note}"


def _lines_with_name(call: ReferencesArguments, context: ToolContext) -> str:
    """Lists the lines that hold a name which the project does not define, such as a library's."""
    if not (sites := context.view.uses(call.name)):
        return f"No use of {call.name} is indexed. grep_search also finds it in strings and comments."
    places = []
    for site in sites[call.offset :][:MAX_USES]:
        code = "".join(split_lines(context.snapshot.text_or_none(site.path) or "")[site.line - 1 : site.line])
        note = f"in {site.enclosing.qualified_name}" if site.enclosing else ""
        places.append(Reference(path=site.path, start_line=site.line, end_line=site.line, excerpt=code, note=note))
    heading = f"The project does not define {call.name}. These lines hold the name:"
    return "\n".join([*_rows(heading, places), *_note_on_rest(len(sites), call)])


def _note_on_rest(total: int, call: ReferencesArguments) -> list[str]:
    shown = call.offset + MAX_USES
    return [f"[Cut: {total - shown:,} more. Pass offset={shown} for the next.]"] if total > shown else []


TOOLS: list[AnyTool] = [
    Tool(
        "find_references",
        "List a symbol's references, callers, callees, implementations, or impact: all that it reaches, with the "
        "tests.",
        ReferencesArguments,
        find_references,
        lambda call: f"finding {'uses' if call.question == 'references' else call.question} of {call.name}",
    )
]
