"""The SVM with its searches, as one scikit-learn estimator."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC

from brinell_cloud.training.optimisers import Budget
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
        self.svc_ = SVC(
            C=best.c, gamma=best.sigma, kernel=best.kernel, class_weight="balanced", decision_function_shape="ovo"
        )
        self.svc_.fit(x[:, self.columns_], labels)
        self.margins_, self.right_ = map(np.concatenate, zip(*scorer.out_of_fold(best), strict=True))
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.classes_[self.svc_.predict(x[:, self.columns_])]

    def answer(self, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the kept columns alone: each row's label index, and that label's smallest pairwise margin."""
        labels, decisions = self.svc_.predict(kept), self.svc_.decision_function(kept)
        if decisions.ndim == 1:
            return labels, np.abs(decisions)
        columns, signs = pair_tables(len(self.classes_))
        return labels, (np.take_along_axis(decisions, columns[labels], axis=1) * signs[labels]).min(axis=1)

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
