"""Universal files: the time records among their data sets of type 58."""

from pathlib import Path
from typing import Any

import pyuff

from jointdx.io.limits import require_loadable
from jointdx.io.table import CUT_SHORT, TIME_S, Table, distinct, table_of_arrays

_FUNCTION = 58
_GENERAL, _TIME_RESPONSE = 0, 1
_TIME_AXIS = 17
_LOADED_PER_BYTE = 4


def open_tables(path: Path) -> list[Table]:
    require_loadable(_LOADED_PER_BYTE * path.stat().st_size)
    file = pyuff.UFF(str(path))
    functions = [file.read_sets(n) for n, kind in enumerate(file.get_set_types()) if kind == _FUNCTION]
    titles = [function["id1"].strip() for function in functions]
    if len(set(titles)) < len(titles) or "NONE" in titles:
        titles = [f"node {function['rsp_node']} direction {function['rsp_dir']}" for function in functions]
    groups: dict[bytes, dict[str, Any]] = {}
    ignored = {}
    for name, function in zip(distinct(titles), functions, strict=True):
        if not _is_time_record(function):
            ignored[name] = "a spectrum"
        elif len(function["data"]) != function["num_pts"]:
            raise ValueError(f"{name!r} has {len(function['data'])} values, and its header says {function['num_pts']}")
        else:
            groups.setdefault(function["x"].tobytes(), {TIME_S: function["x"]})[name] = function["data"]
    if ignored and not groups:
        raise ValueError(f"{titles[0]!r} is a spectrum or another function, and jointdx needs a time record")
    if not groups:
        raise ValueError("it holds no whole time record (data set 58)")
    # The library passes over a last data set that lacks its closing mark.
    problems = {} if path.read_bytes().rstrip().endswith(b"    -1") else dict(CUT_SHORT)
    return [table_of_arrays(group, ignored=ignored, problems=problems) for group in groups.values()]


def _is_time_record(function: dict[str, Any]) -> bool:
    kind = function["func_type"]
    return kind == _TIME_RESPONSE or (kind == _GENERAL and function["abscissa_spec_data_type"] == _TIME_AXIS)
