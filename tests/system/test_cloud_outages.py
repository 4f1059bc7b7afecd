"""A service whose database is down or whose disk is full still answers in its own way."""

import resource

import numpy as np

from brinell_cloud.demo.stack import running_stack

import servers
from machines import frame


def test_a_database_that_is_down(tmp_path):
    with running_stack(tmp_path) as stack:
        with servers.postgres() as url:
            stack.environment["BRINELL_DATABASE_URL"] = url
            stack.start_cloud()
            stack.call("GET", "/points")
        answers = [
            stack.api.get("/points"),
            stack.api.post("/diagnose", content=frame()),
            stack.api.get(f"{stack.url}/readyz"),
        ]
        assert [
            (answer.status_code, "database" in answer.text, "retry-after" in answer.headers) for answer in answers
        ] == [(503, True, True)] * 3
        assert answers[0].json().keys() == {"detail"}
        page = stack.api.get(f"{stack.url}/alarms")
        assert (page.status_code, "<h1>Not available</h1><p>The database" in page.text) == (503, True)


def test_a_disk_that_is_full(tmp_path):
    with running_stack(tmp_path) as stack:
        stack.start_cloud()
        stack.call("GET", "/points")
        server = stack.processes["server"].pid
        resource.prlimit(server, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
        file = "\n".join(map(str, np.random.default_rng(0).standard_normal(999))).encode()
        answers = [
            stack.api.post("/recordings", content=frame()),
            stack.api.post("/diagnose?sample_rate=800", files={"file": ("a.csv", file)}),
            stack.api.post("/points", json={"id": "p"}),
        ]
        assert [(answer.status_code, "disk is full" in answer.text) for answer in answers] == [(507, True)] * 3
        resource.prlimit(server, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        stack.call("POST", "/recordings", content=frame())
        assert stack.call("GET", "/recordings")["total"] == 1
