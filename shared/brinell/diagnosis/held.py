"""A recording held against the baseline's range for its speed and load."""

from dataclasses import dataclass
from typing import NamedTuple

from brinell.baseline.normal import Comparison, Normal, Setup
from brinell.baseline.observation import Observation
from brinell.baseline.ranges import Baseline
from brinell.diagnosis.schema import BaselineStatus
from brinell.measure import quality
from brinell.measure.signal import Signal


class Strength(NamedTuple):
    """The RMS of one of the baseline's channels."""

    rms: float
    unit: str | None
    scale: float
    """From that unit to the baseline's."""


@dataclass(frozen=True)
class Held:
    baseline: Baseline
    normal: Normal
    comparison: Comparison | None
    strengths: dict[int, Strength]
    """By the sensor's channel."""
    is_vouched_for: bool

    def most_risen(self) -> tuple[Strength, float, int] | None:
        """The channel whose RMS is most times the usual: its strength, the usual RMS in that unit, and its row."""
        if not self.comparison:
            return None
        usual = {row: rms / self.strengths[row].scale for row, rms in self.comparison.references.items()}
        row = max(usual, key=lambda row: self.strengths[row].rms / usual[row])
        return self.strengths[row], usual[row], row

    def lesson(self, seen: Observation) -> Normal | None:
        return self.baseline.lesson(self.normal, seen)

    def status(self, lesson: Normal | None, unit_scale: float | None) -> BaselineStatus:
        """With no ``unit_scale`` there is no usual acceleration to give."""
        normal = self.normal if self.normal.ready or not lesson else self.normal.after(lesson.observations)
        status = BaselineStatus(recordings=min(len(normal.observations), normal.needed), needed=normal.needed)
        if comparison := self.comparison:
            status.change, status.departed = comparison.change, comparison.departed
            status.rms = unit_scale and comparison.usual_rms / unit_scale
        return status

    def remarks(self, status: BaselineStatus, channels: dict[int, str]) -> list[str]:
        if self.normal.ready:
            unlearned = [name for row, name in channels.items() if not self.normal.knows(row)]
            return [f"Channel {name} has no baseline: it was set aside then." for name in unlearned]
        if self.baseline.frozen:
            return ["There is no baseline for this speed, rate and set of channels."]
        state = "speed" if self.normal.load is None else "speed and load"
        return [f"The baseline for this {state} has {status.recordings} of the {status.needed} recordings it needs."]


def hold(
    baseline: Baseline, setup: Setup, seen: Observation, channels: tuple[str, ...], strengths: dict[int, Strength]
) -> Held:
    normal = baseline.normal_for(setup)
    return Held(
        baseline,
        normal,
        baseline.compare(normal, seen, channels),
        strengths,
        baseline.is_vouched_for(normal, seen.time),
    )


def setup_of(signal: Signal, rpm: float | None, *, is_speed_reported: bool) -> Setup:
    recording = signal.recording
    return Setup(
        rpm=rpm,
        sample_rate=recording.sample_rate,
        channels=signal.width,
        has_unit=recording.unit is not None,
        load=recording.load,
        is_faint=not is_speed_reported and quality.is_faint(signal),
    )


def strengths_of(signal: Signal) -> dict[int, Strength]:
    unit, scale = signal.recording.unit, signal.unit_scale
    return {row: Strength(rms, unit, scale) for row, rms in zip(signal.rows, signal.moments.rms.tolist(), strict=True)}
