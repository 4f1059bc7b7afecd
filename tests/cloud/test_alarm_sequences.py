"""Two gateways and the cloud, through seeded sequences of all that can befall an alarm."""

import os
import random
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import count

import pytest

from brinell.findings import is_above
from brinell.simulator import SimulatedMachine
from brinell_cloud.settings import Settings
from brinell_cloud.store.backup import backup, restore
from brinell_edge.spool.file import Rank

import servers
from clouds import Cloud, Station
from machines import shaken

SEEDS, STEPS = int(os.environ.get("ALARM_SEEDS", 2)), 45
# The faults of each state, and how hard the machine shakes in mm/s: at 8 it is in zone D, and they are at `act`.
STATES = {
    "healthy": ((), 0),
    "outer": (("outer_race",), 0),
    "outer, bad": (("outer_race",), 8),
    "inner": (("inner_race",), 0),
    "both": (("inner_race", "outer_race"), 0),
}
ACTIONS = {
    **{
        "run": 10,
        "talk": 8,
        "settle": 6,
        "wear": 5,
        "close": 6,
        "worsen": 1.5,
        "repair": 1.5,
        "move": 2,
        "retire": 0.5,
    },
    **{"wipe": 1.5, "restart": 1, "evict": 1, "back_up": 1.5, "restore": 1.5},
}


@cache
def recording(state):
    faults, velocity = STATES[state]
    whole = shaken(SimulatedMachine(2, "6205").record(dict.fromkeys(faults, 0.8), seconds=2.2), velocity)
    return replace(whole, samples=whole.samples.astype("f4"))


class Plant:
    """It keeps what really happened, to hold the records against."""

    def __init__(self, folder, new_settings, chance):
        self.folder, self.new_settings, self.chance, self.clock = folder, new_settings, chance, count()
        self.cloud = Cloud(new_settings())
        self.stations = {name: Station(folder, self.cloud, name) for name in ("gateway", "other")}
        self.state, self.bearing, self.saved, self.met = "healthy", 0, None, Counter()
        self.recorded = {}  # By id: when, and of which bearing.
        self.alarm_bearings = {}
        self.closings = {}  # By alarm: when, and the alarm as it was then.
        self.excused = []  # Closings that still hold.
        self.stations["gateway"].hear(recording("healthy"))
        self.stations["gateway"].sync()
        self.stations["other"].sync()

    def any_station(self):
        return self.chance.choice(list(self.stations.values()))

    def run(self, bursts=None):
        """Both gateways are on the sensor's broker."""
        for _ in range(bursts or self.chance.randint(1, 7)):
            for station in self.stations.values():
                if found := station.hear(recording(self.state)):
                    assert set(found.faults) == set(STATES[self.state][0])
                    self.recorded[found.id] = next(self.clock), self.bearing

    def talk(self):
        """One half of the conversation, so that each side can be ahead of the other."""
        station = self.any_station()
        self.chance.choice([station.send, station.poll])()

    def wear(self):
        self.state = self.chance.choice(list(STATES))

    def close(self, alarm=None):
        unclosed = self.chance.choice([self.cloud.open_alarms(), self.cloud.items("/alarms", closed=False)])
        if alarm := alarm or (unclosed and self.chance.choice(unclosed)):
            finding = self.chance.choice(["none", "outer_race", "inner_race"])
            closed = self.cloud(f"POST /alarms/{alarm['id']}/close", json={"finding": finding})
            self.closings[alarm["id"]] = next(self.clock), closed
            self.excused += [] if alarm["cleared"] else [alarm]

    def worsen(self):
        """What chance alone seldom brings: a fault is closed, and then the same fault gets worse."""
        self.state = "outer"
        self.settle()
        for alarm in self.cloud.open_alarms():
            self.close(alarm)
        self.talk()
        self.state = self.chance.choice(["outer, bad", "both"])
        self.settle()

    def repair(self):
        self.bearing, self.state, self.excused = self.bearing + 1, self.chance.choice(list(STATES)), []
        self.cloud("POST /points/p/repairs")

    def move(self):
        self.cloud("PATCH /points/p", json={"gateway": self.any_station().name})

    def retire(self):
        self.cloud("DELETE /points/p")
        self.talk()
        self.run()
        self.talk()
        assert self.cloud.open_alarms() == []
        self.cloud("POST /points", json={"id": "p"})
        self.excused = []

    def wipe(self):
        self.any_station().restart(wiped=True)

    def restart(self):
        self.any_station().restart()

    def evict(self):
        spool = self.any_station().spool
        spool.remove(spool.oldest(Rank.ALARM, self.chance.randint(1, 3)))

    def back_up(self):
        backup(self.cloud.service.settings, self.folder / "backup.zip")
        self.saved = self.bearing, dict(self.closings), list(self.excused), self.cloud("GET /points/p")["repairs"]

    def restore(self):
        if not self.saved:
            return
        restore(settings := self.new_settings(), self.folder / "backup.zip")
        self.cloud.open(settings)
        bearing, closings, excused, _ = self.saved
        self.closings, self.excused = dict(closings), list(excused) if bearing == self.bearing else []
        if bearing != self.bearing:  # As the manual says, since no gateway need have heard of that repair.
            self.cloud("POST /points/p/repairs")

    def settle(self):
        """Everyone talks, and the machine goes on as it is. Then the alarms must be the truth."""
        for bursts in (6, 6, 0):
            for station in self.stations.values():
                station.sync()
            if bursts:
                self.run(bursts)
        faults, velocity = STATES[self.state]
        self.check()
        alarms = self.cloud.open_alarms()
        self.excused = [alarm for alarm in self.excused if alarm["fault"] in faults]
        for fault in faults:
            seen = [alarm["level"] for alarm in alarms + self.excused if alarm["fault"] == fault]
            assert any(not is_above("act" if velocity else "plan", level) for level in seen), (fault, alarms)
            self.met["open" if any(alarm["fault"] == fault for alarm in alarms) else "accepted"] += 1
        assert {alarm["fault"] for alarm in alarms} <= {*faults, None if velocity else "nothing else"}
        owner = self.stations[self.cloud("GET /points/p")["gateway"]]
        assert {alarm.id for alarm in owner.open_alarms()} == {alarm["id"] for alarm in alarms}

    def check(self):
        alarms = self.cloud.items("/alarms")
        still_open = Counter(
            (a["kind"], a["component"], a["fault"]) for a in alarms if not (a["closed"] or a["cleared"])
        )
        assert set(still_open.values()) <= {1}
        for alarm in alarms:
            self.alarm_bearings.setdefault(alarm["id"], self.bearing)
            if alarm["id"] in self.closings:
                assert alarm.items() <= self.closings[alarm["id"]][1].items()
        for row in self.cloud.items("/recordings", labelled=True):
            if row["labelled_by"] == "admin":
                assert self.has_its_finding(row), row
                self.met["labels"] += 1

    def has_its_finding(self, row):
        when, bearing = self.recorded[row["id"]]
        return any(
            closed_at > when and self.alarm_bearings[key] == bearing and alarm["finding"] == row["fault"]
            for key, (closed_at, alarm) in self.closings.items()
        )


@pytest.mark.parametrize(
    ("database", "seeds"),
    [("sqlite", range(SEEDS // 2)), pytest.param("postgres", range(SEEDS // 2, SEEDS), marks=pytest.mark.long)],
)
def test_no_sequence_hides_a_fault_doubles_an_alarm_or_mislabels_a_recording(database, seeds, request, tmp_path):
    # Its states change so often that they would pass for shifts, and twelve bursts would not settle them.
    request.getfixturevalue("monkeypatch").setattr("brinell.monitor.alarms.PATIENCE", 0)
    stores, met = count(), Counter()

    def new_settings():
        url = servers.new_database(request.getfixturevalue("postgres")) if database == "postgres" else None
        return Settings(state_dir=tmp_path / f"cloud {next(stores)}", database_url=url)

    for seed in seeds:
        chance = random.Random(seed)
        plant = Plant(tmp_path / f"plant {seed}", new_settings, chance)
        with plant.cloud:
            for action in ["wear", *chance.choices(list(ACTIONS), list(ACTIONS.values()), k=STEPS), "settle"]:
                print(seed, action, plant.state)
                getattr(plant, action)()
                plant.check()
        met += plant.met
    assert met["open"] and met["labels"] and met["accepted"]
