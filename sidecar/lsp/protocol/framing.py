"""Cuts a byte stream into the messages of the base protocol, and finds its way back after a broken one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

MAX_MESSAGE_BYTES = 64 * 1024 * 1024

_CHUNK = 64 * 1024
# A header's line is never longer than this, and a skipped message names its id this near to one of its ends.
_HEADER_BYTES = 100
_EDGE_BYTES = 200
# This is not anchored at the start, since the tail of a body that was longer than it said runs into the next header.
_LENGTH = re.compile(rb"content-length:[ \t]*(?P<size>[0-9]{1,18})\s*\Z", re.IGNORECASE)
_CHARSET = re.compile(rb'content-type:.*charset="?(?P<name>[\w-]{1,40})', re.IGNORECASE)


@dataclass(frozen=True)
class Skipped:
    """A message that was not read. Its first and last bytes may still say whom to answer."""

    reason: str
    head: bytes
    tail: bytes


def read_frames(stream: BinaryIO, limit: int = MAX_MESSAGE_BYTES) -> Iterator[bytes | Skipped]:
    """Each message's body, until the stream ends. Whatever is not a header with a length is passed over."""
    size, charset, line = None, "utf-8", b""
    while piece := stream.readline(_CHUNK):
        line = line[-_HEADER_BYTES:] + piece
        if not line.endswith(b"\n"):
            continue
        if found := _LENGTH.search(line):
            size = int(found["size"])
        elif found := _CHARSET.match(line):
            charset = found["name"].decode().lower()
        elif size is not None and not line.strip():
            if size > limit:
                yield _skip(stream, size, f"A message of {size:,} bytes is over the limit of {limit:,}.")
            elif charset not in ("utf-8", "utf8"):
                yield _skip(stream, size, f"A message must be in UTF-8, not in {charset}.")
            elif len(body := stream.read(size)) == size:
                yield body
            size, charset = None, "utf-8"
        line = b""


def _skip(stream: BinaryIO, size: int, reason: str) -> Skipped:
    head = tail = stream.read(min(size, _EDGE_BYTES))
    left = size - len(head)
    while left and (chunk := stream.read(min(left, _CHUNK))):
        left -= len(chunk)
        tail = (tail + chunk)[-_EDGE_BYTES:]
    return Skipped(reason, head, tail)
