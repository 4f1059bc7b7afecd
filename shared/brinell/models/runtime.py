"""Inference: features that the mask keeps, then the bundle's ONNX graph."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from brinell.dsp.checks import as_channels, check_samples
from brinell.errors import BundleError, InputError, MisfitError
from brinell.machine.bearing import Bearing, known_figures
from brinell.models.bundle import MAX_BUNDLE_BYTES, Bundle
from brinell.models.familiarity import outline
from brinell.recording import RATE_TOLERANCE, Recording


@dataclass(frozen=True)
class Prediction:
    label: str
    confidence: float
    """The calibrated probability that the label is right."""
    start: float
    """Seconds into the recording."""


@dataclass(frozen=True)
class Opinion:
    """A model's view of a whole recording."""

    windows: list[Prediction]
    label: str
    """The one with the most confidence behind it."""
    confidence: float
    """Windows that dissent lower it."""
    fault: str | None
    familiar: bool
    knows: set[str]
    """What the model's labels stand for."""
    is_health_confirmed: bool
    assumption: str | None
    is_proven: bool = False
    """Its confidence was measured on specimens that it had never seen."""
    quirks: dict[str, float] = field(default_factory=dict)
    """What this machine showed in recordings that people confirmed as healthy, with the scores."""

    def could_name(self, faults: list[str]) -> bool:
        """A model that was never shown any of these faults has no label for them."""
        return not faults or not self.knows or not self.knows.isdisjoint(faults)


class Graph:
    """An ONNX classifier on one thread: callers bring their own threads."""

    def __init__(self, content: bytes) -> None:
        import onnxruntime  # Only here, as a diagnosis with no model can do without the wait.

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"], enable_fallback=0)

    def run(self, features: np.ndarray) -> list[np.ndarray]:
        """Each row's label index and margin."""
        return self._session.run(["label", "margin"], {"features": features})


class Model:
    """A bundle that has passed its self-test. Threads may share it."""

    def __init__(self, bundle: Bundle) -> None:
        self.card = bundle.card
        self.extractor = bundle.card.extractor
        self._mask = np.array(self.card.feature_mask)
        tests = self.card.self_tests
        try:
            self._graph = Graph(bundle.graph)
            labels, margins = self._graph.run(np.array([test.features for test in tests], np.float32))
            agrees = labels.tolist() == [test.label for test in tests] and np.allclose(
                margins, [test.margin for test in tests], rtol=0.02, atol=0.02
            )
        except Exception as error:  # ONNX Runtime's errors share no other root.
            raise BundleError(f"the bundle's graph does not run: {error}") from error
        if not agrees:
            raise BundleError("the bundle fails its self-test: the graph does not answer as it did in training")

    def predict(
        self, window: ArrayLike, *, rpm: float | None = None, bearing: Bearing | str | None = None
    ) -> Prediction:
        """Classify one ``(channels, window)`` array that is at the model's sample rate."""
        signal = as_channels(window)
        check_samples(signal, self.extractor.window)
        self._check_channels(len(signal))
        if signal.shape[1] != self.extractor.window:
            raise InputError(
                f"predict takes {self.extractor.window} samples, not {signal.shape[1]}; "
                "brinell.diagnose takes a whole recording"
            )
        return self._predict(signal, rpm, known_figures(bearing) if isinstance(bearing, str) else bearing)[0]

    def classify(self, recording: Recording, bearing: Bearing | None = None) -> Opinion:
        """Classify each whole window of a recording, downsampled to the model's rate if need be."""
        self.check_fit(len(recording.samples), recording.sample_rate)
        signal = recording.at_rate(self.extractor.sample_rate).samples
        check_samples(signal, self.extractor.window)
        windows = self._predict(signal, recording.rpm, bearing)
        support: dict[str, float] = defaultdict(float)
        for window in windows:
            support[window.label] += window.confidence / len(windows)
        label = max(support, key=support.__getitem__)
        card, seen = self.card, outline(signal)
        return Opinion(
            windows=windows,
            label=label,
            confidence=min(support[label], 1.0),
            fault=card.faults.get(label),
            familiar=card.familiarity.covers(seen, label),
            knows=set(card.faults.values()),
            is_health_confirmed=card.is_health_confirmed,
            assumption=self.extractor.assumption(self._mask, recording.rpm, bearing),
            is_proven=card.score.split == "specimen",
            quirks=card.familiarity.quirks_of(seen),
        )

    def check_fit(self, channels: int, sample_rate: float) -> None:
        self._check_channels(channels)
        if self.extractor.sample_rate / sample_rate > 1 + RATE_TOLERANCE:
            raise MisfitError(
                f"model {self.card.name} needs {self.extractor.sample_rate:g} Hz or more, and the recording "
                f"is at {sample_rate:g} Hz; train a model at that rate"
            )

    def warm_up(self) -> None:
        """Compile or load the kernels now, not on the first recording."""
        noise = np.random.default_rng(0).standard_normal((self.extractor.channels, self.extractor.window))
        self.classify(Recording(noise, self.extractor.sample_rate, rpm=1800), Bearing.from_geometry(9, 8, 39))

    def _check_channels(self, channels: int) -> None:
        if channels != self.extractor.channels:
            raise MisfitError(
                f"model {self.card.name} takes {self.extractor.channels} channel(s), and the recording has "
                f"{channels}; choose the channels it was trained on"
            )

    def _predict(self, signal: np.ndarray, rpm: float | None, bearing: Bearing | None) -> list[Prediction]:
        window = self.extractor.window
        starts = np.arange(0, signal.shape[1] - window + 1, window)
        labels, margins = self._graph.run(self.extractor.extract(signal, starts, self._mask, rpm, bearing))
        slope, intercept = self.card.calibration
        return [
            Prediction(
                self.card.labels[label], _logistic(slope * margin + intercept), start / self.extractor.sample_rate
            )
            for label, margin, start in zip(labels.tolist(), margins.tolist(), starts.tolist(), strict=True)
        ]


def _logistic(x: float) -> float:
    return 0.5 + 0.5 * math.tanh(x / 2)


def load_model(path: str | PathLike[str]) -> Model:
    """Open a `*.brinell` bundle and check its digest and self-test."""
    try:
        with Path(path).open("rb") as file:
            return Model(Bundle.unpack(file.read(MAX_BUNDLE_BYTES)))
    except OSError as error:
        raise InputError(f"cannot open model {path}: {error.strerror}") from error
    except BundleError as error:
        raise BundleError(f"{path}: {error}") from error
