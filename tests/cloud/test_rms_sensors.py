"""Sensors that send RMS values and no samples."""

import json
from dataclasses import replace

import numpy as np
import pytest

from brinell.errors import InputError
from brinell.messages.samples import decode
from brinell_edge.decoding.mapping import Sensor

from clouds import Station
from machines import record, usual

SENSOR = Sensor(
    topic="plant/{point}",
    rms={"x": "acc.x", "z": "acc.z?"},
    velocity_rms={"x": "vel"},
    velocity_unit="in/s",
    unit="mg",
    temperature="temp",
    temperature_unit="F",
    rpm="rpm?",
)


def values(velocity=1.0, acceleration=100, **more):
    message = {"acc": {"x": acceleration}, "vel": velocity / 25.4, "temp": "104"} | more
    return SENSOR.decode("plant/p", json.dumps(message).encode())[1]


@pytest.fixture
def station(cloud, tmp_path):
    station = Station(tmp_path, cloud)
    for scatter in np.random.default_rng(0).lognormal(0, 0.1, 21):
        station.hear(values(0.5 * scatter, 100 * scatter))
    return station


def shown(station):
    station.sync()
    return sorted((alarm["kind"], alarm["component"] or "", alarm["level"]) for alarm in station.cloud.open_alarms())


def test_values_are_mapped_into_their_units():
    found = values(2)
    assert (found.rms, found.velocity_rms, found.temperature) == ((100, None), (pytest.approx(2), None), 40)
    assert "temperature" in values(temp=-999).remarks[0] and values(temp="hot").temperature is None
    for bad in ({"acceleration": -1}, {"acceleration": [1, 2]}, {"rpm": -5}):
        with pytest.raises(InputError):
            values(**bad)


@pytest.mark.parametrize(("given", "kept"), [(41.5, 41.5), ("41.5", 41.5), ([41, 42], None), (-999, None)])
def test_a_temperature_beside_samples_never_costs_them(given, kept):
    recording = decode(json.dumps({"sample_rate": 1000, "x": [1, 2], "temperature": given}).encode()).recording
    assert (len(recording), recording.temperature, bool(recording.remarks)) == (2, kept, kept is None)


def test_they_get_trends_and_zones_and_the_bearing_is_unchecked(cloud, station):
    found = station.hear(values(0.5))
    assert (found.state, found.iso_zone, found.is_unchanged) == ("inconclusive", "A", True)
    assert (found.unchecked[0].check, shown(station)) == ("bearing", [])
    trend = cloud("GET /readings/trend?point=p")
    assert (trend["velocity_rms"][-1], trend["rms"][-1], trend["temperature"][-1]) == pytest.approx((0.5, 100, 40))
    assert "Take a waveform" in cloud.page("/points/p?days=10000") and "polyline" in cloud.page("/")
    assert cloud.items("/recordings") == []


def test_they_raise_and_clear_alarms(station):
    station.hear(values(0.5, 330), 3)
    assert shown(station) == [("severity", "level", "plan")]
    station.hear(values(6, 330), 3)
    assert shown(station) == [("severity", "", "act"), ("severity", "level", "act")]
    assert station.hear(values(0.05, 3), 8).state == "stopped"
    assert len(shown(station)) == 2
    station.hear(values(0.5), 6)
    assert shown(station) == []
    station.hear(values(0.05, 3, rpm=1800), 3)
    assert shown(station) == [("signal", "", "plan")]


def test_a_value_that_rounds_to_nothing_is_no_baseline_to_rise_from(cloud, station):
    station.hear(values(0.5, 0), 21, point="q")
    assert station.hear(values(0.5, 10), 4, point="q").is_unchanged


def test_between_waveforms_they_neither_delay_nor_clear_a_bearings_alarm(station):
    for _ in range(3):
        station.hear(record("outer_race", 0.3, seconds=1.4))
        station.hear(values(0.5), 12)
    assert shown(station) == [("bearing", "bearing", "plan")]
    station.hear(replace(usual(0), temperature=40), 6)
    assert shown(station) == []
