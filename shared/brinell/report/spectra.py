"""A recording's spectra with every line, in physical units, and the chart in which a browser explores them."""

import math
from base64 import b64encode
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
from scipy import fft

from brinell.dsp.spectra import tukey
from brinell.measure.measurements import Measurements
from brinell.measure.velocity import TOP_HZ
from brinell.report.figures import Figure, Trace, figure
from brinell.units import GRAVITY

# Below this share of the shaft speed, or with no speed this many Hz, a velocity is only the sensor's noise.
_LOWEST_ORDER, _LOWEST_HZ = 0.1, 5
_ROTOR_ORDERS = 12.5
# The window spreads a signal's mean and drift over so many lines.
_FIRST_LINE = 2
# A line travels as 16 bits of its logarithm, over this many decades below the highest: steps of 0.03%.
_DECADES, _STEPS = 8, 2**16 - 1


@dataclass(frozen=True)
class Spectrum:
    channels: tuple[str, ...]
    sizes: np.ndarray
    """``(channels, lines)``."""
    first_hz: float
    step_hz: float
    shaft_hz: float | None

    @property
    def frequencies(self) -> np.ndarray:
        return self.first_hz + self.step_hz * np.arange(self.sizes.shape[1])

    @property
    def strongest(self) -> int:
        return int(self.sizes.max(axis=1, initial=0).argmax())


def shaft_hz(measured: Measurements) -> float | None:
    return measured.sources.own.hz if measured.sources else None


def rotor_range_hz(shaft: float | None) -> float:
    """How far up a chart of velocity looks at first, for a shaft at that many Hz."""
    return _ROTOR_ORDERS * shaft if shaft else TOP_HZ


def acceleration(measured: Measurements) -> Spectrum:
    """A peak is its tone's RMS in g, or in the samples' own unit if that is not known."""
    tones, channels = measured.tones, measured.signal.recording.channels
    sizes = tones.accelerations(_FIRST_LINE) / _one_g(measured)
    return Spectrum(channels, sizes, _FIRST_LINE * tones.bin_hz, tones.bin_hz, shaft_hz(measured))


def velocity(measured: Measurements) -> Spectrum:
    """A peak is its tone's RMS in mm/s."""
    tones, shaft = measured.tones, shaft_hz(measured)
    first = max(math.ceil((_LOWEST_ORDER * shaft if shaft else _LOWEST_HZ) / tones.bin_hz), _FIRST_LINE)
    sizes = tones.accelerations(first)
    sizes *= 1000 / (2 * np.pi * tones.bin_hz * np.arange(first, first + sizes.shape[1]))
    return Spectrum(measured.signal.recording.channels, sizes, first * tones.bin_hz, tones.bin_hz, shaft)


def envelope(measured: Measurements, channel: int, low_hz: float, high_hz: float) -> Spectrum | None:
    """A peak is the amplitude in g by which that band's envelope swings. None if the recording lacks the band."""
    signal, samples = measured.signal, measured.survey.samples[channel]
    length = fft.prev_fast_len(len(samples), real=True)
    step_hz = signal.recording.sample_rate / length
    band = fft.rfft(samples[:length])[math.ceil(low_hz / step_hz) : math.floor(high_hz / step_hz)]
    if len(band) <= 2 * _FIRST_LINE:
        return None
    size = fft.next_fast_len(4 * len(band), real=True)  # Room for the harmonics that taking the size adds.
    outline = np.abs(fft.ifft(band, size)) * (2 * size / length)
    window = tukey(size, 1.0)
    sizes = np.abs(fft.rfft((outline - outline.mean()) * window))[_FIRST_LINE : len(band)] * (2 / window.sum())
    sizes *= signal.moments.rms[channel] * signal.unit_scale / _one_g(measured)
    name = signal.recording.channels[channel]
    return Spectrum((name,), sizes[None], _FIRST_LINE * step_hz, step_hz, shaft_hz(measured))


def _one_g(measured: Measurements) -> float:
    return GRAVITY if measured.signal.recording.unit else 1


def curve(spectrum: Spectrum, row: int, name: str, **style: Any) -> Trace:
    """`spectrum.js` unpacks `lines`, and draws as many as the view has room for."""
    sizes = spectrum.sizes[row]
    top = float(sizes.max(initial=1e-30))
    codes = np.rint(_STEPS * (1 + np.log10(np.maximum(sizes / top, 10.0**-_DECADES)) / _DECADES))
    lines = {
        "codes": b64encode(codes.astype("<u2").tobytes()).decode(),
        "top": top,
        "decades": _DECADES,
        "first_hz": spectrum.first_hz,
        "step_hz": spectrum.step_hz,
        "shaft_hz": spectrum.shaft_hz,
    }
    return {
        "name": escape(name),
        "label": name,
        "is_shown": True,
        "lines": lines,
        "mode": "lines",
        "line": {"width": 1} | style,
    }


def spectrum_figure(
    title: str, quantity: str, shown: Spectrum, traces: list[Trace], view_hz: float, *, is_log: bool = False
) -> Figure:
    """It opens on the lines up to ``view_hz``."""
    top_hz = shown.first_hz + shown.step_hz * shown.sizes.shape[1]
    explorer = {"shaft_hz": shown.shaft_hz, "top_hz": top_hz, "view_hz": min(view_hz, top_hz), "is_log": is_log}
    note = f"{shown.sizes.shape[1]:,} lines of {shown.step_hz:.2g} Hz"
    return figure(title, "Frequency (Hz)", quantity, traces, showlegend=False) | {"spectrum": explorer, "note": note}
