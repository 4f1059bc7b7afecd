"""The unlabelled recordings that would teach the most: where the model and the detectors differ, or neither knows."""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from sqlalchemy import Select, case, func, select

from brinell.diagnosis.decide import CONFIDENT
from brinell.diagnosis.schema import FLAGGED
from brinell.errors import InputError
from brinell.machine.bearing import known_figures
from brinell.measure.screening import bridge_gaps
from brinell.messages.desired import DEFAULT_MODEL
from brinell.models.runtime import Opinion
from brinell.modes import NO_FAULT
from brinell_cloud.labelled.flaws import flaws_of
from brinell_cloud.labelled.selection import ENOUGH_RECORDINGS
from brinell_cloud.models import versions
from brinell_cloud.plant import points, recordings
from brinell_cloud.plant.labels import BY_BASELINE
from brinell_cloud.service import Service
from brinell_cloud.store.tables import Recording

# Of the newest so many, the latest of each specimen in each state is weighed, up to the second number.
_NEWEST, _WEIGHED = 5000, 60
# The model hears this many samples of each.
_HEARD = 2**16
_SOURCE = func.coalesce(Recording.specimen, Recording.point, Recording.id)


class _Worth(IntEnum):
    NEW_SPECIMEN = 1
    UNSURE = 2
    UNKNOWN = 3
    DISPUTED = 4


@dataclass(frozen=True)
class Suggestion:
    recording: Recording
    worth: int
    why: str


def suggestions(service: Service, limit: int) -> list[Suggestion]:
    """The most telling first, and one of each specimen: a second would mostly teach the same."""
    with service.db.read() as session:
        rows = session.scalars(_latest_unlabelled()).all()
        by_people = select(_SOURCE, Recording.state).where(Recording.label.is_not(None))
        by_people = by_people.where(Recording.labelled_by != BY_BASELINE).group_by(_SOURCE, Recording.state)
        taught = set(map(tuple, session.execute(by_people.having(func.count() >= ENOUGH_RECORDINGS))))
    flaws, active = flaws_of(service, rows), service.registry.rollout().active
    places, found = points.by_id(service.db, (row.point for row in rows)), []
    for row in (row for row in rows if row.id not in flaws):
        model = active.get((places[row.point].model or "") if row.point else DEFAULT_MODEL)
        opinion = _opinion(service, model.digest, row.id) if model else None
        if lesson := _lesson(row, opinion, is_taught=(_source(row), row.state) in taught):
            found.append(Suggestion(row, *lesson))
    best: dict[str, Suggestion] = {}
    for suggestion in sorted(found, key=lambda own: -own.worth):
        best.setdefault(_source(suggestion.recording), suggestion)
    return list(best.values())[:limit]


def _source(row: Recording) -> str:
    return row.specimen or row.point or row.id


def _latest_unlabelled() -> Select:
    unlabelled = select(Recording.id, Recording.time, Recording.state, _SOURCE.label("source"))
    unlabelled = unlabelled.where(Recording.label.is_(None), Recording.state != "stopped")
    newest = unlabelled.order_by(Recording.time.desc()).limit(_NEWEST).subquery()
    age = func.row_number().over(partition_by=(newest.c.source, newest.c.state), order_by=newest.c.time.desc())
    ranked = select(newest.c.id, age.label("age")).subquery()
    troubled_first = case((Recording.state.in_(FLAGGED), 0), else_=1)
    latest = select(Recording).join(ranked, ranked.c.id == Recording.id).where(ranked.c.age == 1)
    return latest.order_by(troubled_first, Recording.time.desc()).limit(_WEIGHED)


@lru_cache(maxsize=4 * _WEIGHED)
def _opinion(service: Service, digest: str, key: str) -> Opinion | None:
    """None if the model does not fit the recording."""
    row = recordings.get(service.db, key)
    recording, _ = bridge_gaps(recordings.load(service, row).cut(0, _HEARD))
    try:
        return versions.loaded(service, digest).classify(recording.as_acceleration(), known_figures(row.bearing))
    except InputError:
        return None


def _lesson(row: Recording, opinion: Opinion | None, *, is_taught: bool) -> tuple[_Worth, str] | None:
    is_troubled = row.state in FLAGGED
    if opinion:
        if opinion.fault and (is_troubled if opinion.fault == NO_FAULT else row.state == "normal"):
            return _Worth.DISPUTED, f"The model says {opinion.label}, but the verdict was {row.state}."
        if not opinion.familiar:
            return _Worth.UNKNOWN, "It is unlike anything that the model was trained on."
        if opinion.confidence < CONFIDENT:
            return _Worth.UNSURE, f"The model is only {opinion.confidence:.0%} sure of {opinion.label}."
    if is_taught or (opinion and not is_troubled):
        return None
    if is_troubled and not opinion:
        return _Worth.UNKNOWN, "It shows something that no model knows yet."
    return _Worth.NEW_SPECIMEN, "People have labelled little or nothing of this specimen in this state."
