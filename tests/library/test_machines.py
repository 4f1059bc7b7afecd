"""A machine's description, and what a diagnosis makes of it."""

import json
from dataclasses import replace

import pytest

import brinell
from brinell import Baseline, Machine, Nameplate, diagnose
from brinell.diagnosis.advice import advice, headline
from brinell.machine.place import Place
from brinell.models.runtime import Model
from brinell.simulator import SimulatedMachine
from brinell_cloud.training.evaluation import train
from brinell_cloud.training.settings import TrainingSettings
from brinell_edge.config import load_config

import machines
import public_data
from machines import SMALL, examples, record, save, shaken

FAN = """rpm = 1480
machine_class = "medium_rigid"
supply_hz = 50

[[shafts]]
name = "motor"
bearings = ["ZA2115", "6205"]

[[shafts]]
name = "slow"
driven_by = "fan"
gear = [32, 80]

[[shafts]]
name = "fan"
driven_by = "motor"
belt = { pulleys_mm = [160, 250], length_mm = 1800 }
bearings = ["6205", 6205]
vanes = 6
"""


@pytest.fixture
def fan(tmp_path):
    (path := tmp_path / "machine.toml").write_text(FAN)
    return path


def test_each_shaft_has_its_speed_and_its_bearings(fan):
    places = [
        Place(nameplate=Nameplate(shaft=name), machine=brinell.read_machine(fan)) for name in ("motor", "fan", "slow")
    ]
    assert [place.rpm for place in places] == pytest.approx([1480, 947.2, 378.88])
    assert [list(place.designations) for place in places] == [
        ["motor bearing ZA2115", "motor bearing 6205"],
        ["bearing"],
        [],
    ]
    own = places[0].with_nameplate(rpm=1500, bearing="6205", machine_class="large_rigid")
    assert (own.rpm, list(own.designations), own.machine_class) == (1500, ["motor bearing 6205"], "large_rigid")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("vanes", "vains", "line 19: shafts.2.vains: there is no such setting"),
        ('"ZA2115"', '"XY"', "line 7: shafts.0.bearings.0: unknown bearing"),
        ('driven_by = "motor"', 'driven_by = "slow"', "drives itself"),
        ('driven_by = "motor"', 'driven_by = "engine"', "no shaft engine; it has motor, slow, fan"),
        ('driven_by = "fan"\ngear = [32, 80]', "", "slow needs driven_by"),
        ('name = "slow"', 'name = "fan"', "two shafts are named fan"),
        ("vanes = 6", "gear = [1, 2]", "not both"),
    ],
)
def test_a_mistake_in_the_file_is_named(fan, old, new, words):
    fan.write_text(FAN.replace(old, new))
    with pytest.raises(brinell.BrinellError, match=words):
        brinell.read_machine(fan)


@pytest.mark.parametrize("bearing", ["ZA2115", "6205"])
@pytest.mark.parametrize("part", ["inner_race", "outer_race"])
def test_the_finding_is_on_the_bearing_that_has_it(fan, bearing, part):
    recording = replace(SimulatedMachine(3, bearing).record({part: 1}, rpm=1480, seconds=4), rpm=None)
    found = diagnose(recording, Nameplate(shaft="motor"), machine=brinell.read_machine(fan))
    assert [(f.component, f.mode, f.certainty, f.level) for f in found.findings] == [
        (f"motor bearing {bearing}", part, "clear", "plan")
    ]
    assert found.findings[0].lines[0].hz == pytest.approx(brinell.Bearing.parse(bearing).order(part) * 1480 / 60, 0.01)


def test_the_command_takes_a_machine_a_shaft_and_axes(fan, tmp_path):
    file = save(tmp_path / "a.csv", record("outer_race", rpm=1480, seconds=3))
    done = machines.brinell(
        "diagnose",
        file,
        "--machine",
        fan,
        "--shaft",
        "motor",
        "--axes",
        "hva",
        "--json",
        "--report",
        tmp_path / "a.html",
    )
    found = json.loads(done.stdout)
    assert [level["direction"] for level in found["indicators"]] == ["horizontal", "vertical", "axial"]
    assert (found["findings"][0]["component"], found["indicators"][0]["iso_zone"]) == ("motor bearing 6205", "A")
    assert "outer race on motor bearing 6205" in (tmp_path / "a.html").read_text()
    mistakes = {
        ("--machine", fan): "say with --shaft which shaft the sensor is on: motor, slow, fan",
        ("--shaft", "motor"): "--machine",
        ("--axes", "HV"): "--axes has 2 letter(s), and the recording has 3",
    }
    for options, words in mistakes.items():
        done = machines.brinell("diagnose", file, *options)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr


def test_a_points_machine_outranks_the_gateways_defaults(fan):
    (path := fan.with_name("edge.toml")).write_text(
        '[defaults]\nrpm = 3000\nbearing = "6203"\n[points.p]\nmachine_file = "machine.toml"\nshaft = "fan"\n'
    )
    place = load_config(path).first_orders("p").place
    assert (place.rpm, place.main_bearing) == (pytest.approx(947.2), "6205")
    path.write_text('[points.p]\nmachine_file = "machine.toml"\n')
    with pytest.raises(brinell.BrinellError, match="point p: say with shaft which"):
        load_config(path)


def test_axes_that_do_not_fit_a_points_sensor_do_not_blind_it():
    found = diagnose(record("ball"), Nameplate(bearing="6205", axes="H"))
    assert (found.fault, found.unchecked[-1].check) == ("ball", "axes")


@pytest.mark.parametrize("rpm", [180, 1480, 3570])
def test_each_axis_has_its_velocity_at_the_shaft_orders(rpm):
    recording = shaken(shaken(record(rpm=rpm, seconds=8), 5, rpm / 60), 3, 3 * rpm / 60)
    for level in diagnose(recording, machine=Machine(rpm=rpm)).indicators:
        assert level.orders == pytest.approx([5, 0, 3], abs=0.2 + rpm / 1800)


def test_levels_follow_the_zone_and_the_baseline():
    pump, baseline = Nameplate(bearing="6205", machine_class="medium_rigid"), Baseline()
    for take in range(20):
        diagnose(record(take=take), pump, baseline=baseline, learn=True)
    cases = [
        (record("outer_race", 0.3), baseline),
        (shaken(record("outer_race"), 8), None),
        (record("outer_race", 3), baseline),
    ]
    found = [diagnose(recording, pump, baseline=normal) for recording, normal in cases]
    assert [(one.level, "act now" in advice(one)) for one in found] == [("plan", False), ("act", True), ("act", True)]


def test_a_search_with_the_speed_alone_counts_as_a_check():
    assert [diagnose(record(label)).state for label in ("healthy", "inner_race")] == ["normal", "suspect"]


def test_with_the_speed_alone_no_real_fault_that_the_bearing_would_name_is_normal(data):
    faulty = {row["recording"] for row in public_data.rows(public_data.PINNED) if row["state"] == "fault"}
    states = [diagnose(recording).state for name, recording, _ in public_data.recordings(data) if name in faulty]
    assert len(states) > 100 and "normal" not in states


@pytest.mark.parametrize(
    ("how", "nameplate"),
    [
        ({"seconds": 0.5}, Nameplate(bearing="6205")),
        ({"sample_rate": 2000}, Nameplate(bearing="6205")),
        ({"sample_rate": 530}, Nameplate()),
    ],
)
def test_a_baseline_that_matches_does_not_stand_in_for_a_check(how, nameplate):
    baseline = Baseline()
    for take in range(21):
        recording = record("outer_race", 0.02 if "sample_rate" in how else 0.2, take=take, **how)
        found = diagnose(replace(recording, rpm=nameplate.bearing and 1800), nameplate, baseline=baseline, learn=True)
    assert (headline(found), found.unchecked[0].check) == ("Inconclusive, but unchanged", "bearing")
    assert "No action" not in advice(found)


@pytest.mark.parametrize(("labelled_by", "state"), [("ann", "normal"), ("baseline (model-labelled)", "inconclusive")])
def test_a_model_stands_in_for_a_check_only_if_a_person_confirmed_its_healthy_class(labelled_by, state, cache):
    taught = [replace(example, labelled_by=labelled_by) for example in examples()]
    model = Model(train(taught, TrainingSettings(method="mvmd-svm", options=SMALL, windows_per_file=10), "m", cache))
    found = diagnose(replace(record(take=5), rpm=None), model=model)
    assert (found.state, found.label) == (state, "healthy")
