"""Which of a file's columns are judged, and in what unit."""

import json
import struct

import numpy as np
import pytest
import pyuff
import soundfile
from nptdms import ChannelObject, TdmsWriter

from brinell import Nameplate, diagnose, read_recording
from brinell.errors import InputError
from brinell.files.manifest import read_manifest

from machines import brinell, record, shaken

PUMP = Nameplate(rpm=1800, bearing="6205", machine_class="medium_rigid")
ROUGH = shaken(record(), 6).samples  # A healthy bearing in zone D.
NEXT_DOOR = record("outer_race", take=5).samples[0]


def table(path, header, columns, formats="%.5f", preamble="Sample rate: 12000 Hz\n"):
    np.savetxt(path, np.transpose(columns), formats, ",", header=preamble + header, comments="", encoding="utf-8")
    return path


def verdict(path, **options):
    found = diagnose(read_recording(path, **options), PUMP)
    return (found.state, found.unit, found.iso_zone), " ".join(found.reasons)


@pytest.mark.parametrize(
    ("header", "named"),
    [
        ("x (g),y (g),z (g),Mic (Pa)", "Mic (Pa)"),
        ("x (g),y (g),z (g),Angular velocity X(°/s)", "Angular velocity X"),
        ("x (g),y (g),z (g),ai3 (V)", "ai3 (V)"),
        ("x (g),y (g),z (g),spare", "spare"),
        ("x (g),y (g),z (g),Mag X (G)", "Mag X"),
        ("x,y,z,ch4\ng,g,g,Pa", "ch4 (Pa)"),
        ("x,y,z,ch4\ng,g,g,furlongs", "ch4 (furlongs)"),
        ("Unit: g\nDE,FE,BA,microphone", "microphone"),
        ("Load side (g),ID fan (g),Speed sensor housing (g),temperature", "temperature"),
    ],
)
def test_what_is_not_acceleration_is_left_out_and_named(header, named, tmp_path):
    path = table(tmp_path / "a.csv", header, [*ROUGH, NEXT_DOOR])
    facts, reasons = verdict(path)
    assert (facts, len(read_recording(path).channels)) == (("normal", "g", "D"), 3)
    assert f"Left out, as not known to be acceleration: {named}" in reasons


@pytest.mark.parametrize(
    "header", ["ax,ay,az,gx", "AccX,AccY,AccZ,GyroX", "Horizontal,Vertical,Ax,Mic", "x,y,z,ai3 (V)"]
)
def test_with_no_unit_the_names_decide(header, tmp_path):
    recording = read_recording(table(tmp_path / "a.csv", header, [*ROUGH, NEXT_DOOR]))
    assert recording.channels == tuple(header.split(",")[:3])


def test_other_formats_leave_out_the_same(tmp_path):
    channels = [*((f"ai{n}", x, "g", 12) for n, x in enumerate(ROUGH)), ("ai3", NEXT_DOOR, "Pa", 15)]
    with TdmsWriter(tmp_path / "a.tdms") as writer:
        timing = {"wf_increment": 1 / 12_000}
        writer.write_segment([ChannelObject("run", n, x, timing | {"unit_string": u}) for n, x, u, _ in channels])
    shared = {"binary": 0, "func_type": 1, "rsp_node": 1, "rsp_dir": 1, "ref_node": 0, "ref_dir": 0}
    shared |= {"x": np.arange(24_000) / 12_000, "abscissa_spacing": 1, "abscissa_spec_data_type": 17}
    sets = [
        pyuff.prepare_58(
            id1=n, data=x, ordinate_spec_data_type=kind, orddenom_spec_data_type=0, ordinate_axis_units_lab=u, **shared
        )
        for n, x, u, kind in channels
    ]
    pyuff.UFF(str(tmp_path / "a.uff")).write_datasets(sets, mode="overwrite")
    assert [verdict(tmp_path / name)[0] for name in ("a.tdms", "a.uff")] == [("normal", "g", "D")] * 2


def test_another_quantity_is_judged_only_on_request_or_for_lack_of_better(tmp_path):
    both = table(tmp_path / "both.csv", "x (g),Mic (Pa)", [ROUGH[0], NEXT_DOOR])
    alone = table(tmp_path / "alone.csv", "Mic (Pa),temperature", [NEXT_DOOR, ROUGH[0]])
    for facts, reasons in (verdict(both, channels="Mic"), verdict(alone)):
        assert (facts, "seems not to be acceleration: Mic" in reasons) == (("fault", None, None), True)


@pytest.mark.parametrize("header", ["X (40g),Y (40g),Z (40g)", "x [±16 g],y [±16 g],z [+/-16G]"])
def test_a_range_in_a_heading_gives_the_unit(header, tmp_path):
    assert verdict(table(tmp_path / "a.csv", header, ROUGH))[0] == ("normal", "g", "D")


@pytest.mark.parametrize(
    "line", ["{:.4f} g,{:.4f} g,{:.4f} g", "{:.4f}g\t{:.4f}g\t{:.4f}g", "{:.4f} g {:.4f} g {:.4f} g", "{:.4f} g"]
)
@pytest.mark.parametrize("decimal", ".,")
def test_cells_may_carry_their_unit(line, decimal, tmp_path):
    count = line.count("{")
    line = line if decimal == "." else line.replace(",", ";")
    rows = (line.format(*row).replace(".", decimal) for row in ROUGH.T[:3000])
    (tmp_path / "a.csv").write_text("\n".join(rows))
    recording = read_recording(tmp_path / "a.csv", 12_000)
    assert (recording.unit, recording.samples) == ("g", pytest.approx(ROUGH[:count, :3000], abs=1e-4))


@pytest.mark.parametrize("cell", ["%.4f bananas", "y=%.4f", "n/a%.0s"])
def test_a_column_that_cannot_be_read_is_named(cell, tmp_path):
    rows = (f"{x:.4f},{cell % y}" for x, y in ROUGH[:2].T)
    (tmp_path / "a.csv").write_text("\n".join(["x (g),y (g)", *rows]))
    assert "not plain numbers: y" in verdict(tmp_path / "a.csv", sample_rate=12_000)[1]


def test_so_is_one_that_has_numbers_only_now_and_then(tmp_path):
    rows = (f"{x:.4f},{'err' if n % 3 else n % 7}" for n, x in enumerate(ROUGH[0]))
    (tmp_path / "a.csv").write_text("\n".join(["DE,FE", *rows]))
    assert "not plain numbers: FE" in verdict(tmp_path / "a.csv", sample_rate=12_000)[1]


def digiducer(path, sensitivities=(34_000, 66_000)):
    """One sensor at two gains, in 24 bits."""
    counts = np.outer(ROUGH[0] * 9.80665, sensitivities).round().astype("<i4")
    chunks = {
        b"fmt ": struct.pack("<HHIIHH", 1, 2, 12_000, 72_000, 6, 24),
        b"CAL1": b"333D01  123456    1123456%05d%05d260101   " % sensitivities,
        b"data": counts.view("u1").reshape(-1, 4)[:, :3].tobytes(),
    }
    body = b"WAVE" + b"".join(name + struct.pack("<I", len(part)) + part for name, part in chunks.items())
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return path


@pytest.mark.parametrize(("unit", "size"), [(None, 9.80665), ("g", 1)])
def test_a_wav_with_its_calibration_is_in_any_unit_that_is_asked_for(unit, size, tmp_path):
    recording = read_recording(digiducer(tmp_path / "a.wav"), unit=unit)
    assert recording.samples == pytest.approx(size * ROUGH[[0, 0]], abs=1e-4)
    assert diagnose(recording, PUMP).iso_zone == "D"


def test_a_real_calibrated_wav(data):
    assert read_recording(data / "formats" / "digiducer_accelerometer.wav").unit == "m/s2"


def raw_files(folder):
    """Each with the g that one of its values stands for."""
    soundfile.write(folder / "a.wav", ROUGH.T / 16, 12_000, "PCM_16")
    return {
        folder / "a.wav": 16,
        table(folder / "counts.csv", "x,y,z", (ROUGH * 2048).round(), "%d"): 1 / 2048,
        table(folder / "ranged.csv", "x (16g),y (16g),z (16g)", (ROUGH * 2048).round(), "%d"): 1 / 2048,
        table(folder / "volts.csv", "x (V),y (V),z (V)", ROUGH / 10): 10,
    }


def test_raw_values_are_never_taken_for_g(tmp_path):
    for path in raw_files(tmp_path):
        facts, reasons = verdict(path, unit="g")
        assert (facts, "give `scale` with `unit`" in reasons) == (("normal", None, None), True)


def test_a_scale_turns_them_into_g_in_python_on_the_command_line_and_in_a_manifest(tmp_path):
    files = raw_files(tmp_path)
    rows = "".join(f"{path.name};ok;g;{scale}\n".replace("0.0", "0,0") for path, scale in files.items())
    (tmp_path / "m.txt").write_text("file;label;unit;scale\n" + rows)
    recordings = [read_recording(path, unit="g", scale=scale) for path, scale in files.items()]
    recordings += [row.read() for row in read_manifest(tmp_path / "m.txt")]
    recordings += [read_recording(tmp_path / "a.wav", unit="g", scale=16 / 32_768)]  # For one count.
    assert all(r.unit == "g" and np.allclose(r.samples, ROUGH, atol=1e-3) for r in recordings)
    given = ("--unit", "g", "--scale", 1 / 2048, "--machine-class", "medium_rigid", "--json")
    found = json.loads(brinell("diagnose", tmp_path / "counts.csv", *given).stdout)
    assert found["indicators"][0]["velocity_rms"] == pytest.approx(6, rel=0.1)
    with pytest.raises(InputError, match="other than 0"):
        read_recording(tmp_path / "counts.csv", scale=0)


def test_a_tachometer_is_found_by_its_column_in_the_file(tmp_path):
    ramp = record("inner_race", seconds=4, rpm=1500, end_rpm=1800)
    pulses = np.cumsum(np.linspace(1500, 1800, len(ramp))) / 60 / 12_000 % 1 < 0.3
    path = table(tmp_path / "a.csv", "n,x,y,z,key", [np.arange(len(ramp)), *ramp.samples, pulses])
    done = brinell("diagnose", path, "--tachometer", 5, "--bearing", 6205, "--json")
    assert json.loads(done.stdout)["fault"] == "inner_race"
