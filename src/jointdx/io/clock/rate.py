"""Which column is the clock, and what it says about the sample rate."""

import re
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray

CLOCK_ROWS = 65_536
"""The rate is measured on this many rows, whatever size the blocks have."""
_UNITS_S = {
    "s|secs?|seconds?": 1.0,
    "ms|msecs?|millis(?:econds?)?": 1e-3,
    "[uμ]s|[uμ]secs?|micros(?:econds?)?": 1e-6,
    "ns|nsecs?|nanos(?:econds?)?": 1e-9,
    "min|mins|minutes?": 60.0,
    "h|hrs?|hours?": 3600.0,
    "d|days?": 86_400.0,
}
_NAME = re.compile(
    r"[#%_ ]*(?:(?:elapsed|rel|relative|abs|absolute|unix|epoch|utc|sample|system|log|ros|mcu|header)[ _.]?)?"
    r"(?:t|x?(?= ?[\[(]m?s(?:ec(?:onds?)?)?[\])])|time(?:[ _]?\d+| - [^\[(]*\w)?|zeit"
    r"|(?:time[ _-]?)?stamps?|times|date[ _/-]?time|elapsed|time[ _](?:domain|vector|elapsed|utc))"
    rf"(?:[ _/-]*(?:in )?({'|'.join(_UNITS_S)})|[ _]*[\[(](.*)[\])])?(?: #\d+|\.\d+)?"
    r"|(seconds?|millis(?:econds)?|micros(?:econds)?)"
)
_RATE_NAME = re.compile(
    r"(?:\w+[ _])?(?:sampl(?:e|ing)[ _-]?(?:rate|freq(?:uency)?))(?:[ _]*[\[(]?hz[\])]?)?|f_?s(?:_hz)?|sr|srate"
)


class ClockName(NamedTuple):
    unit: str
    """As the name spells it. Empty if it gives none."""
    unit_s: float | None
    """None if the unit is missing, or is none of time."""


class Clock(NamedTuple):
    sample_rate: float
    gap_s: float
    """A longer step than this means that samples are missing."""
    jitters: bool = False
    """The samples were taken at uneven times, as opposed to even times that were rounded."""
    coarse: bool = False
    """The stamps have too few digits to differ from row to row."""


def clock_name(column: str) -> ClockName | None:
    """What the name says, if it makes the column a clock: ``time``, ``Time [ms]``, ``log/t_us``."""
    text = column.strip().casefold()
    name = _NAME.fullmatch(text) or _NAME.fullmatch(text.rpartition("/")[2])
    if name is None:
        return None
    unit = (name[1] or name[2] or name[3] or "").strip()
    return ClockName(unit, next((size for names, size in _UNITS_S.items() if re.fullmatch(names, unit)), None))


def names_sample_rate(name: str) -> bool:
    """Plain ``rate`` doesn't: in bearing data it is the shaft's speed."""
    return bool(_RATE_NAME.fullmatch(name.strip(" \t=:#").casefold()))


def even_clock(sample_rate: float) -> Clock:
    return Clock(sample_rate, 1.5 / sample_rate)


def measure_clock(time_s: FloatArray) -> Clock | None:
    """None if the stamps don't mostly run forward."""
    steps = np.diff(time_s[np.isfinite(time_s)])
    forward = np.sort(steps[steps > 0])
    if len(forward) <= 2 * np.count_nonzero(steps < 0):
        return None
    low, typical, high = forward[(np.array([0.1, 0.5, 0.9]) * (len(forward) - 1)).round().astype(int)]
    gap_s = float(1.5 * typical + 2 * min(high - low, 2 * typical))
    if _rounds_to_one_or_two_ticks(steps, typical):
        gap_s = float(2.5 * typical)
    shared = np.mean(steps == 0)
    # A fine clock that gives two rows one stamp now and then is not coarse, and its jitter still counts.
    coarse = shared > max(1 / len(steps), 0.001) and (shared > 0.01 or _is_last_digit(low))
    if coarse and shared < 0.5:  # A tick is about a period, so a row that comes a little late skips one.
        gap_s = max(gap_s, float(2.5 * typical))
    if coarse and len(forward) > 1:  # The first and the last tick hold only some of their rows.
        steps = steps[np.flatnonzero(steps)[0] + 1 : np.flatnonzero(steps)[-1] + 1]
    regular = steps[(steps <= gap_s) & ((steps >= 0) if coarse else (steps > 0))]
    if not regular.any():
        return None
    period = regular.mean()
    # Rounding leaves steps of two sizes at most; jitter leaves steps between the two.
    off_both = np.minimum(regular - regular.min(), regular.max() - regular) > 0.02 * period
    return Clock(float(f"{1 / period:.6g}"), gap_s, bool(off_both.any()) and not coarse, bool(coarse))


def _is_last_digit(step: float) -> bool:
    """A power of ten."""
    return bool(abs(np.log10(step) - round(np.log10(step))) <= 0.001)


def _rounds_to_one_or_two_ticks(steps: FloatArray, tick_s: float) -> bool:
    """910 Hz in whole milliseconds looks like 1,000 Hz with rows lost, but its double steps come evenly."""
    spacing = np.diff(np.flatnonzero(np.abs(steps / tick_s - 2) < 0.01))
    if len(spacing) < 3 or not _is_last_digit(tick_s):
        return False
    return bool(np.mean(np.abs(spacing - np.sort(spacing)[len(spacing) // 2]) <= 1) > 0.9)
