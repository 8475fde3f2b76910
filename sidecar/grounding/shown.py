"""Whether a model was shown a place that its prose names. A weak one makes up places, and some of them exist."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache

from sidecar.grounding.citations import Narrowing, check_summary, citations, named_in
from sidecar.grounding.quotes import squeeze
from sidecar.model.messages import ToolCall
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import split_lines

_NUMBERED = re.compile(r" *(\d{1,9})(?::?\t|[ +]?\|)(.*)")
_OUTLINED = re.compile(r"^(\d{1,9})-(\d{1,9})\t", re.MULTILINE)
_COMPARED_CHARS = 40
_TELLING_CHARS = 8


def note_result(call: ToolCall, result: str, context: ToolContext) -> None:
    """Keeps a result, unless it is a "nothing found" that may only repeat a place which the model itself gave."""
    if "\n" in result or not any(citations(json.dumps(call.arguments))):
        context.shown.append(result)
        if context.told is not None:
            context.told.append(result)


def known_files(context: ToolContext, quoted: Sequence[tuple[str, range]] = ()) -> list[Narrowing]:
    """A short name means a file that the model has quoted, else one whose code it has seen, else one named to it."""
    return [
        lambda paths: [path for path in paths if any(path == cited for cited, _ in quoted)],
        lambda paths: [path for path in paths if any(path == place.path for place in context.read)],
        lambda paths: named_in(context.shown, paths),
    ]


def check_prose(prose: str, context: ToolContext, quoted: Sequence[tuple[str, range]] = ()) -> str:
    """Blocks. As `check_summary`. Where the run kept what it `told`, a mention must touch that, or a true quote."""
    narrowings = known_files(context, quoted)
    if (told := context.told) is None:
        return check_summary(prose, context.snapshot, narrowings=narrowings)

    @cache
    def known(path: str) -> set[int]:
        lines = split_lines(context.snapshot.text_or_none(path) or "")
        shown = {number for text in told for number in _lines_in(text, path, lines)}
        return shown.union(*(place for where, place in quoted if where == path))

    def was_shown(path: str, first: int, last: int) -> bool:
        return any(first <= number <= last for number in known(path))

    return check_summary(prose, context.snapshot, was_shown, narrowings)


def _lines_in(text: str, path: str, lines: Sequence[str]) -> Iterator[int]:
    """The lines of a file that a brief or a tool's result shows under their numbers, or names as a range's ends."""
    named = [(it.start_line, it.end_line) for it in citations(text) if it.path.removeprefix("./") == path]
    outlined = _OUTLINED.findall(text) if text.startswith(f"{path}, ") else []
    yield from (int(end) for ends in (*named, *outlined) for end in ends)
    # A short line, such as a brace, may stand at the same number in another file. It counts by the row above it.
    in_file = False
    for row in text.split("\n"):
        if found := _NUMBERED.match(row):
            number = int(found[1])
            code = squeeze("".join(lines[number - 1 : number]))[:_COMPARED_CHARS]
            in_file = squeeze(found[2]).startswith(code) and (in_file or len(code) >= _TELLING_CHARS)
            if in_file:
                yield number
        elif not row.lstrip().startswith("-|"):  # A removed line has no number.
            in_file = row.removeprefix("## ").startswith(path)
