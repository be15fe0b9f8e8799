"""Putting samples on an even grid, at the rate that is wanted."""

from fractions import Fraction

import numpy as np

from jointdx.arrays import FloatArray


def on_even_grid(signal: FloatArray, *, time_s: FloatArray, sample_rate: float) -> FloatArray:
    """Samples taken at ``time_s``, at even steps over the same time: (channels, time) -> (channels, about time)."""
    count = round((time_s[-1] - time_s[0]) * sample_rate) + 1
    if same_rate(count, len(time_s)):
        # Keeping the count keeps the grid next to the samples, where interpolation blurs least.
        count = len(time_s)
    grid = np.linspace(time_s[0], time_s[-1], count)
    return np.stack([np.interp(grid, time_s, row) for row in signal])


def without_holds(signal: FloatArray) -> FloatArray:
    """Straight lines between the updates of a signal that repeats each value for a while: (time,) -> the same."""
    updates = np.flatnonzero(np.diff(signal)) + 1
    if len(updates) < 2:
        return signal
    # A value that stands for much longer than usual was truly steady until just before its next update.
    hold = np.median(np.diff(updates))
    ends = (updates[1:] - hold)[np.diff(updates) > 1.5 * hold]
    knots = np.sort(np.r_[max(updates[0] - hold, 0), updates, ends])
    return np.interp(np.arange(len(signal)), knots, signal[knots.astype(np.int64)])


def same_rate(one: float, other: float) -> bool:
    """Whether two rates differ by no more than two clocks do."""
    return abs(one / other - 1) <= 0.01


def resample(signal: FloatArray, *, ratio: float) -> FloatArray:
    """Change the rate by ``ratio``, with an anti-alias filter: (..., time) -> (..., time × ratio)."""
    from scipy.signal import firwin, resample_poly

    step = Fraction(1 / ratio).limit_denominator(200)
    # Four times SciPy's usual length, so that the top of the band stays as a recording at that rate would have it.
    slower = max(step.numerator, step.denominator)
    taps = firwin(80 * slower + 1, 1 / slower, window=("kaiser", 7))
    # The filter's ripple times an offset would show as a tone.
    offset = signal.mean(-1, keepdims=True)
    return (
        resample_poly(signal - offset, step.denominator, step.numerator, axis=-1, window=taps, padtype="edge") + offset
    )
