"""The one function that turns a recording into a diagnosis. The command line, REST and the agent all call it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from brinell.diagnosis import quality
from brinell.diagnosis.baseline import Baseline, observe, unit_scale
from brinell.diagnosis.evidence import Evidence, find_signatures, with_speed
from brinell.diagnosis.point import Nameplate
from brinell.diagnosis.quality import Signal
from brinell.diagnosis.rule import rule
from brinell.diagnosis.schema import WORST_FIRST, BaselineStatus, Diagnosis, ModelName, WindowLabel
from brinell.diagnosis.severity import indicators
from brinell.errors import InputError, MisfitError, SignalError
from brinell.files.read import Source
from brinell.models.runtime import Model
from brinell.recording import Recording, span_length

# A long recording is judged in stretches of about this many spans: enough to average the noise down,
# few enough for the speed to hold and for memory to stay flat.
STRETCH_SPANS = 12
MAX_STRETCH_SAMPLES = 2**20
# A reported speed below this share of the nameplate's is a machine at rest.
CREEPING = 0.02
_MAX_BASELINE_SPANS = 200


def diagnose(
    recording: Recording,
    nameplate: Nameplate | None = None,
    *,
    model: Model | None = None,
    baseline: Baseline | None = None,
    learn: bool = False,
    recording_id: str | None = None,
) -> Diagnosis:
    """Judge a recording of any length. With ``learn``, a ``baseline`` that is not complete may learn from it."""
    nameplate = nameplate or Nameplate()
    pieces = _stretches(0, len(recording), recording.sample_rate, recording.rpm or nameplate.rpm, model)
    return _merge(
        (
            start / recording.sample_rate,
            _judge(recording.cut(start, stop), nameplate, model, baseline, learn, recording_id),
        )
        for start, stop in pieces
    )


def diagnose_source(
    source: Source,
    nameplate: Nameplate,
    *,
    model: Model | None = None,
    baseline: Baseline | None = None,
    learn: bool = False,
) -> Diagnosis:
    """The same for a file, a stretch at a time and never across a gap. A model that does not fit it is an error."""
    if model:
        model.check_fit(len(source.columns) - bool(nameplate.tachometer), source.sample_rate)
    # Scraps between gaps would only turn a verdict on the rest into `inconclusive`.
    longest = max(stop - start for start, stop in source.runs)
    runs = [run for run in source.runs if run[1] - run[0] >= min(longest, span_length(source.sample_rate, source.rpm))]
    found = _merge(
        (
            start / source.sample_rate,
            diagnose(source.read(start, stop), nameplate, model=model, baseline=baseline, learn=learn),
        )
        for run in runs
        for start, stop in _stretches(*run, source.sample_rate, source.rpm or nameplate.rpm, model)
    )
    if len(source.runs) > 1 and not found.stretch:
        found.stretch = (runs[0][0] / source.sample_rate, runs[0][1] / source.sample_rate)
    found.reasons += source.remarks
    return found


def learn_baseline(sources: Iterable[Source], nameplate: Nameplate) -> Baseline:
    """From files of a healthy point, span by span, so that their scatter is learned too."""
    baseline = Baseline(needed=_MAX_BASELINE_SPANS)
    for source in sources:
        span = span_length(source.sample_rate, source.rpm or nameplate.rpm)
        start, stop = max(source.runs, key=lambda run: run[1] - run[0])
        count = max(1, (stop - start) // span)
        edges = [start + (stop - start) * number // count for number in range(count + 1)]
        known = baseline.size
        for piece in list(pairwise(edges))[:: 1 + count // 20]:
            found = diagnose(source.read(*piece), nameplate, baseline=baseline, learn=True)
        if baseline.size == known < _MAX_BASELINE_SPANS:
            raise InputError(f"{source.name} cannot be a baseline, as it is {found.state}: {found.reasons[0]}")
    baseline.freeze()
    return baseline


def _stretches(
    start: int, stop: int, sample_rate: float, rpm: float | None, model: Model | None
) -> Iterator[tuple[int, int]]:
    """Nearly equal stretches that start on whole windows."""
    window = max(1, round(model.extractor.window * sample_rate / model.extractor.sample_rate)) if model else 1
    longest = max(2 * window, min(STRETCH_SPANS * span_length(sample_rate, rpm), MAX_STRETCH_SAMPLES))
    count = 1 if stop - start <= longest + window else -(-(stop - start) // longest)
    return pairwise([start + (stop - start) * number // count // window * window for number in range(count)] + [stop])


def _merge(stretches: Iterable[tuple[float, Diagnosis]]) -> Diagnosis:
    """One diagnosis from those of consecutive stretches, each with its start in seconds: the worst speaks for all."""
    judged = list(stretches)
    if len(judged) == 1:
        return judged[0][1]
    start, worst = min(judged, key=lambda item: item[1].rank)
    states = [diagnosis.state for _, diagnosis in judged]
    tally = ", ".join(f"{states.count(state)} {state}" for state in WORST_FIRST if state in states)
    where = f"from {start:.0f} to {start + worst.seconds:.0f} s"
    return worst.model_copy(
        update={
            "time": judged[0][1].time,
            "stretch": (start, start + worst.seconds),
            "seconds": sum(diagnosis.seconds for _, diagnosis in judged),
            "faults": list(dict.fromkeys(worst.faults + [part for _, other in judged for part in other.faults])),
            "reasons": [*worst.reasons, f"Of {len(judged)} stretches ({tally}), this describes the worst, {where}."],
            "windows": [w.model_copy(update={"start": at + w.start}) for at, other in judged for w in other.windows],
        }
    )


def _judge(
    recording: Recording,
    nameplate: Nameplate,
    model: Model | None,
    baseline: Baseline | None,
    learn: bool,
    recording_id: str | None,
) -> Diagnosis:
    recording = with_speed(recording, nameplate)
    signal = Signal(recording)
    facts: dict[str, Any] = {
        "id": recording_id,
        "time": recording.time,
        "rpm": recording.rpm,
        "unit": recording.unit,
        "seconds": recording.seconds,
        "model": model and ModelName(name=model.card.name, version=model.card.version),
    }
    if len(recording) < quality.MIN_SAMPLES:
        reason = f"The recording is too short: too few samples ({len(recording)}; it takes {quality.MIN_SAMPLES})."
        return Diagnosis(state="inconclusive", reasons=[reason], **facts)
    slowest = nameplate.rpm or (nameplate.rpm_range or (0,))[0]
    if recording.rpm is not None and recording.rpm <= CREEPING * max(slowest, 1):
        return Diagnosis(state="stopped", reasons=[f"The speed is {recording.rpm:g} rpm."], **facts)
    if unusable := quality.find_unusable(signal):
        return Diagnosis(state="bad_signal", reasons=[unusable], **facts)

    facts["indicators"] = indicators(signal, nameplate.machine_class)
    if standstill := quality.find_standstill(signal) or _far_below_baseline(signal, baseline):
        return Diagnosis(state="stopped", reasons=[standstill], **facts)
    if defect := quality.find_defect(signal):
        return Diagnosis(state="bad_signal", reasons=[defect], **facts | {"indicators": indicators(signal, None)})

    findings, unchecked = find_signatures(signal, nameplate)
    facts["rpm"] = findings.rpm or recording.rpm
    notes = quality.remarks(signal)
    opinion = None
    try:
        if model:
            opinion = model.classify(replace(recording, samples=signal.samples, rpm=facts["rpm"]), nameplate.kinematics)
            facts["windows"] = [WindowLabel(**vars(window)) for window in opinion.windows]
            notes += filter(None, [opinion.assumption])
    except (MisfitError, SignalError) as error:
        notes.append(f"The model was not used: {error}.")

    # The reported speed picks the range where there is one: it does not jitter as an estimate does.
    normal = baseline.normal_for(signal, recording.rpm or findings.rpm) if baseline else None
    seen = observe(signal, findings, recording_id) if normal else None
    comparison = normal.compare(seen, recording.channels) if normal and seen and normal.ready else None
    ruling = rule(Evidence(findings, unchecked, signal.moments.kurtosis.max(), comparison, opinion), recording.channels)

    if baseline and normal and seen:
        facts["baseline"] = status = BaselineStatus(recordings=len(normal.observations), needed=normal.needed)
        if comparison:
            status.change, status.departed = comparison.change, comparison.departed
            status.rms = normal.rms.max() / unit_scale(signal)
        else:
            if learn and ruling.learnable and all(channel.iso_zone != "D" for channel in facts["indicators"]):
                baseline.learn(normal, seen)
            status.recordings = len(normal.observations)
            notes.append(
                "There is no baseline for this speed, rate and set of channels."
                if baseline.frozen
                else f"The baseline for this speed has {status.recordings} of the {status.needed} recordings it needs."
            )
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


def _far_below_baseline(signal: Signal, baseline: Baseline | None) -> str | None:
    normal = baseline and baseline.normal_for(signal, signal.recording.rpm)
    if normal and normal.ready and normal.is_standstill(signal):
        return "The vibration is less than an eighth of the baseline's on every channel."
    return None
