"""Whatever comes in, only Brinell's own errors come out. `--hypothesis-profile long` tries far more."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import brinell
from brinell.errors import BundleError, InputError
from brinell.files.manifest import read_manifest
from brinell.messages import samples
from brinell.models.bundle import Bundle
from brinell.models.runtime import Model
from brinell_edge.config import load_config

from machines import bundle, frame, model
from payloads import EXAMPLES, sensor_of

JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=9),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("xyz"), inner),
    max_leaves=8,
)
EDITS = st.lists(
    st.tuples(
        st.floats(0, 1), st.integers(0, 4), st.binary(max_size=4) | st.text('.,;"\n\t -e9', max_size=4).map(str.encode)
    ),
    min_size=1,
    max_size=5,
)


def edited(content, edits):
    for place, dropped, inserted in edits:
        at = int(place * len(content))
        content = content[:at] + inserted + content[at + dropped :]
    return content


def with_one_value_changed(node, draw):
    if not isinstance(node, dict) or draw(st.integers(0, 9)) == 0:
        return draw(JSON)
    key = draw(st.sampled_from(list(node) or ["x"]))
    return node | {key: with_one_value_changed(node.get(key), draw)}


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "file.txt"


@given(
    arrays("f4", st.tuples(st.integers(1, 3), st.integers(1, 20)), elements=st.floats(-99, 99, width=32)),
    st.none() | st.integers(0, 2**62),
    st.sampled_from([samples.to_binary, samples.to_json]),
)
def test_a_frame_survives_either_encoding(values, first, encode):
    found = samples.decode(encode(samples.Frame(brinell.Recording(values, 800.5, unit="mg", rpm=9), first)))
    assert np.array_equal(found.recording.samples, values)
    assert (found.first_sample, found.recording.sample_rate, found.recording.unit) == (first, 800.5, "mg")


@given(EDITS)
def test_damaged_frames(edits):
    with suppress(InputError):
        assert len(samples.decode(edited(frame(seconds=0.0003), edits)).recording)


@pytest.mark.parametrize("name", EXAMPLES)
@given(st.data())
def test_damaged_payloads(name, data):
    _, topic, payload, _ = EXAMPLES[name]
    if isinstance(payload, bytes):
        payload = edited(payload, data.draw(EDITS))
    else:
        payload = json.dumps(with_one_value_changed(payload, data.draw)).encode()
    with suppress(InputError):
        assert all(len(piece.recording) for piece in sensor_of(name).decode(topic, payload)[1])


@given(edits=EDITS)
def test_damaged_text(scratch, edits):
    table = "fs = 1000\nt;x;y\n" + "".join(f"{n / 1000};{n * 7 % 5},5;-{n % 3}\n" for n in range(20))
    scratch.write_bytes(edited(table.encode(), edits))
    try:
        assert brinell.read_recording(scratch).sample_rate > 0
    except InputError as error:  # The reader turns a library's error into its own, which must not hide a bug of ours.
        assert not isinstance(error.__cause__, LookupError | TypeError | AttributeError)


@given(edits=EDITS)
def test_damaged_manifests_and_settings(scratch, edits):
    scratch.write_bytes(edited(b"file,label,rpm,bearing\na.csv,b,1800,9:8:39\n", edits))
    with suppress(InputError):
        assert read_manifest(scratch)
    scratch.write_bytes(edited((Path(__file__).parents[2] / "deploy/sensors/hobby.toml").read_bytes(), edits))
    with suppress(InputError):
        assert load_config(scratch).gateway


@given(EDITS)
def test_a_damaged_bundle_is_refused_or_unchanged(edits):
    with suppress(BundleError):
        assert Model(Bundle.unpack(edited(bundle().pack(), edits))).card.feature_mask == bundle().card.feature_mask


@given(
    st.integers(0, 9000),
    st.floats(1, 1e6),
    st.none() | st.floats(0, 1e5),
    st.sampled_from([1e-30, 1e-9, 1, 1e9, 1e30]),
    st.sampled_from(["6205", "bpfo=99,bpfi=120", "500:1:999", "3:9:10"]),
)
def test_any_recording_gets_a_diagnosis(n, rate, rpm, size, bearing):
    noise = size * np.random.default_rng(n).standard_t(2, (3, n))
    nameplate = brinell.Nameplate(bearing=bearing)
    found = brinell.diagnose(
        brinell.Recording(noise, rate, unit="g", rpm=rpm), nameplate, model=model(), baseline=brinell.Baseline()
    )
    assert found.reasons
