"""How one healthy robot's joint differs from the average one."""

from dataclasses import dataclass
from typing import NamedTuple

from jointdx.arrays import FloatArray

SETTLED_GROUPS = 3
"""A robot has a baseline of its own once this many of its groups or recordings have been seen."""
_PRIOR_ROBOTS = 3


class Offset(NamedTuple):
    """One robot's, for each of the joint's indicators, and how unsure that is."""

    values: FloatArray | float = 0.0
    variance: FloatArray | float = 0.0


@dataclass(frozen=True, eq=False)
class FleetOffsets:
    """What training saw of a joint's indicators."""

    variance: FloatArray
    """From one recording of a robot to the next."""
    robot_offsets: FloatArray
    """(robots, indicators)"""
    robot_variance: FloatArray
    """Of the offset of a robot, or of a spare part, that training never saw."""


def robot_variance(offsets: FloatArray, *, prior: FloatArray | float) -> FloatArray:
    """Of a new robot's offsets, from those of the robots in training: (robots, indicators) -> (indicators,)."""
    count = len(offsets)
    return ((offsets**2).sum(0) + _PRIOR_ROBOTS * prior**2) / (count - 1 + _PRIOR_ROBOTS) * (1 + 1 / (count + 1))
