from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from brinell import Recording
from brinell_edge.job import Job
from brinell_edge.sources.drive import DriveValue

from clouds import Station
from machines import record

NOW = 1.8e9
SECOND = Recording(np.zeros(100), 100)


def driven(*reports):
    drive = DriveValue()
    for ago, speed in reports:
        drive.report(NOW - ago, speed)
    return drive


def speeds(drive, measured_ago=None, is_burst=True, **how):
    """At the first, middle and last sample of a recording that arrives now."""
    stamp = datetime.fromtimestamp(NOW - (measured_ago or 1), UTC)
    job = Job(replace(SECOND, time=stamp), is_burst, NOW, is_dated=measured_ago is not None)
    speed = drive.as_speed(job, 1, 3600, **how).recording.speed
    return None if speed is None else speed[[0, 50, 99]].round(-1).tolist()


def test_reports_become_a_ramp_and_hold_across_a_pause():
    assert speeds(driven((1, 1000), (0, 1200))) == [1000, 1100, 1200]
    assert speeds(driven((900, 1000), (5, 1200)), 60) == [1000] * 3


def test_a_stream_whose_clock_is_hours_off_goes_by_its_arrival():
    drive = driven((3000, 1000), (20, 1200))
    assert (speeds(drive, 30, is_burst=False), speeds(drive, 2000, is_burst=False)) == ([1000] * 3, [1200] * 3)


def test_a_retained_report_counts_once_and_never_as_a_stop():
    drive = DriveValue()
    drive.report(NOW - 9000, 0, is_retained=True)
    assert speeds(drive) is None
    drive.report(NOW - 8000, 900, is_retained=True)
    drive.report(NOW - 10, 900, is_retained=True)
    assert (speeds(drive, 7000), speeds(drive)) == ([900] * 3, None)


def test_reports_that_the_broker_held_are_not_taken_for_a_ramp_or_for_the_past():
    drive = driven((2000, 600))
    drive.resume(NOW - 1)
    for ago, speed in ((0.9, 1800), (0.5, 900), (0.1, 1500)):
        drive.report(NOW - ago, speed)
    assert (speeds(drive, may_be_held=True), speeds(drive, 500, may_be_held=True)) == ([1500] * 3, None)


@pytest.mark.parametrize(("last", "fault"), [(1790, "outer_race"), (0, "outer_race"), (1190, None)])
def test_the_nameplate_stands_in_only_for_a_drive_that_has_kept_to_it(last, fault, tmp_path):
    job = driven((9000, last)).as_speed(Job(replace(record("outer_race"), rpm=None), True, NOW), 1, 3600)
    assert Station(tmp_path).judge("p", job).fault == fault


def test_a_value_holds_until_it_is_lost_and_is_unknown_until_it_is_back():
    drive = driven((900, 1000))
    drive.lose(NOW - 600, "its node is offline")
    drive.report(NOW - 300, 1200)
    assert [speeds(drive, ago) for ago in (601.1, 600.5, 304)] == [[1000] * 3, None, None]
    assert [speeds(drive, ago) for ago in (302, 300.5, 200)] == [[1200] * 3] * 3


def test_a_moment_of_doubt_costs_no_recording():
    drive = driven((900, 1000))
    drive.lose(NOW - 0.6, "messages of its node were lost")
    assert speeds(drive) is None
    drive.report(NOW - 0.4, 1000)
    assert speeds(drive) == [1000] * 3


def test_a_temperature_is_converted_and_never_made_up():
    drive, job = driven((60, 212)), Job(SECOND, True, NOW)
    assert drive.as_temperature(job, "F", 3600).recording.temperature == pytest.approx(100)
    drive.lose(NOW - 30, "it is null")
    assert drive.as_temperature(job, "F", 3600) is drive.as_load(job, 3600) is job
