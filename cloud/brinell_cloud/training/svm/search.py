"""The two searches of Mao et al.: MPA over (C, sigma), and GNDO over feature masks."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from brinell_cloud.training.optimisers import Budget, Optimiser, Outcome, gndo, minimise, mpa
from brinell_cloud.training.svm.folds import Candidate, FoldScorer

# Eq. 20: the rest of a mask's cost is the share of features that it keeps.
ERROR_WEIGHT = 0.99
# C and sigma lie in [0.01, 100]. Steps of 2% on a log scale let nearby candidates share a score.
_DECADES, _STEPS = 4, 400


def tune(
    scorer: FoldScorer,
    start: Candidate,
    budget: Budget,
    rng: np.random.Generator,
    on_iteration: Callable[[float], None],
    optimiser: Optimiser = mpa,
) -> tuple[Candidate, Outcome]:
    """Find C and sigma for the mask of ``start``."""

    def decode(position: np.ndarray) -> Candidate:
        c, sigma = 10 ** (_DECADES * (np.round(position * _STEPS) / _STEPS - 0.5))
        return replace(start, c=float(c), sigma=float(sigma))

    scorer.hold(start.mask)
    known = np.log10([start.c, start.sigma]) / _DECADES + 0.5
    outcome = minimise(
        optimiser,
        lambda x, limit: scorer.error(decode(x), limit),
        2,
        budget,
        rng,
        start=known,
        on_iteration=on_iteration,
    )
    return decode(outcome.position), outcome


def select(
    scorer: FoldScorer,
    start: Candidate,
    budget: Budget,
    rng: np.random.Generator,
    on_iteration: Callable[[float], None],
    optimiser: Optimiser = gndo,
) -> tuple[Candidate, Outcome]:
    """Find the mask for the C and sigma of ``start``. A position above 0.5 keeps a feature."""

    def decode(position: np.ndarray) -> Candidate:
        return replace(start, mask=tuple(((position > 0.5) | (position == position.max())).tolist()))

    def cost(position: np.ndarray, limit: float) -> float:
        candidate = decode(position)
        size = (1 - ERROR_WEIGHT) * sum(candidate.mask) / len(candidate.mask)
        return ERROR_WEIGHT * scorer.error(candidate, (limit - size) / ERROR_WEIGHT) + size

    known = np.where(start.mask, 0.75, 0.25)
    outcome = minimise(optimiser, cost, len(start.mask), budget, rng, start=known, on_iteration=on_iteration)
    return decode(outcome.position), outcome
