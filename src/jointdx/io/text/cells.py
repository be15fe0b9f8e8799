"""Cells of delimited text, as people save it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from jointdx.io.limits import MAX_ROW_BYTES, require_short_rows
from jointdx.io.table import CUT_SHORT

EMPTY_CELLS = ["", "nan", "NaN", "NAN", "-nan", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "-"]
EMPTY_CELLS += ["#DIV/0!", "#NAME?", "#NUM!", "#REF!", "#VALUE!"]
# Looser than the parser on purpose: 1,234.5 or (3) must stop the read, not pass for text that can be ignored.
_NUMBER = re.compile(r"\(?[-+−]?(\d{1,3}([.,'\s]\d{3})+([.,]\d+)?|\d+[.,]?\d*|[.,]\d+|inf)(e[-+]?\d+)?[-%)]?", re.I)
# A header and a row, at their longest.
_HEAD_BYTES = 2 * MAX_ROW_BYTES
# Commas and spaces also occur inside numbers and dates, so they come last.
_SEPARATORS = "\t;|, "


def decode(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")


def read_head(path: Path) -> list[bytes]:
    """The first lines, with their line breaks."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    # A crash can leave zeros at the end of a file.
    if b"\0" in head.rstrip(b"\0"):
        raise ValueError("it is not UTF-8 text")
    lines = head.rstrip(b"\0").splitlines(keepends=True)
    require_short_rows(lines)
    return lines[:-1] if len(head) == _HEAD_BYTES and head[-1] else lines


def as_text(lines: Sequence[bytes]) -> list[str]:
    return [decode(line).rstrip("\r\n") for line in lines]


def cell_reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def split_cells(lines: Sequence[str], separator: str) -> list[list[str]]:
    """One row per line, so that row numbers are line numbers."""
    return [[cell.strip() for cell in next(cell_reader([line.strip(" ")], separator), [])] for line in lines]


def without_cut_line(text: bytes, separator: str) -> tuple[bytes, dict[str, str]]:
    """The end of a file, less a last line that was broken off, and the problem to report.

    A last line with no line break may be whole. Its last cell's digits are compared with those above it.
    """
    text = text.rstrip(b"\0")
    if not text or text.endswith((b"\n", b"\r")):
        return text, {}
    lines = text[-_HEAD_BYTES:].splitlines()
    require_short_rows(lines)
    *above, last = split_cells(as_text(lines[-200:]), separator)
    above = [row for row in above if row and is_number(row[-1])]
    if not above or not any(map(is_number, last)):
        return text, {}
    whole_numbers = not any(re.search("[.,]", row[-1]) for row in above)
    *usual, digits = (len(row[-1] if whole_numbers else re.sub(r"^[^.,]*", "", row[-1])) for row in (*above, last))
    usual.sort()
    if len(last) < len(above[-1]) or (digits < usual[len(usual) // 50] and len(usual) >= 3):
        return text[: -len(lines[-1])], CUT_SHORT
    if digits < usual[len(usual) // 2] or not is_number(last[-1]):
        return text, {"cut": "The last line has no line break. If the file was cut short, its last value lacks digits."}
    return text, {}


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_text(cell: str) -> bool:
    return cell not in EMPTY_CELLS and not is_number(cell)


def find_separator(lines: Sequence[str]) -> str:
    """The separator that splits most of the last lines, which lie past any title, into equally many cells."""
    filled = [line for line in lines if line.strip()][-30:]
    for separator in _SEPARATORS:
        widths = Counter(len(row) for row in split_cells(filled, separator) if len(row) > 1)
        if 2 * max(widths.values(), default=0) > len(filled):
            return separator
    return "\t"
