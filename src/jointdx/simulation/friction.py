"""A healthy joint's friction, by a simple law or a detailed one. Friction and load are in units of the rated torque."""

import math

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.simulation.paths import Path

DAY_SCATTER = 0.03
"""The standard deviation of a detailed joint's friction that nothing in its log explains, as a share of it."""

_CREEP_RAD_S = 0.02
_STRIBECK_RAD_S = 0.05
# How far static friction is above Coulomb friction, as a share of it.
_STRIBECK_RISE = 0.5
# Grease thins as it is sheared.
_VISCOUS_EXPONENT = 0.7
_VISCOSITY_HALVING_C = 27
# About 0.1° at the joint, over which the seals and rolling contacts deflect before they slide.
_PRESLIDING_RAD = 2e-3


def simple_friction(speed_rad_s: FloatArray, load: FloatArray, temperature_c: float) -> FloatArray:
    """Coulomb and viscous friction, which vanish at rest."""
    warmth = temperature_c - 40
    coulomb = (0.04 + 0.06 * np.abs(load)) * (1 - 0.002 * warmth) * np.tanh(speed_rad_s / _CREEP_RAD_S)
    return coulomb + 0.045 * math.exp(-warmth / 45) * speed_rad_s


def detailed_friction(
    speed_rad_s: FloatArray, load: FloatArray, temperature_c: FloatArray, *, dahl: FloatArray, asymmetry: float
) -> FloatArray:
    """A Stribeck curve with hysteresis. ``dahl`` is the joint's row of ``dahl_state``."""
    warmth = temperature_c - 40
    coulomb = (0.04 + 0.05 * np.abs(load) + 0.03 * load**2) * (1 - 0.002 * warmth)
    stribeck = 1 + _STRIBECK_RISE * np.exp(-((speed_rad_s / _STRIBECK_RAD_S) ** 2))
    viscous = 0.05 * 2 ** (-warmth / _VISCOSITY_HALVING_C) * np.abs(speed_rad_s) ** _VISCOUS_EXPONENT
    return (coulomb * stribeck * dahl + viscous * np.sign(speed_rad_s)) * (1 + asymmetry * dahl)


def dahl_state(path: Path, time_s: FloatArray, angle_rad: FloatArray) -> FloatArray:
    """The share of the dry friction that has built up, from -1 to 1, by Dahl's model: (joints, time).

    No joint reverses within a move, so the model has a closed form there, and only the moves are stepped through.
    """
    travels_rad = np.diff(path.waypoints_rad)
    at_waypoints = np.zeros_like(path.waypoints_rad)
    for index, travel_rad in enumerate(travels_rad.T):
        at_waypoints[:, index + 1] = _after_sliding(at_waypoints[:, index], travel_rad)
    move = path.move_at(time_s)
    return _after_sliding(at_waypoints.take(move, axis=1), angle_rad - path.waypoints_rad.take(move, axis=1))


def _after_sliding(state: FloatArray, travel_rad: FloatArray) -> FloatArray:
    direction = np.sign(travel_rad)
    return direction + (state - direction) * np.exp(-np.abs(travel_rad) / _PRESLIDING_RAD)
