"""NumPy's .npy and .npz files. Neither may hold pickled objects."""

from pathlib import Path

import numpy as np

from jointdx.io.clock.rate import names_sample_rate
from jointdx.io.formats.memory import array_columns
from jointdx.io.limits import require_loadable_zip
from jointdx.io.table import Table, table_of_arrays


def open_tables(path: Path) -> list[Table]:
    if path.suffix.lower() == ".npz":
        return [_open_archive(path)]
    return [table_of_arrays(array_columns(np.lib.format.open_memmap(path, mode="r")))]


def _open_archive(path: Path) -> Table:
    """One array per column, or one matrix with its ``channels``; either with a ``sample_rate``."""
    require_loadable_zip(path)
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        arrays = {name: np.asarray(array) for name, array in archive.items()}
    rate = next((array for name, array in arrays.items() if names_sample_rate(name) and array.size == 1), None)
    names = arrays.pop("channels", None)
    columns = {name: array for name, array in arrays.items() if array.ndim == 1 and array.size > 1}
    matrices = [array for array in arrays.values() if array.ndim > 1 and array.size > 1]
    if len(matrices) > 1:
        raise ValueError("it holds several matrices, and nothing says which is the recording")
    if matrices:
        columns |= array_columns(matrices[0], channels=None if names is None else [str(name) for name in names])
    return table_of_arrays(columns, sample_rate=None if rate is None else rate.item())
