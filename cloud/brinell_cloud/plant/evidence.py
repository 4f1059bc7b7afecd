"""Which recordings belong to an alarm, and the labels that its finding gives them."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from brinell.modes import NO_FAULT, OTHER
from brinell_cloud.plant.labels import label_for, set_label
from brinell_cloud.store.queries import insert_missing, matching
from brinell_cloud.store.tables import Alarm, Evidence, Recording

# A finding on any other kind of alarm is about the sensor, or the network.
LABELLING_KINDS = ("bearing", "machine", "severity")


def specimen_name(point: str | None, repairs: int | None) -> str | None:
    return None if repairs is None else f"{point}#{repairs + 1}"


def link(session: Session, pairs: Sequence[tuple[str, str]]) -> None:
    """Each is an alarm that is not closed, and a recording."""
    if pairs:
        session.execute(insert_missing(session, Evidence), [{"alarm": a, "recording": r} for a, r in set(pairs)])


def take_arrival(session: Session, recording: Recording, candidates: Sequence[Alarm]) -> None:
    """It joins those ``candidates`` that are not closed, and is labelled by closed alarms that waited for it."""
    link(
        session, [(alarm.id, recording.id) for alarm in candidates if alarm.closed is None and shows(recording, alarm)]
    )
    waiting = select(Alarm).join(Evidence).where(Evidence.recording == recording.id, Alarm.finding.is_not(None))
    for alarm in session.scalars(waiting.order_by(Alarm.closed)).all():
        label_with_finding(session, alarm, only=recording.id)


def showing(session: Session, alarm: Alarm, only: str | None = None) -> list[Recording]:
    """The alarm's recordings that show its condition, oldest first."""
    query = select(Recording).join(Evidence, Evidence.recording == Recording.id).options(undefer(Recording.diagnosis))
    linked = session.scalars(query.where(*matching(Evidence, alarm=alarm.id, recording=only)).order_by(Recording.time))
    return [recording for recording in linked if shows(recording, alarm)]


def shows(recording: Recording, alarm: Alarm) -> bool:
    is_its_specimen = recording.specimen and recording.specimen == specimen_name(alarm.point, alarm.repairs)
    found = recording.diagnosis
    return bool(recording.point == alarm.point and is_its_specimen and found and alarm.condition.is_shown_by(found))


def label_with_finding(session: Session, alarm: Alarm, only: str | None = None) -> None:
    """It overrules no label that is there. Nor does it call healthy what shows a fault that was not the alarm's."""
    if not alarm.closed_by or not alarm.finding or alarm.finding == OTHER or alarm.kind not in LABELLING_KINDS:
        return
    is_healthy = alarm.finding == NO_FAULT
    keys = [
        recording.id
        for recording in showing(session, alarm, only)
        if not (is_healthy and recording.diagnosis and set(recording.diagnosis.faults) - {alarm.fault})
    ]
    if keys:
        unlabelled = [Recording.id.in_(keys), Recording.labelled_by.is_(None)]
        set_label(session, unlabelled, label_for(session, alarm.finding), alarm.finding, alarm.closed_by)
