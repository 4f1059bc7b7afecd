import threading

import pytest
from fastapi.testclient import TestClient

from brinell_cloud.access import tokens
from brinell_cloud.app import create_app
from brinell_cloud.jobs import records, worker
from brinell_cloud.jobs.queue import receive
from brinell_cloud.service import open_service
from brinell_cloud.settings import Settings

import servers
from machines import SMALL, frame


class Cloud:
    """The service in this process, with a token for each role. Timed tasks are left to the test."""

    def __init__(self, service, client):
        self.service, self.client = service, client
        self.tokens = {
            role: tokens.issue(service.db, role, role, None, "test")["token"]
            for role in ("viewer", "operator", "admin")
        }
        self.tokens |= {
            name: tokens.issue(service.db, name, "gateway", name, "test")["token"] for name in ("gateway", "other")
        }

    def ask(self, line, role="admin", **arguments):
        method, path = line.split()
        return self.client.request(
            method, f"/api/v1{path}", headers={"Authorization": f"Bearer {self.tokens[role]}"}, **arguments
        )

    def __call__(self, line, role="admin", **arguments):
        answer = self.ask(line, role, **arguments)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def add(self, label, take, fault=None, **facts):
        content = frame(fault or label, take=take, seconds=1.4)
        return self("POST /recordings", params={"label": label, "model": "none"} | facts, content=content)

    def train(self, **request):
        job = self("POST /training-jobs", json={"options": SMALL} | request)
        worker.run(self.service, records.claim(self.service.db, receive(self.service.queue)), threading.Event())
        return self(f"GET /training-jobs/{job['id']}")


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path):
    url = servers.new_database(request.getfixturevalue("postgres")) if request.param == "postgres" else None
    return Settings(state_dir=tmp_path / "cloud", database_url=url)


@pytest.fixture
def cloud(settings, monkeypatch):
    monkeypatch.setattr("brinell_cloud.app.start_housekeeping", lambda *_: [])
    service = open_service(settings)
    with TestClient(create_app(service), client=("127.0.0.1", 1), follow_redirects=False) as client:
        yield Cloud(service, client)
    service.db.engine.dispose()
