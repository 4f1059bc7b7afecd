"""Simulated recordings, and small models trained on them."""

import subprocess
import sys
import tempfile
from copy import deepcopy
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np

from brinell.messages.samples import Frame, to_binary
from brinell.models.runtime import Model
from brinell.simulator import SimulatedMachine
from brinell_cloud.training.evaluation import train
from brinell_cloud.training.examples import Example
from brinell_cloud.training.features import FeatureCache
from brinell_cloud.training.recipes.fmd_dbn import _BUDGETS, Budget
from brinell_cloud.training.settings import TrainingSettings

from lives import Point

# In cycles per sample: the middle of a baseline's last band, and half its width.
WHINE, HALF_A_BAND = 0.441, 0.019
LABELS = ("healthy", "inner_race", "outer_race")
SMALL = {"population": 5, "iterations": 2}
OPTIONS = {"mvmd-svm": SMALL, "fusion": SMALL, "fmd-dbn": {"tune": False, "longest_filter": 12}}


def record(label="healthy", size=1.0, seed=1, **how):
    return SimulatedMachine(seed, "6205").record({} if label == "healthy" else {label: size}, **how)


def shaken(recording, velocity, hz=41):
    """With a tone of that many mm/s RMS on every axis; by default one that is no mode's."""
    peak = velocity / 1000 * 2 * np.pi * hz * np.sqrt(2) / 9.80665
    tone = peak * np.sin(2 * np.pi * hz * np.arange(len(recording)) / recording.sample_rate)
    return replace(recording, samples=recording.samples + tone)


@cache
def usual(take):
    return record(take=take, seconds=1.4)


def settled():
    """A point that has learned its baseline from a burst an hour."""
    return deepcopy(_settled())


@cache
def _settled():
    point = Point(rpm=1800, bearing="6205")
    for take in range(22):
        point.hear(usual(take))
    return point


def louder(recording, decibels):
    return replace(recording, samples=recording.samples * 10 ** (decibels / 20))


def whining(recording, decibels=17):
    """With a tone that makes a band that much louder: a change with no name, which leaves the RMS short of `act`."""
    in_band = abs(np.fft.rfftfreq(len(recording)) - WHINE) < HALF_A_BAND
    band = np.fft.irfft(np.fft.rfft(recording.samples) * in_band, len(recording))
    peaks = band.std(axis=1, keepdims=True) * np.sqrt(2 * (10 ** (decibels / 10) - 1))
    return replace(recording, samples=recording.samples + peaks * np.sin(2 * np.pi * WHINE * np.arange(len(recording))))


def frame(label="healthy", **how):
    return to_binary(Frame(record(label, **how)))


def examples(labels=LABELS, takes=3, seconds=2):
    return [
        Example(
            f"{label} {take}",
            record(label, take=100 + 10 * number + take, seconds=seconds),
            label,
            "none" if label == "healthy" else label,
            "6205",
        )
        for number, label in enumerate(labels)
        for take in range(takes)
    ]


@cache
def bundle(method="mvmd-svm", labels=LABELS):
    settings = TrainingSettings(
        method=method, options=OPTIONS[method], windows_per_file=4 if method == "fmd-dbn" else 10
    )
    with tempfile.TemporaryDirectory() as folder, patch.dict(_BUDGETS, quick=(Budget(4, 1), *_BUDGETS["quick"][1:])):
        return train(examples(labels), settings, "default", FeatureCache(Path(folder)))


@cache
def model(method="mvmd-svm", labels=LABELS):
    return Model(bundle(method, labels))


def save(path, recording):
    path.parent.mkdir(parents=True, exist_ok=True)
    header = f"Sample rate: {recording.sample_rate:g} Hz\nx (g),y (g),z (g)"
    np.savetxt(path, recording.samples.T, "%.5f", ",", header=header, comments="")
    return path


def brinell(*arguments, **options):
    command = [sys.executable, "-m", "brinell", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)
