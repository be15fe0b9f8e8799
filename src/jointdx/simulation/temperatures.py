"""The temperature of each joint's motor, which is logged, and of its lubricant, which sets the friction."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.simulation.tolerances import Tolerances

WORKING_C = 40.0
AMBIENT_C = 18.0

_JOINT_SPREAD_C = 1.5
# The heat arises in the motor's windings, and the reducer's mass of steel follows slowly.
_MOTOR_TIME_CONSTANT_S = 240
_LUBRICANT_TIME_CONSTANT_S = 1200
# How far a working motor is above its lubricant depends on what it has just been doing.
_MOTOR_LEAD_C = (1, 5)
# A cold recording begins within this time of the robot's start.
_LATEST_START_S = 30


class Temperature(NamedTuple):
    """A first-order lag, from its value at the start of the recording towards its final one."""

    start_c: float
    final_c: float
    time_constant_s: float = math.inf

    def at(self, time_s: FloatArray) -> FloatArray:
        return self.final_c + (self.start_c - self.final_c) * np.exp(-time_s / self.time_constant_s)

    def after(self, delay_s: float) -> "Temperature":
        return self._replace(start_c=float(self.at(np.asarray(delay_s))))


class JointTemperature(NamedTuple):
    motor: Temperature
    lubricant: Temperature


def draw_uniform_temperatures(joints: int, temperature_c: float, rng: np.random.Generator) -> list[JointTemperature]:
    """Each joint has one steady temperature throughout."""
    drawn_c = (temperature_c + _JOINT_SPREAD_C * rng.uniform(-1, 1, joints)).tolist()
    return [JointTemperature(Temperature(own_c, own_c), Temperature(own_c, own_c)) for own_c in drawn_c]


def draw_detailed_temperatures(
    tolerances: Sequence[Tolerances], temperature_c: float, rng: np.random.Generator, *, cold: bool
) -> list[JointTemperature]:
    """``temperature_c`` is the ambient one if ``cold``, and otherwise the one that the motors' own lie around."""
    # Both are drawn for either start, so a cold and a warm recording with one seed share their path and noise.
    running_s, leads_c = rng.uniform(0, _LATEST_START_S), rng.uniform(*_MOTOR_LEAD_C, len(tolerances)).tolist()
    working_c = max(WORKING_C, temperature_c) if cold else temperature_c

    def warming(final_c: float, time_constant_s: float) -> Temperature:
        return Temperature(temperature_c if cold else final_c, final_c, time_constant_s).after(running_s)

    return [
        JointTemperature(
            motor=warming(working_c + joint.warmth_c, _MOTOR_TIME_CONSTANT_S),
            lubricant=warming(working_c + joint.warmth_c - lead_c, _LUBRICANT_TIME_CONSTANT_S),
        )
        for joint, lead_c in zip(tolerances, leads_c, strict=True)
    ]
