"""Whether what a recording shows goes on throughout it, or is a knock."""

import numpy as np

from brinell.measure.signal import Signal

# Above this kurtosis something strikes, whether or not it can be named.
IMPULSIVE = 8.0
_BLOCKS = 8
# Most blocks of a recording that was only knocked have the kurtosis of noise, which is below this.
_CALM = 4.5


def lasting_share(signal: Signal) -> np.ndarray:
    """For each channel, the RMS that most of the recording has, as a share of the whole's."""
    return np.sqrt(np.median(_blocks(signal.standard).var(axis=-1), axis=-1))


def is_knocked(signal: Signal) -> bool:
    """Its most impulsive channel is calm but for a few lone impacts."""
    if signal.moments.kurtosis.max() <= IMPULSIVE:
        return False
    blocks = _blocks(signal.standard[int(signal.moments.kurtosis.argmax())])
    squares = np.square(blocks - blocks.mean(axis=-1, keepdims=True))
    return bool(np.median(np.square(squares).mean(axis=-1) - _CALM * squares.mean(axis=-1) ** 2) < 0)


def _blocks(samples: np.ndarray) -> np.ndarray:
    length = samples.shape[-1] // _BLOCKS
    return samples[..., : _BLOCKS * length].reshape(*samples.shape[:-1], _BLOCKS, length)
