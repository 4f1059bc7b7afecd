import sys

import numpy as np
import pytest
import scipy.io

from brinell.errors import InputError
from brinell.files.manifest import read_manifest
from brinell_cloud.datasets import cwru
from brinell_cloud.datasets.index import as_manifest, index
from brinell_cloud.demo.stack import free_port

from machines import record
from servers import serving


def indexed(folder):
    (folder / "m.csv").write_bytes(as_manifest(index(folder, folder / "m.csv").rows))
    return read_manifest(folder / "m.csv")


def cwru_file(path, label):
    names = (f"X{path.stem}_{place}_time" for place in ("DE", "FE", "BA"))
    scipy.io.savemat(path, dict(zip(names, record(label).samples[..., None], strict=True)))


def test_a_download_is_checked(tmp_path, monkeypatch):
    cwru_file(tmp_path / "105.mat", "inner_race")
    cwru_file(tmp_path / "106.mat", "inner_race")
    known = {name: cwru.catalogue()[name] for name in ("105.mat", "106.mat")}
    known["105.mat"] = known["105.mat"] | {"checksum": cwru.checksum(tmp_path / "105.mat")}
    monkeypatch.setattr(cwru, "catalogue", lambda: known)
    port = free_port()
    with serving([sys.executable, "-m", "http.server", "-b", "127.0.0.1", str(port)], port, cwd=tmp_path):
        with pytest.raises(InputError, match=r"106\.mat does not match its checksum"):
            list(cwru.download(tmp_path / "out", f"http://127.0.0.1:{port}"))
        with pytest.raises(InputError, match="404"):
            list(cwru.download(tmp_path / "out", f"http://127.0.0.1:{port}/elsewhere"))
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["105.mat"]


def test_the_checksums_fit_the_real_files(data):
    assert [cwru.checksum(data / "cwru" / name) for name in cwru.catalogue()] == [
        row["checksum"] for row in cwru.catalogue().values()
    ]


def test_the_papers_tasks_have_their_classes():
    counts = {task: len({row["label"] for row in rows}) for task, rows in cwru.tasks().items()}
    assert counts == {"drive_end": 4, "parts3": 3, "faults9": 9, "states36": 36, "sizes10": 10, "loads10": 10}


def test_cwru_and_paderborn_files_are_known_by_name(tmp_path):
    cwru_file(tmp_path / "130.mat", "outer_race")
    signals = [
        {"Name": "phase_current_1", "XIndex": 2, "Data": np.sin(np.arange(6400))},
        {"Name": "speed", "XIndex": 1, "Data": np.full(400, 1500.0)},
        {"Name": "vibration_1", "XIndex": 2, "Data": record().samples[0, :6400]},
    ]
    clocks = [{"Data": np.arange(400) / 4000}, {"Data": np.arange(6400) / 64_000}]
    (tmp_path / "KI04").mkdir()
    scipy.io.savemat(tmp_path / "KI04/N15_M07_F10_KI04_1.mat", {"N15": {"Info": {"a": 1}, "X": clocks, "Y": signals}})
    case, paderborn = indexed(tmp_path)
    assert (case.fault, case.specimen, case.read().sample_rate) == ("outer_race", "OR007", 12_000)
    assert (paderborn.label, paderborn.fault, paderborn.condition) == ("KI04", "inner_race", "N15_M07_F10")
    recording = paderborn.read()
    assert (recording.channels, recording.sample_rate, recording.rpm) == (("vibration_1",), 64_000, 1500)


def test_a_label_that_looks_like_a_formula_comes_back_as_it_was(tmp_path):
    (tmp_path / "-5 dB").mkdir()
    (tmp_path / "-5 dB/a.txt").write_text("1\n")
    [row] = indexed(tmp_path)
    assert (row.label, row.file.exists()) == ("-5 dB", True)
