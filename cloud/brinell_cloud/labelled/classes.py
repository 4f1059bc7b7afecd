"""The class table: for each label, what a job would make of it."""

from collections import Counter, defaultdict

from pydantic import BaseModel

from brinell_cloud.labelled.holdout import ENOUGH_SPECIMENS
from brinell_cloud.labelled.selection import ENOUGH_RECORDINGS, TOO_FEW, Selection
from brinell_cloud.store.tables import Recording


class LabelClass(BaseModel):
    label: str
    fault: str | None
    recordings: int
    usable: int
    specimens: int
    held_out: int
    shortest: int
    left_out: dict[str, str]
    """Why, by the recording's id."""
    missing: str | None
    """What training still lacks."""


def classes(selection: Selection) -> list[LabelClass]:
    by_label = defaultdict(list)
    for row in selection.labelled:
        by_label[row.label or ""].append(row)
    obstacle = selection.obstacle
    return [
        LabelClass(
            label=label,
            fault=rows[0].fault,
            recordings=len(rows),
            usable=sum(row.id not in selection.left_out for row in rows),
            specimens=len({row.specimen for row in rows} - {None}),
            held_out=sum(bool(row.held_out) for row in rows),
            shortest=min(row.samples for row in rows),
            left_out={row.id: selection.left_out[row.id] for row in rows if row.id in selection.left_out},
            missing=_missing(rows, selection.left_out, obstacle),
        )
        for label, rows in sorted(by_label.items())
    ]


def _missing(rows: list[Recording], left_out: dict[str, str], obstacle: str | None) -> str | None:
    if not (usable := [row for row in rows if row.id not in left_out]):
        if few := [row for row in rows if left_out[row.id] == TOO_FEW]:
            lacking = max(ENOUGH_RECORDINGS - sum(not row.held_out for row in few), 1)
            return f"Needs {lacking} more recording(s) to train on."
        [(why, _)] = Counter(left_out[row.id] for row in rows).most_common(1)
        return f"No recording is usable: {why}."
    if obstacle:
        return f"This label is ready, but {obstacle}."
    if not rows[0].fault:
        return "Say which fault this label stands for, or the model cannot name one by it."
    if (lacking := ENOUGH_SPECIMENS - len({row.specimen for row in usable} - {None})) > 0:
        return f"Trains now; {lacking} more specimen(s) would allow a test on an unseen bearing."
    return None
