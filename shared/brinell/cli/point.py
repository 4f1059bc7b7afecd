"""The options that say what was measured and how to read it, which `diagnose` and `trend` share."""

import ctypes
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from brinell.cli.main import mention
from brinell.errors import InputError
from brinell.files.contents import listing
from brinell.files.folders import look_in
from brinell.files.machine import read_machine
from brinell.files.read import Source, open_recording
from brinell.machine.nameplate import Nameplate
from brinell.machine.place import Place
from brinell.machine.train import Machine
from brinell.machine.zones import MachineClass
from brinell.models.runtime import Model
from brinell.wording import as_flag

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings, or folders of them.")]
ModelPath = Annotated[Path | None, typer.Option(metavar="M", help="A trained bundle. None is needed.")]
RpmRange = Annotated[tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help="Estimate the speed.")]
Tachometer = Annotated[str | None, typer.Option(metavar="CHANNEL", help="The channel with speed pulses.")]
PulsesPerTurn = Annotated[int, typer.Option(help="0 if that channel holds rpm.")]
Bearing = Annotated[str | None, typer.Option(metavar="B", help="A name such as 6312-2Z, a geometry, or orders.")]
Class = Annotated[MachineClass | None, typer.Option("--machine-class", help="For the ISO zone.")]
Axes = Annotated[
    str | None, typer.Option(metavar="HVA", help="A letter for each channel: horizontal, vertical or axial.")
]
MachinePath = Annotated[
    Path | None, typer.Option(metavar="machine.toml", help="Its shafts, their speeds and their bearings.")
]
Shaft = Annotated[str | None, typer.Option(metavar="NAME", help="The machine's shaft that the sensor is on.")]
HealthyFiles = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="The same point when healthy.")]
Report = Annotated[Path | None, typer.Option(metavar="OUT.html", help="Write a page with the evidence.")]

_M_ARENA_MAX = -8


@dataclass(frozen=True)
class Reader:
    nameplate: Nameplate
    model: Model | None
    sample_rate: float | None
    channels: str | None
    unit: str | None
    scale: float | None

    def __post_init__(self) -> None:
        if sys.platform == "linux":
            # Or each thread of the CSV parser reserves a heap of its own, and a cap by `ulimit -v` is soon reached.
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)

    def open(self, path: Path) -> Source:
        """A speed that was given outranks the file's."""
        nameplate, likely = self.nameplate, self.model.card.channel_names if self.model else None
        source = open_recording(
            path,
            self.sample_rate,
            self.channels,
            self.unit,
            self.scale,
            likely_channels=likely,
            tachometer=nameplate.tachometer,
        ).worded(as_flag)
        return replace(source, rpm=None, speed=None) if nameplate.rpm or nameplate.rpm_range else source


def place_of(nameplate: Nameplate, machine: Path | None) -> Place:
    if nameplate.shaft and not machine:
        raise InputError("--shaft names a shaft of a machine; give its description with --machine")
    place = Place(nameplate=nameplate, machine=read_machine(machine) if machine else Machine())
    place.require_shaft("--shaft")
    return place


def expand(paths: list[Path], skip: Path | None = None) -> Iterator[Path]:
    """``skip`` is left out of folders."""
    for path in paths:
        if path.is_dir():
            folder = look_in(path)
            if folder.documents:
                mention(f"Skipped in {path}, as not recordings: {listing([file.name for file in folder.documents])}.")
            yield from (file for file in folder.recordings if not (skip and file.samefile(skip)))
        else:
            yield path
