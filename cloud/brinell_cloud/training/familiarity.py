"""What a model remembers of its training recordings, to tell later whether another is like them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from brinell.models.familiarity import IMPACTS, Confirmed, Familiarity, distance, outline
from brinell.modes import NO_FAULT
from brinell_cloud.training.examples import Example

# In dB RMS. Another load on the same bearing moves the outline less than the first. Specimens of one label may
# differ by more, up to the second; beyond that it is another kind of machine.
_LEAST_RADIUS, _WIDEST_RADIUS = 3.0, 5.0
# Two recordings of one machine in one state differ by less.
_SAME_STATE = 1.0
# A radius is this many times the scatter that most of the training recordings show.
_ALLOWANCE, _MOST = 1.25, 0.95
_MAX_OUTLINES, _MAX_CONFIRMED = 2000, 200


def familiarity_with(examples: Sequence[Example], window: int) -> Familiarity:
    outlines = {example: outline(example.recording.samples).astype(np.float64) for example in examples}
    by_label = defaultdict(list)
    for example in examples:
        by_label[example.label].append(example)
    of_a_window = [distance(outline(e.recording.samples[:, -window:]), outlines[e][None]) for e in examples]
    radius = max(_LEAST_RADIUS, _reach(of_a_window))
    # A model with no healthy class must call whatever it hears a fault, so nothing but the radius holds it back.
    if any(example.fault == NO_FAULT for example in examples):
        of_specimens = [apart for own in by_label.values() for apart in _to_other_specimens(own, outlines)]
        radius = max(radius, min(_ALLOWANCE * max(of_specimens, default=0), _WIDEST_RADIUS))
    room = _MAX_OUTLINES // len(by_label)
    return Familiarity(
        outlines={label: _covering([outlines[e] for e in own], room) for label, own in by_label.items()},
        radius=radius,
        confirmed=_confirmed([e for e in examples if e.fault == NO_FAULT and not e.is_model_labelled], outlines),
    )


def _reach(distances: Sequence[float]) -> float:
    return _ALLOWANCE * float(np.quantile(distances, _MOST)) if distances else 0.0


def _apart(examples: Sequence[Example], outlines: dict[Example, np.ndarray]) -> np.ndarray:
    rows = np.array([outlines[example] for example in examples])
    return cdist(rows, rows) / np.sqrt(rows.shape[1])


def _to_other_specimens(examples: Sequence[Example], outlines: dict[Example, np.ndarray]) -> list[float]:
    """From each to the nearest recording of another specimen, if there is one."""
    specimens = np.array([example.specimen or "" for example in examples])
    nearest = np.where(specimens[:, None] == specimens, np.inf, _apart(examples, outlines)).min(axis=1)
    return nearest[np.isfinite(nearest)].tolist()


def _covering(outlines: list[np.ndarray], room: int) -> list[list[float]]:
    """Each is kept unless a kept one is close."""
    kept = outlines[:1]
    for one in outlines:
        if len(kept) < room and distance(one, np.array(kept)) > _SAME_STATE:
            kept.append(one)
    return np.round(kept, 1).tolist()


def _confirmed(healthy: Sequence[Example], outlines: dict[Example, np.ndarray]) -> list[Confirmed]:
    """The latest that have quirks. Each reaches as far as the recordings of its own specimen lie apart."""
    by_specimen = defaultdict(list)
    for example in healthy:
        by_specimen[example.specimen].append(example)
    radii = {}
    for specimen, own in by_specimen.items():
        steps = np.sort(_apart(own, outlines))[:, 1:3].ravel().tolist()
        radii[specimen] = float(np.clip(_reach(steps), _SAME_STATE, _LEAST_RADIUS))
    return [
        Confirmed(outline=outlines[example].round(1).tolist(), radius=radii[example.specimen], quirks=quirks)
        for example in healthy
        if (quirks := _quirks(example))
    ][-_MAX_CONFIRMED:]


def _quirks(example: Example) -> dict[str, float]:
    found = example.unaided
    suspects = {finding.mode: finding.score for finding in reversed(found.findings) if finding.certainty == "suspect"}
    return suspects | ({IMPACTS: 1.0} if found.concern("change") else {})
