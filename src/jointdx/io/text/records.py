"""Small tables of text under a header, such as manifests and events files."""

import io
import re
from pathlib import Path

from jointdx.errors import InputError
from jointdx.files import unguarded
from jointdx.io.formats.registry import reading
from jointdx.io.limits import require_loadable
from jointdx.io.text.cells import as_text, cell_reader, decode, read_head, split_cells

_HEADER_WITHIN_LINES = 30
_LOADED_PER_BYTE = 16


def column_key(name: str) -> str:
    """``Sample Rate`` and ``sample-rate`` are both ``sample_rate``."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def find_header(path: Path, key: str) -> tuple[int, str] | None:
    """The line and the separator of the header that has this column. A title's ``File, a.csv`` is none."""
    lines = as_text(read_head(path)[:_HEADER_WITHIN_LINES])
    candidates = [
        (len([cell for cell in row if cell]), -number, separator)
        for separator in ",;\t|"
        for number, row in enumerate(split_cells(lines, separator))
        if key in map(column_key, row) and not any(re.search(r"\.\w{2,7}$", cell) for cell in row)
    ]
    if not candidates:
        return None
    _, number, separator = max(candidates)
    return -number, separator


def read_records(path: Path, *, key: str) -> dict[str, dict[str, str]]:
    """Each row's place, for messages -> its cells, by column. ``key`` is a column that the header must have."""
    if path.suffix.lower() == ".xlsx":
        raise InputError(f"{path} is a workbook, and jointdx reads this table as text only. Save it as CSV.")
    with reading(path):
        require_loadable(_LOADED_PER_BYTE * path.stat().st_size)
        header = find_header(path, key)
        if header is None:
            raise InputError(f"{path} has no column called {key}. Add one, under that name.")
        first, separator = header
        # The empty line at the end lands inside a quote that is never closed, which shows it.
        reader = cell_reader([*io.StringIO(decode(path.read_bytes()), newline=None), "\n", "\n"][first:], separator)
        rows, line = {}, first + 1
        for row in reader:
            rows[line] = [" ".join(unguarded(cell).split("\n")).strip() for cell in row]
            line = first + reader.line_num + 1
    if row:
        raise InputError(f"{path} line {max(rows)} opens a quote that is never closed. Close it.")
    names = rows.pop(first + 1)
    keys = [column_key(name) for name in names]
    if repeated := [key for key in keys if key and keys.count(key) > 1]:
        raise InputError(f"{path} has two columns called {repeated[0]}. Remove one.")
    records = {}
    for line, row in rows.items():
        if not any(row) or row == names or (row[0].startswith("# ") and not any(row[1:])):
            continue
        if any(row[len(keys) :]):
            raise InputError(f"{path} line {line} has more cells than the header. Put quotes round any {separator!r}.")
        records[f"{path} line {line}"] = dict(zip(keys, row + [""] * len(keys), strict=False))
    return records
