"""The steps of the methods as scikit-learn estimators, for use in a `Pipeline`.

Windows that overlap must not be scored against each other. The searches therefore take `groups`, one for each
recording or specimen; with none, they fold each class's rows in their order.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import TypeAdapter
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.utils.validation import check_is_fitted, validate_data

from brinell.dsp.checks import as_signal
from brinell.errors import InputError
from brinell.machine.bearing import known_figures
from brinell.methods import AnyExtractor
from brinell.methods.extractor import Extractor
from brinell_cloud.training.dbn.network import DeepBeliefNetwork
from brinell_cloud.training.optimisers import Budget
from brinell_cloud.training.splits import SEARCH_FOLDS
from brinell_cloud.training.svm.estimator import GndoMpaSvm

__all__ = ["DeepBeliefNetwork", "GndoSelector", "MpaSvm", "WindowFeatures"]


class WindowFeatures(TransformerMixin, BaseEstimator):
    """From ``(windows, channels, samples)`` or ``(windows, samples)`` to a method's feature columns."""

    def __init__(
        self,
        method: str = "mvmd-svm",
        sample_rate: float = 12_000,
        rpm: float | None = None,
        bearing: str | None = None,
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.sample_rate = sample_rate
        self.rpm = rpm
        self.bearing = bearing
        self.settings = settings

    def fit(self, x: ArrayLike, y: ArrayLike | None = None) -> Self:
        channels, window = np.atleast_2d(np.asarray(x)[0]).shape
        shape = {"method": self.method, "sample_rate": self.sample_rate, "channels": channels, "window": window}
        orders = {"kinematics": True} if self.method == "fusion" and self.rpm and known_figures(self.bearing) else {}
        self.extractor_: Extractor = TypeAdapter(AnyExtractor).validate_python(shape | orders | (self.settings or {}))
        return self

    def transform(self, x: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        extractor, bearing = self.extractor_, known_figures(self.bearing)
        mask, rows = np.ones(len(extractor.features()), bool), []
        for window in np.asarray(x):
            signal = as_signal(window, min_samples=1)
            if signal.shape != (extractor.channels, extractor.window):
                raise InputError(f"it was fitted on {(extractor.channels, extractor.window)}, not {signal.shape}")
            rows.append(extractor.extract(signal, np.zeros(1, int), mask, self.rpm, bearing))
        return np.concatenate(rows)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        widths = self.extractor_.features().items()
        return np.array([name if n == 1 else f"{name}.{k}" for name, n in widths for k in range(n)], object)


class _Searched(BaseEstimator):
    """It expects features scaled to about [0, 1]."""

    def __init__(self, population: int = 20, iterations: int = 20, random_state: int = 0) -> None:
        self.population = population
        self.iterations = iterations
        self.random_state = random_state

    def _search(self, x: ArrayLike, y: ArrayLike, groups: ArrayLike | None, *, selects: bool) -> GndoMpaSvm:
        rows, labels = validate_data(self, x, y)
        splitter = StratifiedKFold(SEARCH_FOLDS) if groups is None else StratifiedGroupKFold(SEARCH_FOLDS)
        folds = np.empty(len(rows), int)
        for number, (_, held) in enumerate(splitter.split(rows, labels, groups)):
            folds[held] = number
        if lone := [label for label in np.unique(labels) if len(set(folds[labels == label])) < 2]:
            raise InputError(f"class {lone[0]} has too few rows or groups to fold")
        svm = GndoMpaSvm(None, (), selects, Budget(self.population, self.iterations), self.random_state)
        self.curves_ = svm.fit(rows, labels, folds).curves_
        return svm


class GndoSelector(SelectorMixin, _Searched):
    """Keeps the columns that GNDO finds best for an SVM tuned by MPA."""

    def fit(self, x: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        self.support_ = self._search(x, y, groups, selects=True).columns_
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_


class MpaSvm(ClassifierMixin, _Searched):
    """An RBF SVM whose ``c_best_`` and ``sigma_best_`` (LIBSVM's gamma) MPA tunes."""

    def fit(self, x: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        self.svm_ = self._search(x, y, groups, selects=False)
        self.classes_, self.c_best_, self.sigma_best_ = self.svm_.classes_, self.svm_.best_.c, self.svm_.best_.sigma
        return self

    def predict(self, x: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.svm_.predict(validate_data(self, x, reset=False))
