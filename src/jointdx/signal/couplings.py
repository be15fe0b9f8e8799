"""How signals follow their own past, and each other."""

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.signal.windows import blocks_of


def lagged_covariance(cycles: FloatArray, *, lags: int, intervals: int) -> FloatArray:
    """Of every channel at every lag, in each interval of a cycle, whose end leads on to its start.

    (windows, channels, time) -> (windows, intervals, lags × channels, lags × channels).
    """
    delayed = np.concatenate([np.roll(cycles, lag, axis=-1) for lag in range(lags)], axis=1)
    blocks = blocks_of(delayed, size=cycles.shape[-1] // intervals)[:, :, :intervals].swapaxes(1, 2)
    centred = blocks - blocks.mean(-1, keepdims=True)
    return centred @ centred.swapaxes(-1, -2) / centred.shape[-1]


def matrix_logarithm(covariances: FloatArray, *, floor: float) -> FloatArray:
    """What the logarithm is to a variance: faint components come to count as much as strong ones. Same shape."""
    variances, axes = np.linalg.eigh(covariances)
    return (axes * np.log(variances.clip(0) + floor)[..., None, :]) @ axes.swapaxes(-1, -2)
