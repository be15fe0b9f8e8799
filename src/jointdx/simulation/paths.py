"""The commanded motion: smooth moves between waypoints, in which all joints start and stop together."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray, IntArray
from jointdx.errors import InputError
from jointdx.simulation.arms import Arm

Range = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Task:
    """The ranges that a recording draws its moves to and fro from. One travel and no dwell make a swing."""

    travel_deg: Range
    speed_deg_s: Range
    """The cruising speed of the joint that has farthest to go."""
    dwell_s: Range = (0, 0)
    ramp_s: float = 0.35
    shift_deg: float = 10
    """How far the middle of the travel may lie from the home pose."""
    starts_cruising: bool = False
    """Record from the moment that a move reaches its speed, instead of from any moment."""

    def __post_init__(self) -> None:
        for name, (least, most) in {"travel_deg": self.travel_deg, "speed_deg_s": self.speed_deg_s}.items():
            if not 0 < least <= most < math.inf:
                raise InputError(f"{name} is {(least, most)}. Give the least and the most, both above zero.")
        if not 0 <= self.dwell_s[0] <= self.dwell_s[1] < math.inf:
            raise InputError(f"dwell_s is {self.dwell_s}. Give the least and the most, both zero or more.")
        check_ramp(self.ramp_s)


def check_ramp(ramp_s: float) -> None:
    if not 0 < ramp_s < math.inf:
        raise InputError(f"ramp_s is {ramp_s}. Give a time above zero.")


class Trajectory(NamedTuple):
    """Each is (joints, time)."""

    angle_rad: FloatArray
    speed_rad_s: FloatArray
    acceleration_rad_s2: FloatArray


@dataclass(frozen=True)
class Path:
    waypoints_rad: FloatArray
    """(joints, moves + 1)"""
    starts_s: FloatArray
    cruises_s: FloatArray
    """How long each move would take if it needed no ramps."""
    ramp_s: float

    def move_at(self, time_s: FloatArray) -> IntArray:
        """The index of the move that started last."""
        return np.searchsorted(self.starts_s, time_s, side="right") - 1

    def at(self, time_s: FloatArray) -> Trajectory:
        move = self.move_at(time_s)
        elapsed_s, cruise_s = time_s - self.starts_s[move], self.cruises_s[move]
        progress = (_ramp(elapsed_s, self.ramp_s) - _ramp(elapsed_s - cruise_s, self.ramp_s)) / cruise_s
        travel = np.diff(self.waypoints_rad).take(move, axis=1)
        origin = self.waypoints_rad.take(move, axis=1)
        return Trajectory(origin + travel * progress[0], travel * progress[1], travel * progress[2])


def draw_path(arm: Arm, task: Task, rng: np.random.Generator, *, span_s: Range) -> Path:
    """A path that covers ``span_s``, in which the recording starts at zero."""
    shortest_s = task.travel_deg[0] / task.speed_deg_s[1] + task.ramp_s
    before, after = (int(abs(edge_s) / shortest_s) + 2 for edge_s in span_s)
    moves, joints = before + after, len(arm.joints)

    middle_deg = [[joint.home_deg] for joint in arm.joints] + task.shift_deg * rng.uniform(-1, 1, (joints, 1))
    # Neighbours turn opposite ways, as a shoulder and an elbow do when the arm reaches out.
    side = (-1.0) ** (np.arange(joints)[:, None] + np.arange(moves + 1) + rng.integers(2))
    waypoints_deg = middle_deg + side * rng.uniform(*task.travel_deg, (joints, moves + 1)) / 2

    cruises_s = np.abs(np.diff(waypoints_deg)).max(axis=0) / rng.uniform(*task.speed_deg_s)
    lengths_s = cruises_s + task.ramp_s + rng.uniform(*task.dwell_s, moves)
    starts_s = np.cumsum(lengths_s) - lengths_s
    zero_s = starts_s[before] + (task.ramp_s if task.starts_cruising else rng.uniform(0, lengths_s[before]))
    return Path(np.radians(waypoints_deg), starts_s - zero_s, cruises_s, task.ramp_s)


def _ramp(time_s: FloatArray, ramp_s: float) -> FloatArray:
    """Distance, speed and acceleration of a start from rest to unit speed, with no step in jerk: (3, time)."""
    done = np.clip(time_s / ramp_s, 0, 1)
    dip = 1 - np.cos(2 * np.pi * done)
    distance = ramp_s * (done**2 / 2 - dip / (2 * np.pi) ** 2) + np.maximum(time_s - ramp_s, 0)
    return np.stack([distance, done - np.sin(2 * np.pi * done) / (2 * np.pi), dip / ramp_s])
