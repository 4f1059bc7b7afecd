"""A baseline from files that a person says are of a healthy point. Their order does not matter."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from brinell.baseline.normal import Normal
from brinell.baseline.ranges import Baseline
from brinell.diagnosis.verdict import examine
from brinell.diagnosis.witnesses import Witnesses
from brinell.errors import InputError
from brinell.files.read import Source
from brinell.machine.place import Place
from brinell.measure.speed import slowest_rpm
from brinell.recording import span_length

_SPANS_OF_A_FILE = 20
_NO_LIMIT = 10**9


def learn_baseline(sources: Iterable[Source], place: Place) -> Baseline:
    """From each file as a whole, so that none departs from it, and span by span, so that their scatter is learned."""
    blank = Baseline(needed=_NO_LIMIT).accepting()
    witnesses, lessons = Witnesses(place, baseline=blank, is_learning=True), list[Normal]()
    for source in sources:
        whole = examine(source, witnesses)
        if not whole.lessons:
            found = whole.diagnosis
            grounds = [concern.reason for concern in found.concerns if concern.level == "act" and not found.faults]
            cause = grounds[0] if grounds else f"it is {found.state}: {found.reasons[0]}"
            raise InputError(f"{source.name} cannot be a baseline: {cause}")
        lessons += whole.lessons
        for span in _spans(source, place):
            lessons += examine(source.read(*span), witnesses).lessons
    lessons.sort(key=lambda lesson: (lesson.rpm or 0, lesson.load or 0, lesson.sample_rate))
    baseline = Baseline(ranges=blank.after(lessons).ranges)
    baseline.freeze()
    return baseline


def _spans(source: Source, place: Place) -> Iterator[tuple[int, int]]:
    start, stop = source.longest_run
    count = (stop - start) // span_length(source.sample_rate, slowest_rpm(place, source.rpm))
    if count > 1:
        edges = [start + (stop - start) * number // count for number in range(count + 1)]
        yield from list(pairwise(edges))[:: 1 + count // _SPANS_OF_A_FILE]
