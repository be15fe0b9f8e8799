"""The ways in which controllers and loggers name joints and signals."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from jointdx.channels import channel_name, joint_of, without_unit

UNNAMED_SIGNAL = "signal"
_MOST_PHASES = 5
_FROM_ZERO = "The joints are counted from 0, so {!r} belongs to j1. Count from 1 in labels."

_UR_FIELD = re.compile(r"([a-z_]+?)_?([0-6])")
_UR_JOINT_FIELDS = {
    "actual_q": "position",
    "actual_qd": "velocity",
    "actual_current": "current",
    "target_q": "position_setpoint",
    "target_qd": "velocity_setpoint",
    "target_qdd": "acceleration_setpoint",
    "target_current": "current_setpoint",
    "target_moment": "torque_setpoint",
    "joint_temperatures": "temperature",
}
_UR_TOOL_FIELDS = {
    "actual_tcp_force": ("force_x", "force_y", "force_z", "torque_x", "torque_y", "torque_z"),
    "actual_tool_accelerometer": ("vibration_x", "vibration_y", "vibration_z"),
}
RTDE_WIDTHS = dict.fromkeys(_UR_JOINT_FIELDS, 6) | {
    field.replace("tcp", "TCP"): len(signals) for field, signals in _UR_TOOL_FIELDS.items()
}
"""The fields that hold signals, as the controller spells them -> how many numbers each has."""
_UR_STATE = re.compile(
    r"(actual|target|joint|robot|safety|runtime|payload|script|output|input|standard|analog|tool|tcp|elbow|euromap67"
    r"|io|ft_raw|speed_scaling|collision|time_scale)(_.*)?"
)
_UR_JOINTS = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")

_ROS_COLUMN = re.compile(r"(?:.*/)?([^/]*joint[^/]*?|[^/]+(?=/))[/._](position|velocity|effort)")
_ROS_JOINT = re.compile(
    rf"(.*?)(?:({'|'.join(_UR_JOINTS)})_joint|(?:joint_?a?|axis_?|(?<![a-z])[aj])(\d\d?)(?:_[a-z])?)"
)
_JOINT = re.compile(r"(?<![^\W_])(?:(?:j|joint|axis|achse|motor)_?|a)(\d\d?)(?![^\W_])")
_CAMEL_JOINT = re.compile(r"(?:^|(?<=[a-z]))((?:Axis|Joint|Motor|[AJ])\d\d?)(?=[A-Z]|$)")
_OURS = re.compile(r"j\d+\.[^\W\d]\w*")
_OTHER_PART = re.compile(r"[a-z]\w*\.[a-z]\w*")
_NUMBERED = re.compile(r"(.*[^\W\d_])_?(\d\d?)")
_JOINT_QUANTITIES = {"position", "angle", "velocity", "speed", "current", "torque", "effort"}
_CABINET = re.compile(r"(robot|system|io|tool|main)_(current|voltage)")
_WORDS = {
    "q": "position",
    "pos": "position",
    "qd": "velocity",
    "dq": "velocity",
    "vel": "velocity",
    "tau": "torque",
    "trq": "torque",
    "curr": "current",
    "iq": "current_q",
    "temp": "temperature",
    "desired": "target",
}


class Naming(NamedTuple):
    channels: dict[str, str]
    """A name -> its channel. One that is left out holds the controller's state, and no signal of a joint."""
    doubts: dict[str, str]
    """A name -> how it was read, where it could be read another way."""


def name_channels(names: Sequence[str]) -> Naming:
    """The names are taken together, since only all of them show how the joints are numbered."""
    texts = _short_texts(names)
    channels = {name: channel_name(text) for name, text in texts.items() if _OURS.fullmatch(text)}
    from_ros, ros_doubts = _ros_channels({name: text for name, text in texts.items() if name not in channels})
    channels |= from_ros
    slugs = {name: _slug(text) for name, text in texts.items() if name not in channels}
    if from_rtde := _rtde_channels(slugs):
        channels |= from_rtde
        slugs = {name: slug for name, slug in slugs.items() if not _UR_STATE.fullmatch(slug)}
    numbered, doubts = _numbered_channels(slugs)
    channels |= numbered
    for name, slug in slugs.items():
        if name in channels or not slug or (numbered and _CABINET.fullmatch(slug)):
            continue
        channels[name] = channel_name(texts[name] if _OTHER_PART.fullmatch(texts[name]) else _signal(slug))
    uses = Counter(channels.values())
    # Where tidying made two names alike, as with Current (A) and Current (B), they stay as they are.
    for name, channel in channels.items():
        if uses[channel] > 1 and name.casefold() != channel:
            channels[name] = channel_name(name if _OTHER_PART.fullmatch(name) else _slug(name.casefold()))
    loads = [name for name, channel in channels.items() if re.match(r"j1\.(current|torque)_[^_]+$", channel)]
    if len(loads) > _MOST_PHASES and {joint_of(channel) for channel in channels.values()} == {"j1"}:
        doubts[loads[0]] = f"Names like {loads[0]!r} are all read as j1. If they are joints, map them in a robot file."
    return Naming(channels, doubts | ros_doubts)


def _short_texts(names: Sequence[str]) -> dict[str, str]:
    """In lower case, with no unit, and without the folders that all names share."""
    texts = {}
    for name in names:
        text = name.strip()
        text = (text if _CAMEL_JOINT.fullmatch(text) or "/" in text else _CAMEL_JOINT.sub(r"_\1_", text)).casefold()
        bare = without_unit(text)
        texts[name] = (text if _JOINT.search(text[len(bare) :]) else bare).split("/")
    folders = zip(*(parts[:-1] for parts in texts.values()), strict=False)
    shared = takewhile(lambda same: len(set(same)) == 1 and not _ROS_JOINT.fullmatch(same[0]), folders)
    depth = len(list(shared))
    return {name: "/".join(parts[depth:]) for name, parts in texts.items()}


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text).strip("_")


def _signal(slug: str) -> str:
    """The quantity comes first, where the rest of jointdx looks for it: ``actual_motor_pos`` is ``position_motor``."""
    slug = re.sub(r"(?<=motor_)id\b", "current_d", slug.strip("_"))
    # In current_q, the q is an axis of the motor, and no angle.
    words = [word if word == "q" and "current" in slug else _WORDS.get(word, word) for word in slug.split("_")]
    words = [word for word in words if word not in ("actual", "act", "measured", "joint", "")] or [UNNAMED_SIGNAL]
    if words[0] == "computed":  # by the controller's model, from the command
        words = [*words[1:], "computed", "setpoint"]
    elif words[0] == "motor" and words[1:2] and words[1].partition("_")[0] in _JOINT_QUANTITIES:
        words = [*words[1:], "motor"]
    return "_".join(words)


def _rtde_channels(slugs: Mapping[str, str]) -> dict[str, str]:
    """Universal Robots counts from 0, unless someone has renumbered the columns up to 6."""
    fields = {name: (found[1], int(found[2])) for name, slug in slugs.items() if (found := _UR_FIELD.fullmatch(slug))}
    numbers = {number for field, number in fields.values() if field in _UR_JOINT_FIELDS}
    first = int(6 in numbers and 0 not in numbers)
    channels = {}
    for name, (field, number) in fields.items() if numbers else ():
        if field in _UR_JOINT_FIELDS:
            channels[name] = f"j{number - first + 1}.{_UR_JOINT_FIELDS[field]}"
        elif 0 <= number - first < len(_UR_TOOL_FIELDS.get(field, ())):
            channels[name] = f"tool.{_UR_TOOL_FIELDS[field][number - first]}"
    return channels


def _ros_channels(texts: Mapping[str, str]) -> Naming:
    """The arm with the most joints gets j1, j2 and so on. Other joints, and two equal arms, keep their names."""
    columns = {
        name: (_slug(found[1]), found[2]) for name, text in texts.items() if (found := _ROS_COLUMN.fullmatch(text))
    }
    # Names like Joint_1_position are numbered together with their Joint_1_current.
    columns = {name: parts for name, parts in columns.items() if not _JOINT.fullmatch(parts[0]) or "/" in texts[name]}
    arms: dict[str, dict[str, int]] = defaultdict(dict)
    for joint, _ in columns.values():
        if named := _ROS_JOINT.fullmatch(joint):
            arms[named[1]][joint] = _UR_JOINTS.index(named[2]) + 1 if named[2] else int(named[3])
    none: dict[str, int] = {}
    arm, rival, *_ = sorted([*arms.values(), none, none], key=len, reverse=True)
    joints = {joint: f"j{n + (0 in arm.values())}" for joint, n in arm.items()} if len(arm) > len(rival) else {}
    channels = {
        name: f"{joints.get(joint, joint)}.{signal}"
        for name, (joint, signal) in columns.items()
        if "joint" in joint or joint in joints or "/" in texts[name]
    }
    zero = min((name for name, (joint, _) in columns.items() if joint in joints and arm[joint] == 0), default=None)
    return Naming(channels, {zero: _FROM_ZERO.format(zero)} if zero else {})


def _numbered_channels(slugs: Mapping[str, str]) -> Naming:
    """``Current_J0`` and ``A1_torque`` name their joint. So do ``torque_1`` to ``torque_6``, but not ``ch1``."""
    found: dict[str, tuple[int, str]] = {}
    families: dict[str, dict[int, str]] = defaultdict(dict)
    for name, slug in slugs.items():
        if joint := _JOINT.search(slug):
            found[name] = int(joint[1]), _signal(slug[: joint.start()] + slug[joint.end() :])
        elif (numbered := _NUMBERED.fullmatch(slug)) and "#" not in name:
            families[_signal(numbered[1])][int(numbered[2])] = name
    doubts = {}
    for signal, family in families.items():
        # Temperature_T0 beside Temperature_J1 is a slip of the pen.
        meant = signal[:-2] if signal[-2:-1] == "_" else None
        if (
            len(family) == 1
            and (min(family) + 1, meant) in found.values()
            and (min(family), meant) not in found.values()
        ):
            found[family[min(family)]] = min(family), str(meant)
            doubts[family[min(family)]] = f"{family[min(family)]!r} is read like the other joints' {meant} columns."
    counts = [set(f) for signal, f in families.items() if len(f) > 1 and _JOINT_QUANTITIES & set(signal.split("_"))]
    bare = {name: (n, signal) for signal, f in families.items() if set(f) in counts for n, name in f.items()}
    if bare and max(map(len, counts)) <= 3:
        doubts[min(bare)] = (
            f"The numbers in names like {min(bare)!r} are taken for joints. If they are phases or sensors of one "
            "joint, map the columns in a robot file."
        )
    channels: dict[str, str] = {}
    for group in found, bare:
        zero = min((name for name, (number, _) in group.items() if number == 0), default=None)
        if zero:
            doubts[zero] = _FROM_ZERO.format(zero)
        channels |= {name: channel_name(f"j{n + bool(zero)}.{signal}") for name, (n, signal) in group.items()}
    return Naming(channels, doubts)
