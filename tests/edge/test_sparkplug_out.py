"""What a SCADA is told, as Eclipse Tahu decodes it."""

import time
from dataclasses import replace
from functools import cache

import pytest

from brinell import Nameplate, diagnose
from brinell.monitor.alarms import Alarm
from brinell.monitor.conditions import CHANGE
from brinell_cloud.demo.stack import free_port
from brinell_edge.complaints import Complaints
from brinell_edge.scada.node import EdgeNode
from brinell_edge.scada.session import Session
from brinell_edge.sparkplug.topics import Address, safe_name
from brinell_edge.summary import Summary

import plants
from machines import record
from plants import REBIRTH, metric, values_of
from servers import eventually

NOW = 1.8e9


@pytest.fixture(scope="module")
def codec():
    with plants.tahu() as peer:
        yield peer


@cache
def diagnosis(label):
    return diagnose(record(label), Nameplate(bearing="6205", machine_class="medium_rigid"))


def summary(label="healthy", heard_at=NOW, alarms=(), **changes):
    latest = diagnosis(label).model_copy(update=changes).model_dump_json().encode()
    return Summary(latest, heard_at, 10, list(alarms), None)


@pytest.fixture
def news(codec):
    session = Session(Address("G", "N"), 4)

    def told(machines, now=NOW):
        """Each message's kind and device, with its payload."""
        messages = session.news({}, machines, now)
        return [(topic.removeprefix("spBv1.0/G/").replace("/N", ""), codec.decode(body)) for topic, body in messages]

    return told


def kinds(told):
    return [kind for kind, _ in told]


def test_a_machine_is_born_as_its_worst_point_with_units(news):
    alarm = Alarm(id="a" * 32, condition=CHANGE, level="plan", since=NOW)
    closed = alarm.model_copy(update={"level": "act", "is_closed": True})
    (_, node), (kind, birth) = news({"Pump": {"a": summary(), "b": summary("outer_race", alarms=[alarm, closed])}})
    assert (values_of(node), node["seq"]) == ({"bdSeq": 4, REBIRTH: False}, 0)
    assert (kind, birth["seq"]) == ("DBIRTH/Pump", 1)
    values, faulty = values_of(birth), diagnosis("outer_race")
    expected = {"State": "fault", "Mode": "outer_race", "Level": faulty.level, "Worst Point": "b", "Alarm": True}
    expected |= {"Alarm Level": "plan", "Points/a/State": "normal", "Points/a/Level Code": 0, "Points/a/Load": None}
    expected["Points/b/Channels/x/Kurtosis"] = faulty.indicators[0].kurtosis
    expected["Velocity RMS"] = max(faulty.worst("velocity_rms"), diagnosis("healthy").worst("velocity_rms"))
    assert {name: values[name] for name in expected} == expected
    units = {one["name"]: one["properties"]["engUnit"]["value"] for one in birth["metrics"] if "properties" in one}
    assert (units["Velocity RMS"], units["Points/a/Channels/x/RMS"]) == ("mm/s", faulty.unit)


def test_only_changes_are_sent_and_seq_wraps(news):
    news({"Pump": {"a": summary()}})
    assert news({"Pump": {"a": summary()}}) == []
    told = [news({"Pump": {"a": summary(load=load)}})[0][1] for load in range(260)]
    assert [values_of(payload) for payload in told[:2]] == [{"Points/a/Load": 0}, {"Points/a/Load": 1}]
    assert [payload["seq"] for payload in told[252:256]] == [254, 255, 0, 1]


def test_new_metrics_take_a_new_birth_and_a_channel_that_goes_does_not(news):
    one_axis = summary(indicators=diagnosis("healthy").indicators[:1])
    news({"Pump": {"a": one_axis}})
    anew = ["DDEATH/Pump", "DBIRTH/Pump"]
    assert kinds(news({"Pump": {"a": summary()}})) == anew
    [(kind, data)] = news({"Pump": {"a": one_axis}})
    assert (kind, values_of(data)["Points/a/Channels/y/RMS"]) == ("DDATA/Pump", None)
    assert kinds(news({"Pump": {"a": one_axis, "b": summary()}})) == anew
    told = news({"Pump": {"b": summary()}, "Fan": {"a": one_axis}})
    assert kinds(told) == ["DBIRTH/Fan", *anew] and "Points/a/State" not in values_of(told[-1][1])
    assert kinds(news({"Fan": {"a": one_axis}})) == ["DDEATH/Pump"]


def test_a_silent_point_is_null_and_a_silent_machine_dead_until_it_is_heard(news):
    machines = {"Pump": {"a": summary("outer_race"), "b": summary(heard_at=NOW + 50)}}
    news(machines, NOW + 50)
    values = values_of(news(machines, NOW + 70)[0][1])
    assert (values["Points/a/State"], values["Points/a/Level"], values["State"]) == ("silent", None, "normal")
    assert [kinds(news(machines, NOW + later)) for later in (200, 300)] == [["DDEATH/Pump"], []]
    assert kinds(news({"Pump": {"a": summary(heard_at=NOW + 400)}}, NOW + 400)) == ["DBIRTH/Pump"]


def test_a_point_with_no_diagnosis_yet_has_the_same_names(news):
    told = news({"Pump": {"a": replace(summary(), latest=None)}})
    assert values_of(told[1][1])["State"] is None
    assert kinds(news({"Pump": {"a": summary(indicators=[])}})) == ["DDATA/Pump"]


def test_names_are_safe_and_stay_apart():
    names = ["Lüfter 1", "P/1", "P+1", "P#1", "P_1", "P\n1", safe_name("P/1"), ""]
    safe = [safe_name(name) for name in names]
    assert len(set(safe)) == len(names) and not set("".join(safe)) & set("/+#\n") and all(safe)
    assert (safe[0], safe[4]) == ("Lüfter 1", "P_1")


def test_the_node_answers_requests_and_is_born_anew_on_each_connection(tmp_path):
    port, complaints = free_port(), Complaints()
    config = plants.settings(
        tmp_path, f'state_dir = "."\n[sparkplug]\npublish_as = "G/N"\npublish_interval = 0.1\nmqtt.port = {port}'
    )
    machines = {"Pump": {"a": summary(heard_at=time.time())}}
    node = EdgeNode(config, lambda: machines, list, complaints)

    def ask(value=True):
        scada("publish", "spBv1.0/G/NCMD/N", {"metrics": [metric(REBIRTH, "Boolean", value)]})

    def bd_seqs(kind):
        return [values_of(payload)["bdSeq"] for payload in scada.heard(f"spBv1.0/G/{kind}/N")]

    with plants.tahu(port, "Hosts", "scada") as scada:
        with plants.mosquitto(port):
            scada("host", "spBv1.0/G/#")
            scada.await_event("connected")
            node.start()
            scada.await_event("spBv1.0/G/DBIRTH/N/Pump")
            scada("publish", "spBv1.0/G/NCMD/N", {"metrics": [metric(REBIRTH, "String", "yes")]})
            eventually(complaints.current, 10)
            ask()
            assert scada.await_event("spBv1.0/G/DBIRTH/N/Pump", 2)["seq"] == 1
        eventually(lambda: node.problem, 10)
        with plants.mosquitto(port):
            scada.await_event("connected", 2)
            eventually(lambda: ask() or 1 in bd_seqs("NBIRTH"), 20)
            node.stop()
            eventually(lambda: bd_seqs("NDEATH")[-1:] == [1], 10)
    assert bd_seqs("NBIRTH")[:3] == [0, 0, 1]
