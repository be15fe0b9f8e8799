"""The faults that a joint can have: which part is damaged, and how."""

from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

from jointdx.errors import InputError
from jointdx.labels import faults_of, normalise_label
from jointdx.reducers import Reducer
from jointdx.simulation.arms import Arm


class FaultKind(NamedTuple):
    damage: str
    part: str
    """A key of the reducer's ``orders``. Damage at one place on this part repeats as often as the part comes round."""


_TOOTH_DAMAGE = ("crack", "pitting", "tooth_wear", "multi_tooth_wear")

FAULTS = {
    **{
        f"{gear}_{damage}": FaultKind(damage, f"{gear}_tooth") for gear in ("sun", "planet") for damage in _TOOTH_DAMAGE
    },
    "crankshaft_wear": FaultKind("bearing_wear", "crankshaft_on_carrier"),
    "flexspline_crack": FaultKind("crack", "flexspline_tooth"),
    "wave_generator_wear": FaultKind("bearing_wear", "wave_generator"),
    "friction": FaultKind("poor_lubrication", "motor"),
    "tight_spot": FaultKind("binding", "motor"),
    "motor_winding": FaultKind("shorted_turns", "motor"),
    "motor_magnet": FaultKind("weak_magnet", "motor"),
}


def fault_names(reducer: Reducer) -> list[str]:
    """The faults that a joint with this reducer can have."""
    return [name for name, fault in FAULTS.items() if fault.part in reducer.orders]


def faults_by_joint(severities: Mapping[str, float], arm: Arm) -> list[dict[FaultKind, float]]:
    """Check ``{"j2:sun_pitting": 0.5}`` against an arm, and give each joint its faults and their severities."""
    by_joint: list[dict[FaultKind, float]] = [{} for _ in arm.joints]
    for label, severity in severities.items():
        checked = checked_severity(severity)
        for joint, name in faults_of(normalise_label(label)):
            if joint is None:
                raise InputError(f"The fault {label!r} names no joint. Write it as joint:fault, such as j1:friction.")
            row = joint_row(joint, arm)
            known = fault_names(arm.joints[row].reducer)
            if name not in known:
                raise InputError(f"{joint} can't have the fault {name!r}. Use one of {', '.join(known)}.")
            by_joint[row][FAULTS[name]] = checked
    return by_joint


def joint_row(joint: str, arm: Arm) -> int:
    if joint not in arm.names:
        raise InputError(f"This robot has no joint {joint!r}. Use one of {', '.join(arm.names)}.")
    return arm.names.index(joint)


def checked_severity(severity: object) -> float:
    if not isinstance(severity, Real) or not 0 <= float(severity) <= 1:
        raise InputError(f"The severity is {severity!r}. Give a number from 0 (sound) to 1 (failed).")
    return float(severity)
