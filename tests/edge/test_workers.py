"""Sharing the machines out among workers, and losing one."""

import os
import signal
from dataclasses import replace
from itertools import count

import pytest

import brinell
from brinell.messages.desired import DesiredPoint, DesiredState, PointSettings
from brinell.monitor.life import Specimen
from brinell_edge.job import Job
from brinell_edge.spool.file import Rank
from brinell_edge.summary import STREAM_NEWS_SECONDS
from brinell_edge.workers import process, streams, worker
from brinell_edge.workers.process import CallFailedError, WorkerLostError, WorkerProcess
from brinell_edge.workers.worker import Worker

from clouds import Station
from machines import bundle, record, usual
from rigs import spans_of

NOT_ASKED = object()
SPANS = spans_of(record(seconds=10))


def span(number, own=None, pace=1):
    own = own or SPANS[number % len(SPANS)]
    return Job(own, False, 1.7e9 + number * own.seconds / pace, number=number)


def on_machines(**machines):
    settings = {point: PointSettings(rpm=1800, bearing="6205", machine=name) for point, name in machines.items()}
    return DesiredState(
        points={name: DesiredPoint(settings=own, specimen=Specimen()) for name, own in settings.items()}
    )


def test_a_machine_has_one_worker_and_streams_are_shared_out_whatever_else_there_is(tmp_path):
    site, burst = Station(tmp_path, cloud=NOT_ASKED).site, Job(usual(0), True, 0)
    site.follow(on_machines(a1="a", a2="a", b1="b", b2="b"), 0)
    heard = [("a1", span(0)), ("x", burst), ("b1", span(0)), ("y", burst), ("b2", burst), ("a2", span(0))]
    assert [site.worker_of(point, job) for point, job in heard] == [0, 0, 1, 1, 1, 0]


def test_a_point_that_joins_another_workers_machine_keeps_its_baseline_and_its_alarm(tmp_path):
    station = Station(tmp_path, cloud=NOT_ASKED)
    station.site.follow(on_machines(p="a", q="b"), 0)
    station.hear(usual(0), 2), station.hear(usual(0), point="q"), station.hear(record("outer_race"), 3)
    [alarm], job = station.open_alarms(), Job(usual(0), True, 0)
    for machine, is_beside in (("b", True), ("a", False)):
        station.site.follow(on_machines(p=machine, q="b"), 0)
        assert (station.site.worker_of("p", job) == station.site.worker_of("q", job)) == is_beside
        assert station.hear(record("outer_race")).baseline.recordings == 2
        assert station.open_alarms() == [alarm]


def test_points_between_bursts_leave_the_workers_memory_and_come_back_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "MOST_IDLE", 1)
    station, taken = Station(tmp_path, cloud=NOT_ASKED), []
    station.site.follow(on_machines(a1="a", a2="a", a3="a"), 0)
    monkeypatch.setattr(worker, "read_memory", lambda text, read=worker.read_memory: taken.append(1) or read(text))
    points = ["a1", "a2", "a3", "x", "y", "z"]
    learned = [[station.hear(usual(take), point=point).baseline.recordings for point in points] for take in range(3)]
    assert learned == [[1] * 6, [2] * 6, [3] * 6]
    assert len(taken) >= 6 and len(station.spool.oldest(Rank.READING, 99)) == 18


def test_a_point_beside_a_stream_stays_with_it(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "MOST_IDLE", 0)
    station = Station(tmp_path, points={name: {"machine": "one"} for name in "pq"})
    station.site.judge("q", Job(usual(0), True, 1.6e9))
    station.site.judge("p", span(0))
    monkeypatch.setattr(Worker, "take", None)
    station.site.tick(1.7e9 + 1)
    assert station.judge("p", span(1)).state == "normal"


def test_the_cloud_hears_of_a_streams_new_state_at_once_and_of_the_rest_now_and_then(tmp_path):
    site, told = Station(tmp_path, cloud=NOT_ASKED).site, []
    for number in range(11):
        site.judge("p", span(number, record("outer_race", seconds=SPANS[0].seconds) if number == 10 else None))
        site.delivered(news := site.news(1.7e9))
        told += [number] * ("p" in news.latest)
    assert told == [0, int(STREAM_NEWS_SECONDS / SPANS[0].seconds) + 1, 10]


@pytest.mark.parametrize(
    ("change", "is_carried"),
    [
        ({"captures": 1}, True),
        ({"specimen": Specimen(repairs=1, since=9)}, False),
        ({"accepted": 9}, False),
        ({"settings": PointSettings(rpm=1800, bearing="6309")}, False),
    ],
)
def test_new_orders_have_a_stream_looked_at_anew_if_they_could_change_the_verdict(tmp_path, change, is_carried):
    station, orders = (
        Station(tmp_path, cloud=NOT_ASKED, reporting={"baseline_interval": 1e12}),
        on_machines(p="a").points["p"],
    )
    station.site.follow(DesiredState(points={"p": orders}), 0)
    station.judge("p", span(0))
    station.site.follow(DesiredState(points={"p": orders.model_copy(update=change)}), 0)
    assert bool(station.judge("p", span(1)).evidence_age) == is_carried


def test_after_a_repair_neither_the_cloud_nor_a_scada_is_shown_the_old_fault(tmp_path):
    station = Station(tmp_path, cloud=NOT_ASKED)
    station.hear(record("outer_race"))
    station.site.follow(DesiredState(points={"p": DesiredPoint(specimen=Specimen(repairs=1, since=9))}), 1.8e9)
    station.restart()
    assert (station.site.news(1.8e9).latest, station.site.machines()["p"]["p"].latest) == ({}, None)


def test_a_stream_that_falls_silent_gives_its_last_reading(tmp_path):
    station = Station(tmp_path, cloud=NOT_ASKED)
    for number in range(3):
        station.site.judge("p", span(number))
    counts = []
    for seconds in (30, 70, 140):
        station.site.tick(1.7e9 + seconds)
        counts.append(len(station.spool.oldest(Rank.READING, 99)))
    assert counts == [1, 2, 2]


@pytest.mark.parametrize(("room", "idle", "pace", "named"), [(9, 0, 1, 0), (9, 2, 1, 2), (9, 0, 9, 2), (1, 2, 1, 1)])
def test_studies_wait_for_room_and_time_unless_it_is_a_replay(tmp_path, monkeypatch, room, idle, pace, named):
    weak, clock = spans_of(record("outer_race", 0.07, seed=3, seconds=10)), count()
    monkeypatch.setattr(streams, "ROOM_BYTES", room * sum(own.samples.nbytes for own in weak))
    monkeypatch.setattr(streams, "IDLE_SHARE", 1)
    monkeypatch.setattr(streams, "monotonic", clock.__next__)
    station = Station(tmp_path, points={name: {"machine": "one"} for name in "pq"})
    jobs = [replace(span(n, own, pace), idled=n * idle) for n, own in enumerate(weak)]
    last = [[station.judge(point, job) for point in "pq"] for job in jobs][-1]
    assert sum(bool(found.findings) for found in last) == named


@pytest.fixture
def hired():
    processes = []
    yield lambda given: processes.append(WorkerProcess(given)) or processes[-1]
    for own in processes:
        own.close()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_killed_worker_is_replaced_with_its_points_models_and_bearings_and_loses_no_burst(
    tmp_path, hired, monkeypatch
):
    (tmp_path / "m.brinell").write_bytes(bundle().pack())
    (tmp_path / "own.csv").write_text("designation,bpfo,bpfi\nX1,3.585,5.415\n")
    brinell.load_bearings(tmp_path / "own.csv")
    try:
        station = Station(tmp_path, hire=hired, models={"default": "m.brinell"}, defaults={"bearing": "X1"})
        station.hear(usual(0), 2)
        monkeypatch.setattr(process.threading, "active_count", lambda: 2)  # As in an agent, where it cannot fork.
        os.kill(station.workers[0].pid, signal.SIGKILL)
        found = station.hear(record("outer_race"))
    finally:
        brinell.load_bearings(None)
    assert (found.fault, found.label, found.baseline.recordings) == ("outer_race", "outer_race", 2)
    assert station.counters["worker_restarts"] == 1


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_failure_costs_one_call_and_a_worker_that_hangs_is_replaced(tmp_path, hired, monkeypatch):
    monkeypatch.setattr(process, "PATIENCE_SECONDS", 1)
    monkeypatch.setattr(process.threading, "active_count", lambda: 1)
    own = Station(tmp_path, hire=hired).workers[0]
    with pytest.raises(CallFailedError):
        own.call(Worker.judge, "never handed over", [], replace(span(0), flaw="none"))
    os.kill(first := own.pid, signal.SIGSTOP)
    with pytest.raises(WorkerLostError, match="hung"):
        own.call(Worker.tick, 0)
    assert own.pid != first and own.call(Worker.tick, 0).items == []
