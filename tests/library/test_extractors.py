import numpy as np
import pytest
from scipy.stats import kurtosis, skew

from brinell.dsp.resample import low_pass
from brinell.dsp.spectra import band_shares
from brinell.errors import SignalError
from brinell.methods import Fusion, MvmdSvm
from brinell.methods.extractor import TRUSTED_BAND, fine_bands, trusted_power
from brinell.models.familiarity import outline

import oracles
from machines import record

SHAPE = {"sample_rate": 12_000, "channels": 3, "window": 2048}
each_extractor = pytest.mark.parametrize(
    "extractor", [MvmdSvm(**SHAPE), Fusion(**SHAPE, skewness=True)], ids=["svm", "fusion"]
)


def features(extractor, signal, starts, names=None):
    mask = np.array([names is None or name in names for name in extractor.features()])
    return extractor.extract(signal, np.array(starts), mask, None, None)


@each_extractor
def test_a_window_has_the_same_features_alone_as_in_batches(extractor):
    signal, starts = record("inner_race").samples, range(7000, 0, -700)
    alone = np.concatenate([features(extractor, signal, [start]) for start in starts])
    assert features(extractor, signal, starts) == pytest.approx(alone, abs=1e-5)


@each_extractor
@pytest.mark.parametrize(
    "change",
    [
        lambda x: (1e-12 * x).astype("f4"),
        lambda x: (1e12 * x).astype("f4"),
        lambda x: 1e-60 * x,
        lambda x: x + 1e7,
        np.asfortranarray,
    ],
)
def test_the_unit_an_offset_and_the_layout_do_not_matter(extractor, change):
    signal = record("outer_race").samples[:, :5000].astype(float)
    assert features(extractor, change(signal), [9, 2500]) == pytest.approx(
        features(extractor, signal, [9, 2500]), abs=2e-3
    )
    assert outline(change(signal)) == pytest.approx(outline(signal), abs=1e-3)


@each_extractor
def test_a_flat_window_is_named(extractor):
    signal = np.random.default_rng(0).standard_normal((3, 24_000)).astype("f4")
    signal[1, 18_000:] = 9.81
    with pytest.raises(SignalError, match=r"channel 2 is flat from 1\.50 s"):
        features(extractor, signal, range(0, 22_000, 2000))


def test_the_features_of_fusion_are_the_plain_ones():
    extractor, signal = Fusion(**SHAPE, skewness=True, ranking=None), record("ball").samples
    window = extractor.centred_window(signal, 100)
    smooth = low_pass(window, TRUSTED_BAND)
    expected = {
        "mmde_3": oracles.mmde(smooth, scales=[3]),
        "entropy_2": [oracles.mmde(channel, scales=[2]) for channel in smooth],
        "spectrum_coarse": np.log(band_shares(trusted_power(window), 32) + 1e-4),
        "spectrum_fine": band_shares(trusted_power(window), fine_bands(extractor)) ** 0.5,
        "impulsiveness": np.log([kurtosis(smooth, 1, fisher=False), (smooth**2).max(axis=1) / smooth.var(axis=1)]),
        "skewness": skew(smooth, 1),
    }
    for name, values in expected.items():
        assert features(extractor, signal, [0, 100], [name])[1] == pytest.approx(np.ravel(values), abs=1e-3), name
