"""Spectra against a joint's angle, in which a gear's lines stay put whatever the speed."""

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.signal.spectra import fast_size, power_spectrum


def order_power(windows: FloatArray, *, turns: FloatArray, edges: FloatArray) -> FloatArray:
    """The variance between consecutive orders (events per turn).

    ``turns`` is the angle, (windows, time). (windows, channels, time) -> (windows, channels, len(edges) - 1).
    """
    samples = windows.shape[-1]
    # Twice the samples, since the fastest part of a move is faster than its mean.
    size = fast_size(2 * samples)
    travels = np.abs(np.diff(turns, prepend=turns[:, :1])).cumsum(-1, dtype=np.float64)
    grid, times = np.linspace(0, 1, size), np.arange(samples, dtype=np.float64)
    slopes = np.diff(windows, append=windows[..., -1:])
    even = np.empty((*windows.shape[:-1], size), windows.dtype)
    for row, window, slope, travel in zip(even, windows, slopes, travels, strict=True):
        at = np.interp(grid * travel[-1], travel, times)
        before = at.astype(np.int64)
        row[:] = window.take(before, axis=-1) + (at - before).astype(row.dtype) * slope.take(before, axis=-1)
    # Bin k reaches up to k + ½ events per window, and a band takes its share of each bin that it overlaps.
    bins = np.clip(edges * travels[:, -1:] - 0.5, 0, size // 2)[:, None]
    below = power_spectrum(even, size=size)[..., : int(bins.max()) + 2].cumsum(-1, dtype=np.float64)
    whole = np.minimum(bins.astype(np.int64), below.shape[-1] - 2)
    low, high = (np.take_along_axis(below, whole + step, axis=-1) for step in (0, 1))
    return (np.diff(low + (bins - whole) * (high - low)) * (2 / size)).astype(windows.dtype)
