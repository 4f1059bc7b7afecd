"""The agent: the threads that join the broker, the workers, the spool and the cloud."""

import gc
import json
import logging
import math
import os
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

from pydantic import TypeAdapter

from brinell import extras
from brinell.diagnosis.warmup import warm_up
from brinell.measure.speed import seconds_for_the_supply, slowest_rpm
from brinell.messages import topics
from brinell.messages.desired import DesiredState
from brinell.messages.uplink import MAX_PROBLEMS, Batch, GatewayStatus
from brinell.recording import DEFAULT_WINDOW, span_length
from brinell_edge.backlog import Backlog
from brinell_edge.complaints import Complaints
from brinell_edge.config import MAX_WORKERS, Config
from brinell_edge.health import serve_health
from brinell_edge.protocols import Protocols
from brinell_edge.scada.node import EdgeNode
from brinell_edge.sources.broker import Subscription, new_client
from brinell_edge.sources.hearing import Deafness, Drops
from brinell_edge.sources.intake import Intake
from brinell_edge.spool.file import Rank
from brinell_edge.spool.spool import Spool
from brinell_edge.uplink.follower import Follower
from brinell_edge.uplink.link import Link, open_client
from brinell_edge.uplink.sender import Sender
from brinell_edge.workers.process import WorkerProcess
from brinell_edge.workers.shelf import Shelf
from brinell_edge.workers.site import Site
from brinell_edge.workers.worker import Worker

HEARTBEAT_SECONDS = 5.0
COUNTERS = (
    *("messages", "diagnoses", "gaps", "restarts", "duplicates", "late", "stale", "incomplete", "rejected", "errors"),
    *("missed_bursts", "broker_dropped", "shed_messages", "shed_recordings", "worker_restarts", "sparkplug_gaps"),
    *(f"evicted_{rank.name.casefold()}s" for rank in Rank),
)
_LOSSES = ("evicted", "shed", "gaps", "missed", "broker_dropped")
# What was written together goes together, and a backlog of waveforms leaves the processor to the diagnoses.
_ROUND_PAUSE = 0.2
log = logging.getLogger(__name__)


class Agent:
    def __init__(self, config: Config) -> None:
        self._config, self._software = config, extras.version()
        self._counters = Counter(dict.fromkeys(COUNTERS, 0))
        self._stopping, self._publishing = threading.Event(), threading.Lock()
        warm_up()
        gc.freeze()  # Collecting would write to the pages that the workers share.
        count = config.limits.workers or min(os.process_cpu_count() or 1, MAX_WORKERS)
        self._workers = [WorkerProcess(Worker(config.reporting, has_cloud=bool(config.cloud))) for _ in range(count)]
        self._spool = Spool(config.state_dir, config.limits.spool_mb * 2**20, self._counters)
        counts = self._spool.restore("counters", lambda _, text: TypeAdapter(dict[str, int]).validate_json(text))
        self._counters.update({name: count for name, count in counts.get("", {}).items() if name in COUNTERS})
        self._shelf = Shelf(config.state_dir / "models", self._spool, config.models)
        self._complaints = Complaints()
        self._site = Site(config, self._spool, self._shelf, self._workers, self._counters, self._complaints)
        self._site.tick(time.time())
        self._backlog = Backlog(self._counters, config.limits.spans_mb * 2**20, self._site.worker_of)
        self._intake = Intake(config, self._backlog, self._counters, self._complaints, self._span_of, self._site.points)
        scada = None
        if config.sparkplug.publish_as:
            scada = EdgeNode(config, self._site.machines, lambda: self.status().problems, self._complaints)
        self._protocols = Protocols(config, self._intake, scada)
        self._deafness = Deafness([*self._intake.filters, *(node.filter for node in self._intake.sparkplug.nodes)])
        self._drops = Drops(self._spool, self._counters, self._complaints)
        self._link = Link(self._stopping, self._site.forget_deliveries)
        if config.cloud:
            cloud = open_client(config.cloud)
            self._sender, self._follower = Sender(cloud, self._spool), Follower(cloud, self._apply)
        self._client = new_client(config.mqtt, f"brinell-edge-{config.gateway}")
        self._client.manual_ack_set(True)
        self._subscription = Subscription(
            self._client, config.mqtt, self._intake.filters, self._announce, self._intake.receive, self._note_dropped
        )

    def run(self) -> None:
        """Until `stop`. Then it finishes the recordings it has, and spools what they gave."""
        config, status_topic = self._config, topics.status_topic(self._config.gateway)
        health = serve_health(config.metrics, self._probe) if config.metrics else None
        intake = _start(self._intake.run)
        feeders = [_start(partial(self._feed, worker)) for worker in range(len(self._workers))]
        _start(partial(self._repeat, lambda: self._site.tick(time.time())))  # Apart, as it waits for the workers.
        if config.cloud:
            _start(lambda: self._link.keep("send to", self._send))
            _start(lambda: self._link.keep("hear from", self._follower.poll))
        offline = GatewayStatus(online=False).model_dump_json(include={"online"})
        self._client.will_set(status_topic, offline, qos=1, retain=True)
        self._subscription.start()
        self._protocols.start()
        self._repeat(self._tick)

        self._protocols.stop()
        self._intake.close()
        intake.join()
        self._backlog.close()
        for feeder in feeders:
            feeder.join(10)
        if self._client.is_connected():
            self._client.publish(status_topic, offline, qos=1, retain=True).wait_for_publish(2)
        self._client.disconnect()
        self._client.loop_stop()
        self._site.close()
        for worker in self._workers:
            worker.close()
        self._spool.write(memory={"counters": json.dumps(self._counters)})
        self._spool.close()
        if health:
            health.shutdown()
            health.server_close()
        log.info("Stopped, with %d item(s) in the spool.", self._spool.count)

    def stop(self) -> None:
        self._stopping.set()

    def status(self) -> GatewayStatus:
        problems = [
            None if self._client.is_connected() else "The broker is not connected.",
            *(f"The broker does not allow subscribing to {topic}." for topic in self._subscription.refused[:3]),
            *self._spool.problems(),
            *list(self._link.problems.values()),
            *([self._sender.problem, self._follower.problem] if self._config.cloud else []),
            *self._protocols.problems(),
            None if self._intake.has_heard else self._deafness.problem,
            *self._complaints.current(),
        ]
        return GatewayStatus(
            software=self._software,
            models=self._shelf.report(),
            points=len(self._site.points),
            backlog=self._spool.count,
            gaps=self._counters["gaps"],
            counters=dict(self._counters),
            problems=list(filter(None, problems))[:MAX_PROBLEMS],
        )

    def _feed(self, worker: int) -> None:
        while taken := self._backlog.take(worker):
            point, job = taken
            try:
                if summary := self._site.judge(point, job):
                    self._counters["diagnoses"] += 1
                    self._client.publish(topics.diagnosis_topic(point), summary.latest)
                    self._publish_alarms()
            except Exception:  # One point's trouble must not stop the others.
                self._counters["errors"] += 1
                log.exception("Could not finish a recording of %s.", point)
            finally:
                self._backlog.done(point, worker)

    def _repeat(self, tick: Callable[[], None]) -> None:
        while not self._stopping.wait(HEARTBEAT_SECONDS):
            try:
                tick()
            except Exception:  # Nothing here may stop the diagnoses.
                self._counters["errors"] += 1
                log.exception("Could not bring the gateway's state up to date.")

    def _span_of(self, point: str, sample_rate: float, rpm: float | None) -> int:
        orders, window = self._site.orders.of(point), DEFAULT_WINDOW
        if model := self._shelf.running.get(orders.settings.model or ""):
            # Whole windows of the model, once the span is resampled to its rate.
            window = math.ceil(model.extractor.window * max(sample_rate / model.extractor.sample_rate, 1))
        place = self._site.orders.place_of(point)
        return span_length(sample_rate, slowest_rpm(place, rpm), window, seconds_for_the_supply(place))

    def _send(self) -> None:
        self._site.has_news.clear()
        delivered, is_more_waiting = self._sender.send(self._news)
        self._site.delivered(delivered)
        if not is_more_waiting:
            self._site.has_news.wait(HEARTBEAT_SECONDS)
        self._stopping.wait(_ROUND_PAUSE)

    def _news(self) -> Batch:
        return self._site.news(time.time()).model_copy(update={"status": self.status()})

    def _apply(self, desired: DesiredState, is_new: bool) -> None:
        if self._stopping.is_set():
            return
        if is_new:
            self._site.follow(desired, time.time())
            self._publish_alarms()
            self._sender.offer_again()
            self._site.has_news.set()  # What the cloud lacks is stated at once.
        if self._shelf.follow(desired.models, self._follower.fetch):
            self._publish_status()
            self._site.has_news.set()

    def _tick(self) -> None:
        self._spool.retry()
        is_in_vain = self._client.is_connected() and not self._intake.has_heard
        self._deafness.check(
            is_listening_in_vain=is_in_vain, usual_pause=self._site.shortest_pause if is_in_vain else 0
        )
        self._publish_status()
        # Only what was lost is worth a write to flash.
        losses = json.dumps({name: count for name, count in self._counters.items() if name.startswith(_LOSSES)})
        if losses != self._spool.recall("counters").get(""):
            self._spool.write(memory={"counters": losses})

    def _note_dropped(self, total: int) -> None:
        self._drops.note(total, is_resumed=self._subscription.connection.is_resumed)

    def _announce(self) -> None:
        """A broker that restarted has forgotten what was retained."""
        self._publish_status()
        self._publish_alarms(everything=True)

    def _publish_status(self) -> None:
        self._retain(topics.status_topic(self._config.gateway), self.status().model_dump_json().encode())

    def _publish_alarms(self, *, everything: bool = False) -> None:
        with self._publishing:  # Or an older message could overtake a newer one, and stay retained.
            for message in self._site.alarm_messages(everything=everything):
                self._retain(topics.alarm_topic(message.point), message.payload())

    def _retain(self, topic: str, payload: bytes) -> None:
        if self._client.is_connected():  # Otherwise paho would queue it without limit; `_announce` catches up.
            self._client.publish(topic, payload, qos=1, retain=True)

    def _probe(self) -> tuple[GatewayStatus, dict[str, bool]]:
        return self.status(), {"broker": self._client.is_connected(), "cloud": self._link.is_connected}


def _start(target: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=target, daemon=True)
    thread.start()
    return thread
