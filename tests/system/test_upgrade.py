"""All that release 0.1.0 stored, made by that release from simulated machines, and opened by this one."""

import json
import signal
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

import pytest

import brinell
from brinell.messages.samples import Frame, to_binary
from brinell.messages.topics import alarm_topic, diagnosis_topic, samples_topic
from brinell_cloud.demo.stack import GATEWAY, running_stack
from brinell_cloud.settings import Settings
from brinell_cloud.store.backup import restore
from brinell_cloud.store.database import connect

import manual
import releases
import servers
from clouds import Cloud
from faults import everything
from machines import LABELS, OPTIONS, SMALL, frame, louder, record, save

AGENT = '[defaults]\nrpm = 1800\nbearing = "6205"\nmachine = "Lüfter 1"\n[points.repaired]\nmachine = "Pump"\n'
TRAIN = """
import sys
sys.path.append("tests")
from pathlib import Path
from brinell_cloud.training.recipes.fmd_dbn import _BUDGETS, Budget
import machines
from machines import TrainingSettings, bundle
machines.TrainingSettings = lambda **chosen: TrainingSettings(**chosen | {"windows_per_file": 4})
_BUDGETS["quick"] = (Budget(4, 1), *_BUDGETS["quick"][1:])
for method in sys.argv[2:]:
    Path(sys.argv[1], f"{method}.brinell").write_bytes(bundle(method).pack())
"""
LEARN = """
import brinell
from brinell.simulator import SimulatedMachine
baseline = brinell.Baseline()
for take in range(20):
    recording = SimulatedMachine(1, "6205").record(take=take)
    brinell.diagnose(recording, brinell.Nameplate(bearing="6205"), baseline=baseline, learn=True)
print(baseline.model_dump_json())
print(brinell.diagnose(recording, brinell.Nameplate(bearing="6205"), baseline=baseline).baseline.rms)
"""


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return releases.check_out(tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def bundles(old, tmp_path_factory):
    old.python("-c", TRAIN, folder := tmp_path_factory.mktemp("bundles"), *OPTIONS)
    return folder


def is_within(before, now):
    """Whether all that was there still is. Fields may have been added."""
    if isinstance(before, dict):
        return isinstance(now, dict) and all(key in now and is_within(value, now[key]) for key, value in before.items())
    if isinstance(before, list):
        return isinstance(now, list) and len(before) == len(now) and all(map(is_within, before, now, strict=True))
    return now == pytest.approx(before, rel=1e-12) if isinstance(before, float) else before == now


@pytest.mark.parametrize("method", OPTIONS)
def test_a_bundle_of_each_method_answers_as_it_did(old, bundles, method, tmp_path):
    model = brinell.load_model(bundles / f"{method}.brinell")
    files = [save(tmp_path / f"{label}.csv", record(label, take=7)) for label in LABELS]
    printed = old.brinell(
        "diagnose", *files, "--model", bundles / f"{method}.brinell", "--rpm=1800", "--bearing=6205", "--json"
    )
    for file, before in zip(files, map(json.loads, printed.splitlines()), strict=True):
        now = brinell.diagnose(brinell.read_recording(file), brinell.Nameplate(rpm=1800, bearing="6205"), model=model)
        assert (now.state, now.label, now.confidence) == (
            before["state"],
            before["label"],
            pytest.approx(before["confidence"], abs=1e-4),
        )
        assert [window.label for window in now.windows] == [window["label"] for window in before["windows"]] != []


def test_a_baseline_that_a_program_stored_judges_as_it_did(old):
    stored, rms = old.python("-c", LEARN).splitlines()
    baseline, pump = brinell.Baseline.model_validate_json(stored), brinell.Nameplate(bearing="6205")
    usual, changed = (brinell.diagnose(louder(record(take=19), by), pump, baseline=baseline).baseline for by in (0, 6))
    assert (usual.departed, changed.departed, changed.change) == (False, True, pytest.approx(6, abs=1))
    assert usual.rms == pytest.approx(float(rms), rel=0.01)
    brinell.diagnose(record(take=0), pump, baseline=(own := brinell.Baseline()), learn=True)
    sizes = [learned.ranges[0].observations[0].shares for learned in (baseline, own)]
    assert sizes[0] == pytest.approx({part: size for part, size in sizes[1].items() if size}, abs=2e-4) != {}


@pytest.mark.parametrize("page", ["diagnose", "sensors", pytest.param("train", marks=pytest.mark.long), "operate"])
def test_a_page_of_its_manual_still_runs(old, page, tmp_path):
    changed = ["The bearing is inconclusive"] if page == "sensors" else []  # The speed alone now makes a check.
    assert manual.follow(old.folder / "docs" / f"{page}.md", tmp_path) == changed


class Installation:
    """Begun with the old release. Each of its parts is upgraded when it is next started."""

    def __init__(self, stack, old):
        self.stack, self.old, self.hours, self.heard = stack, old, count(), []
        stack.start_broker()
        stack.environment |= old.variables
        self.token = stack.start_cloud()
        stack.start_agent(AGENT)
        del stack.environment["PYTHONPATH"]

    def bursts(self, point, label, number):
        for _ in range(number):
            hour = next(self.hours)
            moment = datetime.fromtimestamp(1.7e9 + 3600 * hour, UTC)
            self.stack.publish(samples_topic(point), to_binary(Frame(replace(record(label, take=hour), time=moment))))
            self.heard.append(self.stack.next_message(diagnosis_topic(point)))
        return self.heard[-1]

    def alarms(self, point):
        return [alarm for alarm in everything(self.stack, "/alarms", point=point) if alarm["kind"] != "silence"]

    def open_alarms(self, point):
        return [alarm for alarm in self.alarms(point) if not alarm["cleared"] and not alarm["closed"]]

    def stop(self, *names):
        for name in names:
            process = self.stack.processes.pop(name)
            process.send_signal(signal.SIGTERM)
            process.wait(30)

    def start_server(self):
        self.stack.start("server")
        self.stack.wait_for_port(self.stack.port)

    def start_agent(self, variables):
        before, usual = self.stack.log("agent").count("Listening"), self.stack.environment
        self.stack.environment = usual | variables
        self.stack.start("agent")
        self.stack.environment = usual
        self.stack.wait_for("the agent", lambda: self.stack.log("agent").count("Listening") > before)

    def await_delivery(self):
        """Every burst so far has its reading, once."""

        def stored():
            points = {found["point"] for found in self.heard} & {p["id"] for p in everything(self.stack, "/points")}
            return [(row["point"], row["time"]) for p in points for row in everything(self.stack, "/readings", point=p)]

        self.stack.wait_for("the readings", lambda: len(stored()) >= len(self.heard))
        self.stack.wait_for(
            "the spool", lambda: not self.stack.call("GET", f"/gateways/{GATEWAY}")["status"]["backlog"]
        )
        assert sorted(stored()) == sorted((found["point"], found["time"]) for found in self.heard)

    def populate(self, bundles):
        call = self.stack.call
        self.bursts("worn", "healthy", 20)
        self.bursts("worn", "outer_race", 4)
        self.bursts("learning", "healthy", 7)
        self.bursts("repaired", "inner_race", 4)
        self.await_delivery()
        [mended], [worn] = self.alarms("repaired"), self.alarms("worn")
        call("POST", f"/alarms/{worn['id']}/acknowledge")
        call("POST", f"/alarms/{mended['id']}/close", json={"finding": "inner_race", "note": "Pitted."})
        call("POST", "/points/repaired/repairs")
        self.stack.wait_for("the repair", lambda: self.alarms("repaired")[0]["cleared"])
        self.bursts("repaired", "healthy", 5)
        call("DELETE", f"/tokens/{call('POST', '/tokens', json={'name': 'bob', 'role': 'viewer'})['id']}")
        call("POST", "/session")
        call("POST", "/recordings", params={"label": "ball", "specimen": "spare"}, content=frame("ball"))
        for method in OPTIONS:
            call("POST", f"/models/{method}/versions", content=(bundles / f"{method}.brinell").read_bytes())
        call("PUT", f"/models/fusion/pins/{GATEWAY}", json={"version": 1})
        job = call("POST", "/training-jobs", json={"model": "own", "method": "mvmd-svm", "options": SMALL})["id"]
        self.stack.wait_for("the job", lambda: call("GET", f"/training-jobs/{job}")["version"])
        self.await_delivery()

    def paths(self):
        def each(what, key="id"):
            return [f"/{what}/{row[key]}" for row in everything(self.stack, f"/{what}")]

        points, recordings, models = each("points"), each("recordings"), each("models", "name")
        return [
            *(f"/{what}" for what in ("points", "alarms", "recordings", "recordings/classes", "tokens", "audit")),
            *("/models", "/training-jobs", *points, *each("alarms"), *recordings),
            *(f"/readings{how}?point={point.rpartition('/')[2]}" for point in points for how in ("", "/trend")),
            *(f"{recording}/samples" for recording in recordings),
            *(f"{model}/versions/1{part}" for model in models for part in ("", "/bundle")),
        ]


def answers(get, paths):
    found = {}
    for path in paths:
        answer = get(path).raise_for_status()
        found[path] = answer.json() if "json" in answer.headers["content-type"] else answer.content
    return found


def differences(before, now):
    return [(path, before[path], now[path]) for path in before if not is_within(before[path], now[path])]


def offered(document):
    """Each route, with its parameters and every field of its request and its answers."""

    def fields(node, path):
        if isinstance(node, list):
            for item in node:
                yield from fields(item, path)
        elif isinstance(node, dict):
            if "$ref" in node:
                yield from fields(document["components"]["schemas"][node["$ref"].rpartition("/")[2]], path)
            for name, field in node.get("properties", {}).items():
                yield from [f"{path}.{name}", *fields(field, f"{path}.{name}")]
            yield from fields([value for key, value in node.items() if key != "properties"], path)

    found = set()
    for route, methods in document["paths"].items():
        for method, operation in methods.items() if "/gateways/self/" not in route else ():
            found |= {(route, method, f"?{parameter['name']}") for parameter in operation.get("parameters", [])}
            parts = {"request": operation.get("requestBody"), **operation["responses"]}
            found |= {(route, method, path) for part, node in parts.items() for path in (part, *fields(node, part))}
    return found


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgres", marks=pytest.mark.long)])
def test_an_installation_is_upgraded_part_by_part(database, old, bundles, postgres, tmp_path):
    with running_stack(tmp_path) as stack:
        url, other_url = (servers.new_database(postgres), "")[:: 1 if database == "postgres" else -1]
        stack.environment["BRINELL_DATABASE_URL"] = url
        site = Installation(stack, old)
        site.populate(bundles)
        site.stop("agent", "worker")
        with connect(Settings(state_dir=tmp_path / "cloud", database_url=url or None)).engine.begin() as connection:
            connection.exec_driver_sql("UPDATE gateways SET last_seen = last_seen + 600")  # Or it goes offline midway.
        paths, document = site.paths(), stack.api.get(f"{stack.url}/openapi.json").json()
        before, [worn] = answers(stack.api.get, paths), site.open_alarms("worn")
        old.brinell("cloud", "backup", tmp_path / "backup.zip", env=stack.environment)

        # The service first. Its tokens and its console's session hold, and so does every answer.
        site.stop("server")
        site.start_server()
        assert differences(before, answers(stack.api.get, paths)) == []
        assert offered(document) - offered(stack.api.get(f"{stack.url}/openapi.json").json()) == set()
        assert [machine["name"] for machine in everything(stack, "/machines")] == ["Lüfter 1", "Pump"]
        assert [person["name"] for person in everything(stack, "/people")] == ["bob", "demo"]
        pages = ["/", "/points/worn", "/points/worn/evidence", f"/alarms/{worn['id']}", "/models", "/models/own/1"]
        for page in pages:
            assert stack.api.get(stack.url + page, headers={"Authorization": ""}).status_code == 200, page

        # Its backup, into the other kind of database.
        restore(
            settings := Settings(state_dir=tmp_path / "restored", database_url=other_url or None),
            tmp_path / "backup.zip",
        )
        with Cloud(settings, {"admin": site.token}) as restored:
            assert differences(before, answers(lambda path: restored.ask(f"GET {path}"), paths)) == []

        # The old gateway goes on, and gets settings that it can read.
        site.start_agent(old.variables)
        described = {
            "rpm": 900,
            "shafts": [{"name": "in"}, {"name": "out", "driven_by": "in", "gear": [2, 1], "bearings": ["6205"]}],
        }
        machine = stack.call("POST", "/machines", json={"name": "Mill", "description": described})
        settings = {"shaft": "out", "axes": "HVA"}
        stack.call(
            "POST", "/points", json={"id": "new", "gateway": GATEWAY, "machine_id": machine["id"], "settings": settings}
        )
        stack.wait_for("the settings", lambda: "New settings for new" in stack.log("agent"))
        assert site.bursts("new", "ball", 3)["fault"] == "ball"
        site.await_delivery()
        assert [alarm["fault"] for alarm in site.open_alarms("new")] == ["ball"]
        assert everything(stack, "/readings", point="new")[0]["scores"]["ball"] > 1
        assert stack.call("GET", f"/gateways/{GATEWAY}")["needs_upgrade"]
        assert "needs an upgrade" in stack.api.get(f"{stack.url}/gateways").text

        # It fills its spool during an outage, and is upgraded with that.
        site.stop("server")
        site.bursts("late", "inner_race", 4)
        site.bursts("worn", "outer_race", 2)
        site.stop("agent")
        with closing(sqlite3.connect(tmp_path / "brinell-data" / "edge" / "spool.db")) as spool:
            assert {rank for (rank,) in spool.execute("SELECT rank FROM items")} >= {1, 2, 3}
        stack.messages.pop(alarm_topic("worn"))
        site.start_agent({})
        assert stack.next_message(alarm_topic("worn"))["id"] == worn["id"]
        learned = {point: site.bursts(point, "healthy", 1) for point in ("worn", "learning", "repaired")}
        assert [found["baseline"]["recordings"] for found in learned.values()] == [20, 8, 6]
        assert "Running model own version 1" in stack.log("agent").rpartition("Stopped")[2]
        site.start_server()
        site.await_delivery()
        time.sleep(1)  # For the desired state to come and be answered.
        assert site.bursts("repaired", "healthy", 1)["baseline"]["recordings"] == 7
        assert [alarm["id"] for alarm in site.alarms("worn")] == [site.open_alarms("worn")[0]["id"]] == [worn["id"]]
        [late] = site.alarms("late")
        assert (late["cleared"], len(stack.call("GET", f"/alarms/{late['id']}")["recordings"])) == (None, 3)
        gateway = stack.call("GET", f"/gateways/{GATEWAY}")
        assert (gateway["needs_upgrade"], gateway["status"]["counters"]["errors"]) == (False, 0)

        # There is no way back that would misread the spool.
        site.stop("agent")
        with pytest.raises(AssertionError, match="written by a newer Brinell"):
            old.brinell("edge", "run", "--config", tmp_path / "edge.toml")


def test_a_gateway_that_is_upgraded_before_the_service_keeps_its_data_until_then(old, tmp_path):
    with running_stack(tmp_path) as stack:
        site = Installation(stack, old)
        site.stop("agent", "worker")
        site.start_agent({})
        site.bursts("p", "ball", 3)
        stack.wait_for("the complaint", lambda: "upgrade the service" in stack.log("agent"))
        site.stop("server")
        site.start_server()
        site.await_delivery()
        assert len(everything(stack, "/readings", point="p")[0]["axes"]) == 3
