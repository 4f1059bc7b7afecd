"""A real agent between Eclipse Tahu's client and asyncua's server, and `brinell edge check` beside it."""

import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.testing import CliRunner

from brinell.messages.desired import PROTOCOL
from brinell.messages.topics import diagnosis_topic, samples_topic
from brinell_cloud.demo.stack import free_port
from brinell_edge.cli.edge import app

import plants
from gateways import gateway
from machines import record
from plants import REBIRTH, metric, opcua_tag, values_of
from servers import eventually, kill

PLANT = """
[sparkplug]
publish_as = "Brinell/gw"
publish_interval = 0.1
[opcua.plc]
url = "{url}"
server_fingerprint = "{fingerprint}"
[points.p]
machine = "Pump 1/2"
bearing = "6205"
speed_tag = {{ sparkplug = "Plant/Line/Pump", metric = "Hz" }}
speed_ratio = 60
load_tag = {load}
temperature_topic = "probe"
temperature_unit = "F"
waveform = {{ sparkplug = "Plant/Line/Pump", channels = {{ x = "X" }}, sample_rate = 12000, scale = 0.001, unit = "g" }}
"""


def counts(label):
    return (record(label).samples[0] * 1000).round().astype(int).tolist()


def check(folder, *options):
    done = CliRunner().invoke(app, ["check", "--config", str(folder / "edge.toml"), *options], catch_exceptions=False)
    return done.exit_code, [" ".join(line.split()) for line in done.stdout.splitlines()]


def lacking(lines, *beginnings):
    return [start for start in beginnings if not any(line.startswith(start) for line in lines)]


def test_from_a_plants_tags_to_its_scada_through_restarts_of_each(tmp_path):
    def start_node():
        node = stack.enter_context(plants.tahu(site.stack.mqtt.port, "Plant", "Line"))
        old = metric("X", "Int16Array", counts("inner_race"), alias=2)
        node("births", {"node": [], "devices": {"Pump": [metric("Hz", "Int16", -30, alias=1), old]}})
        node("node")
        node.await_event("connected")
        return node

    def judged(label, **options):
        node("data", "Pump", [metric(2, "Int16Array", counts(label))], options)
        return site.stack.next_message(diagnosis_topic("p"), 15)

    def shown(name):
        """As the SCADA has it now."""
        mine = [line["payload"] for line in list(scada.events) if "/gw/Pump 1_2 (" in line["event"]]
        return {name: value for payload in mine for name, value in values_of(payload).items()}.get(name)

    def bd_seqs(kind):
        return [values_of(payload)["bdSeq"] for payload in scada.heard(f"spBv1.0/Brinell/{kind}/gw")]

    with ExitStack() as stack:
        plc = stack.enter_context(plants.plc(tmp_path))
        settings = PLANT.format(url=plc.url, fingerprint=plc.fingerprint, load=opcua_tag("Load"))
        site = stack.enter_context(gateway(tmp_path, settings))
        site.stack.client.publish("probe", "140", 1, retain=True)
        scada = stack.enter_context(plants.tahu(site.stack.mqtt.port, "Hosts", "scada"))
        scada("host", "spBv1.0/Brinell/#")
        scada.await_event("connected")

        # The agent comes after the node's birth, whose old waveform is not judged.
        node = start_node()
        site.start()
        node.await_event(REBIRTH)
        site.stack.wait_for("the server", lambda: "Following the OPC UA" in site.stack.log("agent"))
        found = eventually(lambda: (found := judged("outer_race", compress=True))["load"] and found, 15)
        assert (found["fault"], found["rpm"], found["load"]) == ("outer_race", pytest.approx(1800, rel=0.01), 75)
        eventually(lambda: shown("Points/p/Temperature") == pytest.approx(60), 10)
        assert (shown("Name"), shown("State"), shown("Mode")) == ("Pump 1/2", "fault", "outer_race")

        status, lines = check(tmp_path, "--seconds", "1", "--strict")
        assert not lacking(
            lines,
            "ok Sparkplug Plant/Line/Pump: born",
            "ok OPC UA plc: connected",
            "ok Point p: nothing new, but its birth has",
            "ok Point p, speed from Hz of Plant/Line/Pump: -30, which is 1800 rpm",
            "note Agent demo: running",
        ), lines
        assert (status, bd_seqs("NBIRTH"), site.stack.log("agent").count("Lost the broker")) == (0, [0], 0)

        node.process.kill()
        site.problem("Hz of Plant/Line/Pump is unknown: its node is offline")
        node = start_node()
        site.stack.publish("spBv1.0/Plant/DDATA/Line/Pump", b"\xff")
        site.problem("not a Sparkplug B payload")
        plc.stop()
        site.problem("Cannot follow the OPC UA server plc")
        found = judged("healthy", compress=True, algorithm="GZIP")
        assert (found["state"], found["load"]) == ("normal", None)
        eventually(lambda: shown("State") == "normal", 10)

        kill(site.stack, "broker")
        site.stack.start("broker")
        site.stack.wait_for("the broker", lambda: site.stack.log("agent").count("Publishing Sparkplug") == 2)
        site.stack.wait_for("the host", lambda: site.stack.log("agent").count("Following Sparkplug") == 2)
        site.stack.wait_for("the node", lambda: "has not been born" not in str(site.status()["problems"]))
        site.stack.wait_for("the agent", lambda: site.stack.log("agent").count("Listening") == 2)
        site.stack.wait_for("the test's client", site.stack.client.is_connected)
        scada.await_event("connected", 2)
        assert judged("ball")["fault"] == "ball"
        kill(site.stack, "agent")
        eventually(lambda: bd_seqs("NDEATH") == [1], 10)

        site.start()
        eventually(lambda: bd_seqs("NBIRTH")[-1] == 2, 10)
        site.stop()
        eventually(lambda: bd_seqs("NDEATH") == [1, 2], 10)
        assert site.stack.messages[diagnosis_topic("p")].empty() and "Traceback" not in site.stack.log("agent")


SOURCES = """
[[sensors]]
topic = "vendor/{point}"
channels = { x = "data.x" }
sample_rate = 3200
[[sensors]]
topic = "quiet/{point}"
format = "brinell"
[points.p]
speed_topic = "drive"
speed_path = "hz"
load_topic = "drive"
load_path = "kw"
temperature_topic = "probe"
[points.q]
speed_tag = { sparkplug = "Plant/Gone", metric = "Hz" }
"""


def test_check_says_what_each_source_sent(tmp_path):
    def publish():
        while not is_over.wait(0.05):
            site.stack.publish(samples_topic("p"), burst)
            site.stack.publish("vendor/fan", b'{"data": {"y": [1]}}')
            site.stack.publish("drive", b'{"kw": 7.5}')

    with gateway(tmp_path, SOURCES) as site:
        burst, is_over = site.burst(), threading.Event()
        site.stack.client.publish("quiet/old", burst, 1, retain=True).wait_for_publish(10)
        (sensor := threading.Thread(target=publish)).start()
        try:
            status, lines = check(tmp_path, "--seconds", "1", "--strict")
        finally:
            is_over.set()
            sensor.join()
    assert not lacking(
        lines,
        "ok Broker 127.0.0.1",
        "broken Topic vendor/+:",
        "missing Topic quiet/+: nothing heard but 1 retained",
        "ok Topic brinell/v1/points/+/samples:",
        "ok Point p: a burst of",
        "broken Point p, speed from hz on drive: the message has nothing at hz",
        "ok Point p, load from kw on drive: 7.5",
        "missing Point p, temperature from probe: nothing heard",
        "missing Sparkplug Plant/Gone: no birth heard",
        "missing Point q: no samples heard",
    ), lines
    assert status == 1 and not site.state.exists()


@pytest.mark.timeout(60)
def test_check_does_not_wait_where_nothing_listens_and_still_exits_0(tmp_path):
    port = free_port()
    servers = f'[opcua.plc]\nurl = "opc.tcp://127.0.0.1:{port}"\nsecurity = "none"\n'
    plants.settings(tmp_path, f'mqtt.port = {port}\n[cloud]\nurl = "http://127.0.0.1:{port}"\ntoken = "t"\n{servers}')
    status, lines = check(tmp_path, "--seconds", "3600")
    assert (status, lacking(lines, "missing Broker", "missing OPC UA plc", "missing Cloud")) == (0, [])


@pytest.mark.parametrize(("token", "words"), [("right", "it takes the token, and has 1 point"), ("wrong", "refuses")])
def test_check_tries_the_token(token, words, tmp_path):
    class Cloud(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.headers["Authorization"] == "Bearer right" else 401)
            self.end_headers()
            self.wfile.write(json.dumps({"protocol": PROTOCOL, "points": {"p": {}}}).encode())

    with HTTPServer(("127.0.0.1", 0), Cloud) as cloud:
        threading.Thread(target=cloud.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{cloud.server_port}"
        plants.settings(tmp_path, f'mqtt.port = {free_port()}\n[cloud]\nurl = "{url}"\ntoken = "{token}"')
        assert words in check(tmp_path)[1][-1]
