"""What makes tones in a machine, at the rates that the recording shows, and whose each tone is."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from brinell.dsp.tones import nearest
from brinell.machine.place import WHOLE_MACHINE, Place
from brinell.machine.train import Shaft
from brinell.measure.shaft import HARMONICS, MAINS, NAMEPLATE_ERROR
from brinell.measure.tones import RESOLVED, SMEAR, Tone, Tones
from brinell.measure.turning import BELT_HARMONICS, shaft_tone

Kind = Literal["vanes", "mesh", "shaft", "belt", "supply"]

# In fewer turns than this, a shaft's harmonics and half orders run into each other.
FEWEST_TURNS = 8
# The harmonics of each kind that another's tone may be mistaken for. Of two on one spot, the earlier kind has it.
CLAIMED: dict[Kind, int] = {"vanes": 3, "mesh": 3, "supply": 2, "shaft": HARMONICS, "belt": BELT_HARMONICS}
# A belt creeps, and pulleys are seldom measured at its pitch line: what it drives is within this share of the ratio.
CREEP = 0.03
# A motor runs up to this share slower than its field.
MOST_SLIP = 0.06
# A peak is on a frequency within so many bins, and off it from twice that.
ON_ITS_SPOT = 0.25
# Another family may have made a tone if its other lines reach this share of it.
PLAUSIBLE = 0.3


class Source(NamedTuple):
    kind: Kind
    shaft: str
    """The one that turns at that rate, or that the mesh or the belt drives."""
    hz: float


class Claim(NamedTuple):
    source: Source
    harmonic: int

    @property
    def hz(self) -> float:
        return self.harmonic * self.source.hz


class Heard(NamedTuple):
    tone: Tone
    rival: Claim | None
    """Another source's line that is too near to be told from it."""


class Sources:
    def __init__(self, tones: Tones, place: Place, own_hz: float, loud_belts: dict[str, float]) -> None:
        self.tones, self._place, self._loud_belts = tones, place, loud_belts
        self.own = Source("shaft", place.shaft.name if place.shaft else WHOLE_MACHINE, own_hz)
        self.speeds = {self.own.shaft: own_hz}
        """Of every shaft, in Hz, by its name."""
        if place.shaft:
            self._follow(place.shaft)
        self._families: dict[Source, list[Heard]] = {}

    @property
    def motor(self) -> Source:
        """The first shaft."""
        name = self._place.machine.shafts[0].name if self._place.shaft else self.own.shaft
        return Source("shaft", name, self.speeds[name])

    def of_kind(self, kind: Kind) -> list[Source]:
        return [source for source in self._all if source.kind == kind]

    def is_resolved(self, source: Source) -> bool:
        return FEWEST_TURNS * self.tones.bin_hz <= source.hz < self.tones.top_hz

    def family(self, source: Source) -> list[Heard]:
        """Its first harmonics, as far as the sensor hears them."""
        if source not in self._families:
            count = min(CLAIMED[source.kind], int(self.tones.top_hz / source.hz))
            self._families[source] = self.read(source, range(1, count + 1), self._room(source))
        return self._families[source]

    def read(self, source: Source, multiples: Sequence[float], room: np.ndarray | float = math.inf) -> list[Heard]:
        """Each reaches at most half way to another source's line, and no further than its ``room``, in Hz."""
        hz, claims = source.hz * np.array(multiples, float), [c for c in self._claims if c.source != source]
        indices, distances = nearest(hz, np.array([claim.hz for claim in claims], float))
        is_apart = distances >= RESOLVED * self.tones.bin_hz
        room = np.minimum(room, np.where(is_apart, distances / 2, np.inf))
        rivals = (None if apart else claims[i] for i, apart in zip(indices.tolist(), is_apart.tolist(), strict=True))
        return list(map(Heard, self.tones.at(hz, room), rivals, strict=True))

    def is_contested(self, heard: Heard, *, also_alone: bool = False) -> bool:
        """Whether its rival may have made it. A belt's line never comes alone, nor a harmonic but ``also_alone``."""
        if not (rival := heard.rival) or not heard.tone.velocity:
            return False
        if rival.source.kind == "supply":
            return rival.harmonic == 2
        if rival.source.kind in ("vanes", "mesh") or (rival.source.kind, rival.harmonic) == ("shaft", 1):
            return True
        if also_alone and rival.source.kind == "shaft":
            return True
        others = (line for number, line in enumerate(self.family(rival.source), 1) if number != rival.harmonic)
        rest = math.hypot(*(line.tone.velocity for line in others if not line.rival))
        return rest >= PLAUSIBLE * heard.tone.velocity

    def is_hum(self, heard: Heard, hz: float) -> bool:
        """Whether what was heard at ``hz`` peaks on the supply's own frequency beside it, as a cable's pickup does."""
        if not (rival := heard.rival) or (rival.source.kind, rival.harmonic) != ("supply", 1):
            return False
        return abs(heard.tone.hz - rival.hz) < ON_ITS_SPOT * self.tones.bin_hz < abs(heard.tone.hz - hz) / 2

    @cached_property
    def _claims(self) -> list[Claim]:
        return [Claim(source, number) for source in self._all for number in range(1, CLAIMED[source.kind] + 1)]

    @cached_property
    def _all(self) -> list[Source]:
        """Coupled shafts are one source, and the point's own speaks for its group."""
        shafts = {round(hz, 6): Source("shaft", name, hz) for name, hz in reversed(self.speeds.items())}
        parts = [source for shaft in self._place.described_shafts for source in self._parts_of(shaft)]
        found = [*parts, *reversed(shafts.values()), *self._supplies()]
        return sorted(found, key=lambda source: list(CLAIMED).index(source.kind))

    def _room(self, source: Source) -> float:
        """Half way to its next line, which for a mesh is the slower wheel's sideband."""
        if source.kind != "mesh":
            return source.hz / 2
        return min(self.speeds[source.shaft], self.speeds[self._place.machine.shaft(source.shaft).driven_by or ""]) / 2

    def _follow(self, known: Shaft) -> None:
        """From one shaft's speed to its neighbours'. Behind a belt, a shaft's own tone says it best."""
        for shaft in self._place.machine.shafts:
            is_driven = shaft.driven_by == known.name
            if shaft.name not in self.speeds and (is_driven or known.driven_by == shaft.name):
                hz = self.speeds[known.name] * (shaft.step if is_driven else 1 / known.step)
                self.speeds[shaft.name] = self._near(hz, CREEP) if (shaft if is_driven else known).belt else hz
                self._follow(shaft)

    def _parts_of(self, shaft: Shaft) -> Iterator[Source]:
        hz = self.speeds[shaft.name]
        if shaft.vanes:
            yield Source("vanes", shaft.name, hz * shaft.vanes)
        if shaft.gear:
            mesh, slower = hz * shaft.gear[1], min(hz, hz / shaft.step)
            yield Source("mesh", shaft.name, self._near(mesh, min(SMEAR, slower / mesh / 2)))  # Short of a sideband.
        if shaft.belt_order:
            yield Source("belt", shaft.name, self._loud_belts.get(shaft.name) or self._belt_rate(hz * shaft.belt_order))

    def _belt_rate(self, hz: float) -> float:
        """By its strongest harmonic that is no shaft's tone."""
        peaks = [(self.tones.peak(number * hz, CREEP), number) for number in range(1, CLAIMED["belt"] + 1)]
        turning = [number * speed for speed in self.speeds.values() for number in (1, 2, 3)]
        own = [
            (tone.velocity, tone.hz / number)
            for tone, number in peaks
            if tone and all(abs(tone.hz - line) > self.tones.bin_hz / 2 for line in turning)
        ]
        return max(own, default=(0, hz))[1]

    def _supplies(self) -> list[Source]:
        """Both mains, if none is described. Away from the nominal speed, a drive's output has moved with it."""
        machine, motor = self._place.machine, self.motor
        if not machine.supply_hz:
            return [Source("supply", motor.shaft, mains) for mains in MAINS]
        if not machine.rpm or abs(60 * motor.hz / machine.rpm - 1) <= NAMEPLATE_ERROR:
            return [Source("supply", motor.shaft, machine.supply_hz)]
        pole_pairs = max(round(60 * machine.supply_hz / machine.rpm), 1)
        pull = self.just_above(2 * pole_pairs * motor.hz)
        return [Source("supply", motor.shaft, pull.hz / 2 if pull else machine.supply_hz * 60 * motor.hz / machine.rpm)]

    def just_above(self, hz: float) -> Tone | None:
        """The highest tone that is clear of that frequency, and within a motor's slip of it."""
        low, high = hz + RESOLVED * self.tones.bin_hz, hz / (1 - MOST_SLIP)
        return self.tones.peak((low + high) / 2, (high - low) / (high + low)) if low < high else None

    def _near(self, hz: float, share: float) -> float:
        return tone.hz if (tone := shaft_tone(self.tones, hz, share, self._loud_belts)) else hz
