"""A machine with a bearing, its faults, and its traits."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from brinell.machine.bearing import PARTS, Bearing
from brinell.machine.place import Place
from brinell.recording import Recording
from brinell.simulator import surroundings
from brinell.simulator.defects import Defects
from brinell.simulator.faults import FAULTS
from brinell.simulator.run import NOISE, Run
from brinell.simulator.train import Train

DEFAULT_BEARING = "9:7.94:39.04"
MODES = (*PARTS, *FAULTS)
# The last three say how a fault shows: a race on a whole order, a ball now and then, and any in one narrow resonance.
Trait = Literal[
    "coupling", "vanes", "gearbox", "drive", "loose", "knocks", "cavitation", "locked", "irregular", "narrow"
]
TRAITS: tuple[Trait, ...] = get_args(Trait)

_SURROUNDINGS: dict[Trait, Callable[[Run, np.ndarray], np.ndarray]] = {
    "coupling": surroundings.coupling,
    "vanes": surroundings.vanes,
    "gearbox": surroundings.gearbox,
    "drive": surroundings.drive,
    "loose": surroundings.loose,
    "knocks": surroundings.knocks,
    "cavitation": surroundings.cavitation,
}
_HOUSING_HZ, _HOUSING_DAMPING = ((900, 1600), (2200, 3200), (3600, 4800)), (0.02, 0.06)
_NARROW_HZ, _NARROW_DAMPING = (1700, 2100), (0.004, 0.012)


@dataclass(frozen=True)
class SimulatedMachine:
    """``seed`` fixes what belongs to the machine: resonances, slip, tones and how each axis hears them."""

    seed: int = 0
    bearing: str = DEFAULT_BEARING
    disturbed: bool = False
    """Add gear mesh, mains hum and the switching tones of a drive."""
    traits: Collection[Trait] = ()
    place: Place = field(default_factory=Place)
    """The sensor's, on a described machine whose other shafts, gears, belts, vanes and supply it then hears."""

    def record(
        self,
        faults: Mapping[str, float] | None = None,
        *,
        seconds: float = 2.0,
        sample_rate: float = 12_000,
        rpm: float = 1800,
        end_rpm: float | None = None,
        take: int = 0,
    ) -> Recording:
        """Record in g, horizontally, vertically and axially. Each ``take`` has its own noise.

        ``faults`` are sizes by mode: 1 is plain, and 0.2 near the noise.
        """
        faults = faults or {}
        machine, chance = np.random.default_rng(self.seed), np.random.default_rng([self.seed, take, 1])
        n = round(seconds * sample_rate)
        speed = np.linspace(rpm, rpm if end_rpm is None else end_rpm, n)
        run = Run(machine, chance, sample_rate, chance.random() + np.cumsum(speed) / (60 * sample_rate))
        housing = np.sum([run.resonance(hz, _HOUSING_DAMPING) for hz in _HOUSING_HZ], axis=0)
        slip = machine.uniform(0, 0.008)
        defects = Defects(Bearing.parse(self.bearing), slip, "locked" in self.traits, "irregular" in self.traits)

        rumble = 0.4 * run.noise()
        damaged = [(part, size) for name, size in faults.items() for part in PARTS if part == name]
        impacts = sum((size * defects.force(run, part) for part, size in damaged), np.zeros(n))
        samples = NOISE * chance.standard_normal((3, n))
        for harmonic in (1, 2, 3):
            samples += run.tone(harmonic * run.turns, 0.02 / harmonic**2 * (rpm / 1800) ** 2)
        if self.disturbed:
            samples += surroundings.disturbances(run)
        for trait, source in _SURROUNDINGS.items():
            if trait in self.traits:
                samples += source(run, housing)
        if "narrow" in self.traits:
            samples += run.through(run.resonance(_NARROW_HZ, _NARROW_DAMPING), impacts) + run.through(housing, rumble)
        else:
            samples += run.through(housing, rumble + impacts)
        train = Train(run, housing, self.place, self.seed)
        if n > 1:
            samples += train.sound()
            samples += sum(
                FAULTS[mode](train, train.build(mode), size) for mode, size in faults.items() if mode not in PARTS
            )
        samples[2] += 1  # Gravity, as a MEMS sensor reports it.
        return Recording(samples, sample_rate, ("x", "y", "z"), "g", float(speed.mean()) if n else rpm)
