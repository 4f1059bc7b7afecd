"""Telling a machine at rest from one that runs, and from a sensor that has come off it."""

from typing import NamedTuple

from brinell.baseline.normal import STANDSTILL, Normal
from brinell.baseline.ranges import Baseline
from brinell.diagnosis.held import Strength, setup_of, strengths_of
from brinell.diagnosis.schema import State
from brinell.measure import quality
from brinell.measure.signal import Signal

# In dB below the baseline. Less than a standstill's is enough with no tone of the shaft, or with only faint tones.
TONELESS_FALL, FAINT_FALL = 12.0, 6.0
_FAR_BELOW = "The vibration is less than an eighth of the baseline's on every channel."


class Rest(NamedTuple):
    state: State
    reason: str


def find_rest(signal: Signal, baseline: Baseline | None, *, is_speed_reported: bool) -> Rest | None:
    """None if the sensor hears its machine run."""
    rpm = signal.recording.rpm
    running = baseline.normal_for(setup_of(signal, rpm, is_speed_reported=True)) if baseline else None
    fall = fall_below(running, strengths_of(signal))
    if rest := silence(quality.find_standstill(signal), fall, running, rpm if is_speed_reported else None):
        return rest
    if is_speed_reported:
        return None
    is_faint = quality.is_faint(signal)
    if is_faint and fall >= FAINT_FALL:
        return Rest("stopped", "There are only faint tones, well below the baseline; they may be a neighbour's.")
    if rpm and (is_faint or fall >= TONELESS_FALL) and not quality.has_tone_of(signal, rpm):
        return Rest("stopped", f"The vibration is faint, with no tone of {rpm:.0f} rpm; it may be a neighbour's.")
    return None


def fall_below(normal: Normal | None, strengths: dict[int, Strength]) -> float:
    """In dB, of the channel that has fallen least."""
    return normal.fall({row: own.rms * own.scale for row, own in strengths.items()}) if normal and normal.ready else 0


def silence(stillness: str | None, fall: float, normal: Normal | None, reported_rpm: float | None) -> Rest | None:
    """A sensor that has heard the machine at this speed before, and now hears nothing, is no longer on it."""
    if not (reason := stillness or (_FAR_BELOW if fall > STANDSTILL else None)):
        return None
    if reported_rpm and normal and normal.observations:
        doubt = f"Yet {reported_rpm:.0f} rpm is reported: the sensor has come off, or that speed is not the true one."
        return Rest("bad_signal", f"{reason} {doubt}")
    return Rest("stopped", reason)
