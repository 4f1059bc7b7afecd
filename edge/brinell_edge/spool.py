"""The gateway's disk: what waits for the cloud, and what must outlive a restart. One transaction covers both."""

import logging
import shutil
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from brinell.errors import InputError

FORMAT = 1
# Left free for the system, and for the log that SQLite needs even to delete.
_RESERVE_BYTES = 32 * 2**20
_ROW_BYTES = 48
_SCHEMA = """
CREATE TABLE IF NOT EXISTS items (
    id INTEGER PRIMARY KEY AUTOINCREMENT, rank INTEGER NOT NULL, point TEXT NOT NULL, held INTEGER NOT NULL DEFAULT 0,
    body BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS items_by_rank ON items (rank, id);
CREATE TABLE IF NOT EXISTS memory (key TEXT PRIMARY KEY, value TEXT NOT NULL);
"""
log = logging.getLogger(__name__)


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


class Spool:
    def __init__(self, folder: Path, max_bytes: float, counters: Counter[str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._max_bytes, self._counters = folder, max_bytes, counters
        self._lock = threading.Lock()
        self.added = threading.Event()
        try:
            self._db = sqlite3.connect(folder / "spool.db", timeout=3, check_same_thread=False)
            # The exclusive lock also keeps a second agent out of the same folder.
            self._db.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL"
            )
            if self._one("PRAGMA user_version") > FORMAT:
                raise InputError(f"the spool in {folder} was written by a newer Brinell; upgrade this one")
            self._db.executescript(f"{_SCHEMA} PRAGMA user_version = {FORMAT};")
        except sqlite3.DatabaseError as error:
            raise InputError(f"cannot open the spool in {folder} ({error}); is another agent using it?") from error
        self.count, self._bytes = self._measure()

    def write(self, items: Sequence[Item] = (), memory: dict[str, str] | None = None) -> None:
        with self._lock:
            try:
                with self._db:
                    # Room is made first, so that the pages which are freed take the new rows.
                    for item in sorted(items, key=lambda item: -item.rank):
                        if self._make_room(item):
                            self._db.execute("INSERT INTO items (rank, point, body) VALUES (?, ?, ?)", item)
                            self.count, self._bytes = (self.count + 1, self._bytes + len(item.body) + _ROW_BYTES)
                    self._db.executemany("REPLACE INTO memory VALUES (?, ?)", (memory or {}).items())
            except sqlite3.Error:
                self.count, self._bytes = self._measure()
                raise
        if items:
            self.added.set()

    def recall(self, prefix: str) -> dict[str, str]:
        with self._lock:
            rows = self._db.execute("SELECT key, value FROM memory WHERE key GLOB ? || '*'", [prefix])
            return {key.removeprefix(prefix): value for key, value in rows}

    def oldest(self, rank: Rank, limit: int) -> dict[int, Item]:
        with self._lock:
            query = "SELECT id, point, body FROM items WHERE rank = ? AND NOT held ORDER BY id LIMIT ?"
            return {key: Item(rank, point, body) for key, point, body in self._db.execute(query, (rank, limit))}

    def remove(self, keys: Iterable[int]) -> None:
        """Once the cloud has them."""
        with self._lock, self._db:
            for key in keys:
                self._delete(key)

    def hold(self, keys: Iterable[int]) -> None:
        """Keep what the cloud refused, out of the way of the rest, until `release`."""
        with self._lock, self._db:
            self._db.executemany("UPDATE items SET held = 1 WHERE id = ?", ([key] for key in keys))

    def release(self) -> None:
        with self._lock, self._db:
            self._db.execute("UPDATE items SET held = 0 WHERE held")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _make_room(self, item: Item) -> bool:
        reusable = self._one("PRAGMA freelist_count") * self._one("PRAGMA page_size")
        on_disk = self._bytes + reusable + max(shutil.disk_usage(self._folder).free - _RESERVE_BYTES, 0)
        limit, size = min(self._max_bytes, on_disk), len(item.body) + _ROW_BYTES
        while self._bytes + size > limit:
            query = "SELECT id, rank FROM items WHERE rank <= ? ORDER BY rank, id LIMIT 1"
            victim = self._db.execute(query, [item.rank]).fetchone() if size <= limit else None
            name = f"evicted_{Rank(victim[1] if victim else item.rank).name.casefold()}s"
            if self._counters[name] % 1000 == 0:
                log.warning(
                    "The spool is full: %s. Restore the uplink or raise limits.spool_mb.", name.replace("_", " ")
                )
            self._counters[name] += 1
            if not victim:
                return False
            self._delete(victim[0])
        return True

    def _delete(self, key: int) -> None:
        if row := self._db.execute("SELECT length(body) FROM items WHERE id = ?", [key]).fetchone():
            self._db.execute("DELETE FROM items WHERE id = ?", [key])
            self.count, self._bytes = self.count - 1, self._bytes - row[0] - _ROW_BYTES

    def _measure(self) -> tuple[int, int]:
        return self._db.execute(
            "SELECT count(*), coalesce(sum(length(body) + ?), 0) FROM items", [_ROW_BYTES]
        ).fetchone()

    def _one(self, query: str) -> int:
        return self._db.execute(query).fetchone()[0]
