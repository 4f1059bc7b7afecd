"""When a sensor is expected next."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from brinell_edge.job import Job
from brinell_edge.workers.rhythm import Rhythm

from clouds import Station
from machines import record

HOUR, SCRAP = 3600, record(seconds=0.01)


@pytest.fixture
def expected_after():
    rhythm, clock = Rhythm(), [1.7e9]

    def hear(pauses, stamps=None):
        for number, pause in enumerate(pauses):
            clock[0] += pause
            dating = {"is_dated": True} if stamps else {}
            recording = replace(SCRAP, time=datetime.fromtimestamp(stamps[number] if stamps else clock[0], UTC))
            rhythm.hear(Job(recording, True, clock[0], **dating))
        return rhythm.every

    return hear


def test_a_catch_up_does_not_make_an_hourly_sensor_a_fast_one(expected_after):
    expected_after([HOUR] * 12)
    assert [expected_after(pauses) for pauses in ([10 * HOUR] + [1] * 30, [HOUR], [HOUR])] == [HOUR] * 3


def test_nor_does_sending_in_clusters(expected_after):
    assert expected_after(([24 * HOUR] + [2] * 23) * 3) == 24 * HOUR


def test_its_own_clock_tells_a_sensors_rhythm_from_the_start(expected_after):
    assert expected_after([1] * 20, [1.6e9 + n * HOUR for n in range(20)]) == HOUR


def test_a_stream_that_takes_turns_is_expected_at_its_next_turn(tmp_path):
    site = Station(tmp_path).site
    site.judge("p", Job(record(seconds=2), False, 1.7e9, turns=5))
    assert site.news(1.7e9).latest["p"].every == 10


def test_a_sensor_that_really_is_fast_is_soon_expected_so(expected_after):
    assert expected_after([10] * 4) == 10
    assert expected_after([10 * HOUR] + [10] * 70) == 10
    expected_after([HOUR] * 12)
    assert expected_after([10] * 70) == 10
