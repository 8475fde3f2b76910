"""What outlives the process, in one SQLite file that every editor and terminal of a user shares."""

import asyncio
import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from sidecar.errors import StoreError

FORMAT_VERSION = 1

T = TypeVar("T", bound=BaseModel)
R = TypeVar("R")
log = logging.getLogger(__name__)

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS records (
    kind TEXT NOT NULL, scope TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, written REAL NOT NULL,
    PRIMARY KEY (kind, scope, key)
);
PRAGMA user_version = {FORMAT_VERSION};
"""
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Store:
    """The database, which is opened on first use. A write that returned has been committed.

    If the file cannot be used, the records are kept in memory, and `problems` says so.
    """

    def __init__(self, file: Path) -> None:
        self.file = file
        self.problems: list[str] = []
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._thread = ThreadPoolExecutor(1, "store")

    def table(self, kind: str, shape: type[T], scope: str = "") -> "Table[T]":
        """The records of one kind. `scope` is the workspace's root, or empty for what all workspaces share."""
        return Table(self, kind, scope, shape)

    def execute(self, sql: str, *values: object) -> list[Any]:
        with self._lock:
            self._db = self._db or self._open()
            try:
                return self._db.execute(sql, values).fetchall()
            except sqlite3.Error as error:
                message = f"Could not use {self.file}: {error}."
                if _primary_code(error) in _NO_ROOM:
                    message += " The latest results were not stored. Is the disk full?"
                self._note_problem(message)
                raise StoreError(message) from error

    def atomically(self, work: Callable[[], None]) -> None:
        """Runs reads and writes that no other thread or process may come between."""
        with self._lock:
            self.execute("BEGIN IMMEDIATE")
            assert self._db
            try:
                work()
                self.execute("COMMIT")
            finally:
                if self._db.in_transaction:
                    self.execute("ROLLBACK")

    def in_turn(self, work: Callable[[], R]) -> asyncio.Future[R | None]:
        """Runs work off the event loop, in the order asked, for callers that can do without the store.

        The result need not be awaited. It is None if the store failed, which `problems` then tells.
        """

        def attempt() -> R | None:
            try:
                return work()
            except StoreError:
                return None
            except Exception:
                log.exception("Work on the store hit a bug")
                return None

        return asyncio.wrap_future(self._thread.submit(attempt))

    def outside_version(self) -> int | None:
        """A number that changes when another process writes. It is None until the store has been used."""
        with self._lock:
            return self.execute("PRAGMA data_version")[0][0] if self._db else None

    def close(self) -> None:
        self._thread.shutdown()
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None

    def _open(self) -> sqlite3.Connection:
        """Opens the file, or a new one if it is damaged, or else a database in memory."""
        from filelock import FileLock

        try:
            self.file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with FileLock(self.file.with_suffix(".lock"), timeout=30):
                try:
                    return _connect(self.file)
                except sqlite3.DatabaseError as error:
                    if _primary_code(error) not in _DAMAGED:
                        raise
                    self._keep_aside()
                    return _connect(self.file)
        except (OSError, sqlite3.Error, StoreError) as error:
            self._note_problem(f"Could not open {self.file}: {error}. Tasks, dismissals and notes are not being saved.")
            return _connect(":memory:")

    def _keep_aside(self) -> None:
        """Renames a damaged file, so that a new store can start and nothing of the old one is lost."""
        aside = f"{self.file}.damaged-{time.time_ns()}"
        for suffix in ("", "-wal", "-shm"):
            if (part := Path(f"{self.file}{suffix}")).exists():
                part.rename(aside + suffix)
        self._note_problem(f"{self.file} was damaged. It is kept as {aside}, and a new store was started.")

    def _note_problem(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)
            log.warning("%s", problem)


@dataclass(frozen=True)
class Table(Generic[T]):
    """Records by key. Every method may raise `StoreError`."""

    store: Store
    kind: str
    scope: str
    shape: type[T]

    def get(self, key: str) -> T | None:
        return self._select("AND key = ?", key).get(key)

    def items(self, since: float = 0) -> dict[str, T]:
        """The records written at or after a Unix time, oldest first."""
        return self._select("AND written >= ? ORDER BY written, rowid", since)

    def stamp(self) -> object:
        """A value that changes whenever a record is written or deleted."""
        return self._execute("SELECT count(*), max(written)", "")

    def put(self, key: str, value: T) -> None:
        row = (self.kind, self.scope, key, value.model_dump_json(), time.time())
        self.store.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?)", *row)

    def delete(self, key: str) -> None:
        self._execute("DELETE", "AND key = ?", key)

    def clear(self) -> None:
        self._execute("DELETE", "")

    def trim(self, keep: int) -> None:
        """Deletes all but the most recently written."""
        older = "SELECT rowid FROM records WHERE kind = ? AND scope = ? ORDER BY written DESC LIMIT -1 OFFSET ?"
        self._execute("DELETE", f"AND rowid IN ({older})", self.kind, self.scope, keep)

    def _select(self, condition: str, *values: object) -> dict[str, T]:
        records = {}
        for key, value in self._execute("SELECT key, value", condition, *values):
            try:
                records[key] = self.shape.model_validate_json(value)
            except ValidationError:
                log.warning("The %s record %s in %s is damaged, and is left as it is.", self.kind, key, self.store.file)
        return records

    def _execute(self, verb: str, condition: str, *values: object) -> list[Any]:
        sql = f"{verb} FROM records WHERE kind = ? AND scope = ? {condition}"
        return self.store.execute(sql, self.kind, self.scope, *values)


def _primary_code(error: sqlite3.Error) -> int:
    """SQLite's result code without its extension, which lies in the higher bits."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _connect(file: Path | str) -> sqlite3.Connection:
    """Opens and checks a database, and gives a new one its table."""
    db = sqlite3.connect(file, timeout=10, isolation_level=None, check_same_thread=False)
    try:
        [(version,)] = db.execute("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise StoreError(f"a newer Sidecar wrote it (format {version}), so it is left untouched until you upgrade")
        if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            damage = sqlite3.DatabaseError("the integrity check failed")
            damage.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
            raise damage
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;" + ("" if version else _SCHEMA))
    except BaseException:
        db.close()
        raise
    return db
