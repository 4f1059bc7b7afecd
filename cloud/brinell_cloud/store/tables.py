"""The rows. Times are seconds since 1970. A change here needs a migration."""

import time
from datetime import date
from typing import Annotated, Any, ClassVar, Literal, get_args

from sqlalchemy import (
    JSON,
    BigInteger,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    MetaData,
    String,
    bindparam,
    func,
    select,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import DeclarativeBase, Mapped, column_property, mapped_column, relationship

from brinell.diagnosis.schema import Diagnosis, State
from brinell.fields import derived_number
from brinell.findings import Level
from brinell.machine import train
from brinell.machine.nameplate import Nameplate
from brinell.machine.place import Place
from brinell.machine.zones import Zone
from brinell.messages.desired import PROTOCOL, PointSettings
from brinell.messages.uplink import GatewayStatus
from brinell.monitor import alarms
from brinell.monitor.conditions import AlarmKind, Condition
from brinell.monitor.life import PointLife, Specimen
from brinell.monitor.readings import AxisLevels
from brinell.units import Unit
from brinell_cloud.store.documents import (
    Card,
    Comparison,
    Document,
    JobProgress,
    JobRequest,
    Schedule,
    SearchableDocument,
    VersionSettings,
)
from brinell_cloud.training.kinds import Kind

Role = Literal["viewer", "operator", "admin", "gateway"]
PersonRole = Literal["viewer", "operator", "admin"]
PERSON_ROLES: tuple[PersonRole, ...] = get_args(PersonRole)
Criticality = Literal["low", "medium", "high"]
JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]

Key = Annotated[str, mapped_column(primary_key=True)]
# A gateway reports every few seconds.
ONLINE_SECONDS = 30
_IS_LIVE = text("ended IS NULL")


def _person() -> Any:
    return mapped_column(ForeignKey("people.name", onupdate="CASCADE"))


class Row(DeclarativeBase):
    metadata = MetaData(naming_convention={"ix": "ix_%(column_0_label)s", "fk": "fk_%(table_name)s_%(column_0_name)s"})
    type_annotation_map: ClassVar = {float: Double, Literal: String}


class Site(Row):
    __tablename__ = "site"
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    # Where people reach the console, as far as that is known.
    address: Mapped[str | None]
    schedule: Mapped[Schedule | None] = mapped_column(Document(Schedule))
    reported: Mapped[float | None]


class Person(Row):
    """Whoever has the account, or holds the tokens, of one name."""

    __tablename__ = "people"
    name: Mapped[Key]
    created: Mapped[float]
    # Of their account, if they have one. Each token has its own.
    role: Mapped[PersonRole | None]
    password: Mapped[str | None]

    @property
    def has_password(self) -> bool:
        return bool(self.password)


class Invitation(Row):
    """A link by which a password is set."""

    __tablename__ = "invitations"
    digest: Mapped[Key]
    # Null for the first admin's.
    person: Mapped[str | None] = _person()
    created_by: Mapped[str | None]
    expires: Mapped[float]


class Attempt(Row):
    """At a password that has not proved right."""

    __tablename__ = "attempts"
    id: Mapped[Key]
    name: Mapped[str]
    address: Mapped[str]
    time: Mapped[float]


class Token(Row):
    __tablename__ = "tokens"
    id: Mapped[Key]
    digest: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    role: Mapped[Role]
    created: Mapped[float]
    person: Mapped[str | None] = _person()
    gateway: Mapped[str | None] = mapped_column(ForeignKey("gateways.id"))
    # Of a console's session. Deferred, so that a backup's rows can come in any order.
    parent: Mapped[str | None] = mapped_column(ForeignKey("tokens.id", deferrable=True, initially="DEFERRED"))
    # Only a session does.
    expires: Mapped[float | None]
    revoked: Mapped[float | None]
    last_used: Mapped[float | None]


class AuditEntry(Row):
    __tablename__ = "audit"
    id: Mapped[Key]
    time: Mapped[float] = mapped_column(index=True)
    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str] = mapped_column(index=True)
    detail: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))


class Gateway(Row):
    __tablename__ = "gateways"
    id: Mapped[Key]
    created: Mapped[float]
    last_seen: Mapped[float | None]
    status: Mapped[GatewayStatus | None] = mapped_column(Document(GatewayStatus))
    protocol: Mapped[int | None]
    # Drawn anew whenever its points' orders change. A count would repeat itself after a restore.
    revision: Mapped[int] = mapped_column(BigInteger, server_default="0")
    # The last one that it is known to have taken up.
    followed: Mapped[int | None] = mapped_column(BigInteger)
    retired: Mapped[float | None]

    @property
    def is_up_to_date(self) -> bool:
        return self.followed == self.revision

    @property
    def online(self) -> bool:
        return not self.retired and time.time() - (self.last_seen or 0) < ONLINE_SECONDS

    @property
    def needs_upgrade(self) -> bool:
        return self.protocol is not None and self.protocol < PROTOCOL


_OFFLINE_GATEWAYS = select(Gateway.id).where(
    Gateway.last_seen < bindparam("heard_since", callable_=lambda: time.time() - ONLINE_SECONDS, type_=Double)
)


class Area(Row):
    __tablename__ = "areas"
    name: Mapped[Key]


class Machine(Row):
    __tablename__ = "machines"
    id: Mapped[Key]
    name: Mapped[str]
    area: Mapped[str | None] = mapped_column(ForeignKey("areas.name", onupdate="CASCADE"))
    # Its area and name, which no other may share; null once it is retired.
    address: Mapped[str | None] = mapped_column(unique=True)
    # For searching. The two databases fold case differently, so it is done here.
    words: Mapped[str]
    criticality: Mapped[Criticality]
    description: Mapped[train.Machine] = mapped_column(Document(train.Machine))
    retired: Mapped[float | None]


class Point(Row):
    __tablename__ = "points"
    id: Mapped[Key]
    name: Mapped[str | None]
    words: Mapped[str] = mapped_column(server_default="")
    gateway: Mapped[str | None] = mapped_column(ForeignKey("gateways.id"), index=True)
    machine_id: Mapped[str | None] = mapped_column(ForeignKey("machines.id"), index=True)
    # Null while data has come for the point, but no settings. Its gateway is then not told any, and sends its own.
    nameplate: Mapped[Nameplate | None] = mapped_column(Document(Nameplate))
    model: Mapped[str | None]
    repairs: Mapped[int] = mapped_column(default=0)
    repaired: Mapped[float | None]
    # When a person last accepted its state as normal.
    accepted: Mapped[float | None]
    captures: Mapped[int] = mapped_column(default=0)
    capture_asked: Mapped[float | None]
    # Its readings before this time have their summaries.
    summarised: Mapped[float | None]
    retired: Mapped[float | None]
    # As last heard.
    last_state: Mapped[State | None] = mapped_column("state")
    last_zone: Mapped[Zone | None] = mapped_column("iso_zone")
    fault: Mapped[str | None]
    level: Mapped[Level | None]
    # For ranking and filtering: of the troubles that no other point hears better. Modes stand apart by spaces.
    own_level: Mapped[Level | None]
    modes: Mapped[str | None]
    size: Mapped[float | None]
    score: Mapped[float | None]
    unchanged: Mapped[bool | None]
    last_seen: Mapped[float | None]
    silent_at: Mapped[float | None]
    diagnosis: Mapped[Diagnosis | None] = mapped_column(Document(Diagnosis), deferred=True)
    # What a gateway would remember, for a point that lives on dated uploads.
    life: Mapped[PointLife | None] = mapped_column(Document(PointLife), deferred=True)

    is_offline: Mapped[bool] = column_property(func.coalesce(gateway.in_(_OFFLINE_GATEWAYS), False))
    machine: Mapped[Machine | None] = relationship(lazy="selectin")
    open_alarms: Mapped[list[Alarm]] = relationship(
        primaryjoin="and_(Alarm.point == Point.id, Alarm.ended.is_(None), Alarm.closed.is_(None), "
        "Alarm.shelved_until.is_(None))",
        order_by="Alarm.raised",
        viewonly=True,
    )

    @property
    def state(self) -> State | Literal["silent"]:
        """Silence overrides what was last heard, be it the sensor's or its gateway's."""
        is_heard = not self.is_offline and (self.silent_at or 0) >= time.time()
        return self.last_state if self.last_state and is_heard else "silent"

    @property
    def title(self) -> str:
        return (f"{self.machine.name} · " if self.machine else "") + (self.name or self.id)

    @property
    def iso_zone(self) -> Zone | None:
        return None if self.state == "silent" else self.last_zone

    @property
    def settings(self) -> PointSettings:
        own = {"name": self.name, "machine": self.machine.name if self.machine else None, "model": self.model}
        return PointSettings.model_construct(**vars(self.nameplate or Nameplate()), **own)  # type: ignore[arg-type]

    @property
    def place(self) -> Place:
        machine = self.machine.description if self.machine else train.Machine()
        return Place(nameplate=self.nameplate or Nameplate(), machine=machine)

    @property
    def specimen(self) -> Specimen:
        return Specimen(repairs=self.repairs, since=self.repaired)


class FormerGateway(Row):
    """It may still deliver what it has spooled of the point."""

    __tablename__ = "former_gateways"
    gateway: Mapped[str] = mapped_column(ForeignKey("gateways.id"), primary_key=True)
    point: Mapped[str] = mapped_column(ForeignKey("points.id"), primary_key=True)


class _Trended(Row):
    __abstract__ = True
    __table_args__: ClassVar = {"sqlite_with_rowid": False}  # type: ignore[misc]
    point: Mapped[str] = mapped_column(ForeignKey("points.id"), primary_key=True)
    time: Mapped[float] = mapped_column(primary_key=True)
    id: Mapped[int] = mapped_column(BigInteger, primary_key=True, autoincrement=False)
    unit: Mapped[Unit | None]
    rpm: Mapped[float | None]
    rms: Mapped[float | None]
    peak: Mapped[float | None]
    kurtosis: Mapped[float | None]
    velocity_rms: Mapped[float | None]
    load: Mapped[float | None]
    temperature: Mapped[float | None]
    sizes: Mapped[dict[str, float] | None] = mapped_column(JSON().with_variant(JSONB(), "postgresql"))
    scores: Mapped[dict[str, float]] = mapped_column(JSON().with_variant(JSONB(), "postgresql"))
    axes: Mapped[list[AxisLevels]] = mapped_column(SearchableDocument(list[AxisLevels]))


class Reading(_Trended):
    __tablename__ = "readings"
    state: Mapped[State]
    diagnoses: Mapped[int]
    fault: Mapped[str | None]
    level: Mapped[Level | None]
    iso_zone: Mapped[Zone | None]
    received: Mapped[float | None]


class Summary(_Trended):
    """The highest values among the readings of a block of time. It can always be made anew."""

    __tablename__ = "summaries"


class Alarm(Row):
    __tablename__ = "alarms"
    # No condition is open twice.
    __table_args__ = (
        Index(
            "one_live_alarm", "point", "condition_key", unique=True, sqlite_where=_IS_LIVE, postgresql_where=_IS_LIVE
        ),
    )
    id: Mapped[Key]
    point: Mapped[str | None] = mapped_column(ForeignKey("points.id"), index=True)
    gateway: Mapped[str | None] = mapped_column(ForeignKey("gateways.id"))
    # The point's count when it was raised, which tells the specimen.
    repairs: Mapped[int | None]
    kind: Mapped[AlarmKind]
    component: Mapped[str | None]
    fault: Mapped[str | None]
    condition_key: Mapped[str] = mapped_column(server_default="")
    level: Mapped[Level] = mapped_column(server_default="plan")
    reason: Mapped[str]
    raised: Mapped[float] = mapped_column(index=True)
    # When its condition was over. Until then it is live, closed or not. People see `cleared`, which a closing freezes.
    ended: Mapped[float | None]
    cleared: Mapped[float | None]
    acknowledged: Mapped[float | None]
    acknowledged_by: Mapped[str | None] = _person()
    closed: Mapped[float | None] = mapped_column(index=True)
    closed_by: Mapped[str | None] = _person()
    finding: Mapped[str | None]
    # Null again once that time has come.
    shelved_until: Mapped[float | None] = mapped_column(index=True)
    shelved_by: Mapped[str | None] = _person()
    rose: Mapped[float | None]
    owner: Mapped[str | None] = _person()
    # A day of the calendar, which is the same in every time zone.
    due: Mapped[date | None] = mapped_column(Document(date))
    work_order: Mapped[str | None]
    # What webhooks have yet to hear of it. Any change of the row sets it.
    news: Mapped[Literal["raised", "changed"] | None] = mapped_column(
        default="raised", onupdate=text("coalesce(news, 'changed')"), index=True
    )

    @property
    def title(self) -> str:
        return self.condition.title

    @property
    def condition(self) -> Condition:
        return Condition(kind=self.kind, component=self.component, fault=self.fault)

    @condition.setter
    def condition(self, new: Condition) -> None:
        self.kind, self.component, self.fault, self.condition_key = new.kind, new.component, new.fault, new.key

    @property
    def as_told(self) -> alarms.Alarm:
        """To whoever follows its point."""
        return alarms.Alarm(
            id=self.id,
            condition=self.condition,
            level=self.level,
            since=self.raised,
            reason=self.reason,
            is_closed=self.closed is not None,
            shelved_until=self.shelved_until,
        )


class Comment(Row):
    __tablename__ = "comments"
    id: Mapped[Key]
    alarm: Mapped[str] = mapped_column(ForeignKey("alarms.id"), index=True)
    time: Mapped[float]
    author: Mapped[str] = _person()
    text: Mapped[str]


class Evidence(Row):
    """A recording that was known to belong to an alarm before that was closed. It may still be in a gateway's spool."""

    __tablename__ = "evidence"
    alarm: Mapped[str] = mapped_column(ForeignKey("alarms.id"), primary_key=True)
    recording: Mapped[str] = mapped_column(primary_key=True, index=True)


class Recording(Row):
    __tablename__ = "recordings"
    __table_args__ = (Index("recordings_by_point", "point", "time"), Index("recordings_by_time", "time"))
    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str | None]
    point: Mapped[str | None] = mapped_column(ForeignKey("points.id"))
    time: Mapped[float]
    received: Mapped[float] = mapped_column(index=True)
    cause: Mapped[str]
    sample_rate: Mapped[float]
    channels: Mapped[list[str]] = mapped_column(JSON(none_as_null=True))
    samples: Mapped[int]
    unit: Mapped[str | None]
    rpm: Mapped[float | None]
    bearing: Mapped[str | None]
    machine_class: Mapped[str | None]
    specimen: Mapped[str | None]
    condition: Mapped[str | None]
    state: Mapped[State | None]
    label: Mapped[str | None] = mapped_column(index=True)
    fault: Mapped[str | None]
    labelled_by: Mapped[str | None]
    held_out: Mapped[bool | None]
    # Why its waveform cannot be trained on: empty if it can, and null until that is asked.
    flaw: Mapped[str | None]
    # The bulky ones are loaded on request.
    diagnosis: Mapped[Diagnosis | None] = mapped_column(Document(Diagnosis), deferred=True)
    speed: Mapped[list[float] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    place: Mapped[Place | None] = mapped_column(Document(Place), deferred=True)

    alarm: Mapped[str | None] = column_property(
        select(func.min(Evidence.alarm)).where(Evidence.recording == id).correlate_except(Evidence).scalar_subquery()
    )

    @property
    def kind(self) -> Kind:
        return Kind(len(self.channels), self.sample_rate)


class Visit(Row):
    """An upload that stands for a point with no gateway at one time."""

    __tablename__ = "visits"
    point: Mapped[str] = mapped_column(ForeignKey("points.id"), primary_key=True)
    time: Mapped[float] = mapped_column(primary_key=True)
    recording: Mapped[str] = mapped_column(ForeignKey("recordings.id"), primary_key=True, index=True)
    # Only if it came with the recording. The stored one may be the nominal speed.
    rpm: Mapped[float | None]
    load: Mapped[float | None]
    temperature: Mapped[float | None]

    @property
    def reading(self) -> int:
        """The id of the one that it made."""
        return derived_number(self.point, self.recording, self.time)


class Model(Row):
    __tablename__ = "models"
    name: Mapped[Key]
    newest: Mapped[int]
    active: Mapped[int | None]


class Job(Row):
    __tablename__ = "jobs"
    id: Mapped[Key]
    model: Mapped[str]
    state: Mapped[JobState] = mapped_column(index=True)
    request: Mapped[JobRequest] = mapped_column(Document(JobRequest))
    created: Mapped[float]
    created_by: Mapped[str] = _person()
    attempt: Mapped[int]
    heartbeat: Mapped[float]
    progress: Mapped[JobProgress | None] = mapped_column(Document(JobProgress))
    finished: Mapped[float | None]
    message: Mapped[str | None]
    version: Mapped[int | None]
    # Why, by the recording's id.
    left_out: Mapped[dict[str, str] | None] = mapped_column(JSON(none_as_null=True), deferred=True)


class Version(Row):
    __tablename__ = "versions"
    model: Mapped[str] = mapped_column(ForeignKey("models.name"), primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    digest: Mapped[str]
    created: Mapped[float]
    created_by: Mapped[str] = _person()
    card: Mapped[Card] = mapped_column(Document(Card))
    job: Mapped[str | None] = mapped_column(ForeignKey("jobs.id"))
    # The version that was active before it.
    replaced: Mapped[int | None]
    settings: Mapped[VersionSettings | None] = mapped_column(Document(VersionSettings))
    # The label that each training recording had.
    recordings: Mapped[dict[str, str] | None] = mapped_column(JSON(none_as_null=True))
    comparison: Mapped[Comparison | None] = mapped_column(Document(Comparison))


class Pin(Row):
    __tablename__ = "pins"
    __table_args__ = (ForeignKeyConstraint(["model", "version"], ["versions.model", "versions.version"]),)
    model: Mapped[Key]
    gateway: Mapped[str] = mapped_column(ForeignKey("gateways.id"), primary_key=True)
    version: Mapped[int]


class Notification(Row):
    __tablename__ = "notifications"
    id: Mapped[Key]
    target: Mapped[str]
    title: Mapped[str]
    body: Mapped[str]
    attempts: Mapped[int]
    due: Mapped[float] = mapped_column(index=True)
    created: Mapped[float] = mapped_column(server_default="0")
    alarm: Mapped[str | None] = mapped_column(index=True)
    fields: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
