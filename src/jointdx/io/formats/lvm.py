"""LabVIEW measurement files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lvm_read
import numpy as np

from jointdx.arrays import FloatArray
from jointdx.io.limits import require_loadable
from jointdx.io.table import TIME_S, Table, distinct, table_of_arrays
from jointdx.io.text.cells import decode, without_cut_line

_LOADED_PER_BYTE = 8


def open_tables(path: Path) -> list[Table]:
    require_loadable(_LOADED_PER_BYTE * path.stat().st_size)
    content = path.read_bytes()
    separator = "," if re.search(rb"^Separator,", content[:1000], re.M) else "\t"
    content, problems = without_cut_line(content, separator)
    # Not lvm_read.read, which loads a pickle if one lies beside the file.
    file = lvm_read.read_str(decode(content), separator)
    pieces: dict[str, list[tuple[FloatArray, FloatArray]]] = defaultdict(list)
    for number in range(file["Segments"]):
        for name, time_s, values in _channels(file[number]):
            pieces[name].append((time_s, values))
    groups: dict[bytes, dict[str, FloatArray]] = {}
    ignored = {}
    for name, segments in pieces.items():
        time_s, values = map(np.concatenate, zip(*segments, strict=True))
        if np.isnan(values).all():
            ignored[name] = "empty"
        else:
            groups.setdefault(time_s.tobytes(), {TIME_S: time_s})[name] = values
    if not groups:
        raise ValueError("it holds no signal over time")
    return [table_of_arrays(group, ignored=ignored, problems=dict(problems)) for group in groups.values()]


def _channels(segment: dict[str, Any]) -> Iterator[tuple[str, FloatArray, FloatArray]]:
    """Each channel's name, times and values. The header's lists start at the first channel, past any X column."""
    if not len(segment.get("data", ())):
        return
    names, time_s = segment["Channel names"], None
    skipped = names[0] == "X_Value"
    for n, (name, column) in enumerate(zip(distinct(names), segment["data"].T, strict=False)):
        if names[n] == "X_Value":
            time_s = column if np.isfinite(column).any() else None
        elif name not in ("Comment", "") and segment.get("X_Dimension", ["Time"] * (n + 1))[n - skipped] == "Time":
            even_s = segment["X0"][n - skipped] + segment["Delta_X"][n - skipped] * np.arange(len(column))
            yield name, even_s if time_s is None else time_s, column
