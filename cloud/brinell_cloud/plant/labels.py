"""The labels of recordings: the fault database that retraining draws on."""

import re
from collections.abc import Mapping, Sequence

from sqlalchemy import ColumnElement, and_, func, select, update
from sqlalchemy.orm import Session

from brinell.errors import InputError
from brinell.machine.bearing import PARTS
from brinell.models.bundle import MODEL_LABELLED
from brinell.modes import NO_FAULT, implied_fault
from brinell_cloud.access import audit
from brinell_cloud.errors import ConflictError, NotFoundError
from brinell_cloud.store.database import Database
from brinell_cloud.store.documents import LabelChanges
from brinell_cloud.store.tables import Recording

HEALTHY = "healthy"
# Stands in `labelled_by` where no person gave the label.
BY_BASELINE = f"baseline ({MODEL_LABELLED})"


def spelling(text: str) -> str:
    """The same for all ways to write one label, such as `Outer race` and `outer_race`."""
    return re.sub(r"[\s_-]+", " ", text.casefold())


def in_use(session: Session, *where: ColumnElement[bool]) -> dict[str, str | None]:
    """Each label, with what it stands for."""
    query = select(Recording.label, func.max(Recording.fault)).where(Recording.label.is_not(None), *where)
    return {text or "": fault for text, fault in session.execute(query.group_by(Recording.label))}


def as_written(text: str, known: Mapping[str, object]) -> str:
    """As it is among ``known``, if it is there in any spelling."""
    return next((other for other in known if spelling(other) == spelling(text)), text)


def names(db: Database) -> list[str]:
    with db.read() as session:
        return sorted(in_use(session))


def label(db: Database, changes: LabelChanges, actor: str) -> int:
    chosen, has_label = Recording.id.in_(changes.recordings), "label" in changes.model_fields_set
    if changes.fault and not changes.label:
        raise InputError("give the label that stands for this fault")
    if not has_label and not changes.specimen:
        raise InputError("give a label or a specimen")
    with db.change() as session:
        present = dict(session.execute(select(Recording.id, Recording.label).where(chosen)).all())
        if missing := set(changes.recordings) - present.keys():
            raise NotFoundError(f"there is no recording {min(missing)}")
        if changes.specimen:
            session.execute(update(Recording).where(chosen).values(specimen=changes.specimen))
            audit.record(session, actor, "recording.specimen", changes.specimen, recordings=list(present))
        if has_label:
            _require_unchanged(present, changes)
            set_label(session, [chosen], changes.label or None, changes.fault, actor)
    return len(present)


def redefine(db: Database, text: str, name: str | None, fault: str | None, actor: str) -> int:
    """Change what a label stands for, or its name. With another label's name, it joins that one."""
    with db.change() as session:
        known = in_use(session)
        if (text := as_written(text, known)) not in known:
            raise NotFoundError(f"there is no label {text!r}")
        name, fault = _settled(session, Recording.label == text, name or text, fault or known[text])
        rewrite = update(Recording).filter_by(label=text).values(label=name, fault=fault)
        changed = session.scalars(rewrite.returning(Recording.id)).all()
        audit.record(session, actor, "label.change", text, name=name, fault=fault, before=known[text])
    return len(changed)


def set_label(
    session: Session, where: Sequence[ColumnElement[bool]], text: str | None, fault: str | None, actor: str
) -> None:
    """No ``text`` takes the labels off."""
    if text:
        text, fault = _settled(session, and_(*where), text, fault)
    relabel = update(Recording).where(*where).values(label=text, fault=fault, labelled_by=actor)
    if changed := list(session.scalars(relabel.returning(Recording.id))):
        audit.record(session, actor, "recording.label", text or "(none)", recordings=changed)


def label_for(session: Session, fault: str) -> str:
    """The mode's own name, unless people use that for something else."""
    known, text = in_use(session), HEALTHY if fault == NO_FAULT else fault
    while known.get(as_written(text, known)) not in (None, fault):
        text += " fault"
    return text


def label_baseline(session: Session, point: str, keys: list[str]) -> None:
    """A baseline that has finished learning vouches for those of its recordings whose bearing was checked."""
    own = Recording.id.in_(keys), Recording.point == point
    set_label(
        session, [*own, Recording.state == "normal", Recording.labelled_by.is_(None)], HEALTHY, NO_FAULT, BY_BASELINE
    )


def _settled(session: Session, chosen: ColumnElement[bool], text: str, fault: str | None) -> tuple[str, str | None]:
    """How the ``chosen`` recordings' label is written, and what it stands for: one way and one fault throughout."""
    elsewhere, own = in_use(session, chosen.is_not(True)), in_use(session, chosen)
    text, implied = as_written(text, elsewhere), implied_fault(text)
    # A label such as "imbalance" may well stand for a healthy bearing.
    if fault and implied in (NO_FAULT, *PARTS) and fault != implied:
        raise InputError(f"label {text!r} stands for {implied}, not {fault}; choose another label")
    if fault and elsewhere.get(text) not in (None, fault):
        raise InputError(
            f"label {text!r} stands for {elsewhere[text]}, not {fault}; choose another label, or correct that class"
        )
    fault = fault or elsewhere.get(text) or own.get(as_written(text, own)) or implied
    session.execute(update(Recording).filter_by(label=text, fault=None).values(fault=fault))
    return text, fault


def _require_unchanged(present: Mapping[str, str | None], changes: LabelChanges) -> None:
    for key, now in present.items():
        is_as_wanted = spelling(now or "") == spelling(changes.label or "")
        if changes.was.get(key, now) != now and not is_as_wanted:
            state = f"been labelled {now!r}" if now else "lost its label"
            raise ConflictError(f"recording {key} has {state} since you last saw it; reload, and decide again")
