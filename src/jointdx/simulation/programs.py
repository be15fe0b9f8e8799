"""Robot programs: fixed lists of taught waypoints, which repeat."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.errors import InputError
from jointdx.simulation.paths import Path, Range, check_ramp

_RETAUGHT_SHIFT_DEG = 3
_RETAUGHT_SPEED_CHANGE = 0.08


class Move(NamedTuple):
    to_deg: tuple[float, ...]
    """The waypoint: an angle for each joint."""
    speed_deg_s: float
    """The cruising speed of the joint that has farthest to go."""
    wait_s: float = 0
    """At the waypoint."""


@dataclass(frozen=True, kw_only=True)
class Program:
    """A cycle of moves. The first one starts where the last one ends."""

    moves: tuple[Move, ...]
    ramp_s: float

    def __post_init__(self) -> None:
        check_ramp(self.ramp_s)
        if len(self.moves) < 2 or len({len(move.to_deg) for move in self.moves}) > 1:
            raise InputError("A program needs two moves or more, each with one angle for every joint.")
        for number, (move, travel_deg) in enumerate(zip(self.moves, self._travels_deg, strict=True), start=1):
            if not 0 < travel_deg < math.inf:
                raise InputError(
                    f"Move {number} goes to {move.to_deg}. Give finite angles, other than those before it."
                )
            if not (0 < move.speed_deg_s < math.inf and 0 <= move.wait_s < math.inf):
                raise InputError(f"Move {number} is {move}. Give a speed above zero, and a wait of zero or more.")

    @property
    def waypoints_deg(self) -> FloatArray:
        """(joints, moves)"""
        return np.array([move.to_deg for move in self.moves], dtype=float).T

    @property
    def speed_deg_s(self) -> Range:
        """Of the slowest and the fastest move."""
        speeds = [move.speed_deg_s for move in self.moves]
        return min(speeds), max(speeds)

    @property
    def cycle_s(self) -> float:
        return float(self._lengths_s.sum())

    def retaught(self, rng: np.random.Generator) -> "Program":
        """The same program after a touch-up, with waypoints shifted by up to 3° and speeds changed by up to 8%."""
        waypoints_deg = self.waypoints_deg
        for angles_deg in waypoints_deg:
            # Equal angles shift together, so a joint that was parked during a move stays parked.
            taught, which = np.unique(angles_deg, return_inverse=True)
            angles_deg += _RETAUGHT_SHIFT_DEG * rng.uniform(-1, 1, len(taught))[which]
        moves = (
            Move(tuple(to_deg), move.speed_deg_s * (1 + _RETAUGHT_SPEED_CHANGE * rng.uniform(-1, 1)), move.wait_s)
            for move, to_deg in zip(self.moves, waypoints_deg.T.tolist(), strict=True)
        )
        return replace(self, moves=tuple(moves))

    def draw_path(self, rng: np.random.Generator, *, span_s: Range) -> Path:
        """A path that covers ``span_s``, in which the recording starts at zero, anywhere in the cycle."""
        # One whole cycle comes before the span, so each joint's friction has its last move to remember.
        before, after = (math.ceil(abs(edge_s) / self.cycle_s) + 1 for edge_s in span_s)
        waypoints_deg, cruises_s, lengths_s = (
            np.tile(of_cycle, before + after) for of_cycle in (self.waypoints_deg, self._cruises_s, self._lengths_s)
        )
        starts_s = np.cumsum(lengths_s) - lengths_s - (before + rng.uniform()) * self.cycle_s
        return Path(np.radians(np.hstack([waypoints_deg[:, -1:], waypoints_deg])), starts_s, cruises_s, self.ramp_s)

    @property
    def _travels_deg(self) -> FloatArray:
        """Of the joint that has farthest to go in each move."""
        return np.abs(self.waypoints_deg - np.roll(self.waypoints_deg, 1, axis=1)).max(axis=0)

    @property
    def _cruises_s(self) -> FloatArray:
        return self._travels_deg / np.array([move.speed_deg_s for move in self.moves])

    @property
    def _lengths_s(self) -> FloatArray:
        return self._cruises_s + self.ramp_s + [move.wait_s for move in self.moves]


# For the industrial arm, whose home pose is (0, 30, -15, 0, 45, 0).
PROGRAMS = {
    # Pick and place: down, grip, up, across, down, release, up and back.
    "fast": Program(
        moves=(
            Move((-45, 44, -4, 10, 50, -30), speed_deg_s=70, wait_s=0.25),
            Move((-45, 20, -16, 10, 72, -30), speed_deg_s=90),
            Move((40, 12, -30, -25, 58, 60), speed_deg_s=130),
            Move((40, 38, -12, -25, 40, 60), speed_deg_s=70, wait_s=0.2),
            Move((28, 14, -28, -8, 62, 35), speed_deg_s=100),
            Move((-45, 24, -20, 10, 68, -30), speed_deg_s=130),
        ),
        ramp_s=0.4,
    ),
    # Driving screws: hops of 10° to 20°, with a wait at each.
    "short": Program(
        moves=(
            Move((-18, 28, -12, 0, 44, 0), speed_deg_s=50, wait_s=0.6),
            Move((-4, 34, -22, 10, 44, 12), speed_deg_s=45, wait_s=0.3),
            Move((-4, 46, -10, 10, 32, 12), speed_deg_s=35, wait_s=0.8),
            Move((14, 40, -10, -4, 38, 26), speed_deg_s=55, wait_s=0.3),
            Move((18, 26, -24, -4, 50, 10), speed_deg_s=45, wait_s=0.6),
            Move((0, 16, -24, -14, 58, -6), speed_deg_s=55),
        ),
        ramp_s=0.25,
    ),
    # Palletising, which never turns j4.
    "parked-wrist": Program(
        moves=(
            Move((-30, 50, 0, 0, 40, -20), speed_deg_s=45, wait_s=1.0),
            Move((-30, 15, -10, 0, 85, -20), speed_deg_s=60),
            Move((55, 25, -35, 0, 80, 70), speed_deg_s=85, wait_s=0.1),
            Move((62, 42, -20, 0, 68, 70), speed_deg_s=40, wait_s=0.7),
            Move((20, 8, -25, 0, 75, 25), speed_deg_s=75),
        ),
        ramp_s=0.45,
    ),
    # Gluing: a bead round a panel, and a wait for the next one.
    "slow": Program(
        moves=(
            Move((-25, 22, -5, -20, 60, -25), speed_deg_s=30, wait_s=1.5),
            Move((22, 26, -12, 18, 52, 20), speed_deg_s=24),
            Move((16, 52, -44, 18, 70, 42), speed_deg_s=20, wait_s=0.2),
            Move((-20, 46, -36, -14, 44, 6), speed_deg_s=25),
        ),
        ramp_s=0.3,
    ),
    # Machine tending: from a rack, folded in, far out into the machine, and round to a conveyor.
    "long": Program(
        moves=(
            Move((-80, 55, -50, -60, 35, -90), speed_deg_s=90, wait_s=0.5),
            Move((-60, -15, 25, 0, 80, 0), speed_deg_s=70),
            Move((70, 65, -65, 70, 15, 80), speed_deg_s=100, wait_s=2.0),
            Move((70, 0, 15, 70, 65, 80), speed_deg_s=60),
            Move((10, 40, -10, -20, 20, -40), speed_deg_s=100, wait_s=0.3),
        ),
        ramp_s=0.6,
    ),
    # Loading a high shelf off to one side, with the forearm raised and the wrist turned over.
    "overhead": Program(
        moves=(
            Move((95, 5, -35, 70, -30, 100), speed_deg_s=70, wait_s=0.4),
            Move((110, -25, -50, 110, -60, 100), speed_deg_s=60),
            Move((155, -10, -70, 95, -20, 160), speed_deg_s=80, wait_s=1.2),
            Move((155, 18, -58, 95, -45, 130), speed_deg_s=40, wait_s=0.3),
            Move((125, -18, -25, 55, -45, 175), speed_deg_s=75),
        ),
        ramp_s=0.35,
    ),
}
