"""A file as the rules read it: without its comments, and with its brackets paired."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

STRING = r""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'"""

_LONG_STRING = r"`(?:\\.|[^`\\])*+`"
_HASH = r"(?<!\S)#[^\n]*"
_SLASHES = r"(?<![:\\])//[^\n]*|(?<![\w*/])/\*.*?(?:\*/|\Z)"
_MARKUP = r"<!--.*?(?:-->|\Z)"


class _Comments(NamedTuple):
    """For files with these endings: the patterns of the strings, in which no comment starts, and of the comments."""

    endings: tuple[str, ...]
    strings: str
    comments: str


# The first that fits a file counts.
_COMMENTS = (
    _Comments((".blade.php",), "", r"\{\{--.*?(?:--\}\}|\Z)"),
    _Comments((".erb",), "", r"<%\s*#.*?(?:%>|\n|\Z)"),
    _Comments((".py",), STRING, rf"{_HASH}|^[ \t]*\"\"\".*?(?:\"\"\"|\Z)"),
    _Comments((".vue", ".svelte"), STRING, rf"{_MARKUP}|{_SLASHES}"),
    _Comments((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".go"), f"{STRING}|{_LONG_STRING}", _SLASHES),
    _Comments((".php", ".java", ".kt", ".cs", ".rs", ".prisma"), STRING, _SLASHES),
    _Comments((".html", ".htm", ".txt", ".xml", ".j2", ".jinja", ".jinja2"), "", r"\{#[^\n]{0,500}?#\}"),
    _Comments(("",), STRING, _HASH),
)
_TOKENS = rf"(?s:\"\"\".*?\"\"\")|(?<!\w\w)(?:{STRING})|{_LONG_STRING}|[()\[\]{{}}]"
_OPENER = {")": "(", "]": "[", "}": "{"}
_LOOK_BACK_CHARS = 300


class Extent(NamedTuple):
    """Two offsets in a text, which unpack into the arguments of a pattern's search."""

    start: int
    end: int


class SourceText:
    """A file's text. `code` has spaces in place of the comments of `whole`, so an offset means the same in both."""

    def __init__(self, path: str, whole: str) -> None:
        self.path = path
        self.whole = whole

    @cached_property
    def code(self) -> str:
        _, strings, comments = next(syntax for syntax in _COMMENTS if self.path.endswith(syntax.endings))
        pattern = f"(?P<comment>{comments})" + (f"|{strings}" if strings else "")
        return re.sub(pattern, _without_comment, self.whole, flags=re.DOTALL | re.MULTILINE)

    def all(self, pattern: str, within: Extent | None = None) -> Iterator[re.Match[str]]:
        """Each match of a pattern in the code, or in a part of it."""
        return re.compile(pattern, re.MULTILINE).finditer(self.code, *(within or ()))

    def first(self, pattern: str, within: Extent | None = None) -> re.Match[str] | None:
        return next(self.all(pattern, within), None)

    def at(self, pattern: str, offset: int, end: int | None = None) -> re.Match[str] | None:
        """A match that starts at the offset."""
        return re.compile(pattern).match(self.code, offset, len(self.code) if end is None else end)

    def before(self, pattern: str, offset: int) -> re.Match[str] | None:
        """A short match that ends at the offset."""
        return re.compile(rf"(?:{pattern})\Z").search(self.code, max(offset - _LOOK_BACK_CHARS, 0), offset)

    def inside(self, opening: int) -> Extent:
        """What the bracket at that offset holds. It is empty if the bracket is never closed."""
        return Extent(opening + 1, self._closings.get(opening, opening + 1))

    def opening(self, closing: int) -> int | None:
        """The offset of the bracket that the one at this offset closes."""
        return self._openings.get(closing)

    def items(self, opening: int) -> Iterator[Extent]:
        """What a bracket holds, split at its own commas, without the space before each part."""
        start, end = self.inside(opening)
        offset, tokens = start, re.compile(rf"{STRING}|{_LONG_STRING}|[,(\[{{]")
        while match := tokens.search(self.code, offset, end):
            offset = self._closings.get(match.start(), match.end())
            if match[0] == ",":
                yield self._trimmed(start, match.start())
                start = offset
        if self.code[start:end].strip():
            yield self._trimmed(start, end)

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def column_at(self, offset: int) -> int:
        """The column of an offset, in bytes as the graph counts it."""
        return len(self.whole[self._line_starts[self.line_at(offset) - 1] : offset].encode(errors="replace"))

    def _trimmed(self, start: int, end: int) -> Extent:
        return Extent(end - len(self.code[start:end].lstrip()), end)

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.whole.split("\n")), initial=0))

    @cached_property
    def _closings(self) -> dict[int, int]:
        """Where each bracket closes. One of the wrong kind is passed over, since markup has many in its prose."""
        closings, unclosed = {}, list[int]()
        for match in self.all(_TOKENS):
            if match[0] in "([{":
                unclosed.append(match.start())
            elif unclosed and _OPENER.get(match[0]) == self.code[unclosed[-1]]:
                closings[unclosed.pop()] = match.start()
        return closings

    @cached_property
    def _openings(self) -> dict[int, int]:
        return {closing: opening for opening, closing in self._closings.items()}


def words_of(name: str) -> list[str]:
    """The words of a name in lower case, whichever way it joins them."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name)]


def type_name(name: str) -> str:
    """The class that a variable or a table is named after: `OrderLine` for `order_lines`."""
    joined = "".join(map(str.capitalize, words_of(name)))
    return re.sub(r"(?<=ss|sh|ch)es$|(?<=x)es$|(?<![su])s$", "", re.sub(r"ies$", "y", joined))


def capitalised(name: str) -> str:
    return name[:1].upper() + name[1:]


def camel_case(name: str) -> str:
    return re.sub(r"[-_](?P<letter>\w)", lambda match: match["letter"].upper(), name)


def _without_comment(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0]) if match["comment"] else match[0]
