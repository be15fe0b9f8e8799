"""The units that a robot file may declare, and what turns them into those that jointdx works in."""

import math
from collections.abc import Mapping

from jointdx.channels import SYNONYMS, joint_of, quantity_of

_ANGLES = {"rad": 1.0, "deg": math.pi / 180, "rev": 2 * math.pi, "m": 1.0, "mm": 1e-3}
_SPEEDS = {f"{unit}/s": size for unit, size in _ANGLES.items()} | {"rpm": math.pi / 30}
_CURRENTS = {"a": 1.0, "ma": 1e-3}
_TORQUES = {"nm": 1.0, "mnm": 1e-3, "knm": 1e3}
UNITS = {
    "position": _ANGLES,
    "speed": _SPEEDS,
    "current": _CURRENTS,
    "torque": _TORQUES,
    "effort": _CURRENTS | _TORQUES,
    "vibration": {"m/s2": 1.0, "g": 9.80665, "mg": 9.80665e-3},
    "temperature": {"c": 1.0, "k": 1.0, "f": 5 / 9},
}
"""By quantity, each unit's size in radians, metres, seconds, amperes, newton metres and °C."""
_ZEROS = {"k": 273.15, "f": 32.0}
# No joint turns this fast in rad/s. Only one that turns on and on goes this far in radians, and then soon past 720.
_TOP_SPEED_RAD_S, _TOP_ANGLE_RAD = 15, 4 * math.pi
_SPELLINGS = str.maketrans({"²": "2", "^": None, "·": None, "*": None, " ": None})


def unit_key(unit: str) -> str:
    """``N·m`` is ``nm``, ``°/s`` is ``deg/s``, and ``°C`` is ``c``."""
    text = unit.casefold().translate(_SPELLINGS).replace("°", "deg")
    return text[3:] if text in ("degc", "degf") else text


def quantity_key(name: str) -> str:
    """Of a channel, or of a signal with no joint."""
    quantity = quantity_of(name if "." in name else f".{name}")
    return SYNONYMS.get(quantity, quantity)


def declared_unit(units: Mapping[str, str], channel: str) -> str | None:
    """One joint's entry outranks that for the quantity. A set-point and an error share their signal's unit."""
    known = {(joint_of(name) if "." in name else None, quantity_key(name)): unit for name, unit in units.items()}
    unit = known.get((joint_of(channel), quantity_key(channel))) or known.get((None, quantity_key(channel)))
    return unit and unit_key(unit)


def conversion(units: Mapping[str, str], channel: str) -> tuple[float, float]:
    """What to take from the channel's values, and what to multiply them by then."""
    unit = declared_unit(units, channel)
    return (_ZEROS.get(unit, 0.0), UNITS[quantity_key(channel)][unit]) if unit else (0.0, 1.0)


def radians_per_unit(*, top_speed: float, top_angle: float = 0) -> float:
    """For an angle or a speed whose unit isn't declared. Large numbers are degrees."""
    return _ANGLES["deg"] if top_speed > _TOP_SPEED_RAD_S or _TOP_ANGLE_RAD < top_angle <= 720 else 1.0
