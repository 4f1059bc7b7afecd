"""The modes that are not a bearing's damage, one recording at a time."""

import json
from dataclasses import replace

import numpy as np
import pytest

from brinell import Baseline, Nameplate, Recording, diagnose, read_recording
from brinell.diagnosis.advice import advice
from brinell.diagnosis.schema import Diagnosis
from brinell.dsp.spectra import derivative
from brinell.errors import InputError
from brinell.machine.place import Place
from brinell.machine.train import Machine
from brinell.measure.tones import Tones
from brinell.messages.samples import Frame, decode, to_binary
from brinell.report.evidence import evidence
from brinell.simulator import MODES, SimulatedMachine
from brinell.simulator.run import in_g

import trains
from machines import brinell, louder, record

RPM = 1470
RIGID = {"rpm": RPM, "machine_class": "medium_rigid"}
GEARBOX = Machine(rpm=RPM, shafts=[{"name": "input"}, {"name": "output", "driven_by": "input", "gear": (32, 80)}])
FAN = Machine(
    rpm=RPM,
    machine_class="medium_rigid",
    shafts=[
        {"name": "motor"},
        {"name": "fan", "driven_by": "motor", "belt": {"pulleys_mm": (160, 250), "length_mm": 1800}, "vanes": 6},
    ],
)
FAN_ORDER, BELT_ORDER = 160 / 250, np.pi * 160 / 1800
ROUND = (1, 0.7j, 0.1)


def tones(lines, rpm=RPM, seconds=3, rate=6400, unit="g", take=0):
    """Written apart from the simulator. ``lines`` maps orders to mm/s RMS on each axis, complex for the phase."""
    time = np.arange(round(seconds * rate)) / rate
    samples = 0.01 * np.random.default_rng(take).standard_normal((3, len(time)))
    for order, velocities in lines.items():
        hz = order * rpm / 60
        samples += (in_g(1, hz) * np.outer(velocities, np.exp(2j * np.pi * hz * time))).real
    return Recording(samples, rate, ("x", "y", "z"), unit, rpm)


def times(size, velocities=ROUND):
    return size * np.array(velocities)


def named(found):
    return [(finding.mode, finding.certainty) for finding in found.findings]


def learned(recordings, nameplate, machine=None):
    baseline = Baseline(needed=5)
    for recording in recordings:
        diagnose(recording, nameplate, machine=machine, baseline=baseline, learn=True)
    assert baseline.ranges[0].ready
    return baseline


@pytest.mark.parametrize("hz", [9.7, 24.5, 333.3, 2500.1])
def test_a_tones_size_frequency_and_phase_are_right_wherever_it_lies(hz):
    samples = tones({1: (3, 2j, 0.5)}, rpm=60 * hz, seconds=4.07).samples * 9.80665
    rms = samples.std(axis=1)
    reader = Tones((samples / rms[:, None]).astype(np.float32), 6400, rms)
    tone, [whole] = reader.peak(hz * 1.01, 0.03), reader.at(np.array([hz]))
    assert (tone.hz, whole.velocities) == (pytest.approx(hz, abs=0.01), pytest.approx([3, 2, 0.5], abs=0.04))
    assert np.degrees(whole.phases[1] - whole.phases[0]) % 360 == pytest.approx(90, abs=2)


@pytest.mark.parametrize("mode", trains.MODES)
def test_each_mode_is_named_first_on_simulated_machines(mode):
    counts = trains.tally(mode, range(20))
    assert counts["first"] >= 18
    assert counts["another"] <= 1


def test_sound_machines_with_gears_belts_vanes_and_drives_are_no_fault():
    counts = trains.tally(None, range(100))
    assert (counts["fault"], counts["suspect"] <= 3) == (0, True)


@pytest.mark.parametrize("axes", ["HVA", None])
@pytest.mark.parametrize("rate", [400, 6400])
@pytest.mark.parametrize(
    ("mode", "lines"),
    [
        ("imbalance", {1: times(6), 2: times(0.5)}),
        ("misalignment", {1: times(2), 2: (4, 3, 1), 3: (1, 1, 0.3)}),
        ("misalignment", {1: (2, 1.5, 5), 2: (1, 1, 3)}),
        ("looseness", {n: (0.5 / n, 4 / n**0.6, 0.3) for n in range(1, 11)}),
        ("looseness", {n / 2: times(1.5 if n % 2 else 6 / n) for n in range(1, 7)}),
    ],
)
def test_a_rotors_faults_show_at_any_rate_with_or_without_axes(mode, lines, rate, axes):
    audible = {order: sizes for order, sizes in lines.items() if order * RPM / 60 < 0.45 * rate}
    found = diagnose(tones(audible, rate=rate), Nameplate(**RIGID, axes=axes))
    assert (named(found), found.findings[0].unit) == ([(mode, "clear")], "mm/s")


def test_the_axes_tell_imbalance_from_an_angle():
    recording = tones({1: (6, 1, 1.2)})
    assert named(diagnose(recording, Nameplate(**RIGID, axes="HVA"))) == [("imbalance", "clear")]
    axial = diagnose(recording, Nameplate(**RIGID, axes="AHV"))
    assert (named(axial), "bent shaft" in axial.reasons[0]) == ([("misalignment", "clear")], True)
    assert "if that channel is axial" in diagnose(recording, Nameplate(**RIGID)).reasons[0]


def test_two_modes_that_look_alike_are_both_named_with_the_check():
    found = diagnose(tones({1: (6, 5, 1), 2: (2.2, 2, 1)}), Nameplate(**RIGID))
    assert sorted(named(found)) == [("imbalance", "suspect"), ("misalignment", "suspect")]
    assert "both sides of the coupling" in advice(found)
    assert "No work is needed" not in advice(found)


@pytest.mark.parametrize(
    ("velocity", "machine_class", "expected"),
    [
        (2.6, "medium_rigid", (None, "watch")),
        (3.2, "medium_rigid", ("imbalance", "plan")),
        (5, "medium_rigid", ("imbalance", "act")),
        (5, "fan_rigid", (None, None)),
        (3, None, (None, None)),
        (5, None, ("imbalance", "plan")),
        (9, None, ("imbalance", "act")),
    ],
)
def test_a_first_order_matters_only_from_the_machines_own_level(velocity, machine_class, expected):
    found = diagnose(tones({1: times(velocity)}), Nameplate(machine_class=machine_class))
    assert (found.fault, found.level) == expected
    assert not found.fault or "No action is needed" not in advice(found)


def test_with_no_unit_and_no_baseline_a_pattern_is_a_remark():
    found = diagnose(tones({1: times(50)}, unit=None), Nameplate(**RIGID))
    assert (found.findings, "imbalance" in found.scores) == ([], False)
    assert any("pattern is that of imbalance" in reason for reason in found.reasons)
    assert any("imbalance" in unchecked.modes for unchecked in found.unchecked)


@pytest.mark.parametrize("unit", ["g", None])
def test_growth_names_what_has_grown_and_load_names_nothing(unit):
    sound, nameplate = {1: times(0.7), 2: times(0.15)}, Nameplate(**RIGID, axes="HVA")
    baseline = learned([tones(sound, unit=unit, take=take) for take in range(5)], nameplate)

    def after(recording):
        return diagnose(recording, nameplate, baseline=baseline)

    assert named(after(tones(sound | {1: times(2.2)}, unit=unit))) == [("imbalance", "clear")]
    assert named(after(tones(sound | {2: (1.3, 1, 0.2)}, unit=unit))) == [("misalignment", "clear")]
    assert named(after(tones(sound | {1: times(1)}, unit=unit))) == []
    assert named(after(louder(tones(sound, unit=unit), 9.5))) == []


def test_with_no_unit_a_faint_tone_that_grows_is_nothing():
    sound, nameplate = {1: times(2)}, Nameplate(**RIGID)
    baseline = learned([tones(sound, unit=None, take=take) for take in range(5)], nameplate)
    assert diagnose(tones(sound | {3: times(0.3)}, unit=None), nameplate, baseline=baseline).findings == []


def test_mains_hum_beside_the_second_order_is_not_the_shafts():
    assert diagnose(tones({1: times(1), 50 / 24.5: times(4)}, seconds=1.5), Nameplate(**RIGID)).findings == []


def test_a_hum_that_a_change_of_speed_puts_on_the_second_order_has_not_grown():
    def at(rpm, take=0):
        return tones({1: times(1), 3000 / rpm: times(1.5)}, rpm=rpm, unit=None, take=take)

    baseline = learned([at(1450, take) for take in range(5)], Nameplate())
    assert diagnose(at(1500), baseline=baseline).findings == []


def test_a_fault_is_not_learned_but_a_doubt_about_the_level_is():
    baseline = Baseline()
    diagnose(tones({1: times(2), 3: times(3)}), baseline=baseline, learn=True)
    assert baseline.size == 0
    assert diagnose(tones({1: times(4)}), baseline=baseline, learn=True).state == "suspect"
    assert baseline.size == 1


@pytest.mark.parametrize("bearing", ["6205", None])
def test_imbalance_neither_hides_a_bearings_fault_nor_makes_it_urgent(bearing):
    recording = SimulatedMachine(1, "6205").record({"outer_race": 0.8, "imbalance": 1.5})
    found = diagnose(recording, Nameplate(bearing=bearing, machine_class="medium_rigid"))
    assert [(own.mode, own.level) for own in found.findings] == [("imbalance", "act"), ("outer_race", "plan")]


def test_a_bearings_fault_and_imbalance_are_both_named_on_simulated_machines():
    found = [trains.case(seed, "imbalance", "outer_race").diagnosis() for seed in range(10)]
    assert sum({"imbalance", "outer_race"} <= {own.mode for own in each.findings} for each in found) >= 9


@pytest.mark.parametrize(
    ("second", "seconds", "expected"),
    [
        (2, 4, [("misalignment", "clear")]),
        (100 / 49.5, 4, [("electrical", "clear")]),
        (2, 1, [("misalignment", "suspect"), ("electrical", "suspect")]),
        (100 / 49.5, 1, [("electrical", "suspect"), ("misalignment", "suspect")]),
    ],
)
@pytest.mark.parametrize("supply", [50, None])
def test_twice_the_supply_is_told_from_2x_if_the_recording_is_long_enough(second, seconds, expected, supply):
    recording = tones({1: times(1), second: (4, 3, 0.5)}, rpm=2970, seconds=seconds)
    found = diagnose(recording, Nameplate(machine_class="medium_rigid"), machine=Machine(supply_hz=supply))
    assert named(found) == expected
    assert ("ecord for 4 s or more" in advice(found)) == (seconds == 1)


def test_on_a_drive_the_supply_moves_with_the_speed():
    recording = tones({1: times(1), 4.1: (4, 3, 0.5)}, rpm=1000, seconds=5)
    described = Machine(rpm=1470, supply_hz=50, machine_class="medium_rigid")
    assert named(diagnose(recording, machine=described)) == [("electrical", "clear")]
    assert named(diagnose(recording, Nameplate(machine_class="medium_rigid"))) == [("electrical", "suspect")]


def test_a_humming_motors_own_speed_is_only_suspected_of_imbalance():
    def found(hum):
        return named(diagnose(tones({1: times(5), 100 / 24.5: times(hum)}), Nameplate(**RIGID)))

    assert found(4) == [("electrical", "clear"), ("imbalance", "suspect")]
    assert found(0.5) == [("imbalance", "clear")]


def test_pole_pass_sidebands_are_a_broken_bar_and_no_imbalance():
    passing = 2 / 24.5
    found = diagnose(tones({1: times(3), 1 - passing: times(1), 1 + passing: times(1)}), Nameplate(**RIGID))
    assert [(own.mode, own.pattern) for own in found.findings] == [("electrical", "pole_pass")]


@pytest.mark.parametrize(("spacing", "wheel"), [(1, "input wheel of 32 teeth"), (0.4, "output wheel of 80 teeth")])
@pytest.mark.parametrize("shaft", ["input", "output"])
def test_sidebands_name_the_wheel_from_either_shaft(spacing, wheel, shaft):
    def found(share):
        lines = {1: times(0.6), 32: times(0.5)} | {32 + n * spacing: times(0.5 * share) for n in (-2, -1, 1, 2)}
        return diagnose(replace(tones(lines), rpm=None), Nameplate(shaft=shaft), machine=GEARBOX).findings

    assert [(own.mode, own.component, own.certainty) for own in found(0.6)] == [("gear", wheel, "clear")]
    assert [(own.component, own.certainty) for own in found(0.3)] == [(wheel, "suspect")]
    assert found(0.1) == []


def test_a_belt_and_another_shaft_are_named_and_vanes_only_marked():
    def found(lines):
        return diagnose(tones({1: times(0.8)} | lines, seconds=6), Nameplate(shaft="motor"), machine=FAN)

    belt = found({BELT_ORDER: times(2), 2 * BELT_ORDER: times(4), 3 * BELT_ORDER: times(1)})
    assert [(own.mode, own.component) for own in belt.findings] == [("belt", "fan drive")]
    assert [(own.mode, own.component) for own in found({0.99 * FAN_ORDER: times(5)}).findings] == [("imbalance", "fan")]
    vanes = found({6 * FAN_ORDER: times(4)})
    assert (vanes.findings, vanes.sizes) == ([], {"vane_pass": pytest.approx(4, rel=0.02)})
    assert any("The vanes on fan pass at 94.1 Hz" in reason for reason in vanes.reasons)


def test_three_described_vanes_are_no_misalignment():
    pump = Machine(rpm=RPM, machine_class="medium_rigid", shafts=[{"name": "pump", "vanes": 3}])
    recording = tones({1: times(0.7), 3: times(4), 6: times(1)})
    assert diagnose(recording, machine=pump).findings == []
    assert "three vanes" in diagnose(recording, Nameplate(**RIGID)).reasons[0]


def test_the_velocity_spectrum_marks_what_is_described():
    place = Place(nameplate=Nameplate(shaft="motor"), machine=FAN)
    [chart] = [own for own in evidence(tones({1: times(3)}, seconds=2), place) if own["title"] == "Velocity spectrum"]
    curves = {curve["label"]: curve for curve in chart["data"]}
    assert {"1X 24.5 Hz, motor", "Vane pass 94.1 Hz, fan", "Belt 6.8 Hz, fan"} <= curves.keys()
    assert curves["x"]["lines"]["top"] == pytest.approx(3, rel=0.03)


@pytest.mark.parametrize(("machine_class", "is_a_pump"), [("pump_general", True), ("fan_rigid", False)])
def test_a_hiss_is_lubrication_against_a_baseline_and_on_a_pump_perhaps_cavitation(machine_class, is_a_pump):
    nameplate, hiss = Nameplate(bearing="6205", machine_class=machine_class), record("lubrication", 0.9)
    assert diagnose(hiss, nameplate).findings == []
    baseline = learned([record(take=take) for take in range(1, 6)], nameplate)
    found = diagnose(hiss, nameplate, baseline=baseline)
    assert (found.faults, "cavitation" in found.reasons[0]) == (["lubrication"], is_a_pump)
    assert diagnose(louder(record(), 14), nameplate, baseline=baseline).findings == []
    assert diagnose(record("outer_race", 3), nameplate, baseline=baseline).faults == ["outer_race"]


def test_a_derivative_is_exact_though_the_ends_do_not_meet():
    angles = 2 * np.pi * np.outer([0.0123, 0.4], np.arange(999)) + 1
    slopes = derivative(np.sin(angles)) / (2 * np.pi * np.array([[0.0123], [0.4]]))
    assert slopes[:, 50:-50] == pytest.approx(np.cos(angles)[:, 50:-50], abs=0.02)
    assert np.abs(slopes).max() < 1.5


@pytest.mark.parametrize(("unit", "size"), [("mm/s", 1), ("in/s", 25.4), ("m/s", 1000)])
def test_a_sensor_of_velocity_gives_the_same_finding_and_level(unit, size):
    velocity = trains.as_velocity(tones({1: times(2), 2: (4, 3, 1)}, rate=2560))
    sent = decode(to_binary(Frame(replace(velocity, samples=velocity.samples / size, unit=unit)))).recording
    found = diagnose(sent, Nameplate(**RIGID))
    assert (sent.unit, found.unit, found.faults) == (unit, "m/s2", ["misalignment"])
    assert found.worst("velocity_rms") == pytest.approx(np.hypot(2, 4), rel=0.03)


def test_a_sensor_of_velocity_can_clip_and_rest_but_rules_out_no_bearing_fault():
    velocity = trains.as_velocity(tones({1: times(2)}))
    assert diagnose(velocity, Nameplate(bearing="6205")).state == "inconclusive"
    assert diagnose(replace(velocity, samples=velocity.samples.clip(-0.2, 0.2))).state == "bad_signal"
    assert diagnose(replace(louder(velocity, -40), rpm=None), Nameplate(rpm=RPM)).state == "stopped"


def test_a_file_says_that_it_is_velocity_but_acceleration_beside_it_is_preferred(tmp_path):
    columns = trains.as_velocity(tones({1: times(6)})).samples.T

    def read(header, **options):
        np.savetxt(tmp_path / "v.csv", columns, "%.4f", ",", header=header, comments="")
        recording = read_recording(tmp_path / "v.csv", 6400, **options)
        return recording.channels, recording.unit

    assert read("x (mm/s),y (mm/s),z (mm/s)") == (("x", "y", "z"), "mm/s")
    assert read("x,y,z", unit="mm/s") == (("x", "y", "z"), "mm/s")
    assert read("v (mm/s),a (g),b (g)") == (("a", "b"), "g")
    assert read("v (mm/s),a (g),b (g)", channels="v a") == (("v", "a"), None)


def test_the_command_line_simulates_and_names_a_mode(tmp_path):
    made = brinell("simulate", "--fault", "belt", "--fault", "outer_race", "--seconds", 4, "--out", tmp_path / "b.csv")
    (tmp_path / "m.toml").write_text(made.stderr[made.stderr.index("[[shafts]]") :])
    options = ["--machine", tmp_path / "m.toml", "--shaft", "motor", "--bearing", "6205", "--json"]
    assert set(json.loads(brinell("diagnose", tmp_path / "b.csv", *options).stdout)["faults"]) == {"belt", "outer_race"}


def test_every_mode_can_be_simulated_on_a_machine_that_can_have_it():
    sound = record(seconds=0.2).samples
    for mode in set(MODES) - {"gear", "belt"}:
        assert not np.allclose(record(mode, seconds=0.2).samples, sound)
    with pytest.raises(InputError, match="needs a machine that has a gear"):
        record("gear")


@pytest.mark.parametrize("machine_class", [None, "medium_rigid"])
@pytest.mark.parametrize("run", ["angular", "parallel"])
def test_the_real_misaligned_runs_name_misalignment_alone(data, run, machine_class):
    recording = read_recording(data / f"rotor/{run}.npz", 50_000, unit="m/s2")
    assert named(diagnose(recording, Nameplate(rpm=1190, machine_class=machine_class))) == [("misalignment", "clear")]


def test_the_real_imbalance_has_no_unit_and_gets_the_remark(data):
    found = diagnose(read_recording(data / "rotor/imbalance.mat", 1000), Nameplate(rpm=1480))
    assert (found.findings, "pattern is that of imbalance" in " ".join(found.reasons)) == ([], True)


@pytest.mark.parametrize("unit", [None, "m/s2", "g"])
def test_a_real_sound_gearbox_has_no_clear_gear_fault(data, unit):
    for load in (10, 50, 90):
        recording = replace(read_recording(data / f"gearbox/healthy_{load}.npz", 12_800, unit=unit), rpm=1780)
        assert "gear" not in diagnose(recording, Nameplate(shaft="input"), machine=GEARBOX).faults


@pytest.mark.parametrize("seed", range(4))
def test_no_description_rate_length_or_speed_breaks_a_detector(seed):
    draw = np.random.default_rng(seed)
    for _ in range(25):
        teeth, pulleys = draw.choice([1, 2, 17, 17, 90, 3000], 2).tolist(), draw.choice([1, 100, 200, 5000], 2).tolist()
        belt = {"pulleys_mm": pulleys, "length_mm": draw.choice([None, 1, 314.16, 1e5])}
        shafts = [
            {"name": "a", "vanes": draw.choice([None, 1, 2, 9000])},
            {"name": "b", "driven_by": "a", "gear": teeth},
            {"name": "c", "driven_by": str(draw.choice(["a", "b"])), "belt": belt},
        ]
        machine = Machine(supply_hz=draw.choice([None, 0.1, 50, 2000]), shafts=shafts)
        rpm, rate = float(draw.choice([3, 600, 1500, 2990, 90_000])), float(draw.choice([10, 400, 6400]))
        lines = {order: times(draw.choice([0, 1, 30])) for order in (0.5, 1, 2, 3, 17) if order * rpm < 27 * rate}
        recording = tones(lines, rpm, draw.choice([256, 3000, 20_000]) / rate, rate, draw.choice(["g", "mm/s", None]))
        nameplate, baseline = Nameplate(shaft=str(draw.choice(["a", "b", "c"]))), Baseline(needed=1)
        for gain in (0, 20):
            found = diagnose(louder(recording, gain), nameplate, machine=machine, baseline=baseline, learn=True)
            assert Diagnosis.model_validate_json(found.model_dump_json()) == found
            assert advice(found)
        json.dumps(evidence(recording, Place(nameplate=nameplate, machine=machine)), allow_nan=False)


def test_lines_that_are_not_the_cause_of_a_bad_zone_are_no_finding():
    assert diagnose(tones({0.47: times(3.2), 3: times(1.4)}), Nameplate(**RIGID)).findings == []
