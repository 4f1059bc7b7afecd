"""One fit of a method: from examples to a classifier, and from that to a bundle."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from brinell.files.contents import channel_list
from brinell.methods.extractor import Extractor
from brinell.models.bundle import CLIPPED_SHARE, HEALTHY_LABELS, MODEL_LABELLED, Bundle, ModelCard, Score, SelfTest
from brinell.modes import NO_FAULT
from brinell_cloud.training.classifier import Classifier, verified_self_tests
from brinell_cloud.training.examples import Example, label_faults
from brinell_cloud.training.familiarity import familiarity_with
from brinell_cloud.training.features import FeatureCache, Table
from brinell_cloud.training.recipes import recipe_for
from brinell_cloud.training.settings import Progress, TrainingSettings
from brinell_cloud.training.splits import search_folds

# A sensor with fewer recordings than this may have been clipped by chance.
_LEAST_OF_A_SENSOR = 3


@dataclass(frozen=True)
class Fitted:
    examples: Sequence[Example]
    labels: list[str]
    extractor: Extractor
    classifier: Classifier
    self_tests: list[SelfTest]


def fit(
    examples: Sequence[Example],
    settings: TrainingSettings,
    cache: FeatureCache,
    rng: np.random.Generator,
    progress: Progress,
    earlier: Extractor | None = None,
) -> Fitted:
    """Everything that learns from data happens in here, so nothing else can see a test set."""
    recipe, labels = recipe_for(settings), sorted({example.label for example in examples})
    if earlier and recipe.keeps_its_extractor and earlier.channels == examples[0].kind.channels:
        extractor = earlier
    else:
        extractor = recipe.configure(examples, settings.window, rng, progress)
    table = cache.table(extractor, search_folds(examples, settings.window, rng), labels, progress)
    if recipe.learns_from_crops:
        table = _with_crops(table, examples, extractor, labels, cache, progress)
    classifier = recipe.fit(table, extractor, rng, progress)
    return Fitted(examples, labels, extractor, classifier, verified_self_tests(classifier, table.features))


def bundle(fitted: Fitted, name: str, seed: int, score: Score) -> Bundle:
    classifier = fitted.classifier
    choices = {example.channel_choice for example in fitted.examples}
    choice = choices.pop() if len(choices) == 1 else None
    card = ModelCard(
        name=name,
        version=1,
        extractor=fitted.extractor,
        channel_names=channel_list(choice) if choice else None,
        feature_names=list(fitted.extractor.features()),
        feature_mask=classifier.mask.tolist(),
        c_best=classifier.c_best,
        sigma_best=classifier.sigma_best,
        parameters=classifier.parameters | _about_the_data(fitted.examples),
        calibration=classifier.calibration,
        labels=fitted.labels,
        faults=label_faults(fitted.examples),
        familiarity=familiarity_with(fitted.examples, fitted.extractor.window),
        score=score,
        curves=classifier.curves,
        seed=seed,
        self_tests=fitted.self_tests,
    )
    return Bundle(card, classifier.graph)


def _with_crops(
    table: Table,
    examples: Sequence[Example],
    extractor: Extractor,
    labels: list[str],
    cache: FeatureCache,
    progress: Progress,
) -> Table:
    """Add three slightly shorter cuts of each training window, for the final fit alone.

    A few samples more or less can swap two modes in the ranking, and the classifier should know both outcomes.
    """
    spare = extractor.window // 16
    cuts = [
        [replace(example, starts=example.starts + shift) for example in examples]
        for shift in (0, spare // 2 + 1, spare)
    ]
    crops = cache.table(extractor.model_copy(update={"window": extractor.window - spare}), cuts, labels, progress)
    return Table(
        np.r_[table.features, crops.features],
        np.r_[table.labels, crops.labels],
        np.r_[table.folds, np.full(len(crops.labels), -1)],
    )


def _about_the_data(examples: Sequence[Example]) -> dict[str, float | str]:
    facts: dict[str, float | str] = {}
    by_specimen = defaultdict(list)
    for example in examples:
        by_specimen[example.specimen].append(example)
    sensors = [own for own in by_specimen.values() if len(own) >= _LEAST_OF_A_SENSOR]
    if clipped := max(fmean(example.is_clipped for example in group) for group in (examples, *sensors)):
        facts[CLIPPED_SHARE] = round(clipped, 3)
    healthy = [example for example in examples if example.fault == NO_FAULT]
    if healthy and all(example.is_model_labelled for example in healthy):
        facts[HEALTHY_LABELS] = MODEL_LABELLED
    return facts
