"""Tools that read, list and grep files."""

import difflib
import posixpath
from collections.abc import Iterator, Sequence
from itertools import groupby

from pydantic import BaseModel, Field

from sidecar.errors import ToolError, Unreadable
from sidecar.index import WINDOW, Match
from sidecar.report import Reference
from sidecar.tools.tool import MAX_LINE_CHARS, MAX_RESULT_CHARS, AnyTool, Tool, ToolContext
from sidecar.workspace.globs import matcher
from sidecar.workspace.secrets import MASK_NOTE, is_masked
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip, counted, split_lines

MAX_READ_LINES = 400
MAX_MATCHES = 60
MAX_CONTEXT_LINES = 20
MAX_PATHS = 150


class ReadArguments(BaseModel):
    path: str
    start_line: int | None = None
    end_line: int | None = None


class GrepArguments(BaseModel):
    pattern: str = Field(min_length=1, max_length=2_000)
    glob: str | None = Field(default=None, max_length=500)
    context: int = Field(default=0, ge=0, le=MAX_CONTEXT_LINES, description="Lines around each match")


class GlobArguments(BaseModel):
    pattern: str = Field(min_length=1, max_length=500)


def file_read(call: ReadArguments, context: ToolContext) -> str:
    path, text = open_file(context.snapshot, call.path)
    lines = split_lines(text)
    first = max(call.start_line or 1, 1)
    wanted = len(lines)
    if call.end_line and call.end_line > 0:  # Models write 0 or -1 for the end of the file.
        wanted = min(call.end_line, wanted)
    if not lines:
        return f"{path} is empty."
    if first > wanted:
        raise ToolError(f"{path} has {counted(len(lines), 'line')}, so there is nothing in that range.")
    shown = numbered(lines, first, min(wanted, first + MAX_READ_LINES - 1), MAX_RESULT_CHARS - 500)
    last = first + len(shown) - 1
    context.read.append(Reference(path=path, start_line=first, end_line=last))
    more = [f"[Cut. Pass start_line={last + 1} to read on.]"] if last < wanted else []
    note = [f"[{MASK_NOTE}]"] if any(map(is_masked, shown)) else []
    return "\n".join([f"{path}, lines {first}-{last} of {len(lines)}", *shown, *note, *more])


def grep_search(call: GrepArguments, context: ToolContext) -> str:
    accept = matcher([call.glob], among=context.snapshot.paths) if call.glob else None
    if accept and not any(map(accept, context.snapshot.paths)):
        return "No matches, because the glob fits no file. Change it, or leave it out."
    limit = min(MAX_MATCHES, MAX_READ_LINES // (2 * call.context + 1))
    found = context.index.grep(context.snapshot, call.pattern, accept, limit, context.stopped)
    rows = []
    for path, matches in groupby(found.matches, key=lambda match: match.path):
        lines = split_lines(context.snapshot.text_or_none(path) or "") if call.context else []
        rows += [path, *_match_rows(list(matches), lines, call.context)]
    more = [f"[Cut at {limit} matches. Narrow the pattern, or pass a glob.]"] if found.more else []
    return "\n".join(rows + more) or "No matches."


def glob_files(call: GlobArguments, context: ToolContext) -> str:
    paths = list(filter(matcher([call.pattern], among=context.snapshot.paths), context.snapshot.paths))
    more = [f"[Cut: {len(paths) - MAX_PATHS:,} more. Narrow the pattern.]"] if len(paths) > MAX_PATHS else []
    return "\n".join(paths[:MAX_PATHS] + more) or "No files match."


def open_file(snapshot: Snapshot, name: str) -> tuple[str, str]:
    """The path and text of a file. For a name that is wrong, the error offers near ones."""
    path = snapshot.resolve(name)
    try:
        return path, snapshot.read(path)
    except Unreadable as error:
        file_name = posixpath.basename(path)
        namesakes = [other for other in snapshot.paths if posixpath.basename(other) == file_name]
        if error.reason == "no such file" and (near := difflib.get_close_matches(path, namesakes[:200], cutoff=0)):
            raise ToolError(f"{error}. Did you mean {' or '.join(near)}?") from error
        raise


def numbered(lines: Sequence[str], first: int, last: int, max_chars: int = MAX_RESULT_CHARS) -> list[str]:
    """Lines as every tool shows them, as many as fit."""
    rows = []
    for number, line in enumerate(lines[first - 1 : last], first):
        long = len(line) > MAX_LINE_CHARS
        cut = f" [cut: the line has {len(line):,} characters; grep_search shows any part]" if long else ""
        rows.append(f"{number}\t{clip(line, MAX_LINE_CHARS)}{cut}")
        max_chars -= len(rows[-1]) + 1
        if max_chars < MAX_LINE_CHARS:
            break
    return rows


def _match_rows(matches: list[Match], lines: Sequence[str], around: int) -> Iterator[str]:
    """The rows for one file's matches. With lines `around` them, a colon marks a match and `--` a gap, as in grep."""
    if not around:
        yield from map(_match_row, matches)
        return
    matched = {match.line: match.text for match in matches}
    near = {line + step for line in matched for step in range(-around, around + 1)}
    shown = sorted(near.intersection(range(1, len(lines) + 1)))
    for line in shown:
        if line != shown[0] and line - 1 not in near:
            yield "--"
        yield f"{line}:\t{matched[line]}" if line in matched else f"{line}\t{clip(lines[line - 1], WINDOW)}"


def _match_row(match: Match) -> str:
    return f"{match.line}\t{match.text.strip()}" + (" [long line, cut]" if len(match.text) > WINDOW else "")


TOOLS: list[AnyTool] = [
    Tool(
        "file_read",
        "Read a file, or a range of its lines.",
        ReadArguments,
        file_read,
        lambda call: f"reading {call.path}",
    ),
    Tool(
        "grep_search",
        "Find lines that match an RE2 regular expression; (?i) ignores case. A glob limits the files.",
        GrepArguments,
        grep_search,
        lambda call: f"searching for {call.pattern}",
    ),
    Tool(
        "glob_files", "List files that match a glob.", GlobArguments, glob_files, lambda call: f"listing {call.pattern}"
    ),
]
