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

# These are a numbered line of code, as tools and briefs show it, and the range that starts a row of an outline.
_NUMBERED = re.compile(r" *(?P<number>\d{1,9})(?::?\t|[ +]?\|)(?P<code>.*)")
_OUTLINED = re.compile(r"^(\d{1,9})-(\d{1,9})\t", re.MULTILINE)
# A long line may have been cut when it was shown, so only its start is compared.
_COMPARED_CHARS = 40
# A shorter line, such as a brace, may stand at the same number in another file.
_TELLING_CHARS = 8

# The path and the lines of each quote that has been found so far.
Quoted = Sequence[tuple[str, range]]


def note_result(call: ToolCall, result: str, context: ToolContext) -> None:
    """Keeps a result, unless it is a "nothing found" that may only repeat a place which the model itself gave."""
    if "\n" in result or not any(citations(json.dumps(call.arguments))):
        context.shown.append(result)
        if context.told is not None:
            context.told.append(result)


def known_files(context: ToolContext, quoted: Quoted = ()) -> list[Narrowing]:
    """A short name means a file that the model has quoted, else one whose code it has seen, else one named to it."""
    return [
        lambda paths: [path for path in paths if any(path == cited for cited, _ in quoted)],
        lambda paths: [path for path in paths if any(path == place.path for place in context.read)],
        lambda paths: named_in(context.shown, paths),
    ]


def check_prose(prose: str, context: ToolContext, quoted: Quoted = ()) -> str:
    """Checks the mentions in a model's words, as `check_summary` does. It blocks.

    If the run kept what it `told` the model, a mention must also touch a line of that, or of a true quote.
    """
    narrowings = known_files(context, quoted)
    if (told := context.told) is None:
        return check_summary(prose, context.snapshot, narrowings=narrowings)

    @cache
    def known_lines(path: str) -> set[int]:
        lines = split_lines(context.snapshot.text_or_none(path) or "")
        shown = {number for text in told for number in _lines_in(text, path, lines)}
        return shown.union(*(numbers for quoted_path, numbers in quoted if quoted_path == path))

    def was_shown(path: str, first: int, last: int) -> bool:
        return any(first <= number <= last for number in known_lines(path))

    return check_summary(prose, context.snapshot, was_shown, narrowings)


def _lines_in(text: str, path: str, lines: Sequence[str]) -> Iterator[int]:
    """The lines of a file that a brief or a tool's result shows under their numbers, or names as a range's ends."""
    for citation in citations(text):
        if citation.path.removeprefix("./") == path:
            yield from (citation.start_line, citation.end_line)
    is_its_outline = text.startswith(f"{path}, ")
    if is_its_outline:
        yield from (int(end) for ends in _OUTLINED.findall(text) for end in ends)
    yield from _numbered_lines_in(text, path, lines)


def _numbered_lines_in(text: str, path: str, lines: Sequence[str]) -> Iterator[int]:
    """A short line counts only if the row above it was the file's heading, or another of its lines."""
    is_in_file = False
    for row in text.split("\n"):
        if numbered := _NUMBERED.match(row):
            number = int(numbered["number"])
            code = squeeze("".join(lines[number - 1 : number]))[:_COMPARED_CHARS]
            is_in_file = squeeze(numbered["code"]).startswith(code) and (is_in_file or len(code) >= _TELLING_CHARS)
            if is_in_file:
                yield number
        elif not row.lstrip().startswith("-|"):  # A removed line has no number.
            is_in_file = row.removeprefix("## ").startswith(path)
