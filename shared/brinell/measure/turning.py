"""The speed of the point's shaft to a fraction of a bin, from the tones that it and its gears make."""

import math

import numpy as np

from brinell.machine.place import Place
from brinell.measure.envelope import Envelope
from brinell.measure.shaft import MAINS, NAMEPLATE_ERROR
from brinell.measure.tones import SIGNIFICANT, SMEAR, Tone, Tones

# The mains, as a sensor's clock has them, are within this share of their frequency.
HUM_ERROR = 0.003
# The speed that the envelope confirms gives way to a tone near it that is this many times as strong.
OUTWEIGHED = 3.0
_MESH_HARMONICS = (1, 2, 3)
BELT_HARMONICS = 4
# A loud belt has three lines or more with this share of its strongest.
_FAMILY = 0.15
# A tone bears a speed out if it lies within so many bins of its place. It has the log of its height as votes.
_ON_THE_SPOT = 0.6


def loud_belts(tones: Tones, place: Place, nominal: float) -> dict[str, float]:
    """The rate of each belt whose lines are so plain that one could pass for a shaft's, by the shaft that it drives."""
    rates = {}
    for shaft in place.described_shafts:
        if shaft.belt_order and place.shaft:
            hz = nominal * shaft.belt_order * place.machine.ratio(shaft) / place.machine.ratio(place.shaft)
            peaks = [(tones.peak(number * hz, NAMEPLATE_ERROR), number) for number in range(1, BELT_HARMONICS + 1)]
            velocity, rate = max(((tone.velocity, tone.hz / n) for tone, n in peaks if tone), default=(0, hz))
            places = rate * np.arange(1, 2 * BELT_HARMONICS + 1)
            sizes = [tone.velocity for tone in tones.at(places, rate / 2)]
            first, later = sorted(sizes[:BELT_HARMONICS]), sizes[BELT_HARMONICS + 1 :]
            if velocity and first[1] >= _FAMILY * velocity > max(later):  # A loose part's half orders go on.
                rates[shaft.name] = rate
    return rates


def shaft_tone(tones: Tones, hz: float, share: float, belts: dict[str, float]) -> Tone | None:
    """The highest within that share of the frequency, unless it is a line of one of the ``belts``."""
    tone = tones.peak(hz, share)
    lines = (number * rate for rate in belts.values() for number in range(1, BELT_HARMONICS + 1))
    return None if tone and any(abs(tone.hz - line) < tones.bin_hz for line in lines) else tone


def shaft_frequency(tones: Tones, envelope: Envelope, place: Place, nominal: float, belts: dict[str, float]) -> float:
    """In Hz. A mesh fixes it best, and a slow shaft may have no tone of its own."""
    hz = _by_its_own_tones(tones, envelope, nominal, belts)
    if not (own := place.shaft):
        return hz
    geared = {shaft.name: shaft for shaft in place.machine.geared_to(own)}
    turns = {name: place.machine.ratio(shaft) / place.machine.ratio(own) for name, shaft in geared.items()}
    meshes = [n * turns[name] * shaft.gear[1] for name, shaft in geared.items() if shaft.gear for n in _MESH_HARMONICS]
    peaks = [
        (tones.peak(order * near, share), order)
        for order in meshes
        for near, share in ((hz, SMEAR), (nominal, NAMEPLATE_ERROR))
    ]
    candidates = [tone.hz / order for tone, order in peaks if tone]
    orders = np.array([*meshes, *{n * order for order in turns.values() for n in (1, 2)}])
    return max([*candidates, hz], key=lambda own: _votes(tones, own * orders)) if candidates else hz


def _votes(tones: Tones, places: np.ndarray) -> float:
    heard = tones.read(places, np.full(len(places), 1.5 * tones.bin_hz))
    return sum(
        math.log(tone.ratio / SIGNIFICANT) + 1
        for tone, hz in zip(heard, places.tolist(), strict=True)
        if tone.velocity and abs(tone.hz - hz) < _ON_THE_SPOT * tones.bin_hz
    )


def _by_its_own_tones(tones: Tones, envelope: Envelope, nominal: float, belts: dict[str, float]) -> float:
    """By the lowest of its first three harmonics that shows. A loud belt may have misled the envelope."""
    confirmed = envelope.rpm / 60 if envelope.rpm and envelope.is_measured else None
    if confirmed and (first := shaft_tone(tones, confirmed, SMEAR, belts)):
        strongest = shaft_tone(tones, nominal, NAMEPLATE_ERROR, belts)
        is_outweighed = strongest and strongest.velocity > OUTWEIGHED * first.velocity
        return strongest.hz if strongest and is_outweighed and not _is_hum(strongest, tones) else first.hz
    if confirmed and not belts:
        return confirmed
    for number in (1, 3, 2):  # The supply may be beside the second.
        tone = shaft_tone(tones, number * nominal, NAMEPLATE_ERROR, belts)
        if tone and (number == 1 or not _is_hum(tone, tones)):
            return tone.hz / number
    return nominal


def _is_hum(tone: Tone, tones: Tones) -> bool:
    return any(abs(math.remainder(tone.hz, mains)) < HUM_ERROR * tone.hz + tones.bin_hz / 10 for mains in MAINS)
