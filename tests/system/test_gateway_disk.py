"""A gateway whose disk is full or damaged, or whose cloud refuses something."""

import resource
import sqlite3
import struct
import time
from contextlib import closing

import pytest

from gateways import gateway
from machines import record
from servers import kill

NEARLY_FULL = "import shutil; usage = shutil.disk_usage; shutil.disk_usage = lambda path: usage(path)._replace(free={})"


def limit_files(site, size):
    resource.prlimit(site.stack.processes["agent"].pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_full_disk_silences_neither_mqtt_nor_the_cloud_and_is_caught_up_on(tmp_path):
    with gateway(tmp_path, with_cloud=True) as site:
        site.start()
        site.judge(site.burst())
        limit_files(site, 4096)
        assert [site.judge(site.burst("outer_race"))["fault"] for _ in range(4)] == ["outer_race"] * 4
        site.await_alarm("open")
        assert (
            site.stored("/readings", 5, point="p") and site.stored("/alarms", 1) and site.problem("cannot be written")
        )

        kill(site.stack, "server")
        site.judge(site.burst("outer_race"))
        limit_files(site, resource.RLIM_INFINITY)
        site.stack.wait_for("the disk", lambda: not any("disk" in text for text in site.status()["problems"]))
        kill(site.stack, "agent")
        site.stack.start("server")
        site.stack.wait_for_port(site.stack.port)
        site.start()
        site.await_alarm("open")
        assert site.stored("/readings", 6, point="p") and site.stored("/alarms", 1)


def test_an_agent_starts_on_a_full_disk_with_or_without_its_spool(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, -1))"
    with gateway(tmp_path) as site:
        site.start(full)
        assert [site.judge(site.burst())["baseline"]["recordings"] for _ in range(2)] == [1, 2]
        limit_files(site, resource.RLIM_INFINITY)
        site.stop()
        (tmp_path / "agent.log").write_text("")
        site.start(full)
        assert site.judge(site.burst())["baseline"]["recordings"] == 3


@pytest.mark.parametrize("megabytes", [30, 0])
def test_a_short_disk_drops_nothing_while_the_cloud_is_up(megabytes, tmp_path):
    with gateway(tmp_path, with_cloud=True) as site:
        site.start(NEARLY_FULL.format(megabytes * 2**20))
        for _ in range(4):
            site.judge(site.burst("outer_race"))
        assert site.stored("/readings", 4, point="p") and site.stored("/alarms", 1) and site.stored("/recordings", 3)
        assert not any(count for name, count in site.status()["counters"].items() if name.startswith("evicted"))


def test_a_damaged_spool_is_set_aside_and_reported(tmp_path):
    with gateway(tmp_path) as site:
        site.start()
        site.judge(site.burst())
        site.stop()
        good = (spool := site.state / "spool.db").read_bytes()
        damages = [
            bytes(4096) + good[4096:],
            good[:4096] + bytes(4096) + good[8192:],
            good[:16384].ljust(len(good), b"\0"),
        ]
        for number, damaged in enumerate(damages, 1):
            spool.write_bytes(damaged)
            site.start()
            assert site.judge(site.burst())["state"] == "normal"
            assert site.problem("spool was damaged") and len(list(site.state.glob("*damaged*.db"))) == number
            site.stop()
        spool.write_bytes(good.replace(b'"baseline":{"needed"', b'"baseline":{\xff\xffeeded"'))
        site.start()
        assert site.problem("point/p was damaged") and site.judge(site.burst())["state"] == "normal"
        site.stop()
        spool.write_bytes(good.replace(b"point/p", b"point/\0"))
        site.start()
        assert site.problem("was damaged, and has started anew") and site.status()["points"] == 0


def test_a_refused_item_holds_back_no_other(tmp_path):
    with gateway(tmp_path, with_cloud=True) as site:
        kill(site.stack, "server")
        site.start()
        for _ in range(6):
            site.judge(site.burst("outer_race"))
        site.stop()
        poison = [(2, b'{"id":1,"point":"z","time":-5,"state":"normal"}'), (3, b'{"cut'), (1, b"no waveform")]
        with closing(sqlite3.connect(site.state / "spool.db")) as db, db:
            db.executemany("INSERT INTO items (rank, point, body) VALUES (?, 'z', ?)", poison)
        site.stack.start("server")
        site.stack.wait_for_port(site.stack.port)
        site.start()
        assert site.stored("/readings", 6, point="p") and site.stored("/alarms", 1) and site.stored("/recordings", 5)
        assert site.stack.call("GET", "/points/p")["settings"]["rpm"] == 1800
        assert site.problem("refused data") and site.stack.wait_for("the rest", lambda: site.status()["backlog"] == 3)


@pytest.mark.long
def test_the_largest_burst_reaches_the_cloud(tmp_path):
    counts = (record(sample_rate=48_000).samples.T * 2000).astype("<i2").tobytes() * 29  # 15.9 MB.
    head = struct.pack("<4sBBBxIfdddq", b"BRN1", 3, 1, 1, len(counts) // 6, 1 / 2000, 48_000, time.time(), 1800, -1)
    with gateway(tmp_path, with_cloud=True) as site:
        site.start()
        site.judge(head + counts)
        assert site.stored("/recordings", 1)
        assert site.stack.call("GET", "/recordings")["items"][0]["samples"] == len(counts) // 6
