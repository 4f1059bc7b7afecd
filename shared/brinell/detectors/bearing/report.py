"""What was seen, in the terms of a diagnosis: Hz, channels and names."""

from brinell.detectors.bearing import rhythms
from brinell.detectors.bearing.grades import THICKET
from brinell.detectors.bearing.irregular import Irregular
from brinell.detectors.bearing.lines import sideband_source
from brinell.detectors.bearing.search import Search
from brinell.detectors.bearing.sighting import Sighting
from brinell.detectors.bearing.size import size_of, stage_of
from brinell.detectors.bearing.views import Views
from brinell.detectors.detector import Impacts, Rhythm
from brinell.findings import Basis, Finding, Line, Lines
from brinell.machine.matches import MATCH, struck_at
from brinell.machine.place import Place
from brinell.measure.average import EVERY_CHANNEL
from brinell.measure.character import Character
from brinell.measure.combs import VISIBLE
from brinell.measure.measurements import Measurements

# With an unconfirmed speed, or a line that may have locked onto a whole order, matches lie this share further out.
ORDER_DOUBT = 0.02
# In an average of short recordings, the leakage of the envelope's mean makes lines up to this bin.
LEAKAGE_BINS = 12


def finding_of(measured: Measurements, sighting: Sighting, whitened: Search) -> Finding:
    seen, part = sighting.seen, sighting.part
    has_sidebands = part != "outer_race" if sighting.is_guess else seen.comb.has_sidebands
    return Finding(
        component=sighting.component,
        mode=part,
        certainty=sighting.certainty or "suspect",
        score=sighting.score,
        basis=_basis(sighting),
        size=size_of(measured, sighting, whitened),
        unit=measured.signal.recording.unit,
        stage=stage_of(measured, sighting) if sighting.certainty else 1,
        order=round(seen.order, 3),
        rivals=list(sighting.rivals),
        matches=_matches(sighting) if sighting.is_guess else [],
        **dict(_lines(measured, seen, sideband_source(part) if has_sidebands else None)),
    )


def irregular_finding(measured: Measurements, irregular: Irregular, place: Place) -> Finding:
    return Finding(
        component=place.own_bearing,
        mode="ball",
        certainty="suspect",
        score=irregular.score,
        basis="impacts",
        size=float(measured.signal.moments.rms[measured.signal.moments.kurtosis.argmax()]),
        unit=measured.signal.recording.unit,
        channel=irregular.channel,
    )


def impacts_of(measured: Measurements, place: Place, views: Views) -> list[Impacts]:
    """Clear families that no bearing's figures explain, strongest first. The ordinary pulse of a machine is none."""
    found, envelope = views.main.lines, views.main.envelope
    families: list[tuple[Character, Rhythm]] = []
    for seen in views.main.strays:
        is_leakage = envelope.shaft and envelope.is_coarse and seen.comb.frequency < LEAKAGE_BINS
        if seen.comb.is_clear and not is_leakage and (rhythm := _rhythm(measured, place, seen)):
            families.append((seen, rhythm))
    for (_, part), lines in found.parts.items():  # A cage's, while it falls short of its margin.
        if part == "cage" and lines.is_own and lines.comb.is_clear and lines.score < 1:
            seen = Character(lines.comb, envelope)
            families += [] if rhythms.described_source(seen, place) else [(seen, "cage")]
    families.sort(key=lambda family: -family[0].comb.score)
    guessed: list[tuple[Character, Rhythm]] = [(s.seen, "nothing") for s in views.named if s.is_guess and s.is_strong]
    return [
        Impacts(_lines(measured, seen), rhythm, seen.envelope.shaft and seen.order)
        for seen, rhythm in guessed + families
    ]


def _basis(sighting: Sighting) -> Basis:
    if sighting.is_guess:
        return "order"
    return "impacts" if sighting.is_in_bouts else "average" if sighting.view == "average" else "signature"


def _rhythm(measured: Measurements, place: Place, seen: Character) -> Rhythm | None:
    envelope, strikes = seen.envelope, rhythms.strikes(measured.kurtosis, seen.comb.depth)
    if envelope.follows_shaft(seen.comb.frequency) or (envelope.shaft and _is_described(seen, place)):
        return "shaft" if strikes or not rhythms.swells(seen) else None
    if envelope.follows_mains(seen.comb.frequency):
        return "mains"
    if not envelope.shaft:
        return "unknown"
    if rhythms.may_be_a_cage(seen.comb, envelope):
        return "cage"
    return None if rhythms.may_be_a_drive(seen, has_tones=False) and not strikes else "nothing"


def _is_described(seen: Character, place: Place) -> bool:
    """Where other shafts are known, a forest is theirs."""
    is_their_forest = bool(place.other_orders) and seen.crowding(1).all >= THICKET
    return is_their_forest or bool(rhythms.described_source(seen, place))


def _matches(sighting: Sighting) -> list[str]:
    envelope = sighting.seen.envelope
    is_exact = envelope.is_measured and not envelope.follows_shaft(sighting.seen.comb.frequency)
    tolerance = MATCH if is_exact else MATCH + ORDER_DOUBT
    return list(dict.fromkeys(entry.designation for entry in struck_at(sighting.seen.order, sighting.part, tolerance)))


def _lines(measured: Measurements, seen: Character, sidebands: str | None = None) -> Lines:
    recording, comb = measured.signal.recording, seen.comb
    hz = comb.frequency * seen.envelope.bin_hz
    return Lines(
        lines=[
            Line(hz=round(harmonic * hz, 3), ratio=round(ratio, 2))
            for harmonic, ratio in enumerate(comb.ratios, 1)
            if ratio >= min(VISIBLE, comb.ratios[0] / 2) or harmonic == 1
        ],
        channel=None if comb.band.channel == EVERY_CHANNEL else recording.channels[comb.band.channel],
        band=(round(comb.band.low * recording.sample_rate, 2), round(comb.band.high * recording.sample_rate, 2)),
        sidebands=sidebands,
    )
