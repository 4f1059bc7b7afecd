"""The one function that turns a recording into a diagnosis. The command line, REST and the agent all call it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from brinell.diagnosis.baseline import Baseline
from brinell.diagnosis.judge import Judged, Witnesses, judge
from brinell.diagnosis.schema import WORST_FIRST, Diagnosis
from brinell.errors import InputError
from brinell.files.read import Source
from brinell.machine.nameplate import Nameplate
from brinell.models.runtime import Model
from brinell.recording import Recording, span_length

# A long recording is judged in stretches of about this many spans: enough to average the noise down,
# few enough for the speed to hold and for memory to stay flat.
STRETCH_SPANS = 12
MAX_STRETCH_SAMPLES = 2**20
_MAX_BASELINE_SPANS = 200
_FLAWS_OF_OTHER_STRETCHES = 3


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
    witnesses = Witnesses(nameplate, model, baseline, learn, recording_id)
    pieces = _stretches(0, len(recording), recording.sample_rate, recording.rpm or nameplate.rpm, model)
    found = _merge(
        [(start / recording.sample_rate, judge(recording.cut(start, stop), witnesses)) for start, stop in pieces]
    )
    found.reasons += recording.remarks
    return found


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
    first, last = source.longest_run
    shortest = min(last - first, span_length(source.sample_rate, source.rpm))
    runs = [(start, stop) for start, stop in source.runs if stop - start >= shortest]
    witnesses = Witnesses(nameplate, model, baseline, learn)
    found = _merge(
        [
            (start / source.sample_rate, judge(source.read(start, stop), witnesses))
            for run in runs
            for start, stop in _stretches(*run, source.sample_rate, source.rpm or nameplate.rpm, model)
        ]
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
        start, stop = source.longest_run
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


def _merge(stretches: list[tuple[float, Judged]]) -> Diagnosis:
    """One diagnosis from those of consecutive stretches, each with its start in seconds: the worst speaks for all."""
    judged = [(start, stretch.diagnosis) for start, stretch in stretches]
    if len(judged) == 1:
        return judged[0][1]
    start, worst = min(judged, key=lambda item: item[1].rank)
    states = [diagnosis.state for _, diagnosis in judged]
    tally = ", ".join(f"{states.count(state)} {state}" for state in WORST_FIRST if state in states)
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
            "faults": list(dict.fromkeys(worst.faults + [part for _, other in judged for part in other.faults])),
            "reasons": [
                *worst.reasons,
                f"Of {len(judged)} stretches ({tally}), this describes the worst, {where}.",
                *elsewhere[:_FLAWS_OF_OTHER_STRETCHES],
            ],
            "windows": [w.model_copy(update={"start": at + w.start}) for at, other in judged for w in other.windows],
        }
    )
