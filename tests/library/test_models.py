import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import brinell
from brinell.errors import BundleError, InputError
from brinell.models.bundle import Bundle
from brinell.models.runtime import Model

import oracles
from machines import LABELS, bundle, model, record

METHODS = ["mvmd-svm", "fusion", "fmd-dbn"]


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_model_labels_new_recordings_in_any_unit(method, tmp_path):
    (tmp_path / "m.brinell").write_bytes(bundle(method).pack())
    loaded = brinell.load_model(tmp_path / "m.brinell")
    for label in LABELS:
        recording = record(label, take=7)
        assert loaded.classify(recording).label == label
        window = recording.samples[:, :4096]
        changed = (window, 1000 * window, window + np.array([[1], [0], [0]]))
        assert len({loaded.predict(x).label for x in changed}) == 1


def test_another_machine_is_unfamiliar_and_another_unit_is_not():
    known = record(take=7)
    assert model().classify(replace(known, samples=1e-9 * known.samples)).familiar
    assert not model().classify(replace(known, samples=np.diff(known.samples))).familiar


def test_two_classes_work():
    two = model("mvmd-svm", ("healthy", "outer_race"))
    for label in two.card.labels:
        answer = two.predict(record(label, take=7).samples[:, :4096])
        assert answer.label == label
        assert 0.7 < answer.confidence < 1


def test_features_are_the_papers_and_only_the_kept_ones():
    window, mask = record("ball").samples[:, :4096], np.arange(20) % 7 == 0
    [found] = model().extractor.extract(window, np.zeros(1, int), mask, None, None)
    assert found == pytest.approx(oracles.mmde(oracles.reconstruct(window), scales=[1, 8, 15]), abs=2e-3)


def test_a_faster_recording_is_downsampled_and_a_slower_one_named():
    assert len(model().classify(record(sample_rate=24_000)).windows) == 5
    found = brinell.diagnose(record("outer_race", sample_rate=8000), brinell.Nameplate(bearing="6205"), model=model())
    assert (found.fault, found.label) == ("outer_race", None)
    assert "needs 12000 Hz" in found.reasons[-1]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda x: x[:2], "3 channel"),
        (lambda x: x[:, :99], "too few samples"),
        (lambda x: x * [[1], [0], [1]], "flat"),
        (lambda x: x * np.nan, "NaN"),
    ],
)
def test_predict_names_bad_input(spoil, words):
    with pytest.raises(InputError, match=words):
        model().predict(spoil(record().samples[:, :4096]))


@pytest.mark.parametrize(("change", "words"), [({"c_best": 7}, "digest"), ({"format": 99}, "upgrade")])
def test_an_edited_bundle_is_refused(change, words):
    edited = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(bundle().pack())) as source, zipfile.ZipFile(edited, "w") as target:
        target.writestr("manifest.json", json.dumps(json.loads(source.read("manifest.json")) | change))
        target.writestr("model.onnx", source.read("model.onnx"))
    with pytest.raises(BundleError, match=words):
        Bundle.unpack(edited.getvalue())


def test_a_graph_that_answers_otherwise_fails_the_self_test():
    card = bundle().card
    wrong = [test.model_copy(update={"label": (test.label + 1) % 3}) for test in card.self_tests]
    with pytest.raises(BundleError, match="self-test"):
        Model(replace(bundle(), card=card.model_copy(update={"self_tests": wrong})))
