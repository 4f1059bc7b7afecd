"""The kernels against their peers, side by side on one core."""

from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from typing import Any

import EntropyHub
import numpy as np
from fast_vmdpy import VMD
from pysdkit import FMD
from threadpoolctl import threadpool_limits

import brinell
from common import bundle_file, examples, run, seconds_each, table

import oracles


def windows(task: str, length: int) -> list[np.ndarray]:
    return [example.recording.samples[:, 30_000 : 30_000 + length].astype(float) for example in examples(task)]


def versus(name: str, peer: str, ours: Callable, theirs: Callable, inputs: list[Any]) -> list[str]:
    slow, fast = seconds_each(theirs, inputs), seconds_each(ours, inputs, 5)
    return [name, f"{1000 * fast:.2f}", peer, f"{1000 * slow:.0f}", f"{slow / fast:.0f}x"]


def peer_fmd(x: np.ndarray) -> np.ndarray:
    return FMD(fs=12_000, mode_num=5, filter_size=178, cut_num=8).fit_transform(x)


def peer_entropy(x: np.ndarray) -> np.ndarray:
    with redirect_stdout(None):  # It prints a dot for each scale.
        return EntropyHub.MSEn(x, EntropyHub.MSobject("SampEn", m=2, r=0.15 * x.std()), Scales=20)[0]


def speed() -> None:
    model = brinell.load_model(bundle_file("states36", "mvmd-svm"))
    scales = np.flatnonzero(model.card.feature_mask) + 1
    long, short = ([window[0] for window in windows("drive_end", length)] for length in (4096, 2048))

    def plain(window: np.ndarray) -> np.ndarray:
        """Without the SVM itself, which is in the baseline's favour."""
        return oracles.mmde(oracles.reconstruct(window), scales=scales)

    def rows() -> Iterator[list[str]]:
        yield versus("`mvmd`, 1 x 4,096", "fast-vmdpy", brinell.mvmd, lambda x: VMD(x, 2000, 0, 7, 0, 1, 1e-7), long)
        yield versus("`predict`, 3 x 4,096", "plain NumPy", model.predict, plain, windows("states36", 4096))
        yield versus("`mmde`, 3 x 4,096", "plain NumPy", brinell.mmde, oracles.mmde, windows("states36", 4096))
        yield versus("`fmd`, 2,048", "PySDKit", brinell.fmd, peer_fmd, short[::4])
        yield versus("`sample_entropy`, 2,048", "EntropyHub", brinell.sample_entropy, peer_entropy, short[::4])

    with threadpool_limits(1):
        table(["Step", "ms", "Peer", "Peer, ms", "Ratio"], rows())


def agreement() -> None:
    short = [window[0] for window in windows("drive_end", 2048)][::3]
    matched = np.concatenate(
        [np.abs(np.corrcoef(brinell.fmd(x).modes, peer_fmd(x))[:5, 5:]).max(axis=1) for x in short]
    )
    gaps = np.abs(np.concatenate([brinell.sample_entropy(x) - peer_entropy(x) for x in short]))
    rows = {
        "FMD, median correlation with PySDKit's modes": f"{np.median(matched):.4f}",
        "FMD, modes above 0.99": f"{np.sum(matched > 0.99)} of {len(matched)}",
        "Sample entropy, largest difference where EntropyHub's is defined": f"{gaps[np.isfinite(gaps)].max():.0e}",
    }
    table(["Agreement", "Measured"], rows.items())


if __name__ == "__main__":
    run(speed, agreement)
