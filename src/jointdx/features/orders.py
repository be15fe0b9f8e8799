"""Order spectra: ripple against a joint's angle, where a gear's lines stay put whatever the speed.

Each direction is summed coherently over a window's strokes, since the two load opposite flanks.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray, IntArray
from jointdx.features.motion import Motion
from jointdx.signal.windows import moving_mean

LEAST_SAMPLE_RATE_HZ = 40
_MOST_ORDERS, _BINS_PER_ORDER = 2048, 4
_LOWEST_HZ = 1.0
_HIGHEST_SHARE_OF_RATE = 0.45
_LEAST_SPEED = 0.05
_LEAK = 5
_TAPERED = 0.15
# With fewer waves than this to a stroke, the jolts of its own ramps would pass for a line.
_LEAST_WAVES, _LEAST_LINES = 4, 12
# The noise floor is a mean over this many line widths on either side.
_FLOOR_WIDTHS = 8


@dataclass(frozen=True)
class OrderGrid:
    turns: int
    """Orders are spaced by one over this."""
    size: int

    @classmethod
    def of(cls, *, stroke_rad: float, speed_rad_s: float, sample_rate: float) -> "OrderGrid":
        """Fine enough for a usual stroke, and reaching as far as the sample rate does at this speed."""
        turns = 2 ** max(int(np.ceil(np.log2(stroke_rad / (2 * np.pi)))), 0)
        top = np.pi * sample_rate / speed_rad_s * turns
        return cls(turns, min(2 ** int(np.ceil(np.log2(max(top, 64)))), _MOST_ORDERS))


class OrderSpectra(NamedTuple):
    """Of one joint in one window. Powers are squared amplitudes, (channels, orders)."""

    power: FloatArray
    floor: FloatArray
    """The noise between the lines."""
    width: float
    """Of a line, in steps of the grid. Short strokes widen it."""
    seen: slice
    """The orders that this motion shows."""
    speed: float
    """As a share of the joint's usual speed."""


def order_spectra(motion: Motion, joint: int, channels: list[str], grid: OrderGrid) -> OrderSpectra | None:
    """None if the joint's strokes are too short to resolve any lines."""
    taper, stroke_rad = _stroke_taper(motion.step_angle[joint], motion.step_speed[joint])
    speed = np.abs(motion.step_speed[joint])
    if not taper.any():
        return None
    rate, weights = motion.stretch.sample_rate, taper * speed
    mean_speed = float(weights @ speed / weights.sum())
    per_hz = 2 * np.pi * grid.turns / (mean_speed * motion.axes[joint].usual_speed_rad_s)
    width = max(1.1 * 2 * np.pi * grid.turns / stroke_rad, 1)
    seen = slice(
        round(max(_LEAST_WAVES * width, _LOWEST_HZ * per_hz)),
        min(round(_HIGHEST_SHARE_OF_RATE * rate * per_hz), grid.size),
    )
    if seen.stop - seen.start < _LEAST_LINES * width:
        return None

    # The difference takes out the slow swing of gravity and inertia, which would leak into every order.
    signals = np.diff([motion.stretch[channel] for channel in channels])
    steps = (np.arange(signals.shape[-1]) + 1) / motion.framing.step - 0.5
    weights = np.interp(steps, np.arange(len(taper)), taper * motion.step_speed[joint])
    used = np.flatnonzero(weights)
    power = _coherent_power(signals[:, used], motion.fine_angle[joint, used], weights[used], grid)
    power /= 4 * np.sin(np.pi * np.arange(grid.size).clip(1, seen.stop) / per_hz / rate, dtype=np.float32) ** 2
    floor = np.full(power.shape, np.inf, np.float32)
    floor[:, seen] = _floor(power[:, seen], width)
    # What is slower than a line leaks into the orders above it.
    orders, slow = np.arange(grid.size, dtype=np.float32).clip(1), slice(round(width), seen.start)
    floor += (power[:, slow] * orders[slow] ** _LEAK).max(-1, keepdims=True) / orders**_LEAK
    return OrderSpectra(power, floor, width, seen, mean_speed)


def strokes(speed: FloatArray) -> tuple[IntArray, IntArray]:
    """The first and last step of each move in one direction. ``speed`` is a share of the usual one."""
    way = np.sign(speed) * (np.abs(speed) > _LEAST_SPEED)
    edges = np.flatnonzero(np.diff(way, prepend=0, append=0))
    first, last = edges[:-1], edges[1:] - 1
    is_stroke = (way[first] != 0) & (last - first >= 2)
    return first[is_stroke], last[is_stroke]


def _stroke_taper(angle: FloatArray, speed: FloatArray) -> tuple[FloatArray, float]:
    """A weight that falls off towards each stroke's ends, and hides the jolts there. Also a usual stroke's length."""
    taper, (firsts, lasts) = np.zeros(len(angle)), strokes(speed)
    travels = angle[lasts] - angle[firsts]
    for first, last, travel in zip(firsts.tolist(), lasts.tolist(), travels.tolist(), strict=True):
        if travel:
            from_end = 0.5 - np.abs((angle[first:last] - angle[first]) / travel - 0.5)
            taper[first:last] = np.sin(np.pi / 2 * (from_end / _TAPERED).clip(0, 1))
    return taper, float((travels**2).sum() / (np.abs(travels).sum() + 1e-12))


def _coherent_power(signals: FloatArray, angle: FloatArray, weights: FloatArray, grid: OrderGrid) -> FloatArray:
    """The samples are spread onto an even grid of angles, so that one FFT gives every order."""
    bins = _BINS_PER_ORDER * grid.size
    places = angle * (bins / (2 * np.pi * grid.turns))
    below = np.floor(places)
    share, below, backward = places - below, below.astype(np.int64), bins * (weights < 0)
    targets = np.r_[(below & (bins - 1)) + backward, ((below + 1) & (bins - 1)) + backward]
    spread = np.abs(np.r_[weights * (1 - share), weights * share])
    sums = np.array([np.bincount(targets, np.tile(signal, 2) * spread, 2 * bins) for signal in signals], np.float32)
    lines = np.fft.rfft(sums.reshape(len(signals), 2, bins), norm="ortho")[..., : grid.size]
    totals = np.bincount(weights < 0, np.abs(weights))
    return (lines.real**2 + lines.imag**2).sum(1) * np.float32(4 * bins / (totals @ totals))


def _floor(power: FloatArray, width: float) -> FloatArray:
    """A mean of logarithms hardly feels a line. The factor undoes its bias on noise from two directions."""
    reach = min(round(_FLOOR_WIDTHS * width), power.shape[-1] - 1)
    return 1.35 * np.exp(moving_mean(np.log(power + np.float32(1e-30)), reach=reach))
