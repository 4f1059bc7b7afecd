"""The detector of damaged bearings: impacts at the rate of a race, a ball or the cage."""

import math

from brinell.detectors.bearing_lines import BearingLines, PartLines, PartOf, find_bearing_lines, sideband_source
from brinell.detectors.detector import Detection, Detector, Impacts, Rhythm
from brinell.findings import Certainty, Finding, Line, Lines
from brinell.machine.bearing import PARTS
from brinell.machine.place import Place
from brinell.measure.combs import Comb
from brinell.measure.envelope import FASTEST_ORDER, MIN_TURNS
from brinell.measure.measurements import Measurements

# Early damage rings in resonances of some kHz. Below this sample rate, finding nothing proves nothing.
RINGING_RATE = 4000
# A harmonic or a sideband is reported from this many times the noise floor.
VISIBLE = 4


def detect(measured: Measurements, place: Place) -> Detection:
    found = find_bearing_lines(measured.envelope, place.bearings)
    obstacle = _obstacle(measured, place, found)
    return Detection(
        findings=[_finding(measured, key, lines, "clear") for key, lines in found.parts.items() if lines.score >= 1],
        unchecked=[BEARING.could_not_check(obstacle)] if obstacle else [],
        scores={str(part): score for part, score in found.scores.items()},
        hints=[
            _finding(measured, key, lines, "suspect")
            for key, lines in found.parts.items()
            if lines.is_faint and key.part != "cage"
        ],
        sizes=_sizes(measured, found),
        impacts=_impacts(measured, found),
    )


BEARING = Detector("bearing", PARTS, detect)


def _obstacle(measured: Measurements, place: Place, found: BearingLines) -> str | None:
    """Why finding nothing would prove nothing, if so. With no bearing given, a search for any impacts counts."""
    recording, envelope = measured.signal.recording, measured.envelope
    if measured.is_untrackable:
        return "The speed changes too much within the recording to follow the bearing's lines."
    if recording.rpm and (turns := recording.seconds * recording.rpm / 60) < MIN_TURNS:
        return f"The recording is too short to check the bearing: {turns:.1f} shaft turns, and it takes {MIN_TURNS}."
    if not envelope.shaft and place.nameplate.rpm_range:
        return "The speed could not be estimated with certainty from the signal, so no part is named."
    if not envelope.shaft:
        missing = "speed" if place.designations else "speed and the bearing"
        return f"The {missing} must be given to check for each part's signature."
    if place.designations:
        is_within_reach = len(found.parts) == len(PARTS) * len(place.designations)
    else:
        is_within_reach = 2 * FASTEST_ORDER * envelope.shaft < envelope.spectra.ratios.shape[1]
    if recording.sample_rate < RINGING_RATE or not is_within_reach:
        return f"At {recording.sample_rate:g} Hz there is too little bandwidth to rule out a bearing fault."
    return None


def _finding(measured: Measurements, key: PartOf, found: PartLines, certainty: Certainty) -> Finding:
    comb = found.comb
    has_sidebands = min(comb.sidebands, default=0) >= VISIBLE
    lines = _lines(measured, comb, sideband_source(key.part) if has_sidebands else None)
    return Finding(component=key.component, mode=key.part, certainty=certainty, score=found.score, **dict(lines))


def _lines(measured: Measurements, comb: Comb, sidebands: str | None = None) -> Lines:
    recording, hz = measured.signal.recording, comb.frequency * measured.envelope.bin_hz
    return Lines(
        lines=[
            Line(hz=round(harmonic * hz, 3), ratio=round(ratio, 2))
            for harmonic, ratio in enumerate(comb.ratios, 1)
            if ratio >= VISIBLE or harmonic == 1
        ],
        channel=recording.channels[comb.band.channel],
        band=(round(comb.band.low * recording.sample_rate, 2), round(comb.band.high * recording.sample_rate, 2)),
        sidebands=sidebands,
    )


def _sizes(measured: Measurements, found: BearingLines) -> dict[str, float]:
    sizes: dict[str, float] = {}
    for (_, part), lines in found.parts.items():
        modulated_share = (measured.band_shares * lines.comb.depths**2).max()
        sizes[part] = max(sizes.get(part, 0), math.sqrt(modulated_share))
    return sizes


def _impacts(measured: Measurements, found: BearingLines) -> list[Impacts]:
    """Clear families that name no part. A cage's is one of them while it falls short of its margin."""
    envelope = measured.envelope

    def rhythm(comb: Comb) -> Rhythm:
        if envelope.follows_shaft(comb.frequency):
            return "shaft"
        return "mains" if envelope.follows_mains(comb.frequency) else "nothing" if found.parts else "unknown"

    families = [(comb, rhythm(comb)) for comb in found.strays if comb.is_clear]
    for (_, part), lines in found.parts.items():
        if part == "cage" and lines.is_own and lines.comb.is_clear and lines.score < 1:
            families.append((lines.comb, "cage"))
    return [
        Impacts(_lines(measured, comb), kind, envelope.shaft and comb.frequency / envelope.shaft)
        for comb, kind in sorted(families, key=lambda family: -family[0].score)
    ]
