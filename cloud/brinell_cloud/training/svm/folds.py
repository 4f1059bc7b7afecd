"""Cross-validated cost of an SVM candidate (feature mask, C, sigma) on folds of the training data."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from brinell_cloud.training.svm.solver import pairwise_decisions, tally

# A search sees at most this many windows, so its time and memory stop growing. The final fit sees them all.
MAX_SEARCH_ROWS = 2400


@dataclass(frozen=True)
class Candidate:
    mask: tuple[bool, ...]
    c: float
    sigma: float


@dataclass(frozen=True)
class _Fold:
    rows: np.ndarray
    """The training rows, sorted by class, then the held-out rows."""
    edges: np.ndarray
    balance: np.ndarray
    """Weight of each class, as scikit-learn's "balanced"."""


class FoldScorer:
    """Remembers candidates it has scored and the distances of the latest mask. Threads may share it."""

    def __init__(self, features: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> None:
        """``features`` are scaled to [0, 1]; ``labels`` count from 0; ``folds`` gives each row's fold."""
        chosen = _thin(labels, folds)
        self.labels, folds = labels[chosen], folds[chosen]
        self._features = (features[chosen] - features[chosen].mean(axis=0)).astype(np.float32)
        self._classes = int(labels.max()) + 1
        self._row_weights = 1 / (self._classes * np.bincount(self.labels)[self.labels])
        self._folds = [self._fold(folds == fold) for fold in np.unique(folds)]
        self._losses: dict[Candidate, dict[int, float]] = {}
        self._held: tuple[tuple[bool, ...], list[np.ndarray]] = ((), [])

    def hold(self, mask: tuple[bool, ...]) -> None:
        """Keep the distances for a mask that many candidates are about to share."""
        self._held = (mask, [self._distances(mask, fold) for fold in self._folds])

    def error(self, candidate: Candidate, limit: float = math.inf) -> float:
        """The mean error per class. It stops at the first fold that takes it past ``limit``."""
        losses = self._losses.setdefault(candidate, {})
        total = 0.0
        for number in range(len(self._folds)):
            if total > limit + 1e-12:
                break
            if number not in losses:
                rows, winners, _ = self._predict(candidate, number)
                losses[number] = float(self._row_weights[rows] @ (winners != self.labels[rows]))
            total += losses[number]
        return round(total, 12)

    def out_of_fold(self, candidate: Candidate) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each fold: the winners' margins, and whether they were right."""
        for number in range(len(self._folds)):
            rows, winners, margins = self._predict(candidate, number)
            yield margins[winners, np.arange(len(rows))], winners == self.labels[rows]

    def _fold(self, held_out: np.ndarray) -> _Fold:
        train = np.flatnonzero(~held_out)
        counts = np.bincount(self.labels[train], minlength=self._classes)
        rows = np.r_[train[np.argsort(self.labels[train], kind="stable")], np.flatnonzero(held_out)]
        return _Fold(rows, np.r_[0, counts.cumsum()], counts.mean() / counts)

    def _distances(self, mask: tuple[bool, ...], fold: _Fold) -> np.ndarray:
        """Squared, from training rows to all rows. Two extra columns make it a single matrix product."""
        x = self._features[:, np.array(mask)][fold.rows]
        norms, ones = (x * x).sum(axis=1, keepdims=True), np.ones((len(x), 1), np.float32)
        return np.hstack([-2 * x, norms, ones])[: fold.edges[-1]] @ np.hstack([x, ones, norms]).T

    def _predict(self, candidate: Candidate, number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        fold = self._folds[number]
        held_mask, held = self._held
        distances = held[number] if held_mask == candidate.mask else self._distances(candidate.mask, fold)
        kernel = distances * np.float32(-candidate.sigma)
        np.exp(np.maximum(kernel, -30, out=kernel), out=kernel)  # The floor keeps subnormals out.
        decisions = pairwise_decisions(
            kernel, kernel.diagonal().copy(), fold.edges, candidate.c * fold.balance
        )
        return fold.rows[len(kernel) :], *tally(decisions, self._classes)


def _thin(labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Evenly spaced rows from each class in each fold, taking most from the largest."""
    cells = [
        np.flatnonzero((labels == label) & (folds == fold))
        for label, fold in np.unique([labels, folds], axis=1).T
    ]
    sizes = np.array([len(cell) for cell in cells])
    cap = sizes.max()
    while cap > 2 and np.minimum(sizes, cap).sum() > MAX_SEARCH_ROWS:
        cap -= 1 + cap // 50
    return np.concatenate(
        [cell[np.linspace(0, len(cell) - 1, min(cap, len(cell))).astype(int)] for cell in cells]
    )
