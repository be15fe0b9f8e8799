import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jointdx.signal.resampling import without_holds


@given(hold=st.integers(1, 12), updates=st.integers(3, 20), seed=st.integers(0, 99))
def test_held_values_are_joined_by_straight_lines(hold, updates, seed):
    values = np.random.default_rng(seed).normal(size=updates)
    expected = np.interp(np.arange(updates * hold), np.arange(updates) * hold, values)
    assert without_holds(values.repeat(hold)) == pytest.approx(expected)


@pytest.mark.parametrize("hold", [2, 5, 8])
def test_a_rest_before_or_between_held_moves_stays_flat(hold):
    values = np.array([0, 0, 0, 0, 1, 2, 3, 4, 4, 4, 4, 4, 3, 2, 1, 0.0])
    expected = np.interp(np.arange(len(values) * hold), np.arange(len(values)) * hold, values)
    assert without_holds(values.repeat(hold)) == pytest.approx(expected)


@pytest.mark.parametrize("signal", [[], [3.0], [3.0, 3, 3], [0.0, 0, 0, 1, 1]])
def test_a_signal_with_fewer_than_two_updates_is_left_alone(signal):
    assert without_holds(np.array(signal)).tolist() == signal
