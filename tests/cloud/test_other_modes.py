"""The modes that are not a bearing's damage, through a gateway, REST and a route."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from brinell.machine.nameplate import Nameplate
from brinell.machine.place import Place
from brinell.machine.train import Machine
from brinell.measure.speed import seconds_for_the_supply
from brinell.messages.samples import Frame, to_binary, to_json
from brinell.simulator import SimulatedMachine
from brinell_edge.job import Job

from clouds import Station
from machines import record
from trains import as_velocity

PUMP = {"rpm": 1800, "shafts": [{"name": "motor"}, {"name": "pump", "driven_by": "motor", "vanes": 5}]}
GEARED = {"rpm": 1800, "shafts": [{"name": "motor"}, {"name": "drum", "driven_by": "motor", "gear": [20, 30]}]}
FIRST = datetime(2025, 1, 6, tzinfo=UTC)


def describe(cloud, description, gateway="gateway"):
    """With a point on each shaft, by its name."""
    cloud("POST /machines", json={"name": "M", "description": description})
    for shaft in description["shafts"]:
        settings = {"machine": "M", "shaft": shaft["name"], "bearing": "6205"}
        cloud("POST /points", json={"id": shaft["name"], "gateway": gateway, "settings": settings})


def misaligned(size):
    place = Place(nameplate=Nameplate(shaft="pump"), machine=Machine(**PUMP))
    return SimulatedMachine(2, "6205", place=place).record({"misalignment": size}, seconds=1.4)


def shown(cloud):
    return [(own["point"], own["kind"], own["fault"], own["level"]) for own in cloud.open_alarms()]


def test_a_gateway_tells_one_story_which_can_be_closed_with_its_mode(cloud, tmp_path):
    describe(cloud, PUMP)
    station = Station(tmp_path, cloud, defaults={})

    def live(rounds):
        for _ in range(rounds):
            station.hear(misaligned(0.7), point="motor")
            station.hear(misaligned(1), point="pump")
        station.sync()

    live(0)
    live(2)
    station.restart()
    live(2)
    assert shown(cloud) == [("pump", "machine", "misalignment", "plan")]
    assert "strongest at pump" in cloud.page("/points/motor")
    sizes = cloud("GET /readings/trend?point=pump")["sizes"]
    assert (sizes["misalignment"][-1], sizes["vane_pass"][-1] > 0) == (pytest.approx(7, rel=0.1), True)
    assert "Vane pass" in cloud.page("/points/pump?days=10000")

    [alarm] = cloud.items("/alarms")
    assert "align the shafts" in cloud.page(f"/alarms/{alarm['id']}")
    cloud(f"POST /alarms/{alarm['id']}/close", json={"finding": "misalignment"})
    assert {row["point"] for row in cloud.items("/recordings", label="misalignment")} == {"pump"}
    live(0)
    live(4)
    assert len(cloud.items("/alarms")) == 1

    cloud("DELETE /points/pump")
    station.sync()
    station.hear(misaligned(0.7), point="motor")
    station.sync()
    assert shown(cloud) == [("motor", "machine", "misalignment", "plan")]


@pytest.mark.parametrize("order", [1, -1])
def test_a_route_tells_one_story_in_whichever_order_it_is_walked(cloud, order):
    describe(cloud, PUMP, gateway=None)
    for month in range(3):
        for minute, (point, size) in enumerate([("motor", 0.6), ("pump", 1)][::order]):
            facts = {"point": point, "time": (FIRST + timedelta(days=30 * month, minutes=minute)).isoformat()}
            cloud("POST /recordings", params=facts, content=to_binary(Frame(misaligned(size))))
    assert shown(cloud) == [("pump", "machine", "misalignment", "plan")]
    assert [own["point"] for own in cloud.items("/alarms", closed=False)] == ["pump"]


def test_one_points_speed_serves_the_other_also_after_a_restart(cloud, tmp_path):
    describe(cloud, GEARED)
    station = Station(tmp_path, cloud, defaults={})
    station.sync()

    def judge(point, recording):
        return station.judge(point, Job(replace(recording, time=FIRST), True, FIRST.timestamp()))

    judge("motor", record(rpm=1350))
    station.restart()
    found = judge("drum", replace(record("outer_race", rpm=900, seconds=3), rpm=None))
    assert (found.rpm, found.faults) == (pytest.approx(900, rel=0.005), ["outer_race"])


def test_velocity_is_diagnosed_and_stored_as_it_came(cloud, tmp_path):
    velocity = as_velocity(misaligned(1))
    assert cloud("POST /diagnose", content=to_json(Frame(velocity)))["faults"] == ["misalignment"]
    station = Station(tmp_path, cloud)
    station.hear(velocity, 3)
    station.sync()
    stored = cloud.items("/recordings")[0]
    assert (stored["unit"], cloud.items("/readings", point="p")[0]["unit"]) == ("mm/s", "m/s2")
    assert "Velocity spectrum" in cloud.page(f"/recordings/{stored['id']}")


@pytest.mark.parametrize(("rpm", "supply", "seconds"), [(2970, 50, 4), (1780, 60, 3), (1500, 50, 1), (2970, None, 1)])
def test_a_streams_span_is_long_enough_to_tell_the_supply_from_the_shaft(rpm, supply, seconds):
    assert seconds_for_the_supply(Place(machine=Machine(rpm=rpm, supply_hz=supply))) == pytest.approx(seconds)
