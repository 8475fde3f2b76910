"""The progress of indexing: a bar on a terminal and one line in a pipe, if there is enough to do."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from sidecar.cli.console.streams import is_live, tell

if TYPE_CHECKING:
    from rich.console import RenderableType

# Fewer files than this are parsed before a bar could be read.
_WORTH_SHOWING = 50


@contextlib.contextmanager
def index_progress(doing: str = "indexing") -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the files done and to do."""
    counts: list[int] = []

    def progress(done: int, total: int) -> None:
        if total < _WORTH_SHOWING:
            return
        first, counts[:] = not counts, [done, total]
        if first and is_live(sys.stderr):
            from sidecar.cli.console.terminal import live

            display.enter_context(live(lambda: _bar(doing, *counts)))
        elif first:
            tell(f"{doing} {total:,} files")

    with contextlib.ExitStack() as display:
        yield progress


def _bar(doing: str, done: int, total: int) -> "RenderableType":
    from rich.text import Text

    full = 30 * done // total
    return Text.assemble(f"{doing} ", ("━" * full, "cyan"), ("─" * (30 - full), "dim"), f" {done:,} of {total:,} files")
