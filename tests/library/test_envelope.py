"""The envelope's kernels against their oracles, and the search for families on spectra that are made by hand."""

import numpy as np
import pytest
from scipy.fft import next_fast_len

from brinell.detectors.bearing.lines import find_bearing_lines
from brinell.dsp import envelope as kernels
from brinell.dsp.envelope import Band, EnvelopeSpectra, envelope_spectra, plain_envelope_spectra, without_tones
from brinell.dsp.ringing import decay
from brinell.machine.bearing import Bearing
from brinell.machine.place import Variant
from brinell.measure import combs, shaft
from brinell.measure.envelope import Envelope
from brinell.measure.families import Expected, find_families

import oracles

SHAFT = 64.0


def noise(shape, seed):
    return np.random.default_rng(seed).exponential(size=shape).astype(np.float32)


def spectra(*families):
    """Each family is a frequency in bins, a height and, if it has sidebands, their spacing."""
    ratios = np.ones((1, 1300), np.float32)
    for frequency, height, *spacing in families:
        for harmonic in range(1, int(1200 / frequency) + 1):
            ratios[0, round(harmonic * frequency)] += height / harmonic
            for offset in [*spacing, *np.negative(spacing)]:
                ratios[0, round(harmonic * frequency + offset)] += 0.6 * height / harmonic
    return EnvelopeSpectra(ratios, np.full_like(ratios, 0.005), [Band(0, 0.1, 0.2)], np.ones_like(ratios), 1e-4, 4)


def envelope(*families):
    return Envelope(spectra(*families), 0.37, SHAFT, is_measured=True)


@pytest.mark.parametrize(("channels", "length", "segments"), [(1, 512, 1), (3, 600, 2), (2, 1000, 3)])
def test_envelope_spectra_match_the_oracle(channels, length, segments):
    signal = np.random.default_rng(length).standard_normal((channels, length * segments)).astype(np.float32)
    found = envelope_spectra(signal, segments, 0.04)
    lines = found.ratios.shape[1] // 2
    assert len(found.bands) >= 11 * channels
    for band, power in zip(found.bands, found.ratios * found.floors, strict=True):
        low, high = round(band.low * length), round(band.high * length)
        size = next_fast_len(high - low + lines, real=True)
        pieces = signal[band.channel].reshape(segments, length)
        expected = np.mean([oracles.envelope_power(piece, low, high, size, lines) for piece in pieces], axis=0)
        assert power == pytest.approx(2 * expected / (0.93 * size) ** 2, rel=1e-2, abs=1e-6)


def test_a_tone_is_cut_down_and_a_resonance_is_not():
    sizes = np.ones(330, np.float32)
    sizes[10], sizes[64:128] = 1000, 50
    spectrum = (sizes * np.exp(1j * np.arange(330))).astype(np.complex64)[None]
    expected = np.where(sizes == 1000, 2.5, sizes) * np.exp(1j * np.arange(330))
    assert without_tones(spectrum)[0] == pytest.approx(expected, rel=1e-5)


def test_the_plain_view_shows_what_whitening_hides_in_a_narrow_resonance():
    chance, time = np.random.default_rng(0), np.arange(2**17)
    wandering = np.sin(2 * np.pi * (0.2 * time + np.cumsum(chance.normal(0, 0.03, len(time)))))
    modulated = wandering * (1 + 0.06 * np.cos(2 * np.pi * 0.001 * time))
    signal = (modulated + 0.1 * chance.standard_normal(len(time))).astype(np.float32)[None]
    plain, whitened = (view(signal, 1, 0.004) for view in (plain_envelope_spectra, envelope_spectra))
    line = round(0.001 / plain.step)
    band = plain.bands[plain.ratios[:, line].argmax()]
    assert band.low < 0.2 < band.high and plain.ratios[:, line].max() > 2 * whitened.ratios[:, line].max()


def test_impacts_decay_and_a_swell_does_not():
    time = np.arange(24_000)
    hiss = np.random.default_rng(0).standard_normal(len(time)).astype(np.float32)
    ringing, swelling = np.exp(-(time % 133) / 15), np.exp(-np.abs(time % 133 - 66) / 8)
    found = [decay(hiss * (1 + 6 * shape), 0, 0.46, 133) for shape in (ringing, swelling, ringing[::-1])]
    assert found[0] > 0.8 and abs(found[1]) < 0.1 and found[2] < 0


@pytest.mark.parametrize("bins", [8, 200, 202, 1234])
def test_the_floor_matches_the_oracle(bins):
    power = noise((3, bins), bins)
    assert kernels._floors(power, 1.4) == pytest.approx(
        1.4 * np.array([oracles.running_median(p) for p in power]), 1e-4
    )


@pytest.mark.parametrize("segments", [1, 4, 16])
def test_noise_averages_one_and_a_modulation_has_its_depth(segments):
    time = np.arange(8192 * segments)
    hiss = np.random.default_rng(segments).standard_normal((1, len(time))).astype(np.float32)
    assert envelope_spectra(hiss, segments, 0.03).ratios.mean() == pytest.approx(1, abs=0.1)
    found = envelope_spectra(hiss * np.sqrt(1 + 0.5 * np.cos(2 * np.pi * 0.00701 * time)).astype("f4"), segments, 0.03)
    comb = combs.Remainder(found).strongest(20, 200)
    # Whitening takes some of the depth away.
    assert (comb.frequency * found.step, comb.depths[0]) == (pytest.approx(0.00701, 0.01), pytest.approx(0.4, abs=0.08))


@pytest.mark.parametrize("seed", range(5))
def test_the_comb_kernels_match_their_oracles(seed):
    chance = np.random.default_rng(seed)
    ratios, floors, frequency = noise((4, 400), seed), noise((4, 400), seed + 99), chance.uniform(20, 190)
    lines = np.arange(1, 4) * frequency
    ratios[seed % 4, lines[lines < 399].round().astype(int)] += 30

    row, found = combs._best_comb(ratios, 10.0, 200.0)
    tried = [oracles.comb_strength(line, thirds / 3) for line in ratios for thirds in range(29, 602)]
    assert (row, oracles.comb_strength(ratios[row], found)) == (seed % 4, pytest.approx(max(tried), 1e-5))
    depths = [oracles.depth(*pair, frequency) for pair in zip(ratios, floors, strict=True)]
    assert combs._depths(ratios, floors, frequency) == pytest.approx(depths, abs=1e-3)
    left = [oracles.without_lines(line, lines, 0.003 * lines) for line in ratios]
    combs._subtract(ratios, lines, 0.003 * lines)
    assert ratios == pytest.approx(np.array(left), abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_votes_for_a_speed_match_the_oracle(seed):
    ratios, candidates = noise(700, seed), np.linspace(55, 65, 169)
    ratios[[60, 100, 120, 181, 240]] += 40 * (1 + seed)  # At 0.5 Hz a bin, the second and the third are mains hum.
    expected = oracles.votes(ratios.astype(float), candidates, 5, 0.5)
    assert expected.any() and shaft._votes(ratios, candidates, 5.0, 0.5) == pytest.approx(expected, abs=1e-3)


def test_a_familys_harmonics_and_sidebands_do_not_pass_for_another():
    expected = {
        "real": Expected(210, 0.02, sideband=SHAFT),
        "on its sideband": Expected(274, 0.02),
        "on its harmonic": Expected(420, 0.02),
        "beyond the spectra": Expected(700, 0.02),
    }
    found = find_families(envelope((211, 300, SHAFT)), expected)
    assert (list(found.taken), list(found.passed_over), found.strays) == (["real"], list(expected)[1:3], [])


def test_a_family_that_nobody_expected_is_a_stray_and_the_shafts_is_no_ones():
    found = find_families(envelope((SHAFT, 900), (173, 200)), {"on the shaft's third": Expected(193, 0.02)})
    assert (found.taken, [round(stray.frequency) for stray in found.strays]) == ({}, [173])


def test_the_cage_needs_more_proof_and_is_not_named_beside_a_ball():
    bearing = Bearing.parse("6205")
    ball, cage = (bearing.order(part) * SHAFT for part in ("ball", "cage"))

    def named(*families):
        return [
            part
            for part, score in find_bearing_lines(envelope(*families), [Variant("b", bearing)]).scores.items()
            if score >= 1
        ]

    assert named((bearing.bpfo * SHAFT, 120)) == ["outer_race"]
    assert (named((cage, 120)), named((cage, 2000))) == ([], ["cage"])
    assert named((ball, 9000, cage), (cage, 2000)) == ["ball"]
