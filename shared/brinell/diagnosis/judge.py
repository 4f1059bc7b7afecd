"""The diagnosis of one stretch of a recording: screen, measure, detect, decide and explain."""

from dataclasses import dataclass, field, replace

from brinell.detectors import DETECTORS
from brinell.detectors.bearing.detect import BEARING
from brinell.detectors.detector import Detection, join
from brinell.diagnosis.baseline import Baseline, Comparison, Normal, Observation, observe
from brinell.diagnosis.decide import Evidence, decide
from brinell.diagnosis.explain import explain
from brinell.diagnosis.levels import level_of
from brinell.diagnosis.schema import BaselineStatus, Diagnosis, Indicators, ModelName, State, WindowLabel, faults_among
from brinell.diagnosis.severity import indicators, rate_severity, unrated
from brinell.diagnosis.witnesses import Witnesses, unheard
from brinell.errors import MisfitError, SignalError
from brinell.findings import Unchecked
from brinell.machine.bearing import known_figures
from brinell.machine.place import Place
from brinell.measure import quality
from brinell.measure.average import Average
from brinell.measure.measurements import Measurements, measure
from brinell.measure.screening import Screening, bridge_gaps, screen
from brinell.measure.signal import MIN_SAMPLES, Signal
from brinell.measure.speed import is_at_rest, with_speed
from brinell.models.runtime import Model, Opinion
from brinell.recording import Recording


@dataclass(frozen=True)
class Judged:
    diagnosis: Diagnosis
    flaws: list[str] = field(default_factory=list)
    """Those of its reasons that say what of the signal was missing or set aside."""
    lesson: Normal | None = None
    """What a baseline that is learning may take from it."""
    average: Average | None = None
    """The point's with this recording in it; None if it stays as it was."""


@dataclass(frozen=True)
class _Held:
    """A recording held against the baseline's range for its speed."""

    baseline: Baseline
    normal: Normal
    seen: Observation
    comparison: Comparison | None


def judge(recording: Recording, witnesses: Witnesses) -> Judged:
    """``witnesses`` fit the recording."""
    recording, missing = bridge_gaps(recording)
    recording = with_speed(recording, witnesses.place)
    flaws = [f"{missing:,} sample(s) are missing; these gaps were bridged."] if missing else []
    judged = _screened(recording, witnesses, flaws)
    found, model = judged.diagnosis, witnesses.model
    found.id, found.time, found.unit = witnesses.recording_id, recording.time, recording.unit
    found.rpm, found.seconds = found.rpm or recording.rpm, recording.seconds
    found.model = ModelName(name=model.card.name, version=model.card.version) if model else None
    found.reasons += judged.flaws
    return judged


def unjudged(state: State, reasons: list[str], levels: list[Indicators] | None = None) -> Diagnosis:
    """Of a recording that no detector got to see."""
    unchecked = [detector.could_not_check(reasons[0]) for detector in DETECTORS]
    return Diagnosis(state=state, reasons=reasons, unchecked=unchecked, indicators=levels or [])


def _screened(recording: Recording, witnesses: Witnesses, flaws: list[str]) -> Judged:
    place, model = witnesses.place, witnesses.model
    if len(recording) < MIN_SAMPLES:
        reason = f"The recording is too short: too few samples ({len(recording)}; it takes {MIN_SAMPLES})."
        return Judged(unjudged("inconclusive", [reason]))
    if is_at_rest(recording, place):
        return Judged(unjudged("stopped", [f"The speed is {recording.rpm:g} rpm."]))
    screening = screen(recording)
    usable, sound = screening.usable, screening.sound
    if usable and (standstill := _standstill(usable, witnesses.baseline)):
        return Judged(unjudged("stopped", [standstill], indicators(usable, place)))
    # Something moves. If only channels with a defect show it, the others cannot vouch for the machine.
    if sound and not (screening.defects and quality.find_standstill(sound)):
        return _running(
            measure(sound, place, witnesses.average), screening, witnesses, flaws + _set_aside(screening, sound)
        )
    if model and _takes_whole(model, screening):
        return _running(measure(screening.whole, place), screening, witnesses, flaws + screening.complaints)
    unclassed = Place(nameplate=place.nameplate.model_copy(update={"machine_class": None}))
    return Judged(unjudged("bad_signal", screening.complaints, indicators(usable, unclassed) if usable else []))


def _running(measured: Measurements, screening: Screening, witnesses: Witnesses, flaws: list[str]) -> Judged:
    """It was measured on the sound channels or, for the sake of a model that knows clipping, on the clipped ones."""
    place, signal, is_sound = witnesses.place, measured.signal, measured.signal is screening.sound
    levels, on_severity = rate_severity(measured, screening, place)
    detection = join(detector.detect(measured, place) for detector in DETECTORS)
    if not is_sound and BEARING.has_checked(detection.unchecked):
        detection.unchecked.append(BEARING.could_not_check("A clipped signal cannot rule out a bearing fault."))
    opinion, model_unheard = _ask_model(witnesses, screening, measured.rpm)
    held = _hold_against_baseline(witnesses, measured, screening, detection) if is_sound else None

    evidence = Evidence(place, detection, measured.kurtosis, held.comparison if held else None, opinion)
    decision = decide(evidence)
    may_learn = witnesses.is_learning and decision.is_learnable and all(level.iso_zone != "D" for level in levels)
    lesson = held.baseline.lesson(held.normal, held.seen) if held and may_learn else None
    status = _status(held, signal, is_learned=lesson is not None) if held else None
    findings = [
        finding.model_copy(
            update={"level": level_of(finding.certainty, levels, status), "score": round(finding.score, 3)}
        )
        for finding in decision.findings
    ]
    findings.sort(key=lambda finding: finding.gravity, reverse=True)
    faults = faults_among(findings)

    notes = [
        on_severity,
        *(quality.remarks(signal) if is_sound else []),
        opinion and opinion.assumption,
        *(unchecked.why for unchecked in model_unheard),
        *(_on_the_baseline(held, status, signal) if held and status else []),
    ]
    found = Diagnosis(
        state=decision.state,
        rpm=measured.rpm,
        fault=faults[0] if faults else None,
        faults=faults,
        findings=findings,
        unchecked=[*detection.unchecked, *unrated(levels, on_severity, place), *model_unheard],
        scores={name: round(score, 3) for name, score in detection.scores.items()},
        reasons=[*explain(decision, evidence), *filter(None, notes)],
        indicators=levels,
        impact_hz=decision.unexplained.hz if decision.unexplained and decision.is_alarming else None,
        baseline=status,
        windows=[WindowLabel(**vars(window)) for window in opinion.windows] if opinion else [],
    )
    if opinion and opinion.could_name(faults):
        found.label, found.confidence = opinion.label, opinion.confidence
    average = Average() if measured.before and detection.is_average_outdated else measured.average
    return Judged(found, flaws, lesson, average)


def _takes_whole(model: Model, screening: Screening) -> bool:
    """A model needs all its channels, and clipping changes every feature unless training had it too."""
    return screening.is_only_clipped and model.card.knows_clipping


def _ask_model(witnesses: Witnesses, screening: Screening, rpm: float | None) -> tuple[Opinion | None, list[Unchecked]]:
    if not (model := witnesses.model):
        return None, []
    if screening.defects and not _takes_whole(model, screening):
        return None, [unheard(model, MisfitError("it needs every channel, and one was set aside"))]
    whole, bearing = screening.whole, witnesses.place.main_bearing
    try:
        recording = replace(whole.recording, samples=whole.samples, rpm=rpm)
        return model.classify(recording, known_figures(bearing)), []
    except (MisfitError, SignalError) as error:
        return None, [unheard(model, error)]


def _hold_against_baseline(
    witnesses: Witnesses, measured: Measurements, screening: Screening, detection: Detection
) -> _Held | None:
    if not (baseline := witnesses.baseline):
        return None
    # The reported speed picks the range where there is one: it does not jitter as an estimate does.
    normal = baseline.normal_for(measured.signal, measured.signal.recording.rpm or measured.rpm)
    seen = observe(measured.signal, detection.sizes, witnesses.recording_id)
    comparison = normal.compare(seen, screening.whole.recording.channels) if normal.ready else None
    return _Held(baseline, normal, seen, comparison)


def _status(held: _Held, signal: Signal, *, is_learned: bool) -> BaselineStatus:
    status = BaselineStatus(recordings=len(held.normal.observations) + is_learned, needed=held.normal.needed)
    if comparison := held.comparison:
        status.change, status.departed = comparison.change, comparison.departed
        status.rms = comparison.usual_rms / signal.unit_scale
    return status


def _on_the_baseline(held: _Held, status: BaselineStatus, signal: Signal) -> list[str]:
    if held.normal.ready:
        return [f"Channel {name} has no baseline: it was set aside then." for name in held.normal.unlearned(signal)]
    if held.baseline.frozen:
        return ["There is no baseline for this speed, rate and set of channels."]
    return [f"The baseline for this speed has {status.recordings} of the {status.needed} recordings it needs."]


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
