"""The three witnesses to a running machine: the envelope, the point's baseline and a model."""

from dataclasses import dataclass, replace

import numpy as np

from brinell.diagnosis.baseline import Comparison
from brinell.dsp.orders import at_constant_speed, tachometer_speed
from brinell.errors import InputError
from brinell.files.contents import find_channel
from brinell.machine.nameplate import Nameplate
from brinell.measure.families import MIN_TURNS, Findings, examine
from brinell.measure.quality import Signal
from brinell.measure.screening import bridge_gaps
from brinell.models.runtime import Opinion
from brinell.recording import MAX_RPM, Recording

# Early damage rings in resonances of some kHz. Below this rate, finding nothing proves nothing.
MIN_SAMPLE_RATE = 4000
# A speed that swings by less than this share of its mean is steady; by more than the second, it cannot be tracked.
STEADY, UNTRACKABLE = 0.004, 0.8


@dataclass(frozen=True)
class Evidence:
    findings: Findings
    unchecked: str | None
    """Why finding no signature would prove nothing, if so."""
    kurtosis: float
    comparison: Comparison | None
    opinion: Opinion | None


def with_speed(recording: Recording, nameplate: Nameplate) -> Recording:
    """Settle the speed: a tachometer channel, which is taken out, then the recording's own, then the nameplate."""
    if nameplate.tachometer:
        row = find_channel(recording.channels, nameplate.tachometer)
        speed = recording.samples[row].astype(np.float64)
        if nameplate.pulses_per_turn and len(speed) and np.isfinite(speed).all():
            speed = tachometer_speed(speed, recording.sample_rate, nameplate.pulses_per_turn)
        others = recording.channels[:row] + recording.channels[row + 1 :]
        recording = replace(recording, samples=np.delete(recording.samples, row, axis=0), channels=others, speed=speed)
    if recording.speed is not None and len(recording):
        speed = np.abs(recording.speed)
        if speed.max() <= MAX_RPM:
            return replace(recording, rpm=float(speed.mean()), speed=speed)
    return replace(recording, rpm=nameplate.rpm if recording.rpm is None else recording.rpm, speed=None)


def as_judged(recording: Recording, nameplate: Nameplate) -> Recording:
    """For storing or drawing: its gaps bridged, its speed settled, and its vibration channels alone."""
    return with_speed(bridge_gaps(recording)[0], nameplate)


def without_absent_tachometer(nameplate: Nameplate, channels: tuple[str, ...]) -> Nameplate:
    """For a recording that need not come from the point's own sensor."""
    try:
        if nameplate.tachometer:
            find_channel(channels, nameplate.tachometer)
    except InputError:
        return nameplate.model_copy(update={"tachometer": None})
    return nameplate


def find_signatures(signal: Signal, nameplate: Nameplate) -> tuple[Findings, str | None]:
    """Envelope analysis, by shaft angle if the speed varies, and what kept it from being a full check."""
    recording, samples = signal.recording, signal.standard
    rpm, rpm_range = recording.rpm, nameplate.rpm_range
    swing = np.ptp(recording.speed) / rpm if recording.speed is not None and rpm else 0
    if swing > UNTRACKABLE:
        rpm = rpm_range = None
    elif recording.speed is not None and swing > STEADY:
        samples = at_constant_speed(samples, recording.speed)
    findings = examine(samples, recording.sample_rate, rpm, nameplate.kinematics, rpm_range)
    if swing > UNTRACKABLE:
        return findings, "The speed changes too much within the recording to follow the bearing's lines."
    if rpm and (turns := recording.seconds * rpm / 60) < MIN_TURNS:
        return (
            findings,
            f"The recording is too short to check the bearing: {turns:.1f} shaft turns, and it takes {MIN_TURNS}.",
        )
    if not findings.shaft and rpm_range:
        return (findings, "The speed could not be estimated with certainty from the signal, so no part is named.")
    if missing := [name for name, known in (("speed", findings.shaft), ("bearing", nameplate.bearing)) if not known]:
        return findings, f"The {' and the '.join(missing)} must be given to check for each part's signature."
    if recording.sample_rate < MIN_SAMPLE_RATE or len(findings.parts) < 4:
        return (findings, f"At {recording.sample_rate:g} Hz there is too little bandwidth to rule out a bearing fault.")
    return findings, None
