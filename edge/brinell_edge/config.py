"""`edge.toml`: connections and decoding, and the first settings of points."""

import ipaddress
import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

import httpx
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from brinell.errors import InputError
from brinell.files.dialect import decode
from brinell.messages.topics import Name
from brinell.messages.uplink import MAX_POINTS, PointSettings
from brinell_edge.decoding.mapping import Sensor

# Relative to the file that names it, wherever the agent is started from.
Place = Annotated[Path, AfterValidator(lambda path, info: _beside(info, path))]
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
    ca_file: Place | None = None
    cert_file: Place | None = None
    key_file: Place | None = None


class Cloud(_Section):
    url: str
    token: SecretStr = Field(default_factory=lambda: os.environ.get("BRINELL_TOKEN", ""))  # type: ignore[assignment]
    ca_file: Place | None = None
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
    """For how many seconds the drive's last report holds."""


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


class Metrics(_Section):
    host: str = "127.0.0.1"
    port: Port = 9464


class Config(_Section):
    gateway: Name = "gateway"
    state_dir: Place = Path("brinell-data/edge")
    mqtt: Mqtt = Field(default_factory=dict)  # type: ignore[assignment]
    cloud: Cloud | None = None
    defaults: PointSettings = PointSettings()
    points: dict[Name, Point] = {}
    sensors: list[Sensor] = []
    models: dict[Name, Place] = {}
    """Bundles on disk, for names that the cloud has no version of."""
    reporting: Reporting = Reporting()
    limits: Limits = Limits()
    metrics: Metrics | None = None

    def seed(self, point: str) -> PointSettings:
        """The defaults, overlaid with the point's own section."""
        own = self.points.get(point, Point()).model_dump(exclude_unset=True, include=set(PointSettings.model_fields))
        speed = {"rpm": None, "rpm_range": None} if own.keys() & {"rpm", "rpm_range"} else {}
        return PointSettings(**self.defaults.model_dump() | speed | own)


def load_config(path: Path) -> Config:
    try:
        text = decode(path.read_bytes())[0].replace("\r\n", "\n").replace("\r", "\n")
        config = Config.model_validate(tomllib.loads(text), context=path.absolute().parent)
    except ValidationError as error:
        lines = [_complaint(path, text, item["loc"], item["msg"]) for item in error.errors(include_input=False)[:10]]
        raise InputError("\n".join(lines)) from error
    except OSError as error:
        raise InputError(f"cannot open {path}: {error.strerror}") from error
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from error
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


def _complaint(path: Path, text: str, place: tuple[int | str, ...], message: str) -> str:
    message = message.removeprefix("Value error, ").replace(
        "Extra inputs are not permitted", "there is no such setting"
    )
    return f"{path} line {_line_of(text, place)}: {'.'.join(map(str, place))}: {message}"


def _line_of(text: str, place: tuple[int | str, ...]) -> int:
    """`tomllib` keeps no positions, so find the shortest start of the file in which the setting is present."""
    lines, best, best_depth, last_whole = text.split("\n"), 1, 0, 0
    hints = [str(key) for key in place if isinstance(key, str)]
    for count, line in enumerate(lines, 1):
        if last_whole == count - 1 and not any(hint in line for hint in hints):
            last_whole = count
            continue
        try:
            node: Any = tomllib.loads("\n".join(lines[:count]))
        except tomllib.TOMLDecodeError:  # Inside a value that spans lines.
            continue
        depth = 0
        for key in place:
            try:
                node, depth = node[key], depth + 1
            except (KeyError, IndexError, TypeError):
                break
        if depth > best_depth:
            best, best_depth = last_whole + 1, depth
        last_whole = count
    return best
