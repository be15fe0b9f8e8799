"""From windows to a table of features, a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.parallel import thread_map

_BATCH_VALUES = 1 << 21


def feature_table(windows: Sequence[FloatArray], describe: Callable[[FloatArray], list[FloatArray]]) -> FloatArray:
    """(windows, features). ``describe`` gets windows of one length, and gives blocks with a row for each."""

    def table_of(rows: list[int]) -> FloatArray:
        blocks = describe(np.stack([windows[row] for row in rows]))
        return np.concatenate([block.reshape(len(rows), -1) for block in blocks], axis=1, dtype=np.float32)

    batches = list(_batches(windows))
    is_large = sum(window.size for window in windows) > _BATCH_VALUES
    tables = list((thread_map if is_large else map)(table_of, batches))
    return np.concatenate(tables)[np.argsort([*chain(*batches)])]


def _batches(windows: Sequence[FloatArray]) -> Iterator[list[int]]:
    by_length: dict[int, list[int]] = {}
    for row, window in enumerate(windows):
        by_length.setdefault(window.shape[-1], []).append(row)
    for same in by_length.values():
        # Equal batches keep the threads equally busy.
        count = min(-(-len(same) * windows[same[0]].size // _BATCH_VALUES), len(same))
        yield from (rows.tolist() for rows in np.array_split(same, count))
