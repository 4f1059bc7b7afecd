"""Simulated machines with gears, belts, vanes and drives, sound and faulty. Tests and benchmarks both count."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

import brinell
from brinell.machine.place import Place
from brinell.machine.train import Machine
from brinell.machine.zones import ZONE_LIMITS
from brinell.measure.signal import Signal
from brinell.measure.velocity import overall_velocity
from brinell.simulator import SimulatedMachine
from brinell.simulator.faults import FAULTS, PLAIN_VELOCITY
from brinell.simulator.train import Train

MODES = tuple(FAULTS)
# Thresholds were chosen on seeds below this one.
UNSEEN = 200_000
BEARINGS = ("6203", "6205", "6207", "6209", "6305", "6309", "6312")
CLASSES = ("medium_rigid", "medium_flexible", "large_flexible", "pump_general", "pump_critical", "fan_rigid")
LOW_RATES, HIGH_RATES = (800, 1000, 1600, 2560), (6400, 8192, 12_000, 25_600)


@dataclass(frozen=True)
class Case:
    simulated: SimulatedMachine
    recording: brinell.Recording
    nameplate: brinell.Nameplate
    baseline: brinell.Baseline | None = None

    def diagnosis(self):
        machine = self.simulated.place.machine
        return brinell.diagnose(self.recording, self.nameplate, machine=machine, baseline=self.baseline)

    @property
    def wheel_shaft(self):
        shaft, is_driven = Train(None, None, self.simulated.place, self.simulated.seed).faulty_wheel()
        return shaft.name if is_driven else shaft.driven_by


def drawn_machine(draw, kind):
    """A motor of 2 to 8 poles, on the mains or on a drive, and what it turns."""
    is_on_a_drive = draw.random() < 0.3
    supply = draw.uniform(30, 70) if is_on_a_drive else float(draw.choice([50, 60]))
    rpm = 60 * supply / draw.choice([1, 2, 2, 3, 4]) * (1 - draw.uniform(0.007, 0.035))
    shafts = [{"name": "motor"}, {"name": "driven", "driven_by": "motor"}]
    if kind == "gear":
        for driver, name in [("motor", "driven"), ("driven", "output")][: draw.integers(1, 3)]:
            teeth = int(draw.integers(17, 41))
            stage = {"name": name, "driven_by": driver, "gear": (teeth, round(teeth * draw.uniform(1.3, 3)))}
            shafts = [*(shaft for shaft in shafts if shaft["name"] != name), stage]
    elif kind == "belt":
        small = draw.uniform(100, 250)
        pulleys = (small, small * draw.uniform(1.15, 2.5))
        shafts[1]["belt"] = {"pulleys_mm": pulleys, "length_mm": sum(pulleys) * draw.uniform(3, 5.5)}
    if kind != "gear" and draw.random() < 0.7:
        shafts[1]["vanes"] = int(draw.integers(3, 13))
    is_supply_known = draw.random() < 0.8
    return Machine(rpm=rpm, machine_class=str(draw.choice(CLASSES)), supply_hz=supply, shafts=shafts), is_supply_known


def case(seed, mode=None, damage=None):
    """Half have their axes, half only a speed that is up to 2% off, and a fifth a sensor of velocity.

    A rotor's, belt's or motor's fault is 1.1 to 4 times the limit of zone C; a gear's or a hiss has a size of 0.6 to 2.
    """
    draw = np.random.default_rng([seed, *(mode or "").encode()])
    machine, is_supply_known = drawn_machine(
        draw, mode if mode in ("gear", "belt") else draw.choice(["gear", "belt", ""])
    )
    shaft, bearing = (
        "motor" if mode == "electrical" else str(draw.choice(["motor", "driven"])),
        str(draw.choice(BEARINGS)),
    )
    place = Place(nameplate=brinell.Nameplate(shaft=shaft), machine=machine)
    traits = ["drive"] * (machine.supply_hz not in (50, 60)) + ["knocks"] * (draw.random() < 0.05)
    simulated = SimulatedMachine(seed, bearing, traits=traits, place=place)
    needs_height = damage or mode in ("gear", "lubrication")
    rate = int(draw.choice(HIGH_RATES if needs_height else LOW_RATES + HIGH_RATES))
    seconds = max(draw.uniform(1.5, 6), 25 * 60 / place.rpm)
    limit = ZONE_LIMITS[machine.machine_class][1]
    size = draw.uniform(0.6, 2) if mode in ("gear", "lubrication") else draw.uniform(1.1, 4) * limit / PLAIN_VELOCITY
    faults = ({mode: size} if mode else {}) | ({damage: draw.uniform(0.6, 1.5)} if damage else {})
    axes, error = "HVA" if draw.random() < 0.5 else None, draw.uniform(0.98, 1.02) if draw.random() < 0.5 else 1
    is_velocity = not needs_height and draw.random() < 0.2

    def record(faults, take):
        calm = replace(simulated, traits=set(traits) - {"knocks"}) if take else simulated
        recording = calm.record(faults, seconds=seconds, sample_rate=rate, rpm=place.rpm, take=take)
        return replace(recording, rpm=place.rpm * error)

    recording = record(faults, 0)
    if not faults:  # Anywhere in zones A and B.
        scale = draw.uniform(0.15, 0.99) * limit / max(overall_velocity(Signal(recording)))
        recording = replace(recording, samples=recording.samples * scale)
    told = machine.model_copy(update={"supply_hz": machine.supply_hz if is_supply_known else None})
    simulated_as_told = replace(simulated, place=Place(nameplate=place.nameplate, machine=told))
    nameplate, baseline = brinell.Nameplate(shaft=shaft, bearing=bearing, axes=axes), None
    if mode == "lubrication":
        baseline = brinell.Baseline(needed=4)
        for take in range(1, 5):
            brinell.diagnose(record({}, take), nameplate, machine=told, baseline=baseline, learn=True)
    return Case(simulated_as_told, as_velocity(recording) if is_velocity else recording, nameplate, baseline)


def as_velocity(recording):
    """In mm/s, from a sensor that falls off below 2 Hz. Its ends are cut, so that they do not meet."""
    lead = len(recording) // 20
    hz = np.fft.rfftfreq(len(recording), 1 / recording.sample_rate)
    response = 9806.65 / (2j * np.pi * np.maximum(hz, 1e-9)) * hz**2 / (hz**2 + 1)
    samples = np.fft.irfft(np.fft.rfft(recording.samples) * response, len(recording))
    return replace(recording, samples=samples[:, lead:-lead], unit="mm/s")


def tally(mode, seeds):
    """`first` counts a gear only on the right wheel's shaft."""
    counts = Counter()
    for seed in seeds:
        own = case(seed, mode)
        found = own.diagnosis()
        first = found.findings[0] if found.findings else None
        is_first = (
            bool(first) and first.mode == mode and (mode != "gear" or first.component.startswith(own.wheel_shaft))
        )
        counts.update([found.state], all=1)
        counts.update(first=is_first, clear=is_first and first.certainty == "clear")
        counts.update(another=any(fault != mode for fault in found.faults))
    return counts
