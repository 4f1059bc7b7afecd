"""The bearing detector on simulated machines of the kinds that other rigs have shown."""

from dataclasses import replace

import numpy as np
import pytest

from brinell import Baseline, Machine, Nameplate, diagnose
from brinell.diagnosis.advice import advice
from brinell.simulator import SimulatedMachine

from rigs import in_turn

SEEDS = range(700, 706)
RACES = ["outer_race", "inner_race"]


def judged(seed, bearing="6205", faults=None, traits=(), given=..., **how):
    recording = SimulatedMachine(seed, bearing, traits=traits).record(faults, **how)
    return diagnose(recording, Nameplate(bearing=bearing if given is ... else given))


def named(found):
    return [(finding.mode, finding.certainty) for finding in found.findings]


def on_shaft(recording, *bearings, **shaft):
    return diagnose(recording, machine=Machine(shafts=[{"name": "motor", "bearings": bearings, **shaft}]))


def test_a_fault_is_first_nothing_then_suspect_then_clear():
    found = [judged(3, faults={"outer_race": size}, seconds=1.4) for size in (0.03, 0.08, 0.3)]
    assert [(one.state, one.fault, one.level) for one in found] == [
        ("normal", None, None),
        ("suspect", None, "watch"),
        ("fault", "outer_race", "plan"),
    ]
    assert [one.scores["outer_race"] >= 1 for one in found] == [False, False, True]


def test_a_weak_suspect_is_learned_so_that_its_growth_can_be_seen():
    machine, baseline, pump = SimulatedMachine(3, "6205"), Baseline(), Nameplate(bearing="6205")
    for take in range(20):
        usual = diagnose(machine.record({"outer_race": 0.07}, take=take), pump, baseline=baseline, learn=True)
    assert (usual.state, baseline.size) == ("suspect", 20)


@pytest.mark.parametrize("part", RACES)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_race_that_locks_onto_a_whole_order_is_named(seed, part):
    found = judged(seed, "6309", {part: 1}, ["locked"])
    assert [(f.mode, f.order) for f in found.findings] == [
        (part, pytest.approx(3 if part == RACES[0] else 5, abs=0.02))
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_locked_outer_race_is_clear_and_with_no_bearing_likely(seed):
    found = [judged(seed, "6309", {"outer_race": 1}, ["locked"], given) for given in ("6309", None)]
    assert [named(one) for one in found] == [[("outer_race", "clear")], [("outer_race", "suspect")]]


@pytest.mark.parametrize("given", ["6309", "6203", None])
@pytest.mark.parametrize("trait", ["coupling", "vanes", "drive"])
def test_jaws_vanes_and_a_drive_are_no_finding(trait, given):
    found = [judged(seed, "6309", traits=[trait], given=given) for seed in SEEDS]
    assert [(one.findings, one.impact_hz) for one in found] == [([], None)] * len(SEEDS)


@pytest.mark.parametrize("trait", ["loose", "knocks"])
def test_what_strikes_once_a_turn_or_now_and_then_is_no_bearing_and_not_normal(trait):
    assert {judged(seed, "6309", traits=[trait]).state for seed in SEEDS} == {"inconclusive"}


def test_noise_that_swells_sharply_three_times_a_turn_does_not_ring():
    healthy = SimulatedMachine(1, "6309").record()
    swell = np.maximum(np.cos(2 * np.pi * 90 * np.arange(len(healthy)) / 12_000), 0) ** 8
    hiss = 0.2 * swell * np.random.default_rng(0).standard_normal(healthy.samples.shape)
    assert not diagnose(replace(healthy, samples=healthy.samples + hiss), Nameplate(bearing="6309")).findings


def test_spikes_in_the_cable_are_no_ball():
    healthy, chance = SimulatedMachine(1).record(), np.random.default_rng(0)
    spikes = 0.55 * (chance.random(len(healthy)) < 0.001)
    found = diagnose(replace(healthy, samples=healthy.samples + spikes), Nameplate(bearing="6205"))
    assert (found.worst("kurtosis") > 8, found.findings) == (True, [])


@pytest.mark.parametrize("given", ["6205", None])
def test_irregular_impacts_make_a_ball_suspect(given):
    found = [judged(seed, faults={"ball": 1}, traits=["irregular"], given=given, seconds=4) for seed in SEEDS]
    assert {(one.findings[0].mode, one.findings[0].basis, one.state) for one in found} == {
        ("ball", "impacts", "suspect")
    }


@pytest.mark.parametrize("part", [*RACES, "ball"])
def test_a_fault_is_found_in_a_gearboxs_forest(part):
    assert [judged(seed, faults={part: 2}, traits=["gearbox"]).faults for seed in SEEDS] == [[part]] * len(SEEDS)


def test_a_fault_that_rings_one_narrow_resonance_is_found_at_a_high_rate():
    found = [
        judged(seed, faults={"outer_race": 6}, traits=["narrow"], sample_rate=48_000, rpm=600, seconds=4)
        for seed in SEEDS
    ]
    assert [one.findings[0].mode for one in found] == ["outer_race"] * len(SEEDS)


def test_another_shafts_impacts_are_no_bearings_once_it_is_described():
    tooth = SimulatedMachine(2, "bpfo=3.55,bpfi=5.45").record({"outer_race": 1})
    order = diagnose(tooth, Nameplate(bearing="6205")).findings[0].order
    shafts = [{"name": "a", "bearings": ["6205"]}, {"name": "b", "driven_by": "a", "gear": [round(200 * order), 200]}]
    found = diagnose(tooth, Nameplate(shaft="a"), machine=Machine(shafts=shafts))
    assert (found.state, found.findings, found.impact_hz) == ("inconclusive", [], None)


def test_described_vanes_do_not_hide_the_inner_race_beside_them():
    recording = SimulatedMachine(2, "6309", traits=["vanes"]).record({"inner_race": 2}, seconds=4)
    assert on_shaft(recording, "6309", vanes=5).faults == ["inner_race"]


def test_a_race_near_a_drives_sixth_harmonic_is_never_normal():
    found = [judged(3, "bpfo=6.1,bpfi=7.9", {"outer_race": size}) for size in (0.15, 1)]
    assert [named(one) for one in found] == [[("outer_race", "suspect")], [("outer_race", "clear")]]


def test_the_rate_of_impacts_is_not_a_third_of_the_true_one():
    thrice = SimulatedMachine(1, "6309", traits=["locked"]).record({"outer_race": 1}, seconds=4)
    unevenly = 1 + 0.4 * np.cos(2 * np.pi * 30 * np.arange(len(thrice)) / 12_000)
    found = diagnose(replace(thrice, samples=(thrice.samples - [[0], [0], [1]]) * unevenly, rpm=None))
    assert found.impact_hz == pytest.approx(90, rel=0.01)


@pytest.mark.parametrize("part", [*RACES, "ball"])
@pytest.mark.parametrize("bearing", ["6205", "6312", "6010"])
def test_with_no_bearing_the_part_is_likely_and_the_catalogue_is_offered(bearing, part):
    found = judged(5, bearing, {part: 1}, given=None, seconds=4)
    [finding] = found.findings
    assert (found.state, finding.mode, finding.basis, bearing in finding.matches) == ("suspect", part, "order", True)
    assert found.impact_hz == pytest.approx(30 * finding.order, rel=0.002)
    assert f"{finding.order:.2f} x" in found.reasons[0] and "find out its bearings" in advice(found)


def test_a_bearing_that_fits_nothing_gets_the_same_and_its_own_scores_stay_low():
    found = judged(5, "6205", {"outer_race": 1}, given="6309")
    assert (named(found), "6205" in found.findings[0].matches) == ([("outer_race", "suspect")], True)
    assert "fits no part of the given bearing" in " ".join(found.reasons) and max(found.scores.values()) < 0.5


@pytest.mark.parametrize("part", [*RACES, "ball"])
@pytest.mark.parametrize("damaged", ["6309", "6207"])
@pytest.mark.parametrize("error", [0.98, 1.02])
def test_of_several_bearings_the_damaged_one_has_the_finding(damaged, part, error):
    recording = replace(SimulatedMachine(6, damaged).record({part: 1}, seconds=4), rpm=1800 * error)
    found = on_shaft(recording, "6309", "6207")
    assert [(f.component, f.mode) for f in found.findings] == [(f"motor bearing {damaged}", part)]


def test_two_damaged_bearings_have_a_finding_each():
    first, second = (SimulatedMachine(6, name).record({"outer_race": 1}, seconds=4) for name in ("6309", "6207"))
    found = on_shaft(replace(first, samples=first.samples + second.samples), "6309", "6207")
    assert sorted(finding.component for finding in found.findings) == ["motor bearing 6207", "motor bearing 6309"]


def test_bearings_that_are_alike_are_both_named_and_always_in_one_order():
    found = [on_shaft(SimulatedMachine(seed, "6207").record({"outer_race": 1}), "6206", "6207") for seed in SEEDS]
    assert {(one.findings[0].component, *one.findings[0].rivals) for one in found} == {
        ("motor bearing 6206", "motor bearing 6207")
    }
    assert "motor bearing 6206 or motor bearing 6207" in found[0].reasons[0]


def test_impacts_that_fit_no_figures_go_to_the_bearing_that_has_none():
    found = on_shaft(SimulatedMachine(2, "16:8:70").record({"outer_race": 1}), "6309", "NU210")
    assert [(f.component, f.certainty) for f in found.findings] == [("motor bearing NU210", "suspect")]


def test_a_cheap_sensor_checks_the_bearing_from_3_khz():
    assert [judged(1, sample_rate=rate, seconds=4).state for rate in (3200, 1600)] == ["normal", "inconclusive"]
    assert [judged(1, faults={"inner_race": 1}, sample_rate=r, seconds=4).findings[0].mode for r in (3200, 1600)] == [
        "inner_race"
    ] * 2


def takes(faults, count, first=0, **how):
    return [SimulatedMachine(3, "6205").record(faults, take=take, **how) for take in range(first, first + count)]


@pytest.mark.parametrize("speeds", [[1800], [1500, 1800, 2100]])
def test_a_fault_too_weak_for_one_recording_comes_out_of_many(speeds):
    machine = SimulatedMachine(3, "6205")
    weak = [machine.record({"outer_race": 0.055}, seconds=1.4, rpm=speeds[n % len(speeds)], take=n) for n in range(16)]
    assert {diagnose(recording, Nameplate(bearing="6205")).state for recording in weak} == {"normal"}
    *_, last = in_turn(weak, "6205")
    assert [(f.mode, f.certainty, f.basis) for f in last.findings] == [("outer_race", "suspect", "average")]
    assert {found.state for found in in_turn(takes({}, 30), "6205")} == {"normal"}


@pytest.mark.parametrize("part", RACES)
def test_short_bursts_are_checked_together_and_a_fault_that_has_gone_does_not_linger(part):
    bursts = takes({part: 1}, 8, seconds=0.3) + takes({}, 8, first=8, seconds=0.3)
    found = list(in_turn(bursts, "6205"))
    assert [one.state[0] for one in found] == list("iiifffff" + "iiiinnnn")
    assert found[7].faults == [part] and "together with the next" in found[0].unchecked[0].why


@pytest.mark.parametrize("seconds", [0.3, 1.4])
def test_the_same_burst_again_and_again_is_no_evidence(seconds):
    bursts = [SimulatedMachine(seed, "6203").record(seconds=seconds) for seed in range(20)]
    assert {list(in_turn([burst] * 16, "6203"))[-1].state for burst in bursts} == {"normal"}
    assert list(in_turn(takes({"outer_race": 1}, 1, seconds=seconds) * 16, "6205"))[-1].fault == "outer_race"


def test_the_shortest_bursts_can_show_a_fault_but_not_rule_one_out():
    last = [list(in_turn(takes(faults, 14, seconds=0.1), "6205"))[-1] for faults in ({"outer_race": 1}, {})]
    assert [found.state for found in last] == ["fault", "inconclusive"]


def test_a_plain_fault_and_another_sensor_start_the_average_anew():
    short, other = takes({}, 5, seconds=0.3), takes({}, 1, seconds=0.3, sample_rate=6400)
    assert [found.state for found in in_turn(short + other, "6205")][-2:] == ["normal", "inconclusive"]
    mended = takes({}, 5) + takes({"ball": 1}, 1) + takes({}, 5, first=9)
    assert [found.state[0] for found in in_turn(mended, "6205")] == list("nnnnnfnnnnn")
