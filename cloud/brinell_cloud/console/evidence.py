"""The part of a page that shows one stored recording, with another laid over it."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends

from brinell import recording as library
from brinell.diagnosis.advice import headline
from brinell.diagnosis.schema import Diagnosis
from brinell.fields import Id
from brinell.report.evidence import Overlay, evidence
from brinell.report.figures import Figure
from brinell.report.waterfall import Waterfalls
from brinell_cloud.errors import NotFoundError
from brinell_cloud.plant import corrections, points, recordings
from brinell_cloud.service import Service
from brinell_cloud.store.tables import Recording

MOST_OFFERED = 500
# Of a long recording that is asked for whole, which gives two million lines.
_MOST_SAMPLES = 2**22
_WATERFALL_ROWS, _WATERFALL_SAMPLES = 60, 2**17
# It bounds the memory that charts take.
_AT_ONCE = threading.Semaphore(2)


@dataclass(frozen=True)
class _Asked:
    recording: Id | None = None
    over: Id | Literal["baseline", "nothing"] = "baseline"
    whole: bool = False
    """Of a long recording, not only the stretch that its verdict describes."""


Asked = Annotated[_Asked, Depends()]


@dataclass(frozen=True)
class Shown:
    recording: Recording
    choices: Sequence[Recording]
    """Newest first, like ``others``, which can be laid over it."""
    others: Sequence[Recording]
    has_baseline: bool
    asked: _Asked
    figures: list[Figure]
    judged_again: Diagnosis | None
    """By its point's present settings, if those have changed."""
    is_before_a_repair: bool
    is_as_the_point: bool
    """Its verdict is the point's present one, which need not be said twice."""


def shown(service: Service, key: str, asked: _Asked, choices: Sequence[Recording] | None = None) -> Shown:
    """By default, the ``choices`` are its point's recordings."""
    with _AT_ONCE:
        return _shown(service, recordings.get(service.db, key), asked, choices)


def _shown(service: Service, row: Recording, asked: _Asked, choices: Sequence[Recording] | None) -> Shown:
    point = points.get(service.db, row.point) if row.point else None
    others = recordings.listed(service.db, MOST_OFFERED, 0, point=row.point, cause=None if point else "upload").items
    again = corrections.under_present_settings(service, row, point) if point else None
    recording, place = (
        (again.recording, again.place) if again else (recordings.load(service, row), recordings.place_of(row))
    )
    recording = recording.cut(0, _MOST_SAMPLES) if asked.whole else _judged_stretch(row, recording)
    baseline = recordings.baseline_for(service.db, row)
    by_name = {"baseline": baseline, "nothing": None}
    behind = by_name[asked.over] if asked.over in by_name else recordings.get(service.db, asked.over)
    overlays = [_overlay(service, behind, asked.over, recording.seconds)] if behind and behind.id != row.id else []
    found = again.diagnosis if again else row.diagnosis
    offered = {own.id: own for own in (*(others if choices is None else choices), row)}
    return Shown(
        row,
        sorted(offered.values(), key=lambda own: -own.time),
        [own for own in others if own.id != row.id],
        bool(baseline),
        asked,
        evidence(recording, place, overlays),
        again.diagnosis if again else None,
        bool(point and point.repaired and row.time < point.repaired),
        bool(found and point and point.diagnosis and headline(found) == headline(point.diagnosis)),
    )


def waterfalls(service: Service, point: str) -> list[Figure]:
    """Of recordings at even steps back from the newest, which sets the scales."""
    stored, drawn = recordings.listed(service.db, MOST_OFFERED, 0, point=point).items, Waterfalls()
    for brief in stored[:: 1 + (len(stored) - 1) // _WATERFALL_ROWS or 1]:
        try:
            row = recordings.get(service.db, brief.id)
            recording = _judged_stretch(row, recordings.load(service, row))
        except NotFoundError:  # It has expired meanwhile.
            continue
        drawn.add(row.time, recording.cut(0, _WATERFALL_SAMPLES), recordings.place_of(row))
    return drawn.figures()


def _judged_stretch(row: Recording, recording: library.Recording) -> library.Recording:
    if row.diagnosis and row.diagnosis.stretch:
        return recording.cut(*(round(seconds * recording.sample_rate) for seconds in row.diagnosis.stretch))
    return recording


def _overlay(service: Service, row: Recording, asked_as: str, seconds: float) -> Overlay:
    """No longer than what it is laid over, so that their floors compare."""
    recording = recordings.load(service, row).cut(0, round(seconds * row.sample_rate))
    return Overlay("baseline" if asked_as == "baseline" else "laid over", recording, recordings.place_of(row))
