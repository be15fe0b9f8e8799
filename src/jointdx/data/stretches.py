"""From blocks of any size to stretches: the one path that training, evaluation and diagnosis share."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from jointdx.arrays import BoolArray, FloatArray
from jointdx.data.channel_stats import HELD_ROWS, ChannelStats, changes_of
from jointdx.data.conditioning import at_rate, evenly_spaced, unwrapped, without_wild_samples
from jointdx.io.clock.rate import Clock
from jointdx.recording import Block, Stretch
from jointdx.signal.resampling import same_rate
from jointdx.units import conversion

# Loggers write codes like 9.9e37 for "no value". This is far above any reading, and its square fits in float32.
_LARGEST_VALUE = 1e15
_BRIDGED_PERIODS = 2.5
# Where more rows than this are lost, interpolation would change the signals.
_MOST_LOST_SHARE = 0.05


class Segmenter:
    """Takes blocks as they come, and gives each stretch once it is complete.

    Cuts depend only on the rows, never on where blocks end, and at most two stretches' worth is held.
    """

    def __init__(
        self,
        clock: Clock,
        channels: tuple[str, ...],
        *,
        sample_rate: float,
        samples: int,
        min_samples: int,
        units: Mapping[str, str] | None = None,
        usual_roughness: Sequence[float] | None = None,
    ) -> None:
        self._clock, self._channels, self._sample_rate = clock, channels, sample_rate
        self._conversion = (
            np.transpose([conversion(units, channel) for channel in channels])[..., None] if units else None
        )
        self._usual_roughness = usual_roughness
        # One row lost is bridged. The pause between two runs is longer than that.
        self._bridged_s = max(clock.gap_s, 0 if clock.coarse else _BRIDGED_PERIODS / clock.sample_rate)
        self._ratio = 1.0 if same_rate(clock.sample_rate, sample_rate) else sample_rate / clock.sample_rate
        self._rows = math.ceil(samples / self._ratio)
        self._min_samples = min_samples
        self._pending: list[Block] = []
        self._pending_rows = 0
        self._previous: Block | None = None
        self._last_s = math.nan
        self._last_whole_s = math.nan
        self._last_was_missing = False
        self.rows = 0
        """Rows seen so far, less repeats."""
        self.unused_rows = 0
        """Rows with a value missing, or in a run too short for a stretch."""
        self.repeats = 0
        self.gaps = 0
        """Of the clock, or where values are missing."""
        self.clock_gaps = 0
        self.lost_s = 0.0
        """In the clock's gaps."""
        self.stats = ChannelStats(len(channels))
        self.missing = np.zeros(len(channels), np.int64)
        """Per channel, the rows with no value."""

    def cut(self, blocks: Iterable[Block]) -> Iterator[Stretch]:
        """A file is a stream that ends."""
        for block in blocks:
            yield from self.push(block)
        yield from self.finish()

    def count(self, block: Block) -> tuple[Block, BoolArray]:
        """Take a block's rows into the counts. Gives those that are new and whole, and which of them follow a gap."""
        values, time_s = block
        steps = np.diff(time_s, prepend=self._last_s)
        self._last_s = time_s[-1] if len(time_s) else self._last_s
        if not self._clock.coarse and (steps == 0).any():
            self.repeats += int(np.count_nonzero(steps == 0))
            values, time_s, steps = values[:, steps != 0], time_s[steps != 0], steps[steps != 0]
        present = np.abs(values) < _LARGEST_VALUE
        missing = ~(present.all(0) & np.isfinite(time_s))
        if len(time_s):
            self.stats.add(np.where(present, values, np.nan) if missing.any() else values)
        self.rows += len(time_s)
        jumps = steps > self._clock.gap_s
        self.clock_gaps += int(jumps.sum())
        self.lost_s += float((steps[jumps] - 1 / self._clock.sample_rate).sum())

        # Under a coarse clock, the stamps can't show that a row has been taken out.
        after_missing = np.r_[self._last_was_missing, missing][: len(missing)] & self._clock.coarse
        self._last_was_missing = bool(missing[-1]) if len(missing) else self._last_was_missing
        if missing.any():
            self.missing += (~present).sum(1)
            self.unused_rows += int(missing.sum())
            values, time_s, after_missing = values[:, ~missing], time_s[~missing], after_missing[~missing]
        steps = np.diff(time_s, prepend=self._last_whole_s)
        self._last_whole_s = time_s[-1] if len(time_s) else self._last_whole_s
        return Block(values, time_s), (steps > self._bridged_s) | (steps < 0) | after_missing

    def push(self, block: Block) -> list[Stretch]:
        block, after_gap = self.count(block)
        self.gaps += int(after_gap.sum())
        stretches = []
        for start, stop in pairwise(np.unique(np.r_[0, np.flatnonzero(after_gap), len(after_gap)])):
            if after_gap[start]:
                stretches += self.finish()
            stretches += self._extend(block.part(start, stop))
        return stretches

    def finish(self) -> list[Stretch]:
        """End the present run. What is left of it reaches back into the stretch before, to be as long."""
        pending, rows, previous = self._pending, self._pending_rows, self._previous
        self._pending, self._pending_rows, self._previous = [], 0, None
        if previous is None and (rows < 2 or rows * self._ratio < self._min_samples):
            self.unused_rows += rows
            return []
        if not rows:
            return []
        run = Block.joined([previous, *pending] if previous else pending).part(-self._rows, None)
        return self._stretch(run, repeated_rows=len(run.time_s) - rows)

    def _extend(self, block: Block) -> list[Stretch]:
        self._pending.append(block)
        self._pending_rows += len(block.time_s)
        if self._pending_rows < self._rows:
            return []
        run = Block.joined(self._pending)
        whole = self._pending_rows // self._rows * self._rows
        parts = [run.part(start, start + self._rows) for start in range(0, whole, self._rows)]
        self._pending, self._previous = [run.part(whole, None)], parts[-1]
        self._pending_rows -= whole
        return [stretch for part in parts for stretch in self._stretch(part)]

    def _stretch(self, run: Block, repeated_rows: int = 0) -> list[Stretch]:
        values, time_s = run
        held = tuple(self._channels[n] for n in _held_rows(values, below_share=0.9 * self._ratio))
        if (lost := int(np.count_nonzero(np.diff(time_s) > self._clock.gap_s))) > max(
            1, _MOST_LOST_SHARE * len(time_s)
        ):
            self.unused_rows += len(time_s) - repeated_rows
            self.gaps += lost
            return []
        if self._conversion is not None:
            values = (values - self._conversion[0]) * self._conversion[1]
        values = evenly_spaced(unwrapped(without_wild_samples(values), self._channels), time_s, self._clock)
        if self._ratio != 1:
            values = at_rate(values, self._channels, ratio=self._ratio, usual_roughness=self._usual_roughness)
        if values.shape[-1] < self._min_samples:
            self.unused_rows += len(time_s) - repeated_rows
            return []
        repeated = int(repeated_rows / len(time_s) * values.shape[-1] + 1e-6)
        return [Stretch(values.astype(np.float32), self._channels, self._sample_rate, float(time_s[0]), repeated, held)]


def _held_rows(values: FloatArray, *, below_share: float) -> list[int]:
    """The channels that never change in several rows running, and in under this share of all."""
    # Most channels show life in their first rows.
    rows = np.flatnonzero(~changes_of(values[:, :HELD_ROWS])[1].any(1))
    if not len(rows) or values.shape[-1] < HELD_ROWS:
        return []
    changes, lively = changes_of(values[rows])
    return rows[~lively.any(1) & (changes.sum(1) >= 3) & (changes.mean(1) < below_share)].tolist()
