"""The least that one set of defaults does on public recordings. `benchmarks/day_one.py` prints the counts."""

from collections import Counter
from functools import cache

import pytest

import rigs
from rigs import at_rate, faulty, tally


@cache
def counted(data):
    drive_end = faulty(data, "cwru/drive_end")
    return {
        "drive end": tally(drive_end),
        "far": tally(faulty(data, "cwru/drive_end", "FE_time", "BA_time")),
        "3,200 Hz": tally(at_rate(drive_end, 3200)),
        "1,600 Hz": tally(at_rate(drive_end, 1600)),
        "no bearing": tally(rigs.races_without_bearing(drive_end)),
        "fan end": tally(faulty(data, "cwru_fan/recordings")),
        "field": tally(faulty(data, "mfpt/field")),
        "harbin": tally(faulty(data, "harbin/recordings")),
        "mfpt": tally(faulty(data, "mfpt/recordings")),
    }


@pytest.mark.parametrize(
    ("name", "diagnosable", "named", "clear"),
    [
        ("drive end", 44, 42, 42),
        ("far", 80, 72, 57),
        ("3,200 Hz", 44, 34, 3),
        ("1,600 Hz", 44, 20, 0),
        ("no bearing", 37, 30, 0),
        ("fan end", 45, 33, 28),
        ("field", 1, 1, 0),
        ("harbin", 8, 8, 8),
        ("mfpt", 2, 2, 2),
    ],
)
def test_the_right_part_is_named(data, name, diagnosable, named, clear):
    counts = counted(data)[name]
    assert counts["diagnosable"] == diagnosable and counts["named"] >= named and counts["clear"] >= clear


def test_a_fault_that_a_far_sensor_hears_is_seldom_called_normal(data):
    assert counted(data)["far"]["normal"] <= 4


def test_a_wrong_part_is_rare(data):
    total = sum(counted(data).values(), Counter())
    assert total["wrong clear"] <= 0.01 * total["all"] and total["wrong suspect"] <= 0.05 * total["all"]


@pytest.mark.parametrize("rate", [None, 12_000, 3200, 1600])
def test_healthy_rigs_are_never_a_fault_and_seldom_suspect(data, rate):
    listed = [case for rig in rigs.healthy(data).values() for case in rig]
    counts = tally(at_rate(listed, rate) if rate else listed)
    assert (counts["all"], counts["fault"]) == (105, 0) and counts["suspect"] <= 5


@pytest.mark.parametrize("channel", ["bearing1", "bearing3"])
@pytest.mark.parametrize("has_bearing", [True, False])
def test_a_healthy_rig_stays_quiet_as_its_recordings_are_averaged(data, channel, has_bearing):
    sound = [case for case in rigs.cases(data, "ims/snapshots", channel) if case.fault == "none"]
    bearing = sound[0].bearing if has_bearing else None
    states = Counter(found.state for found in rigs.in_turn([case.recording for case in sound], bearing))
    assert states["fault"] == 0 and states["normal"] >= 0.9 * len(sound)


def test_a_gearbox_is_no_bearing_fault(data):
    counts = tally(rigs.gearboxes(data))
    assert (counts["all"], counts["fault"]) == (30, 0) and counts["suspect"] <= 3


def test_healthy_simulated_machines_are_never_a_fault_and_seldom_suspect():
    counts = tally(rigs.healthy_machines(400))
    assert counts["fault"] == 0 and counts["suspect"] <= 12


@pytest.mark.long
def test_scores_are_comparable_between_recordings(data):
    assert rigs.macro_auroc(data) >= 0.90


def test_short_bursts_of_real_faults_are_named_together(data):
    counts = tally(faulty(data, "cwru/drive_end"), lambda case: rigs.as_bursts(case, turns=10))
    assert counts["named"] >= 36 and not counts["wrong clear"]


def test_recordings_that_are_played_as_streams_are_named_as_often(data):
    weakest = faulty(data, "cwru/drive_end", "BA_time")
    assert tally(weakest, rigs.as_a_stream)["named"] >= tally(weakest)["named"]
