"""Logs as loggers leave them, and what is said about a file that cannot be read."""

import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pytest

from brinell import Nameplate, diagnose, open_recording, read_recording
from brinell.diagnosis.verdict import examine
from brinell.diagnosis.witnesses import Witnesses
from brinell.errors import InputError
from brinell.files.manifest import read_manifest
from brinell.machine.place import Place
from brinell_cloud.training.examples import load_examples

from machines import brinell, record, save

PUMP = Nameplate(rpm=1800, bearing="6205")
SAMPLES = record("outer_race").samples.round(4)
TIMED = [f"{n / 12_000:.7f},{x},{y},{z}" for n, (x, y, z) in enumerate(SAMPLES.T)]


def written(path, lines):
    path.write_text("\n".join(lines) + "\n")
    return path


def test_whole_counts_are_read(tmp_path):
    counts = (record().samples[::-1] * 256).round().astype(int)
    path = written(tmp_path / "a.csv", ["x,y,z", *(",".join(map(str, row)) for row in counts.T)])
    assert np.array_equal(read_recording(path, 12_000).samples, counts)


def test_commas_for_both_columns_and_decimals_are_still_refused(tmp_path):
    lines = [f"{x:.4f},{y:.4f}".replace(".", ",") for x, y in SAMPLES[:2].T]
    with pytest.raises(InputError, match="commas both"):
        read_recording(written(tmp_path / "a.csv", lines), 12_000)


def lvm(path, starts, *, has_times, steps=(1 / 12_000,) * 3):
    lines = ["LabVIEW Measurement\t", "Separator\tTab", "Multi_Headings\tYes", "***End_of_Header***\t"]
    for start, step, part in zip(starts, steps, np.split(SAMPLES[0], 3), strict=True):
        lines += ["\t", "Channels\t1\t", f"Samples\t{len(part)}\t", "Time\t10:00:00.5\t", "Y_Unit_Label\tg\t"]
        lines += [f"X0\t{start:.9E}\t", f"Delta_X\t{step:.6E}\t", "***End_of_Header***\t\t", "X_Value\tPump\tComment"]
        lines += [f"{start + n * step:.6f}" * has_times + f"\t{x}" for n, x in enumerate(part)]
    return written(path, lines)


@pytest.mark.parametrize("has_times", [True, False])
@pytest.mark.parametrize(("starts", "runs"), [((0, 2 / 3, 4 / 3), 1), ((0, 2 / 3, 60), 2), ((0, 0, 0), 3)])
def test_lvm_segments_are_joined_only_where_they_follow_on(has_times, starts, runs, tmp_path):
    source = open_recording(lvm(tmp_path / "a.lvm", starts, has_times=has_times))
    assert (len(source.runs), source.unit, round(source.sample_rate)) == (runs, "g", 12_000)
    assert np.array_equal(source.read(0, 24_000).samples, SAMPLES[:1])


def test_a_header_that_comes_again_parts_two_logs_and_must_be_the_same(tmp_path):
    rows = [row.partition(",")[2] for row in TIMED]

    def two(second):
        return written(tmp_path / "a.csv", ["Sample rate: 12000 Hz", "x,y,z", *rows, *second, *rows])

    assert open_recording(two(["Sample rate: 12000 Hz", "x,y,z"])).runs == [(0, 24_000), (24_000, 48_000)]
    other_rate = lvm(tmp_path / "a.lvm", (0, 1, 2), has_times=False, steps=(1e-4, 1e-4, 2e-4))
    for path in (lambda: two(["Sample rate: 6000 Hz", "x,y,z"]), lambda: two(["x,z,y"]), lambda: other_rate):
        with pytest.raises(InputError, match="other columns or settings"):
            open_recording(path())


DAMAGE = {
    "empty cell": lambda row: ",".join([*row.split(",")[:2], "", row.split(",")[3]]),
    "empty time": lambda row: "," + row.partition(",")[2],
    "NaN": lambda row: row.rpartition(",")[0] + ",NaN",
    "infinity": lambda row: row.rpartition(",")[0] + ",inf",
    "text": lambda row: row.rpartition(",")[0] + ",ovf",
    "spreadsheet error": lambda row: "#N/A," + row.partition(",")[2],
    "end lost": lambda row: row[:13],
    "start lost": lambda row: "77," + ",".join(row.split(",")[2:]),
    "run together": lambda row: row[:14] + row,
    "open quote": lambda row: '"' + row,
    "NULs": lambda row: "\0" * 40,
}


@pytest.mark.parametrize(
    ("damage", "places"),
    [(damage, places) for damage in DAMAGE for places in ([12_000], [30, 3_500, 17_000])]
    + [(damage, [0]) for damage in ("empty cell", "empty time", "text", "spreadsheet error")],
)
def test_a_few_bad_lines_are_gaps(damage, places, tmp_path):
    rows = [DAMAGE[damage](row) if n in places else row for n, row in enumerate(TIMED)]
    source = open_recording(written(tmp_path / "a.csv", ["time (s),x (g),y (g),z (g)", *rows]))
    found, whole = examine(source, Witnesses(Place(nameplate=PUMP))).diagnosis, source.read(0, 24_000).samples
    assert (source.runs, source.sample_rate, found.fault, len(found.indicators)) == (
        [(0, 24_000)],
        12_000,
        "outer_race",
        3,
    )
    assert np.array_equal(np.delete(whole, places, axis=1), np.delete(SAMPLES, places, axis=1))
    assert np.abs(whole[np.isfinite(whole)]).max() < 5
    assert damage in (
        "empty time",
        "open quote",
        "spreadsheet error",
    ) or f"{len(places)} sample(s) are missing" in " ".join(found.reasons)
    assert damage in ("NaN", "infinity") or f"Line {places[0] + 2} " in " ".join(found.reasons)


def test_many_bad_lines_are_refused_with_the_first(tmp_path):
    rows = [DAMAGE["text"](row) if n % 100 == 50 else row for n, row in enumerate(TIMED)]
    with pytest.raises(InputError, match="line 52 has 'ovf'"):
        open_recording(written(tmp_path / "a.csv", ["time,x,y,z", *rows]))


def test_blocks_of_a_long_file_keep_rows_and_line_numbers(tmp_path):
    rows = [row.partition(",")[2] for row in TIMED] * 40  # Over two blocks.
    rows[900_000] = "0.1,oops,0.1"
    recording = read_recording(written(tmp_path / "a.csv", ["x,y,z", "", *rows[:99], "", *rows[99:]]), 12_000)
    assert np.argwhere(np.isnan(recording.samples)).tolist() == [[1, 900_000]]
    assert np.array_equal(recording.samples[:, -24_000:], SAMPLES)
    reasons = " ".join(diagnose(recording, PUMP).reasons)
    assert ("Line 900004 " in reasons, "1 sample(s) are missing" in reasons) == (True, True)


def test_a_manifest_takes_the_longest_stretch_of_a_file_with_a_gap(tmp_path, caplog):
    written(tmp_path / "a.csv", ["time,x,y,z", *TIMED[:4000], *TIMED[5000:]])
    [example] = load_examples(written(tmp_path / "m.csv", ["file,label", "a.csv,b"]))
    assert (len(example.recording), "longest stretch" in caplog.text) == (19_000, True)


def peak_megabytes(path):
    script = (
        "import brinell, sys\n"
        "try: brinell.open_recording(sys.argv[1], 12000)\n"
        "except brinell.BrinellError as error: print(error)\n"
        "print(next(line for line in open('/proc/self/status') if 'VmHWM' in line).split()[1])"
    )
    *said, peak = subprocess.check_output([sys.executable, "-c", script, path], text=True).splitlines()
    return int(peak) / 1024, "".join(said)


def test_a_cut_last_line_takes_no_more_memory_than_a_whole_one(tmp_path):
    block = "".join(f"{a},{b},{c}\n" for a, b, c in np.random.default_rng(0).integers(1, 99, (100_000, 3)))
    (path := tmp_path / "a.csv").write_text("x,y,z\n" + block * 90)
    whole, _ = peak_megabytes(path)
    with path.open("a") as file:
        file.write("1,2")
    cut, said = peak_megabytes(path)
    assert (said, cut < whole + 250) == ("", True)


@pytest.mark.parametrize("stray", ['<row r="900000"><c r="AZ900000"><v>1</v></c></row>', '<row r="900000">{}</row>'])
def test_a_stray_cell_is_refused_before_it_takes_memory(stray, tmp_path):
    book = openpyxl.Workbook()
    for row in SAMPLES.T[:2000].tolist():
        book.active.append(row)
    book.active["ZZ999999"].style = "Good"  # Colour alone costs nothing.
    book.save(tmp_path / "plain.xlsx")
    assert read_recording(tmp_path / "plain.xlsx", 12_000).samples.shape == (3, 2000)
    before = '<row r="999999"'
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).decode().replace(before, stray.format("<c><v>1</v></c>" * 52) + before))
    peak, said = peak_megabytes(tmp_path / "a.xlsx")
    assert (peak < 500, "row 900,000" in said, "delete stray cells" in said) == (True, True, True)


@pytest.mark.parametrize(
    ("name", "content", "cure"),
    [
        ("a.xls", b"\xd0\xcf\x11\xe0\0\0", "save it as xlsx or CSV"),
        ("a.csv.gz", b"\x1f\x8b\0", "unpack it"),
        ("a.json", b'{"x": [\n' + b"0.5,\n-0.25,\n" * 200 + b"0.5]}", "save the samples as CSV"),
        ("a.dat", bytes(range(256)), "export it as CSV"),
        ("a.mat", b"not MATLAB's", "copy it again"),
        ("a.txt", b"Checked the pump.\n", "a column for each channel"),
        ("a.csv", b"", "export it again"),
    ],
)
def test_a_file_that_cannot_be_read_gets_a_cure(name, content, cure, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cure):
        read_recording(tmp_path / name)


def test_text_that_a_logger_named_xls_is_read(tmp_path):
    path = written(tmp_path / "a.xls", [row.replace(",", "\t") for row in ("time,x,y,z", *TIMED)])
    assert np.array_equal(read_recording(path).samples, SAMPLES)


def test_each_interface_hears_its_own_words(tmp_path):
    path = written(tmp_path / "a.csv", ["x (g),y (g),mic", *(row.partition(",")[2] for row in TIMED)])
    [row] = read_manifest(written(tmp_path / "m.csv", ["file,label", "a.csv,b"]))
    with pytest.raises(InputError, match="give it as `sample_rate`"):
        read_recording(path)
    with pytest.raises(InputError, match="give it as the manifest's sample_rate column"):
        row.read()
    assert "give it as --sample-rate" in brinell("diagnose", path).stderr
    assert "use --channels" in brinell("diagnose", path, "--sample-rate", 12_000).stdout


def test_index_and_diagnose_name_what_they_skip(tmp_path):
    for name in ("healthy/a.csv", "loose.csv"):
        save(tmp_path / name, record(seconds=0.1))
    (tmp_path / "healthy" / "b.json").write_text("[]")
    assert "b.json" in brinell("diagnose", tmp_path).stderr
    said = brinell("data", "index", tmp_path, "--scale", 0.5).stderr
    assert ("loose.csv: it has no label" in said, "b.json: its name" in said) == (True, True)
    assert [row.scale for row in read_manifest(tmp_path / "manifest.csv")] == [0.5]
