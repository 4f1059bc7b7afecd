"""`brinell replay`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from brinell.cli.main import mention, new_app, printable
from brinell.cli.options import Channels, Rpm, SampleRate, Scale, Unit
from brinell.files.read import open_recording
from brinell.recording import MAX_SPAN_SAMPLES
from brinell.wording import as_flag
from brinell_edge.cli import sensor
from brinell_edge.playback.player import Player
from brinell_edge.playback.publisher import publisher

app = new_app()


@app.command()
def replay(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings, played in this order.")],
    point: Annotated[str, typer.Option(metavar="ID", help="The point that they come from.")],
    sample_rate: SampleRate = None,
    channels: Channels = None,
    unit: Unit = None,
    scale: Scale = None,
    rpm: Rpm = None,
    broker: sensor.Broker = None,
    config: sensor.ConfigPath = None,
    bursts: sensor.Bursts = False,
    message_format: sensor.Format = "binary",
    pace: sensor.Pace = 1.0,
) -> None:
    """Publish recordings over MQTT as a sensor would."""
    with publisher(sensor.broker_settings(broker, config)) as publish:
        player = Player(publish, point, bursts, message_format == "json", pace)
        for path in files:
            source = open_recording(path, sample_rate, channels, unit, scale).worded(as_flag)
            for remark in source.remarks:
                mention(f"{path}: {remark}")
            source = replace(source, rpm=rpm, speed=None) if rpm else source
            for first, last in source.runs:
                player.restart()
                for start in range(first, last, MAX_SPAN_SAMPLES):
                    player.play(source.read(start, min(start + MAX_SPAN_SAMPLES, last)))
            print(printable(f"Published {path} as point {point}."))
