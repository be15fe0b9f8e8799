"""The indicators that format 1 took from a moving joint, each from one window alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.health.signals.views import TINY, View, log_size
from jointdx.model.format1.drive import JointMotion
from jointdx.signal.orders import order_power
from jointdx.signal.spectra import band_power
from jointdx.signal.windows import interval_means, moving_mean

_PHASE_BINS = 1 << 6
HIGHEST_HARMONIC = 24
"""Beyond it, the bins of ``harmonic_power`` blur too much."""
_HARMONIC_EDGES = np.array([1, 2, 3, 5, 9, 17, HIGHEST_HARMONIC + 1])
_NEIGHBOURING_ORDERS = 4


def friction_and_load(
    channel: str, effort: FloatArray, joint: str, motions: dict[str, JointMotion]
) -> tuple[View, View]:
    _, angle, speed, acceleration = motions[joint]
    effort = interval_means(effort, count=angle.shape[-1])
    # Half dry and half viscous. The conditions make up for a joint that is more of one.
    push = (np.tanh(speed / 0.05) + speed) / 2
    swing = angle - angle.mean(-1, keepdims=True)
    others = [swing**2, acceleration, acceleration * swing, *(motion.slow_rad for motion in motions.values())]
    friction = friction_fit(effort, push=push, others=others)[:, None]
    return View("friction", channel, friction), View("load", channel, log_size(_rms(effort - friction * push)))


def pace(channel: str, motion: JointMotion) -> list[View]:
    """Conditions, not indicators: how fast and how far the joint was asked to go."""
    mean = _rms(motion.speed)
    sizes = {
        "speed": _rms(motion.speed**2) / (mean + 0.05),
        "mean speed": mean,
        "acceleration": _rms(motion.acceleration),
        "travel": np.ptp(motion.slow_rad, axis=-1, keepdims=True),
    }
    return [View(kind, channel, np.log(size + 0.05)) for kind, size in sizes.items()]


def orders(channels: list[str], windows: FloatArray, *, turns: FloatArray, edges: FloatArray) -> list[View]:
    """How far each band of orders stands above its neighbours. ``windows`` holds all of a joint's channels."""
    # The difference flattens the spectrum, so that the slow swing of gravity leaks into no band.
    power = order_power(np.diff(windows, prepend=windows[..., :1]), turns=turns, edges=edges)
    sizes = np.log(np.maximum(power, 0) + TINY**3) / 2
    contrast = sizes - moving_mean(sizes, reach=_NEIGHBOURING_ORDERS)
    return [View("order", channel, contrast[:, row], edges) for row, channel in enumerate(channels)]


def lines(
    channels: list[str], ripple: FloatArray, *, turns: FloatArray, parts: Mapping[str, float], top_order: float
) -> Iterator[View]:
    """The harmonics of each part's order, by octaves. ``ripple`` holds a joint's channels, less their slow swing."""
    powers = harmonic_power(ripple, turns=turns, orders=parts.values())
    for (source, order), power in zip(parts.items(), powers, strict=True):
        edges = np.unique(np.minimum(_HARMONIC_EDGES, int(top_order / order) + 1))
        sizes = np.log(band_power(power * np.arange(HIGHEST_HARMONIC + 1) ** 2, edges=edges) + TINY**4) / 2
        for row, channel in enumerate(channels):
            yield View("line", channel, sizes[:, row], (edges - 0.5) * order, source)


def _rms(values: FloatArray) -> FloatArray:
    return np.sqrt((values * values).mean(-1, keepdims=True))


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
