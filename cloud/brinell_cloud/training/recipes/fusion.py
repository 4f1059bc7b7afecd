"""Training of `fusion`: the searches of `mvmd-svm` over a wider pool, started from whole families of features."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from brinell.machine.bearing import known_figures, portable
from brinell.methods.extractor import Extractor
from brinell.methods.fusion import Fusion
from brinell_cloud.training.classifier import Classifier
from brinell_cloud.training.examples import Example
from brinell_cloud.training.features import Table
from brinell_cloud.training.optimisers import Budget
from brinell_cloud.training.recipes.mvmd_svm import MvmdSvmRecipe
from brinell_cloud.training.scaling import BlockScaler
from brinell_cloud.training.settings import Progress
from brinell_cloud.training.svm.fit import fit_svm

# Each family is the features whose names start so.
_FAMILIES = (
    ("spectrum",),
    ("spectrum_coarse",),
    ("spectrum_fine",),
    ("envelope",),
    ("mmde", "entropy"),
    ("impulsiveness", "skewness"),
    ("",),
)
_SAME_SPEED = 0.03


class FusionRecipe(MvmdSvmRecipe):
    learns_from_crops: ClassVar[bool] = False
    keeps_its_extractor: ClassVar[bool] = False  # Its pool depends on what the recordings come with.

    def configure(
        self, examples: Sequence[Example], window: int, rng: np.random.Generator, progress: Progress
    ) -> Extractor:
        settings = self.signal_path(examples, window, rng)
        if all(example.recording.rpm and known_figures(example.bearing) for example in examples):
            speeds, bearings = np.array([e.recording.rpm for e in examples]), {portable(e.bearing) for e in examples}
            middle = (speeds.min() + speeds.max()) / 2
            settings["kinematics"] = True
            if len(bearings) == 1 and speeds.max() <= (1 + _SAME_SPEED) * middle:
                settings |= {"usual_rpm": middle, "usual_bearing": bearings.pop()}
        return Fusion(**settings, skewness=True)

    def fit(self, table: Table, extractor: Extractor, rng: np.random.Generator, progress: Progress) -> Classifier:
        features = extractor.features()
        masks = [tuple(name.startswith(family) for name in features) for family in _FAMILIES]
        return fit_svm(
            table,
            BlockScaler(list(features.values())),
            Budget(self.population, self.iterations),
            rng,
            progress,
            families=[mask for mask in masks if any(mask)] if self.select else masks[-1:],
            selects=self.select,
        )
