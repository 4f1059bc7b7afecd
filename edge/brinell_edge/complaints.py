"""Passing trouble: it is logged, and stays in the gateway's status for a while."""

import logging
import time
from collections import deque
from typing import NamedTuple

_REPEAT_SECONDS, _SHOWN_SECONDS = 60, 120
_MOST = 10
log = logging.getLogger(__name__)


class _Complaint(NamedTuple):
    time: float
    subject: str
    text: str


class Complaints:
    def __init__(self) -> None:
        self._recent: deque[_Complaint] = deque(maxlen=_MOST)

    def add(self, subject: str, detail: str, cause: Exception | None = None) -> None:
        """Once a minute for each subject, and for ten subjects at most. A ``cause`` is logged with its traceback."""
        now = time.monotonic()
        subjects = [earlier.subject for earlier in list(self._recent) if now - earlier.time < _REPEAT_SECONDS]
        if len(subjects) < _MOST and subject not in subjects:
            text = f"{subject}: {detail[:400].encode('unicode_escape').decode()}"
            self._recent.append(_Complaint(now, subject, text))
            log.warning("%s", text, exc_info=cause)

    def current(self) -> list[str]:
        now = time.monotonic()
        return list({c.subject: c.text for c in list(self._recent) if now - c.time < _SHOWN_SECONDS}.values())
