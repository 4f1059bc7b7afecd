"""A real agent on a real Mosquitto, with or without a cloud, and the means to mistreat it."""

import signal
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from itertools import count

import httpx

from brinell.messages.samples import Frame, to_binary
from brinell.messages.topics import alarm_topic, diagnosis_topic, samples_topic
from brinell_cloud.demo.stack import GATEWAY, free_port, running_stack

from machines import record
from servers import kill

PUMPS = '[defaults]\nrpm = 1800\nbearing = "6205"\n'
_recording = cache(record)


class Gateway:
    def __init__(self, stack):
        self.stack, self.health_port, self.hours = stack, free_port(), count()
        self.state = stack.folder / "brinell-data" / "edge"

    def start(self, prelude=""):
        """``prelude`` is Python that runs in the agent's process first."""
        before = self.stack.log("agent").count("Listening") if "agent" in self.stack.commands else 0
        self.stack.start("agent", [sys.executable, "-c", f"{prelude}\nimport brinell.__main__", "edge", "run"])
        self.stack.wait_for("the agent", lambda: self.stack.log("agent").count("Listening") > before)

    def stop(self):
        agent = self.stack.processes.pop("agent")
        agent.send_signal(signal.SIGTERM)
        assert agent.wait(30) == 0

    def burst(self, label="healthy", **facts):
        """Stamped an hour after the last, from two months ago on."""
        stamp = datetime.fromtimestamp(time.time() // 86_400 * 86_400 - 60 * 86_400 + 3600 * next(self.hours), UTC)
        return to_binary(Frame(replace(_recording(label), **{"time": stamp} | facts)))

    def judge(self, payload, point="p"):
        self.stack.publish(samples_topic(point), payload)
        return self.stack.next_message(diagnosis_topic(point), 15)

    def status(self):
        return httpx.get(f"http://127.0.0.1:{self.health_port}/healthz", trust_env=False).json()

    def problem(self, words, seconds=20):
        return self.stack.wait_for(words, lambda: any(words in text for text in self.status()["problems"]), seconds)

    def await_alarm(self, state, point="p"):
        while self.stack.next_message(alarm_topic(point), 15)["state"] != state:
            pass

    def stored(self, what, total, **filters):
        def has_all():
            return self.stack.api.get(what, params=filters).json().get("total") == total

        return self.stack.wait_for(f"{total} of {what}", has_all, 20)


@contextmanager
def gateway(folder, settings=PUMPS, *, with_cloud=False, broker=""):
    """Its agent is not started yet. ``broker`` is added to Mosquitto's settings."""
    with running_stack(folder) as stack:
        stack.start_broker()
        if broker:
            kill(stack, "broker")
            with (folder / "mosquitto.conf").open("a") as file:
                file.write(broker)
            stack.wait_for("the broker's end", lambda: not stack.client.is_connected())
            stack.start("broker")
            stack.wait_for("the broker", stack.client.is_connected)
        head = f'gateway = "{GATEWAY}"\n[mqtt]\nport = 1883\n'
        if with_cloud:
            stack.start_cloud()
            kill(stack, "worker")
            head = stack.call("POST", "/gateways", json={"id": GATEWAY})["config"]
        own = Gateway(stack)
        metrics = f"[metrics]\nport = {own.health_port}\n"
        (folder / "edge.toml").write_text(head.replace("port = 1883", f"port = {stack.mqtt.port}") + metrics + settings)
        yield own
