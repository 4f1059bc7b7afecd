"""The step from one diagnosis to the next."""

import pytest

from brinell import Baseline, Nameplate
from brinell.diagnosis.schema import Diagnosis, Indicators, faults_among
from brinell.diagnosis.verdict import examine
from brinell.diagnosis.witnesses import Witnesses
from brinell.findings import Concern, Finding, Unchecked
from brinell.machine.place import Place
from brinell.machine.train import Machine
from brinell.monitor.alarms import Alarm
from brinell.monitor.conditions import CHANGE
from brinell.monitor.heard import Heard
from brinell.monitor.life import PointLife, Specimen, follow
from brinell.monitor.step import step

from machines import record

LEVELS = [Indicators(channel="x", rms=1, peak=3, crest_factor=3, kurtosis=3)]
MOTOR = Place(machine=Machine(shafts=[{"name": "motor"}]))


def found(state="fault", *modes, level="plan", component="bearing", **facts):
    certainty = "suspect" if level == "watch" else "clear"
    findings = [Finding(component=component, mode=mode, certainty=certainty, level=level, score=2) for mode in modes]
    return Diagnosis(
        state=state, findings=findings, faults=faults_among(findings), indicators=LEVELS, seconds=1, **facts
    )


class Story:
    def __init__(self, **how):
        self.life, self.how, self.time = {}, how, 0

    def until_event(self, diagnosis, point="p"):
        """How many such diagnoses it takes, and what then happens."""
        for number in range(1, 99):
            self.time += 1
            self.life, events, _ = step(self.life, Heard(point, diagnosis, self.time, **self.how))
            if events:
                return number, [(e.change, e.alarm.condition.fault or e.alarm.condition.kind) for e in events]
        return None


@pytest.mark.parametrize(("is_burst", "opens", "clears"), [(True, 3, 6), (False, 15, 30)])
def test_alarms_open_late_clear_later_and_outlast_whatever_cannot_check_them(is_burst, opens, clears):
    story = Story(is_burst=is_burst)
    assert story.until_event(found("fault", "ball")) == (opens, [("raised", "ball")])
    unchecked = [Unchecked(check="bearing", why="")]
    for says_nothing in (
        found("stopped"),
        found("inconclusive"),
        found("suspect", "ball", level="watch"),
        found("unfamiliar", unchecked=unchecked),
    ):
        assert story.until_event(says_nothing) is None
    assert story.until_event(found("bad_signal")) == (opens, [("raised", "signal")])
    assert story.until_event(found("normal")) == (clears, [("cleared", "ball"), ("cleared", "signal")])
    assert not any(watch.is_active for watch in story.life["p"].watches)


def test_each_mode_has_its_alarm_and_what_is_only_watched_has_none():
    story = Story()
    assert story.until_event(found("suspect", "ball", level="watch")) is None
    assert story.until_event(found("fault", "ball", "gear")) == (3, [("raised", "ball"), ("raised", "gear")])
    assert [alarm.condition.kind for alarm in story.life["p"].alarms] == ["bearing", "machine"]
    assert story.until_event(found("fault", "gear")) == (6, [("cleared", "ball")])


def test_lines_that_give_way_to_other_trouble_keep_their_alarm():
    story, struck = Story(), [Concern(about="change", level="plan", reason="")]
    story.until_event(found("fault", "ball"))
    assert story.until_event(found("unfamiliar", impact_hz=9, concerns=struck)) is None
    assert story.until_event(found("normal")) == (6, [("cleared", "ball")])


def test_a_component_that_two_points_hear_has_one_alarm_at_the_higher_level():
    story = Story(place=MOTOR)
    shared = {"component": "motor bearing 6205"}
    story.until_event(found("fault", "ball", **shared))
    assert story.until_event(found("fault", "ball", **shared), "q") is None
    assert story.until_event(found("fault", "ball", level="act", **shared), "q") == (3, [("updated", "ball")])
    assert ([alarm.level for alarm in story.life["p"].alarms], story.life["q"].alarms) == (["act"], [])
    for point in "pq":  # The bearing under each sensor is another.
        assert story.until_event(found("fault", "cage"), point) == (3, [("raised", "cage")])


def test_examining_and_stepping_change_nothing_that_they_are_given():
    place, life = Place(nameplate=Nameplate(bearing="6205")), {"p": PointLife()}
    for take, label in enumerate(["healthy"] * 2 + ["ball"] * 3):
        stored = life["p"].model_dump_json()
        examined = examine(record(label, take=take), Witnesses(place, baseline=life["p"].baseline, is_learning=True))
        heard = Heard("p", examined.diagnosis, take, lessons=examined.lessons)
        first, second = step(life, heard), step(life, heard)
        assert (first, life["p"].model_dump_json()) == (second, stored)
        life = first[0]
    assert (life["p"].baseline.size, len(life["p"].alarms), Baseline().size) == (2, 1, 0)


def test_an_alarm_from_elsewhere_does_not_keep_a_point_from_ever_learning():
    alarm = Alarm(id="a" * 32, condition=CHANGE, level="plan", since=0)
    life, _ = follow(PointLife(), "p", Specimen(), [alarm], 0)
    story = Story()
    story.life = {"p": life}
    assert (life.may_learn, story.until_event(found("inconclusive"))) == (False, None)
    assert (story.life["p"].open_alarms, story.life["p"].may_learn) == ([alarm], True)
