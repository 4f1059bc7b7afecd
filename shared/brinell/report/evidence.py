"""The evidence in one recording: its spectra and its waveform, and behind tabs what the methods make of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from brinell.detectors.bearing.views import Views, look
from brinell.dsp.envelope import Band
from brinell.dsp.mvmd import mvmd
from brinell.machine.place import Place
from brinell.measure.envelope import Envelope
from brinell.measure.measurements import Measurements, measure
from brinell.measure.screening import screen
from brinell.measure.signal import MIN_SAMPLES, Signal
from brinell.measure.speed import as_judged
from brinell.recording import DEFAULT_WINDOW, Recording
from brinell.report import cursors, spectra
from brinell.report.cursors import Cursor
from brinell.report.figures import CHANNEL_COLOURS, Figure, Trace, extremes, figure, line
from brinell.report.spectra import Spectrum, curve, spectrum_figure
from brinell.units import VELOCITY_SCALES

# The envelope's band starts no lower than this share of its top, so that the rotor's own tones stay out of it.
_LOWEST_IN_A_BAND = 0.2
_MODE_SAMPLES = 1500
_INK = "#1e293b"
_OVERLAY_COLOURS = ("#94a3b8", "#e879a9", "#a3b86c")


@dataclass(frozen=True)
class Overlay:
    """Another recording of the same point, to be drawn behind."""

    name: str
    recording: Recording
    place: Place


def measured_for_charts(recording: Recording, place: Place) -> Measurements | None:
    """The channels that a verdict is from, if there are any."""
    recording = as_judged(recording, place)
    screening = screen(recording) if len(recording) >= MIN_SAMPLES else None
    signal = screening and (screening.sound or screening.usable)
    return measure(signal, place) if signal else None


def evidence(recording: Recording, place: Place, overlays: Sequence[Overlay] = ()) -> list[Figure]:
    """The first overlay is shown, and any others wait in the legend."""
    waveform = [_waveform(as_judged(recording, place))] if len(recording) else []
    if not (measured := measured_for_charts(recording, place)):
        return waveform
    charts = _Charts(measured, overlays)
    envelopes, velocity = charts.envelopes(), charts.velocity()
    leading = [*envelopes[:1], velocity] if charts.shows_a_bearings_lines else [velocity, *envelopes[:1]]
    return [*leading, charts.acceleration(), *waveform, *envelopes[1:], _modes(measured.signal)]


class _Charts:
    def __init__(self, measured: Measurements, overlays: Sequence[Overlay]) -> None:
        self._measured, place = measured, measured.place
        self._has_unit = bool(measured.signal.recording.unit)
        self._in_g = "g" if self._has_unit else "unit unknown"
        # One with a unit and one without share no scale.
        comparable = (own for own in overlays if bool(own.recording.unit) == self._has_unit)
        self._others = {
            own.name: other for own in comparable if (other := measured_for_charts(own.recording, own.place))
        }
        self._views = look(measured, place) if measured.envelope.spectra.bands else None
        self._train = cursors.of_the_train(measured.sources, place) if measured.sources else []
        shaft_hz = (measured.envelope.rpm or 0) / 60 or spectra.shaft_hz(measured)
        named = self._views.named if self._views else []
        self.shows_a_bearings_lines = bool(named)
        self._bearings = list(cursors.of_the_bearings(place, named, shaft_hz)) if shaft_hz else []

    def velocity(self) -> Figure:
        shown = spectra.velocity(self._measured)
        traces = [*self._curves(shown, spectra.velocity), *_drawn(self._train, self._bearings)]
        quantity = f"Velocity ({'mm/s' if self._has_unit else 'unit unknown'}), RMS"
        view_hz = spectra.rotor_range_hz(shown.shaft_hz)
        return spectrum_figure("Velocity spectrum", quantity, shown, traces, view_hz)

    def acceleration(self) -> Figure:
        shown = spectra.acceleration(self._measured)
        traces = [*self._curves(shown, spectra.acceleration), *_drawn([], [*self._train, *self._bearings])]
        quantity = f"Acceleration ({self._in_g}), RMS"
        return spectrum_figure("Acceleration spectrum", quantity, shown, traces, np.inf, is_log=True)

    def envelopes(self) -> list[Figure]:
        """In g, and over the noise floor: in the band where the findings' lines, or the strongest, stand out most."""
        if not self._views:
            return []
        recording, (seen, band) = self._measured.signal.recording, _best_band(self._measured, self._views)
        name, low, high = recording.channels[band.channel], *(edge * recording.sample_rate for edge in band[1:])
        ratios = seen.spectra.ratios[seen.spectra.bands.index(band)]
        marks, view_hz = _drawn(self._bearings, self._train), len(ratios) * seen.bin_hz
        lifted = max(low, _LOWEST_IN_A_BAND * high)

        def of(measured: Measurements) -> Spectrum | None:
            own = measured.signal.recording.channels
            return spectra.envelope(measured, own.index(name), lifted, high) if name in own else None

        if not (shown := of(self._measured)):
            return []
        title = f"Envelope spectrum of {name}, {lifted:,.0f} to {high:,.0f} Hz"
        in_g = spectrum_figure(
            title, f"Envelope ({self._in_g}), peak", shown, [*self._curves(shown, of), *marks], view_hz
        )
        over_noise = Spectrum((name,), ratios[None, 4:], 4 * seen.bin_hz, seen.bin_hz, shown.shaft_hz)
        title = f"Envelope of {name}, {low:,.0f} to {high:,.0f} Hz, as the detector sees it"
        traces = [curve(over_noise, 0, name, color=_INK), *marks]
        return [in_g, spectrum_figure(title, "Power / noise floor", over_noise, traces, view_hz) | {"tab": "Detector"}]

    def _curves(self, shown: Spectrum, of: Callable[[Measurements], Spectrum | None]) -> Iterator[Trace]:
        for row, name in enumerate(shown.channels):
            colour = CHANNEL_COLOURS[row % len(CHANNEL_COLOURS)] if len(shown.channels) > 1 else _INK
            yield curve(shown, row, name, color=colour)
        for number, (title, other) in enumerate(self._others.items()):
            if not (behind := of(other)):
                continue
            wanted = shown.channels[shown.strongest]
            main = behind.channels.index(wanted) if wanted in behind.channels else behind.strongest
            for row in range(len(behind.channels)) if len(self._others) == 1 else [main]:
                colour = _OVERLAY_COLOURS[(number + row - main) % len(_OVERLAY_COLOURS)]
                trace = curve(behind, row, f"{behind.channels[row]}, {title}", color=colour)
                yield trace | {"is_shown": (number, row) == (0, main), "is_overlay": True}


def _drawn(shown: list[Cursor], waiting: list[Cursor]) -> list[Trace]:
    return [*(cursor.trace() for cursor in shown), *(cursor.trace(is_shown=False) for cursor in waiting)]


def _best_band(measured: Measurements, views: Views) -> tuple[Envelope, Band]:
    if views.named:
        return views.named[0].seen.envelope, views.named[0].seen.comb.band
    found = views.whitened.lines
    combs = [*(lines.comb for lines in found.parts.values()), *found.strays]
    strongest = max(combs, key=lambda comb: comb.strength, default=None)
    return measured.envelope, strongest.band if strongest else measured.envelope.spectra.bands[0]


def _waveform(recording: Recording) -> Figure:
    traces = []
    for name, samples in zip(recording.channels, np.nan_to_num(recording.samples, posinf=0, neginf=0), strict=True):
        kept = extremes(samples)
        traces.append(line(name, kept / recording.sample_rate, samples[kept] - samples.mean(), width=0.7))
    quantity = "Velocity" if recording.unit in VELOCITY_SCALES else "Acceleration"
    return figure("Waveform", "Time (s)", f"{quantity} ({recording.unit or 'unit unknown'})", traces)


def _modes(signal: Signal) -> Figure:
    recording, channel = signal.recording, int(signal.moments.rms.argmax())
    found = mvmd(signal.standard[:, :DEFAULT_WINDOW])
    order = np.argsort(found.frequencies)
    modes = found.modes[order, channel, :_MODE_SAMPLES]
    time = 1000 * np.arange(modes.shape[1]) / recording.sample_rate
    names = [f"{centre * recording.sample_rate:,.0f}" for centre in found.frequencies[order]]
    traces = [
        line(f"{name} Hz", time, row + 0.6 * mode / np.abs(modes).max(), width=0.7, color=CHANNEL_COLOURS[0])
        for row, (name, mode) in enumerate(zip(names, modes, strict=True))
    ]
    ticks = {"tickvals": list(range(len(names))), "ticktext": names, "zeroline": False}
    title = f"MVMD modes of {recording.channels[channel]}"
    drawn = figure(title, "Time (ms)", "Mode centre (Hz)", traces, yaxis=ticks, showlegend=False, height=380)
    return drawn | {"tab": "MVMD modes"}
