"""One story each of an alarm, between a gateway and the cloud."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import SecretStr
from sqlalchemy import select

from brinell.diagnosis.verdict import examine
from brinell_cloud.settings import Settings
from brinell_cloud.store.backup import backup, restore
from brinell_cloud.store.tables import Notification
from brinell_edge.spool.file import Rank

from clouds import ON_SQLITE_ALONE, Station
from machines import record, shaken, whining

pytestmark = ON_SQLITE_ALONE

HEALTHY, OUTER, INNER = (record(label) for label in ("healthy", "outer_race", "inner_race"))
EARLY = record("outer_race", 0.3)


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"notify_urls": SecretStr("json://127.0.0.1:1")})


def live(station, recording, times):
    found = station.hear(recording, times)
    station.sync()
    return found


def learn(station, **how):
    for take in range(20):
        station.hear(record(take=take, **how))
    station.sync()


def close(cloud, finding):
    alarm = cloud.items("/alarms", closed=False)[0]
    return cloud(f"POST /alarms/{alarm['id']}/close", json={"finding": finding})


def shown(cloud):
    return [(alarm["fault"], alarm["level"]) for alarm in cloud.open_alarms()]


def notified(cloud):
    with cloud.service.db.read() as session:
        return sorted(session.scalars(select(Notification.title)))


def labelled(cloud):
    rows = cloud.items("/recordings", labelled=True)
    return {(row["state"], row["label"]) for row in rows if row["labelled_by"] == "admin"}


def restored(cloud, path):
    restore(settings := Settings(state_dir=path.with_suffix("")), path)
    cloud.open(settings)


def test_a_change_that_was_closed_as_healthy_hides_no_later_fault(cloud, station):
    learn(station)
    live(station, whining(HEALTHY), 4)
    closed = close(cloud, "none")
    live(station, whining(HEALTHY), 4)
    assert (shown(cloud), station.open_alarms()) == ([], [])
    live(station, EARLY, 20)
    assert (shown(cloud), labelled(cloud)) == ([("outer_race", "plan")], {("unfamiliar", "healthy")})
    assert notified(cloud) == ["Outer race fault: p", "Unfamiliar vibration: p"]
    cloud("POST /points/p/repairs")
    cloud(f"POST /alarms/{closed['id']}/acknowledge")
    live(station, HEALTHY, 6)
    assert cloud(f"GET /alarms/{closed['id']}") == closed


def test_a_closing_holds_at_its_level_and_until_the_condition_ends(cloud, station):
    live(station, OUTER, 3)
    close(cloud, "none")
    live(station, OUTER, 10)
    assert shown(cloud) == []
    live(station, shaken(OUTER, 8), 3)
    assert set(shown(cloud)) == {("outer_race", "act"), (None, "act")}
    for _ in range(2):
        close(cloud, "other")
    live(station, HEALTHY, 6)
    live(station, OUTER, 3)
    assert (shown(cloud), len(notified(cloud))) == ([("outer_race", "plan")], 4)


def test_a_rise_notifies_again_and_wants_a_new_acknowledgement(cloud, station):
    learn(station)
    live(station, EARLY, 3)
    [alarm] = cloud.open_alarms()
    cloud(f"POST /alarms/{alarm['id']}/acknowledge")
    live(station, record("outer_race", 3), 3)
    [risen] = cloud.open_alarms()
    assert (risen["id"], risen["level"], risen["acknowledged"]) == (alarm["id"], "act", None)
    assert notified(cloud) == ["Outer race fault: p", "Outer race fault: p (act now)"]


def test_unfamiliar_vibration_gives_way_to_its_name(cloud, station):
    learn(station)
    live(station, whining(HEALTHY), 3)
    live(station, OUTER, 3)
    assert [alarm["fault"] for alarm in cloud.items("/alarms", closed=False)] == ["outer_race"]


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_finding_labels_the_old_bearing_and_not_the_new_one(cloud, station, is_recorded):
    live(station, OUTER, 4)
    if is_recorded:
        cloud("POST /points/p/repairs")
    for _ in range(3):
        cloud("POST /points/p/capture")
        station.sync()
        live(station, INNER if is_recorded else HEALTHY, 1)
    [alarm] = cloud.items("/alarms", fault="outer_race")
    assert "Fault: outer race" in cloud.page(f"/alarms/{alarm['id']}")
    cloud(f"POST /alarms/{alarm['id']}/close", json={"finding": "outer_race"})
    rows = [cloud(f"GET /recordings/{row['id']}") for row in cloud.items("/recordings", label="outer_race")]
    assert [(row["diagnosis"]["fault"], row["specimen"]) for row in rows] == [("outer_race", "p#1")] * 3


def test_a_waveform_that_waited_in_the_spool_is_labelled_only_if_it_came_first(cloud, station, monkeypatch):
    station.hear(OUTER, 4)
    with monkeypatch.context() as patch:
        patch.setattr("brinell_edge.uplink.sender._WAVEFORMS_A_ROUND", 0)
        station.sender.send(lambda: station.site.news(0))
    close(cloud, "outer_race")
    live(station, OUTER, 4)  # The gateway has not heard of the closing yet.
    assert [row["label"] for row in cloud.items("/recordings") if row["cause"] == "alarm"] == [None] * 4 + [
        "outer_race"
    ] * 2


def test_one_false_alarm_does_not_call_another_fault_healthy(cloud, station):
    live(station, shaken(OUTER, 8), 4)
    [severity] = [alarm for alarm in cloud.open_alarms() if alarm["kind"] == "severity"]
    assert cloud(f"POST /alarms/{severity['id']}/close", json={"finding": "none"})["recordings"]
    assert labelled(cloud) == set()


def test_a_restore_gets_back_an_alarm_a_point_and_a_repair(cloud, station, tmp_path):
    live(station, INNER, 3)
    backup(cloud.service.settings, tmp_path / "before.zip")
    cloud("POST /points/p/repairs")
    station.hear(HEALTHY, point="q")
    station.sync()
    cloud("PATCH /points/q", json={"bearing": "6203", "machine": "Fan"})
    station.sync()
    live(station, OUTER, 3)
    [alarm], settings = cloud.open_alarms(), cloud("GET /points/q")["settings"]
    restored(cloud, tmp_path / "before.zip")
    station.hear(HEALTHY, point="q")
    station.sync()
    assert [found["id"] for found in cloud.open_alarms()] == [alarm["id"]]
    assert (cloud("GET /points/q")["settings"], cloud("GET /points/p")["repairs"]) == (settings, 1)


def test_a_repair_counts_although_a_restore_has_wound_the_count_back(cloud, station, tmp_path):
    live(station, HEALTHY, 1)
    backup(cloud.service.settings, tmp_path / "before.zip")
    cloud("POST /points/p/repairs")
    station.sync()
    live(station, HEALTHY, 5)
    restored(cloud, tmp_path / "before.zip")
    cloud("POST /points/p/repairs")
    station.sync()
    assert (live(station, HEALTHY, 1).baseline.recordings, cloud("GET /points/p")["repairs"]) == (1, 2)


@pytest.mark.parametrize("is_online", [True, False])
def test_a_wiped_gateway_takes_its_alarm_back_and_can_clear_it(cloud, station, is_online):
    live(station, OUTER, 3)
    [alarm] = cloud.open_alarms()
    station.restart(wiped=True)
    if is_online:
        station.sync()
    live(station, OUTER, 4)
    assert [own.id for own in station.open_alarms()] == [row["id"] for row in cloud.items("/alarms")] == [alarm["id"]]
    live(station, HEALTHY, 6)
    assert (shown(cloud), len(notified(cloud))) == ([], 1)


def test_events_that_a_full_spool_gave_up_are_made_good(cloud, station):
    for recording, alarms in ((OUTER, [("outer_race", "plan")]), (HEALTHY, [])):
        station.hear(recording, 6)
        station.spool.remove(station.spool.oldest(Rank.ALARM, 99))
        station.sync()
        assert shown(cloud) == alarms


def test_a_moved_point_keeps_its_alarm_its_spooled_readings_and_on_return_its_baseline(cloud, station, tmp_path):
    live(station, HEALTHY, 1)
    cloud("POST /points/p/repairs")
    station.sync()
    learn(station)
    live(station, OUTER, 3)
    [alarm], other = cloud.open_alarms(), Station(tmp_path, cloud, "other")
    station.hear(OUTER)
    cloud("PATCH /points/p", json={"gateway": "other"})
    station.sync()
    other.sync()
    assert (station.hear(OUTER), station.spool.count, cloud("GET /readings?point=p")["total"]) == (None, 0, 25)
    live(other, OUTER, 1)
    assert [own.id for own in other.open_alarms()] == [alarm["id"]]
    cloud("PATCH /points/p", json={"gateway": "gateway"})
    station.sync()
    assert (live(station, OUTER, 1).baseline.recordings, cloud.open_alarms()) == (20, [alarm])


@pytest.mark.parametrize("how", [{"seconds": 0.15}, {"sample_rate": 2000}])
def test_a_baseline_that_could_not_check_the_bearing_calls_nothing_healthy_but_still_alarms(cloud, station, how):
    learn(station, **how)
    usual = record(take=99, **how)
    found = live(station, usual, 1)
    assert (found.state, found.is_unchanged, cloud.items("/recordings", labelled=True)) == ("inconclusive", True, [])
    assert cloud("GET /points/p")["unchanged"]
    live(station, whining(usual), 3)
    assert shown(cloud) == [(None, "plan")]
    live(station, usual, 6)
    assert shown(cloud) == []


def test_an_old_gateway_that_renames_a_closed_alarm_opens_a_new_one(cloud):
    def send(change, fault):
        event = {"alarm": "a" * 32, "point": "p", "kind": "bearing", "change": change, "time": 1.7e9, "fault": fault}
        cloud("POST /gateways/self/events", "gateway", json={"alarms": [event, event]})

    send("raised", None)
    closed = close(cloud, "none")
    send("updated", "outer_race")
    assert shown(cloud) == [("outer_race", "plan")]
    send("cleared", "outer_race")
    assert (shown(cloud), cloud(f"GET /alarms/{closed['id']}")) == ([], closed)


def test_describing_the_machine_does_not_double_its_alarm(cloud, station):
    live(station, OUTER, 3)
    machine = cloud(
        "POST /machines", json={"name": "Fan", "description": {"shafts": [{"name": "fan", "bearings": ["6205"]}]}}
    )
    cloud("PATCH /points/p", json={"machine_id": machine["id"]})
    for _ in range(8):
        live(station, OUTER, 1)
        assert len(cloud.items("/alarms", closed=False)) == len(station.open_alarms()) == 1
    assert cloud.open_alarms()[0]["component"] == "fan bearing 6205"


@pytest.mark.parametrize(("is_repaired", "learned"), [(False, 2), (True, 0)])
def test_orders_that_come_during_a_diagnosis_discard_it_only_for_a_repair(
    cloud, station, monkeypatch, is_repaired, learned
):
    station.hear(HEALTHY)
    station.send()
    if is_repaired:
        cloud("POST /points/p/repairs")
    with ThreadPoolExecutor() as pool, monkeypatch.context() as patch:
        polls = []

        def interrupted(*given):
            polls.append(pool.submit(station.poll))
            return examine(*given)

        patch.setattr("brinell_edge.workers.worker.examine", interrupted)
        station.hear(HEALTHY)
    assert polls[0].result() and station.hear(HEALTHY).baseline.recordings == learned + 1


def test_short_bursts_raise_an_alarm_together_across_a_restart_and_a_repair_forgets_them(cloud, station):
    bursts = [record("outer_race", seconds=0.3, take=take) for take in range(6)]
    assert [station.hear(burst).state for burst in bursts[:3]] == ["inconclusive"] * 3
    station.restart()
    assert [live(station, burst, 1).fault for burst in bursts[3:]] == ["outer_race"] * 3
    assert shown(cloud) == [("outer_race", "plan")]
    cloud("POST /points/p/repairs")
    station.sync()
    assert (live(station, bursts[0], 1).state, shown(cloud)) == ("inconclusive", [])


def test_a_suspect_is_shown_and_raises_nothing(cloud, station):
    for take in range(5):
        live(station, record("outer_race", 0.08, seed=3, take=take), 1)
    assert (cloud("GET /points/p")["state"], shown(cloud)) == ("suspect", [])
    assert cloud.items("/recordings", labelled=True) == []


def test_with_no_bearing_strong_impacts_raise_an_alarm_that_names_the_likely_part(cloud, station):
    live(station, record(), 1)
    cloud("PATCH /points/p", json={"bearing": "NU 210"})
    station.sync()
    live(station, OUTER, 3)
    [alarm] = cloud.open_alarms()
    assert alarm["fault"] is None and alarm["reason"].startswith("Outer race, suspected: impacts at 3.5")
