"""Spectra of one point, one above the other in time."""

from dataclasses import dataclass, field

import numpy as np

from brinell.machine.place import Place
from brinell.measure.measurements import Measurements
from brinell.recording import Recording
from brinell.report import spectra
from brinell.report.evidence import measured_for_charts
from brinell.report.figures import Figure, Moment, figure, rounded
from brinell.report.spectra import Spectrum

_COLUMNS = 500
_ORDERS = np.arange(0.2, 16, 0.025)
# The colours span this many dB of a spectrum.
_DEPTH = 50


@dataclass
class _Rows:
    """In dB, at the ``places`` that the first recording set."""

    places: np.ndarray
    levels: dict[Moment, np.ndarray] = field(default_factory=dict)

    def add(self, moment: Moment, spectrum: Spectrum) -> None:
        """Each column gets the highest line in it, on any channel."""
        sizes, frequencies = spectrum.sizes.max(axis=0), spectrum.frequencies
        if not len(sizes):
            return
        peaks = np.interp(self.places, frequencies, sizes, right=0)
        columns = np.rint(frequencies / self.places[0]).astype(int) - 1
        is_within = (columns >= 0) & (columns < len(peaks))
        np.maximum.at(peaks, columns[is_within], sizes[is_within])
        self.levels[moment] = 20 * np.log10(peaks + 1e-10)


class Waterfalls:
    """Of the velocity, of the acceleration, and of the envelope in shaft orders."""

    def __init__(self) -> None:
        self._velocity = self._acceleration = _Rows(np.zeros(0))
        self._envelope = _Rows(_ORDERS)
        self._has_unit: bool | None = None

    def add(self, moment: Moment, recording: Recording, place: Place) -> None:
        """One with a unit and one without share no scale, so the first decides which are taken."""
        measured = measured_for_charts(recording, place)
        if not measured or self._has_unit not in (None, bool(recording.unit)):
            return
        if self._has_unit is None:
            self._has_unit, shaft_hz = bool(recording.unit), spectra.shaft_hz(measured)
            steps, top_hz = np.arange(1, _COLUMNS + 1) / _COLUMNS, recording.sample_rate / 2
            self._velocity = _Rows(steps * min(spectra.rotor_range_hz(shaft_hz), top_hz))
            self._acceleration = _Rows(steps * top_hz)
        self._velocity.add(moment, spectra.velocity(measured))
        self._acceleration.add(moment, spectra.acceleration(measured))
        self._add_envelope(moment, measured)

    def figures(self) -> list[Figure]:
        in_mm_s, in_g = ("dB re 1 mm/s", "dB re 1 g") if self._has_unit else ("dB", "dB")
        charts = (
            ("Waterfall of the envelope spectrum", "Multiples of the shaft speed", self._envelope, "dB over noise"),
            ("Waterfall of the velocity", "Frequency (Hz)", self._velocity, in_mm_s),
            ("Waterfall of the acceleration", "Frequency (Hz)", self._acceleration, in_g),
        )
        return [_waterfall(title, axis, rows, scale) for title, axis, rows, scale in charts if rows.levels]

    def _add_envelope(self, moment: Moment, measured: Measurements) -> None:
        envelope = measured.envelope
        if envelope.shaft and envelope.spectra.bands:
            ratios = envelope.spectra.ratios.max(axis=0)
            ratios = np.interp(_ORDERS * envelope.shaft, np.arange(len(ratios)), ratios, right=1)
            self._envelope.levels[moment] = 10 * np.log10(np.maximum(ratios, 1))


def _waterfall(title: str, axis: str, rows: _Rows, scale: str) -> Figure:
    moments = sorted(rows.levels)
    table = np.array([rows.levels[moment] for moment in moments], np.float64)
    top = float(table.max())
    trace = {
        "type": "heatmap",
        "x": rounded(rows.places, 5),
        "y": moments,
        "z": table.round(1).tolist(),
        "zmin": max(top - _DEPTH, float(np.median(table.min(axis=1)))),
        "zmax": top,
        "colorscale": "Viridis",
        "colorbar": {"title": {"text": scale, "side": "right"}, "thickness": 12},
    }
    return figure(title, axis, "Date", [trace], yaxis={"type": "date"}, height=380)
