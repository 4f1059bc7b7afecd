"""Two releases on the two ends of the wire, and what makes a gateway's revision change."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from pydantic import SecretStr

from brinell.messages.desired import read_desired
from brinell_cloud.plant import desired
from brinell_cloud.service import open_service

import servers
from clouds import Cloud, Station
from machines import bundle, record


def revisions(cloud):
    return [cloud("GET /gateways/self/desired?protocol=2", name)["revision"] for name in ("gateway", "other")]


def test_only_the_gateway_that_is_concerned_gets_a_new_revision(cloud):
    for _ in range(2):
        cloud("POST /models/default/versions", content=bundle().pack())
    cloud("PUT /models/default/pins/other", json={"version": 1})
    changes = {
        "POST /points": {"id": "p", "gateway": "gateway", "settings": {"machine": "Pump"}},
        "PATCH /points/p": {"rpm": 900},
        "POST /points/p/capture": None,
        "POST /points/p/repairs": None,
        "PATCH /machines/{}": {"description": {"rpm": 900}},
        "POST /models/default/activate": {"version": 2},
        "DELETE /points/p": None,
    }
    for line, body in changes.items():
        before = revisions(cloud)
        cloud(line.format(*(machine["id"] for machine in cloud.items("/machines"))), json=body)
        assert [old != new for old, new in zip(before, revisions(cloud), strict=True)] == [True, False], line


def test_a_gateway_uses_all_that_it_can_of_a_later_clouds_state(cloud, tmp_path):
    station = Station(tmp_path, cloud)
    station.hear(record("outer_race"), 3)
    station.sync()
    state = cloud("GET /gateways/self/desired?protocol=2", "gateway") | {"protocol": 3, "schedules": []}
    point = state["points"]["p"]
    [alarm] = point["alarms"]
    point["settings"] |= {"shelved_until": 5, "machine_class": "tiny", "rpm": 1480}
    point["alarms"] = [alarm | {"level": "panic", "id": "?"}, alarm | {"owner": "ann"}]
    point["alarms"].append(alarm | {"condition": alarm["condition"] | {"fault": "cavitation"}})
    read, left_out = read_desired(json.dumps(state).encode())
    assert left_out == ["points.p.settings.machine_class", "points.p.alarms.0"]
    assert (read.points["p"].settings.rpm, read.points["p"].settings.bearing) == (1480, "6205")
    assert [alarm.condition.fault for alarm in read.points["p"].alarms] == ["outer_race", "cavitation"]


def test_the_cloud_keeps_a_mode_that_it_does_not_know_and_ignores_such_fields(cloud):
    finding = {"component": "pump", "mode": "cavitation", "certainty": "clear", "score": 2, "growth": 1}
    found = {"state": "fault", "fault": "cavitation", "faults": ["cavitation"], "findings": [finding], "heat": 80}
    condition = {"kind": "machine", "component": "pump", "fault": "cavitation"}
    batch = {
        "protocol": 3,
        "weather": {},
        "seeds": {"p": {"rpm": 900, "load_topic": "a"}},
        "latest": {"p": {"diagnosis": found, "age": 0, "every": 99}},
        "standing": {
            "p": {"alarms": [{"alarm": {"id": "a" * 32, "condition": condition, "level": "plan", "since": 9}}]}
        },
        "readings": [{"id": 1, "point": "p", "time": time.time(), "state": "fault", "scores": {"cavitation": 2}}],
    }
    assert cloud("POST /gateways/self/events", "gateway", json=batch)["refused"] == []
    assert cloud("GET /readings/trend?point=p")["cavitation"] == [2]
    assert "Cavitation fault on pump" in cloud.page("/points/p")


def test_redis_wakes_a_long_poll_and_is_not_polled(settings, monkeypatch):
    looks = []
    monkeypatch.setattr(
        "brinell_cloud.api.watcher.revisions", lambda *given: looks.append(1) or desired.revisions(*given)
    )
    monkeypatch.setattr("brinell_cloud.store.registry._DOUBT_SECONDS", 999)
    with servers.redis() as url, ThreadPoolExecutor() as pool:
        settings = settings.model_copy(update={"redis_url": SecretStr(url)})
        with Cloud(settings) as cloud:
            asked = f"GET /gateways/self/desired?protocol=2&revision={revisions(cloud)[0]}&wait=30"
            poll, before = pool.submit(cloud.ask, asked, "gateway"), len(looks)
            time.sleep(2)
            assert len(looks) - before <= 3 and not poll.done()
            with open_service(settings).db.change() as session:  # As another process would.
                desired.touch(session, "gateway")
            assert poll.result(20).status_code == 200
