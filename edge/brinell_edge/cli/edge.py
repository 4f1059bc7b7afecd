"""`brinell edge`."""

import ctypes
import gc
import logging
import os
import platform
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from brinell.cli.main import new_app, printable
from brinell.errors import InputError
from brinell.logs import log_to_stderr
from brinell.models.runtime import load_model
from brinell.recording import OverallValues, Recording
from brinell_edge.agent import Agent
from brinell_edge.config import Config, load_config
from brinell_edge.decoding.mapping import NATIVE
from brinell_edge.sources.intake import sensor_for
from brinell_edge.survey.listener import Listener

_M_ARENA_MAX = -8
# A span needs the interpreter several times on its way to a worker and back. It waits no longer for a busy thread.
_TURN_SECONDS = 0.001
app = new_app("Run a gateway's agent, or check its settings and sources.")
ConfigPath = Annotated[Path, typer.Option("--config", metavar="edge.toml", help="The gateway's settings.")]


@app.command()
def run(path: ConfigPath = Path("edge.toml")) -> None:
    """Diagnose what sensors publish, until SIGTERM or Ctrl-C."""
    config = load_config(path)
    log_to_stderr()
    _share_one_heap()
    sys.setswitchinterval(_TURN_SECONDS)
    agent = Agent(config)
    gc.freeze()  # Or every full collection would stop all threads to walk through the libraries.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: agent.stop())
    agent.run()
    sys.stderr.flush()
    os._exit(0)  # Everything is saved. A thread still inside a long poll or a kernel must not hold the exit up.


@app.command()
def check(
    path: ConfigPath = Path("edge.toml"),
    message: Annotated[Path | None, typer.Option(metavar="FILE", help="A sample payload to decode.")] = None,
    topic: Annotated[str | None, typer.Option(help="The topic that it came on.")] = None,
    seconds: Annotated[float, typer.Option(min=0, max=86_400, help="How long to listen; 0 connects to nothing.")] = 3,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 if anything is missing or broken.")] = False,
) -> None:
    """Validate the settings, listen for a moment, and say what each source sent and what is missing.

    Given a sample message, it shows what that decodes to instead, and connects to nothing.
    """
    config = load_config(path)
    for bundle in config.models.values():
        load_model(bundle)
    listener = Listener(config)
    cloud = config.cloud.url if config.cloud else "none"
    print(f"{path} is valid: gateway {config.gateway}, broker {config.mqtt.host}:{config.mqtt.port}, cloud {cloud}.")
    print(printable(f"Listens to: {', '.join(sensor.filter for sensor in (*config.sensors, NATIVE))}"))
    for name in config.points:
        orders = config.first_orders(name)
        print(printable(f"Point {name}: {orders.settings.model_dump_json(exclude_defaults=True)}"))
        if shaft := orders.place.shaft:
            speed = f"{rpm:.5g} rpm" if (rpm := orders.place.rpm) else "no nominal speed"
            bearings = ", ".join(orders.place.designations.values()) or "none given"
            print(printable(f"  On shaft {shaft.name}, at {speed}; bearings: {bearings}."))
    if message:
        print(printable(_decoded(config, message.read_bytes(), topic)))
    elif seconds:
        print(f"Checking the sources for {seconds:g} s:", flush=True)
        logging.getLogger("brinell_edge").addHandler(logging.NullHandler())  # The report says it all.
        lines = listener.survey(seconds)
        print(printable("\n".join(map(str, lines))))
        if strict and any(line.is_trouble for line in lines):
            raise typer.Exit(1)


def _decoded(config: Config, payload: bytes, topic: str | None) -> str:
    if topic is None and len(config.sensors) > 1:
        raise InputError("there are several [[sensors]]; say with --topic where the message came from")
    topic = topic or (config.sensors or [NATIVE])[0].filter.replace("+", "example").replace("#", "example")
    if not (sensor := sensor_for(config, topic)):
        raise InputError(f"no [[sensors]] section matches the topic {topic}")
    point, pieces = sensor.decode(topic, payload)
    if isinstance(pieces, OverallValues):
        return _described_values(point, pieces)
    lines = []
    for piece in pieces:
        recording = piece.recording
        kind = "a burst" if piece.is_burst else "part of a stream"
        lines.append(
            f"Decoded for point {point}: {kind} of {len(recording)} samples at {recording.sample_rate:g} Hz, "
            f"unit {recording.unit or 'unknown'}, {_when(recording)}."
        )
        for name, values in zip(recording.channels, recording.samples, strict=True):
            first = ", ".join(f"{value:.4g}" for value in values[:4])
            lines.append(f"  {name}: mean {values.mean():.4g}, RMS {values.std():.4g}, starts {first}")
        lines += [f"  {piece.flaw}"] * bool(piece.flaw) + _process_values(recording)
    return "\n".join(lines)


def _described_values(point: str, values: OverallValues) -> str:
    lines = [f"Decoded for point {point}: RMS values, {_when(values)}."]
    for name, rms, velocity in zip(values.channels, values.rms, values.velocity_rms, strict=True):
        known = [(rms, values.unit or "(unit unknown)"), (velocity, "mm/s")]
        lines.append(f"  {name}: {', '.join(f'{value:.4g} {unit}' for value, unit in known if value is not None)}")
    return "\n".join(lines + _process_values(values))


def _when(measured: Recording | OverallValues) -> str:
    return f"at {measured.time:%Y-%m-%d %H:%M:%S} UTC" if measured.time else "timed by the gateway"


def _process_values(measured: Recording | OverallValues) -> list[str]:
    known = [("Load", measured.load, ""), ("Temperature", measured.temperature, " °C")]
    said = [f"{name}: {value:.4g}{unit}" for name, value, unit in known if value is not None]
    return [f"  {line}" for line in (*said, *measured.remarks)]


def _share_one_heap() -> None:
    """glibc would give each thread a heap of its own, and each would keep what it needed at its busiest."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
