import json
from dataclasses import replace

import numpy as np
import pytest

from brinell.errors import BrinellError, InputError
from brinell.methods.mvmd_svm import MvmdSvm
from brinell_cloud.training import evaluation
from brinell_cloud.training.classifier import verified_self_tests
from brinell_cloud.training.examples import Example, prepare
from brinell_cloud.training.recipes.mvmd_svm import peak_centres
from brinell_cloud.training.settings import TrainingSettings, silent
from brinell_cloud.training.splits import holdout_folds, search_folds

from machines import OPTIONS, SMALL, brinell, bundle, examples, record, save

QUICK = TrainingSettings(method="mvmd-svm", options=SMALL, windows_per_file=8)


def tagged(*columns):
    return [replace(e, **dict.fromkeys(columns, e.place[-1])) for e in prepare(examples(), 4096, None)]


def values(side):
    """Noise makes every sample's pair of values its own."""
    cuts = (e.recording.samples[:2, start : start + 4096] for e in side for start in e.used_starts)
    return {pair for cut in cuts for pair in zip(*cut.tolist(), strict=True)}


@pytest.mark.parametrize(
    ("columns", "expected"), [((), "time"), (("condition",), "condition"), (("condition", "specimen"), "specimen")]
)
def test_the_default_is_the_strictest_split_and_shares_no_sample(columns, expected):
    rng = np.random.default_rng(0)
    split, folds = holdout_folds(tagged(*columns), None, 4096, rng)
    assert split == expected
    train, test = folds[0]
    first, *others = search_folds(train, 4096, rng)
    assert values(train).isdisjoint(values(test))
    assert all(values(first).isdisjoint(values(other)) for other in others)


def test_the_papers_split_leaks_and_says_so(cache):
    [trial] = evaluation.evaluate(examples(), QUICK.model_copy(update={"split": "paper"}), cache)
    assert values(trial.fitted.examples) & values(trial.test)
    assert "leaky" in evaluation.score([trial]).meaning


@pytest.mark.parametrize("method", ["mvmd-svm", "fusion"])
def test_shuffled_labels_land_at_chance(method, cache):
    pool = examples(("healthy", "outer_race"), takes=60, seconds=0.35)
    labels = np.random.default_rng(0).permutation([example.label for example in pool]).tolist()
    shuffled = [replace(e, label=labels[n], fault=None, specimen=str(n % 4)) for n, e in enumerate(pool)]
    settings = TrainingSettings(method=method, options=SMALL)
    assert evaluation.score(evaluation.evaluate(shuffled, settings, cache)).accuracy == pytest.approx(0.5, abs=0.13)


def test_the_unit_gives_no_label_away(cache):
    alike = examples(("healthy",), takes=40, seconds=0.7)
    louder = [
        replace(e, label="b", recording=replace(e.recording, samples=100 * e.recording.samples)) for e in alike[20:]
    ]
    trials = evaluation.evaluate(alike[:20] + louder, TrainingSettings(options=SMALL), cache)
    summary = evaluation.summarise(trials)
    assert summary["rms_baseline"] == 1
    assert summary["accuracy"] < 0.75


def test_the_same_seed_gives_the_same_bundle(cache):
    first, again = (evaluation.train(examples(), QUICK, "m", cache).pack() for _ in range(2))
    assert first == again


def test_features_are_computed_once(cache, monkeypatch):
    extractor, known, lengths = MvmdSvm(sample_rate=12_000, channels=3), tagged(), []
    labels, extract = sorted({example.label for example in known}), MvmdSvm.extract
    cache.table(extractor, [known[:-1]], labels, silent)
    monkeypatch.setattr(
        MvmdSvm, "extract", lambda self, x, *rest: lengths.append(x.shape[1]) or extract(self, x, *rest)
    )
    cache.table(extractor, [known], labels, silent)
    assert lengths.count(24_000) == 1


def test_no_bundle_if_the_graph_disagrees(cache):
    [trial] = evaluation.evaluate(examples(), QUICK, cache)
    classifier = trial.fitted.classifier
    other = replace(classifier, predict=lambda rows: ((classifier.predict(rows)[0] + 1) % 3, np.ones(len(rows))))
    with pytest.raises(BrinellError, match="disagrees"):
        verified_self_tests(other, np.ones((5, 20), np.float32))


def test_the_peak_method_counts_resonances():
    t, rng = np.arange(4096), np.random.default_rng(0)
    windows = [sum(np.sin(2 * np.pi * f * t) for f in (0.1, 0.22, 0.4)) + 0.3 * rng.standard_normal((1, 4096))] * 3
    assert peak_centres(windows) == pytest.approx([0.1, 0.22, 0.4], abs=0.005)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("mvmd-svm", {"modes": "peaks", "alpha": "search", "share": 0.9}),
        ("mvmd-svm", {"ranking": "kurtosis", "select": False}),
        ("fmd-dbn", {"features": "paper", "classifier": "svm"}),
        ("fmd-dbn", {"decompose": False, "activation": "sigmoid", "tune": True}),
    ],
)
def test_the_papers_variants_train(method, options, cache):
    settings = TrainingSettings(method=method, options=OPTIONS[method] | options, windows_per_file=8)
    assert evaluation.score(evaluation.evaluate(examples(("healthy", "outer_race")), settings, cache)).accuracy > 0.7


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda known: known[:3], "two labels"),
        (lambda known: [*known, Example("row 9", record().cut(0, 5000), "rare")], "row 9: label 'rare' has too little"),
        (lambda known: [*known, Example("row 9", record().cut(0, 99), "ball")], "row 9: too few samples"),
        (lambda known: [*known, replace(known[0], place="row 9", fault="cage")], "row 9: label 'healthy' stands for"),
    ],
)
def test_bad_data_is_named_before_any_work(spoil, words, cache):
    with pytest.raises(InputError, match=words):
        evaluation.train(spoil(examples()), QUICK, "m", cache, lambda *_: pytest.fail("work began"))


@pytest.mark.parametrize(("rate", "kept", "words"), [(800, 12_000, "row 9 is left out"), (6000, 6000, "Hz of row 9")])
def test_a_slow_sensor_does_not_narrow_the_model_without_a_word(rate, kept, words, caplog):
    slow = Example("row 9", record(sample_rate=rate, seconds=6), "healthy", "none")
    assert {example.recording.sample_rate for example in prepare([*examples(), slow], 4096, None)} == {kept}
    assert words in caplog.text


def test_from_folders_to_a_score_and_a_bundle(tmp_path):
    for example in examples(takes=2):
        save(tmp_path / example.label / example.place[-1] / "a.csv", example.recording)
    assert brinell("data", "index", tmp_path, "--rpm", 1800, "--bearing", 6205).returncode == 0
    assert "may hold your edits" in brinell("data", "index", tmp_path).stderr
    small = ("manifest.csv", "--option", "population=5", "--option", "iterations=2", "--json")
    (tmp_path / "old.brinell").write_bytes(bundle().pack())
    more = ("--snr-db", 10, "--repeats", 2, "--against", "old.brinell")
    summary = json.loads(brinell("evaluate", *small, *more, cwd=tmp_path).stdout)
    assert {name: own["right"] + own["wrong"] + own["undecided"] for name, own in summary["comparison"].items()} == {
        "no_model": 6,
        "active": 6,
        "new": 6,
    }
    card = json.loads(brinell("train", *small, "--out", "m.brinell", cwd=tmp_path).stdout)
    assert (summary["split"], card["score"]["split"], card["method"]) == ("specimen", "specimen", "fusion")
    assert min(summary["accuracy"], card["score"]["accuracy"]) > 0.9
    assert card["faults"]["healthy"] == "none"
