"""The detector of a worn or damaged belt: tones at the rate at which it comes round."""

from brinell.detectors.detector import Detection, Detector, join
from brinell.detectors.gauge import OTHER_SHARE, Gauge, heaviest, level_of, size_of
from brinell.machine.place import Place
from brinell.measure.measurements import Measurements
from brinell.measure.sources import Source, Sources

# A belt comes round slowly, so fewer of its turns must do than of a shaft's.
FEWEST_TURNS = 4


def detect(measured: Measurements, place: Place) -> Detection:
    belted = [shaft for shaft in place.described_shafts if shaft.belt]
    if not belted:
        return Detection()
    gauge, sources = Gauge(measured, place), measured.sources
    if not sources:
        return BELT.declines("A belt can be checked only at a known, steady speed.")
    found = [_of_one(gauge, sources, belt) for belt in sources.of_kind("belt")]
    found += [
        BELT.declines(f"The belt to {shaft.name} needs its length_mm.") for shaft in belted if not shaft.belt_order
    ]
    return join(found)


BELT = Detector("belt", ("belt",), detect)


def _of_one(gauge: Gauge, sources: Sources, belt: Source) -> Detection:
    if belt.hz < FEWEST_TURNS * sources.tones.bin_hz:
        return BELT.declines(f"The belt to {belt.shaft} takes a recording of {FEWEST_TURNS / belt.hz:.1f} s.")
    tones = [line.tone for line in sources.family(belt) if not sources.is_contested(line)]
    if not tones:
        return BELT.declines(f"The lines of the belt to {belt.shaft} cannot be told from the shafts'.")
    levels = {f"{belt.shaft} belt": level_of(tones)}
    detection = Detection(levels=levels, marks=[gauge.mark("belt", belt, tones)])
    if not gauge.can_weigh:
        detection.unchecked.append(BELT.could_not_check("A belt's level needs the unit, or a baseline."))
        return detection
    weight = heaviest(gauge.by_level(size_of(tones), OTHER_SHARE, may_be_early=True), gauge.by_growth(levels))
    detection.scores["belt"] = weight.score
    if weight.is_finding:
        detection.findings.append(gauge.finding("belt", belt, "belt_rate", weight, tones, []))
    return detection
