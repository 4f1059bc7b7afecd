"""Recordings that no version ever trains on, and how two versions compare on them."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from brinell.errors import InputError
from brinell.machine.bearing import known_figures
from brinell.models.runtime import Model
from brinell_cloud.store.documents import Comparison, HeldOutScores
from brinell_cloud.store.tables import Recording
from brinell_cloud.training.examples import Example

# One specimen in four once a label has three; failing that, one recording in five.
SPECIMEN_SHARE, LEAST_SPECIMENS, RECORDING_SHARE = 4, 3, 5


def assign(recordings: Sequence[Recording]) -> dict[str, bool]:
    """Whether to hold out each labelled recording that has no side yet. A side, once given, is for good."""
    by_specimen, by_label = defaultdict(list), defaultdict(list)
    for row in recordings:
        by_label[row.label or ""].append(row)
        if row.specimen:
            by_specimen[row.specimen].append(row)
    sides = {name: {row.held_out for row in members} - {None} for name, members in by_specimen.items()}
    held = {name for name, seen in sides.items() if seen == {True}}
    specimens = {label: {row.specimen for row in members if row.specimen} for label, members in by_label.items()}

    def can_spare(name: str) -> bool:
        return all(len(specimens[row.label or ""] - held) >= LEAST_SPECIMENS for row in by_specimen[name])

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
        fresh = [row for row in members if row.held_out is None]
        owed = (
            0
            if specimens[label] & held
            else len(members) // RECORDING_SHARE - sum(bool(row.held_out) for row in members)
        )
        latest = {row.id for row in fresh[::-1][: max(owed, 0)]}
        verdicts |= {row.id: row.specimen in held or row.id in latest for row in fresh}
    return verdicts


def compare(
    new: Model, active: Model | None, held_out: Sequence[Example], trained_specimens: set[str | None]
) -> Comparison:
    """Each version's share of right windows, averaged over labels, on unseen specimens and on all that is held out."""

    def scores(examples: Sequence[Example], count: int) -> HeldOutScores | None:
        if not examples:
            return None
        return HeldOutScores(
            count=count, new=_score(new, examples), active=_score(active, examples) if active else None
        )

    unseen = [example for example in held_out if example.specimen and example.specimen not in trained_specimens]
    return Comparison(
        active_version=active.card.version if active else None,
        specimens=scores(unseen, len({example.specimen for example in unseen})),
        recordings=scores(held_out, len(held_out)),
    )


def verdict(comparison: Comparison) -> tuple[bool, str]:
    """Whether the new version becomes active by itself, and why."""
    if comparison.active_version is None:
        return True, "It became active, because no other version was."
    rival = f"version {comparison.active_version}"
    if not comparison.specimens or not comparison.recordings:
        return False, f"It waits for you: no whole specimen is held out yet on which to compare it with {rival}."
    tests = {"specimens": comparison.specimens, "recordings": comparison.recordings}
    worse = [name for name, scores in tests.items() if scores.new < (scores.active or 0)]
    scores = tests[name := worse[0] if worse else "specimens"]
    outcome = f"it got {scores.new:.1%} on held-out {name}, and {rival} got {scores.active:.1%}."
    return (False, f"It waits for you: {outcome}") if worse else (True, f"It became active: {outcome}")


def _score(model: Model, examples: Sequence[Example]) -> float:
    shares = defaultdict(list)
    for example in examples:
        shares[example.label].append(_share_right(model, example))
    return fmean(map(fmean, shares.values()))


def _share_right(model: Model, example: Example) -> float:
    """A recording that does not fit the model counts as wrong."""
    try:
        windows = model.classify(example.recording, known_figures(example.bearing)).windows
    except InputError:
        return 0.0
    return fmean(window.label == example.label for window in windows)
