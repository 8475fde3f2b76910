"""A file's bytes with what a query captured in them, and the text that describes a definition."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

MAX_SIGNATURE = 200
MAX_DOC = 160

# A definition is described from no more than this, so that a minified file does not take quadratic time.
_SIGNATURE_BYTES = 4 * MAX_SIGNATURE
_HEAD_BYTES = 2 * MAX_SIGNATURE
_DOC_BYTES = 4 * MAX_DOC
_DOC_LINES = 6

_KEYWORDS = re.compile(rb"\s*+(?P<keywords>[a-z ]*+)")
_SPACE = re.compile(rb"\s*")
_NEXT_LINE = re.compile(rb"[ \t]*\n?[ \t]*")
_DOC_MARKS = re.compile(r"""^(?:[rRuU]?["']{1,3}|/[/*]+!?|\*+/?|#+:?|--+(?:\[=*\[)?)|(?:["']{3}|\*/)$|</?summary>""")
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_PROSE = re.compile(r"(?![@!]|<inheritdoc|MARK:|eslint-|go:|nolint|shellcheck ).*[^\W_]")


class ByteRange(NamedTuple):
    start: int
    end: int


class Description(NamedTuple):
    """The last fields of a `Definition`. The lines include the decorators, and the signature does not."""

    start_line: int
    end_line: int
    signature: str
    doc: str


class CapturedText:
    """`captures` holds, for each label of the query, its ranges in order."""

    def __init__(self, data: bytes, captures: Mapping[str, list[ByteRange]]) -> None:
        self.data = data
        self._captures = captures
        self._comments = self.captured("comment")
        self._line_starts = list(accumulate(map(len, data.splitlines(keepends=True)), initial=0))
        self._past_decorator = {start: self._skip_space(end) for start, end in self.captured("decorator")}
        self._decorator_before = {after: start for start, after in self._past_decorator.items()}

    def captured(self, label: str) -> list[ByteRange]:
        return self._captures.get(label, [])

    def text(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def describe(self, extent: ByteRange, name: ByteRange, docstring: ByteRange | None) -> Description:
        start = top = self._with_keywords(extent.start)
        while top in self._decorator_before:
            top = self._decorator_before[top]
        while self._past_decorator.get(start, name.end) <= name.start:
            start = self._past_decorator[start]
        doc = self._first_words([docstring] if docstring else self._comments_above(top))
        end = extent.end
        while end > name.end and self.data[end - 1] in b" \t\n":
            end -= 1
        return Description(self.line_at(top), self.line_at(end - 1), self._signature(start, name, end), doc)

    def _with_keywords(self, start: int) -> int:
        """Moves a definition's start back over words such as `export const`, which lie outside its node."""
        lead = _KEYWORDS.fullmatch(self.data, self._line_start(start), start)
        return lead.start("keywords") if lead else start

    def _signature(self, start: int, name: ByteRange, end: int) -> str:
        """A signature runs to the end of the line on which the brackets after the name close."""
        data, end = self.data, min(end, name.end + _SIGNATURE_BYTES)
        stop = data.find(b"\n", name.end, end)
        while stop >= 0 and data.count(b"(", name.end, stop) > data.count(b")", name.end, stop):
            stop = data.find(b"\n", stop + 1, end)
        stop = end if stop < 0 else stop
        head = data[start : min(name.start, start + _HEAD_BYTES)]
        if (opening := head.find(b"{")) >= 0 and (closing := data.rfind(b"}", start, name.start)) >= 0:
            # The name follows the body, as in `typedef struct { ... } point`.
            code = self._without_comments(start, start + opening) + "{…}" + self._without_comments(closing + 1, stop)
        else:
            code = self._without_comments(max(start, name.start - len(head)), stop)
        signature = " ".join(code.split()).replace("( ", "(").replace(", )", ")").replace(" )", ")")
        return _clipped(signature.rstrip(" {[:;,=\\"), MAX_SIGNATURE)

    def _without_comments(self, start: int, end: int) -> str:
        pieces, comments = [], self._comments
        for comment in comments[bisect_left(comments, (start,)) : bisect_left(comments, (end,))]:
            pieces.append(self.data[start : comment.start])
            start = comment.end
        return b" ".join([*pieces, self.data[start:end]]).decode(errors="ignore")

    def _comments_above(self, top: int) -> list[ByteRange]:
        """Finds a block comment, or a run of line comments, just above. Only a `/**` comment may stand apart."""
        last = first = bisect_left(self._comments, (top,))
        while first:
            start, end = self._comments[first - 1]
            end -= self.data.endswith(b"\n", start, end)
            gap = _SPACE if self.data.startswith(b"/**", start) else _NEXT_LINE
            if not gap.fullmatch(self.data, end, top) or self._skip_space(self._line_start(start)) != start:
                break
            first, top = first - 1, start
            if self.data.startswith(b"/*", start):
                break
        return self._comments[first:last]

    def _first_words(self, comments: list[ByteRange]) -> str:
        """Takes the first line of prose, and the rest of its sentence if that wraps."""
        doc = ""
        for start, end in comments:
            opening = self.text(start, min(end, start + _DOC_BYTES)).removesuffix("\n")
            for line in opening.split("\n", _DOC_LINES)[:_DOC_LINES]:
                if _PROSE.match(words := _DOC_MARKS.sub("", line.strip()).strip()):
                    doc = f"{doc} {_SENTENCE_END.split(words)[0]}" if doc else words
                    if not doc.endswith((".", "!", "?", "。", ":")) and len(doc) < MAX_DOC:
                        continue
                if doc:
                    return _clipped(doc, MAX_DOC)
        return doc

    def _line_start(self, offset: int) -> int:
        """Goes no further back than a signature is long."""
        return max(self._line_starts[self.line_at(offset) - 1], offset - MAX_SIGNATURE)

    def _skip_space(self, offset: int) -> int:
        space = _SPACE.match(self.data, offset)
        return space.end() if space else offset


def _clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
