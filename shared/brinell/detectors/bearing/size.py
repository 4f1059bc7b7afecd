"""How large a bearing's fault is, and how far it has come."""

import math

import numpy as np

from brinell.detectors.bearing.search import Search
from brinell.detectors.bearing.sighting import Sighting
from brinell.findings import Stage
from brinell.measure.average import EVERY_CHANNEL
from brinell.measure.measurements import Measurements
from brinell.measure.shaft import MAINS
from brinell.measure.velocity import line_velocity

# In mm/s RMS. A fault whose own rate shakes the machine this much is past its early stages.
PLAIN_LINE = 1.0
# Within this many bins of a harmonic of the shaft or the mains, a line in the plain spectrum is theirs.
_APART_BINS = 3


def shares(measured: Measurements, whitened: Search) -> dict[str, float]:
    """For each part, the root of the share of a channel's vibration that its impacts make."""
    found: dict[str, float] = {}
    for (_, part), lines in whitened.lines.parts.items():
        modulated_share = (measured.band_shares * lines.comb.depths**2).max()
        found[part] = max(found.get(part, 0), math.sqrt(modulated_share))
    return found


def size_of(measured: Measurements, sighting: Sighting, whitened: Search) -> float:
    """The amplitude of its impacts in the recording's unit: their depth, times the RMS of the band that they ring in.

    It is taken in the whitened view where that has the part, so that it does not jump with the view that names it.
    """
    rms, comb = measured.signal.moments.rms, sighting.seen.comb
    combs = [
        lines.comb
        for (variant, part), lines in whitened.lines.parts.items()
        if (variant.component, part) == (sighting.component, sighting.part) and not sighting.is_guess
    ]
    if combs := [comb] if sighting.view == "whitened" else combs:
        band_rms = np.sqrt(measured.band_shares) * rms[[band.channel for band in measured.envelope.spectra.bands]]
        return max(float((band_rms * own.depths).max()) for own in combs)
    channel = int(rms.argmax()) if comb.band.channel == EVERY_CHANNEL else comb.band.channel
    below, above = measured.signal.share_below(np.array(comb.band[1:]), np.array([channel, channel]))
    return comb.depth * math.sqrt(above - below) * float(rms[channel])


def stage_of(measured: Measurements, sighting: Sighting) -> Stage:
    """The last stage shows only in a point's history."""
    seen, signal = sighting.seen, measured.signal
    hz, reach = seen.comb.frequency * seen.envelope.bin_hz, _APART_BINS * signal.spectrum[0][1]
    is_apart = all(abs(math.remainder(hz, rate)) > reach for rate in (hz / seen.order, *MAINS))
    if is_apart and line_velocity(signal, hz) >= PLAIN_LINE:
        return 3
    return 2 if seen.comb.has_sidebands else 1
