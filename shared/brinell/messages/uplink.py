"""What a gateway sends to the cloud. Readers ignore fields that they do not know. Times are seconds since 1970."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from brinell.diagnosis.schema import Diagnosis
from brinell.fields import Count, Id, LongText, Name, Text, Time
from brinell.machine.place import Place
from brinell.machine.train import Machine
from brinell.messages.desired import PointSettings
from brinell.messages.protocol1 import AlarmEvent1, AnyReading
from brinell.messages.speed import MAX_PROFILE_VALUES
from brinell.monitor.alarms import Alarm, Change
from brinell.monitor.life import MAX_ENDED, Specimen
from brinell.recording import MAX_RPM

MAX_POINTS = 2000
MAX_BATCH = 5000
MAX_PROBLEMS = 20
MAX_EVIDENCE = 12
_MAX_ALARMS_OF_A_POINT = 200

Cause = Literal["routine", "baseline", "request", "alarm"]


class _Finite(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Seed(PointSettings):
    description: Machine = Machine()
    """Of its machine."""


class StatedAlarm(BaseModel):
    alarm: Alarm
    evidence: list[Id] = Field([], max_length=MAX_EVIDENCE)
    """Its latest waveforms, which may still be in the spool. So the cloud knows, with no clock, what came first."""


class AlarmEvent(StatedAlarm):
    point: Name
    change: Change
    time: Time
    specimen: Specimen | None = None


class Standing(BaseModel):
    """How a point's alarms stand now. Events give the history; this mends whatever was lost of them."""

    specimen: Specimen | None = None
    alarms: list[StatedAlarm] = Field([], max_length=_MAX_ALARMS_OF_A_POINT)
    ended: list[Id] = Field([], max_length=MAX_ENDED)
    """Alarms that are over, although the desired state still has them."""


class Waveform(BaseModel):
    """Sent as one line of JSON, followed by a binary frame."""

    protocol: Count = 1
    id: Id
    point: Name
    cause: Cause
    repairs: Count | None
    """None if the gateway had not been told."""
    alarm: Id | None = None
    """Protocol 1 only."""
    confirms: list[Id] = Field([], max_length=1000)
    """The recordings of a baseline that this one completes."""
    channels: list[Text]
    speed: list[Annotated[float, Field(ge=0, le=MAX_RPM)]] | None = Field(None, max_length=MAX_PROFILE_VALUES)
    """The profile of a speed that varies."""
    place: Place | None = None
    """As it was judged."""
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
    protocol: Count = 1
    status: GatewayStatus | None = None
    seeds: dict[Name, Seed] = Field({}, max_length=MAX_POINTS)
    """Settings for the points that the desired state lacks."""
    latest: dict[Name, Latest] = Field({}, max_length=MAX_POINTS)
    standing: dict[Name, Standing] = Field({}, max_length=MAX_POINTS)
    """No older than any of `alarms`. A point with nothing to state is left out."""
    alarms: list[AlarmEvent | AlarmEvent1] = Field([], max_length=MAX_BATCH)
    readings: list[AnyReading] = Field([], max_length=MAX_BATCH)


class Receipt(BaseModel):
    protocol: int = 1
    refused: list[str] = []
    """Points that are not this gateway's. Nothing of theirs was stored."""
