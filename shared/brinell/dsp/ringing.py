"""Whether pulses ring. An impact is there at once and dies away; what swells takes as long to come as to go."""

import numpy as np
from scipy import fft

from brinell.dsp.envelope import without_tones
from brinell.dsp.spectra import tukey

# The envelope's steps are taken over these shares of the time between two pulses, as ringing may be short or long.
_STEPS = (0.015, 0.04, 0.08, 0.16)
_TAPER = 0.1


def decay(samples: np.ndarray, low: float, high: float, period: float) -> float:
    """The skewness of the envelope's steps in a band: near 0 for a swell, and near 1 for impacts.

    The band is in cycles per sample, and the ``period`` of the pulses in samples.
    """
    length = fft.prev_fast_len(len(samples), real=True)
    spectrum = without_tones(fft.rfft(samples[None, :length] * tukey(length, _TAPER)))[0]
    summed = np.cumsum(np.abs(fft.ifft(spectrum[int(low * length) : int(high * length)], length)), dtype=float)
    skewness = []
    for share in _STEPS:
        width = max(1, round(share * period))
        steps = summed[2 * width :] - 2 * summed[width:-width] + summed[: -2 * width]
        skewness.append(np.mean(steps**3) / (np.mean(steps**2) ** 1.5 + 1e-300))
    return float(max(skewness))
