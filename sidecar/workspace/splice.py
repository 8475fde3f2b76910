"""A file's new text as bytes, in which all that did not change keeps the bytes that it had."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.workspace.diff import hunks, lines_in
from sidecar.workspace.text import lines_with_ends, normalize

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_ENCODINGS_WITH_MARKS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")


class _Character(NamedTuple):
    """A character with its bytes, since some encodings spell one in two ways. Any line end is one line feed."""

    text: str
    data: bytes


def splice(data: bytes, encoding: str, new_text: str) -> bytes:
    """The bytes of a file's new text, made from its old `data`. Raises `UnicodeError` if they cannot hold it."""
    encoding = next((name for name in _ENCODINGS_WITH_MARKS if data.startswith("\ufeff".encode(name))), encoding)
    characters = list(_characters(data, encoding))
    mark = characters.pop(0).data if characters and characters[0].text == "\ufeff" else b""
    line_end = next((character.data for character in characters if character.text == "\n"), "\n".encode(encoding))
    parts, done = [mark], 0
    for old, new in _paired_lines("".join(character.text for character in characters), new_text):
        stretch, done = characters[done : done + len(old)], done + len(old)
        line_end = next((character.data for character in reversed(stretch) if character.text == "\n"), line_end)
        head = _shared_length(old, new)
        tail = _shared_length(old[head:][::-1], new[head:][::-1])
        spelling = {**dict(stretch[head : len(old) - tail]), "\n": line_end}
        parts += [character.data for character in stretch[:head]]
        parts += [spelling.get(letter) or letter.encode(encoding) for letter in new[head : len(new) - tail]]
        parts += [character.data for character in stretch[len(old) - tail :]]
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


def _shared_length(first: str, second: str) -> int:
    """How many characters both start with."""
    differences = (offset for offset, (left, right) in enumerate(zip(first, second, strict=False)) if left != right)
    return next(differences, min(len(first), len(second)))
