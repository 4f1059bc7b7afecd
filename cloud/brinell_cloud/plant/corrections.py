"""Correcting what was said of a stored recording, and judging it again."""

from collections.abc import Collection
from dataclasses import replace

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import update

from brinell.diagnosis.verdict import examine
from brinell.diagnosis.witnesses import Witnesses
from brinell.machine.bearing import BearingText
from brinell.machine.place import Place
from brinell.machine.train import Rpm
from brinell.machine.zones import MachineClass
from brinell.measure.shaft import NAMEPLATE_ERROR
from brinell.models.runtime import Model
from brinell.recording import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE, Recording
from brinell.units import Unit
from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError
from brinell_cloud.plant import recordings, routes
from brinell_cloud.plant.recordings import Judged
from brinell_cloud.service import Service
from brinell_cloud.store import tables
from brinell_cloud.store.edits import Seen, Values, difference, require_unchanged
from brinell_cloud.store.queries import one

_FACTS = ("rpm", "bearing", "machine_class", "unit", "sample_rate")


class Correction(BaseModel):
    """Only the fields that are sent change. Null stands for unknown."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    rpm: Rpm | None = None
    bearing: BearingText | None = None
    machine_class: MachineClass | None = None
    unit: Unit | None = None
    sample_rate: float = Field(MIN_SAMPLE_RATE, ge=MIN_SAMPLE_RATE, le=MAX_SAMPLE_RATE)
    was: Seen = {}


def correct(service: Service, key: str, correction: Correction, model: Model | None, actor: str) -> tables.Recording:
    """Its label stays. If it is a visit on a route, that point's history is judged again."""
    row, given = recordings.get(service.db, key), correction.model_dump(include=set(_FACTS), exclude_unset=True)
    before = _facts(row)
    require_unchanged(before, correction.was, given)
    if not (changed := difference(before, given)):
        return row
    recording, place = recordings.load(service, row), recordings.place_of(row)
    if "rpm" in changed:
        recording, place = (
            _at_speed(recording, correction.rpm),
            place if correction.rpm else place.without_nominal_speed(),
        )
    recording = replace(recording, **{name: given[name] for name in changed.keys() & {"unit", "sample_rate"}})
    place = place.with_nameplate(**{name: given[name] for name in changed.keys() & {"bearing", "machine_class"}})
    judged = _judged_again(row, recording, place, model)
    with service.db.change() as session:
        if _facts(one(session, tables.Recording, key)) != before:
            raise ConflictError("someone has just corrected this recording too; reload, and decide again")
        rewritten = recordings.columns_of(judged) | {"flaw": None}
        session.execute(update(tables.Recording).filter_by(id=key).values(rewritten))
        speed = {"rpm": correction.rpm if "rpm" in changed else tables.Visit.rpm}
        visits = update(tables.Visit).filter_by(recording=key).values(speed)
        visited = set(session.scalars(visits.returning(tables.Visit.point)))
        audit.record(session, actor, "recording.correct", key, **changed)
    for point in visited:
        routes.retrace(service, point, model)
    return recordings.get(service.db, key)


def take_second_try(service: Service, upload: routes.Upload, stated: Collection[str], model: Model | None) -> None:
    """An upload of samples that are stored already corrects the facts that are ``stated``, and fills in unknown ones.

    What only its file or its point's settings say must not undo what a person has said.
    """
    judged = upload.judged
    with service.db.read() as session:
        if not (stored := session.get(tables.Recording, recordings.key_of(judged.recording))):
            return
    recordings.require_the_same_origin(stored, upload.origin, upload.given.label)
    facts = recordings.columns_of(judged) | {"rpm": judged.recording.rpm}
    taken = {name: facts[name] for name in _FACTS if facts[name] and (name in stated or not getattr(stored, name))}
    correct(service, stored.id, Correction.model_validate(taken), model, upload.given.actor)


def under_present_settings(service: Service, row: tables.Recording, point: tables.Point) -> Judged | None:
    """A gateway's recording, judged by what has been said of its point since. None if that is nothing new."""
    then, now = recordings.place_of(row), point.place.with_nameplate(tachometer=None)
    if row.cause == "upload" or row.received < (point.repaired or 0) or _outline(then) == _outline(now):
        return None
    if audit.about(service.db, row.id, "recording.correct"):  # What a person said of this very one holds.
        return None
    recording = recordings.load(service, row)
    was_nominal = then.rpm and row.rpm and not row.speed and abs(row.rpm / then.rpm - 1) <= NAMEPLATE_ERROR
    return _judged_again(row, _at_speed(recording, None) if was_nominal and now.rpm else recording, now, None)


def _outline(place: Place) -> tuple[object, ...]:
    """What decides which lines are sought, and where."""
    return place.designations, place.other_orders, place.rpm, place.machine_class


def _facts(row: tables.Recording) -> Values:
    return {name: getattr(row, name) for name in _FACTS}


def _at_speed(recording: Recording, rpm: float | None) -> Recording:
    """A speed that varies keeps its shape."""
    if rpm and recording.rpm and recording.speed is not None:
        return replace(recording, rpm=rpm, speed=recording.speed * (rpm / recording.rpm))
    return replace(recording, rpm=rpm, speed=None)


def _judged_again(row: tables.Recording, recording: Recording, place: Place, model: Model | None) -> Judged:
    examined = examine(recording, Witnesses(place, model))
    kept = ("id", "time", "point", "load", "temperature")
    found = examined.diagnosis.model_copy(update={name: getattr(row.diagnosis, name, None) for name in kept})
    return Judged(recording, examined.place, found)
