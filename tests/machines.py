"""Simulated recordings, and small models trained on them."""

import subprocess
import sys
import tempfile
from copy import deepcopy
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

from lives import Point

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


def hissing(recording, decibels=17):
    """With a sixth of its spectrum that much louder: a large change, but one that leaves the RMS short of `act`."""
    spectrum = np.fft.rfft(recording.samples)
    spectrum[:, 4 * spectrum.shape[1] // 6 : 5 * spectrum.shape[1] // 6] *= 10 ** (decibels / 20)
    return replace(recording, samples=np.fft.irfft(spectrum, len(recording)))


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
