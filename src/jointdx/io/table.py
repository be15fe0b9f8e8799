"""What every reader returns: one table for each clock in the file."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jointdx.arrays import Array, FloatArray

BLOCK_ROWS = 65_536
TIME_S = "time [s]"
"""What a reader calls a clock that it knows to be in seconds."""
NOT_NUMBERS = "not numbers"
CUT_SHORT = {"cut": "The file was cut short, so only its whole part is read."}


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    """The columns that hold numbers or times."""
    blocks: Callable[[Sequence[str]], Iterator[list[FloatArray]]]
    """Reads the given columns as float64, a block at a time. Dates become seconds, and empty cells NaN."""
    sample_rate: float | None = None
    simulated: bool = False
    dates: Collection[str] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    """A column -> a name that says better what it holds."""
    ignored: Mapping[str, str] = field(default_factory=dict)
    """What else the file holds -> why it isn't read."""
    problems: dict[str, str] = field(default_factory=dict)
    """A kind of problem -> a sentence. It may grow as the blocks are read."""
    dials_s: Mapping[str, float] = field(default_factory=dict)
    """A column of times of day, or of minutes and seconds -> the time after which it starts again."""


def table_of_arrays(arrays: Mapping[str, Any], *, ignored: Mapping[str, str] | None = None, **details: Any) -> Table:
    """Equally long columns, by name. Each has a length and a dtype, and gives a slice as an array."""
    lengths = {len(array) for array in arrays.values()}
    if len(lengths) > 1:
        raise ValueError(f"its columns differ in length, from {min(lengths)} to {max(lengths)}")

    def blocks(columns: Sequence[str]) -> Iterator[list[FloatArray]]:
        for start in range(0, max(lengths, default=0), BLOCK_ROWS):
            yield [as_floats(arrays[column][start : start + BLOCK_ROWS]) for column in columns]

    others = {name: NOT_NUMBERS for name, array in arrays.items() if not holds_numbers(array)}
    return Table(
        [name for name in arrays if name not in others],
        blocks,
        dates=[name for name, array in arrays.items() if array.dtype.kind in "Mm"],
        ignored={**others, **(ignored or {})},
        **details,
    )


def holds_numbers(array: Any) -> bool:
    return array.dtype.kind in "fiuMm"


def as_floats(column: Array) -> FloatArray:
    if column.dtype.kind == "M":
        column = column - np.datetime64(0, "s")
    if column.dtype.kind == "m":
        return column / np.timedelta64(1, "s")
    with np.errstate(invalid="ignore"):
        return np.asarray(column, dtype=np.float64)


def distinct(names: Iterable[str]) -> list[str]:
    """A name's second use becomes ``name #2``."""
    uses: Counter[str] = Counter()
    numbered = []
    for name in names:
        uses[name] += 1
        numbered.append(name if uses[name] == 1 else f"{name} #{uses[name]}")
    return numbered
