"""Features of `mvmd-svm`: MVMD, reconstruction from the best modes, then MMDE (Mao et al.)."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from brinell.dsp.mmde import dispersion_entropies
from brinell.dsp.mvmd import MAX_MODES, even_centres
from brinell.dsp.reconstruction import Ranking, rebuild
from brinell.machine.bearing import Bearing
from brinell.methods.extractor import Extractor

# The paper's MMDE settings.
EMBEDDING, CLASSES, DELAY, ENTROPY_SCALES = 2, 5, 1, 20
_SCALES = np.arange(1, ENTROPY_SCALES + 1)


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

    def entropies(self, rows: np.ndarray, count: int, scales: np.ndarray, *, each_channel: bool = False) -> np.ndarray:
        """`dispersion_entropies` of the ``count`` windows in ``rows``, which their reconstruction overwrites."""
        if self.ranking:
            centres = np.array(self.centres)
            windows = rebuild(rows, count, self.channels, centres, self.alpha, self.ranking, self.keep, self.share)
        else:
            windows = rows[: count * self.channels].reshape(count, self.channels, -1)
        return dispersion_entropies(windows, scales, EMBEDDING, CLASSES, DELAY, each_channel=each_channel)


class MvmdSvm(EntropyExtractor):
    method: Literal["mvmd-svm"] = "mvmd-svm"

    def features(self) -> dict[str, int]:
        return {f"mmde_{scale}": 1 for scale in range(1, ENTROPY_SCALES + 1)}

    def extract(
        self, signal: np.ndarray, starts: np.ndarray, mask: np.ndarray, rpm: float | None, bearing: Bearing | None
    ) -> np.ndarray:
        scales = _SCALES[mask]
        found = self.in_batches(starts, lambda few: self.entropies(self.centred_rows(signal, few), len(few), scales))
        return found[:, 0].astype(np.float32)
