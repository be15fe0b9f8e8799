"""MATLAB files, of version 5 to 7.3."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pymatreader import read_mat

from jointdx.arrays import Array
from jointdx.io.formats.mat_elements import require_sound_elements
from jointdx.io.formats.variables import tables_among
from jointdx.io.limits import require_loadable
from jointdx.io.table import Table

# X105_DE_time: the number is the file's, so it would give every file other channels.
_FILE_NUMBER = re.compile(r"^X\d{3,}_?")


def open_tables(path: Path) -> list[Table]:
    if h5py.is_hdf5(path):
        require_loadable(_hdf5_bytes(path))
    else:
        require_sound_elements(path)
    with warnings.catch_warnings(action="ignore"):  # about MATLAB objects, which are no signals
        variables = dict(_arrays("", read_mat(path)))
    aliases = {name: _FILE_NUMBER.sub("", name) for name in variables}
    return tables_among(variables, aliases=aliases if len(set(aliases.values())) == len(aliases) else None)


def _arrays(path: str, content: Any) -> Iterator[tuple[str, Array]]:
    if isinstance(content, dict):
        for name, value in content.items():
            if not name.startswith(("#", "__")):
                yield from _arrays(f"{path}/{name}".lstrip("/"), value)
    elif isinstance(content, list) and not all(np.isscalar(item) for item in content):
        for number, item in enumerate(content, start=1):
            yield from _arrays(f"{path}/{number}", item)
    else:
        yield path, np.asarray(content)


def _hdf5_bytes(path: Path) -> int:
    sizes = []
    with h5py.File(path, "r") as file:
        file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
    return sum(sizes)
