"""From a whole recording to its diagnosis. Python, the command line, REST and the agent all come through `examine`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from brinell.baseline.normal import Normal
from brinell.baseline.ranges import Baseline
from brinell.diagnosis.judge import Judged, judge
from brinell.diagnosis.look import Look
from brinell.diagnosis.schema import WORST_FIRST, Diagnosis, faults_among
from brinell.diagnosis.witnesses import Witnesses, fit
from brinell.files.read import Source
from brinell.findings import LEVELS, Finding
from brinell.machine.nameplate import Nameplate
from brinell.machine.place import Place
from brinell.machine.train import Machine
from brinell.measure.average import Average
from brinell.measure.speed import slowest_rpm
from brinell.models.runtime import Model
from brinell.recording import Recording, span_length

# A long recording is judged in stretches of about this many spans: enough to average the noise down,
# few enough for the speed to hold and for memory to stay flat.
STRETCH_SPANS = 12
MAX_STRETCH_SAMPLES = 2**20
_FLAWS_OF_OTHER_STRETCHES = 3


@dataclass(frozen=True)
class Examination:
    diagnosis: Diagnosis
    place: Place
    """Without what did not fit the recording."""
    lessons: list[Normal]
    """For `Baseline.after`."""
    average: Average | None = None
    """For the next `Witnesses`; None if the point's stays as it was."""
    look: Look | None = None
    """Likewise, if this is a span of a stream."""


def diagnose(
    recording: Recording,
    nameplate: Nameplate | None = None,
    *,
    machine: Machine | None = None,
    model: Model | None = None,
    baseline: Baseline | None = None,
    learn: bool = False,
) -> Diagnosis:
    """Judge a recording of any length. With ``learn``, the ``baseline`` then learns from it if it should."""
    place = Place(nameplate=nameplate or Nameplate(), machine=machine or Machine())
    place.require_shaft("the nameplate's shaft")
    examined = examine(recording, Witnesses(place, model, baseline, is_learning=learn))
    if baseline:
        baseline.learn(examined.lessons)
    return examined.diagnosis


def examine(opened: Recording | Source, witnesses: Witnesses) -> Examination:
    """A stretch at a time, and never across a gap. It changes nothing."""
    witnesses, left_out = fit(witnesses, opened.channels, opened.sample_rate)
    rate, rpm = opened.sample_rate, slowest_rpm(witnesses.place, opened.rpm)
    if isinstance(opened, Source):
        runs, read, has_gaps = _runs_worth_judging(opened), opened.read, len(opened.runs) > 1
    else:
        runs, read, has_gaps = [(0, len(opened))], opened.cut, False
    stretches, average = [], None
    for start, stop in (stretch for run in runs for stretch in _stretches(*run, rate, rpm, witnesses.model)):
        judged = judge(read(start, stop), replace(witnesses, average=average) if average else witnesses)
        stretches.append((start / rate, judged))
        average = judged.average or average
    found = _merge(stretches)
    if has_gaps and not found.stretch:
        found.stretch = (runs[0][0] / rate, runs[0][1] / rate)
    found.unchecked += left_out
    found.reasons += [*(unchecked.why for unchecked in left_out), *opened.remarks]
    # The quiet stretches of a fault are no normal.
    is_sound = not any(stretch.shows_trouble for _, stretch in stretches)
    lessons = [stretch.lesson for _, stretch in stretches if stretch.lesson and is_sound]
    return Examination(found, witnesses.place, lessons, average, judged.look if len(stretches) == 1 else None)


def _runs_worth_judging(source: Source) -> list[tuple[int, int]]:
    """Scraps between gaps would only turn a verdict on the rest into `inconclusive`."""
    first, last = source.longest_run
    shortest = min(last - first, span_length(source.sample_rate, source.rpm))
    return [(start, stop) for start, stop in source.runs if stop - start >= shortest]


def _stretches(
    start: int, stop: int, sample_rate: float, rpm: float | None, model: Model | None
) -> Iterator[tuple[int, int]]:
    """Nearly equal stretches that start on whole windows."""
    window = max(1, round(model.extractor.window * sample_rate / model.extractor.sample_rate)) if model else 1
    longest = max(2 * window, min(STRETCH_SPANS * span_length(sample_rate, rpm), MAX_STRETCH_SAMPLES))
    count = 1 if stop - start <= longest + window else -(-(stop - start) // longest)
    return pairwise([start + (stop - start) * number // count // window * window for number in range(count)] + [stop])


def _merge(stretches: list[tuple[float, Judged]]) -> Diagnosis:
    """One diagnosis from those of consecutive stretches, each with its start in seconds: the worst speaks for all."""
    judged = [(start, stretch.diagnosis) for start, stretch in stretches]
    if len(judged) == 1:
        return judged[0][1]
    start, worst = min(judged, key=lambda item: item[1].rank)
    states = [diagnosis.state for _, diagnosis in judged]
    tally = ", ".join(f"{states.count(state)} {state}" for state in WORST_FIRST if state in states)
    findings = _gravest_of_each([finding for _, other in judged for finding in other.findings])
    faults = faults_among(findings)
    mildest_first = sorted((c for _, other in judged for c in other.concerns), key=lambda c: LEVELS.index(c.level))
    where = f"from {start:.0f} to {start + worst.seconds:.0f} s"
    elsewhere = [
        f"In the stretch from {at:.0f} s: {flaw}"
        for at, stretch in stretches
        for flaw in stretch.flaws
        if flaw not in worst.reasons
    ]
    return worst.model_copy(
        update={
            "time": judged[0][1].time,
            "stretch": (start, start + worst.seconds),
            "seconds": sum(diagnosis.seconds for _, diagnosis in judged),
            "findings": findings,
            "concerns": list({concern.about: concern for concern in mildest_first}.values()),
            "fault": faults[0] if faults else None,
            "faults": faults,
            "reasons": [
                *worst.reasons,
                f"Of {len(judged)} stretches ({tally}), this describes the worst, {where}.",
                *elsewhere[:_FLAWS_OF_OTHER_STRETCHES],
            ],
            "windows": [w.model_copy(update={"start": at + w.start}) for at, other in judged for w in other.windows],
        }
    )


def _gravest_of_each(findings: list[Finding]) -> list[Finding]:
    kept: dict[tuple[str, str], Finding] = {}
    for finding in sorted(findings, key=lambda finding: finding.gravity, reverse=True):
        kept.setdefault((finding.component, finding.mode), finding)
    return list(kept.values())
