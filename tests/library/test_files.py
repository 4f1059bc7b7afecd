import re

import h5py
import numpy as np
import openpyxl
import polars as pl
import pytest
import scipy.io
import soundfile
from nptdms import ChannelObject, TdmsWriter

from brinell import open_recording, read_recording
from brinell.errors import InputError
from brinell.files.manifest import read_manifest

SAMPLES = np.random.default_rng(0).uniform(-0.9, 0.9, (3, 600)).round(4)
TIMES = np.arange(600) / 2000
HEADER = "time (s),x (g),y (g),z (g)\n"
ROWS = [",".join(f"{value:.4f}" for value in row) + "\n" for row in np.vstack([TIMES, SAMPLES]).T]
CLEAN = HEADER + "".join(ROWS)
SAVED = {
    "clean": CLEAN.encode(),
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "preamble": ("Pumpe Süd, 12.3.2026\nOperator: 7\n\n" + CLEAN).encode("cp1252"),
    "units row": CLEAN.replace(HEADER, "time,x,y,z\ns,g,g,g\n").encode(),
    "blank rows": (HEADER + "".join(ROWS[:99]) + "\n,,,\n" + "".join(ROWS[99:]) + "\n\n").encode(),
    "spaces": CLEAN.replace(",", "   ").encode(),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()).encode(),
    "trailing separator": CLEAN.replace("\n", ",\n").encode(),
    "negatives in brackets": re.sub(r"-([\d.]+)", r"(\1)", CLEAN).encode(),
    "trailing minus": re.sub(r"-([\d.]+)", r"\1-", CLEAN).encode(),
    "ranges as units": CLEAN.replace(HEADER, "time,x,y,z\ns,40g,±2 g,40g\n").encode(),
    "full-width digits": CLEAN.replace("1", "\uff11").encode(),
    "underlined": CLEAN.replace(HEADER, HEADER + "-----\n").encode(),
    "dashes as units": CLEAN.replace(HEADER, HEADER + "s,-,-,-\n").encode(),
    "cut in a quote": (CLEAN + '0.3,1,1,"').encode(),
    "index": ("," + HEADER + "".join(f"{n},{row}" for n, row in enumerate(ROWS))).encode(),
}


def written(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize("way", SAVED)
def test_text_as_people_save_it(way, tmp_path):
    recording = read_recording(written(tmp_path / "a.csv", SAVED[way]))
    assert (recording.channels, recording.sample_rate, recording.unit) == (("x", "y", "z"), 2000, "g")
    assert recording.samples == pytest.approx(SAMPLES)


def xlsx(path):
    book = openpyxl.Workbook()
    for row in [["Pump 1"], [], HEADER.strip().split(","), *np.vstack([TIMES, SAMPLES]).T.tolist()]:
        book.active.append(row)
    book.save(path)


def mat73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["run/acc"], file["run/fs"] = SAMPLES, [[2000.0]]
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def tdms(path):
    with TdmsWriter(path) as writer:
        channels = zip("xyz", SAMPLES, strict=True)
        writer.write_segment([ChannelObject("run", name, x, {"wf_increment": 1 / 2000}) for name, x in channels])


WRITERS = {
    "a.xlsx": xlsx,
    "v73.mat": mat73,
    "a.tdms": tdms,
    "a.mat": lambda path: scipy.io.savemat(path, {"run": {"setup": {"fs": 2000}, "acc": SAMPLES.T}}),
    "a.npz": lambda path: np.savez(path, sample_rate=2000, samples=SAMPLES),
    "a.wav": lambda path: soundfile.write(path, SAMPLES.T, 2000, "PCM_24"),
    "a.parquet": lambda path: pl.DataFrame(np.c_[TIMES, SAMPLES.T], schema=list("txyz")).write_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_samples_and_rate_and_names_damage(name, tmp_path):
    WRITERS[name](path := tmp_path / name)
    recording = read_recording(path)
    assert recording.sample_rate == 2000
    assert recording.samples == pytest.approx(SAMPLES, abs=1e-6)
    with pytest.raises(InputError, match=name):
        read_recording(written(path, path.read_bytes()[:20]))


@pytest.mark.parametrize(
    ("name", "given", "shape", "rate"),
    [
        ("cooling tower pump.tdms", None, (3, 10_000), 5000),
        ("triaxial_portuguese_header.csv", None, (3, 16_384), 13_349),
        ("digiducer_accelerometer.wav", None, (2, 170_325), 8000),
        ("labview_decimal_comma.lvm", None, (1, 10), 25_600),
        ("uff58_ascii_catman.uff", None, (1, 13), 20_000),
        ("femto_semicolon.csv", 25_600, (2, 2560), 25_600),
        ("2003.10.22.12.06.24", 20_480, (8, 20_480), 20_480),
    ],
)
def test_files_from_the_field(data, name, given, shape, rate):
    recording = read_recording(data / "formats" / name, given)
    assert (recording.samples.shape, recording.sample_rate) == (shape, pytest.approx(rate, rel=1e-3))


@pytest.mark.parametrize("choice", ["z x", "4,2", ["Z", 2]])
def test_channels_by_name_or_number(choice, tmp_path):
    assert read_recording(written(tmp_path / "a.csv", CLEAN), channels=choice).samples == pytest.approx(SAMPLES[[2, 0]])


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("".join(row.partition(",")[2] for row in ROWS), {}, "sample_rate"),
        (CLEAN, {"channels": "time"}, "not vibration"),
        (CLEAN, {"channels": "w"}, "there is time, x, y, z"),
        ("Sample rate: 5000 Hz\n" + CLEAN, {}, "its times give 2000"),
        (CLEAN.replace(ROWS[300], "0.1500,1,oops,1\n"), {}, "line 302"),
        (HEADER + "".join(ROWS[:300] + ROWS[320:]), {}, "never joined"),
        (CLEAN.replace("0.0000,", "n/a,", 1), {}, "line 2 has 'n/a'"),
        (CLEAN.replace("0.1500,", "inf,", 1), {}, "infinite"),
        ("", {}, "empty"),
    ],
)
def test_what_is_missing_or_ambiguous_is_named(content, options, words, tmp_path):
    with pytest.raises(InputError, match=words):
        read_recording(written(tmp_path / "a.csv", content), **options)


def test_a_gap_splits_the_file(tmp_path):
    source = open_recording(written(tmp_path / "a.csv", HEADER + "".join(ROWS[:300] + ROWS[320:])))
    assert (source.runs, source.sample_rate) == ([(0, 300), (300, 580)], 2000)


def test_a_manifest_from_a_spreadsheet(tmp_path):
    text = "Bearings 2026\r\nFile;Label;FAULT;Sample rate;RPM\r\nrun\\a.csv;Süd;Outer Race;12000;1797,5\r\n;;;;\r\n"
    [row] = read_manifest(written(tmp_path / "m.csv", text.encode("utf-16")))
    assert (row.file, row.label, row.fault, row.rpm) == (tmp_path / "run/a.csv", "Süd", "outer_race", 1797.5)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("a,b,rust\n", "line 2: fault"),
        ("a,b,\na,c,\n", "already listed"),
        ("a,,\n", "label"),
        ("a,ok,\nb,OK,\n", "one way"),
    ],
)
def test_a_bad_manifest_names_its_row(rows, words, tmp_path):
    with pytest.raises(InputError, match=words):
        read_manifest(written(tmp_path / "m.csv", "file,label,fault\n" + rows))
