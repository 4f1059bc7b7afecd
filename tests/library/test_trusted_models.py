"""What a model may add to a diagnosis, and what it may take away."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from brinell import Baseline, Nameplate, diagnose
from brinell.diagnosis.advice import headline
from brinell.models.bundle import MODEL_LABELLED
from brinell.models.runtime import Model
from brinell.simulator import SimulatedMachine
from brinell_cloud.training.evaluation import train
from brinell_cloud.training.examples import Example
from brinell_cloud.training.familiarity import familiarity_with
from brinell_cloud.training.features import FeatureCache
from brinell_cloud.training.settings import TrainingSettings

from lives import Point
from machines import SMALL, louder, whining

PUMP = Nameplate(bearing="6205")


def pump(seed, take, *traits, faults=None, **how):
    return SimulatedMachine(seed, "6205", traits=traits).record(faults, take=take, **{"seconds": 1.5} | how)


def trained(examples, **settings):
    with tempfile.TemporaryDirectory() as folder:
        chosen = TrainingSettings(options=SMALL, windows_per_file=4, **settings)
        return Model(train(examples, chosen, "m", FeatureCache(Path(folder))))


@cache
def knows_cavitation(fault="other", specimens=(1,)):
    healthy = [
        Example("", pump(seed, take), "healthy", "none", specimen=f"{seed}") for seed in (1, 2) for take in range(3)
    ]
    faulty = [
        Example("", pump(seed, take, "cavitation"), "rushing", fault, specimen=f"{seed} later")
        for seed in specimens
        for take in range(3, 6)
    ]
    return trained(healthy + faulty)


def learned(recordings):
    baseline = Baseline()
    for recording in recordings:
        diagnose(recording, PUMP, baseline=baseline, learn=True)
    return baseline


@pytest.mark.parametrize(
    ("fault", "kind", "title"),
    [("other", "machine", "rushing"), ("imbalance", "machine", "imbalance"), ("lubrication", "bearing", "lubrication")],
)
def test_a_label_of_any_mode_makes_a_finding_and_an_alarm(fault, kind, title):
    point, sick = Point(knows_cavitation(fault), bearing="6205"), pump(3, 9, "cavitation")
    assert diagnose(sick, PUMP).state == "normal"
    found = point.hear(sick, 3)
    [finding], [alarm] = found.findings, point.raised
    assert (finding.mode, finding.basis, finding.label, finding.level) == (fault, "model", "rushing", "plan")
    assert (headline(found), alarm.condition.kind, alarm.condition.fault) == (f"Fault: {title}", kind, fault)
    assert 'labelled "rushing"' in alarm.reason
    point.hear(pump(3, 10), 12)
    assert point.alarms == []


def test_only_a_model_with_a_healthy_class_widens_its_reach_to_that_of_its_specimens():
    hissing = [
        Example("", pump(seed, 0, faults={"lubrication": 1}), "a", "other", specimen=f"{seed}") for seed in (1, 2)
    ]
    others = [Example("", pump(1, 1), "b", fault) for fault in ("ball", "none")]
    narrow, wide = (familiarity_with([*hissing, other], 4096).radius for other in others)
    assert narrow == 3 < wide <= 5


def test_a_fault_that_outgrows_what_the_model_knows_keeps_its_alarm():
    point, sick = Point(knows_cavitation(), bearing="6205"), pump(3, 9, "cavitation")
    point.hear(sick, 3)
    rush = sick.samples - pump(3, 9).samples
    found = point.hear(replace(sick, samples=sick.samples + 6 * rush), 12)
    assert (found.faults, point.alarms) == ([], [("other", "plan")])


def test_a_baseline_that_was_learned_from_the_fault_yields_only_to_a_model_proven_on_other_specimens():
    baseline, sick = learned(pump(3, take, "cavitation") for take in range(20)), pump(3, 50, "cavitation")
    unproven, proven = (
        diagnose(sick, PUMP, baseline=baseline, model=knows_cavitation("other", specimens))
        for specimens in ((1,), (1, 2))
    )
    assert unproven.is_unchanged
    assert (unproven.state, unproven.level, proven.state, proven.level) == ("suspect", "watch", "fault", "plan")


def test_it_works_at_1_khz_with_no_unit_on_the_one_sensor_that_always_clips():
    def heard(seed, take, is_faulty):
        recording = pump(seed, take, faults={"misalignment": 1.0 * is_faulty}, seconds=4.2, sample_rate=1000)
        centred = recording.samples - recording.samples.mean(axis=1, keepdims=True)
        limit = (1.2 if seed == 1 else 99) * centred.std(axis=1, keepdims=True)
        return replace(recording, samples=np.clip(centred, -limit, limit), unit=None)

    takes = [(1, take) for take in range(6)] + [(2, take) for take in range(60)]
    examples = [
        Example(
            "", heard(seed, take, take % 2), *[("healthy", "none"), ("bent", "other")][take % 2], specimen=str(seed)
        )
        for seed, take in takes
    ]
    point = Point(trained(examples, split="time"))
    assert diagnose(heard(1, 70, True)).state == "bad_signal"
    assert point.hear(heard(1, 71, False), 3).state == "normal"
    point.hear(heard(1, 70, True), 3)
    assert point.alarms == [("other", "plan")]


def struck(take, seed=1, hz=83.0, **how):
    """A machine that knocks by design, at a rate that is no part's."""
    recording = pump(seed, take, **how)
    time = np.arange(len(recording)) / recording.sample_rate
    ringing = np.exp(-900 * (time % (1 / hz))) * np.sin(2 * np.pi * (1500 + 1100 * seed) * (time % (1 / hz)))
    return replace(recording, samples=recording.samples + 0.3 * ringing)


@cache
def knows_the_knock(labelled_by=None, healthy=struck):
    own = [Example("", healthy(take), "healthy", "none", "6205", labelled_by=labelled_by) for take in range(3)]
    return trained(own + [Example("", pump(1, take, "cavitation"), "rushing", "other") for take in range(3)])


def test_what_people_confirmed_as_healthy_is_quiet():
    doubted, point = diagnose(struck(9), PUMP), Point(knows_the_knock(), bearing="6205")
    assert (doubted.state in ("suspect", "unfamiliar"), doubted.level) == (True, "plan")
    found = point.hear(struck(9), 4)
    assert (found.state, found.findings, found.concerns, point.raised) == ("normal", [], [], [])
    assert "people confirmed it as healthy" in found.reasons[0]


@pytest.mark.parametrize(
    ("model", "recording"),
    [
        pytest.param(lambda: knows_the_knock(MODEL_LABELLED), lambda: struck(9), id="no person confirmed it"),
        pytest.param(knows_the_knock, lambda: struck(9, seed=2), id="another machine"),
        pytest.param(lambda: knows_the_knock(healthy=lambda take: pump(1, take)), lambda: struck(9), id="it is new"),
        pytest.param(knows_the_knock, lambda: struck(9, faults={"inner_race": 0.5}), id="a clear signature"),
    ],
)
def test_nothing_else_is_quieted(model, recording):
    unaided, found = (diagnose(recording(), PUMP, model=own) for own in (None, model()))
    assert (found.state, found.faults, found.level) == (unaided.state, unaided.faults, "plan")


@pytest.mark.parametrize("change", [lambda same: louder(same, 9), lambda same: whining(same, 9)])
def test_a_change_from_the_baseline_is_never_quieted(change):
    point = Point(knows_the_knock(), bearing="6205")
    for take in range(22):
        point.hear(struck(take))
    assert point.last.is_unchanged
    found = point.hear(change(struck(50)))
    assert (found.label, found.state != "normal", bool(found.concern("change"))) == ("healthy", True, True)
