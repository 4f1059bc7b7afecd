"""The whole of `edge.toml`."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from brinell.errors import InputError
from brinell.fields import Name
from brinell.files.toml import read_toml
from brinell.messages.desired import DesiredPoint, PointSettings
from brinell.messages.uplink import MAX_POINTS
from brinell_edge.config.connections import Cloud, Metrics, Mqtt, OpcUaServer, Sparkplug
from brinell_edge.config.point import Point
from brinell_edge.config.section import Location, Section
from brinell_edge.config.tags import OpcUaTag, SparkplugTag, Waveform
from brinell_edge.decoding.mapping import Sensor
from brinell_edge.sparkplug.topics import Address

# More would wait for the one process that listens to the broker.
MAX_WORKERS = 16


class Reporting(Section):
    """In seconds."""

    reading_interval: float = Field(60, gt=0)
    waveform_interval: float = Field(6 * 3600, gt=0)
    baseline_interval: float = Field(600, ge=0)
    """A baseline learns from a stream this often, and from every burst."""


class Limits(Section):
    points: int = Field(1000, ge=1, le=MAX_POINTS)
    spool_mb: float = Field(1024, gt=0)
    spans_mb: float = Field(160, gt=0)
    """For the spans that streams are filling; as much again is for recordings that wait to be judged."""
    workers: int = Field(0, ge=0, le=MAX_WORKERS)
    """Processes that diagnose; 0 for one on each core."""


class Config(Section):
    gateway: Name = "gateway"
    state_dir: Location = Path("brinell-data/edge")
    mqtt: Mqtt = Field(default_factory=dict)  # type: ignore[assignment]
    cloud: Cloud | None = None
    sparkplug: Sparkplug = Sparkplug()
    opcua: dict[Name, OpcUaServer] = Field({})
    defaults: PointSettings = PointSettings()
    points: dict[Name, Point] = Field({})
    sensors: list[Sensor] = Field([])
    models: dict[Name, Location] = Field({})
    """Bundles on disk, for names that the cloud has no version of."""
    reporting: Reporting = Reporting()
    limits: Limits = Limits()
    metrics: Metrics | None = None

    @model_validator(mode="after")
    def _on_their_shafts(self) -> Self:
        for point in self.points:
            try:
                self.first_orders(point).place.require_shaft("shaft")
            except InputError as error:
                raise ValueError(f"point {point}: {error}") from None
        return self

    @model_validator(mode="after")
    def _with_their_sources(self) -> Self:
        own_node = self.sparkplug.publish_as and Address.parse(self.sparkplug.publish_as)
        for name, point in self.points.items():
            for source in (*point.tags.values(), point.waveform):
                if isinstance(source, OpcUaTag) and source.opcua not in self.opcua:
                    raise ValueError(f"point {name}: there is no section [opcua.{source.opcua}]")
                if isinstance(source, SparkplugTag | Waveform) and source.address.of_node == own_node:
                    raise ValueError(f"point {name}: {own_node} is the gateway itself, by sparkplug.publish_as")
        return self

    @property
    def sparkplug_broker(self) -> Mqtt:
        return self.sparkplug.mqtt or self.mqtt

    def first_orders(self, point: str) -> DesiredPoint:
        """The defaults, overlaid with what the point's machine and then its own section say."""
        section = self.points.get(point, Point())
        own = section.model_dump(exclude_unset=True, include=set(PointSettings.model_fields))
        machine, outranked = section.description, set()
        if machine.rpm or own.keys() & {"rpm", "rpm_range"}:
            outranked |= {"rpm", "rpm_range"}
        if any(shaft.bearings for shaft in machine.shafts):
            outranked.add("bearing")
        if machine.machine_class:
            outranked.add("machine_class")
        settings = PointSettings(**self.defaults.model_dump(exclude=outranked) | own)
        accepted = max(section.accepted.timestamp(), 0) if section.accepted else None
        return DesiredPoint(settings=settings, description=machine, accepted=accepted)


def load_config(path: Path) -> Config:
    config = read_toml(path, Config)
    for file in (
        *config.mqtt.files,
        *config.sparkplug_broker.files,
        *(file for server in config.opcua.values() for file in server.files),
        config.cloud and config.cloud.ca_file,
        *config.models.values(),
    ):
        if file and not file.is_file():
            raise InputError(f"{path} names {file}, and there is no such file")
    return config
