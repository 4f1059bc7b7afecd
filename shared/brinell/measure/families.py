"""Which parts' lines are in the signal, and what else repeats in it."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from brinell.dsp.envelope import NO_SPECTRA, OVERSAMPLING, EnvelopeSpectra, envelope_spectra
from brinell.machine.bearing import PARTS, Bearing, Part
from brinell.measure.combs import HARMONICS, Comb, Lines
from brinell.measure.shaft import MAINS, NAMEPLATE_ERROR, estimate_speed, refine_speed

MIN_TURNS = 18
SEGMENT_TURNS = 32
# Slip and the makers' tolerances move a part's lines by up to this share.
SLIP = 0.022
# Without kinematics, impacts are sought up to this rate, in Hz.
FASTEST_IMPACT = 400.0
# A damaged ball, looseness and plain wear all modulate at the cage's rate, so the cage needs more proof.
CAGE_MARGIN = 3.0
# What is this much weaker than a family already taken may be that family's residue.
RESIDUE = 0.25
# Faults share one envelope, so the stronger makes the other look shallower than it would alone.
SECOND_FAULT_GAIN = 1.5


@dataclass
class Findings:
    spectra: EnvelopeSpectra
    bin_hz: float
    shaft: float | None = None
    """In bins, as are the combs."""
    measured: bool = False
    """Whether the signal confirmed the speed."""
    parts: dict[Part, Comb] = field(default_factory=dict)
    """Every part that could be checked."""
    others: list[Comb] = field(default_factory=list)
    """Significant families that are no part's."""

    @property
    def rpm(self) -> float | None:
        return self.shaft and 60 * self.shaft * self.bin_hz

    @property
    def scores(self) -> dict[Part, float]:
        """Strongest first; from 1 up, the part has a clear signature."""
        scores = {part: comb.score / (CAGE_MARGIN if part == "cage" else 1) for part, comb in self.parts.items()}
        top = max(scores.values(), default=0)
        if top >= 1:
            for part, comb in self.parts.items():
                if scores[part] < top and part != "cage":
                    scores[part] = min(SECOND_FAULT_GAIN * scores[part], comb.significance, 0.99 * top)
        return dict(sorted(scores.items(), key=lambda item: -item[1]))

    def follows_shaft(self, comb: Comb, expected: float | None = None) -> bool:
        """Whether a comb is better read as a shaft harmonic than as a line ``expected`` at that order."""
        if not self.shaft:
            return False
        order = comb.frequency / self.shaft
        miss = abs(order / max(round(order), 1) - 1)
        if self.measured:
            return miss * comb.frequency < 0.6 + 0.001 * comb.frequency
        return miss < (min(NAMEPLATE_ERROR, abs(order / expected - 1) + 0.005) if expected else NAMEPLATE_ERROR)

    def follows_mains(self, comb: Comb) -> bool:
        """Magnetic forces and rectifiers pulse at twice the supply frequency."""
        return any(abs(comb.frequency * self.bin_hz - 2 * mains) < 0.1 + 0.25 * self.bin_hz for mains in MAINS)


def examine(
    signal: np.ndarray,
    sample_rate: float,
    rpm: float | None,
    bearing: Bearing | None,
    rpm_range: tuple[float, float] | None = None,
    min_turns: float = MIN_TURNS,
) -> Findings:
    """Analyse ``(channels, samples)`` with mean zero, at a steady speed."""
    seconds = signal.shape[1] / sample_rate
    if not rpm and rpm_range:
        low, high = rpm_range
        survey = envelope_spectra(
            signal, max(1, int(seconds * low / 60 / SEGMENT_TURNS)), 10.5 * high / 60 / sample_rate
        )
        bin_rpm = 60 * survey.step * sample_rate
        estimate = estimate_speed(survey, low / bin_rpm, high / bin_rpm, bin_rpm / 60)
        rpm = estimate and estimate * bin_rpm
    if not rpm:
        spectra = envelope_spectra(signal, max(1, int(seconds)), HARMONICS * FASTEST_IMPACT / sample_rate)
        findings = Findings(spectra, spectra.step * sample_rate)
        _take_families(findings, None)
        return findings
    if seconds * rpm / 60 < min_turns:
        return Findings(NO_SPECTRA, sample_rate)

    orders = [bearing.order(part) for part in PARTS if part != "cage"] if bearing else []
    top_order = 1.05 * HARMONICS * max(orders, default=10) + 1
    spectra = envelope_spectra(
        signal, max(1, int(seconds * rpm / 60 / SEGMENT_TURNS)), top_order * rpm / 60 / sample_rate
    )
    bin_hz = spectra.step * sample_rate
    findings = Findings(spectra, bin_hz, *refine_speed(spectra, rpm / 60 / bin_hz, bin_hz, orders))
    _take_families(findings, bearing)
    return findings


def _take_families(findings: Findings, bearing: Bearing | None) -> None:
    """Take the strongest family out of the spectra, again and again, so that no line is counted twice.

    This keeps a fault's harmonics and sidebands, which crowd the other parts' frequencies, from naming them too.
    """
    lines, shaft = Lines(findings.spectra), findings.shaft or 0.0
    if findings.measured:
        lines.remove(shaft, 0.001)
    tolerance = SLIP if findings.measured else SLIP + 0.022
    expected = {part: bearing.order(part) * shaft for part in PARTS} if bearing else {}
    spacing = {"inner_race": shaft, "outer_race": shaft, "ball": expected.get("cage", 0), "cage": 0}

    def candidates() -> dict[Part, Comb]:
        combs = {
            part: lines.strongest(place * (1 - tolerance), place * (1 + tolerance), spacing[part])
            for part, place in expected.items()
            if part not in findings.parts and 2 * place < lines.bins
        }
        return {part: comb for part, comb in combs.items() if comb}

    def is_own(part: Part, comb: Comb) -> bool:
        return not findings.follows_mains(comb) and not findings.follows_shaft(comb, expected[part] / shaft)

    open_parts = candidates()
    for _ in range(5):
        free = lines.strongest(0.3 * shaft, lines.bins / 2)
        # A part need not be the very strongest family: one of its own sidebands may be.
        bar = 0.7 * free.strength if free and free.significance >= 1 else 0
        residue = RESIDUE * max((comb.depth for comb in [*findings.parts.values(), *findings.others]), default=0)
        part = _first_among(
            {
                part: comb
                for part, comb in open_parts.items()
                if comb.significance >= 1 and comb.strength >= bar and comb.depth > residue and is_own(part, comb)
            }
        )
        if part:
            comb = findings.parts[part] = open_parts[part]
            if part == "cage":  # Its first harmonics only: the outer race's lines are among the later ones.
                lines.remove(comb.frequency, 0.003, harmonics=6)
            else:
                lines.remove(comb.frequency, 0.003, sideband=spacing[part], sidebands=6)
        elif free and bar:
            findings.others.append(_fundamental(lines, free))
            lines.remove(findings.others[-1].frequency, 0.003, sideband=shaft, sidebands=2 if shaft else 0)
        else:
            break
        open_parts = candidates()
        if part == "cage" and len(findings.parts) == 1 and comb.score >= 1:
            break  # Its harmonics lie so close together that any other part would find lines among them.
    for part, comb in open_parts.items():  # What is left of the rest gives their scores, but names nothing.
        findings.parts[part] = replace(comb, significance=min(comb.significance, 0.9))
    if "cage" in findings.parts and findings.scores.get("ball", 0) >= 1:  # The cage carries the damaged ball round.
        findings.parts["cage"] = replace(findings.parts["cage"], significance=0.9)


def _first_among(combs: dict[Part, Comb]) -> Part | None:
    """The strongest. The cage wins a near tie with a race, whose lines may be just its later harmonics."""
    bonus = {"cage": 1.15, "ball": 1.15}
    return max(combs, key=lambda part: combs[part].strength * bonus.get(part, 1), default=None)


def _fundamental(lines: Lines, comb: Comb) -> Comb:
    """The second or third harmonic can outgrow the first."""
    for divisor in (3, 2):
        place = comb.frequency / divisor
        lower = lines.strongest(place - 0.5, place + 0.5) if place > 4 * OVERSAMPLING else None
        if lower and lower.significance >= 1 and lower.ratios[0] > math.sqrt(comb.ratios[0]):
            return lower
    return comb
