"""From examples to a bundle whose score was measured on data that training never touched."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import confusion_matrix, f1_score

from brinell.files.contents import channel_list
from brinell.methods import AnyExtractor, MvmdSvm
from brinell.models.bundle import Bundle, ModelCard, Score
from brinell_cloud.training.classifier import Classifier, verified_self_tests
from brinell_cloud.training.examples import Example, label_faults, prepare
from brinell_cloud.training.features import FeatureCache
from brinell_cloud.training.optimisers import Budget
from brinell_cloud.training.settings import Progress, TrainingSettings, silent
from brinell_cloud.training.splits import holdout_folds, search_folds
from brinell_cloud.training.svm.fit import fit_svm


@dataclass(frozen=True)
class Trained:
    bundle: Bundle
    classifier: Classifier


def train(
    examples: Sequence[Example],
    settings: TrainingSettings,
    name: str,
    cache: Path,
    progress: Progress = silent,
) -> Trained:
    examples = prepare(examples, settings.window, settings.windows_per_file)
    rng = np.random.default_rng(settings.seed)
    split, folds = holdout_folds(examples, settings.split, settings.window, rng)
    labels = sorted({example.label for example in examples})
    features = FeatureCache(cache, progress)
    recording = examples[0].recording
    extractor: AnyExtractor = MvmdSvm(
        sample_rate=recording.sample_rate, channels=len(recording.samples), window=settings.window
    )
    budget = Budget(**settings.options)
    truth, answers = [], []
    for training, test in folds:
        classifier = fit_svm(
            features.table(extractor, search_folds(training, settings.window, rng), labels),
            budget,
            rng,
            progress,
        )
        table = features.table(extractor, [test], labels)
        truth += table.labels.tolist()
        answers += classifier.predict(table.features[:, classifier.columns])[0].tolist()
    score = Score(
        split=split,
        accuracy=np.mean(np.equal(truth, answers)),
        macro_f1=f1_score(truth, answers, average="macro"),
        windows=len(truth),
        confusion=confusion_matrix(truth, answers).tolist(),
    )
    table = features.table(extractor, search_folds(examples, settings.window, rng), labels)
    classifier = fit_svm(table, budget, rng, progress)
    choices = {example.channel_choice for example in examples}
    choice = choices.pop() if len(choices) == 1 else None
    card = ModelCard(
        name=name,
        version=1,
        extractor=extractor,
        channel_names=channel_list(choice) if choice else None,
        feature_names=list(extractor.features()),
        feature_mask=classifier.mask.tolist(),
        c_best=classifier.c_best,
        sigma_best=classifier.sigma_best,
        calibration=classifier.calibration,
        labels=labels,
        faults=label_faults(examples),
        score=score,
        seed=settings.seed,
        self_tests=verified_self_tests(classifier, table.features),
    )
    return Trained(Bundle(card, classifier.graph), classifier)
