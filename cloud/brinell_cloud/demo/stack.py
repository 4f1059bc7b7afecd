"""A whole installation on loopback: broker, Redis, server, worker and agent, each a process of its own."""

import json
import os
import queue
import shutil
import socket
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
from paho.mqtt.client import MQTTMessage

from brinell.errors import BrinellError
from brinell_edge.config import Mqtt
from brinell_edge.sources.broker import Connection, Subscription, new_client

BRINELL = [sys.executable, "-m", "brinell"]
GATEWAY = "demo"


class StepError(BrinellError):
    """A step of the demo did not do what it should."""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def find_program(name: str) -> str | None:
    """Debian puts Mosquitto in sbin, which is not on an ordinary user's PATH."""
    return shutil.which(name) or shutil.which(name, path="/usr/sbin:/usr/local/sbin")


class Stack:
    """Each part logs to a file in ``folder``."""

    def __init__(self, folder: Path, port: int | None = None) -> None:
        self.folder, self.port, self.mqtt = folder, port or free_port(), Mqtt(port=free_port(), password=None)
        self.url = f"http://127.0.0.1:{self.port}"
        # The user's own BRINELL_* settings must not point the demo at a real database.
        self.environment = {key: value for key, value in os.environ.items() if not key.startswith("BRINELL_")}
        self.environment["BRINELL_STATE_DIR"] = str(folder / "cloud")
        self.commands: dict[str, list[str]] = {}
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.api = httpx.Client(base_url=f"{self.url}/api/v1", timeout=120, trust_env=False)
        self.client = new_client(self.mqtt)
        self.messages: defaultdict[str, queue.SimpleQueue[Any]] = defaultdict(queue.SimpleQueue)

    def start(self, name: str, command: list[str] | None = None) -> None:
        """With no ``command``, as it was started before."""
        self.commands[name] = command or self.commands[name]
        with (self.folder / f"{name}.log").open("ab") as log:
            self.processes[name] = subprocess.Popen(
                self.commands[name],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=self.environment,
            )

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def start_broker(self) -> str:
        if mosquitto := find_program("mosquitto"):
            (self.folder / "mosquitto.conf").write_text(
                f"listener {self.mqtt.port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n"
            )
            self.start("broker", [mosquitto, "-c", "mosquitto.conf"])
        else:
            self.start("broker", [sys.executable, "-m", "brinell_cloud.demo.broker", str(self.mqtt.port)])
        self.wait_for_port(self.mqtt.port)
        filters, listening = (
            ["brinell/v1/points/+/diagnosis", "brinell/v1/points/+/alarm", "brinell/v1/gateways/+/status"],
            [],
        )
        Subscription(self.client, self.mqtt, filters, lambda: listening.append(True), self._keep).start()
        self.wait_for("the broker", lambda: listening)
        return "Mosquitto" if mosquitto else "amqtt (embedded; Mosquitto was not found)"

    def start_redis(self) -> str:
        if not (server := find_program("redis-server")):
            return "the embedded archive (redis-server was not found)"
        port, password = free_port(), os.urandom(16).hex()
        (self.folder / "redis.conf").write_text(f'bind 127.0.0.1\nport {port}\nrequirepass {password}\nsave ""\n')
        self.start("redis", [server, "redis.conf"])
        self.environment["BRINELL_REDIS_URL"] = f"redis://:{password}@127.0.0.1:{port}"
        self.wait_for_port(port)
        return "Redis"

    def start_cloud(self) -> str:
        """Returns an admin's token, which `api` then uses."""
        issue = [*BRINELL, "cloud", "token", "issue", "demo", "--role", "admin"]
        token = subprocess.run(
            issue, env=self.environment, stdout=subprocess.PIPE, text=True, check=True
        ).stdout.strip()
        self.api.headers["Authorization"] = f"Bearer {token}"
        self.start("server", [*BRINELL, "cloud", "serve", "--port", str(self.port), "--no-worker"])
        self.start("worker", [*BRINELL, "cloud", "worker"])
        self.wait_for_port(self.port)
        return token

    def start_agent(self, extra: str = "") -> None:
        """``extra`` is added to the `edge.toml` that the cloud hands out."""
        config = self.call("POST", "/gateways", json={"id": GATEWAY})["config"]
        (self.folder / "edge.toml").write_text(config.replace("port = 1883", f"port = {self.mqtt.port}") + extra)
        self.start("agent", [*BRINELL, "edge", "run", "--config", "edge.toml"])
        self.wait_for("the agent", lambda: "Listening to the broker" in self.log("agent"), 300)

    def call(self, method: str, path: str, **arguments: Any) -> Any:
        answer = self.api.request(method, path, **arguments)
        if answer.is_error:
            raise StepError(f"{method} {path} failed with {answer.status_code}: {answer.text}")
        return answer.json() if answer.content else None

    def publish(self, topic: str, payload: bytes) -> None:
        self.client.publish(topic, payload, qos=1).wait_for_publish(30)

    def next_message(self, topic: str, seconds: float = 60) -> Any:
        inbox = self.messages[topic]
        self.wait_for(f"a message on {topic}", inbox.qsize, seconds)
        return inbox.get()

    def wait_for[Found](self, what: str, check: Callable[[], Found | None], seconds: float = 60) -> Found:
        deadline, pause = time.monotonic() + seconds, 0.002
        while not (found := check()):
            for name, process in self.processes.items():
                if process.poll() is not None:
                    raise StepError(f"the {name} ended while waiting for {what}:\n{self.log(name)[-2000:]}")
            if time.monotonic() > deadline:
                raise StepError(f"gave up waiting for {what} after {seconds:g} s")
            time.sleep(pause := min(1.3 * pause, 0.1))
        return found

    def wait_for_port(self, port: int) -> None:
        def is_open() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        self.wait_for(f"port {port}", is_open)

    def close(self) -> None:
        self.client.disconnect()
        self.client.loop_stop()
        self.api.close()
        for process in reversed(self.processes.values()):
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(15)
            process.kill()

    def _keep(self, message: MQTTMessage, _connection: Connection) -> None:
        inbox = self.messages[message.topic]
        inbox.put(json.loads(message.payload))
        if inbox.qsize() > 1000:
            inbox.get()


@contextmanager
def running_stack(folder: Path, port: int | None = None) -> Iterator[Stack]:
    stack = Stack(folder, port)
    try:
        yield stack
    finally:
        stack.close()
