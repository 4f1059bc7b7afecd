"""A study: the bearing's detector on some seconds of a stream together, as on a file. One span hides weak lines."""

import math
from dataclasses import replace

import numpy as np

from brinell.detectors.bearing.detect import BEARING
from brinell.diagnosis.look import SPEED_MOVE, Study
from brinell.machine.place import Place
from brinell.measure.measurements import measure
from brinell.measure.screening import screen
from brinell.measure.speed import as_judged
from brinell.recording import Recording

# It takes the whole spans that fit into so many seconds and samples.
STUDY_SECONDS, STUDY_SAMPLES = 10, 2**20


def spans_in_a_study(span: Recording) -> int:
    return min(int(STUDY_SECONDS / span.seconds), STUDY_SAMPLES // len(span))


def is_same_speed(one: Recording, other: Recording) -> bool:
    return math.isclose(_reported_rpm(one), _reported_rpm(other), rel_tol=SPEED_MOVE)


def study(spans: list[Recording], place: Place) -> Study | None:
    """Of spans that follow each other with no gap. None unless it finds something."""
    joined = replace(spans[0], samples=np.concatenate([span.samples for span in spans], axis=1), speed=None)
    if any(span.speed is not None for span in spans) or len({span.rpm for span in spans}) > 1:
        joined = replace(joined, speed=np.concatenate(list(map(_speeds, spans))))
    if not (sound := screen(as_judged(joined, place)).sound):
        return None
    detection = BEARING.detect(measure(sound, place), place)
    return Study(detection) if detection.findings else None


def _reported_rpm(span: Recording) -> float:
    return span.rpm or 0 if span.speed is None else float(span.speed.mean())


def _speeds(span: Recording) -> np.ndarray:
    return np.full(len(span), span.rpm or 0) if span.speed is None else span.speed
