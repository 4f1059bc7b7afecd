"""What runs in a worker's process: it diagnoses its machines' recordings, and steps their lives.

It writes nothing: each call returns what is to be stored and told.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from uuid import uuid4

from brinell.diagnosis.judge import unjudged
from brinell.diagnosis.overall import examine_overall
from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.verdict import Examination, examine
from brinell.diagnosis.witnesses import Witnesses
from brinell.errors import InputError
from brinell.measure.speed import behind_drive
from brinell.messages.desired import DesiredPoint
from brinell.models.bundle import Bundle
from brinell.models.runtime import Model
from brinell.monitor.heard import Heard
from brinell.monitor.life import Event, PointLife
from brinell.monitor.pace import has_own_speed, lent
from brinell.monitor.step import step
from brinell.recording import OverallValues
from brinell_edge.config import Reporting
from brinell_edge.job import Job
from brinell_edge.spool.file import Item, Rank
from brinell_edge.summary import Summary
from brinell_edge.workers.memory import Memory
from brinell_edge.workers.monitor import Monitor
from brinell_edge.workers.stored import read_memory
from brinell_edge.workers.streams import Streams

# Points that are between bursts, and stored whole, are kept up to this many. A baseline takes up to 300 kB.
MOST_IDLE = 32


@dataclass(frozen=True)
class Handover:
    orders: DesiredPoint
    stored: str | None
    """None for a point that has never been heard."""


@dataclass
class Outcome:
    items: list[Item] = field(default_factory=list)
    memories: dict[str, str] = field(default_factory=dict)
    """By point. They go into one transaction with the items."""
    summaries: dict[str, Summary] = field(default_factory=dict)
    missed_bursts: int = 0
    let_go: list[str] = field(default_factory=list)
    """Points that must be handed over again before they are used."""

    @property
    def is_pressing(self) -> bool:
        """The readings of streams are not: with hundreds, there would be a request to the cloud for each."""
        return any(item.rank != Rank.READING or not self.summaries[item.point].verdict for item in self.items)

    def add(self, monitor: Monitor) -> None:
        self.items += monitor.due
        monitor.due = []
        self.memories[monitor.point] = monitor.memory.model_dump_json()
        self.summaries[monitor.point] = monitor.summary()


class Worker:
    def __init__(self, reporting: Reporting, *, has_cloud: bool) -> None:
        self._reporting, self._has_cloud = reporting, has_cloud
        self._monitors: dict[str, Monitor] = {}
        self._idle: dict[str, None] = {}
        """In the order in which they became so."""
        self._needed_until: dict[str, float] = {}
        """The other points: their machines stream, or have diagnoses that are not read yet."""
        self._models: dict[str, Model] = {}
        self._streams = Streams()

    def run_models(self, bundles: dict[str, bytes]) -> Outcome:
        known, self._models = {model.card.digest: model for model in self._models.values()}, {}
        for name, content in bundles.items():
            bundle = Bundle.unpack(content)
            self._models[name] = known.get(bundle.card.digest) or _warmed_up(Model(bundle))
        return Outcome()

    def take(self, points: dict[str, Handover], now: float) -> Outcome:
        changed = []
        for point, given in points.items():
            memory = read_memory(given.stored) if given.stored else Memory(life=PointLife())
            monitor = Monitor(point, memory, given.orders, self._reporting, has_cloud=self._has_cloud)
            self._monitors[point], self._idle[point] = monitor, None
            has_edge_toml_changed = bool(given.stored) and memory.life.accepted != given.orders.accepted
            if has_edge_toml_changed or not given.stored:
                monitor.follow(now)
            if has_edge_toml_changed:
                changed.append(point)
        return self._saving(changed)

    def judge(self, point: str, machine: list[str], job: Job) -> Outcome:
        """``machine`` lists the point and those that share a machine with it."""
        monitor = self._monitors[point]
        life, place = monitor.memory.life, behind_drive(monitor.place, job.drive_range)
        paces = (self._monitors[name].memory.life.pace for name in machine if name != point)
        recording, lent_place = lent(paces, job.recording, place, job.time)
        model = self._models.get(monitor.orders.settings.model or "")
        witnesses = life.witnesses(lent_place, model, uuid4().hex, is_lesson_due=monitor.is_lesson_due(job))
        has_speed = has_own_speed(job.recording, place, lent_place)
        job = job if recording is job.recording else replace(job, recording=recording)
        examined = self._examine(point, job, witnesses)

        heard = Heard.of(point, examined, job.time, is_burst=job.counts_whole, has_own_speed=has_speed)
        events, diagnosis = self._step(machine, heard)
        missed = monitor.memory.hear(job)
        monitor.hear(job, replace(examined, diagnosis=diagnosis))
        if monitor.due or events or examined.lessons or job.counts_whole or not monitor.unread:
            outcome = self._saving({point, *(event.point for event in events)})
        else:
            outcome = Outcome(summaries={point: monitor.summary()})
        outcome.missed_bursts = missed
        is_busy = not job.counts_whole or bool(monitor.unread)
        for name in machine:
            self._idle.pop(name, None)
            if is_busy:
                self._needed_until[name] = max(self._needed_until.get(name, 0), monitor.silent_at)
            elif name not in self._needed_until:
                self._idle[name] = None
        return self._letting_go(outcome, max(MOST_IDLE, len(machine)))

    def tick(self, now: float) -> Outcome:
        """Points that have fallen silent give their last reading."""
        self._streams.forget_the_silent(now)
        silent = [point for point in self._needed_until if self._monitors[point].silent_at <= now]
        for point in silent:
            if self._needed_until[point] <= now:
                del self._needed_until[point]
                self._idle[point] = None
        return self._letting_go(self._reading(silent), MOST_IDLE)

    def put_away(self, points: list[str]) -> Outcome:
        outcome = self._reading(points)
        for point in points:
            self._forget(point, outcome)
        return outcome

    def _examine(self, point: str, job: Job, witnesses: Witnesses) -> Examination:
        recording = job.recording
        try:
            if isinstance(recording, OverallValues):
                examined = examine_overall(recording, witnesses)
            elif job.flaw:
                examined = _spoilt(job, witnesses, job.flaw)
            elif job.is_burst:
                examined = examine(recording, witnesses)
            else:
                examined = self._streams.examine(self._monitors[point], job, recording, witnesses)
        except InputError as error:  # A tachometer channel that the sensor does not send, say.
            examined = _spoilt(job, witnesses, f"The recording does not fit the point's settings: {error}.")
        examined.diagnosis.point = point
        return examined

    def _step(self, machine: list[str], heard: Heard) -> tuple[list[Event], Diagnosis]:
        lives, events, diagnosis = step({name: self._monitors[name].memory.life for name in machine}, heard)
        for name, life in lives.items():
            self._monitors[name].memory.life = life
        for event in events:
            self._monitors[event.point].note(event)
        return events, diagnosis

    def _reading(self, points: list[str]) -> Outcome:
        unread = [point for point in points if self._monitors[point].unread]
        for point in unread:
            self._monitors[point].read()
        return self._saving(unread)

    def _saving(self, points: Iterable[str]) -> Outcome:
        outcome = Outcome()
        for point in points:
            outcome.add(self._monitors[point])
        return outcome

    def _letting_go(self, outcome: Outcome, most_idle: int) -> Outcome:
        while len(self._idle) > most_idle:
            self._forget(next(iter(self._idle)), outcome)
        return outcome

    def _forget(self, point: str, outcome: Outcome) -> None:
        self._idle.pop(point, None)
        self._needed_until.pop(point, None)
        del self._monitors[point]
        outcome.let_go.append(point)


def _warmed_up(model: Model) -> Model:
    model.warm_up()
    return model


def _spoilt(job: Job, witnesses: Witnesses, flaw: str) -> Examination:
    found = unjudged("bad_signal", [flaw])
    found.id, found.time, found.seconds = witnesses.recording_id, job.recording.time, job.recording.seconds
    return Examination(found, witnesses.place, [])
