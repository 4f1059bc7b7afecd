"""`brinell diagnose`."""

import ctypes
import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from brinell import extras
from brinell.cli.main import complain, mention, new_app, printable
from brinell.cli.options import Channels, Json, Rpm, SampleRate, Scale, Unit
from brinell.detectors import DETECTORS
from brinell.diagnosis.advice import advice, headline
from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.verdict import examine, learn_baseline
from brinell.diagnosis.witnesses import Witnesses
from brinell.errors import InputError, validated
from brinell.files.contents import listing
from brinell.files.folders import look_in
from brinell.files.machine import read_machine
from brinell.files.read import Source, open_recording
from brinell.machine.nameplate import Nameplate
from brinell.machine.place import Place
from brinell.machine.train import Machine
from brinell.machine.zones import MachineClass
from brinell.models.runtime import load_model
from brinell.spreadsheet import to_csv
from brinell.storage import check_writable, write_atomically
from brinell.wording import as_flag, worded

app = new_app()
_M_ARENA_MAX = -8
_COLOURS = {"fault": "red", "suspect": "yellow", "unfamiliar": "yellow", "bad_signal": "magenta", "normal": "green"}


@app.command()
def diagnose(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings, or folders of them.")],
    model: Annotated[Path | None, typer.Option(metavar="M", help="A trained bundle. None is needed.")] = None,
    sample_rate: SampleRate = None,
    channels: Channels = None,
    unit: Unit = None,
    scale: Scale = None,
    rpm: Rpm = None,
    rpm_range: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help="Estimate the speed.")
    ] = None,
    tachometer: Annotated[str | None, typer.Option(metavar="CHANNEL", help="The channel with speed pulses.")] = None,
    pulses_per_turn: Annotated[int, typer.Option(help="0 if that channel holds rpm.")] = 1,
    bearing: Annotated[
        str | None, typer.Option(metavar="B", help="A name such as 6312-2Z, a geometry, or orders.")
    ] = None,
    machine_class: Annotated[MachineClass | None, typer.Option(help="For the ISO 20816 zone.")] = None,
    axes: Annotated[
        str | None, typer.Option(metavar="HVA", help="A letter for each channel: horizontal, vertical or axial.")
    ] = None,
    machine: Annotated[
        Path | None, typer.Option(metavar="machine.toml", help="Its shafts, their speeds and their bearings.")
    ] = None,
    shaft: Annotated[
        str | None, typer.Option(metavar="NAME", help="The machine's shaft that the sensor is on.")
    ] = None,
    baseline: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="The same point when healthy.")] = None,
    as_json: Json = False,
    csv: Annotated[Path | None, typer.Option(metavar="OUT.csv", help="Write a row for each file.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Write a page with the evidence.")] = None,
) -> None:
    """Say whether each recording shows a bearing fault, in which part, and why.

    A geometry is balls, ball diameter and pitch diameter, joined by colons, and optionally the contact angle.
    """
    if sys.platform == "linux":
        # Otherwise each thread of the CSV parser reserves a heap of its own, and a cap by `ulimit -v` is soon reached.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
    nameplate = validated(
        Nameplate,
        rpm=rpm,
        rpm_range=rpm_range,
        bearing=bearing,
        machine_class=machine_class,
        tachometer=tachometer,
        pulses_per_turn=pulses_per_turn,
        axes=axes,
        shaft=shaft,
    )
    place = _place(nameplate, machine)
    loaded = load_model(model) if model else None
    paths = list(_expand(files, skip=csv))
    for output in filter(None, (csv, report)):
        check_writable(output, inputs=[*paths, *(baseline or [])])
    page = extras.load("brinell.report.diagnoses", "reports").DiagnosisPage(len(paths)) if report else None

    def opened(path: Path) -> Source:
        likely = loaded.card.channel_names if loaded else None
        source = open_recording(path, sample_rate, channels, unit, scale, likely_channels=likely, tachometer=tachometer)
        source = source.worded(as_flag)
        return replace(source, rpm=None, speed=None) if rpm or rpm_range else source

    normal = learn_baseline(map(opened, _expand(baseline)), place) if baseline else None
    witnesses = Witnesses(place, loaded, normal, must_fit=frozenset({"tachometer", "axes", "model"}))
    rows: list[list[object]] = []
    failed = False
    for path in paths:
        try:
            source = opened(path)
            found = examine(source, witnesses).diagnosis
        except InputError as error:
            complain(error if path.name in str(error) else f"{path.name}: {error}")
            rows.append([str(path), "error", *[None] * (len(_COLUMNS) - 3), worded(str(error), as_flag)])
            failed = True
            continue
        typer.echo(
            json.dumps({"file": str(path)} | found.model_dump(mode="json")) if as_json else _verdict(path, found)
        )
        rows.append(_row(path, found))
        if page:
            page.add(source, place, found)
    if csv:
        write_atomically(csv, to_csv(_COLUMNS, rows))
    if report and page and page.sections:
        write_atomically(report, page.render())
    sys.exit(2 if failed else 0)


def _place(nameplate: Nameplate, machine: Path | None) -> Place:
    if nameplate.shaft and not machine:
        raise InputError("--shaft names a shaft of a machine; give its description with --machine")
    place = Place(nameplate=nameplate, machine=read_machine(machine) if machine else Machine())
    place.require_shaft("--shaft")
    return place


def _expand(paths: list[Path], skip: Path | None = None) -> Iterator[Path]:
    """``skip`` is left out of folders if an earlier run wrote it."""
    is_own = skip and skip.is_file() and skip.read_bytes().startswith(to_csv(_COLUMNS, []))
    for path in paths:
        if path.is_dir():
            folder = look_in(path)
            if folder.documents:
                mention(f"Skipped in {path}, as not recordings: {listing([file.name for file in folder.documents])}.")
            yield from (file for file in folder.recordings if not (skip and is_own and file.samefile(skip)))
        else:
            yield path


def _verdict(path: Path, found: Diagnosis) -> str:
    title = typer.style(printable(headline(found)), fg=_COLOURS.get(found.state), bold=True)
    lines = [f"  - {reason}" for reason in found.reasons]
    for level in found.indicators:
        velocity = "" if level.velocity_rms is None else f", velocity {level.velocity_rms:.2f} mm/s"
        direction = f" ({level.direction})" if level.direction else ""
        lines.append(
            f"  {level.channel}{direction}: RMS {level.rms:.3g}{f' {found.unit}' if found.unit else ''}, "
            f"crest factor {level.crest_factor:.1f}, kurtosis {level.kurtosis:.1f}"
            f"{velocity}{f', ISO zone {level.iso_zone}' if level.iso_zone else ''}"
        )
    speed = f" at {found.rpm:.0f} rpm" if found.rpm else ""
    return f"{printable(str(path))}: {title}{speed}\n" + printable("\n".join([*lines, f"  {advice(found)}\n"]))


_SCORED = [name for detector in DETECTORS for name in detector.modes]
_COLUMNS = [
    "file",
    "state",
    "fault",
    "rpm",
    "label",
    "confidence",
    *_SCORED,
    "rms",
    "unit",
    "velocity_rms",
    "iso_zone",
    "reasons",
]


def _row(path: Path, found: Diagnosis) -> list[object]:
    return [
        *(str(path), found.state, found.fault, found.rpm, found.label, found.confidence),
        *map(found.scores.get, _SCORED),
        *(found.worst("rms"), found.unit, found.worst("velocity_rms"), found.iso_zone, " ".join(found.reasons)),
    ]
