"""`brinell diagnose`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from brinell import extras
from brinell.cli import point
from brinell.cli.main import complain, new_app, printable
from brinell.cli.options import Channels, Json, Rpm, SampleRate, Scale, Unit
from brinell.detectors import DETECTORS
from brinell.diagnosis.advice import advice, headline
from brinell.diagnosis.healthy_files import learn_baseline
from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.verdict import examine
from brinell.diagnosis.witnesses import Witnesses
from brinell.errors import InputError, validated
from brinell.machine.bearing import PARTS
from brinell.machine.nameplate import Nameplate
from brinell.models.runtime import load_model
from brinell.spreadsheet import to_csv
from brinell.storage import check_writable, write_atomically
from brinell.wording import as_flag, worded

app = new_app()
_COLOURS = {"fault": "red", "suspect": "yellow", "unfamiliar": "yellow", "bad_signal": "magenta", "normal": "green"}


@app.command()
def diagnose(
    files: point.Files,
    model: point.ModelPath = None,
    sample_rate: SampleRate = None,
    channels: Channels = None,
    unit: Unit = None,
    scale: Scale = None,
    rpm: Rpm = None,
    rpm_range: point.RpmRange = None,
    tachometer: point.Tachometer = None,
    pulses_per_turn: point.PulsesPerTurn = 1,
    bearing: point.Bearing = None,
    machine_class: point.Class = None,
    axes: point.Axes = None,
    machine: point.MachinePath = None,
    shaft: point.Shaft = None,
    baseline: point.HealthyFiles = None,
    as_json: Json = False,
    csv: Annotated[Path | None, typer.Option(metavar="OUT.csv", help="Write a row for each file.")] = None,
    report: point.Report = None,
) -> None:
    """Say whether each recording shows a fault of the bearing or the machine, which, and why.

    A geometry is balls, ball diameter and pitch diameter, joined by colons, and optionally the contact angle.
    """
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
    place = point.place_of(nameplate, machine)
    reader = point.Reader(nameplate, load_model(model) if model else None, sample_rate, channels, unit, scale)
    is_an_earlier_runs = csv and csv.is_file() and csv.read_bytes().startswith(to_csv(_COLUMNS, []))
    paths = list(point.expand(files, skip=csv if is_an_earlier_runs else None))
    for output in filter(None, (csv, report)):
        check_writable(output, inputs=[*paths, *(baseline or [])])
    healthy = list(point.expand(baseline or []))
    page = None
    if report:
        pages = extras.load("brinell.report.diagnoses", "reports")
        page = pages.DiagnosisPage(len(paths), reader.open(healthy[0]) if healthy else None)
    normal = learn_baseline(map(reader.open, healthy), place) if baseline else None
    witnesses = Witnesses(place, reader.model, normal, must_fit=frozenset({"tachometer", "axes", "model"}))
    rows: list[list[object]] = []
    failed = False
    for path in paths:
        try:
            source = reader.open(path)
            found = examine(source, witnesses).diagnosis
        except InputError as error:
            complain(error if path.name in str(error) else f"{path.name}: {error}")
            said = {"file": str(path), "state": "error", "reasons": worded(str(error), as_flag)}
            rows.append(list(map(said.get, _COLUMNS)))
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
    urgency = f" ({found.level})" if found.level else ""
    return f"{printable(str(path))}: {title}{speed}{urgency}\n" + printable("\n".join([*lines, f"  {advice(found)}\n"]))


# Programs may read the columns by their place, so those of the later modes stand last.
_LATER = [name for detector in DETECTORS for name in detector.modes if name not in PARTS]
_COLUMNS = [
    *("file", "state", "fault", "rpm", "label", "confidence", *PARTS),
    *("rms", "unit", "velocity_rms", "iso_zone", "reasons", *_LATER),
]


def _row(path: Path, found: Diagnosis) -> list[object]:
    return [
        *(str(path), found.state, found.fault, found.rpm, found.label, found.confidence),
        *map(found.scores.get, PARTS),
        *(found.worst("rms"), found.unit, found.worst("velocity_rms"), found.iso_zone, " ".join(found.reasons)),
        *map(found.scores.get, _LATER),
    ]
