"""Impacts that come and go. A ball's defect strikes only while it lies on the track, and often leaves no line."""

import math
from dataclasses import dataclass

import numpy as np

from brinell.measure.measurements import Measurements

# Noise has a kurtosis of 3. The score rises from there, and is at its ceiling by the second.
NOISE_KURTOSIS, VIOLENT = 3.0, 12.0
# Irregular impacts alone are never a clear signature.
CEILING = 0.9
# An impact rings for about this long at least. A spike in the cable is over at once.
RINGING_SECONDS = 0.001
# A turn is struck if its peak is this many times that of the quiet turns, which are the lowest quarter.
STRUCK = 2.2
# Somebody at work knocks a few times. A ball comes back: it takes this many separate bouts.
FEWEST_BOUTS = 5
SUSPECT_KURTOSIS = 7.0


@dataclass(frozen=True)
class Irregular:
    channel: str
    kurtosis: float
    bouts: int

    @property
    def score(self) -> float:
        violence = min((self.kurtosis - NOISE_KURTOSIS) / (VIOLENT - NOISE_KURTOSIS), 1)
        return CEILING * max(violence, 0) * min((1 + self.bouts) / (1 + FEWEST_BOUTS), 1) ** 0.5

    @property
    def is_suspect(self) -> bool:
        return self.kurtosis >= SUSPECT_KURTOSIS and self.bouts >= FEWEST_BOUTS


def irregular_impacts(measured: Measurements, rpm: float) -> Irregular:
    """On the most impulsive channel. A race or a loose part strikes in every turn, and so has no bouts."""
    signal = measured.signal
    row, rate = int(signal.moments.kurtosis.argmax()), signal.recording.sample_rate
    jolts = np.abs(np.diff(signal.standard[row]))  # The difference leaves out a rocking of the whole machine.
    half = math.ceil(RINGING_SECONDS * rate / 2)
    halves = np.einsum("ij->i", _rows(jolts, half))  # Several times faster than `sum` on such short rows.
    peaks = _rows(halves[1:] + halves[:-1], math.ceil(60 * rate / rpm / half)).max(axis=1)
    is_struck = peaks > STRUCK * np.sort(peaks)[len(peaks) // 4]
    bouts = int(is_struck[0]) + np.count_nonzero(is_struck[1:] & ~is_struck[:-1])
    return Irregular(signal.recording.channels[row], float(signal.moments.kurtosis[row]), int(bouts))


def _rows(values: np.ndarray, width: int) -> np.ndarray:
    return values[: len(values) - len(values) % width].reshape(-1, width)
