from dataclasses import replace

import numpy as np
import pytest

from brinell import Baseline, Bearing, Nameplate, Recording, diagnose
from brinell.baseline.normal import Comparison
from brinell.detectors.detector import Detection
from brinell.diagnosis.decide import Evidence, decide
from brinell.errors import InputError
from brinell.files.manifest import read_manifest
from brinell.findings import Finding
from brinell.machine.place import Place
from brinell.simulator import SimulatedMachine

from machines import model, record

PUMP = Nameplate(bearing="6205")


def learned(recordings):
    baseline = Baseline()
    for recording in recordings:
        diagnose(recording, PUMP, baseline=baseline, learn=True)
    return Baseline.model_validate_json(baseline.model_dump_json())


@pytest.mark.parametrize(
    "text",
    [
        "6205",
        "SKF 6205-2RS",
        "9:7.94:39.04",
        *(f"bpfo=3.585,bpfi=5.415{bsf}" for bsf in ("", ",bsf=2.357", ",bsf=4.7135")),
    ],
)
def test_kinematics_match_the_published_orders(text):
    bearing = Bearing.parse(text)
    orders = [bearing.order(part) for part in ("inner_race", "outer_race", "ball", "cage")]
    assert orders == pytest.approx([5.4152, 3.5848, 4.7135, 0.39828], rel=1e-3)


@pytest.mark.parametrize("geometry", [(7, 8, 26, 0), (16, 8.4, 71.5, 15), (13, 11, 60, 40), (30, 10, 200, 25)])
@pytest.mark.parametrize("printed", [1, 2])
def test_a_tables_bsf_is_understood_whether_or_not_it_was_doubled(geometry, printed):
    true = Bearing.from_geometry(*geometry)
    assert Bearing.from_orders(true.bpfo, true.bpfi, printed * true.bsf).bsf == pytest.approx(true.bsf)


@pytest.mark.parametrize("text", ["6999", "9:40:8", "bpfo=107,bpfi=600", "2:1:9", ""])
def test_an_impossible_bearing_is_refused(text):
    with pytest.raises(InputError):
        Bearing.parse(text)


@pytest.mark.parametrize("part", ["inner_race", "outer_race", "ball"])
@pytest.mark.parametrize("error", [0.97, 1, 1.03])
def test_the_part_is_named_though_the_nameplate_is_off(part, error):
    found = diagnose(replace(record(part, seconds=4), rpm=1800 * error), PUMP)
    assert (found.state, found.faults) == ("fault", [part])
    assert found.rpm == pytest.approx(1800, rel=0.005)
    assert " Hz " in found.reasons[0]


def test_two_faults_are_both_named():
    recording = SimulatedMachine(2).record({"inner_race": 1, "outer_race": 1}, seconds=4)
    assert set(diagnose(recording, PUMP).faults) == {"inner_race", "outer_race"}


def test_impacts_are_reported_without_kinematics():
    found = diagnose(replace(record("outer_race"), rpm=None))
    assert (found.state, found.fault) == ("unfamiliar", None)
    assert found.impact_hz == pytest.approx(107.5, rel=0.01)


@pytest.mark.parametrize("method", [None, "mvmd-svm", "fusion", pytest.param("fmd-dbn", marks=pytest.mark.long)])
def test_other_healthy_machines_are_never_faults(method):
    machines = (SimulatedMachine(seed, disturbed=seed % 3 > 0).record(seconds=1.4) for seed in range(500, 530))
    assert "fault" not in {diagnose(r, PUMP, model=method and model(method)).state for r in machines}


@pytest.mark.parametrize(
    ("recording", "nameplate"),
    [
        (replace(record(), rpm=None), PUMP),
        (record(sample_rate=530), Nameplate()),
        (record(seconds=0.3), PUMP),
        (record(sample_rate=800), PUMP),
        (record().cut(0, 9), PUMP),
    ],
)
def test_normal_never_stands_for_not_checked(recording, nameplate):
    assert diagnose(recording, nameplate).state == "inconclusive"


def test_a_fault_is_followed_through_a_ramp():
    ramp = record("inner_race", seconds=4, rpm=1500, end_rpm=1800)
    speed = np.linspace(1500, 1800, len(ramp))
    pulses = np.cumsum(speed) / 60 / 12_000 % 1 < 0.3
    with_pulses = Recording(np.vstack([ramp.samples, pulses]), 12_000, ("x", "y", "z", "tach"))
    assert diagnose(ramp, PUMP).fault is None
    assert diagnose(replace(ramp, speed=speed), PUMP).fault == "inner_race"
    assert diagnose(with_pulses, Nameplate(bearing="6205", tachometer="tach")).fault == "inner_race"


def test_a_speed_range_names_a_part_only_when_the_speed_is_sure():
    ranged = Nameplate(bearing="6205", rpm_range=(1000, 2400))
    turns = np.arange(96_000) * 1620 / 60 / 12_000
    unknown = replace(record("outer_race", seconds=8, rpm=1620), rpm=None)
    tones = sum(0.03 * np.sin(2 * np.pi * k * turns) for k in (1, 2, 3, 4))
    found = diagnose(replace(unknown, samples=unknown.samples + tones), ranged)
    assert (found.fault, round(found.rpm, -1)) == ("outer_race", 1620)
    assert (
        diagnose(unknown, Nameplate(bearing="6205", rpm_range=(1000, 1200))).fault is None
    )  # BPFI would fit at 1,072.


@pytest.mark.parametrize(("unit", "size"), [("g", 1), ("mg", 1000), ("m/s2", 9.80665)])
def test_velocity_and_zone_are_right_in_any_unit(unit, size):
    tone = 0.1 * np.sin(2 * np.pi * 30 * np.arange(24_000) / 12_000)
    samples = size * (1 + tone + 0.005 * np.random.default_rng(0).standard_normal(24_000))
    nameplate = Nameplate(machine_class="medium_rigid")
    [level] = diagnose(Recording(samples, 12_000, unit=unit), nameplate).indicators
    assert level.velocity_rms == pytest.approx(980.665 / (2 * np.pi * 30) / np.sqrt(2), rel=0.01)
    assert (level.iso_zone, level.rms) == ("C", pytest.approx(size * 0.0709, rel=0.01))
    assert diagnose(Recording(samples, 12_000), nameplate).iso_zone is None
    assert diagnose(Recording(samples, 12_000, unit=unit)).iso_zone is None


@pytest.mark.parametrize(
    ("spoil", "state", "words"),
    [
        (lambda x: np.where(x > 0.1, np.nan, x), "bad_signal", "NaN"),
        (lambda x: 0 * x, "bad_signal", "flat"),
        (lambda x: x.clip(-0.1, 1.1), "bad_signal", "clipped"),
        (lambda x: x + np.linspace(3, 0, x.shape[1]), "bad_signal", "slope"),
        (lambda x: x / 200, "stopped", "only"),
    ],
)
def test_bad_signals_are_named_and_neither_classified_nor_learned(spoil, state, words):
    recording, baseline = record("outer_race"), Baseline()
    spoilt = replace(recording, samples=spoil(recording.samples))
    found = diagnose(spoilt, PUMP, model=model(), baseline=baseline, learn=True)
    assert (found.state, found.label, baseline.size) == (state, None, 0)
    assert words in found.reasons[0]


def test_a_baseline_notices_change_at_its_own_speed_only():
    baseline = learned(record(take=take) for take in range(20))
    usual = record(take=99)
    assert diagnose(usual, PUMP, baseline=baseline).state == "normal"
    assert diagnose(replace(usual, samples=2 * usual.samples), PUMP, baseline=baseline).state == "unfamiliar"
    assert diagnose(record(rpm=1500), PUMP, baseline=baseline).baseline.recordings == 0


def test_a_baseline_learns_neither_a_bad_bearing_nor_a_growing_level():
    assert learned(record("outer_race", take=take) for take in range(5)).size == 0
    rising = [replace(r := record(take=take), samples=r.samples * 1.025**take) for take in range(20)]
    assert diagnose(rising[-1], PUMP, baseline=learned(rising)).state == "unfamiliar"


def test_a_model_cannot_talk_a_clear_signature_down():
    found = diagnose(record("ball"), PUMP, model=model("fusion"))
    assert (found.fault, found.label) == ("ball", None)
    assert "never trained on a ball" in " ".join(found.reasons)


def test_a_model_with_no_healthy_class_sets_no_fault():
    found = diagnose(record(), PUMP, model=model("mvmd-svm", ("inner_race", "outer_race")))
    assert found.state in ("unfamiliar", "inconclusive")
    assert found.windows


def test_real_recordings(data):
    rows = [row for name in ("harbin", "mfpt") for row in read_manifest(data / name / "recordings.csv")]
    assert [diagnose(row.read(), Nameplate(bearing=row.bearing)).fault or "none" for row in rows] == [
        row.fault for row in rows
    ]


@pytest.mark.parametrize(
    ("risen", "grown", "basis"), [(True, ["ball"], ["growth"]), (False, ["ball"], []), (True, ["cage"], [])]
)
def test_faint_lines_are_a_finding_once_they_and_the_level_have_grown(risen, grown, basis):
    hint = Finding(component="bearing", mode="ball", certainty="suspect", score=0.6)
    comparison = Comparison(change=2, where="", departed=False, risen=risen, grown=grown, usual_rms=1)
    decision = decide(Evidence(Place(), Detection(hints=[hint]), 3, comparison, None))
    assert (decision.state, [finding.basis for finding in decision.findings]) == ("fault" if basis else "normal", basis)
