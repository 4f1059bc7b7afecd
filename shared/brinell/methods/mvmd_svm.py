"""Features of `mvmd-svm`: MVMD, reconstruction from the best modes, then MMDE (Mao et al.)."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from brinell.dsp.mmde import dispersion_entropies
from brinell.dsp.mvmd import MAX_MODES, even_centres, fit_filter_bank
from brinell.dsp.reconstruction import Ranking, rebuild
from brinell.machine.bearing import Bearing
from brinell.methods.extractor import Extractor

# The paper's MMDE settings.
EMBEDDING, CLASSES, DELAY, ENTROPY_SCALES = 2, 5, 1, 20


class EntropyExtractor(Extractor):
    """The signal path that `mvmd-svm` and `fusion` share."""

    centres: tuple[Annotated[float, Field(ge=0, le=0.5)], ...] = Field(
        tuple(even_centres(7).tolist()), min_length=1, max_length=MAX_MODES
    )
    """Where each mode starts, in cycles per sample."""
    alpha: float = Field(2000, gt=0, le=1e9)
    ranking: Ranking | None = "comprehensive"
    """None takes the entropy of the raw signal."""
    keep: int = Field(4, ge=1, le=MAX_MODES)
    share: float | None = Field(None, gt=0, le=1)

    def entropies(self, window: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """``(1 + channels, scales)``: MMDE of the reconstructed window, then each channel's own entropy."""
        if self.ranking:
            bank = fit_filter_bank(window, np.array(self.centres), self.alpha, 0)
            window = rebuild(bank, self.ranking, self.keep, self.share)
        return dispersion_entropies(np.require(window, np.float64, "C"), scales, EMBEDDING, CLASSES, DELAY)


class MvmdSvm(EntropyExtractor):
    method: Literal["mvmd-svm"] = "mvmd-svm"

    def features(self) -> dict[str, int]:
        return {f"mmde_{scale}": 1 for scale in range(1, ENTROPY_SCALES + 1)}

    def extract(
        self, signal: np.ndarray, starts: np.ndarray, mask: np.ndarray, rpm: float | None, bearing: Bearing | None
    ) -> np.ndarray:
        scales = np.flatnonzero(mask) + 1
        rows = [self.entropies(self.centred_window(signal, start), scales)[0] for start in starts]
        return np.array(rows, np.float32)
