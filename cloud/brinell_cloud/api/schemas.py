"""What the API answers with. Times go out in ISO 8601."""

from datetime import datetime
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from brinell.diagnosis.schema import Diagnosis, Zone
from brinell.machine.bearing import LabelFault, Part
from brinell.messages import uplink
from brinell.models.bundle import Score
from brinell_cloud.access.tokens import Role

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int


class Body(BaseModel):
    """The base of request bodies: a misspelt field is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Point(BaseModel):
    id: str
    gateway: str | None
    settings: uplink.PointSettings
    state: str
    """A diagnosis's state, or `silent`."""
    fault: Part | None
    iso_zone: Zone | None
    last_seen: datetime | None
    repairs: int
    open_alarms: list[str]
    diagnosis: Diagnosis | None = None


class Reading(uplink.Reading):
    time: datetime  # type: ignore[assignment]


class Comment(BaseModel):
    time: datetime
    author: str
    text: str


class Alarm(BaseModel):
    id: str
    kind: str
    point: str | None
    gateway: str | None
    fault: Part | None
    reason: str
    raised: datetime
    cleared: datetime | None
    acknowledged: datetime | None
    acknowledged_by: str | None
    closed: datetime | None
    closed_by: str | None
    finding: str | None


class AlarmInFull(Alarm):
    comments: list[Comment]
    recordings: list[str]


class Recording(BaseModel):
    id: str
    name: str | None
    point: str | None
    time: datetime
    cause: str
    alarm: str | None
    sample_rate: float
    channels: list[str]
    samples: int
    unit: str | None
    rpm: float | None
    bearing: str | None
    state: str | None
    label: str | None
    fault: LabelFault | None
    labelled_by: str | None
    specimen: str | None
    condition: str | None
    held_out: bool | None
    diagnosis: Diagnosis | None = None
    speed: list[float] | None = None
    """Where it varies: rpm at even steps from the first sample to the last."""


class Job(BaseModel):
    id: str
    model: str
    state: str
    """queued, running, succeeded, failed or cancelled."""
    request: dict[str, Any]
    created: datetime
    created_by: str
    attempt: int
    progress: dict[str, Any] | None
    finished: datetime | None
    message: str | None
    version: int | None


class Model(BaseModel):
    name: str
    active: int | None
    newest: int
    pins: dict[str, int]


class Version(BaseModel):
    model: str
    version: int
    active: bool
    method: str
    sample_rate: float
    channels: int
    window: int
    c_best: float | None
    sigma_best: float | None
    parameters: dict[str, float | str]
    feature_names: list[str]
    feature_mask: list[bool]
    labels: list[str]
    faults: dict[str, LabelFault]
    score: Score
    comparison: dict[str, Any] | None
    digest: str
    seed: int
    created: datetime
    created_by: str
    job: str | None
    settings: dict[str, Any] | None


class VersionInFull(Version):
    recordings: dict[str, str] | None
    """The label that each training recording had."""
    curves: dict[str, list[float]]


class Gateway(BaseModel):
    id: str
    online: bool
    last_seen: datetime | None
    status: uplink.GatewayStatus | None


class NewGateway(BaseModel):
    id: str
    token: str
    config: str
    """Its `edge.toml`."""


class Token(BaseModel):
    id: str
    name: str
    role: Role
    gateway: str | None = None
    created: datetime
    revoked: datetime | None = None


class NewToken(Token):
    token: str
    """The secret. It is not shown again."""


class AuditEntry(BaseModel):
    time: datetime
    actor: str
    action: str
    subject: str
    detail: dict[str, Any] | None
