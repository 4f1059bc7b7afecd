"""`brinell trend`."""

import json
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from brinell import extras
from brinell.cli import point
from brinell.cli.main import complain, new_app, printable
from brinell.cli.options import Channels, Json, Rpm, SampleRate, Scale, Unit
from brinell.diagnosis.advice import advice, headline
from brinell.diagnosis.healthy_files import learn_baseline
from brinell.diagnosis.outlook import outlooks
from brinell.diagnosis.schema import Diagnosis
from brinell.errors import InputError, validated
from brinell.fields import in_a_zone
from brinell.files.dates import Dated, date_in_name, parse_interval, read_dates
from brinell.files.read import Source
from brinell.machine.nameplate import Nameplate
from brinell.messages.retained import AlarmMessage
from brinell.models.runtime import load_model
from brinell.monitor.alone import Visit, visited
from brinell.monitor.life import Event, PointLife
from brinell.monitor.story import Story, told
from brinell.storage import check_writable, write_atomically

app = new_app()
MAX_FILES = 100_000
_POINT = "point"
_COLOURS = {"watch": "yellow", "plan": "magenta", "act": "red"}
# Where only their interval is known, the first file counts as of this time.
_ORIGIN = datetime(2000, 1, 1, tzinfo=UTC)
_LATEST = datetime(2100, 1, 1, tzinfo=UTC)

Limits = Annotated[tuple[float, float] | None, typer.Option(metavar="PLAN ACT", help="The point's own limits.")]


@app.command()
def trend(
    files: Annotated[list[Path] | None, typer.Argument(metavar="FILE...", help="Or folders of them.")] = None,
    dates: Annotated[
        Path | None, typer.Option(metavar="LIST.csv", help="In place of files: a list with the columns file and time.")
    ] = None,
    every: Annotated[
        str | None,
        typer.Option(metavar="4h", help="For files with no dates: they are so far apart, in the order given."),
    ] = None,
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
    velocity_limits: Limits = None,
    acceleration_limits: Limits = None,
    temperature_limits: Limits = None,
    baseline: point.HealthyFiles = None,
    accept: Annotated[
        datetime | None, typer.Option(metavar="DATE", help="Accept the state from that time on as normal.")
    ] = None,
    as_json: Json = False,
    report: point.Report = None,
) -> None:
    """Follow one point's dated recordings as a gateway would: levels, alarms and the time to act.

    A file's date comes from its name, as in pump_2025-03-31_1430.csv, from its folder's, or from its time column.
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
        velocity_limits=velocity_limits,
        acceleration_limits=acceleration_limits,
        temperature_limits=temperature_limits,
    )
    place = point.place_of(nameplate, machine)
    reader = point.Reader(nameplate, load_model(model) if model else None, sample_rate, channels, unit, scale)
    listed, has_failed = _dated(files or [], dates, every, reader)
    if report:
        check_writable(report, inputs=[*(entry.path for entry in listed), *(baseline or []), *filter(None, [dates])])
    page = extras.load("brinell.report.history", "reports").TrendPage(len(listed), place) if report else None
    life, story = PointLife(), Story()
    if baseline:
        life = life.but(baseline=learn_baseline(map(reader.open, point.expand(baseline)), place))
    accepted = in_a_zone(accept).timestamp() if accept else None
    for entry in listed:
        try:
            source = _opened(entry, reader)
            lives, events, found = visited(_POINT, life, Visit(source, place, reader.model, accepted=accepted))
        except InputError as error:
            complain(error if entry.path.name in str(error) else f"{entry.path.name}: {error}")
            has_failed = True
            continue
        life = lives[_POINT]
        story.add(entry.path.name, found, events)
        typer.echo(_as_json(entry, found, life, events) if as_json else _line(entry, found, events))
        if page:
            page.add(source, found)
    if story.latest and not as_json:
        typer.echo(printable(_summary(story, story.latest)))
    if report and page and story.latest:
        write_atomically(report, page.render(story))
    sys.exit(2 if has_failed else 0)


def _dated(files: list[Path], dates: Path | None, every: str | None, reader: point.Reader) -> tuple[list[Dated], bool]:
    """Oldest first, and whether any file was left out."""
    if bool(files) == bool(dates) or (dates and every):
        raise InputError("give either the files, or with --dates a list of them and their times")
    paths = list(dict.fromkeys(point.expand(files)))
    if len(paths) > MAX_FILES:
        raise InputError(f"a trend takes up to {MAX_FILES:,} files, not {len(paths):,}")
    if every:
        interval = parse_interval(every)
        if interval > (_LATEST - _ORIGIN) / len(paths):
            raise InputError("at that interval, the files would span more than a century")
        return [Dated(path, _ORIGIN + number * interval) for number, path in enumerate(paths)], False
    listed = read_dates(dates) if dates else [Dated(path, time) for path in paths if (time := _date_of(path, reader))]
    usable = [
        entry for entry in listed if timedelta(0) < entry.time - datetime.fromtimestamp(0, UTC) and entry.time < _LATEST
    ]
    if not usable:
        raise InputError(
            "no file has a date. Put it in their names, year first (2025-03-31 or 20250331_1430), list them with "
            "--dates, or give their interval with --every"
        )
    left_out = {*paths, *(entry.path for entry in listed)} - {entry.path for entry in usable}
    for path in sorted(left_out):
        complain(f"{path.name}: it has no date from 1970 to 2099, and is left out")
    return sorted(usable, key=lambda entry: (entry.time, entry.path)), bool(left_out)


def _date_of(path: Path, reader: point.Reader) -> datetime | None:
    try:
        return date_in_name(path) or reader.open(path).stamped
    except InputError as error:
        complain(error)
        return None


def _opened(entry: Dated, reader: point.Reader) -> Source:
    source = replace(reader.open(entry.path), time=entry.time, load=entry.load, temperature=entry.temperature)
    return source if entry.rpm is None else replace(source, rpm=entry.rpm, speed=None)


def _as_json(entry: Dated, found: Diagnosis, life: PointLife, events: list[Event]) -> str:
    alarms = AlarmMessage.of(_POINT, life.open_alarms).model_dump(mode="json")["alarms"]
    changes = [
        {"change": event.change, "id": event.alarm.id, "level": event.alarm.level, **dict(event.alarm.condition)}
        for event in events
    ]
    more = {"level": found.level, "alarms": alarms, "events": changes}
    return json.dumps({"file": str(entry.path)} | found.model_dump(mode="json") | more)


def _line(entry: Dated, found: Diagnosis, events: list[Event]) -> str:
    rms = found.worst("rms")
    strength = "" if rms is None else f"RMS {rms:.3g} {found.unit or ''}"
    level = typer.style(f"{found.level or '':5}", fg=_COLOURS.get(found.level or ""), bold=True)
    line = f"{entry.time:%Y-%m-%d %H:%M}  {level}  " + printable(
        f"{strength:16}  {headline(found)}  ({entry.path.name})"
    )
    return "\n".join([line, *(printable(f"  ! {told(event)}") for event in events)])


def _summary(story: Story, latest: Diagnosis) -> str:
    lines = ["", f"{len(story.spells)} alarm(s) would have opened in {story.count} recording(s)."]
    for spell in story.spells:
        act = f", act from {spell.act:%Y-%m-%d %H:%M}" if spell.act else ""
        end = f"ended {spell.ended:%Y-%m-%d %H:%M}" if spell.ended else "still open"
        lines.append(f"  {spell.title}: opened {spell.opened:%Y-%m-%d %H:%M}{act}, {end}")
    lines += [
        f"When last running: {headline(latest)}",
        *(f"  - {said}" for said in (*latest.reasons, *outlooks(latest))),
    ]
    return "\n".join([*lines, f"  {advice(latest)}"])
