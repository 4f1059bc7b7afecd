"""Training of `fmd-dbn`, after the LMWOA-FMD-IDBN paper."""

from collections.abc import Sequence
from functools import cache
from typing import ClassVar, Literal

import numpy as np

from brinell.dsp.spectra import envelope_entropy
from brinell.methods.extractor import Extractor
from brinell.methods.fmd_dbn import FmdDbn
from brinell_cloud.training.classifier import Classifier
from brinell_cloud.training.dbn.fit import fit_dbn
from brinell_cloud.training.dbn.network import Activation, DeepBeliefNetwork
from brinell_cloud.training.examples import Example
from brinell_cloud.training.features import Table
from brinell_cloud.training.optimisers import Budget, Optimiser, Outcome, lmwoa, minimise
from brinell_cloud.training.recipes.recipe import Recipe, sample_windows, shape_of
from brinell_cloud.training.scaling import BlockScaler
from brinell_cloud.training.settings import Progress, reporter
from brinell_cloud.training.svm.fit import fit_svm

_SAMPLED_WINDOWS = 6
_SHORTEST_FILTER = 8
# Of FMD's search, of the network's search, and the RBMs' passes.
_BUDGETS = {"quick": (Budget(8, 5), Budget(6, 3), 20), "paper": (Budget(15, 10), Budget(20, 15), 300)}
# In heavy noise the mode's features say far less than the input's spectrum does, so they weigh less.
_WEIGHTS = {"sample_entropy": 2, "envelope_spectrum": 12, "spectrum_fine": 200}


class FmdDbnRecipe(Recipe):
    paper_test_share: ClassVar[float] = 0.3

    features: Literal["default", "paper"] = "default"
    """The paper's have filters up to 200 long, no spectrum of the input, and each column scaled to [0, 1]."""
    longest_filter: int | None = None
    budget: Literal["quick", "paper"] = "quick"
    decompose: bool = True
    activation: Activation = "hardswish"
    tune: bool = True
    classifier: Literal["dbn", "svm"] = "dbn"

    def configure(
        self, examples: Sequence[Example], window: int, rng: np.random.Generator, progress: Progress
    ) -> Extractor:
        extractor = FmdDbn(
            **shape_of(examples, window), decompose=self.decompose, input_spectrum=self.features != "paper"
        )
        if not self.decompose:
            return extractor
        # Least envelope entropy favours long filters, which fit the noise of a short window.
        longest = self.longest_filter or (200 if self.features == "paper" else window // 64)
        signals = [rng.choice(window) for window in sample_windows(examples, extractor, _SAMPLED_WINDOWS, rng)]
        return search_fmd(extractor, signals, longest, _BUDGETS[self.budget][0], rng, progress)[0]

    def fit(self, table: Table, extractor: Extractor, rng: np.random.Generator, progress: Progress) -> Classifier:
        features = extractor.features()
        weights = None if self.features == "paper" else [_WEIGHTS[name] for name in features]
        scaler = BlockScaler(list(features.values()), None if self.features == "paper" else 16, weights)
        _, budget, pretraining = _BUDGETS[self.budget]
        if self.classifier == "svm":
            return fit_svm(table, scaler, budget, rng, progress, families=[(True,) * len(features)], selects=False)
        network = DeepBeliefNetwork(
            activation=self.activation, pretraining=pretraining, random_state=int(rng.integers(2**31))
        )
        return fit_dbn(table, scaler, network, budget if self.tune else None, rng, progress)


def search_fmd(
    extractor: FmdDbn,
    signals: Sequence[np.ndarray],
    longest_filter: int,
    budget: Budget,
    rng: np.random.Generator,
    progress: Progress,
    optimiser: Optimiser = lmwoa,
) -> tuple[FmdDbn, Outcome]:
    """The bands (3 to 10), modes (2 to bands) and filter length that give the least mean envelope entropy."""
    longest = np.clip(longest_filter, _SHORTEST_FILTER, min(extractor.window // 2, 1024))

    def decode(position: np.ndarray) -> FmdDbn:
        bands = round(3 + 7 * position[0])
        length = round(_SHORTEST_FILTER + (longest - _SHORTEST_FILTER) * position[2])
        return extractor.model_copy(
            update={"bands": bands, "modes": round(2 + (bands - 2) * position[1]), "filter_length": length}
        )

    @cache
    def entropy(trial: FmdDbn) -> float:
        return float(np.mean([envelope_entropy(trial.best_mode(signal)) for signal in signals]))

    report = reporter(progress, "LMWOA, FMD", budget.iterations)
    outcome = minimise(optimiser, lambda position, _: entropy(decode(position)), 3, budget, rng, on_iteration=report)
    return decode(outcome.position), outcome
