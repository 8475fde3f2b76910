"""How the parts of a file's entry become bytes. Each has zlib's checksum, so damage raises `zlib.error`."""

import marshal
import zlib
from typing import Any


def checksummed(data: bytes) -> bytes:
    """Leaves the data uncompressed, since unpacking it would be a fifth of each search."""
    return zlib.compress(data, 0)


def read_checksummed(part: bytes) -> bytes:
    return zlib.decompress(part)


def pack(value: Any) -> bytes:
    return zlib.compress(marshal.dumps(value), 1)


def unpack(part: bytes) -> Any:
    return marshal.loads(zlib.decompress(part))
