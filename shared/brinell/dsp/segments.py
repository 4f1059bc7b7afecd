"""Cut a signal into rows that are ready for a single-precision transform."""

from functools import cache

import numpy as np

from brinell.dsp.checks import as_floats
from brinell.dsp.jit import jit
from brinell.dsp.spectra import transform_rows


def cut_segments(
    signal: np.ndarray, starts: np.ndarray, taper: np.ndarray, *, by_channel: bool = False
) -> tuple[np.ndarray, int]:
    """Return float32 rows, the channels of each segment in turn, and the number of the first flat row, or -1.

    Each row loses its mean before it loses precision, as gravity can dwarf the rest. It is then multiplied by
    ``taper`` and scaled to about 1, whatever the unit. One scale serves all channels of a segment or,
    with ``by_channel``, all segments of a channel. There may be a row of zeros at the end: see `transform_rows`.
    """
    _load_kernels()
    if not signal.flags.c_contiguous:  # It has to be copied, so take no more than is needed.
        first = starts.min()
        signal, starts = signal[:, first : starts.max() + len(taper)], starts - first
    rows = transform_rows(len(starts) * len(signal), len(taper))
    return rows, _cut(rows, as_floats(signal), starts, taper, by_channel)


@cache
def _load_kernels() -> None:
    """For both precisions, so that a warm-up with one spares the wait for the other."""
    for precision in (np.float32, np.float64):
        _cut(np.zeros((1, 1), np.float32), np.zeros((1, 1), precision), np.zeros(1, int), np.ones(1, np.float32), False)


@jit
def _cut(rows: np.ndarray, signal: np.ndarray, starts: np.ndarray, taper: np.ndarray, by_channel: bool) -> int:
    """Sums are in the signal's own precision. Taken from a segment's first sample, they lose nothing to an offset."""
    channels, length, real = len(signal), len(taper), signal.dtype.type
    means = np.empty((len(starts), channels))
    sizes = np.zeros(channels if by_channel else len(starts))
    least = 1e-38 if signal.itemsize == 4 else 1e-308  # Its inverse still fits the precision.
    weight, flat = real(1 / length), -1
    for s in range(len(starts)):
        first = np.uint64(starts[s])
        if starts[s] < 0 or starts[s] + length > signal.shape[1]:
            raise IndexError("a segment lies outside the signal")
        for c in range(channels):
            origin, mean, size = signal[c, first], real(0), real(0)
            for i in range(np.uint64(length)):
                part = (signal[c, first + i] - origin) * weight
                mean += part
                size += abs(part)
            means[s, c] = mean
            if size == 0 and flat < 0:
                flat = s * channels + c
            group = c if by_channel else s
            sizes[group] = max(sizes[group], size)
    for s in range(len(starts)):
        first = np.uint64(starts[s])
        for c in range(channels):
            origin, row = signal[c, first], s * channels + c
            scale = real(1 / max(sizes[c if by_channel else s], least))
            mean = np.float32(means[s, c] * scale)
            for i in range(np.uint64(length)):
                rows[row, i] = (np.float32((signal[c, first + i] - origin) * scale) - mean) * taper[i]
    return flat
