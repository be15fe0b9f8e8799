"""Manifests: one row per recording."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path

from jointdx.data.entry import Entry
from jointdx.errors import InputError
from jointdx.io.formats.registry import reading
from jointdx.io.text.cells import as_text, is_number, read_head, split_cells
from jointdx.io.text.dates import read_dates
from jointdx.io.text.records import column_key, find_header, read_records
from jointdx.labels import normalise_label
from jointdx.robot import checked_sample_rate

_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def is_manifest(path: Path) -> bool:
    if path.suffix.lower() not in (".csv", ".tsv") or not path.is_file():
        return False
    if path.stem.lower() == "manifest":
        return True
    try:
        with reading(path):
            header = find_header(path, "file")
            if header is None:
                return False
            # A recording's title may have a line that starts with File, but numbers follow under it.
            names, *rows = split_cells(as_text(read_head(path)[header[0] :]), header[1])
            position = [column_key(name) for name in names].index("file")
            return 2 * sum(len(row) > position and is_number(row[position]) for row in rows) <= len(rows)
    except InputError:
        return False


def read_manifest(path: Path) -> list[Entry]:
    records = read_records(path, key="file")
    if not records:
        raise InputError(f"{path} lists no recordings. Add a row for each file.")
    return manifest_entries(records.items(), folder=path.parent)


def manifest_entries(rows: Iterable[tuple[str, Mapping[str, str]]], *, folder: Path) -> list[Entry]:
    """``rows`` gives each row's place, for messages, and its cells."""
    listed = dict(rows)
    dates = read_dates(
        {place: row["recorded_at"] for place, row in listed.items() if row.get("recorded_at")}, column="recorded_at"
    )
    return [_entry(row, folder, place, dates.get(place)) for place, row in listed.items()]


def _entry(row: Mapping[str, str], folder: Path, place: str, recorded_at: datetime | None) -> Entry:
    if not row.get("file"):
        raise InputError(f"{place} names no file. Fill in its file cell, or delete the row.")
    path = folder / row["file"].replace("\\", "/")
    rate = row.get("sample_rate", "")
    if _THOUSANDS_OR_DECIMAL.fullmatch(rate) and not (rate.endswith(".000") and len(rate) == 7):
        raise InputError(f"{place} gives the sample rate {rate}, which reads two ways. Write it as 1024 or 12.5.")
    start_s, stop_s = _seconds(row, "start", 0.0, place), _seconds(row, "stop", math.inf, place)
    if not 0 <= start_s < stop_s:
        raise InputError(f"{place} runs from {start_s:g} to {stop_s:g} s. Give a start from 0 up, and a later stop.")
    return Entry(
        path,
        str(path),
        normalise_label(row.get("label", "")) or None,
        row.get("group", "").casefold() or str(path),
        checked_sample_rate(rate.replace(",", ".") or None, origin=place),
        start_s,
        stop_s,
        columns=row,
        simulated=row.get("simulated", "").casefold() in ("true", "1", "yes"),
        robot=row.get("robot", "").casefold() or None,
        recorded_at=recorded_at,
    )


def _seconds(row: Mapping[str, str], key: str, default: float, place: str) -> float:
    try:
        return float(row.get(key, "").replace(",", ".") or default)
    except ValueError:
        raise InputError(f"{place} has the {key} {row[key]!r}. Give it in seconds from the file's first row.") from None
