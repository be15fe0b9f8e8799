"""The whole machine: from a path and faults to the true value of every signal."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.simulation.drives import MOTOR_INERTIA, drive_response, housing_vibration, with_neighbours
from jointdx.simulation.faults import FaultKind
from jointdx.simulation.friction import dahl_state, detailed_friction, simple_friction
from jointdx.simulation.gears import gear_action
from jointdx.simulation.grid import Grid
from jointdx.simulation.motors import PHASES, motor_action, phase_current
from jointdx.simulation.paths import Path, Trajectory, draw_path
from jointdx.simulation.programs import Program
from jointdx.simulation.rigid_body import rigid_body
from jointdx.simulation.rigs import Rig
from jointdx.simulation.sensors import rated_current_a
from jointdx.simulation.temperatures import JointTemperature
from jointdx.simulation.tolerances import Tolerances
from jointdx.simulation.tools import Tool

# A pit lasts half a mesh period, and needs four points.
_POINTS_PER_EVENT = 8
# The random error of rolling contacts, per root hertz and per rad/s.
_ROUGHNESS = 3e-5
_ACCELEROMETER_RADIUS_M = 0.05


class JointState(NamedTuple):
    faults: Mapping[FaultKind, float]
    tolerances: Tolerances
    temperature: JointTemperature


class _Sources(NamedTuple):
    """What disturbs the drives, in the units of the gears: (joints, fine time)."""

    gear_error: FloatArray
    friction: FloatArray
    motor_ripple: FloatArray
    motor_strength: FloatArray
    """(joints, 1)"""


def true_signals(
    rig: Rig, states: Sequence[JointState], *, tool: Tool, rng: np.random.Generator
) -> dict[str, FloatArray]:
    """The rig's signals along a new path, before any sensor's error: signal -> (joints, samples)."""
    arm = rig.arm
    gear_orders = [order for joint in arm.joints for order in joint.reducer.orders.values()]
    fastest_hz = max(*gear_orders, 2 * arm.electrical_orders.max()) * rig.task.speed_deg_s[1] / 360
    grid = Grid(sample_rate=rig.sample_rate, samples=rig.samples, least_fine_hz=_POINTS_PER_EVENT * fastest_hz)
    span_s = (grid.time_s[0], grid.time_s[-1])
    if isinstance(rig.task, Program):
        path = rig.task.draw_path(rng, span_s=span_s)
    else:
        path = draw_path(arm, rig.task, rng, span_s=span_s)
    motion = path.at(grid.time_s)
    rigid_nm, inertia_kg_m2 = rigid_body(arm, path, grid.time_s, tool=tool)

    sources = _sources(rig, states, path, grid.time_s, motion, rigid_nm / arm.rated_nm)
    roughness = _ROUGHNESS * (grid.fine_hz / 2) ** 0.5 * rng.standard_normal(rigid_nm.shape, dtype=np.float32)
    gear_error = with_neighbours(grid.spectrum(sources.gear_error + roughness * motion.speed_rad_s.astype(np.float32)))
    ripple = with_neighbours(grid.spectrum(sources.motor_ripple))
    response = drive_response(
        grid.frequencies_hz,
        gear_error_rad=gear_error * arm.windup_rad,
        motor_disturbance=ripple - grid.spectrum(sources.friction),
        stiffness=np.array([[state.tolerances.stiffness] for state in states]) / arm.windup_rad,
        link_inertia=inertia_kg_m2 / arm.rated_nm,
    )

    angle, speed, acceleration, rigid_nm = (fine[:, grid.kept] for fine in (*motion, rigid_nm))
    motor_torque = rigid_nm / arm.rated_nm + MOTOR_INERTIA * acceleration + grid.sampled(response.servo_torque)
    signals = {
        "current": motor_torque * rated_current_a(arm) / sources.motor_strength,
        "torque": rigid_nm + arm.rated_nm * grid.sampled(response.link_torque),
        "position": angle + grid.sampled(response.motor_angle_rad),
        "speed": speed + grid.sampled(2j * np.pi * grid.frequencies_hz * response.motor_angle_rad),
        "position_setpoint": angle,
        "speed_setpoint": speed,
        "temperature": np.array([state.temperature.motor.at(grid.time_s[grid.kept]) for state in states]),
    }
    if "vibration" in rig.signals:
        resonances = np.array([[state.tolerances.resonances] for state in states])
        ringing = housing_vibration(grid.frequencies_hz, gear_error + ripple, resonances=resonances)
        signals["vibration"] = _ACCELEROMETER_RADIUS_M * acceleration + grid.sampled(ringing)
    for phase in set(PHASES) & set(rig.signals):
        passed = grid.anti_alias_gain(arm.electrical_orders * speed / (2 * np.pi))
        signals[phase] = passed * phase_current(signals["current"], arm.electrical_orders * signals["position"], phase)
    return {signal: signals[signal] for signal in rig.signals}


def _sources(
    rig: Rig, states: Sequence[JointState], path: Path, time_s: FloatArray, motion: Trajectory, link_load: FloatArray
) -> _Sources:
    arm = rig.arm
    # Single precision still places a tooth to a thousandth of its pitch, and its sines cost a tenth as much.
    angles, speeds, loads = (part.astype(np.float32) for part in (motion.angle_rad, motion.speed_rad_s, link_load))
    dahl = dahl_state(path, time_s, motion.angle_rad).astype(np.float32) if rig.detailed_joints else None
    rows = []
    for row, (faults, tolerances, temperature) in enumerate(states):
        if dahl is None:
            nominal = simple_friction(speeds[row], loads[row], temperature.lubricant.start_c)
        else:
            lubricant_c = temperature.lubricant.at(time_s.astype(np.float32))
            nominal = detailed_friction(
                speeds[row], loads[row], lubricant_c, dahl=dahl[row], asymmetry=tolerances.friction_asymmetry
            )
        error, friction = gear_action(
            arm.joints[row],
            faults,
            tolerances,
            angle_rad=angles[row],
            speed_rad_s=speeds[row],
            link_load=loads[row],
            friction=tolerances.friction * nominal,
        )
        strength, ripple = motor_action(
            faults,
            tolerances,
            electrical_rad=float(arm.electrical_orders[row, 0]) * angles[row],
            speed_rad_s=speeds[row],
            torque=loads[row] + friction,
            temperature_c=temperature.motor.start_c,
        )
        rows.append((error, friction, ripple, [strength]))
    return _Sources(*map(np.array, zip(*rows, strict=True)))
