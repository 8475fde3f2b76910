"""Places and lines of code: a link, a numbered excerpt, an underlined quote, a diff."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from rich.cells import cell_len
from rich.console import Group
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from sidecar.cli.console.streams import printable
from sidecar.cli.paths import shown_path
from sidecar.report import Finding, Reference
from sidecar.workspace.text import clip, counted, split_lines

MAX_LINE_CHARS = 200
MAX_QUOTE_LINES = 8
_CHARS_BEFORE = 20
_CHARS_AFTER = 120
_GUTTER_CELLS = 10
_DIFF_STYLES = {"+++ ": "bold", "--- ": "bold", "@@": "cyan", "+": "green", "-": "red"}


def address(root: str, path: str, line: int | None = None) -> str:
    """A file's URI. Terminals that can open a file at a line take the line from the fragment."""
    return Path(root, path).as_uri() + (f"#{line}" if line else "")


def place(root: str, path: str, *numbers: int) -> Text:
    """`path:line:column`, as a link."""
    words = ":".join([shown_path(root, path).replace("\n", "␊"), *map(str, numbers)])
    return Text.assemble((words, Style(color="cyan", link=address(root, path, *numbers[:1]))))


def gutter(label: object, width: int, bar: str = "│") -> Text:
    return Text.assemble((f"{label:>{width}} {bar} ", "gutter"))


def excerpt(reference: Reference, width: int, limit: int) -> Group:
    """The first lines of a reference, numbered, without the indentation that they share."""
    lines = [_cells(clip(line, MAX_LINE_CHARS)) for line in split_lines(reference.excerpt)[:limit]]
    while lines and not lines[-1].strip():
        lines.pop()
    indent = _indent(lines)
    colored = _colored([line[indent:] for line in lines], reference.path)
    return Group(*(_row(gutter(number, width), line) for number, line in enumerate(colored, reference.start_line)))


def quoted(finding: Finding, width: int) -> Iterator[Text]:
    """A finding's lines. A quote within one line is underlined, and a longer one has a bar beside it."""
    before, after = _context(finding)
    lines = _lines(before + finding.quote + after)
    indent = _indent(lines)
    colored = _colored([line[indent:] for line in lines], finding.path)
    if len(lines) == 1:
        start = cell_len(_cells(before)[indent:])
        end = cell_len(_cells(clip(before + finding.quote, MAX_LINE_CHARS))[indent:])
        colored[0].stylize("bold", max(len(_cells(before)) - indent, 0), len(_cells(before + finding.quote)) - indent)
        yield _row(gutter(finding.start_line, width), colored[0])
        yield _row(gutter("", width), Text(" " * start + "^" * max(end - start, 1), finding.severity))
        return
    for number, line in enumerate(colored[:MAX_QUOTE_LINES], finding.start_line):
        yield _row(gutter(number, width, "")[:-1] + Text("┃ ", finding.severity), line)
    if len(lines) > MAX_QUOTE_LINES:
        yield _row(gutter("", width, "┆"), Text(f"to line {finding.end_line}", "dim"))


def fixed(finding: Finding, replacement: str, width: int) -> Iterator[Text]:
    """A finding's lines as its fix leaves them, in full, since the user may apply it unseen otherwise."""
    before, after = _context(finding)
    lines = [_cells(line) for line in split_lines(before + replacement + after)]
    indent = min(_indent(_lines(before + finding.quote + after)), _indent(lines))
    if not "".join(lines).strip():
        yield _row(gutter("", width, "-"), Text("remove this code", "removed"))
        return
    for number, line in enumerate(lines, finding.start_line):
        yield Text.assemble((f"{number:>{width}} ", "gutter"), (f"+ {line[indent:]}".rstrip(), "added"))


def verbatim(text: str, width: int, limit: int, path: str = "") -> Iterator[Text]:
    """The first lines of a text beside the bar, coloured as the file `path` would be."""
    lines = _lines(text)
    for line in _colored(lines[:limit], path) if path else map(Text, lines[:limit]):
        yield _row(gutter("", width), line)
    if len(lines) > limit:
        rest = f"{counted(len(lines) - limit, 'more line')}, which --format markdown shows"
        yield _row(gutter("", width, "┆"), Text(rest, "dim"))


def diff(text: str) -> Segments:
    """A coloured diff. Segments keep tabs and long lines as they are, so that the output of a pipe is still a patch."""
    segments = []
    for line in split_lines(text):
        style = next((style for start, style in _DIFF_STYLES.items() if line.startswith(start)), "none")
        segments += [Segment(line, Style.parse(style)), Segment.line()]
    return Segments(segments)


def _context(finding: Finding) -> tuple[str, str]:
    """What stands around the quote on its lines, or a window of that if the quote would end out of sight."""
    before = finding.before
    reach = cell_len(_cells(before + finding.quote.partition("\n")[0]).lstrip())
    room = shutil.get_terminal_size().columns - _GUTTER_CELLS if sys.stdout.isatty() else MAX_LINE_CHARS
    if len(before.lstrip()) > _CHARS_BEFORE and reach > min(room, MAX_LINE_CHARS):
        before = "…" + before[-_CHARS_BEFORE:]
    return before, clip(finding.after, _CHARS_AFTER)


def _lines(text: str) -> list[str]:
    return [_cells(clip(line, MAX_LINE_CHARS)) for line in split_lines(text)] or [""]


def _cells(line: str) -> str:
    """The line as it will be drawn, so that it can be measured."""
    return printable(line).expandtabs(4)


def _indent(lines: list[str]) -> int:
    return min((len(line) - len(line.lstrip(" ")) for line in lines if line.strip()), default=0)


def _row(margin: Text, line: Text) -> Text:
    row = Text.assemble(margin, line, no_wrap=True, overflow="ellipsis")
    row.rstrip()
    return row


def _colored(lines: list[str], path: str) -> list[Text]:
    if not sys.stdout.isatty():
        return [Text(line) for line in lines]
    from pygments.token import Comment, Keyword, Name, Number, String
    from rich.syntax import ANSISyntaxTheme, Syntax

    styles = {
        Keyword: "blue",
        String: "green",
        Number: "green",
        Comment: "dim",
        Name.Function: "bold",
        Name.Class: "bold",
    }
    theme = ANSISyntaxTheme({token: Style.parse(style) for token, style in styles.items()})
    code = "\n".join(lines)
    colored = Syntax(code, Syntax.guess_lexer(path), theme=theme, background_color="default").highlight(code)
    return list(colored.split(allow_blank=True))[: len(lines)]
