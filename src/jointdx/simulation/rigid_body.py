"""The torque that rigid links and a payload need to follow a path, from MuJoCo's inverse dynamics."""

import numpy as np
from scipy.interpolate import CubicSpline

from jointdx.arrays import FloatArray
from jointdx.simulation.arms import Arm, Vector
from jointdx.simulation.paths import Path
from jointdx.simulation.tools import Tool

# This torque is smooth, so a coarse grid and a spline give it at a small part of the cost.
_COARSE_HZ = 80
_PAYLOAD_RADIUS_M = 0.08


def rigid_body(arm: Arm, path: Path, time_s: FloatArray, *, tool: Tool) -> tuple[FloatArray, FloatArray]:
    """Torque in N m, (joints, time), and the inertia that each joint turns in the mean pose in kg m², (joints, 1)."""
    import mujoco

    model = mujoco.MjModel.from_xml_string(_description(arm, tool))
    state = mujoco.MjData(model)
    coarse_s = np.linspace(time_s[0], time_s[-1], int((time_s[-1] - time_s[0]) * _COARSE_HZ) + 2)
    angles, speeds, accelerations = (part.T for part in path.at(coarse_s))
    torque_nm = np.empty(angles.shape)
    for step in range(len(coarse_s)):
        state.qpos, state.qvel, state.qacc = angles[step], speeds[step], accelerations[step]
        mujoco.mj_inverse(model, state)
        torque_nm[step] = state.qfrc_inverse

    state.qpos = angles.mean(axis=0)
    mujoco.mj_inverse(model, state)
    inertia = np.empty((model.nv, model.nv))
    for row, unit_acceleration in zip(inertia, np.eye(model.nv), strict=True):
        mujoco.mj_mulM(model, state, row, unit_acceleration)
    return CubicSpline(coarse_s, torque_nm.T, axis=1)(time_s), np.diag(inertia)[:, None]


def _description(arm: Arm, tool: Tool) -> str:
    """The arm in MJCF: a chain of uniform rods, with a ball for the tool."""
    chain = f'<geom type="sphere" size="{_PAYLOAD_RADIUS_M}" pos="{_spaced(tool.offset_m)}" mass="{tool.mass_kg}"/>'
    for joint in reversed(arm.joints):
        reach = _spaced(joint.reach_m)
        radius_m = 0.03 * joint.link_kg ** (1 / 3)
        chain = (
            f'<joint axis="{_spaced(joint.axis)}"/>'
            f'<geom type="cylinder" fromto="0 0 0 {reach}" size="{radius_m}" mass="{joint.link_kg}"/>'
            f'<body pos="{reach}">{chain}</body>'
        )
    return (
        '<mujoco><size memory="256K"/><option><flag constraint="disable"/></option>'
        f"<worldbody><body>{chain}</body></worldbody></mujoco>"
    )


def _spaced(vector: Vector) -> str:
    return " ".join(map(str, vector))
