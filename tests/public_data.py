"""Every public recording, and the verdict that each is pinned to in `verdicts.csv`.

After a change that is meant to move verdicts, run this file and read the diff.
"""

import csv
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import brinell

PINNED = Path(__file__).with_name("verdicts.csv")
MANIFESTS = (
    *("cwru/drive_end", "cwru/faults9", "cwru_fan/recordings", "gearbox/recordings", "harbin/recordings"),
    *("ims/snapshots", "mfpt/field", "mfpt/recordings", "pumps/recordings", "rotor/recordings"),
)
# The two files in `formats` that state no rate.
RATES = {"femto_semicolon.csv": 25_600, "2003.10.22.12.06.24": 20_480}


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def recordings(data):
    """Each with its name and its bearing."""
    if missing := [name for name in (*MANIFESTS, "femto/runs") if not (data / f"{name}.csv").exists()]:
        pytest.skip(f"the public recordings lack {missing[0]}.csv")
    for manifest in MANIFESTS:
        path = data / f"{manifest}.csv"
        for row in rows(path):
            rate, rpm = float(row["sample_rate"]), float(row["rpm"]) if row.get("rpm") else None
            for channels in ("bearing1", "bearing3") if "ims" in manifest else (row.get("channels") or None,):
                recording = brinell.read_recording(path.parent / row["file"], rate, channels, row.get("unit") or None)
                name = f"{path.parent.name}/{row['file']} {channels or ''}".strip()
                yield name, replace(recording, rpm=rpm), row.get("bearing") or None
    for row in rows(data / "femto" / "runs.csv"):
        bursts = np.load(data / "femto" / row["file"])["bursts"] * float(row["scale"])
        for number in (0, len(bursts) // 2, len(bursts) - 1):
            recording = brinell.Recording(bursts[number], float(row["sample_rate"]), (), row["unit"], float(row["rpm"]))
            yield f"femto/{row['file']} {number}", recording, row["bearing"]
    for path in sorted((data / "formats").iterdir()):
        yield f"formats/{path.name}", brinell.read_recording(path, RATES.get(path.name)), None


def verdicts(data):
    for name, recording, bearing in recordings(data):
        found = brinell.diagnose(recording, brinell.Nameplate(bearing=bearing, machine_class="medium_rigid"))
        yield {
            "recording": name,
            "state": found.state,
            "faults": " ".join(found.faults),
            "iso_zone": found.iso_zone or "",
            "top_score": f"{max(found.scores.values(), default=0):.2f}",
        }


if __name__ == "__main__":
    table = list(verdicts(Path(os.environ.get("BRINELL_DATA", "../shared/data"))))
    with PINNED.open("w", newline="") as file:
        writer = csv.DictWriter(file, table[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(table)
