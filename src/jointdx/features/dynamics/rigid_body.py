"""The torque of a chain of rigid links, as a sum of terms whose weights are unknown.

Any point of the arm is a sum of vectors that turn with the links, two to a link. So the potential energy is linear
in those vectors, and the kinetic energy in the products of their velocities. Lagrange's equations then give one
gravity term per vector, and one inertia term per pair. Only the directions of the axes are needed: lengths, masses
and the torque per ampere all end up in the weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from jointdx.arrays import FloatArray, IntArray

_GRAVITY_M_S2 = 9.81
# Links get lighter towards the tool, so each one farther from the joint is expected to load it this much less.
_TAPER = 0.6


@dataclass(frozen=True)
class Link:
    axis: int
    """0, 1 or 2 for x, y or z, with every joint at zero. Gravity acts along z."""
    sign: int = 1
    parallelogram: bool = False
    """Its angle counts from the link before the last, as the elbow's does on many palletisers."""
    slide: tuple[float, float] | None = None
    """For a sliding joint, the middle of its travel and what scales that to about a link's length."""


@lru_cache
def term_links(links: int) -> IntArray:
    """The outermost link of each term. The gravity terms come first, two for each link."""
    return np.r_[np.arange(2 * links), np.triu_indices(2 * links)[1]] // 2


def rigid_body_terms(
    links: Sequence[Link], angle: FloatArray, speed: FloatArray, acceleration: FloatArray
) -> FloatArray:
    """In radians and seconds: (joints, frames) each -> (joints, frames, terms)."""
    count, frames = len(links), angle.shape[1]
    vectors, accelerations = np.zeros((2, frames, count, 2, 3))
    axes, turns = np.zeros((count, frames, 3)), np.zeros((count, count))
    # Each link's orientation, angular velocity and angular acceleration, after the base's.
    states = [(np.tile(np.eye(3), (frames, 1, 1)), np.zeros((frames, 3)), np.zeros((frames, 3)))]
    for n, link in enumerate(links):
        parent = n - 1 if link.parallelogram else n
        basis, spin, spin_up = states[parent]
        axes[n] = axis = link.sign * basis[:, link.axis]
        q, v, a = angle[n, :, None], speed[n, :, None], acceleration[n, :, None]
        if parent:
            turns[:, n] = turns[:, parent - 1]
        if link.slide:
            middle, scale = link.slide
            vectors[:, n, 0] = scale * (q - middle) * axis
            accelerations[:, n, 0] = scale * (a * axis + 2 * v * _cross(spin, axis))
        else:
            turns[n, n] = 1
            spin, spin_up = spin + v * axis, spin_up + a * axis + v * _cross(spin, axis)
            first, second = (link.axis + 1) % 3, (link.axis + 2) % 3
            cos, sin = np.cos(q), link.sign * np.sin(q)
            vectors[:, n, 0] = cos * basis[:, first] + sin * basis[:, second]
            vectors[:, n, 1] = cos * basis[:, second] - sin * basis[:, first]
            basis = basis.copy()
            basis[:, [first, second]] = vectors[:, n]
        states.append((basis, spin, spin_up))
    spins, spin_ups = (np.stack([state[part] for state in states[1:]], axis=1)[:, :, None] for part in (1, 2))
    accelerations += _cross(spin_ups, vectors) + _cross(spins, _cross(spins, vectors))

    # How each vector moves when a joint does: (joints, frames, links, 2, 3).
    levers = turns[:, None, :, None, None] * _cross(axes[:, :, None, None], vectors)
    for n, link in enumerate(links):
        if link.slide:
            levers[n, :, n, 0] = link.slide[1] * axes[n]
    levers = levers.reshape(count, frames, 2 * count, 3)
    products = levers @ accelerations.reshape(frames, 2 * count, 3).swapaxes(-1, -2) / _GRAVITY_M_S2
    inner, outer = np.triu_indices(2 * count)
    terms = np.concatenate([levers[..., 2], products[..., inner, outer] + products[..., outer, inner]], axis=-1)
    return terms * _TAPER ** np.maximum(term_links(count) - np.arange(count)[:, None, None], 0)


def _cross(a: FloatArray, b: FloatArray) -> FloatArray:
    """NumPy's own takes several times as long on small arrays."""
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]
