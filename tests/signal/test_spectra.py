import numpy as np
import pytest

from jointdx.signal.resampling import on_even_grid, resample
from jointdx.signal.spectra import band_power, fast_size, power_spectrum, whitened_envelopes


def test_a_tone_lands_in_its_band():
    tone = 100 + np.sin(2 * np.pi * 300 * np.arange(1024) / 1024)
    bands = band_power(power_spectrum(tone, size=1024), edges=np.array([1, 128, 256, 384, 513]))
    assert bands[2] > 1e6 * np.delete(bands, 2).max()


@pytest.mark.parametrize("samples", [256, 1024])
def test_white_noise_gives_its_variance_at_any_window_length(samples):
    noise = np.random.default_rng(0).normal(0, 3, (200, samples))
    assert power_spectrum(noise, size=1024)[:, 20:].mean() == pytest.approx(9, rel=0.03)


def test_the_envelope_of_a_modulated_carrier_is_its_modulation():
    modulation = 1 + 0.5 * np.cos(2 * np.pi * 5 * np.arange(1024) / 1024)
    noise = np.random.default_rng(0).normal(size=(400, 1024))
    # A loud steady tone is levelled, and hides nothing in the other bands.
    envelopes = whitened_envelopes(modulation * noise + 50 * np.sin(np.arange(1024) * np.pi / 16), bands=4)
    assert envelopes[:, 1:].mean((0, 1)) == pytest.approx(modulation[::8], abs=0.08)


def test_a_fast_size_is_a_little_more_and_has_only_small_factors():
    assert [fast_size(n) for n in (1, 7, 81, 324, 1000, 2048, 2049)] == [1, 7, 96, 384, 1024, 2048, 2560]


def test_resampling_keeps_a_low_tone_and_its_offset_and_removes_what_would_alias():
    time = np.arange(4000) / 1000
    slow = resample(500 + np.sin(2 * np.pi * 20 * time) + np.sin(2 * np.pi * 400 * time), ratio=0.25)
    assert slow[10:-10] == pytest.approx(500 + np.sin(2 * np.pi * 20 * time[::4])[10:-10], abs=0.01)


def test_jittered_samples_are_put_on_an_even_grid():
    even = np.arange(1000) / 1000
    jittered = even + np.r_[0, np.random.default_rng(0).uniform(-4e-4, 4e-4, 998), 0]
    gridded = on_even_grid(np.sin(100 * jittered)[None], time_s=jittered, sample_rate=1000)
    assert gridded[0] == pytest.approx(np.sin(100 * even), abs=0.005)
