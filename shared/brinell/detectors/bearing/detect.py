"""The detector of damaged bearings: impacts at the rate of a race, a ball or the cage."""

from brinell.detectors.bearing.report import finding_of, impacts_of, irregular_finding
from brinell.detectors.bearing.sighting import Sighting
from brinell.detectors.bearing.size import shares
from brinell.detectors.bearing.views import Views, look
from brinell.detectors.detector import Detection, Detector
from brinell.findings import Finding
from brinell.machine.bearing import PARTS
from brinell.machine.place import Place
from brinell.measure.combs import SHALLOW
from brinell.measure.envelope import MIN_TURNS, Envelope
from brinell.measure.measurements import Measurements

# Below this sample rate, finding nothing proves nothing. `docs/benchmarks.md` has what is found at each rate.
LOWEST_RATE = 3000
# Nor does it in an average of recordings of fewer shaft turns than this.
FEWEST_TURNS_EACH = 5
# With no figures, the spectra must reach the second harmonic of this order: most bearings' races are below it.
USUAL_ORDER = 10
# Beside a family that is named or clear, whatever else is left is mostly its residue, and scores this share.
RESIDUE_SHARE = 0.4


def detect(measured: Measurements, place: Place) -> Detection:
    views = look(measured, place)
    obstacle = _obstacle(measured, place, views.main.envelope)
    findings = [finding_of(measured, sighting, views.whitened) for sighting in views.named]
    if not findings and views.irregular and views.irregular.is_suspect:
        findings = [irregular_finding(measured, views.irregular, place)]
    faint = [sighting for found in views.searches for sighting in found.sightings if _is_faint(sighting)]
    return Detection(
        findings=findings,
        unchecked=[BEARING.could_not_check(obstacle)] if obstacle else [],
        scores=_scores(views, findings, place),
        hints=[finding_of(measured, sighting, views.whitened) for sighting in faint],
        shares=shares(measured, views.whitened),
        impacts=impacts_of(measured, place, views),
        is_average_outdated=views.is_average_outdated,
    )


BEARING = Detector("bearing", PARTS, detect)


def _scores(views: Views, findings: list[Finding], place: Place) -> dict[str, float]:
    """The highest first. A guess has one only where a bearing lacks figures: otherwise it may be a neighbour's."""
    scores: dict[str, float] = {}
    for part, score in (item for found in views.searches for item in found.scores.items()):
        scores[part] = max(scores.get(part, 0), score)
    if views.irregular and "ball" in scores:
        scores["ball"] = max(scores["ball"], views.irregular.score)
    if findings or any(comb.is_clear for comb in views.whitened.lines.strays):
        scores = {part: RESIDUE_SHARE * min(score, 1) for part, score in scores.items()}
    for finding in reversed(findings):
        if finding.basis != "order" or place.without_figures:
            scores[finding.mode] = finding.score
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def _is_faint(sighting: Sighting) -> bool:
    """Real, and deep enough to matter."""
    is_weak = sighting.certainty != "clear" and not sighting.is_guess and sighting.part != "cage"
    return is_weak and sighting.view != "plain" and sighting.seen.comb.depth >= SHALLOW


def _obstacle(measured: Measurements, place: Place, envelope: Envelope) -> str | None:
    """Why finding nothing would prove nothing, if so. With no bearing given, a search for any impacts counts."""
    recording, turns = measured.signal.recording, measured.survey.turns
    if measured.is_untrackable:
        return "The speed changes too much within the recording to follow the bearing's lines."
    if not envelope.spectra.bands or (envelope.is_coarse and envelope.shaft and turns < FEWEST_TURNS_EACH):
        too_short = (
            f"The recording is too short to check the bearing: {turns:.1f} shaft turns, and it takes {MIN_TURNS}"
        )
        if measured.latest and turns >= FEWEST_TURNS_EACH:
            return f"{too_short}. It will be checked together with the next ones."
        return f"{too_short}, or {FEWEST_TURNS_EACH} in each of several." if measured.latest else f"{too_short}."
    if not envelope.shaft and place.nameplate.rpm_range:
        return "The speed could not be estimated with certainty from the signal, so no part is named."
    if not envelope.shaft:
        missing = "speed" if place.designations else "speed and the bearing"
        return f"The {missing} must be given to check for each part's signature."
    orders = [order for variant in place.variants for order in variant.figures.impact_orders]
    fastest = max(orders + [USUAL_ORDER] * bool(place.without_figures))
    if measured.signal.is_derived:
        return "A sensor of velocity hears too little of a bearing's impacts to rule out a fault."
    if recording.sample_rate < LOWEST_RATE or 2 * fastest * envelope.shaft >= envelope.spectra.ratios.shape[1]:
        return f"At {recording.sample_rate:g} Hz there is too little bandwidth to rule out a bearing fault."
    return None
