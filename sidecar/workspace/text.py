"""Bytes to text, and places in text. Inside the product every line ends in a line feed, and only there."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

_LINE_END = re.compile(r"\r\n|\r|\n")
# A terminal's bell, backspace and escape belong to text, and so do the keys that Vim's scripts hold. chardet would take
# them for a binary file or ISO-2022. Bytes 1 and 2 must stay, as they number planes of UTF-32, such as emoji's.
_TEXT_CONTROLS = b"\a\b\x1b\x12\x16\x17"
_BLANKED_CONTROLS = bytes.maketrans(_TEXT_CONTROLS, b" " * len(_TEXT_CONTROLS))
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Span:
    """A stretch of a text, as offsets in characters."""

    start: int
    end: int


def encoding_of(data: bytes) -> str | None:
    """The encoding in which bytes are read, or None if they are not text."""
    import chardet  # Its import and its first call take 0.1 s, which a command that reads no file is spared.

    # DOS and old Mac code pages are left out, since they win too many guesses.
    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(data.translate(_BLANKED_CONTROLS), encoding_era=era, max_bytes=len(data) or 1)["encoding"]


def encoding_to_write(data: bytes) -> str:
    """The encoding for a file's next version. A file that is plain ASCII so far takes UTF-8, whatever it declares."""
    return "utf-8" if data.isascii() and b"\0" not in data else encoding_of(data) or "utf-8"


def decode(data: bytes) -> str | None:
    """The text as an editor shows it, or None if the bytes are not text."""
    encoding = encoding_of(data)
    return encoding and normalize(data.decode(encoding, errors="replace"))


def normalize(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def whole_characters(text: str) -> str:
    """Replaces halves of surrogate pairs, which cannot be stored or sent, with a sign as wide in every encoding."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def line_end_of(raw: str) -> str:
    """The line end that a text, not yet normalized, uses first."""
    found = _LINE_END.search(raw)
    return found[0] if found else "\n"


def split_lines(text: str) -> list[str]:
    """The lines as editors count them. Unlike in `str.splitlines`, a form feed or U+2028 ends no line."""
    return text.removesuffix("\n").split("\n") if text else []


def lines_with_ends(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


@lru_cache(maxsize=8)
def line_starts(text: str) -> Sequence[int]:
    """The offset of each line, and of one more past the end. They are kept, as one text may have many findings."""
    return (0, *accumulate([len(line) + 1 for line in text.split("\n")]))


def line_at(text: str, offset: int) -> int:
    return bisect_right(line_starts(text), min(offset, len(text)))


def line_range(text: str, span: Span) -> tuple[int, int]:
    """The first and last line that a span touches."""
    return line_at(text, span.start), line_at(text, max(span.start, span.end - 1))


def whole_lines(text: str, span: Span) -> Span:
    """The span widened to the lines that it touches, without the last line feed."""
    end = text.find("\n", max(span.start, span.end - 1))
    return Span(text.rfind("\n", 0, span.start) + 1, len(text) if end < 0 else end)


def span_of_lines(text: str, first: int, last: int) -> Span:
    """The span of an inclusive range of lines, without the last line feed."""
    starts = line_starts(text)
    start, stop = (starts[min(max(line, 0), len(starts) - 1)] for line in (first - 1, last))
    return Span(start, max(start, stop - 1))


def text_of_lines(text: str, first: int, last: int) -> str:
    """An inclusive range of lines, without the last line feed."""
    span = span_of_lines(text, first, last)
    return text[span.start : span.end]


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(number: int, noun: str) -> str:
    """A number with its noun, as in "1 file" and "2 fixes"."""
    plural = noun + ("es" if noun.endswith(("ch", "x")) else "s")
    return f"{number:,} {noun if number == 1 else plural}"
