"""Which of a file's columns are channels, which are clocks, and which are neither."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from jointdx.channels import channel_name, joint_of, signal_of, without_unit
from jointdx.errors import InputError
from jointdx.io.clock.rate import ClockName, clock_name, names_sample_rate
from jointdx.io.limits import require_channels
from jointdx.io.names.conventions import UNNAMED_SIGNAL, name_channels
from jointdx.io.table import Table
from jointdx.robot import Robot

_RUN = re.compile(r"(run|sample|trial|episode|recording)(_?(id|no|nr|number))?")
# Row counters and labels are numbers too, and a model that learned from them would only seem to work.
_NOT_SIGNALS = re.compile(
    r"|#|unnamed:_\d+|__index_level_\d+__|_?id|index|idx|row|n[or]\.?|num|(.*\.)?(seq|frame_id)|count(er)?|cycle|frame|date"
    r"|(.*[._/])?stamp[._/](n|nano)?secs?"
    r"|(.*_)?(label|class|fault|anomaly|category|attribute|mode|status)(_enc(oded?)?)?\??|group|setting|action|active"
)
_REPEATED = re.compile(r"(.*) #\d+")


class ClockColumn(NamedTuple):
    column: str
    name: ClockName
    by_name: bool
    """False for a column of dates whose name doesn't make it a clock."""


@dataclass
class Roles:
    """Of one table's columns."""

    channels: dict[str, str] = field(default_factory=dict)
    """channel -> column"""
    clocks: list[ClockColumn] = field(default_factory=list)
    """The likeliest first."""
    run: str | None = None
    rate: str | None = None


class Assignment(NamedTuple):
    """Shared by all files with the same header, and so never changed."""

    roles: Sequence[Roles]
    ignored: Mapping[str, str]
    problems: Mapping[str, str]


_Pairs = tuple[tuple[str, str], ...]


class _Header(NamedTuple):
    """What a table says of its columns."""

    aliases: _Pairs
    dates: frozenset[str]
    ignored: _Pairs


def assign_columns(tables: Sequence[Table], robot: Robot, *, name: str) -> Assignment:
    """The robot file has the last word. It knows a column by its name in the file, or by the channel it would be."""
    headers = tuple(
        _Header(tuple((c, t.aliases.get(c, c)) for c in t.columns), frozenset(t.dates), tuple(t.ignored.items()))
        for t in tables
    )
    try:
        return _assignment(headers, tuple(robot.columns.items()))
    except InputError as error:
        raise InputError(f"{name} {error}") from None


# A logger's files share their header, and reading its names takes longer than reading a short file.
@lru_cache(maxsize=16)
def _assignment(tables: tuple[_Header, ...], robot_columns: _Pairs) -> Assignment:
    """Its errors follow the file's name."""
    mapped = {column.strip().casefold(): target for column, target in robot_columns}
    roles = [Roles() for _ in tables]
    ignored = {column: why for table in tables for column, why in table.ignored}
    signals: dict[str, tuple[Roles, str]] = {}
    for table, own in zip(tables, roles, strict=True):
        for column, alias in table.aliases:
            target = _target(mapped, column, alias)
            key = _key(alias)
            clock = clock_name(alias if target is None else target)
            if clock or (column in table.dates and target is None):
                clock = ClockName("s", 1.0) if column in table.dates or not clock else clock
                own.clocks.append(ClockColumn(column, clock, bool(clock_name(target or alias))))
            elif target is None and _RUN.fullmatch(key):
                own.run, ignored[column] = own.run or column, "a counter or a label"
            elif target is None and names_sample_rate(alias):
                own.rate, ignored[column] = column, "a sample rate"
            elif target is None and _NOT_SIGNALS.fullmatch(key):
                ignored[column] = "a counter or a label"
            else:
                signals[column] = own, alias
        own.clocks.sort(key=lambda clock: _rank(clock, mapped))

    # An empty Current_J0 still shows that the joints are counted from 0.
    empty = [column for column, why in ignored.items() if why == "empty"]
    naming = name_channels([alias for _, alias in signals.values()] + empty)
    columns: dict[str, str] = {}
    for column, (own, alias) in signals.items():
        known = naming.channels.get(alias)
        target = _target(mapped, column, alias, known or column)
        channel = known if target is None else target and channel_name(target)
        if not channel:
            ignored[column] = "no signal of a joint" if target is None else "left out by the robot file"
        elif channel in columns:
            raise InputError(
                f"has two columns for {channel}: {columns[channel]!r} and {column!r}. "
                "Rename one, or map it in a robot file."
            )
        else:
            own.channels[channel] = columns[channel] = column
    if not columns:
        raise InputError("has no column of numbers to read as a signal. Save one column per channel.")
    require_channels(len(columns))
    unmapped = [alias for column, (_, alias) in signals.items() if _target(mapped, column, alias) is None]
    problems = {f"name {alias}": naming.doubts[alias] for alias in unmapped if alias in naming.doubts}
    return Assignment(roles, ignored, problems | _doubts(columns, ignored))


def _key(column: str) -> str:
    return "_".join(without_unit(_REPEATED.sub(r"\1", column)).casefold().split())


def _target(mapped: dict[str, str], *names: str) -> str | None:
    keys = [key.strip().casefold() for name in names for key in (name, without_unit(name))]
    return next((mapped[key] for key in keys if key in mapped), None)


def _rank(clock: ClockColumn, mapped: dict[str, str]) -> tuple[object, ...]:
    """The robot file's choice, then a sensor's own stamp. The order of the columns never decides."""
    text = clock.column.casefold()
    unmapped = _target(mapped, clock.column) is None
    return unmapped, not clock.by_name, "header" not in text, not text.startswith("time"), len(text), text


def _doubts(columns: dict[str, str], ignored: dict[str, str]) -> dict[str, str]:
    problems = {}
    if empty := [
        column for column, why in ignored.items() if why == "empty" and not _NOT_SIGNALS.fullmatch(_key(column))
    ]:
        problems["empty"] = f"Left out, since they start with no values: {', '.join(map(repr, empty[:6]))}."
    for channel, column in sorted(columns.items(), reverse=True):
        settle = f'Settle it in a robot file (check --draft): "{column}" = "{joint_of(channel)}.current", or .torque.'
        if signal_of(channel) == "effort":
            problems["effort"] = f"The unit of effort is unknown: some drivers give amperes, and others N·m. {settle}"
        elif signal_of(channel) == UNNAMED_SIGNAL and UNNAMED_SIGNAL not in column.casefold():
            problems["quantity"] = f"Names like {column!r} give a joint, but no quantity or unit. {settle}"
        if (repeated := _REPEATED.fullmatch(column)) and repeated[1] in {*columns.values(), *ignored}:
            problems["same name"] = (
                f"Several columns are called {repeated[1]!r}, so only their order tells them apart: a later one is "
                f"read as {channel}. Rename them."
            )
    return problems
