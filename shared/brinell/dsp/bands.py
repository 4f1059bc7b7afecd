"""The shape of a spectrum, from the lines of its transform."""

import numpy as np
from scipy import fftpack

from brinell.dsp.jit import jit


def packed_spectra(rows: np.ndarray) -> np.ndarray:
    """Overwrite float32 rows with their FFTs: the mean's line, then each further line's real and imaginary part.

    This is the transform of `scipy.fft.rfft`, without a second array and without its layers of dispatch.
    """
    return fftpack.rfft(rows, overwrite_x=True)


@jit
def band_levels(parts: np.ndarray, spectra: int, bins: int, bands: int) -> np.ndarray:
    """``(spectra, bands)``: the power of bins 1 to ``bins`` in equal bands, as a multiple of the mean band's.

    The rows of ``parts``, from `packed_spectra`, go round the spectra, and those of one spectrum are summed.
    """
    edges = np.empty(bands + 1, np.int64)
    for b in range(bands + 1):
        edges[b] = b * bins // bands
    levels, squares = np.empty((spectra, bands)), np.zeros(2 * edges[-1], np.float32)
    for s in range(spectra):
        for r in range(s, len(parts), spectra):
            for i in range(len(squares)):
                squares[i] += parts[r, i + 1] * parts[r, i + 1]
        total = 1e-300
        for b in range(bands):
            power = np.float32(0)
            for i in range(np.uint64(2 * edges[b]), np.uint64(2 * edges[b + 1])):
                power += squares[i]
            levels[s, b] = power / (edges[b + 1] - edges[b])
            total += levels[s, b]
        for b in range(bands):
            levels[s, b] *= bands / total
        for i in range(len(squares)):
            squares[i] = 0
    return levels
