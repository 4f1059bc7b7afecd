"""From a plant's labelled recordings, which are never tidy, to a set that training accepts."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import undefer

from brinell.errors import InputError
from brinell.measure.screening import bridge_gaps, screen
from brinell.methods.extractor import MIN_WINDOW
from brinell.recording import DEFAULT_WINDOW
from brinell_cloud.models import holdout
from brinell_cloud.plant.labels import ENOUGH_RECORDINGS, ENOUGH_WINDOWS
from brinell_cloud.plant.recordings import load
from brinell_cloud.service import Service
from brinell_cloud.store.documents import JobRequest
from brinell_cloud.store.tables import Recording
from brinell_cloud.training.examples import Example

# Past this, the labels with the most data give up their oldest recordings, so that memory stays bounded.
MAX_SAMPLES = 2**27


@dataclass(frozen=True)
class Dataset:
    """An example's `place` is its recording's id."""

    training: list[Example]
    held_out: list[Example]
    window: int
    left_out: Counter[str]
    """How many recordings were not used, by the reason."""


def gather(service: Service, request: JobRequest) -> Dataset:
    labelled = [row for row in _with_sides(service) if not request.points or row.point in request.points]
    if not labelled:
        raise InputError("there are no labelled recordings of those points")
    left_out: Counter[str] = Counter()

    def keep(found: list[Recording], kept: list[Recording], reason: str) -> list[Recording]:
        left_out[reason] += len(found) - len(kept)
        return kept

    # The channel count that covers the most labels wins, and then the one with the most recordings.
    shapes = defaultdict(list)
    for row in labelled:
        shapes[len(row.channels)].append(row)
    usable = keep(
        labelled,
        max(shapes.values(), key=lambda own: (len({row.label for row in own}), len(own))),
        "another channel count",
    )
    rate = min(row.sample_rate for row in usable)
    lengths = {row.id: int(row.samples * rate / row.sample_rate) for row in usable}
    typical = sorted(lengths.values())[len(usable) // 10]
    window = request.window or max(MIN_WINDOW, min(DEFAULT_WINDOW, 1 << max(typical, 1).bit_length() - 1))
    usable = keep(usable, [row for row in usable if lengths[row.id] >= window], "shorter than a window")
    usable = keep(usable, _within_memory(usable), "older than the newest that fit in memory")
    examples = {row.id: _example(service, row) for row in usable}
    usable = keep(usable, [row for row in usable if examples[row.id]], "a bad signal or a stopped machine")

    training = [row for row in usable if not row.held_out]
    counts, short = (
        Counter(row.label for row in training),
        {row.label for row in training if lengths[row.id] < ENOUGH_WINDOWS * window},
    )
    training = keep(
        training,
        [row for row in training if counts[row.label] >= ENOUGH_RECORDINGS or row.label not in short],
        "too few of their label",
    )
    if len({row.label for row in training}) < 2:
        why = "".join(f"; {count} left out for {reason}" for reason, count in (+left_out).items())
        raise InputError(f"fewer than two labels have enough recordings: three each, or one of four windows{why}")
    trained, held = (
        [e for row in side if (e := examples[row.id])] for side in (training, [row for row in usable if row.held_out])
    )
    return Dataset(trained, held, window, +left_out)


def _with_sides(service: Service) -> list[Recording]:
    query = select(Recording).where(Recording.label.is_not(None)).options(undefer(Recording.speed))
    with service.db.change() as session:  # So that two workers do not assign sides at once.
        labelled = list(session.scalars(query.order_by(Recording.time, Recording.id)))
        sides = holdout.assign(labelled)
        for row in labelled:
            row.held_out = sides.get(row.id, row.held_out)
    return labelled


def _within_memory(found: list[Recording]) -> list[Recording]:
    """Labels take turns to add their newest."""
    spent: Counter[str | None] = Counter()
    turns = []
    for row in reversed(found):
        turns.append((spent[row.label], size := row.samples * len(row.channels), row.id))
        spent[row.label] += size
    total, kept = 0, set()
    for _, size, key in sorted(turns):
        if (total := total + size) <= MAX_SAMPLES:
            kept.add(key)
    return [row for row in found if row.id in kept]


def _example(service: Service, row: Recording) -> Example | None:
    recording, _ = bridge_gaps(load(service, row))
    if not row.label or row.state == "stopped" or screen(recording).unfit_for_training:
        return None
    return Example(
        row.id, recording, row.label, row.fault, row.bearing, row.specimen, row.condition, labelled_by=row.labelled_by
    )
