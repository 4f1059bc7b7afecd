"""How a damaged wheel shows: in sidebands of its mesh, and in a tooth that strikes once a turn."""

import math
from collections.abc import Iterator, Sequence
from itertools import batched
from statistics import median
from typing import NamedTuple

import numpy as np

from brinell.detectors.gauge import size_of
from brinell.dsp.tones import nearest
from brinell.measure.jolts import Jolts
from brinell.measure.sources import CLAIMED, Heard, Source, Sources
from brinell.measure.tones import RESOLVED, Tone

_SIDES = np.array([-4, -3, -2, -1, 1, 2, 3, 4])
# A mesh that wavers in speed too has one sideband of a pair up to this many times the other.
LOPSIDED = 4.0
_MOST_SHARE = 5.0
# A tooth's blow is short, so these harmonics of its rate are alike. A swell, or a load zone, has only the first few.
_HARMONICS = np.arange(1, 9)
# Most of the later ones, and each of the first three, reach this share of the highest.
SHARP = 0.3


class Wheel(NamedTuple):
    shaft: str
    teeth: int
    hz: float
    mesh: Source
    mate_hz: float

    @property
    def name(self) -> str:
        return f"{self.shaft} wheel of {self.teeth} teeth"


class Sidebands(NamedTuple):
    tones: list[Tone]
    """Those that cannot be the other wheel's."""
    size: float
    """In m/s^2 RMS."""
    share: float
    """Of the mesh's own harmonics."""


def sidebands_of(wheel: Wheel, sources: Sources) -> Sidebands | None:
    """None if the recording is too slow or too short to show them, or the wheel has as few teeth as a worm."""
    tones, mesh, nearest_hz = sources.tones, wheel.mesh, min(wheel.hz, wheel.mate_hz)
    span = _SIDES[-1] * wheel.hz
    numbers = np.arange(1, min(CLAIMED["mesh"], int((tones.top_hz - span) / mesh.hz)) + 1)
    if not len(numbers) or mesh.hz <= 2 * span or nearest_hz < 2 * RESOLVED * tones.bin_hz:
        return None
    # Where the two wheels' sidebands fall together, the faster wheel has them: they are nearer in its count.
    _, apart = nearest(_SIDES * wheel.hz, _SIDES * wheel.mate_hz)
    is_apart = apart >= RESOLVED * tones.bin_hz
    is_own = is_apart | (wheel.hz >= wheel.mate_hz)
    room = np.minimum(np.where(is_apart, apart, np.inf), nearest_hz)[is_own] / 2
    multiples = np.add.outer(numbers, _SIDES[is_own] * wheel.hz / mesh.hz)
    heard = sources.read(mesh, multiples.ravel().tolist(), np.tile(room, len(numbers)))
    beside = [tone for row in batched(heard, len(room), strict=True) for tone in _paired(row, sources)]

    # Another mesh among the sidebands has sidebands of its own there.
    lines = [line.tone for other in sources.of_kind("mesh") for line in sources.family(other)]
    carriers = [tone for tone in lines if np.abs(tone.hz - numbers * mesh.hz).min() < 2 * span]
    size = acceleration_of(beside)
    return Sidebands(beside, size, size / max(acceleration_of(carriers), size / _MOST_SHARE, 1e-30))


def _paired(row: Sequence[Heard], sources: Sources) -> Iterator[Tone]:
    """Modulation makes a line on either side, so one counts for no more than its partner allows."""
    tones = [line.tone.scaled(not sources.is_contested(line)) for line in row]
    for tone, partner in zip(tones, reversed(tones), strict=True):
        yield tone.scaled(min(LOPSIDED * partner.velocity / tone.velocity, 1)) if tone.velocity else tone


def acceleration_of(tones: list[Tone]) -> float:
    """Together, in m/s^2 RMS."""
    return size_of([tone.scaled(2 * math.pi * tone.hz / 1000) for tone in tones])


class Blows(NamedTuple):
    tones: list[Tone]
    share: float
    """Of the energy of all quick changes."""
    size: float
    """In m/s^2 RMS; at least what the floor could hide."""


def blows_of(wheel: Wheel, jolts: Jolts) -> Blows | None:
    """At the wheel's own rate; None if that cannot show."""
    tones = jolts.tones
    if not 2 * RESOLVED * tones.bin_hz <= wheel.hz < tones.top_hz / _HARMONICS[-1]:
        return None
    heard = tones.at(wheel.hz * _HARMONICS, wheel.hz / 2)
    shares = [tone.acceleration / math.sqrt(2) for tone in heard]
    share = median(shares[3:])
    is_sharp = share >= SHARP * max(shares) and min(shares[:3]) >= SHARP * max(shares[:3])
    hidden = median(tone.hidden_acceleration for tone in heard)
    return Blows(heard[:3], share * is_sharp, jolts.rms * math.sqrt(max(share, hidden)))
