"""Scaling of features that are whole blocks of columns."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.linalg import block_diag
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.extmath import randomized_svd

_MAX_ROWS = 4000
_WEIGHT = 12


class BlockScaler(TransformerMixin, BaseEstimator):
    """Scale narrow features to [0, 1], and reduce each wide one to its principal components.

    A spectrum keeps its own geometry, so bins that hold only noise are not blown up. Its weight says how many
    single columns it counts for as a whole. With no ``components``, every column goes to [0, 1].
    With ``favours_steady``, only the column that varies least within a class gets that whole range, and the
    others less, in proportion.
    """

    def __init__(
        self,
        widths: Sequence[int],
        components: int | None = 24,
        weights: Sequence[float] | None = None,
        favours_steady: bool = False,
    ) -> None:
        self.widths = widths
        self.components = components
        self.weights = weights
        self.favours_steady = favours_steady

    def fit(self, x: np.ndarray, y: np.ndarray | None = None) -> Self:
        blocks = [x[:, start:stop] for start, stop in pairwise(np.cumsum([0, *self.widths]))]
        weights = self.weights or [_WEIGHT] * len(blocks)
        self.origins_, self.maps_ = zip(*map(self._fit_block, blocks, weights, strict=True), strict=True)
        self.sizes_ = np.array([block.shape[-1] for block in self.maps_])
        if self.favours_steady and y is not None:
            scaled = self.transform(x)
            scatter = np.concatenate([np.abs(scaled[y == k] - np.median(scaled[y == k], axis=0)) for k in set(y)])
            noise = np.median(scatter, axis=0) + 1e-3
            shares = np.split(noise.min() / noise, self.sizes_.cumsum()[:-1])
            self.maps_ = tuple(block * share for block, share in zip(self.maps_, shares, strict=True))
        return self

    def transform(self, x: np.ndarray) -> np.ndarray:
        return apply_affine(x, *self.affine(np.ones(len(self.widths), bool)))

    def affine(self, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the kept features alone: an origin, and a factor for each column or else a matrix."""
        kept = np.flatnonzero(mask)
        origin, maps = np.concatenate([self.origins_[k] for k in kept]), [self.maps_[k] for k in kept]
        if all(block.ndim == 1 for block in maps):
            return origin, np.concatenate(maps)
        return origin, block_diag(*(np.diag(block) if block.ndim == 1 else block for block in maps))

    def _fit_block(self, block: np.ndarray, weight: float) -> tuple[np.ndarray, np.ndarray]:
        if self.components is None or block.shape[1] <= self.components:
            swing = np.ptp(block, axis=0)
            return block.min(axis=0), 1 / np.where(swing > 1e-4, swing, 1)
        mean = block.mean(axis=0)
        sample = block[:: 1 + len(block) // _MAX_ROWS] - mean
        _, sizes, axes = randomized_svd(sample, self.components, random_state=0)
        # A column that spans [0, 1] has a deviation of about a quarter.
        scale = 0.25 * np.sqrt(weight * len(sample) / (np.sum(sizes**2) + 1e-9))
        return mean, (scale * axes.T).astype(block.dtype)


def apply_affine(x: np.ndarray, origin: np.ndarray, factors: np.ndarray) -> np.ndarray:
    return (x - origin) * factors if factors.ndim == 1 else (x - origin) @ factors
