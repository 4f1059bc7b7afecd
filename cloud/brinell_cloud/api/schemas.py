"""What the API answers with. Times go out in ISO 8601."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict

from brinell.diagnosis.schema import Diagnosis
from brinell.findings import Level
from brinell.machine import train
from brinell.machine.zones import Zone
from brinell.messages.desired import PointSettings
from brinell.messages.protocol1 import PartScores
from brinell.messages.uplink import GatewayStatus
from brinell.monitor import readings
from brinell_cloud.plant import alarms
from brinell_cloud.store import queries, tables
from brinell_cloud.store.documents import CardInBrief, Comparison, VersionSettings

# A document without the fields that it has no value for.
Sparse = Annotated[dict[str, Any], BeforeValidator(lambda document: document.model_dump(exclude_none=True))]


class Page[Item](BaseModel):
    items: list[Item]
    total: int


def each[Kept, Item](page: queries.Page[Kept], answer: Callable[[Kept], Item]) -> queries.Page[Item]:
    return queries.Page([answer(row) for row in page.items], page.total)


class Body(BaseModel):
    """The base of request bodies: a misspelt field is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Answer(BaseModel):
    @classmethod
    def read(cls, row: object, **given: object) -> Self:
        """Each field from the attribute of its name, unless it is ``given``."""
        values = {name: getattr(row, name) for name in cls.model_fields if name not in given}
        return cls.model_validate(values | given, from_attributes=True)


class Point(_Answer):
    id: str
    gateway: str | None
    machine_id: str | None
    settings: PointSettings
    state: str
    """A diagnosis's state, or `silent`."""
    is_offline: bool
    """Its gateway is, which makes it `silent`."""
    fault: str | None
    level: Level | None
    unchanged: bool | None
    """Whether it last matched its baseline."""
    iso_zone: Zone | None
    last_seen: datetime | None
    repairs: int
    accepted: datetime | None
    """When its state was last accepted as normal."""
    retired: datetime | None
    open_alarms: list[str]
    """The kinds of those that are not shelved."""
    diagnosis: Diagnosis | None = None

    @classmethod
    def brief(cls, row: tables.Point, diagnosis: Diagnosis | None = None) -> Self:
        return cls.read(row, open_alarms=[alarm.kind for alarm in row.open_alarms], diagnosis=diagnosis)

    @classmethod
    def of(cls, row: tables.Point) -> Self:
        return cls.brief(row, row.diagnosis)


class Machine(BaseModel):
    id: str
    name: str
    area: str | None
    criticality: tables.Criticality
    description: train.Machine
    retired: datetime | None


class Area(BaseModel):
    name: str
    machines: int


class Reading(_Answer, PartScores, readings.Reading):
    time: datetime  # type: ignore[assignment]

    @classmethod
    def of(cls, row: tables.Reading) -> Self:
        return cls.read(row, **{part: row.scores.get(part) for part in PartScores.model_fields})


class Comment(BaseModel):
    time: datetime
    author: str
    text: str


class Alarm(_Answer):
    id: str
    kind: str
    point: str | None
    gateway: str | None
    component: str | None
    fault: str | None
    level: Level
    reason: str
    raised: datetime
    cleared: datetime | None
    """Null for good if it was closed first."""
    acknowledged: datetime | None
    acknowledged_by: str | None
    closed: datetime | None
    closed_by: str | None
    finding: str | None
    shelved_until: datetime | None
    shelved_by: str | None
    owner: str | None
    due: date | None
    work_order: str | None


class AlarmInFull(Alarm):
    comments: list[Comment]
    recordings: list[str]

    @classmethod
    def of(cls, found: alarms.AlarmInFull) -> Self:
        return cls.read(found.alarm, comments=found.comments, recordings=found.recordings)


class Recording(_Answer):
    id: str
    name: str | None
    point: str | None
    time: datetime
    cause: str
    alarm: str | None
    """One of those that it is evidence of."""
    sample_rate: float
    channels: list[str]
    samples: int
    unit: str | None
    rpm: float | None
    bearing: str | None
    machine_class: str | None
    state: str | None
    label: str | None
    fault: str | None
    labelled_by: str | None
    specimen: str | None
    condition: str | None
    held_out: bool | None
    diagnosis: Diagnosis | None = None
    speed: list[float] | None = None
    """Where it varies: rpm at even steps from the first sample to the last."""

    @classmethod
    def brief(cls, row: tables.Recording) -> Self:
        return cls.read(row, diagnosis=None, speed=None)


class Suggestion(BaseModel):
    recording: Recording
    why: str


class Job(BaseModel):
    id: str
    model: str
    state: str
    """queued, running, succeeded, failed or cancelled."""
    request: Sparse
    created: datetime
    created_by: str
    attempt: int
    progress: Sparse | None
    finished: datetime | None
    message: str | None
    version: int | None


class JobInFull(Job):
    left_out: dict[str, str] | None
    """Why, by the recording's id."""


class Version(CardInBrief):
    model: str
    version: int
    active: bool
    comparison: Comparison | None
    digest: str
    created: datetime
    created_by: str
    job: str | None
    settings: VersionSettings | None


class VersionInFull(Version):
    recordings: dict[str, str] | None
    """The label that each training recording had."""
    curves: dict[str, list[float]]


class Gateway(BaseModel):
    id: str
    online: bool
    last_seen: datetime | None
    status: GatewayStatus | None
    protocol: int | None
    needs_upgrade: bool
    """It goes on diagnosing and reporting, but knows no machine, no level and no closing."""
    is_up_to_date: bool
    """It has fetched its points' present settings."""
    retired: datetime | None


class NewGateway(BaseModel):
    id: str
    token: str
    config: str
    """Its `edge.toml`."""


class Person(BaseModel):
    name: str
    created: datetime
    role: tables.PersonRole | None
    """Of their account. Null if they have none."""
    has_password: bool


class Link(BaseModel):
    name: str | None
    link: str
    """It works once, and is not shown again."""


class Token(_Answer):
    id: str
    name: str
    role: tables.Role
    gateway: str | None = None
    created: datetime
    revoked: datetime | None = None
    last_used: datetime | None = None


class NewToken(Token):
    token: str
    """The secret. It is not shown again."""
    config: str | None
    """A gateway's `edge.toml`."""


class AuditEntry(BaseModel):
    time: datetime
    actor: str
    action: str
    subject: str
    detail: dict[str, Any] | None
