"""Arrow columns as NumPy arrays."""

from typing import Any

import numpy as np
import pyarrow as pa

from jointdx.arrays import FloatArray

_TICKS_PER_S = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def is_number_or_time(kind: Any) -> bool:
    checks = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_null)
    return hasattr(kind, "unit") or any(check(kind) for check in checks)


def column_floats(column: Any) -> FloatArray:
    """Times become seconds, and nulls NaN."""
    if hasattr(column.type, "unit"):
        ticks = column.view(pa.int64() if column.type.bit_width == 64 else pa.int32())
        return column_floats(ticks) / _TICKS_PER_S[column.type.unit]
    if column.null_count or not pa.types.is_floating(column.type):
        column = column.cast(pa.float64(), safe=False).fill_null(np.nan)
    # Unlike to_numpy, DLPack doesn't import pandas, which takes longer than a small diagnosis.
    return np.from_dlpack(column).astype(np.float64, copy=False)
