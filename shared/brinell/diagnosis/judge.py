"""The diagnosis of one stretch of a recording."""

from dataclasses import dataclass, replace
from typing import Any

from brinell.diagnosis.baseline import Baseline, observe, unit_scale
from brinell.diagnosis.evidence import Evidence, find_signatures, with_speed
from brinell.diagnosis.rule import rule
from brinell.diagnosis.schema import BaselineStatus, Diagnosis, ModelName, WindowLabel
from brinell.diagnosis.severity import indicators, rate_severity
from brinell.errors import MisfitError, SignalError
from brinell.machine.nameplate import Nameplate
from brinell.measure import quality
from brinell.measure.quality import Signal
from brinell.measure.screening import Screening, bridge_gaps, screen
from brinell.models.runtime import Model, Opinion
from brinell.recording import Recording

# A reported speed below this share of the nameplate's is a machine at rest.
CREEPING = 0.02


@dataclass(frozen=True)
class Witnesses:
    """What a recording is judged by."""

    nameplate: Nameplate
    model: Model | None = None
    baseline: Baseline | None = None
    learn: bool = False
    recording_id: str | None = None


@dataclass(frozen=True)
class Judged:
    diagnosis: Diagnosis
    flaws: list[str]
    """Those of its reasons that say what of the signal was missing or set aside."""


def judge(recording: Recording, witnesses: Witnesses) -> Judged:
    nameplate, model = witnesses.nameplate, witnesses.model
    recording, missing = bridge_gaps(recording)
    recording = with_speed(recording, nameplate)
    flaws = [f"{missing:,} sample(s) are missing; these gaps were bridged."] if missing else []
    facts: dict[str, Any] = {
        "id": witnesses.recording_id,
        "time": recording.time,
        "rpm": recording.rpm,
        "unit": recording.unit,
        "seconds": recording.seconds,
        "model": model and ModelName(name=model.card.name, version=model.card.version),
    }
    if len(recording) < quality.MIN_SAMPLES:
        reason = f"The recording is too short: too few samples ({len(recording)}; it takes {quality.MIN_SAMPLES})."
        return Judged(Diagnosis(state="inconclusive", reasons=[reason], **facts), [])
    slowest = nameplate.rpm or (nameplate.rpm_range or (0,))[0]
    if recording.rpm is not None and recording.rpm <= CREEPING * max(slowest, 1):
        return Judged(Diagnosis(state="stopped", reasons=[f"The speed is {recording.rpm:g} rpm."], **facts), [])

    screening = screen(recording)
    usable, sound = screening.usable, screening.sound
    if usable and (standstill := _standstill(usable, witnesses.baseline)):
        levels = indicators(usable, nameplate.machine_class)
        return Judged(Diagnosis(state="stopped", reasons=[standstill], indicators=levels, **facts), [])
    # Something moves. If only channels with a defect show it, the others cannot vouch for the machine.
    if sound and not (screening.defects and quality.find_standstill(sound)):
        signal = sound
        flaws += _set_aside(screening, sound)
    elif model and _takes_whole(model, screening):
        signal = screening.whole
        flaws += screening.complaints
    else:
        levels = indicators(usable, None) if usable else []
        return Judged(Diagnosis(state="bad_signal", reasons=screening.complaints, indicators=levels, **facts), [])
    found = _running(signal, screening, witnesses, facts)
    found.reasons += flaws
    return Judged(found, flaws)


def _running(signal: Signal, screening: Screening, witnesses: Witnesses, facts: dict[str, Any]) -> Diagnosis:
    """``signal`` has the sound channels or, for the sake of a model that knows clipping, the clipped ones."""
    nameplate, recording, is_sound = witnesses.nameplate, signal.recording, signal is screening.sound
    levels, notes = rate_severity(signal, screening, nameplate.machine_class)
    findings, unchecked = find_signatures(signal, nameplate)
    if is_sound:
        notes += quality.remarks(signal)
    else:
        unchecked = unchecked or "A clipped signal cannot rule out a bearing fault."
    facts = facts | {"indicators": levels, "rpm": findings.rpm or recording.rpm}
    opinion = None
    try:
        if witnesses.model:
            opinion = _opinion(witnesses.model, screening, facts["rpm"], nameplate)
            facts["windows"] = [WindowLabel(**vars(window)) for window in opinion.windows]
            notes += filter(None, [opinion.assumption])
    except (MisfitError, SignalError) as error:
        notes.append(f"The model was not used: {error}.")

    baseline = witnesses.baseline if is_sound else None
    # The reported speed picks the range where there is one: it does not jitter as an estimate does.
    normal = baseline.normal_for(signal, recording.rpm or findings.rpm) if baseline else None
    seen = observe(signal, findings, witnesses.recording_id) if normal else None
    comparison = normal.compare(seen, screening.whole.recording.channels) if normal and seen and normal.ready else None
    ruling = rule(Evidence(findings, unchecked, signal.moments.kurtosis.max(), comparison, opinion), recording.channels)

    if baseline and normal and seen:
        facts["baseline"] = status = BaselineStatus(recordings=len(normal.observations), needed=normal.needed)
        if normal.ready:
            notes += [f"Channel {name} has no baseline: it was set aside then." for name in normal.unlearned(signal)]
        elif baseline.frozen:
            notes.append("There is no baseline for this speed, rate and set of channels.")
        else:
            if witnesses.learn and ruling.learnable and all(channel.iso_zone != "D" for channel in levels):
                baseline.learn(normal, seen)
            status.recordings = len(normal.observations)
            notes.append(
                f"The baseline for this speed has {status.recordings} of the {status.needed} recordings it needs."
            )
        if comparison:
            status.change, status.departed = comparison.change, comparison.departed
            status.rms = comparison.usual_rms / unit_scale(signal)
    # A model that was never shown the failing part has no label for it.
    if opinion and (not ruling.faults or not opinion.knows or opinion.knows & set(ruling.faults)):
        facts |= {"label": opinion.label, "confidence": opinion.confidence}
    return Diagnosis(
        state=ruling.state,
        fault=ruling.faults[0] if ruling.faults else None,
        faults=ruling.faults,
        scores={part: round(score, 3) for part, score in findings.scores.items()},
        reasons=ruling.reasons + notes,
        impact_hz=ruling.impact_hz,
        **facts,
    )


def _takes_whole(model: Model, screening: Screening) -> bool:
    """A model needs all its channels, and clipping changes every feature unless training had it too."""
    fits = model.extractor.channels == len(screening.whole.rows)
    return fits and screening.is_only_clipped and model.card.knows_clipping


def _opinion(model: Model, screening: Screening, rpm: float | None, nameplate: Nameplate) -> Opinion:
    whole = screening.whole
    model.check_fit(len(whole.rows), whole.recording.sample_rate)
    if screening.defects and not _takes_whole(model, screening):
        raise MisfitError("it needs every channel, and one was set aside")
    return model.classify(replace(whole.recording, samples=whole.samples, rpm=rpm), nameplate.kinematics)


def _set_aside(screening: Screening, sound: Signal) -> list[str]:
    judged = ", ".join(sound.recording.channels)
    return [f"{complaint} It was set aside; the verdict is from {judged}." for complaint in screening.complaints]


def _standstill(signal: Signal, baseline: Baseline | None) -> str | None:
    if reason := quality.find_standstill(signal):
        return reason
    normal = baseline and baseline.normal_for(signal, signal.recording.rpm)
    if normal and normal.ready and normal.is_standstill(signal):
        return "The vibration is less than an eighth of the baseline's on every channel."
    return None
