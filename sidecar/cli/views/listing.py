"""Rows under headings, as aligned columns or as a Markdown table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

from rich.console import Console, ConsoleOptions, RenderableType
from rich.text import Text

from sidecar.cli.console.streams import one_line
from sidecar.markdown import plain

_GAP = "  "
_NARROW = 100


@dataclass(frozen=True)
class Listing:
    """A table with one line a row. A narrow terminal does without the `minor` columns, and then the rows' ends."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Text | str]]
    when_empty: str
    numeric: Sequence[str] = ()
    minor: Sequence[str] = ()

    def markdown(self) -> str:
        if not self.rows:
            return self.when_empty
        rule = ["--:" if heading in self.numeric else "---" for heading in self.headings]
        rows = [[plain(str(cell)) for cell in row] for row in self.rows]
        return "\n".join(f"| {' | '.join(row)} |" for row in [self.headings, rule, *rows])

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        if not self.rows:
            yield Text(self.when_empty)
            return
        rows = [[Text(heading.upper(), "dim") for heading in self.headings]]
        rows += [[Text(one_line(cell)) if isinstance(cell, str) else cell.copy() for cell in row] for row in self.rows]
        for heading, column in zip(self.headings, zip(*rows, strict=True), strict=True):
            width = max(cell.cell_len for cell in column)
            for cell in column:
                cell.align("right" if heading in self.numeric else "left", width)
        shown = [options.max_width >= _NARROW or heading not in self.minor for heading in self.headings]
        for row in rows:
            line = Text(_GAP, no_wrap=True, overflow="ellipsis").join(compress(row, shown))
            line.rstrip()
            yield line
