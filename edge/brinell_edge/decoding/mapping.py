"""From a sensor's own topic and payload to samples, as a `[[sensors]]` section describes them."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from brinell.dsp.checks import MAX_CHANNELS
from brinell.errors import InputError
from brinell.messages import samples
from brinell.messages.topics import check_name, samples_topic
from brinell.recording import OverallValues, Recording
from brinell.units import VELOCITY_SCALES, Unit, in_celsius
from brinell_edge.decoding.paths import number_at, number_or_none, value_at

NumberType = Literal["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6}
_MAX_PIECES = 64
# A value in a point's id, with the mark that parts it from what stands before.
_ID_PART = re.compile(r"([_.:-]?)\{([^{}]+)\}")
# In seconds: what firmware rounds its stamps to, the coarsest first.
_ROUNDINGS = (1e-3, 1e-4, 1e-5)


@dataclass(frozen=True)
class Piece:
    """Samples with no gap inside."""

    recording: Recording
    place: float | None = None
    """In samples along a stream: exact if it comes from a counter, and within ``slack`` if from a clock."""
    slack: float = 0
    is_burst: bool = True
    flaw: str | None = None
    """Why the burst must not be analysed."""


class Sensor(BaseModel):
    """A path names a place in a JSON payload, such as `data.axes.0`; see `brinell_edge.decoding.paths`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    topic: str
    """An MQTT filter, in which `{point}` may stand for the level that is the point's id."""
    point: str = "{point}"
    """The id: `{point}` is that level, and any other `{path}` a value in the payload."""
    format: Literal["brinell", "json", "binary"] = "json"
    channels: dict[str, str] = {}
    """JSON: each channel's path."""
    rms: dict[str, str] = {}
    velocity_rms: dict[str, str] = {}
    """JSON with no samples: the path of each channel's RMS, of acceleration and of velocity."""
    velocity_unit: Literal["mm/s", "m/s", "in/s"] = "mm/s"
    fields: dict[str, NumberType] = {}
    """Binary: one record. `time` is the record's clock, a name that starts with _ is skipped, the rest are channels."""
    byte_order: Literal["little", "big"] = "little"
    interleaved: bool = True
    header_bytes: int = Field(0, ge=0)
    scale: float = Field(1, gt=0)
    unit: Unit | None = None
    sample_rate: float | str | None = None
    interval: float | str | None = None
    """Between samples, in ``time_unit``. Like the rate, it is a number or a path."""
    time: str | None = None
    time_unit: Literal["s", "ms", "us"] = "s"
    rpm: str | None = None
    load: str | None = None
    temperature: str | None = None
    temperature_unit: Literal["C", "F", "K"] = "C"
    first_sample: str | None = None
    join: Literal["counter", "time", "arrival"] = "counter"
    """How messages form a stream. With `counter` and no ``first_sample``, each is a burst."""
    total_samples: str | None = None
    received_percent: str | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        levels = self.filter.split("/")
        if any(
            re.search(r"[+#{}\x00]", level) and level != "+" for level in levels[: -1 if levels[-1] == "#" else None]
        ):
            raise ValueError("in a topic, +, # and {point} each take a whole level, and # only the last")
        if not self.topic or ("{point}" in self.point and "{point}" not in self.topic):
            raise ValueError("put {point} in the topic, or set point to the id or to a {path} in the payload")
        if self._valued_channels:
            if self.format != "json" or self.channels or len(self._valued_channels) > MAX_CHANNELS:
                raise ValueError(f"rms and velocity_rms take up to {MAX_CHANNELS} paths in JSON, in place of channels")
            if self.unit in VELOCITY_SCALES:
                raise ValueError("unit is that of rms, an acceleration; give a velocity's as velocity_unit")
            return self
        if self.format != "brinell" and (self.sample_rate is None) == (self.interval is None):
            raise ValueError("give either sample_rate or interval")
        if self.format == "json" and not self.channels:
            raise ValueError('name the channels and their paths, as in channels = { x = "data.x" }')
        if self.format == "binary" and not self._recorded_channels:
            raise ValueError('describe a record, as in fields = { x = "int16", y = "int16", z = "int16" }')
        if self.join == "time" and not self.time and "time" not in self.fields:
            raise ValueError("to join by time, give the time's path or a field named time")
        return self

    @cached_property
    def filter(self) -> str:
        return self.topic.replace("{point}", "+")

    @cached_property
    def _recorded_channels(self) -> list[str]:
        return [name for name in self.fields if name != "time" and not name.startswith("_")]

    @cached_property
    def _valued_channels(self) -> tuple[str, ...]:
        return tuple(self.rms | self.velocity_rms)

    def decode(self, topic: str, payload: bytes) -> tuple[str, list[Piece] | OverallValues]:
        """The point's id, and its RMS values or its samples. Those are cut wherever the sensor's clock jumps."""
        document = samples.parse_json(payload) if self.format == "json" else None
        point = check_name(self._id(topic, document))
        if self.format == "brinell":
            frame = samples.decode(payload)
            return point, [Piece(frame.recording, frame.first_sample, is_burst=frame.first_sample is None)]
        if self._valued_channels:
            return point, self._values(document)
        channels, stamps = self._unpack(payload) if self.format == "binary" else self._pick(document)
        facts = {key: value_at(document, getattr(self, key)) for key in ("rpm", "first_sample") if getattr(self, key)}
        first_stamp = stamps[0] if isinstance(stamps, np.ndarray) and len(stamps) else stamps
        facts |= {"sample_rate": self._rate(document), "unit": self.unit, "time": self._seconds(first_stamp)}
        facts |= self._process_values(document)
        with np.errstate(all="ignore"):
            frame = samples.build_frame(facts, samples.to_samples(list(channels.values())) * self.scale, list(channels))
        recording = frame.recording
        if self.join == "time":
            return point, self._by_time(recording, stamps if isinstance(stamps, np.ndarray) else facts["time"])
        is_burst = self.join == "counter" and frame.first_sample is None
        return point, [Piece(recording, frame.first_sample, is_burst=is_burst, flaw=self._missing(document, recording))]

    def _values(self, document: Any) -> OverallValues:
        def each(paths: dict[str, str], factor: float) -> tuple[float | None, ...]:
            numbers = (number_or_none(document, paths.get(name)) for name in self._valued_channels)
            return tuple(None if number is None else number * factor for number in numbers)

        values = OverallValues(
            self._valued_channels,
            each(self.rms, self.scale),
            each(self.velocity_rms, 1000 * VELOCITY_SCALES[self.velocity_unit]),
            self.unit,
            number_or_none(document, self.rpm),
            samples.to_time(self._seconds(value_at(document, self.time) if self.time else None)),
        )
        return samples.with_process_values(values, self._process_values(document))

    def _process_values(self, document: Any) -> dict[str, Any]:
        """One that is missing or no number costs no samples."""
        values: dict[str, Any] = {}
        for name, path in (("load", self.load), ("temperature", self.temperature)):
            try:
                number = number_or_none(document, path)
                is_converted = number is not None and name == "temperature"
                values[name] = in_celsius(number or 0, self.temperature_unit) if is_converted else number
            except InputError:
                values[name] = f"at {path}"
        return values

    def _id(self, topic: str, document: Any) -> str:
        if self.point == "{point}":
            return self._id_part("", "point", topic, document)
        return _ID_PART.sub(lambda found: self._id_part(found[1], found[2], topic, document), self.point)

    def _id_part(self, mark: str, path: str, topic: str, document: Any) -> str:
        if path == "point":
            return mark + topic.split("/")[self.topic.split("/").index("{point}")]
        if (value := value_at(document, path)) is None and path.endswith("?"):
            return ""
        if not isinstance(value, str | int):
            raise InputError(f"{path} cannot be part of a point's id")
        return mark + str(value).replace(" ", "_")

    def _pick(self, document: Any) -> tuple[dict[str, Any], Any]:
        stamps = value_at(document, self.time) if self.time else None
        channels = {name: value_at(document, path) for name, path in self.channels.items()}
        return channels, samples.to_samples([stamps])[0] if isinstance(stamps, list) else stamps

    def _unpack(self, payload: bytes) -> tuple[dict[str, Any], Any]:
        samples.check_size(payload)
        order = "<" if self.byte_order == "little" else ">"
        types = [(name, np.dtype(kind).newbyteorder(order)) for name, kind in self.fields.items()]  # type: ignore[arg-type]
        size = np.dtype(types).itemsize
        count, extra = divmod(len(payload) - self.header_bytes, size)
        if count < 1 or extra:
            raise InputError(
                f"{len(payload)} bytes are not a header of {self.header_bytes} and whole records of {size}"
            )
        layout = types if self.interleaved else [(name, kind, (count,)) for name, kind in types]
        records = np.frombuffer(payload, np.dtype(layout), offset=self.header_bytes)
        stamps = records["time"].ravel().astype(np.float64) if "time" in self.fields else None
        return {name: records[name].ravel() for name in self._recorded_channels}, stamps

    def _rate(self, document: Any) -> float:
        if self.sample_rate is not None:
            return number_at(document, self.sample_rate)
        if not (interval := number_at(document, self.interval or 0)) > 0:
            raise InputError(f"the interval must be above 0, not {interval:g}")
        return float(f"{1 / interval / _SECONDS[self.time_unit]:.9g}")

    def _seconds(self, stamp: Any) -> float | None:
        try:
            if isinstance(stamp, str) and not stamp.replace(".", "", 1).isdecimal():
                moment = samples.to_time(datetime.fromisoformat(stamp))
                return moment.timestamp() if moment else None
            return None if stamp is None else float(stamp) * _SECONDS[self.time_unit]
        except (ValueError, TypeError, OverflowError) as error:
            raise InputError(f"the time {str(stamp)[:40]!r} is neither a number nor an ISO 8601 date") from error

    def _by_time(self, recording: Recording, stamps: np.ndarray | float | None) -> list[Piece]:
        rate = recording.sample_rate
        if stamps is None:
            raise InputError("the message has no time to join it by")
        if not isinstance(stamps, np.ndarray):  # One stamp a message can show a lost message, but not a lost sample.
            slack = max(len(recording) / 2, 0.5 + _rounding(np.array([stamps])) * rate)
            return [Piece(recording, stamps * rate, slack, is_burst=False)]
        if len(stamps) != len(recording) or not (np.abs(stamps) < 1e19).all():
            raise InputError("there must be one time for each sample")
        unit = _SECONDS[self.time_unit]
        places = stamps * unit * rate
        slack = 0.5 + rate * max(unit if (stamps % 1 == 0).all() else 0, _rounding(stamps * unit))
        jumps = np.flatnonzero(np.abs(np.diff(places) - 1) > slack) + 1
        if len(jumps) >= _MAX_PIECES:
            raise InputError(f"the times in the message do not fit a rate of {rate:g} Hz; check time_unit and the rate")
        edges = pairwise([0, *jumps.tolist(), len(recording)])
        # The drift within a piece widens its slack: a clock a little off its nominal rate is not a gap.
        return [
            Piece(
                recording.cut(start, stop),
                places[start],
                slack + abs(places[stop - 1] - places[start] - (stop - 1 - start)),
                is_burst=False,
            )
            for start, stop in edges
        ]

    def _missing(self, document: Any, recording: Recording) -> str | None:
        if (total := number_or_none(document, self.total_samples) or 0) > len(recording):
            return f"The burst is incomplete: {len(recording)} of {total:g} samples arrived."
        if (share := number_or_none(document, self.received_percent)) is not None and share < 100:
            return f"The burst is incomplete: {share:g}% of it arrived, and the gaps are not marked."
        return None


NATIVE = Sensor(topic=samples_topic("{point}"), format="brinell")


def number_in(payload: bytes, path: str | None) -> float:
    return number_at(samples.parse_json(payload), path or "")


def _rounding(seconds: np.ndarray) -> float:
    """The step that stamps were rounded to, as far as they show one."""
    return next((step for step in _ROUNDINGS if (np.abs((seconds / step + 0.5) % 1 - 0.5) < 0.04).all()), 0)
