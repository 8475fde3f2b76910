"""Styled writing. Strings are never markup here, and control characters are replaced whatever view they come from."""

import contextlib
import dataclasses
import sys
from collections.abc import Callable, Iterable, Iterator

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.live import Live
from rich.segment import Segment
from rich.text import Text
from rich.theme import Theme

from sidecar.cli.console.streams import closed_pipe_as_on_posix, printable

MAX_PROSE_WIDTH = 110

# The theme uses only the terminal's own palette, which suits its background.
_THEME = Theme(
    {
        "error": "bold red",
        "warning": "bold yellow",
        "info": "bold blue",
        "good": "green",
        "place": "cyan",
        "gutter": "dim",
        "added": "green",
        "removed": "red",
        "markdown.code": "magenta",
        "markdown.code_block": "none",
        "markdown.link_url": "cyan",
        "markdown.h1": "bold",
        "markdown.h2": "bold",
        "markdown.h3": "bold",
    }
)
_UNWRAPPED = 1_000_000


def show(view: RenderableType) -> None:
    """Writes a result. In a pipe it has no styles, and no line is wrapped."""
    with closed_pipe_as_on_posix():
        Terminal().print(view, crop=False)


def paragraphs(*views: RenderableType) -> Group:
    return Group(*[part for view in views for part in (Text(), view)][1:])


@contextlib.contextmanager
def live(view: Callable[[], RenderableType], *, stderr: bool = True) -> Iterator[None]:
    """Keeps redrawing a view. Progress is erased at the end, and a result stays. What is told appears above it."""
    with Live(
        console=Terminal(stderr), get_renderable=view, transient=stderr, redirect_stdout=False, refresh_per_second=10
    ):
        yield


class Terminal(Console):
    def __init__(self, stderr: bool = False) -> None:
        stream = sys.stderr if stderr else sys.stdout
        width = None if stream.isatty() else _UNWRAPPED
        super().__init__(file=stream, width=width, theme=_THEME, markup=False, emoji=False, highlight=False)

    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        options = options or self.options
        # Rich's wrapping is most of the cost of a long report, and few lines need it.
        if isinstance(renderable, Text) and _fits_on_one_line(renderable, options):
            segments = Text.assemble(renderable).render(self, renderable.end)
        else:
            segments = super().render(renderable, options)
        for segment in segments:
            yield segment if segment.control else Segment(printable(segment.text), segment.style)

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


@dataclasses.dataclass(frozen=True)
class Folding:
    """Two parts on one line if they fit there, and otherwise the second indented under the first, or put above it."""

    head: Text
    tail: Text
    gap: Text | str = "  "
    tail_above: bool = False

    @property
    def line(self) -> Text:
        return Text.assemble(self.head, self.gap, self.tail) if self.tail else self.head

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        if self.line.cell_len <= options.max_width or not self.tail:
            yield self.line
        elif self.tail_above:
            yield from (self.tail, self.head)
        else:
            yield from (self.head, Hanging(self.tail, "  "))


@dataclasses.dataclass(frozen=True)
class Tail:
    """The last lines of a text that fit the screen beside `spare` others. What scrolled off could not be erased."""

    text: Text
    spare: int

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        lines = self.text.wrap(console, min(options.max_width, MAX_PROSE_WIDTH))
        yield from lines[-max(1, console.height - self.spare) :]


@dataclasses.dataclass(frozen=True)
class Hanging:
    """A view beside a margin, which is `first` on its first line and `rest`, or as many spaces, on the others."""

    view: RenderableType
    first: Text | str = ""
    rest: Text | None = None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        first = Text(self.first) if isinstance(self.first, str) else self.first
        rest = self.rest or Text(" " * first.cell_len)
        width = min(options.max_width, MAX_PROSE_WIDTH) if console.file.isatty() else options.max_width
        inside = options.update_width(max(width - first.cell_len, 10))
        for number, segments in enumerate(console.render_lines(self.view, inside, pad=False)):
            pieces = ((segment.text, segment.style or "") for segment in segments)
            line = Text.assemble(rest if number else first, *pieces, no_wrap=True)
            line.rstrip()
            yield line


def _fits_on_one_line(text: Text, options: ConsoleOptions) -> bool:
    """Whether a text is drawn as it is, with nothing to wrap, pad or expand."""
    is_padded = (text.justify or options.justify or "default") != "default"
    return not is_padded and text.plain.isprintable() and text.cell_len <= options.max_width
