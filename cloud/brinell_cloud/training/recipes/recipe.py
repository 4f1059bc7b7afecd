"""What every method's training has in common."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from brinell.methods.extractor import Extractor
from brinell_cloud.training.classifier import Classifier
from brinell_cloud.training.examples import Example
from brinell_cloud.training.features import Table
from brinell_cloud.training.settings import Progress


class Recipe(BaseModel):
    """Its fields are the method's options. Both steps see the training side only."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    paper_test_share: ClassVar[float] = 1 / 3
    learns_from_crops: ClassVar[bool] = False
    keeps_its_extractor: ClassVar[bool] = True
    """On retraining. A new search for its settings would make every cached feature useless."""

    @abstractmethod
    def configure(
        self, examples: Sequence[Example], window: int, rng: np.random.Generator, progress: Progress
    ) -> Extractor:
        """Settle how features are taken."""

    @abstractmethod
    def fit(self, table: Table, extractor: Extractor, rng: np.random.Generator, progress: Progress) -> Classifier:
        """Train on those features."""


def shape_of(examples: Sequence[Example], window: int) -> dict[str, Any]:
    """The settings that every extractor has."""
    recording = examples[0].recording
    return {"sample_rate": recording.sample_rate, "channels": len(recording.samples), "window": window}


def sample_windows(
    examples: Sequence[Example], extractor: Extractor, count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Training windows, spread over the recordings."""
    windows = []
    for number in np.resize(rng.permutation(len(examples)), count).tolist():
        example = examples[number]
        start = rng.choice(example.used_starts)
        windows.append(extractor.centred_window(example.recording.samples, start))
    return windows
