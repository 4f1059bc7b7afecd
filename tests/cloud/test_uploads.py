"""What is uploaded is judged, stored and exported as it was measured."""

import asyncio
import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from brinell import Nameplate, Recording, diagnose
from brinell.diagnosis.verdict import examine
from brinell.files.manifest import read_manifest
from brinell.messages.desired import PointSettings
from brinell.messages.samples import Frame, to_binary
from brinell_cloud.api import diagnose as route
from brinell_cloud.api.gate import CSRF_HEADER
from brinell_cloud.plant import recordings

from clouds import Station
from machines import frame, record, save, shaken

RAMP = record("inner_race", seconds=4, rpm=1500, end_rpm=1800)
SPEED = np.linspace(1500, 1800, len(RAMP))
WITH_PULSES = np.vstack([RAMP.samples, np.cumsum(SPEED) / 60 / 12_000 % 1 < 0.3])


def as_file(header, columns, formats="%.6f"):
    text = io.BytesIO()
    np.savetxt(text, np.transpose(columns), formats, ",", header=header, comments="")
    return {"file": ("a.csv", text.getvalue())}


def judged_again(cloud, key):
    row = recordings.get(cloud.service.db, key)
    recording = recordings.load(cloud.service, row)
    return recording.channels, diagnose(recording, recordings.place_of(row).nameplate)


@pytest.mark.parametrize("source", ["tachometer", "drive"])
def test_a_gateways_waveform_scores_in_the_cloud_as_it_did_on_site(cloud, source, tmp_path):
    settings = PointSettings(bearing="6205", tachometer="1" if source == "tachometer" else None)
    recording = Recording(WITH_PULSES[::-1], 12_000) if settings.tachometer else replace(RAMP, rpm=None, speed=SPEED)
    cloud("POST /points", json={"id": "p", "gateway": "gateway", "settings": settings.model_dump()})
    station = Station(tmp_path, cloud)
    station.sync()
    on_site = station.hear(recording)
    cloud("PATCH /points/p", json={"bearing": "6203"})  # It must keep what it was judged by.
    station.sync()
    channels, stored = judged_again(cloud, on_site.id)
    assert (len(channels), stored.scores["inner_race"]) == (3, pytest.approx(on_site.scores["inner_race"], rel=0.1))

    cloud("POST /recordings/labels", json={"recordings": [on_site.id], "label": "inner_race"})
    zipfile.ZipFile(io.BytesIO(cloud.ask("GET /recordings/export").content)).extractall(tmp_path)
    [row] = read_manifest(tmp_path / "manifest.csv")
    assert diagnose(row.read(), Nameplate(bearing=row.bearing)).scores == pytest.approx(stored.scores, abs=0.01)
    assert cloud(f"GET /recordings/{on_site.id}")["speed"][0] == pytest.approx(1500, rel=0.01)


def test_a_waveform_that_was_spooled_with_its_tachometer_is_stored_without(cloud):
    cloud("POST /points", json={"id": "p", "settings": {"bearing": "6205", "tachometer": "4"}})
    head = {"id": "1" * 32, "point": "p", "cause": "routine", "repairs": 0, "channels": list("1234")}
    body = json.dumps(head | {"diagnosis": {"state": "fault"}}).encode() + b"\n"
    cloud("POST /gateways/self/waveforms", "gateway", content=body + to_binary(Frame(Recording(WITH_PULSES, 12_000))))
    channels, stored = judged_again(cloud, "1" * 32)
    assert (channels, stored.fault) == (("1", "2", "3"), "inner_race")


@pytest.mark.parametrize("tachometer", ["tach", "4"])
def test_an_upload_to_a_point_with_a_tachometer(cloud, tachometer):
    cloud("POST /points", json={"id": "p", "settings": {"rpm": 1800, "bearing": "6205", "tachometer": tachometer}})
    times = np.arange(len(RAMP)) / 12_000
    own = cloud("POST /recordings?point=p", files=as_file("time,x,y,z,tach", [times, *WITH_PULSES]))
    assert (own["diagnosis"]["fault"], own["channels"]) == ("inner_race", ["x", "y", "z"])
    assert judged_again(cloud, own["id"])[1].fault == "inner_race"

    steady = record("outer_race", seconds=4)
    for body in ({"files": as_file("time,x,y,z", [times, *steady.samples])}, {"content": to_binary(Frame(steady))}):
        found = cloud("POST /diagnose?point=p", **body)
        assert (found["fault"], "this recording lacks it" in found["reasons"][-1]) == ("outer_race", True)
        assert cloud.ask(f"POST /diagnose?tachometer={tachometer}0", **body).status_code == 422


def test_counts_take_a_scale_in_every_kind_of_upload(cloud):
    counts = (shaken(record(), 6).samples * 256).round()
    given = {"scale": 1 / 256, "unit": "g", "sample_rate": 12_000, "machine_class": "medium_rigid"}
    bodies = (
        {"files": as_file("x,y,z", counts, "%d"), "data": given},
        {"json": dict(zip("xyz", counts.tolist(), strict=True)) | given},
        {"content": to_binary(Frame(Recording(counts, 12_000))), "params": given},
    )
    velocities = [cloud("POST /diagnose", **body)["indicators"][0]["velocity_rms"] for body in bodies]
    assert velocities == pytest.approx([6] * 3, rel=0.1)


def test_a_log_with_a_gap_in_time_can_be_uploaded(cloud):
    samples = np.c_[record(seconds=3).samples, record("outer_race").samples]
    times = np.arange(60_000) / 12_000 + 9 * (np.arange(60_000) >= 36_000)
    stored = cloud("POST /recordings?rpm=1800&bearing=6205", files=as_file("time,x,y,z", [times, *samples]))
    assert (stored["samples"], stored["diagnosis"]["stretch"]) == (24_000, pytest.approx([0, 2]))
    assert "Only the stretch from 3.0 to 5.0 s" in stored["diagnosis"]["reasons"][-1]
    assert judged_again(cloud, stored["id"])[1].fault == "outer_race"


@pytest.mark.parametrize(
    ("headers", "words"), [({}, "the sample_rate parameter"), ({CSRF_HEADER: "1"}, "the Sample rate field")]
)
def test_a_program_and_the_console_each_hear_their_own_words(cloud, headers, words):
    cloud.client.headers.update(headers)
    assert words in cloud.ask("POST /recordings", files=as_file("x,y,z", record().samples)).json()["detail"]


def test_no_diagnosis_runs_on_the_event_loop(cloud, monkeypatch):
    def off_the_loop(*arguments, **options):
        with pytest.raises(RuntimeError, match="no running event loop"):
            asyncio.get_running_loop()
        return examine(*arguments, **options)

    monkeypatch.setattr(route, "examine", off_the_loop)
    assert cloud("POST /diagnose", content=frame(seconds=0.1))["state"] == "inconclusive"


def test_a_second_try_corrects_the_speed_or_the_bearing_and_keeps_the_rest(cloud):
    def upload(**facts):
        return cloud.ask("POST /recordings", params=facts, content=frame("outer_race"))

    first = upload(rpm=1200, bearing="6309", label="worn", specimen="a").json()
    assert upload(rpm=1800, specimen="b").status_code == 409
    assert cloud(f"GET /recordings/{first['id']}")["rpm"] == 1200
    assert upload(rpm=1800).json()["bearing"] == "6309"
    last = upload(bearing="6205").json()
    assert (last["id"], last["label"], last["rpm"]) == (first["id"], "worn", 1800)
    assert first["diagnosis"]["fault"] != last["diagnosis"]["fault"] == "outer_race"
    path = f"/recordings/{first['id']}"
    assert cloud.ask(f"PATCH {path}", json={"bearing": "6206", "was": {"bearing": "6309"}}).status_code == 409
    assert cloud(f"PATCH {path}", json={"bearing": None})["state"] == "suspect"
    assert cloud.items("/audit")[0]["detail"] == {"bearing": None, "before": {"bearing": "6205"}}


def test_a_file_that_is_dropped_again_undoes_no_correction(cloud, tmp_path):
    cloud("POST /points", json={"id": "p", "settings": {"bearing": "6309"}})
    upload = {"params": {"point": "p"}, "files": {"file": ("a.csv", save(tmp_path / "a.csv", record()).read_bytes())}}
    key = cloud("POST /recordings", **upload)["id"]
    cloud(f"PATCH /recordings/{key}", json={"bearing": "6205", "rpm": 1750})
    again = cloud("POST /recordings", **upload)
    assert (again["id"], again["bearing"], again["rpm"]) == (key, "6205", 1750)
