"""Events files: when each robot failed, and when it was repaired."""

import logging
import os
import re
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from jointdx.errors import InputError
from jointdx.io.text.dates import read_dates
from jointdx.io.text.records import read_records

log = logging.getLogger(__name__)

_KINDS = ("failure", "repair")
_BETWEEN_JOINTS = re.compile(r"\s*[,;+/]\s*")
_JOINT = re.compile(r"(?:j|joint|a|axis)?[ _]?(\d+)(?:\.0)?")


class Event(NamedTuple):
    robot: str
    """In lower case."""
    at: datetime
    """A time with no zone is taken as UTC."""
    event: str
    """``failure`` or ``repair``"""
    joint: str | None


def read_events(path: str | os.PathLike[str]) -> list[Event]:
    """In the order of time."""
    if not Path(path).is_file():
        raise InputError(f"{path} is not a file. Name a table with the columns robot, at and event.")
    records = read_records(Path(path), key="event")
    for place, row in records.items():
        if lacking := [key for key in ("robot", "at", "event") if not row.get(key)]:
            raise InputError(f"{place} has no {lacking[0]}. Give every row its robot, at and event.")
        if row["event"].casefold() not in _KINDS:
            raise InputError(f"{place} has the event {row['event']!r}. Write {' or '.join(_KINDS)}.")
    dates = read_dates({place: row["at"] for place, row in records.items()}, column="at")
    events = []
    for place, row in records.items():
        kind, at = row["event"].casefold(), dates[place]
        if kind == "repair" and ":" not in row["at"]:
            # That day's failure and recordings may have come before it.
            at += timedelta(days=1, seconds=-1)
        for name in _BETWEEN_JOINTS.split(row.get("joint", "").casefold()):
            joint = f"j{int(numbered[1])}" if (numbered := _JOINT.fullmatch(name)) else name
            events.append(Event(row["robot"].casefold(), at, kind, joint or None))
    return sorted(events, key=lambda event: (event.at, event.robot, event.event))


def warn_of_unknown_joints(events: Sequence[Event], joints: Collection[str]) -> None:
    if unknown := sorted({event.joint for event in events if event.joint and event.joint not in joints}):
        log.warning(
            "The events name %s, and the model has only %s. Those repairs end no alarm.",
            ", ".join(unknown),
            ", ".join(sorted(joints)),
        )


def events_of(events: Sequence[Event], robots: Collection[str | None]) -> list[Event]:
    """Those of these robots. Recordings that name none belong to the events' only robot, whose name becomes empty."""
    named = {event.robot for event in events}
    if events and set(robots) == {None}:
        if len(named) > 1:
            raise InputError(
                "The events are of several robots, and the recordings name none. Add a robot column to the manifest."
            )
        return [event._replace(robot="") for event in events]
    if strangers := sorted(named - set(robots)):
        log.warning("No recording is of %s, so those events are left out.", ", ".join(strangers))
    return [event for event in events if event.robot in robots]
