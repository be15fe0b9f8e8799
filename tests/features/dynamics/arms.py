"""Arms made of point masses, and their torques from Lagrange's equations by numerical differentiation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jointdx.features.dynamics.rigid_body import Link

GRAVITY_M_S2 = 9.81
X, Y, Z = range(3)


class Arm(NamedTuple):
    links: list[Link]
    masses: Callable
    """The joints' positions, (joints, frames) -> each mass in kg and its place in metres, (3, frames)."""


def turned(axis, angle, point):
    """Rodrigues' formula."""
    unit, point = np.eye(3)[:, [axis]], np.reshape(point, (3, -1))
    along = unit * point[axis]
    return along + (point - along) * np.cos(angle) + np.cross(unit, point, axis=0) * np.sin(angle)


def at(*metres):
    return np.array(metres)[:, None]


def _spatial(q):
    """A waist, a shoulder, and an elbow that counts the other way. Each mass lies off its link's line."""
    upper = turned(Y, q[1], at(0.25, 0.08, 0.03))
    fore = turned(Y, q[1], at(0.5, 0, 0) + turned(Y, -q[2], at(0.4, -0.06, 0.1)))
    points = {6.0: at(0.1, 0.05, 0.2), 4.0: at(0.15, 0, 0.4) + upper, 3.0: at(0.15, 0, 0.4) + fore}
    return [(mass, turned(Z, q[0], point)) for mass, point in points.items()]


def _rolling(q):
    """The third joint rolls about the arm's length, and swings a mass round it."""
    tool = at(0.5, 0, 0) + turned(X, q[2], at(0.1, 0.05, 0.3))
    return [(mass, turned(Z, q[0], turned(Y, q[1], point))) for mass, point in [(4, at(0.3, 0, 0)), (3, tool)]]


def _telescopic(q):
    """A spherical arm, whose boom slides by half a metre per unit."""
    boom = at(0.7, 0.05, 0.1) + at(0.5, 0, 0) * q[2]
    return [(mass, turned(Z, q[0], turned(Y, q[1], point))) for mass, point in [(4, at(0.2, 0, 0)), (3, boom)]]


def _palletiser(q):
    """The forearm's angle counts from the horizontal. A counterweight rides on the crank that drives it."""
    elbow, forward = turned(Y, q[1], at(0, 0, 0.6)), turned(Y, q[2], at(1, 0, 0))
    points = {5.0: elbow / 2, 4.0: elbow + 0.7 * forward, 2.0: -0.2 * forward}
    return [(mass, turned(Z, q[0], at(0.2, 0, 0.3) + point)) for mass, point in points.items()]


ARMS = {
    "spatial": Arm([Link(Z), Link(Y), Link(Y, -1)], _spatial),
    "rolling": Arm([Link(Z), Link(Y), Link(X)], _rolling),
    "telescopic": Arm([Link(Z), Link(Y), Link(X, slide=(0.2, 0.7))], _telescopic),
    "palletiser": Arm([Link(Z), Link(Y), Link(Y, parallelogram=True)], _palletiser),
}


def path(seed, *, joints=3, frames=200):
    """The angle, speed and acceleration of a sum of sines: (joints, frames) each."""
    rng = np.random.default_rng(seed)
    omega = rng.uniform(0.5, 3.5, (3, joints, 1))
    phase = omega * np.linspace(0, 30, frames) + rng.uniform(0, 2 * np.pi, omega.shape)
    return [0.5 * wave.sum(0) for wave in (np.sin(phase), omega * np.cos(phase), -(omega**2) * np.sin(phase))]


def torques(arm, angle, speed, acceleration):
    """d/dt (∂L/∂q̇) − ∂L/∂q: (joints, frames)."""

    def lagrangian(q, v):
        # A complex step gives each place and its velocity at once, with no rounding error.
        masses = arm.masses(q + 1e-20j * v)
        return sum(m * (((p.imag / 1e-20) ** 2).sum(0) / 2 - GRAVITY_M_S2 * p.real[Z]) for m, p in masses)

    def momentum(unit, after_s):
        q, v = angle + speed * after_s, speed + acceleration * after_s
        # The energy is quadratic in the speeds, so a central difference of any width is exact.
        return (lagrangian(q, v + unit) - lagrangian(q, v - unit)) / 2

    def torque(unit, h=1e-5):
        slope = lagrangian(angle + h * unit, speed) - lagrangian(angle - h * unit, speed)
        return (momentum(unit, h) - momentum(unit, -h) - slope) / (2 * h)

    return np.array([torque(unit) for unit in np.eye(len(angle))[..., None]])


def unexplained(terms, efforts, new_terms, new_efforts):
    """The share of the new efforts' size that is left by the least-squares weights of the first."""
    weights = np.linalg.lstsq(terms, efforts, rcond=1e-9)[0]
    return np.linalg.norm(new_efforts - new_terms @ weights) / np.linalg.norm(new_efforts)
