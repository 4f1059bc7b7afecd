"""Labelled recordings, checked and cut into windows before any long work starts."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.verdict import examine
from brinell.diagnosis.witnesses import Witnesses
from brinell.errors import InputError
from brinell.files.manifest import read_manifest
from brinell.machine.nameplate import Nameplate
from brinell.machine.place import Place
from brinell.measure.screening import bridge_gaps, screen
from brinell.models.bundle import MODEL_LABELLED
from brinell.models.runtime import Model
from brinell.modes import LabelFault
from brinell.recording import DEFAULT_WINDOW, Recording
from brinell_cloud.training.kinds import Kind, best_kind, distinct

MAX_WINDOWS = 120
MAX_CLASSES = 200
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Example:
    """A labelled recording, or a stretch of one."""

    place: str
    """Where it came from, for messages."""
    recording: Recording
    label: str
    fault: LabelFault | None = None
    bearing: str | None = None
    specimen: str | None = None
    condition: str | None = None
    channel_choice: str | None = None
    labelled_by: str | None = None
    mounting: Place | None = None
    """The machine and the sensor's place on it, where more is known than the bearing."""
    starts: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    """First sample of each window; `prepare` sets it."""
    rows: np.ndarray | None = None
    """The windows in use, if not all. Only the paper's split deals out single windows."""
    is_clipped: bool = False
    """`prepare` sets it, since downsampling hides it."""

    @property
    def is_model_labelled(self) -> bool:
        return MODEL_LABELLED in (self.labelled_by or "")

    @property
    def kind(self) -> Kind:
        return Kind(len(self.recording.samples), self.recording.sample_rate)

    @property
    def used_starts(self) -> np.ndarray:
        return self.starts if self.rows is None else self.starts[self.rows]

    @property
    def windows(self) -> int:
        return len(self.used_starts)

    @cached_property
    def unaided(self) -> Diagnosis:
        """Its diagnosis with no model."""
        return self.diagnosed(None)

    def diagnosed(self, model: Model | None) -> Diagnosis:
        place = self.mounting or Place(nameplate=Nameplate(bearing=self.bearing))
        return examine(self.recording, Witnesses(place, model)).diagnosis

    def cut(self, start: int, stop: int, window: int) -> Example:
        """A stretch that is a recording of its own, so nothing computed on it can see the rest."""
        count = int(np.sum((self.starts >= start) & (self.starts + window <= stop)))
        return replace(self, recording=self.recording.cut(start, stop), starts=_spread(stop - start, window, count))


def load_examples(manifest: Path) -> list[Example]:
    examples, said = [], set[str]()
    for row in read_manifest(manifest):
        if row.left_out:
            log.warning("%s, %s, is left out: %s.", row.place, row.file.name, row.left_out)
            continue
        recording = compact(row.read())
        for remark in (remark for remark in recording.remarks if remark not in said):
            log.warning("%s: %s", row.place, remark)
        said.update(recording.remarks)
        examples.append(
            Example(
                row.place,
                recording,
                row.label,
                row.fault,
                row.bearing,
                row.specimen,
                row.condition,
                row.channels,
                row.labelled_by,
            )
        )
    return examples


def window_of(manifest: Path) -> int:
    return min((row.window for row in read_manifest(manifest) if row.window), default=DEFAULT_WINDOW)


def compact(recording: Recording) -> Recording:
    """Single precision halves the memory of a training set, and is finer than any accelerometer."""
    return replace(recording, samples=recording.samples.astype(np.float32, copy=False))


def prepare(
    examples: Sequence[Example], window: int, windows_per_file: int | None, rate: float | None = None
) -> list[Example]:
    """Check the set, bring it to one sample rate so that the rate gives no label away, and place windows."""
    _check_labels(examples)
    _check_channels(examples)
    if not rate:
        examples, rate = _of_one_kind(examples)
        _check_labels(examples)
    # Halved each time the set doubles past 128 recordings: memory stays flat, and cached features mostly stay valid.
    most = max(4, MAX_WINDOWS >> (len(examples) // 128).bit_length())
    prepared = []
    for example in examples:
        bridged, _ = bridge_gaps(example.recording)
        recording = compact(replace(bridged.as_acceleration().at_rate(rate), sample_rate=rate))
        if len(recording) < window:
            raise InputError(
                f"{example.place}: too few samples: {len(recording)} at {rate:g} Hz, and a window takes {window}; "
                "use a longer recording or a smaller --window"
            )
        screening = screen(bridged)
        if defect := screening.unfit_for_training:
            raise InputError(f"{example.place}: {defect}")
        count = windows_per_file or min(4 * len(recording) // window - 3, most)
        starts, is_clipped = _spread(len(recording), window, count), example.is_clipped or screening.is_only_clipped
        prepared.append(replace(example, recording=recording, starts=starts, is_clipped=is_clipped))
    return prepared


def label_faults(examples: Sequence[Example]) -> dict[str, LabelFault]:
    """What each label stands for, where that is given."""
    seen: dict[str, Example] = {}
    for example in examples:
        if example.fault and (other := seen.setdefault(example.label, example)).fault != example.fault:
            raise InputError(
                f"{example.place}: label {example.label!r} stands for {example.fault} here and for "
                f"{other.fault} in {other.place}; give each label one fault"
            )
    return {label: example.fault for label, example in seen.items() if example.fault}


def _check_labels(examples: Sequence[Example]) -> None:
    labels = {example.label for example in examples}
    if not examples:
        raise InputError("there are no labelled recordings to train on")
    if len(labels) == 1:
        raise InputError(
            f"{examples[0].place}: every recording is labelled {examples[0].label!r}; training needs two labels or more"
        )
    if len(labels) > MAX_CLASSES:
        raise InputError(f"there are {len(labels)} labels, and the limit is {MAX_CLASSES}")
    label_faults(examples)


def _check_channels(examples: Sequence[Example]) -> None:
    first = examples[0]
    if other := next((example for example in examples if example.kind.channels != first.kind.channels), None):
        raise InputError(
            f"{other.place}: it has {other.kind.channels} channel(s), but {first.place} has "
            f"{first.kind.channels}; choose the same channels in every recording"
        )


def _of_one_kind(examples: Sequence[Example]) -> tuple[Sequence[Example], float]:
    """Those that a model learns from, and its rate."""
    sensors = [example.kind for example in examples]

    def members(kind: Kind) -> list[Example]:
        return [example for example in examples if kind.learns_from(example.kind)]

    if not all(map((kind := min(sensors)).learns_from, sensors)):
        kind = best_kind(distinct(sensors), sensors, lambda kind: len({e.label for e in members(kind)}) > 1)
    for example in examples:
        if not kind.learns_from(example.kind):
            log.warning("%s is left out: it has %s, and the model is for %s.", example.place, example.kind, kind)
    if faster := [example for example in members(kind) if not kind.is_same_as(example.kind)]:
        slowest = examples[sensors.index(kind)].place
        log.warning("%d recording(s) are downsampled to the %g Hz of %s.", len(faster), kind.sample_rate, slowest)
    return members(kind), kind.sample_rate


def _spread(length: int, window: int, count: int) -> np.ndarray:
    return np.unique(np.linspace(0, length - window, max(count, 1)).astype(int))
