"""`edge.toml`: connections and decoding, and the first settings of points."""

from brinell_edge.config.connections import Cloud, Metrics, Mqtt, OpcUaServer, Sparkplug
from brinell_edge.config.gateway import MAX_WORKERS, Config, Reporting, load_config

__all__ = ["MAX_WORKERS", "Cloud", "Config", "Metrics", "Mqtt", "OpcUaServer", "Reporting", "Sparkplug", "load_config"]
