"""What a survey says of each source."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from brinell.recording import OverallValues
from brinell_edge.decoding.mapping import Piece

_MOST_NAMED = 8
# Of the points that one filter brings, no more are counted than this.
_MOST_COUNTED = 10_000


class Line(NamedTuple):
    verdict: Literal["ok", "missing", "broken", "note"]
    subject: str
    text: str

    @property
    def is_trouble(self) -> bool:
        return self.verdict in ("missing", "broken")

    def __str__(self) -> str:
        return f"{self.verdict:8} {self.subject}: {self.text}"


@dataclass
class Tally:
    """Of one filter."""

    messages: int = 0
    retained: int = 0
    rejected: int = 0
    first_error: str = ""
    points: set[str] = field(default_factory=set)

    def hear(self, point: str) -> None:
        self.messages += 1
        if len(self.points) < _MOST_COUNTED:
            self.points.add(point)

    def reject(self, topic: str, error: Exception) -> None:
        self.rejected += 1
        self.first_error = self.first_error or f"on {topic:.100}: {error!s:.400}"

    def lines(self, subject: str, *, is_expected: bool) -> list[Line]:
        lines = []
        if self.messages:
            names = ", ".join(sorted(self.points)[:_MOST_NAMED])
            more = f" and {len(self.points) - _MOST_NAMED} more" * (len(self.points) > _MOST_NAMED)
            lines.append(Line("ok", subject, f"{self.messages} message(s), from {names}{more}"))
        if self.rejected:
            lines.append(Line("broken", subject, f"{self.rejected} rejected, the first {self.first_error}"))
        ignored = f" but {self.retained} retained message(s), which the agent ignores" * bool(self.retained)
        return lines or [Line("missing" if is_expected else "note", subject, f"nothing heard{ignored}")]


def described(heard: Piece | OverallValues) -> Line:
    """With no subject."""
    if isinstance(heard, OverallValues):
        return Line("ok", "", f"RMS values of {', '.join(heard.channels)}")
    recording = heard.recording
    text = (
        f"{'a burst' if heard.is_burst else 'a stream, in parts'} of {len(recording)} samples at "
        f"{recording.sample_rate:g} Hz, channels {', '.join(recording.channels)}, unit {recording.unit or 'unknown'}"
    )
    return Line("broken", "", f"{text}. {heard.flaw}") if heard.flaw else Line("ok", "", text)
