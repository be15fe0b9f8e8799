"""Excel workbooks. The largest sheet is the recording."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from pathlib import Path
from zipfile import ZipFile

from python_calamine import CalamineWorkbook

from jointdx.arrays import FloatArray
from jointdx.errors import InputError
from jointdx.io.formats.registry import SUFFIXES
from jointdx.io.limits import require_loadable, require_loadable_zip
from jointdx.io.table import Table
from jointdx.io.text.header import HEAD_ROWS, find_layout
from jointdx.io.text.rows import RowReader, tables_of

_BLOCK_ROWS = 4096
_CELL_BYTES = 32
_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d+)"')


def open_tables(path: Path) -> list[Table]:
    require_loadable_zip(path)
    _require_compact_sheets(path)
    with CalamineWorkbook.from_path(path) as book:
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    sheet, *others = sorted(sheets, key=lambda sheet: -sheet.height * sheet.width)
    if not sheet.height:
        raise ValueError("it holds no rows")

    def rows() -> Iterator[list[str]]:
        return ([_text(cell) for cell in row] for row in sheet.iter_rows())

    head = list(islice(rows(), HEAD_ROWS))
    if _lists_files(head):
        raise InputError(f"{path} looks like a manifest, which jointdx reads as text only. Save it as CSV.")
    layout = find_layout(head)
    layout = replace(layout, ignored={**layout.ignored, **{other.name: "another sheet" for other in others}})
    problems = {}
    if others and 10 * others[0].height > sheet.height:
        problems["sheets"] = f"Only the largest sheet, {sheet.name!r}, is read. Save any other as a file of its own."

    def blocks(reader: RowReader) -> Iterator[list[FloatArray]]:
        data = islice(rows(), layout.first_row, None)
        while block := list(islice(data, _BLOCK_ROWS)):
            yield reader.read(block)

    return tables_of(layout, blocks, problems)


def _lists_files(rows: list[list[str]]) -> bool:
    """Under ``file``, most rows name a recording of their own."""
    for column in ([cell.casefold() for cell in cells if cell] for cells in zip(*rows, strict=True)):
        if "file" in column and 2 * len({cell for cell in column if cell.endswith(SUFFIXES)}) >= len(column):
            return True
    return False


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):
        return f"0:00:{cell.total_seconds():09.6f}"
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _require_compact_sheets(path: Path) -> None:
    """A sheet is loaded as a full grid, so one stray cell far out would take all memory."""
    with ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                if last := _LAST_CELL.search(member.read(4096)):
                    columns = sum((letter - ord("@")) * 26**n for n, letter in enumerate(reversed(last[1])))
                    require_loadable(columns * int(last[2]) * _CELL_BYTES)
