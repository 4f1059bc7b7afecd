"""A point with no gateway, which lives on dated uploads."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from brinell.messages.samples import Frame, to_binary, to_json

from clouds import PUMP, Station
from machines import louder, record, save, usual, whining

FIRST = datetime(2025, 1, 6, tzinfo=UTC)
EARLY = [record("outer_race", 0.3, seconds=1.4, take=take) for take in range(3)]


@pytest.fixture(autouse=True)
def point(cloud):
    cloud("POST /points", json={"id": "p", "settings": PUMP})


def upload(cloud, recording, day, **more):
    time = day if isinstance(day, datetime) else FIRST + timedelta(days=day)
    content = to_binary(Frame(replace(recording, rpm=None)))
    return cloud("POST /recordings", params={"point": "p", "time": time.isoformat()} | more, content=content)


def shown(cloud):
    return [(alarm["fault"], alarm["level"]) for alarm in cloud.open_alarms()]


def readings(cloud):
    return [(row["time"], row["state"], row["level"]) for row in cloud.items("/readings", point="p")]


def test_dated_uploads_make_readings_an_alarm_and_its_labels(cloud):
    for day, recording in enumerate([*map(usual, range(5)), *EARLY]):
        found = upload(cloud, recording, 3 * day, temperature=40 + day)["diagnosis"]
    [alarm], point = cloud.open_alarms(), cloud("GET /points/p")
    assert (alarm["fault"], alarm["raised"], len(readings(cloud))) == ("outer_race", "2025-01-27T00:00:00Z", 8)
    assert (point["state"], point["diagnosis"], found["baseline"]["departed"]) == ("fault", found, True)
    trend = cloud("GET /readings/trend?point=p")
    assert (trend["temperature"][-1], trend["sizes"]["outer_race"][-1]) == (
        47,
        pytest.approx(found["findings"][0]["size"], 0.01),
    )
    assert all(words in cloud.page("/points/p") for words in ("Size of each finding", "Temperature", "seen for 6 days"))
    cloud(f"POST /alarms/{alarm['id']}/close", json={"finding": "outer_race"})
    assert [row["specimen"] for row in cloud.items("/recordings", label="outer_race")] == ["p#1"]
    upload(cloud, EARLY[0], 22)
    assert shown(cloud) == []
    upload(cloud, record("outer_race", 3), 23)
    assert shown(cloud) == [("outer_race", "act")]


def test_the_time_can_come_in_any_form_and_counts_once(cloud, tmp_path):
    dated = replace(usual(0), time=FIRST)
    for content in (
        to_binary(Frame(dated)),
        to_binary(Frame(dated)),
        to_json(Frame(replace(usual(1), time=FIRST + timedelta(1)))),
    ):
        cloud("POST /recordings?point=p", content=content)
    with save(tmp_path / "a.csv", usual(2)).open("rb") as file:
        cloud("POST /recordings", data={"point": "p", "time": "2025-01-08T02:00+02:00"}, files={"file": file})
    assert [time[:13] for time, *_ in readings(cloud)] == ["2025-01-08T00", "2025-01-07T00", "2025-01-06T00"]
    for time in ("1999-01-01", "2099-01-01", "soon"):
        assert (
            cloud.ask(
                "POST /recordings", params={"point": "p", "time": time}, content=to_binary(Frame(usual(3)))
            ).status_code
            == 422
        )


def test_other_uploads_stay_as_they_are(cloud, tmp_path):
    cloud("POST /recordings?point=p", content=to_binary(Frame(EARLY[0])))
    cloud("POST /diagnose?point=p&time=2025-01-01", content=to_binary(Frame(EARLY[1])))
    station = Station(tmp_path, cloud)
    station.hear(usual(0))
    station.sync()
    for day in range(3):
        upload(cloud, EARLY[day], 10 * day)
    assert (len(readings(cloud)), shown(cloud), cloud("GET /points/p")["state"]) == (1, [], "normal")


@pytest.mark.parametrize("is_at_once", [False, True])
def test_any_order_gives_the_same_readings_and_open_alarms(cloud, is_at_once):
    visits = list(enumerate([*map(usual, range(5)), *(whining(usual(take)) for take in (5, 6))]))
    random.Random(1).shuffle(visits)
    with ThreadPoolExecutor(4 if is_at_once else 1) as pool:
        list(pool.map(lambda visit: upload(cloud, visit[1], 10 * visit[0]), visits))
    assert [state for _, state, _ in readings(cloud)] == ["unfamiliar"] * 2 + ["normal"] * 5
    assert (shown(cloud), cloud("GET /points/p")["last_seen"]) == ([(None, "plan")], "2025-03-07T00:00:00Z")


def test_deleting_a_wrong_file_takes_back_its_reading_and_its_alarm(cloud):
    first, wrong = upload(cloud, usual(0), 0), upload(cloud, EARLY[0], 30)
    assert shown(cloud) == [("outer_race", "plan")]
    cloud(f"DELETE /recordings/{wrong['id']}")
    assert (shown(cloud), len(readings(cloud)), cloud("GET /points/p")["state"]) == ([], 1, "normal")
    cloud(f"DELETE /recordings/{first['id']}")
    assert (readings(cloud), cloud("GET /points/p")["state"]) == ([], "silent")


def test_a_repair_starts_anew_and_a_late_file_of_the_old_bearing_opens_nothing(cloud):
    upload(cloud, usual(0), 0)
    upload(cloud, EARLY[0], 30)
    cloud("POST /points/p/repairs")
    new = upload(cloud, usual(1), datetime.now(UTC) + timedelta(seconds=1))
    upload(cloud, EARLY[1], 60)
    assert (new["diagnosis"]["baseline"]["recordings"], new["specimen"]) == (1, "p#2")
    assert (shown(cloud), len(readings(cloud)), cloud("GET /points/p")["state"]) == ([], 4, "normal")


def test_a_nominal_speed_does_not_make_a_stop_a_fallen_sensor(cloud):
    for day in range(5):
        upload(cloud, usual(day), 10 * day)
    assert upload(cloud, louder(usual(9), -25), 60)["state"] == "stopped"
    upload(cloud, usual(8), 45)
    assert readings(cloud)[0][1] == "stopped"
