"""All of a gateway's points: it hands their recordings to the workers, and stores and posts what comes back."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import batched
from typing import Concatenate

from brinell.messages.desired import DesiredState
from brinell.messages.retained import AlarmMessage
from brinell.messages.topics import check_name
from brinell.messages.uplink import Batch
from brinell_edge.complaints import Complaints
from brinell_edge.config import Config
from brinell_edge.job import Job
from brinell_edge.spool.spool import Spool
from brinell_edge.summary import Summary
from brinell_edge.workers.board import Board
from brinell_edge.workers.monitor import Monitor
from brinell_edge.workers.orders import Orders
from brinell_edge.workers.process import WorkerLostError, WorkerProcess
from brinell_edge.workers.roster import Roster
from brinell_edge.workers.shelf import Shelf
from brinell_edge.workers.stored import read_memory
from brinell_edge.workers.worker import Handover, Outcome, Worker

# New orders are followed for so many points at a time. No diagnosis is made meanwhile.
_FOLLOWED_TOGETHER = 50


@dataclass
class _Seat:
    """A worker, and what it has been given."""

    process: WorkerProcess
    lock: threading.Lock = field(default_factory=threading.Lock)
    points: set[str] = field(default_factory=set)
    bundles: dict[str, bytes] = field(default_factory=dict)


class Site:
    """Threads may share it, if each point is judged by one at a time."""

    def __init__(
        self,
        config: Config,
        spool: Spool,
        shelf: Shelf,
        processes: Sequence[WorkerProcess],
        counters: Counter[str],
        complaints: Complaints,
    ) -> None:
        self._config, self._spool, self._shelf = config, spool, shelf
        self._counters, self._complaints = counters, complaints
        self.orders = Orders(config, spool)
        self._seats = [_Seat(process) for process in processes]
        self._roster = Roster(len(processes), self.orders.machine_of)
        self._board = Board(spool.restore("point/", lambda point, stored: self._monitor(point, stored).summary()))
        self.has_news = threading.Event()
        """Something has been spooled that should not wait for the uplink's next round."""
        self._lock = threading.Lock()
        """For the board. It is never held while waiting for a seat's."""
        for point in self._board.summaries:
            self._roster.update(point, is_heard=True)

    @property
    def points(self) -> set[str]:
        """Those that have been heard, and are still this gateway's."""
        return set(self._board.summaries) - self.orders.released.keys()

    @property
    def shortest_pause(self) -> float:
        return min((self._board.summaries[point].every for point in self.points), default=0)

    def machines(self) -> dict[str, dict[str, Summary]]:
        """By the machine's name and by point. A point that has no machine is one by itself."""
        machines: dict[str, dict[str, Summary]] = {}
        for point in sorted(self.points):
            name = self.orders.of(point).settings.machine or point
            machines.setdefault(name, {})[point] = self._board.summaries[point]
        return machines

    def worker_of(self, point: str, job: Job) -> int:
        return self._roster.owner(point, is_stream=not job.is_burst) or 0

    def judge(self, point: str, job: Job) -> Summary | None:
        """None for a point that is retired, or another gateway's. A recording that ends two workers is given up."""
        with suppress(WorkerLostError):
            return self._judge(point, job)
        return self._judge(point, job)

    def follow(self, desired: DesiredState, now: float) -> None:
        """Only the points for which something has changed are written."""
        for points in batched(self.orders.changes(desired), _FOLLOWED_TOGETHER, strict=False):
            with self._every_seat():
                self._put_away(set(points))
                stored = self.orders.take(desired, points)
                self._store(self._followed(points, now), stored)
        self.orders.note_listed(desired)

    def tick(self, now: float) -> None:
        """It also finds a worker that died while it had nothing to do."""
        for seat in self._seats:
            with seat.lock, suppress(WorkerLostError):
                self._stock(seat)
                self._call(seat, Worker.tick, now)

    def close(self) -> None:
        with self._every_seat():
            self._put_away({point for seat in self._seats for point in seat.points})

    def news(self, now: float) -> Batch:
        """What the cloud is told that is not spooled."""
        with self._lock:
            batch = self._board.news(points := self.points, now)
        batch.seeds = self.orders.seeds(points)
        return batch

    def delivered(self, batch: Batch) -> None:
        with self._lock:
            self._board.delivered(batch)

    def forget_deliveries(self) -> None:
        """The cloud may have been restored while it could not be reached."""
        with self._lock:
            self._board.forget_deliveries()

    def alarm_messages(self, *, everything: bool = False) -> list[AlarmMessage]:
        """Those that have changed since the last call. A point that has moved is for its new gateway to speak of."""
        with self._lock:
            changed = self._board.alarm_messages(everything=everything)
        return [message for message in changed if self.orders.released.get(message.point) != "moved"]

    def _judge(self, point: str, job: Job) -> Summary | None:
        while (owner := self._roster.owner(point, is_stream=not job.is_burst)) is not None:
            with (seat := self._seats[owner]).lock:
                if self._roster.owner(point, is_stream=not job.is_burst) != owner:  # New orders came first.
                    continue
                machine = self._roster.beside(point)
                self._stock(seat)
                if missing := [name for name in machine if name not in seat.points]:
                    given = {name: Handover(self.orders.of(name), self._stored(name)) for name in missing}
                    self._call(seat, Worker.take, given, job.arrived)
                    seat.points.update(missing)
                return self._call(seat, Worker.judge, point, machine, job).summaries[point]
        return None

    def _stock(self, seat: _Seat) -> None:
        if (bundles := self._shelf.bundles) != seat.bundles:
            self._call(seat, Worker.run_models, bundles)
        seat.bundles = bundles

    def _stored(self, point: str) -> str | None:
        """What was found damaged at the start is still in the spool, but not on the board."""
        return self._spool.recall_one(f"point/{point}") if point in self._board.summaries else None

    def _put_away(self, points: set[str]) -> None:
        for seat in self._seats:
            if held := sorted(points & seat.points):
                with suppress(WorkerLostError):
                    self._call(seat, Worker.put_away, held)

    def _followed(self, points: Sequence[str], now: float) -> Outcome:
        """No worker holds them."""
        outcome = Outcome()
        for point in points:
            if stored := self._stored(point):
                monitor = self._monitor(point, stored)
                if point in self.orders.released:
                    monitor.release()
                else:
                    monitor.follow(now)
                outcome.add(monitor)
            self._roster.update(point, is_heard=bool(stored))
        return outcome

    def _monitor(self, point: str, stored: str) -> Monitor:
        orders, has_cloud = self.orders.of(check_name(point)), bool(self._config.cloud)
        return Monitor(point, read_memory(stored), orders, self._config.reporting, has_cloud=has_cloud)

    def _call[**Arguments](
        self,
        seat: _Seat,
        method: Callable[Concatenate[Worker, Arguments], Outcome],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Outcome:
        try:
            outcome = seat.process.call(method, *args, **kwargs)
        except WorkerLostError as error:
            seat.points, seat.bundles = set(), {}
            self._counters["worker_restarts"] += 1
            self._complaints.add("A worker was restarted", f"{error}.")
            raise
        seat.points.difference_update(outcome.let_go)
        self._store(outcome)
        return outcome

    def _store(self, outcome: Outcome, also: dict[str, str] | None = None) -> None:
        """In one transaction."""
        memories = {f"point/{point}": memory for point, memory in outcome.memories.items()} | (also or {})
        with self._lock:
            if memories:
                self._spool.write(outcome.items, memories)
            self._board.post(outcome.summaries)
            self._counters["missed_bursts"] += outcome.missed_bursts
        if outcome.is_pressing:
            self.has_news.set()

    @contextmanager
    def _every_seat(self) -> Iterator[None]:
        with ExitStack() as held:
            for seat in self._seats:
                held.enter_context(seat.lock)
            yield
