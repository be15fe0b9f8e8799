"""HDF5 files. Their arrays stay on disk until a block of them is read."""

import math
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from jointdx.io.clock.rate import names_sample_rate
from jointdx.io.formats.variables import NAME_LISTS, tables_among
from jointdx.io.limits import require_loadable
from jointdx.io.table import Table


def open_tables(path: Path) -> list[Table]:
    file = h5py.File(path, "r")
    variables: dict[str, Any] = {}

    def visit(name: str, item: Any) -> None:
        for key in item.attrs:
            if names_sample_rate(key) or key in NAME_LISTS:
                variables[f"{name}/{key}".lstrip("/")] = np.asarray(item.attrs[key])
        if isinstance(item, h5py.Dataset) and item.size and not item.external and not item.is_virtual:
            _require_written(name, item)
            variables[name] = item

    visit("", file)
    file.visititems(visit)
    return tables_among(variables)


def _require_written(name: str, dataset: Any) -> None:
    """Room that was set aside and never filled would read as zeros."""
    if dataset.chunks:
        require_loadable(math.prod(dataset.chunks) * dataset.dtype.itemsize)
        chunks = math.prod(math.ceil(size / chunk) for size, chunk in zip(dataset.shape, dataset.chunks, strict=True))
        written = dataset.id.get_num_chunks() >= chunks
    else:
        written = dataset.id.get_storage_size() > 0
    if not written:
        raise ValueError(f"part of {name!r} was never written, as when a logger crashes")
