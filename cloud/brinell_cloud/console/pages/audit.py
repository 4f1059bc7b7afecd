"""The audit trail, in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from brinell.fields import Text
from brinell_cloud.access import audit
from brinell_cloud.api.parameters import Cloud, Offset, Viewer
from brinell_cloud.console.rendering import PAGE, render
from brinell_cloud.store.tables import Alarm, AuditEntry, Job, Machine, Point, Recording

router = APIRouter()
_DEEDS = {
    "alarm.acknowledge": "Acknowledged",
    "alarm.assign": "Planned the work on",
    "alarm.close": "Closed",
    "alarm.comment": "Commented on",
    "alarm.shelve": "Shelved",
    "alarm.unshelve": "Took off the shelf",
    "gateway.replace": "Replaced gateway",
    "gateway.retire": "Retired gateway",
    "label.change": "Corrected the class",
    "machine.change": "Changed machine",
    "machine.create": "Added machine",
    "machine.retire": "Retired machine",
    "model.activate": "Activated model",
    "model.add": "Added a version to",
    "model.pin": "Pinned model",
    "model.roll_back": "Rolled back model",
    "model.switch_off": "Switched off model",
    "model.unpin": "Unpinned model",
    "person.change": "Changed the role of",
    "person.invite": "Invited",
    "person.remove": "Removed the access of",
    "person.reset": "Made a reset link for",
    "person.set_password": "Set the password of",
    "plant.import": "Imported a",
    "point.accept": "Accepted the state of",
    "point.capture": "Asked for a waveform of",
    "point.change": "Changed point",
    "point.create": "Added point",
    "point.repair": "Recorded a repair of",
    "point.retire": "Retired point",
    "point.withdraw_acceptance": "Undid the acceptance of",
    "recording.add": "Uploaded",
    "recording.correct": "Corrected",
    "recording.delete": "Deleted",
    "recording.label": "Gave the label",
    "recording.specimen": "Named the specimen",
    "report.schedule": "Scheduled the",
    "report.send": "Sent the",
    "session.sign_in": "Signed in as",
    "session.sign_out": "Signed out as",
    "session.wrong_password": "A wrong password was tried for",
    "token.issue": "Issued a token for",
    "token.revoke": "Revoked the token of",
    "training.cancel": "Cancelled the training of",
    "training.start": "Started the training of",
}


@dataclass(frozen=True)
class _Line:
    entry: AuditEntry
    deed: str
    subject: str
    path: str | None
    details: list[str]


@router.get("/audit")
def audit_page(
    request: Request, service: Cloud, _: Viewer, actor: Text = "", topic: Text = "", offset: Offset = 0
) -> Response:
    found = audit.trail(service.db, PAGE, offset, actor=actor or None, topic=topic)
    with service.db.read() as session:
        lines = [_line(session, entry) for entry in found.items]
    topics = dict.fromkeys(action.partition(".")[0] for action in _DEEDS)
    return render(
        request, "audit", lines=lines, total=found.total, offset=offset, actor=actor, topic=topic, topics=topics
    )


def _line(session: Session, entry: AuditEntry) -> _Line:
    detail = dict(entry.detail or {})
    # Release 0.1.0 recorded an unpinning as a pin to no version.
    action = "model.unpin" if entry.action == "model.pin" and not detail.get("version") else entry.action
    subject, path = _subject(session, entry)
    if detail.get("name") == subject and "before" not in detail:
        del detail["name"]
    return _Line(entry, _DEEDS.get(action, action), subject, path, list(_details(detail)))


def _subject(session: Session, entry: AuditEntry) -> tuple[str, str | None]:
    """Its name, and its page if it has one."""
    topic, key, named = entry.action.partition(".")[0], entry.subject, (entry.detail or {}).get("name")
    if topic == "alarm" and (alarm := session.get(Alarm, key)):
        where = _point_name(session, alarm.point) if alarm.point else alarm.gateway
        return f"{alarm.title} at {where}", f"/alarms/{key}"
    if topic == "point":
        return _point_name(session, key), f"/points/{key}"
    if topic == "machine" and (machine := session.get(Machine, key)):
        return machine.name, f"/machines/{key}"
    if topic == "training" and (job := session.get(Job, key)):
        return f"model {job.model}", "/models"
    if entry.action in ("recording.add", "recording.correct", "recording.delete"):
        if recording := session.get(Recording, key):
            return recording.name or "a recording", f"/recordings/{key}"
        return named or "a recording", None
    return (named if topic in ("token", "machine") else None) or key, None


def _point_name(session: Session, key: str) -> str:
    point = session.get(Point, key)
    return point.title if point else key


def _details(detail: dict[str, Any]) -> Iterator[str]:
    before = detail.pop("before") if isinstance(detail.get("before"), dict) else None
    if before is not None:
        old, new = dict(_leaves(before)), dict(_leaves(detail))
        changed = (name for name in old | new if old.get(name) != new.get(name))
        yield from (f"{name}: {old.get(name, 'nothing')} → {new.get(name, 'nothing')}" for name in changed)
        return
    if "recordings" in detail:
        detail["recordings"] = len(detail["recordings"])
    yield from (f"{name}: {value}" for name, value in _leaves(detail))


def _leaves(value: Any, *path: str) -> Iterator[tuple[str, str]]:
    """Each value that is there, by its place in words. A shaft goes by its name."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = {shaft.get("name", ""): shaft for shaft in value}
    if isinstance(value, dict):
        for name, own in value.items():
            yield from _leaves(own, *path, name.replace("_", " "))
    elif value not in (None, "", []):
        yield " ".join(path), ", ".join(map(_written, value if isinstance(value, list) else [value]))


def _written(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)
