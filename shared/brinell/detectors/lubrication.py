"""The detector of poor lubrication: a floor that has risen at high frequencies, and not with all else."""

import math

from brinell.detectors import doubts
from brinell.detectors.detector import Detection, Detector
from brinell.detectors.gauge import LOW_FLOOR, OUTSHONE, Weight, level_of
from brinell.findings import Finding
from brinell.machine.place import Place
from brinell.measure.measurements import Measurements
from brinell.measure.tones import FLOOR_EDGES
from brinell.measure.usual import HEADROOM, LARGE_RISE, Usual

# Metal that rubs on metal hisses above this frequency, in Hz.
HISS_HZ = 1000
# In dB. The floor has risen by this much more than the low floor or the shaft's tones; load lifts them all.
BEYOND_THE_REST = 6.0
# It is also this far above the top of its usual range.
ABOVE_THE_TOP = 5.0
# Above this kurtosis something strikes, which raises a floor too.
HISSING_KURTOSIS = 6.0
_SHAFT_TONES = "shaft tones"


def detect(measured: Measurements, place: Place) -> Detection:
    rate, usual = measured.signal.recording.sample_rate, measured.usual
    levels = {f"floor {band}": floor for band, floor in enumerate(measured.tones.floors)}
    high = {f"floor {band}": band for band in range(1, len(levels)) if FLOOR_EDGES[band] * rate >= HISS_HZ}
    if (sources := measured.sources) and sources.is_resolved(sources.own):
        levels[_SHAFT_TONES] = level_of([line.tone for line in sources.family(sources.own)[:3]])
    if not high:
        return LUBRICATION.declines(f"At {rate:g} Hz the sensor does not hear a bearing's hiss.", levels)
    if not usual.keys() >= {LOW_FLOOR, *high}:
        return LUBRICATION.declines("Lubrication is judged against a baseline.", levels)

    others = {LOW_FLOOR, _SHAFT_TONES} & levels.keys() & usual.keys()
    rest = min(_decibels(levels[name] / usual[name].top) for name in others)
    scores = {name: _score(levels[name], usual[name], max(rest, 0)) for name in high}
    name = max(scores, key=scores.__getitem__)
    strikes = measured.kurtosis > HISSING_KURTOSIS
    weight = Weight.of(OUTSHONE * min(scores[name], 1) if strikes else scores[name])
    detection = Detection(scores={"lubrication": weight.score}, levels=levels)
    if weight.is_finding:
        low, top = (round(float(edge) * rate, 2) for edge in FLOOR_EDGES[high[name] : high[name] + 2])
        finding = Finding(
            component=place.own_bearing,
            mode="lubrication",
            pattern="hiss",
            certainty=weight.certainty,
            score=weight.score,
            basis="growth",
            growth=round(levels[name] / usual[name].centre, 2),
            band=(low, top),
            size=math.hypot(*(levels[name] for name in high)) / measured.signal.unit_scale,
            unit=measured.signal.recording.unit,
            doubts=[doubts.CAVITATION] if place.is_on_a_pump else [],
        )
        detection.findings.append(finding)
    return detection


LUBRICATION = Detector("lubrication", ("lubrication",), detect)


def _score(floor: float, usual: Usual, rest: float) -> float:
    """1 at a rise that is beyond ordinary life. ``rest`` is that of all else, in dB."""
    above_the_top = _decibels(floor / usual.top)
    rise = min(_decibels(floor / usual.centre), above_the_top + HEADROOM)
    return max(min(rise / LARGE_RISE, above_the_top / ABOVE_THE_TOP, (above_the_top - rest) / BEYOND_THE_REST), 0)


def _decibels(ratio: float) -> float:
    return 20 * math.log10(max(ratio, 1e-9))
