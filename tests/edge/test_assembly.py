from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brinell import Recording
from brinell_edge.backlog import Backlog
from brinell_edge.decoding.mapping import Piece
from brinell_edge.job import Job
from brinell_edge.sources.assembly import Assembler
from brinell_edge.sources.span import Room

NOW = 1.8e9


def piece(number, rate=1000, **facts):
    """Each sample's value is its place in the stream."""
    return Piece(Recording(np.arange(100.0) + 100 * number, rate, **facts), 100 * number, is_burst=False)


def assembled(pieces):
    counters = Counter()
    assembler = Assembler(lambda rate, rpm: 400, counters, Room(2**20))
    jobs = [job for item in pieces for job in assembler.add(item, hash(item.recording.unit), NOW)]
    jobs += assembler.tick(NOW + 3)
    return [job.recording for job in jobs], +counters


@pytest.mark.parametrize(
    ("order", "spans", "counted"),
    [
        ("01234567", [(0, 400), (400, 400)], {}),
        ("011234567", [(0, 400), (400, 400)], {"duplicates": 1}),
        ("02143657", [(0, 400), (400, 400)], {}),
        ("0124567", [(0, 300), (400, 400)], {"gaps": 1}),
        ("5670123", [(500, 300), (0, 400)], {"restarts": 1}),
    ],
)
def test_each_disorder_has_its_outcome(order, spans, counted):
    found, counters = assembled(piece(int(digit)) for digit in order)
    assert ([(span.samples[0, 0], len(span)) for span in found], counters) == (spans, counted)


@given(st.lists(st.integers(0, 30), max_size=60))
def test_samples_across_a_gap_are_never_joined(order):
    assert all((np.diff(span.samples) == 1).all() for span in assembled(map(piece, order))[0])


def test_a_changed_rate_starts_a_new_span():
    found, _ = assembled([piece(0), piece(1), *(piece(n, 2000) for n in range(2, 6))])
    assert [(span.sample_rate, len(span)) for span in found] == [(1000, 200), (2000, 400)]


@pytest.mark.parametrize(("stamp", "used"), [(None, NOW - 0.4), (NOW + 9999, NOW - 0.4), (NOW - 9999, NOW - 9999)])
def test_a_clock_that_is_missing_or_ahead_is_replaced(stamp, used):
    [span], _ = assembled(piece(n, time=stamp and datetime.fromtimestamp(stamp, UTC)) for n in range(4))
    assert span.time.timestamp() == pytest.approx(used, abs=1e-3)


def test_speeds_of_messages_become_a_ramp():
    [span], _ = assembled(piece(n, rpm=1000 + 100 * n) for n in range(4))
    assert span.speed[[0, 200, -1]] == pytest.approx([1000, 1150, 1300])


def test_streams_that_do_not_all_fit_take_turns_and_one_that_stalls_gives_way():
    counters, room = Counter(), Room(2 * 400 * 4)
    streams = {name: Assembler(lambda rate, rpm: 400, counters, room) for name in "abcde"}
    spans, turns = Counter(), []
    for number in range(400):
        for name, assembler in streams.items():
            jobs = list(assembler.add(piece(number), 0, NOW + number)) if name != "a" or number < 5 else []
            jobs += assembler.tick(NOW + number)
            assert all((np.diff(job.recording.samples) == 1).all() for job in jobs)
            spans[name] += len(jobs)
            turns += [job.turns for job in jobs]
    assert (spans["a"], np.median(turns)) == (1, pytest.approx(2, abs=0.5))
    assert all(45 <= spans[name] <= 67 for name in "bcde")
    assert spans.total() + counters["shed_recordings"] == pytest.approx(401, abs=4)


def test_what_must_be_kept_waits_for_room_and_is_never_shed():
    counters, large = Counter(), Job(Recording(np.zeros(2**19), 1000), True, 0)
    backlog, taken = Backlog(counters, 1, lambda *_: 0), Counter()

    def send():
        for _ in range(9):
            backlog.put("a", large, must_keep=True)
            backlog.put("a", Job(piece(0).recording, False, 0))
        backlog.close()

    with ThreadPoolExecutor() as pool:
        sending = pool.submit(send)
        with pytest.raises(TimeoutError):
            sending.result(0.2)
        while item := backlog.take(0):
            taken[item[1].is_burst] += 1
            backlog.done(item[0], 0)
    assert (taken[True], taken[False] + counters["shed_recordings"]) == (9, 9)


def test_overload_sheds_the_greediest_points_oldest():
    counters = Counter()
    backlog = Backlog(counters, 4 * (800 + 2048), lambda *_: 0)
    for number, point in enumerate("abbbbbbbc"):
        backlog.put(point, Job(piece(0).recording, True, number))
    backlog.close()
    taken = []
    while item := backlog.take(0):
        taken.append((item[0], item[1].arrived))
        backlog.done(item[0], 0)
    assert (taken, counters) == ([("a", 0), ("b", 6), ("c", 8), ("b", 7)], {"shed_recordings": 5})


def test_a_job_says_how_long_its_worker_has_waited_for_jobs_in_all(monkeypatch):
    backlog, clock = Backlog(Counter(), 2**20, lambda *_: 0), iter([0, 2, 10, 10.5])
    monkeypatch.setattr("brinell_edge.backlog.time", SimpleNamespace(monotonic=clock.__next__))
    for point in "ab":
        backlog.put(point, Job(piece(0).recording, True, 0))
    assert [backlog.take(0)[1].idled for _ in "ab"] == [2, 2.5]
