"""Options of the commands that play a sensor."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from brinell.errors import validated
from brinell_edge.config import Mqtt, load_config

Broker = Annotated[str | None, typer.Option(metavar="HOST[:PORT]", help="By default 127.0.0.1:1883.")]
ConfigPath = Annotated[
    Path | None, typer.Option("--config", metavar="edge.toml", help="Use this file's broker, password and TLS.")
]
Bursts = Annotated[bool, typer.Option("--burst", help="Send each recording as one burst, not as a stream.")]
Format = Annotated[Literal["binary", "json"], typer.Option("--format", help="Of the messages.")]
Pace = Annotated[float, typer.Option(min=0, help="1 is real time; 0 does not wait.")]


def broker_settings(broker: str | None, config: Path | None) -> Mqtt:
    settings = load_config(config).mqtt if config else Mqtt()
    host, _, port = (broker or "").partition(":")
    return validated(Mqtt, **dict(settings) | {"host": host or settings.host, "port": port or settings.port})
