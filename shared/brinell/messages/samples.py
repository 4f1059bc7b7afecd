"""A message of samples, as JSON or as a binary frame. `docs/reference.md` gives both layouts."""

import math
import struct
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import orjson
import pydantic_core
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from brinell.errors import InputError, explain
from brinell.fields import in_a_zone
from brinell.recording import OverallValues, Recording
from brinell.units import ALL_SCALES

MAX_MESSAGE_BYTES = 16 * 2**20
# A message's samples as float32, were they one byte each, and a line of JSON about them.
MAX_WAVEFORM_BYTES = 4 * MAX_MESSAGE_BYTES + 4 * 2**20
MAGIC = b"BRN1"
# Magic, channels, sample type, unit, a spare byte, samples per channel, scale, rate, time, rpm, first sample.
_HEADER = struct.Struct("<4sBBBxIfdddq")
_TYPES = (np.dtype("<f4"), np.dtype("<i2"))
_UNITS = (None, *ALL_SCALES)
AXES = ("x", "y", "z")
# A clock that reads earlier than 2001 was never set, or counts from power-up.
EARLIEST, _LATEST = 978_307_200, 4_102_444_800


@dataclass(frozen=True)
class Frame:
    recording: Recording
    first_sample: int | None = None
    """Its place in a stream; None for a burst."""


class Facts(BaseModel):
    """What a JSON message says beside its samples."""

    model_config = ConfigDict(allow_inf_nan=False)

    sample_rate: float
    unit: str | None = None
    time: float | datetime | None = None
    rpm: float | None = None
    first_sample: int | None = Field(None, ge=0, lt=2**63)


def decode(payload: bytes) -> Frame:
    check_size(payload)
    return from_binary(payload) if payload.startswith(MAGIC) else from_document(parse_json(payload))


def parse_json(payload: bytes) -> Any:
    check_size(payload)
    with suppress(orjson.JSONDecodeError):  # It is twice as fast, but refuses the NaN that stands for a missing sample.
        return orjson.loads(payload)
    try:
        return pydantic_core.from_json(payload)
    except ValueError as error:
        raise InputError(f"the message is neither JSON nor a binary frame: {error}") from error


def check_size(payload: bytes) -> None:
    if len(payload) > MAX_MESSAGE_BYTES:
        raise InputError(f"the message is over the limit of {MAX_MESSAGE_BYTES >> 20} MB; send it in parts")


def from_document(document: Any) -> Frame:
    if not isinstance(document, dict) or not (axes := [axis for axis in AXES if axis in document]):
        raise InputError("the message needs a sample_rate, and samples in x, y or z")
    return build_frame(document, [document[axis] for axis in axes], axes)


def build_frame(facts: dict[str, Any], channels: Any, names: list[str] | tuple[str, ...]) -> Frame:
    try:
        known = Facts.model_validate(facts)
    except ValidationError as error:
        raise InputError(explain(error)) from error
    recording = Recording(
        to_samples(channels), known.sample_rate, tuple(names), known.unit, known.rpm, to_time(known.time)
    )
    return Frame(with_process_values(recording, facts), known.first_sample)


def with_process_values[Measured: Recording | OverallValues](measured: Measured, facts: dict[str, Any]) -> Measured:
    """With the `load` and the `temperature` among ``facts``. A bad one is left out, and costs no samples."""
    for name in ("load", "temperature"):
        if (value := facts.get(name)) is None:
            continue
        try:
            measured = replace(measured, **{name: float(value)})  # type: ignore[arg-type]
        except InputError, TypeError, ValueError, OverflowError:
            measured = replace(measured, remarks=(*measured.remarks, f"The {name} {value!s:.40} cannot be used."))
    return measured


def to_samples(channels: Any) -> np.ndarray:
    """A null becomes NaN: a sample that is missing."""
    if any(not isinstance(channel, list | np.ndarray) for channel in channels):
        raise InputError("each axis must be a list of samples; RMS values alone must be mapped as rms or velocity_rms")
    if len({len(channel) for channel in channels}) > 1:
        raise InputError(f"the axes differ in length: {', '.join(str(len(channel)) for channel in channels)} samples")
    try:
        samples = np.array([_numbers(channel) for channel in channels], np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"the samples must be numbers: {str(error)[:80]}") from error
    if not samples.size:
        raise InputError("the message holds no samples")
    return samples


def _numbers(channel: list[Any] | np.ndarray) -> list[Any] | np.ndarray:
    """NumPy takes three times as long over a list. It is left those that hold anything but numbers."""
    if isinstance(channel, list):
        with suppress(struct.error):
            return np.frombuffer(struct.pack(f"{len(channel)}d", *channel))
    return channel


def to_time(stamp: float | datetime | None) -> datetime | None:
    """From a date, or from seconds or milliseconds since 1970. A date with no zone is in UTC."""
    if isinstance(stamp, datetime):
        stamp = in_a_zone(stamp).timestamp()
    for seconds in (stamp or 0, (stamp or 0) / 1000):
        if EARLIEST <= seconds < _LATEST:
            return datetime.fromtimestamp(seconds, UTC)
    return None


def to_json(frame: Frame) -> bytes:
    recording = frame.recording
    if len(recording.samples) > len(AXES):
        raise InputError("a JSON message holds at most three channels; choose with `channels`, or send binary frames")
    facts = {"sample_rate": recording.sample_rate, "unit": recording.unit, "time": recording.time, "rpm": recording.rpm}
    facts |= {"load": recording.load, "temperature": recording.temperature}
    document = facts | {"first_sample": frame.first_sample} | dict(zip(AXES, recording.samples.tolist(), strict=False))
    return pydantic_core.to_json(
        {key: value for key, value in document.items() if value is not None}, inf_nan_mode="null"
    )


def to_binary(frame: Frame) -> bytes:
    recording = frame.recording
    header = _HEADER.pack(
        MAGIC,
        len(recording.samples),
        0,
        _UNITS.index(recording.unit),
        len(recording),
        1.0,
        recording.sample_rate,
        recording.time.timestamp() if recording.time else math.nan,
        math.nan if recording.rpm is None else recording.rpm,
        -1 if frame.first_sample is None else frame.first_sample,
    )
    return header + recording.samples.T.astype("<f4").tobytes()


def from_binary(payload: bytes) -> Frame:
    if len(payload) < _HEADER.size or not payload.startswith(MAGIC):
        raise InputError(f"the frame lacks its {_HEADER.size}-byte header")
    _, channels, kind, unit, count, scale, rate, time, rpm, first = _HEADER.unpack_from(payload)
    if kind >= len(_TYPES) or unit >= len(_UNITS) or not 0 < abs(scale) < math.inf:
        raise InputError("the frame's sample type, unit or scale is not valid")
    expected = _HEADER.size + channels * count * _TYPES[kind].itemsize
    if len(payload) != expected or not channels * count:
        raise InputError(f"the frame has {len(payload)} bytes, but its header announces {expected}")
    samples = np.frombuffer(payload, _TYPES[kind], offset=_HEADER.size).reshape(count, channels).T
    if kind or scale != 1:
        with np.errstate(all="ignore"):
            samples = np.multiply(samples, scale, dtype=np.float32)
    names = AXES[:channels] if channels <= len(AXES) else ()
    recording = Recording(samples, rate, names, _UNITS[unit], None if math.isnan(rpm) else rpm, to_time(time))
    return Frame(recording, None if first < 0 else first)
