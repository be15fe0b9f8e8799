"""What sets one robot apart from the next of its type. It is the same in every recording of that robot."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from jointdx.arrays import FloatArray

# Keeps a robot's draws apart from those of a recording whose seed is the same number.
_STREAM = 1


@dataclass(frozen=True)
class Tolerances:
    """Of one joint. The factors are about 1."""

    assembly_rad: float
    """The joint angle at which the first tooth of each gear is in mesh."""
    gear_errors: FloatArray
    """A factor for each term of a healthy reducer's transmission error."""
    phases_rad: FloatArray
    """The phase of each of those terms."""
    motor_ripple: float
    stiffness: float
    friction: float
    resonances: float
    sensor_gains: dict[str, float]
    tight_spot_deg: float
    """How far from the middle of its travel the joint would bind."""
    friction_asymmetry: float
    """The share by which a detailed joint's friction is higher forwards, and lower backwards."""
    warmth_c: float
    """How far a detailed joint's working temperature is above its robot's."""


def draw_tolerances(joints: int, *, robot: int, replaced: Collection[int]) -> list[Tolerances]:
    """The joints of the robot with this serial number. The rows in ``replaced`` are its spares."""
    return [
        _draw(np.random.default_rng(np.random.SeedSequence(robot, spawn_key=(_STREAM, row, int(row in replaced)))))
        for row in range(joints)
    ]


def _draw(rng: np.random.Generator) -> Tolerances:
    # A new draw goes last. Anywhere else, it would change every robot that has been simulated before.
    return Tolerances(
        assembly_rad=rng.uniform(-1, 1),
        gear_errors=rng.uniform(0.7, 1.3, 4),
        phases_rad=rng.uniform(0, 2 * np.pi, 4),
        motor_ripple=rng.uniform(0.7, 1.3),
        stiffness=rng.uniform(0.9, 1.1),
        friction=rng.uniform(0.85, 1.15),
        resonances=rng.uniform(0.95, 1.05),
        sensor_gains={quantity: rng.uniform(0.98, 1.02) for quantity in ("current", "torque", "vibration")},
        tight_spot_deg=rng.uniform(-5, 5),
        friction_asymmetry=rng.uniform(-0.05, 0.05),
        warmth_c=rng.uniform(-5, 5),
    )
