"""`brinell simulate`."""

import io
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import typer

from brinell.cli.main import new_app
from brinell.errors import InputError
from brinell.machine.bearing import Bearing, Part
from brinell.recording import Recording
from brinell.simulator import DEFAULT_BEARING, TRAITS, SimulatedMachine
from brinell.storage import check_writable, write_atomically
from brinell_edge.cli import sensor
from brinell_edge.playback.player import Player
from brinell_edge.playback.publisher import publisher

app = new_app()
_TAKE_SECONDS = 10
_MAX_SAMPLES = 2**22


@app.command()
def simulate(
    point: Annotated[str, typer.Option(metavar="ID", help="The point to publish as.")] = "simulated",
    fault: Annotated[
        Literal["none", "inner_race", "outer_race", "ball", "cage"], typer.Option(help="The damaged part.")
    ] = "none",
    size: Annotated[float, typer.Option(min=0, max=100, help="1 is a plain fault, 0.2 one near the noise.")] = 1.0,
    rpm: Annotated[float, typer.Option(min=10, max=60_000, help="The shaft speed.")] = 1800,
    bearing: Annotated[str, typer.Option(metavar="B", help="As for diagnose.")] = DEFAULT_BEARING,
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
    Bearing.parse(bearing)
    if unknown := set(trait or ()) - set(TRAITS):
        raise InputError(f"unknown trait {min(unknown)!r}: give one of {', '.join(TRAITS)}")
    machine = SimulatedMachine(seed, bearing, traits=[known for known in TRAITS if known in (trait or ())])
    faults: dict[Part, float] = {} if fault == "none" else {fault: size}
    if out:
        check_writable(out)
        if out.suffix.casefold() != ".csv" or (seconds or 0) * sample_rate > _MAX_SAMPLES:
            raise InputError(f"--out takes a .csv file of up to {_MAX_SAMPLES:,} rows")
        write_atomically(
            out, _as_csv(machine.record(faults, seconds=seconds or _TAKE_SECONDS, sample_rate=sample_rate, rpm=rpm))
        )
        return
    step = max(2, 3000 / rpm) if bursts else _TAKE_SECONDS
    with publisher(sensor.broker_settings(broker, config)) as publish:
        player = Player(publish, point, bursts, message_format == "json", pace)
        print(f"Publishing point {point}.", flush=True)
        for take in count():
            if (length := step if seconds is None else min(step, seconds - take * step)) < 0.05:
                return
            player.play(machine.record(faults, seconds=length, sample_rate=sample_rate, rpm=rpm, take=take))


def _as_csv(recording: Recording) -> bytes:
    text = io.BytesIO()
    header = f"Sample rate: {recording.sample_rate:g} Hz\nSpeed: {recording.rpm:g} rpm\nx (g),y (g),z (g)"
    np.savetxt(text, recording.samples.T, "%.6f", ",", header=header, comments="")
    return text.getvalue()
