"""The modes that are not a bearing's damage, on simulated machines and on the few real recordings that there are."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

from threadpoolctl import threadpool_limits

import brinell
from brinell.diagnosis.advice import headline
from brinell.files.manifest import read_manifest
from brinell.machine.bearing import STRUCK_PARTS
from brinell.machine.train import Machine, Shaft
from common import DATA, run, table

import trains

FAULTY, HEALTHY = range(trains.UNSEEN, trains.UNSEEN + 200), range(trains.UNSEEN, trains.UNSEEN + 1000)


def simulated() -> None:
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        sound = pool.submit(trains.tally, None, HEALTHY)
        counted = zip(trains.MODES, pool.map(partial(trains.tally, seeds=FAULTY), trains.MODES), strict=True)
        header = [f"Of {len(FAULTY)}", "Named first", "And clear", "Another mode clear"]
        table(header, ([mode, counts["first"], counts["clear"], counts["another"]] for mode, counts in counted))
        states = ["all", "fault", "suspect", "unfamiliar", "inconclusive", "normal"]
        table(["Sound, in zones A and B", *states], [["", *(sound.result()[state] for state in states)]])


def together() -> None:
    counts: Counter[str] = Counter()
    for seed in FAULTY:
        part = STRUCK_PARTS[seed % len(STRUCK_PARTS)]
        found = trains.case(seed, "imbalance", part).diagnosis()
        counts.update(named={"imbalance", part} <= {finding.mode for finding in found.findings})
        counts.update(clear={"imbalance", part} <= set(found.faults))
    table(["Imbalance and a damaged bearing", "Both named", "Both clear"], [[len(FAULTY), *counts.values()]])


def real() -> None:
    rotor = ((row.label, brinell.diagnose(row.read())) for row in read_manifest(DATA / "rotor/recordings.csv"))
    table(["Rotor", "Verdict", "Why"], ([name, headline(found), " ".join(found.reasons)] for name, found in rotor))

    gearbox = Machine(shafts=[Shaft(name="input"), Shaft(name="middle", driven_by="input", gear=(32, 80))])
    counts: Counter[tuple[str, str]] = Counter()
    for row in read_manifest(DATA / "gearbox/recordings.csv"):
        found = brinell.diagnose(replace(row.read(), unit="m/s2"), brinell.Nameplate(shaft="input"), machine=gearbox)
        counts[row.label, next((own.certainty for own in found.findings if own.mode == "gear"), "none")] += 1
    table(["Gearbox, taken to be in m/s2", "Gear finding", "Runs"], ([*key, count] for key, count in counts.items()))


if __name__ == "__main__":
    run(simulated, together, real)
