"""Why a stored waveform cannot be trained on. Each is looked at once, and the answer is kept with it."""

from collections.abc import Sequence

from sqlalchemy import bindparam, update

from brinell.measure.screening import bridge_gaps, screen
from brinell.methods.extractor import MIN_WINDOW
from brinell_cloud.errors import NotFoundError
from brinell_cloud.plant import recordings
from brinell_cloud.service import Service
from brinell_cloud.store.tables import Recording

_KEEP = update(Recording).where(Recording.id == bindparam("key")).values(flaw=bindparam("found"))


def flaws_of(service: Service, rows: Sequence[Recording]) -> dict[str, str]:
    """By id, for those that have one."""
    flaws, learned = {}, []
    for row in rows:
        try:
            if not service.waveform_path(row.id).exists():
                raise NotFoundError
            if (flaw := row.flaw) is None:
                flaw = _flaw(service, recordings.get(service.db, row.id))
                learned.append({"key": row.id, "found": flaw})
        except NotFoundError:
            flaw = "its waveform is missing from the state folder"
        except OSError, ValueError, EOFError:
            flaw = "its waveform cannot be read"
        if flaw:
            flaws[row.id] = flaw
    if learned:
        with service.db.write() as session:
            session.connection().execute(_KEEP, learned)
    return flaws


def _flaw(service: Service, row: Recording) -> str:
    if row.state == "stopped":
        return "the machine was stopped"
    if row.samples < MIN_WINDOW:
        return f"it has fewer than {MIN_WINDOW} samples"
    screening = screen(bridge_gaps(recordings.load(service, row))[0])
    if defect := screening.unfit_for_training:
        return defect[0].lower() + defect[1:].removesuffix(".")
    return "a channel is flat for a whole window" if screening.whole.moments.repeats.max() >= MIN_WINDOW else ""
