"""A reducer's transmission error and the friction that its faults add, as functions of its angle, speed and load.

Torque is in units of the joint's rated torque, and error in units of the twist which that torque causes. Each kind
of damage has one law, whatever the gear or joint: only the kinematics tell a sun's crack from a planet's.
"""

from collections.abc import Mapping

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.reducers import Reducer, RVReducer
from jointdx.simulation.arms import Joint
from jointdx.simulation.faults import FaultKind
from jointdx.simulation.tolerances import Tolerances

_CONTACT_RATIO = 1.6
# The share of a reducer's twist that comes from the teeth in mesh.
_MESH_COMPLIANCE = 0.15
# The share of a flexspline's teeth that the two lobes hold in mesh.
_FLEXSPLINE_ENGAGED = 0.3
# Friction added at severity 1, as a share of the healthy joint's, by lost lubricant or by debris in it.
_EXTRA_FRICTION = {"poor_lubrication": 0.8, "bearing_wear": 0.2, "multi_tooth_wear": 0.1}
_WORN_TEETH_DEPTHS = {"tooth_wear": (1.0,), "multi_tooth_wear": (1.0, 0.8, 0.6)}
_TIGHT_SPOT_WIDTH_DEG = 20


def gear_action(
    joint: Joint,
    faults: Mapping[FaultKind, float],
    tolerances: Tolerances,
    *,
    angle_rad: FloatArray,
    speed_rad_s: FloatArray,
    link_load: FloatArray,
    friction: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """The transmission error and the friction torque of one joint, each (time,). ``friction`` is the healthy one."""
    reducer, gear_rad = joint.reducer, angle_rad - tolerances.assembly_rad
    load = link_load + friction
    error = _healthy_error(reducer, tolerances, gear_rad, load)
    drag = np.ones_like(friction)
    for fault, severity in faults.items():
        drag += severity * _EXTRA_FRICTION.get(fault.damage, 0)
        passes = reducer.orders[fault.part] * gear_rad / (2 * np.pi)
        if fault.damage == "crack":
            stiffness = 1 - 0.5 * severity * _bump(_through_mesh(reducer, fault.part, passes))
            error -= _MESH_COMPLIANCE * load * (1 / stiffness - 1)
        elif fault.damage == "pitting":
            # Pits lie along the pitch line, and the mating tooth strikes their edge.
            pit = _bump(_through_mesh(reducer, fault.part, passes) / 0.3)
            error -= 0.15 * severity * pit * _pressure(load) * np.abs(speed_rad_s)
        elif fault.damage in _WORN_TEETH_DEPTHS:
            for tooth, depth in enumerate(_WORN_TEETH_DEPTHS[fault.damage]):
                worn = severity * depth * _worn_flank(_through_mesh(reducer, fault.part, passes, tooth=tooth))
                error -= 0.08 * worn * _pressure(load)
                drag += 0.3 * worn
        elif fault.damage == "bearing_wear":
            # The worn arc of the raceway comes under load once a pass.
            worn = severity * _bump(2 * (passes - np.round(passes)))
            error -= 0.15 * worn * _pressure(load)
            drag += 0.5 * worn
        elif fault.damage == "binding":
            from_spot_deg = np.degrees(angle_rad) - joint.home_deg - tolerances.tight_spot_deg
            drag += 3 * severity * _bump(from_spot_deg / _TIGHT_SPOT_WIDTH_DEG)
    return error, drag * friction


def _healthy_error(reducer: Reducer, tolerances: Tolerances, angle_rad: FloatArray, load: FloatArray) -> FloatArray:
    """Run-out and profile errors of a good reducer, and its stiffness rippling as teeth enter and leave the mesh."""
    orders = reducer.orders
    if isinstance(reducer, RVReducer):
        mesh, crank = orders["first_stage_mesh"], orders["crankshaft_on_carrier"]
        terms = [(mesh, 0.003), (orders["motor"], 0.004), (crank, 0.02), (2 * crank, 0.008)]
    else:
        mesh = orders["wave_generator"]
        terms = [(mesh, 0.04), (orders["motor"], 0.008), (2 * mesh, 0.01), (orders["flexspline_tooth"], 0.008)]
    error = 0.05 * _MESH_COMPLIANCE * load * np.cos(mesh * angle_rad)
    for (order, size), factor, phase in zip(terms, tolerances.gear_errors, tolerances.phases_rad, strict=True):
        error += float(size * factor) * np.cos(order * angle_rad + float(phase))
    return error


def _through_mesh(reducer: Reducer, part: str, passes: FloatArray, *, tooth: int = 0) -> FloatArray:
    """How far a tooth is through its contact: -0.5 as it enters, 0.5 as it leaves, and beyond while it is free."""
    if isinstance(reducer, RVReducer):
        pitch = reducer.orders[part] / reducer.orders["first_stage_mesh"]
        engaged = _CONTACT_RATIO * pitch
    else:
        pitch, engaged = 2 / reducer.flexspline_teeth, _FLEXSPLINE_ENGAGED
    shifted = passes - tooth * pitch
    return (shifted - np.round(shifted)) / engaged


def _bump(position: FloatArray) -> FloatArray:
    """1 at zero, falling smoothly to 0 at ±0.5 and beyond."""
    return np.where(np.abs(position) < 0.5, np.cos(np.pi * position) ** 2, 0)


def _worn_flank(position: FloatArray) -> FloatArray:
    """Flanks wear at the root and the tip, where they slide, and not at the pitch line, where they roll."""
    return _bump(2 * np.abs(position) - 0.5)


def _pressure(load: FloatArray) -> FloatArray:
    """Hertz's pressure on a line of contact, which grows as the root of the load. Its sign is the flank's."""
    return load / np.sqrt(np.abs(load) + 0.01)
