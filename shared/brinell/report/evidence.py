"""The evidence in one recording: waveform, spectra, envelope spectrum with cursors, and MVMD modes."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from brinell.detectors.bearing.sighting import Sighting
from brinell.detectors.bearing.views import look
from brinell.dsp.mvmd import mvmd
from brinell.dsp.spectra import power_spectrum
from brinell.machine.bearing import PARTS, Part
from brinell.machine.place import Place
from brinell.measure.measurements import Measurements, measure
from brinell.measure.screening import bridge_gaps, screen
from brinell.measure.signal import MIN_SAMPLES, Signal
from brinell.measure.speed import as_judged
from brinell.recording import DEFAULT_WINDOW, Recording
from brinell.report.figures import GREY, Figure, cursors, extremes, figure, line, mode_colour
from brinell.report.velocity import velocity_spectrum
from brinell.units import VELOCITY_SCALES

_LINE_NAMES: dict[Part, str] = {"inner_race": "BPFI", "outer_race": "BPFO", "ball": "2 x BSF", "cage": "FTF"}


def evidence(recording: Recording, place: Place, baseline: Recording | None = None) -> list[Figure]:
    """``baseline``, a recording of the same point when healthy, is drawn in grey."""
    recording = as_judged(recording, place)
    screening = screen(recording) if len(recording) >= MIN_SAMPLES else None
    # The waveform shows every channel; the rest, those that the verdict is from.
    if not (signal := screening and (screening.sound or screening.usable)):
        return [_waveform(recording)] if len(recording) else []
    measured = measure(signal, place)
    return [
        *([_envelope(measured, place)] if measured.envelope.spectra.bands else []),
        *([velocity_spectrum(measured, measured.sources)] if measured.sources else []),
        _waveform(recording),
        _spectrum(signal.recording, baseline and bridge_gaps(baseline)[0].as_acceleration()),
        _modes(signal),
    ]


def _quantity(recording: Recording) -> str:
    return f"{'Velocity' if recording.unit in VELOCITY_SCALES else 'Acceleration'} ({recording.unit or 'unit unknown'})"


def _waveform(recording: Recording) -> Figure:
    traces = []
    for name, samples in zip(recording.channels, np.nan_to_num(recording.samples, posinf=0, neginf=0), strict=True):
        kept = extremes(samples)
        traces.append(line(name, kept / recording.sample_rate, samples[kept] - samples.mean(), width=0.7))
    return figure("Waveform", "Time (s)", _quantity(recording), traces)


def _spectrum(recording: Recording, baseline: Recording | None) -> Figure:
    traces = []
    for shown in filter(None, (baseline, recording)):
        length = min(len(shown), len(recording), DEFAULT_WINDOW)
        levels = np.sqrt(power_spectrum(shown.samples - shown.samples.mean(axis=1, keepdims=True), length))[:, 1:]
        frequencies = np.arange(1, levels.shape[1] + 1) * shown.sample_rate / length
        for name, level in zip(shown.channels, levels, strict=True):
            if shown is recording:
                traces.append(line(name, frequencies, level, width=0.8))
            elif name == recording.channels[int(recording.samples.std(axis=1).argmax())]:
                traces.append(line(f"{name}, baseline", frequencies, level, color=GREY, width=0.8))
    traces.sort(key=lambda trace: "color" in trace["line"])
    return figure(
        "Spectrum", "Frequency (Hz)", f"{_quantity(recording)}, RMS", traces, yaxis={"type": "log", "dtick": 1}
    )


def _envelope(measured: Measurements, place: Place) -> Figure:
    """In the view, band and channel where the findings' lines, or else the strongest, stand out most."""
    recording, views = measured.signal.recording, look(measured, place)
    named = views.named
    if named:
        envelope, band = named[0].seen.envelope, named[0].seen.comb.band
    else:
        envelope, found = measured.envelope, views.whitened.lines
        combs = [*(lines.comb for lines in found.parts.values()), *found.strays]
        band = max(combs, key=lambda comb: comb.strength).band if combs else envelope.spectra.bands[0]
    ratios = envelope.spectra.ratios[envelope.spectra.bands.index(band)]
    frequencies = np.arange(len(ratios)) * envelope.bin_hz
    height, shaft = 1.08 * float(ratios[4:].max()), (envelope.rpm or 0) / 60
    traces = [trace for mark in (_marks(place, named) if shaft else ()) for trace in _marked(mark, shaft, height)]
    traces.append(line("Envelope", frequencies[4:], ratios[4:], color="#1e293b", width=1))  # Over the cursors.
    low, high = (edge * recording.sample_rate for edge in band[1:])
    title = f"Envelope spectrum of {recording.channels[band.channel]}, {low:,.0f} to {high:,.0f} Hz"
    return figure(title, "Frequency (Hz)", "Power / noise floor", traces, xaxis={"range": [0, frequencies[-1]]})


class _Mark(NamedTuple):
    part: Part
    order: float
    whose: str
    is_found: bool = False
    sideband_order: float = 0


def _marks(place: Place, named: list[Sighting]) -> list[_Mark]:
    """What was found where it was found, and the other parts where the bearing's first variant has them."""
    figures = {variant.component: variant.figures for variant in reversed(place.variants)}
    whose = {component: f", {component}" * (len(place.designations) > 1) for component in place.designations}
    found = {(sighting.component, sighting.part) for sighting in named if not sighting.is_guess}
    marks = [
        _Mark(part, figures[component].order(part), whose[component])
        for component, part in product(reversed(figures), PARTS)
        if (component, part) not in found
    ]
    for sighting in named:
        part, own = sighting.part, None if sighting.is_guess else figures[sighting.component]
        spacing = 1 if part == "inner_race" else own.ftf if own and part == "ball" else 0
        marks.append(_Mark(part, sighting.seen.order, whose[sighting.component] if own else ", likely", True, spacing))
    return marks


def _marked(mark: _Mark, shaft: float, height: float) -> Iterator[dict[str, Any]]:
    """``shaft`` is its frequency in Hz."""
    harmonics, spacing = mark.order * shaft * np.arange(1, 4), mark.sideband_order * shaft
    name = f"{_LINE_NAMES[mark.part]} {harmonics[0]:.1f} Hz{mark.whose}"
    yield cursors(name, harmonics, height, mode_colour(mark.part), "dash" if mark.is_found else "dot")
    if spacing:
        sidebands = np.add.outer(harmonics, [-spacing, spacing])
        yield cursors(f"Sidebands, {spacing:.1f} Hz", sidebands, height / 2, mode_colour(mark.part), "dot")


def _modes(signal: Signal) -> Figure:
    recording, channel = signal.recording, int(signal.moments.rms.argmax())
    found = mvmd(signal.standard[:, :DEFAULT_WINDOW])
    order = np.argsort(found.frequencies)
    modes = found.modes[order, channel, :1500]
    time = 1000 * np.arange(modes.shape[1]) / recording.sample_rate
    names = [f"{centre * recording.sample_rate:,.0f}" for centre in found.frequencies[order]]
    traces = [
        line(f"{name} Hz", time, row + 0.6 * mode / np.abs(modes).max(), width=0.7, color="#2563eb")
        for row, (name, mode) in enumerate(zip(names, modes, strict=True))
    ]
    ticks = {"tickvals": list(range(len(names))), "ticktext": names, "zeroline": False}
    title = f"MVMD modes of {recording.channels[channel]}"
    return figure(title, "Time (ms)", "Mode centre (Hz)", traces, yaxis=ticks, showlegend=False)
