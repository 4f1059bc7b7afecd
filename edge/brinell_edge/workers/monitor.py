"""One point on the gateway: diagnose each recording, keep its baseline and alarms, and spool what follows."""

import threading
from collections import Counter
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from pydantic import Field

from brinell.diagnosis.baseline import Baseline
from brinell.diagnosis.evidence import as_judged
from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.verdict import diagnose
from brinell.errors import InputError
from brinell.measure.shaft import NAMEPLATE_ERROR
from brinell.messages.samples import Frame, to_binary
from brinell.messages.speed import speed_profile
from brinell.messages.uplink import AlarmEvent, DesiredPoint, Latest, PointSettings, Waveform
from brinell.models.runtime import Model
from brinell.monitor.alarms import AlarmKind, Alarms, Change
from brinell_edge.config import Reporting
from brinell_edge.job import Job
from brinell_edge.spool.file import Item, Rank
from brinell_edge.spool.spool import Spool
from brinell_edge.workers.readings import summarise
from brinell_edge.workers.rhythm import Rhythm

# Enough recordings to train on: of a new alarm, and one in so many of a baseline's.
ALARM_WAVEFORMS, BASELINE_STRIDE = 6, 4
# Consecutive spans of a stream would say the same.
_ALARM_WAVEFORM_SECONDS = 20
_MAX_UNREAD = 120


class Memory(Rhythm):
    """What a point keeps across a restart."""

    baseline: Baseline = Baseline()
    alarms: Alarms = Alarms()
    open_alarms: dict[AlarmKind, AlarmEvent] = Field(default_factory=dict)
    repairs: int = 0
    captures: int = 0
    alarm_waveforms: int = 0
    """Still owed for the newest alarm."""
    learned_at: float = 0
    waveform_at: float = 0
    reading_at: float = 0
    latest: Diagnosis | None = None


class Monitor:
    def __init__(
        self,
        point: str,
        spool: Spool,
        reporting: Reporting,
        *,
        has_cloud: bool,
        stored: str | None = None,
        counters: Counter[str] | None = None,
    ) -> None:
        self.point, self._spool, self._reporting, self._has_cloud = point, spool, reporting, has_cloud
        self.memory = Memory.model_validate_json(stored) if stored else Memory()
        self._counters = Counter() if counters is None else counters
        self._unread: list[Diagnosis] = []
        self._unsaved: list[Item] = []
        self._lock = threading.Lock()

    def judge(self, job: Job, desired: DesiredPoint, model: Model | None) -> tuple[Diagnosis, bool]:
        """The diagnosis, and whether an alarm changed."""
        with self._lock:
            changed = self._follow_repairs(desired, job.arrived)
            memory, known = self.memory, self.memory.baseline.size
            found = self._diagnose(job, desired, model)
            time = found.time.timestamp() if found.time else job.arrived
            if learned := memory.baseline.size > known:
                memory.learned_at = time
            for kind, change in memory.alarms.update(found, is_burst=job.is_burst).items():
                self._alarm(kind, change, time, _reason(kind, found))
                changed = True
            if missed := memory.hear(job):
                self._counters["missed_bursts"] += missed
            memory.latest = found
            self._unread.append(found.model_copy(update={"windows": [], "reasons": []}))
            self._waveform(job, found, desired, time, learned=learned)
            if abs(time - memory.reading_at) >= self._reporting.reading_interval or len(self._unread) >= _MAX_UNREAD:
                self._read()
            if self._unsaved or learned or changed or job.is_burst or not self._unread:
                self._save()
            return found, changed

    def tick(self, desired: DesiredPoint, now: float) -> bool:
        """Do what needs no new recording. Returns whether an alarm changed."""
        with self._lock:
            changed = self._follow_repairs(desired, now)
            overdue = self._unread and now - self.memory.heard_at >= self._reporting.reading_interval
            if overdue:
                self._read()
            if changed or overdue:
                self._save()
            return changed

    def close(self) -> None:
        with self._lock:
            if self._unread:
                self._read()
                self._save()

    def latest(self, now: float) -> Latest | None:
        memory = self.memory
        if not memory.latest:
            return None
        brief = memory.latest.model_copy(update={"windows": memory.latest.windows[:16]})
        return Latest(diagnosis=brief, age=min(max(now - memory.heard_at, 0), 1e8), every=memory.every)

    def alarm_message(self) -> dict[str, Any]:
        """For the retained topic: the most serious open alarm at the top level, and all of them in `alarms`."""
        open_alarms = dict(self.memory.open_alarms)
        alarms = [
            {
                "id": event.alarm,
                "kind": kind,
                "fault": event.fault,
                "since": datetime.fromtimestamp(event.time, UTC),
                "reason": event.reason,
            }
            for kind in self.memory.alarms.watches
            if (event := open_alarms.get(kind))
        ]
        return {
            "point": self.point,
            "state": "open" if alarms else "cleared",
            **(alarms[0] if alarms else {}),
            "alarms": alarms,
        }

    def _diagnose(self, job: Job, desired: DesiredPoint, model: Model | None) -> Diagnosis:
        memory, recording, flaw = self.memory, job.recording, job.flaw
        time = recording.time.timestamp() if recording.time else job.arrived
        is_due = job.is_burst or abs(time - memory.learned_at) >= self._reporting.baseline_interval
        learn = is_due and not memory.alarms.watches["bearing"].level
        if not flaw:
            try:
                found = diagnose(
                    recording,
                    _settings_for(job, desired.settings),
                    model=model,
                    baseline=memory.baseline,
                    learn=learn,
                    recording_id=uuid4().hex,
                )
                return found.model_copy(update={"point": self.point})
            except InputError as error:  # A tachometer channel that the sensor does not send, say.
                flaw = f"The recording does not fit the point's settings: {error}."
        return Diagnosis(
            id=uuid4().hex,
            time=recording.time,
            point=self.point,
            state="bad_signal",
            reasons=[flaw],
            seconds=recording.seconds,
        )

    def _follow_repairs(self, desired: DesiredPoint, now: float) -> bool:
        memory = self.memory
        # A cloud restored from a backup may count lower; that is no repair.
        repaired, memory.repairs = desired.repairs > memory.repairs, desired.repairs
        if repaired:
            for kind in list(memory.open_alarms):
                self._alarm(kind, "cleared", now, "A repair was recorded.")
            memory.baseline, memory.alarms, memory.learned_at = Baseline(), Alarms(), 0
        return repaired

    def _alarm(self, kind: AlarmKind, change: Change, time: float, reason: str) -> None:
        memory = self.memory
        opened = memory.open_alarms.pop(kind, None)
        fault = memory.alarms.watches[kind].fault or (opened.fault if opened else None)
        event = AlarmEvent(
            alarm=opened.alarm if opened else uuid4().hex,
            point=self.point,
            kind=kind,
            change=change,
            time=time,
            fault=fault,
            reason=reason[:2000],
        )
        if change != "cleared":
            memory.open_alarms[kind] = event.model_copy(update={"time": (opened or event).time})
        if change == "raised":
            memory.alarm_waveforms = ALARM_WAVEFORMS if kind == "bearing" else max(memory.alarm_waveforms, 1)
            memory.waveform_at = 0
        self._queue(Rank.ALARM, event.model_dump_json().encode())

    def _waveform(self, job: Job, found: Diagnosis, desired: DesiredPoint, time: float, *, learned: bool) -> None:
        memory = self.memory
        requested, memory.captures = desired.captures > memory.captures, desired.captures
        # A machine at rest, or a broken sensor, is no evidence of a bearing's fault.
        is_sound = found.state not in ("stopped", "bad_signal")
        alarm = (memory.open_alarms.get("bearing") or memory.open_alarms.get("severity")) if is_sound else None
        alarm = alarm or (memory.open_alarms.get("signal") if found.state == "bad_signal" else None)
        sampled, confirms = self._baseline_sample(found) if learned else (False, [])
        waited = abs(time - memory.waveform_at)
        causes = {
            "alarm": alarm and memory.alarm_waveforms and (job.is_burst or waited >= _ALARM_WAVEFORM_SECONDS),
            "baseline": sampled,
            "request": requested,
            "routine": is_sound and waited >= self._reporting.waveform_interval,
        }
        if not self._has_cloud or not (cause := next((cause for cause, applies in causes.items() if applies), None)):
            return
        memory.alarm_waveforms -= cause == "alarm"
        memory.waveform_at = time
        try:
            recording = as_judged(job.recording, desired.settings)
        except InputError:  # It does not fit the settings, and is evidence of that as it came.
            recording = job.recording
        waveform = Waveform(
            id=found.id,
            point=self.point,
            cause=cause,
            repairs=memory.repairs,
            alarm=alarm and alarm.alarm,
            confirms=confirms,
            channels=[name[:100] for name in recording.channels],
            speed=speed_profile(recording),
            diagnosis=found,
        )
        body = waveform.model_dump_json().encode() + b"\n" + to_binary(Frame(recording))
        self._queue(Rank.ROUTINE_WAVEFORM if cause == "routine" and not alarm else Rank.WAVEFORM, body)

    def _baseline_sample(self, found: Diagnosis) -> tuple[bool, list[str]]:
        """Whether to send the recording that was just learned, and all that were sent if it completes its range."""
        normal = next(normal for normal in self.memory.baseline.ranges if normal.observations[-1].recording == found.id)
        sent = [
            seen.recording for seen in normal.observations[BASELINE_STRIDE - 1 :: BASELINE_STRIDE] if seen.recording
        ]
        return found.id in sent or normal.ready, sent if normal.ready else []

    def _read(self) -> None:
        if self._unread:
            last = self._unread[-1]
            self.memory.reading_at = last.time.timestamp() if last.time else self.memory.heard_at
            self._queue(
                Rank.READING, summarise(self.point, self._unread, self.memory.reading_at).model_dump_json().encode()
            )
            self._unread = []

    def _queue(self, rank: Rank, body: bytes) -> None:
        if self._has_cloud:
            self._unsaved.append(Item(rank, self.point, body))

    def _save(self) -> None:
        self._spool.write(self._unsaved, {f"point/{self.point}": self.memory.model_dump_json()})
        self._unsaved = []


def _settings_for(job: Job, settings: PointSettings) -> PointSettings:
    """The nameplate's speed cannot stand in for a drive's once that drive has run at another."""
    rpm = settings.rpm
    varies = rpm and any(abs(seen / rpm - 1) > NAMEPLATE_ERROR for seen in job.drive_range or ())
    return settings.model_copy(update={"rpm": None}) if varies else settings


def _reason(kind: AlarmKind, found: Diagnosis) -> str:
    if kind == "severity":
        return f"The vibration is {found.worst('velocity_rms') or 0:.1f} mm/s RMS, in ISO zone {found.iso_zone}."
    return " ".join(found.reasons[:2])
