"""A message for each example in deploy/sensors, as its maker describes it."""

from pathlib import Path

import numpy as np

from brinell_edge.config import load_config
from brinell_edge.sources.intake import sensor_for

AXES = np.random.default_rng(0).uniform(-1, 1, (3, 100)).round(3)
XYZ = dict(zip("xyz", AXES.tolist(), strict=True))
NCD = {"mac_address": "00:13:a2:01", "odr": "4000Hz", "total_samples": 100, "fft_confidence": "100%", "data": XYZ}
ROWS = [dict(zip("xyz", row, strict=True)) for row in AXES.T.tolist()]
NCD_ROWS = {key: NCD[key] for key in ("mac_address", "odr", "fft_confidence")}
NCD_ROWS["data"] = dict(sorted((str(number), row) for number, row in enumerate(ROWS, 1)))  # "10" comes before "2".
FACTORY = {"assetId": "Mill 1", "sensorId": 4, "dateTime": "2026-03-01T10:00:00Z", "samplingInterval": 0.00025}


def records(start=0):
    return np.rec.fromarrays([250 * np.arange(start, start + 100), *AXES], formats="<u4,<f4,<f4,<f4").tobytes()


# Name: the file, the topic, the payload, and the point that it is for.
EXAMPLES = {
    "ncd": ("ncd", "sensors/ncd", {"sensor_data": NCD}, "00:13:a2:01"),
    "ncd probe": ("ncd", "sensors/ncd", {"sensor_data": NCD | {"probe": 2}}, "00:13:a2:01.2"),
    "ncd rows": ("ncd", "sensors/ncd", {"sensor_data": NCD_ROWS}, "00:13:a2:01"),
    "single-axis": ("single-axis", "sensors/factory/line/2", FACTORY | {"value": XYZ["x"]}, "Mill_1.4"),
    "records": ("hobby", "sensors/fan/binary", records(), "fan"),
    "rows": ("hobby", "sensors/fan/rows", ROWS, "fan"),
}


def config_path(name):
    return Path(__file__).parents[1] / "deploy" / "sensors" / f"{EXAMPLES[name][0]}.toml"


def sensor_of(name):
    return sensor_for(load_config(config_path(name)), EXAMPLES[name][1])
