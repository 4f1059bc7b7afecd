"""Ways to keep test data apart from training data, from the strictest to the paper's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from brinell.errors import InputError
from brinell_cloud.training.examples import Example
from brinell_cloud.training.settings import Split

HONEST_SPLITS: tuple[Split, ...] = ("specimen", "condition", "time")
MEANINGS: dict[str, str] = {
    "specimen": "tested on bearings that training never saw",
    "condition": "tested at an operating condition that training never saw, on bearings that it did see",
    "time": "tested on later samples of the same bearings; it says nothing about other bearings",
    "paper": "leaky: windows dealt at random, so test and training share samples",
}
MAX_TEST_FOLDS = 12
SEARCH_FOLDS = 3

Fold = tuple[list[Example], list[Example]]


class SplitError(InputError):
    """The data cannot be split that way."""


def holdout_folds(
    examples: Sequence[Example], split: Split | None, window: int, rng: np.random.Generator, test_share: float = 1 / 3
) -> tuple[Split, list[Fold]]:
    """(training, test) pairs. With no ``split``, the strictest that the data allows."""
    if split is None:
        for stricter in HONEST_SPLITS[:-1]:
            try:
                return holdout_folds(examples, stricter, window, rng)
            except SplitError:
                continue
        split = "time"
    if split == "paper":
        train, test = _deal_windows(examples, [1 - test_share], rng)
        folds = [(train, test)]
    elif split == "time":
        folds = [_earlier_and_later(examples, window, test_share)]
    else:
        groups = _deal_groups(examples, split, MAX_TEST_FOLDS)
        folds = [([example for other in groups if other is not test for example in other], test) for test in groups]
    for train, _ in folds:
        search_folds(train, window, np.random.default_rng(0))  # Fail now, not halfway through.
    return split, folds


def search_folds(examples: Sequence[Example], window: int, rng: np.random.Generator) -> list[list[Example]]:
    """Folds of the training side for the searches: the strictest there are, or the paper's after its own split."""
    if examples[0].rows is not None:
        return _deal_windows(examples, np.arange(1, SEARCH_FOLDS) / SEARCH_FOLDS, rng)
    for split, count in (("specimen", 2 * SEARCH_FOLDS), ("condition", SEARCH_FOLDS + 1)):
        try:
            return _deal_groups(examples, split, count)
        except SplitError:
            continue
    return _deal_stretches(examples, window)


def _by_label(examples: Sequence[Example]) -> list[list[Example]]:
    classes = defaultdict(list)
    for example in examples:
        classes[example.label].append(example)
    return list(classes.values())


def _too_small(example: Example) -> SplitError:
    return SplitError(
        f"{example.place}: label {example.label!r} has too little data to train, tune and test on; it needs three "
        "recordings, or one that is four windows long. Add data or use a smaller --window"
    )


def _deal_groups(examples: Sequence[Example], column: str, count: int) -> list[list[Example]]:
    """One specimen or condition to a fold, or several if there are more than ``count``."""
    groups = defaultdict(list)
    for example in sorted(examples, key=lambda example: example.label):
        if getattr(example, column) is None:
            raise SplitError(f"{example.place}: the {column} split needs a {column} for every recording")
        groups[getattr(example, column)].append(example)
    ordered = list(groups.values())
    folds = [
        [example for group in ordered[fold::count] for example in group] for fold in range(min(count, len(ordered)))
    ]
    for members in _by_label(examples):
        if sum(any(example.label == members[0].label for example in fold) for fold in folds) < 2:
            raise SplitError(
                f"{members[0].place}: label {members[0].label!r} has too few {column}s to leave one out; "
                "add some or choose another --split"
            )
    return folds


def _earlier_and_later(examples: Sequence[Example], window: int, test_share: float) -> Fold:
    """The end of each recording after a gap or, if a label's recordings are short, its last recordings."""
    train: list[Example] = []
    test: list[Example] = []
    for members in _by_label(examples):
        if min(len(example.recording) for example in members) >= 4 * window:
            for example in members:
                length = len(example.recording)
                boundary = min(int(length * (1 - test_share)), length - window - window // 4)
                gap = min(window, max(window // 4, (length - boundary) // 8))
                train.append(example.cut(0, boundary, window))
                test.append(example.cut(boundary + gap, length, window))
        elif len(members) >= 3:
            boundary = len(members) - max(1, round(len(members) * test_share))
            train += members[:boundary]
            test += members[boundary:]
        else:
            raise _too_small(min(members, key=lambda example: len(example.recording)))
    return train, test


def _deal_stretches(examples: Sequence[Example], window: int) -> list[list[Example]]:
    """Consecutive stretches of each label's data, cutting recordings only if there are too few to go round."""
    folds: list[list[Example]] = [[] for _ in range(SEARCH_FOLDS)]
    for members in _by_label(examples):
        stretches = members
        if len(members) < SEARCH_FOLDS:
            stretches = []
            for example in members:
                length = len(example.recording)
                edges = np.linspace(0, length, min(SEARCH_FOLDS, length // window) + 1).astype(int)
                stretches += [example.cut(start, stop, window) for start, stop in pairwise(edges)]
        if len(stretches) < 2:
            raise _too_small(members[0])
        for number, stretch in enumerate(stretches):
            folds[number * SEARCH_FOLDS // len(stretches)].append(stretch)
    return [fold for fold in folds if fold]


def _deal_windows(
    examples: Sequence[Example], boundaries: Sequence[float] | np.ndarray, rng: np.random.Generator
) -> list[list[Example]]:
    """Each label's windows at random, in shares that end at ``boundaries``."""
    parts: list[list[Example]] = [[] for _ in range(len(boundaries) + 1)]
    for members in _by_label(examples):
        counts = [example.windows for example in members]
        part_of = np.searchsorted(boundaries, (rng.permutation(sum(counts)) + 0.5) / sum(counts))
        if len(np.unique(part_of)) < len(parts):
            raise _too_small(members[0])
        for example, own in zip(members, np.split(part_of, np.cumsum(counts)[:-1]), strict=True):
            rows = np.arange(example.windows) if example.rows is None else example.rows
            for number in np.unique(own):
                parts[number].append(replace(example, rows=rows[own == number]))
    return parts
