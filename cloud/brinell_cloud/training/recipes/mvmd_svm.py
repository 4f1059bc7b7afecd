"""Training of `mvmd-svm`, after Mao et al."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from brinell.dsp.mvmd import MAX_MODES, even_centres, fit_filter_bank
from brinell.dsp.reconstruction import Ranking, choose_modes, score_modes
from brinell.dsp.spectra import power_spectrum
from brinell.methods.extractor import MIN_WINDOW, Extractor
from brinell.methods.mvmd_svm import MvmdSvm
from brinell_cloud.training.classifier import Classifier
from brinell_cloud.training.examples import Example
from brinell_cloud.training.features import Table
from brinell_cloud.training.optimisers import Budget
from brinell_cloud.training.recipes.recipe import Recipe, sample_windows, shape_of
from brinell_cloud.training.scaling import BlockScaler
from brinell_cloud.training.settings import Progress
from brinell_cloud.training.svm.fit import fit_svm

_ALPHAS = np.arange(100, 5001, 100)
_SAMPLED_WINDOWS = 36
_MAX_PEAKS = 12


class MvmdSvmRecipe(Recipe):
    learns_from_crops: ClassVar[bool] = True

    modes: Annotated[int, Field(ge=1, le=MAX_MODES)] | Literal["peaks"] = 7
    alpha: Annotated[float, Field(gt=0, le=1e9)] | Literal["search"] = 2000
    ranking: Ranking | Literal["raw"] = "comprehensive"
    keep: int = Field(4, ge=1, le=MAX_MODES)
    share: float | None = Field(None, gt=0, le=1)
    select: bool = True
    population: int = Field(20, ge=4, le=200)
    iterations: int = Field(20, ge=1, le=500)

    def configure(
        self, examples: Sequence[Example], window: int, rng: np.random.Generator, progress: Progress
    ) -> Extractor:
        return MvmdSvm(**self.signal_path(examples, window, rng))

    def fit(self, table: Table, extractor: Extractor, rng: np.random.Generator, progress: Progress) -> Classifier:
        scaler = BlockScaler(list(extractor.features().values()), favours_steady=True)
        return fit_svm(table, scaler, Budget(self.population, self.iterations), rng, progress, selects=self.select)

    def signal_path(self, examples: Sequence[Example], window: int, rng: np.random.Generator) -> dict[str, Any]:
        shape = shape_of(examples, window)
        windows = sample_windows(examples, MvmdSvm(**shape), _SAMPLED_WINDOWS, rng)
        centres = peak_centres(windows) if self.modes == "peaks" else even_centres(self.modes)
        return shape | {
            "centres": tuple(centres.tolist()),
            "alpha": best_alpha(windows, centres, self.keep, self.share) if self.alpha == "search" else self.alpha,
            "ranking": None if self.ranking == "raw" else self.ranking,
            "keep": self.keep,
            "share": self.share,
        }


def peak_centres(windows: Sequence[np.ndarray]) -> np.ndarray:
    """The peak method: one mode for each peak that stands 3 dB out of the smoothed, summed power spectrum."""
    spectra = np.concatenate([power_spectrum(window, MIN_WINDOW) for window in windows])
    smooth = gaussian_filter1d((spectra / spectra.sum(axis=1, keepdims=True)).sum(axis=0), 1)
    # The padding lets a peak at either end count.
    level = np.pad(10 * np.log10(np.maximum(smooth / smooth.max(), 1e-3)), 1, constant_values=-40)
    peaks, found = find_peaks(level, prominence=3)
    return np.sort(peaks[np.argsort(-found["prominences"])[:_MAX_PEAKS]] - 1) / MIN_WINDOW


def best_alpha(windows: Sequence[np.ndarray], centres: np.ndarray, keep: int, share: float | None) -> float:
    """The narrowest modes, on the paper's grid, whose kept ones hold 90% of the best summed score.

    The score itself only falls as alpha rises, so its maximum would always be the grid's first point.
    """

    def kept_score(window: np.ndarray, alpha: float) -> float:
        scores = score_modes(fit_filter_bank(window, centres, alpha, 0), "comprehensive")
        return float(scores[choose_modes(scores, keep, share or 0.0)].sum())

    totals = np.array([sum(kept_score(window, alpha) for window in windows) for alpha in _ALPHAS.tolist()])
    return float(_ALPHAS[totals >= 0.9 * totals.max()].max())
