"""`brinell simulate`."""

import io
import tomllib
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from brinell.cli import point as point_options
from brinell.cli.main import mention, new_app
from brinell.errors import InputError, validated
from brinell.machine.nameplate import Nameplate
from brinell.machine.place import Place
from brinell.machine.train import Machine
from brinell.modes import NO_FAULT
from brinell.recording import Recording
from brinell.simulator import DEFAULT_BEARING, MODES, TRAITS, SimulatedMachine
from brinell.storage import check_writable, write_atomically
from brinell_edge.cli import sensor
from brinell_edge.playback.player import Player
from brinell_edge.playback.publisher import publisher

app = new_app()
_TAKE_SECONDS = 10
_MAX_SAMPLES = 2**22
_USUAL_RPM = 1800
_USUAL_TRAIN_TEXT = """\
[[shafts]]
name = "motor"

[[shafts]]
name = "output"
driven_by = "motor"
gear = [23, 57]

[[shafts]]
name = "fan"
driven_by = "motor"
belt = { pulleys_mm = [160, 250], length_mm = 1800 }"""
_USUAL_TRAIN = Machine.model_validate(tomllib.loads(_USUAL_TRAIN_TEXT))


@app.command()
def simulate(
    point: Annotated[str, typer.Option(metavar="ID", help="The point to publish as.")] = "simulated",
    fault: Annotated[
        list[str] | None, typer.Option(metavar="MODE", help=f"Repeatable. none, {', '.join(MODES)}.")
    ] = None,
    size: Annotated[float, typer.Option(min=0, max=100, help="1 is a plain fault, 0.2 one near the noise.")] = 1.0,
    rpm: Annotated[
        float | None, typer.Option(min=10, max=60_000, help="The shaft speed; by default the machine's, or 1800.")
    ] = None,
    bearing: Annotated[str | None, typer.Option(metavar="B", help="As for diagnose.")] = None,
    machine: point_options.MachinePath = None,
    shaft: point_options.Shaft = None,
    sample_rate: Annotated[float, typer.Option(metavar="HZ", min=200, max=200_000, help="Of the sensor.")] = 12_000,
    seconds: Annotated[float | None, typer.Option(min=0.1, help="By default until Ctrl-C, or 10 for a file.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Each seed is another machine.")] = 0,
    trait: Annotated[
        list[str] | None, typer.Option(metavar="T", help=f"What else it has; repeatable. {', '.join(TRAITS)}.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Save a recording instead of publishing.")
    ] = None,
    broker: sensor.Broker = None,
    config: sensor.ConfigPath = None,
    bursts: sensor.Bursts = False,
    message_format: sensor.Format = "binary",
    pace: sensor.Pace = 1.0,
) -> None:
    """Publish a simulated machine's triaxial sensor over MQTT, or save it to a file."""
    _check("fault", fault, (NO_FAULT, *MODES))
    _check("trait", trait, TRAITS)
    faults = {name: size for name in fault or () if name != NO_FAULT}
    place = point_options.place_of(validated(Nameplate, rpm=rpm, bearing=bearing, shaft=shaft), machine)
    if not machine and faults.keys() & {"gear", "belt"}:
        place = Place(nameplate=place.nameplate.model_copy(update={"shaft": "motor"}), machine=_USUAL_TRAIN)
        mention(f"To diagnose it, give --shaft motor and a --machine that holds:\n{_USUAL_TRAIN_TEXT}")
    traits = [known for known in TRAITS if known in (trait or ())]
    simulated = SimulatedMachine(seed, place.main_bearing or DEFAULT_BEARING, traits=traits, place=place)
    speed = place.rpm or _USUAL_RPM
    record = partial(simulated.record, faults, sample_rate=sample_rate, rpm=speed)
    record(seconds=0.1)  # A fault that the machine cannot have is refused before anything is sent.
    if out:
        check_writable(out)
        if out.suffix.casefold() != ".csv" or (seconds or 0) * sample_rate > _MAX_SAMPLES:
            raise InputError(f"--out takes a .csv file of up to {_MAX_SAMPLES:,} rows")
        write_atomically(out, _as_csv(record(seconds=seconds or _TAKE_SECONDS)))
        return
    step = max(2, 3000 / speed) if bursts else _TAKE_SECONDS
    with publisher(sensor.broker_settings(broker, config)) as publish:
        player = Player(publish, point, bursts, message_format == "json", pace)
        print(f"Publishing point {point}.", flush=True)
        for take in count():
            if (length := step if seconds is None else min(step, seconds - take * step)) < 0.05:
                return
            player.play(record(seconds=length, take=take))


def _check(what: str, given: list[str] | None, known: tuple[str, ...]) -> None:
    if unknown := set(given or ()) - set(known):
        raise InputError(f"unknown {what} {min(unknown)!r}: give one of {', '.join(known)}")


def _as_csv(recording: Recording) -> bytes:
    text = io.BytesIO()
    header = f"Sample rate: {recording.sample_rate:g} Hz\nSpeed: {recording.rpm:g} rpm\nx (g),y (g),z (g)"
    np.savetxt(text, recording.samples.T, "%.6f", ",", header=header, comments="")
    return text.getvalue()
