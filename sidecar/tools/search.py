"""Tools that ask the index: ranked search, definitions and outlines."""

from collections.abc import Sequence
from itertools import accumulate, groupby

from pydantic import BaseModel, Field

from sidecar.index import LESSER_KINDS, Hit, InLibraries, library_definitions, library_outline
from sidecar.report import Reference
from sidecar.tools.comments import comment_above
from sidecar.tools.files import numbered, open_file
from sidecar.tools.tool import AnyTool, Tool, ToolContext
from sidecar.workspace.text import clip, counted, split_lines

MAX_HITS = 10
MAX_DEFINITIONS = 20
MAX_OUTLINE_ROWS = 200
BODY_LINES = 150
MAX_BODIES = 4
COMMENT_LINES = 40


class SearchArguments(BaseModel):
    query: str = Field(min_length=1)


class SymbolArguments(BaseModel):
    name: str = Field(min_length=1, max_length=500, description="Plain, or Class.method")


class OutlineArguments(BaseModel):
    path: str


def code_search(call: SearchArguments, context: ToolContext) -> str:
    hits = context.view.search(call.query, MAX_HITS)
    return show_hits(hits, context, bodies=2, body_lines=25) or "Nothing matches. Try other words, or grep_search."


def find_symbol(call: SymbolArguments, context: ToolContext) -> str:
    own, installed = context.view.definitions(call.name), InLibraries()
    if all(hit.definition.kind in LESSER_KINDS for hit in own):
        installed = library_definitions(context.index, context.snapshot, call.name)
    own.sort(key=lambda hit: (hit.definition.kind in LESSER_KINDS, not _is_exactly(hit, call.name)))
    # A library's definition that was found through an import comes first. One found by name alone comes last.
    hits = own + installed.hits if installed.by_name else installed.hits + own
    if not hits:
        return f"No definition of {call.name} was found. {_where_to_look(installed)}"
    rows = [show_hits(hits[:MAX_DEFINITIONS], context, _bodies_to_show(hits, call.name), BODY_LINES, COMMENT_LINES)]
    if len(hits) > MAX_DEFINITIONS:
        rows.append(f"[Cut: {len(hits) - MAX_DEFINITIONS} more. Qualify the name.]")
    if installed.by_name:
        rows.append("[Those in a library were found by name alone, and may not be the one that is meant.]")
    return "\n".join([*rows, *(f"[{absence}]" for absence in installed.absences)])


def _is_exactly(hit: Hit, name: str) -> bool:
    """`load` is exactly the function of that name, and only a namesake of the method `Cart.load`."""
    return hit.definition.qualified_name == name.strip().removesuffix("()").replace("::", ".")


def _bodies_to_show(hits: Sequence[Hit], name: str) -> int:
    """How many hits come with their code: the first, and then its equals, such as overloads, while lines are left."""
    exact = [hit for hit in hits if _is_exactly(hit, name)] if _is_exactly(hits[0], name) else []
    equals = exact or (hits if len(hits) <= MAX_BODIES else [])
    lengths = (hit.definition.end_line - hit.definition.start_line + 1 for hit in equals[:MAX_BODIES])
    return max(1, sum(total <= BODY_LINES for total in accumulate(lengths)))


def _where_to_look(installed: InLibraries) -> str:
    """Advice for a name that was not found. The searches see only the workspace, so they are no use for a library."""
    if installed.absences:
        return " ".join([*installed.absences, "No tool can read it."])
    if installed.entries:
        return f"Its library starts at {installed.entries[0]}. Only file_read and file_outline can look into it."
    return (
        "If it is the project's, try code_search or grep_search. If it is a library's, put its module or type first. "
        "What is built into a language has no source to read."
    )


def file_outline(call: OutlineArguments, context: ToolContext) -> str:
    if paths := context.snapshot.under(folder := context.snapshot.resolve(call.path)):
        rows = _folder_rows(folder, paths, context)
    else:
        path, text = open_file(context.snapshot, call.path)
        if context.snapshot.in_library(path):
            definitions = library_outline(context.index, context.snapshot, path)
        else:
            definitions = facts.definitions if (facts := context.view.facts(path)) else []
        rows = [f"{path}, {counted(len(split_lines(text)), 'line')}"]
        rows += [
            f"{found.start_line}-{found.end_line}\t{found.qualified_name}: {found.signature}" for found in definitions
        ]
    if len(rows) > MAX_OUTLINE_ROWS:
        rows[MAX_OUTLINE_ROWS:] = [
            f"[Cut: {len(rows) - MAX_OUTLINE_ROWS:,} more. Use find_symbol, or a smaller folder.]"
        ]
    return "\n".join(rows)


def show_hits(hits: Sequence[Hit], context: ToolContext, bodies: int, body_lines: int, comment_lines: int = 0) -> str:
    """Lists search hits. The first few come with their code, which saves the turn that reading them would take."""
    rows = []
    for rank, hit in enumerate(hits):
        found = hit.definition
        rows.append(f"{hit.path}:{found.start_line}-{found.end_line} {found.kind} {found.qualified_name}")
        if rank < bodies:
            last = min(found.end_line, found.start_line + body_lines - 1)
            lines = split_lines(context.snapshot.text_or_none(hit.path) or "")
            if comment := comment_above(lines, found.start_line)[:comment_lines]:
                rows += numbered(lines, comment[0], comment[-1])
            rows += numbered(lines, found.start_line, last)
            if last < found.end_line:
                rows.append(f"[Cut. file_read has lines {last + 1}-{found.end_line}.]")
            context.read.append(Reference(path=hit.path, start_line=found.start_line, end_line=last))
        elif about := " — ".join(filter(None, [found.signature, found.doc])):
            rows.append(f"\t{clip(about, 200)}")
    return "\n".join(rows)


def _folder_rows(folder: str, paths: list[str], context: ToolContext) -> list[str]:
    """A row for each entry of a folder: a subfolder with its number of files, or a file with its top-level names."""
    prefix = "" if folder == "." else folder + "/"
    rows = []

    def entry_of(path: str) -> str:
        name, slash, _ = path.removeprefix(prefix).partition("/")
        return name + slash

    for name, group in groupby(paths, key=entry_of):
        if name.endswith("/"):
            rows.append(f"{prefix}{name} ({counted(len(list(group)), 'file')})")
            continue
        facts = context.view.facts(prefix + name) if len(rows) <= MAX_OUTLINE_ROWS else None
        names = [found.name for found in facts.definitions if found.name == found.qualified_name] if facts else []
        rows.append(prefix + name + (f": {clip(', '.join(names), 160)}" if names else ""))
    return rows


TOOLS: list[AnyTool] = [
    Tool(
        "code_search",
        "Rank definitions against a name, a question, an error message or a traceback.",
        SearchArguments,
        code_search,
        lambda call: f"searching for {call.query}",
    ),
    Tool(
        "find_symbol",
        "Show where a name is defined, with its code, also in an installed or standard library (module.name).",
        SymbolArguments,
        find_symbol,
        lambda call: f"finding {call.name}",
    ),
    Tool(
        "file_outline",
        "List the definitions in a file, or the files in a folder.",
        OutlineArguments,
        file_outline,
        lambda call: f"outlining {call.path}",
    ),
]
