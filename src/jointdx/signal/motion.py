"""What a joint's signals show once they are set against its motion."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from jointdx.arrays import FloatArray

_PHASE_BINS = 1 << 6
HIGHEST_HARMONIC = 24
"""Beyond it, the bins of ``harmonic_power`` blur too much."""
# No joint turns this fast in rad/s. Only one that turns on and on goes this far in radians, and then soon past 720.
_TOP_SPEED_RAD_S, _TOP_ANGLE_RAD = 15, 4 * np.pi


def units_per_turn(*, top_speed: float, top_angle: float) -> float:
    """Whether a robot's angles are in degrees or in radians, from its fastest and its farthest joint."""
    return 360.0 if top_speed > _TOP_SPEED_RAD_S or _TOP_ANGLE_RAD < top_angle <= 720 else 2 * np.pi


def friction_fit(effort: FloatArray, *, push: FloatArray, others: Sequence[FloatArray]) -> FloatArray:
    """The part of an effort that turns round with the motion, per unit of ``push``: (windows, time) -> (windows,).

    Gravity and inertia are the same there and back. ``others`` lists what they follow, each as ``effort`` is shaped.
    """
    terms = np.stack([push, *others], axis=-1)
    terms = terms - terms.mean(-2, keepdims=True)
    terms[..., 1:] /= terms[..., 1:].std(-2, keepdims=True) + 1e-9
    across = terms.swapaxes(-1, -2) / effort.shape[-1]
    # Joints that move together make the terms nearly alike, hence the ridge.
    return np.linalg.solve(across @ terms + 1e-3 * np.eye(terms.shape[-1]), across @ effort[..., None])[:, 0, 0]


def harmonic_power(windows: FloatArray, *, turns: FloatArray, orders: Iterable[float]) -> Iterator[FloatArray]:
    """For each order, the power that is locked to each of its harmonics, from the average over all its passes.

    Each direction is averaged alone, since it loads the other flank. ``turns`` is the angle, (windows, time).
    (windows, channels, time) -> (windows, channels, HIGHEST_HARMONIC + 1), from harmonic 0.
    """
    count, steps = len(windows), np.gradient(turns, axis=-1)
    # Weighing by speed gives each angle the same say, and a joint that waits none.
    weights = np.abs(steps) / (np.abs(steps).max(-1, keepdims=True) + 1e-20)
    weighted = [(row * weights).ravel().astype(np.float64) for row in windows.swapaxes(0, 1)]
    passes = (2 * np.arange(count)[:, None] + (steps < 0)).ravel()
    totals = np.bincount(passes, weights.ravel(), 2 * count).reshape(count, 2)
    for order in orders:
        bins = np.floor(turns * (order * _PHASE_BINS)).astype(np.int64).ravel() & (_PHASE_BINS - 1)
        bins += passes * _PHASE_BINS
        sums = [np.bincount(bins, row, count * 2 * _PHASE_BINS) for row in weighted]
        lines = np.fft.rfft(np.reshape(sums, (len(sums), count, 2, _PHASE_BINS)))[..., : HIGHEST_HARMONIC + 1]
        yield 2 * (np.abs(lines) ** 2).sum(-2).swapaxes(0, 1) / ((totals**2).sum(-1) + 1e-9)[:, None, None]
