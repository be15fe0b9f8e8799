import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter1d

from jointdx.signal.windows import blocks_of, moving_max, moving_mean, window_starts


@pytest.mark.parametrize("reach", [0, 1, 2, 3, 4, 15, 16, 31, 70])
def test_the_moving_mean_is_scipys_with_mirrored_ends(reach):
    signal = np.random.default_rng(reach).normal(size=(2, 3, 50)).astype(np.float32)
    means = moving_mean(signal, reach=reach)
    assert means.dtype == np.float32
    np.testing.assert_allclose(means, uniform_filter1d(signal, 2 * reach + 1, mode="reflect"), atol=1e-6)


@given(samples=st.integers(1, 40), reach=st.integers(0, 45))
def test_the_moving_max_is_the_largest_sample_within_reach(samples, reach):
    signal = np.random.default_rng(samples).normal(size=(2, 3, samples))
    expected = [signal[..., max(at - reach, 0) : at + reach + 1].max(-1) for at in range(samples)]
    np.testing.assert_array_equal(moving_max(signal, reach=reach), np.stack(expected, axis=-1))


@given(samples=st.integers(0, 40), size=st.integers(1, 12))
def test_blocks_are_consecutive_and_drop_the_remainder(samples, size):
    signal = np.arange(2 * samples).reshape(2, samples)
    expected = [[row[at : at + size] for at in range(0, samples - size + 1, size)] for row in signal.tolist()]
    assert blocks_of(signal, size=size).tolist() == expected


@pytest.mark.parametrize("window", [1, 7, 25, 64])
def test_the_fewest_evenly_spread_windows_cover_all_but_a_tenth_of_one(window):
    for samples in range(window, 5 * window):
        starts = window_starts(samples, window=window)
        covered = {sample for start in starts for sample in range(start, start + window)}
        assert covered == set(range(len(covered)))
        assert 0 <= samples - len(covered) <= window / 10
        assert samples - (len(starts) - 1) * window > window / 10
        assert len(starts) == 1 or np.ptp(np.diff(starts)) <= 1


def test_a_signal_shorter_than_a_window_gets_one_from_its_start():
    assert [window_starts(samples, window=100).tolist() for samples in (1, 50, 99)] == [[0]] * 3
