"""Whole diagnoses held against what was really wrong. An operator sees these, and not windows."""

from collections.abc import Sequence
from enum import IntEnum

from pydantic import BaseModel

from brinell.diagnosis.schema import FLAGGED, Diagnosis
from brinell.modes import NO_FAULT


class Outcome(IntEnum):
    WRONG = -1
    UNDECIDED = 0
    RIGHT = 1


class Tally(BaseModel):
    right: int
    wrong: int
    undecided: int
    flagged: int
    """Healthy recordings that came out as `fault`, `suspect` or `unfamiliar`."""

    def __str__(self) -> str:
        return f"{self.right} right, {self.wrong} wrong, {self.undecided} undecided"


def outcome(fault: str, found: Diagnosis) -> Outcome:
    named = [NO_FAULT] if found.state == "normal" else found.faults
    return Outcome.RIGHT if fault in named else Outcome.WRONG if named else Outcome.UNDECIDED


def tally(faults: Sequence[str], diagnoses: Sequence[Diagnosis]) -> Tally:
    pairs = list(zip(faults, diagnoses, strict=True))
    outcomes = [outcome(fault, found) for fault, found in pairs]
    return Tally(
        right=outcomes.count(Outcome.RIGHT),
        wrong=outcomes.count(Outcome.WRONG),
        undecided=outcomes.count(Outcome.UNDECIDED),
        flagged=sum(fault == NO_FAULT and found.state in FLAGGED for fault, found in pairs),
    )
