import csv
import json
import resource
import zipfile

import numpy as np
import pytest
import soundfile

from machines import brinell, bundle, record, save

PUMP = ("--rpm", 1800, "--bearing", 6205)


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))


def test_a_folder_goes_on_past_a_bad_file_and_its_csv_runs_no_formula(tmp_path):
    save(tmp_path / "=1+1.csv", record("outer_race"))
    (tmp_path / "b.csv").write_text("no numbers\n")
    save(tmp_path / "c.csv", record())
    for _ in range(2):  # The second run must not take the first one's table for a recording.
        done = brinell("diagnose", ".", *PUMP, "--json", "--csv", "out.csv", cwd=tmp_path)
        assert [json.loads(line)["fault"] for line in done.stdout.splitlines()] == ["outer_race", None]
        assert (done.returncode, done.stderr.count("error: ")) == (2, 1)
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["file"], row["state"]) for row in rows] == [
        ("'=1+1.csv", "fault"),
        ("b.csv", "error"),
        ("c.csv", "normal"),
    ]


def test_a_baseline_from_files_and_a_model(tmp_path):
    healthy = save(tmp_path / "healthy.csv", record(seconds=8))
    (tmp_path / "m.brinell").write_bytes(bundle().pack())
    files = save(tmp_path / "same.csv", record(take=1)), save(tmp_path / "changed.csv", record("inner_race"))
    done = brinell("diagnose", *files, "--baseline", healthy, "--model", tmp_path / "m.brinell", "--json")
    same, changed = map(json.loads, done.stdout.splitlines())
    assert (same["state"], same["label"], changed["baseline"]["departed"]) == ("normal", "healthy", True)
    assert "cannot be a baseline" in brinell("diagnose", healthy, *PUMP, "--baseline", files[1]).stderr
    assert "C_best" in brinell("inspect", tmp_path / "m.brinell").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("diagnose missing.csv", "no such file"),
        ("diagnose a.csv --bearing 9999", "balls:ball_diameter"),
        ("diagnose a.csv --unit volt", "unknown unit"),
        ("diagnose a.csv --report a.csv", "is an input"),
        ("inspect a.csv", "not a model bundle"),
        ("edge check", "cannot open edge.toml"),
        ("train a.csv --out m", "columns file and label"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(arguments, words, tmp_path):
    save(tmp_path / "a.csv", record(seconds=0.1))
    done = brinell(*arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert words in done.stderr


def test_what_is_too_large_is_refused_under_a_memory_cap(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(2**31)
    with zipfile.ZipFile(tmp_path / "packed.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("x.npy", bytes(300 * 2**20))
    np.save(tmp_path / "wide.npy", np.random.default_rng(0).standard_normal((40, 999)))
    done = brinell("diagnose", tmp_path, "--sample-rate", 1000, preexec_fn=capped)
    assert (done.returncode, done.stderr.count("the limit")) == (2, 3)


def test_a_long_file_is_judged_stretch_by_stretch_under_a_memory_cap(tmp_path):
    with soundfile.SoundFile(tmp_path / "long.wav", "w", 12_000, 3, "PCM_16") as file:
        for take in range(8):
            file.write(record("ball" if take == 5 else "healthy", seconds=15, take=take).samples.T / 4)
    save(tmp_path / "short.csv", record())
    done = brinell("diagnose", tmp_path, *PUMP, "--json", preexec_fn=capped)
    long, short = map(json.loads, done.stdout.splitlines())
    assert (long["fault"], long["seconds"], short["state"]) == ("ball", pytest.approx(120), "normal")
    assert long["stretch"][0] < 85 < long["stretch"][1] + 5
