"""Accuracy of the trained methods, and what they do with what they were never shown."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

import brinell
from brinell.diagnosis.schema import Diagnosis
from brinell.files.manifest import read_manifest
from brinell.measure.screening import screen
from brinell.models.runtime import Model
from brinell_cloud.cli.training import user_cache
from brinell_cloud.training.evaluation import evaluate, summarise, train
from brinell_cloud.training.examples import Example, load_examples
from brinell_cloud.training.settings import TrainingSettings
from common import DATA, bundle_file, examples, percent, run, scored, table

import rigs

NOISY = {"snr_db": -5, "window": 2048, "windows_per_file": 100, "repeats": 3}
TASKS = (
    ("states36", "mvmd-svm", "paper", {"windows_per_file": 60, "repeats": 5}),
    ("states36", "mvmd-svm", "time", {}),
    ("states36", "fusion", "time", {}),
    ("faults9", "mvmd-svm", "condition", {}),
    ("faults9", "fusion", "condition", {}),
    ("parts3", "mvmd-svm", "specimen", {}),
    ("parts3", "fusion", "specimen", {}),
    ("sizes10", "fusion", "time", NOISY),
    ("loads10", "fusion", "time", NOISY),
)


def splits() -> None:
    def rows() -> Iterator[list[object]]:
        for task, method, split, more in TASKS:
            found = scored(task, method=method, split=split, **more)
            verdicts = "{right} / {wrong} / {undecided}".format(**found["verdicts"]) if found["verdicts"] else ""
            name = task + " at -5 dB" * (more is NOISY)
            yield [name, method, split, percent(found), f"{100 * found['rms_baseline']:.1f}", verdicts]

    table(["Task", "Method", "Split", "Windows right, %", "RMS alone, %", "Files right / wrong / undecided"], rows())


def plant() -> None:
    """Where the detectors alone tell nothing."""

    def verdicts(tally: dict[str, int]) -> str:
        return "{right} / {wrong} / {undecided} | {flagged}".format(**tally)

    def rows() -> Iterator[list[object]]:
        for folder, split in (("pumps", "specimen"), ("gearbox", "condition")):
            known = load_examples(DATA / folder / "recordings.csv")
            for method in ("fusion", "mvmd-svm"):
                found = summarise(evaluate(known, TrainingSettings(method=method, split=split), user_cache()))
                yield [f"{folder}, by {split}", method, percent(found), verdicts(found["comparison"]["new"])]
            yield [folder, "No model", "", verdicts(found["comparison"]["no_model"])]
            if folder == "pumps":
                right = _right_by_clipping(known)
                yield ["pumps, by specimen", "Clipping alone", "", f"{right} / {len(known) - right} / 0 | "]

    table(["Task", "Method", "Windows right, %", "Files right / wrong / undecided", "Healthy flagged"], rows())


def _right_by_clipping(known: list[Example]) -> int:
    """A threshold on one channel's share of clipped samples, both chosen without the specimen that is tested."""
    shares = [screen(example.recording).whole.moments.at_limits / len(example.recording) for example in known]
    labels, specimens = [example.label for example in known], [example.specimen for example in known]
    stump = DecisionTreeClassifier(max_depth=1, random_state=0)
    return int(np.sum(cross_val_predict(stump, shares, labels, groups=specimens, cv=LeaveOneGroupOut()) == labels))


def left_out() -> None:
    def row(part: str) -> list[object]:
        known = [example for example in examples("parts3") if example.label != part]
        model = Model(train(known, TrainingSettings(), "m", user_cache()))
        found = [
            brinell.diagnose(example.recording, brinell.Nameplate(bearing=example.bearing), model=model)
            for example in examples("parts3")
            if example.label == part
        ]
        mistaken = sum(one.state == "fault" and (one.label is not None or one.fault != part) for one in found)
        return [part, f"{mistaken} of {len(found)}", sum(one.fault == part for one in found)]

    table(
        ["Part left out", "Fault, with a trained label", "Named by the envelope"],
        map(row, ["inner_race", "outer_race", "ball"]),
    )


def healthy() -> None:
    manifests = ("cwru/drive_end.csv", "harbin/recordings.csv", "mfpt/recordings.csv")
    files = [row for name in manifests for row in read_manifest(DATA / name) if row.fault == "none"]

    def row(task: str, method: str) -> list[object]:
        model = brinell.load_model(bundle_file(task, method))
        real = Counter(
            brinell.diagnose(file.read(), brinell.Nameplate(bearing=file.bearing), model=model).state for file in files
        )

        def on_its_axes(case: rigs.Case) -> Diagnosis:
            samples = case.recording.samples[: model.extractor.channels]
            recording = replace(case.recording, samples=samples, channels=())
            return brinell.diagnose(recording, brinell.Nameplate(bearing=case.bearing), model=model)

        simulated = rigs.tally(rigs.healthy_machines(1000), on_its_axes)
        return [f"{method} on {task}", f"{real['fault']} of {len(files)}", f"{simulated['fault']} of 1,000"]

    models = ((task, method) for task in ("faults9", "sizes10") for method in ("mvmd-svm", "fusion"))
    table(["Active model", "Healthy files called a fault", "Simulated machines"], (row(*model) for model in models))


if __name__ == "__main__":
    run(splits, plant, left_out, healthy)
