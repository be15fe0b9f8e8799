"""ASAM MDF 4 files. Each channel group has its own clock."""

import gc
import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from asammdf import MDF

from jointdx.arrays import FloatArray
from jointdx.io.table import BLOCK_ROWS, NOT_NUMBERS, TIME_S, Table, as_floats, distinct, holds_numbers

_TIME_SYNC = 1
# It prints a traceback for each error that it also raises.
logging.getLogger("asammdf").setLevel(logging.CRITICAL)


def open_tables(path: Path) -> list[Table]:
    file = _opened(path)
    places = [
        (number, index)
        for number, group in enumerate(file.groups)
        for index in range(len(group.channels))
        if index != file.masters_db.get(number)
    ]
    groups: dict[int, dict[str, int]] = {}
    ignored = {}
    for name, (number, index) in zip(distinct(file.groups[n].channels[i].name for n, i in places), places, strict=True):
        first = file.get(group=number, index=index, record_count=1, ignore_invalidation_bits=True)
        if not len(first):
            ignored[name] = "empty"
        elif first.samples.ndim > 1 or not holds_numbers(first.samples):
            ignored[name] = NOT_NUMBERS
        elif number not in file.masters_db or first.master_metadata[1] != _TIME_SYNC:
            ignored[name] = "not over time"
        else:
            groups.setdefault(number, {})[name] = index
    if not groups:
        raise ValueError("it holds no signal over time")
    return [
        Table([TIME_S, *channels], partial(_blocks, file, number, channels), ignored=ignored)
        for number, channels in groups.items()
    ]


def _opened(path: Path) -> Any:
    # The finaliser of a file that failed to open fails too, and Python would print that as a traceback.
    hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
    try:
        try:
            return MDF(path, process_bus_logging=False)
        except Exception as error:
            cause = str(error)
        gc.collect()
    finally:
        sys.unraisablehook = hook
    raise ValueError(f"it is damaged, or no MDF file ({cause})")


def _blocks(file: Any, number: int, channels: Mapping[str, int], columns: Sequence[str]) -> Iterator[list[FloatArray]]:
    records = file.groups[number].channel_group.cycles_nr
    for start in range(0, records, BLOCK_ROWS):
        span = {"record_offset": start, "record_count": min(BLOCK_ROWS, records - start)}
        block = [
            as_floats(file.get_master(number, **span))
            if column == TIME_S
            else _valid(file.get(group=number, index=channels[column], ignore_invalidation_bits=True, **span))
            for column in columns
        ]
        if any(len(column) != span["record_count"] for column in block):
            raise ValueError(f"it holds fewer than the {records} records that it declares")
        yield block


def _valid(signal: Any) -> FloatArray:
    values = as_floats(signal.samples)
    return values if signal.invalidation_bits is None else np.where(signal.invalidation_bits, np.nan, values)
