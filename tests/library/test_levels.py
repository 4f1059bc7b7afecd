"""How urgent trouble is, how soon it opens an alarm, and when it will be time to act."""

from dataclasses import replace

import numpy as np
import pytest

from brinell import Nameplate, diagnose
from brinell.diagnosis.advice import advice
from brinell.diagnosis.outlook import outlooks
from brinell.machine.zones import ZONE_LIMITS, zone
from brinell.monitor.conditions import CHANGE
from brinell.monitor.growth import CHANCE, growth_of
from brinell.monitor.track import MOST_STEPS, Track
from brinell.simulator import SimulatedMachine

import lives
from lives import DAY, HOUR, Point
from machines import louder, record, settled, shaken, usual, whining


def outer(size, take=0):
    return record("outer_race", size, seconds=1.4, take=take)


def test_each_level_has_its_own_advice():
    pump = Nameplate(bearing="6205")
    found = [diagnose(record("outer_race", size, seed=3), pump) for size in (0.08, 0.5, 8)]
    assert [one.level for one in found] == ["watch", "plan", "act"]
    assert [
        [words in advice(one) for words in ("No work", "plan a replacement", "act now")] for one in found
    ] == np.eye(3).tolist()


def test_a_size_is_in_the_recordings_unit_and_follows_the_fault():
    sizes = [diagnose(outer(size), Nameplate(bearing="6205")).findings[0].size for size in (0.5, 1, 2)]
    assert np.array(sizes) / sizes[1] == pytest.approx([0.5, 1, 2], rel=0.15)
    metric = replace(outer(1), samples=9.80665 * outer(1).samples, unit="m/s2")
    [finding] = diagnose(metric, Nameplate(bearing="6205")).findings
    assert (finding.size, finding.limit) == pytest.approx((9.80665 * sizes[1], 9.80665), rel=0.01)


def test_a_line_in_the_plain_spectrum_is_a_late_stage():
    [early] = diagnose(outer(0.5), Nameplate(bearing="6205")).findings
    [late] = diagnose(shaken(outer(0.5), 1.5, early.lines[0].hz), Nameplate(bearing="6205")).findings
    assert [(found.stage, found.level) for found in (early, late)] == [(1, "plan"), (3, "act")]


@pytest.mark.parametrize(
    ("recording", "bursts", "alarm"),
    [
        (outer(0.3), 3, ("outer_race", "plan")),
        (outer(2), 1, ("outer_race", "act")),
        (louder(usual(99), 14), 2, ("Unfamiliar vibration", "act")),
        (louder(usual(99), 20), 1, ("Unfamiliar vibration", "act")),
    ],
)
def test_a_sudden_large_jump_does_not_wait(recording, bursts, alarm):
    point = settled()
    point.hear(recording, bursts - 1) if bursts > 1 else None
    assert point.alarms == []
    point.hear(recording)
    assert point.alarms == [alarm]


def test_a_known_fault_that_leaps_is_act_and_stays_so_when_it_falls_back():
    point = settled()
    point.hear(outer(0.15), 6)
    assert "leapt" in advice(point.hear(outer(0.45)))
    assert (point.hear(outer(0.15), 8).level, point.alarms) == ("act", [("outer_race", "act")])


def test_a_fault_in_one_burst_of_three_opens_one_alarm():
    point = settled()
    for _ in range(10):
        point.hear(outer(0.3))
        point.hear(usual(99), 2)
    assert [event.change for _, event in point.events] == ["raised"]


def test_a_fault_that_comes_with_one_shift_stops_flapping_and_still_clears_in_the_end():
    point, clear, healthy = settled(), outer(0.3), usual(99)
    for _ in range(5):
        point.hear(clear, 4)
        point.hear(healthy, 8)
    assert (len(point.raised), point.alarms) == (3, [("outer_race", "plan")])
    point.hear(healthy, 5)
    assert point.alarms == []


def test_strong_irregular_impacts_open_an_alarm():
    point, machine = settled(), SimulatedMachine(1, "6205", traits=["irregular"])
    for take in range(4):
        point.hear(machine.record({"ball": 0.35}, take=take))
    assert len(point.alarms) == 1


@pytest.mark.parametrize("start", [settled, lambda: Point(bearing="6205")])
def test_lines_that_fade_into_a_rising_floor_are_no_recovery(start):
    point, healed = start(), start()
    for one, after in ((point, louder(usual(99), 7)), (healed, usual(99))):
        one.hear(outer(0.35), 4)
        one.hear(after, 12)
    assert (point.alarms, len(point.raised), healed.alarms) == ([("outer_race", "act")], 1, [])
    assert (point.last.fault, point.last.findings[0].stage) == ("outer_race", 4)


def test_lines_that_lose_their_name_with_a_change_of_settings_have_not_faded():
    point = Point(bearing="6205")
    point.hear(outer(0.5), 4)
    point.place = point.place.with_nameplate(bearing="6309")
    assert (point.hear(outer(0.5), 8).state, point.alarms) == ("suspect", [("outer_race", "plan")])


def test_an_open_alarm_hides_no_collapse_even_where_no_line_can_be_seen():
    point = settled()
    point.hear(outer(0.2), 3)
    point.hear(louder(usual(99).cut(0, 1200), 15))
    assert point.alarms == [("outer_race", "act")]


def test_zone_c_opens_an_alarm_once_it_lasts_and_holds_it_near_the_limit():
    point = Point(bearing="6205", machine_class="medium_rigid")
    point.hear(shaken(usual(0), 3.3), 5)
    assert point.alarms == []
    point.hear(shaken(usual(0), 3.3))
    point.hear(shaken(usual(0), 2.6), 8)
    assert point.alarms == [("High vibration", "plan")]
    point.hear(shaken(usual(0), 6), 3)
    assert point.alarms == [("High vibration", "act")]
    point.hear(usual(0), 6)
    assert point.alarms == []


@pytest.mark.parametrize(
    ("limits", "recording", "alarms"),
    [
        ({"velocity_limits": (7, 9)}, shaken(usual(0), 6), []),
        ({"velocity_limits": (1, 9)}, shaken(usual(0), 2), [("High vibration", "plan")]),
        ({"acceleration_limits": (0.01, 0.02)}, usual(0), [("High acceleration", "act")]),
        ({"acceleration_limits": (5, 9)}, outer(6), [("outer_race", "plan")]),
        ({"temperature_limits": (40, 60)}, replace(usual(0), temperature=45), [("High temperature", "plan")]),
        ({"temperature_limits": (120, 130)}, replace(usual(0), temperature=105), []),
        ({}, replace(usual(0), temperature=105), [("High temperature", "act")]),
    ],
)
def test_a_points_own_limits_take_the_place_of_the_defaults(limits, recording, alarms):
    point = Point(
        bearing="6205", machine_class="large_flexible" if "acceleration_limits" in limits else "medium_rigid", **limits
    )
    point.hear(recording, 7)
    assert point.alarms == alarms


def test_a_housing_that_is_hotter_than_usual_raises_a_finding_but_opens_nothing_itself():
    point = Point(bearing="6205")
    point.hear(replace(usual(0), temperature=40), 5, every=DAY)
    assert point.hear(replace(usual(0), temperature=65), 4).level == "watch"
    assert point.hear(replace(outer(0.3), temperature=42), 3).level == "plan"
    assert "hot" in advice(point.hear(replace(outer(0.3), temperature=65), 3))
    assert point.alarms == [("outer_race", "act")]


def test_the_classes_of_pumps_fans_and_small_machines():
    assert [zone(5.5, name) for name in ("small", "pump_critical", "pump_general_large", "fan_flexible")] == list(
        "DCBA"
    )
    assert all(list(limits) == sorted(set(limits)) for limits in ZONE_LIMITS.values())


def test_on_a_route_one_clear_visit_is_enough_and_a_change_takes_two():
    clear, changed = settled(), settled()
    clear.hear(outer(0.3), every=30 * DAY)
    changed.hear(whining(usual(99)), every=30 * DAY)
    assert (clear.alarms, changed.alarms) == ([("outer_race", "plan")], [])
    changed.hear(whining(usual(99)), every=30 * DAY)
    assert changed.alarms == [("Unfamiliar vibration", "plan")]


def test_steady_growth_gets_a_time_to_act_that_holds_the_truth():
    point, ranges = settled(), []
    while point.first("act") is None:
        [finding] = point.hear(outer(0.15 * 1.04 ** (point.count - 22), point.count), every=DAY).findings
        ranges += [finding.trend.act] if finding.trend.act else []
        if len(ranges) == 15:
            said, per_day, size = outlooks(point.last)[0], finding.trend.per_day, finding.size
    held = [act.earliest.timestamp() <= point.time <= act.latest.timestamp() for act in ranges]
    assert len(held) > 15 and np.mean(held) >= CHANCE
    assert (
        per_day / size == pytest.approx(0.05, abs=0.02) and "time to act in" in said and "can also fail sooner" in said
    )


@pytest.mark.parametrize("sizes", [[0.3] * 20, [0.2, 0.35] * 10, [0.2] * 10 + [0.3] * 10])
def test_without_steady_growth_nobody_can_tell(sizes):
    point = settled()
    for take, size in enumerate(sizes):
        found = point.hear(outer(size, take), every=DAY)
    assert found.findings[0].trend.act is None
    assert "seen for 19 days" in outlooks(found)[0] and "nobody can tell" in outlooks(found)[0]


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_ranges_hold_the_truth_by_any_law(power):
    held, chance = [], np.random.default_rng(1)
    for _ in range(200):
        times = np.linspace(0, chance.uniform(0.3, 0.9), 30)
        sizes = 10**times if not power else (1 + (10**power - 1) * times) ** (1 / power)
        growth = growth_of(times * 100 * DAY, sizes * chance.lognormal(0, 0.08, 30), 10, 0.08)
        if growth and growth.until:
            held.append(growth.until[0] <= (1 - times[-1]) * 100 * DAY <= growth.until[1])
    assert len(held) > 120 and np.mean(held) >= CHANCE


@pytest.mark.parametrize("pause", [1.4, HOUR, 7 * DAY])
def test_a_track_stays_small_and_outlives_a_clock_that_is_set_back(pause):
    track = Track(condition=CHANGE, since=1e9, seen_at=1e9)
    for number in range(3000):
        track = track.seeing(1e9 + number * pause, 1.003**number, 1e5)
    assert len(track.steps) <= MOST_STEPS and (track.growth() is not None)
    assert len(track.seeing(1e8, 1, 100).steps) == 1


def test_a_slowly_growing_fault_in_a_plant_alarms_weeks_ahead():
    failure = lives.failing_year(2026)
    assert failure.is_named and failure.alarms == 1 and failure.alarm + 14 < failure.act < failure.failed
    assert np.mean(failure.held) >= 0.8
