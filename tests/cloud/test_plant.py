import io
import json
import time
import zipfile

import pytest
from alembic import command

from brinell.errors import InputError
from brinell.messages.samples import Frame, to_json
from brinell_cloud.plant import silence
from brinell_cloud.plant.readings import recent_levels
from brinell_cloud.plant.retention import forget_old
from brinell_cloud.service import open_service
from brinell_cloud.settings import Settings
from brinell_cloud.store.backup import backup, restore
from brinell_cloud.store.database import alembic_config
from brinell_cloud.training.examples import load_examples

import servers
from machines import bundle, frame, record, save

ALARM = {"alarm": "a" * 32, "point": "p", "kind": "bearing", "change": "raised", "time": 1.7e9, "fault": "ball"}
BALL = {"state": "fault", "fault": "ball", "faults": ["ball"]}
LATEST = {"p": {"diagnosis": {"state": "normal"}, "age": 0, "every": 1}}


def send(cloud, gateway="gateway", **batch):
    return cloud("POST /gateways/self/events", gateway, json=batch)


def readings(count):
    return [
        {"id": n, "point": "p", "time": 1.7e9 + n, "state": "normal", "rms": 9 if n == 77 else 1} for n in range(count)
    ]


def waveform(cloud, digit, gateway="gateway", **facts):
    head = {"id": digit * 32, "point": "p", "cause": "routine", "repairs": 0, "channels": list("xyz")}
    body = json.dumps(head | {"diagnosis": {"state": "normal"}} | facts).encode() + b"\n" + frame()
    return cloud("POST /gateways/self/waveforms", gateway, content=body)


def labels(cloud):
    return {row["id"][0]: row["label"] for row in cloud("GET /recordings")["items"]}


def test_the_migration_gives_the_tables(cloud):
    with cloud.service.db.engine.begin() as connection:
        command.check(alembic_config(connection))  # It raises at any difference.
        assert connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == "0002"


def test_a_file_json_and_a_frame_get_the_same_diagnosis(cloud, tmp_path):
    recording, known = record("ball"), {"rpm": 1800, "bearing": "6205"}
    bodies = (
        {"files": {"file": ("a.csv", save(tmp_path / "a.csv", recording).read_bytes())}, "data": known},
        {"json": json.loads(to_json(Frame(recording))) | known},
        {"content": frame("ball"), "params": known},
    )
    found = [cloud("POST /diagnose", "viewer", **body) for body in bodies]
    assert [(d["fault"], d["scores"]["ball"]) for d in found] == [
        ("ball", pytest.approx(found[0]["scores"]["ball"], rel=0.01))
    ] * 3
    assert cloud("GET /recordings")["total"] == 0


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            {"files": {"file": ("../a.csv", b"3\n1\n4\n1\n5\n")}},
            "a.csv: the file does not state its sample rate; give it as",
        ),
        ({"json": {"sample_rate": 100, "x": [1], "y": [1, 2]}}, "differ in length"),
        ({"content": frame()[:-1]}, "header announces"),
    ],
)
def test_a_bad_upload_is_named(cloud, body, words):
    answer = cloud.ask("POST /diagnose", **body)
    assert (answer.status_code, words in answer.json()["detail"]) == (422, True)


def test_what_is_sent_twice_is_stored_once(cloud):
    for _ in range(2):
        send(cloud, readings=readings(200), alarms=[ALARM])
        waveform(cloud, "1")
    assert [cloud(f"GET /{what}")["total"] for what in ("readings?point=p", "alarms", "recordings")] == [200, 1, 1]
    assert [row["id"] for row in cloud("GET /readings?point=p&limit=2&offset=5")["items"]] == [194, 193]
    send(cloud, readings=[readings(1)[0] | {"point": "q", "rms": 5}])
    assert recent_levels(cloud.service.db, ["p", "q"], 125) == {"p": [1, 1, 9] + [1] * 122, "q": [5]}
    trend = cloud("GET /readings/trend?point=p&buckets=10")
    assert (len(trend["time"]), max(trend["rms"])) == (10, 9)


def test_a_gateway_writes_only_its_own_points(cloud):
    send(cloud, seeds={"p": {"rpm": 900}})
    cloud("PATCH /points/p", json={"rpm": 1480})
    send(cloud, seeds={"p": {"rpm": 900}})
    assert (
        send(cloud, "other", readings=readings(1), alarms=[ALARM])
        == waveform(cloud, "1", "other")
        == {"protocol": 2, "refused": ["p"]}
    )
    assert [cloud(f"GET /{what}")["total"] for what in ("readings?point=p", "alarms", "recordings")] == [0, 0, 0]
    assert cloud("GET /gateways/self/desired", "other")["points"] == {}
    assert cloud("GET /gateways/self/desired", "gateway")["points"]["p"]["settings"]["rpm"] == 1480


def test_findings_and_baselines_label_recordings_and_retention_spares_them(cloud):
    send(cloud, alarms=[ALARM], readings=[*readings(3), readings(1)[0] | {"time": 99}])
    for digit in "12":
        waveform(cloud, digit, alarm=ALARM["alarm"], diagnosis=BALL)
    waveform(cloud, "3", cause="baseline", confirms=["3" * 32])
    waveform(cloud, "4")
    cloud("POST /recordings/labels", json={"recordings": ["2" * 32], "label": "cage"})
    cloud(f"POST /alarms/{ALARM['alarm']}/close", json={"finding": "ball"})
    waveform(cloud, "5", alarm=ALARM["alarm"], diagnosis=BALL)  # Nothing shows that it came before the closing.
    forget_old(cloud.service, time.time() + 9999 * 86_400)
    assert labels(cloud) == {"1": "ball", "2": "cage", "3": "healthy"}
    assert "model-labelled" in cloud(f"GET /recordings/{'3' * 32}")["labelled_by"]
    assert [row["time"][:4] for row in cloud("GET /readings?point=p")["items"]] == ["1970"]
    assert not cloud.service.waveform_path("4" * 32).exists()


def test_an_export_can_be_trained_on(cloud, tmp_path):
    cloud.add("=cmd", 1, "ball", bearing="6205")
    zipfile.ZipFile(io.BytesIO(cloud.ask("GET /recordings/export").content)).extractall(tmp_path)
    [example] = load_examples(tmp_path / "manifest.csv")
    assert (example.label, example.recording.samples.shape) == ("=cmd", (3, 16_800))
    assert "'=cmd" in (tmp_path / "manifest.csv").read_text()


def test_silence_raises_an_alarm_and_hearing_again_closes_it(cloud):
    def open_after(seconds):
        silence.watch_silence(cloud.service.db, cloud.service.settings, time.time() + seconds)
        return [alarm["kind"] for alarm in cloud("GET /alarms?closed=false")["items"]]

    send(cloud, latest={"p": LATEST["p"] | {"age": 100}})
    assert (open_after(0), cloud("GET /points/p")["state"]) == (["silence"], "silent")
    send(cloud, latest=LATEST)
    assert (open_after(0), cloud("GET /points/p")["state"]) == ([], "normal")
    assert open_after(500) == ["offline"]


@pytest.mark.parametrize("into_postgres", [False, True])
def test_a_backup_restores_whole_into_either_database(cloud, into_postgres, postgres, tmp_path):
    send(cloud, readings=readings(50), alarms=[ALARM], latest=LATEST)
    key = cloud.add("ball", 1)["id"]
    cloud("POST /models/m/versions", content=bundle().pack())
    paths = ("points", "readings?point=p", "alarms", "audit", f"recordings/{key}/samples", "models/m/versions/1/bundle")
    before = [cloud.ask(f"GET /{path}").raise_for_status().content for path in paths]
    backup(cloud.service.settings, tmp_path / "b.zip")
    target = Settings(
        state_dir=tmp_path / "new", database_url=servers.new_database(postgres) if into_postgres else None
    )
    restore(target, tmp_path / "b.zip")
    cloud.client.app.state.service = open_service(target)
    assert [cloud.ask(f"GET /{path}").content for path in paths] == before
    assert cloud("POST /models/m/versions", content=bundle().pack())["version"] == 2
    with pytest.raises(InputError, match="not empty"):
        restore(target, tmp_path / "b.zip")
