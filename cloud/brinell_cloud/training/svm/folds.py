"""Cross-validated cost of an SVM candidate (feature mask, C, sigma, kernel) on folds of the training data."""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from brinell_cloud.training.features import thin
from brinell_cloud.training.svm.solver import pairwise_decisions, tally

# A search sees at most this many windows, so its time and memory stop growing. The final fit sees them all.
MAX_SEARCH_ROWS = 1500


@dataclass(frozen=True)
class Candidate:
    mask: tuple[bool, ...]
    c: float
    sigma: float
    kernel: Literal["rbf", "linear"] = "rbf"


@dataclass(frozen=True)
class Fold:
    rows: np.ndarray
    """The training rows, sorted by class, then the held-out rows."""
    edges: np.ndarray
    balance: np.ndarray
    """Weight of each class, as scikit-learn's "balanced"."""


class FoldScorer:
    """Remembers the candidates it has scored. Threads may share it."""

    def __init__(
        self, features: np.ndarray, sizes: np.ndarray, labels: np.ndarray, folds: np.ndarray, margin_weight: float = 0
    ) -> None:
        """``features`` are scaled, in blocks of ``sizes`` columns; ``labels`` count from 0.

        A window that is right by a margin of 0 costs ``margin_weight`` of an error, which ranks
        candidates that all make no error.
        """
        chosen = thin(labels, folds, MAX_SEARCH_ROWS)
        self.labels, folds = labels[chosen], folds[chosen]
        self.features = (features[chosen] - features[chosen].mean(axis=0)).astype(np.float32)
        self.sizes = sizes
        self._margin_weight = margin_weight
        self._classes = int(labels.max()) + 1
        self._row_weights = 1 / (self._classes * np.bincount(self.labels)[self.labels])
        self.folds = [self._fold(folds == fold) for fold in np.unique(folds)]
        self._losses: dict[Candidate, list[float]] = {}
        self._scratch = threading.local()

    def error(self, candidate: Candidate, limit: float = math.inf) -> float:
        """The mean error per class. It stops at the first fold that takes it past ``limit``."""
        return round(sum(self.fold_losses(candidate, limit)), 9)

    def fold_losses(self, candidate: Candidate, limit: float = math.inf) -> list[float]:
        known, losses = self._losses.get(candidate, []), []
        for number, fold in enumerate(self.folds):
            losses.append(known[number] if number < len(known) else self._loss(candidate, fold))
            if sum(losses) > limit + 1e-9:
                break
        self._losses[candidate] = max(known, losses, key=len)
        return losses

    def out_of_fold(self, candidate: Candidate) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each fold: the winners' margins, and whether they were right."""
        for fold in self.folds:
            winners, margins = self.predict(candidate, fold)
            yield margins, winners == self.labels[fold.rows[fold.edges[-1] :]]

    def predict(self, candidate: Candidate, fold: Fold) -> tuple[np.ndarray, np.ndarray]:
        """The winner of each held-out row, and its smallest pairwise margin."""
        kernel = self._kernel(candidate, fold)
        decisions = pairwise_decisions(kernel, kernel.diagonal().copy(), fold.edges, candidate.c * fold.balance)
        winners, margins = tally(decisions, self._classes)
        return winners, margins[winners, np.arange(len(winners))]

    def _loss(self, candidate: Candidate, fold: Fold) -> float:
        rows = fold.rows[fold.edges[-1] :]
        winners, margins = self.predict(candidate, fold)
        narrow = self._margin_weight * np.clip(1 - margins, 0, 1) ** 2
        return float(self._row_weights[rows] @ np.where(winners == self.labels[rows], narrow, 1))

    def _fold(self, held_out: np.ndarray) -> Fold:
        train = np.flatnonzero(~held_out)
        counts = np.bincount(self.labels[train], minlength=self._classes)
        rows = np.r_[train[np.argsort(self.labels[train], kind="stable")], np.flatnonzero(held_out)]
        return Fold(rows, np.r_[0, counts.cumsum()], counts.mean() / counts)

    def _kernel(self, candidate: Candidate, fold: Fold) -> np.ndarray:
        """From training rows to all rows, in memory that the thread reuses: fresh pages cost more than the sums."""
        x = self.features[:, np.repeat(candidate.mask, self.sizes)][fold.rows]
        trained = fold.edges[-1]
        if not hasattr(self._scratch, "room"):
            self._scratch.room = np.empty(len(x) ** 2, np.float32)
        kernel = self._scratch.room[: trained * len(x)].reshape(trained, -1)
        if candidate.kernel == "linear":
            return np.matmul(x[:trained], x.T.copy(), out=kernel)
        # Two extra columns make the exponent a single matrix product.
        norms, ones = (x * x).sum(axis=1, keepdims=True), np.ones((len(x), 1), np.float32)
        left = np.hstack([2 * x, -norms, -ones])[:trained] * np.float32(candidate.sigma)
        np.matmul(left, np.hstack([x, ones, norms]).T, out=kernel)
        if 4 * norms.max() * candidate.sigma > 30:  # The floor keeps slow subnormal numbers out.
            np.clip(kernel, -30, 0, out=kernel)
        return np.exp(kernel, out=kernel)
