"""Rich's Markdown, with lists that read as they were typed and headings that stay at the left."""

from typing import ClassVar

from rich.console import Console, ConsoleOptions, JustifyMethod, RenderResult
from rich.markdown import Heading, ListItem, Markdown

from sidecar.cli.console.terminal import Hanging


class _Item(ListItem):
    def render_bullet(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Hanging(self.elements, "• ")

    def render_number(self, console: Console, options: ConsoleOptions, number: int, last_number: int) -> RenderResult:
        yield Hanging(self.elements, f"{number}. ")


class _Heading(Heading):
    LEVEL_ALIGN: ClassVar[dict[str, JustifyMethod]] = {}


class TerminalMarkdown(Markdown):
    elements = Markdown.elements | {"list_item_open": _Item, "heading_open": _Heading}
