"""Channel names, ``<joint>.<signal>[_<axis>]``, and what each kind of signal is for."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

_UNIT = re.compile(r"\s*[\[(][^\d\])][^\])]*[\])]$")
_NAMED_JOINT = re.compile(r"(?:j(?:oint)?_?(\d+)[._:-]+|([a-z]\w*)\.(?=[a-z]))(.+)")
_SETPOINT = re.compile(r"(?:target|commanded)_(.+)|(.+)_(?:setpoint|target|command|cmd)")
_SPEEDS = {"speed", "velocity"}
_MOTION = {"position", "angle", *_SPEEDS}
SYNONYMS = {"angle": "position", "velocity": "speed", "temp": "temperature"}
"""Another word for a quantity -> the usual one."""


def channel_name(column: str) -> str:
    """The channel that a column holds: ``J2_Current [A]`` is ``j2.current``, and ``ch1`` is ``j1.ch1``."""
    text = "_".join(without_unit(column).casefold().split())
    joint, signal = "j1", text
    if named := _NAMED_JOINT.fullmatch(text):
        joint, signal = named[2] or f"j{int(named[1])}", named[3]
    if setpoint := _SETPOINT.fullmatch(signal):
        signal = f"{setpoint[1] or setpoint[2]}_setpoint"
    return f"{joint}.{signal}"


def usual_name(channel: str) -> str:
    """``j1.velocity_setpoint`` and ``j1.speed_setpoint`` are one signal, and this is the latter."""
    quantity = quantity_of(channel)
    return channel.replace(f".{quantity}", f".{SYNONYMS.get(quantity, quantity)}", 1)


def without_unit(column: str) -> str:
    return _UNIT.sub("", column.strip())


def signal_of(channel: str) -> str:
    return channel.partition(".")[2]


def joint_of(channel: str) -> str:
    return channel.partition(".")[0]


def is_error(channel: str) -> bool:
    """Measured minus commanded."""
    return channel.endswith("_error")


def is_motion(channel: str) -> bool:
    """An angle or a speed, measured or commanded."""
    return quantity_of(channel) in _MOTION and not is_error(channel)


def is_speed(channel: str) -> bool:
    return quantity_of(channel) in _SPEEDS and not is_error(channel)


def is_temperature(channel: str) -> bool:
    return quantity_of(channel) in {"temperature", "temp"}


def is_effort(channel: str) -> bool:
    """What the motor or the link pulls with, and so what a payload raises. One phase of a current is not."""
    return signal_of(channel) in {"current", "torque", "effort"}


def is_phase(channel: str) -> bool:
    """One of a motor's phase currents."""
    return signal_of(channel) in {f"current_{phase}" for phase in "abcuvw"}


@lru_cache(maxsize=4096)
def is_context(channel: str) -> bool:
    """Says what the joint was asked to do, or under what conditions, rather than how it coped."""
    return is_motion(channel) or channel.endswith("_setpoint") or is_temperature(channel)


def signal_channels(channels: Sequence[str]) -> tuple[str, ...]:
    """All but the temperatures, unless there is nothing else."""
    return tuple(channel for channel in channels if not is_temperature(channel)) or tuple(channels)


def evidence_rows(channels: Sequence[str]) -> list[int]:
    """Where the channels that show a fault are. Context serves only when there is nothing else."""
    return [row for row, channel in enumerate(channels) if not is_context(channel)] or list(range(len(channels)))


def source_rows(channels: Sequence[str], source: str) -> list[int]:
    """The evidence whose signal's name starts with ``source``."""
    return [row for row in evidence_rows(channels) if source == "all" or f".{source}" in channels[row]]


def evidence_by_joint(channels: Sequence[str]) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row in evidence_rows(channels):
        rows.setdefault(joint_of(channels[row]), []).append(row)
    return rows


def tracking_rows(channels: Sequence[str]) -> list[tuple[int, int]]:
    """Where each measured angle or speed is, with its error against the command."""
    return [
        (row, channels.index(f"{channel}_error"))
        for row, channel in enumerate(channels)
        if is_motion(channel) and f"{channel}_error" in channels
    ]


def motion_rows(channels: Sequence[str]) -> dict[int, int]:
    """Where each following error and each effort is -> where the motion is that it goes with, if that is logged."""
    measured = sorted((c for c in channels if is_motion(c)), key=lambda c: (is_speed(c), c.endswith("_setpoint")))
    of_joint = {joint_of(channel): channels.index(channel) for channel in reversed(measured)}
    efforts = {n: of_joint[joint_of(c)] for n, c in enumerate(channels) if is_effort(c) and joint_of(c) in of_joint}
    return efforts | {error: row for row, error in tracking_rows(channels)}


def derivable_errors(channels: Collection[str]) -> dict[str, tuple[str, str]]:
    """The ``_error`` channels that are missing but follow from others: name -> (measured, commanded)."""
    return {
        f"{channel}_error": (channel, f"{channel}_setpoint")
        for channel in channels
        if f"{channel}_setpoint" in channels and f"{channel}_error" not in channels
    }


@lru_cache(maxsize=4096)
def quantity_of(channel: str) -> str:
    return signal_of(channel).partition("_")[0]
