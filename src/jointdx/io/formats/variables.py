"""Finding the recording among the named arrays of a MAT or HDF5 file, which also hold settings and results."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from jointdx.arrays import Array
from jointdx.io.clock.rate import clock_name, names_sample_rate
from jointdx.io.limits import MAX_CHANNELS
from jointdx.io.table import NOT_NUMBERS, Table, holds_numbers, table_of_arrays

_LEAST_SAMPLES = 15
_FREQUENCY_AXIS = re.compile(r"f|freqs?|frequenc(y|ies)|freq_(domain|axis|vector)")
NAME_LISTS = ("channels", "channel_names", "columns", "names")


@dataclass(frozen=True)
class _Column:
    """One signal of an array that may still be on disk."""

    array: Any
    before: tuple[int, ...]
    after: tuple[int | str, ...]
    dtype: Any

    def __len__(self) -> int:
        return self.array.shape[len(self.before)]

    def __getitem__(self, rows: slice) -> Array:
        return self.array[(*self.before, rows, *self.after)]


class _Timing(NamedTuple):
    length: int
    clock: str | None
    rate: str | None
    """Like ``clock``, the path of the variable that holds it."""


def tables_among(variables: Mapping[str, Any], *, aliases: Mapping[str, str] | None = None) -> list[Table]:
    """Signals are the arrays that have a clock as long as they are, or else the longest under each sample rate.

    ``variables`` goes by path, with an array's attributes below it, as in ``group/array/fs``.
    """
    numbers = {path: array for path, array in variables.items() if holds_numbers(array)}
    rates = [path for path, array in numbers.items() if array.size == 1 and names_sample_rate(_leaf(path))]
    columns: dict[str, _Column] = {}
    ignored = {}
    for path, array in variables.items():
        if found := _columns(path, array, variables):
            columns |= found
        elif array.size > 1:
            ignored[path] = "not a signal" if path in numbers else NOT_NUMBERS
    clocks = [path for path in columns if clock_name(_leaf(path))]
    spectra = {len(column) for path, column in columns.items() if _is_frequency_axis(path, column)}
    groups: dict[_Timing, dict[str, _Column]] = defaultdict(dict)
    for path, column in columns.items():
        clock = _nearest(path, [clock for clock in clocks if len(columns[clock]) == len(column)])
        if not clock and len(column) in spectra:
            ignored[path] = "a spectrum"
        else:
            groups[_Timing(len(column), clock, _nearest(path, rates))][path] = column
    clocked = [timing for timing in groups if timing.clock and set(groups[timing]) != {timing.clock}]
    rest = sorted((t for t in groups if not t.clock and t.length >= _LEAST_SAMPLES), key=lambda t: t.length)
    longest = {t.rate: t for t in rest if t.rate and all(t.rate != other.rate for other in clocked)}
    chosen = clocked + list(longest.values()) or rest[-1:]
    if not chosen:
        raise ValueError(f"it holds no recording, that is, no signal over time of {_LEAST_SAMPLES} samples or more")
    for timing in groups.keys() - chosen:
        ignored |= dict.fromkeys(groups[timing], "not as long as the signals, or without their clock")
    return [
        table_of_arrays(
            groups[timing] | ({timing.clock: columns[timing.clock]} if timing.clock else {}),
            sample_rate=np.asarray(variables[str(timing.rate)]).item() if _has_own_rate(timing, chosen) else None,
            aliases=aliases or {},
            ignored=dict(sorted(ignored.items())),
        )
        for timing in chosen
    ]


def _is_frequency_axis(path: str, column: _Column) -> bool:
    """``f`` may as well be a force, which doesn't rise steadily."""
    return bool(_FREQUENCY_AXIS.fullmatch(_leaf(path).casefold()) and (np.diff(column[:100]) > 0).all())


def _has_own_rate(timing: _Timing, chosen: Sequence[_Timing]) -> bool:
    return timing.rate is not None and sum(other.rate == timing.rate for other in chosen) == 1


def _columns(path: str, array: Any, variables: Mapping[str, Any]) -> dict[str, _Column]:
    """A vector, the fields of a table, or the signals of a matrix, whose longer side is time."""
    if array.dtype.names and array.ndim == 1:
        return {f"{path}/{name}": _Column(array, (), (name,), array.dtype[name]) for name in array.dtype.names}
    if not holds_numbers(array) or array.ndim not in (1, 2) or array.size < 2:
        return {}
    if array.ndim == 1:
        return {path: _Column(array, (), (), array.dtype)}
    count, tall = min(array.shape), array.shape[0] >= array.shape[1]
    if count > MAX_CHANNELS:  # an image, or a spectrogram
        return {}
    lists = [other for other, names in variables.items() if _leaf(other) in NAME_LISTS and names.shape == (count,)]
    named = _nearest(path, [other for other in lists if not holds_numbers(variables[other])])
    leaves = np.asarray(variables[named]).astype(str).tolist() if named else [f"ch{n + 1}" for n in range(count)]
    paths = [f"{path}/{leaf.strip()}" for leaf in leaves] if named or count > 1 else [path]
    if len(set(paths)) < count:
        raise ValueError(f"{named} gives two signals the same name")
    return {
        name: _Column(array, () if tall else (n,), (n,) if tall else (), array.dtype) for n, name in enumerate(paths)
    }


def _nearest(path: str, others: Sequence[str]) -> str | None:
    """The one in the innermost folder around ``path``."""
    around = [other for other in others if f"{path}/".startswith(other.removesuffix(_leaf(other)))]
    return max(around, key=lambda other: other.count("/"), default=None)


def _leaf(path: str) -> str:
    return path.rpartition("/")[2]
