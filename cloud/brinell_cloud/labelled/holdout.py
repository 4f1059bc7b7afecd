"""Recordings that no version ever trains on. A side, once a job has given it, is for good."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from brinell.modes import NO_FAULT
from brinell_cloud.plant.labels import BY_BASELINE
from brinell_cloud.store.tables import Recording

# One specimen in four once a label has three; failing that, one recording in five.
SPECIMEN_SHARE, ENOUGH_SPECIMENS, RECORDING_SHARE = 4, 3, 5

# Whether these recordings of one label are enough to train on.
IsEnough = Callable[[list[Recording]], bool]


def held_out(usable: Sequence[Recording], labelled: Sequence[Recording], is_enough: IsEnough) -> set[str]:
    """The ids among ``usable``, which is oldest first. No new choice leaves a label too little to train on."""
    by_label = defaultdict(list)
    for row in usable:
        by_label[row.label or ""].append(row)
    specimens, held = _whole_specimens(by_label, labelled, is_enough), set[str]()
    for members in by_label.values():
        if any(row.specimen in specimens for row in members):
            new = {row.id for row in members if row.held_out is None and row.specimen in specimens}
            new -= {row.id for row in members if _is_a_correction(row)}
        else:
            owed = len(members) // RECORDING_SHARE - sum(bool(row.held_out) for row in members)
            new = set([row.id for row in reversed(members) if row.held_out is None][: max(owed, 0)])
        held |= {row.id for row in members if row.held_out}
        # A new fault is learned even if its machine is one that is held out.
        if is_enough([row for row in members if row.id not in held and row.id not in new]):
            held |= new
    return held


def _is_a_correction(row: Recording) -> bool:
    """A person has called healthy what was flagged. Only a model that has trained on that machine can quiet it."""
    return row.fault == NO_FAULT and row.state in ("suspect", "unfamiliar") and row.labelled_by != BY_BASELINE


def _is_held(row: Recording, specimens: set[str]) -> bool:
    return row.specimen in specimens if row.held_out is None else row.held_out


def _whole_specimens(
    by_label: dict[str, list[Recording]], labelled: Sequence[Recording], is_enough: IsEnough
) -> set[str]:
    sides = defaultdict(set)
    for row in labelled:
        if row.specimen and row.held_out is not None:
            sides[row.specimen].add(row.held_out)
    held = {name for name, given in sides.items() if given == {True}}
    corrected = {row.specimen for row in labelled if _is_a_correction(row)}
    specimens = {label: {row.specimen for row in members if row.specimen} for label, members in by_label.items()}

    def can_spare(name: str, label: str) -> bool:
        without = held | {name}
        rest = [row for row in by_label[label] if not _is_held(row, without)]
        return len(specimens[label] - held) >= ENOUGH_SPECIMENS and is_enough(rest)

    for _, own in sorted(specimens.items()):
        for name in sorted(own - sides.keys() - held - corrected, reverse=True):
            is_owed = len(own & held) < max(1, len(own) // SPECIMEN_SHARE)
            if is_owed and all(can_spare(name, other) for other in specimens if name in specimens[other]):
                held.add(name)
    return held
