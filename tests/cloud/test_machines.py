"""Machines and areas, finding things among many, and retiring them."""

import time

import pytest
from sqlalchemy.exc import IntegrityError

from brinell_cloud.plant.silence import watch_silence
from brinell_cloud.store.tables import Comment

from clouds import Station
from machines import frame, record

FAN = {
    "rpm": 900,
    "shafts": [
        {"name": "motor", "bearings": ["6203"]},
        {"name": "fan", "driven_by": "motor", "belt": {"pulleys_mm": [250, 125]}, "bearings": ["ZA2115", "6205"]},
    ],
}
FAN_FILE = """rpm = 900
[[shafts]]
name = "motor"
[[shafts]]
name = "fan"
driven_by = "motor"
gear = [40, 20]
bearings = ["6205"]
"""
OUTER = record("outer_race")


def ids(cloud, what="/points", **filters):
    return [row["id"] for row in cloud.items(what, **filters)]


def test_a_machines_description_reaches_its_points_and_they_share_one_alarm(cloud, tmp_path):
    machine = cloud("POST /machines", json={"name": "Fan", "area": "Roof", "description": FAN})
    for point in "pq":
        settings = {"machine": "Fan", "shaft": "fan", "axes": "hva"}
        cloud("POST /points", json={"id": point, "gateway": "gateway", "settings": settings})
    station = Station(tmp_path, cloud)
    station.sync()
    for point in "pqpqpqpq":
        station.hear(OUTER, point=point)
    station.sync()
    assert [(a["component"], a["fault"], a["point"]) for a in cloud.items("/alarms")] == [
        ("fan bearing 6205", "outer_race", "p")
    ]
    assert [axis["direction"] for axis in cloud.items("/readings", point="q")[0]["axes"]] == [
        "horizontal",
        "vertical",
        "axial",
    ]
    assert cloud("POST /diagnose?point=q", content=frame("ball"))["findings"][0]["component"] == "fan bearing 6205"
    assert "BPFO" in cloud.page("/points/p/evidence")

    cloud("DELETE /points/p")  # The other point still hears it.
    station.sync()
    station.hear(OUTER, point="q")
    station.sync()
    assert [alarm["point"] for alarm in cloud.open_alarms()] == ["q"]
    assert (
        "point q would lose its shaft"
        in cloud.ask(f"PATCH /machines/{machine['id']}", json={"description": {"shafts": [{"name": "x"}]}}).text
    )
    assert "no shaft pump; it has motor, fan" in cloud.ask("PATCH /points/q", json={"shaft": "pump"}).text


def test_one_machine_file_for_two_machines_does_not_make_them_one(cloud, tmp_path):
    (tmp_path / "fan.toml").write_text(FAN_FILE)
    station = Station(tmp_path, cloud, points={name: {"machine_file": "fan.toml", "shaft": "fan"} for name in "pq"})
    for _ in range(3):
        for point in "pq":
            station.hear(OUTER, point=point)
        station.sync()
    assert {(alarm["point"], alarm["component"]) for alarm in cloud.open_alarms()} == {
        (p, "fan bearing 6205") for p in "pq"
    }
    assert [(m["name"], m["description"]["rpm"]) for m in cloud.items("/machines")] == [("p", 900), ("q", 900)]


def test_a_diagnosis_takes_a_machine_file_and_axes(cloud):
    asked = {"machine": FAN_FILE, "shaft": "fan", "axes": "VHA"}
    found = cloud("POST /diagnose", params=asked, content=frame("ball"))
    assert (found["findings"][0]["component"], found["indicators"][0]["direction"]) == ("fan bearing 6205", "vertical")
    for wrong, words in (
        ({"axes": "HV"}, "2 letter(s)"),
        ({"machine": "rpm = "}, "machine.toml"),
        ({"shaft": "x"}, "no shaft x"),
    ):
        assert words in cloud.ask("POST /diagnose", params=asked | wrong, content=frame()).json()["detail"]


def test_a_name_in_a_points_settings_is_a_machine(cloud):
    cloud("POST /points", json={"id": "p", "settings": {"machine": "Pmup"}})
    first = cloud("PATCH /points/p", json={"machine": "Pump"})["machine_id"]
    assert ids(cloud, "/machines") == [first]
    cloud(f"PATCH /machines/{first}", json={"area": "North", "name": "Pump 1"})
    second = cloud("POST /machines", json={"name": "Pump 1", "area": "South"})["id"]
    assert cloud.ask("POST /machines", json={"name": "Pump 1", "area": "South"}).status_code == 409
    assert cloud("PATCH /points/p", json=cloud("GET /points/p")["settings"])["machine_id"] == first
    assert cloud.ask("POST /points", json={"id": "q", "settings": {"machine": "Pump 1"}}).status_code == 409
    assert cloud("POST /points", json={"id": "q", "machine_id": second})["settings"]["machine"] == "Pump 1"
    assert (ids(cloud, area="South"), ids(cloud, machine_id=first)) == (["q"], ["p"])
    cloud(f"PATCH /machines/{second}", json={"area": "North", "name": "Pump 2"})
    assert cloud("GET /areas") == {"items": [{"name": "North", "machines": 2}], "total": 1}


def test_points_are_filtered_ranked_and_paged(cloud):
    states = {"a": "normal", "b": "fault", "c": "suspect", "d": "normal", "e": "stopped"}
    seeds = {
        name: {"machine": "ÖLPUMPE" if name in "abc" else "Fan", "name": "100%" * (name == "d")} for name in "abcdef"
    }
    latest = {name: {"diagnosis": {"state": state}, "age": 0, "every": 99} for name, state in states.items()}
    alarm = {"alarm": "a" * 32, "point": "e", "kind": "signal", "change": "raised", "time": 1.7e9}
    cloud("POST /gateways/self/events", "gateway", json={"seeds": seeds, "latest": latest, "alarms": [alarm]})
    assert ids(cloud) == list("ebcfad")
    page = cloud("GET /points?limit=2&offset=1&search=ölp")
    assert ([point["id"] for point in page["items"]], page["total"]) == (["c", "a"], 3)
    assert (ids(cloud, state="silent"), ids(cloud, search="%"), ids(cloud, search="fan 100", state="normal")) == (
        ["f"],
        ["d"],
        ["d"],
    )


def test_a_retired_point_raises_nothing_keeps_its_history_and_can_come_back(cloud, tmp_path):
    station = Station(tmp_path, cloud)
    station.hear(OUTER, 3)
    station.sync()
    for _ in range(2):
        cloud("DELETE /points/p")
    station.hear(record("inner_race"), 3)  # It has not been told yet.
    station.sync()
    station.restart()
    watch_silence(cloud.service.db, cloud.service.settings.model_copy(update={"gateway_silence_seconds": 1e10}), 4e9)
    assert (ids(cloud), ids(cloud, retired=True), ids(cloud, "/alarms", closed=False)) == ([], ["p"], [])
    assert [message.state for message in station.site.alarm_messages(everything=True)] == ["cleared"]
    assert (station.hear(OUTER), station.spool.count, cloud("GET /readings?point=p")["total"]) == (None, 0, 6)
    assert (cloud.ask("POST /points/p/repairs").status_code, "Retired" in cloud.page("/points/p")) == (409, True)

    assert cloud("POST /points", json={"id": "p"})["settings"]["bearing"] == "6205"
    station.sync()
    station.hear(OUTER, 3)
    station.sync()
    assert (len(cloud.open_alarms()), cloud("GET /alarms")["total"]) == (1, 2)


def test_a_retired_machine_takes_its_points_along_and_frees_its_name(cloud):
    machine = cloud("POST /points", json={"id": "p", "settings": {"machine": "Pump"}})["machine_id"]
    cloud(f"DELETE /machines/{machine}")
    assert (ids(cloud), ids(cloud, "/machines"), ids(cloud, "/machines", retired=True)) == ([], [], [machine])
    assert cloud("POST /points", json={"id": "p"})["machine_id"] not in (None, machine)


def test_a_retired_gateways_points_go_to_its_replacement(cloud, tmp_path):
    station = Station(tmp_path, cloud)
    station.hear(OUTER, 3)
    station.sync()
    [alarm] = cloud.open_alarms()
    watch_silence(cloud.service.db, cloud.service.settings, time.time() + 500)
    cloud("DELETE /gateways/gateway")
    watch_silence(cloud.service.db, cloud.service.settings, time.time() + 500)
    assert (ids(cloud, "/gateways"), cloud.open_alarms()) == (["other"], [alarm])
    assert cloud.ask("GET /gateways/self/desired", "gateway").status_code == 401
    assert cloud.ask("PATCH /points/p", json={"gateway": "gateway"}).status_code == 409

    replacement = Station(tmp_path, cloud, "other", defaults={})
    replacement.hear(OUTER)
    replacement.sync()
    assert (replacement.hear(OUTER).fault, replacement.open_alarms()[0].id) == ("outer_race", alarm["id"])
    cloud("POST /gateways", json={"id": "gateway"})
    assert ids(cloud, "/gateways") == ["gateway", "other"]


def test_no_row_refers_to_one_that_is_not_there(cloud):
    with pytest.raises(IntegrityError), cloud.service.db.write() as session:
        session.add(Comment(id="1", alarm="none", time=0, author="admin", text=""))
