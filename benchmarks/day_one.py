"""Diagnosis with no model, on every labelled recording, with one set of defaults."""

import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

import brinell
from brinell.files.manifest import read_manifest
from brinell.machine.bearing import CATALOGUE
from brinell.models.runtime import Model
from brinell.monitor.step import Heard, step
from brinell.simulator import SimulatedMachine
from common import DATA, need_data, seconds_each, table


def labelled(manifest: str, rate: float | None = None, speed: float = 1, channels: str | None = None) -> list[object]:
    with (DATA / manifest).open() as file:
        diagnosable = [row.get("diagnosable", "yes") == "yes" for row in csv.DictReader(file)]
    tally: Counter[str] = Counter()
    for row, counts in zip(read_manifest(DATA / manifest), diagnosable, strict=True):
        try:
            recording = row.model_copy(update={"channels": channels or row.channels}).read()
        except brinell.BrinellError:
            continue  # Some files lack the other sensors.
        recording = replace(recording.at_rate(rate) if rate else recording, rpm=speed * row.rpm)
        found = brinell.diagnose(recording, brinell.Nameplate(bearing=row.bearing))
        if row.fault == "none":
            tally.update(["healthy"] + ["false"] * (found.state == "fault"))
            continue
        tally.update(["faulty"] + ["wrong"] * any(part != row.fault for part in found.faults))
        if counts:
            tally.update(
                ["diagnosable"] + ["right"] * (found.fault == row.fault) + ["normal"] * (found.state == "normal")
            )
    name = manifest + (f" at {rate:g} Hz" if rate else "") + (f", speed x {speed}" if speed != 1 else "")
    return [
        name + (f", {channels}" if channels else ""),
        f"{tally['right']} of {tally['diagnosable']}",
        f"{tally['wrong']} of {tally['faulty']}",
        tally["normal"],
        f"{tally['false']} of {tally['healthy']}",
    ]


def recordings() -> Iterator[list[object]]:
    yield labelled("cwru/drive_end.csv")
    for manifest in ("harbin/recordings.csv", "mfpt/recordings.csv"):
        for speed in (1, 0.98, 1.02):
            yield labelled(manifest, speed=speed)
    for rate in (3200, 1600, 800):
        yield labelled("cwru/drive_end.csv", rate)
    for channels in ("FE_time", "BA_time"):  # Far from the fault, and not looked at while the thresholds were set.
        yield labelled("cwru/drive_end.csv", channels=channels)


def run_to_failure(channel: str) -> list[object]:
    baseline, life = brinell.Baseline(), {}
    opened = named = None
    states = []
    with (DATA / "ims/snapshots.csv").open() as file:
        for row in csv.DictReader(file):
            recording = brinell.read_recording(DATA / "ims" / row["file"], float(row["sample_rate"]), channel, "g")
            nameplate = brinell.Nameplate(rpm=float(row["rpm"]), bearing=row["bearing"])
            found = brinell.diagnose(recording, nameplate, baseline=baseline, learn=True)
            life, _ = step(life, Heard(channel, found, float(row["snapshot"])))
            states.append(found.state)
            for alarm in life[channel].open_alarms:
                opened = opened or row["snapshot"]
                named = named or (alarm.condition.fault and f"{alarm.condition.fault} at {row['snapshot']}")
    return [channel, opened or "never", named or "never", ", ".join(states[-2:])]


def healthy_machines(count: int = 1000, model: Model | None = None) -> Counter[str]:
    states: Counter[str] = Counter()
    for seed in range(10_000, 10_000 + count):
        rng = np.random.default_rng(seed)
        bearing, rpm = rng.choice(list(CATALOGUE)), rng.uniform(600, 3600)
        recording = SimulatedMachine(seed, bearing, disturbed=True).record(rpm=rpm, seconds=max(1.4, 2400 / rpm))
        given = replace(recording, rpm=rpm * rng.uniform(0.98, 1.02))
        if model:  # As many axes as the model takes.
            given = replace(given, samples=given.samples[: model.extractor.channels], channels=())
        states[brinell.diagnose(given, brinell.Nameplate(bearing=bearing), model=model).state] += 1
    return states


def real_time() -> Iterator[list[object]]:
    rows = read_manifest(DATA / "cwru/faults9.csv")
    nameplate = brinell.Nameplate(bearing=rows[0].bearing, machine_class="medium_rigid")
    files = [replace(row.read(), unit="g") for row in rows]
    for name, inputs in (("whole files", files), ("spans of 16,384", [file.cut(0, 16384) for file in files])):
        taken = seconds_each(lambda r: brinell.diagnose(r, nameplate, baseline=brinell.Baseline()), inputs, 3)
        yield [name, f"{taken * 1000:.2f}", f"{np.mean([r.seconds for r in inputs]) / taken:.0f}x"]


if __name__ == "__main__":
    need_data()
    threadpool_limits(1)
    table(
        ["Recordings", "Right part", "Any wrong part", "Diagnosable, called normal", "Healthy, called a fault"],
        recordings(),
    )
    table(
        ["IMS test 2", "First alarm", "Part named", "Last two snapshots"], map(run_to_failure, ["bearing1", "bearing3"])
    )
    table(["1,000 simulated healthy machines", "Count"], healthy_machines().items())
    table(["3 channels at 12 kHz, one core", "ms", "Real time"], real_time())
