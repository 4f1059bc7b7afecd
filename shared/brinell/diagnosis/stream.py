"""Diagnosing the spans of a stream. Each reaches the levels, the baseline and the model; the detectors take turns."""

import math
from dataclasses import replace

from brinell.diagnosis.look import Earlier, Look, Study, certainty_of
from brinell.diagnosis.study import STUDY_SECONDS, is_same_speed, spans_in_a_study, study
from brinell.diagnosis.verdict import Examination, examine
from brinell.diagnosis.witnesses import Witnesses
from brinell.recording import Recording

# However steady a machine seems, the detectors look again within so many seconds, and those that read tones within the
# second. A bearing's plain fault moves the levels, and is looked at at once.
LOOK_SECONDS, TONE_SECONDS = 60, 7
# After so many looks for levels that moved, a stream is restless: small moves wait for the tones' turn. One such look
# is forgotten in so many seconds.
RESTLESS_MOVES, MOVE_SECONDS = 3, 15
# A study begins with the stream, and then once in so many seconds. While one shows more than single spans do, the next
# follows it at once.
STUDY_INTERVAL = 300
# What a study found stands until the next can be made, and too briefly to open an alarm by itself.
STUDY_HOLDS = 1.2 * STUDY_SECONDS


class Stream:
    """One point's. Streams that begin together should differ in ``phase``, so that their looks do not coincide."""

    def __init__(self, phase: int = 0) -> None:
        self._phase, self._number = phase, -1
        self._look: Look | None = None
        self._looked_at = 0.0
        self._trusted = math.inf
        """For how many seconds the looks have agreed on the troubles. The last is carried no further than that, or
        what one span shows by chance would last long enough for an alarm.
        """
        self._moves = 0.0
        self._was_refused = False
        """The baseline wanted a lesson, and the last look was not fit for one."""
        self._study: Study | None = None
        self._until_study = 0.0
        self.gathered: list[Recording] = []
        """For the next study."""
        self.studies = 0

    @property
    def is_study_due(self) -> bool:
        return self._until_study <= 0

    def examine(
        self,
        span: Recording,
        number: int,
        time: float,
        witnesses: Witnesses,
        *,
        may_gather: bool = True,
        may_study: bool = True,
    ) -> Examination:
        """``number`` rises by 1 from a span to the one that follows it with no gap, and ``time`` is in seconds.

        The caller says whether it has the memory to gather spans, and the time to study them.
        """
        is_due, count = self._is_look_due(span, number, time), spans_in_a_study(span)
        self._move_on(span, number)
        if count > 1 and self.is_study_due and may_gather:
            self.gathered = [*self.gathered, span][-count:]
            if len(self.gathered) == count and self._is_plainly_damaged:
                self.gathered, self._until_study = [], STUDY_INTERVAL
            elif len(self.gathered) == count and may_study:
                self._make_study(witnesses)
        else:
            self.gathered = []
        self._until_study -= span.seconds
        is_learning = witnesses.is_learning and (is_due or not self._was_refused)
        are_tones_due = self._is_turn(span, number, TONE_SECONDS)
        is_restless = self._moves > RESTLESS_MOVES - 1 and not are_tones_due
        earlier = Earlier(None if is_due else self._look, are_tones_due, self._study, is_restless)
        examined = examine(span, replace(witnesses, earlier=earlier, is_learning=is_learning))
        self._note(examined, time, is_learning=is_learning)
        has_moved = bool(examined.look and not examined.look.age and not is_due and not examined.lessons)
        self._moves = min(max(self._moves - span.seconds / MOVE_SECONDS, 0) + has_moved, RESTLESS_MOVES + 1)
        return examined

    @property
    def _is_plainly_damaged(self) -> bool:
        """Look after look. A study could add nothing."""
        return bool(self._look and self._look.is_bearing_clear and self._trusted > 0)

    def _is_look_due(self, span: Recording, number: int, time: float) -> bool:
        if not (look := self._look) or look.age + span.seconds / 2 > self._trusted:
            return True
        # Where the speed is read from the signal, tones cannot be read without it.
        interval = LOOK_SECONDS if look.vitals and look.vitals.rpm else TONE_SECONDS
        return self._is_turn(span, number, interval) or abs(time - self._looked_at) > interval

    def _is_turn(self, span: Recording, number: int, interval: float) -> bool:
        return (number + self._phase) % max(int(interval / span.seconds), 1) == 0

    def _move_on(self, span: Recording, number: int) -> None:
        follows, self._number = number == self._number + 1, number
        if not follows or (self.gathered and not is_same_speed(self.gathered[0], span)):
            self.gathered, self._study = [], None
        elif self._study:
            age = self._study.age + span.seconds
            self._study = replace(self._study, age=age) if age <= STUDY_HOLDS else None

    def _make_study(self, witnesses: Witnesses) -> None:
        spans, self.gathered = self.gathered, []
        self._study, self.studies = study(spans, witnesses.place), self.studies + 1
        shown_anyway = certainty_of(self._look.bearing) if self._look else 0
        is_needed = self._study and certainty_of(self._study.detection) > shown_anyway
        self._until_study = 0 if is_needed else STUDY_INTERVAL

    def _note(self, examined: Examination, time: float, *, is_learning: bool) -> None:
        before, self._look = self._look, examined.look
        if not (look := examined.look):  # The machine stands, or the sensor is at fault.
            self.gathered, self._study = [], None
            return
        if not look.age:
            self._looked_at, self._was_refused = time, is_learning and not examined.lessons
        if look.troubles != (before.troubles if before else set()):
            self._trusted = 0
        elif before and not look.age:
            self._trusted += before.age + examined.diagnosis.seconds
