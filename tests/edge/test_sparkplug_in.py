"""A host's rules, with payloads that Eclipse Tahu has encoded and a clock that the tests set."""

import zlib
from collections import Counter
from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.client import MQTTMessage

from brinell.errors import InputError
from brinell_edge.complaints import Complaints
from brinell_edge.sources.assembly import Assembler
from brinell_edge.sources.broker import Connection
from brinell_edge.sources.inbox import Arrival
from brinell_edge.sources.span import Room
from brinell_edge.sources.sparkplug.host import Host
from brinell_edge.sources.tags import Tags
from brinell_edge.sparkplug.reading import MAX_METRICS, read_payload

import plants
from plants import REBIRTH, metric

START = 1.8e9
POINT = """
[points.p]
speed_tag = { sparkplug = "G/N/D", metric = "Speed" }
[points.p.waveform]
sparkplug = "G/N/D"
channels = { x = "X", y = "Y" }
"""
AT_100_HZ = POINT + "sample_rate = 100\n"


@pytest.fixture(scope="module")
def codec():
    with plants.tahu() as peer:
        yield peer


class Plant:
    """The node G/N, as its host hears it. The host is never connected."""

    def __init__(self, codec, config):
        self.codec, self.counters, self.complaints, self.tags = codec, Counter(), Complaints(), Tags(config)
        self.host = Host(config, self.tags, self.counters, self.complaints, None)
        self.now, self.seq, self.requests = START, count(), []
        self.host.client.publish = lambda *request: self.requests.append(request)
        self.connect()

    def connect(self):
        self.connection = self.host.subscription.connection = Connection(self.host.client, self.now, False)

    def raw(self, topic, content, retain=False):
        message = MQTTMessage(topic=f"spBv1.0/G/{topic}".encode())
        message.payload, message.retain = content, retain
        self.now += 0.1
        return self.host.take(Arrival(message, self.now, self.connection))

    def send(self, topic, *metrics):
        stamp = round(self.now * 1000)
        return self.raw(topic, self.codec.encode(timestamp=stamp, seq=next(self.seq) % 256, metrics=metrics))

    def data(self, *metrics):
        return self.send("DDATA/N/D", *metrics)

    def born(self, *more, bd_seq=0, samples=(), kind="FloatArray", speed=("Int16", 1500)):
        self.seq = count()
        self.send("NBIRTH/N", metric("bdSeq", "Int64", bd_seq))
        arrays = [metric(name, kind, samples, alias=alias) for alias, name in ((1, "X"), (2, "Y"))]
        return self.send("DBIRTH/N/D", metric("Speed", *speed, alias=0), *arrays, *more)

    def die(self, bd_seq):
        self.raw("NDEATH/N", self.codec.encode(metrics=[metric("bdSeq", "Int64", bd_seq)]))

    def asks(self, seconds):
        """How often it asks for a rebirth in that time."""
        before = len(self.requests)
        for _ in range(seconds):
            self.now += 1
            self.host.tick(self.now)
        return len(self.requests) - before

    @property
    def speed(self):
        return self.tags.latest(next(iter(self.tags.values)), self.now)

    @property
    def said(self):
        return " ".join([*self.complaints.current(), *self.tags.problems(self.now)])


@pytest.fixture
def plant_of(codec, tmp_path):
    return lambda text=AT_100_HZ: Plant(codec, plants.settings(tmp_path, text))


def axes(samples, kind="FloatArray", **more):
    return metric(1, kind, samples, **more), metric(2, kind, samples, **more)


def first_channels(heard):
    return [one.piece.recording.samples[0].tolist() for one in heard]


@pytest.mark.parametrize(
    "kind", [*(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)), "Float", "Double"]
)
def test_every_numeric_array_by_its_alias_alone(kind, plant_of):
    plant, samples = plant_of(AT_100_HZ + "scale = 0.5"), [0, 200, 7] if kind.startswith("U") else [-100, 100, 7]
    plant.born(kind=f"{kind}Array")
    assert first_channels(plant.data(*axes(samples, f"{kind}Array"))) == [[sample / 2 for sample in samples]]


def test_bytes_need_their_type(plant_of):
    arrays = [metric(name, "Bytes", [-3, 4], holds="Int16Array") for name in "XY"]
    assert first_channels(plant_of(AT_100_HZ + 'sample_type = "int16"').data(*arrays)) == [[-3, 4]]
    plant = plant_of()
    assert not plant.data(*arrays) and "sample_type" in plant.said


@pytest.mark.parametrize(
    ("kind", "value"),
    [("Int8", -5), ("Int16", -1480), ("Int32", -70_000), ("Int64", -(2**40)), ("UInt32", 2**31 + 1), ("Float", -0.5)],
)
def test_a_scalar_keeps_its_sign(kind, value, plant_of):
    plant = plant_of()
    plant.born(speed=(kind, 1))
    plant.data(metric(0, kind, value))
    assert plant.speed == value


@pytest.mark.parametrize(
    ("report", "why"),
    [
        (metric(0, "Int16", None), "it is null"),
        (metric(0, "Int16", 0, properties={"Quality": {"type": "Int32", "value": 0}}), "its quality is 0"),
        (metric(0, "Int16", 9, properties={"Quality": {"type": "Int32", "value": 500}}), "its quality is 500"),
        (metric("Speed", "String", "fast"), "not a number"),
    ],
)
def test_a_bad_value_is_unknown_until_a_good_one(report, why, plant_of):
    plant = plant_of()
    plant.born()
    plant.data(report)
    assert plant.speed is None and why in plant.said
    plant.data(metric(0, "Int16", 900, properties={"Quality": {"type": "Int32", "value": 192}}))
    assert (plant.speed, plant.said) == (900, "")


def test_a_value_holds_while_its_node_lives_unless_it_has_a_max_age(plant_of):
    lasting, aging = plant_of(), plant_of(AT_100_HZ.replace('"Speed"', '"Speed", max_age = 60'))
    for plant in (lasting, aging):
        plant.born()
        plant.now += 30 * 86_400
    assert (lasting.speed, aging.speed) == (1500, None) and "not been reported for 60 s" in aging.said


def test_deaths_and_a_lost_broker_make_values_unknown_but_an_old_will_does_not(plant_of):
    plant, speeds = plant_of(), []

    def lose_broker():
        plant.connection.is_open, plant.connection.ended = False, plant.now
        plant.asks(1)

    wills = (lambda: plant.die(6), lambda: plant.die(7), lambda: plant.raw("NDEATH/N", b"\xff"))
    for end in (*wills, lambda: plant.send("DDEATH/N/D"), lose_broker):
        plant.born(bd_seq=7)
        end()
        speeds.append(plant.speed)
    assert speeds == [1500, None, None, None, None]


def test_seq_wraps_and_counts_other_devices_and_a_gap_costs_the_values(plant_of):
    plant = plant_of()
    plant.born()
    for _ in range(300):
        plant.send("DDATA/N/Other", metric(77, "Int16", 1))
    plant.raw("NCMD/N", plant.codec.encode(seq=9))
    assert (plant.asks(5), plant.speed) == (0, 1500)
    next(plant.seq)
    assert len(plant.data(*axes([1, 2]))) == 1
    assert (plant.asks(1), plant.speed, plant.counters["sparkplug_gaps"]) == (1, None, 1)
    topic, request = plant.requests[0]
    assert (topic, plants.values_of(plant.codec.decode(request))) == ("spBv1.0/G/NCMD/N", {REBIRTH: True})


def test_it_asks_for_births_at_once_then_ever_less_and_not_of_the_dead(plant_of):
    plant = plant_of()
    assert plant.asks(1) == 1
    assert 9 <= plant.asks(600) <= 15
    plant.born()
    plant.die(0)
    assert plant.asks(600) == 0
    assert not plant.data(*axes([1, 2])) and plant.asks(1) == 1
    assert plant_of("[sparkplug]\nrequest_rebirths = false\n" + AT_100_HZ).asks(60) == 0


def test_a_new_birth_replaces_the_aliases_and_an_unknown_one_asks_for_it(plant_of):
    plant = plant_of()
    plant.born(metric("Pressure", "Int16", 3, alias=5))
    plant.data(metric(5, "Int16", 4))
    assert plant.asks(5) == 0
    plant.send("DBIRTH/N/D", metric("Pressure", "Int16", 3, alias=0), metric("Speed", "Int16", 700, alias=5))
    plant.data(metric(0, "Int16", 4))
    assert (plant.speed, plant.asks(5)) == (700, 0) and "its birth has no X, Y, but Pressure, Speed" in plant.said
    plant.data(metric(1, "Int16", 4))
    assert plant.asks(1) == 1


def test_a_birth_is_diagnosed_only_if_its_waveform_is_known_to_be_new(plant_of):
    plant = plant_of()
    assert not plant.born(samples=[1, 2])
    assert first_channels(plant.data(*axes([3, 4]))) == [[3, 4]]
    assert [plant.born(samples=samples) for samples in ([1, 2], [3, 4], [0, 0], None)] == [[]] * 4
    long_ago = [metric(name, "FloatArray", [7, 8], timestamp=(START - 60) * 1000) for name in "XY"]
    assert not plant.send("DBIRTH/N/D", *long_ago)
    assert first_channels(plant.born(samples=[5, 6])) == [[5, 6]]
    assert not plant.born(samples=[5, 6])


def test_history_gives_bursts_at_their_own_time_once_and_no_values(plant_of):
    plant, then = plant_of(), START - 3600
    plant.born()
    old = [{"isHistorical": True, "timestamp": (then + 60 * minute) * 1000} for minute in range(2)]
    (x0, y0), (x1, y1) = axes([1, 2], **old[0]), axes([3, 4], **old[1])
    heard = plant.data(metric(0, "Int16", 5, **old[0]), x0, x1, y0, y1)
    assert [one.piece.recording.time.timestamp() - then for one in heard] == [0, 60]
    assert (first_channels(heard), plant.speed, plant.data(x1, y1)) == ([[1, 2], [3, 4]], 1500, [])


def test_axes_may_come_one_by_one_but_never_from_two_bursts(plant_of):
    plant = plant_of()
    plant.born()
    assert not plant.data(axes([1, 2])[1])
    plant.now += 60
    assert not plant.data(axes([3, 4])[0]) and "A waveform came without X" in plant.said
    [heard] = plant.data(axes([5, 6])[1])
    assert heard.piece.recording.samples.tolist() == [[3, 4], [5, 6]]


def test_the_rate_is_the_last_that_its_metric_gave(plant_of):
    plant = plant_of(POINT + 'sample_rate = "Rate"')
    plant.born(metric("Rate", "UInt32", 8000, alias=3))
    heard = plant.data(*axes([1, 2])) + plant.data(*axes([3, 4]), metric(3, "UInt32", 4000)) + plant.data(*axes([5, 6]))
    assert [one.piece.recording.sample_rate for one in heard] == [8000, 4000, 4000]
    assert not plant.data(*axes([7, 8]), metric(3, "UInt32", None)) and "the rate is not known" in plant.said


@pytest.mark.parametrize("how", ['first_sample = "Count"', 'join = "time"'])
def test_a_stream_is_joined_but_not_across_a_lost_array(how, plant_of):
    plant, spans = plant_of(AT_100_HZ + how), []
    plant.born(metric("Count", "UInt64", 0, alias=3))
    assembler = Assembler(lambda *_: 40, plant.counters, Room(1e6))
    for first in (0, 20, 60, 80):
        when = {"timestamp": START * 1000 + 10 * first}
        for heard in plant.data(*axes(list(range(first, first + 20)), **when), metric(3, "UInt64", first, **when)):
            spans += assembler.add(heard.piece, heard.digest, plant.now)
    spans += assembler.tick(plant.now + 3)
    assert [job.recording.samples[0].tolist() for job in spans] == [list(range(40)), list(range(60, 100))]


def test_members_of_a_template_go_by_their_path(plant_of):
    def drive(speed):
        return {"templateRef": "Drive", "metrics": [metric("Speed", "Int16", speed)]}

    plant = plant_of(AT_100_HZ.replace('"Speed"', '"Line/Drive/Speed"'))
    plant.born(metric("Line/Drive", "Template", drive(600), alias=8))
    assert plant.speed == 600
    plant.data(metric(8, "Template", drive(-650)))
    assert (plant.speed, plant.asks(5)) == (-650, 0)


def test_a_broken_payload_or_array_is_named_and_stops_no_other_point(plant_of):
    plant = plant_of(
        AT_100_HZ + '[points.q]\nwaveform = { sparkplug = "G/N/D", channels = { z = "Z" }, sample_rate = 9 }'
    )
    plant.born(metric("Z", "FloatArray", []))
    assert not plant.raw("DDATA/N/D", b"\xff\xff\xff")
    heard = plant.data(axes([1, 2])[0], axes([1, 2, 3])[1], metric("Z", "FloatArray", [7, 8]))
    assert ([one.point for one in heard], plant.speed, plant.counters["rejected"]) == (["q"], 1500, 2)
    assert "'spBv1.0/G/DDATA/N/D': the message is not a Sparkplug B payload" in plant.said
    assert "waveform of p: the axes differ in length" in plant.said


def test_a_retained_message_is_ignored(plant_of):
    plant = plant_of()
    plant.raw("DBIRTH/N/D", plant.codec.encode(metrics=[metric("Speed", "Int16", 0)]), retain=True)
    assert (plant.speed, plant.counters["stale"]) == (None, 1)


def test_what_would_fill_the_memory_is_refused():
    bomb = zlib.compress(bytes(17 * 2**20))
    length = bytes([len(bomb) & 127 | 128, len(bomb) >> 7 & 127 | 128, len(bomb) >> 14])
    with pytest.raises(InputError, match="over the limit"):
        read_payload(b"\x22\x12SPBV1.0_COMPRESSED\x2a" + length + bomb)
    with pytest.raises(InputError, match="over 50,000 metrics"):
        read_payload(b"\x12\x00" * (MAX_METRICS + 1))


def test_damage_anywhere_is_an_input_error_at_worst(plant_of, caplog):
    plant = plant_of()
    quality = {"Quality": {"type": "Int32", "value": 192}}
    metrics = [metric("Speed", "Int16", 5, properties=quality), *(metric(name, "FloatArray", [1, 2]) for name in "XY")]
    whole = np.frombuffer(plant.codec.encode(timestamp=START * 1000, seq=1, metrics=metrics), np.uint8)

    @given(st.integers(0, len(whole) - 1), st.integers(0, 255), st.sampled_from(["DBIRTH", "DDATA"]))
    def damaged(place, byte, kind):
        content = whole.copy()
        content[place] = byte
        plant.complaints._recent.clear()
        plant.raw(f"{kind}/N/D", content.tobytes())

    damaged()
    assert plant.counters["rejected"] and not [record for record in caplog.records if record.exc_info]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            '[points.p]\n\nspeed_tag = { sparkplug = "G/+", metric = "S" }',
            "line 3: points.p.speed_tag.sparkplug: write",
        ),
        ('[points.p]\nload_tag = "G/N/Load"', "line 2: points.p.load_tag: write {"),
        (AT_100_HZ.replace("speed_tag", 'speed_topic = "a"\nspeed_tag'), "either speed_topic or speed_tag"),
        ('[sparkplug]\npublish_as = "G/N"\n' + AT_100_HZ, "G/N is the gateway itself"),
        ('[sparkplug]\npublish_as = "G/N/D"', "give group/node"),
        (POINT + "sample_rate = 0", "from 1 to"),
    ],
)
def test_mistakes_in_the_settings(text, words, tmp_path):
    with pytest.raises(InputError) as caught:
        plants.settings(tmp_path, text)
    assert words in str(caught.value)
