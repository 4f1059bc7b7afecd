"""Kill the parts of a live installation at seeded moments, then count what was lost or doubled."""

import random
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

import httpx
import psutil
from redis import Redis

from brinell.messages.samples import Frame, to_binary
from brinell.messages.topics import diagnosis_topic, samples_topic
from brinell_cloud.demo.stack import GATEWAY, StepError

from machines import SMALL, frame, record
from servers import Relay, installation, kill

FAULTS = ("agent", "broker", "server", "worker", "redis", "uplink", "diagnoser")
POINTS, MESSAGE = ("p", "stream"), 4096
# Every burst and span then gives one reading and one waveform, which are spooled before its diagnosis is published.
AGENT = '[defaults]\nbearing = "6205"\n[reporting]\nreading_interval = 0.001\nwaveform_interval = 0.001\n'


class Traffic:
    """A sensor of bursts, one that streams, and an operator. They note whatever the system confirmed."""

    def __init__(self, stack):
        self.stack, self.diagnoses, self.uploads, self.jobs = stack, [], set(), set()
        self.stopping = threading.Event()
        self.threads = [threading.Thread(target=work, daemon=True) for work in (self.sense, self.operate)]
        for thread in self.threads:
            thread.start()

    def sense(self):
        bursts = [record(label, seconds=0.7) for label in ("outer_race", "healthy")]
        streams = [record(label, seconds=7) for label in ("inner_race", "healthy")]
        for number in count():
            burst = replace(bursts[number // 8 % 2], time=datetime.fromtimestamp(1.7e9 + number, UTC))
            self.stack.client.publish(samples_topic("p"), to_binary(Frame(burst)))
            piece = streams[number // 100 % 2].cut(number % 20 * MESSAGE, (number % 20 + 1) * MESSAGE)
            piece = replace(piece, time=datetime.fromtimestamp(1.7e9 + number * piece.seconds, UTC))
            self.stack.client.publish(samples_topic("stream"), to_binary(Frame(piece, number * MESSAGE)))
            is_last = self.stopping.wait(0.15)
            for inbox in (self.stack.messages[diagnosis_topic(point)] for point in POINTS):
                self.diagnoses += [inbox.get() for _ in range(inbox.qsize())]
            if is_last:
                return

    def operate(self):
        for take in count(100):
            if self.stopping.wait(0.5):
                return
            with suppress(httpx.HTTPError):
                answer = self.stack.api.post("/recordings", content=frame(take=take, seconds=0.1))
                self.uploads.add(answer.raise_for_status().json()["id"])


def everything(stack, path, **filters):
    found = []
    while items := stack.call("GET", path, params={"limit": 1000, "offset": len(found)} | filters)["items"]:
        found += items
    return found


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def diagnosers(stack):
    """The agent's workers. The cloud's is the one that trains."""
    children = psutil.Process(stack.processes["agent"].pid).children()
    return [child for child in children if is_alive(child) and "resource_tracker" not in " ".join(child.cmdline())]


def inflict(stack, relay, traffic, fault, chance):
    if fault == "uplink":
        relay.cut()
        time.sleep(chance.uniform(0.5, 2))
        relay.is_cut = False
        return
    if fault == "diagnoser":
        restarts = stack.log("agent").count("new worker")
        chance.choice(diagnosers(stack)).kill()
        stack.wait_for("a new worker", lambda: stack.log("agent").count("new worker") > restarts)
        return
    if fault == "worker":
        key = stack.call("POST", "/training-jobs", json={"method": "mvmd-svm", "options": SMALL | {"iterations": 20}})[
            "id"
        ]
        traffic.jobs.add(key)
        stack.wait_for(
            "a job to start",
            lambda: (
                any(j["state"] == "running" for j in everything(stack, "/training-jobs"))
                or stack.call("GET", f"/training-jobs/{key}")["finished"]
            ),
        )
        time.sleep(chance.uniform(0, 0.4))
    started = stack.log("agent").count("Listening")
    orphans = diagnosers(stack) if fault == "agent" else []
    kill(stack, fault)
    stack.wait_for("its workers' end", lambda: not any(map(is_alive, orphans)))
    time.sleep(chance.uniform(0, 0.7))
    stack.start(fault)  # Redis keeps nothing on disk, so it comes back empty.
    if fault == "server":
        stack.wait_for("the server", lambda: answers(stack))
    elif fault in ("agent", "broker"):
        stack.wait_for("the agent", lambda: stack.log("agent").count("Listening") > started)
    if versions := [job["version"] for job in everything(stack, "/training-jobs") if job["version"]]:
        stack.call("POST", "/models/default/activate", json={"version": chance.choice(versions)})


def answers(stack):
    with suppress(httpx.HTTPError):
        return stack.api.get("/models").is_success


def run(folder, faults, seed, **environment):
    """Returns what was confirmed, and what went wrong with it."""
    chance, relay = random.Random(seed), Relay()
    environment |= {"BRINELL_PUBLIC_URL": relay.url, "BRINELL_JOB_LAPSE_SECONDS": "3"}
    with installation(folder, AGENT, **environment) as stack:
        relay.target = stack.port
        for take, label in enumerate(["healthy", "outer_race"] * 3):
            stack.call("POST", "/recordings", params={"label": label}, content=frame(label, take=take))
        traffic = Traffic(stack)
        for number in range(faults):
            time.sleep(chance.uniform(0.3, 1.2))
            inflict(stack, relay, traffic, FAULTS[number] if number < len(FAULTS) else chance.choice(FAULTS), chance)
        traffic.stopping.set()
        for thread in traffic.threads:
            thread.join()
        return settle(stack, traffic)


def settle(stack, traffic):
    stack.wait_for("the jobs", lambda: all(job["finished"] for job in everything(stack, "/training-jobs")), 300)
    model, since = stack.call("GET", "/models/default"), time.time()

    def caught_up():
        gateway = stack.call("GET", f"/gateways/{GATEWAY}")
        status, seen = gateway["status"], datetime.fromisoformat(gateway["last_seen"]).timestamp()
        running = status["models"].get("default", {}).get("version")
        return seen > since and not status["backlog"] and running == model["active"]

    # The traffic spools waveforms about as fast as they are sent, so each outage adds to the backlog.
    backlog = stack.call("GET", f"/gateways/{GATEWAY}")["status"]["backlog"]
    try:
        stack.wait_for("an empty spool and the active version", caught_up, 90 + backlog / 2)
    except StepError as error:
        error.add_note(f"Active: {model['active']}. {stack.call('GET', f'/gateways/{GATEWAY}')}")
        error.add_note(stack.log("agent")[-3000:])
        raise
    times = Counter((point, row["time"]) for point in POINTS for row in everything(stack, "/readings", point=point))
    stored = Counter(recording["id"] for recording in everything(stack, "/recordings"))
    jobs, alarms = everything(stack, "/training-jobs"), everything(stack, "/alarms")
    versions = Counter(job["version"] for job in jobs)
    still_open = Counter(alarm["point"] for alarm in alarms if alarm["kind"] == "bearing" and not alarm["cleared"])
    mirror = Redis.from_url(stack.environment["BRINELL_REDIS_URL"])
    confirmed = {
        "diagnoses": len(traffic.diagnoses),
        "spans among them": sum(found["point"] == "stream" for found in traffic.diagnoses),
        "uploads": len(traffic.uploads),
        "alarms": len(alarms),
        "jobs": len(traffic.jobs),
        "jobs retried": sum(job["attempt"] > 1 for job in jobs),
    }
    wrong = {
        "readings lost": sum((found["point"], found["time"]) not in times for found in traffic.diagnoses),
        "readings doubled": times.total() - len(times),
        "waveforms lost": sum(found["id"] not in stored for found in traffic.diagnoses),
        "uploads lost": len(traffic.uploads - stored.keys()),
        "alarms left open twice": still_open.total() - len(still_open),
        "jobs without a version": len(traffic.jobs) - sum(job["state"] == "succeeded" for job in jobs),
        "versions reused or skipped": int(
            sorted(versions.elements(), key=str) != sorted(range(1, model["newest"] + 1), key=str)
        ),
        "Redis out of date": int(mirror.hget("brinell:active", "default") != b"%d" % model["active"]),
    }
    return confirmed, wrong
