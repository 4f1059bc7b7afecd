"""Compile or load the kernels now, so that no live recording waits for them."""

import numpy as np

from brinell.diagnosis.verdict import diagnose
from brinell.machine.bearing import Bearing
from brinell.machine.nameplate import Nameplate
from brinell.methods import EXTRACTORS
from brinell.models.familiarity import outline
from brinell.recording import Recording

_RATE = 8192


def warm_up(*, every_method: bool = False) -> None:
    """A model warms its own method up when it is loaded; a server that loads them on demand needs all."""
    time = np.arange(_RATE) / _RATE
    noise = np.random.default_rng(0).standard_normal((2, _RATE))
    impacts = noise * (1 + np.cos(2 * np.pi * 107 * time)) ** 8
    signal = impacts + 99 * np.sin(2 * np.pi * 30 * time)
    diagnose(Recording(signal, _RATE, unit="g"), Nameplate(rpm=1800, bearing="6205"))
    # This takes the plain view, and in the precision of a stream.
    diagnose(Recording(noise.astype(np.float32), _RATE, unit="g"), Nameplate(rpm=1800))
    if not every_method:
        return
    outline(signal)
    for method in EXTRACTORS:
        extractor = method(sample_rate=_RATE, channels=2)
        extractor.extract(
            signal, np.zeros(1, int), np.ones(len(extractor.features()), bool), 1800, Bearing.parse("6205")
        )
