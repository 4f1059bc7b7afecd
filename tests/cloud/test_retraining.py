"""What a job trains on, and whether its version takes over."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from brinell.messages.samples import Frame, to_binary
from brinell.methods.fmd_dbn import FmdDbn
from brinell.methods.fusion import Fusion
from brinell.methods.mvmd_svm import MvmdSvm
from brinell.simulator import SimulatedMachine
from brinell_cloud.jobs.activation import objection
from brinell_cloud.labelled import holdout
from brinell_cloud.store.documents import Card, Comparison, HeldOutScores, HeldOutVerdicts
from brinell_cloud.store.tables import Recording
from brinell_cloud.training.recipes.fmd_dbn import _BUDGETS, Budget
from brinell_cloud.training.verdicts import Tally

from clouds import ON_SQLITE_ALONE
from machines import OPTIONS, brinell, bundle, record


def upload(cloud, recording, label, **facts):
    facts |= {"label": label, "model": "none"}
    return cloud("POST /recordings", params=facts, content=to_binary(Frame(recording)))["id"]


def pumps(cloud, label, *traits, seeds=range(4), takes=4, **facts):
    machines = ((SimulatedMachine(seed, "6205", traits=traits), f"{label} {seed}") for seed in seeds)
    return [
        upload(cloud, machine.record(seconds=0.7, take=take), label, specimen=specimen, bearing="6205", **facts)
        for machine, specimen in machines
        for take in range(takes)
    ]


def active(cloud, model="default"):
    return cloud(f"GET /models/{model}")["active"]


@ON_SQLITE_ALONE
def test_a_later_version_takes_over_only_if_it_is_better_and_loses_nothing(cloud):
    healthy, _ = pumps(cloud, "healthy"), pumps(cloud, "rushing", "cavitation")
    for take in range(3):
        cloud.add("outer_race", take)
    assert "became active as the first version" in cloud.train()["message"]  # "rushing" stands for nothing yet.
    cloud("PATCH /recordings/classes", json={"label": "rushing", "fault": "other"})
    assert "you asked for that" in cloud.train(wait=True)["message"]
    assert active(cloud) == 1

    assert "It became active: its verdicts on held-out recordings are 8 right" in cloud.train()["message"]
    third = cloud("GET /models/default/versions/3")
    verdicts = third["comparison"]["verdicts"]
    assert [verdicts[name]["right"] for name in ("no_model", "active", "new")] == [4, 4, 8]
    assert verdicts["no_model"]["wrong"] == 4
    assert {row["id"] for row in cloud.items("/recordings") if row["held_out"]}.isdisjoint(third["recordings"])
    assert "Verdicts on 8 held-out recordings" in cloud.page("/models/default/3")

    assert "not clearly better" in cloud.train(seed=1)["message"]
    cloud("POST /recordings/labels", json={"recordings": healthy, "label": None})
    assert "it lacks the class healthy" in cloud.train()["message"]
    uploaded = cloud("POST /models/default/versions", content=bundle().pack())
    assert [uploaded["comparison"]["verdicts"][name]["right"] for name in ("active", "new")] == [4, 0]
    cloud("POST /models/default/switch-off")
    assert "switched off" in cloud.train()["message"]
    assert active(cloud) is None


def compared(count=20, healthy=10, better=5, worse=0, wrong=0, flagged=1, specimens=True):
    before, now = (
        Tally(right=9, wrong=1, undecided=9, flagged=1),
        Tally(right=14, wrong=wrong, undecided=5, flagged=flagged),
    )
    verdicts = HeldOutVerdicts(
        count=count, healthy=healthy, no_model=before, active=before, new=now, better=better, worse=worse
    )
    scores = HeldOutScores(count=2, new=1, active=0)
    return Comparison(active_version=1, specimens=scores if specimens else None, recordings=scores, verdicts=verdicts)


@pytest.mark.parametrize(
    ("card", "evidence", "words"),
    [
        ({}, {}, None),
        ({}, {"better": 3}, None),
        ({}, {"better": 2}, "not clearly better"),
        ({}, {"better": 0}, "not clearly better"),
        ({}, {"better": 6, "worse": 4}, "not clearly better"),
        ({}, {"wrong": 2}, "not clearly better"),
        ({}, {"count": 4}, "only 4"),
        ({}, {"flagged": 2}, "flags 2 healthy"),
        ({}, {"healthy": 0}, "no healthy recording"),
        ({}, {"specimens": False}, "no whole specimen"),
        ({"faults": {"healthy": "none"}}, {}, "lacks the class inner_race, outer_race"),
        ({"sample_rate": 800}, {}, "at 800 Hz"),
    ],
)
def test_the_rule_of_activation(card, evidence, words):
    before = Card(**bundle().card.summary())
    found = objection(before.model_copy(update=card), before, compared(**evidence))
    assert words in found if words else found is None


def test_the_table_the_job_and_the_export_agree_on_an_untidy_set(cloud, tmp_path):
    def short(label="healthy", take=0, **how):
        return record(label, take=take, **{"seconds": 0.2, "rpm": 750.125} | how)

    spellings = ("healthy", "Healthy", "HEALTHY") * 3
    good = [upload(cloud, short(take=take), label) for take, label in enumerate(spellings)]
    # Holding one of these specimens out would leave too few to train on.
    good += [upload(cloud, short("ball", take), "ball", specimen=f"b{take}") for take in range(3)]
    good.append(upload(cloud, short(take=20, sample_rate=24_000), "healthy"))
    one, flat = short(take=21), short(take=22)
    bad = {
        upload(cloud, replace(one, samples=one.samples[:1], channels=()), "healthy"): "1 channel(s)",
        upload(cloud, replace(flat, samples=flat.samples * [[1], [0], [1]]), "healthy"): "is flat",
        upload(cloud, short("cage"), "cage"): "too few",
        upload(cloud, short(take=23, sample_rate=800, seconds=9), "healthy"): "at 800 Hz",
        upload(cloud, short(take=24, seconds=0.05), "healthy"): "shorter than a window",
        upload(cloud, replace(short(take=25), rpm=0), "healthy"): "stopped",
        (lost := upload(cloud, short(take=26), "healthy")): "missing",
    }
    cloud.service.waveform_path(lost).unlink()

    table = {row["label"]: row for row in cloud("GET /recordings/classes")}
    left_out = {key: why for row in table.values() for key, why in row["left_out"].items()}
    assert left_out.keys() == bad.keys()
    assert all(words in left_out[key] for key, words in bad.items())
    assert {label: row["usable"] for label, row in table.items()} == {"ball": 3, "cage": 0, "healthy": 10}
    assert table["cage"]["missing"] == "Needs 2 more recording(s) to train on."

    job = cloud.train(method="mvmd-svm")
    version = cloud("GET /models/default/versions/1")
    held = {row["id"] for row in cloud.items("/recordings") if row["held_out"]}
    assert (job["left_out"], held | version["recordings"].keys()) == (left_out, set(good))
    assert {key: why for row in cloud("GET /recordings/classes") for key, why in row["left_out"].items()} == left_out

    zipfile.ZipFile(io.BytesIO(cloud.ask("GET /recordings/export").content)).extractall(tmp_path)
    small = ("--method=mvmd-svm", "--option=population=5", "--option=iterations=2", "--json")
    done = brinell("train", "manifest.csv", "--out=m.brinell", *small, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    shape = ("labels", "faults", "sample_rate", "channels", "window")
    assert [json.loads(done.stdout)[name] for name in shape] == [version[name] for name in shape]
    assert (version["labels"], version["sample_rate"], version["window"]) == (["ball", "healthy"], 12_000, 2048)
    assert done.stderr.count("is left out") == len(bad)
    assert all(f"{key}.npy, is left out: {why}" in done.stderr for key, why in left_out.items())


@ON_SQLITE_ALONE
def test_the_table_does_not_promise_a_set_that_would_fail(cloud):
    pumps(cloud, "healthy", takes=1)
    upload(cloud, record("ball", seconds=0.7), "ball")
    [ball, healthy] = (row["missing"] for row in cloud("GET /recordings/classes"))
    assert (ball.startswith("Needs 2 more"), "fewer than two labels" in healthy) == (True, True)
    job = cloud.train()
    assert (job["state"], len(job["left_out"])) == ("failed", 1)
    assert not any(row["held_out"] is not None for row in cloud.items("/recordings"))


@ON_SQLITE_ALONE
def test_a_new_fault_on_a_machine_that_is_held_out_is_still_learned(cloud):
    pumps(cloud, "healthy", takes=2)
    cloud.add("ball", 1)
    cloud.train()
    [spared] = {row["specimen"] for row in cloud.items("/recordings") if row["held_out"]}
    cloud.add("outer_race", 2, specimen=spared)
    cloud.train()
    assert cloud("GET /models/default/versions/2")["labels"] == ["ball", "healthy", "outer_race"]


def test_a_machine_that_people_have_called_healthy_against_its_verdict_is_trained_on():
    rows = [
        Recording(id=f"{seed}{take}", label="healthy", fault="none", specimen=seed, state=state, labelled_by="ann")
        for seed, state in zip("abcd", ["normal", "normal", "normal", "suspect"], strict=True)
        for take in range(2)
    ]
    assert holdout.held_out(rows, rows, bool) == {"c0", "c1"}
    rows[4].held_out, rows[5].state = True, "unfamiliar"
    assert holdout.held_out(rows, rows, bool) == {"c0"}


def test_each_kind_of_sensor_gets_its_own_model_which_says_what_it_fits(cloud):
    def add(point, rate, takes):
        for take in takes:
            label = ("healthy", "imbalance")[take % 2]
            upload(cloud, record(label, take=take, sample_rate=rate, seconds=4200 / rate), label, point=point)

    for point in ("fast", "slow", "unheard"):
        cloud("POST /points", json={"id": point})
    add("fast", 12_000, range(8))
    add("slow", 800, range(6))
    message = cloud.train()["message"]
    assert "for 3 channel(s) at 12,000 Hz. It fits 1 of the 2 point(s) that use it, but not slow." in message
    assert [row["fits"] for row in cloud("GET /models/default/versions/1/points")] == [True, False, None]
    assert "It has 3 channel(s) at 800 Hz" in cloud.page("/models/default/1")
    assert "at 800 Hz." in cloud.train(model="slow", sample_rate=800)["message"]
    # Each keeps its kind, whichever has more recordings by then.
    for model, rate in (("slow", 800), ("default", 12_000)):
        usable = sum(row["usable"] for row in cloud("GET /recordings/classes", params={"model": model}))
        assert usable == {800: 6, 12_000: 8}[rate]
        add("slow", 800, range(6, 10))
    assert '<option value="800.0">' in cloud.page("/models")


@ON_SQLITE_ALONE
def test_a_model_keeps_to_its_points_until_it_is_told_otherwise(cloud):
    cloud("POST /points", json={"id": "p"})
    for take, point in enumerate([{"point": "p"}] * 2 + [{}] * 2):
        cloud.add(("healthy", "ball")[take % 2], take, **point)
    scopes = [{"points": ["p"]}, {}, {"points": []}, {}]
    assert [len(cloud.train(method="mvmd-svm", wait=True, **scope)["left_out"]) for scope in scopes] == [2, 2, 0, 0]
    assert "All points" in cloud.page("/models")


@ON_SQLITE_ALONE
@pytest.mark.parametrize(("method", "extractor"), [("mvmd-svm", MvmdSvm), ("fusion", Fusion), ("fmd-dbn", FmdDbn)])
def test_retraining_computes_only_the_features_of_new_recordings(cloud, monkeypatch, method, extractor):
    monkeypatch.setitem(_BUDGETS, "quick", (Budget(4, 1), *_BUDGETS["quick"][1:]))
    for take in range(6):
        upload(cloud, record(label := ("healthy", "ball")[take % 2], take=take, seconds=0.1), label)
    cloud.train(method=method, options=OPTIONS[method])
    new, extract, seen = record(take=9, seconds=0.1), extractor.extract, []
    upload(cloud, new, "healthy")
    upload(cloud, record("ball", take=9, seconds=0.1), "ball")

    def counted(self, signal, starts, mask, *rest):
        seen.extend([signal[0, 0]] * (signal.shape[1] == len(new) and bool(np.all(mask))))
        return extract(self, signal, starts, mask, *rest)

    monkeypatch.setattr(extractor, "extract", counted)
    assert cloud.train(options=OPTIONS[method])["version"] == 2
    assert len(set(seen)) == 2
