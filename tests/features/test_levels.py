import numpy as np
import pytest

from jointdx.features.levels import Level, frame_levels, moment_terms
from tests.features.motions import motion_of, times

RATE = 1000
TIME = times(20, rate=RATE)


def noise(seed):
    return np.random.default_rng(seed).normal(size=len(TIME))


def mean_levels(signals, scale=1.0):
    motion = motion_of({"j1.position": TIME, **signals}, rate=RATE)
    return {level: own.mean() for level, own in frame_levels(motion, [*signals], np.full(len(signals), scale))}


def test_doubling_the_noise_raises_every_floor_by_ln_2():
    quiet, loud = mean_levels({"j1.vibration": noise(0)}), mean_levels({"j1.vibration": 2 * noise(1)})
    assert [level.measure for level in quiet] == ["floor"] * 4
    assert [loud[level] - quiet[level] for level in quiet] == pytest.approx([np.log(2)] * 4, abs=0.1)


def test_the_floor_of_white_noise_is_the_mean_logarithm_of_a_rayleigh_amplitude():
    floors = mean_levels({"j1.vibration": 6 * noise(0)}, scale=2.0)
    assert [*floors.values()] == pytest.approx([np.log(3) - np.euler_gamma / 2] * 4, abs=0.07)


def test_a_tone_raises_only_its_own_band_and_far_less_than_its_power_would():
    plain = mean_levels({"j1.vibration": noise(0)})
    toned = mean_levels({"j1.vibration": noise(0) + 5 * np.sin(2 * np.pi * 352 * TIME)})
    for level in plain:
        low, high = (0.1, 0.35) if level.band_hz[0] < 352 < level.band_hz[1] else (-0.01, 0.01)
        assert low < toned[level] - plain[level] < high


def test_the_balance_of_two_phases_is_the_logarithm_of_their_ratio():
    phase = 2 * np.pi * 48 * TIME
    levels = mean_levels({"j1.current_a": 1.2 * np.sin(phase), "j1.current_b": np.sin(phase - 2 * np.pi / 3)})
    assert levels[Level("balance", "j1.current_a", other="j1.current_b")] == pytest.approx(np.log(1.2), abs=0.001)


def test_a_following_errors_size_ignores_its_sign_and_its_offset_does_not():
    ahead, behind = (mean_levels({"j1.position_error": sign * (3 + noise(0))}) for sign in (1, -1))
    size, offset = Level("error", "j1.position_error"), Level("offset", "j1.position_error")
    assert ahead[size] == behind[size] == pytest.approx(np.log(3), abs=0.03)
    assert ahead[offset] == -behind[offset] == pytest.approx(np.arcsinh(3), abs=0.01)


def test_a_level_that_is_a_power_of_the_speed_and_the_load_is_a_sum_of_the_moments_terms():
    motion = motion_of({"j1.position": 2 * TIME + np.sin(TIME)}, rate=RATE)
    load = 2 + np.sin(0.37 * np.arange(len(motion)))
    terms, level = moment_terms(motion, 0, load, usual_temperature_c=np.nan), np.log(motion.speed[0] ** 2 * load**0.5)
    assert terms @ np.linalg.lstsq(terms, level)[0] == pytest.approx(level, abs=0.02)
