"""The energy of a signal's quick changes over time. Blows that keep exact step show in it, and whitening hides them."""

import math
from typing import NamedTuple

import numpy as np

from brinell.measure.tones import Tones

# The energy is summed in blocks of about this many seconds, within which a blow has rung out.
BLOCK_SECONDS = 0.0005


class Jolts(NamedTuple):
    tones: Tones
    """Of the energy over its mean. Short blows that have a share of it make harmonics of that share times root 2."""
    rms: float
    """In m/s^2, as it is at a quarter of the sample rate."""


def jolts_of(samples: np.ndarray, sample_rate: float, rms: float) -> Jolts:
    """``samples`` are one channel's, in multiples of its ``rms``."""
    block, steps = math.ceil(BLOCK_SECONDS * sample_rate), np.diff(samples)
    steps = steps[: len(steps) - len(steps) % block].reshape(-1, block)
    energy = np.einsum("ij,ij->i", steps, steps) / block
    mean = max(float(energy.mean()), 1e-30)
    return Jolts(Tones(energy[None] / mean - 1, sample_rate / block, np.ones(1)), rms * math.sqrt(mean / 2))
