"""The 12 kHz drive-end recordings of the Case Western Reserve University Bearing Data Center.

In `cwru.csv`, labels and speeds are the Center's, and `diagnosable` is the verdict of Smith and Randall
(Mechanical Systems and Signal Processing 64-65, 2015). A checksum covers a file's samples, not its bytes, so it
also fits a copy that was saved again.
"""

import csv
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

import httpx
import numpy as np

from brinell.errors import InputError
from brinell.files.contents import check_unpacked
from brinell.files.read import read_recording
from brinell.storage import atomic_file

SOURCE = "https://engineering.case.edu/sites/default/files"
CREDIT = "Recordings and labels: Case Western Reserve University Bearing Data Center."
Row = dict[str, str]

_THREE_CHANNELS = "DE_time FE_time BA_time"


@cache
def catalogue() -> dict[str, Row]:
    """By file name."""
    lines = (files("brinell_cloud.datasets") / "cwru.csv").read_text().splitlines()
    return {row["file"]: row for row in csv.DictReader(lines)}


def describe(name: str) -> Row:
    """A manifest row, labelled by the part."""
    known = catalogue()[name]
    healthy = known["fault"] == "none"
    return {key: known[key] for key in ("file", "fault", "rpm", "specimen", "condition", "diagnosable")} | {
        "label": "healthy" if healthy else known["fault"],
        "sample_rate": "48000" if healthy else "12000",
        "channels": "DE_time",
        "bearing": "9:7.94:39.04",
    }


def tasks() -> dict[str, list[Row]]:
    """The rows of each manifest."""
    every = [describe(name) for name in catalogue()]
    papers = [row for row in every if catalogue()[row["file"]]["in_papers"] == "yes"]
    faults = [row | {"channels": _THREE_CHANNELS} for row in papers if row["fault"] != "none"]
    smallest = [row for row in papers if row["specimen"].endswith(("007", "healthy")) and row["condition"] != "3hp"]
    return {
        "drive_end": every,
        "parts3": faults,
        "faults9": _labelled(faults, "{specimen}"),
        "states36": _labelled(faults, "{specimen}_{condition}"),
        "sizes10": _labelled([row for row in papers if row["condition"] == "0hp"], "{specimen}"),
        "loads10": _labelled(smallest, "{specimen}_{condition}"),
    }


def checksum(path: Path) -> str:
    names = _THREE_CHANNELS.split()
    digest = hashlib.sha256()
    for name in names[: int(catalogue()[path.name]["sensors"])]:
        digest.update(np.asarray(read_recording(path, 12_000, name).samples, "<f8").tobytes())
    return digest.hexdigest()[:32]


def download(folder: Path, source: str) -> Iterator[str]:
    """Yield each name once its file is there and right. A run that broke off can be repeated."""
    with httpx.Client(base_url=source, follow_redirects=True, timeout=60) as client:
        for name, known in catalogue().items():
            path = folder / name
            is_new = not path.exists()
            if is_new:
                _save(client, name, path)
            try:
                if checksum(path) != known["checksum"]:
                    raise InputError(f"{name} does not match its checksum")
            except InputError as error:
                if is_new:
                    path.unlink()
                raise InputError(f"{error}; {'try again' if is_new else f'move {path} away'}") from error
            yield name


def _save(client: httpx.Client, name: str, path: Path) -> None:
    try:
        with client.stream("GET", name) as answer, atomic_file(path) as file:
            for part in answer.raise_for_status().iter_bytes():
                file.write(part)
                check_unpacked(file.tell())
    except httpx.HTTPError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"cannot download {name} ({cause}); try again, or give a mirror with --source") from error


def _labelled(rows: list[Row], pattern: str) -> list[Row]:
    return [row | {"label": pattern.format(**row)} for row in rows]
