"""Undoing what a logger does to samples: wild values, wrapped angles, uneven stamps, lost rows and another rate.

Values are (channels, time).
"""

from collections.abc import Sequence

import numpy as np

from jointdx.arrays import BoolArray, FloatArray
from jointdx.channels import is_motion, is_speed, signal_of
from jointdx.io.clock.rate import Clock
from jointdx.signal.resampling import on_even_grid, resample
from jointdx.signal.windows import moving_mean

_MOST_WILD_SAMPLES, _LEAST_SAMPLES = 3, 32
_TURNS = 2 * np.pi, 360.0
_LAG_ROWS = 4
# In standard errors: how surely the values must follow the stamps' jitter.
_SURELY = 4
_FLAT_REACH = 8


def without_wild_samples(values: FloatArray) -> FloatArray:
    """A lone sample that leaps farther than the range of all others is a misreading. A fault's impacts come often."""
    if values.shape[1] < _LEAST_SAMPLES:
        return values
    rows, extremes = np.arange(len(values))[:, None], np.stack([values.argmin(1), values.argmax(1)], axis=1)
    last, outer = values.shape[1] - 1, values[rows, extremes]
    leaps = np.minimum(*(np.abs(outer - values[rows, last - np.abs(last - np.abs(extremes + way))]) for way in (-1, 1)))
    # The few lowest and highest values take long to find, and most channels have no such leap.
    suspects = np.flatnonzero(2 * leaps.max(1) > outer[:, 1] - outer[:, 0])
    if not len(suspects):
        return values
    ranks = [_MOST_WILD_SAMPLES, last - _MOST_WILD_SAMPLES]
    ranges = np.diff(np.partition(values[suspects], ranks, axis=1)[:, ranks])[:, 0]
    is_wild = leaps[suspects].max(1) > 2 * ranges
    values = values.copy() if is_wild.any() else values
    for row, usual_range in zip(suspects[is_wild], ranges[is_wild], strict=True):
        padded = np.pad(values[row], 2, mode="reflect")
        medians = np.median(np.lib.stride_tricks.sliding_window_view(padded, 5), axis=-1)
        values[row] = np.where(np.abs(values[row] - medians) > 2 * usual_range, medians, values[row])
    return values


def unwrapped(values: FloatArray, channels: Sequence[str]) -> FloatArray:
    """An angle that keeps to one turn, from zero or round it, and leaps across nearly all of it, has wrapped."""
    angles = [row for row, channel in enumerate(channels) if is_motion(channel) and not is_speed(channel)]
    leaps = np.abs(np.diff(values[angles])).max(1, initial=0)
    for row, leap in zip(angles, leaps.tolist(), strict=True):
        for turn in (turn for turn in _TURNS if 0.75 * turn < leap and _keeps_to(values[row], turn)):
            values = values.copy()
            values[row] = np.unwrap(values[row], period=turn)
            if (error := f"{channels[row].removesuffix('_setpoint')}_error") in channels:
                own = values[channels.index(error)]
                own -= turn * np.sign(own) * (np.abs(np.abs(own) / turn - 1) < 0.25)
    return values


def _keeps_to(angle: FloatArray, turn: float) -> bool:
    return any(np.abs(angle - middle).max() <= 0.501 * turn for middle in (0, turn / 2))


def evenly_spaced(values: FloatArray, time_s: FloatArray, clock: Clock) -> FloatArray:
    """At the clock's rate. Rows that were lost are interpolated, and as many are dropped at the end."""
    if clock.coarse:
        return values
    periods, rows = (time_s - time_s[0]) * clock.sample_rate, np.arange(len(time_s))
    places = rows + np.r_[0, _follows_a_lost_row(periods).cumsum()]
    drifted = abs(periods[-1] - places[-1]) > max(0.01 * places[-1], clock.gap_s * clock.sample_rate)
    if drifted or (clock.jitters and _follow_the_jitter(values, periods - places)):
        even = on_even_grid(values, time_s=time_s, sample_rate=clock.sample_rate)
        return even if drifted else even[:, : len(rows)]
    return values if places[-1] == rows[-1] else np.stack([np.interp(rows, places, own) for own in values])


def _follows_a_lost_row(periods: FloatArray) -> BoolArray:
    """For each step. A late stamp makes a long step too, but after a lost row all stamps stay late."""
    steps = np.diff(periods)
    is_long = steps > 1.5
    if not is_long.any() or np.abs(steps - np.round(steps)).max() < 0.25:
        return is_long
    lags = np.pad(periods - np.arange(len(periods)), _LAG_ROWS, mode="edge")
    means = moving_mean(lags, reach=_LAG_ROWS // 2)
    return is_long & (means[_LAG_ROWS + 3 :][: len(steps)] - means[_LAG_ROWS - 2 :][: len(steps)] > 0.7)


def _follow_the_jitter(values: FloatArray, lags: FloatArray) -> bool:
    """Whether the samples were taken at their stamps' uneven times, or evenly and then stamped late by the logger.

    A sample that is taken late lies off the line through its neighbours, by its lag times that line's slope.
    """
    expected, bends = np.diff(lags, 2) * (values[:, 2:] - values[:, :-2]) / 2, np.diff(values, 2)
    products, squares = np.vecdot(expected, bends), np.vecdot(expected, expected)
    errors = np.sqrt(((expected * bends) ** 2).sum(1))
    return bool(((products > squares / 2) & (products > _SURELY * errors)).any())


def at_rate(
    values: FloatArray, channels: Sequence[str], *, ratio: float, usual_roughness: Sequence[float] | None
) -> FloatArray:
    """At ``ratio`` times the rate, through an anti-alias filter.

    A controller logs every few samples with no filter. So where the filter leaves a signal smoother than it was in
    training, and the nearest samples come closer to its ``usual_roughness``, those are taken.
    """
    filtered = resample(values, ratio=ratio)
    rows, count = values.shape[-1], filtered.shape[-1]
    nearest, reach = (
        np.minimum(np.round(np.arange(count) / ratio).astype(np.int64), rows - 1),
        _FLAT_REACH * -(-rows // count),
    )
    # A dead channel is known by being exactly flat, which a filter's ringing would hide.
    changes = (np.diff(values, prepend=values[:, :1]) != 0).cumsum(1)
    is_kept = changes[:, np.minimum(nearest + reach, rows - 1)] == changes[:, np.maximum(nearest - reach, 0)]
    if usual_roughness is not None and ratio < 1:
        is_smoother = roughness(filtered) * roughness(values[:, nearest]) < np.square(usual_roughness)
        # A logger treats one signal alike at all joints, and a fault may make one of them rougher.
        signals = np.array([*map(signal_of, channels)])
        is_kept |= [[is_smoother[signals == signal].mean() >= 0.5] for signal in signals]
    return np.where(is_kept, values[:, nearest], filtered)


def roughness(values: FloatArray) -> FloatArray:
    """Per channel, the median size of the second difference. It shows the noise, and hardly the motion."""
    return np.median(np.abs(np.diff(values, 2)), axis=-1) if values.shape[-1] > 2 else np.zeros(len(values))
