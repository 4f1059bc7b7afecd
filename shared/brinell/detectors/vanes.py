"""Vane pass is marked and trended. It follows the flow, so it is no fault at any level."""

from brinell.detectors.detector import Detection, Detector
from brinell.detectors.gauge import OTHER_SHARE, Gauge, level_of, size_of
from brinell.machine.place import Place
from brinell.measure.measurements import Measurements
from brinell.modes import VANE_PASS


def detect(measured: Measurements, place: Place) -> Detection:
    gauge, sources, detection = Gauge(measured, place), measured.sources, Detection()
    if not sources:
        return detection
    for vanes in sources.of_kind("vanes"):
        if tones := [line.tone for line in sources.family(vanes)]:
            levels = {f"{vanes.shaft} vanes": level_of(tones)}
            grown, loud = gauge.by_growth(levels), gauge.by_level(size_of(tones), OTHER_SHARE)
            notable = {"growth": grown.growth if grown.is_finding else None, "is_loud": loud.score >= 1}
            detection.levels |= levels
            detection.marks.append(gauge.mark(VANE_PASS, vanes, tones).model_copy(update=notable))
    return detection


VANES = Detector("vanes", (), detect)
