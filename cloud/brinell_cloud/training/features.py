"""Feature tables. A recording's features are computed once for each setting, and remembered on disk."""

import hashlib
import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from brinell.errors import InputError
from brinell.machine.bearing import Bearing, known_figures
from brinell.methods.extractor import Extractor
from brinell.storage import write_atomically
from brinell_cloud.training.examples import Example
from brinell_cloud.training.optimisers.search import cores
from brinell_cloud.training.settings import Progress

MAX_CACHE_BYTES = 2**30
# These move with every new recording, and change no feature of a recording that has its own.
_STAND_INS = {"usual_rpm", "usual_bearing"}


@dataclass(frozen=True)
class Table:
    """One row for each window."""

    features: np.ndarray
    labels: np.ndarray
    """Indices into the sorted labels."""
    folds: np.ndarray
    """-1 for a row that no search may use."""


class FeatureCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def table(
        self, extractor: Extractor, folds: Sequence[Sequence[Example]], labels: list[str], progress: Progress
    ) -> Table:
        examples = [example for fold in folds for example in fold]
        everything = np.ones(len(extractor.features()), bool)
        # What the extractor makes of fixed noise is part of the key, so a changed formula cannot meet old results.
        noise = np.random.default_rng(0).standard_normal((extractor.channels, extractor.window))
        probe = extractor.extract(noise, np.zeros(1, int), everything, 1800, Bearing.from_geometry(9, 8, 39))
        setting = extractor.model_dump_json(exclude=_STAND_INS).encode() + probe.tobytes()

        blocks = []
        with threadpool_limits(1), ThreadPoolExecutor(cores()) as pool:
            for block in pool.map(lambda example: self._rows(extractor, setting, everything, example), examples):
                blocks.append(block)
                progress("Features", len(blocks), len(examples), None)
        self._trim()
        sizes = [len(block) for block in blocks]
        fold_numbers = [number for number, fold in enumerate(folds) for _ in fold]
        label_numbers = [labels.index(example.label) for example in examples]
        return Table(np.concatenate(blocks), np.repeat(label_numbers, sizes), np.repeat(fold_numbers, sizes))

    def _rows(self, extractor: Extractor, setting: bytes, mask: np.ndarray, example: Example) -> np.ndarray:
        recording = example.recording
        key = hashlib.sha256(
            setting + repr((recording.rpm, known_figures(example.bearing), example.starts.tolist())).encode()
        )
        key.update(np.ascontiguousarray(recording.samples).data)
        path = self._folder / f"{key.hexdigest()}.npy"
        try:
            features = np.load(path)
            path.touch()
        except OSError, ValueError, EOFError:
            try:
                signal = recording.samples.astype(np.float64)
                bearing = known_figures(example.bearing)
                features = extractor.extract(signal, example.starts, mask, recording.rpm, bearing)
            except InputError as error:
                raise InputError(f"{example.place}: {error}") from error
            buffer = io.BytesIO()
            np.save(buffer, features)
            write_atomically(path, buffer.getvalue())
        return features if example.rows is None else features[example.rows]

    def _trim(self) -> None:
        """Forget what was used longest ago. Another worker may be doing the same."""
        try:
            files = sorted(((path.stat(), path) for path in self._folder.glob("*.npy")), key=lambda f: -f[0].st_mtime)
        except FileNotFoundError:
            return
        for total, (_, path) in zip(np.cumsum([stat.st_size for stat, _ in files]), files, strict=True):
            if total > MAX_CACHE_BYTES:
                path.unlink(missing_ok=True)


def thin(labels: np.ndarray, folds: np.ndarray, limit: int) -> np.ndarray:
    """About ``limit`` evenly spaced rows, sorted by class. Of the classes in each fold, the largest lose most."""
    cells = [
        np.flatnonzero((labels == label) & (folds == fold)) for label, fold in np.unique([labels, folds], axis=1).T
    ]
    sizes = np.array([len(cell) for cell in cells])
    cap = sizes.max()
    while cap > 4 and np.minimum(sizes, cap).sum() > limit:
        cap -= 1 + cap // 50
    return np.concatenate([cell[np.linspace(0, len(cell) - 1, min(cap, len(cell))).astype(int)] for cell in cells])
