"""The digests and facts of one workspace, by content, in a SQLite file that several processes share."""

import logging
import sqlite3
import threading
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from sidecar.index.facts.interface import Summary
from sidecar.index.store import files
from sidecar.index.store.digest import Digest
from sidecar.index.store.packed_facts import PackedFacts

# Old versions may take this much room besides as much as the workspace does.
SPARE_BYTES = 8_000_000

T = TypeVar("T")
Version = tuple[str, str]  # A version of a file is its path and its stamp.

log = logging.getLogger(__name__)

# A content's rows in all these tables have the id of its digest. Its facts are added in one transaction, perhaps
# long after the digest, and are there if its summary is. SQLite reads a row from its start, so small parts come first.
# FTS5 only maps tokens to digests. Its own ranking would count the files of every other snapshot too.
# `generation` changes whenever a digest is deleted, which tells a reader that the ids it holds may be stale.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS digests (id INTEGER PRIMARY KEY, key BLOB UNIQUE, length);
CREATE TABLE IF NOT EXISTS words (id INTEGER PRIMARY KEY, words);
CREATE TABLE IF NOT EXISTS texts (id INTEGER PRIMARY KEY, text);
CREATE TABLE IF NOT EXISTS summaries (serial INTEGER PRIMARY KEY, id UNIQUE, {", ".join(Summary._fields)});
CREATE TABLE IF NOT EXISTS parts (id INTEGER PRIMARY KEY, names, outline, terms, code);
CREATE TABLE IF NOT EXISTS units (id INTEGER PRIMARY KEY, interface, unit);
CREATE TABLE IF NOT EXISTS linked (digest, path, PRIMARY KEY (digest, path)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS links (
    digest, path, name, state, answers, links, lookups, checksum, PRIMARY KEY (digest, path, name)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS vectors (id, module, data, UNIQUE (id, module));
CREATE TABLE IF NOT EXISTS versions (path, stamp, size, digest, UNIQUE (path, stamp));
CREATE VIRTUAL TABLE IF NOT EXISTS tokens USING fts5(text, detail=none, columnsize=0, tokenize="ascii tokenchars _");
CREATE VIRTUAL TABLE IF NOT EXISTS symbols USING fts5(text, detail=none, columnsize=0, tokenize="ascii tokenchars _");
CREATE VIRTUAL TABLE IF NOT EXISTS tokens_vocabulary USING fts5vocab(tokens, instance);
CREATE VIRTUAL TABLE IF NOT EXISTS symbols_vocabulary USING fts5vocab(symbols, instance);
CREATE TABLE IF NOT EXISTS generation AS SELECT random() AS value;
PRAGMA user_version = 1;
COMMIT;
"""
_TABLE_OF_PART = {
    "words": "words",
    "text": "texts",
    **dict.fromkeys(("names", "outline", "terms", "code"), "parts"),
    **dict.fromkeys(("interface", "unit"), "units"),
}
_LARGEST_COPY = 8  # A cache that is more times the size of the workspace holds mostly other content.
_ROW_BYTES = 2000  # This is about what a file costs in the tables, however short it is.


class StoredDigest(NamedTuple):
    """What is kept in memory of a digest that is stored. Its `id` holds for one generation."""

    id: int
    key: bytes
    length: int


class Storage:
    """Use it inside `recovering`. A file that cannot be written is replaced by memory, and `problems` says so."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.problems: list[str] = []
        self.cache = folder
        self._root = root
        self._folder = folder / "index"
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self.in_memory = False
        self._rebuilds = 0
        self._generation: int | None = None
        self._summaries: dict[int, Summary] = {}
        self._last_serial = 0

    @cached_property
    def file(self) -> Path:
        return files.file_for(self._root, self._folder)

    def recovering(self, work: Callable[[], T]) -> T:
        """Runs `work`, and runs it again on new storage if this one fails it."""
        rebuilt = False
        while True:
            before = self._rebuilds
            try:
                return work()
            except (sqlite3.Error, zlib.error) as error:
                with self._lock:
                    if self._rebuilds == before:  # Else another thread has dealt with it.
                        if self.in_memory:
                            raise
                        self._replace(error, rebuild=not rebuilt and _is_damage(error))
                        rebuilt = True

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[int]:
        """Yields the generation. No other thread or process changes what is read inside."""
        with self._lock:
            db = self._db = self._db or self._open()
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with db:
                if not (rows := self.rows("SELECT value FROM generation")):
                    raise sqlite3.DatabaseError("the generation is missing")
                [(generation,)] = rows[:1]
                if generation != self._generation:
                    self._generation, self._summaries, self._last_serial = generation, {}, 0
                yield generation

    def write_if_possible(self, write: Callable[[], None]) -> None:
        """Writes what can be worked out again, for which a full disk is no reason to give up the whole cache."""

        def attempt() -> None:
            try:
                with self.transaction(write=True):
                    write()
            except sqlite3.Error as error:
                if _is_damage(error):
                    raise
                log.info("Could not add to the index in %s: %s.", self.file, error)

        self.recovering(attempt)

    def copy_alike(self, keys: Sequence[bytes], workspace_bytes: int) -> None:
        """Starts from all that another clone or work tree has stored, if one holds these digests. Needs no transaction.

        A copy keeps each workspace's locks and budget its own. After damage none is made: it may be the cause.
        """
        with self._lock, suppress(sqlite3.Error):
            limit = _LARGEST_COPY * (workspace_bytes + SPARE_BYTES)
            if self._db and not self._rebuilds and (other := files.most_alike(self.file, keys, limit)):
                with closing(files.open_to_read(other)) as source:
                    source.backup(self._db)
                self.rows("UPDATE generation SET value = random()")

    def versions(self) -> dict[Version, StoredDigest | None]:
        """Every stored version with its digest, which is None for a file that the policy refused."""
        rows = self.rows("SELECT path, stamp, digest, id, key, length FROM versions LEFT JOIN digests ON id = digest")
        return {
            (_text(path), stamp): None if digest is None else _record(*columns)
            for path, stamp, digest, *columns in rows
        }

    def summaries(self) -> Mapping[int, Summary]:
        """The summary of every digest that is parsed, by id. Only those that are new since the last call are read."""
        sql = "SELECT * FROM summaries WHERE serial > ? ORDER BY serial"
        for serial, number, *columns in self.rows(sql, self._last_serial):
            self._summaries[number], self._last_serial = Summary(*columns), serial
        return self._summaries

    def find(self, key: bytes) -> StoredDigest | None:
        rows = self.rows("SELECT id, key, length FROM digests WHERE key = ?", key)
        return _record(*rows[0]) if rows else None

    def add(self, digest: Digest) -> StoredDigest:
        """Stores a digest, unless one with its key is there."""
        if record := self.find(digest.key):
            return record
        self.rows("INSERT INTO digests (key, length) VALUES (?, ?)", digest.key, digest.length)
        [(number,)] = self.rows("SELECT last_insert_rowid()")
        self.rows("INSERT INTO words VALUES (?, ?)", number, digest.words)
        self.rows("INSERT INTO texts VALUES (?, ?)", number, digest.text)
        self.rows("INSERT INTO tokens (rowid, text) VALUES (?, ?)", number, digest.tokens)
        return StoredDigest(number, digest.key, digest.length)

    def add_facts(self, key: bytes, facts: PackedFacts) -> None:
        """Adds nothing if the digest has been pruned, or has its facts already."""
        record = self.find(key)
        if not record or self.rows("SELECT 1 FROM summaries WHERE id = ?", record.id):
            return
        self.rows(f"INSERT INTO summaries VALUES (NULL, ?{', ?' * len(facts.summary)})", record.id, *facts.summary)
        parts = facts.names, facts.outline, facts.terms, facts.code
        self.rows("INSERT INTO parts VALUES (?, ?, ?, ?, ?)", record.id, *parts)
        self.rows("INSERT INTO units VALUES (?, ?, ?)", record.id, facts.interface, facts.unit)
        self.rows("INSERT INTO symbols (rowid, text) VALUES (?, ?)", record.id, facts.symbols)

    def add_version(self, version: Version, size: int, record: StoredDigest | None) -> None:
        """Notes which digest a version has. One that the policy refuses has none."""
        weight = size + _ROW_BYTES if record else _ROW_BYTES
        self.rows(
            "INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?)", *_columns(version), weight, record and record.id
        )

    def part(self, record: StoredDigest, name: str) -> bytes:
        """Reads a field of a `Digest` or of its `PackedFacts`, which must be there."""
        if (part := self._blob(f"SELECT {name} FROM {_TABLE_OF_PART[name]} WHERE id = ?", record.id)) is None:
            raise sqlite3.DatabaseError("a digest is missing")
        return part

    def part_of(self, version: Version, name: str) -> bytes | None:
        """Reads such a field for a version of a file, if that is stored."""
        sql = f"SELECT {name} FROM versions JOIN {_TABLE_OF_PART[name]} ON id = digest WHERE path = ? AND stamp = ?"
        return self._blob(sql, *_columns(version))

    def vectors(self, record: StoredDigest, module: str) -> bytes | None:
        return self._blob("SELECT data FROM vectors WHERE id = ? AND module = ?", record.id, _bytes(module))

    def add_vectors(self, record: StoredDigest, module: str, data: bytes) -> None:
        self.rows("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", record.id, _bytes(module), data)

    def is_refused(self, version: Version) -> bool:
        sql = "SELECT 1 FROM versions WHERE path = ? AND stamp = ? AND digest IS NULL"
        return bool(self.rows(sql, *_columns(version)))

    def holders(self, table: Literal["tokens", "symbols"], prefix: str) -> list[tuple[str, str]]:
        """The tokens that start with a prefix, each with the ids of the digests that hold it, joined by commas."""
        sql = f"SELECT term, group_concat(doc) FROM {table}_vocabulary WHERE term BETWEEN ? AND ? GROUP BY term"
        return self.rows(sql, prefix, prefix + "~")

    def prune(self, workspace: Mapping[Version, int], pinned: Callable[[], Collection[Version]]) -> None:
        """Once versions outweigh twice the workspace, whose sizes are given, deletes the oldest that are not pinned."""
        spare = sum(workspace.values()) + _ROW_BYTES * len(workspace) + SPARE_BYTES
        [(total,)] = self.rows("SELECT total(size) FROM versions")
        if total <= 2 * spare:
            return
        keep, room, doomed = pinned(), spare // 2, []
        for row, path, stamp, size in self.rows("SELECT rowid, path, stamp, size FROM versions ORDER BY rowid DESC"):
            if (_text(path), stamp) not in keep and (room := room - size) < 0:
                doomed.append(row)
        for row in doomed:
            self.rows("DELETE FROM versions WHERE rowid = ?", row)
        for (number,) in self.rows("SELECT id FROM digests EXCEPT SELECT digest FROM versions"):
            for table in ("digests", "words", "texts", "parts", "units", "tokens", "symbols"):
                self.rows(f"DELETE FROM {table} WHERE rowid = ?", number)
            for table in ("summaries", "vectors"):
                self.rows(f"DELETE FROM {table} WHERE id = ?", number)
            for table in ("links", "linked"):
                self.rows(f"DELETE FROM {table} WHERE digest = ?", number)
        if doomed:
            self.rows("UPDATE generation SET value = random()")

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None

    def rows(self, sql: str, *values: object) -> list[Any]:
        assert self._db
        return self._db.execute(sql, values).fetchall()

    def _blob(self, sql: str, *values: object) -> bytes | None:
        return next((blob for (blob,) in self.rows(sql, *values) if isinstance(blob, bytes)), None)

    def _open(self) -> sqlite3.Connection:
        if not self.in_memory:
            try:
                files.mark_used(self.file)
            except OSError as error:
                self._replace(error, rebuild=False)
        return files.connect(":memory:" if self.in_memory else self.file, _SCHEMA)

    def _replace(self, error: Exception, *, rebuild: bool) -> None:
        """Gives up the file: for a new one if `rebuild`, and else for memory."""
        self.close()
        self._rebuilds += 1
        if rebuild:
            log.warning("The index in %s was damaged (%s), and is being rebuilt.", self.file, error)
            files.delete(self.file)
            return
        self.in_memory = True
        self.problems.append(
            f"Could not use the cache in {self._folder}: {error}. "
            "The index is kept in memory, and is built again at each start."
        )
        log.warning("%s", self.problems[-1])


def _record(number: object, key: object, length: object) -> StoredDigest:
    if not (isinstance(number, int) and isinstance(key, bytes) and isinstance(length, int)):
        raise sqlite3.DatabaseError("a digest is missing")
    return StoredDigest(number, key, length)


def _is_damage(error: Exception) -> bool:
    """Whether a new file would help. It would not with a full disk, a lock that is held, or no permission."""
    hopeless = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR)
    return getattr(error, "sqlite_errorcode", 0) & 0xFF not in (*hopeless, sqlite3.SQLITE_CANTOPEN)


def _columns(version: Version) -> tuple[bytes, str]:
    path, stamp = version
    return _bytes(path), stamp


# A file's name need not be valid Unicode.
def _bytes(path: str) -> bytes:
    return path.encode(errors="surrogatepass")


def _text(path: bytes) -> str:
    try:
        return str(path, errors="surrogatepass")
    except (TypeError, ValueError) as error:
        raise sqlite3.DatabaseError("a path is garbled") from error
