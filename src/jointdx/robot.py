"""The robot file: what the recordings themselves don't say."""

import json
import math
import os
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from jointdx.errors import InputError
from jointdx.files import replacing
from jointdx.reducers import REDUCER_KINDS, Reducer, checked_count
from jointdx.units import UNITS, quantity_key, unit_key

_KEYS = ("sample_rate", "columns", "units", "joints", "nodes")


@dataclass(frozen=True)
class Robot:
    sample_rate: float | None = None
    """In Hz, for files that have no clock."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """A column's name -> its channel, ``time``, or an empty string to leave it out."""
    joints: Mapping[str, Reducer] = field(default_factory=dict)
    """A joint's name -> its reducer."""
    pole_pairs: Mapping[str, int] = field(default_factory=dict)
    """A joint's name -> its motor's pole pairs, for those of ``joints`` that state them."""
    nodes: Mapping[str, str] = field(default_factory=dict)
    """A channel -> the id of its OPC UA node."""
    units: Mapping[str, str] = field(default_factory=dict)
    """A signal, or one joint's channel -> the unit that it is logged in."""

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], *, origin: str) -> "Robot":
        if unknown := sorted(set(content) - set(_KEYS)):
            raise InputError(f"{origin} has the unknown key {unknown[0]!r}. Use {', '.join(_KEYS)}.")
        columns = _read_names(content, "columns", origin=origin, example='"column" = "j1.current"')
        nodes = _read_names(content, "nodes", origin=origin, example='"j1.current" = "ns=2;s=Axis1.Current"')
        joints, pole_pairs = _read_joints(content.get("joints", {}), origin=origin)
        sample_rate = checked_sample_rate(content.get("sample_rate"), origin=origin)
        return cls(sample_rate, columns, joints, pole_pairs, nodes, _read_units(content, origin=origin))

    def to_dict(self) -> dict[str, Any]:
        joints = {joint: {"reducer": reducer.kind, **asdict(reducer)} for joint, reducer in self.joints.items()}
        for joint in joints.keys() & self.pole_pairs.keys():
            joints[joint]["pole_pairs"] = self.pole_pairs[joint]
        optional = {key: dict(table) for key, table in (("nodes", self.nodes), ("units", self.units)) if table}
        return {"sample_rate": self.sample_rate, "columns": dict(self.columns), "joints": joints, **optional}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the robot file that ``as_robot`` reads."""
        blocks = [] if self.sample_rate is None else [f"sample_rate = {self.sample_rate}\n"]
        if self.columns:
            blocks.append(_toml_table("columns", self.columns))
        if self.units:
            blocks.append(_toml_table("units", self.units))
        if self.nodes:
            blocks.append(_toml_table("nodes", self.nodes))
        for joint, table in self.to_dict()["joints"].items():
            blocks.append(_toml_table(f"joints.{_toml_key(joint)}", table))
        with replacing(Path(path)) as file:
            file.write("\n".join(blocks).encode())


RobotLike = Robot | str | os.PathLike[str] | None


def as_robot(robot: RobotLike) -> Robot:
    """Read a robot file, unless it is read already or there is none."""
    if robot is None or isinstance(robot, Robot):
        return robot or Robot()
    try:
        content = tomllib.loads(Path(robot).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{robot} can't be opened ({error.strerror}). Check the robot file's path.") from error
    except ValueError as error:
        raise InputError(f"{robot} is not valid TOML ({error}). Correct the robot file.") from error
    return Robot.from_dict(content, origin=str(robot))


def checked_sample_rate(rate: object, *, origin: str) -> float | None:
    """A rate that a user stated, in Hz, or None where they stated none."""
    if rate is None:
        return None
    try:
        hertz = float(str(rate))
    except ValueError:
        hertz = math.nan
    if not 0 < hertz < math.inf:
        raise InputError(f"{origin} gives the sample rate {rate!r}. Give a number above zero, in Hz.")
    return hertz


def _read_names(content: Mapping[str, Any], key: str, *, origin: str, example: str) -> dict[str, str]:
    table = content.get(key, {})
    if not isinstance(table, dict) or not all(isinstance(name, str) for name in table.values()):
        raise InputError(f"{origin} has a bad [{key}] table. Write each line as {example}.")
    return table


def _read_units(content: Mapping[str, Any], *, origin: str) -> dict[str, str]:
    table = _read_names(content, "units", origin=origin, example='current = "mA", or "j3.position" = "mm"')
    units = {name.strip().casefold(): unit for name, unit in table.items()}
    for name, unit in units.items():
        if not (known := UNITS.get(quantity_key(name))):
            raise InputError(f"{origin} gives a unit for {name!r}, which can't be converted. Use {', '.join(UNITS)}.")
        if unit_key(unit) not in known:
            raise InputError(f"{origin} gives {name} the unknown unit {unit!r}. Use {', '.join(known)}.")
    return units


def _read_joints(tables: object, *, origin: str) -> tuple[dict[str, Reducer], dict[str, int]]:
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise InputError(f"{origin} has a bad [joints] table. Give each joint its own, such as [joints.j2].")
    reducers, pole_pairs = {}, {}
    for name, table in tables.items():
        joint = name.casefold()  # As in channel names.
        try:
            reducers[joint] = _read_reducer({key: value for key, value in table.items() if key != "pole_pairs"})
            if "pole_pairs" in table:
                pole_pairs[joint] = checked_count(table["pole_pairs"], name="pole_pairs", least=1)
        except InputError as error:
            raise InputError(f"{origin}, [joints.{name}]: {error}") from error
    return reducers, pole_pairs


def _read_reducer(table: Mapping[str, Any]) -> Reducer:
    reducer = REDUCER_KINDS.get(str(table.get("reducer")).casefold())
    if reducer is None:
        choices = " or ".join(f'reducer = "{kind}"' for kind in REDUCER_KINDS)
        raise InputError(f"The kind of reducer is missing or unknown. Write {choices}.")
    counts = [count.name for count in fields(reducer)]
    if unknown := sorted(set(table) - {"reducer", *counts}):
        raise InputError(f"The key {unknown[0]!r} is unknown. Use {', '.join(counts)}, pole_pairs.")
    if missing := [count for count in counts if count not in table]:
        raise InputError(f"{missing[0]} is missing. Give {', '.join(counts)}.")
    return reducer(**{count: table[count] for count in counts})


def _toml_table(header: str, table: Mapping[str, str | int]) -> str:
    return f"[{header}]\n" + "".join(f"{_toml_key(key)} = {_toml_value(value)}\n" for key, value in table.items())


def _toml_key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else _toml_value(key)


def _toml_value(value: str | int) -> str:
    # TOML reads JSON's escapes, but not the surrogate pairs that ASCII output would hold.
    return json.dumps(value, ensure_ascii=False)
