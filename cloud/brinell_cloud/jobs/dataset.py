"""From the usable recordings to examples that training takes."""

from collections.abc import Sequence

from sqlalchemy import bindparam, select, update

from brinell_cloud.labelled import selection
from brinell_cloud.plant import recordings
from brinell_cloud.service import Service
from brinell_cloud.store.documents import Scope
from brinell_cloud.store.tables import Recording
from brinell_cloud.training.examples import Example

_GIVE_SIDE = update(Recording).where(Recording.id == bindparam("key"), Recording.held_out.is_(None))


def settled(service: Service, scope: Scope) -> selection.Selection:
    """The selection, once each of its recordings has its side for good. Another worker may be giving sides too."""
    while not (chosen := selection.select(service, scope)).obstacle:
        held = {row.id for row in chosen.held_out}
        if not (sides := [{"key": row.id, "side": row.id in held} for row in chosen.usable if row.held_out is None]):
            break
        with service.db.change() as session:
            session.connection().execute(_GIVE_SIDE.values(held_out=bindparam("side")), sides)
    return chosen


def newest_held_out(service: Service, limit: int) -> list[Recording]:
    query = select(Recording).where(Recording.held_out.is_(True), Recording.label.is_not(None), Recording.flaw == "")
    with service.db.read() as session:
        found = session.scalars(query.order_by(Recording.time.desc()).limit(limit))
        return [row for row in found if service.waveform_path(row.id).exists()]


def examples_of(service: Service, rows: Sequence[Recording]) -> list[Example]:
    """An example's `place` is its recording's id."""
    return [_example(service, row, recordings.get(service.db, row.id)) for row in rows]


def _example(service: Service, row: Recording, in_full: Recording) -> Example:
    return Example(
        place=row.id,
        recording=recordings.load(service, in_full),
        label=row.label or "",
        fault=row.fault,
        bearing=row.bearing,
        specimen=row.specimen,
        condition=row.condition,
        labelled_by=row.labelled_by,
        mounting=recordings.place_of(in_full),
    )
