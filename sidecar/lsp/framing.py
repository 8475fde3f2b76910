"""Cuts a byte stream into the messages of the base protocol, and finds its way back after a broken one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

MAX_MESSAGE_BYTES = 64 * 1024 * 1024

_CHUNK = 64 * 1024
# Not anchored at the start: the tail of a body that was longer than it said runs into the next header.
_LENGTH = re.compile(rb"content-length:[ \t]*([0-9]{1,18})\s*\Z", re.IGNORECASE)


@dataclass(frozen=True)
class Oversized:
    """A message that was skipped. Its first and last bytes may still say whom to answer."""

    size: int
    head: bytes
    tail: bytes


def read_frames(stream: BinaryIO, limit: int = MAX_MESSAGE_BYTES) -> Iterator[bytes | Oversized]:
    """Each message's body, until the stream ends. Whatever is not a header with a length is passed over."""
    size, line = None, b""
    while piece := stream.readline(_CHUNK):
        line = line[-100:] + piece
        if not line.endswith(b"\n"):
            continue
        if found := _LENGTH.search(line):
            size = int(found[1])
        elif size is not None and not line.strip():
            frame = _skip(stream, size) if size > limit else stream.read(size)
            if isinstance(frame, bytes) and len(frame) < size:
                return
            yield frame
            size = None
        line = b""


def _skip(stream: BinaryIO, size: int) -> Oversized:
    head = tail = stream.read(min(size, 200))
    left = size - len(head)
    while left and (chunk := stream.read(min(left, _CHUNK))):
        left -= len(chunk)
        tail = (tail + chunk)[-200:]
    return Oversized(size, head, tail)
