"""Cutting signals into windows."""

import numpy as np

from jointdx.arrays import FloatArray, IntArray


def window_starts(samples: int, *, window: int) -> IntArray:
    """The fewest evenly spread windows that cover the signal, less a remainder of up to a tenth of one."""
    count = max(1, int(np.ceil(samples / window - 0.1)))
    last = min(samples - window, (count - 1) * window)
    return np.linspace(0, max(last, 0), count).round().astype(np.int64)


def padded(signal: FloatArray, *, samples: int) -> FloatArray:
    """Mirror the end of a signal that is shorter than ``samples``: (..., time) -> (..., at least samples)."""
    missing = samples - signal.shape[-1]
    if missing <= 0:
        return signal
    return np.pad(signal, [(0, 0)] * (signal.ndim - 1) + [(0, missing)], mode="reflect")


def blocks_of(signal: FloatArray, *, size: int) -> FloatArray:
    """Consecutive blocks, without the remainder: (..., time) -> (..., time // size, size)."""
    count = signal.shape[-1] // size
    return signal[..., : count * size].reshape(*signal.shape[:-1], count, size)


def interval_means(signal: FloatArray, *, count: int) -> FloatArray:
    """Means of nearly equal intervals: (..., time) -> (..., count)."""
    edges = np.linspace(0, signal.shape[-1], count + 1).round().astype(np.int64)
    return np.add.reduceat(signal, edges[:-1], axis=-1) / np.maximum(np.diff(edges), 1).astype(signal.dtype)


def moving_mean(signal: FloatArray, *, reach: int) -> FloatArray:
    """Of each sample and ``reach`` more on either side, with the ends mirrored: (..., time) -> the same."""
    samples, width = signal.shape[-1], 2 * reach + 1
    sums = np.pad(signal, [(0, 0)] * (signal.ndim - 1) + [(reach, reach)], mode="symmetric")
    total = sums[..., :samples].copy()
    # Sums of 2, 4, 8... samples make up the width. A running sum takes far longer, one sample after another.
    for span in (1 << bit for bit in range(1, width.bit_length())):
        sums = sums[..., : -span // 2] + sums[..., span // 2 :]
        if width & span:
            total += sums[..., width % span :][..., :samples]
    return total / width


def moving_max(signal: FloatArray, *, reach: int) -> FloatArray:
    """Of each sample and ``reach`` more on either side: (..., time) -> the same."""
    tops, span = np.pad(signal, [(0, 0)] * (signal.ndim - 1) + [(reach, reach)], mode="edge"), 1
    while span < 2 * reach + 1:
        step = min(span, 2 * reach + 1 - span)
        tops, span = np.maximum(tops[..., :-step], tops[..., step:]), span + step
    return tops
