"""What a broker holds, drops or withholds, and what sensors and drives send through it."""

import json
import socket
import struct
import sys
import threading
import time
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import psutil
import pytest

from brinell.messages.samples import Frame, to_binary
from brinell.messages.topics import diagnosis_topic, samples_topic
from brinell_cloud.demo.stack import free_port

from gateways import PUMPS, gateway
from machines import brinell, record
from servers import serving

DRIVEN = '[points.p]\nbearing = "6205"\nspeed_topic = "drive"\n'
# The agent's clock runs ahead by the seconds in a file.
SHIFTED = "import time, pathlib; now = time.time; time.time = lambda: now() + float(pathlib.Path('shift').read_text())"


def shift(site, seconds):
    (site.stack.folder / "next").write_text(str(seconds))
    (site.stack.folder / "next").replace(site.stack.folder / "shift")


def counted(site, **least):
    def reached():
        counters = site.status()["counters"]
        return all(counters.get(name, 0) >= count for name, count in least.items()) and counters

    return site.stack.wait_for(str(least), reached, 120)


def test_all_that_the_broker_held_during_a_restart_is_judged(tmp_path):
    with gateway(tmp_path) as site:
        site.start()
        site.stop()
        long = record(seconds=5).samples
        for number in range(400):
            site.stack.publish(samples_topic(f"p{number % 4}"), site.burst(samples=long))
        site.start()
        counters = counted(site, diagnoses=400)
        assert {name for name, count in counters.items() if count} == {"messages", "diagnoses"}


def test_what_the_broker_dropped_is_counted(tmp_path):
    with gateway(tmp_path, broker="max_queued_messages 10\nmax_inflight_messages 1\nsys_interval 1\n") as site:
        site.start()
        for _ in range(5):
            site.judge(site.burst())
        site.stop()
        for _ in range(40):
            site.stack.publish(samples_topic("p"), site.burst())
        site.start()
        assert site.problem("broker has dropped")
        site.stack.wait_for("the queue", lambda: site.status()["counters"]["diagnoses"] >= 15)
        site.stack.publish(samples_topic("p"), site.burst())
        counters = counted(site, missed_bursts=1, broker_dropped=29)
        assert (
            counters["missed_bursts"] == 46 - counters["messages"] == pytest.approx(counters["broker_dropped"], abs=1)
        )


def test_an_agent_that_may_read_nothing_says_so_and_a_denied_sensor_fails(tmp_path):
    acl = tmp_path / "acl"
    acl.write_text("topic write brinell/v1/points/allowed/samples\ntopic write elsewhere/#\n")
    with gateway(tmp_path, broker=f"acl_file {acl}\nuser root\n") as site:
        address = ("--broker", f"127.0.0.1:{site.stack.mqtt.port}", "--seconds", 0.5, "--pace", 0)
        unheard = brinell("simulate", "--point", "allowed", *address)
        assert (unheard.returncode, unheard.stderr.count("Nobody listens")) == (0, 1)
        site.start()
        denied = brinell("simulate", "--point", "other", *address)
        assert (denied.returncode, "denied a message" in denied.stderr) == (2, True)
        assert site.problem("Nothing has been heard") and "Nothing has been heard" in site.stack.log("agent")


def test_a_broker_without_mqtt_5_is_used_with_a_warning():
    port = free_port()
    with serving([sys.executable, "-m", "brinell_cloud.demo.broker", str(port)], port):
        done = brinell("simulate", "--broker", f"127.0.0.1:{port}", "--seconds", 0.5, "--pace", 0)
    assert (done.returncode, "will not say if it denies" in done.stderr) == (0, True)


def test_a_broker_that_hangs_up_on_its_system_topics_is_asked_only_once(tmp_path):
    asked, settled = [], threading.Event()

    def picky(listener):
        for _ in range(2):
            with listener.accept()[0] as link:
                while (packet := link.recv(4096)) and b"$SYS" not in packet:
                    if packet[0] == 0x10:
                        link.sendall(b"\x20\x02\x00\x00")
                    elif packet[0] == 0x82:
                        link.sendall(b"\x90\x03" + packet[2:4] + b"\x01")
                    elif asked and packet.count(b"online"):
                        settled.set()
                asked.append(packet)

    with gateway(tmp_path) as site, socket.create_server(("127.0.0.1", 0)) as listener:
        config = tmp_path / "edge.toml"
        config.write_text(config.read_text().replace(str(site.stack.mqtt.port), str(listener.getsockname()[1])))
        threading.Thread(target=picky, args=[listener], daemon=True).start()
        site.start()
        assert settled.wait(20)
        time.sleep(0.5)
        assert len(asked) == 1


def test_a_burst_gets_the_speed_at_which_it_was_measured_and_an_old_speed_expires(tmp_path):
    with gateway(tmp_path, DRIVEN) as site:
        began = time.time()

        def report(at, speed):
            shift(site, at)
            site.stack.publish("drive", str(speed))
            site.judge(site.burst(), "other")  # By its answer, the report has arrived.

        def verdict(measured, delivered):
            shift(site, delivered)
            found = site.judge(site.burst("outer_race", rpm=None, time=datetime.fromtimestamp(began + measured, UTC)))
            return found["state"], found["fault"], "drive's speed" in found["reasons"][-1]

        shift(site, 0)
        site.start(SHIFTED)
        for at, speed in ((0, 1800), (100, 1190), (200, 0)):
            report(at, speed)
        assert verdict(50, 300) == ("fault", "outer_race", False)
        assert verdict(250, 300) == ("stopped", None, False)
        assert verdict(-500, 300) == verdict(7 * 86_400, 7 * 86_400 + 9) == ("unfamiliar", None, True)


def test_stamps_rounded_to_the_millisecond_join_and_useless_ones_are_a_problem(tmp_path):
    sensor = (
        '[[sensors]]\ntopic = "raw/{point}"\nchannels = { x = "x" }\nsample_rate = 3200\ntime = "t"\njoin = "time"\n'
    )
    x = record("outer_race", size=2, seconds=6, sample_rate=3200).samples[0]
    exact = int(time.time()) + np.arange(len(x)) / 3200
    with gateway(tmp_path, PUMPS + sensor) as site:
        site.start()
        for point, stamps in (("rounded", exact.round(3)), ("holed", exact + np.arange(len(x)) // 160 * 0.01)):
            for at in range(0, len(x), 160):
                part = {"x": x[at : at + 160].tolist(), "t": stamps[at : at + 160].tolist()}
                site.stack.publish(f"raw/{point}", json.dumps(part))
        assert site.stack.next_message(diagnosis_topic("rounded"), 15)["fault"] == "outer_race"
        assert site.stack.next_message(diagnosis_topic("holed"), 15)["state"] == "bad_signal"
        assert site.problem("Point holed: The stream has too many gaps")


def test_many_slow_shafts_stay_within_the_agents_memory(tmp_path):
    count = 120_000
    body = record(seconds=10, rpm=60).samples.T.astype("<f4").tobytes()
    with gateway(tmp_path, '[defaults]\nrpm = 60\nbearing = "6205"\n') as site:
        site.start()
        agent = psutil.Process(site.stack.processes["agent"].pid)
        before = agent.memory_info().rss
        for part in range(4):  # Just short of a span.
            for point in range(100):
                head = struct.pack("<4sBBBxIfdddq", b"BRN1", 3, 0, 1, count, 1, 12_000, np.nan, 60, part * count)
                site.stack.publish(samples_topic(f"p{point}"), head + body)
        counted(site, messages=400)
        assert agent.memory_info().rss - before < 300 * 2**20
        assert site.problem("judged in turns")


def test_a_clock_that_is_years_behind_is_a_problem(tmp_path):
    with gateway(tmp_path) as site:
        site.start()
        site.judge(to_binary(Frame(replace(record(), time=datetime(2015, 3, 1, tzinfo=UTC)))))
        assert site.problem("dated 2015-03-01")


def test_rms_values_get_a_drives_speed_and_load_and_open_an_alarm(tmp_path):
    mapped = '[[sensors]]\ntopic = "levels/{point}"\nvelocity_rms = { x = "v" }\ntime = "t"\n'
    driven = 'speed_topic = "drive"\nspeed_path = "rpm"\nload_topic = "drive"\nload_path = "kw"\n'
    with gateway(tmp_path, f'[points.p]\nmachine_class = "small"\n{driven}{mapped}') as site:
        site.start()
        site.stack.publish("drive", b'{"rpm": -1480, "kw": -7.5}')
        began = time.time() + 1
        for number in (0, 0, 1, 2):  # The second is a duplicate.
            site.stack.publish("levels/p", json.dumps({"v": 5.2, "t": began + 10 * number}).encode())
        found = site.stack.next_message(diagnosis_topic("p"), 15)
        assert (found["rpm"], found["load"], found["indicators"][0]["iso_zone"]) == (1480, -7.5, "D")
        site.await_alarm("open")
        assert counted(site, diagnoses=3)["duplicates"] == 1
