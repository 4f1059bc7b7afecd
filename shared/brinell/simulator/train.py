"""A described machine's shafts, gears, belts, vanes and motor, while they are sound."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from brinell.errors import InputError
from brinell.machine.place import Place
from brinell.machine.train import Shaft
from brinell.measure.shaft import MAINS
from brinell.measure.sources import MOST_SLIP
from brinell.simulator.frame import Frame, Push, any_way, going_round
from brinell.simulator.run import Run

# Another shaft is heard with this share of its vibration.
_THROUGH_THE_FRAME = (0.2, 0.6)
_MOST_CREEP = 0.015
# A drive's output, in turns of a motor of four poles that slips by 2%.
_DRIVE_ORDER = 2.04


@dataclass(frozen=True)
class Train:
    run: Run
    housing: np.ndarray
    place: Place
    seed: int

    def sound(self) -> np.ndarray:
        """In g, of all but the sensor's own shaft."""
        build, frame, samples = self.build("sound"), self.frame, np.zeros((3, len(self.run.turns)))
        for shaft in self.place.described_shafts:
            order = self.orders[shaft.name]
            if order != 1:
                pushes = [Push(n * order, going_round(build) * build.uniform(0.5, 1) / n**2) for n in (1, 2, 3)]
                samples += frame.shake(pushes, build.uniform(0.3, 1.2) * build.uniform(*_THROUGH_THE_FRAME))
            if shaft.vanes:
                pushes = [
                    Push(n * shaft.vanes * order, any_way(build, *build.uniform(0.3, 1, 3)) / n**2) for n in (1, 2)
                ]
                samples += frame.shake(pushes, build.uniform(0.1, 1.2))
            if shaft.belt_order:
                samples += frame.shake(self.belt_pushes(build, shaft), build.uniform(0.03, 0.4))
            if shaft.gear:
                samples += self.mesh(shaft)
        if self.place.machine.supply_hz:
            samples += self.hum(build, build.uniform(0.03, 0.6))
        return samples

    def faulty_wheel(self) -> tuple[Shaft, bool]:
        """The shaft that its mesh drives, and whether it is the driven wheel."""
        build = self.build("wheel")
        return self.one_with(build, "gear", lambda shaft: shaft.gear), bool(build.integers(2))

    def hum(self, build: np.random.Generator, velocity: float) -> np.ndarray:
        sizes = [any_way(build, *build.uniform(0.4, 1, 2), build.uniform(0.05, 0.4)) / n**3 for n in (1, 2)]
        return self.frame.shake([Push(2 * n * self.supply, own) for n, own in enumerate(sizes, 1)], velocity)

    def mesh(self, shaft: Shaft) -> np.ndarray:
        build, turns = self.build(f"mesh {shaft.name}"), self.run.turns
        driven, driving = self.orders[shaft.name], self.orders[shaft.driven_by or ""]
        run_out = 1 + sum(build.uniform(0, 0.4) * np.cos(2 * np.pi * order * turns) for order in (driving, driven))
        mesh, peak = driven * (shaft.gear[1] if shaft.gear else 0), build.uniform(0.1, 0.5)
        run = self.run.of(build)
        return run_out * np.sum([run.tone(n * mesh * turns, peak * build.uniform(0.5, 1) / n) for n in (1, 2, 3)], 0)

    def belt_pushes(self, build: np.random.Generator, shaft: Shaft) -> Iterator[Push]:
        order = self.orders[shaft.name] * (shaft.belt_order or 0)
        for number, height in enumerate((0.6, 1, 0.5, 0.3), 1):
            sizes = any_way(build, 1, build.uniform(0.3, 1), build.uniform(0.05, 0.3))
            yield Push(number * order, height * build.uniform(0.4, 1) * sizes)

    def blows(self, order: float, strength: float) -> np.ndarray:
        run = self.run
        struck = np.arange(np.ceil(order * run.turns[0]), order * run.turns[-1]) / order
        return run.through(self.housing, run.impulses(struck, strength * run.chance.lognormal(0, 0.2, len(struck))))

    def one_with(self, build: np.random.Generator, what: str, has: Callable[[Shaft], object]) -> Shaft:
        if not (shafts := list(filter(has, self.place.described_shafts))):
            raise InputError(f"that fault needs a machine that has a {what}")
        return shafts[build.integers(len(shafts))]

    def build(self, part: str) -> np.random.Generator:
        """Each part has draws of its own, so that one fault does not change another."""
        return np.random.default_rng([self.seed, *part.encode()])

    @cached_property
    def frame(self) -> Frame:
        return Frame.drawn(self.run, self.build("frame"))

    @property
    def first_shaft(self) -> str:
        return self.place.described_shafts[0].name if self.place.shaft else ""

    @cached_property
    def orders(self) -> dict[str, float]:
        """Each shaft's turns in one of the sensor's. Each belt creeps."""
        machine, build = self.place.machine, self.build("creep")
        steps = {
            shaft.name: shaft.step * (1 - bool(shaft.belt) * build.uniform(0, _MOST_CREEP)) for shaft in machine.shafts
        }

        def ratio(shaft: Shaft) -> float:
            return steps[shaft.name] * ratio(machine.shaft(shaft.driven_by)) if shaft.driven_by else 1

        own = self.place.shaft
        return {shaft.name: ratio(shaft) / ratio(own) for shaft in machine.shafts} if own else {"": 1}

    @cached_property
    def supply(self) -> float:
        """As an order: the described supply, or mains that fit the speed. Otherwise a drive's output."""
        machine, motor, shaft_hz = self.place.machine, self.orders[self.first_shaft], self.run.shaft_hz
        for hz in [machine.supply_hz] if machine.supply_hz else MAINS:
            slip = 1 - max(round(hz / (motor * shaft_hz)), 1) * motor * shaft_hz / hz
            if 0 <= round(slip, 6) <= MOST_SLIP:
                return hz / shaft_hz
        return motor * (60 * machine.supply_hz / machine.rpm if machine.supply_hz and machine.rpm else _DRIVE_ORDER)
