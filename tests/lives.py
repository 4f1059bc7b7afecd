"""Whole lives, through the step that a gateway takes: real runs to failure, and simulated years in a plant.

Tests and benchmarks both count.
"""

import math
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import numpy as np
from scipy import fft

import brinell
from brinell.machine.place import Place
from brinell.monitor.alone import Visit, visited
from brinell.monitor.life import PointLife
from brinell.simulator import SimulatedMachine

from public_data import rows

HOUR, DAY = 3600, 86_400
START = datetime(2026, 1, 5, tzinfo=UTC).timestamp()  # A Monday.
# The simulator's size of a fault at which a bearing counts as failed, and that at which its growth begins.
FAILURE_SIZE, FIRST_SIZE = 3.0, 0.02


class Point:
    """It keeps every event, each with the number of its recording."""

    def __init__(self, model=None, **nameplate):
        self.model = model
        self.place, self.life = Place(nameplate=brinell.Nameplate(**nameplate)), PointLife()
        self.time, self.accepted, self.events, self.count = START, None, [], 0

    def hear(self, recording, times=1, every=HOUR):
        for _ in range(times):
            self.time += every
            dated = replace(recording, time=datetime.fromtimestamp(self.time, UTC))
            lives, events, self.last = visited(
                "p", self.life, Visit(dated, self.place, model=self.model, accepted=self.accepted)
            )
            self.life = lives["p"]
            self.events += [(self.count, event) for event in events]
            self.count += 1
        return self.last

    def first(self, level=None):
        """The number of the recording at which an alarm opened, or reached that level."""
        rises = (
            at
            for at, event in self.events
            if event.change in ("raised", "updated") and level in (None, event.alarm.level)
        )
        return next(rises, None)

    @property
    def raised(self):
        return [event.alarm for _, event in self.events if event.change == "raised"]

    @property
    def alarms(self):
        return [(alarm.condition.fault or alarm.condition.title, alarm.level) for alarm in self.life.open_alarms]


def femto(data):
    """Each run's name, and its point at the end."""
    for row in rows(data / "femto" / "runs.csv"):
        point = Point(rpm=float(row["rpm"]), bearing=row["bearing"])
        for burst in np.load(data / "femto" / row["file"])["bursts"] * float(row["scale"]):
            recording = brinell.Recording(burst, float(row["sample_rate"]), unit=row["unit"])
            point.hear(recording, every=float(row["seconds_apart"]))
        yield row["file"].removesuffix(".npz"), point


def ims(data, channel, *, has_bearing=True, rate=None):
    """The first snapshots at which the outer race is a clear finding, an alarm opens, and one is at `act`."""
    listed = rows(data / "ims" / "snapshots.csv")
    point, snapshots, named = (
        Point(rpm=2000, bearing=listed[0]["bearing"] if has_bearing else None),
        [int(r["snapshot"]) for r in listed],
        [],
    )
    for row, before, snapshot in zip(listed, [0, *snapshots], snapshots, strict=False):
        recording = brinell.read_recording(data / "ims" / row["file"], float(row["sample_rate"]), channel, "g")
        found = point.hear(recording.at_rate(rate) if rate else recording, every=600 * (snapshot - before))
        named += [snapshot] * (found.fault == "outer_race")
    alarm, act = (None if at is None else snapshots[at] for at in (point.first(), point.first("act")))
    return min(named, default=None), alarm, act


@dataclass
class PlantMachine:
    """One machine's ordinary life. ``seed`` fixes its build, its sensor, its shifts and what it reports.

    Load and warmth lift its bands by up to 10 dB together, each band by its own share. It runs in over its first days,
    follows the seasons, stops beside a neighbour, and is now and then knocked. A third change their speed.
    """

    seed: int
    chance: np.random.Generator = field(init=False)

    def __post_init__(self):
        build = self.chance = np.random.default_rng([self.seed, 15])
        self.bearing = str(build.choice(["6203", "6205", "6207", "6209", "6305", "6309", "6312"]))
        traits = build.choice(["coupling", "vanes", "gearbox", "drive"], build.integers(3), replace=False).tolist()
        self.machine = SimulatedMachine(self.seed, self.bearing, disturbed=bool(build.integers(2)), traits=traits)
        self.rpm, self.rate = build.uniform(1400, 3000), int(build.choice([6400, 8192, 10_240]))
        self.has_drive = build.random() < 1 / 3
        self.reports_speed = self.has_drive or build.random() < 0.5
        self.reports_load, self.reports_heat = build.random(2) < 0.3
        self.shifts, self.works_weekends = int(build.integers(2, 4)), build.random() < 0.5
        self.load_of_shift = build.uniform(0.4, 1, 3)
        self.by_load, self.by_season = build.uniform(3, 8, 6), build.uniform(-1.5, 1.5, 6)
        self.when_cold, self.when_new = build.uniform(-3, 3, 6), build.uniform(-5, 5, 6)
        self.neighbour_hz = build.uniform(12, 60)

    def point(self):
        return Point(rpm=self.rpm, bearing=self.bearing)

    def bursts(self, days, fault=lambda day: {}):
        """One every four hours."""
        was_running, setting = False, 1.0
        for number in range(6 * days):
            day, shift = number / 6, number // 2 % 3
            is_running = shift < self.shifts and (self.works_weekends or day % 7 < 5) and not 210 <= day < 224
            if self.has_drive and self.chance.random() < 0.3:
                setting = self.chance.uniform(0.7, 1)
            yield self._running(number, setting, not was_running, fault(day)) if is_running else self._at_rest()
            was_running = is_running

    def _running(self, number, setting, is_cold, faults):
        chance, day = self.chance, number / 6
        load = float(np.clip(self.load_of_shift[number // 2 % 3] + chance.normal(0, 0.12), 0, 1))
        rpm, season = self.rpm * setting * (1.01 - 0.02 * load), -math.cos(2 * math.pi * day / 365)
        machine = (
            replace(self.machine, traits=[*self.machine.traits, "knocks"]) if chance.random() < 0.01 else self.machine
        )
        recording = machine.record(faults, seconds=1 / setting, sample_rate=self.rate, rpm=rpm, take=number)
        gains = (load - 1) * self.by_load + season * self.by_season + is_cold * self.when_cold
        gains = gains + math.exp(-day / 3) * self.when_new
        length = fft.prev_fast_len(len(recording), real=True)
        spectrum = fft.rfft(recording.samples[:, :length])
        spectrum *= 10 ** (np.interp(np.linspace(0, 5, spectrum.shape[1]), range(6), gains) / 20)
        return replace(
            recording,
            samples=fft.irfft(spectrum, length),
            rpm=rpm if self.reports_speed else None,
            load=100 * load if self.reports_load else None,
            temperature=40 + 15 * load + 12 * season - 15 * is_cold if self.reports_heat else None,
        )

    def _at_rest(self):
        tone = self.chance.uniform(0, 0.01) * np.sin(2 * np.pi * self.neighbour_hz * np.arange(self.rate) / self.rate)
        samples = 0.003 * self.chance.standard_normal((3, self.rate)) + tone
        return brinell.Recording(samples, self.rate, ("x", "y", "z"), "g", 0 if self.reports_speed else None)


def healthy_year(seed, days=365):
    """The point at its end, and how many of its recordings were at each level."""
    machine = PlantMachine(seed)
    point, levels = machine.point(), []
    for burst in machine.bursts(days):
        found = point.hear(burst, every=4 * HOUR)
        levels += [found.level] * found.is_judged
    return point, levels


@dataclass
class Failure:
    """Times are in days."""

    failed: float
    alarm: float | None
    act: float | None
    ranges: list[tuple[float, float, float]]
    """On each day before `act` with a time to act: that day, the earliest and the latest."""
    is_named: bool
    alarms: int

    @property
    def held(self):
        return [earliest <= (self.act or math.inf) <= latest for _, earliest, latest in self.ranges]


def failing_year(seed):
    """After 1 to 3 healthy months a fault grows for 3 to 8: linearly, by a power of the time, or exponentially."""
    machine, draw = PlantMachine(seed), np.random.default_rng([seed, 16])
    part, power = str(draw.choice(["inner_race", "outer_race", "ball"])), draw.choice([0, 0, 0.33, 0.5, 1])
    begins, takes = draw.uniform(30, 90), draw.uniform(90, 240)

    def fault(day):
        share = (day - begins) / takes
        if share < 0:
            return {}
        if not power:
            return {part: FIRST_SIZE * (FAILURE_SIZE / FIRST_SIZE) ** share}
        return {part: ((1 - share) * FIRST_SIZE**power + share * FAILURE_SIZE**power) ** (1 / power)}

    point, ranges = machine.point(), {}
    for number, burst in enumerate(machine.bursts(365, fault)):
        found = point.hear(burst, every=4 * HOUR)
        if point.first("act") is not None:
            break
        if found.findings and (act := found.findings[0].trend.act):
            days = [(moment.timestamp() - START - 4 * HOUR) / DAY for moment in (act.earliest, act.latest)]
            ranges[number // 6] = (number / 6, *days)
    alarm, act = (None if at is None else at / 6 for at in (point.first(), point.first("act")))
    is_named = any(raised.condition.fault == part for raised in point.raised)
    return Failure(begins + takes, alarm, act, list(ranges.values()), is_named, len(point.raised))
