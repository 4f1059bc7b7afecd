"""The agent: the threads that join the broker, the points' monitors, the spool and the cloud."""

import json
import logging
import math
import os
import threading
import time
from collections import Counter
from collections.abc import Callable

import pydantic_core
from pydantic import TypeAdapter

from brinell import extras
from brinell.diagnosis.warmup import warm_up
from brinell.messages import topics
from brinell.messages.uplink import MAX_PROBLEMS, Batch, DesiredPoint, DesiredState, GatewayStatus
from brinell.recording import DEFAULT_WINDOW, span_length
from brinell_edge.backlog import Backlog
from brinell_edge.complaints import Complaints
from brinell_edge.config import Config
from brinell_edge.health import serve_health
from brinell_edge.sources.broker import Subscription, new_client
from brinell_edge.sources.intake import Intake
from brinell_edge.spool.file import Rank
from brinell_edge.spool.spool import Spool
from brinell_edge.uplink.client import HEARTBEAT_SECONDS, Uplink
from brinell_edge.workers.monitor import Monitor
from brinell_edge.workers.shelf import Shelf

COUNTERS = (
    *("messages", "diagnoses", "gaps", "restarts", "duplicates", "late", "stale", "incomplete", "rejected", "errors"),
    *("missed_bursts", "broker_dropped", "shed_messages", "shed_recordings"),
    *(f"evicted_{rank.name.casefold()}s" for rank in Rank),
)
_LOSSES = ("evicted", "shed", "gaps", "missed", "broker_dropped")
# A gateway that has heard no sensor says so after this long, or after the shortest usual pause of those that it knows.
_PATIENCE_SECONDS = 10
# Much of a diagnosis holds the interpreter's lock, so more threads than this only get in each other's way.
_MAX_WORKERS = 2
log = logging.getLogger(__name__)


class Agent:
    def __init__(self, config: Config) -> None:
        self._config, self._software = config, extras.version()
        self._counters = Counter(dict.fromkeys(COUNTERS, 0))
        self._stopping = threading.Event()
        self._spool = Spool(config.state_dir, config.limits.spool_mb * 2**20, self._counters)
        counts = self._spool.restore("counters", lambda _, text: TypeAdapter(dict[str, int]).validate_json(text))
        self._counters.update({name: count for name, count in counts.get("", {}).items() if name in COUNTERS})
        desired = self._spool.restore("desired", lambda _, text: DesiredState.model_validate_json(text))
        self._desired = (desired.get("") if config.cloud else None) or DesiredState()
        self._revision = -1  # The first poll fetches the whole state, whatever was stored.
        warm_up()
        self.shelf = Shelf(config.state_dir / "models", self._spool, config.models)
        self._monitors = self._spool.restore("point/", self._new_monitor)
        self._seeds: dict[str, DesiredPoint] = {}
        self._reported: dict[str, str | None] = {}
        self._complaints = Complaints()
        self._backlog = Backlog(self._counters, config.limits.spans_mb * 2**20)
        self._intake = Intake(config, self._backlog, self._counters, self._complaints, self._span_of, self._monitors)
        self._uplink = Uplink(config.cloud, self._spool, self._stopping) if config.cloud else None
        self._client = new_client(config.mqtt, f"brinell-edge-{config.gateway}")
        self._client.manual_ack_set(True)
        self._subscription = Subscription(
            self._client, config.mqtt, self._intake.filters, self._announce, self._intake.receive, self._note_dropped
        )
        self._began = time.monotonic()
        self._deafness: str | None = None

    def run(self) -> None:
        """Until `stop`. Then it finishes the recordings it has, and spools what they gave."""
        config, status_topic = self._config, topics.status_topic(self._config.gateway)
        health = serve_health(config.metrics, self._probe) if config.metrics else None
        intake = _start(self._intake.run)
        workers = [_start(self._work) for _ in range(min(os.cpu_count() or 1, _MAX_WORKERS))]
        if uplink := self._uplink:
            _start(lambda: uplink.keep_sending(self._news, self._delivered))
            _start(lambda: uplink.keep_following(lambda: self._revision, self._apply))
        offline = GatewayStatus(online=False).model_dump_json(include={"online"})
        self._client.will_set(status_topic, offline, qos=1, retain=True)
        self._subscription.start()
        while not self._stopping.wait(HEARTBEAT_SECONDS):
            try:
                self._tick()
            except Exception:  # Nothing here may stop the diagnoses.
                self._counters["errors"] += 1
                log.exception("Could not bring the gateway's state up to date.")

        self._intake.close()
        intake.join()
        self._backlog.close()
        for worker in workers:
            worker.join(10)
        if self._client.is_connected():
            self._client.publish(status_topic, offline, qos=1, retain=True).wait_for_publish(2)
        self._client.disconnect()
        self._client.loop_stop()
        for monitor in list(self._monitors.values()):
            monitor.close()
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
            *([] if self._client.is_connected() else ["The broker is not connected."]),
            *(f"The broker does not allow subscribing to {topic}." for topic in self._subscription.refused[:3]),
            *self._spool.problems(),
            *(list(self._uplink.problems.values()) if self._uplink else []),
            *([self._deafness] if self._deafness and not self._intake.has_heard else []),
            *self._complaints.current(),
        ]
        return GatewayStatus(
            software=self._software,
            models=self.shelf.report(),
            points=len(self._monitors),
            backlog=self._spool.count,
            gaps=self._counters["gaps"],
            counters=dict(self._counters),
            problems=problems[:MAX_PROBLEMS],
        )

    def _work(self) -> None:
        while taken := self._backlog.take():
            point, job = taken
            try:
                if point not in self._monitors:
                    self._monitors[point] = self._new_monitor(point)
                monitor, desired = self._monitors[point], self._point(point)
                is_first = monitor.memory.latest is None
                found, changed = monitor.judge(job, desired, self.shelf.running.get(desired.settings.model or ""))
                self._counters["diagnoses"] += 1
                self._client.publish(topics.diagnosis_topic(point), found.model_dump_json())
                if changed or is_first:
                    self._publish_alarm(monitor)
            except Exception:  # One point's trouble must not stop the others.
                self._counters["errors"] += 1
                log.exception("Could not finish a recording of %s.", point)
            finally:
                self._backlog.done(point)

    def _point(self, point: str) -> DesiredPoint:
        """The cloud's settings once it has any, and until then those of `edge.toml`."""
        if point not in self._seeds:
            self._seeds[point] = DesiredPoint(settings=self._config.seed(point))
        return self._desired.points.get(point) or self._seeds[point]

    def _span_of(self, point: str, sample_rate: float, rpm: float | None) -> int:
        settings = self._point(point).settings
        model = self.shelf.running.get(settings.model or "")
        window = DEFAULT_WINDOW
        if model:  # Whole windows of the model, once the span is resampled to its rate.
            window = math.ceil(model.extractor.window * max(sample_rate / model.extractor.sample_rate, 1))
        return span_length(sample_rate, rpm or settings.rpm or (settings.rpm_range or (None,))[0], window)

    def _new_monitor(self, point: str, stored: str | None = None) -> Monitor:
        reporting, has_cloud = self._config.reporting, bool(self._config.cloud)
        return Monitor(
            topics.check_name(point),
            self._spool,
            reporting,
            has_cloud=has_cloud,
            stored=stored,
            counters=self._counters,
        )

    def _apply(self, desired: DesiredState | None) -> None:
        if self._stopping.is_set():
            return
        if desired:
            self._spool.write(memory={"desired": desired.model_dump_json()})
            changed_points = [name for name, point in desired.points.items() if point != self._desired.points.get(name)]
            self._desired, self._revision = desired, desired.revision
            if changed_points:
                log.info(
                    "New settings for %s%s.", ", ".join(changed_points[:10]), " and more" * (len(changed_points) > 10)
                )
        if self._uplink:
            try:
                changed = self.shelf.follow(self._desired.models, self._uplink.fetch)
            except Exception:  # A download broke off: ask again at once, not after the next long poll.
                self._revision = -1
                raise
            if changed:
                self._publish_status()
                self._spool.added.set()

    def _news(self) -> Batch:
        now, monitors = time.time(), dict(self._monitors)
        fresh = {
            name: m.latest(now)
            for name, m in monitors.items()
            if m.memory.latest and m.memory.latest.id != self._reported.get(name)
        }
        unknown = (monitors.keys() | self._config.points.keys()) - self._desired.points.keys()
        return Batch(status=self.status(), seeds={name: self._config.seed(name) for name in unknown}, latest=fresh)

    def _delivered(self, batch: Batch) -> None:
        self._reported |= {name: latest.diagnosis.id for name, latest in batch.latest.items()}

    def _tick(self) -> None:
        for point, monitor in list(self._monitors.items()):
            if monitor.tick(self._point(point), time.time()):
                self._publish_alarm(monitor)
        self._spool.retry()
        self._check_hearing()
        self._publish_status()
        # Only what was lost is worth a write to flash.
        losses = json.dumps({name: count for name, count in self._counters.items() if name.startswith(_LOSSES)})
        if losses != self._spool.recall("counters").get(""):
            self._spool.write(memory={"counters": losses})

    def _check_hearing(self) -> None:
        """A broker need not say that its ACL keeps everything from a subscriber, so silence is the only sign."""
        if self._intake.has_heard or not self._client.is_connected():
            self._deafness = None
            return
        usual = min((monitor.memory.every for monitor in self._monitors.values()), default=0)
        if not self._deafness and time.monotonic() - self._began >= max(usual, _PATIENCE_SECONDS):
            self._deafness = (
                f"Nothing has been heard from any sensor on {', '.join(self._intake.filters[:5])}. Check that they "
                "publish there, and that the broker's ACL lets them write and the agent read."
            )
            log.warning("%s", self._deafness)

    def _note_dropped(self, total: int) -> None:
        """``total`` counts from the broker's start. The last one seen is stored, to cover the agent's absence."""
        stored = self._spool.recall("broker_dropped").get("", "")
        if stored == str(total):
            return
        self._spool.write(memory={"broker_dropped": str(total)})
        if not stored.isdecimal() and not self._subscription.connection.is_resumed:
            return  # What was dropped before the gateway's first visit was not its own.
        before = int(stored) if stored.isdecimal() else 0
        has_restarted = total < before
        if dropped := total if has_restarted else total - before:
            self._counters["broker_dropped"] += dropped
            self._complaints.add(
                "The broker has dropped messages",
                f"{dropped:,} did not fit its queue for this or another client. Raise its max_queued_messages.",
            )

    def _announce(self) -> None:
        """A broker that restarted has forgotten what was retained."""
        self._publish_status()
        for monitor in list(self._monitors.values()):
            self._publish_alarm(monitor)

    def _publish_status(self) -> None:
        self._retain(topics.status_topic(self._config.gateway), self.status().model_dump_json().encode())

    def _publish_alarm(self, monitor: Monitor) -> None:
        self._retain(topics.alarm_topic(monitor.point), pydantic_core.to_json(monitor.alarm_message()))

    def _retain(self, topic: str, payload: bytes) -> None:
        if self._client.is_connected():  # Otherwise paho would queue it without limit; `_announce` catches up.
            self._client.publish(topic, payload, qos=1, retain=True)

    def _probe(self) -> tuple[GatewayStatus, dict[str, bool]]:
        return self.status(), {
            "broker": self._client.is_connected(),
            "cloud": bool(self._uplink and self._uplink.is_connected),
        }


def _start(target: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=target, daemon=True)
    thread.start()
    return thread
