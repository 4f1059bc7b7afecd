"""The detectors take turns on a stream. That must cost no fault, and raise no alarm."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

import brinell
from brinell.diagnosis import judge
from brinell.diagnosis.stream import LOOK_SECONDS, STUDY_HOLDS, Stream
from brinell.diagnosis.verdict import examine
from brinell.diagnosis.witnesses import Witnesses
from brinell.machine.place import Place
from brinell.models.runtime import Model
from brinell.simulator import SimulatedMachine

import trains
from machines import bundle
from rigs import seconds_to_name, spans_of, streamed

PLACE = Place(nameplate=brinell.Nameplate(bearing="6205"))
MACHINE = SimulatedMachine(3, "6205", disturbed=True)


def spans(faults=None, seconds=10, **more):
    return spans_of(MACHINE.record(faults, seconds=seconds, **more))


@pytest.fixture
def looks(monkeypatch):
    made, look_at = [], judge.look_at
    monkeypatch.setattr(judge, "look_at", lambda *given, **more: made.append(1) or look_at(*given, **more))
    return made


def test_every_span_reaches_the_levels_the_baseline_and_the_model_but_few_the_search(looks):
    steady, baseline = spans(seconds=12) * 6, brinell.Baseline(needed=4)
    for span in steady[:4]:
        brinell.diagnose(span, PLACE.nameplate, baseline=baseline, learn=True)
    stream, witnesses = Stream(), Witnesses(PLACE, Model(bundle()), baseline)
    looks.clear()
    found = [stream.examine(span, n, n * span.seconds, witnesses).diagnosis for n, span in enumerate(steady)]
    assert (len(found), len(looks)) == (48, 2)
    assert 0.8 * LOOK_SECONDS < max(own.evidence_age or 0 for own in found) < LOOK_SECONDS
    for span, own in zip(steady[:8], found, strict=False):
        alone = examine(span, witnesses).diagnosis
        assert (own.state, own.windows, own.worst("rms")) == (alone.state, alone.windows, alone.worst("rms"))
        assert own.baseline == alone.baseline and own.baseline.change is not None


@pytest.mark.parametrize("part", ["outer_race", "inner_race", "ball"])
def test_a_bearings_fault_that_starts_in_mid_stream_is_named_at_once(part):
    before, after = MACHINE.record(seconds=3.3), MACHINE.record({part: 0.3}, seconds=4, take=1)
    assert 0 < seconds_to_name(part, before, after, PLACE) < 3


def test_sidebands_that_move_no_band_are_named_within_ten_seconds():
    case = trains.case(0, mode := "gear")
    machine, rpm = case.simulated, case.simulated.place.rpm
    before, after = machine.record(seconds=5, rpm=rpm), machine.record({mode: 1}, seconds=11, rpm=rpm, take=1)
    assert 0 < seconds_to_name(mode, before, after, Place(nameplate=case.nameplate, machine=machine.place.machine)) < 10


def test_a_new_finding_is_looked_at_again_before_it_could_open_an_alarm(looks):
    found = list(streamed(spans({"outer_race": 1}, seconds=16), PLACE))
    assert {own.fault for own in found} == {"outer_race"}
    assert [number for number, own in enumerate(found) if not own.evidence_age] == [0, 1, 3, 7]


@pytest.mark.parametrize("change", [{"rpm": 1750}, {"load": 5.0}, {"unit": "m/s2"}, {"rpm": None}])
def test_another_speed_load_or_unit_is_looked_at(change):
    first, second = spans(seconds=3)
    assert list(streamed([first, second], PLACE))[1].evidence_age
    assert not list(streamed([first, replace(second, **change)], PLACE))[1].evidence_age


def restless(count):
    """Every other span is 3 dB louder."""
    steady = spans(seconds=12)
    return [replace(own := steady[n % len(steady)], samples=own.samples * 1.4 ** (n % 2)) for n in range(count)]


def test_a_restless_stream_is_searched_every_few_seconds_and_at_once_for_a_large_move():
    own = restless(33)
    found = list(streamed([*own, replace(own[0], samples=own[0].samples * 5)], PLACE, may_study=False))
    looked_at = [number for number, diagnosis in enumerate(found) if not diagnosis.evidence_age]
    assert looked_at[:4] == [0, 1, 2, 3] and looked_at[-1] == 33
    assert len(looked_at) < 12


@pytest.mark.parametrize("start", range(10, 15))
def test_a_fault_in_a_restless_stream_is_named_within_ten_seconds(start):
    own = [*restless(start), *spans({"outer_race": 0.2}, take=1)]
    assert "outer_race" in [found.fault for found in streamed(own, PLACE, may_study=False)][start:]


def test_a_study_names_what_single_spans_miss_and_its_word_lapses():
    weak, healthy = spans({"outer_race": 0.08}), spans(seconds=16, take=1)
    assert not any(own.findings for own in streamed(weak, PLACE, may_study=False))
    named = [own.findings[0].mode if own.findings else None for own in streamed([*weak, *healthy], PLACE)]
    assert named[:7] == [None] * 6 + ["outer_race"]
    assert not any(named[7 + int(STUDY_HOLDS / weak[0].seconds) :])


def test_a_study_never_joins_spans_across_a_gap_or_a_stop():
    own, stream = spans(), Stream()
    for number, span in zip([0, 1, 2, 4, 5, 6, 7], own, strict=True):
        stream.examine(span, number, number * span.seconds, Witnesses(PLACE))
    assert (stream.studies, stream.gathered) == (0, own[3:])
    stream.examine(replace(own[0], rpm=0), 8, 11, Witnesses(PLACE))
    assert stream.gathered == []


def test_a_baseline_learns_from_fresh_looks_and_a_fault_that_forbids_it_costs_none(looks):
    def lessons(own):
        stream, witnesses = Stream(), Witnesses(PLACE, baseline=brinell.Baseline(), is_learning=True)
        dated = (replace(span, time=datetime.fromtimestamp(1.7e9 + n, UTC)) for n, span in enumerate(own))
        looks.clear()
        return sum(len(stream.examine(span, n, n, witnesses).lessons) for n, span in enumerate(dated)), len(looks)

    assert (lessons(spans()), lessons(spans({"outer_race": 1}))) == ((7, 7), (0, 3))
