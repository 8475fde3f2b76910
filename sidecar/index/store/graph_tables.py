"""The graph's tables, which hold the links of each name in each file. Use them in a transaction."""

import sqlite3
import zlib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from sidecar.index.facts.interface import stamp_of
from sidecar.index.store.storage import Storage, StoredDigest


class LinkRow(NamedTuple):
    """The packed links of one name in one file. graph/stored.py says how a row proves that it still holds."""

    name: str
    state: int
    answers: int
    links: bytes
    lookups: bytes


def link_rows(storage: Storage, name: str, files: Mapping[str, StoredDigest]) -> dict[str, LinkRow | None]:
    """The stored rows of a name, by path. None is for a file that is wholly linked, and has no such links."""
    found: dict[str, LinkRow | None] = {}
    sql = "SELECT state, answers, links, lookups, checksum FROM links WHERE digest = ? AND path = ? AND name = ?"
    for path, record in files.items():
        if rows := storage.rows(sql, record.id, _path_id(path), name):
            *columns, checksum = rows[0]
            row = found[path] = LinkRow(name, *columns)
            if not (isinstance(row.links, bytes) and isinstance(row.lookups, bytes)) or _checksum(row) != checksum:
                raise sqlite3.DatabaseError("some links are garbled")
        elif is_linked(storage, path, record):
            found[path] = None
    return found


def is_linked(storage: Storage, path: str, record: StoredDigest) -> bool:
    return bool(storage.rows("SELECT 1 FROM linked WHERE digest = ? AND path = ?", record.id, _path_id(path)))


def add_links(storage: Storage, path: str, key: bytes, rows: Iterable[LinkRow], *, whole: bool = False) -> None:
    """Stores some rows of a file. With `whole`, it has no others."""
    if not (record := storage.find(key)):
        return
    file = record.id, _path_id(path)
    if whole:
        storage.rows("DELETE FROM links WHERE digest = ? AND path = ?", *file)
        storage.rows("INSERT OR REPLACE INTO linked VALUES (?, ?)", *file)
    for row in rows:
        storage.rows("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *file, *row, _checksum(row))


def _checksum(row: LinkRow) -> int:
    return zlib.crc32(row.lookups, zlib.crc32(row.links))


# Files of the same content share a digest, but each has its own links.
_path_id = lru_cache(maxsize=20_000)(stamp_of)
