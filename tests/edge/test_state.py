"""What a gateway keeps on disk: the spool, each point's memory, and the last good bundle."""

import json
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from brinell.diagnosis.schema import Diagnosis, Indicators
from brinell.messages.desired import DesiredModel, DesiredPoint, DesiredState
from brinell.models.bundle import Bundle
from brinell.monitor.life import Specimen
from brinell.monitor.readings import summarise
from brinell_edge.job import Job
from brinell_edge.spool.spool import Rank, Spool
from brinell_edge.workers.shelf import Shelf

from clouds import Station
from machines import bundle, record

NOT_ASKED = object()  # A cloud that is configured, so that there is a spool to look at.


@pytest.fixture
def spool(tmp_path):
    return Spool(tmp_path, 2**30, Counter())


def retained(station):
    [message] = station.site.alarm_messages()
    return json.loads(message.payload())


def spooled(spool, rank):
    return [json.loads(item.body.partition(b"\n")[0]) for item in spool.oldest(rank, 999).values()]


def test_a_point_learns_alarms_restarts_and_is_repaired(tmp_path):
    station = Station(tmp_path, cloud=NOT_ASKED)
    for hour in range(22):
        station.hear(record("healthy" if hour < 20 else "ball", 0.4, take=hour))
    station.restart()
    found = station.hear(record("ball", 0.4))
    assert (found.baseline.departed, retained(station)["fault"]) == (True, "ball")

    repaired = DesiredPoint(settings=station.config.defaults, specimen=Specimen(repairs=1, since=9), captures=1)
    station.site.follow(DesiredState(points={"p": repaired}), 1.8e9)
    assert (station.hear(record()).baseline.recordings, retained(station)["state"]) == (1, "cleared")
    assert [event["change"] for event in spooled(station.spool, Rank.ALARM)] == ["raised", "cleared"]
    assert [wave["cause"] for wave in spooled(station.spool, Rank.WAVEFORM)] == ["baseline"] * 5 + ["alarm", "request"]
    assert len(spooled(station.spool, Rank.READING)) == 24


def test_only_the_points_whose_orders_change_are_written(tmp_path, monkeypatch):
    station, written = Station(tmp_path, cloud=NOT_ASKED), []
    points = {name: DesiredPoint(specimen=Specimen()) for name in "pq"}
    station.site.follow(DesiredState(revision=1, points=points), 0)
    station.restart()
    monkeypatch.setattr(station.spool, "write", lambda items, memory: written.append(list(memory)))
    station.site.follow(DesiredState(revision=2, points=points), 0)
    station.site.follow(DesiredState(revision=3, points=points | {"q": DesiredPoint(captures=1)}), 0)
    assert written == [["orders/q"]]


def test_one_bad_zone_among_lower_bounds_is_not_the_readings():
    def found(zone):
        level = Indicators(channel="x", rms=1, peak=1, crest_factor=1, kurtosis=3, velocity_rms=2, iso_zone=zone)
        return Diagnosis(state="inconclusive", indicators=[level])

    zones = [summarise("p", list(map(found, seen)), 0).iso_zone for seen in (["C", None, None], ["C", "C", None])]
    assert zones == [None, "C"]


def test_a_clock_that_starts_in_1970_and_jumps_loses_no_reading(tmp_path):
    station = Station(tmp_path, cloud=NOT_ASKED)
    for hour in (-472_222, 0, -472_221, 1):
        time = 1.7e9 + 3600 * hour
        station.judge("p", Job(replace(record(), time=datetime.fromtimestamp(time, UTC)), True, time))
    assert len(spooled(station.spool, Rank.READING)) == 4
    assert 0 <= station.site.news(100).latest["p"].age < 1e9


def test_a_corrupt_bundle_is_refused_and_the_last_good_one_outlives_a_restart(spool, tmp_path):
    good, other = bundle().pack(), bundle("fusion").pack()

    def wanted(version, content):
        return {"default": DesiredModel(version=version, digest=Bundle.unpack(content).card.digest)}

    shelf = Shelf(tmp_path / "models", spool, {})
    shelf.follow(wanted(1, good), lambda *_: good)
    for arrives in (other[:-200], good):
        shelf.follow(wanted(2, other), lambda *_, arrives=arrives: arrives)
        assert shelf.report()["default"].refused.startswith("Version 2 was refused")
    for running in (shelf.running, Shelf(tmp_path / "models", spool, {}).running):
        assert running["default"].extractor.method == "mvmd-svm"
