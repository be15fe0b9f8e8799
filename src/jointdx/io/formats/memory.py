"""Arrays, data frames and recordings that are in memory already."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jointdx.arrays import Array
from jointdx.io.limits import require_channels
from jointdx.io.table import TIME_S, Table, table_of_arrays
from jointdx.recording import Recording


def open_in_memory(source: Any, *, channels: Sequence[str] | None) -> Table:
    if isinstance(source, Recording):
        names = source.columns or source.channels
        columns = array_columns(np.asarray(source.values), channels=names)
        if source.time_s is not None:
            columns[TIME_S] = source.time_s
        aliases = dict(zip(names, source.channels, strict=True))
        return table_of_arrays(columns, sample_rate=source.sample_rate, simulated=source.simulated, aliases=aliases)
    if isinstance(source, Mapping):
        return table_of_arrays({str(name): np.atleast_1d(column) for name, column in source.items()})
    if hasattr(source, "columns"):
        return table_of_arrays(_frame_columns(source))
    return table_of_arrays(array_columns(np.asarray(source), channels=channels))


def array_columns(array: Array, *, channels: Sequence[str] | None = None) -> dict[str, Array]:
    """Name an array's channels. Time is last, unless the names or the shape rule that out."""
    if array.dtype.names:
        return {name: array[name] for name in array.dtype.names}
    if array.ndim not in (1, 2):
        raise ValueError(f"it has the shape {array.shape}, not (channels, time)")
    array = np.atleast_2d(array)
    rows, columns = array.shape
    if channels is None:
        if rows > columns and (columns < 15 or rows > 128):
            array = array.T
        require_channels(len(array))
        channels = [f"ch{n + 1}" for n in range(len(array))]
    elif rows != len(channels):
        array = array.T
    if not len(array) == len(channels) == len(set(channels)):
        raise ValueError(f"it has the shape {(rows, columns)}, but {len(set(channels))} channels are named")
    return dict(zip(channels, array, strict=True))


def _frame_columns(frame: Any) -> dict[str, Array]:
    if len(set(frame.columns)) < len(frame.columns):
        raise ValueError("two of its columns have the same name")
    columns = {f"ch{name + 1}" if isinstance(name, int) else str(name): frame[name] for name in frame.columns}
    index: Any = getattr(frame, "index", None)
    if hasattr(index, "dtype") and (index.name or index.dtype.kind in "Mm"):
        columns.setdefault("time" if index.dtype.kind in "Mm" else str(index.name), index)
    # A date with a time zone would otherwise come out as a Python object.
    return {
        name: np.asarray(column, dtype="datetime64[ns]" if getattr(column.dtype, "tz", None) else None)
        for name, column in columns.items()
    }
