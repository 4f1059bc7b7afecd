"""Is the signal fit to be analysed?"""

import numpy as np

from brinell.recording import Recording


def find_defect(recording: Recording) -> str | None:
    """Name what is wrong with the signal, if anything."""
    for name, samples in zip(recording.channels, recording.samples, strict=True):
        if not np.isfinite(samples).all():
            return f"channel {name} has NaN or infinite samples"
        if len(samples) > 1 and np.ptp(samples) == 0:
            return f"channel {name} is flat"
    return None
