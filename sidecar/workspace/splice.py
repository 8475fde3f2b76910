"""A file's new text as bytes, in which all that did not change keeps the bytes that it had."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.workspace.diff import hunks, lines_in
from sidecar.workspace.text import lines_with_ends, normalize

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKED = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")


class _Character(NamedTuple):
    """A line end of any kind is one line feed. Some encodings have two spellings of one character."""

    text: str
    data: bytes


def splice(data: bytes, encoding: str, new_text: str) -> bytes:
    """Raises `UnicodeError` if the encoding cannot hold the new text."""
    encoding = next((name for name in _MARKED if data.startswith("\ufeff".encode(name))), encoding)
    characters = list(_characters(data, encoding))
    mark = characters.pop(0).data if characters and characters[0].text == "\ufeff" else b""
    line_end = next((it.data for it in characters if it.text == "\n"), "\n".encode(encoding))
    parts, at = [mark], 0
    for old, new in _paired_lines("".join(it.text for it in characters), new_text):
        stretch, at = characters[at : at + len(old)], at + len(old)
        line_end = next((it.data for it in reversed(stretch) if it.text == "\n"), line_end)
        head = _shared_length(old, new)
        tail = _shared_length(old[head:][::-1], new[head:][::-1])
        spelling = {**dict(stretch[head : len(old) - tail]), "\n": line_end}
        parts += [it.data for it in stretch[:head]]
        parts += [spelling.get(it) or it.encode(encoding) for it in new[head : len(new) - tail]]
        parts += [it.data for it in stretch[len(old) - tail :]]
    spliced = b"".join(parts)
    if normalize(spliced[len(mark) :].decode(encoding, errors="replace")) != normalize(new_text):
        raise UnicodeError("the new bytes would read as another text")
    return spliced


def _characters(data: bytes, encoding: str) -> Iterator[_Character]:
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
    start, previous = 0, None
    for end in range(1, len(data) + 1):
        for text in decoder.decode(data[end - 1 : end], final=end == len(data)):
            character, start = _Character(text, data[start:end]), end
            if previous and (previous.text, text) == ("\r", "\n"):
                character = _Character("\n", previous.data + character.data)
            elif previous:
                yield _Character(normalize(previous.text), previous.data)
            previous = character
    if previous:
        yield _Character(normalize(previous.text), previous.data)


def _paired_lines(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Both texts from start to end, as stretches of lines that answer to each other."""
    was, now = lines_with_ends(old), lines_with_ends(new)
    at = 1
    for hunk in hunks(was, now):
        yield from ((line, line) for line in lines_in(was, range(at, hunk.old.start)))
        removed, added = lines_in(was, hunk.old), lines_in(now, hunk.new)
        if len(removed) == len(added):
            yield from zip(removed, added, strict=True)
        else:
            yield "".join(removed), "".join(added)
        at = hunk.old.stop
    yield from ((line, line) for line in was[at - 1 :])


def _shared_length(one: str, other: str) -> int:
    """How many characters both start with."""
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
