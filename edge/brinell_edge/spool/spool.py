"""What waits for the cloud, and what must outlive a restart. One transaction covers both.

A disk that is full or damaged stops nothing: what it cannot take waits in memory, and is sent from there.
"""

import logging
import shutil
import sqlite3
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path

from brinell.errors import InputError
from brinell_edge.spool.file import Item, Rank, SpoolFile, is_damage, salvage_items, salvage_memory
from brinell_edge.spool.packed import Packed

MAX_WAITING_BYTES = 32 * 2**20
# Left free for the system. Alarms and readings, which are small, may use most of it.
_RESERVE_BYTES, _LAST_RESERVE_BYTES = 32 * 2**20, 2 * 2**20
log = logging.getLogger(__name__)


class Spool:
    def __init__(self, folder: Path, max_bytes: float, counters: Counter[str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path, self._max_bytes, self._counters = folder / "spool.db", max_bytes, counters
        self._lock = threading.Lock()
        self._file: SpoolFile | None = None
        self._failure: Exception | None = None
        """Until `retry`, nothing more is written."""
        self._memory = Packed()
        self._last_key = 0
        # What the file has yet to hear of.
        self._waiting: dict[Rank, dict[int, Item]] = {rank: {} for rank in Rank}
        self._waiting_bytes = 0
        self._unsaved: set[str] = set()
        self._delivered: set[int] = set()
        self._forgotten: list[str] = []
        self._start()

    @property
    def count(self) -> int:
        file = self._file
        return max((file.count if file else 0) - len(self._delivered), 0) + sum(map(len, self._waiting.values()))

    def write(self, items: Sequence[Item] = (), memory: dict[str, str] | None = None) -> None:
        with self._lock:
            self._memory.update((memory or {}).items())
            self._unsaved |= set(memory or ())
            new = dict(enumerate(items, self._last_key + 1))
            self._take(new)

    def recall(self, prefix: str) -> dict[str, str]:
        with self._lock:
            return {key.removeprefix(prefix): self._memory[key] for key in self._memory.keys(prefix)}

    def recall_one(self, key: str) -> str:
        return self._memory[key]

    def restore[Restored](self, prefix: str, parse: Callable[[str, str], Restored]) -> dict[str, Restored]:
        """`recall`, through ``parse`` of each name and value. One that cannot be parsed is set aside, and reported."""
        restored = {}
        with self._lock:
            keys = self._memory.keys(prefix)
        for key in keys:
            name, value = key.removeprefix(prefix), self._memory[key]
            try:
                restored[name] = parse(name, value)
            except ValueError:
                self.write(memory={f"damaged/{prefix}{name}": value})
                self._forgotten.append(ascii(prefix + name)[1:-1][:100])
                log.error("What was stored as %s%s is damaged; it starts anew.", prefix, name)
        return restored

    def oldest(self, rank: Rank, limit: int, after: int = 0) -> dict[int, Item]:
        """By their keys, which rise in the order of writing."""
        with self._lock:
            found = dict(islice(((key, item) for key, item in self._waiting[rank].items() if key > after), limit))
            try:
                found |= self._file.oldest(rank, limit, after, self._delivered) if self._file else {}
            except sqlite3.Error as error:
                self._fail(error)
            return dict(sorted(found.items())[:limit])

    def remove(self, items: dict[int, Item]) -> None:
        """Once the cloud has them."""
        with self._lock:
            self._delivered |= {key for key, item in items.items() if not self._release(key, item.rank)}
            self._save({})

    def retry(self) -> None:
        """Give the disk another try at all that waits in memory. A damaged file is set aside first."""
        with self._lock:
            self._retry()

    def problems(self) -> list[str]:
        with self._lock:  # Every write passes through memory; only what stays there is a problem.
            failure, is_short = self._failure, bool(self._waiting_bytes)
        found = []
        if failure or is_short:
            cause = f"cannot be written ({failure})" if failure else "is nearly full"
            found.append(f"The gateway's disk {cause}. New data waits in memory, and a restart would lose it.")
        if damaged := sorted(self._path.parent.glob("spool-damaged-*.db")):
            found.append(
                f"The spool was damaged, and what could not be read is lost. Remove {damaged[-1]} to end this notice."
            )
        if self._forgotten:
            found.append(f"What was stored as {', '.join(self._forgotten[:10])} was damaged, and has started anew.")
        return found

    def close(self) -> None:
        with self._lock:
            self._retry()
            if lost := sum(map(len, self._waiting.values())):
                log.error("The disk could not take %d item(s), which are lost.", lost)
            if self._file:
                self._file.close()
            self._file, self._failure = None, InputError("it is closed")

    def _start(self) -> None:
        try:
            self._open()
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise InputError(f"another agent is using the spool in {self._path.parent}") from error
            if not is_damage(error) and self._holds_data():
                raise InputError(
                    f"cannot open {self._path} ({error}); the agent must be able to write there"
                ) from error
            self._fail(error)
            self._retry()

    def _holds_data(self) -> bool:
        """If not, there is no baseline to overwrite, and the agent can start without the file."""
        return self._path.exists() and self._path.stat().st_size > 4096

    def _open(self) -> None:
        self._file = SpoolFile(self._path)
        self._memory.underlay(self._file.memory)
        self._last_key = max(self._last_key, self._file.last_key)

    def _retry(self) -> None:
        failure, self._failure = self._failure, None
        try:
            if failure and is_damage(failure):
                self._set_aside()
            elif not self._file:
                self._open()
        except (sqlite3.Error, OSError) as error:
            self._failure = error
        self._save({key: item for waiting in self._waiting.values() for key, item in waiting.items()}, quietly=True)
        if failure and not self._failure:
            log.info("The spool can be written again.")

    def _set_aside(self) -> None:
        if self._file:
            self._file.close()
        self._file = None
        names = (self._path.with_name(f"spool-damaged-{number}.db") for number in range(1, 10**6))
        aside = next(name for name in names if not name.exists())
        if (journal := Path(f"{self._path}-wal")).exists():
            journal.rename(f"{aside}-wal")
        self._path.rename(aside)
        log.error("The spool is damaged. It was set aside as %s, and what can be read is taken over.", aside)
        self._memory.underlay(salvage_memory(aside))
        self._unsaved = set(self._memory.keys())
        try:
            self._open()
        except sqlite3.Error as error:
            self._fail(error)
        items = ((key, item) for key, item in salvage_items(aside) if key not in self._delivered)
        while some := dict(islice(items, 100)):
            self._take(some)

    def _take(self, items: dict[int, Item]) -> None:
        self._last_key = max([self._last_key, *items])
        for key, item in items.items():
            self._waiting[item.rank][key] = item
            self._waiting_bytes += item.size
        self._save(items)
        for rank, waiting in self._waiting.items():
            while waiting and self._waiting_bytes > MAX_WAITING_BYTES:
                self._release(next(iter(waiting)), rank)
                self._count_evicted([rank])

    def _release(self, key: int, rank: Rank) -> bool:
        """Whether it was in memory."""
        item = self._waiting[rank].pop(key, None)
        self._waiting_bytes -= item.size if item else 0
        return item is not None

    def _save(self, items: dict[int, Item], *, quietly: bool = False) -> None:
        """Bring the file up to date, and move ``items`` from memory into it as far as there is room."""
        if not (file := self._file) or self._failure:
            return
        evicted: list[Rank] = []
        try:
            with file.transaction():  # Apart, since this makes room, and may succeed where writing does not.
                for key in self._delivered:
                    file.delete(key)
            self._delivered.clear()
            on_disk = file.size + file.reusable_bytes() + shutil.disk_usage(self._path.parent).free
            with file.transaction():
                by_worth = sorted(items.items(), key=lambda pair: -pair[1].rank)
                done = [(key, item) for key, item in by_worth if self._place(file, key, item, on_disk, evicted)]
                file.remember((key, self._memory[key]) for key in self._unsaved)
        except (sqlite3.Error, OSError) as error:
            self._fail(error, quietly=quietly)
            return
        self._unsaved.clear()
        self._count_evicted(evicted)
        for key, item in done:
            self._release(key, item.rank)

    def _place(self, file: SpoolFile, key: int, item: Item, on_disk: int, evicted: list[Rank]) -> bool:
        """False if it has to stay in memory. ``on_disk`` is the most that the file could hold."""

        def make_room(limit: float, up_to: int) -> bool:
            while item.size <= limit < file.size + item.size and (victim := file.evict(up_to)) is not None:
                evicted.append(victim)
            return file.size + item.size <= limit

        if not make_room(self._max_bytes, item.rank):
            evicted.append(item.rank)
            return True
        # A short disk costs only lesser waveforms: whatever else does not fit can still be sent from memory.
        reserve = _LAST_RESERVE_BYTES if item.rank >= Rank.READING else _RESERVE_BYTES
        if not make_room(on_disk - reserve, min(item.rank - 1, Rank.WAVEFORM)):
            return False
        file.add(key, item)
        return True

    def _fail(self, error: Exception, *, quietly: bool = False) -> None:
        if not self._failure and not quietly and not is_damage(error):
            log.error("Cannot write the spool (%s). Diagnosis goes on, and new data waits in memory.", error)
        self._failure = error

    def _count_evicted(self, ranks: Iterable[Rank]) -> None:
        for rank in ranks:
            name = f"evicted_{rank.name.casefold()}s"
            if self._counters[name] % 1000 == 0:
                log.warning(
                    "The spool is full: %s. Restore the uplink, free the disk or raise limits.spool_mb.",
                    name.replace("_", " "),
                )
            self._counters[name] += 1
