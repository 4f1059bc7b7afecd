"""Broker, Redis, PostgreSQL, server, worker and agent, each in a process of its own."""

import json
import signal
import sys

import httpx
import pytest
from redis import Redis

from brinell.messages.topics import alarm_topic, diagnosis_topic, samples_topic, status_topic
from brinell_cloud.demo import story
from brinell_cloud.demo.stack import BRINELL, GATEWAY, free_port
from brinell_edge.playback.player import Player

from machines import LABELS, SMALL, brinell, bundle, frame, record, save
from servers import installation, kill, new_database

PORT = free_port()
AGENT = f"""
[defaults]
bearing = "6205"
[points.driven]
speed_topic = "drives/1"
speed_path = "hz"
speed_ratio = 30
[metrics]
port = {PORT}
"""


@pytest.fixture(scope="module")
def stack(tmp_path_factory, postgres):
    with installation(tmp_path_factory.mktemp("loop"), AGENT, BRINELL_DATABASE_URL=new_database(postgres)) as stack:
        yield stack


def answer(stack, point, payload):
    stack.publish(samples_topic(point), payload)
    return stack.next_message(diagnosis_topic(point))


def counters(stack):
    return httpx.get(f"http://127.0.0.1:{PORT}/healthz", trust_env=False).json()["counters"]


def runs(stack, version):
    def reported():
        return (stack.call("GET", f"/gateways/{GATEWAY}")["status"] or {}).get("models", {}).get("default", {})

    return stack.wait_for(f"version {version}", lambda: reported().get("version") == version)


@pytest.mark.long
def test_a_running_agent_moves_from_an_svm_to_a_dbn_and_back_and_misses_nothing(stack):
    for take, label in enumerate(LABELS * 3):
        stack.call("POST", "/recordings", params={"label": label}, content=frame(label, take=take))
    for method, options in (("mvmd-svm", SMALL), ("fmd-dbn", {"tune": False, "decompose": False})):
        key = stack.call("POST", "/training-jobs", json={"method": method, "options": options})["id"]
        stack.wait_for("training", lambda key=key: stack.call("GET", f"/training-jobs/{key}")["finished"], 200)
    player, takes, seen = Player(stack.publish, "pump", pace=0), iter(range(50, 999)), []
    for action, version in (("activate", 1), ("activate", 2), ("rollback", 1)):
        stack.call("POST", f"/models/default/{action}", json={"version": version})
        while not seen or seen[-1]["model"] != {"name": "default", "version": version}:
            player.play(record("outer_race", take=next(takes)).cut(0, 16_384))
            seen.append(stack.next_message(diagnosis_topic("pump")))
        assert (seen[-1]["label"], seen[-1]["fault"], len(seen[-1]["windows"])) == ("outer_race", "outer_race", 4)
    tuned = stack.call("GET", "/models/default/versions/1")
    assert f"C_best {tuned['c_best']:.4g}, sigma_best {tuned['sigma_best']:.4g}, mask " in stack.log("agent")
    assert runs(stack, 1)


def test_a_fault_that_is_labelled_on_one_machine_raises_an_alarm_on_its_sister(stack):
    story.tell_story(stack)
    tuned, mirrored = (
        stack.call("GET", "/models/rig/versions/2"),
        Redis.from_url(stack.environment["BRINELL_REDIS_URL"]),
    )
    names = ["c_best", "sigma_best", "feature_mask"]
    assert [json.loads(value) for value in mirrored.hmget("brinell:model:rig:2", names)] == [tuned[n] for n in names]
    mask = "".join(str(int(kept)) for kept in tuned["feature_mask"])
    settings = f"C_best {tuned['c_best']:.4g}, sigma_best {tuned['sigma_best']:.4g}, mask {mask}"
    assert f"rig version 2 (mvmd-svm): {settings}" in stack.log("agent")
    rows = stack.call("GET", "/recordings", params={"label": story.LABEL})["items"]
    assert {row["point"] for row in rows} == {story.FIRST}
    assert "fault" not in {row["state"] for row in rows}
    while (alarm := stack.next_message(alarm_topic(story.SISTER)))["state"] != "open":
        pass
    assert (alarm["kind"], alarm["fault"], alarm["level"]) == ("machine", "other", "plan")
    assert [stack.call("GET", f"/points/{pump}")["open_alarms"] for pump in story.HEALTHY] == [[], []]


def test_an_activation_through_another_server_reaches_the_gateway(stack):
    port, content = free_port(), bundle().pack()
    stack.start("second", [*BRINELL, "cloud", "serve", "--port", str(port)])
    version = stack.call("POST", "/models/default/versions", content=content)["version"]
    stack.wait_for_port(port)
    stack.call("POST", f"http://127.0.0.1:{port}/api/v1/models/default/activate", json={"version": version})
    assert runs(stack, version)
    kill(stack, "second")


def test_a_bad_message_is_named_and_stops_no_other_point(stack):
    for payload in (b"\xff", b'{"x": [1, 2]}', frame()[:-3]):
        stack.publish(samples_topic("broken"), payload)
    nulls = json.dumps({"sample_rate": 12_000, "x": [None, 1] * 500}).encode()
    assert answer(stack, "nulls", nulls)["state"] == "bad_signal"
    assert answer(stack, "sound", frame("ball"))["fault"] == "ball"
    assert "neither JSON nor a binary frame" in stack.log("agent")
    assert "brinell_edge_rejected_total 3" in httpx.get(f"http://127.0.0.1:{PORT}/metrics", trust_env=False).text


def test_replay_and_a_drives_speed(stack, tmp_path):
    stack.publish("drives/1", b'{"hz": 50}')
    path, broker = save(tmp_path / "a.csv", record("inner_race", rpm=1500)), f"127.0.0.1:{stack.mqtt.port}"
    assert not brinell("replay", path, "--point", "driven", "--broker", broker, "--burst", "--format", "json").stderr
    found = stack.next_message(diagnosis_topic("driven"))
    assert (found["fault"], round(found["rpm"], -1)) == ("inner_race", 1500)


def test_settings_an_alarm_and_a_repair_travel_both_ways(stack):
    for take in range(3):
        answer(stack, "fan", frame("ball", take=take))
    assert [stack.next_message(alarm_topic("fan"))["state"] for _ in range(2)] == ["cleared", "open"]
    [alarm] = stack.wait_for("the alarm", lambda: stack.call("GET", "/alarms", params={"point": "fan"})["items"])
    stack.call("PATCH", "/points/fan", json={"machine_class": "large_rigid"})
    stack.call("POST", "/points/fan/repairs")
    assert stack.next_message(alarm_topic("fan"))["state"] == "cleared"
    assert answer(stack, "fan", frame())["indicators"][0]["iso_zone"] == "A"
    assert stack.wait_for("the clearing", lambda: stack.call("GET", f"/alarms/{alarm['id']}")["cleared"])


def test_an_agent_stops_cleanly_then_starts_offline_and_catches_up(stack):
    agent = stack.processes.pop("agent")
    agent.send_signal(signal.SIGTERM)
    assert agent.wait(30) == 0
    while stack.next_message(status_topic(GATEWAY))["online"]:
        pass
    kill(stack, "server")
    stack.client.publish(samples_topic("old"), frame(), retain=True)
    # A gateway with no clock battery and no network wakes up in 1970.
    in_1970 = (
        "import time; now = time.time; then = now(); time.time = lambda: now() - then + 99; import brinell.__main__"
    )
    stack.start("agent", [sys.executable, "-c", in_1970, "edge", "run"])
    stack.wait_for("the agent", lambda: stack.log("agent").count("Listening") == 2)
    assert answer(stack, "offline", frame("ball"))["fault"] == "ball"
    assert counters(stack)["stale"] == 1
    stack.start("server")
    stack.wait_for_port(stack.port)
    stack.wait_for("the point", lambda: stack.call("GET", "/points", params={"search": "offline"})["total"])
    assert stack.call("GET", "/points/offline")["state"] == "fault"
    assert stack.call("GET", "/readings", params={"point": "offline"})["total"] == 1
    assert not any("brn_" in stack.log(name) for name in stack.processes)
