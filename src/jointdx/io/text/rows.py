"""Rows of cells as columns of numbers, one row at a time: the careful way, for rows that aren't all alike."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.io.clock.rate import clock_name
from jointdx.io.table import Table
from jointdx.io.text.cells import EMPTY_CELLS, is_number
from jointdx.io.text.dates import stamp_reader
from jointdx.io.text.header import TableLayout

_LONGEST_FOOTER = 20


class RowReader:
    """A broken row is a gap. Text among the numbers is an error, unless it closes the table as a footer does."""

    def __init__(self, layout: TableLayout, columns: Sequence[str], problems: dict[str, str]) -> None:
        self.positions = [layout.names.index(column) for column in columns]
        self._layout, self._problems = layout, problems
        groups = layout.clock_groups()
        # Where each rate has its own columns, the rows get shorter as the slower ones run out.
        self._ragged = len(groups) > 1
        self._own = [layout.names.index(name) for group in groups if columns[0] in group for name in group]
        self._stamps = {layout.names.index(name): stamp_reader(first) for name, first in layout.dates.items()}
        self._held: list[str | None] = []
        self._rows = self._broken = 0

    def read(self, rows: Iterable[list[str]]) -> list[FloatArray]:
        layout, width = self._layout, len(self._layout.names)
        numbers: list[list[float]] = []
        for row in rows:
            if (
                not any(row)
                or (row[0].startswith("#") and row[0] not in EMPTY_CELLS)
                or row in layout.headings
                or row == ["EOF"]
            ):
                continue
            row = layout.rearranged(row) if layout.rearranged else row
            whole = not any(row[width:]) and (self._ragged or len(row) > self._own[-1])
            row = row + [""] * (width - len(row))
            if not any(row[n] for n in (self._own if self._ragged else range(width))):
                continue
            try:
                values = [self.number(row[n], n) for n in self.positions] if whole else None
            except ValueError as error:
                self._held.append(f"{error}, in row {self._rows + len(self._held) + 1} of its data")
            else:
                if values is None:
                    self._held.append(None)
                else:
                    numbers += [*self._release(), values]
                    self._rows += 1
            if len(self._held) > _LONGEST_FOOTER:
                numbers += self._release()
        return self._columns(numbers)

    def before_whole_rows(self, count: int) -> list[FloatArray]:
        """The gap, if any, that precedes rows which were read another way."""
        gap = self._columns(self._release())
        self._rows += count
        return gap

    def finish(self) -> None:
        if self._held:
            self._problems["footer"] = (
                f"The last {len(self._held)} lines are left out: they are a footer, or the file was cut short."
            )

    def _release(self) -> list[list[float]]:
        held, self._held = self._held, []
        if not held:
            return []
        if error := next(filter(None, held), None):
            raise ValueError(error)
        self._broken += len(held)
        self._rows += len(held)
        self._problems["broken"] = f"{self._broken} rows have too few or too many cells, and count as gaps."
        return [[math.nan] * len(self.positions)] * len(held)

    def number(self, cell: str, position: int) -> float:
        """Raises ValueError if the cell holds none."""
        layout, name = self._layout, self._layout.names[position]
        if cell in EMPTY_CELLS:
            return math.nan
        if position in self._stamps:
            seconds = self._stamps[position](cell)
            if seconds is None:
                raise ValueError(f"column {name!r} holds {cell[:40]!r}, not a date like 2027-01-31 14:05:09.125")
            return seconds
        text = cell.replace("−", "-")
        try:
            if layout.decimal == "," and "." in text and is_number(text):
                raise ValueError
            return float(text if layout.decimal == "." else text.replace(",", "."))
        except ValueError:
            raise ValueError(f"column {name!r} holds {cell[:40]!r}, not a plain number like those above it") from None

    def _columns(self, numbers: list[list[float]]) -> list[FloatArray]:
        return list(np.array(numbers, dtype=np.float64).reshape(-1, len(self.positions)).T)


def tables_of(
    layout: TableLayout, blocks: Callable[[RowReader], Iterator[list[FloatArray]]], problems: dict[str, str]
) -> list[Table]:
    def read(columns: Sequence[str]) -> Iterator[list[FloatArray]]:
        reader = RowReader(layout, columns, problems)
        yield from (block for block in blocks(reader) if len(block[0]))
        reader.finish()

    groups = layout.clock_groups()
    rate = None if len(groups) > 1 or layout.dates or any(map(clock_name, groups[0])) else layout.sample_rate
    return [
        Table(group, read, rate, False, layout.dates, layout.aliases, layout.ignored, problems, layout.dials_s)
        for group in groups
    ]
