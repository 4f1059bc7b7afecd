"""Real machines on which the detectors alone tell nothing."""

import json

import pytest

from machines import brinell


def verdicts(manifest, split):
    return json.loads(brinell("evaluate", manifest, "--split", split, "--json").stdout)["comparison"]


@pytest.mark.long
def test_clipped_pumps_at_1_khz_by_specimen(data):
    found = verdicts(data / "pumps" / "recordings.csv", "specimen")
    assert found["no_model"]["right"] == 0
    assert found["new"]["right"] >= 0.9 * 112
    assert found["new"]["flagged"] <= 1


@pytest.mark.long
def test_a_broken_tooth_by_condition(data):
    found = verdicts(data / "gearbox" / "recordings.csv", "condition")
    assert found["no_model"]["flagged"] >= 3
    assert found["new"] == {"right": 10, "wrong": 0, "undecided": 0, "flagged": 0}
