"""A permanent-magnet motor: its torque per ampere, its ripple and its phase currents."""

from collections.abc import Mapping

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.simulation.faults import FaultKind
from jointdx.simulation.tolerances import Tolerances

PHASES = ("current_a", "current_b", "current_c")


def motor_action(
    faults: Mapping[FaultKind, float],
    tolerances: Tolerances,
    *,
    electrical_rad: FloatArray,
    speed_rad_s: FloatArray,
    torque: FloatArray,
    temperature_c: float,
) -> tuple[float, FloatArray]:
    """Torque per ampere as a share of a cool, sound motor's, and ripple in units of the rated torque, (time,)."""
    # Neodymium magnets lose about 0.1% of their flux per kelvin.
    strength = 1 - 0.001 * (temperature_c - 20)
    # The drive's current sensors have an offset (first order) and unequal gains (second order).
    ripple = tolerances.motor_ripple * (0.002 * np.cos(electrical_rad) + 0.004 * torque * np.cos(2 * electrical_rad))
    for fault, severity in faults.items():
        if fault.damage == "shorted_turns":
            # One phase is weaker, and the magnets drive a braking current round its shorted loop.
            strength *= 1 - 0.12 * severity
            ripple -= severity * (0.12 * torque + 0.01 * speed_rad_s) * np.cos(2 * electrical_rad)
        elif fault.damage == "weak_magnet":
            # The weak pole passes three stator slots in each electrical cycle.
            strength *= 1 - 0.1 * severity
            ripple -= severity * (0.04 * torque + 0.01) * np.sin(3 * electrical_rad)
    return strength, ripple


def phase_current(current: FloatArray, electrical_rad: FloatArray, phase: str) -> FloatArray:
    """One of ``PHASES`` under field-oriented control: the torque-producing current modulates the supply."""
    return -current * np.sin(electrical_rad - 2 * np.pi / 3 * PHASES.index(phase))
