"""The cache's SQLite files: their names, how to open one, which of them is most like a workspace, and their end."""

import hashlib
import os
import sqlite3
import sys
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

KEEP_UNUSED_DAYS = 30
PAGE_BYTES = 16_384

# These libraries shape what is stored.
_LIBRARIES = ("tree_sitter", "chardet", "pystemmer", "snowballstemmer")
_WAIT_SECONDS = 30


def file_for(root: Path, folder: Path) -> Path:
    return folder / f"{_format()}-{_short_hash(repr(str(root)).encode())}.db"


def connect(file: Path | str, schema: str) -> sqlite3.Connection:
    """Opens a file, and gives it the schema if it is new."""
    db = sqlite3.connect(file, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        if db.execute("PRAGMA user_version").fetchone() == (0,):
            db.execute(f"PRAGMA page_size = {PAGE_BYTES}")
            _switch_to_wal(db)
            db.executescript(schema)
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8000000;")
    except BaseException as error:
        db.close()
        if isinstance(error, UnicodeDecodeError):  # SQLite's own message quotes the damage
            raise sqlite3.DatabaseError("the schema is garbled") from error
        raise
    return db


def most_alike(own: Path, keys: Sequence[bytes], max_bytes: int) -> Path | None:
    """The other workspace's file that holds the most of these digests, if that is at least a third of them."""
    held = {}
    for file in set(own.parent.glob(f"{_format()}-*.db")) - {own}:
        with suppress(OSError, sqlite3.Error, UnicodeDecodeError), closing(open_to_read(file)) as db:
            if file.stat().st_size <= max_bytes:
                held[file] = sum(
                    len(db.execute("SELECT 1 FROM digests WHERE key = ?", [key]).fetchall()) for key in keys
                )
    best = max(held, key=held.__getitem__, default=None)
    return best if best and 3 * held[best] >= max(len(keys), 1) else None


def open_to_read(file: Path) -> sqlite3.Connection:
    """Opens a file that must exist. In "ro" mode SQLite would leave its journal files behind."""
    return sqlite3.connect(f"{file.absolute().as_uri()}?mode=rw", uri=True)


def mark_used(file: Path) -> None:
    """Notes that a file is in use, and deletes those of workspaces and versions of Sidecar that no longer are."""
    file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    file.with_suffix(".used").touch()
    with suppress(OSError):
        for mark in file.parent.glob("*.used"):
            if time.time() - mark.stat().st_mtime > KEEP_UNUSED_DAYS * 86_400:
                delete(mark.with_suffix(".db"))
                mark.unlink()


def delete(file: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):
            Path(f"{file}{suffix}").unlink()


def _switch_to_wal(db: sqlite3.Connection) -> None:
    # When two processes switch at once, SQLite refuses one without waiting.
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


@cache
def _format() -> str:
    return format_of(Path(__file__).parents[2])


def format_of(package: Path) -> str:
    """Hashes the index's code, the layer below it and the libraries, so that no two versions share a cache."""
    # Every command pays for this, and pathlib would take three times as long.
    walks = (os.walk(package / layer) for layer in ("index", "workspace"))
    folders = [(folder, names) for walk in walks for folder, _, names in walk if not folder.endswith("__pycache__")]
    sources = sorted(f"{folder}/{name}" for folder, names in folders for name in names)
    # The names of these folders hold the libraries' versions. importlib.metadata would take twenty times as long.
    installed = {name.lower() for folder in sys.path for name in _names_in(folder) if name.endswith(".dist-info")}
    libraries = sorted(name for name in installed if name.startswith(_LIBRARIES))
    return _short_hash(b"".join([repr((sys.version_info[:2], libraries)).encode(), *map(_content, sources)]))


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder or ".")  # noqa: PTH208
    except OSError:
        return []


def _content(file: str) -> bytes:
    try:
        with open(file, "rb", buffering=0) as stream:  # noqa: PTH123
            return stream.read()
    except OSError:  # An editor's lock file is a link that leads nowhere.
        return b""


def _short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
