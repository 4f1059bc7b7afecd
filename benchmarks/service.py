"""The cloud service: taking readings, reaching gateways, and REST diagnosis."""

import http.client
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from brinell.machine.bearing import PARTS
from brinell.messages.samples import Frame, to_binary
from brinell.messages.topics import status_topic
from brinell_cloud.demo.stack import GATEWAY, Stack
from common import bundle_file, examples, run, table

import servers

DATABASES = ("SQLite", "PostgreSQL")
LEVELS = dict.fromkeys(("rms", "peak", "kurtosis", "velocity_rms"), 0.4321)
COLUMNS = {"state": "normal", "unit": "g", "iso_zone": "A", "rpm": 1480.2} | LEVELS
DOCUMENTS = {
    "scores": dict.fromkeys(PARTS, 0.4321),
    "axes": [{"channel": axis, "orders": [0.4321] * 3} | LEVELS for axis in "xyz"],
}
READING = COLUMNS | DOCUMENTS


@contextmanager
def cloud(database: str = "SQLite", agent: str | None = None) -> Iterator[Stack]:
    server = nullcontext("") if database == "SQLite" else servers.postgres()
    with (
        tempfile.TemporaryDirectory() as folder,
        server as url,
        servers.installation(folder, agent, BRINELL_DATABASE_URL=url) as stack,
    ):
        yield stack


def ingest() -> None:
    """200 gateways of 50 points each send as fast as they are answered, and hold their long polls open."""

    def row(database: str, size: int) -> list[object]:
        with cloud(database) as stack:
            tokens = [stack.call("POST", "/gateways", json={"id": f"g{n}"})["token"] for n in range(200)]
            deadline = time.perf_counter() + 25

            def gateway(number: int) -> list[float]:
                link, poll = (http.client.HTTPConnection("127.0.0.1", stack.port) for _ in range(2))
                batch = [READING | {"point": f"g{number}.{n % 50}", "id": n, "time": -1} for n in range(size)]
                body, headers, done = json.dumps({"readings": batch}), {"Authorization": f"Bearer {tokens[number]}"}, []
                while time.perf_counter() < deadline:
                    link.request("POST", "/api/v1/gateways/self/events", body.replace("-1", f"{time.time()}"), headers)
                    assert json.loads(link.getresponse().read())["refused"] == []
                    done.append(time.perf_counter())
                    if len(done) == 2:
                        poll.request("GET", desired := "/api/v1/gateways/self/desired?wait=60", headers=headers)
                        revision = json.loads(poll.getresponse().read())["revision"]
                        poll.request("GET", f"{desired}&revision={revision}", headers=headers)
                return done

            with ThreadPoolExecutor(200) as pool:
                done = np.concatenate(list(pool.map(gateway, range(200))))
            return [database, size, f"{size * np.sum((done > deadline - 15) & (done <= deadline)) / 15:,.0f}"]

    table(["Database", "Readings in a batch", "Readings a second"], (row(d, n) for d in DATABASES for n in (50, 500)))


def activation() -> None:
    with cloud(agent="") as stack:
        for _ in range(2):
            stack.call("POST", "/models/default/versions", content=bundle_file("faults9", "mvmd-svm").read_bytes())
        stack.wait_for("the model", lambda: "Running model" in stack.log("agent"))
        waits = []
        for version in (2, 1) * 10:
            time.sleep(np.random.default_rng(len(waits)).uniform(0.2, 0.4))
            while not (inbox := stack.messages[status_topic(GATEWAY)]).empty():
                inbox.get()
            began = time.perf_counter()
            stack.call("POST", "/models/default/activate", json={"version": version})
            while inbox.get(timeout=30)["models"]["default"]["version"] != version:
                pass
            waits.append(1000 * (time.perf_counter() - began))
    table(
        ["From the request to the gateway running it", "Median ms", "Slowest"],
        [["20 activations", f"{np.median(waits):.0f}", f"{max(waits):.0f}"]],
    )


def hammer(url: str, body: bytes, token: str, folder: Path) -> tuple[float, str]:
    """Requests a second over eight connections, and the 99th percentile of the time to answer."""
    (folder / "body").write_bytes(body)
    (folder / "post.lua").write_text(
        f'wrk.method = "POST"; wrk.body = io.open("body", "rb"):read("*a"); '
        f'wrk.headers["Authorization"] = "Bearer {token}"'
    )
    printed = subprocess.check_output(
        ["wrk", "-t1", "-c8", "-d5", "--latency", "-s", "post.lua", url], cwd=folder, text=True
    )
    assert "Non-2xx" not in printed, printed
    return float(re.search(r"Requests/sec: *(\S+)", printed)[1]), re.search(r"99% *(\S+)", printed)[1]


def rest() -> None:
    cut = examples("faults9")[0].recording.cut(0, 4096)
    window = to_binary(Frame(cut))

    def rows() -> Iterator[list[object]]:
        with cloud() as stack:

            def row(name: str, body: bytes = window) -> list[object]:
                rate, slow = hammer(f"{stack.url}/api/v1/diagnose", body, stack.token, stack.folder)
                return [name, f"{rate:,.0f}", slow]

            stack.call("POST", "/diagnose", content=window)  # It answers once it has warmed up.
            yield row("Diagnose, no model, speed given")
            yield row("Diagnose, no model, no speed", to_binary(Frame(replace(cut, rpm=None))))
            stack.call("POST", "/models/default/versions", content=bundle_file("faults9", "mvmd-svm").read_bytes())
            yield row("Diagnose, `mvmd-svm`, speed given")
            for example in examples("states36"):
                stack.call(
                    "POST", "/recordings", params={"label": example.label}, content=to_binary(Frame(example.recording))
                )
            job = stack.call("POST", "/training-jobs", json={"model": "other"})["id"]
            stack.wait_for("the job", lambda: stack.call("GET", f"/training-jobs/{job}")["progress"])
            yield row("The same while a job trains")
            assert stack.call("GET", f"/training-jobs/{job}")["state"] == "running"

    table(["POST of a 3 x 4,096 window", "Requests a second", "p99"], rows())


if __name__ == "__main__":
    run(ingest, activation, rest)
