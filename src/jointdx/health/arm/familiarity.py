"""How far a window's work lies outside the programs that training saw, and how much that widens its limits.

Held-out groups show how the model errs on a new program only if training holds several. With one, they show nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.features.motion import Motion

_SAME_ANGLE_RAD, _SAME_SPEED = 0.3, 0.5
_KEPT_STATES = 1000


class Repertoire(NamedTuple):
    states: FloatArray
    """Some of training's poses and speeds: (states, 3 * joints)."""
    programs: float
    """How many different programs they amount to."""

    @classmethod
    def of(cls, motions: Sequence[Motion], overlaps: FloatArray) -> "Repertoire":
        states = np.random.default_rng(0).permutation(np.concatenate([*map(_states, motions)]))
        return cls(states[:_KEPT_STATES], float((1 / overlaps.sum(1)).sum()))

    def caution(self, motion: Motion) -> float:
        """From 0 on familiar work, or after many programs, to 1 on wholly new work after a single one."""
        return float(1 - _likeness(_states(motion), self.states, [0])[0]) ** 2 / max(self.programs, 1) ** 2


def motion_overlaps(motions: Sequence[Motion]) -> FloatArray:
    """(windows, windows): the share of each one's poses and speeds that the other holds too."""
    states = [*map(_states, motions)]
    joined, starts = np.concatenate(states), np.cumsum([0, *map(len, states[:-1])]).tolist()
    return np.array([_likeness(own, joined, starts) for own in states], np.float64)


def _states(motion: Motion) -> FloatArray:
    """Whole turns make no other pose, and a joint that logs only its speed has none."""
    angle = motion.angle * [[axis.angle is not None] for axis in motion.axes]
    pose = np.r_[np.cos(angle), np.sin(angle)] / _SAME_ANGLE_RAD
    return np.r_[pose, motion.speed / _SAME_SPEED].T.astype(np.float32)


def _likeness(states: FloatArray, others: FloatArray, starts: list[int]) -> FloatArray:
    """To each run of the others, from one of ``starts`` to the next."""
    nearest = np.minimum.reduceat((others**2).sum(1) - 2 * states @ others.T, starts, axis=1)
    return np.exp(-(nearest + (states**2).sum(1)[:, None]).clip(0, 60) / 2).mean(0)
