"""What people can do about alarms besides closing them: shelve one, accept a state, and set limits."""

import re
import time
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import SecretStr
from sqlalchemy import func, select

from brinell_cloud.plant.shelving import end_shelvings
from brinell_cloud.store.tables import Notification

from clouds import Station, report
from machines import record, shaken, usual, whining

EARLY = record("outer_race", 0.3, seconds=1.4)


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"notify_urls": SecretStr("json://127.0.0.1:1")})


def live(station, recording, times):
    station.hear(recording, times)
    station.sync()


def notifications(cloud):
    with cloud.service.db.read() as session:
        return session.scalar(select(func.count()).select_from(Notification))


def shelve(cloud, days=7):
    [alarm] = cloud.open_alarms()
    until = (datetime.now(UTC) + timedelta(days)).isoformat()
    return cloud.ask(f"POST /alarms/{alarm['id']}/shelve", "operator", json={"until": until, "note": "Parts ordered"})


def test_a_shelved_alarm_is_quiet_until_its_date_even_if_it_comes_and_goes(cloud, station):
    live(station, EARLY, 3)
    assert [shelve(cloud, days).status_code for days in (-1, 400, 30, 7)] == [422, 422, 200, 200]
    station.sync()
    assert station.open_alarms()[0].shelved_until == pytest.approx(time.time() + 7 * 86_400, abs=60)
    live(station, usual(0), 6)
    live(station, EARLY, 3)
    [alarm] = cloud.items("/alarms", shelved=True)
    assert (alarm["shelved_by"], alarm["cleared"], cloud("GET /points/p")["open_alarms"]) == ("operator", None, [])
    assert alarm["id"] not in cloud.page("/alarms") and alarm["id"] in cloud.page("/alarms?shelved=true")
    for days, sent in ((6, 1), (8, 2), (9, 2)):
        end_shelvings(cloud.service.db, cloud.service.settings, time.time() + days * 86_400)
        assert notifications(cloud) == sent
    station.sync()
    assert (cloud("GET /points/p")["open_alarms"], station.open_alarms()[0].shelved_until) == (["bearing"], None)


@pytest.mark.parametrize("how", ["worse", "by hand", "repair"])
def test_a_shelving_ends_early(cloud, station, how):
    live(station, EARLY, 3)
    alarm = shelve(cloud).json()
    station.sync()
    if how == "by hand":
        cloud(f"DELETE /alarms/{alarm['id']}/shelve")
    if how == "repair":
        cloud("POST /points/p/repairs")
    station.sync()
    live(station, record("outer_race", 8) if how == "worse" else EARLY, 3)
    assert [alarm["shelved_until"] for alarm in cloud.open_alarms(fault="outer_race")] == [None]
    assert (station.open_alarms()[0].shelved_until, notifications(cloud)) == (None, 1 if how == "by hand" else 2)


def test_an_accepted_state_reaches_the_gateway_outlives_a_restart_and_can_be_taken_back(cloud, station):
    for take in range(20):
        station.hear(usual(take))
    live(station, whining(usual(99)), 3)
    cloud("POST /points/p/accept", "operator", json={"note": "New impeller"})
    live(station, whining(usual(99)), 1)  # It has not heard yet.
    station.restart()
    for take in range(21):
        found = station.hear(whining(usual(take)))
    station.sync()
    assert (cloud.items("/alarms", closed=False), found.is_unchanged, notifications(cloud)) == ([], True, 1)
    assert cloud("DELETE /points/p/accept")["accepted"] is None
    station.sync()
    live(station, whining(usual(99)), 3)
    assert [alarm["kind"] for alarm in cloud.open_alarms()] == ["bearing"]


def test_with_no_cloud_a_state_is_accepted_in_the_settings(tmp_path):
    station = Station(tmp_path)
    for take in range(23):
        station.hear(usual(take) if take < 20 else whining(usual(take)))
    assert len(station.open_alarms()) == 1
    station.spool.close()
    station = Station(tmp_path, points={"p": {"accepted": "2025-01-01T00:00Z"}})
    assert (station.hear(whining(usual(0))).baseline.recordings, station.open_alarms()) == (1, [])


def test_a_points_limits_reach_the_gateway_and_can_be_taken_away(cloud, station):
    live(station, shaken(usual(0), 2), 1)
    assert cloud.ask("PATCH /points/p", json={"velocity_limits": [3, 1]}).status_code == 422
    for limits, kinds in (([1, 3], ["severity"]), (None, [])):
        cloud("PATCH /points/p", json={"velocity_limits": limits})
        station.sync()
        live(station, shaken(usual(0), 2), 6)
        assert [alarm["kind"] for alarm in cloud.open_alarms()] == kinds


def test_a_gateway_of_the_last_release_gets_a_class_that_it_knows(cloud, station):
    live(station, usual(0), 1)
    cloud("PATCH /points/p", json={"machine_class": "pump_critical", "velocity_limits": [1, 3]})
    settings = cloud("GET /gateways/self/desired", "gateway")["points"]["p"]["settings"]
    assert (settings["machine_class"], "velocity_limits" in settings) == ("medium_flexible", False)


def test_an_open_alarm_keeps_a_stopped_machine_up_and_a_shelved_one_sinks(cloud, station):
    def listed(query=""):
        return re.findall(r'href="/points/(\w+)"><b>', cloud.page(f"/{query}"))

    for point, fault in (("a", "ball"), ("b", "outer_race")):
        station.hear(record(fault), 3, point=point)
    station.sync()
    report(cloud, {"a": {"state": "stopped"}, "c": {"state": "normal"}})
    assert (listed(), listed("?mode=ball"), listed("?search=c")) == (["b", "a", "c"], ["a"], ["c"])
    [alarm] = cloud.items("/alarms", point="b")
    cloud(f"POST /alarms/{alarm['id']}/shelve", json={"until": time.time() + 999})
    assert listed("?level=plan") == ["a", "b"]
