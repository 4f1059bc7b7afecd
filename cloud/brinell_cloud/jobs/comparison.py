"""What a version changes for the operator: the verdicts on held-out recordings, beside those without it."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from brinell.diagnosis.schema import Diagnosis
from brinell.models.runtime import Model
from brinell.modes import NO_FAULT
from brinell_cloud.jobs.dataset import examples_of, newest_held_out
from brinell_cloud.models import versions
from brinell_cloud.service import Service
from brinell_cloud.store.documents import Comparison, HeldOutScores, HeldOutVerdicts
from brinell_cloud.store.queries import one
from brinell_cloud.store.tables import Version
from brinell_cloud.training.examples import Example
from brinell_cloud.training.verdicts import outcome, tally

# An upload waits for its comparison, which is therefore on no more recordings than this.
_FOR_AN_UPLOAD = 100


class _Case(NamedTuple):
    example: Example
    new: Diagnosis
    before: Diagnosis
    """With the active version, or with no model if none is."""


def compare(new: Model, active: Model | None, held_out: Sequence[Example], trained: set[str | None]) -> Comparison:
    """``trained`` are the specimens that the new version has seen."""
    cases = [_Case(own, own.diagnosed(new), own.diagnosed(active) if active else own.unaided) for own in held_out]
    unseen = [case for case in cases if case.example.specimen and case.example.specimen not in trained]

    def scores(among: list[_Case], count: int) -> HeldOutScores | None:
        if not among:
            return None
        labels = [case.example.label for case in among]
        before = _share_right(labels, [case.before for case in among]) if active else None
        return HeldOutScores(count=count, new=_share_right(labels, [case.new for case in among]), active=before)

    return Comparison(
        active_version=active.card.version if active else None,
        specimens=scores(unseen, len({case.example.specimen for case in unseen})),
        recordings=scores(cases, len(cases)),
        verdicts=_verdicts([case for case in cases if case.example.fault], has_active=bool(active)),
    )


def compare_upload(service: Service, model: str, version: int) -> None:
    with service.db.read() as session:
        row, active = one(session, Version, model, version), versions.active_version(session, model)
    if not (held_out := examples_of(service, newest_held_out(service, _FOR_AN_UPLOAD))):
        return
    rival = versions.loaded(service, active.digest) if active and active.version != version else None
    comparison = compare(versions.loaded(service, row.digest), rival, held_out, {own.specimen for own in held_out})
    comparison.verdict = "It was trained elsewhere, perhaps on these very recordings."
    with service.db.write() as session:
        one(session, Version, model, version).comparison = comparison


def _verdicts(cases: list[_Case], *, has_active: bool) -> HeldOutVerdicts | None:
    if not cases:
        return None
    faults = [case.example.fault or "" for case in cases]
    gains = [outcome(fault, case.new) - outcome(fault, case.before) for fault, case in zip(faults, cases, strict=True)]
    return HeldOutVerdicts(
        count=len(cases),
        healthy=faults.count(NO_FAULT),
        no_model=tally(faults, [case.example.unaided for case in cases]),
        active=tally(faults, [case.before for case in cases]) if has_active else None,
        new=tally(faults, [case.new for case in cases]),
        better=sum(gain > 0 for gain in gains),
        worse=sum(gain < 0 for gain in gains),
    )


def _share_right(labels: list[str], diagnoses: list[Diagnosis]) -> float:
    """Of windows, averaged over labels. A recording that does not fit the model counts as wrong."""
    shares = defaultdict(list)
    for label, found in zip(labels, diagnoses, strict=True):
        shares[label].append(fmean([window.label == label for window in found.windows] or [0]))
    return fmean(map(fmean, shares.values()))
