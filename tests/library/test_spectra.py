from base64 import b64decode

import numpy as np
import pytest

from brinell import Nameplate, Recording
from brinell.machine.place import Place
from brinell.report import spectra
from brinell.report.evidence import measured_for_charts
from brinell.units import GRAVITY, SCALES

RATE, TIME = 12_000, np.arange(48_000) / 12_000


def unpacked(trace):
    """As `spectrum.js` does it."""
    lines = trace["lines"]
    sizes = lines["top"] * 10 ** (lines["decades"] * (np.frombuffer(b64decode(lines["codes"]), "<u2") / 0xFFFF - 1))
    return lines["first_hz"] + lines["step_hz"] * np.arange(len(sizes)), sizes


@pytest.mark.parametrize("unit", ["g", "m/s2", "mg"])
def test_each_spectrum_has_its_line_at_its_true_size_in_any_unit(unit):
    tone, carrier = 0.1 * np.sin(2 * np.pi * 50 * TIME), 0.5 * np.sin(2 * np.pi * 3000 * TIME)
    in_g = (
        tone + carrier * (1 + 0.4 * np.cos(2 * np.pi * 107 * TIME)) + np.random.default_rng(0).normal(0, 0.01, 48_000)
    )
    recording = Recording(in_g * GRAVITY / SCALES[unit], RATE, unit=unit)
    measured = measured_for_charts(recording, Place(nameplate=Nameplate(rpm=1200)))
    for spectrum, hz, size in (
        (spectra.acceleration(measured), 3000, 0.5 / np.sqrt(2)),
        (spectra.velocity(measured), 50, 1000 * GRAVITY * 0.1 / np.sqrt(2) / (2 * np.pi * 50)),
        (spectra.envelope(measured, 0, 2000, 4000), 107, 0.5 * 0.4),
    ):
        frequencies, sizes = unpacked(spectra.curve(spectrum, 0, "x"))
        assert (spectrum.step_hz, frequencies[sizes.argmax()]) == pytest.approx((0.25, hz))
        assert sizes.max() == pytest.approx(size, rel=0.01)
        assert sizes == pytest.approx(spectrum.sizes[0], rel=2e-4, abs=2e-8 * size)
