import numpy as np
import pytest
from scipy.fft import dct

import brinell
from brinell.dsp.mvmd import MAX_SWEEPS, even_centres, fit_to_spectrum
from brinell.dsp.spectra import envelope_spectrum
from brinell.errors import InputError

import oracles
from machines import record


def relative(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("name", ["ball_1ch", "dual_ascent_2ch", "inner_3ch", "outer_3ch"])
def test_the_authors_own_results(data, name):
    if not (path := data.parent / "reference" / f"{name}.npz").exists():
        pytest.skip("no reference results beside BRINELL_DATA")
    reference = np.load(path)
    found = brinell.mvmd(reference["x"], int(reference["modes"]), float(reference["alpha"]), float(reference["tau"]))
    assert max(map(relative, found.modes, reference["u"], strict=True)) < 0.01
    assert found.frequencies == pytest.approx(reference["omega"], abs=1e-3)
    assert brinell.mmde(reference["x"]) == pytest.approx(reference["mmde"], abs=1e-6)


@pytest.mark.parametrize(("channels", "n", "modes", "tau"), [(1, 2048, 4, 0), (3, 2047, 5, 0), (2, 509, 3, 0.1)])
def test_mvmd_matches_its_oracle(channels, n, modes, tau):
    x = record("outer_race").samples[:channels, :n] - np.array([[0], [0], [1]])[:channels]
    expected, centres = oracles.mvmd(x, modes, tau=tau)
    found = brinell.mvmd(x, modes, tau=tau)
    assert max(map(relative, found.modes, expected, strict=True)) < 0.01
    assert found.frequencies == pytest.approx(centres, abs=1e-3)


@pytest.mark.parametrize("tone", [0, 4])
def test_mvmd_matches_its_oracle_where_the_sweeps_run_out(tone):
    x = np.random.default_rng(0).standard_normal((2, 1024)) + tone * np.sin(0.68 * np.arange(1024))
    found, expected = brinell.mvmd(x), oracles.mvmd(x)[0]
    assert found.sweeps == MAX_SWEEPS
    assert max(map(relative, found.modes, expected, strict=True)) < 0.01
    # As a model takes them, with no second run.
    hasty = fit_to_spectrum(dct(x.astype("f4")), even_centres(7), 2000, 0, thorough=False)
    assert relative(hasty.modes(), expected) < 0.05


@pytest.mark.parametrize("line", [0, 1, 700, 2047])
def test_mvmd_keeps_a_signal_that_has_one_line(line):
    x = np.cos(np.pi * line * (np.arange(2048) + 0.5) / 2048)
    assert relative(brinell.mvmd(x).modes.sum(axis=0)[0], x) < 1e-3


@pytest.mark.parametrize("n", range(2, 20))
def test_dual_ascent_gives_back_every_small_length(n):
    x = np.random.default_rng(n).standard_normal((2, n))
    assert relative(brinell.mvmd(x, 2, alpha=5, tau=1).modes.sum(axis=0), x) < 1e-3


def test_mvmd_ignores_the_unit():
    x = record("ball").samples[:2, :4096]
    assert relative(brinell.mvmd(1000 * x).modes, 1000 * brinell.mvmd(x).modes) < 1e-3


def test_reconstruction_matches_its_oracle():
    x = record("inner_race").samples[:, :2048]
    assert relative(brinell.reconstruct(x), oracles.reconstruct(x)) < 0.01


@pytest.mark.parametrize("ranking", ["comprehensive", "energy", "correlation", "envelope"])
def test_a_ranking_keeps_the_strong_modulated_tone(ranking):
    t = np.arange(4096)
    strong = (1 + 0.5 * np.cos(0.01 * t)) * np.sin(0.5 * t)
    assert relative(brinell.reconstruct(strong + 0.2 * np.sin(2 * t), 2, keep=1, ranking=ranking)[0], strong) < 0.1


@pytest.mark.parametrize(
    ("channels", "m", "classes", "delay"), [(1, 2, 5, 1), (3, 2, 5, 1), (2, 3, 4, 2), (4, 2, 6, 70), (2, 1, 3, 1)]
)
def test_mmde_matches_its_oracle(channels, m, classes, delay):
    x = np.random.default_rng(m).standard_normal((channels, 1999)).cumsum(axis=1) % 7
    expected = oracles.mmde(x, m, classes, delay, range(1, 13))
    assert brinell.mmde(x, m, classes, delay, 12) == pytest.approx(expected, abs=1e-9)


def test_sample_entropy_matches_its_oracle():
    x = record("inner_race").samples[0, :1201]
    assert brinell.sample_entropy(x, scales=5) == pytest.approx(oracles.sample_entropy(x, scales=5))


def test_sample_entropy_without_matches_is_the_largest_possible():
    assert brinell.sample_entropy(np.arange(12.0) ** 2, r=1e-6, scales=1) == pytest.approx(np.log(45))


def test_fmd_matches_its_oracle_and_finds_the_period():
    x = record("outer_race", 2).samples[0, :2048]
    found = brinell.fmd(x, modes=3, bands=3, filter_length=21)
    for mode, expected in zip(found.modes, oracles.fmd_round(x, 3, 21, 20), strict=True):
        assert abs(np.corrcoef(mode, expected)[0, 1]) > 0.99
    assert found.filters.shape == (3, 21)
    assert found.periods.min() == pytest.approx(12_000 / (30 * 3.585), abs=4)


def test_fmd_finds_the_inner_race_in_heavy_noise(data):
    x = brinell.read_recording(data / "cwru/105.mat", 12_000, "DE_time").samples[0, :8192]
    noisy = (x + x.std() * 10**0.25 * np.random.default_rng(seed).standard_normal(8192) for seed in range(10))
    peaks = [envelope_spectrum(brinell.fmd(y, filter_length=30).most_impulsive()).argmax() for y in noisy]
    assert sum(abs(peak * 12_000 / 8192 - 162) < 2 for peak in peaks) >= 8


def test_downsampling_keeps_a_low_tone_and_lets_none_alias():
    t = np.arange(48_000) / 48_000
    low, high = (brinell.Recording(np.sin(2 * np.pi * hz * t), 48_000).at_rate(12_000) for hz in (1000, 7000))
    assert low.samples.std() == pytest.approx(0.707, abs=0.01)
    assert high.samples.std() < 0.01


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: brinell.mvmd(np.r_[x, np.nan]), "NaN"),
        (lambda x: brinell.mvmd(x[:, None]), "transpose"),
        (lambda x: brinell.mvmd(x, modes=0), "modes"),
        (lambda x: brinell.mvmd(0 * x), "all zeros"),
        (lambda x: brinell.mmde([x, 0 * x]), "channel 2 is flat"),
        (lambda x: brinell.mmde(x[:30]), "too few samples"),
        (lambda x: brinell.fmd([x, x]), "one channel"),
        (lambda x: brinell.fmd(x, modes=9), "modes"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(InputError, match=words):
        call(np.random.default_rng(0).standard_normal(1000))
