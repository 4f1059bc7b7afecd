"""A `*.brinell` bundle: a zip of `manifest.json` and `model.onnx`. It holds no pickle and no code."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from brinell.errors import BundleError, explain
from brinell.methods import AnyExtractor
from brinell.models.familiarity import BANDS, Familiarity
from brinell.modes import NO_FAULT, ModeName

FORMAT = 1
MAX_BUNDLE_BYTES = 128 * 2**20
# Among a card's parameters: the share of training recordings with a clipped channel, among all or among
# those of one sensor, whichever is higher.
CLIPPED_SHARE = "clipped_share"
_ENOUGH_CLIPPED = 0.1
# Among them too, if no person gave any of the healthy recordings their label.
HEALTHY_LABELS, MODEL_LABELLED = "healthy_labels", "model-labelled"


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Score(_Strict):
    """Accuracy per window on data that took no part in scaling, selection or tuning."""

    split: str
    meaning: str
    """What that split does and does not prove."""
    accuracy: float
    macro_f1: float
    windows: int
    confusion: list[list[int]]
    """Rows are true labels and columns predicted ones, both in the order of the model's labels."""


class SelfTest(_Strict):
    """What the trained classifier answered for one row of features."""

    features: list[float]
    label: int
    margin: float


class ModelCard(_Strict):
    """The content of `manifest.json`."""

    format: int = FORMAT
    name: str
    version: int
    extractor: AnyExtractor
    channel_names: list[str] | None = None
    """How the training data picked its channels, if every recording did so alike."""
    feature_names: list[str]
    feature_mask: list[bool]
    c_best: float | None = None
    sigma_best: float | None = None
    """LIBSVM's gamma, on features scaled to [0, 1]."""
    parameters: dict[str, float | str] = {}
    """Whatever else was tuned, or learned about the training data."""
    calibration: tuple[float, float]
    """Slope and intercept of the logistic curve from the graph's margin to confidence."""
    labels: list[str]
    faults: dict[str, ModeName]
    """What each label stands for, where that is known."""
    familiarity: Familiarity
    score: Score
    curves: dict[str, list[float]] = {}
    """The best cost by iteration, for each search."""
    seed: int
    self_tests: list[SelfTest]
    digest: str = ""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        features = self.extractor.features()
        if self.feature_names != list(features) or len(self.feature_mask) != len(features):
            raise ValueError("the feature names and mask do not match the method")
        columns = sum(width for width, kept in zip(features.values(), self.feature_mask, strict=True) if kept)
        if not columns or not self.self_tests or any(len(t.features) != columns for t in self.self_tests):
            raise ValueError("the self-test vectors do not match the mask")
        if any(not 0 <= test.label < len(self.labels) for test in self.self_tests):
            raise ValueError("a self-test names a label that the model lacks")
        shapes = {len(row) for label in self.labels for row in self.familiarity.outlines.get(label) or [[]]}
        shapes |= {len(confirmed.outline) for confirmed in self.familiarity.confirmed}
        if shapes != {BANDS * self.extractor.channels}:
            raise ValueError("the spectrum outlines do not match the labels and channels")
        return self

    @property
    def kept_features(self) -> list[str]:
        return [name for name, kept in zip(self.feature_names, self.feature_mask, strict=True) if kept]

    @property
    def knows_clipping(self) -> bool:
        share = self.parameters.get(CLIPPED_SHARE, 0.0)
        return not isinstance(share, str) and share >= _ENOUGH_CLIPPED

    @property
    def is_health_confirmed(self) -> bool:
        return self.parameters.get(HEALTHY_LABELS) != MODEL_LABELLED

    @property
    def modes(self) -> set[str]:
        return set(self.faults.values()) - {NO_FAULT}

    def summary(self) -> dict[str, Any]:
        """What people ask of a model, for `inspect` and the API."""
        settings = self.extractor.model_dump(include={"method", "sample_rate", "channels", "window"})
        return settings | self.model_dump(mode="json", exclude={"self_tests", "familiarity"})


@dataclass(frozen=True)
class Bundle:
    card: ModelCard
    graph: bytes
    """ONNX. Input `features` (rows, kept columns); outputs `label` (index) and `margin` for each row."""

    def pack(self) -> bytes:
        """Equal bundles give equal bytes."""
        manifest = self.card.model_dump(mode="json")
        manifest["digest"] = _digest(manifest, self.graph)
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in (("manifest.json", json.dumps(manifest).encode()), ("model.onnx", self.graph)):
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
        return buffer.getvalue()

    @classmethod
    def unpack(cls, content: bytes) -> Bundle:
        manifest, graph = _unzip(content)
        if not isinstance(manifest, dict) or "format" not in manifest:
            raise BundleError("not a model bundle: its manifest.json has no format version")
        if manifest["format"] != FORMAT:
            raise BundleError(f"the bundle has format {manifest['format']!r:.20}; upgrade Brinell to read it")
        if manifest.get("digest") != _digest(manifest, graph):
            raise BundleError("the bundle is damaged: its content does not match its digest")
        try:
            return cls(ModelCard.model_validate(manifest), graph)
        except ValidationError as error:
            raise BundleError(f"the bundle's manifest is not valid: {explain(error)}") from error


def _unzip(content: bytes) -> tuple[Any, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) <= MAX_BUNDLE_BYTES:
                return json.loads(archive.read("manifest.json")), archive.read("model.onnx")
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, RuntimeError, EOFError, OSError) as error:
        raise BundleError(f"not a model bundle, or a damaged one: {error}") from error
    raise BundleError(f"the bundle unpacks to more than the limit of {MAX_BUNDLE_BYTES >> 20} MB")


def _digest(manifest: dict[str, Any], graph: bytes) -> str:
    """Over the manifest as stored, so that it still holds when a later release adds fields."""
    text = json.dumps({key: value for key, value in manifest.items() if key != "digest"}, sort_keys=True)
    return hashlib.sha256(text.encode() + graph).hexdigest()
