"""All of a gateway's points: it diagnoses their recordings, steps their lives, and spools what follows."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from uuid import uuid4

from pydantic_core import from_json

from brinell.diagnosis.judge import unjudged
from brinell.diagnosis.overall import examine_overall
from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.verdict import Examination, examine
from brinell.diagnosis.witnesses import Witnesses
from brinell.errors import InputError
from brinell.measure.speed import behind_drive
from brinell.messages.desired import DesiredState
from brinell.messages.retained import AlarmMessage
from brinell.messages.topics import check_name
from brinell.messages.uplink import Batch
from brinell.models.runtime import Model
from brinell.monitor.heard import Heard
from brinell.monitor.life import Event, PointLife, Specimen, accept, follow
from brinell.monitor.pace import has_own_speed, lent
from brinell.monitor.step import step
from brinell.recording import OverallValues
from brinell_edge.config import Config
from brinell_edge.job import Job
from brinell_edge.spool.file import Item
from brinell_edge.spool.spool import Spool
from brinell_edge.workers.format1 import upgraded_memory
from brinell_edge.workers.memory import Memory
from brinell_edge.workers.monitor import Monitor
from brinell_edge.workers.orders import Orders


class Site:
    """Threads may share it, if each point is judged by one at a time. No diagnosis is made under its lock."""

    def __init__(self, config: Config, spool: Spool, counters: Counter[str]) -> None:
        self._config, self._spool, self._counters = config, spool, counters
        self.orders = Orders(config, spool)
        self._monitors = spool.restore("point/", self._restored)
        self._reported: dict[str, str | None] = {}
        """The id of each point's latest diagnosis that the cloud has."""
        self._unpublished: set[str] = set()
        self._published: set[str] = set()
        self._machines: dict[str, list[str]] | None = None
        self._turns: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()

    @property
    def points(self) -> set[str]:
        """Those that have been heard, and are still this gateway's."""
        return set(self._monitors) - self.orders.released.keys()

    @property
    def shortest_pause(self) -> float:
        return min((self._monitors[point].memory.every for point in self.points), default=0)

    def life(self, point: str) -> PointLife:
        return self._monitors[point].memory.life

    def judge(self, point: str, job: Job, model: Model | None) -> Diagnosis | None:
        """None for a point that is retired, or another gateway's."""
        with self._lock:
            # A speed that one point measures must be known before the next, which was recorded with it, is judged.
            turn = self._turns[self._machine_of(point)] if self.orders.of(point).description.shafts else nullcontext()
        with turn:
            return self._judge(point, job, model)

    def _judge(self, point: str, job: Job, model: Model | None) -> Diagnosis | None:
        with self._lock:
            if point in self.orders.released:
                return None
            monitor = self._monitors.get(point) or self._admit(point, job.arrived)
            if monitor.memory.life.accepted != self.orders.of(point).accepted:  # `edge.toml` has changed.
                self._follow(monitor, job.arrived)
            before, place = monitor.memory.life, behind_drive(self.orders.of(point).place, job.drive_range)
            paces = (self.life(name).pace for name in self._points_of_the_machine(point) if name != point)
            recording, lent_place = lent(paces, job.recording, place, job.time)
            witnesses = before.witnesses(lent_place, model, uuid4().hex, is_lesson_due=monitor.is_lesson_due(job))
        has_speed, job = has_own_speed(job.recording, place, lent_place), replace(job, recording=recording)
        examined = _examine(point, job, witnesses)
        with self._lock:
            if point in self.orders.released:
                return None
            # After a repair or an acceptance that was recorded meanwhile, it is history and no more.
            specimen = monitor.memory.life.specimen
            is_current = not specimen or not specimen.is_after(before.specimen or Specimen())
            events: list[Event] = []
            if is_current and monitor.memory.life.accepted == before.accepted:
                heard = Heard.of(point, examined, job.time, is_burst=job.counts_whole, has_own_speed=has_speed)
                events, diagnosis = self._step(heard)
                examined = replace(examined, diagnosis=diagnosis)
            self._counters["missed_bursts"] += monitor.memory.hear(job)
            monitor.hear(job, examined, self.orders.of(point), specimen if is_current else before.specimen)
            if point not in self._published:
                self._unpublished.add(point)
            if monitor.due or events or examined.lessons or job.counts_whole or not monitor.unread:
                self._save({point, *(event.point for event in events)})
        return examined.diagnosis

    def follow(self, desired: DesiredState, now: float) -> None:
        """Only the points for which something has changed are written."""
        with self._lock:
            changed, stored = self.orders.take(desired)
            self._machines = None
            heard = [point for point in changed if point in self._monitors]
            for point in heard:
                self._follow(self._monitors[point], now)
            if stored:
                self._save(heard, stored)

    def tick(self, now: float) -> None:
        with self._lock:
            self._read([point for point, monitor in self._monitors.items() if monitor.is_reading_overdue(now)])

    def close(self) -> None:
        with self._lock:
            self._read([point for point, monitor in self._monitors.items() if monitor.unread])

    def news(self, now: float) -> Batch:
        """What the cloud is told that is not spooled."""
        with self._lock:
            batch = Batch(seeds=self.orders.seeds(points := self.points))
            for point in points:
                monitor = self._monitors[point]
                is_fresh = monitor.memory.latest and monitor.memory.latest.id != self._reported.get(point)
                if is_fresh and (latest := monitor.latest(now)):
                    batch.latest[point] = latest
                if standing := monitor.standing(self.orders.of(point)):
                    batch.standing[point] = standing
        return batch

    def delivered(self, batch: Batch) -> None:
        self._reported |= {point: latest.diagnosis.id for point, latest in batch.latest.items()}

    def forget_deliveries(self) -> None:
        """The cloud may have been restored while it could not be reached."""
        self._reported = {}

    def alarm_messages(self, *, everything: bool = False) -> list[AlarmMessage]:
        """Those that have changed since the last call. A point that has moved is for its new gateway to speak of."""
        with self._lock:
            points, self._unpublished = set(self._monitors) if everything else self._unpublished, set()
            self._published |= points
            own = [point for point in points if self.orders.released.get(point) != "moved"]
            return [AlarmMessage.of(point, self.life(point).open_alarms) for point in own]

    def _restored(self, point: str, stored: str) -> Monitor:
        document = from_json(stored)
        is_format_1 = isinstance(document, dict) and "life" not in document
        return self._monitor(point, upgraded_memory(stored) if is_format_1 else Memory.model_validate(document))

    def _monitor(self, point: str, memory: Memory) -> Monitor:
        return Monitor(check_name(point), memory, self._config.reporting, has_cloud=bool(self._config.cloud))

    def _admit(self, point: str, now: float) -> Monitor:
        monitor = self._monitors[point] = self._monitor(point, Memory(life=PointLife()))
        self._machines = None
        self._follow(monitor, now)
        return monitor

    def _follow(self, monitor: Monitor, now: float) -> None:
        point, memory = monitor.point, monitor.memory
        orders, shown = self.orders.of(point), memory.life.open_alarms
        if point in self.orders.released:
            monitor.release()
            self._published.discard(point)
        elif orders.specimen:
            memory.life, events = follow(memory.life, point, orders.specimen, orders.alarms, now)
            self._note(events)
        if point not in self.orders.released:
            memory.life, events = accept(memory.life, point, orders.accepted, now)
            self._note(events)
        monitor.forget_evidence_of_the_past()
        if memory.life.open_alarms != shown:
            self._unpublished.add(point)

    def _step(self, heard: Heard) -> tuple[list[Event], Diagnosis]:
        lives, events, diagnosis = step({n: self.life(n) for n in self._points_of_the_machine(heard.point)}, heard)
        for name, life in lives.items():
            self._monitors[name].memory.life = life
        self._note(events)
        return events, diagnosis

    def _points_of_the_machine(self, point: str) -> list[str]:
        if self._machines is None:
            self._machines = {}
            for name in self.points:
                self._machines.setdefault(self._machine_of(name), []).append(name)
        return self._machines[self._machine_of(point)]

    def _machine_of(self, point: str) -> str:
        orders = self.orders.of(point)
        return f"machine {name}" if (name := orders.machine_id or orders.settings.machine) else f"point {point}"

    def _note(self, events: list[Event]) -> None:
        for event in events:
            self._monitors[event.point].note(event)
            self._unpublished.add(event.point)

    def _read(self, points: list[str]) -> None:
        for point in points:
            self._monitors[point].read()
        if points:
            self._save(points)

    def _save(self, points: Iterable[str], also: dict[str, str] | None = None) -> None:
        """In one transaction."""
        items: list[Item] = []
        memories = dict(also or {})
        for point in points:
            monitor = self._monitors[point]
            items += monitor.due
            monitor.due = []
            memories[f"point/{point}"] = monitor.memory.model_dump_json()
        self._spool.write(items, memories)


def _examine(point: str, job: Job, witnesses: Witnesses) -> Examination:
    try:
        if isinstance(job.recording, OverallValues):
            examined = examine_overall(job.recording, witnesses)
        else:
            examined = _spoilt(job, witnesses, job.flaw) if job.flaw else examine(job.recording, witnesses)
    except InputError as error:  # A tachometer channel that the sensor does not send, say.
        examined = _spoilt(job, witnesses, f"The recording does not fit the point's settings: {error}.")
    examined.diagnosis.point = point
    return examined


def _spoilt(job: Job, witnesses: Witnesses, flaw: str) -> Examination:
    found = unjudged("bad_signal", [flaw])
    found.id, found.time, found.seconds = witnesses.recording_id, job.recording.time, job.recording.seconds
    return Examination(found, witnesses.place, [])
