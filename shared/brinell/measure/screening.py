"""Which of a recording's channels can be judged. One bad axis is set aside; it does not discard the others."""

from dataclasses import dataclass, replace

import numpy as np

from brinell.dsp.gaps import bridged
from brinell.measure.quality import Defect, find_defects, find_unusable
from brinell.measure.signal import Signal
from brinell.recording import Recording
from brinell.units import VELOCITY_SCALES


@dataclass(frozen=True)
class Screening:
    whole: Signal
    usable: Signal | None
    """The channels that have something to measure, be it with a defect."""
    sound: Signal | None
    defects: dict[int, Defect]
    """By the channel's row in the whole."""

    @property
    def clipped(self) -> Signal | None:
        return self.whole.only([row for row, defect in self.defects.items() if defect.is_clipping])

    @property
    def is_only_clipped(self) -> bool:
        """Whether it has defects, and all of them are clipping, which a model can be trained on."""
        return bool(self.defects) and all(defect.is_clipping for defect in self.defects.values())

    @property
    def unfit_for_training(self) -> str | None:
        """Why, if it is."""
        return next((defect.text for defect in self.defects.values() if not defect.is_clipping), None)

    @property
    def complaints(self) -> list[str]:
        return [defect.text for defect in self.defects.values()]


def screen(recording: Recording) -> Screening:
    whole = Signal(recording)
    defects = find_unusable(whole)
    usable = whole.only([row for row in whole.rows if row not in defects])
    if usable:
        defects |= find_defects(usable)
    if recording.unit in VELOCITY_SCALES:  # Only now: clipping and dropouts show in what the sensor sent.
        whole = Signal(recording.as_acceleration(), is_derived=True)
        usable = usable and whole.only(usable.rows)
    sound = whole.only([row for row in whole.rows if row not in defects])
    return Screening(whole, usable, sound, dict(sorted(defects.items())))


def bridge_gaps(recording: Recording) -> tuple[Recording, int]:
    """The recording with its few missing samples filled in, and at how many moments that was done."""
    if recording.speed is not None:
        recording = replace(recording, speed=bridged(recording.speed))
    present = np.isfinite(recording.samples)
    if present.all():
        return recording, 0
    samples = np.array([bridged(channel) for channel in recording.samples])
    filled = (np.isfinite(samples) & ~present).any(axis=0)
    return replace(recording, samples=samples), int(filled.sum())
