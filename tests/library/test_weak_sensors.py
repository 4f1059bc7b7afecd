"""Sensors that are slow, coarse, clipped or partly dead."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample_poly

from brinell import Baseline, Nameplate, Recording, diagnose, read_recording
from brinell.machine.place import Place
from brinell.models.runtime import Model
from brinell.monitor.heard import Heard
from brinell.monitor.step import step
from brinell.report.evidence import evidence
from brinell.simulator import SimulatedMachine
from brinell_cloud.training.evaluation import train
from brinell_cloud.training.settings import TrainingSettings

from machines import SMALL, examples, model, record, shaken

PUMP = Nameplate(rpm=1800, bearing="6205", machine_class="medium_rigid")
SPOILT = {
    "flat": lambda y, x: 0 * y,
    "NaN": lambda y, x: np.where(np.arange(len(y)) % 9, y, np.nan),
    "clipped": lambda y, x: y.clip(-0.03, 0.03),
    "dropped out": lambda y, x: np.where(np.arange(len(y)) < 9000, 0, y),
    "slope": lambda y, x: y + np.linspace(3, 0, len(y)),
    "duplicates": lambda y, x: x,
    "few steps": lambda y, x: (y / np.abs(y).max()).round(),
}


def spoilt(recording, how, row=1):
    samples = recording.samples.copy()
    samples[row] = SPOILT[how](samples[row], samples[0])
    return replace(recording, samples=samples)


def clipped(recording):
    centre = recording.samples.mean(axis=1, keepdims=True)
    return replace(recording, samples=(recording.samples - centre).clip(-0.05, 0.05))


def slowed(recording, factor):
    samples = resample_poly(recording.samples, 1, factor, axis=1, padtype="mean")
    return replace(recording, samples=samples, sample_rate=recording.sample_rate / factor)


@pytest.mark.parametrize(
    ("velocity", "hz", "factor", "zone"),
    [(8, 120, 1, "D"), (8, 120, 60, None), (8, 900, 10, None), (8, 30, 60, "D"), (3.5, 30, 60, "C"), (1, 30, 4, "A")],
)
def test_a_partial_band_shows_a_bad_zone_but_never_a_good_one(velocity, hz, factor, zone):
    found = diagnose(slowed(shaken(record(seconds=6), velocity, hz), factor), PUMP)
    assert (found.iso_zone, "lower bound" in " ".join(found.reasons)) == (zone, factor > 4)


def test_nor_does_a_recording_that_is_too_short_for_the_bottom_of_the_band():
    zones = [diagnose(record(rpm=300, seconds=seconds), PUMP).iso_zone for seconds in (0.3, 2)]
    assert zones == [None, "A"]


def test_a_slow_sensor_can_clear_the_alarm_that_it_raised():
    life, changes = {}, []
    for velocity in [8] * 3 + [0] * 6:
        found = diagnose(slowed(shaken(record(), velocity), 20), PUMP)
        life, events, _ = step(life, Heard("p", found, 0))
        changes += [(event.alarm.condition.kind, event.change) for event in events]
    assert (changes, found.iso_zone) == ([("severity", "raised"), ("severity", "cleared")], None)


@pytest.mark.parametrize("how", SPOILT)
def test_one_bad_axis_is_named_and_the_others_are_judged(how):
    for label, state in (("outer_race", "fault"), ("healthy", "normal")):
        found = diagnose(spoilt(record(label), how), PUMP, model=model())
        assert (found.state, found.label, [level.channel for level in found.indicators]) == (state, None, ["x", "z"])
        assert any(
            reason.startswith("Channel y") and how in reason and "set aside" in reason for reason in found.reasons
        )
    assert evidence(spoilt(record("outer_race"), how), Place(nameplate=PUMP))[0]["title"].startswith("Envelope")


def test_a_clipped_axis_can_show_a_bad_zone_and_no_other_can_then_show_a_good_one():
    calm = record()
    hard = np.vstack([calm.samples[:2], shaken(calm, 20).samples[0].clip(-0.4, 0.4)])
    assert diagnose(replace(calm, samples=hard), PUMP).iso_zone == "D"
    assert [diagnose(spoilt(calm, how), PUMP).iso_zone for how in ("clipped", "flat")] == [None, "A"]


def test_quiet_axes_do_not_vouch_for_a_machine_whose_loud_one_is_clipped():
    recording = spoilt(record(), "clipped")
    assert diagnose(replace(recording, samples=recording.samples * [[0.01], [99], [0.01]]), PUMP).state == "bad_signal"


def learned(recordings):
    baseline = Baseline()
    for recording in recordings:
        diagnose(recording, PUMP, baseline=baseline, learn=True)
    return Baseline.model_validate_json(baseline.model_dump_json())


def test_a_baseline_outlives_an_axis_and_keeps_the_others_apart():
    def unequal(take, gain=1):
        return replace(r := record(take=take, seconds=1.4), samples=r.samples * [[0.2], [0.6], [1.8 * gain]])

    baseline = learned(map(unequal, range(20)))
    for row in range(3):
        found = diagnose(spoilt(unequal(99), "flat", row), PUMP, baseline=baseline)
        assert (found.state, found.baseline.recordings, found.baseline.departed) == ("normal", 20, False)
    assert "on channel z" in diagnose(spoilt(unequal(99, 3), "flat", 0), PUMP, baseline=baseline).reasons[0]


def test_a_baseline_is_learned_without_an_axis_that_comes_back_later():
    baseline = learned(spoilt(record(take=take, seconds=1.4), "clipped") for take in range(20))
    found = diagnose(record(take=99, seconds=1.4), PUMP, baseline=baseline)
    assert (found.state, found.baseline.departed) == ("normal", False)
    assert "Channel y has no baseline" in " ".join(found.reasons)


def test_where_all_axes_clip_only_a_model_that_was_trained_so_runs(cache):
    training = [
        replace(example, recording=clipped(example.recording)) for example in examples(("healthy", "outer_race"))
    ]
    settings = TrainingSettings(method="fusion", options=SMALL, windows_per_file=10)
    knowing = Model(train(training, settings, "default", cache))
    for label in ("healthy", "outer_race"):
        recording = clipped(record(label, take=7))
        found = diagnose(recording, PUMP, model=knowing)
        assert (found.label, found.state, found.iso_zone) == (label, "normal" if label == "healthy" else "fault", None)
        assert "heavily clipped" in " ".join(found.reasons)
        assert [diagnose(recording, PUMP, model=other).state for other in (None, model())] == ["bad_signal"] * 2


def test_real_pumps_are_judged_by_the_axes_that_do_not_clip(data):
    healthy = [diagnose(read_recording(path, 1000), Nameplate(rpm=2980)) for path in (data / "pumps").glob("H*.npz")]
    assert healthy
    assert not {"bad_signal", "fault"} & {found.state for found in healthy}


@pytest.mark.parametrize("unit", [None, "g"])
@pytest.mark.parametrize("noise", [(0.45, 0.45, 1.2), (0.0, 0.4, 0.5), (0.2, 0.3, 2.0)])
def test_a_coarse_sensor_at_rest_is_stopped(noise, unit):
    steps = (np.random.default_rng(0).standard_normal((3, 24_000)) * np.c_[list(noise)] + [[0], [0], [32]]).round()
    assert diagnose(Recording(steps / 32, 12_000, unit=unit), PUMP).state == "stopped"


def test_a_coarse_sensor_on_a_running_machine_is_judged():
    recording = record("outer_race")
    assert diagnose(replace(recording, samples=(recording.samples * 16).round() / 16), PUMP).fault == "outer_race"


@pytest.mark.parametrize("missing", [[0], [23_999], [100, 9000, 9001], list(range(5000, 5200))])
def test_a_few_missing_samples_change_no_verdict(missing):
    for label in ("healthy", "outer_race"):
        recording = record(label)
        whole = diagnose(recording, PUMP, model=model())
        recording.samples[:, missing] = np.nan
        found = diagnose(recording, PUMP, model=model())
        assert (found.state, found.label) == (whole.state, whole.label)
        assert f"{len(missing)} sample(s) are missing" in found.reasons[-1]


@pytest.mark.parametrize("every", [112, 1005, 2001])
def test_a_sample_lost_from_each_packet_is_no_fault(every):
    for seed in range(12):
        recording = SimulatedMachine(seed, disturbed=True).record(seconds=6, rpm=900 if every > 2000 else 1800)
        recording.samples[:, every::every] = np.nan
        assert diagnose(recording, PUMP).state == ("normal" if every > 2000 else "bad_signal")


def test_a_gap_in_the_tachometer_does_not_stop_the_machine():
    recording = record("outer_race")
    pulses = 1.0 * (np.arange(len(recording)) / 400 % 1 < 0.3)
    pulses[777] = np.nan
    both = Recording(np.vstack([recording.samples, pulses]), 12_000, ("x", "y", "z", "key"))
    assert diagnose(both, Nameplate(bearing="6205", tachometer="key")).fault == "outer_race"
