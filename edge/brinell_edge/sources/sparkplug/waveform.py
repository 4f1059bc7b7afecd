"""From one point's arrays, which may come one by one, to pieces of samples."""

import zlib
from collections import Counter, deque
from typing import NamedTuple

import numpy as np

from brinell.errors import InputError
from brinell.messages.samples import build_frame, to_samples
from brinell_edge.config.tags import Waveform
from brinell_edge.decoding.mapping import Piece
from brinell_edge.sparkplug.reading import Metric

# The axes of one burst are stamped no further apart than this, or than the burst is long for each of them.
_SAME_BURST_SECONDS = 2.0
# How many bursts are known again when a birth or a replay repeats them.
_REMEMBERED = 32
# Sparkplug's stamps are whole milliseconds.
_STAMP_SECONDS = 1e-3


class Heard(NamedTuple):
    point: str
    piece: Piece
    digest: int
    """Stands for the samples and their time."""


class _Part(NamedTuple):
    """One channel's samples, or the counter."""

    content: np.ndarray | float
    time: float | None


class WaveformReader:
    def __init__(self, point: str, settings: Waveform, counters: Counter[str]) -> None:
        self.point, self.settings, self._counters = point, settings, counters
        self._needed = [*settings.channels.values(), *filter(None, [settings.first_sample])]
        self._rate = None if isinstance(settings.sample_rate, str) else settings.sample_rate
        # By `is_historical`: a node may replay its history between the axes of a live burst.
        self._parts: dict[bool, dict[str, _Part]] = {False: {}, True: {}}
        self._recent: deque[tuple[float | None, int]] = deque(maxlen=_REMEMBERED)
        """The time and the digest of the last bursts."""
        self._in_last_birth: int | None = None
        self._has_history = False
        self.in_birth: str | None = None
        """In words, the waveform that the last birth held."""
        self.incomplete: str | None = None
        """What the last call found to be missing from an earlier waveform."""

    def take(self, metrics: dict[str, Metric]) -> Heard | None:
        """``metrics`` are by name, and either all live or all historical."""
        self.incomplete = None
        if not (found := self._gather(metrics)):
            return None
        piece, time, digest = found
        if piece.is_burst and time and (time, digest) in self._recent:
            self._counters["duplicates"] += 1
            return None
        return self._remembered(piece, time, digest)

    def take_birth(self, metrics: dict[str, Metric]) -> Heard | None:
        """A birth repeats the last waveform, often under a new stamp, or holds a placeholder.

        It counts only if it is known to be new, as from a sensor that connects for each burst.
        """
        self._parts[False].clear()
        self.incomplete, had_history, self._has_history = None, self._has_history, True
        if isinstance(self.settings.sample_rate, str):
            self._rate = None
        found = self._gather(metrics)
        self._parts[False].clear()
        if not found:
            return None
        piece, time, digest = found
        is_repeated = digest == self._in_last_birth or any(digest == known for _, known in self._recent)
        is_overtaken = any(time and stamp and time <= stamp for stamp, _ in self._recent)
        self._in_last_birth = digest
        self.in_birth = f"{len(piece.recording)} samples at {piece.recording.sample_rate:g} Hz"
        is_placeholder = not np.ptp(piece.recording.samples, axis=1).any()
        if not had_history or is_repeated or is_overtaken or is_placeholder or not piece.is_burst:
            self._counters["stale"] += 1
            return None
        return self._remembered(piece, time, digest)

    def _remembered(self, piece: Piece, time: float | None, digest: int) -> Heard:
        self._has_history = True
        self._recent.append((time, digest))
        return Heard(self.point, piece, hash((time, digest)))

    def _gather(self, metrics: dict[str, Metric]) -> tuple[Piece, float | None, int] | None:
        rate = self._rate_among(metrics)
        arrived = {name: metrics[name] for name in self._needed if name in metrics}
        if not arrived:
            return None
        is_historical = next(iter(arrived.values())).is_historical
        new = {name: part for name, metric in arrived.items() if (part := self._part(metric))}
        if is_historical and (self.settings.is_stream or not all(part.time for part in new.values())):
            self._counters["stale"] += 1  # It would break the live stream up, or pass for the present.
            return None
        parts = self._parts[is_historical]
        if parts and new and (parts.keys() & new.keys() or not self._belong_together(parts | new, rate)):
            self._counters["incomplete"] += 1
            self.incomplete = f"A waveform came without {', '.join(n for n in self._needed if n not in parts)}."
            parts.clear()
        parts |= new
        if len(parts) < len(self._needed):
            return None
        self._parts[is_historical] = {}
        return self._piece(parts, rate)

    def _rate_among(self, metrics: dict[str, Metric]) -> float | None:
        name = self.settings.sample_rate
        if not isinstance(name, str) or not (metric := metrics.get(name)):
            return self._rate
        if not metric.is_historical:
            self._rate = None  # Should the new one be unusable, the old one no longer holds.
        rate = None if metric.doubt else metric.number()
        if not metric.is_historical:
            self._rate = rate
        return rate

    def _part(self, metric: Metric) -> _Part | None:
        if metric.doubt:
            return None
        if metric.name == self.settings.first_sample:
            return _Part(metric.number(), metric.time)
        samples = metric.array(self.settings.sample_type)
        return _Part(samples, metric.time) if len(samples) else None

    def _belong_together(self, parts: dict[str, _Part], rate: float | None) -> bool:
        times = [part.time for part in parts.values() if part.time]
        seconds = max(np.size(part.content) for part in parts.values()) / rate if rate else 0
        apart = seconds / 2 if self.settings.is_stream else max(_SAME_BURST_SECONDS, seconds * len(self._needed))
        return not times or max(times) - min(times) <= apart

    def _piece(self, parts: dict[str, _Part], rate: float | None) -> tuple[Piece, float | None, int]:
        settings = self.settings
        if rate is None:
            raise InputError(f"the rate is not known: {settings.sample_rate} has no value")
        time = parts[self._needed[0]].time
        counter = parts[settings.first_sample].content if settings.first_sample else None
        facts = {"sample_rate": rate, "unit": settings.unit, "time": time, "first_sample": counter}
        with np.errstate(all="ignore"):
            samples = to_samples([parts[name].content for name in settings.channels.values()]) * settings.scale
        frame = build_frame(facts, samples, list(settings.channels))
        if settings.join == "counter":
            piece = Piece(frame.recording, frame.first_sample, is_burst=frame.first_sample is None)
        elif time:  # One stamp for each array can show a lost array, but not a lost sample.
            slack = max(len(frame.recording) / 2, 0.5 + _STAMP_SECONDS * rate)
            piece = Piece(frame.recording, time * rate, slack, is_burst=False)
        else:
            raise InputError("the array has no time to join it by")
        return piece, time, zlib.crc32(samples.data)
