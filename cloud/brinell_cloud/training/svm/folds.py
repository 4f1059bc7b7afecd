"""Cross-validated cost of an SVM candidate (feature mask, C, sigma, kernel) on folds of the training data."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from brinell_cloud.training.features import thin
from brinell_cloud.training.svm.solver import Rows, held_out_losses

# A search sees at most this many windows, so its time and memory stop growing. The final fit sees them all.
MAX_SEARCH_ROWS = 1500
# Of each of up to three classes. With more, each has fewer, down to the second number, so that the work stays the same.
_MOST_OF_A_CLASS, _LEAST_OF_A_CLASS = 240, 48
# A search holds each class against this many others, the nearest. Those farther off are hardly ever mistaken for it.
RIVALS = 6
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Candidate:
    mask: tuple[bool, ...]
    c: float
    sigma: float
    kernel: Literal["rbf", "linear"] = "rbf"


class FoldScorer:
    """Remembers the candidates it has scored. Threads may share it."""

    def __init__(
        self, features: np.ndarray, sizes: np.ndarray, labels: np.ndarray, folds: np.ndarray, margin_weight: float = 0
    ) -> None:
        """``features`` are scaled, in blocks of ``sizes`` columns; ``labels`` count from 0.

        A window that is right by a margin of 0 costs ``margin_weight`` of an error, which ranks
        candidates that all make no error.
        """
        classes = int(labels.max()) + 1
        chosen = thin(labels, folds, _search_rows(classes))
        self.labels, self.folds = labels[chosen], np.unique(folds[chosen], return_inverse=True)[1]
        self.features = (features[chosen] - features[chosen].mean(axis=0)).astype(np.float32)
        self.sizes = sizes
        counts = np.bincount(self.labels)
        trained = np.array([np.bincount(self.labels[self.folds != fold]) for fold in np.unique(self.folds)])
        self._rows = Rows(
            edges=np.r_[0, counts.cumsum()],
            folds=self.folds,
            costs=1 / (classes * counts[self.labels]),
            balance=trained.mean(axis=1, keepdims=True) / trained,
            narrow_share=float(margin_weight),
        )
        self._centres = np.add.reduceat(self.features, self._rows.edges[:-1]) / counts[:, None]
        self._problem = lru_cache(maxsize=1)(self._problem_of)  # Tuning keeps to one mask.
        self._errors: dict[Candidate, float] = {}
        self._at_least: dict[Candidate, float] = {}

    def error(self, candidate: Candidate, limit: float = math.inf) -> float:
        """The mean error per class. Once that is past ``limit``, it is only a lower bound."""
        if candidate in self._errors:
            return self._errors[candidate]
        if (known := self._at_least.get(candidate, 0.0)) > limit + _ROUNDING:
            return known
        error = round(float(self.losses(candidate, limit + 2 * _ROUNDING).sum()), 9)
        (self._at_least if error > limit + _ROUNDING else self._errors)[candidate] = error
        return error

    def fold_losses(self, candidate: Candidate) -> np.ndarray:
        return np.bincount(self.folds, self.losses(candidate))

    def losses(self, candidate: Candidate, limit: float = math.inf) -> np.ndarray:
        """Each row's part of the error."""
        sigma = candidate.sigma if candidate.kernel == "rbf" else 0
        return held_out_losses(self._rows, *self._problem(candidate.mask), float(candidate.c), float(sigma), limit)

    def _problem_of(self, mask: tuple[bool, ...]) -> tuple[np.ndarray, np.ndarray]:
        """The kept columns, and the pairs of rival classes: the nearest first, since they make the errors."""
        columns = np.repeat(mask, self.sizes)
        apart = cdist(self._centres[:, columns], self._centres[:, columns])
        is_near = apart.argsort(kind="stable").argsort() <= RIVALS
        pairs = np.argwhere(np.triu(is_near | is_near.T, 1))
        nearest_first = apart[pairs[:, 0], pairs[:, 1]].argsort(kind="stable")
        return np.ascontiguousarray(self.features[:, columns]), np.ascontiguousarray(pairs[nearest_first])


def _search_rows(classes: int) -> int:
    """A pair's work grows with the square of its rows."""
    pairs = classes * min(classes - 1, RIVALS) / 2
    each = np.clip(_MOST_OF_A_CLASS * math.sqrt(3 / pairs), _LEAST_OF_A_CLASS, _MOST_OF_A_CLASS)
    return min(MAX_SEARCH_ROWS, int(classes * each))
