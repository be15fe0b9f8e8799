from functools import partial

import numpy as np
import pytest

from jointdx.features.orders import OrderSpectra
from jointdx.health.arm.combs import part_comb, strongest_comb, strongest_line

SIZE = 1024
SPECTRA = OrderSpectra(np.ones((1, SIZE)), np.ones((1, SIZE)), width=2.0, seen=slice(10, 900), speed=1.0)


def noise(channels):
    """The excess of noise from two directions, whose power is a chi-square of four degrees over its mean."""
    return np.random.default_rng(0).chisquare(4, (channels, SIZE)) / 4 - 1


def comb(order, harmonics, height):
    excess = np.zeros((1, SIZE))
    excess[0, np.round(order * np.array(harmonics)).astype(int)] = height
    return excess


def test_the_strongest_line_is_found_in_each_channel():
    found = strongest_line(np.r_[comb(50, [1, 2], [3, 9]), comb(70, [1], 5)])
    assert (found.score.tolist(), found.peak.tolist()) == ([9, 5], [100, 70])


@pytest.mark.parametrize("order", [16, 37.5, 61])
def test_twelve_equal_harmonics_score_the_root_of_twelve_times_one(order):
    found = strongest_comb(comb(order, range(1, 13), 3), SPECTRA)
    assert [*found.score, *found.capped_score] == pytest.approx([3 * np.sqrt(12)] * 2)


@pytest.mark.parametrize("search", [strongest_comb, partial(part_comb, order=37.5)], ids=["any order", "known order"])
def test_noise_scores_low_and_a_comb_of_faint_lines_stands_out_of_it(search):
    quiet = search(noise(100), SPECTRA).capped_score
    planted = search(noise(100) + comb(37.5, range(1, 13), 2), SPECTRA).capped_score
    assert np.median(quiet) < 3
    assert np.quantile(quiet, 0.95) < np.quantile(planted, 0.05)


def test_the_peak_is_the_combs_strongest_harmonic_and_not_a_stronger_stray_line():
    excess = comb(40, range(1, 7), [5, 5, 8, 5, 5, 5]) + comb(333, [1], 10)
    assert strongest_comb(excess, SPECTRA).peak == part_comb(excess, SPECTRA, 40).peak == 120


def test_one_loud_line_does_not_sway_the_capped_score():
    excess = comb(120, [1], 1000)
    for found in strongest_comb(excess, SPECTRA), part_comb(excess, SPECTRA, 40):
        assert found.score > 100
        assert found.capped_score < 2


def test_high_harmonics_that_ring_a_resonance_count_for_their_own_part_alone():
    excess = comb(20, range(25, 33), 3)
    assert part_comb(excess, SPECTRA, 20).score == pytest.approx(3 * np.sqrt(8))
    assert part_comb(excess, SPECTRA, 23).score < 0.5 * 3 * np.sqrt(8)


def test_lines_at_orders_that_the_motion_does_not_show_count_for_nothing():
    excess = comb(40, [23, 24, 25], 50)
    assert strongest_comb(excess, SPECTRA).score == part_comb(excess, SPECTRA, 40).score == 0


def test_harmonics_closer_than_a_lines_width_are_no_comb():
    excess, blurred = comb(20, range(1, 13), 3), SPECTRA._replace(width=200.0)
    assert strongest_comb(excess, blurred).score == part_comb(excess, blurred, 20).score == 0
