"""When a later version may become active with no person's word."""

import math

from brinell.modes import NO_FAULT
from brinell_cloud.plant.labels import spelling
from brinell_cloud.store.documents import CardInBrief, Comparison

# Held-out recordings whose fault is known.
ENOUGH_HELD_OUT = 8
# A version that is no better shows such a lead at most this often. Three verdicts gained and none lost is the least.
BY_CHANCE = 1 / 8


def objection(new: CardInBrief, active: CardInBrief, comparison: Comparison) -> str | None:
    """Why it must wait, if it must."""
    rival, verdicts = f"version {comparison.active_version}", comparison.verdicts
    if lost := _lost_labels(new, active):
        return f"it lacks the class {', '.join(lost)}, which {rival} has"
    if not new.kind.is_same_as(active.kind):
        return f"it is for {new.kind}, and {rival} is for {active.kind}"
    if not verdicts or not verdicts.active or not comparison.specimens:
        return f"no whole specimen with a known fault is held out yet on which to compare it with {rival}"
    if verdicts.new.flagged > verdicts.active.flagged:
        return f"it flags {verdicts.new.flagged} healthy recording(s), and {rival} flags {verdicts.active.flagged}"
    if verdicts.count < ENOUGH_HELD_OUT:
        return f"only {verdicts.count} recording(s) are held out, and a comparison takes {ENOUGH_HELD_OUT}"
    if NO_FAULT in new.faults.values() and not verdicts.healthy:
        return "no healthy recording is held out, so false alarms would not show"
    if verdicts.new.wrong > verdicts.active.wrong or _chance(verdicts.better, verdicts.worse) > BY_CHANCE:
        return f"it is not clearly better: {standings(comparison)}"
    return None


def standings(comparison: Comparison) -> str:
    verdicts = comparison.verdicts
    if not verdicts:
        return "no recording with a known fault is held out yet"
    rival = f"version {comparison.active_version}" if verdicts.active else "no model"
    before = verdicts.active or verdicts.no_model
    return f"its verdicts on held-out recordings are {verdicts.new}; with {rival}, {before}"


def _lost_labels(new: CardInBrief, active: CardInBrief) -> list[str]:
    """Those that are gone, or no longer stand for what they did."""
    kept = {spelling(label): new.faults.get(label) for label in new.labels}
    return [
        label
        for label in active.labels
        if spelling(label) not in kept or active.faults.get(label) not in (None, kept[spelling(label)])
    ]


def _chance(better: int, worse: int) -> float:
    """Of so many heads or more from a fair coin: the sign test."""
    return sum(math.comb(better + worse, tails) for tails in range(worse + 1)) / 2 ** (better + worse)
