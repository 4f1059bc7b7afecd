"""How the diagnosis does with no model, on public rigs and on simulated machines. Tests and benchmarks both count."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from sklearn.metrics import roc_auc_score

import brinell
from brinell.diagnosis.stream import Stream
from brinell.diagnosis.verdict import examine
from brinell.diagnosis.witnesses import Witnesses
from brinell.machine.bearing import STRUCK_PARTS, variants
from brinell.machine.catalogue import entries
from brinell.machine.place import Place
from brinell.measure.average import Average
from brinell.recording import span_length
from brinell.simulator import SimulatedMachine

from public_data import rows

# The IMS bearings are sound before the first of these snapshots, and bearing1's outer race is damaged from the second.
IMS_SOUND, IMS_DAMAGED = 500, 540
HEALTHY_TRAITS = ("coupling", "vanes", "gearbox", "drive", "knocks")


@dataclass(frozen=True)
class Case:
    recording: brinell.Recording
    bearing: str | None
    fault: str = "none"
    is_diagnosable: bool = True

    @property
    def place(self):
        return Place(nameplate=brinell.Nameplate(bearing=self.bearing))

    def diagnosis(self):
        return brinell.diagnose(self.recording, brinell.Nameplate(bearing=self.bearing))


@cache
def cases(data, manifest, channel=None):
    """Those of its files that have that channel."""
    listed, path = [], data / f"{manifest}.csv"
    for row in rows(path):
        try:
            recording = brinell.read_recording(
                path.parent / row["file"], float(row["sample_rate"]), channel or row.get("channels") or None
            )
        except brinell.BrinellError:
            if not channel:
                raise
            continue
        fault, is_diagnosable = row.get("fault", "none"), row.get("diagnosable", "yes") == "yes"
        if "snapshot" in row:
            snapshot = int(row["snapshot"])
            fault, is_diagnosable = "none" if snapshot < IMS_SOUND else "outer_race", snapshot >= IMS_DAMAGED
        listed.append(Case(replace(recording, rpm=float(row["rpm"])), row.get("bearing"), fault, is_diagnosable))
    return listed


def faulty(data, manifest, *channels):
    return [case for name in channels or [None] for case in cases(data, manifest, name) if case.fault != "none"]


def healthy(data):
    """By rig."""
    sources = {
        "cwru": [("cwru/drive_end", "DE_time"), ("cwru/drive_end", "FE_time")],
        "harbin": [("harbin/recordings", None)],
        "ims": [("ims/snapshots", "bearing1"), ("ims/snapshots", "bearing3")],
    }
    return {
        rig: [case for source in listed for case in cases(data, *source) if case.fault == "none"]
        for rig, listed in sources.items()
    }


def gearboxes(data):
    return [Case(case.recording, b) for case in cases(data, "gearbox/recordings") for b in ("6203", "6205", "6309")]


def at_rate(listed, rate):
    return [replace(case, recording=case.recording.at_rate(rate)) for case in listed]


def races_without_bearing(listed):
    return [replace(case, bearing=None) for case in listed if case.fault.endswith("race")]


def healthy_machines(count, first_seed=10_000):
    """With any of the catalogue's bearings, up to two traits that nobody describes, and a speed that is 2% off."""
    names = sorted({entry.designation for entry in entries() if entry.figures})
    for seed in range(first_seed, first_seed + count):
        chance = np.random.default_rng([seed, 2])
        bearing, rpm = str(chance.choice(names)), chance.uniform(600, 3600)
        traits = chance.choice(HEALTHY_TRAITS, chance.integers(3), replace=False).tolist()
        machine = SimulatedMachine(seed, chance.choice(variants(bearing)).as_text, disturbed=True, traits=traits)
        recording = machine.record(rpm=rpm, seconds=max(1.4, 2400 / rpm))
        yield Case(replace(recording, rpm=rpm * chance.uniform(0.98, 1.02)), bearing)


def tally(listed, diagnose=Case.diagnosis):
    """ "Named" is clear or suspect with the right part first. It, "clear" and "normal" count the diagnosable."""
    counts = Counter()
    for case in listed:
        found = diagnose(case)
        counts["all"] += 1
        if case.fault == "none":
            counts[found.state] += 1
            continue
        counts.update({f"wrong {finding.certainty}" for finding in found.findings if finding.mode != case.fault})
        if case.is_diagnosable:
            is_named = bool(found.findings) and found.findings[0].mode == case.fault
            counts.update(diagnosable=1, named=is_named, normal=found.state == "normal")
            counts.update(clear=is_named and found.state == "fault")
    return counts


def macro_auroc(data):
    """On one-second pieces. A drive-end fault's file from the fan end's sensor, with that bearing, has no fault."""
    fan_bearing = faulty(data, "cwru_fan/recordings")[0].bearing
    negatives = [Case(case.recording, fan_bearing) for case in faulty(data, "cwru/drive_end", "FE_time")]
    pieces = [
        replace(case, recording=case.recording.cut(start, start + 12_000))
        for case in [*faulty(data, "cwru/drive_end"), *faulty(data, "cwru_fan/recordings"), *negatives]
        for start in range(0, 120_000, 12_000)
    ]
    scores = [piece.diagnosis().scores for piece in pieces]
    return np.mean(
        [roc_auc_score([p.fault == part for p in pieces], [s.get(part, 0) for s in scores]) for part in STRUCK_PARTS]
    )


def in_turn(recordings, bearing):
    """The diagnoses of one point, with its average carried from each to the next, and stored in between."""
    average, place = Average(), Place(nameplate=brinell.Nameplate(bearing=bearing))
    for recording in recordings:
        examined = examine(recording, Witnesses(place, average=average))
        average = Average.model_validate_json((examined.average or average).model_dump_json())
        yield examined.diagnosis


def as_bursts(case, turns, count=20):
    """The last diagnosis of so many short pieces."""
    length = round(turns * 60 / case.recording.rpm * case.recording.sample_rate)
    starts = range(0, len(case.recording) - length, length)[:count]
    return list(in_turn([case.recording.cut(start, start + length) for start in starts], case.bearing))[-1]


def spans_of(recording):
    """The whole ones, or itself if it is shorter than one."""
    length = min(span_length(recording.sample_rate, recording.rpm), len(recording))
    return [recording.cut(start, start + length) for start in range(0, len(recording) - length + 1, length)]


def streamed(spans, place, **means):
    """Their diagnoses."""
    stream, average = Stream(), Average()
    for number, span in enumerate(spans):
        examined = stream.examine(span, number, number * span.seconds, Witnesses(place, average=average), **means)
        average = examined.average or average
        yield examined.diagnosis


def as_a_stream(case):
    return list(streamed(spans_of(case.recording), case.place))[-1]


def seconds_to_name(mode, before, after, place):
    """From where ``after`` takes over in a stream to the end of the first span that has the mode clear."""
    spans = spans_of(replace(before, samples=np.concatenate([before.samples, after.samples], axis=1)))
    named = (number for number, found in enumerate(streamed(spans, place, may_study=False), 1) if mode in found.faults)
    return next(named, np.inf) * spans[0].seconds - before.seconds


def as_its_whole_spans(case):
    return replace(case, recording=case.recording.cut(0, sum(map(len, spans_of(case.recording))))).diagnosis()
