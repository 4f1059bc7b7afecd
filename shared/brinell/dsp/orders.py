"""Order tracking: from a tachometer to speed, and from samples at equal times to samples at equal angles."""

import numpy as np
from scipy import fft

# Linear interpolation is accurate enough on a signal that is this much oversampled.
_UPSAMPLING = 4


def tachometer_speed(pulses: np.ndarray, sample_rate: float, pulses_per_turn: int) -> np.ndarray:
    """Speed in rpm at every sample; zero throughout if there are fewer than three pulses."""
    level = (pulses - pulses.min()) / (np.ptp(pulses) or 1)
    decided = np.flatnonzero(np.abs(level - 0.5) > 0.2)  # Hysteresis: noise on an edge is not another pulse.
    rises = np.flatnonzero(np.diff(np.sign(level[decided] - 0.5)) > 0)
    low, high = decided[rises], decided[rises + 1]
    edges = low + (high - low) * (0.5 - level[low]) / (level[high] - level[low])
    if len(edges) < 3:
        return np.zeros(len(pulses))
    # Timing whole turns cancels uneven spacing of the marks.
    turns = edges[:: min(pulses_per_turn, len(edges) // 2)]
    rpm = 60 * sample_rate * min(pulses_per_turn, len(edges) // 2) / pulses_per_turn / np.diff(turns)
    return np.interp(np.arange(len(pulses)), (turns[1:] + turns[:-1]) / 2, rpm)


def at_constant_speed(signal: np.ndarray, speed: np.ndarray) -> np.ndarray:
    """Resample ``(channels, samples)`` as if the shaft had turned at its mean speed all along."""
    n = signal.shape[1]
    angle = np.cumsum(speed)
    times = np.interp(np.linspace(angle[0], angle[-1], n), angle, np.arange(n))
    padded = fft.next_fast_len(n, real=True)
    dense = fft.irfft(fft.rfft(signal, padded), _UPSAMPLING * padded) * _UPSAMPLING
    return np.array([np.interp(times * _UPSAMPLING, np.arange(len(channel)), channel) for channel in dense])
