"""What a gateway and the cloud say to each other. Times are in seconds since 1970."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from brinell.diagnosis.schema import Diagnosis, State, Zone
from brinell.machine.bearing import Part
from brinell.machine.nameplate import Nameplate
from brinell.messages.speed import MAX_PROFILE_VALUES
from brinell.messages.topics import Name
from brinell.monitor.alarms import AlarmKind, Change
from brinell.recording import MAX_RPM
from brinell.units import Unit

DEFAULT_MODEL = "default"
MAX_POINTS = 2000
MAX_BATCH = 5000
MAX_PROBLEMS = 20

Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
Time = Annotated[float, Field(ge=0, lt=5e9)]
# PostgreSQL cannot store a NUL character.
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100, pattern=r"^[^\x00-\x1f]*$")]
LongText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000, pattern=r"^[^\x00]*$")]
Count = Annotated[int, Field(ge=0, lt=2**31)]


class _Finite(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class PointSettings(Nameplate):
    name: Text | None = None
    machine: Text | None = None
    model: Name | None = DEFAULT_MODEL


class DesiredPoint(BaseModel):
    settings: PointSettings
    repairs: Count = 0
    """When this rises, the point forgets its baseline and its alarms."""
    captures: Count = 0
    """When this rises, the point sends its next waveform."""


class DesiredModel(BaseModel):
    version: int
    digest: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class DesiredState(BaseModel):
    revision: int = -1
    points: dict[Name, DesiredPoint] = {}
    models: dict[Name, DesiredModel] = {}


class Reading(_Finite):
    """A point's diagnoses over an interval: the commonest state, and means of the strongest channel's levels."""

    id: int = Field(ge=0, lt=2**53)
    point: Name
    time: Time
    state: State
    fault: Part | None = None
    diagnoses: Count = 1
    rpm: float | None = None
    unit: Unit | None = None
    rms: float | None = None
    peak: float | None = None
    kurtosis: float | None = None
    velocity_rms: float | None = None
    iso_zone: Zone | None = None
    inner_race: float | None = None
    outer_race: float | None = None
    ball: float | None = None
    cage: float | None = None


class AlarmEvent(_Finite):
    alarm: Id
    """The same from raising to clearing."""
    point: Name
    kind: AlarmKind
    change: Change
    time: Time
    fault: Part | None = None
    reason: LongText = ""


class Waveform(BaseModel):
    """Sent as one line of JSON, followed by a binary frame."""

    id: Id
    point: Name
    cause: Literal["routine", "baseline", "request", "alarm"]
    repairs: Count
    alarm: Id | None = None
    confirms: list[Id] = Field([], max_length=1000)
    """The recordings of a baseline that this one completes."""
    channels: list[Text]
    speed: list[Annotated[float, Field(ge=0, le=MAX_RPM)]] | None = Field(None, max_length=MAX_PROFILE_VALUES)
    """The profile of a speed that varies."""
    diagnosis: Diagnosis


class Latest(_Finite):
    diagnosis: Diagnosis
    age: float = Field(ge=0, lt=1e9)
    """Seconds since it was made; a gateway's clock may be wrong."""
    every: float = Field(ge=0, lt=1e9)
    """The usual seconds between the point's recordings."""


class RunningModel(BaseModel):
    version: Count | None = None
    refused: LongText | None = None
    """Why it does not run the version that it should."""


class GatewayStatus(BaseModel):
    online: bool = True
    software: Text = ""
    models: dict[Name, RunningModel] = Field({}, max_length=MAX_POINTS)
    points: Count = 0
    backlog: Count = 0
    """Items in the spool."""
    gaps: int = 0
    counters: dict[Name, int] = Field({}, max_length=100)
    problems: list[LongText] = Field([], max_length=MAX_PROBLEMS)


class Batch(BaseModel):
    status: GatewayStatus | None = None
    seeds: dict[Name, PointSettings] = Field({}, max_length=MAX_POINTS)
    """First settings for points that the cloud does not know yet."""
    latest: dict[Name, Latest] = Field({}, max_length=MAX_POINTS)
    alarms: list[AlarmEvent] = Field([], max_length=MAX_BATCH)
    readings: list[Reading] = Field([], max_length=MAX_BATCH)


class Receipt(BaseModel):
    refused: list[str] = []
    """Points that are not this gateway's. Nothing of theirs was stored."""
