"""TwinCAT Scope's text exports: each ``Name`` cell of the header stands over a clock in milliseconds."""

import re
from collections.abc import Sequence

from jointdx.io.table import distinct
from jointdx.io.text.cells import is_number, split_cells
from jointdx.io.text.header import TableLayout, decimal_mark

_NAMES = re.compile(r"Name([\t;,: ])")
_TITLE = re.compile(r'"?Start ?time of export', re.I)
_LARGEST_MS = 1e12


def scope_layout(lines: Sequence[str]) -> tuple[str, TableLayout] | None:
    """The separator and the layout, if these are the first lines of such an export."""
    headers = [(number, named[1]) for number, line in enumerate(lines[:20]) if (named := _NAMES.match(line))]
    if not headers:
        return None
    number, separator = headers[-1]
    rows = split_cells(lines, separator)
    names = rows[number][: max(n for n, name in enumerate(rows[number]) if name) + 1]
    if names.count("Name") < 2 and not any(map(_TITLE.match, lines[:number])):
        return None
    first = next((n for n in range(number, len(rows)) if rows[n] and is_number(rows[n][0])), None)
    if first is None:
        raise ValueError("it holds no rows of numbers")
    if (cells := len([cell for cell in rows[first] if cell])) != len(names):
        raise ValueError(f"its header has {len(names)} cells and its first row {cells}; use tabs as the separator")
    # Full time stamps are in another unit, which is then left to be asked for.
    clock = "time [ms]" if float(rows[first][0].replace(",", ".")) < _LARGEST_MS else "time"
    names = distinct(clock if name == "Name" else name for name in names)
    return separator, TableLayout(names, [True] * len(names), first, decimal_mark(rows[first:]))
