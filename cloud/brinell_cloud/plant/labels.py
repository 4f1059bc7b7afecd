"""The labels of recordings: the fault database that retraining draws on."""

from collections.abc import Sequence
from itertools import starmap

from pydantic import computed_field
from pydantic.dataclasses import dataclass
from sqlalchemy import ColumnElement, case, func, select, update
from sqlalchemy.orm import Session

from brinell.errors import InputError
from brinell.machine.bearing import PARTS
from brinell.models.bundle import MODEL_LABELLED
from brinell.modes import NO_FAULT, implied_fault
from brinell.recording import DEFAULT_WINDOW
from brinell_cloud.access import audit
from brinell_cloud.errors import NotFoundError
from brinell_cloud.store.database import Database
from brinell_cloud.store.tables import Recording

HEALTHY = "healthy"
# Stands in `labelled_by` where no person gave the label.
BY_BASELINE = f"baseline ({MODEL_LABELLED})"
# A label needs this many recordings to train on, or one of this many windows; and as many specimens for a fair test.
ENOUGH_RECORDINGS, ENOUGH_WINDOWS, ENOUGH_SPECIMENS = 3, 4, 3


@dataclass(frozen=True)
class LabelClass:
    label: str
    fault: str | None
    recordings: int
    specimens: int
    held_out: int
    shortest: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def missing(self) -> str | None:
        """What training still lacks."""
        if self.recordings < ENOUGH_RECORDINGS and self.shortest < ENOUGH_WINDOWS * DEFAULT_WINDOW:
            return f"Needs {ENOUGH_RECORDINGS - self.recordings} more recording(s) to train on."
        if not self.fault:
            return "Say which fault this label stands for, or the model cannot name a part by it."
        if (lacking := ENOUGH_SPECIMENS - self.specimens) > 0:
            return f"Trains now; {lacking} more specimen(s) would allow a test on an unseen bearing."
        return None


def label(
    db: Database, keys: Sequence[str], text: str | None, fault: str | None, specimen: str | None, actor: str
) -> int:
    """No ``text`` takes the labels off."""
    chosen = Recording.id.in_(keys)
    with db.write() as session:
        if missing := set(keys) - set(session.scalars(select(Recording.id).where(chosen))):
            raise NotFoundError(f"there is no recording {min(missing)}")
        if specimen:
            session.execute(update(Recording).where(chosen).values(specimen=specimen))
        return set_label(session, [chosen], text or None, fault, actor)


def set_label(
    session: Session, where: Sequence[ColumnElement[bool]], text: str | None, fault: str | None, actor: str
) -> int:
    """A label stands for one fault throughout: the one given, the one it has elsewhere, or the one its name implies."""
    relabel = update(Recording).where(*where).values(label=text, fault=None, labelled_by=actor)
    changed = list(session.scalars(relabel.returning(Recording.id)))
    if text:
        elsewhere = select(Recording.fault).where(Recording.label == text, Recording.fault.is_not(None)).limit(1)
        implied = implied_fault(text)
        # A label such as "imbalance" may well stand for a healthy bearing.
        known = session.scalar(elsewhere) or (implied if implied in (NO_FAULT, *PARTS) else None)
        if fault and known and fault != known:
            raise InputError(f"label {text!r} stands for {known}, not {fault}; choose another label")
        session.execute(update(Recording).filter_by(label=text, fault=None).values(fault=fault or known or implied))
    if changed:
        audit.record(session, actor, "recording.label", text or "(none)", recordings=changed)
    return len(changed)


def label_baseline(session: Session, point: str, keys: list[str]) -> None:
    """A baseline that has finished learning vouches for those of its recordings whose bearing was checked."""
    own = Recording.id.in_(keys), Recording.point == point
    set_label(
        session, [*own, Recording.state == "normal", Recording.labelled_by.is_(None)], HEALTHY, NO_FAULT, BY_BASELINE
    )


def classes(db: Database) -> list[LabelClass]:
    query = select(
        Recording.label,
        func.max(Recording.fault),
        func.count(),
        func.count(Recording.specimen.distinct()),
        func.count(case((Recording.held_out.is_(True), 1))),
        func.min(Recording.samples),
    )
    with db.read() as session:
        found = session.execute(
            query.where(Recording.label.is_not(None)).group_by(Recording.label).order_by(Recording.label)
        )
        return list(starmap(LabelClass, found))
