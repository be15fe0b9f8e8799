import numpy as np
import pytest
from scipy.linalg import logm

from jointdx.signal.couplings import lagged_covariance, matrix_logarithm


def test_a_channel_that_follows_another_shows_at_its_lag_and_in_its_interval():
    leader, tracker = np.random.default_rng(0).normal(size=(2, 4000))
    tracker[2000:] = 2 * leader[1998:-2]
    covariance = lagged_covariance(np.stack([leader, tracker])[None], lags=3, intervals=2)[0]
    assert covariance[:, 1, ::2] == pytest.approx(np.array([[0, 0, 0], [0, 0, 2]]), abs=0.15)


def test_the_matrix_logarithm_is_scipys():
    covariance = np.cov(np.random.default_rng(0).normal(size=(4, 20)))
    assert matrix_logarithm(covariance, floor=0) == pytest.approx(logm(covariance))
