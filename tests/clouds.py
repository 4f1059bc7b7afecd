"""The service and gateways in one process, with no threads: the test says when each of them acts."""

import pickle
import shutil
import threading
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from unittest.mock import patch

import pytest
from fastapi.testclient import TestClient
from pydantic_core import to_jsonable_python

from brinell.messages.desired import PROTOCOL
from brinell_cloud.access import tokens
from brinell_cloud.app import create_app
from brinell_cloud.jobs import records, worker
from brinell_cloud.service import open_service
from brinell_cloud.store.tables import Gateway
from brinell_edge.complaints import Complaints
from brinell_edge.config import Config
from brinell_edge.job import Job
from brinell_edge.spool.spool import Spool
from brinell_edge.uplink.follower import Follower
from brinell_edge.uplink.sender import Sender
from brinell_edge.workers.shelf import Shelf
from brinell_edge.workers.site import Site
from brinell_edge.workers.worker import Worker

from machines import SMALL, frame

# For tests of rules whose queries other tests already put to both databases.
ON_SQLITE_ALONE = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
PUMP = {"rpm": 1800, "bearing": "6205", "machine_class": "medium_rigid"}
_hours = count()


class Cloud(ExitStack):
    """With a token for each role, unless it is given some. Timed tasks are left to the test."""

    def __init__(self, settings, secrets=None):
        super().__init__()
        self.open(settings)
        self.tokens = secrets or {
            name: tokens.issue(self.service.db, name, role, name if role == "gateway" else None, "test").secret
            for name, role in (
                {name: name for name in ("viewer", "operator", "admin", "gateway")} | {"other": "gateway"}
            ).items()
        }

    def open(self, settings):
        """In place of the store that it had."""
        self.close()
        self.service = open_service(settings)
        self.callback(self.service.db.engine.dispose)
        with patch.multiple("brinell_cloud.app", start_housekeeping=lambda *_: [], warm_up=lambda **_: None):
            client = TestClient(create_app(self.service), client=("127.0.0.1", 1), follow_redirects=False)
            self.client = self.enter_context(client)

    def ask(self, line, role="admin", headers=None, **arguments):
        method, path = line.split()
        headers = {"Authorization": f"Bearer {self.tokens[role]}"} | (headers or {})
        return self.client.request(method, f"/api/v1{path}", headers=headers, **arguments)

    def __call__(self, line, role="admin", **arguments):
        answer = self.ask(line, role, **arguments)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def items(self, path, **filters):
        return self(f"GET {path}", params={"limit": 1000} | filters)["items"]

    def page(self, path):
        answer = self.client.get(path, headers={"Authorization": f"Bearer {self.tokens['admin']}"})
        assert answer.status_code == 200, answer.text
        return answer.text

    def open_alarms(self, **filters):
        return [alarm for alarm in self.items("/alarms", closed=False, **filters) if not alarm["cleared"]]

    def add(self, label, take, fault=None, **facts):
        content = frame(fault or label, take=take, seconds=1.4)
        return self("POST /recordings", params={"label": label, "model": "none"} | facts, content=content)

    def train(self, **request):
        job = self("POST /training-jobs", json={"options": SMALL} | request)
        worker.run(self.service, records.claim(self.service.db), threading.Event())
        return self(f"GET /training-jobs/{job['id']}")


class InThisProcess:
    """In place of a worker's process. As there, the two sides share no object."""

    def __init__(self, worker):
        self.worker = worker

    def call(self, method, *arguments):
        return pickle.loads(pickle.dumps(method(self.worker, *pickle.loads(pickle.dumps(arguments)))))


class Station:
    """A gateway without its broker. ``settings`` are those of `edge.toml`."""

    def __init__(self, folder, cloud=None, name="gateway", hire=InThisProcess, **settings):
        self.folder, self.cloud, self.name, self.hire = folder / name, cloud, name, hire
        uplink = {"cloud": {"url": "http://127.0.0.1", "token": "unused"}} if cloud else {}
        self.config = Config.model_validate({"defaults": PUMP} | uplink | settings, context=folder)
        self._start()

    def restart(self, *, wiped=False):
        self.spool.close()
        if wiped:
            shutil.rmtree(self.folder)
        self._start()

    def hear(self, recording, times=1, point="p"):
        """Bursts, an hour apart. Returns the last one's diagnosis."""
        for _ in range(times):
            now = 1.7e9 + 3600 * next(_hours)
            job = Job(replace(recording, time=datetime.fromtimestamp(now, UTC)), True, now)
            found = self.judge(point, job)
        return found

    def judge(self, point, job):
        summary = self.site.judge(point, job)
        return summary and summary.diagnosis()

    def send(self):
        is_more = True
        while is_more:
            news, is_more = self.sender.send(lambda: self.site.news(1.7e9))
            self.site.delivered(news)

    def poll(self):
        return self.follower.poll(wait=0)

    def sync(self):
        """Until both sides have nothing more to say."""
        self.send()
        for _ in range(10):
            if not self.poll():
                return
            self.send()
        raise AssertionError("the gateway and the cloud never settle")

    def open_alarms(self, point="p"):
        return [alarm for own in self.site.machines().values() if point in own for alarm in own[point].alarms]

    def get(self, path, **arguments):
        return self.cloud.ask(f"GET {path}", self.name, **arguments)

    def post(self, path, **arguments):
        return self.cloud.ask(f"POST {path}", self.name, **arguments)

    def _start(self):
        self.spool = Spool(self.folder, 2**30, Counter())
        self.shelf, self.counters = Shelf(self.folder / "models", self.spool, self.config.models), Counter()
        self.workers = [self.hire(Worker(self.config.reporting, has_cloud=bool(self.cloud))) for _ in range(2)]
        self.site = Site(self.config, self.spool, self.shelf, self.workers, self.counters, Complaints())
        self.sender, self.follower = Sender(self, self.spool), Follower(self, self._apply)

    def _apply(self, desired, is_new):
        if is_new:
            self.site.follow(desired, 1.7e9)
            self.sender.offer_again()


def report(cloud, diagnoses, *, age=0, every=3600, gateway="gateway", **more):
    """What a gateway says of its points now. Each diagnosis is one, or its JSON."""
    latest = {
        point: {"diagnosis": to_jsonable_python(found), "age": age, "every": every}
        for point, found in diagnoses.items()
    }
    cloud("POST /gateways/self/events", gateway, json={"protocol": PROTOCOL, "latest": latest} | more)


def import_sheet(cloud, text, name="plant.csv", **params):
    return cloud.ask("POST /machines/import", "operator", params=params, files={"file": (name, text)})


def fall_silent(cloud, gateway="gateway", seconds=150):
    with cloud.service.db.change() as session:
        session.get(Gateway, gateway).last_seen -= seconds
