"""A model's Markdown. Its checked citations open from the current folder, and they are its only links."""

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text

from sidecar.cli.paths import shown_path
from sidecar.cli.views.code import address
from sidecar.grounding.citations import citations

# While Markdown is parsed, one private-use character stands for each citation: `__init__.py` must not turn bold.
_FIRST_MARK = 0xF0000
_MARK = re.compile("([\U000f0000-\U0010ffff])")


class _Link(NamedTuple):
    words: str
    address: str


def prose(markdown: str, root: str | None = None) -> RenderableType:
    """Markdown, rendered unless it goes to a pipe. With a root, it is a summary, whose citations were checked."""
    text, links = _MARK.sub("\ufffd", markdown).strip(), {}
    for number, citation in enumerate(reversed(list(citations(text))) if root else []):
        assert root
        lines = "-".join(map(str, dict.fromkeys([citation.start_line, citation.end_line])))
        mark = chr(_FIRST_MARK + number)
        words = f"{shown_path(root, citation.path)}:{lines}"
        links[mark] = _Link(words, address(root, citation.path, citation.start_line))
        text = text[: citation.span.start] + mark + text[citation.span.end :]
    return _rendered(text, links) if sys.stdout.isatty() else Text(_unmarked(text, links))


def _unmarked(text: str, links: dict[str, _Link]) -> str:
    return _MARK.sub(lambda found: links[found[0]].words if found[0] in links else found[0], text)


def _rendered(text: str, links: dict[str, _Link]) -> RenderableType:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

    from sidecar.cli.views.terminal_markdown import TerminalMarkdown

    def linked(token: Token) -> Iterator[Token]:
        if token.type not in ("text", "code_inline"):
            yield token.copy(type="hardbreak") if token.type == "softbreak" else token
            return
        for part in filter(None, _MARK.split(token.content)):
            if part in links:
                yield Token("link_open", "a", 1, attrs={"href": links[part].address})
                yield Token("text", "", 0, content=links[part].words)
                yield Token("link_close", "a", -1)
            else:
                yield token.copy(content=part)

    # Links, and what looks like HTML, show as they were typed: nothing hides an address, and `List<T>` survives.
    parser = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference", "entity"])
    view = TerminalMarkdown("", code_theme="ansi_light")
    view.parsed = parser.parse(text)
    for block in view.parsed:
        block.content = _unmarked(block.content, links)
        block.children = block.children and [part for token in block.children for part in linked(token)]
    return view
