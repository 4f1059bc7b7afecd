"""The SVM with its searches, as one scikit-learn estimator."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC

from brinell_cloud.training.optimisers import Budget
from brinell_cloud.training.optimisers.search import cores
from brinell_cloud.training.settings import Progress, reporter, silent
from brinell_cloud.training.svm.export import pair_tables
from brinell_cloud.training.svm.folds import Candidate, FoldScorer
from brinell_cloud.training.svm.search import clearly_better, plain_start, select, tune

_MARGIN_WEIGHT = 0.1


class GndoMpaSvm(ClassifierMixin, BaseEstimator):
    """MPA tunes (C, sigma), GNDO selects features, MPA tunes again, and `SVC` fits the result.

    The paper scores every mask with a whole MPA search; alternating the two costs some 1/170 of that.
    ``sizes`` gives the columns of each feature. With ``families``, a list of masks, the search starts from
    the best of them under a linear or an RBF kernel, and moves away only for a gain that holds across folds.
    """

    def __init__(
        self,
        sizes: Sequence[int] | None = None,
        families: Sequence[tuple[bool, ...]] = (),
        selects: bool = True,
        budget: Budget = Budget(),  # noqa: B008 (It is frozen.)
        random_state: int = 0,
    ) -> None:
        self.sizes = sizes
        self.families = families
        self.selects = selects
        self.budget = budget
        self.random_state = random_state

    def fit(self, x: np.ndarray, y: np.ndarray, folds: np.ndarray, progress: Progress = silent) -> Self:
        """``x`` is scaled; ``folds`` gives each row's fold, or -1 for the final fit alone."""
        self.classes_, labels = np.unique(y, return_inverse=True)
        sizes = np.ones(x.shape[1], int) if self.sizes is None else np.array(self.sizes)
        scorer = FoldScorer(
            x[folds >= 0], sizes, labels[folds >= 0], folds[folds >= 0], _MARGIN_WEIGHT if self.families else 0
        )
        self.best_ = best = self._search(scorer, progress)
        self.columns_ = np.repeat(best.mask, sizes)
        with ThreadPoolExecutor(cores()) as pool:
            final = pool.submit(_fitted, best, x[:, self.columns_], labels)
            checks = pool.map(partial(_out_of_fold, best, scorer), np.unique(scorer.folds))
            self.margins_, self.right_ = map(np.concatenate, zip(*checks, strict=True))
        self.svc_ = final.result()
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.classes_[self.svc_.predict(x[:, self.columns_])]

    def answer(self, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the kept columns alone: each row's label index, and that label's smallest pairwise margin."""
        return _answer(self.svc_, kept)

    def _search(self, scorer: FoldScorer, progress: Progress) -> Candidate:
        rng = np.random.default_rng(self.random_state)
        everything = (True,) * len(scorer.sizes)
        best = plain_start(scorer, self.families) if self.families else Candidate(everything, 1.0, 1.0)
        self.curves_: dict[str, list[float]] = {}
        stages = (("MPA", tune), ("GNDO", select), ("MPA again", tune))
        for stage, search in stages if self.selects else stages[:1]:
            found, outcome = search(scorer, best, self.budget, rng, reporter(progress, stage, self.budget.iterations))
            self.curves_[stage] = outcome.curve
            if not self.families or clearly_better(scorer, found, best):
                best = found
        return best


def _fitted(candidate: Candidate, kept: np.ndarray, labels: np.ndarray) -> SVC:
    settings = {"C": candidate.c, "gamma": candidate.sigma, "kernel": candidate.kernel}
    return SVC(**settings, class_weight="balanced", decision_function_shape="ovo").fit(kept, labels)


def _answer(svc: SVC, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    labels, decisions = svc.predict(kept), svc.decision_function(kept)
    if decisions.ndim == 1:
        return labels, np.abs(decisions)
    columns, signs = pair_tables(len(svc.classes_))
    return labels, (np.take_along_axis(decisions, columns[labels], axis=1) * signs[labels]).min(axis=1)


def _out_of_fold(candidate: Candidate, scorer: FoldScorer, fold: int) -> tuple[np.ndarray, np.ndarray]:
    """The winners' margins on one fold, and whether they were right. Confidence rests on these, so they are exact."""
    kept, is_held = scorer.features[:, np.repeat(candidate.mask, scorer.sizes)], scorer.folds == fold
    labels, margins = _answer(_fitted(candidate, kept[~is_held], scorer.labels[~is_held]), kept[is_held])
    return margins, labels == scorer.labels[is_held]
