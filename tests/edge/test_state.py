"""What a gateway keeps on disk: the spool, each point's memory, and the last good bundle."""

import json
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from brinell.diagnosis.schema import Diagnosis, Indicators
from brinell.messages.uplink import DesiredModel, DesiredPoint, PointSettings
from brinell.models.bundle import Bundle
from brinell_edge.config import Reporting
from brinell_edge.job import Job
from brinell_edge.spool.spool import Rank, Spool
from brinell_edge.workers.monitor import Monitor
from brinell_edge.workers.readings import summarise
from brinell_edge.workers.shelf import Shelf

from machines import bundle, record

PUMP = DesiredPoint(settings=PointSettings(bearing="6205"))


@pytest.fixture
def spool(tmp_path):
    return Spool(tmp_path, 2**30, Counter())


def burst(hour, label="healthy"):
    time = 1.7e9 + 3600 * hour
    return Job(replace(record(label, take=hour), time=datetime.fromtimestamp(time, UTC)), True, time)


def spooled(spool, rank):
    return [json.loads(item.body.partition(b"\n")[0]) for item in spool.oldest(rank, 999).values()]


def test_a_point_learns_alarms_restarts_and_is_repaired(spool):
    monitor = Monitor("p", spool, Reporting(), has_cloud=True)
    for hour in range(22):
        monitor.judge(burst(hour, "healthy" if hour < 20 else "ball"), PUMP, None)
    monitor = Monitor("p", spool, Reporting(), has_cloud=True, stored=spool.recall("point/")["p"])
    found, changed = monitor.judge(burst(22, "ball"), PUMP, None)
    assert (found.baseline.departed, changed, monitor.alarm_message()["fault"]) == (True, True, "ball")

    found, _ = monitor.judge(burst(23), PUMP.model_copy(update={"repairs": 1, "captures": 1}), None)
    assert (found.baseline.recordings, monitor.alarm_message()["state"]) == (1, "cleared")
    assert [event["change"] for event in spooled(spool, Rank.ALARM)] == ["raised", "cleared"]
    assert [wave["cause"] for wave in spooled(spool, Rank.WAVEFORM)] == ["baseline"] * 5 + ["alarm", "request"]
    assert len(spooled(spool, Rank.READING)) == 24


def test_one_bad_zone_among_lower_bounds_is_not_the_readings():
    def found(zone):
        level = Indicators(channel="x", rms=1, peak=1, crest_factor=1, kurtosis=3, velocity_rms=2, iso_zone=zone)
        return Diagnosis(state="inconclusive", indicators=[level])

    zones = [summarise("p", list(map(found, seen)), 0).iso_zone for seen in (["C", None, None], ["C", "C", None])]
    assert zones == [None, "C"]


def test_a_clock_that_starts_in_1970_and_jumps_loses_no_reading(spool):
    monitor = Monitor("p", spool, Reporting(), has_cloud=True)
    for hour in (-472_222, 0, -472_221, 1):
        job = burst(0)
        time = 1.7e9 + 3600 * hour
        monitor.judge(Job(replace(job.recording, time=datetime.fromtimestamp(time, UTC)), True, time), PUMP, None)
    assert len(spooled(spool, Rank.READING)) == 4
    assert 0 <= monitor.latest(100).age < 1e9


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
