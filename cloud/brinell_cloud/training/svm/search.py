"""The two searches of Mao et al.: MPA over (C, sigma), and GNDO over feature masks."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from brinell_cloud.training.optimisers import Budget, Optimiser, Outcome, gndo, minimise, mpa
from brinell_cloud.training.svm.folds import Candidate, FoldScorer

# Eq. 20: the rest of a mask's cost is the share of features that it keeps.
ERROR_WEIGHT = 0.99
# C and sigma lie in [0.01, 100]. Steps of 10% let nearby candidates share a score.
_DECADES, _STEPS = 4, 100
# A linear SVM gains nothing above this, and takes very long on classes that overlap.
_MAX_LINEAR_C = 10.0
# In error per class. Less than this is a few windows, or only wider margins.
_LEAST_GAIN = 0.005
# Times the least error. The folds cannot tell such candidates apart.
_ABOUT_AS_GOOD = 1.1


def tune(
    scorer: FoldScorer,
    start: Candidate,
    budget: Budget,
    rng: np.random.Generator,
    on_iteration: Callable[[float], None],
    optimiser: Optimiser = mpa,
) -> tuple[Candidate, Outcome]:
    """Find C and sigma for the mask and kernel of ``start``."""

    def decode(position: np.ndarray) -> Candidate:
        c, sigma = (10 ** (_DECADES * (np.round(position * _STEPS) / _STEPS - 0.5))).tolist()
        return replace(start, c=min(c, _MAX_LINEAR_C)) if start.kernel == "linear" else replace(start, c=c, sigma=sigma)

    def cost(position: np.ndarray, limit: float) -> float:
        return scorer.error(decode(position), limit)

    known = np.log10([start.c, start.sigma]) / _DECADES + 0.5
    outcome = minimise(optimiser, cost, 2, budget, rng, start=known, on_iteration=on_iteration)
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
        return mask_cost(scorer, decode(position), limit)

    known = np.where(start.mask, 0.75, 0.25)
    outcome = minimise(optimiser, cost, len(start.mask), budget, rng, start=known, on_iteration=on_iteration)
    return decode(outcome.position), outcome


def mask_cost(scorer: FoldScorer, candidate: Candidate, limit: float = np.inf) -> float:
    size = (1 - ERROR_WEIGHT) * sum(candidate.mask) / len(candidate.mask)
    return ERROR_WEIGHT * scorer.error(candidate, (limit - size) / ERROR_WEIGHT) + size


def plain_start(scorer: FoldScorer, masks: Sequence[tuple[bool, ...]]) -> Candidate:
    """The simplest of a few untuned candidates that is about as good as any. So few can hardly overfit the folds.

    A large C comes before a small one. No fold can show the worth of a specimen that is the only one of its sort,
    and a small C would ignore it.
    """
    candidates = []
    for mask in sorted(masks, key=lambda mask: scorer.sizes[np.array(mask)].sum()):
        variance = scorer.features[:, np.repeat(mask, scorer.sizes)].var(axis=0).sum() + 1e-9
        candidates += [Candidate(mask, c, 1.0, "linear") for c in (_MAX_LINEAR_C, 1.0, 0.1)]
        candidates.append(Candidate(mask, 10.0, float(np.clip(0.5 / variance, 0.01, 100))))
    least = np.inf
    for candidate in candidates:
        least = min(least, scorer.error(candidate, least))
    enough = _ABOUT_AS_GOOD * least + _LEAST_GAIN
    return next(candidate for candidate in candidates if scorer.error(candidate, enough) <= enough)


def clearly_better(scorer: FoldScorer, searched: Candidate, plain: Candidate) -> bool:
    """Whether the gain holds from fold to fold. With few specimens, the best of 400 masks is mostly luck."""
    gains = scorer.fold_losses(plain) - scorer.fold_losses(searched)
    return bool(gains.sum() > _LEAST_GAIN and gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains)))
