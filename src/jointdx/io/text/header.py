"""Where the names and the numbers are in a table that people saved."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import zip_longest

from jointdx.io.clock.rate import clock_name, names_sample_rate
from jointdx.io.table import NOT_NUMBERS, distinct
from jointdx.io.text.cells import EMPTY_CELLS, is_number, is_text
from jointdx.io.text.dates import date_readings, dial_s, stamp_seconds

HEAD_ROWS = 300
_DECIMAL_COMMA = re.compile(r"[-+−]?\d*,\d+(e[-+]?\d+)?", re.I)
_UNIT = re.compile(
    r"[\[(].*[\])]|sec(onds?)?|min|volts?|amps?|[mkµμun]?(s|a|v|m|g|w|pa|rad|deg|°)(/s(\^?2|²)?)?|[mk]?n([ ·*.]?m)?"
    r"|rpm|k?hz|(°|deg ?)?c|k|%|-|",
    re.I,
)


@dataclass(frozen=True)
class TableLayout:
    names: list[str]
    """Each is distinct."""
    numeric: list[bool]
    first_row: int
    """Of the data, from 0."""
    decimal: str | None
    """None if the first rows hold whole numbers only."""
    dates: Mapping[str, dict[str, datetime]] = field(default_factory=dict)
    """A column of dates -> the readings of its first."""
    ignored: Mapping[str, str] = field(default_factory=dict)
    headings: Sequence[list[str]] = ()
    """The rows above the data, which may come again further down."""
    sample_rate: float | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    rearranged: Callable[[list[str]], list[str]] | None = None
    """Puts a row's cells under their names."""
    dials_s: Mapping[str, float] = field(default_factory=dict)

    def clock_groups(self) -> list[list[str]]:
        """The columns to read, split where each signal, or each rate, has a clock column in front of it."""
        columns = [name for name in self.names if name not in self.ignored]
        starts = [n for n, name in enumerate(columns) if clock_name(name)]
        groups = [columns[start:stop] for start, stop in zip_longest(starts, starts[1:])]
        alike = len({re.sub(r"[ _.#]*\d+| - .*", "", columns[start]) for start in starts}) == 1
        return groups if alike and starts[0] == 0 and all(len(group) > 1 for group in groups) else [columns]


def find_layout(all_rows: Sequence[list[str]]) -> TableLayout:
    if len(all_rows) > 2 and all_rows[1][:1] == ["Sequence"] and "Increment" in all_rows[0]:
        # Rigol's oscilloscopes number the rows, and give the step beside the units.
        step = all_rows[0].index("Increment")
        layout = find_layout([["index", *all_rows[0][1 : step - 1]], [], *all_rows[2:]])
        return replace(layout, first_row=2, sample_rate=float(f"{1 / float(all_rows[1][step]):.9g}"))
    rows = {number: row for number, row in enumerate(all_rows[:HEAD_ROWS]) if any(row)}
    if not rows:
        raise ValueError("it holds no rows")
    body = list(rows.values())[len(rows) // 2 :]
    width = Counter(len(row) for row in body if any(map(is_number, row))).most_common(1) or [(0, 0)]
    body = [row for row in body if len(row) == width[0][0]]
    numeric = [sum(map(is_text, cells)) < sum(map(is_number, cells)) for cells in zip(*body, strict=True)]
    in_use = [any(cells) for cells in zip(*body, strict=True)]
    dated = {
        n: cells[0]
        for n, cells in enumerate(zip(*body, strict=True))
        if not numeric[n] and stamp_seconds(cells[0], first=date_readings(cells[0])) is not None
    }

    def is_data(row: list[str]) -> bool:
        cells = [cell for cell, is_numeric in zip(row, numeric, strict=False) if is_numeric]
        return len(row) >= len(numeric) and any(map(is_number, cells)) and not any(map(is_text, cells))

    # A title may hold a number or two, but not three full rows of them.
    numbers, data = list(rows), [is_data(row) for row in rows.values()]
    last = max((i for i in range(len(data)) if data[i]), default=-1)
    start = next((i for i in range(last + 1) if all(data[i : min(i + 3, last + 1)])), None)
    if start is None:
        raise ValueError("it holds no rows of numbers")
    names, first_row = _header({n: rows[n] for n in numbers[: start + 1]}, numeric, in_use)
    names = distinct(names)
    below = [row for row in all_rows[first_row:] if len(row) >= len(names)]
    ignored = {}
    for n, name in enumerate(names):
        if not numeric[n] and n not in dated:
            cells = [row[n] for row in below if row[n] not in EMPTY_CELLS]
            numeric[n] = 2 * sum(map(is_number, cells)) > len(cells)
            if not numeric[n]:
                ignored[name] = NOT_NUMBERS if cells else "empty"
    title = [row for row in all_rows[:first_row] if any(row)]
    dates = {names[n]: date_readings(cell) for n, cell in dated.items()}
    dials_s = {names[n]: dial for n, cell in dated.items() if (dial := dial_s(cell))}
    return TableLayout(
        names, numeric, first_row, decimal_mark(body), dates, ignored, title, _titled_rate(title), dials_s=dials_s
    )


def decimal_mark(rows: Sequence[list[str]]) -> str | None:
    numbers = [cell for row in rows for cell in row if is_number(cell)]
    if any("." in cell and "," not in cell for cell in numbers):
        return "."
    return "," if any(map(_DECIMAL_COMMA.fullmatch, numbers)) else None


def _header(rows: dict[int, list[str]], numeric: list[bool], in_use: list[bool]) -> tuple[list[str], int]:
    """The names, and where the data starts. ``rows`` ends with the first of three whole rows of numbers."""
    width = len(numeric)
    *above, first_row = rows
    names, units = [f"ch{n + 1}" for n in range(width)], [""] * width
    headers = []
    for number in reversed(above):
        row = rows[number][rows[number][0] in ("#", "%") and len(rows[number]) > width :]
        padded = (row + [""] * width)[:width]
        cells = [cell for cell, is_numeric in zip(padded, numeric, strict=True) if is_numeric and cell]
        named = [bool(cell) for cell, used in zip(padded, in_use, strict=True) if used]
        # A header names more than half of the columns in use; a title, padded with separators, doesn't.
        names_most = 2 * sum(named) > len(named) or (len(named) == 2 and not padded[0])
        if cells and not any(map(is_number, cells)) and names_most:
            if not any(row[width:]):
                headers.append((number, [padded[0].removeprefix("#").strip(), *padded[1:]]))
            elif not headers and len(row) > 2 and number == above[-1] and width > 1:
                raise ValueError(f"its header has {len(row)} cells, and its rows have {width}")
    if not headers:
        # 0, 1, 2 is what pandas calls columns with no names.
        return names, first_row + (rows[first_row] == [str(n) for n in range(width)])
    (number, names), *higher = headers
    if any(numeric[len(rows[number]) :]):
        raise ValueError(f"its header has {len(rows[number])} cells, and its rows have {width}")
    if higher and all(map(_UNIT.fullmatch, names)):
        units, names = names, higher.pop(0)[1]
    uses = Counter(names)
    repeated = [n for n, name in enumerate(names) if name and uses[name] > 1 and not clock_name(name)]
    # An oscilloscope heads every column "Voltage (V)", and names its channels further up.
    for _, row in higher if repeated else ():
        if len({row[n] for n in repeated} - {""}) == len(repeated):
            names = [row[n] if n in repeated else name for n, name in enumerate(names)]
            break
    units = [unit.strip("[]()-") for unit in units]
    return [f"{name} [{unit}]" if unit else name for name, unit in zip(names, units, strict=True)], number + 1


def _titled_rate(title: Sequence[list[str]]) -> float | None:
    """From a line like ``Sample rate (Hz):, 500``."""
    for row in title:
        name, *rest = (cell.strip() for cell in re.split("[=:\t]+", "\t".join(filter(None, row))))
        rate = re.fullmatch(r"(\d+(?:\.\d\d?|\.0+)?) ?(k?)(hz)?", " ".join(filter(None, rest)), re.I)
        if rate and names_sample_rate(name):
            return float(rate[1]) * (1000 if rate[2] else 1) or None
    return None
