"""Spectra of one point, one above the other in time."""

from dataclasses import dataclass, field

import numpy as np

from brinell.dsp.spectra import power_spectrum
from brinell.machine.place import Place
from brinell.measure.measurements import measure
from brinell.measure.screening import screen
from brinell.measure.signal import MIN_SAMPLES, Signal
from brinell.measure.speed import as_judged
from brinell.recording import Recording
from brinell.report.figures import Figure, figure
from brinell.units import GRAVITY

_SEGMENT = 1024
_ORDERS = np.arange(0.2, 16, 0.025)
# The colours span this many dB of a spectrum.
_DEPTH = 50


@dataclass
class Waterfalls:
    """Of the strongest channel's spectrum, and of the envelope's in shaft orders."""

    place: Place
    _spectra: dict[str, np.ndarray] = field(default_factory=dict)
    _envelopes: dict[str, np.ndarray] = field(default_factory=dict)
    _frequencies: np.ndarray | None = None
    _has_unit: bool = True

    def add(self, date: str, recording: Recording) -> None:
        recording = as_judged(recording, self.place)
        if len(recording) < MIN_SAMPLES or not (signal := screen(recording).sound):
            return
        self._add_spectrum(date, signal)
        measured = measure(signal, self.place)
        envelope = measured.envelope if measured.envelope.shaft else None
        if envelope and envelope.shaft and envelope.spectra.bands:
            ratios = envelope.spectra.ratios.max(axis=0)
            ratios = np.interp(_ORDERS * envelope.shaft, np.arange(len(ratios)), ratios, right=1)
            self._envelopes[date] = 10 * np.log10(np.maximum(ratios, 1))

    def figures(self) -> list[Figure]:
        drawn = []
        if self._frequencies is not None:
            scale = "dB re 1 g" if self._has_unit else "dB"
            drawn.append(
                _waterfall("Waterfall of the spectrum", "Frequency (Hz)", self._frequencies, self._spectra, scale)
            )
        if self._envelopes:
            title, axis = "Waterfall of the envelope spectrum", "Multiples of the shaft speed"
            drawn.append(_waterfall(title, axis, _ORDERS, self._envelopes, "dB over noise"))
        return drawn

    def _add_spectrum(self, date: str, signal: Signal) -> None:
        recording, channel = signal.recording, int(signal.moments.rms.argmax())
        length = min(_SEGMENT, len(recording))
        power = power_spectrum(signal.standard, length)[channel, 1:]
        frequencies = np.arange(1, len(power) + 1) * recording.sample_rate / length
        if self._frequencies is None:
            self._frequencies = frequencies
        self._has_unit &= bool(recording.unit)
        rms = signal.moments.rms[channel] * (signal.unit_scale / GRAVITY if recording.unit else 1)
        self._spectra[date] = 10 * np.log10(np.interp(self._frequencies, frequencies, power, right=0) * rms**2 + 1e-20)


def _waterfall(title: str, axis: str, places: np.ndarray, rows: dict[str, np.ndarray], scale: str) -> Figure:
    table = np.array(list(rows.values()), np.float64)
    top = float(table.max())
    trace = {
        "type": "heatmap",
        "x": places.round(3).tolist(),
        "y": list(rows),
        "z": table.round(1).tolist(),
        "zmin": max(top - _DEPTH, float(np.median(table.min(axis=1)))),
        "zmax": top,
        "colorscale": "Viridis",
        "colorbar": {"title": {"text": scale, "side": "right"}, "thickness": 12},
    }
    return figure(title, axis, "Date", [trace], yaxis={"type": "date"}, height=420)
