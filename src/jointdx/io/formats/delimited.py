"""CSV and other delimited text. Arrow reads the parts that are regular, and a row reader the rest."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from jointdx.arrays import FloatArray
from jointdx.io.formats.arrow import column_floats
from jointdx.io.formats.rostopic import with_joint_names
from jointdx.io.formats.twincat import scope_layout
from jointdx.io.limits import require_short_rows
from jointdx.io.table import Table
from jointdx.io.text.cells import (
    EMPTY_CELLS,
    as_text,
    cell_reader,
    decode,
    find_separator,
    read_head,
    split_cells,
    without_cut_line,
)
from jointdx.io.text.header import TableLayout, find_layout
from jointdx.io.text.rows import RowReader, tables_of

_CHUNK_BYTES = 1 << 23
_THREAD_BYTES = 1 << 19
_CAREFUL_BYTES = 1 << 16
_HEAD_LINES = 1000
_COMMENT = re.compile(rb'[\r\n][ \t"]*#')


def open_tables(path: Path) -> list[Table]:
    head = read_head(path)[:_HEAD_LINES]
    lines = as_text(head)
    separator, layout = scope_layout(lines) or _plain_layout(lines)
    start = sum(map(len, head[: layout.first_row]))
    problems: dict[str, str] = {}

    def blocks(reader: RowReader) -> Iterator[list[FloatArray]]:
        for chunk in _chunks(path, start, separator, problems):
            yield from _parse(chunk, separator, layout, reader)

    return tables_of(layout, blocks, problems)


def _plain_layout(lines: list[str]) -> tuple[str, TableLayout]:
    separator = find_separator(lines)
    rows = split_cells(lines, separator)
    layout = find_layout(rows)
    if separator == "," and layout.names == ["ch1", "ch2"] and layout.headings and len(layout.headings[-1]) == 1:
        # A single name over rows like 0,25: one column, with a decimal comma.
        return "\t", find_layout(split_cells(lines, "\t"))
    return separator, with_joint_names(layout, rows)


def _chunks(path: Path, start: int, separator: str, problems: dict[str, str]) -> Iterator[bytes]:
    """Whole rows, some megabytes at a time."""
    with path.open("rb") as file:
        file.seek(start)
        while len(chunk := file.read(_CHUNK_BYTES)) == _CHUNK_BYTES and chunk[-1]:
            end = _row_end(chunk, len(chunk))
            if not end:
                require_short_rows(chunk.splitlines())
                raise ValueError("it has a quote that is never closed")
            file.seek(end - len(chunk), io.SEEK_CUR)
            yield chunk[:end]
        while rest := file.read(_CHUNK_BYTES):
            if rest.strip(b"\0"):
                raise ValueError("it has zero bytes among its rows")
    chunk, cut = without_cut_line(chunk, separator)
    problems.update(cut)
    yield chunk


def _row_end(chunk: bytes, before: int) -> int:
    """Where the last whole row ends. A line break between quotes ends none."""
    end = chunk.rfind(b"\n", 0, before) + 1 or chunk.rfind(b"\r", 0, before) + 1
    if b'"' in chunk and chunk.count(b'"', 0, end) % 2:
        opened = chunk.rfind(b'"', 0, end)
        return max(chunk.rfind(b"\n", 0, opened), chunk.rfind(b"\r", 0, opened)) + 1
    return end


def _parse(chunk: bytes, separator: str, layout: TableLayout, reader: RowReader) -> Iterator[list[FloatArray]]:
    if columns := _parse_regular(chunk, separator, layout, reader):
        yield reader.before_whole_rows(len(columns[0]))
        yield columns
    elif len(chunk) > _CAREFUL_BYTES and (middle := _row_end(chunk, len(chunk) // 2)):
        yield from _parse(chunk[:middle], separator, layout, reader)
        yield from _parse(chunk[middle:], separator, layout, reader)
    else:
        require_short_rows(chunk.splitlines())
        lines = (line.lstrip(" ") for line in io.StringIO(decode(chunk), newline=None))
        rows = [[cell.strip() for cell in row] for row in cell_reader(lines, separator)]
        if chunk.count(b'"') % 2 and any("\n" in cell for row in rows for cell in row):
            raise ValueError("it has a quote that is never closed")
        yield reader.read(rows)


def _parse_regular(chunk: bytes, separator: str, layout: TableLayout, reader: RowReader) -> list[FloatArray] | None:
    """None unless every row is whole, and plain to read."""
    quoted, positions = b'"' in chunk, reader.positions
    if layout.rearranged or (b"#" in chunk and _COMMENT.search(b"\n" + chunk)) or (quoted and chunk.count(b'"') % 2):
        return None
    if separator == " " and not quoted and b"  " in chunk:  # aligned columns
        chunk = b"\n".join(b" ".join(line.split()) for line in chunk.splitlines())
    # Columns go by position, since their names may be empty.
    keys = [str(n) for n in range(len(layout.names))]
    try:
        table = csv.read_csv(
            pa.BufferReader(chunk),
            csv.ReadOptions(column_names=keys, block_size=_THREAD_BYTES, use_threads=len(chunk) > _THREAD_BYTES),
            csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
            csv.ConvertOptions(
                include_columns=[keys[n] for n in positions],
                column_types={keys[n]: pa.float64() for n in positions if layout.numeric[n]},
                decimal_point=layout.decimal or ".",
                null_values=EMPTY_CELLS,
            ),
        )
        columns = [_floats(own.combine_chunks(), n, reader) for own, n in zip(table.columns, positions, strict=True)]
    except ValueError:  # Arrow's own errors too
        return None
    # If every column has empty cells, there may be empty rows, which are no samples.
    return None if not table.num_rows or all(np.isnan(column).any() for column in columns) else columns


def _floats(column: Any, position: int, reader: RowReader) -> FloatArray:
    """Of dates, Arrow reads only the ISO spelling."""
    if pa.types.is_floating(column.type) or pa.types.is_timestamp(column.type):
        return column_floats(column)
    cells = column.cast(pa.string()).to_pylist()
    return np.array([reader.number((cell or "").strip(), position) for cell in cells])
