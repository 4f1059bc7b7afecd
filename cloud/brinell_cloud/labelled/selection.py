"""Which labelled recordings are usable. The class table, a job and the export all ask `select`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import sqlalchemy

from brinell.methods.extractor import MIN_WINDOW
from brinell.recording import DEFAULT_WINDOW, RATE_TOLERANCE
from brinell_cloud.labelled import holdout
from brinell_cloud.labelled.flaws import flaws_of
from brinell_cloud.models.versions import standing_version
from brinell_cloud.plant.labels import BY_BASELINE
from brinell_cloud.service import Service
from brinell_cloud.store.documents import Scope
from brinell_cloud.store.tables import Recording
from brinell_cloud.training.examples import MAX_CLASSES
from brinell_cloud.training.kinds import Kind, best_kind, distinct

# A label needs this many recordings to train on, or one of this many windows.
ENOUGH_RECORDINGS, ENOUGH_WINDOWS = 3, 4
# Past this, the labels with the most data give up their oldest recordings, so that memory stays bounded.
MAX_SAMPLES = 2**27
# The window is made to fit all but this share of the recordings.
_SHORT_SHARE = 0.1
_REASONS_TOLD = 8
TOO_FEW = "its label has too few recordings to train on"


@dataclass
class Selection:
    """Its lists are oldest first."""

    labelled: Sequence[Recording]
    kind: Kind | None = None
    window: int = DEFAULT_WINDOW
    left_out: dict[str, str] = field(default_factory=dict)
    """Why, by the recording's id."""
    held_out: list[Recording] = field(default_factory=list)
    training: list[Recording] = field(default_factory=list)

    @property
    def usable(self) -> list[Recording]:
        return [row for row in self.labelled if row.id not in self.left_out]

    @property
    def obstacle(self) -> str | None:
        """Why a job would fail, if it would."""
        labels = len({row.label for row in self.training})
        if labels > MAX_CLASSES:
            return f"there are {labels} labels, and the limit is {MAX_CLASSES}"
        if labels < 2:
            return "fewer than two labels have enough usable recordings: three each, or one of four windows"
        return None

    @property
    def losses(self) -> str:
        """Sentences on the commonest reasons to leave out."""
        reasons = Counter(self.left_out.values()).most_common(_REASONS_TOLD)
        return " ".join(f"{count} recording(s) were left out: {why}." for why, count in reasons)

    def leave_out(self, rows: Sequence[Recording], why: str) -> None:
        self.left_out |= dict.fromkeys((row.id for row in rows), why)

    def windows_in(self, row: Recording) -> int:
        ratio = self.kind.sample_rate / row.sample_rate if self.kind else 1
        return (row.samples if ratio >= 1 - RATE_TOLERANCE else int(row.samples * ratio)) // self.window

    def enough_of(self, rows: list[Recording]) -> list[Recording]:
        """Of one label's: all, or if they are few, those that are long enough to be cut up."""
        return rows if len(rows) >= ENOUGH_RECORDINGS else [r for r in rows if self.windows_in(r) >= ENOUGH_WINDOWS]


def select(service: Service, scope: Scope) -> Selection:
    """What the scope leaves open stays as in the model's last version, if it can be trained so."""
    query = sqlalchemy.select(Recording).where(Recording.label.is_not(None)).order_by(Recording.time, Recording.id)
    with service.db.read() as session:
        labelled, standing = session.scalars(query).all(), standing_version(session, scope.model)
    usual_points = standing.settings.points if standing and standing.settings else None
    points = set((usual_points if scope.points is None else scope.points) or [])
    elsewhere = [row for row in labelled if points and row.point not in points]
    left_out = dict.fromkeys((row.id for row in elsewhere), "it is not from the model's points")
    if not (sensors := [row.kind for row in labelled if row.id not in left_out]):
        return Selection(labelled, left_out=left_out)

    @cache
    def for_kind(kind: Kind) -> Selection:
        chosen = Selection(labelled, kind, left_out=dict(left_out))
        is_usual = standing and kind.is_same_as(standing.card.kind)
        _keep_fitting(chosen, kind, scope.window or (standing.card.window if standing and is_usual else None))
        chosen.left_out |= flaws_of(service, chosen.usable)  # Last, since it may have to read them.
        _deal_sides(chosen)
        return chosen

    choices = distinct(
        Kind(scope.channels or own.channels, scope.sample_rate or own.sample_rate) for own in set(sensors)
    )
    usual = [kind for kind in choices if standing and kind.is_same_as(standing.card.kind)]
    if usual and not for_kind(usual[-1]).obstacle:
        return for_kind(usual[-1])
    return for_kind(best_kind(choices, sensors, lambda kind: not for_kind(kind).obstacle))


def _keep_fitting(chosen: Selection, kind: Kind, window: int | None) -> None:
    for row in chosen.usable:
        if not kind.learns_from(row.kind):
            chosen.leave_out([row], f"it has {row.kind}, and the model is for {kind}")
    chosen.window = window or _window_for(chosen.usable, kind)
    short = [row for row in chosen.usable if not chosen.windows_in(row)]
    chosen.leave_out(short, f"it is shorter than a window of {chosen.window} samples")
    chosen.leave_out(_beyond_memory(chosen.usable), "it is older than the newest that fit in memory")


def _deal_sides(chosen: Selection) -> None:
    """A label that is then left with too little to train on goes altogether."""
    held = holdout.held_out(chosen.usable, chosen.labelled, lambda rows: bool(rows) and chosen.enough_of(rows) == rows)
    by_label = defaultdict(list)
    for row in chosen.usable:
        by_label[row.label].append(row)
    for members in by_label.values():
        trained = {row.id for row in chosen.enough_of([row for row in members if row.id not in held])}
        used = trained | held if trained else set()
        chosen.leave_out([row for row in members if row.id not in used], TOO_FEW)
    chosen.held_out = [row for row in chosen.usable if row.id in held]
    chosen.training = [row for row in chosen.usable if row.id not in held]


def _window_for(rows: Sequence[Recording], kind: Kind) -> int:
    lengths = sorted(row.samples * kind.sample_rate / row.sample_rate for row in rows)
    window = DEFAULT_WINDOW
    while lengths and window > MIN_WINDOW and window > (1 + RATE_TOLERANCE) * lengths[int(_SHORT_SHARE * len(lengths))]:
        window //= 2
    return window


def _beyond_memory(rows: Sequence[Recording]) -> list[Recording]:
    """Labels take turns to add their newest, and what people labelled comes before what baselines did."""
    spent: Counter[str | None] = Counter()
    turns = []
    for row in sorted(rows, key=lambda row: (row.labelled_by == BY_BASELINE, -row.time)):
        turns.append((spent[row.label], row))
        spent[row.label] += row.samples * len(row.channels)
    total, beyond = 0, []
    for _, row in sorted(turns, key=lambda turn: turn[0]):
        if (total := total + row.samples * len(row.channels)) > MAX_SAMPLES:
            beyond.append(row)
    return beyond


def sensor_kinds(service: Service) -> list[Kind]:
    """Of the labelled recordings, fastest first."""
    width = sqlalchemy.func.json_array_length(Recording.channels)
    query = sqlalchemy.select(width, Recording.sample_rate).where(Recording.label.is_not(None)).distinct()
    with service.db.read() as session:
        return distinct(Kind(*row) for row in session.execute(query))
