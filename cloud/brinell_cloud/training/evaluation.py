"""Honest scores: fit on one side of a split, answer on the other. Training is that, then one fit on everything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix, f1_score
from sklearn.neighbors import KNeighborsClassifier

from brinell.methods.extractor import Extractor
from brinell.models.bundle import Bundle, Score
from brinell.models.runtime import Model
from brinell_cloud.training.examples import Example, prepare
from brinell_cloud.training.features import FeatureCache
from brinell_cloud.training.pipeline import Fitted, bundle, fit
from brinell_cloud.training.recipes import recipe_for
from brinell_cloud.training.settings import Progress, Split, TrainingSettings, silent
from brinell_cloud.training.splits import MEANINGS, holdout_folds
from brinell_cloud.training.verdicts import Tally, tally


@dataclass(frozen=True, eq=False)
class Trial:
    """One fold of one repeat."""

    repeat: int
    split: Split
    fitted: Fitted
    test: Sequence[Example]
    truth: np.ndarray
    answers: np.ndarray
    sample: tuple[np.ndarray, np.ndarray]
    """Kept features and labels of some hundred test windows, for a report's maps."""


def train(
    examples: Sequence[Example],
    settings: TrainingSettings,
    name: str,
    cache: FeatureCache,
    progress: Progress = silent,
    *,
    earlier: Extractor | None = None,
) -> Bundle:
    """``earlier`` is the extractor of a version that was trained with the same settings."""
    recipe_for(settings)
    examples = prepare(examples, settings.window, settings.windows_per_file, settings.sample_rate)
    measured = score(list(_trials(examples, settings, cache, 0, progress, earlier)))
    rng = np.random.default_rng(settings.seed)
    fitted = fit(examples, settings, cache, rng, _within("Final model", progress), earlier)
    return bundle(fitted, name, settings.seed, measured)


def evaluate(
    examples: Sequence[Example],
    settings: TrainingSettings,
    cache: FeatureCache,
    progress: Progress = silent,
    *,
    repeats: int = 1,
    snr_db: float | None = None,
) -> list[Trial]:
    """Each repeat has its own noise, its own random split and its own searches."""
    recipe_for(settings)
    clean = prepare(examples, settings.window, settings.windows_per_file, settings.sample_rate)
    trials: list[Trial] = []
    for repeat in range(repeats):
        rng = np.random.default_rng([settings.seed, repeat, 1])
        # After resampling, or the recordings that were resampled would come out cleaner.
        noisy = clean if snr_db is None else [_with_noise(example, snr_db, rng) for example in clean]
        report = _within(f"Repeat {repeat + 1} of {repeats}", progress) if repeats > 1 else progress
        trials += _trials(noisy, settings, cache, repeat, report)
    return trials


def score(trials: Sequence[Trial]) -> Score:
    truth, answers = np.concatenate([t.truth for t in trials]), np.concatenate([t.answers for t in trials])
    return Score(
        split=trials[0].split,
        meaning=MEANINGS[trials[0].split],
        accuracy=np.mean(truth == answers),
        macro_f1=f1_score(truth, answers, average="macro"),
        windows=len(truth),
        confusion=confusion_matrix(truth, answers, labels=range(len(trials[0].fitted.labels))).tolist(),
    )


def summarise(trials: Sequence[Trial], against: Model | None = None) -> dict[str, Any]:
    """What `evaluate` prints. The deviation is over repeats or, if there is one repeat, over its folds."""
    total, first = score(trials), trials[0].fitted
    repeats = [[trial for trial in trials if trial.repeat == number] for number in range(trials[-1].repeat + 1)]
    accuracies = [score(group).accuracy for group in (repeats if len(repeats) > 1 else [[t] for t in trials])]
    confusion = np.array(total.confusion)
    hits, told, true = confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1)
    tallies = _tallies(repeats[0], total, against)
    return total.model_dump() | {
        "method": first.extractor.method,
        "accuracy_std": float(np.std(accuracies)),
        "repeats": len(repeats),
        "folds": len(repeats[0]),
        "rms_baseline": float(np.concatenate([_right_by_rms_alone(trial) for trial in trials]).mean()),
        "labels": first.labels,
        "classes": {
            label: {"precision": h / max(p, 1), "recall": h / max(t, 1), "f1": 2 * h / max(p + t, 1), "windows": t}
            for label, h, p, t in zip(first.labels, hits.tolist(), told.tolist(), true.tolist(), strict=True)
        },
        "verdicts": tallies["new"].model_dump(exclude={"flagged"}) if tallies else None,
        "comparison": {name: own.model_dump() for name, own in tallies.items()},
        "chosen": [_choices(trial.fitted) for trial in trials],
    }


def _trials(
    examples: Sequence[Example],
    settings: TrainingSettings,
    cache: FeatureCache,
    repeat: int,
    progress: Progress,
    earlier: Extractor | None = None,
) -> Iterator[Trial]:
    rng = np.random.default_rng([settings.seed, repeat])
    share = recipe_for(settings).paper_test_share if settings.split == "paper" else 1 / 3
    split, folds = holdout_folds(examples, settings.split, settings.window, rng, share)
    for number, (training, test) in enumerate(folds, 1):
        report = _within(f"Fold {number} of {len(folds)}", progress)
        fitted = fit(training, settings, cache, rng, report, earlier)
        table = cache.table(fitted.extractor, [test], fitted.labels, report)
        kept, step = table.features[:, fitted.classifier.columns], 1 + len(table.labels) // 600
        answers, _ = fitted.classifier.predict(kept)
        yield Trial(repeat, split, fitted, test, table.labels, answers, (kept[::step].copy(), table.labels[::step]))


def _within(step: str, progress: Progress) -> Progress:
    return lambda stage, done, total, best: progress(f"{step}: {stage}", done, total, best)


def _with_noise(example: Example, snr_db: float, rng: np.random.Generator) -> Example:
    samples = example.recording.samples
    level = samples.std(axis=1, keepdims=True) * np.float32(10 ** (-snr_db / 20))
    noisy = samples + level * rng.standard_normal(samples.shape, np.float32)
    return replace(example, recording=replace(example.recording, samples=noisy))


def _right_by_rms_alone(trial: Trial) -> np.ndarray:
    """The same split with each channel's RMS as the only features. A method has to beat this to mean anything."""
    window = trial.fitted.extractor.window

    def levels(examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
        rows = [e.recording.samples[:, s : s + window].std(axis=1) for e in examples for s in e.used_starts]
        return np.log(np.add(rows, 1e-30)), np.repeat([e.label for e in examples], [e.windows for e in examples])

    known, (rows, labels) = levels(trial.fitted.examples), levels(trial.test)
    return KNeighborsClassifier(min(5, len(known[0]))).fit(*known).predict(rows) == labels


def _tallies(trials: Sequence[Trial], measured: Score, against: Model | None) -> dict[str, Tally]:
    """The diagnosis of each held-out recording whose fault is known, with no model, a given one and its own."""
    known = [(trial, example) for trial in trials for example in trial.test if example.fault]
    if trials[0].split == "paper" or not known:
        return {}
    models = {trial: Model(bundle(trial.fitted, "evaluation", 0, measured)) for trial in trials}
    diagnoses = {
        "no_model": [example.unaided for _, example in known],
        **({"active": [example.diagnosed(against) for _, example in known]} if against else {}),
        "new": [example.diagnosed(models[trial]) for trial, example in known],
    }
    faults = [example.fault or "" for _, example in known]
    return {name: tally(faults, found) for name, found in diagnoses.items()}


def _choices(fitted: Fitted) -> dict[str, Any]:
    classifier = fitted.classifier
    kept = [name for name, keep in zip(fitted.extractor.features(), classifier.mask, strict=True) if keep]
    settings = fitted.extractor.model_dump(include={"alpha", "bands", "modes", "filter_length"})
    return (
        {"features": kept, "c_best": classifier.c_best, "sigma_best": classifier.sigma_best}
        | settings
        | classifier.parameters
    )
