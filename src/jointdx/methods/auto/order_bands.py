"""Which orders to look at in each joint whose angle is logged."""

from collections.abc import Sequence

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.channels import is_motion, is_speed, joint_of, signal_of
from jointdx.features.axes import find_axes
from jointdx.recording import Stretch
from jointdx.robot import Robot

_BANDS = 64
_SPAN = 200
_HARMONICS = np.arange(1, 5)
_LINE_WIDTH = 0.003
_EXAMPLES = 200


def angle_rows(channels: Sequence[str]) -> dict[str, int]:
    """Where each joint's angle is: the measured one, or else the commanded one."""
    angles = [channel for channel in channels if is_motion(channel) and not is_speed(channel)]
    return {joint_of(channel): channels.index(channel) for channel in sorted(angles, key=len, reverse=True)}


def order_bands(stretches: Sequence[Stretch], robot: Robot) -> dict[str, FloatArray]:
    """Per joint that moves, the limits of each band in events per unit of its angle: (count, 2).

    Logarithmic bands reach up to what the sample rate shows at the joint's usual top speed, and need neither the
    reducer nor the angle's unit. The robot file adds a narrow band at each of the reducer's lines.
    """
    channels, examples = stretches[0].channels, stretches[:: -(-len(stretches) // _EXAMPLES)]
    steps = {
        joint: float(np.median([np.quantile(np.abs(np.diff(example.values[row])), 0.9) for example in examples]))
        for joint, row in angle_rows(channels).items()
    }
    turns = {axis.joint: 2 * np.pi / axis.rad_per_unit for axis in find_axes(examples, robot.units)}
    bands = {}
    for joint in (joint for joint, step in steps.items() if step > 0):
        edges = np.geomspace(1 / _SPAN, 1, _BANDS + 1) * 0.5 / steps[joint]
        has_phases = any(joint_of(name) == joint and signal_of(name).startswith("current_") for name in channels)
        lines = _line_bands(robot, joint, has_phases=has_phases) / turns.get(joint, 2 * np.pi)
        bands[joint] = np.concatenate([np.stack([edges[:-1], edges[1:]], axis=1), lines])
    return bands


def _line_bands(robot: Robot, joint: str, *, has_phases: bool) -> FloatArray:
    """In events per turn. A phase current carries each line as two sidebands of the supply."""
    if joint not in robot.joints:
        return np.empty((0, 2))
    reducer = robot.joints[joint]
    centres = np.outer(list(reducer.orders.values()), _HARMONICS).ravel()
    widths = _LINE_WIDTH * centres
    if joint in robot.pole_pairs:
        supply = robot.pole_pairs[joint] * reducer.ratio
        if has_phases:
            centres, widths = np.abs(np.r_[supply - centres, supply + centres]), np.tile(widths, 2)
        centres, widths = np.r_[centres, supply * _HARMONICS], np.r_[widths, _LINE_WIDTH * supply * _HARMONICS]
    return np.stack([centres - widths, centres + widths], axis=1)
