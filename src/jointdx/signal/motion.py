"""The unit of a robot's angles."""

import numpy as np

# No joint turns this fast in rad/s. Only one that turns on and on goes this far in radians, and then soon past 720.
_TOP_SPEED_RAD_S, _TOP_ANGLE_RAD = 15, 4 * np.pi


def units_per_turn(*, top_speed: float, top_angle: float) -> float:
    """Whether a robot's angles are in degrees or in radians, from its fastest and its farthest joint."""
    return 360.0 if top_speed > _TOP_SPEED_RAD_S or _TOP_ANGLE_RAD < top_angle <= 720 else 2 * np.pi
