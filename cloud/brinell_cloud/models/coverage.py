"""Which points a model fits, going by the newest waveform of each."""

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import aliased

from brinell.recording import RATE_TOLERANCE
from brinell_cloud.store.database import Database
from brinell_cloud.store.documents import CardInBrief
from brinell_cloud.store.tables import Point, Recording
from brinell_cloud.training.kinds import Kind

_NAMED = 5


class PointFit(BaseModel):
    point: str
    uses_model: bool
    fits: bool | None
    """Null until a waveform has come."""
    why: str | None = None
    """If it does not fit."""


def point_fits(db: Database, model: str, card: CardInBrief) -> list[PointFit]:
    own = aliased(Recording)
    newest = select(own.id).where(own.point == Point.id).order_by(own.time.desc()).limit(1).correlate(Point)
    query = select(Point.id, Point.model, Recording.channels, Recording.sample_rate, Recording.samples)
    query = query.select_from(Point).outerjoin(Recording, Recording.id == newest.scalar_subquery())
    with db.read() as session:
        found = session.execute(query.where(Point.retired.is_(None)).order_by(Point.id)).all()
    fits = []
    for point, used, channels, rate, samples in found:
        why = _misfit(card, Kind(len(channels), rate), samples) if channels else None
        fits.append(PointFit(point=point, uses_model=used == model, fits=not why if channels else None, why=why))
    return fits


def in_words(fits: list[PointFit]) -> str:
    if not (heard := [own for own in fits if own.uses_model and own.fits is not None]):
        return ""
    misfits = [own.point for own in heard if not own.fits]
    named = f", but not {', '.join(misfits[:_NAMED])}{' and more' * (len(misfits) > _NAMED)}" if misfits else ""
    return f"It fits {len(heard) - len(misfits)} of the {len(heard)} point(s) that use it{named}."


def _misfit(card: CardInBrief, sensor: Kind, samples: int) -> str | None:
    if not card.kind.serves(sensor):
        return f"It has {sensor}."
    if (1 + RATE_TOLERANCE) * samples / sensor.sample_rate < card.window / card.sample_rate:
        return f"Its recordings are shorter than a window of {card.window} samples."
    return None
