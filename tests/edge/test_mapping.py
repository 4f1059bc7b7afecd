import json
from itertools import pairwise

import numpy as np
import pytest

from brinell.errors import InputError
from brinell_edge.config import load_config
from brinell_edge.decoding.mapping import Sensor

from machines import brinell
from payloads import AXES, EXAMPLES, NCD, NCD_ROWS, config_path, records, sensor_of


def encoded(payload):
    return payload if isinstance(payload, bytes) else json.dumps(payload).encode()


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_shipped_examples_decode(name):
    _, topic, payload, point = EXAMPLES[name]
    found, [piece] = sensor_of(name).decode(topic, encoded(payload))
    assert (found, piece.recording.sample_rate, piece.flaw) == (point, 4000, None)
    assert piece.recording.samples == pytest.approx(AXES[: len(piece.recording.channels)], abs=1e-6)


@pytest.mark.parametrize("change", [{"total_samples": 120}, {"fft_confidence": "93%"}])
def test_an_incomplete_burst_is_marked(change):
    _, [piece] = sensor_of("ncd").decode("sensors/ncd", encoded({"sensor_data": NCD | change}))
    assert "incomplete" in piece.flaw


def test_numbered_rows_with_a_hole_are_refused():
    rows = {number: row for number, row in NCD_ROWS["data"].items() if number != "50"}
    with pytest.raises(InputError, match="1 of the message's rows are missing"):
        sensor_of("ncd").decode("sensors/ncd", encoded({"sensor_data": NCD_ROWS | {"data": rows}}))


@pytest.mark.parametrize(("unit", "size"), [("s", 1), ("ms", 1e3), ("us", 1e6)])
@pytest.mark.parametrize("stamps", ["each sample", "each message"])
def test_rounded_stamps_leave_no_gap(unit, size, stamps):
    sensor = Sensor(topic="{point}", channels={"x": "x"}, sample_rate=6400, time="t", time_unit=unit, join="time")
    times, pieces = (1.8e9 + np.arange(400) / 6400).round(3) * size, []
    for part in np.split(times.round(3 if unit == "s" else 0), 50):
        pieces += sensor.decode("p", encoded({"x": [0] * 8, "t": part.tolist() if "sample" in stamps else part[0]}))[1]
    assert len(pieces) == 50
    assert all(abs(b.place - a.place - 8) <= b.slack < 16 for a, b in pairwise(pieces))


def test_rms_values_alone_are_refused():
    with pytest.raises(InputError, match="RMS values alone"):
        sensor_of("ncd").decode("sensors/ncd", encoded({"sensor_data": NCD | {"data": dict.fromkeys("xyz", 0.1)}}))


def test_a_jump_of_the_clock_cuts_a_message():
    _, pieces = sensor_of("records").decode("sensors/fan/binary", records() + records(150))
    assert [(round(piece.place), len(piece.recording)) for piece in pieces] == [(0, 100), (150, 100)]


def test_big_endian_planes_with_a_header_and_a_scale():
    layout = {"byte_order": "big", "interleaved": False, "header_bytes": 2, "scale": 0.5}
    sensor = Sensor(topic="{point}", format="binary", fields={"a": "int16", "b": "int16"}, sample_rate=800, **layout)
    _, [piece] = sensor.decode("p", b"hi" + np.arange(6, dtype=">i2").tobytes())
    assert piece.recording.samples.tolist() == [[0, 0.5, 1], [1.5, 2, 2.5]]


def test_check_shows_what_it_decoded(tmp_path):
    (tmp_path / "sample").write_bytes(encoded(EXAMPLES["ncd"][2]))
    done = brinell("edge", "check", "--config", config_path("ncd"), "--message", tmp_path / "sample")
    assert "point 00:13:a2:01: a burst of 100 samples at 4000 Hz" in done.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_settings_as_editors_save_them(encoding, tmp_path):
    text = '[defaults]\r\nrpm = 1480\r\n[points.p]\r\nname = "Lüfter Süd"\r\n'
    (tmp_path / "edge.toml").write_bytes(text.encode(encoding))
    config = load_config(tmp_path / "edge.toml")
    settings = config.first_orders("p").settings
    assert (settings.name, settings.rpm) == ("Lüfter Süd", 1480)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[mqtt]\nport = 1\n\nhots = 'x'\n", "line 4: mqtt.hots: there is no such setting"),
        ("[points.a]\nrpm = 1\n[points.b]\nrpm = -1\n", "line 4: points.b.rpm"),
        ("\n[[sensors]]\ntopic = 'a/{point}'\n", "line 2: sensors.0: give either"),
        ("[cloud]\nurl = 'http://cloud.example'\ntoken = 'hush'\n", "use https"),
        ("gateway = \n", "line 1"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, words, tmp_path):
    (tmp_path / "edge.toml").write_text(text)
    with pytest.raises(InputError, match=words) as raised:
        load_config(tmp_path / "edge.toml")
    assert "hush" not in str(raised.value)
