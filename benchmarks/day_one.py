"""Diagnosis with no model, on every labelled recording, with one set of defaults."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

import brinell
from brinell.detectors.bearing import detect, grades
from brinell.files.manifest import read_manifest
from common import DATA, run, seconds_each, table

import rigs
from rigs import Case, at_rate, faulty, tally

# When thresholds are chosen, a healthy bearing that is suspected or a wrong part weighs as much as so many misses.
FALSE_WEIGHT = 2


def counts_of_faults(name: str, counts: Counter[str]) -> list[object]:
    wrong = f"{counts['wrong clear']}; {counts['wrong suspect']} of {counts['all']}"
    return [name, f"{counts['named']} of {counts['diagnosable']}", counts["clear"], counts["normal"], wrong]


def off_speed(listed: list[Case]) -> list[Case]:
    return [replace(c, recording=replace(c.recording, rpm=c.recording.rpm * by)) for c in listed for by in (0.98, 1.02)]


def faults() -> None:
    drive_end, others = (
        faulty(DATA, "cwru/drive_end"),
        [faulty(DATA, f"{rig}/recordings") for rig in ("harbin", "mfpt")],
    )
    sets = {
        "CWRU, drive end": drive_end,
        "The same from the two far sensors": faulty(DATA, "cwru/drive_end", "FE_time", "BA_time"),
        "Its race faults, with no bearing given": rigs.races_without_bearing(drive_end),
        "CWRU, fan end": faulty(DATA, "cwru_fan/recordings"),
        "Harbin and MFPT's rig": others[0] + others[1],
        "The same with the speed 2% off, either way": off_speed(others[0] + others[1]),
        "MFPT, from the field": faulty(DATA, "mfpt/field"),
    }
    header = ["Faulty", "Named", "Clear", "Called normal", "A wrong part: clear; suspect"]
    table(header, (counts_of_faults(name, tally(listed)) for name, listed in sets.items()))
    print(f"\nMacro AUROC of the scores on one-second pieces: {rigs.macro_auroc(DATA):.3f}")


def limits() -> None:
    """What would be called normal if every rate and length counted as a check."""
    drive_end = faulty(DATA, "cwru/drive_end")

    def counts() -> Iterator[list[object]]:
        for rate in (6400, 3200, 2560, 2000, 1600, 1000):
            yield counts_of_faults(f"At {rate:,} Hz", tally(at_rate(drive_end, rate)))
        for turns in (12, 8, 5, 3):
            yield counts_of_faults(
                f"20 bursts of {turns} turns", tally(drive_end, partial(rigs.as_bursts, turns=turns))
            )

    with patch.multiple(detect, LOWEST_RATE=0, FEWEST_TURNS_EACH=0):
        table(["CWRU, drive end", "Named", "Clear", "Nothing found", "A wrong part: clear; suspect"], counts())


def healthy() -> None:
    real = [case for rig in rigs.healthy(DATA).values() for case in rig]
    sets = {
        "CWRU, Harbin, and IMS before snapshot 500": real,
        "The same at 12,000, 3,200 and 1,600 Hz": [case for r in (12_000, 3200, 1600) for case in at_rate(real, r)],
        "The same with no bearing given": [replace(case, bearing=None) for case in real],
        "A gearbox, as a 6203, 6205 and 6309": rigs.gearboxes(DATA),
        "Simulated machines": rigs.healthy_machines(1000),
        "Others, with no bearing given": (replace(c, bearing=None) for c in rigs.healthy_machines(1000, 20_000)),
    }
    states = ["all", "fault", "suspect", "unfamiliar", "inconclusive", "normal"]
    counted = ((name, tally(listed)) for name, listed in sets.items())
    table(["No damaged bearing", *states], ([name, *(counts[state] for state in states)] for name, counts in counted))


def left_out() -> None:
    """The thresholds that decide most are chosen on all rigs but one, which is then judged by them."""
    sound = rigs.healthy(DATA)
    drive_end = faulty(DATA, "cwru/drive_end", "DE_time", "FE_time", "BA_time")
    by_rig = {
        "CWRU, drive end": drive_end + at_rate(faulty(DATA, "cwru/drive_end"), 3200) + sound["cwru"],
        "CWRU, fan end": faulty(DATA, "cwru_fan/recordings"),
        "Harbin": faulty(DATA, "harbin/recordings") + sound["harbin"] + at_rate(sound["harbin"], 3200),
        "IMS": faulty(DATA, "ims/snapshots", "bearing1") + sound["ims"],
        "MFPT": faulty(DATA, "mfpt/recordings") + faulty(DATA, "mfpt/field"),
        "Gearbox": rigs.gearboxes(DATA),
    }
    names = ("SUSPECT_DEPTH", "SUSPECT_DEPTH_PLAIN", "THICKET")
    results = {}
    for choice in product((0.2, 0.3, 0.4), (0.3, 0.4, 0.6), (0.3, 0.4, 0.55)):
        with patch.multiple(grades, **dict(zip(names, choice, strict=True))):
            results[choice] = {rig: tally(listed) for rig, listed in by_rig.items()}
    shipped = results[tuple(getattr(grades, name) for name in names)]

    def false(counts: Counter[str]) -> int:
        return sum(counts[key] for key in ("fault", "suspect", "wrong clear", "wrong suspect"))

    def merit(choice: tuple[float, ...], without: str) -> float:
        kept = [counts for rig, counts in results[choice].items() if rig != without]
        return sum((counts["named"] - FALSE_WEIGHT * false(counts)) / counts["all"] for counts in kept)

    def row(rig: str) -> list[object]:
        choice = max(results, key=lambda choice: merit(choice, rig))
        return [rig, choice, *(f"{c['named']}; {false(c)}" for c in (results[choice][rig], shipped[rig]))]

    table(["Left out", f"Chosen: {', '.join(names)}", "Named; false", "With the defaults"], map(row, by_rig))


def real_time() -> None:
    listed = read_manifest(DATA / "cwru/faults9.csv")
    nameplate = brinell.Nameplate(bearing=listed[0].bearing, machine_class="medium_rigid")
    files = [replace(row.read(), unit="g") for row in listed]

    def row(name: str, inputs: list[brinell.Recording]) -> list[object]:
        taken = seconds_each(lambda r: brinell.diagnose(r, nameplate, baseline=brinell.Baseline()), inputs, 3)
        return [name, f"{taken * 1000:.2f}", f"{np.mean([r.seconds for r in inputs]) / taken:.0f}x"]

    spans = [file.cut(0, 16384) for file in files]
    table(
        ["3 channels at 12 kHz, one core", "ms", "Real time"],
        [row("whole files", files), row("spans of 16,384", spans)],
    )


if __name__ == "__main__":
    threadpool_limits(1)
    run(faults, limits, healthy, left_out, real_time)
