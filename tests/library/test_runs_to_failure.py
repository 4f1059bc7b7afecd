"""Alarms on real lives. `benchmarks/alarms.py` prints the figures."""

import json
from itertools import permutations

import pytest

from brinell.diagnosis.healthy_files import learn_baseline
from brinell.diagnosis.verdict import examine
from brinell.diagnosis.witnesses import Witnesses
from brinell.files.read import open_recording
from brinell.machine.nameplate import Nameplate
from brinell.machine.place import Place

import lives
from machines import brinell


@pytest.mark.long
def test_femto_is_quiet_early_and_loud_at_the_end(data):
    runs = [(point.first(), point.first("act"), point.count) for _, point in lives.femto(data)]
    assert len(runs) == 6 and all(alarm < count - 1 for alarm, _, count in runs)
    assert sum(alarm < count / 4 for alarm, _, count in runs) <= 2
    acts = [act / count for _, act, count in runs if act]
    assert len(acts) >= 5 and sum(share < 0.5 for share in acts) <= 1


def test_ims_names_the_race_early_and_does_not_blame_its_neighbour(data):
    named, alarm, act = lives.ims(data, "bearing1")
    assert 500 <= named <= 545 and 500 <= alarm <= 570 and 700 <= act < 980
    _, alarm, other_act = lives.ims(data, "bearing3")
    assert (alarm or 999) >= 700 and (other_act or 999) >= act


def test_with_no_bearing_given_ims_still_alarms_a_day_ahead(data):
    assert 500 <= lives.ims(data, "bearing1", has_bearing=False)[1] <= 830
    assert lives.ims(data, "bearing3", has_bearing=False)[1] is None


def test_a_gearbox_at_other_loads_has_not_departed_and_a_broken_tooth_has(data):
    place = Place(nameplate=Nameplate(rpm=1780))
    sources = {path.stem: open_recording(path, 12_800) for path in (data / "gearbox").glob("*.npz")}
    verdicts = []
    for loads in list(permutations((10, 50, 90)))[::2]:
        witnesses = Witnesses(place, baseline=learn_baseline([sources[f"healthy_{load}"] for load in loads], place))
        verdicts.append({name: examine(source, witnesses).diagnosis for name, source in sources.items()})
    assert verdicts[0] == verdicts[1] == verdicts[2] and len(sources) == 10
    for name, found in verdicts[0].items():
        assert found.baseline.departed == name.startswith("broken")
        assert name.startswith("broken") or found.level in (None, "watch")


def test_the_command_reads_the_dates_of_ims_from_its_names(data):
    rig = ["--channels", "bearing1", "--sample-rate", 20_480, "--rpm", 2000, "--bearing", "16:0.331:2.815:15.17"]
    done = brinell("trend", *sorted((data / "ims").glob("*.npz"), reverse=True), *rig, "--json")
    events = [
        (line["time"], e["change"], e["level"])
        for line in map(json.loads, done.stdout.splitlines())
        for e in line["events"]
    ]
    assert events == [("2004-02-16T06:12:39Z", "raised", "plan"), ("2004-02-17T08:52:39Z", "updated", "act")]
