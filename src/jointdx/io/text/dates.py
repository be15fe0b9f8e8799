"""Dates and times of day, as people and loggers write them."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache, partial

from jointdx.errors import InputError

_DATE = re.compile(r"(\d{1,4})([-./:])(\d{1,2})\2(\d{1,4})(?:[ T,:_]+(.+))?")
_NAMED_MONTH = re.compile(r"(\d\d?)[- ]([a-z]{3})[a-z]*[- ](.+)", re.I)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,:](\d+))?)? ?([ap]m)?", re.I)
_FRACTION = re.compile(r"(.*:\d\d[.,]|(?:.* )?\d\d?:\d\d:\d\d:)(\d+)( ?[ap]m|)", re.I)
_ELAPSED = re.compile(r"(?:(\d+) days? )?(?:(\d+):|(?=.*[.,]))(\d\d):(\d\d+(?:[.,]\d+)?)")


def date_readings(text: str) -> dict[str, datetime]:
    """What the text can mean, by the order of its parts: 01/02/2027 has a ``dmy`` and an ``mdy`` reading.

    A date with no time zone is taken as UTC.
    """
    text = text.strip("\"' ").removesuffix(" UTC")
    if text[4:5] == "-":
        with suppress(ValueError):
            date = datetime.fromisoformat(text)
            return {"ymd": date if date.tzinfo else date.replace(tzinfo=UTC)}
    if (named := _NAMED_MONTH.fullmatch(text)) and named[2].lower() in _MONTHS:
        text = f"{named[1]}.{_MONTHS.index(named[2].lower()) + 1}.{named[3]}"
    parts = _DATE.fullmatch(text)
    time = _TIME.fullmatch(parts[5] or "0:00") if parts else None
    if not parts or not time or (parts[2] == ":" and len(parts[1]) < 4):
        return {}
    first, middle, last = int(parts[1]), int(parts[3]), int(parts[4])
    year = last + 2000 * (len(parts[4]) == 2)
    orders = {"dmy": (year, middle, first)} | ({} if parts[2] == "." else {"mdy": (year, first, middle)})
    hour = int(time[1]) % 12 + 12 * (time[5].lower() == "pm") if time[5] else int(time[1])
    microsecond = int((time[4] or "").ljust(6, "0")[:6])
    readings = {}
    for order, day in ({"ymd": (first, middle, last)} if len(parts[1]) == 4 else orders).items():
        with suppress(ValueError):
            readings[order] = datetime(*day, hour, int(time[2]), int(time[3] or 0), microsecond, UTC)
    return readings


def read_dates(cells: Mapping[str, str], *, column: str) -> dict[str, datetime]:
    """A column of a table, by each cell's place. One 31/01/2027 settles the order for every 01/02/2027 in it."""
    readings = {place: date_readings(text) for place, text in cells.items()}
    for place in (place for place, own in readings.items() if not own):
        raise InputError(f"{place} has {cells[place]!r} under {column}. Write a date like 2027-01-31 14:05.")
    orders = {"dmy", "mdy"}.intersection(*(own for own in readings.values() if "ymd" not in own))
    dates = {}
    for place, own in readings.items():
        meant = {date for order, date in own.items() if order in {"ymd", *orders}}
        if len(meant) != 1:
            raise InputError(
                f"{place} has {cells[place]}, where day and month could be swapped. Write it as 2027-01-31."
            )
        dates[place] = meant.pop()
    return dates


def dial_s(text: str) -> float | None:
    """After how long a clock that is spelled like this cell starts again. None if it gives the day."""
    text = text.strip("\"' ")
    elapsed = _ELAPSED.fullmatch(text)
    if date_readings(text) or (elapsed and elapsed[1]):
        return None
    return 3600.0 if elapsed and elapsed[2] is None else 86_400.0


def stamp_reader(first: dict[str, datetime]) -> Callable[[str], float | None]:
    """``stamp_seconds`` for a whole column. Rows within one second differ only in its fraction, and share the rest."""
    whole_seconds = lru_cache(maxsize=16)(partial(stamp_seconds, first=first))

    def seconds(text: str) -> float | None:
        parts = _FRACTION.fullmatch(text)
        if parts is None:
            return whole_seconds(text)
        whole_s = whole_seconds(f"{parts[1]}0{parts[3]}")
        return None if whole_s is None else whole_s + float(f"0.{parts[2]}")

    return seconds


def stamp_seconds(text: str, *, first: dict[str, datetime]) -> float | None:
    """A clock's cell in seconds. ``first`` holds the readings of the clock's first cell.

    Where day and month could be swapped, the reading that keeps the log shortest is right: it ran past one midnight.
    """
    readings = date_readings(text)
    if "ymd" in readings:
        return readings["ymd"].timestamp()
    if since := [(readings[order] - first[order]).total_seconds() for order in readings if order in first]:
        return min(since, key=abs)
    text = text.strip("\"' ")
    if elapsed := _ELAPSED.fullmatch(text):
        days, hours, minutes, seconds = elapsed.groups("0")
        return 86_400 * int(days) + 3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", "."))
    time_of_day = date_readings(f"1970/01/01 {text}") if ":" in text else {}
    return time_of_day["ymd"].timestamp() if time_of_day else None
