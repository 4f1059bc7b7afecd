"""Samples that are missing from their places: NaN, an empty cell, a torn line."""

import numpy as np

# A bridge leaves a faint click. Many of them, as from one lost sample in each packet, could pass for impacts.
SAMPLES_FOR_EACH_GAP = 2000
MOST_MISSING = 0.01


def are_few(missing: np.ndarray) -> bool:
    """Whether the samples marked in one channel's mask are few enough to be bridged."""
    gaps = np.count_nonzero(np.diff(missing.view(np.int8), prepend=0) > 0)
    return bool(gaps * SAMPLES_FOR_EACH_GAP <= len(missing) and missing.sum() <= MOST_MISSING * len(missing))


def bridged(values: np.ndarray) -> np.ndarray:
    """One channel with a straight line across each gap. With none, or more than a few, it is returned as it is."""
    missing = ~np.isfinite(values)
    if not missing.any() or not are_few(missing):
        return values
    places = np.flatnonzero(missing)
    beside = np.union1d(places - 1, places + 1).clip(0, len(values) - 1)
    beside = beside[~missing[beside]]
    filled = values.copy()
    filled[places] = np.interp(places, beside, values[beside])
    return filled
