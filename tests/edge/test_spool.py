import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from brinell.errors import InputError
from brinell_edge.spool import spool as spooling
from brinell_edge.spool.spool import Item, Rank, Spool


@pytest.fixture
def free(monkeypatch, tmp_path):
    """Sets the megabytes that seem to be free on the disk."""
    usage = shutil.disk_usage(tmp_path)
    return lambda mb: monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=int(mb * 2**20)))


def bodies(spool, rank):
    return [item.body for item in spool.oldest(rank, 9999).values()]


def test_a_full_spool_gives_up_routine_waveforms_first_and_alarms_last(tmp_path):
    counters = Counter()
    spool = Spool(tmp_path, 4500, counters)
    for rank in [*Rank, Rank.ALARM, Rank.ALARM, Rank.ROUTINE_WAVEFORM]:
        spool.write([Item(rank, "p", bytes(1000))])
    spool.close()
    assert counters == {"evicted_routine_waveforms": 2, "evicted_waveforms": 1}
    reopened = Spool(tmp_path, 4500, counters)
    assert [len(reopened.oldest(rank, 9)) for rank in Rank] == [0, 0, 1, 3]


def test_two_agents_cannot_share_a_folder(tmp_path):
    first = Spool(tmp_path, 1, Counter())
    first.close()
    first = Spool(tmp_path, 1, Counter())  # It opens a spool that is there without writing, yet must lock it.
    with pytest.raises(InputError, match="another agent"):
        Spool(tmp_path, 1, Counter())
    first.close()


def test_items_keep_their_order_between_disk_and_memory_and_all_reach_the_disk(free, tmp_path):
    spool = Spool(tmp_path, 2**30, counters := Counter())
    for number, megabytes in enumerate([99, 0, 0, 99, 0]):
        free(megabytes)
        spool.write([Item(Rank.ALARM, "p", b"%d" % number)])
    assert (bodies(spool, Rank.ALARM), spool.count, bool(spool.problems())) == ([b"0", b"1", b"2", b"3", b"4"], 5, True)
    spool.remove(spool.oldest(Rank.ALARM, 2))
    free(99)
    spool.retry()
    assert (spool.problems(), counters) == ([], {})
    spool.close()
    assert bodies(Spool(tmp_path, 2**30, counters), Rank.ALARM) == [b"2", b"3", b"4"]


def test_a_write_in_progress_is_no_problem(tmp_path):
    spool, said = Spool(tmp_path, 2**30, Counter()), set()
    with ThreadPoolExecutor(1) as pool:
        writes = [pool.submit(spool.write, [Item(Rank.READING, "p", b"r")]) for _ in range(100)]
        while not writes[-1].done():
            said.update(spool.problems())
    assert (said, spool.count) == (set(), 100)


def test_memory_too_is_bounded_and_gives_up_alarms_last(free, tmp_path, monkeypatch):
    monkeypatch.setattr(spooling, "MAX_WAITING_BYTES", 3500)
    free(0)
    spool = Spool(tmp_path, 2**30, counters := Counter())
    for rank in [*reversed(Rank), Rank.ALARM]:
        spool.write([Item(rank, "p", bytes(1000))])
    assert [len(bodies(spool, rank)) for rank in Rank] == [0, 0, 1, 2]
    assert counters == {"evicted_routine_waveforms": 1, "evicted_waveforms": 1}


@pytest.mark.parametrize("damage", ["a page", "the end"])
def test_what_a_damaged_spool_still_holds_is_taken_over(damage, tmp_path):
    spool = Spool(tmp_path, 2**30, Counter())
    written = [b"reading %03d" % number + bytes(400) for number in range(300)]
    spool.write([Item(Rank.READING, "p", body) for body in written], {"point/p": "its baseline"})
    spool.close()
    content = (tmp_path / "spool.db").read_bytes()
    at = content.index(b"reading 150" if damage == "a page" else b"reading 290") // 4096 * 4096
    (tmp_path / "spool.db").write_bytes(content[:at] + (bytes(4096) + content[at + 4096 :]) * (damage == "a page"))
    for _ in range(2):
        spool = Spool(tmp_path, 2**30, Counter())
        kept = bodies(spool, Rank.READING)
        assert (len(kept) > 270, kept == sorted(set(kept) & set(written))) == (True, True)
        assert (spool.recall("point/"), "was damaged" in spool.problems()[0]) == ({"p": "its baseline"}, True)
        spool.close()
    [aside] = tmp_path.glob("*damaged*.db")
    aside.unlink()
    assert Spool(tmp_path, 2**30, Counter()).problems() == []


def test_damage_that_shows_only_later_is_mended_then(tmp_path):
    spool = Spool(tmp_path, 2**30, Counter())
    spool.write([Item(Rank.WAVEFORM, "p", mark * 50_000) for mark in (b"a", b"b", b"c")])
    spool.close()
    content = (tmp_path / "spool.db").read_bytes()
    at = content.index(b"b" * 4092) // 4096 * 4096 + 4096
    (tmp_path / "spool.db").write_bytes(content[:at] + bytes(4096) + content[at + 4096 :])
    spool = Spool(tmp_path, 2**30, Counter())
    assert bodies(spool, Rank.WAVEFORM) == []
    spool.write([Item(Rank.WAVEFORM, "p", b"d")])
    spool.retry()
    assert [body[:1] for body in bodies(spool, Rank.WAVEFORM)] == [b"a", b"c", b"d"]
