"""The other modes over time, and at several points of one machine."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

import pytest

from brinell import Nameplate
from brinell.diagnosis.advice import advice
from brinell.machine.place import Place
from brinell.machine.train import Machine
from brinell.monitor.alone import Visit, visited
from brinell.monitor.life import PointLife
from brinell.simulator import SimulatedMachine

from lives import DAY, HOUR, START
from machines import louder, record, settled, shaken, usual, whining

PUMP = Machine(
    rpm=1800, machine_class="medium_rigid", shafts=[{"name": "motor"}, {"name": "pump", "driven_by": "motor"}]
)
GEARED = Machine(rpm=1800, shafts=[{"name": "motor"}, {"name": "drum", "driven_by": "motor", "gear": (20, 30)}])


@cache
def faulty(mode, size, rpm=1800):
    return SimulatedMachine(1, "6205").record({mode: size}, seconds=1.4 * 1800 / rpm, rpm=rpm)


class Plant:
    """One machine. Each point is named for its shaft, before a dash."""

    def __init__(self, machine=PUMP, **bearings):
        self.machine, self.bearings, self.lives, self.events, self.time = machine, bearings, {}, [], START

    def hear(self, times=1, every=HOUR, **recordings):
        for _ in range(times):
            self.time += every
            self.last = {point: self._one(point, recording) for point, recording in recordings.items()}
        return self.last

    def _one(self, point, recording):
        shaft = point.partition("_")[0] if self.machine.shafts else None
        place = Place(nameplate=Nameplate(shaft=shaft, bearing=self.bearings.get(point, "6205")), machine=self.machine)
        others = {name: life for name, life in self.lives.items() if name != point}
        visit = Visit(replace(recording, time=datetime.fromtimestamp(self.time, UTC)), place)
        lives, events, found = visited(point, self.lives.get(point, PointLife()), visit, others)
        self.lives = {name: PointLife.model_validate_json(life.model_dump_json()) for name, life in lives.items()}
        self.events += [(event.point, event.change, event.alarm.condition.fault) for event in events]
        return found

    @property
    def alarms(self):
        held = ((point, alarm) for point, life in self.lives.items() for alarm in life.open_alarms)
        return sorted((point, alarm.condition.fault or alarm.condition.kind, alarm.level) for point, alarm in held)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("machine", [PUMP, Machine(rpm=1800, machine_class="medium_rigid")])
def test_imbalance_at_three_points_is_one_alarm_where_it_is_strongest(order, machine):
    plant, sizes = Plant(machine), {"motor": 0.55, "pump": 1.2, "pump_far": 0.9}
    last = plant.hear(8, **{point: faulty("imbalance", size) for point, size in list(sizes.items())[::order]})
    assert plant.alarms == [("pump", "imbalance", "act"), ("pump", "severity", "act")]
    assert [change for _, change, _ in plant.events] == ["raised"] * 2
    placed = {(found.findings[0].component, found.findings[0].strongest_at) for found in last.values()}
    component = "pump" if machine.shafts else "machine"
    assert placed == {(component, None), (component, "pump")}
    assert "strongest at pump" in advice(last["motor"])


@pytest.mark.parametrize("neighbours_bearing", ["6205", "6309", None])
def test_a_bearing_that_is_heard_next_door_raises_nothing_there(neighbours_bearing):
    plant = Plant(motor=neighbours_bearing)
    plant.hear(6, motor=louder(faulty("outer_race", 1), -8), pump=faulty("outer_race", 1))
    assert plant.alarms == [("pump", "outer_race", "plan")]


def test_other_modes_and_other_rates_are_other_faults():
    plant = Plant(GEARED)
    plant.hear(3, motor=faulty("outer_race", 1), drum=faulty("outer_race", 1, rpm=1200))
    assert plant.alarms == [("drum", "outer_race", "plan"), ("motor", "outer_race", "plan")]
    plant = Plant()
    plant.hear(3, motor=faulty("outer_race", 1), pump=faulty("inner_race", 1))
    assert [fault for _, fault, _ in plant.alarms] == ["outer_race", "inner_race"]


def test_an_alarm_moves_once_to_a_point_that_hears_it_far_better_and_not_with_the_load():
    plant, weak = Plant(), faulty("outer_race", 1)
    plant.hear(3, motor=weak)
    for decibels in (2, -2) * 4:
        plant.hear(motor=louder(weak, -decibels), pump=louder(weak, decibels))
    assert plant.events == [("motor", "raised", "outer_race")]
    plant.hear(12, motor=weak, pump=louder(weak, 6))
    assert plant.events[1:] == [("motor", "superseded", "outer_race"), ("pump", "raised", "outer_race")]


def test_a_stronger_point_that_falls_silent_does_not_keep_the_alarm_back():
    plant = Plant()
    plant.hear(pump=faulty("outer_race", 1))
    plant.hear(5, motor=louder(faulty("outer_race", 1), -8))
    assert plant.alarms == [("motor", "outer_race", "plan")]


def test_a_fault_that_is_worse_at_a_weaker_point_raises_the_one_alarm():
    plant = Plant()
    plant.hear(3, pump=faulty("imbalance", 0.55), motor=faulty("imbalance", 0.5))
    plant.hear(3, motor=faulty("imbalance", 0.8))
    assert [(fault, level) for _, fault, level in plant.alarms if fault == "imbalance"] == [("imbalance", "act")]


def test_a_speed_that_one_point_measures_serves_the_others():
    plant, unclocked = Plant(GEARED), replace(faulty("outer_race", 1, rpm=900), rpm=None)
    found = plant.hear(motor=record(rpm=1350), drum=unclocked)["drum"]
    assert (found.rpm, found.faults) == (pytest.approx(900, rel=0.005), ["outer_race"])
    assert plant.hear(motor=replace(usual(0), rpm=0), drum=unclocked)["drum"].state == "stopped"
    # An hour later it has only ever run at that speed; after another, the speed is sought between the two.
    assert plant.hear(drum=unclocked)["drum"].faults == ["outer_race"]
    plant.hear(motor=usual(0))
    assert plant.hear(drum=unclocked)["drum"].rpm in (None, pytest.approx(900, rel=0.005))
    assert plant.hear(motor=usual(0), drum=faulty("outer_race", 1, rpm=900))["drum"].rpm == pytest.approx(
        900, rel=0.005
    )


def test_imbalance_accounts_for_its_own_change_but_not_for_new_impacts():
    point = settled()
    point.hear(faulty("imbalance", 0.8), 6)
    assert point.alarms == [("imbalance", "plan")]
    assert len(point.raised) == 1
    unknown = SimulatedMachine(1, "6309").record({"imbalance": 0.8, "outer_race": 1}, seconds=1.4)
    point.hear(unknown, 4)
    assert point.alarms == [("imbalance", "plan"), ("Unfamiliar vibration", "act")]
    point.hear(usual(0), 6)
    assert point.alarms == []


def test_a_change_gives_way_once_it_is_named():
    point = settled()
    point.hear(shaken(usual(0), 4.5), 3)
    assert point.alarms == [("Unfamiliar vibration", "plan")]
    point.hear(faulty("imbalance", 0.8), 3)
    assert point.alarms == [("imbalance", "plan")]


def test_a_growing_imbalance_has_a_time_to_act():
    point = settled()
    for day in range(12):
        found = point.hear(faulty("imbalance", 0.4 * 1.06**day), every=DAY)
    [finding] = found.findings
    assert (finding.unit, finding.limit, finding.level) == ("mm/s", 7.6, "plan")
    assert finding.trend.act.latest > found.time


def test_a_hiss_opens_an_alarm_that_clears_after_greasing_or_can_be_accepted():
    point, hiss = settled(), faulty("lubrication", 0.7)
    assert "Add the right lubricant" in advice(point.hear(hiss, 3))
    assert point.alarms == [("lubrication", "plan")]
    point.hear(usual(0), 6)
    assert point.alarms == []
    point.hear(hiss, 3)
    point.accepted = point.time
    assert (point.hear(hiss, 25).state, point.alarms) == ("normal", [])
    assert point.hear(whining(hiss)).state == "unfamiliar"


@pytest.mark.parametrize(("quiet_days", "is_the_last_stage"), [(0, True), (20, True), (120, False)])
def test_after_damage_a_hiss_is_the_last_stage_and_no_case_for_grease(quiet_days, is_the_last_stage):
    point = settled()
    point.hear(faulty("outer_race", 0.5), 3)
    point.hear(usual(0), quiet_days // 2, every=2 * DAY)
    found = point.hear(faulty("lubrication", 0.7), 3)
    assert point.alarms == [("outer_race", "act") if is_the_last_stage else ("lubrication", "plan")]
    assert ("Replace the bearing" in advice(found), "lubricant" in advice(found)) == (
        is_the_last_stage,
        not is_the_last_stage,
    )


def test_a_hiss_that_turns_out_to_be_damage_gives_way():
    point = settled()
    point.hear(faulty("lubrication", 0.7), 3)
    point.hear(faulty("outer_race", 1), 3)
    assert [(event.change, event.alarm.condition.fault) for _, event in point.events] == [
        ("raised", "lubrication"),
        ("raised", "outer_race"),
        ("superseded", "lubrication"),
    ]


def test_an_alarm_at_plan_does_not_hide_a_jump_that_has_no_name():
    point = settled()
    point.hear(faulty("lubrication", 0.7), 3)
    point.hear(shaken(usual(0), 25), 2)
    assert ("Unfamiliar vibration", "act") in point.alarms
