"""The speeds, loads and temperatures that points follow, whatever brings them."""

import math
from collections import defaultdict
from collections.abc import Iterator

from brinell_edge.config import Config
from brinell_edge.config.tags import Tag, TopicTag
from brinell_edge.decoding.mapping import number_in
from brinell_edge.job import Job
from brinell_edge.sources.drive import DriveValue

_MOST_NAMED = 3


class Tags:
    def __init__(self, config: Config) -> None:
        self._points = config.points
        self._followed = {name: tags for name, point in config.points.items() if (tags := point.tags)}
        self.values = {tag: DriveValue() for tags in self._followed.values() for tag in tags.values()}
        on_topics: defaultdict[str, list[tuple[str | None, DriveValue]]] = defaultdict(list)
        for tag, value in self.of_kind(TopicTag):
            on_topics[tag.topic].append((tag.path, value))
        self.topics = dict(on_topics)
        """The values on each MQTT topic, with their paths in its payload."""

    def of_kind[Kind](self, kind: type[Kind]) -> Iterator[tuple[Kind, DriveValue]]:
        return ((tag, value) for tag, value in self.values.items() if isinstance(tag, kind))

    def take(self, topic: str, payload: bytes, now: float, *, is_retained: bool) -> None:
        """A message on one of `topics`. A value that it lacks is an error, but costs none of the others."""
        failure = None
        for path, value in self.topics[topic]:
            try:
                value.report(now, number_in(payload, path), is_retained=is_retained)
            except ValueError as error:
                failure = error
        if failure:
            raise failure

    def resume_topics(self, now: float) -> None:
        for _, value in self.of_kind(TopicTag):
            value.resume(now)

    def complete(self, name: str, job: Job, *, may_be_held: bool = False) -> Job:
        """With the values that its point follows, as they were at its time."""
        for quantity, tag in self._followed.get(name, {}).items():
            point, value, max_age = self._points[name], self.values[tag], _max_age(tag)
            # A burst that the broker held is in order with what else it held, but not with what came another way.
            is_in_order = may_be_held and isinstance(tag, TopicTag)
            if quantity == "speed":
                job = value.as_speed(job, point.speed_ratio, max_age, may_be_held=is_in_order)
            elif quantity == "load":
                job = value.as_load(job, max_age, may_be_held=is_in_order)
            else:
                job = value.as_temperature(job, point.temperature_unit, max_age, may_be_held=is_in_order)
        return job

    def latest(self, tag: Tag, now: float) -> float | None:
        return self.values[tag].latest(now, _max_age(tag))

    def doubt(self, tag: Tag, now: float) -> str | None:
        """Why it has no value, unless it is only that none has come yet."""
        value = self.values[tag]
        if self.latest(tag, now) is None and value.latest(now, math.inf) is not None:
            return f"it has not been reported for {tag.max_age:g} s"
        return value.doubt

    def problems(self, now: float) -> list[str]:
        """A topic is left out: nothing tells a drive that has failed from one that is switched off."""
        doubts = [(tag, self.doubt(tag, now)) for tag in self.values if not isinstance(tag, TopicTag)]
        unknown = [f"The tag {tag!s:.200} is unknown: {doubt:.400}." for tag, doubt in doubts if doubt]
        if (more := len(unknown) - _MOST_NAMED) > 1:
            return [*unknown[:_MOST_NAMED], f"{more} more tags are unknown; `brinell edge check` lists them."]
        return unknown


def _max_age(tag: Tag) -> float:
    return tag.max_age or math.inf
