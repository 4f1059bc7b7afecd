"""`/healthz` and `/metrics` of a gateway."""

import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from brinell.messages.uplink import GatewayStatus
from brinell_edge.config import Metrics

Probe = Callable[[], tuple[GatewayStatus, dict[str, bool]]]


class _StatusCollector(Collector):
    def __init__(self, probe: Probe) -> None:
        self._probe = probe

    def collect(self) -> Iterator[Metric]:
        status, links = self._probe()
        for name, count in status.counters.items():
            yield CounterMetricFamily(f"brinell_edge_{name}", name.replace("_", " "), count)
        for name, is_up in links.items():
            yield GaugeMetricFamily(f"brinell_edge_{name}_up", f"whether the {name} is connected", is_up)
        yield GaugeMetricFamily("brinell_edge_points", "points heard from", status.points)
        yield GaugeMetricFamily("brinell_edge_backlog", "items in the spool", status.backlog)
        versions = GaugeMetricFamily("brinell_edge_model_version", "the running version", labels=["model"])
        for name, model in status.models.items():
            versions.add_metric([name], model.version or 0)
        yield versions


def serve_health(settings: Metrics, probe: Probe) -> ThreadingHTTPServer:
    """A gateway is healthy when it hears the broker; it does its job without the cloud."""
    registry = CollectorRegistry()
    registry.register(_StatusCollector(probe))
    ProcessCollector(registry=registry)

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, links = probe()
            code, kind, body = 404, "text/plain", b"Try /healthz or /metrics.\n"
            if self.path == "/metrics":
                code, kind, body = 200, CONTENT_TYPE_LATEST, generate_latest(registry)
            elif self.path == "/healthz":
                code, kind, body = (
                    200 if links["broker"] else 503,
                    "application/json",
                    status.model_dump_json().encode(),
                )
            self.send_response(code)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    server = ThreadingHTTPServer((settings.host, settings.port), Handler)
    threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
    return server
