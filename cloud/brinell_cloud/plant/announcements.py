"""Telling of an alarm: people when it needs them, and a maintenance system whenever it changes."""

from datetime import date, datetime

from pydantic import BaseModel
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from brinell.findings import Level
from brinell_cloud.plant.notifications import Message, queue, targets
from brinell_cloud.settings import Settings
from brinell_cloud.store import site
from brinell_cloud.store.database import Database
from brinell_cloud.store.tables import Alarm, Criticality, Point

_AT_ONCE = 200


class AlarmFacts(BaseModel):
    id: str
    title: str
    kind: str
    component: str | None
    fault: str | None
    level: Level
    reason: str
    raised: datetime
    cleared: datetime | None
    acknowledged_by: str | None
    shelved_until: datetime | None
    closed: datetime | None
    closed_by: str | None
    finding: str | None
    owner: str | None
    due: date | None
    work_order: str | None
    gateway: str | None
    point: str | None
    point_name: str | None = None
    machine: str | None = None
    machine_id: str | None = None
    area: str | None = None
    criticality: Criticality | None = None
    url: str | None = None

    @property
    def headline(self) -> str:
        where = ", ".join(filter(None, [self.machine, self.point_name or self.point or self.gateway]))
        return " ".join(f"{self.title}: {where}{' (act now)' * (self.level == 'act')}".split())


def facts(session: Session, settings: Settings, row: Alarm) -> AlarmFacts:
    found = AlarmFacts.model_validate(row, from_attributes=True)
    found.url = site.link(session, settings, f"/alarms/{row.id}")
    if point := session.get(Point, row.point) if row.point else None:
        found.point_name = point.name
        if machine := point.machine:
            found.machine, found.machine_id = machine.name, machine.id
            found.area, found.criticality = machine.area, machine.criticality
    return found


def notify(session: Session, settings: Settings, row: Alarm) -> None:
    if not (to := targets(settings, "notify_urls")):
        return
    own = facts(session, settings, row)
    named = {"Area": own.area, "Machine": own.machine, "Point": own.point, "Level": own.level, "Owner": own.owner}
    lines = [own.reason, "", *(f"{name}: {value}" for name, value in named.items() if value), own.url or ""]
    queue(session, to, Message(own.headline, "\n".join(lines).strip(), row.id, {"alarm": own.model_dump(mode="json")}))


def feed_webhooks(db: Database, settings: Settings) -> None:
    """Each alarm that has changed since they last heard of it, as it is now."""
    changed = select(Alarm).where(Alarm.news.is_not(None)).order_by(Alarm.raised).limit(_AT_ONCE)
    with db.read() as session:  # Mostly there is none, and then nobody has to wait.
        if not session.scalar(changed):
            return
    with db.change() as session:
        rows = session.scalars(changed).all()
        for row in rows if (to := targets(settings, "webhook_urls")) else ():
            own, event = facts(session, settings, row), "closed" if row.closed else row.news
            queue(
                session, to, Message(own.headline, "", row.id, {"event": event, "alarm": own.model_dump(mode="json")})
            )
        session.execute(update(Alarm).where(Alarm.id.in_([row.id for row in rows])).values(news=None))
