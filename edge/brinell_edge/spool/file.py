"""The spool's SQLite file."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from enum import IntEnum
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from brinell.errors import InputError
from brinell_edge.spool.packed import Packed

# The tables of format 1 are the same, but not what they hold.
FORMAT = 2
_ROW_BYTES = 48
_SCHEMA = """
CREATE TABLE IF NOT EXISTS items (
    id INTEGER PRIMARY KEY AUTOINCREMENT, rank INTEGER NOT NULL, point TEXT NOT NULL, held INTEGER NOT NULL DEFAULT 0,
    body BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS items_by_rank ON items (rank, id);
CREATE TABLE IF NOT EXISTS memory (key TEXT PRIMARY KEY, value TEXT NOT NULL);
"""
_DAMAGE = (
    *(sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_CORRUPT_INDEX, sqlite3.SQLITE_CORRUPT_SEQUENCE, sqlite3.SQLITE_NOTADB),
    *(sqlite3.SQLITE_ERROR, sqlite3.SQLITE_IOERR_READ, sqlite3.SQLITE_IOERR_SHORT_READ),
)


class Rank(IntEnum):
    """A full spool gives up the lowest first, and within a rank the oldest."""

    ROUTINE_WAVEFORM = 0
    WAVEFORM = 1
    READING = 2
    ALARM = 3


class Item(NamedTuple):
    rank: Rank
    point: str
    body: bytes

    @property
    def size(self) -> int:
        return len(self.body) + _ROW_BYTES


class SpoolFile:
    """Any call may raise `sqlite3.Error`."""

    def __init__(self, path: Path) -> None:
        self._db = _connect(path)
        try:
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
            if (found := self._one("PRAGMA user_version")) > FORMAT:
                raise InputError(f"the spool in {path.parent} was written by a newer Brinell; upgrade this one")
            if not found:  # Otherwise nothing is written, so that it opens on a full disk.
                self._db.executescript(f"{_SCHEMA} PRAGMA user_version = {FORMAT};")
            self.count, self.size = self._db.execute(
                "SELECT count(*), coalesce(sum(length(body) + ?), 0) FROM items", [_ROW_BYTES]
            ).fetchone()
            self.last_key: int = self._one("SELECT coalesce(max(id), 0) FROM items")
            self.memory = Packed(self._db.execute("SELECT key, CAST(coalesce(value, '') AS TEXT) FROM memory"))
        except Exception:
            self._db.close()
            raise

    @contextmanager
    def transaction(self) -> Iterator[None]:
        before = self.count, self.size
        try:
            with self._db:
                yield
        except sqlite3.Error:
            self.count, self.size = before
            raise

    def add(self, key: int, item: Item) -> None:
        self._db.execute("INSERT INTO items (id, rank, point, body) VALUES (?, ?, ?, ?)", (key, *item))
        self.count, self.size = self.count + 1, self.size + item.size

    def delete(self, key: int) -> None:
        if row := self._db.execute("SELECT length(body) FROM items WHERE id = ?", [key]).fetchone():
            self._db.execute("DELETE FROM items WHERE id = ?", [key])
            self.count, self.size = self.count - 1, self.size - (row[0] or 0) - _ROW_BYTES

    def evict(self, up_to: int) -> Rank | None:
        """Delete the least valuable item, if its rank is no higher. Returns its rank."""
        query = "SELECT id, rank FROM items WHERE rank BETWEEN 0 AND ? ORDER BY rank, id LIMIT 1"
        if not (victim := self._db.execute(query, [up_to]).fetchone()):
            return None
        before = self.count
        self.delete(victim[0])
        if self.count == before:
            raise sqlite3.IntegrityError("the index names an item that is not there")
        return Rank(victim[1])

    def remember(self, memory: Iterable[tuple[str, str]]) -> None:
        written = self._db.executemany("REPLACE INTO memory VALUES (?, ?)", memory).rowcount
        if written > 0 and self._one("PRAGMA user_version") < FORMAT:  # From here on, an older release must refuse it.
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

    def oldest(self, rank: Rank, limit: int, after: int, without: Collection[int]) -> dict[int, Item]:
        listed = self._db.execute("SELECT id FROM items WHERE rank = ? AND id > ? ORDER BY id", (rank, after))
        with closing(listed):
            keys = list(islice((key for (key,) in listed if key not in without), limit))
        if not keys:
            return {}
        query = "SELECT id, point, CAST(coalesce(body, '') AS BLOB) FROM items WHERE rank = ? AND id BETWEEN ? AND ?"
        rows = self._db.execute(query, (rank, keys[0], keys[-1]))
        return {key: Item(rank, point, body) for key, point, body in rows if key not in without}

    def reusable_bytes(self) -> int:
        return self._one("PRAGMA freelist_count") * self._one("PRAGMA page_size")

    def close(self) -> None:
        self._db.close()

    def _one(self, query: str) -> int:
        return self._db.execute(query).fetchone()[0]


def is_damage(error: Exception) -> bool:
    """As against a disk that is full, read-only or in use."""
    return isinstance(error, sqlite3.IntegrityError) or getattr(error, "sqlite_errorcode", None) in _DAMAGE


def salvage_memory(path: Path) -> Packed:
    rows = _readable_rows(path, "key, value", "memory")
    return Packed((key, value) for _, key, value in rows if isinstance(key, str) and isinstance(value, str))


def salvage_items(path: Path) -> Iterator[tuple[int, Item]]:
    for key, rank, point, body in _readable_rows(path, "rank, point, body", "items"):
        if 0 < key < 2**53 and rank in list(Rank) and isinstance(point, str) and isinstance(body, bytes):
            yield key, Item(Rank(rank), point, body)


def _readable_rows(path: Path, columns: str, table: str) -> Iterator[tuple[Any, ...]]:
    """A damaged table is listed from both ends, as far as each can be read, and each row is then tried alone."""
    with suppress(sqlite3.Error), closing(_connect(path)) as db:
        db.execute("PRAGMA writable_schema = ON")  # With this, a file that was cut short is read all the same.
        keys = set()
        for order in ("ASC", "DESC"):
            with suppress(sqlite3.Error):
                for (key,) in db.execute(f"SELECT rowid FROM {table} NOT INDEXED ORDER BY rowid {order}"):
                    keys.add(key)
        for key in sorted(keys):
            with suppress(sqlite3.Error):
                yield from db.execute(f"SELECT rowid, {columns} FROM {table} WHERE rowid = ?", [key]).fetchall()


def _connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=3, check_same_thread=False)
    db.text_factory = lambda text: text.decode(errors="replace")
    # This also keeps a second agent out of the same folder.
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    return db
