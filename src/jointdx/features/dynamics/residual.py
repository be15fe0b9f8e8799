"""What is left of each effort, measured against the shapes that faults have.

Each size is a generalised least-squares estimate under the model's own covariance. So an unfamiliar path widens its
standard error, and is not taken for a fault.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.features.dynamics.design import LEAST_FRICTION
from jointdx.features.dynamics.model import Dynamics
from jointdx.features.dynamics.noise import noise_factor
from jointdx.features.motion import Motion

SHAPES = ("friction", "dry", "viscous", "forward", "backward", "gain")
"""Sizes are shares of the mean healthy friction, and for the gain, of the whole effort."""
_BINS = 16
_SPOT_WIDTHS = (1, 2, 3, 5, 8)
# The columns of a projection.
_RESIDUAL, _SHARED, _OFFSETS = 0, slice(1, 3), slice(3, 6)
_GAIN, _DRY, _VISCOUS, _ONE_WAY, _LOAD, _FIRST_BIN = 5, 6, 7, 8, 9, 10
# An effort with no friction in it is judged as if this share of it were friction.
_DRAG = 0.3
_UNEVEN_WEAR = 0.3
_USUAL_PAYLOADS = 2
# Joints cool at their own pace, so this share of a common change of friction is each one's own.
_UNEVEN_COLD = 0.25


class Projection(NamedTuple):
    """One window's residual, reduced to what any robot's baseline can be applied to. Arrays are (efforts, ...)."""

    products: FloatArray
    """Of each pair of columns, weighted by the inverse covariance."""
    roughness: FloatArray
    """What no shape explains, over what a healthy joint leaves."""
    has_friction: BoolArray
    is_witnessed: BoolArray
    """Two more of the long links move, under a payload like training's, and so vouch for its load."""
    friction: FloatArray
    """The mean healthy friction while the joint moves, in the channel's unit."""
    bin_edges_rad: FloatArray
    bin_frames: FloatArray
    """How many frames of steady motion each bin holds."""
    load: FloatArray
    """(efforts, frames), in units of the effort's RMS in training."""
    payload: float
    """A first estimate."""
    load_change: FloatArray
    """Of its RMS, as a share, that this window's payload makes."""


class Estimates(NamedTuple):
    """Arrays are (efforts, ...)."""

    sizes: FloatArray
    """Of ``SHAPES``, and then of each spot along the travel."""
    errors: FloatArray
    gain_score: FloatArray
    """The gain's z-score if the load is not trusted, so that only the friction speaks for it."""
    offsets: FloatArray
    """(efforts, 3): as this window alone gives them."""
    payload: float
    cold: float
    """By what share the friction of all joints together is raised."""


def project(dynamics: Dynamics, motion: Motion) -> Projection:
    design, prediction = dynamics.design, dynamics.predict(motion)
    moving, angle = motion.is_moving[design.joints], motion.angle[design.joints]
    sign, speed = motion.sign[design.joints], motion.speed[design.joints]

    def mean_size(values: FloatArray) -> FloatArray:
        return ((np.abs(values) * moving).sum(-1, keepdims=True) + 1e-9) / (moving.sum(-1, keepdims=True) + 1e-9)

    friction = np.where(
        design.has_friction[:, None], np.maximum(mean_size(prediction.friction), LEAST_FRICTION / 2), _DRAG
    )
    dry, viscous = friction * sign / mean_size(sign), friction * speed / mean_size(speed)
    edges = _bin_edges(angle, moving)
    # A frame sweeps over part of the travel, and each bin gets its share of it.
    swept = np.abs(speed * motion.usual_speed[design.joints]) * motion.frame_s + 1e-6
    below = np.clip((edges[:, None] - angle[..., None]) / swept[..., None] + 0.5, 0, 1)
    below[..., 0], below[..., -1] = 0, 1
    singles = np.stack([dry, viscous, np.abs(dry + viscous) / 2, prediction.carried], axis=-1)
    columns = [prediction.residual[..., None], prediction.shared, prediction.offsets, singles]
    table = np.concatenate([*columns, dry[..., None] * np.diff(below)], axis=-1)
    products = table.swapaxes(-1, -2) @ np.linalg.solve(dynamics.covariance(prediction), table)
    spreads = np.full(products.shape[:2], 0.5)
    spreads[:, _RESIDUAL], spreads[:, _SHARED.start] = 0, 3
    scaled = products * spreads[:, None] * spreads[..., None] + np.eye(len(spreads.T))
    fitted = len(spreads.T) - np.trace(np.linalg.inv(scaled), axis1=1, axis2=2)
    roughness = noise_factor(_marginalised(products, spreads)[:, 0, 0], frames=len(motion) - fitted)
    long_links, usual = set(design.joints[moving.any(-1) & ~design.is_wrist]), dynamics.shared_variances[0] ** 0.5
    before, after = (np.sqrt((load**2).mean(-1)) for load in (prediction.load, prediction.carried))
    return Projection(
        products / roughness[:, None, None],
        np.sqrt(roughness),
        design.has_friction,
        ~design.is_wrist & (len(long_links) > 2) & (abs(prediction.payload) < _USUAL_PAYLOADS * usual),
        friction[:, 0] * design.scale,
        edges,
        np.diff((below * (1 - motion.reversing[design.joints, :, None])).sum(1)),
        prediction.carried,
        prediction.payload,
        (after - before) / np.maximum(before, friction[:, 0]),
    )


def _bin_edges(angle: FloatArray, moving: BoolArray) -> FloatArray:
    """Each bin holds the same share of the time in motion."""
    ranked = np.sort(np.where(moving | ~moving.any(-1, keepdims=True), angle, np.inf), axis=-1)
    places = np.linspace(0, 1, _BINS + 1) * (np.isfinite(ranked).sum(-1, keepdims=True) - 1)
    low, high = (np.take_along_axis(ranked, way(places).astype(int), axis=-1) for way in (np.floor, np.ceil))
    return low + (high - low) * (places % 1)


@lru_cache
def spot_bins() -> IntArray:
    """(spots, 2): each one's first bin, and the bin after its last."""
    return np.array([(first, first + width) for width in _SPOT_WIDTHS for first in range(_BINS - width + 1)])


@lru_cache
def _filters() -> FloatArray:
    """(columns, shapes and spots), and three more: the load, and the two ways in which wear may depart from an even
    rise. It may tilt from dry to viscous, or follow the joint's own friction in all its detail.
    """
    unit = np.eye(_FIRST_BIN + _BINS)
    even = (unit[_DRY] + unit[_VISCOUS]) / 2
    shapes = [even, unit[_DRY], unit[_VISCOUS], (even + unit[_ONE_WAY]) / 2, (even - unit[_ONE_WAY]) / 2, unit[_GAIN]]
    spots = [unit[_FIRST_BIN + first : _FIRST_BIN + last].sum(0) for first, last in spot_bins()]
    return np.array([*shapes, *spots, unit[_LOAD], (unit[_DRY] - unit[_VISCOUS]) / 2, unit[_OFFSETS.start] - even]).T


def estimate(
    dynamics: Dynamics, projection: Projection, *, offsets: FloatArray, variances: FloatArray, suspects: BoolArray
) -> Estimates:
    """``offsets`` and their ``variances`` are the robot's baseline, (efforts, 3). The efforts among ``suspects`` may be
    faulty, and so say little about the payload and the warmth that the others are judged under.
    """
    products, count = projection.products, len(offsets)
    shift = np.tile(np.eye(products.shape[-1]), (count, 1, 1))
    shift[:, _OFFSETS, _RESIDUAL] = -offsets
    products = shift.swapaxes(-1, -2) @ products @ shift

    cold = _common_rise(products, dynamics.design.joints)
    spreads = np.zeros(products.shape[:2])
    spreads[:, _OFFSETS] = np.sqrt(
        dynamics.offset_variances + variances + [(_UNEVEN_COLD * cold) ** 2] * np.array([1, 1, 0])
    )
    healthy = _marginalised(products, spreads)
    trusted = healthy
    if suspects.any():
        spreads[suspects, _OFFSETS.start :] = 1
        spreads[suspects, _LOAD] = 0
        trusted = _marginalised(products, spreads)

    # Each effort is judged under the payload and warmth that the other joints show.
    prior = np.diag(1 / np.maximum(dynamics.shared_variances, [projection.payload**2, cold**2]))
    precisions, informations = trusted[:, _SHARED, _SHARED], trusted[:, _SHARED, _RESIDUAL]
    is_other = (dynamics.design.joints[:, None] != dynamics.design.joints).astype(float)
    precision, information = prior + np.tensordot(is_other, precisions, 1), is_other @ informations
    payload, cold = np.linalg.solve(prior + precisions.sum(0), informations.sum(0))

    def given_the_others(own: FloatArray) -> tuple[FloatArray, FloatArray]:
        gain = own[:, :, _SHARED] @ np.linalg.inv(precision + own[:, _SHARED, _SHARED])
        told = information + own[:, _SHARED, _RESIDUAL]
        return own - gain @ own[:, _SHARED], own[:, :, _RESIDUAL] - np.vecdot(gain, told[:, None])

    square, linear = given_the_others(healthy)
    filters = _filters()
    crossed = square @ filters
    weight, evidence = (crossed * filters).sum(1), linear @ filters

    def given(shape: int, others: list[int], spread: float) -> tuple[FloatArray, FloatArray]:
        overlap = filters[:, shape] @ crossed[:, :, others]
        among = filters[:, others].T @ crossed[:, :, others] + np.eye(len(others)) / spread**2
        share = np.linalg.solve(among, overlap[..., None])[..., 0]
        left = (weight[:, shape] - np.vecdot(share, overlap)).clip(1e-9)
        return left, evidence[:, shape] - np.vecdot(share, evidence[:, others])

    gain_weight, gain_evidence = given(SHAPES.index("gain"), [-3], 1)
    weight[:, 0], evidence[:, 0] = given(0, [-2, -1], _UNEVEN_WEAR)
    weight = weight.clip(1e-9)
    square, linear = given_the_others(products)
    wide = square[:, _OFFSETS, _OFFSETS] + np.diag(np.array([0.5, 0.2, 0.05]) ** -2)
    return Estimates(
        (evidence / weight)[:, :-3],
        weight[:, :-3] ** -0.5,
        gain_evidence / np.sqrt(gain_weight),
        offsets + np.linalg.solve(wide, linear[:, _OFFSETS, None])[..., 0],
        float(payload),
        float(cold),
    )


def _common_rise(products: FloatArray, joints: IntArray) -> float:
    """The change of friction that most joints share. One that only half of them show doesn't count."""
    cold = _SHARED.stop - 1
    rises, is_seen = products[:, cold, _RESIDUAL] / (products[:, cold, cold] + 1), products[:, cold, cold] > 25
    seen = [rises[is_seen & (joints == joint)][0] for joint in np.unique(joints[is_seen])]
    ranked = np.sort([0.0, *seen])
    return float(min(ranked[(len(ranked) - 1) // 2], ranked[len(ranked) // 2], key=abs))


def _marginalised(products: FloatArray, spreads: FloatArray) -> FloatArray:
    """The products once each column may also be there by chance, with this standard deviation (Woodbury)."""
    used = np.flatnonzero(spreads.any(0))
    scaled = products[:, :, used] * spreads[:, None, used]
    inner = scaled[:, used] * spreads[:, used, None] + np.eye(len(used))
    return products - scaled @ np.linalg.solve(inner, scaled.swapaxes(-1, -2))
