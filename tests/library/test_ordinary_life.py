"""What a healthy machine goes through without an alarm, and what its baseline makes of that."""

from copy import deepcopy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from brinell import Baseline, Recording
from brinell.simulator import SimulatedMachine

import lives
from lives import DAY, HOUR, Point
from machines import louder, record, settled, usual, whining

OUTER = record("outer_race", 0.3, seconds=1.4)


def at_rest(tone, take=0, hz=24.7):
    noise = 0.002 * np.random.default_rng(take).standard_normal((3, 16_800))
    return Recording(noise + tone * np.sin(2 * np.pi * hz * np.arange(16_800) / 12_000), 12_000, unit="g")


def unreported(recording):
    return replace(recording, rpm=None)


@pytest.mark.parametrize("decibels", [-16, -8, 5, 10])
def test_a_change_of_load_opens_no_alarm(decibels):
    point = settled()
    found = point.hear(louder(usual(99), decibels), 8)
    assert (point.events, found.baseline.departed) == ([], decibels != -8)


def test_a_large_fall_is_a_departure_and_clears_what_a_rise_raised():
    point = settled()
    point.hear(whining(usual(99)), 3)
    assert point.alarms == [("Unfamiliar vibration", "plan")]
    found = point.hear(louder(usual(99), -15), 6)
    assert (found.state, found.level, point.alarms) == ("unfamiliar", "watch", [])


def test_it_goes_on_learning_the_shifts_for_a_month_and_then_stops():
    early, late = settled(), settled()
    late.time += 40 * DAY
    for point in (early, late):
        for take in range(24):
            point.hear(louder(usual(take), 7 * (take % 3 == 0)), every=8 * HOUR)
    assert [point.hear(louder(usual(99), 7)).state for point in (early, late)] == ["normal", "unfamiliar"]
    assert early.last.baseline.recordings == early.last.baseline.needed == 20


@pytest.mark.parametrize("days", [4, 25])
def test_a_level_that_grows_while_it_is_learned_is_not_learned(days):
    point = settled()
    for take in range(3 * days):
        point.hear(whining(usual(take % 22), 14 * (take + 1) / (3 * days)), every=8 * HOUR)
    point.hear(whining(usual(99), 15), 3)
    assert point.alarms == [("Unfamiliar vibration", "plan")]


def test_a_route_gets_its_first_verdict_at_the_fifth_visit():
    point = Point(bearing="6205")
    changes = [point.hear(usual(take), every=30 * DAY).baseline.change for take in range(5)]
    assert [change is not None for change in changes] == [False] * 4 + [True]


def test_each_load_has_its_own_normal():
    point = Point(bearing="6205")
    for take in range(44):
        point.hear(replace(louder(usual(take // 2), 14 * (take % 2)), load=30 + 60 * (take % 2)))
    assert (point.events, point.last.state) == ([], "normal")
    point.hear(replace(louder(usual(99), 14), load=32), 3)
    assert point.alarms == [("Unfamiliar vibration", "act")]


@pytest.mark.parametrize("seed", range(10))
def test_a_tone_that_moves_with_the_speed_is_no_change(seed):
    machine, point = SimulatedMachine(seed, "6205", disturbed=True), Point(bearing="6205")
    for take in range(24):
        found = point.hear(machine.record(take=take, seconds=1, rpm=1800 if take < 20 else 1854))
    assert (point.events, found.state, found.baseline.change is None) == ([], "normal", False)


@pytest.mark.parametrize("hz", [24.7, 30])
def test_a_stop_beside_a_running_neighbour_opens_no_alarm_and_clears_none(hz):
    point = settled()
    point.hear(unreported(OUTER), 3)
    assert (point.hear(at_rest(0.01, hz=hz), 8).state, point.alarms) == ("stopped", [("outer_race", "plan")])


@pytest.mark.parametrize("hz", [24.7, 30])
def test_a_sensor_that_is_fitted_during_a_stop_does_not_learn_that_as_the_machine(hz):
    point = Point(rpm=1800, bearing="6205")
    for take in range(22):
        point.hear(at_rest(0.004, take, hz))
    for take in range(22):
        found = point.hear(unreported(usual(take)))
    assert (point.events, found.is_unchanged) == ([], True)


def test_a_sensor_that_has_come_off_a_running_machine_is_a_bad_signal():
    point = settled()
    assert point.hear(unreported(louder(usual(99), -22)), 4).state == "stopped"
    assert point.hear(replace(louder(usual(99), -22), rpm=0), 4).state == "stopped"
    assert "has come off" in point.hear(louder(usual(99), -22), 3).reasons[0]
    assert point.alarms == [("Bad signal", "plan")]
    point.hear(usual(99), 6)
    assert point.alarms == []


@pytest.mark.parametrize("odd", [1, 3])
def test_odd_bursts_stop_neither_learning_nor_clearing_where_the_bearing_cannot_be_checked(odd):
    point = Point(bearing="6205")
    point.hear(record("outer_race", 3, sample_rate=2500, seconds=1.4), odd)
    assert len(point.alarms) == odd // 3
    for take in range(34):
        found = point.hear(record(take=take, sample_rate=2500, seconds=1.4))
    assert (found.baseline.recordings, point.alarms) == (20, [])


def test_somebody_at_work_opens_no_alarm_and_leaves_no_trace_in_the_average():
    point, knocked = settled(), SimulatedMachine(1, "6205", traits=["knocks"])
    average = point.life.average
    for take in range(12):
        point.hear(knocked.record(take=take, seconds=1.4), every=60)
    assert (point.events, point.life.average) == ([], average)
    for take in range(7):
        point.hear(knocked.record(take=take, seconds=1.4))
    assert point.alarms == [("Unfamiliar vibration", "plan")]


@cache
def accepted():
    point = settled()
    point.hear(whining(usual(99)), 3)
    point.accepted = point.time
    for take in range(22):
        point.hear(whining(usual(take)))
    return point


def test_an_accepted_state_is_normal_and_so_is_the_one_before():
    point = deepcopy(accepted())
    assert (point.alarms, len(point.raised), point.last.is_unchanged) == ([], 1, True)
    assert point.hear(usual(99)).is_unchanged
    point.hear(whining(OUTER), 3)
    assert point.alarms == [("outer_race", "plan")]


def test_an_acceptance_can_be_taken_back():
    point = deepcopy(accepted())
    point.accepted = None
    point.hear(whining(usual(99)), 3)
    assert point.alarms == [("Unfamiliar vibration", "plan")]


def test_accepting_covers_impacts_with_no_name_but_never_a_clear_fault():
    crusher, worn = Point(), Point(bearing="6205")
    for point in (crusher, worn):
        point.hear(record("outer_race", seconds=1.4), 3)
        point.accepted = point.time
        for take in range(23):
            point.hear(record("outer_race", take=take, seconds=1.4))
    assert (crusher.alarms, len(crusher.raised), crusher.last.baseline.recordings) == ([], 1, 20)
    assert (worn.alarms, worn.life.baseline.size) == ([("outer_race", "plan")], 0)


def test_a_baseline_is_the_same_after_being_stored():
    point = settled()
    stored = deepcopy(point)
    stored.life = stored.life.but(baseline=Baseline.model_validate_json(point.life.baseline.model_dump_json()))
    assert point.hear(whining(usual(99))) == stored.hear(whining(usual(99)))


@pytest.mark.parametrize("seed", [1016, 1017, 1023, 1064])
def test_the_first_weeks_in_a_plant_raise_nothing(seed):
    point, levels = lives.healthy_year(seed, days=36)
    assert (point.events, len(levels) > 90) == ([], True)
