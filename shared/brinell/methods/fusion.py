"""Features of `fusion`: entropy, spectrum shape, impulsiveness and the envelope's strength at the fault orders.

None depends on the unit, and none looks at the top of the band, where a sensor's or a resampler's filter
would tell which rate a recording was taken at.
"""

from itertools import compress
from typing import Literal

import numpy as np

from brinell.detectors.bearing.lines import find_bearing_lines
from brinell.dsp.resample import low_pass
from brinell.dsp.spectra import band_shares
from brinell.errors import MisfitError
from brinell.machine.bearing import PARTS, Bearing, BearingAsWritten, Part, known_figures
from brinell.machine.place import OWN_BEARING, Variant
from brinell.measure.envelope import Survey
from brinell.methods.extractor import TRUSTED_BAND, fine_bands, trusted_power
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
        kept = list(compress(self.features(), mask))
        rows = [self._of_window(self.centred_window(signal, start), kept) for start in starts]
        if any(name.startswith("envelope") for name in kept):
            for row, strengths in zip(rows, self._of_spans(signal, starts, rpm, bearing), strict=True):
                row.update({f"envelope_{part}": np.array(strengths.get(part, 0.0)) for part in PARTS})
        return np.array([np.concatenate([row[name].ravel() for name in kept]) for row in rows], np.float32)

    def assumption(self, mask: np.ndarray, rpm: float | None, bearing: Bearing | None) -> str | None:
        if (rpm and bearing) or not (self.kinematics and mask[-len(PARTS) :].any()):
            return None
        taken = [f"{self.usual_rpm:.0f} rpm"] * (not rpm) + [f"bearing {self.usual_bearing}"] * (not bearing)
        return f"The model assumed {' and '.join(taken)}, as in its training data."

    def _of_window(self, window: np.ndarray, kept: list[str]) -> dict[str, np.ndarray]:
        found = {}
        scales = sorted({int(name.split("_")[1]) for name in kept if name.startswith(("mmde", "entropy"))})
        if scales or "impulsiveness" in kept or "skewness" in kept:
            smooth = low_pass(window.astype(np.float32), TRUSTED_BAND)
            power = smooth**2 / (smooth**2).mean(axis=1, keepdims=True)
            found["impulsiveness"] = np.log([(power**2).mean(axis=1), power.max(axis=1)])
            if "skewness" in kept:
                found["skewness"] = (power * smooth).mean(axis=1) / np.sqrt((smooth**2).mean(axis=1))
            if scales:
                for scale, column in zip(scales, self.entropies(smooth, np.array(scales)).T, strict=True):
                    found[f"mmde_{scale}"], found[f"entropy_{scale}"] = column[0], column[1:]
        if "spectrum_coarse" in kept or "spectrum_fine" in kept:
            power = trusted_power(window)
            found["spectrum_coarse"] = np.log(band_shares(power, COARSE_BANDS) + 1e-4)
            found["spectrum_fine"] = band_shares(power, fine_bands(self)) ** 0.5
        return found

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
            piece = signal[:, edges[span] : edges[span + 1]]
            centred = piece - piece.mean(axis=1, keepdims=True)
            scaled = centred / np.abs(centred).max()
            envelope = Survey(scaled, self.sample_rate, rpm, bearing.impact_orders).whitened(_MIN_TURNS)
            scores = find_bearing_lines(envelope, [Variant(OWN_BEARING, bearing)]).scores
            # Steep around 1, where a signature becomes clear, and flat beyond: how clear it is tells the specimen.
            strengths[span] = {part: score**3 / (0.4 + score**3) for part, score in scores.items()}
        return [strengths[span] for span in spans]
