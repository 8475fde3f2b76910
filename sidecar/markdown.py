"""Puts text from models and repositories into Markdown, so that the only live links are those that the product made."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from sidecar.grounding.citations import citations
from sidecar.workspace.text import normalize

# It gives the address of a path and a line, or None to show that place as plain code.
Link = Callable[[str, int], str | None]

# Renderers differ in whether a bar ends a table's cell, and so in where a code span ends.
_READERS = (MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table"))
# These could move a terminal's cursor, or turn the direction of the text around them.
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MARKUP_IN_A_LINE = re.compile(
    r"""[\\`*\[\]<|~$]
      | (?<![^\W_])_ | _(?![^\W_])  # An underscore is markup only at the edge of a word.
      | :(?=//) | (?<=www)\.        # Viewers make links of bare addresses.
      | ^[#>+=-]                    # These start a heading, a quotation or a list.
    """,
    re.VERBOSE,
)
# An escape and a code span are matched only to be kept as they are. All else is made harmless.
_INLINE_MARKUP = re.compile(
    r"""(?P<escaped>\\[^\w\s])
      | (?P<code>(?<!`)(?P<ticks>`++)(?:(?!\n\n).){1,2000}?(?<!`)(?P=ticks)(?!`))
      | !?\[(?P<label>[^\[\]<`\\\n]{0,300})\]\((?P<target>(?=[^()`\s]{0,100}?[:/])[^()`\s]{1,2000})\)
      | <?(?P<url>\b(?:[a-z][a-z0-9+.-]{1,20}://|www\.)[^\s<>`]*[^\s<>`.,;:!?)])>?
      | (?P<live><(?=\S)|\](?=[(:])|`)
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


def prose(text: str, link: Link | None = None) -> str:
    """A model's Markdown with its formatting kept, and its HTML, images and links shown as text.

    With `link`, the text has been through grounding, and the citations that passed become links.
    """
    grounded = {(citation.path, citation.start_line) for citation in citations(text)}
    text = _CONTROL_CHARACTER.sub("\ufffd", normalize(text)).strip("\n")
    made_links: set[str] = set()

    def linked(path: str, line: int) -> str | None:
        address = link(path, line) if link and (path, line) in grounded else None
        made_links.add(_READERS[0].normalizeLink(link_destination(address or "")))
        return address

    shown = "".join(piece if is_code else _defused(piece, linked) for is_code, piece in _split_at_code_blocks(text))
    # Escaping can change how the rest is parsed, so the result is read back, and is shown verbatim if in doubt.
    return (
        shown if all(_is_inert(reader.parse(f"{shown}\n\n# end"), made_links) for reader in _READERS) else fenced(text)
    )


def place(path: str, first: int, last: int, link: Link) -> str:
    """`path:first-last` as code, which is a link if `link` gives it an address."""
    label = code(f"{path}:{first}" + (f"-{last}" if last != first else ""))
    return f"[{label}]({link_destination(address)})" if (address := link(path, first)) else label


def plain(text: str) -> str:
    """Any text as one line in which nothing is markup."""
    line = " ".join(_CONTROL_CHARACTER.sub("\ufffd", text).split())
    escaped = _MARKUP_IN_A_LINE.sub(r"\\\g<0>", line)
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", escaped)  # A number at the start would begin a list.


def verbatim(text: str) -> str:
    """Any text with its lines kept, and no link, HTML or code in it. A longer text only adds to the result."""
    return re.sub(r"[\\`\[\]<~@:]|(?<=www)\.", r"\\\g<0>", _CONTROL_CHARACTER.sub("\ufffd", text))


def code(text: str) -> str:
    """Any text as a code span."""
    line = _CONTROL_CHARACTER.sub("\ufffd", text).replace("\n", " ") or " "
    ticks, pad = "`" * (_longest_ticks(line) + 1), " " if "`" in line else ""
    return f"{ticks}{pad}{line}{pad}{ticks}"


def fenced(text: str, language: str = "") -> str:
    """Any text as a code block, whose fence is longer than any run of backticks in it."""
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return "\n".join([fence + language, _CONTROL_CHARACTER.sub("\ufffd", normalize(text)).rstrip("\n"), fence])


def link_destination(address: str) -> str:
    """Escapes an address, so that nothing in it can end a link."""
    return quote(address, safe="%/:#?=&@+,;~!$", errors="replace")


def _split_at_code_blocks(text: str) -> Iterator[tuple[bool, str]]:
    """The text in pieces, each with whether it is a code block."""
    lines, done = re.findall(r".*\n|.+", text), 0
    for token in MarkdownIt("commonmark", {"html": False}).disable(["inline", "reference"]).parse(text):
        if token.type in ("fence", "code_block") and token.map:
            start, end = token.map
            yield False, "".join(lines[done:start])
            yield True, "".join(lines[start:end])
            done = end
    yield False, "".join(lines[done:])


def _defused(text: str, link: Link) -> str:
    """Makes links of the citations in a piece of prose, and plain text of all else that is live in it."""
    shown, done = "", 0
    for citation in citations(text):
        start, end = citation.span.start, citation.span.end
        if text[start - 1 : start] == text[end : end + 1] == "`":
            start, end = start - 1, end + 1
        is_inside_longer_code_span = text.count("`", done, start) % 2 == 1
        if start >= done and not is_inside_longer_code_span and link(citation.path, citation.start_line):
            # An exclamation mark just before the link would turn it into an image.
            ahead = re.sub(r"(?<!\\)!\Z", r"\\!", _INLINE_MARKUP.sub(_as_text, text[done:start]))
            shown += ahead + place(citation.path, citation.start_line, citation.end_line, link)
            done = end
    return shown + _INLINE_MARKUP.sub(_as_text, text[done:])


def _as_text(piece: re.Match[str]) -> str:
    if piece["target"]:
        return f"{plain(piece['label'])} ({code(piece['target'])})"
    if piece["url"]:
        return code(piece["url"])
    return "\\" + piece[0] if piece["live"] else piece[0]


def _is_inert(tokens: list[Token], links: set[str]) -> bool:
    """Whether a parse holds nothing live but these links, and still ends in the heading that was put after it."""
    everything = [token for block in tokens for token in (block, *(block.children or ()))]
    return tokens[-1].type == "heading_close" and not any(_is_live(token, links) for token in everything)


def _is_live(token: Token, allowed_links: set[str]) -> bool:
    if token.type == "link_open":
        return token.attrs["href"] not in allowed_links
    if token.type == "fence":
        return "mermaid" in token.info.lower()  # Some viewers draw these diagrams, which can name an image.
    return token.type in ("html_block", "html_inline", "image")


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
