"""Rows that share a stamp: a sample that was logged again counts once, and different samples are all kept."""

from collections.abc import Iterable, Iterator

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.io.clock.rate import CLOCK_ROWS, Clock, measure_clock
from jointdx.recording import Block

# Rows that are sent again come in batches, so a repeat may stand a few rows below its original.
_REACH_ROWS = 12
_REST_STAMPS = 12
_NEGLIGIBLE_CHANCE = 0.001
_ODDS = 3
"""Equal rows are repeats if they have this many times the odds that chance gives them."""


class SharedStamps:
    """Drops repeats. Under a fine clock it gives each other row a time of its own, so that no step is zero."""

    def __init__(self, clock: Clock, *, drops_repeats: bool) -> None:
        self._clock, self._drops_repeats = clock, drops_repeats
        self.repeats = 0
        self.spread_rows = 0

    def resolve(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """The blocks are in the order of time. Where they end changes nothing."""
        for block, start, stop in _whole_stamps(blocks):
            if (np.diff(block.time_s) == 0).any():
                yield self._samples(block, start, stop)
            else:
                yield block.part(start, stop)

    def _samples(self, block: Block, start: int, stop: int) -> Block:
        if self._drops_repeats:
            repeats = _repeats(block)
            if self._clock.coarse:
                repeats &= _stamps_spanned(block) == 1
            self.repeats += int(repeats[start:stop].sum())
            block = _rows(block, ~repeats)
            start, stop = start - int(repeats[:start].sum()), stop - int(repeats[:stop].sum())
        values, time_s = block.part(start, stop)
        if self._clock.coarse:
            return Block(values, time_s)
        spread_s = _spread(block.time_s, period_s=1 / self._clock.sample_rate)[start:stop]
        self.spread_rows += int(np.count_nonzero(np.abs(spread_s - time_s) > 0))
        return Block(values, spread_s)


def measure_samples(head: Block) -> tuple[Clock | None, bool]:
    """The clock of the samples among these ordered rows, and whether a row that equals another is a repeat."""
    time_s = head.time_s
    if not (np.diff(time_s) == 0).any():
        return measure_clock(time_s), True
    # Where no value changes for long, a repeat can't be told from a sample.
    spanned = _stamps_spanned(head)
    moving, repeats = spanned <= _REST_STAMPS, _repeats(head)
    drops_repeats = _more_than_chance(_rows(head, moving))
    clock = measure_clock(time_s[~repeats] if drops_repeats else time_s)
    if clock is None:
        return None, False
    if clock.coarse:
        dropped = repeats & (spanned == 1) & drops_repeats
        return measure_clock(time_s[moving & ~dropped] if dropped.any() else time_s), drops_repeats
    spread = measure_clock(_spread(time_s[~repeats], period_s=1 / clock.sample_rate))
    # Only the logger's own stamps show whether it jitters.
    return spread and spread._replace(jitters=clock.jitters, coarse=False), True


def _more_than_chance(block: Block) -> bool:
    """Samples with few digits are equal now and then. A stamp's first row is never a repeat, and shows how often."""
    first = np.diff(block.time_s, prepend=np.nan) != 0
    by_chance = int(_repeats(Block(block.values, np.zeros(len(first))))[first].sum())
    # Three more than were seen is an upper bound for how often it happens.
    chance = min((by_chance + 3) / max(int(first.sum()), 1), 1)
    share = int(_repeats(block).sum()) / max(int((~first).sum()), 1)
    return chance < _NEGLIGIBLE_CHANCE or share * (1 - chance) > _ODDS * chance * (1 - share)


def _repeats(block: Block) -> BoolArray:
    """The rows that have the stamp and the values of one shortly before."""
    repeats = np.zeros(len(block.time_s), np.bool_)
    for lag in range(1, _REACH_ROWS + 1):
        rows = lag + np.flatnonzero((block.time_s[lag:] == block.time_s[:-lag]) & ~repeats[lag:])
        repeats[_equal_rows(block.values, rows, lag=lag)] = True
    return repeats


def _equal_rows(values: FloatArray, rows: IntArray, *, lag: int) -> IntArray:
    """Those of ``rows`` that equal the row ``lag`` before. Bits are compared, so that two empty cells are equal."""
    for channel in values.view(np.int64):
        rows = rows[channel[rows] == channel[rows - lag]]
    return rows


def _stamps_spanned(block: Block) -> IntArray:
    """For each row, over how many stamps its values stand unchanged. A repeat's stand for one."""
    changes = np.ones(len(block.time_s), np.bool_)
    changes[_equal_rows(block.values, np.arange(1, len(changes)), lag=1)] = False
    runs = changes.cumsum() - 1
    ticks = changes | (np.diff(block.time_s, prepend=np.nan) != 0)
    return np.bincount(runs[ticks])[runs]


def _spread(time_s: FloatArray, *, period_s: float) -> FloatArray:
    """Rows with one stamp go a period apart, into the step before or after it: whichever has room for just them."""
    firsts = np.flatnonzero(np.diff(time_s, prepend=np.nan) != 0)
    if len(firsts) == len(time_s):
        return time_s
    counts = np.diff(firsts, append=len(time_s))
    needed_s, steps_s = counts * period_s, np.nan_to_num(np.diff(time_s[firsts]), nan=period_s)
    before_s, after_s = np.r_[np.inf, steps_s], np.r_[steps_s, needed_s[-1]]
    # The rows of the stamp before may have taken the step between the two.
    back = (np.abs(before_s - needed_s) < np.abs(after_s - needed_s)) & np.r_[False, counts[:-1] == 1]
    apart_s = np.minimum(np.where(back, before_s, after_s) / counts, period_s)
    # A clock that has stopped says nothing about its rows.
    apart_s[counts > CLOCK_ROWS] = 0
    places = np.arange(len(time_s)) - np.repeat(firsts + back * (counts - 1), counts)
    return time_s + places * np.repeat(apart_s, counts)


def _whole_stamps(blocks: Iterable[Block]) -> Iterator[tuple[Block, int, int]]:
    """The same rows, in ranges that split no stamp's rows. Each range's block also has the stamp on either side."""
    held: list[Block] = []
    start = 0
    blocks = iter(blocks)
    following = next(blocks, None)
    while following:
        block, following = Block.joined([*held, following]), next(blocks, None)
        firsts = np.flatnonzero(np.diff(block.time_s, prepend=np.nan) != 0)
        rows = len(block.time_s)
        # Waiting for the next stamp of a clock that has stopped would take all memory.
        if following is None or rows - firsts[-1] > CLOCK_ROWS:
            stop, kept = rows, max(rows - CLOCK_ROWS - 1, 0)
        else:
            stop, kept = int(firsts[-1]), int(firsts[max(len(firsts) - 2, 0)])
        if start < stop:
            yield block, start, stop
        held, start = [block.part(kept, None)], stop - kept


def _rows(block: Block, chosen: BoolArray) -> Block:
    return Block(block.values[:, chosen], block.time_s[chosen])
