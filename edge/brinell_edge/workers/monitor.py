"""One point: its orders, its memory, and which of its events, readings and waveforms are due for the cloud."""

from contextlib import suppress
from functools import cached_property

from pydantic_core import to_json

from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.verdict import Examination
from brinell.errors import InputError
from brinell.machine.nameplate import Nameplate
from brinell.machine.place import Place
from brinell.measure.speed import as_judged
from brinell.messages.desired import PROTOCOL, DesiredPoint
from brinell.messages.samples import Frame, to_binary
from brinell.messages.speed import speed_profile
from brinell.messages.uplink import AlarmEvent, Cause, Standing, StatedAlarm, Waveform
from brinell.monitor.alarms import Alarm
from brinell.monitor.life import Event, Specimen, accept, follow, released
from brinell.monitor.readings import summarise
from brinell.recording import Recording
from brinell_edge.config import Reporting
from brinell_edge.job import Job
from brinell_edge.spool.file import Item, Rank
from brinell_edge.summary import Summary
from brinell_edge.workers.memory import Evidence, Memory

# Enough recordings to train on: of a new alarm, and one in so many of a baseline's.
ALARM_WAVEFORMS, BASELINE_STRIDE = 6, 4
# Consecutive spans of a stream would say the same.
_ALARM_WAVEFORM_SECONDS = 20
_MAX_UNREAD = 120
_SILENT_SPANS = 3


class Monitor:
    """It has no lock and writes nothing; its owner takes what is `due`."""

    def __init__(
        self, point: str, memory: Memory, orders: DesiredPoint, reporting: Reporting, *, has_cloud: bool
    ) -> None:
        self.point, self.memory, self.orders = point, memory, orders
        self._reporting, self._has_cloud = reporting, has_cloud
        self.due: list[Item] = []
        self.unread: list[Diagnosis] = []
        self._is_stream = False

    @cached_property
    def place(self) -> Place:
        return self.orders.place

    @cached_property
    def terms(self) -> object:
        """All in its orders that could change what a detector finds."""
        orders = self.orders
        nameplate = orders.settings.model_dump(include=set(Nameplate.model_fields))
        return nameplate, orders.description, orders.accepted, orders.specimen or Specimen()

    def follow(self, now: float) -> None:
        """Take over what its orders say that people did."""
        memory, orders = self.memory, self.orders
        if orders.specimen:
            if orders.specimen.is_after(memory.life.specimen or Specimen()):
                memory.latest = None  # It is of what was repaired.
            memory.life, events = follow(memory.life, self.point, orders.specimen, orders.alarms, now)
            for event in events:
                self.note(event)
        memory.life, events = accept(memory.life, self.point, orders.accepted, now)
        for event in events:
            self.note(event)
        standing = {alarm.condition.key for alarm in memory.life.open_alarms}
        memory.evidence = {key: evidence for key, evidence in memory.evidence.items() if key in standing}

    def is_lesson_due(self, job: Job) -> bool:
        return job.counts_whole or abs(job.time - self.memory.life.learned_at) >= self._reporting.baseline_interval

    def note(self, event: Event) -> None:
        memory, condition = self.memory, event.alarm.condition
        if event.change == "raised":
            memory.evidence[condition.key] = Evidence()
        if event.change in ("raised", "updated"):
            is_worth_training_on = condition.kind in ("bearing", "machine")
            self._evidence(event.alarm).owed = ALARM_WAVEFORMS if is_worth_training_on else 1
            memory.waveform_at = 0
        told = AlarmEvent(**vars(event), evidence=self._evidence(event.alarm).sent)
        self._queue(Rank.ALARM, told.model_dump_json().encode())
        if event.change in ("cleared", "superseded"):
            del memory.evidence[condition.key]

    def hear(self, job: Job, examined: Examination) -> None:
        """After the step that the diagnosis made."""
        self._is_stream = not job.is_burst
        found = self.memory.latest = examined.diagnosis
        self.unread.append(found.model_copy(update={"windows": [], "reasons": [], "unchecked": []}))
        if self._has_cloud and isinstance(job.recording, Recording):
            self._consider_waveform(job, job.recording, examined)
        if (
            abs(job.time - self.memory.reading_at) >= self._reporting.reading_interval
            or len(self.unread) >= _MAX_UNREAD
        ):
            self.read()

    @property
    def silent_at(self) -> float:
        """A stream of long spans, or one that is read often, is not silent between two of them."""
        patience = _SILENT_SPANS * self.memory.every if self._is_stream else 0
        return self.memory.heard_at + max(self._reporting.reading_interval, patience)

    def read(self) -> None:
        if not self.unread:
            return
        last = self.unread[-1]
        self.memory.reading_at = last.time.timestamp() if last.time else self.memory.heard_at
        if self._has_cloud:
            reading = summarise(self.point, self.unread, self.memory.reading_at)
            self._queue(Rank.READING, reading.model_dump_json(exclude_none=True).encode())
        self.unread = []

    def release(self) -> None:
        """Should the point come back, its last diagnosis here is no news, and the bursts between were not missed."""
        memory = self.memory
        memory.life, memory.latest, memory.stamped_at, memory.evidence = released(memory.life), None, 0, {}

    def summary(self) -> Summary:
        memory, latest = self.memory, self.memory.latest
        return Summary(
            latest=to_json(latest) if latest else None,
            heard_at=memory.heard_at,
            every=memory.every,
            alarms=memory.life.open_alarms,
            standing=self._standing(),
            verdict=(latest.state, latest.level, latest.faults) if latest and self._is_stream else None,
        )

    def _standing(self) -> Standing | None:
        """None if it has no alarm, and the cloud is behind in nothing."""
        life, orders = self.memory.life, self.orders
        ended = [alarm.id for alarm in orders.alarms if alarm.id in life.ended]
        if not (life.alarms or ended or life.specimen != orders.specimen):
            return None
        stated = [StatedAlarm(alarm=alarm, evidence=self._evidence(alarm).sent) for alarm in life.alarms]
        return Standing(specimen=life.specimen, alarms=stated, ended=ended)

    def _evidence(self, alarm: Alarm) -> Evidence:
        return self.memory.evidence.setdefault(alarm.condition.key, Evidence())

    def _consider_waveform(self, job: Job, recording: Recording, examined: Examination) -> None:
        memory, found, orders, specimen = self.memory, examined.diagnosis, self.orders, self.memory.life.specimen
        is_requested, memory.captures = orders.captures > memory.captures, orders.captures
        shown = [self._evidence(alarm) for alarm in memory.life.open_alarms if alarm.condition.is_shown_by(found)]
        is_sampled, confirms = self._baseline_sample(found) if examined.lessons else (False, [])
        waited = abs(job.time - memory.waveform_at)
        causes: dict[Cause, bool] = {
            "alarm": any(evidence.owed for evidence in shown) and (job.is_burst or waited >= _ALARM_WAVEFORM_SECONDS),
            "baseline": is_sampled,
            "request": is_requested,
            "routine": found.state not in ("stopped", "bad_signal") and waited >= self._reporting.waveform_interval,
        }
        if not (cause := next((cause for cause, applies in causes.items() if applies), None)) or not found.id:
            return
        memory.waveform_at = job.time
        for evidence in shown:
            evidence.owed = max(evidence.owed - 1, 0)
            evidence.add(found.id)
        with suppress(InputError):  # It does not fit the settings, and is evidence of that as it came.
            recording = as_judged(recording, examined.place)
        waveform = Waveform(
            protocol=PROTOCOL,
            id=found.id,
            point=self.point,
            cause=cause,
            repairs=specimen.repairs if specimen else None,
            confirms=confirms,
            channels=[name[:100] for name in recording.channels],
            speed=speed_profile(recording),
            place=examined.place,
            diagnosis=found,
        )
        body = waveform.model_dump_json().encode() + b"\n" + to_binary(Frame(recording))
        self._queue(Rank.ROUTINE_WAVEFORM if cause == "routine" and not shown else Rank.WAVEFORM, body)

    def _baseline_sample(self, found: Diagnosis) -> tuple[bool, list[str]]:
        """Whether to send the recording that was just learned, and all that were sent if it completes its range."""
        for normal in self.memory.life.baseline.ranges:
            if normal.observations[-1].recording == found.id and len(normal.observations) <= normal.needed:
                sampled = normal.observations[BASELINE_STRIDE - 1 :: BASELINE_STRIDE]
                sent = [seen.recording for seen in sampled if seen.recording]
                return found.id in sent or normal.ready, sent if normal.ready else []
        return False, []

    def _queue(self, rank: Rank, body: bytes) -> None:
        if self._has_cloud:
            self.due.append(Item(rank, self.point, body))
