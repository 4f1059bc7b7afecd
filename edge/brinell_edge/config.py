"""`edge.toml`: connections and decoding, and the first settings of points."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Annotated, Self

import httpx
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationInfo,
    model_validator,
)

from brinell.errors import InputError
from brinell.fields import Name
from brinell.files.machine import read_machine
from brinell.files.toml import read_toml
from brinell.machine.train import Machine
from brinell.messages.desired import DesiredPoint, PointSettings
from brinell.messages.uplink import MAX_POINTS
from brinell_edge.decoding.mapping import Sensor

# More would wait for the one process that listens to the broker.
MAX_WORKERS = 16
# Relative to the file that names it, wherever the agent is started from.
Location = Annotated[Path, AfterValidator(lambda path, info: _beside(info, path))]
Port = Annotated[int, Field(ge=1, le=65535)]


def _beside(info: ValidationInfo, path: Path) -> Path:
    return (info.context or Path()) / path.expanduser()


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)


class Mqtt(_Section):
    host: str = Field("127.0.0.1", min_length=1)
    port: Port = 1883
    username: str | None = None
    password: SecretStr | None = Field(default_factory=lambda: os.environ.get("BRINELL_MQTT_PASSWORD"))  # type: ignore[assignment]
    tls: bool = False
    ca_file: Location | None = None
    cert_file: Location | None = None
    key_file: Location | None = None


class Cloud(_Section):
    url: str
    token: SecretStr = Field(default_factory=lambda: os.environ.get("BRINELL_TOKEN", ""))  # type: ignore[assignment]
    ca_file: Location | None = None
    allow_plain_http: bool = False

    @model_validator(mode="after")
    def _safe(self) -> Self:
        try:
            url = httpx.URL(self.url)
        except httpx.InvalidURL as error:
            raise ValueError("url is not an address") from error
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise ValueError("url must start with https:// and hold no password")
        if url.scheme == "http" and not self.allow_plain_http and not _is_loopback(url.host):
            raise ValueError("over http:// anyone on the way can read the token; use https://, or set allow_plain_http")
        if not re.fullmatch(r"[\w-]+", self.token.get_secret_value(), re.ASCII):
            raise ValueError("give the gateway's token, as token or in the variable BRINELL_TOKEN")
        return self


class Point(PointSettings):
    speed_topic: str | None = Field(None, pattern=r"^[^+#\x00]+$")
    """Where a drive publishes its speed."""
    speed_path: str | None = None
    """The speed's place in that JSON payload, unless the payload is a bare number."""
    speed_ratio: float = Field(1, gt=0)
    """This shaft's rpm for each unit of that speed."""
    speed_max_age: float = Field(3600, gt=0)
    """For how many seconds the drive's last report holds, of the speed or the load."""
    load_topic: str | None = Field(None, pattern=r"^[^+#\x00]+$")
    load_path: str | None = None
    """The same for the load."""
    accepted: AwareDatetime | None = None
    """When a person accepted its state as normal, where there is no cloud to say so."""
    machine_file: Location | None = None
    _description: Machine = Machine()

    @model_validator(mode="after")
    def _read_its_machine(self) -> Self:
        if self.machine_file:
            self._description = read_machine(self.machine_file)
        return self

    @property
    def description(self) -> Machine:
        return self._description


class Reporting(_Section):
    """In seconds."""

    reading_interval: float = Field(60, gt=0)
    waveform_interval: float = Field(6 * 3600, gt=0)
    baseline_interval: float = Field(600, ge=0)
    """A baseline learns from a stream this often, and from every burst."""


class Limits(_Section):
    points: int = Field(1000, ge=1, le=MAX_POINTS)
    spool_mb: float = Field(1024, gt=0)
    spans_mb: float = Field(160, gt=0)
    """For the spans that streams are filling; as much again is for recordings that wait to be judged."""
    workers: int = Field(0, ge=0, le=MAX_WORKERS)
    """Processes that diagnose; 0 for one on each core."""


class Metrics(_Section):
    host: str = "127.0.0.1"
    port: Port = 9464


class Config(_Section):
    gateway: Name = "gateway"
    state_dir: Location = Path("brinell-data/edge")
    mqtt: Mqtt = Field(default_factory=dict)  # type: ignore[assignment]
    cloud: Cloud | None = None
    defaults: PointSettings = PointSettings()
    points: dict[Name, Point] = {}
    sensors: list[Sensor] = []
    models: dict[Name, Location] = {}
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
    mqtt = config.mqtt
    for file in (
        mqtt.ca_file,
        mqtt.cert_file,
        mqtt.key_file,
        config.cloud and config.cloud.ca_file,
        *config.models.values(),
    ):
        if file and not file.is_file():
            raise InputError(f"{path} names {file}, and there is no such file")
    return config


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
