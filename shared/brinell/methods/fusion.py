"""Features of `fusion`: entropy, spectrum shape, impulsiveness and the envelope's strength at the fault orders.

None depends on the unit, and none looks at the top of the band, where a sensor's or a resampler's filter
would tell which rate a recording was taken at.
"""

from functools import lru_cache
from itertools import compress
from typing import Literal

import numpy as np

from brinell.detectors.bearing.lines import find_bearing_lines
from brinell.dsp.bands import band_levels, packed_spectra
from brinell.dsp.checks import as_floats
from brinell.dsp.jit import jit
from brinell.dsp.resample import low_pass
from brinell.dsp.spectra import tukey
from brinell.errors import MisfitError
from brinell.machine.bearing import PARTS, Bearing, BearingAsWritten, Part, known_figures
from brinell.machine.place import OWN_BEARING, Variant
from brinell.measure.envelope import Survey
from brinell.methods.extractor import SPECTRUM_TAPER, TRUSTED_BAND, fine_bands
from brinell.methods.mvmd_svm import ENTROPY_SCALES, EntropyExtractor
from brinell.recording import span_length

CHANNEL_SCALES = (1, 2, 3, 4, 6, 8, 12, 16)
COARSE_BANDS = 32
# Far too few to name a part by, but a lone window should still get what evidence there is.
_MIN_TURNS = 4


class Fusion(EntropyExtractor):
    method: Literal["fusion"] = "fusion"
    kinematics: bool = False
    """Whether the pool holds envelope features, which need the speed and the bearing."""
    skewness: bool = False
    """Whether it holds that too. The bundles of release 0.1.0 do not."""
    usual_rpm: float | None = None
    usual_bearing: BearingAsWritten | None = None
    """Set if all training data shared them. They then stand in for a recording that has none."""

    def features(self) -> dict[str, int]:
        return {
            **{f"mmde_{scale}": 1 for scale in range(1, ENTROPY_SCALES + 1)},
            **{f"entropy_{scale}": self.channels for scale in CHANNEL_SCALES if self.channels > 1},
            "spectrum_coarse": self.channels * COARSE_BANDS,
            "spectrum_fine": self.channels * fine_bands(self),
            "impulsiveness": self.channels * 2,
            **({"skewness": self.channels} if self.skewness else {}),
            **{f"envelope_{part}": 1 for part in PARTS if self.kinematics},
        }

    def extract(
        self, signal: np.ndarray, starts: np.ndarray, mask: np.ndarray, rpm: float | None, bearing: Bearing | None
    ) -> np.ndarray:
        names, scales, parts = _plan(self, np.asarray(mask, bool).tobytes())
        table = self.in_batches(starts, lambda batch: self._of_windows(signal, batch, names, scales))
        if not parts:
            return table
        spans = self._of_spans(signal, starts, rpm, bearing)
        return np.hstack([table, [[span.get(part, 0.0) for part in parts] for span in spans]], dtype=np.float32)

    def assumption(self, mask: np.ndarray, rpm: float | None, bearing: Bearing | None) -> str | None:
        if (rpm and bearing) or not (self.kinematics and mask[-len(PARTS) :].any()):
            return None
        taken = [f"{self.usual_rpm:.0f} rpm"] * (not rpm) + [f"bearing {self.usual_bearing}"] * (not bearing)
        return f"The model assumed {' and '.join(taken)}, as in its training data."

    def _of_windows(self, signal: np.ndarray, starts: np.ndarray, names: list[str], scales: list[int]) -> np.ndarray:
        found, count = {}, len(starts)
        used = count * self.channels
        if not names:
            self.centred_rows(signal, starts)  # A flat channel is an error whatever the mask keeps.
            return np.empty((count, 0), np.float32)
        if scales or "impulsiveness" in names or "skewness" in names:
            smooth = as_floats(low_pass(self.centred_rows(signal, starts), TRUSTED_BAND))
            shapes = _shapes(smooth[:used]).reshape(3, count, self.channels)
            found["impulsiveness"], found["skewness"] = np.log(shapes[:2]).swapaxes(0, 1), shapes[2]
            if scales:
                entropies = self.entropies(smooth, count, np.array(scales), each_channel=True)
                for scale, table in zip(scales, entropies.transpose(2, 0, 1), strict=True):
                    found[f"mmde_{scale}"], found[f"entropy_{scale}"] = table[:, 0], table[:, 1:]
        if "spectrum_coarse" in names or "spectrum_fine" in names:
            lines = packed_spectra(self.centred_rows(signal, starts, tukey(self.window, SPECTRUM_TAPER)))[:used]
            bins = int(TRUSTED_BAND * self.window / 2)
            if "spectrum_coarse" in names:
                found["spectrum_coarse"] = np.log(band_levels(lines, used, bins, COARSE_BANDS) + 1e-4)
            if "spectrum_fine" in names:
                found["spectrum_fine"] = np.sqrt(band_levels(lines, used, bins, fine_bands(self)))
        return np.concatenate([found[name].reshape(count, -1) for name in names], axis=1, dtype=np.float32)

    def _of_spans(
        self, signal: np.ndarray, starts: np.ndarray, rpm: float | None, bearing: Bearing | None
    ) -> list[dict[Part, float]]:
        """A window has too few shaft turns for sharp lines, so it takes those of the span that it lies in."""
        rpm = rpm or self.usual_rpm
        bearing = bearing or known_figures(self.usual_bearing)
        if not rpm or not bearing:
            raise MisfitError("it looks at the fault orders, so it needs the speed and the bearing")
        n = signal.shape[1]
        edges = np.linspace(0, n, max(1, n // span_length(self.sample_rate, rpm)) + 1).astype(int)
        spans = np.searchsorted(edges, starts + self.window // 2) - 1
        strengths = {}
        for span in set(spans):
            piece = as_floats(signal[:, edges[span] : edges[span + 1]], np.float64)
            centred = piece - piece.mean(axis=1, keepdims=True)
            scaled = centred / np.abs(centred).max()
            envelope = Survey(scaled, self.sample_rate, rpm, bearing.impact_orders).whitened(_MIN_TURNS)
            scores = find_bearing_lines(envelope, [Variant(OWN_BEARING, bearing)]).scores
            # Steep around 1, where a signature becomes clear, and flat beyond: how clear it is tells the specimen.
            strengths[span] = {part: score**3 / (0.4 + score**3) for part, score in scores.items()}
        return [strengths[span] for span in spans]


@lru_cache(maxsize=64)
def _plan(extractor: Fusion, mask: bytes) -> tuple[list[str], list[int], list[Part]]:
    """What a mask keeps: the features of a window, the entropy scales among them, and the parts of the envelope."""
    kept = list(compress(extractor.features(), mask))
    names = [name for name in kept if not name.startswith("envelope")]
    scales = sorted({int(name.split("_")[1]) for name in names if name.startswith(("mmde", "entropy"))})
    return names, scales, [part for part in PARTS if f"envelope_{part}" in kept]


@jit
def _shapes(rows: np.ndarray) -> np.ndarray:
    """Kurtosis, squared crest factor and skewness of each centred row."""
    shapes, n = np.empty((3, len(rows))), rows.shape[1]
    bits = rows.view(np.int32)
    for r in range(len(rows)):
        second = third = fourth = 0.0
        for i in range(n):
            square = np.float64(rows[r, i]) ** 2
            second += square
            third += square * rows[r, i]
            fourth += square * square
        # Without their signs, floats sort as their bits do, and only a search among integers is vectorised.
        highest = np.int32(0)
        for i in range(n):
            highest = max(highest, np.int32(bits[r, i] & 0x7FFFFFFF))
        peak, variance = np.float64(np.int32(highest).view(np.float32)), second / n
        shapes[0, r] = fourth / n / variance**2
        shapes[1, r] = peak**2 / variance
        shapes[2, r] = third / n / variance**1.5
    return shapes
