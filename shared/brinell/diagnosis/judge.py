"""The diagnosis of one stretch of a recording: screen, measure, detect, decide and explain."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from brinell.baseline.normal import Normal
from brinell.baseline.observation import Observation, as_levels, in_decibels
from brinell.detectors import DETECTORS
from brinell.diagnosis.concerns import change, overall_concerns
from brinell.diagnosis.decide import Decision, Evidence, decide, left_open
from brinell.diagnosis.explain import explain, on_change
from brinell.diagnosis.held import Held, hold, strengths_of
from brinell.diagnosis.levels import rated
from brinell.diagnosis.look import Look, Subject, look_at, look_at_clipped, with_fresh_tones
from brinell.diagnosis.rest import find_rest
from brinell.diagnosis.schema import Diagnosis, Indicators, ModelName, State, WindowLabel, faults_among
from brinell.diagnosis.severity import indicators, rate_severity, unrated
from brinell.diagnosis.witnesses import Witnesses, unheard
from brinell.errors import MisfitError, SignalError
from brinell.findings import Concern, Unchecked
from brinell.machine.bearing import known_figures
from brinell.machine.place import Place
from brinell.measure import quality
from brinell.measure.average import Average
from brinell.measure.persistence import is_knocked, lasting_share
from brinell.measure.screening import Screening, bridge_gaps, screen
from brinell.measure.signal import MIN_SAMPLES, Signal
from brinell.measure.speed import is_at_rest, is_speed_reported, with_speed
from brinell.models.runtime import Model, Opinion
from brinell.recording import OverallValues, Recording
from brinell.units import judged_unit


@dataclass(frozen=True)
class Judged:
    diagnosis: Diagnosis
    flaws: list[str] = field(default_factory=list)
    """Those of its reasons that say what of the signal was missing or set aside."""
    lesson: Normal | None = None
    """What a baseline that is learning may take from it."""
    average: Average | None = None
    """The point's with this recording in it; None if it stays as it was."""
    shows_trouble: bool = False
    """Then no other stretch of the recording is learned either."""
    look: Look | None = None


@dataclass(frozen=True)
class _Case:
    """A stretch whose machine runs."""

    signal: Signal
    screening: Screening
    witnesses: Witnesses
    is_speed_reported: bool

    @property
    def is_sound(self) -> bool:
        """If not, its channels are clipped, and it is judged for the sake of a model that knows clipping."""
        return self.signal is self.screening.sound

    @cached_property
    def subject(self) -> Subject:
        return Subject(self.signal, self.witnesses.place, self.witnesses.baseline, self.is_speed_reported)


def judge(recording: Recording, witnesses: Witnesses) -> Judged:
    """``witnesses`` fit the recording."""
    recording, missing = bridge_gaps(recording)
    is_reported = is_speed_reported(recording, witnesses.place)
    recording = with_speed(recording, witnesses.place)
    flaws = [f"{missing:,} sample(s) are missing; these gaps were bridged."] if missing else []
    judged = _screened(recording, witnesses, flaws, is_reported)
    found, model = stamped(judged.diagnosis, recording, witnesses), witnesses.model
    found.model = ModelName(name=model.card.name, version=model.card.version) if model else None
    found.reasons += judged.flaws
    return judged


def stamped(found: Diagnosis, recording: Recording | OverallValues, witnesses: Witnesses) -> Diagnosis:
    """The same diagnosis, with the recording's own facts filled in."""
    found.id, found.time, found.unit = witnesses.recording_id, recording.time, judged_unit(recording.unit)
    found.rpm, found.seconds = found.rpm or recording.rpm, recording.seconds
    found.load, found.temperature = recording.load, recording.temperature
    return found


def unjudged(state: State, reasons: list[str], levels: list[Indicators] | None = None) -> Diagnosis:
    """Of a recording that no detector got to see."""
    return Diagnosis(state=state, reasons=reasons, unchecked=all_unchecked(reasons[0]), indicators=levels or [])


def all_unchecked(why: str) -> list[Unchecked]:
    return [detector.could_not_check(why) for detector in DETECTORS if detector.modes]


def _screened(recording: Recording, witnesses: Witnesses, flaws: list[str], is_reported: bool) -> Judged:
    place, model = witnesses.place, witnesses.model
    if len(recording) < MIN_SAMPLES:
        reason = f"The recording is too short: too few samples ({len(recording)}; it takes {MIN_SAMPLES})."
        return Judged(unjudged("inconclusive", [reason]))
    if is_at_rest(recording, place):
        return Judged(unjudged("stopped", [f"The speed is {recording.rpm:g} rpm."]))
    screening = screen(recording)
    usable, sound = screening.usable, screening.sound
    if usable and (rest := find_rest(usable, witnesses.baseline, is_speed_reported=is_reported)):
        return Judged(unjudged(rest.state, [rest.reason], indicators(usable, place)))
    # Something moves. If only channels with a defect show it, the others cannot vouch for the machine.
    if sound and not (screening.defects and quality.find_standstill(sound)):
        case = _Case(sound, screening, witnesses, is_reported)
        return _running(case, flaws + _set_aside(screening, sound))
    if model and _takes_whole(model, screening):
        case = _Case(screening.whole, screening, witnesses, is_reported)
        return _running(case, flaws + screening.complaints)
    unclassed = Place(nameplate=place.nameplate.model_copy(update={"machine_class": None}))
    return Judged(unjudged("bad_signal", screening.complaints, indicators(usable, unclassed) if usable else []))


def _look(case: _Case) -> Look:
    """The stream's last one, if that still holds. A baseline learns only from a fresh one."""
    subject, earlier = case.subject, case.witnesses.earlier
    if not case.is_sound:
        return look_at_clipped(subject.signal, subject.place)
    seconds = subject.signal.recording.seconds
    carried = earlier.look and earlier.look.carried_to(subject.vitals, seconds, is_restless=earlier.is_restless)
    if not carried or _is_lesson_wanted(case, carried):
        return look_at(subject, case.witnesses.average)
    if earlier.are_tones_due:
        return with_fresh_tones(carried, subject)
    return carried


def _is_lesson_wanted(case: _Case, look: Look) -> bool:
    if not case.witnesses.is_learning or not (baseline := case.witnesses.baseline):
        return False
    time = case.signal.recording.time
    return baseline.wants(baseline.normal_for(case.subject.setup(look.rpm)), time.timestamp() if time else None)


def _running(case: _Case, flaws: list[str]) -> Judged:
    signal, screening, witnesses, own_look = case.signal, case.screening, case.witnesses, _look(case)
    look = own_look.with_study(witnesses.earlier.study)
    place, recording, detection = witnesses.place, signal.recording, look.detection
    levels, on_severity = rate_severity(signal, None if look.is_untrackable else look.rpm, screening, place)
    opinion, model_unheard = _ask_model(witnesses, screening, look.rpm)
    held, seen = _hold_against_baseline(case, look)

    comparison, is_vouched_for = (held.comparison, held.is_vouched_for) if held else (None, False)
    evidence = Evidence(place, detection, float(signal.moments.kurtosis.max()), comparison, opinion, is_vouched_for)
    decision = decide(evidence)
    overall = overall_concerns(levels, recording.unit, place, recording.temperature, witnesses.usual_temperature)
    concerns = [*_change(signal, evidence, decision, held), *overall]
    findings = rated(decision.findings, concerns, held, place)
    faults = faults_among(findings)

    is_learnable, lesson = _is_learnable(decision, overall, held), None
    if held and seen and witnesses.is_learning and is_learnable:
        seen.has_impacts = decision.has_impacts
        lesson = held.lesson(seen)
    status = held.status(lesson, signal.unit_scale) if held else None
    notes = [
        *(concern.reason for concern in overall),
        on_severity,
        *(quality.remarks(signal) if case.is_sound else []),
        opinion and opinion.assumption,
        *(unchecked.why for unchecked in model_unheard),
        *(held.remarks(status, dict(zip(signal.rows, recording.channels, strict=True))) if held and status else []),
    ]
    found = Diagnosis(
        state=decision.state,
        rpm=look.rpm,
        evidence_age=round(look.age, 3) or None,
        fault=faults[0] if faults else None,
        faults=faults,
        findings=findings,
        concerns=concerns,
        unchecked=[*left_open(evidence), *unrated(levels, on_severity, place), *model_unheard],
        scores={name: round(score, 3) for name, score in detection.scores.items()},
        reasons=[*explain(decision, evidence), *filter(None, notes)],
        indicators=levels,
        marks=detection.marks,
        impact_hz=decision.unexplained.hz if decision.unexplained and decision.is_alarming else None,
        baseline=status,
        windows=[WindowLabel(**vars(window)) for window in opinion.windows] if opinion else [],
    )
    if opinion and opinion.could_name(faults):
        found.label, found.confidence = opinion.label, opinion.confidence
    return Judged(found, flaws, lesson, look.average, shows_trouble=not is_learnable, look=own_look)


def _change(signal: Signal, evidence: Evidence, decision: Decision, held: Held | None) -> list[Concern]:
    if not (reason := on_change(decision, evidence)):
        return []
    risen = held and held.most_risen()
    lasting = float(lasting_share(signal)[signal.rows.index(risen[2])]) if risen else 1
    concern = change(held, evidence.place, reason, has_new_impacts=decision.has_new_impacts, lasting_share=lasting)
    is_lone = not decision.findings and not decision.unexplained and concern.weight == 1
    if is_lone and concern.level != "watch" and is_knocked(signal):
        concern = concern.model_copy(update={"is_knock": True, "level": "plan", "grounds": None})
    return [concern]


def _is_learnable(decision: Decision, overall: list[Concern], held: Held | None) -> bool:
    """What a person has accepted is learned, unless it is a clear fault or past a limit for `act`."""
    if decision.state == "fault" or any(concern.level == "act" for concern in overall):
        return False
    if held and held.is_vouched_for:
        return True
    return decision.is_learnable and not (held and held.comparison and held.comparison.is_large)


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


def _hold_against_baseline(case: _Case, look: Look) -> tuple[Held | None, Observation | None]:
    if not case.is_sound or not (baseline := case.witnesses.baseline):
        return None, None
    signal, recording, detection = case.signal, case.signal.recording, look.detection
    seen = Observation(
        levels=as_levels(signal, case.subject.vitals.decibels),
        shares={name: round(share, 4) for name, share in detection.shares.items()},
        tones=in_decibels(detection.levels),
        recording=case.witnesses.recording_id,
        time=recording.time.timestamp() if recording.time else None,
        rpm=round(look.rpm, 1) if look.rpm and look.envelope.is_measured else None,
    )
    return hold(
        baseline, case.subject.setup(look.rpm), seen, case.screening.whole.recording.channels, strengths_of(signal)
    ), seen


def _set_aside(screening: Screening, sound: Signal) -> list[str]:
    judged = ", ".join(sound.recording.channels)
    return [f"{complaint} It was set aside; the verdict is from {judged}." for complaint in screening.complaints]
