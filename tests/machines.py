"""Simulated recordings, and small models trained on them."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from brinell.messages.samples import Frame, to_binary
from brinell.models.runtime import Model
from brinell.simulator import SimulatedMachine
from brinell_cloud.training.evaluation import train
from brinell_cloud.training.examples import Example
from brinell_cloud.training.features import FeatureCache
from brinell_cloud.training.settings import TrainingSettings

LABELS = ("healthy", "inner_race", "outer_race")
SMALL = {"population": 5, "iterations": 2}
OPTIONS = {"mvmd-svm": SMALL, "fusion": SMALL, "fmd-dbn": {"tune": False, "longest_filter": 12}}


def record(label="healthy", size=1.0, seed=1, **how):
    return SimulatedMachine(seed, "6205").record({} if label == "healthy" else {label: size}, **how)


def shaken(recording, velocity, hz=30):
    """With a tone of that many mm/s RMS on every axis."""
    peak = velocity / 1000 * 2 * np.pi * hz * np.sqrt(2) / 9.80665
    tone = peak * np.sin(2 * np.pi * hz * np.arange(len(recording)) / recording.sample_rate)
    return replace(recording, samples=recording.samples + tone)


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
    settings = TrainingSettings(method=method, options=OPTIONS[method], windows_per_file=10)
    with tempfile.TemporaryDirectory() as folder:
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
