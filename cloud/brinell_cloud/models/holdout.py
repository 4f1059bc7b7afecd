"""Recordings that no version ever trains on, and how two versions compare on them."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from brinell.errors import InputError
from brinell.machine.bearing import Bearing
from brinell.models.runtime import Model
from brinell_cloud.store.database import Row
from brinell_cloud.training.examples import Example

# One specimen in four once a label has three; failing that, one recording in five.
SPECIMEN_SHARE, LEAST_SPECIMENS, RECORDING_SHARE = 4, 3, 5


def assign(recordings: Sequence[Row]) -> dict[str, bool]:
    """Whether to hold out each labelled recording that has no side yet. A side, once given, is for good."""
    by_specimen, by_label = defaultdict(list), defaultdict(list)
    for row in recordings:
        by_label[row["label"]].append(row)
        if row["specimen"]:
            by_specimen[row["specimen"]].append(row)
    sides = {name: {row["held_out"] for row in members} - {None} for name, members in by_specimen.items()}
    held = {name for name, seen in sides.items() if seen == {True}}
    specimens = {label: {row["specimen"] for row in members} - {None} for label, members in by_label.items()}

    def can_spare(name: str) -> bool:
        return all(len(specimens[row["label"]] - held) >= LEAST_SPECIMENS for row in by_specimen[name])

    for label in sorted(by_label):
        for name in sorted(specimens[label] - held, reverse=True):
            if (
                not sides[name]
                and can_spare(name)
                and len(specimens[label] & held) < max(1, len(specimens[label]) // SPECIMEN_SHARE)
            ):
                held.add(name)

    verdicts: dict[str, bool] = {}
    for label, members in by_label.items():
        fresh = [row for row in members if row["held_out"] is None]
        owed = (
            0
            if specimens[label] & held
            else len(members) // RECORDING_SHARE - sum(bool(row["held_out"]) for row in members)
        )
        latest = {row["id"] for row in fresh[::-1][: max(owed, 0)]}
        verdicts |= {row["id"]: row["specimen"] in held or row["id"] in latest for row in fresh}
    return verdicts


def compare(new: Model, active: Model | None, held_out: Sequence[Example], trained_specimens: set[str | None]) -> Row:
    """Each version's share of right windows, averaged over labels, on unseen specimens and on all that is held out."""
    unseen = [example for example in held_out if example.specimen and example.specimen not in trained_specimens]
    comparison: Row = {"active_version": active and active.card.version}
    for name, examples in (("specimens", unseen), ("recordings", held_out)):
        count = len({example.specimen for example in examples}) if name == "specimens" else len(examples)
        scores = (
            {"count": count, "new": _score(new, examples), "active": active and _score(active, examples)}
            if examples
            else None
        )
        comparison[name] = scores
    return comparison


def verdict(comparison: Row) -> tuple[bool, str]:
    """Whether the new version becomes active by itself, and why."""
    if comparison["active_version"] is None:
        return True, "It became active, because no other version was."
    rival, specimens = f"version {comparison['active_version']}", comparison["specimens"]
    if not specimens:
        return False, f"It waits for you: no whole specimen is held out yet on which to compare it with {rival}."
    worse = [name for name in ("specimens", "recordings") if comparison[name]["new"] < comparison[name]["active"]]
    scores = comparison[name := worse[0] if worse else "specimens"]
    outcome = f"it got {scores['new']:.1%} on held-out {name}, and {rival} got {scores['active']:.1%}."
    return (False, f"It waits for you: {outcome}") if worse else (True, f"It became active: {outcome}")


def _score(model: Model, examples: Sequence[Example]) -> float:
    shares = defaultdict(list)
    for example in examples:
        shares[example.label].append(_share_right(model, example))
    return fmean(map(fmean, shares.values()))


def _share_right(model: Model, example: Example) -> float:
    """A recording that does not fit the model counts as wrong."""
    try:
        windows = model.classify(example.recording, Bearing.parse(example.bearing) if example.bearing else None).windows
    except InputError:
        return 0.0
    return fmean(window.label == example.label for window in windows)
