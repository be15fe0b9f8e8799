"""One table on its clock: which column that is, in what unit, and at what rate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.errors import InputError
from jointdx.io.clock.ordering import Ordering
from jointdx.io.clock.rate import CLOCK_ROWS, Clock, even_clock, measure_clock
from jointdx.io.clock.repeats import SharedStamps, measure_samples
from jointdx.io.clock.sparse import ForwardFill, usual_spacing
from jointdx.io.formats.registry import reading
from jointdx.io.names.columns import ClockColumn, Roles
from jointdx.io.table import Table
from jointdx.recording import Block
from jointdx.robot import checked_sample_rate

NO_CLOCK = (
    "has no time column, so its sample rate is unknown. Pass --sample-rate (sample_rate= in Python), "
    "or add a sample_rate column to the manifest."
)
# With no unit, a clock this slow is far more often a row counter, or in milliseconds, than a robot's log in seconds.
_SLOWEST_CLOCK_HZ = 1.01
_USUAL_FROM_HZ = 9.0
_RATES_AGREE_WITHIN = 0.02
_UNITS = {1.0: "seconds", 1e-3: "milliseconds", 1e-6: "microseconds", 1e-9: "nanoseconds"}
_UNIX_TIMES_S = (9.4e8, 4.2e9)  # the years 2000 to 2100
_SPREADSHEET_DAYS = (36_500, 73_000)  # the same years
_LARGEST_STAMP = 1e20


class TooShortError(InputError):
    """The table has under two rows."""


@dataclass
class Timed:
    """A table's channels, which share a clock."""

    channels: tuple[str, ...]
    column: str | None = None
    clock: Clock | None = None
    trouble: str = NO_CLOCK
    """Why there is no clock, and the fix, to follow the file's name."""
    origin_s: float | None = None
    """The first row's time by the clock column."""
    blocks: Iterator[Block] = field(default_factory=lambda: iter(()))
    """Time is in seconds from the first row; with no clock, in rows."""
    rows: int = 0
    """So far."""
    ordering: Ordering | None = None
    drops_repeats: bool = True
    """False if samples under one stamp may be equal by chance."""


class _Head:
    """The first rows of some columns, and then all of their blocks."""

    def __init__(self, table: Table, columns: Sequence[str], *, name: str) -> None:
        self.columns = list(dict.fromkeys(columns))
        self._rest = self._read(table, name)
        self._blocks: list[dict[str, FloatArray]] = []
        self.rows = 0
        while self.rows < CLOCK_ROWS and (block := next(self._rest, None)):
            self._blocks.append(block)
            self.rows += len(block[self.columns[0]])
        self.rows = min(self.rows, CLOCK_ROWS)

    def __getitem__(self, column: str) -> FloatArray:
        parts = [block[column] for block in self._blocks]
        return (parts[0] if len(parts) == 1 else np.concatenate([np.empty(0), *parts]))[: self.rows]

    def blocks(self) -> Iterator[dict[str, FloatArray]]:
        return chain((self._blocks.pop(0) for _ in range(len(self._blocks))), self._rest)

    def _read(self, table: Table, name: str) -> Iterator[dict[str, FloatArray]]:
        with reading(name):
            for block in table.blocks(self.columns):
                if len(block[0]):
                    yield dict(zip(self.columns, block, strict=True))


def open_timed(
    table: Table, roles: Roles, columns: Sequence[str], *, name: str, stated: float | None, fallback: float | None
) -> Timed:
    """Read ``columns``. A rate ``stated`` for the recording must agree with its own. A ``fallback`` yields to that."""

    def head_with(clock: str | None) -> _Head:
        needed = [*columns, *(column for column in (roles.run, roles.rate, clock) if column is not None)]
        return _Head(table, needed or [*roles.channels.values()][:1], name=name)

    # The likeliest clock is read with the values, so that most files are read once.
    head = head_with(roles.clocks[0].column if roles.clocks else None)
    if head.rows < 2:
        raise TooShortError(f"{name} has {'one sample' if head.rows else 'no samples'}. Export the recording again.")
    own = checked_sample_rate(table.sample_rate, origin=name)
    _require_agreement(own, stated, f"{name} is saved with a rate of")
    timed, unit_s = _choose_clock(table, roles, head, columns, name=name, stated=stated or own, fallback=fallback)
    stamped = timed.column if timed.clock else None
    origin = 0.0
    if stamped is not None:
        head = head if stamped in head.columns else head_with(stamped)
        origin = float(head[stamped][np.isfinite(_plausible(head[stamped])).argmax()])
        timed.origin_s = origin * unit_s
    # A column called sample may count rows, or number runs.
    run = roles.run if roles.run and 8 * np.count_nonzero(np.diff(head[roles.run])) < head.rows else None
    slower = {column: ForwardFill(spacing) for column in columns if (spacing := usual_spacing(head[column]))}
    if slower:
        table.problems["sparse"] = f"{min(slower)!r} has a value in every few rows only. Each stands until its next."

    def blocks() -> Iterator[tuple[Block, FloatArray | None]]:
        for cells in head.blocks():
            rows = len(cells[head.columns[0]])
            cells |= {column: standing.fill(cells[column]) for column, standing in slower.items()}
            values = np.stack([cells[column] for column in columns]) if columns else np.empty((0, rows))
            stamps = np.arange(timed.rows, timed.rows + rows, dtype=np.float64) if stamped is None else cells[stamped]
            timed.rows += rows
            yield Block(values, (_plausible(stamps) - origin) * unit_s), cells[run] if run else None

    if timed.clock and (stamped is not None or run):
        timed.ordering = Ordering(timed.clock, dial_s=table.dials_s.get(stamped or ""))
        timed.blocks = _samples(timed.ordering.order(blocks()), timed, timed.clock, table.problems)
    else:
        timed.blocks = (block for block, _ in blocks())
    return timed


def _samples(blocks: Iterator[Block], timed: Timed, clock: Clock, problems: dict[str, str]) -> Iterator[Block]:
    """Each sample once, with a report of the rows that shared a stamp."""
    shared, rows = SharedStamps(clock, drops_repeats=timed.drops_repeats), 0
    for block in shared.resolve(blocks):
        rows += len(block.time_s)
        if shared.repeats:
            problems["repeats"] = (
                f"{shared.repeats} rows ({shared.repeats / (rows + shared.repeats):.0%}) repeat another row's stamp "
                f"and values, and count once. New rows come at {clock.sample_rate:g} Hz."
            )
        if shared.spread_rows:
            problems["shared"] = (
                f"{shared.spread_rows} rows have another row's stamp but values of their own, and are put beside it."
            )
        if len(block.time_s):
            yield block


def _choose_clock(
    table: Table,
    roles: Roles,
    head: _Head,
    columns: Sequence[str],
    *,
    name: str,
    stated: float | None,
    fallback: float | None,
) -> tuple[Timed, float]:
    """The first clock whose unit is certain, or else one that a known rate gives a unit. Also its seconds per unit."""
    channels = tuple(sorted(roles.channels))
    logged = np.sort(head[roles.rate][head[roles.rate] > 0]) if roles.rate else np.empty(0)
    hint = float(logged[len(logged) // 2]) if len(logged) else None
    rate = stated or (hint if hint and logged[0] == logged[-1] < np.inf else None) or fallback

    drops_repeats: dict[str, bool] = {}

    def scaled(column: str, clock: Clock, unit_s: float) -> tuple[Timed, float]:
        hertz = stated or float(f"{clock.sample_rate / unit_s:.6g}")
        clock = clock._replace(sample_rate=hertz, gap_s=clock.gap_s * unit_s)
        return Timed(channels, column, clock, drops_repeats=drops_repeats[column]), unit_s

    doubtful: list[tuple[ClockColumn, Clock | None]] = []
    compared = columns or [*roles.channels.values()]
    for candidate in roles.clocks:
        column = candidate.column
        own = head if {column, *compared} <= {*head.columns} else _Head(table, [*compared, column], name=name)
        stamps = own[column]
        clock, drops_repeats[column] = _measure(stamps, own, compared)
        if clock and (unit_s := _unit_s(candidate, clock, stamps, hint)):
            if rate and clock.coarse and not candidate.by_name:  # such as the day on which each row was saved
                continue
            _require_agreement(clock.sample_rate / unit_s, stated, f"{name} has a clock, {column!r}, of")
            if not candidate.name.unit and unit_s != 1:
                table.problems["clock"] = f"The clock {column!r} names no unit. Its values fit {_UNITS[unit_s]} only."
            elif not (candidate.name.unit or stated) and clock.sample_rate < _USUAL_FROM_HZ:
                table.problems["clock"] = (
                    f"The clock {column!r} names no unit, and is read as seconds: {clock.sample_rate:g} Hz. "
                    "If it is in milliseconds, call it time_ms."
                )
            return scaled(column, clock, unit_s)
        if candidate.by_name:
            doubtful.append((candidate, clock))
    if not doubtful:
        return Timed(channels, clock=even_clock(rate) if rate else None), 1 / (rate or 1)
    candidate, clock = doubtful[0]
    if clock and rate and not candidate.name.unit:
        return scaled(candidate.column, clock, clock.sample_rate / rate)
    return Timed(channels, candidate.column, trouble=_trouble(candidate, clock)), 1.0


def _plausible(stamps: FloatArray) -> FloatArray:
    return np.where(np.abs(stamps) < _LARGEST_STAMP, stamps, np.nan)


def _measure(stamps: FloatArray, head: _Head, columns: Sequence[str]) -> tuple[Clock | None, bool]:
    """In the stamps' own unit, once late rows are put back. Also whether equal rows under one stamp are repeats."""
    stamps = _plausible(stamps)
    clock = measure_clock(stamps)
    if clock is None or not (np.diff(stamps) <= 0).any():
        return clock, True
    rows = Block(np.stack([head[column] for column in columns]), stamps)
    return measure_samples(Block.joined(list(Ordering(clock).order([(rows, None)]))))


def _unit_s(column: ClockColumn, clock: Clock, stamps: FloatArray, hint: float | None) -> float | None:
    """None unless the name, or something else in the file, settles it."""
    if column.name.unit:
        return column.name.unit_s
    latest = np.nanmax(_plausible(stamps))
    if _SPREADSHEET_DAYS[0] < latest < _SPREADSHEET_DAYS[1] and clock.sample_rate > 0.9 * 86_400:
        return None
    if clock.sample_rate >= _SLOWEST_CLOCK_HZ:
        return 1.0
    for unit_s in _UNITS:
        rate = clock.sample_rate / unit_s
        is_unix_time = _UNIX_TIMES_S[0] < latest * unit_s < _UNIX_TIMES_S[1] and rate > 0.9
        if is_unix_time or (hint and 0.8 < rate / hint < 1.25):
            return unit_s
    return None


def _trouble(column: ClockColumn, clock: Clock | None) -> str:
    if column.name.unit and not column.name.unit_s:
        why = f"in {column.name.unit!r}, which is no unit of time. Write s, ms, us, ns, min, h or days in its name."
    elif clock is None:
        why = "that doesn't run forward. Sort the rows by time, or remove the column and give the sample rate."
    else:
        why = (
            f"that steps by {1 / clock.sample_rate:g}, so it seems not to be in seconds. Put its unit in its name "
            "(time_s, time_ms, time_ns, time_days), there or in a robot file, or pass --sample-rate."
        )
    return f"has a clock, {column.column!r}, {why}"


def _require_agreement(own: float | None, stated: float | None, lead: str) -> None:
    if own and stated and abs(own / stated - 1) > _RATES_AGREE_WITHIN:
        raise InputError(
            f"{lead} {own:g} Hz, but {stated:g} Hz was stated. Correct the stated rate, or the clock's unit (time_ms)."
        )
